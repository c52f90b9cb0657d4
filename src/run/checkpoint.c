// Writing checkpoints, and resuming from them.
#include "run/checkpoint.h"

#include <jansson.h>
#include <zlib.h>

#include "base/text.h"
#include "world/divided.h"
#include "world/state/state.h"

static const char *const OUR_FILES[] = {"progress", "frame-", ".sastrugi-", NULL};

static const Column position_columns[] = {COLUMN(Position, stage, size_t),     COLUMN(Position, step, size_t),
                                          COLUMN(Position, clock.runs, bool),  COLUMN(Position, clock.dated, bool),
                                          COLUMN(Position, clock.now, double), COLUMN(Position, clock.elapsed, double)};
static const Column record_columns[] = {
    COLUMN(Record, time, double),        COLUMN(Record, elapsed, double),    COLUMN(Record, snow_depth, double),
    COLUMN(Record, swe, double),         COLUMN(Record, snow_cover, double), COLUMN(Record, water, double),
    COLUMN(Record, ice, double),         COLUMN(Record, icicles, double),    COLUMN(Record, lost, double),
    COLUMN(Record, temperature, double), COLUMN(Record, sand, double),       COLUMN(Record, sand_lost, double),
    COLUMN(Record, avalanche, double)};
static const Column reel_columns[] = {COLUMN(Reel, frames, size_t),       COLUMN(Reel, hold.taken, bool),
                                      COLUMN(Reel, hold.position, float), COLUMN(Reel, hold.target, float),
                                      COLUMN(Reel, hold.axes, float),     COLUMN(Reel, hold.focus, float),
                                      COLUMN(Reel, hold.exposure, float), COLUMN(Reel, hold.leash, float)};

// A mark is a line of the run's fingerprint: what it is about, a tab, and its value.
static bool add_mark(Context *ctx, Paths *marks, const char *kind, const char *name, const char *value) {
    Bytes line = {0};
    bool ok = bytes_print(ctx, &line, "%s%s\t%s", kind, name, value) && paths_add(ctx, marks, (char *)line.items);
    ARRAY_FREE(&line);
    return ok;
}

static bool mark_file(Context *ctx, Paths *marks, const char *path) {
    if (!file_exists(path)) // its stage will say so
        return true;
    size_t size;
    FILE *file = file_open(ctx, path, &size);
    if (!file)
        return false;
    uint8_t block[1 << 16];
    uLong sum = 0;
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0 && context_running(ctx);)
        sum = crc32_z(sum, block, got);
    fclose(file);
    char value[48];
    snprintf(value, sizeof value, "%zu %lx", size, sum);
    return add_mark(ctx, marks, "", path, value);
}

static bool mark_settings(Context *ctx, Paths *marks, const Job *job) {
    static const char *const idle[] = {"threads", "resume", "checkpoint-every", "report"};
    bool ok = add_mark(ctx, marks, "the list of effects", "", job->task.name);
    for (size_t s = 0; ok && s < job->settings.count; s++) {
        const Setting *setting = &job->settings.items[s];
        bool matters = true;
        for (size_t k = 0; k < COUNT_OF(idle); k++)
            matters &= strcmp(setting->name, idle[k]) != 0;
        const char *file = task_file_in(&job->task, setting);
        ok = !matters ||
             (add_mark(ctx, marks, "--", setting->name, setting->value) && (!file || mark_file(ctx, marks, file)));
    }
    for (size_t i = 0; ok && i < job->outputs.count; i++)
        ok = add_mark(ctx, marks, "the list of outputs", "", job->outputs.items[i]);
    return ok;
}

static bool take_fingerprint(Context *ctx, const Run *run, Paths *marks) {
    const Model *model = &run->world.model;
    bool ok = add_mark(ctx, marks, "the version of Sastrugi", "", SASTRUGI_VERSION);
    for (size_t i = 0; ok && i < model->inputs.count; i++) {
        char place[12 * 26] = "";
        for (int k = 0; k < 12; k++)
            snprintf(place + strlen(place), sizeof place - strlen(place), "%a ",
                     model->inputs.items[i].to_world.m[k / 4][k % 4]);
        ok = add_mark(ctx, marks, "the list of inputs", "", model->inputs.items[i].path) &&
             add_mark(ctx, marks, "the size or place of ", model->inputs.items[i].path, place);
    }
    for (size_t f = 0; ok && f < model->files.count; f++)
        ok = mark_file(ctx, marks, model->files.items[f]);
    for (size_t s = 0; ok && s < run->job_count; s++)
        for (size_t m = 0; ok && m < job_member_count(&run->jobs[s]); m++)
            ok = mark_settings(ctx, marks, job_member((Job *)&run->jobs[s], m));
    return ok && (!run->jobs[0].recipe || mark_file(ctx, marks, run->jobs[0].recipe));
}

