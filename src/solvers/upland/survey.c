// How each cell of a landscape lies, and starting its columns.
#include <string.h>

#include "base/random.h"
#include "solvers/cover/slopes.h"
#include "solvers/upland/parts.h"

float upland_crest(const Relief *relief, size_t cell) {
    Vec2 at = relief_place(relief, cell), size = relief_cell_size(relief);
    float reach = maxf(60, 2 * sqrtf(size.x * size.y)), sum = 0;
    for (int axis = 0; axis < 2; axis++) {
        Vec2 offset = axis ? vec2(0, reach / size.y) : vec2(reach / size.x, 0), a = add2(at, offset),
             b = sub2(at, offset);
        bool inside = b.x >= 0 && b.y >= 0 && a.x <= (float)relief->width - 1 && a.y <= (float)relief->height - 1;
        float round =
            inside ? relief_sample(relief, relief->ground, a) + relief_sample(relief, relief->ground, b) : NAN;
        sum += isnan(round) ? 0 : relief->ground[cell] - round / 2;
    }
    return clampf(sum / (2 * reach), -0.4f, 0.4f);
}

// Dirt and ground differ from place to place. A wide cell averages over much of that.
static float patch_at(const Upland *upland, Vec3 point) {
    float broad = noise3(random_key(upland->key, 1), scale3(point, 1 / (17 * upland->cell)));
    float fine = noise3(random_key(upland->key, 2), scale3(point, 1 / (4.3f * upland->cell)));
    return expf(upland->law.patchiness * 0.13f * (broad + fine));
}

static void survey_cell(Upland *upland, const Slopes *slopes, size_t cell) {
    const float most_lapse = 40, least_cosine = 0.2f; // K
    const float usual_hold = 0.7f, most_hold = 12;    // m, at the angle that sheds and on gentle ground
    const float on_ledges = 0.12f;                    // m, that even a wall keeps
    const float hold_fading = 7 * (float)DEGREE;      // over which it falls by e
    const UplandLaw *law = &upland->law;
    const Relief *relief = &upland->relief;
    LieBlock *lie = &upland->lies[cell / PACK_LANES];
    size_t i = cell % PACK_LANES;
    Vec3 normal = unit3(at_height(scale2(relief_gradient(relief, cell), -1), 1)), point = relief_point(relief, cell);
    Vec2 at = relief_place(relief, cell);
    lie->normal[0][i] = normal.x, lie->normal[1][i] = normal.y, lie->normal[2][i] = maxf(normal.z, least_cosine);
    lie->patch[i] = patch_at(upland, point);
    lie->lapse[i] = clampf((law->station - point.z) * law->lapse_rate, -most_lapse, most_lapse);
    lie->supply[i] =
        upland->thaw.pack->landings[cell].share * expf(clampf((point.z - law->station) * law->wettening, -1.4f, 1.1f));
    lie->crest[i] = upland_crest(relief, cell);
    float steepness = slopes_steepness(slopes, (int)at.x, (int)at.y) + 1.1f * clampf(lie->crest[i], -0.05f, 0.25f);
    lie->hold[i] = minf(on_ledges + usual_hold * expf((upland->shedding - steepness) / hold_fading), most_hold);
}

static void survey(Context *ctx, Upland *upland) {
    const Relief *relief = &upland->relief;
    Slopes slopes = {
        relief->width,      relief->height,   relief->ground, 1, relief_cell_size(relief), .repose = upland->law.repose,
        .unevenness = 0.3f, .seed = ctx->seed};
    upland->shedding = slopes_shedding_angle(&slopes);
    upland->stopping = minf(cosf(0.85f * upland->shedding), 0.999f);
    PARALLEL_FOR(ctx, 4096)
    for (size_t cell = 0; cell < snowpack_block_count(upland->thaw.pack) * PACK_LANES; cell++)
        if (cell < relief_cells(relief) && !isnan(relief->ground[cell]))
            survey_cell(upland, &slopes, cell);
        else // it has no area, since its `patch` is 0
            upland->lies[cell / PACK_LANES].normal[2][cell % PACK_LANES] = 1;
}

bool upland_open(Context *ctx, Upland *upland, const float *skyline) {
    const Relief *relief = &upland->relief;
    size_t blocks = snowpack_block_count(upland->thaw.pack);
    size_t shares = blocks / GROUP_BLOCKS + (size_t)(relief->width + relief->height) / BUNDLE_LINES + 2;
    upland->pool = (Pool){ctx};
    upland->area = relief_cell_area(relief), upland->cell = sqrtf(upland->area);
    upland->roughness = 0.06f * powf(clampf(upland->cell, 0.2f, 300), 0.3f);
    upland->lies = POOL_NEW(&upland->pool, LieBlock, blocks);
    upland->ledgers = POOL_NEW(&upland->pool, Ledger, shares);
    upland->moved = POOL_NEW(&upland->pool, double, shares);
    if (upland->pool.failed)
        return false;
    for (size_t i = 0; i < PACK_LANES; i++)
        thaw_set_aspect(&(Thaw){.aspects = &upland->plain}, i, &(Aspect){.normal = {0, 0, 1}, .bed = upland->bed});
    survey(ctx, upland);
    return horizons_find(ctx, upland, skyline) && slough_open(ctx, upland);
}

void upland_aspect(const Upland *upland, size_t block, AspectBlock *aspect) {
    const LieBlock *lie = &upland->lies[block];
    memcpy(aspect->normal, lie->normal, sizeof aspect->normal);
    FOR_LANES (i) {
        aspect->sky[i] = lie->sky[i], aspect->patch[i] = lie->patch[i], aspect->lapse[i] = lie->lapse[i];
        aspect->area[i] = (lie->patch[i] > 0 ? upland->area : 0) / lie->normal[2][i];
    }
}

bool upland_begin(Context *ctx, Upland *upland, const Forcing *forcing, Ledger *ledger) {
    Snowpack *pack = upland->thaw.pack;
    bool fresh = !pack->blocks;
    double before = snowpack_total(pack).enthalpy;
    if (fresh && !(pack->blocks = NEW(ctx, PackBlock, snowpack_block_count(pack))))
        return false;
    PARALLEL_FOR(ctx, 64)
    for (size_t b = 0; b < snowpack_block_count(pack); b++) {
        AspectBlock aspect = upland->plain;
        upland_aspect(upland, b, &aspect);
        thaw_begin_block(&upland->thaw, b, &aspect, fresh ? forcing : NULL);
    }
    ledger_add_heat(ledger, snowpack_total(pack).enthalpy - before);
    return true;
}

void upland_close(Upland *upland) {
    runout_close(upland->runout);
    ARRAY_FREE(&upland->ski_starts);
    relief_free(&upland->relief);
    pool_free(&upland->pool);
}
