// Where a lake lies in the scene, how fine it is, and the water that it starts with.
#include "compute/device.h"
#include "effects/water/waves.h"

#include "compute/cluster.h"
#include "compute/parallel.h"
#include "formats/route_read.h"
#include "geometry/tree.h"
#include "world/mould.h"

static const double USUAL_CELLS[] = {2.5e4, 9e4, 3.2e5};   // by quality
static const double SHOWN_BYTES = 350;                     // for each cell of a lake, with its mesh
static const double WHOLE_BYTES = 45, DIVIDED_BYTES = 140; // for each cell of a lake that ranks may divide
static const double WET_SHARE = 0.5; // of a lake that starts dry; the solver's planes take memory only where it is wet
static const float SKETCH_CELLS = 200;   // across a first look at the scene
static const float LEAST_HOLLOW = 0.01f; // of the subject's plan, for a basin

typedef struct Basin {
    Box area;
    float level; // NAN for none
    float floor; // as the lake's `sea_floor`
    int edges;
} Basin;

static bool wants_level(const World *world, const WavesOptions *o) {
    return !isnan(o->level) || !isnan(o->depth) || o->edges == EDGES_SEA ||
           !(waves_pour(o) || o->fill || o->rain > 0 || world->waters.plan.exists);
}

// The subject, with some of any ground round it, and the sand.
static Box dry_area(const World *world, const Scenery *scenery) {
    Box area = box_overlap(box_padded(world->subject, 0.5f * largest3(box_size(world->subject))),
                           box_union(scenery->bounds, world->subject));
    for (size_t i = 0; i < world->granular.grains.count; i += 16)
        area = box_union(
            area, box_overlap(box_with(world->subject, world->granular.grains.items[i].position), scenery->bounds));
    return area;
}

static bool lay(Context *ctx, const Scenery *scenery, const Basin *basin, float cell, Lake *lake) {
    lake_free(lake);
    if (!lake_create(ctx, plan(basin->area.low), plan(basin->area.high), cell, lake))
        return false;
    lake->edges = basin->edges, lake->sea_level = isnan(basin->level) ? 0 : basin->level,
    lake->sea_floor = basin->floor;
    lake_survey(ctx, scenery->rays, scenery->bounds, lake);
    return context_running(ctx);
}

// Four fifths up the hollow that holds most; NAN without any.
static float usual_level(const Lake *lake, const float *brims) {
    enum { TRIES = 24 };
    float low = INFINITY, high = -INFINITY, best = NAN, most = 0;
    for (size_t c = 0; c < lake_cells(lake); c++)
        if (!lake->voids[c] && brims[c] > lake->bed[c])
            low = minf(low, lake->bed[c]), high = maxf(high, brims[c]);
    for (int k = 1; k < TRIES && low < high; k++) {
        float level = lerpf(low, high, (float)k / TRIES), held = 0, deepest = 0;
        for (size_t c = 0; c < lake_cells(lake); c++)
            if (!lake->voids[c] && brims[c] >= level)
                held += maxf(level - lake->bed[c], 0), deepest = maxf(deepest, level - lake->bed[c]);
        if (held > most)
            most = held, best = level - 0.15f * deepest;
    }
    return best;
}

// The bounds of what holds water at a level; empty if that is too little to be what the user means.
static Box hollows_at(const World *world, const Lake *lake, const float *brims, float level) {
    Box held = box_empty();
    float area = 0;
    for (size_t c = 0; c < lake_cells(lake); c++)
        if (!lake->voids[c] && lake->bed[c] < level && brims[c] >= level)
            held = box_with(held, at_height(lake_centre(lake, c), level)), area += square(lake->cell);
    return area > LEAST_HOLLOW * box_size(world->subject).x * box_size(world->subject).y ? held : box_empty();
}

