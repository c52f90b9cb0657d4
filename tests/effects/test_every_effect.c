// The shared suite. Every registered effect runs through it, by way of the public API.
//
// Of the runs that try parameters, a seeded sample is made. SASTRUGI_THOROUGH=1 makes them all.
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "base/system.h"
#include "sastrugi/sastrugi.h"
#include "support/effect_settings.h"
#include "support/stages.h"

static float ramp(float u, float v) {
    return u * v;
}

static Path slope(void) {
    char text[8192] = "ncols 24\nnrows 44\nxllcorner 0\nyllcorner 0\ncellsize 5\n";
    for (int row = 44; row > 0; row--)
        for (int column = 0; column < 24; column++)
            snprintf(text + strlen(text), sizeof text - strlen(text), "%.1f%c",
                     0.07 * row * row + 0.04 * (column - 12) * (column - 12), column < 23 ? ' ' : '\n');
    return scratch_file(SLOPE, text);
}

static Path yard(void) {
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    return sketch_save(&sketch, "yard.obj");
}

static Path block(const char *name, float height) {
    Sketch sketch = {0};
    sketch_box(&sketch, "block", vec3(0, -0.5f, 0), vec3(0.5f, 0, height));
    return sketch_save(&sketch, name);
}

static Path trough(void) {
    Sketch sketch = {0};
    for (int side = 0; side < 2; side++) {
        sketch_quad(&sketch, "trough", vec3(0.4f, 0.6f * (float)side - 0.7f, 0), vec3(0.9f, 0, 0), vec3(0, 0, 0.4f));
        sketch_quad(&sketch, "trough", vec3(0.4f + 0.9f * (float)side, -0.7f, 0), vec3(0, 0.6f, 0), vec3(0, 0, 0.4f));
    }
    return sketch_save(&sketch, "trough.obj");
}

static Path route(bool eastward) {
    return eastward ? scratch_file("east.csv", "x,y,z\n1.1,0.9,1.3\n2,0.9,1\n")
                    : scratch_file("west.csv", "x,y,z\n1.1,0.9,1.3\n0,0.9,1\n");
}

static Path even_map(int value) {
    char name[32], text[128];
    snprintf(name, sizeof name, "map%d.asc", value);
    snprintf(text, sizeof text, "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n%d %d\n", value, value);
    return scratch_file(name, text);
}

static sas_job *job_for(const Effect *effect, const char *input) {
    sas_job *job = sas_job_create();
    assert_int_equal(sas_job_choose(job, effect->name), SAS_OK);
    assert_int_equal(sas_job_add_input(job, input), SAS_OK);
    assert_int_equal(sas_job_add_output(job, scratch_path("out.glb").text), SAS_OK);
    for (size_t i = 0; i < (effect_has_weather(effect) ? COUNT_OF(BASE) : 1); i++)
        assert_int_equal(sas_job_set(job, BASE[i][0], BASE[i][1]), SAS_OK);
    for (size_t i = 0; i < COUNT_OF(EXTRAS); i++)
        if (strcmp(EXTRAS[i].effect, effect->name) == 0 && (strstr(input, "yard") || !EXTRAS[i].values[1]))
            assert_int_equal(sas_job_set(job, EXTRAS[i].name,
                                         strcmp(EXTRAS[i].values[0], ROUTE)
                                             ? EXTRAS[i].values[0]
                                             : scratch_file("low.csv", "x,y,z\n1.2,1,0\n0.6,0,0.03\n").text),
                             SAS_OK);
    return job;
}

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    return hash;
}

static uint64_t hash_of(const char *name) {
    Context ctx;
    context_open(&ctx);
    Bytes file = {0};
    assert_ok(&ctx, file_read(&ctx, scratch_path(name).text, &file));
    uint64_t hash = hash_bytes(0, file.items, file.count);
    ARRAY_FREE(&file);
    return hash;
}

// Wind moves no matter.
static bool brings_matter(const Effect *effect) {
    return strcmp(effect->name, "wind") != 0;
}

