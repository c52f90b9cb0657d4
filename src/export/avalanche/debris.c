// The shape of the dense flow, on its lattice.
#include "compute/parallel.h"
#include "export/avalanche/parts.h"

static bool lay_lattice(Context *ctx, const World *world, const float *depths, float step, bool has_track,
                        Relief *lattice) {
    const Avalanche *flow = &world->slide.flow;
    const Relief *relief = &flow->relief;
    Box box = box_empty();
    for (size_t c = 0; c < relief_cells(relief); c++)
        if ((has_track ? maxf(flow->peak_thickness[c], depths[c]) : depths[c]) > 0.5f * THINNEST * flow->scale)
            box = box_with(box, relief_point(relief, c));
    if (box_is_empty(box))
        return true;
    box = box_padded(box, length2(relief_cell_size(relief)) + 4 * step);
    Vec2 low = scale2(vec2(floorf(box.low.x / step), floorf(box.low.y / step)), step);
    *lattice = (Relief){(int)((box.high.x - low.x) / step) + 2, (int)((box.high.y - low.y) / step) + 2, low,
                        vec2(step, 0), vec2(0, step)};
    if (!(lattice->ground = NEW(ctx, float, relief_cells(lattice))))
        return false;
    lattice_drape(world, lattice);
    return true;
}

static void spread_depth(Context *ctx, const Snowslide *slide, const float *depths, bool has_track, Debris *debris) {
    const Avalanche *flow = &slide->flow;
    const Relief *lattice = &debris->lattice;
    float share = flow->points.count ? 0.3f : 0.9f, churned = churning(flow);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < relief_cells(lattice); i++) {
        Vec2 point = relief_to_world(lattice, relief_place(lattice, i)), at = relief_from_world(&flow->relief, point);
        uint32_t cell = relief_cell_at(&flow->relief, point);
        if (cell == NO_INDEX || (flow->peak_thickness[cell] == 0 && depths[cell] == 0))
            continue;
        float depth = relief_sample_smooth(&flow->relief, depths, at) *
                      (flow->points.count ? share * churned : lerpf(1, share, churned));
        depth *= flow->points.count || !(depth > 0)
                     ? 1
                     : 1 + 0.9f * churned * ridge_at(ctx, flow, at, point, lattice->across.x);
        Vec2 track = has_track ? track_at(ctx, flow, at, point, lattice->across.x) : vec2(0, 0);
        debris->depth[i] = maxf(depth > THINNEST * flow->scale ? depth : 0, churned * track.x);
        debris->shade[i] = churned * lerpf(track.y, 0.75f, smoothstep(0, 0.4f * flow->scale, depth));
    }
}

// A thick flow does not show the facets and steps of what it covers.
static void bridge_facets(const Avalanche *flow, Debris *debris) {
    for (size_t i = 0; i < relief_cells(&debris->lattice); i++) {
        float depth = debris->depth[i], hollow = debris->smooth[i] - debris->lattice.ground[i];
        float change = isnan(hollow) ? 0 : maxf(smoothstep(0.2f, 0.7f, depth / flow->scale) * hollow, -0.7f * depth);
        debris->depth[i] += change, debris->smooth[i] -= change;
    }
}

// Lumps add bulk, and the thinnest snow is left out. Models make up for both, within reason.
static void match_volume(const Relief *relief, const float *depths, Debris *debris) {
    double stored = 0, drawn = 0;
    for (size_t c = 0; c < relief_cells(relief); c++)
        stored += depths[c] * relief_cell_area(relief);
    for (size_t i = 0; i < relief_cells(&debris->lattice); i++)
        drawn += isnan(debris->lattice.ground[i]) ? 0 : debris->depth[i] * relief_cell_area(&debris->lattice);
    float factor = clampf((float)(stored / (drawn + 1e-30)), 0.3f, 1.3f);
    for (size_t i = 0; i < relief_cells(&debris->lattice); i++)
        debris->depth[i] *= factor;
}

static bool fill(Context *ctx, const World *world, const float *depths, bool has_track, Debris *debris) {
    const Snowslide *slide = &world->slide;
    size_t count = relief_cells(&debris->lattice);
    float facet = slide->flow.relief.fineness ? (float)sqrt(world->fields.items[0].area) : 0;
    debris->depth = NEW(ctx, float, count), debris->shade = NEW(ctx, float, count),
    debris->smooth = NEW(ctx, float, count);
    if (!debris->depth || !debris->shade || !debris->smooth ||
        !lattice_blur(ctx, &debris->lattice, 1.3f * facet, debris->smooth))
        return false;
    spread_depth(ctx, slide, depths, has_track, debris);
    debris_add_lumps(ctx, slide, depths, debris);
    bridge_facets(&slide->flow, debris);
    if (!has_track)
        match_volume(&slide->flow.relief, depths, debris);
    return !has_track || debris_add_crown(ctx, slide, debris);
}

bool debris_shape(Context *ctx, const World *world, float step, bool has_track, Debris *debris) {
    Pool pool = {ctx};
    *debris = (Debris){0};
    const float *depths = snowslide_depths(&pool, &world->slide);
    bool ok = depths && lay_lattice(ctx, world, depths, step, has_track, &debris->lattice) &&
              (!debris->lattice.ground || fill(ctx, world, depths, has_track, debris));
    pool_free(&pool);
    return ok;
}

void debris_free(Debris *debris) {
    relief_free(&debris->lattice);
    free(debris->depth);
    free(debris->shade);
    free(debris->smooth);
}
