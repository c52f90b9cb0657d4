// Where an avalanche starts, and the snow that it starts with.
#include "base/random.h"
#include "effects/avalanche/parts.h"
#include "world/landscape.h"
#include "world/snowfall/snowfall.h"

static const float USUAL_RADIUS = 70, USUAL_THICKNESS = 1; // m, on a mountain
static const float SLAB_SLOPES[] = {24, 32, 46, 58};       // degrees; slabs lie between the middle two

static float steepness(const Relief *relief, uint32_t cell) {
    return cell == NO_INDEX ? 0 : atanf(length2(relief_gradient(relief, cell))) / (float)DEGREE;
}

static float holds_slab(float degrees) {
    return smoothstep(SLAB_SLOPES[0], SLAB_SLOPES[1], degrees) * smoothstep(SLAB_SLOPES[3], SLAB_SLOPES[2], degrees);
}

static float weak_slab(const World *world, uint32_t cell) {
    const Relief *relief = &world->slide.flow.relief;
    return relief->fineness && cell != NO_INDEX
               ? field_weak_slab(&world->fields.items[0], relief_coarse_cell(relief, cell))
               : 0;
}

// The mean round a cell of its overloaded slab, and of how well it would hold one; and how far it lies below that ring.
static Vec3 survey_slope(const World *world, uint32_t cell, float radius) {
    enum { PROBES = 24 };
    const Relief *relief = &world->slide.flow.relief;
    Vec3 centre = relief_point(relief, cell), sum = {0};
    for (int k = 0; k < PROBES; k++) {
        float turn = PI_F * (GOLDEN_FRACTION * (float)(k & ~1) + (float)(k & 1)),
              reach = radius * sqrtf((float)(k | 1) / PROBES);
        uint32_t probe = relief_cell_at(relief, add2(plan(centre), scale2(vec2(cosf(turn), sinf(turn)), reach)));
        sum = add3(sum, probe == NO_INDEX ? vec3(0, -2, 0)
                                          : vec3(weak_slab(world, probe), holds_slab(steepness(relief, probe)),
                                                 (relief->ground[probe] - centre.z) / radius));
    }
    return scale3(sum, 1.0f / PROBES);
}

// How far a sliding block would fall from a cell. A fall that leaves the relief counts for little.
static float fall_from(const Relief *relief, uint32_t cell, float stride) {
    enum { MOST_STRIDES = 60 };
    Vec3 top = relief_point(relief, cell);
    Vec2 at = plan(top), way = {0};
    for (int k = 0; k < MOST_STRIDES && top.z - relief->ground[cell] >= 0.45f * stride * (float)(k - 1); k++) {
        way = unit2(sub2(way, unit2(relief_gradient(relief, cell))));
        uint32_t next = relief_cell_at(relief, at = add2(at, scale2(way, stride)));
        if (next == NO_INDEX)
            return 0.2f * (top.z - relief->ground[cell]);
        cell = next;
    }
    return top.z - relief->ground[cell];
}

// The heaviest overloaded slab, or else a steep bowl over a long fall. NO_INDEX if the relief is all voids.
static uint32_t choose_slope(const World *world, float radius) {
    const Relief *relief = &world->slide.flow.relief;
    int stride = (int)maxf(0.25f * radius / length2(relief->across), (float)relief->width / 500) + 1;
    float rise = maxf(box_size(world->subject).z, 1e-3f), best = -INFINITY;
    uint32_t chosen = NO_INDEX;
    for (int y = 0; y < relief->height; y += stride)
        for (int x = 0; x < relief->width; x += stride) {
            uint32_t cell = (uint32_t)(y * relief->width + x);
            if (isnan(relief->ground[cell]))
                continue;
            Vec3 round = survey_slope(world, cell, radius);
            float score = weak_slab(world, cell) > 0
                              ? 1e3f * (1 + round.x)
                              : round.y + 6 * clampf(round.z, -0.1f, 0.05f) +
                                    (round.y > 0.5f ? 2 * fall_from(relief, cell, 0.6f * radius)
                                                    : relief->ground[cell] - world->subject.high.z) /
                                        rise;
            if (score > best)
                best = score, chosen = cell;
        }
    return chosen;
}