// Asserts that each account closes, and returns what entered them all.
static double check_ledger(const char *text) {
    json_t *report = json_loads(text, 0, NULL), *account;
    const char *name;
    double entered = 0;
    assert_int_equal(json_object_size(json_object_get(report, "ledger")), 4);
    json_object_foreach (json_object_get(report, "ledger"), name, account) {
        bool energy = strcmp(name, "energy") == 0;
        double in, out, stored;
        assert_int_equal(json_unpack(account, "{s:F, s:F, s:F}", energy ? "in_j" : "in_kg", &in,
                                     energy ? "out_j" : "out_kg", &out, energy ? "stored_j" : "stored_kg", &stored),
                         0);
        assert_near(stored, in - out, 1e-6 * fmax(fabs(in), fabs(out)));
        entered += fabs(in);
    }
    json_decref(report);
    return entered;
}

// Runs a job that must succeed with a closed ledger, and returns a hash of its model and its totals.
static uint64_t finish(sas_job *job) {
    if (sas_job_run(job) != SAS_OK)
        fail_msg("%s", sas_job_message(job));
    double entered = check_ledger(sas_job_report(job));
    sas_job_destroy(job);
    return hash_bytes(hash_of("out.glb"), &entered, sizeof entered);
}

// `word` is a parameter's name between spaces.
static sas_job *job_to_try(const Effect *effect, const char *word) {
    sas_job *job = NULL;
    for (size_t i = 0; i < COUNT_OF(ON_TERRAIN) && word[1] != ' ' && strcmp(word, " seed ") != 0; i++) {
        if (strcmp(ON_TERRAIN[i].effect, effect->name) != 0 ||
            (ON_TERRAIN[i].names && !strstr(ON_TERRAIN[i].names, word)))
            continue;
        job = job ? job : job_for(effect, strcmp(ON_TERRAIN[i].input, SLOPE) ? ON_TERRAIN[i].input : slope().text);
        for (size_t k = 0; k < COUNT_OF(ON_TERRAIN[i].settings) && ON_TERRAIN[i].settings[k][0]; k++) {
            const char *const *setting = ON_TERRAIN[i].settings[k];
            assert_int_equal(
                sas_job_set(job, setting[0], strcmp(setting[1], AREA) ? setting[1] : save_picture(AREA, ramp).text),
                SAS_OK);
        }
    }
    return job ? job : job_for(effect, yard().text);
}

static uint64_t run_with(const Effect *effect, const char *name, const char *value) {
    char word[64];
    snprintf(word, sizeof word, " %s ", name ? name : "");
    sas_job *job = job_to_try(effect, word);
    for (size_t i = 0; i < COUNT_OF(NEEDS); i++)
        for (size_t k = 0; k < COUNT_OF(NEEDS[i].settings) && NEEDS[i].settings[k][0]; k++)
            if (strcmp(NEEDS[i].effect, effect->name) == 0 && strstr(NEEDS[i].names, word))
                assert_int_equal(
                    sas_job_set(job, NEEDS[i].settings[k][0],
                                strcmp(NEEDS[i].settings[k][1], ROUTE) ? NEEDS[i].settings[k][1] : route(true).text),
                    SAS_OK);
    if (name && strcmp(name, "chart") == 0) // it sets the count itself
        sas_job_destroy(job), job = job_for(effect, block("low.obj", 0.3f).text);
    if (name && strcmp(name, "level") == 0)
        assert_int_equal(sas_job_add_input(job, trough().text), SAS_OK);
    // Models show neither mist, white water nor cold, nor how far a colour reaches.
    bool is_unseen = name && strstr(" lift vorticity mist white-water colour-depth cloudiness snow-temperature ", word);
    if (is_unseen)
        assert_int_equal(sas_job_add_output(job, scratch_path("out.sastrugi").text), SAS_OK);
    if (name && sas_job_set(job, name, value) != SAS_OK)
        fail_msg("%s", sas_job_message(job));
    uint64_t model = finish(job);
    return is_unseen ? hash_of("out.sastrugi") : model;
}

