// Dealing out errands, hearing of them, and adding up the traffic.
#include "run/ranks.h"

#include <string.h>

#include "run/json.h"
#include "world/divided.h"

// Each with its NUL, and an empty one after the last.
static bool append_texts(Context *ctx, Bytes *news, char *const *texts, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        if (!bytes_append(ctx, news, texts[i], strlen(texts[i]) + 1))
            return false;
    return bytes_append(ctx, news, "", 1);
}

bool ranks_deal(Context *ctx, Run *run, Errand *errand, const void *user) {
    if (cluster_size(ctx) == 1)
        return errand(ctx, run, user);
    if (!cluster_owns(ctx, run->errands.count++))
        return true;
    size_t written = run->written.count, warnings = ctx->warning_count;
    const Cluster *cluster = cluster_leave(ctx);
    bool ok = errand(ctx, run, user) &&
              append_texts(ctx, &run->errands.news, run->written.items, written, run->written.count) &&
              append_texts(ctx, &run->errands.news, ctx->warnings, warnings, ctx->warning_count);
    ctx->cluster = cluster;
    while (run->written.count > written)
        free(run->written.items[--run->written.count]);
    return ok;
}

static bool read_news(Context *ctx, Run *run, Mail *mail, int rank) {
    const char *text;
    while ((text = mail_text(mail, rank)) && *text)
        if (!paths_add(ctx, &run->written, text))
            return false;
    while ((text = mail_text(mail, rank)) && *text)
        context_warn(ctx, "%s", text);
    return text != NULL;
}

bool ranks_collect(Context *ctx, Run *run) {
    Errands *errands = &run->errands;
    if (cluster_size(ctx) == 1 || !errands->count)
        return true;
    Mail mail;
    bool ok = cluster_gather(ctx, WORK_FRAMES, errands->count, &errands->news, TO_LEADER, &mail);
    for (size_t k = 0; ok && cluster_leads(ctx) && k < errands->count; k++)
        ok = read_news(ctx, run, &mail, cluster_owner(ctx, k));
    mail_free(&mail);
    errands->count = errands->news.count = 0;
    ranks_note_frame(ctx, run);
    return ok;
}

bool ranks_keep_step(Context *ctx, Run *run) {
    Portions divided = world_portions(ctx, &run->world, run->jobs[run->stage].task.effect);
    return cluster_size(ctx) > 1 && (cluster_meetings(ctx) != run->errands.meetings || portions_are_divided(&divided));
}

void ranks_note_frame(const Context *ctx, Run *run) {
    run->errands.meetings = ctx->cluster ? cluster_meetings(ctx) : 0;
}

static json_t *describe_work(const Traffic *all, size_t ranks, Work work) {
    double sent = 0, busiest = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const Traffic *traffic = &all[rank * WORK_COUNT + work];
        sent += traffic->sent, busiest = fmax(busiest, fmax(traffic->sent, traffic->received));
    }
    return json_pack("{s:f, s:f, s:f}", "exchanges", all[work].exchanges, "bytes", sent, "busiest_rank_bytes", busiest);
}

static json_t *describe_traffic(Context *ctx, const Traffic *all) {
    static const char *const names[WORK_COUNT] = {"control", "runs",  "frames",   "tiles", "flakes",
                                                  "tons",    "halos", "migrants", "joins"};
    json_t *shared = json_object();
    for (Work work = WORK_CONTROL + 1; work < WORK_COUNT; work++)
        if (all[work].exchanges > 0)
            json_object_set_new(shared, names[work], describe_work(all, (size_t)cluster_size(ctx), work));
    if (!json_object_size(shared))
        context_warn(ctx,
                     "nothing in this run can be shared among %d ranks, so one would be as fast; use `sastrugi`, "
                     "or give them a --sweep",
                     cluster_size(ctx));
    return json_pack("{s:i, s:o}", "ranks", cluster_size(ctx), "shared", shared);
}

bool ranks_account(Context *ctx, json_t **account) {
    *account = NULL;
    if (cluster_size(ctx) == 1)
        return true;
    Bytes own = {0};
    Mail mail = {0};
    Traffic *all = NEW(ctx, Traffic, (size_t)cluster_size(ctx) * WORK_COUNT);
    bool ok = all && bytes_append(ctx, &own, cluster_traffic(ctx), WORK_COUNT * sizeof *all) &&
              cluster_gather(ctx, WORK_CONTROL, 0, &own, TO_LEADER, &mail);
    for (int rank = 0; ok && cluster_leads(ctx) && rank < cluster_size(ctx); rank++)
        ok = mail_copy(&mail, rank, all + (size_t)rank * WORK_COUNT, own.count);
    if (ok && cluster_leads(ctx))
        *account = describe_traffic(ctx, all);
    mail_free(&mail);
    ARRAY_FREE(&own);
    free(all);
    return ok;
}
