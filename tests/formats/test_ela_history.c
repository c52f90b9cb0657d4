// Climate histories, as people and spreadsheets write them.
#include "formats/ela_history.h"
#include "support/testing.h"

static void one_history_reads_the_same_in_every_form(void **state) {
    (void)state;
    static const char *const forms[] = {
        "year,ela\n1850,2800.5\n1950,3000.5\n2000,2900.5\n",
        "\xef\xbb\xbfThe Alps\r\n\r\nYear;ELA (m)\r\n0;2.800,5\r\n100;3.000,5\r\n150;2.900,5",
        "ELA [m]\tyears BP\n2900.5\t0\n3000.5\t50\n# a gap\nNA\t70\n2800.5\t150\n",
        "year;ela\n0;2 800,5\n100;3 000,5\n150;2 900,5\n", "year ela\n  -100  2800.5\n 0 3000.5\n50 2900.5\n"};
    for (size_t f = 0; f < COUNT_OF(forms); f++) {
        Context ctx;
        context_open(&ctx);
        ElaHistory history;
        assert_ok(&ctx, ela_history_read(&ctx, scratch_file("history.csv", forms[f]).text, &history));
        assert_true(history.rows.count == 3 && !history.is_relative);
        assert_near(ela_history_mean(&history, 25, 25), 2850.5, 1e-9);
        assert_near(ela_history_mean(&history, 50, 200), (2950.5 + 2950.5 + 2900.5) / 3, 1e-9);
        ARRAY_FREE(&history.rows);
        context_close(&ctx);
    }
}

static void faults_are_named_with_their_lines(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"0,2900\n100,3000\n", "no header"},
                                           {"year,ela\n0,2900\n", "two rows"},
                                           {"year,ela,warming\n0,2900,0\n9,2900,1\n", "line 1: has two columns"},
                                           {"year,ela\n0,2900\n9,high\n", "line 3: 'high' is not a number"},
                                           {"year,ela\n0,2900\n9,2900\n5,2900\n", "line 4: the year 5"},
                                           {"year,ela\n0,2900,5\n9,2900,5\n", "line 2: has more fields"},
                                           {"year;ela\n0;2,900\n9;3,000\n", "line 2: '2,900' may have"},
                                           {"year,warming\n0,0\n9,273\n", "line 3: 273 is out of range"}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Context ctx;
        context_open(&ctx);
        ElaHistory history;
        assert_false(ela_history_read(&ctx, scratch_file("history.csv", cases[c][0]).text, &history));
        assert_int_equal(ctx.status, STATUS_BAD_INPUT);
        assert_contains(ctx.message, cases[c][1]);
        ARRAY_FREE(&history.rows);
        context_close(&ctx);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_history_reads_the_same_in_every_form),
                                       cmocka_unit_test(faults_are_named_with_their_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