// A slab is wider than it is long, has a ragged edge, and ends where the slope is no longer like that at its middle.
static float slab_share(const Context *ctx, const Relief *relief, uint32_t middle, Vec2 uphill, uint32_t cell,
                        float radius) {
    Vec2 offset = scale2(plan(sub3(relief_point(relief, cell), relief_point(relief, middle))), 1 / radius);
    float distance = length2(vec2(dot2(offset, uphill) / 0.8f, cross2(offset, uphill) / 1.25f));
    float edge = 1 + 0.3f * noise3(random_key(ctx->seed, 70), at_height(scale2(offset, 1.7f), 0.5f));
    bool flatter = steepness(relief, cell) < minf(SLAB_SLOPES[0], steepness(relief, middle) - 10);
    return flatter ? 0 : saturate(0.5f + (edge - distance) * radius / length2(relief->across));
}

// Fills `share` outward from a cell. Over a weak layer the crack runs as far as that does, within reason.
static bool spread_slab(Context *ctx, const World *world, uint32_t middle, float radius, bool weak, float *share) {
    const Relief *relief = &world->slide.flow.relief;
    Vec2 rise = relief_gradient(relief, middle), uphill = length2(rise) > 0 ? unit2(rise) : vec2(0, 1);
    Indices queue = {0};
    bool ok = ARRAY_PUSH(ctx, &queue, middle);
    share[middle] = 1;
    for (size_t head = 0; ok && head < queue.count; head++)
        for (int side = 0; ok && side < 4; side++) {
            Vec2 step = scale2(side & 1 ? relief->down : relief->across, side & 2 ? -1 : 1);
            uint32_t cell = relief_cell_at(relief, add2(plan(relief_point(relief, queue.items[head])), step));
            if (cell == NO_INDEX || share[cell] > 0 || (weak && weak_slab(world, cell) == 0))
                continue;
            share[cell] = slab_share(ctx, relief, middle, uphill, cell, radius);
            ok = share[cell] == 0 || ARRAY_PUSH(ctx, &queue, cell);
        }
    ARRAY_FREE(&queue);
    return ok;
}

// That nearest to the area's middle.
static uint32_t middle_cell(const Relief *relief, const float *share) {
    Vec2 middle = {0};
    float sum = 0, least = INFINITY;
    uint32_t nearest = NO_INDEX;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t c = 0; c < relief_cells(relief); c++)
            if (share[c] > 0 && !pass)
                sum += share[c], middle = lerp2(middle, relief_place(relief, c), share[c] / sum);
            else if (share[c] > 0 && length2(sub2(relief_place(relief, c), middle)) < least)
                least = length2(sub2(relief_place(relief, c), middle)), nearest = c;
    return nearest;
}

// Fills `share` and the trigger. `weak` tells whether a weak layer gave the slab.
static bool find_area(Context *ctx, World *world, AvalancheOptions *o, float *share, bool *weak) {
    const Relief *relief = &world->slide.flow.relief;
    bool pointed = !isnan(o->release_point[0]);
    uint32_t cell =
        pointed ? relief_cell_at(relief, plan(model_point_to_world(&world->model, o->release_point))) : NO_INDEX;
    if (pointed && cell == NO_INDEX)
        return bad_input(ctx, "--release-point: has no ground under it; give metres in the input's frame, as `sastrugi "
                              "info` shows it");
    if (o->release && !landscape_read_area(ctx, world, relief, "release", o->release, share))
        return false;
    float side = maxf((float)relief->width * length2(relief->across), (float)relief->height * length2(relief->down));
    float radius = isnan(o->release_radius) ? minf(USUAL_RADIUS, 0.08f * side) : (float)o->release_radius;
    cell = pointed ? cell : o->release ? middle_cell(relief, share) : choose_slope(world, radius);
    if (cell == NO_INDEX)
        return true;
    world->slide.trigger = relief_point(relief, cell);
    if (o->release)
        return true;
    *weak = weak_slab(world, cell) > 0;
    o->release_radius = *weak && isnan(o->release_radius) ? 3 * radius : radius;
    model_point_from_world(&world->model, world->slide.trigger, o->release_point);
    if (!pointed)
        context_note(ctx, "the slab breaks %s, at %.9g,%.9g,%.6g",
                     *weak ? "over the most loaded weak layer" : "on a high, steep slope",
                     round(o->release_point[0] * 100) / 100, round(o->release_point[1] * 100) / 100,
                     o->release_point[2]);
    return spread_slab(ctx, world, cell, (float)o->release_radius, *weak, share);
}

