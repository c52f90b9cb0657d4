// The lumps and blocks that ride on the flow's parcels.
#include "base/random.h"
#include "export/avalanche/parts.h"

static const float LUMP_AREA = 9; // of the lattice's cells, for each lump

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
        Vec2 at = relief_from_world(&flow->relief, point);
        float ridge = churned * ridge_at(ctx, flow, at, point, step);
        float depth = relief_sample(&flow->relief, depths, at) * (1 + 0.9f * ridge), size = random_unit(own, 2);
        float radius = minf(1.15f * step * powf(1 - size, -0.36f - 0.08f * slide->wetness),
                            maxf(4 * step, 1.5f * flow->scale)),
              turn = 2 * PI_F * random_unit(own, 3);
        float height = churned * minf(0.8f * radius,
                                      (0.3f + 1.4f * size * size) * (1 + 1.2f * ridge) * sqrtf(flow->scale * depth));
        press_boulder(&flow->relief, debris,
                      &(Boulder){point, scale2(vec2(cosf(turn), sinf(turn)), 1 / radius),
                                 maxf(0.85f * depth - 0.2f * height, 0), height,
                                 (1 - 0.7f * slide->wetness) * sqrtf(random_unit(own, 4)),
                                 saturate(0.6f * square(random_unit(own, 5)) - ridge)});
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

void debris_add_lumps(const Context *ctx, const Snowslide *slide, const float *depths, Debris *debris) {
    for (size_t i = 0; i < slide->flow.parcels.count; i++)
        if (slide->flow.points.count)
            press_point(ctx, slide, depths, i, debris);
        else
            press_lumps(ctx, slide, depths, &slide->flow.parcels.items[i], debris);
}