static size_t count_of_mark(const Paths *marks, const char *mark) {
    size_t count = 0;
    for (size_t i = 0; i < marks->count; i++)
        count += strcmp(marks->items[i], mark) == 0;
    return count;
}

// The order of settings counts only where it decides which of two values holds, which is a change of value too.
static bool check_fingerprint(Context *ctx, const Checkpoints *checkpoints, const Paths *stored) {
    const Paths *both[] = {&checkpoints->marks, stored};
    for (size_t side = 0; side < COUNT_OF(both); side++)
        for (size_t i = 0; i < both[side]->count; i++) {
            char *mark = both[side]->items[i];
            if (count_of_mark(both[0], mark) == count_of_mark(both[1], mark))
                continue;
            mark[strcspn(mark, "\t")] = '\0';
            text_make_printable(mark);
            return bad_input(
                ctx,
                "--resume: %s has changed since %s was written; put it back, or leave out --resume to start afresh",
                mark, checkpoints->folder);
        }
    return true;
}

static void archive_texts(Archive *a, const char *name, Paths *texts) {
    ARCHIVE_SLOTS(a, name, texts);
    ARCHIVE_EACH (a, name, i, texts->count)
        archive_text(a, "text", &texts->items[i], true);
}

// What the stage that is under way may have divided.
static Portions portions_of(Context *ctx, Run *run) {
    bool has_begun = run->position.step > 0 && run->position.stage < run->job_count;
    return world_portions(ctx, &run->world, has_begun ? run->jobs[run->position.stage].task.effect : NULL);
}

// `ctx` is the run's, and need not be the archive's.
static void archive_run(Context *ctx, Archive *a, Run *run, Paths *warnings) {
    archive_record(a, "position", &run->position, LAYOUT(Position, position_columns));
    archive_expect(a, run->position.stage < run->job_count, "position");
    if (a->reading)
        ARRAY_FREE(&run->reels);
    ARCHIVE_LIST(a, "reels", &run->reels, LAYOUT(Reel, reel_columns));
    archive_expect(a, run->reels.count == run->job_count, "reels");
    ARCHIVE_LIST(a, "history", &run->history, LAYOUT(Record, record_columns));
    archive_json(a, "reports", &run->stages);
    archive_texts(a, "written", &run->written);
    archive_texts(a, "warnings", warnings);
    Portions divided = portions_of(ctx, run);
    a->portions = &divided;
    archive_matter(a, &run->world);
    a->portions = NULL;
}

static bool resume(Context *ctx, Run *run) {
    Checkpoints *checkpoints = &run->checkpoints;
    Archive archive;
    Paths marks = {0}, warnings = {0};
    if (archive_open(ctx, checkpoints->file, STATE_VERSION, &archive)) {
        archive_texts(&archive, "marks", &marks);
        if (context_running(ctx) && check_fingerprint(ctx, checkpoints, &marks))
            archive_run(ctx, &archive, run, &warnings);
    }
    bool ok = archive_close(&archive);
    for (size_t w = 0; ok && w < warnings.count; w++)
        context_warn(ctx, "%s", warnings.items[w]);
    if (ok)
        context_note(ctx, "resuming stage %zu after %zu steps, from %s", run->position.stage + 1, run->position.step,
                     checkpoints->folder);
    paths_free(&marks);
    paths_free(&warnings);
    checkpoints->ours = checkpoints->written = ok;
    return ok;
}

static bool name_folder(Context *ctx, Run *run) {
    static const char *const others[] = {"sites", "particles", "report", "maps"};
    const Job *last = &run->jobs[run->job_count - 1];
    const char *first = last->outputs.count ? last->outputs.items[0] : NULL;
    for (size_t k = 0; !first && k < COUNT_OF(others); k++)
        first = settings_find(&last->settings, others[k]);
    Bytes folder = {0}, file = {0};
    size_t length = first ? strlen(first) : 0;
    while (length && first[length - 1] == '/')
        length--;
    bool is_shared = last->reported_as && first == settings_find(&last->settings, "report"); // by a sweep's runs
    bool ok = bytes_print(ctx, &folder, "%.*s", (int)length, first ? first : "") &&
              (!is_shared || bytes_print(ctx, &folder, ".%zu", last->reported_as)) &&
              bytes_print(ctx, &folder, ".checkpoint") &&
              bytes_print(ctx, &file, "%s/%s", (char *)folder.items, OUR_FILES[0]);
    run->checkpoints.folder = (char *)folder.items, run->checkpoints.file = (char *)file.items;
    return ok;
}

