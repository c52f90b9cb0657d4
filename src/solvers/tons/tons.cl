// γ-tons on a device: an item for each.
#include "geometry/rays.cl"
#include "numerics/table_physics.h"
#include "solvers/tons/ton_physics.h"

// What tracing needs of the host's.
typedef struct TonScene {
    const Rays *rays;
    global const Motion *reflectance;
    global const float *absorption;
    Box bounds;
    float step, spacing, meander;
    const Grain *relief;
} TonScene;

typedef struct VisitLog {
    global VisitPage *pages;
    global uint *used; // counts on when the pages run out, so that the host can make room
    uint room, first, page, count;
} VisitLog;

static void log_visit(VisitLog *log, uint surfel) {
    if (log->count % PAGE_VISITS == 0) {
        uint next = atomic_inc(log->used);
        if (log->count == 0)
            log->first = next;
        else if (log->page < log->room)
            log->pages[log->page].next = next;
        log->page = next;
    }
    if (log->page < log->room)
        log->pages[log->page].visits[log->count % PAGE_VISITS] = surfel;
    log->count++;
}

#include "solvers/tons/trace_physics.h"

kernel void trace(TREE(scene), global const SurfelGrid *grids, global const SurfelTile *tiles,
                  global const float *depths, global const uint *table, ulong table_mask,
                  global const Motion *reflectance, global const float *absorption, int absorbs, global Four *noise,
                  Box bounds, float run, float spacing, float meander, int kind, Motion motion,
                  global const TonLaunch *launches, global const ulong *keys, uint count, global TonRecord *records,
                  global VisitPage *pages, uint room, global uint *used) {
    const size_t k = get_global_id(0);
    if (k >= count || !(launches[k].weight > 0))
        return;
    const Rays rays = RAYS_OF(scene);
    const Grain relief = {noise};
    const TonScene scene = {&rays, reflectance, absorbs ? absorption : 0, bounds, run, spacing, meander, &relief};
    VisitLog log = {pages, used, room};
    Tracer tracer = {&scene, &log, {grids, tiles, depths, table, table_mask}, .key = keys[k]};
    Ton ton = follow(&tracer, (EmitterKind)kind, motion, launches[k]);
    records[k] = (TonRecord){ton, log.first, (uint)tracer.drop.segments, tracer.flow_steps};
}
