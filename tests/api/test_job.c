// The public API's promises that the command does not exercise.
#include "sastrugi/sastrugi.h"
#include "support/testing.h"

static void misuse_fails_with_a_message_and_changes_nothing(void **state) {
    (void)state;
    sas_job *job = sas_job_create();
    assert_int_equal(sas_job_set(job, "depth", "1cm"), SAS_BAD_INPUT);
    assert_contains(sas_job_message(job), "sas_job_choose");
    assert_int_equal(sas_job_choose(job, "snow"), SAS_OK);
    assert_string_equal(sas_job_message(job), "");
    assert_int_equal(sas_job_set(job, "depth", "7cm"), SAS_OK);
    assert_int_equal(sas_job_choose(job, "snwo"), SAS_BAD_INPUT);
    assert_int_equal(sas_job_set(job, "depth", "-1"), SAS_BAD_INPUT);
    assert_int_equal(sas_job_add_input(job, NULL), SAS_BAD_INPUT);
    assert_int_equal(sas_job_share(job, &(sas_cluster){0, 2, 0, 2, 1}), SAS_BAD_INPUT);
    assert_int_equal(sas_job_add_input(job, "builtin:flat"), SAS_OK);
    assert_int_equal(sas_job_set(job, "report", scratch_path("report.json").text), SAS_OK);
    assert_int_equal(sas_job_run(job), SAS_OK);
    assert_contains(sas_job_report(job), "\"depth\": 0.07");
    sas_job_destroy(job);
}

static void a_missing_job_fails_quietly(void **state) {
    (void)state;
    const char *text = NULL;
    assert_int_equal(sas_job_choose(NULL, "snow"), SAS_FAILED);
    assert_int_equal(sas_job_run(NULL), SAS_FAILED);
    assert_int_equal(sas_job_describe(NULL, SAS_HELP, &text), SAS_FAILED);
    assert_contains(sas_job_message(NULL), "memory");
    sas_job_cancel(NULL);
    sas_job_destroy(NULL);
}

static void budgets_that_cannot_be_met_name_the_setting_that_fits(void **state) {
    (void)state;
    sas_job *job = sas_job_create();
    assert_false(sas_job_choose(job, "snow") || sas_job_set(job, "report", scratch_path("report.json").text) ||
                 sas_job_set(job, "memory-limit", "20MB"));
    assert_int_equal(sas_job_run(job), SAS_BAD_INPUT);
    assert_contains(sas_job_message(job), "give --memory-limit ");
    assert_false(sas_job_set(job, "memory-limit", "150MB") || sas_job_set(job, "spacing", "1mm"));
    assert_int_equal(sas_job_run(job), SAS_BAD_INPUT);
    assert_contains(sas_job_message(job), "give --spacing ");
    sas_job_destroy(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misuse_fails_with_a_message_and_changes_nothing),
        cmocka_unit_test(a_missing_job_fails_quietly),
        cmocka_unit_test(budgets_that_cannot_be_met_name_the_setting_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