// Ranks must have read the same files and the same checkpoint before the leader replaces it.
static bool start_alike(Context *ctx, const Run *run) {
    const Paths *marks = &run->checkpoints.marks;
    size_t place[] = {run->position.stage, run->position.step, run->world.model.scene.instances.count};
    uLong sum = crc32_z(0, (const Bytef *)place, sizeof place);
    for (size_t i = 0; i < marks->count; i++)
        sum = crc32_z(sum, (const Bytef *)marks->items[i], strlen(marks->items[i]));
    return cluster_agree(ctx, sum);
}

bool checkpoints_open(Context *ctx, Run *run) {
    Checkpoints *checkpoints = &run->checkpoints;
    bool possible = run->job_count > 1 || job_takes_time(run->job);
    checkpoints->last = system_seconds(), checkpoints->are_anothers = !cluster_leads(ctx);
    if (possible && !(name_folder(ctx, run) && take_fingerprint(ctx, run, &checkpoints->marks)))
        return false;
    bool found = possible && file_exists(checkpoints->file);
    if (found && run->options.run.resume)
        return resume(ctx, run) && start_alike(ctx, run);
    if (found)
        context_note(ctx, "%s: holds an interrupted run, which --resume would continue; starting afresh",
                     checkpoints->folder);
    else if (run->options.run.resume)
        context_note(ctx, "there is no checkpoint to resume from; starting afresh");
    return start_alike(ctx, run);
}

// An earlier run's files go when this one first needs the folder.
static bool claim_folder(Context *ctx, Checkpoints *checkpoints) {
    if (checkpoints->are_anothers)
        return true;
    if (!checkpoints->ours)
        folder_remove(checkpoints->folder, OUR_FILES);
    return checkpoints->ours = checkpoints->ours || folder_create(ctx, checkpoints->folder);
}

static void write_checkpoint(Context *ctx, Run *run) {
    Checkpoints *checkpoints = &run->checkpoints;
    Context aside;
    context_open(&aside);
    aside.threads = ctx->threads;
    Archive archive = {&aside};
    if (claim_folder(&aside, checkpoints) && archive_create(&aside, checkpoints->file, STATE_VERSION, &archive)) {
        archive_texts(&archive, "marks", &checkpoints->marks);
        archive_run(ctx, &archive, run, &(Paths){ctx->warnings, ctx->warning_count});
    }
    if (archive_close(&archive))
        checkpoints->written = true;
    else if (context_running(ctx))
        context_warn(ctx, "no checkpoint was written: %s", aside.message);
    context_close(&aside);
    checkpoints->last = system_seconds();
}

// The leader's clock decides.
void checkpoint_offer(Context *ctx, Run *run) {
    const Checkpoints *checkpoints = &run->checkpoints;
    if (!checkpoints->folder || run->errands.count)
        return;
    Portions divided = portions_of(ctx, run);
    bool is_due =
        !checkpoints->are_anothers && system_seconds() - checkpoints->last >= run->options.run.checkpoint_every;
    if (is_due)
        write_checkpoint(ctx, run);
    if (portions_are_divided(&divided))
        (checkpoints->are_anothers ? portions_serve : portions_dismiss)(&divided);
}

void checkpoints_close(Context *ctx, Run *run, bool succeeded) {
    Checkpoints *checkpoints = &run->checkpoints;
    if (checkpoints->written && !succeeded)
        context_note(ctx, "%s: keeps the work so far; add --resume to the same command to go on", checkpoints->folder);
    else if (checkpoints->folder && !checkpoints->are_anothers && (succeeded || checkpoints->ours))
        folder_remove(checkpoints->folder, OUR_FILES);
    free(checkpoints->folder);
    free(checkpoints->file);
    paths_free(&checkpoints->marks);
}

bool checkpoints_frame_path(Context *ctx, Run *run, size_t stage, size_t frame, Bytes *path) {
    path->count = 0;
    return claim_folder(ctx, &run->checkpoints) &&
           bytes_print(ctx, path, "%s/%s%zu-%zu.png", run->checkpoints.folder, OUR_FILES[1], stage + 1, frame);
}
