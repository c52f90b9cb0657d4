// Opening, filling, summing and showing the run-off.
#include "solvers/runoff/runoff.h"

#include "compute/parallel.h"

static const float FARTHEST_SHORE =
    0.003f; // m above or below the water, beyond which a surface looks no drier or deeper

bool runoff_open(Context *ctx, const Rays *rays, Skin *skin, Unevenness relief, Runoff *runoff) {
    size_t count = skin->surfels.list.count;
    for (size_t d = 0; d < runoff->drainage.drips.count; d++)
        runoff_put(runoff, skin, runoff->drainage.drips.items[d].source, runoff->dripping[d], runoff->coppers[d]);
    Runoff kept = {.wettings = runoff->wettings,
                   .dirty = runoff->dirty,
                   .meander = relief.meander,
                   .unevenness = relief.unevenness};
    runoff->wettings = NULL;
    runoff_free(runoff);
    *runoff = kept;
    if (!drainage_build(ctx, rays, &skin->surfels, skin->bounds, relief, &runoff->drainage))
        return false;
    runoff->dripping = NEW(ctx, Matter, runoff->drainage.drips.count);
    runoff->coppers = NEW(ctx, double, runoff->drainage.drips.count);
    runoff->floods = NEW(ctx, float, count);
    runoff->openness = NEW(ctx, float, count);
    for (size_t s = 0; runoff->openness && s < count; s++)
        runoff->openness[s] = skin->conditions[s].of[CHANNEL_OPENNESS];
    runoff->wettings = runoff->wettings ? runoff->wettings : NEW(ctx, Wetting, count);
    return context_running(ctx);
}

void runoff_put(Runoff *runoff, Skin *skin, size_t surfel, Matter liquid, double copper) {
    runoff->wettings[surfel].water += liquid.water;
    runoff->wettings[surfel].heat += liquid.enthalpy;
    if (liquid.mineral == 0 && liquid.solute == 0)
        return;
    double *kg = skin->loose[surfel].kg;
    copper = fmin(copper, liquid.solute);
    kg[CARGO_DIRT] += liquid.mineral, kg[CARGO_RUST] += liquid.solute - copper, kg[CARGO_COPPER] += copper;
}

// The depth of a pond runs on below zero past its shore, so that the shore falls between surfels.
static float depth_near(const Runoff *runoff, const Surfels *surfels, size_t s) {
    const float *heights = runoff->drainage.heights;
    float depth = runoff->floods[s] > 0 ? runoff->floods[s] : -FARTHEST_SHORE;
    for (int link = 0; link < SURFEL_LINKS && !(runoff->floods[s] > 0); link++) {
        uint32_t other = surfels->links[s][link];
        if (runoff->floods[other] > 0)
            depth = maxf(depth, minf(runoff->floods[other] + heights[other] - heights[s], 0));
    }
    return minf(depth, FARTHEST_SHORE);
}

void runoff_show(Context *ctx, const Runoff *runoff, Skin *skin) {
    PARALLEL_FOR(ctx, 8192)
    for (size_t s = 0; s < (runoff->wettings ? skin->surfels.list.count : 0); s++) {
        const Wetting *w = &runoff->wettings[s];
        float *is = skin->conditions[s].of;
        // The face of a porous thing is dark long before its depth is full.
        is[CHANNEL_SOAKED] = saturate((float)(2.5 * w->absorbed / runoff_pores(skin, s, runoff->absorbency)));
        is[CHANNEL_WATER] = minf((float)((w->water + w->ice) / skin->surfels.list.items[s].area), 1);
        is[CHANNEL_PUDDLE] = 1 + depth_near(runoff, &skin->surfels, s) / FARTHEST_SHORE;
    }
}

Matter runoff_total(const Runoff *runoff, size_t surfels) {
    Matter total = {0};
    for (size_t s = 0; runoff->wettings && s < surfels; s++) {
        const Wetting *w = &runoff->wettings[s];
        total.water += w->water + w->ice + w->absorbed;
        total.enthalpy += w->heat + w->ice_heat;
        total.volume += w->water / WATER_DENSITY + w->ice_volume;
    }
    for (size_t d = 0; runoff->dripping && d < runoff->drainage.drips.count; d++)
        total = matter_sum(total, runoff->dripping[d]);
    return total;
}

void drainage_free(Drainage *drainage) {
    void *arrays[] = {drainage->heights,     drainage->next,        drainage->order.items,   drainage->batches.items,
                      drainage->drips.items, drainage->ponds.items, drainage->hollows.items, drainage->beds.items};
    for (size_t a = 0; a < COUNT_OF(arrays); a++)
        free(arrays[a]);
    *drainage = (Drainage){0};
}

void runoff_free(Runoff *runoff) {
    drainage_free(&runoff->drainage);
    free(runoff->wettings);
    free(runoff->dripping);
    free(runoff->coppers);
    free(runoff->floods);
    free(runoff->openness);
    *runoff = (Runoff){0};
}