// Land that fills its own bounds is a coast; anything else stands in the open sea, with room for its route.
static bool sea_area(Context *ctx, const World *world, const StageOptions *stage, const WavesOptions *o,
                     const Lake *sketch, Box *area) {
    size_t land = 0, all = 0;
    for (size_t c = 0; c < lake_cells(sketch); c++)
        all += lake_is_inner(sketch, c), land += !sketch->voids[c];
    Vec3 size = box_size(world->subject);
    if (world->fields.count || (land > all * 4 / 5 && size.z < 0.4f * minf(size.x, size.y)))
        return true;
    Route route = {0};
    bool ok = !stage->bodies.path || route_read(ctx, stage->bodies.path, &world->model, &route);
    const Route *way = stage->bodies.voyage ? stage->bodies.voyage : &route;
    *area = way->count ? box_empty() : world->subject;
    for (size_t i = 0; ok && i < way->count; i++)
        *area = box_with(*area, way->items[i].position);
    *area = box_padded(*area, (o->is_icy ? 2.5f : 1.5f) * largest3(size));
    ARRAY_FREE(&route);
    return ok;
}

static bool choose_basin(Context *ctx, const World *world, const StageOptions *stage, const WavesOptions *o,
                         const Scenery *scenery, Basin *basin) {
    *basin = (Basin){dry_area(world, scenery), NAN, NAN, EDGES_OPEN};
    if (!wants_level(world, o)) {
        basin->edges = o->edges < 0 ? EDGES_OPEN : o->edges;
        return true;
    }
    Lake sketch = {0};
    Vec3 size = box_size(basin->area);
    bool ok = lay(ctx, scenery, basin, maxf(maxf(size.x, size.y), 1e-3f) / SKETCH_CELLS, &sketch);
    float *brims = ok ? lake_brims(ctx, &sketch) : NULL;
    bool may_be_basin = o->edges <= EDGES_OPEN && isnan(o->depth) && o->swell == 0;
    basin->level = !isnan(o->level)        ? water_height_to_world(world, o->level)
                   : brims && may_be_basin ? usual_level(&sketch, brims)
                                           : NAN;
    Box held = brims && may_be_basin ? hollows_at(world, &sketch, brims, basin->level) : box_empty();
    if (isnan(o->level) && box_is_empty(held))
        basin->level = lerpf(world->subject.low.z, world->subject.high.z, world->fields.count ? 0.25f : 0.1f);
    basin->edges = o->edges >= 0 ? o->edges : box_is_empty(held) ? EDGES_SEA : EDGES_OPEN;
    if (!box_is_empty(held) && !waves_pour(o) && !o->fill && o->rain == 0 && !world->fields.count)
        basin->area = box_overlap(basin->area, box_padded(held, 0.12f * largest3(box_size(held)) + 2 * sketch.cell));
    if (basin->edges == EDGES_SEA || !isnan(o->depth))
        basin->floor =
            basin->level -
            (isnan(o->depth) ? maxf(0.5f * largest3(box_size(world->subject)), 4 * (float)o->swell) : (float)o->depth);
    if (basin->edges == EDGES_SEA && brims)
        sea_area(ctx, world, stage, o, &sketch, &basin->area);
    free(brims);
    lake_free(&sketch);
    return context_running(ctx);
}

// A terrain's cells are kept, or split or joined evenly; sand's lattice is fixed in the world.
static float choose_cell(const World *world, const StageOptions *stage, double cells, bool whole_terrain, Box *area) {
    Vec3 size = box_size(*area);
    double cell = fmax(sqrt(size.x * size.y / cells), fmaxf(maxf(size.x, size.y), 1e-3f) / 2000);
    cell = isnan(stage->spacing) ? fmax(cell, world->waters.liquid.spacing) : stage->spacing;
    if (whole_terrain && !sand_is_planned(&world->sand)) {
        double own = world->fields.items[0].terrain->cell[0], ratio = 0.6 * cell / own;
        cell = !isnan(stage->spacing) ? cell : ratio >= 0.45 ? own * fmax(round(ratio), 1) : own / round(own / cell);
        // The outermost heights lie on the very rim of the surface, so the first cell is centred on the second.
        *area = box_padded(*area, (float)(fmin(cell, own) > 0.99 * own ? -own / 2 : 0));
    }
    if (sand_is_planned(&world->sand))
        area->low = scale3(vec3(floorf(area->low.x / (float)cell), floorf(area->low.y / (float)cell), 0), (float)cell);
    return (float)cell;
}