// The sanitizers make runs several times slower. They see each method and each way out, but not the repeats.
static bool is_hurried(void) {
    return is_sanitized() && !getenv("SASTRUGI_THOROUGH");
}

static void the_ledger_closes_and_threads_do_not_matter(void **state) {
    const Effect *effect = *state;
    const Parameter *method = parameter_find(&effect->parameters, "method");
    for (size_t m = 0; method ? method->choices[m] != NULL : m == 0; m++) {
        uint64_t hashes[3];
        int least = is_hurried() ? 2 : 1, most = thorough() && !is_sanitized() ? 3 : 2;
        for (int threads = least; threads <= most; threads++) {
            sas_job *job = job_for(effect, yard().text);
            assert_int_equal(sas_job_set(job, "threads", (char[]){(char)('0' + threads), '\0'}), SAS_OK);
            assert_true(!method || sas_job_set(job, "method", method->choices[m]) == SAS_OK);
            hashes[threads - 1] = finish(job);
        }
        for (int threads = least; threads < most; threads++)
            assert_true(hashes[threads - 1] == hashes[threads]);
    }
    if (!is_hurried())
        assert_true(run_with(effect, "seed", "1") != run_with(effect, "seed", "2"));
}

typedef struct Countdown {
    sas_job *job;
    int events_left;
} Countdown;

static void count_down(void *user, sas_event event, const char *text, double fraction) {
    Countdown *countdown = user;
    (void)text;
    if (event == SAS_PROGRESS && fraction < 1 && countdown->events_left-- == 0)
        sas_job_cancel(countdown->job);
}

static void cancelling_at_any_step_leaves_no_file_and_a_usable_job(void **state) {
    sas_job *job = job_for(*state, yard().text);
    int steps = 0;
    for (sas_status status = SAS_CANCELLED; status != SAS_OK;
         steps += 1 + (is_hurried() ? 2 * steps : steps / (thorough() ? 12 : 3))) {
        Countdown countdown = {job, steps};
        remove(scratch_path("out.glb").text);
        sas_job_listen(job, count_down, &countdown);
        status = sas_job_run(job);
        assert_int_equal(status, countdown.events_left < 0 ? SAS_CANCELLED : SAS_OK);
        assert_true(file_exists(scratch_path("out.glb").text) == (status == SAS_OK));
    }
    assert_true(steps > 3);
    sas_job_listen(job, NULL, NULL);
    if (is_hurried())
        sas_job_destroy(job);
    else
        assert_true(finish(job) == run_with(*state, NULL, NULL));
}

static sas_job *job_with_state(const Effect *effect) {
    sas_job *job = job_for(effect, yard().text);
    assert_int_equal(sas_job_add_output(job, scratch_path("out.sastrugi").text), SAS_OK);
    return job;
}

static void stop_in_the_third_step(void *user, sas_event event, const char *text, double fraction) {
    if (event == SAS_PROGRESS && strcmp(text, "passing time") == 0)
        count_down(user, event, text, fraction);
}

// An effect that does not run in steps starts again.
static void a_resumed_run_equals_an_unbroken_one(void **state) {
    const Effect *effect = *state;
    uint64_t model = finish(job_with_state(effect)), stores = hash_of("out.sastrugi");
    Countdown countdown = {job_with_state(effect), effect->process ? 2 : 1};
    assert_int_equal(sas_job_set(countdown.job, "checkpoint-every", "0"), SAS_OK);
    sas_job_listen(countdown.job, effect->process ? stop_in_the_third_step : count_down, &countdown);
    assert_int_equal(sas_job_run(countdown.job), SAS_CANCELLED);
    sas_job_destroy(countdown.job);
    assert_true(file_exists(scratch_path("out.glb.checkpoint/progress").text) == (effect->process != NULL));
    sas_job *job = job_with_state(effect);
    assert_int_equal(sas_job_set(job, "resume", "true"), SAS_OK);
    assert_true(finish(job) == model);
    assert_true(hash_of("out.sastrugi") == stores);
    assert_false(file_exists(scratch_path("out.glb.checkpoint/progress").text));
}

