// Growing ferns on each chart of glass.
#include "base/random.h"
#include "compute/parallel.h"
#include "effects/frost/parts.h"
#include "solvers/cover/flakes.h"
#include "solvers/frost/pane.h"

static const float SHORTEST_FERN = 48, LONGEST_FERN = 8192; // texels
static const float BAR_SHARE = 0.06f, THICKEST_BAR = 0.08f; // of a pane's smaller side, and m

static bool is_seen_from_behind(const FrostSurvey *survey, const Chart *chart) {
    return survey->has_camera && dot3(sub3(survey->camera, chart->origin), cross3(chart->down, chart->across)) < 0;
}

static float picture_on(const Image *picture, const Pane *pane, bool mirrored, int x, int y) {
    float across = ((float)x + 0.5f) / (float)pane->width;
    return picture_brightness(picture, vec2(mirrored ? 1 - across : across, ((float)y + 0.5f) / (float)pane->height));
}

// Glass ends where a frame or a bar lies over it.
static void chill_pane(Context *ctx, const FrostSurvey *survey, const Tiling *tiling, const FrostSheet *sheet, size_t c,
                       Pane *pane) {
    const FrostChart *chart = &sheet->charts.items[c];
    float reach =
        minf(BAR_SHARE * chart->texel * (float)(pane->width < pane->height ? pane->width : pane->height), THICKEST_BAR);
    bool mirrored = is_seen_from_behind(survey, &tiling->atlas.charts.items[c]);
    PARALLEL_FOR(ctx, 16)
    for (int y = 0; y < pane->height; y++)
        for (int x = 0; x < pane->width; x++) {
            FrostSpot spot;
            Hit hit;
            if (!tiling_spot(survey, tiling, sheet, chart_texel_index(sheet, chart, x, y), &spot) ||
                spot.weight < 0.05f ||
                (rays_hit(survey->world->rays, spot.position, spot.normal, reach, &hit) && hit.distance > survey->lift))
                continue;
            float painted = survey->freezing_map.rgba ? picture_on(&survey->freezing_map, pane, mirrored, x, y) : 1;
            pane->freezing[pane_cell(pane, x, y)] = painted < 0.05f ? 0 : painted * spot.weight;
        }
}

static Habit habit_on(const FrostSurvey *survey, const Chart *chart, float texel, float widest) {
    const FrostOptions *o = survey->options;
    const WindField *field = world_wind(survey->world);
    Vec3 middle = along3(along3(chart->origin, chart->across, chart->extent.x / 2), chart->down, chart->extent.y / 2);
    Vec3 wind =
        field ? wind_near(field, middle, cross3(chart->down, chart->across)) : at_height(survey->forcing.downwind, 0);
    return (Habit){
        clampf(isnan(o->fern_size) ? 1.45f * widest : (float)o->fern_size / texel, SHORTEST_FERN, LONGEST_FERN),
        (float)(o->curl * DEGREE), (float)survey->forcing.humidity,
        scale2(vec2(dot3(wind, chart->across), dot3(wind, chart->down)), (float)survey->forcing.wind),
        (float)o->granules};
}

static bool sow(Context *ctx, const FrostSurvey *survey, bool mirrored, Pane *pane) {
    float *picture = survey->seeds.rgba ? NEW(ctx, float, pane_cells(pane)) : NULL;
    for (int y = 0; picture && y < pane->height; y++)
        for (int x = 0; x < pane->width; x++)
            picture[pane_cell(pane, x, y)] = picture_on(&survey->seeds, pane, mirrored, x, y);
    bool ok =
        context_running(ctx) &&
        pane_sow(ctx, pane, (Sowing){(float)survey->options->edge_seeds, (int)survey->options->scratches, picture});
    free(picture);
    return ok;
}

static bool grow_pane(Context *ctx, const FrostSurvey *survey, const Tiling *tiling, FrostSheet *sheet, size_t c,
                      Pane *pane) {
    const FrostChart *chart = &sheet->charts.items[c];
    int method = survey->options->method;
    if (!pane_create(ctx, pane, chart->width, chart->height))
        return false;
    chill_pane(ctx, survey, tiling, sheet, c, pane);
    pane->key = random_key(random_key(ctx->seed, 121), c);
    pane->habit = habit_on(survey, &tiling->atlas.charts.items[c], chart->texel, pane_measure(ctx, pane));
    if (!sow(ctx, survey, is_seen_from_behind(survey, &tiling->atlas.charts.items[c]), pane) ||
        !(method == BY_NEEDLES ? pane_grow_ferns(ctx, pane) : pane_grow_dendrites(ctx, pane, method == BY_HYBRID)) ||
        !pane_finish(ctx, pane))
        return false;
    PARALLEL_FOR(ctx, 32)
    for (int y = 0; y < pane->height; y++)
        for (int x = 0; x < pane->width; x++) {
            size_t cell = pane_cell(pane, x, y), texel = chart_texel_index(sheet, chart, x, y);
            if (pane->arrival[cell] < NEVER) {
                sheet->onset[texel] = (uint16_t)(65535 * saturate(pane->arrival[cell]));
                sheet->relief[texel] = (uint8_t)(255 * pane->relief[cell]);
            }
        }
    return true;
}

// It goes by the pane with the finest texels, which is the one that a camera looks at.
static void warn_of_fern_size(Context *ctx, const FrostSheet *sheet, double size) {
    float texel = INFINITY;
    for (size_t c = 0; c < sheet->charts.count; c++)
        texel = minf(sheet->charts.items[c].texel, texel);
    if (size < SHORTEST_FERN * texel)
        context_warn(ctx,
                     "--fern-size: ferns are at least %.0f texels long, which is %.3gm here; raise --resolution, or "
                     "choose fewer panes with --only",
                     SHORTEST_FERN, SHORTEST_FERN * texel);
    else if (size > LONGEST_FERN * texel)
        context_warn(ctx, "--fern-size: ferns are at most %.0f texels long, which is %.3gm here; lower --resolution",
                     LONGEST_FERN, LONGEST_FERN * texel);
}

bool grow_panes(Context *ctx, const FrostSurvey *survey, const Tiling *tiling, FrostSheet *sheet) {
    double start = ctx->progress_start, share = ctx->progress_share, patches = (double)sheet->patches.count;
    bool ok = true;
    warn_of_fern_size(ctx, sheet, survey->options->fern_size);
    for (size_t c = 0; ok && c < sheet->charts.count; c++) {
        const FrostChart *chart = &sheet->charts.items[c];
        Pane pane;
        context_begin_task(ctx, start + share * chart->first_patch / patches,
                           share * (double)chart_patch_count(sheet, chart) / patches);
        ok = grow_pane(ctx, survey, tiling, sheet, c, &pane);
        pane_free(&pane);
    }
    return ok;
}
