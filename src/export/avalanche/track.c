// What an avalanche leaves on the slope: its furrowed track, and the crown where its slab broke off.
#include "base/random.h"
#include "compute/parallel.h"
#include "export/avalanche/parts.h"

// The contours of the peak thickness run along the flow, so noise that follows them looks like its ridges.
float ridge_at(const Context *ctx, const Avalanche *flow, Vec2 at, Vec2 point, float step) {
    float peak = maxf(relief_sample_smooth(&flow->relief, flow->peak_thickness, at) / flow->scale, 0);
    return clampf(noise3(random_key(ctx->seed, 74), at_height(scale2(point, 0.02f / step), 6 * sqrtf(peak))), -0.7f,
                  0.7f);
}

// Clods lie strewn between the ridges, and most along the edges.
Vec2 track_at(const Context *ctx, const Avalanche *flow, Vec2 at, Vec2 point, float step) {
    float peak = relief_sample_smooth(&flow->relief, flow->peak_thickness, at) / flow->scale;
    if (peak < 2 * THINNEST)
        return vec2(0, 0);
    Vec3 fast = at_height(scale2(point, 0.37f / step), 0.5f);
    float furrow = ridge_at(ctx, flow, at, point, step), edge = smoothstep(0.5f, 0.15f, peak);
    float clod = maxf(noise3(random_key(ctx->seed, 75), fast) - 0.3f + 0.2f * edge + 0.2f * furrow, 0);
    float size = minf(step, flow->scale) * smoothstep(2 * THINNEST, 4 * THINNEST, peak);
    return vec2(size * (0.2f + 0.35f * maxf(furrow + 0.3f, 0) + 1.6f * clod), 0.35f - 0.6f * furrow);
}

// The cover's own mesh only dips toward the scar. This fills that dip up to the slab's edge, which leaves a crown
// there.
bool debris_add_crown(Context *ctx, const Snowslide *slide, Debris *debris) {
    const Relief *relief = &slide->flow.relief, *lattice = &debris->lattice;
    float *gone = NEW(ctx, float, relief_cells(relief));
    if (!gone)
        return false;
    for (const Load *load = slide->slab.items; load < slide->slab.items + slide->slab.count; load++)
        gone[load->cell] = (float)load->mass / (slide->flow.density * relief_cell_area(relief));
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
    free(gone);
    return true;
}