static void a_state_file_opens_whole(void **state) {
    if (is_hurried()) // resuming has read the same stores
        skip();
    finish(job_with_state(*state));
    uint64_t stores = hash_of("out.sastrugi");
    assert_int_equal(rename(scratch_path("out.sastrugi").text, scratch_path("in.sastrugi").text), 0);
    sas_job *job = sas_job_create();
    assert_int_equal(sas_job_choose(job, "convert"), SAS_OK);
    assert_int_equal(sas_job_add_input(job, scratch_path("in.sastrugi").text), SAS_OK);
    assert_int_equal(sas_job_add_output(job, scratch_path("out.sastrugi").text), SAS_OK);
    assert_int_equal(sas_job_run(job), SAS_OK);
    assert_true((check_ledger(sas_job_report(job)) > 0) == brings_matter(*state));
    sas_job_destroy(job);
    assert_true(hash_of("out.sastrugi") == stores);
}

static void an_empty_scene_is_refused_and_a_bare_wall_is_not(void **state) {
    sas_job *job = job_for(*state, scratch_file("points.obj", "v 0 0 0\nv 1 0 0\n").text);
    assert_int_equal(sas_job_run(job), SAS_BAD_INPUT);
    assert_contains(sas_job_message(job), "points.obj");
    sas_job_destroy(job);
    if (!is_hurried())
        finish(job_for(*state, scratch_file("wall.obj", "v 0 0 0\nv 2 0 0\nv 0 0 2\nf 1 2 3\n").text));
}

static void a_dirty_mesh_is_taken_as_it_is(void **state) {
    Sketch sketch = {.flips = true};
    sketch_yard(&sketch, vec2(-1.2f, -0.9f)); // the crate passes through the shed
    sketch_yard(&sketch, vec2(1, 0.8f));      // and all else is there twice
    sketch_quad(&sketch, "needle", vec3(-2, -2, 1), vec3(4, 4, 0.1f), vec3(1e-6f, 0, 0));
    sketch_quad(&sketch, "speck", vec3(0, 0, 2), vec3(1e-5f, 0, 0), vec3(0, 1e-5f, 0));
    sketch_quad(&sketch, "line", vec3(0, 1, 2), vec3(1, 0, 0), vec3(2, 0, 0));
    bytes_print(&sketch.ctx, &sketch.text, "v nan 0 0\nf 1 2 -1\nf 1 1 2\n");
    sas_job *job = job_for(*state, sketch_save(&sketch, "dirty.obj").text);
    assert_int_equal(sas_job_run(job), SAS_OK);
    assert_true((check_ledger(sas_job_report(job)) > 0) == brings_matter(*state));
    sas_job_destroy(job);
}

