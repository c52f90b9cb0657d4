// How much of the sun each place sees: the lookouts' rays, blurred over the sites.
#include "effects/season/parts.h"

static const double MOST_BYTES = 48e6; // of the shades that are kept

static uint32_t patch_of(const Outlook *outlook, const uint64_t *bits) {
    const View *view = outlook->views.items;
    while (view->bits != bits)
        view++;
    return view->patch;
}

static const Shade *find_shade(const Tract *tract, uint32_t patch) {
    for (size_t s = 0; s < tract->shades.count; s++)
        if (tract->shades.items[s].patch == patch)
            return &tract->shades.items[s];
    return NULL;
}

static void spread_rays(Context *ctx, Tract *tract, const uint64_t *bits) {
    PARALLEL_FOR(ctx, 16384)
    for (size_t i = 0; i < tract->thaw.pack->count; i++)
        tract->sunlit[i] = outlook_sees(bits, tract->lookouts[i]);
}

// When there is no room for more, the last is replaced.
static const Shade *add_shade(Context *ctx, Tract *tract, uint32_t patch, const uint64_t *bits) {
    size_t count = tract->thaw.pack->count;
    if ((double)(tract->shades.count * count) < MOST_BYTES && !ARRAY_PUSH(ctx, &tract->shades, (Shade){0}))
        return NULL;
    Shade *shade = &tract->shades.items[tract->shades.count - 1];
    shade->patch = patch;
    spread_rays(ctx, tract, bits);
    if ((!shade->seen && !(shade->seen = NEW(ctx, uint8_t, count))) || !diffusion_run(ctx, &tract->blur, tract->sunlit))
        return NULL;
    for (size_t i = 0; i < count; i++)
        shade->seen[i] = (uint8_t)(255 * saturate(tract->sunlit[i]) + 0.5f);
    return shade;
}

bool tract_find_sun(Context *ctx, Tract *tract, Vec3 sun) {
    const uint64_t *bits = outlook_toward(ctx, &tract->sun, sun);
    if (!bits)
        return false;
    uint32_t patch = patch_of(&tract->sun, bits);
    const Shade *shade = find_shade(tract, patch);
    if (!shade && !(shade = add_shade(ctx, tract, patch, bits)))
        return false;
    const uint8_t *restrict seen = shade->seen;
    float *restrict sunlit = tract->sunlit;
    for (size_t i = 0, count = tract->thaw.pack->count; i < count; i++)
        sunlit[i] = (float)seen[i] * (1 / 255.0f);
    return true;
}

void tract_free_sun(Tract *tract) {
    for (size_t s = 0; s < tract->shades.count; s++)
        free(tract->shades.items[s].seen);
    ARRAY_FREE(&tract->shades);
    outlook_free(&tract->sun);
}
