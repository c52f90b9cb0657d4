// Tracing an emitter's tons, in batches.
#include "compute/cluster.h"
#include "compute/parallel.h"
#include "solvers/tons/emit.h"

typedef struct VisitLog {
    Context *ctx;
    Indices *visits;
} VisitLog;

static void log_visit(VisitLog *log, uint32_t surfel) {
    (void)ARRAY_PUSH(log->ctx, log->visits, surfel); // a failure stays in the context
}

#include "solvers/tons/trace_physics.h"

static TonBatch trace_batch(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, size_t number) {
    TonBatch batch = {.load = emitter->load};
    Tracer tracer = {scene, &(VisitLog){ctx, &batch.visits}, surfel_index_of(scene->surfels)};
    for (size_t turn = number * BATCH_SIZE; turn < (number + 1) * BATCH_SIZE && context_running(ctx); turn++) {
        TonLaunch launch = emitter_turn(emitter, scene->bounds, scale, turn, &tracer.key);
        tracer.draws = 0;
        if (launch.weight > 0)
            (void)ARRAY_PUSH(ctx, &batch.tons, follow(&tracer, emitter->kind, emitter->motion, launch));
    }
    batch.segments = tracer.drop.segments, batch.flow_steps = tracer.flow_steps;
    return batch;
}

static bool pack_batch(Context *ctx, const TonBatch *batch, Bytes *packed) {
    size_t counts[] = {batch->tons.count, batch->visits.count, batch->segments, batch->flow_steps};
    return bytes_append(ctx, packed, counts, sizeof counts) &&
           bytes_append(ctx, packed, batch->tons.items, counts[0] * sizeof(Ton)) &&
           bytes_append(ctx, packed, batch->visits.items, counts[1] * sizeof(uint32_t));
}

static bool unpack_batch(Context *ctx, Mail *mail, int rank, TonBatch *batch) {
    size_t counts[4];
    if (!mail_copy(mail, rank, counts, sizeof counts) || !ARRAY_RESERVE(ctx, &batch->tons, counts[0]) ||
        !ARRAY_RESERVE(ctx, &batch->visits, counts[1]))
        return false;
    batch->tons.count = counts[0], batch->visits.count = counts[1];
    batch->segments = counts[2], batch->flow_steps = counts[3];
    return mail_copy(mail, rank, batch->tons.items, counts[0] * sizeof(Ton)) &&
           mail_copy(mail, rank, batch->visits.items, counts[1] * sizeof(uint32_t));
}

// Every rank gets the batches that the others have traced.
static bool trade_batches(Context *ctx, TonBatch *batches, int count, Strip own) {
    Bytes packed = {0};
    Mail mail = {0};
    bool ok = true;
    for (int b = own.first; ok && b < own.end; b++)
        ok = pack_batch(ctx, &batches[b], &packed);
    ok = ok && cluster_gather(ctx, WORK_TONS, (size_t)count, &packed, TO_ALL, &mail);
    for (int b = 0; ok && b < count; b++)
        ok = (b >= own.first && b < own.end) || unpack_batch(ctx, &mail, cluster_row_owner(ctx, count, b), &batches[b]);
    mail_free(&mail);
    ARRAY_FREE(&packed);
    return ok;
}

bool tons_trace(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, TonPaths *paths) {
    size_t first = paths->batches.count,
           batches = (emitter->count + EMITTER_RUN - 1) / EMITTER_RUN * (EMITTER_RUN / BATCH_SIZE);
    if (!ARRAY_RESERVE(ctx, &paths->batches, first + batches))
        return false;
    for (size_t b = 0; b < batches; b++)
        paths->batches.items[paths->batches.count++] = (TonBatch){.load = emitter->load};
    if (!batches)
        return true;
    TonBatch *added = paths->batches.items + first;
    Strip own = cluster_strip(ctx, (int)batches, cluster_rank(ctx));
    if (ctx->device) {
        tons_trace_on_device(ctx, scene, emitter, scale, (size_t)own.first, (size_t)own.end, added);
    } else {
        PARALLEL_FOR(ctx, 1)
        for (int b = own.first; b < own.end; b++)
            added[b] = trace_batch(ctx, scene, emitter, scale, (size_t)b);
    }
    return context_running(ctx) && (cluster_size(ctx) == 1 || trade_batches(ctx, added, (int)batches, own));
}

void tons_free(TonPaths *paths) {
    for (size_t b = 0; b < paths->batches.count; b++) {
        free(paths->batches.items[b].tons.items);
        free(paths->batches.items[b].visits.items);
    }
    ARRAY_FREE(&paths->batches);
}