static bool lay_lake(Context *ctx, World *world, const StageOptions *stage, const WavesOptions *o,
                     const Scenery *scenery, Basin *basin) {
    if (!choose_basin(ctx, world, stage, o, scenery, basin))
        return false;
    if (!isnan(o->extent))
        basin->area = box_padded((Box){box_centre(world->subject), box_centre(world->subject)}, (float)o->extent / 2);
    float cell = choose_cell(world, stage, USUAL_CELLS[stage->quality] / (o->is_icy ? 3 : 1),
                             world->fields.count == 1 && isnan(o->extent), &basin->area);
    Vec3 size = sub3(basin->area.high, basin->area.low);
    bool divides = waves_may_divide(world, o) && !stage->is_shown;
    double cells = (size.x / cell + 5.0) * (size.y / cell + 5.0),
           each = o->is_gauge ? WHOLE_BYTES
                  : divides   ? cluster_bytes(ctx, WHOLE_BYTES, DIVIDED_BYTES)
                              : SHOWN_BYTES,
           room = fmin(ctx->memory_limit / each, 1e9);
    context_expect(ctx, FOR_GRID,
                   cells * fmin(each, WHOLE_BYTES + DIVIDED_BYTES * (wants_level(world, o) ? 1 : WET_SHARE)));
    if (cells > room)
        return bad_input(ctx,
                         "--spacing: %.3g cells do not fit in %.3g GB of memory; give --spacing %.2gm or more, a "
                         "smaller --extent, or a higher --memory-limit%s",
                         cells, ctx->memory_limit / 1e9, 1.1 * cell * sqrt(cells / room), divides ? OR_MORE_RANKS : "");
    Lake *lake = &world->waters.lake;
    return device_admit(ctx, (DeviceNeed){"spacing", cell, 2}) && lay(ctx, scenery, basin, cell, lake) &&
           wet_map_create(ctx, lake->corner, cell, lake->columns, lake->rows, &world->waters.wet);
}

// With open edges, only hollows keep the level.
static bool mark_flooded(Context *ctx, const Lake *lake, float level, bool *flooded) {
    float *brims = lake->edges == EDGES_OPEN && !isnan(level) ? lake_brims(ctx, lake) : NULL;
    for (size_t c = 0; c < lake_cells(lake); c++)
        flooded[c] = !lake->voids[c] && lake->bed[c] < level && (!brims || brims[c] >= level);
    free(brims);
    return context_running(ctx);
}

// A spring under a roof starts on the floor under it.
static void seed_spring(const World *world, const WavesOptions *o, const Scenery *scenery, Lake *lake, bool *seeds) {
    Vec3 point =
        isnan(o->pour[0]) ? raised(box_centre(world->subject), INFINITY) : model_point_to_world(&world->model, o->pour);
    uint32_t c = lake_cell_at(lake, plan(point));
    Hit hit;
    if (c == NO_INDEX || lake->voids[c])
        return;
    if (!world->fields.count && point.z < lake->bed[c] &&
        rays_hit(scenery->rays, at_height(lake_centre(lake, c), point.z), vec3(0, 0, -1), INFINITY, &hit))
        lake->bed[c] = point.z - hit.distance;
    seeds[c] = true;
}

