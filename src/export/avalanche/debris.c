// The shape of the dense flow: its depth, with lumps that ride on its parcels; and the furrows that it leaves.
#include "base/random.h"
#include "compute/parallel.h"
#include "export/avalanche/parts.h"

static const float THINNEST = 0.04f; // of the release's thickness: less is not drawn
static const float LUMP_AREA = 9;    // of the lattice's cells, for each lump

// From 0 while the slab is whole, to 1 once it has broken up.
static float churning(const Avalanche *flow) {
    return smoothstep(0, 6 * sqrtf(flow->scale / (float)GRAVITY), (float)flow->time);
}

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

// The contours of the peak thickness run along the flow, so noise that follows them looks like its furrows. Clods lie
// strewn between, and most along the edges.
static Vec2 track_at(const Context *ctx, const Avalanche *flow, Vec2 at, Vec2 point, float step) {
    float peak = relief_sample_smooth(&flow->relief, flow->peak_thickness, at) / flow->scale;
    if (peak < 2 * THINNEST)
        return vec2(0, 0);
    Vec3 slow = at_height(scale2(point, 0.02f / step), 9 * sqrtf(peak)),
         fast = at_height(scale2(point, 0.37f / step), 0.5f);
    float furrow = noise3(random_key(ctx->seed, 74), slow), edge = smoothstep(0.5f, 0.15f, peak);
    float clod = maxf(noise3(random_key(ctx->seed, 75), fast) - 0.3f + 0.2f * edge + 0.2f * furrow, 0);
    float size = minf(step, flow->scale) * smoothstep(2 * THINNEST, 4 * THINNEST, peak);
    return vec2(size * (0.2f + 0.35f * maxf(furrow + 0.3f, 0) + 1.6f * clod), 0.35f - 0.6f * furrow);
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
        Vec2 track = has_track ? track_at(ctx, flow, at, point, lattice->across.x) : vec2(0, 0);
        debris->depth[i] = maxf(depth > THINNEST * flow->scale ? depth : 0, churned * track.x);
        debris->shade[i] = churned * lerpf(track.y, 0.75f, smoothstep(0, 0.4f * flow->scale, depth));
    }
}

// A dome, or with a greater `bluntness` a block, whose top is `height` over `base`.
typedef struct Boulder {
    Vec2 point, axis; // the axis is its long way, over its radius
    float base, height, bluntness, shade;
} Boulder;

// It is round on the slope, and so shorter along the fall line when seen from above.
static void press_boulder(const Relief *relief, Debris *debris, const Boulder *b) {
    const Relief *lattice = &debris->lattice;
    Vec2 at = relief_from_world(lattice, b->point), axis = scale2(b->axis, lattice->across.x);
    uint32_t cell = relief_cell_at(relief, b->point);
    Vec2 rise = cell == NO_INDEX ? vec2(0, 0) : relief_gradient(relief, cell);
    float reach = 1.3f / length2(axis), stretch = 1 / (1 + sqrtf(1 + dot2(rise, rise)));
    for (int y = (int)maxf(at.y - reach + 1, 0); (float)y < minf(at.y + reach, (float)lattice->height); y++)
        for (int x = (int)maxf(at.x - reach + 1, 0); (float)x < minf(at.x + reach, (float)lattice->width); x++) {
            Vec2 offset = sub2(vec2((float)x, (float)y), at);
            offset = add2(offset, scale2(rise, stretch * dot2(offset, rise)));
            Vec2 own = vec2(dot2(offset, axis), 1.15f * cross2(offset, axis));
            float out = lerpf(dot2(own, own), square(square(own.x)) + square(square(own.y)), b->bluntness);
            size_t i = (size_t)y * (size_t)lattice->width + (size_t)x;
            float top = out < 1 ? b->base + b->height * sqrtf(1 - out) * (1 + 0.25f * (1 - b->bluntness) * own.x) : 0;
            if (top > debris->depth[i])
                debris->depth[i] = top, debris->shade[i] = lerpf(b->shade, debris->shade[i], out * out);
        }
}

// A parcel of a thin flow stands for several lumps, or only some parcels for one. Their sizes follow a power law.
static void press_lumps(const Context *ctx, const Snowslide *slide, const float *depths, const Parcel *p,
                        Debris *debris) {
    const Avalanche *flow = &slide->flow;
    float step = debris->lattice.across.x, churned = churning(flow);
    float spread = sqrtf(p->born / (flow->density * 0.4f * flow->scale)), count = square(spread / step) / LUMP_AREA;
    uint64_t key = random_key(ctx->seed ^ 76, p->id);
    for (int k = 0; k < (int)(minf(count, 64) + random_unit(key, 0)); k++) {
        uint64_t own = random_key(key, 1 + (uint64_t)k);
        Vec2 point = add2(plan(p->position), scale2(random_normal_pair(own, 0), 0.5f * spread));
        float depth = relief_sample(&flow->relief, depths, relief_from_world(&flow->relief, point)),
              size = random_unit(own, 2);
        float radius = minf(1.15f * step * powf(1 - size, -0.36f - 0.08f * slide->wetness),
                            maxf(4 * step, 1.5f * flow->scale)),
              turn = 2 * PI_F * random_unit(own, 3);
        float height = churned * minf(0.8f * radius, (0.3f + 1.4f * size * size) * sqrtf(flow->scale * depth));
        press_boulder(
            &flow->relief, debris,
            &(Boulder){point, scale2(vec2(cosf(turn), sinf(turn)), 1 / radius), maxf(0.85f * depth - 0.2f * height, 0),
                       height, 0.6f * (1 - slide->wetness) * random_unit(own, 4), 0.5f * square(random_unit(own, 5))});
    }
}