static double slope_area(const Relief *relief, uint32_t cell) {
    return relief_cell_area(relief) / cos(steepness(relief, cell) * DEGREE);
}

// Kilograms on each cell. A thickness that the user gives holds whatever lies there.
static bool weigh_slab(Context *ctx, World *world, const Mantle *mantle, const AvalancheOptions *o, const float *share,
                       bool weak) {
    const Relief *relief = &world->slide.flow.relief;
    double area = 0, lying = 0;
    for (uint32_t c = 0; c < relief_cells(relief); c++)
        if (share[c] > 0)
            area += share[c] * slope_area(relief, c), lying += share[c] * mantle_at(mantle, c).water;
    double usual = fmin(USUAL_THICKNESS, sqrt(area) / 12);
    bool is_bare = lying < 0.02 * usual * area * o->density;
    for (uint32_t c = 0; c < relief_cells(relief); c++) {
        if (!(share[c] > 0))
            continue;
        Matter there = mantle_at(mantle, c);
        double thickness = !isnan(o->thickness) ? o->thickness : weak ? weak_slab(world, c) : usual;
        double volume = thickness * slope_area(relief, c), mass = volume * o->density;
        if (isnan(o->thickness) && !is_bare)
            mass = there.water * fmin(volume / (there.volume + 1e-30), 1);
        if (mass > 1e-6 * volume && !ARRAY_PUSH(ctx, &world->slide.slab, (Load){c, share[c] * mass}))
            return false;
    }
    return true;
}

static void take_slab(World *world, const Mantle *mantle, AvalancheOptions *o, const float *share) {
    Snowslide *slide = &world->slide;
    Matter fresh = snow_fresh(world, &(SnowOptions){.density = o->density});
    double area = 0;
    for (const Load *load = slide->slab.items; load < slide->slab.items + slide->slab.count; load++) {
        Matter taken = mantle_take(mantle, load->cell, fmin(load->mass, (double)slide->flow.erodible[load->cell]));
        Matter brought = matter_scaled(fresh, fmax(load->mass - taken.water, 0) / fresh.water);
        slide->flow.erodible[load->cell] = 0;
        world->ledger.in = matter_sum(world->ledger.in, brought);
        slide->carried = matter_sum(slide->carried, matter_sum(taken, brought));
        slide->released += load->mass, area += share[load->cell] * slope_area(&slide->flow.relief, load->cell);
    }
    o->thickness = isnan(o->thickness) && area > 0 ? slide->released / o->density / area : o->thickness;
}

// While the slab is taken, `erodible` holds all that lies on each cell, since cells may share a store.
bool release_slab(Context *ctx, World *world, const Mantle *mantle, AvalancheOptions *o) {
    Avalanche *flow = &world->slide.flow;
    size_t cells = relief_cells(&flow->relief);
    float *share = NEW(ctx, float, cells);
    bool weak = false, snowy = world_snow(world).water > 0;
    free(flow->erodible);
    flow->erodible = NEW(ctx, double, cells);
    bool ok = context_running(ctx) && find_area(ctx, world, o, share, &weak) &&
              weigh_slab(ctx, world, mantle, o, share, weak);
    for (uint32_t c = 0; ok && snowy && c < cells; c++) {
        Matter there = mantle_at(mantle, c);
        double limit =
            share[c] > 0 ? 1 : fmin(o->erodible * relief_cell_area(&flow->relief) / (there.volume + 1e-30), 0.999);
        flow->erodible[c] = limit * there.water;
    }
    if (ok)
        take_slab(world, mantle, o, share);
    if (!snowy || o->entrainment == 0)
        free(flow->erodible), flow->erodible = NULL;
    free(share);
    return ok;
}