static bool fill_mould(Context *ctx, World *world, const char *path) {
    Lake *lake = &world->waters.lake;
    Model shape = {0};
    Mould mould = {0};
    bool ok = world_read_mould(ctx, world, path, &shape, &mould), any = false;
    PRAGMA(omp parallel for schedule(dynamic, 2048) num_threads(ctx->threads) reduction(| : any))
    for (size_t c = 0; c < (ok ? lake_cells(lake) : 0); c++) {
        Vec2 at = add2(lake_centre(lake, c), vec2(3e-4f * lake->cell, 7e-4f * lake->cell));
        float top = mould.bounds.high.z + lake->cell, bottom = mould.bounds.low.z - lake->cell;
        Hit above, below;
        if (lake->voids[c] || !rays_hit(mould.rays, at_height(at, top), vec3(0, 0, -1), INFINITY, &above) ||
            !rays_hit(mould.rays, at_height(at, bottom), vec3(0, 0, 1), INFINITY, &below))
            continue;
        double thickness = top - above.distance - fmax(bottom + below.distance, lake->ground[c] + lake->depth[c]);
        lake->depth[c] += fmax(thickness, 0), any |= thickness > 0;
    }
    mould_close(&mould);
    model_free(&shape);
    return ok && (any || bad_input(ctx, "--fill %s: lies over no floor, or under it; check its units and axes", path));
}

static void frame_water(World *world, const WavesOptions *o) {
    Waters *waters = &world->waters;
    const Lake *lake = &waters->lake;
    Box region = box_empty();
    for (size_t c = 0; c < lake_cells(lake); c++)
        region = lake->depth[c] > 0 ? box_with(region, at_height(lake_centre(lake, c), lake->level[c])) : region;
    bool all_round = lake->edges == EDGES_SEA && isnan(o->extent);
    waters->plan.region =
        all_round ? box_overlap(region, box_padded(world->subject, 0.3f * largest3(box_size(world->subject)))) : region;
}

bool basin_prepare(Context *ctx, World *world, const StageOptions *stage, WavesOptions *o, const Scenery *scenery) {
    Lake *lake = &world->waters.lake;
    bool fresh = !lake->columns;
    Basin basin = {.level = isnan(o->level) ? NAN : water_height_to_world(world, o->level)};
    if (fresh ? !lay_lake(ctx, world, stage, o, scenery, &basin)
              : !water_refuse(ctx, world, (const char *[]){"spacing", "extent", "depth", NULL},
                              "the water that is there keeps its grid; leave it out"))
        return false;
    if (!fresh && o->edges >= 0 && o->edges != lake->edges)
        return bad_input(ctx, "--edges: the water that is there keeps its own; leave it out");
    double before = lake_volume(lake);
    bool *flooded = NEW(ctx, bool, lake_cells(lake));
    bool ok = flooded && mark_flooded(ctx, lake, basin.level, flooded);
    if (ok && fresh && waves_pour(o))
        seed_spring(world, o, scenery, lake, flooded);
    ok = ok &&
         (!fresh || world->fields.count == scenery->scene.instances.count ||
          lake_survey_from(ctx, scenery->rays, flooded, lake)) &&
         mark_flooded(ctx, lake, basin.level, flooded) && (!sand_is_planned(&world->sand) || sandbed_lay(ctx, world));
    for (size_t c = 0; ok && c < lake_cells(lake); c++)
        lake->depth[c] = flooded[c] ? fmax(lake->depth[c], (double)basin.level - lake->ground[c]) : lake->depth[c];
    free(flooded);
    if (!ok || (o->fill && !fill_mould(ctx, world, o->fill)))
        return false;
    for (size_t c = 0; c < lake_cells(lake); c++)
        lake->level[c] = maxf(lake->level[c], lake->ground[c] + (float)lake->depth[c]);
    water_enter(world, lake_volume(lake) - before, 0);
    if (!isnan(basin.level)) {
        lake->sea_level = basin.level, o->level = water_height_from_world(world, basin.level),
        o->depth = basin.level - lake->sea_floor;
        context_note(ctx, "water stands at %.6g m, %s", o->level,
                     lake->edges == EDGES_SEA     ? "as a sea"
                     : lake->edges == EDGES_WALLS ? "between walls"
                                                  : "in the hollows that hold it");
    }
    frame_water(world, o);
    return true;
}