// A point in flight is drawn as if it had landed.
static void press_point(const Context *ctx, const Snowslide *slide, const float *depths, size_t i, Debris *debris) {
    const Avalanche *flow = &slide->flow;
    const Parcel *p = &flow->parcels.items[i];
    Vec2 at = relief_from_world(&flow->relief, plan(p->position));
    float size = flow->spacing * cbrtf((float)p->mass / p->born), turn = 2 * PI_F * random_unit(ctx->seed, p->id);
    float top = p->position.z + 0.6f * size - relief_sample(&flow->relief, flow->relief.ground, at);
    top = clampf(top, size, 1.3f * relief_sample(&flow->relief, depths, at) + 1.5f * size);
    // A slab is whole until it has been pulled apart, where it leaves a crack, or crushed into lumps.
    float memory = slide->method == SLIDE_MPM ? flow->points.items[i].memory : -1;
    float whole = slide->method == SLIDE_MPM ? smoothstep(0.12f, 0.02f, fabsf(memory)) : 1 - churning(flow);
    uint64_t key = random_key(ctx->seed ^ 76, p->id);
    float bulk = lerpf(0.55f + 0.8f * square(square(random_unit(key, 0))), 0.9f, whole),
          radius = maxf(size * bulk, debris->lattice.across.x);
    top = (top + size * (1 - whole) * 0.5f * (bulk - 1.1f)) * (memory > 0 ? lerpf(0.35f, 1, whole) : 1);
    Vec2 point = add2(plan(p->position), scale2(random_normal_pair(key, 1), 0.3f * size * (1 - whole)));
    float height = minf(size * lerpf(0.7f, 0.15f, whole), top);
    press_boulder(&flow->relief, debris,
                  &(Boulder){point, scale2(vec2(cosf(turn), sinf(turn)), 1 / radius), top - height, height, whole,
                             (1 - whole) * (0.2f + 0.5f * random_unit(key, 1))});
}

// The cover's own mesh only dips toward the scar. This fills that dip up to the slab's edge, which leaves a crown
// there.
static void raise_crown(Context *ctx, const Snowslide *slide, const float *gone, Debris *debris) {
    const Relief *relief = &slide->flow.relief, *lattice = &debris->lattice;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < relief_cells(lattice); i++) {
        Vec2 point = relief_to_world(lattice, relief_place(lattice, i)), at = relief_from_world(relief, point);
        float dip = relief_sample(relief, gone, at), whole = dip;
        for (int k = 0; dip > 0 && k < 4; k++)
            whole = maxf(whole, relief_sample(relief, gone, add2(at, vec2(k & 1 ? 1 : -1, k & 2 ? 1 : -1))));
        Vec3 rough = at_height(scale2(point, 0.3f / slide->flow.scale), 0.5f);
        if (dip > debris->depth[i] && dip < whole * (0.68f + 0.25f * noise3(random_key(ctx->seed, 77), rough)))
            debris->depth[i] = dip, debris->shade[i] = 0;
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

static void pile_up(Context *ctx, const Snowslide *slide, const float *depths, Debris *debris) {
    for (size_t i = 0; i < slide->flow.parcels.count; i++)
        if (slide->flow.points.count)
            press_point(ctx, slide, depths, i, debris);
        else
            press_lumps(ctx, slide, depths, &slide->flow.parcels.items[i], debris);
    bridge_facets(&slide->flow, debris);
}

bool debris_shape(Context *ctx, const World *world, float step, bool has_track, Debris *debris) {
    const Snowslide *slide = &world->slide;
    Pool pool = {ctx};
    *debris = (Debris){0};
    const float *depths = snowslide_depths(&pool, slide);
    if (depths && lay_lattice(ctx, world, depths, step, has_track, &debris->lattice)) {
        debris->depth = NEW(ctx, float, relief_cells(&debris->lattice));
        debris->shade = NEW(ctx, float, relief_cells(&debris->lattice));
        debris->smooth = NEW(ctx, float, relief_cells(&debris->lattice));
    }
    float facet = slide->flow.relief.fineness ? (float)sqrt(world->fields.items[0].area) : 0;
    if (context_running(ctx) && debris->lattice.ground &&
        lattice_blur(ctx, &debris->lattice, 1.3f * facet, debris->smooth)) {
        spread_depth(ctx, slide, depths, has_track, debris);
        pile_up(ctx, slide, depths, debris);
        if (!has_track)
            match_volume(&slide->flow.relief, depths, debris);
        float *gone = has_track ? POOL_NEW(&pool, float, relief_cells(&slide->flow.relief)) : NULL;
        for (const Load *load = slide->slab.items; gone && load < slide->slab.items + slide->slab.count; load++)
            gone[load->cell] = (float)load->mass / (slide->flow.density * relief_cell_area(&slide->flow.relief));
        if (gone)
            raise_crown(ctx, slide, gone, debris);
    }
    pool_free(&pool);
    return context_running(ctx);
}

void debris_free(Debris *debris) {
    relief_free(&debris->lattice);
    free(debris->depth);
    free(debris->shade);
    free(debris->smooth);
}