// Two values that differ as much as a parameter allows.
static void ends_of(const Effect *effect, const Parameter *parameter, Path ends[2]) {
    for (int end = 0; end < 2; end++) {
        size_t last = 0;
        while (parameter->choices && parameter->choices[last + 1])
            last++;
        const char *word = parameter->choices                  ? parameter->choices[end ? last : 0]
                           : parameter->type == PARAMETER_FLAG ? (end ? "true" : "false")
                           : parameter->type == PARAMETER_GLOBS && strcmp(parameter->name, "edit") != 0
                               ? (end ? "crate" : "roof")
                               : NULL;
        for (size_t i = 0; i < COUNT_OF(ENDS); i++)
            if (strcmp(ENDS[i].effect, effect->name) == 0 && strcmp(ENDS[i].name, parameter->name) == 0)
                word = ENDS[i].values[end];
        if (word)
            snprintf(ends[end].text, sizeof ends[end].text, "%s", word);
        else if (strcmp(parameter->name, "fill") == 0)
            ends[end] = block(end ? "high.obj" : "low.obj", end ? 0.9f : 0.3f);
        else if (strcmp(parameter->name, "edit") == 0)
            snprintf(ends[end].text, sizeof ends[end].text, "4h,%s,%.1000s", end ? "add=1m" : "remove",
                     save_picture("ramp.png", ramp).text);
        else if (strcmp(parameter->name, "climate") == 0)
            ends[end] = scratch_file(end ? "warmer.csv" : "colder.csv",
                                     end ? "year,warming\n0,0\n9,5\n" : "year,warming\n0,0\n9,-5\n");
        else if (strstr(" ice balance ", parameter->name) && parameter->type == PARAMETER_FILE)
            ends[end] = even_map(end ? 9 : 1);
        else if (strcmp(parameter->name, "guide") == 0)
            ends[end] = route(end);
        else if (parameter->type == PARAMETER_FILE)
            ends[end] = end ? save_picture("ramp.png", ramp)
                            : save_picture("least.png", strcmp(parameter->name, "ski-area") ? fminf : fdimf);
        else
            snprintf(ends[end].text, sizeof ends[end].text, "%.17g", end ? parameter->most : parameter->least);
    }
}

static void parameters_run_at_both_ends_and_change_the_result(void **state) {
    const uint64_t one_in = 6;
    if (is_hurried())
        skip();
    const Effect *effect = *state;
    const ParameterTable *tables[] = {&effect->parameters, &weather_parameters};
    size_t tried = 0;
    for (size_t t = 0; t < (effect_has_weather(effect) ? COUNT_OF(tables) : 1); t++)
        for (size_t p = 0; p < tables[t]->count; p++) {
            const Parameter *parameter = &tables[t]->items[p];
            if (!getenv("SASTRUGI_THOROUGH") &&
                random_key(5, hash_bytes(0, parameter->name, strlen(parameter->name))) % one_in && (t || p))
                continue;
            if (parameter->choices && !parameter->choices[1])
                continue; // there is nothing to choose
            if (!brings_matter(effect) && strcmp(parameter->name, "temperature") == 0)
                continue; // the flow has no buoyancy
            Path ends[2];
            ends_of(effect, parameter, ends);
            print_message("--%s %s and %s\n", parameter->name, ends[0].text, ends[1].text);
            uint64_t low = run_with(effect, parameter->name, ends[0].text),
                     high = run_with(effect, parameter->name, ends[1].text);
            // The ends of a bearing's range are one direction, so the usual value is compared too.
            assert_true(low != high || low != run_with(effect, NULL, NULL));
            tried++;
        }
    assert_true(tried > 0);
}

// An argument picks one effect.
int main(int argc, char **argv) {
    int failures = 0;
    Task task;
    for (size_t i = 0; task_at(i, &task) && task.effect; i++) {
        if (task.effect->retouch || (argc > 1 && strcmp(argv[1], task.name) != 0))
            continue; // effects on photographs have no scene, and are in test_photo.c and tests/cli
        void *effect = (void *)task.effect;
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(the_ledger_closes_and_threads_do_not_matter, effect),
            cmocka_unit_test_prestate(cancelling_at_any_step_leaves_no_file_and_a_usable_job, effect),
            cmocka_unit_test_prestate(a_resumed_run_equals_an_unbroken_one, effect),
            cmocka_unit_test_prestate(a_state_file_opens_whole, effect),
            cmocka_unit_test_prestate(an_empty_scene_is_refused_and_a_bare_wall_is_not, effect),
            cmocka_unit_test_prestate(a_dirty_mesh_is_taken_as_it_is, effect),
            cmocka_unit_test_prestate(parameters_run_at_both_ends_and_change_the_result, effect),
        };
        failures += cmocka_run_group_tests_name(task.name, tests, NULL, NULL);
    }
    return failures;
}
