// Tracing an emitter's tons, in batches.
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

Motion motion_after_hit(Motion ton, Motion reflectance) {
    return motion_after(ton, reflectance);
}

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

bool tons_trace(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, TonPaths *paths) {
    size_t first = paths->batches.count,
           batches = (emitter->count + EMITTER_RUN - 1) / EMITTER_RUN * (EMITTER_RUN / BATCH_SIZE);
    if (!ARRAY_RESERVE(ctx, &paths->batches, first + batches))
        return false;
    for (size_t b = 0; b < batches; b++)
        paths->batches.items[paths->batches.count++] = (TonBatch){.load = emitter->load};
    if (ctx->device)
        return tons_trace_on_device(ctx, scene, emitter, scale, 0, batches, paths->batches.items + first);
    PARALLEL_FOR(ctx, 1)
    for (size_t b = 0; b < batches; b++)
        paths->batches.items[first + b] = trace_batch(ctx, scene, emitter, scale, b);
    return context_running(ctx);
}

void tons_free(TonPaths *paths) {
    for (size_t b = 0; b < paths->batches.count; b++) {
        free(paths->batches.items[b].tons.items);
        free(paths->batches.items[b].visits.items);
    }
    ARRAY_FREE(&paths->batches);
}
