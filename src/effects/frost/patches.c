// What makes a surface cold: its view of the sky, its thinness, the wind on it, and any heating.
#include "compute/parallel.h"
#include "effects/frost/parts.h"

static const float BULKY = 0.3f; // m, from which a thing keeps its heat through a night

// A sheet with nothing behind it is thin, unless it is the ground.
static float bulk_at(const FrostSurvey *survey, const FrostSpot *spot) {
    const World *world = survey->world;
    Hit hit;
    if (rays_hit(world->rays, along3(spot->position, spot->normal, -2 * survey->lift), scale3(spot->normal, -1),
                 INFINITY, &hit))
        return hit.at.instance == spot->at.instance ? smoothstep(0, BULKY, hit.distance) : 0.3f;
    return spot->normal.z > 0.5f && spot->position.z < world->subject.low.z + 2 * survey->lift ? 1 : 0;
}

// It stands where the texel nearest its middle does. Returns how much of its chart's triangles it has, in texels.
static float place_patch(const FrostSurvey *survey, const Tiling *tiling, FrostSheet *sheet, const FrostChart *chart,
                         int index) {
    int side = sheet->patch_side, columns = patches_along(sheet, chart->width);
    int left = index % columns * side, top = index / columns * side, nearest = INT32_MAX;
    FrostPatch *patch = &sheet->patches.items[chart->first_patch + (size_t)index];
    FrostSpot spot, best = {0};
    float covered = 0;
    for (int y = top; y < top + side && y < chart->height; y++)
        for (int x = left; x < left + side && x < chart->width; x++) {
            if (!tiling_spot(survey, tiling, sheet, chart_texel_index(sheet, chart, x, y), &spot))
                continue;
            float share = spot.is_within ? 1 : 0.01f;
            int off = abs(2 * (x - left) - side) + abs(2 * (y - top) - side) + (spot.is_within ? 0 : 4 * side);
            covered += share, patch->area += share * spot.weight;
            if (spot.weight > 0 && off < nearest)
                nearest = off, best = spot;
        }
    patch->lookout = (Lookout){best.position, vec3(0, 0, 1)};
    if (patch->area > 0) {
        patch->lookout.normal = best.normal;
        patch->windiness = minf(wind_exposure(world_wind(survey->world), best.position, best.normal), 10);
        patch->bulk = tiling->kind == FROST_FERNS ? 0 : bulk_at(survey, &best);
        patch->heating = survey->heated[best.at.instance];
    }
    return covered;
}

// The patches of a chart share its triangles' true area.
static void share_area(const FrostSurvey *survey, const Tiling *tiling, const float *covers, FrostSheet *sheet,
                       size_t c) {
    const FrostChart *chart = &sheet->charts.items[c];
    const Chart *laid = &tiling->atlas.charts.items[c];
    double covered = 0, area = 0;
    int count = (int)chart_patch_count(sheet, chart);
    for (int p = 0; p < count; p++)
        covered += covers[chart->first_patch + (size_t)p];
    for (size_t m = laid->first; m < laid->first + laid->count; m++) {
        const Facet *facet = &tiling->facets.items[tiling->atlas.members.items[m]];
        Vec3 corners[3];
        scene_triangle(&survey->world->model.scene, facet->instance, facet->triangle, corners);
        area += length3(cross3(sub3(corners[1], corners[0]), sub3(corners[2], corners[0]))) / 2;
    }
    for (int p = 0; covered > 0 && p < count; p++)
        sheet->patches.items[chart->first_patch + (size_t)p].area *= (float)(area / covered);
}

static const FrostChart *chart_of_patch(const FrostSheet *sheet, size_t patch) {
    size_t low = 0, high = sheet->charts.count;
    while (high - low > 1)
        *(sheet->charts.items[(low + high) / 2].first_patch <= patch ? &low : &high) = (low + high) / 2;
    return &sheet->charts.items[low];
}

bool survey_patches(Context *ctx, const FrostSurvey *survey, const Tiling *tiling, FrostSheet *sheet) {
    const FrostChart *last = &sheet->charts.items[sheet->charts.count - 1];
    size_t count = last->first_patch + chart_patch_count(sheet, last);
    Pool pool = {ctx};
    Lookout *points = POOL_NEW(&pool, Lookout, count);
    float *views = POOL_NEW(&pool, float, count), *covers = POOL_NEW(&pool, float, count);
    bool ok = !pool.failed && (sheet->patches.items = NEW(ctx, FrostPatch, count));
    if (ok) {
        sheet->patches.count = sheet->patches.capacity = count;
        PARALLEL_FOR(ctx, 32)
        for (size_t p = 0; p < count; p++) {
            const FrostChart *chart = chart_of_patch(sheet, p);
            if (context_running(ctx))
                covers[p] = place_patch(survey, tiling, sheet, chart, (int)(p - chart->first_patch));
        }
        PARALLEL_FOR(ctx, 16)
        for (size_t c = 0; c < sheet->charts.count; c++)
            share_area(survey, tiling, covers, sheet, c);
        size_t used = 0;
        for (size_t p = 0; p < count; p++)
            if (sheet->patches.items[p].area > 0)
                points[used++] = sheet->patches.items[p].lookout;
        ok = outlook_sky(ctx, &(Outlook){survey->world->rays, points, used}, 32 + 16 * survey->stage->quality, views);
        for (size_t p = count; p-- > 0;)
            sheet->patches.items[p].sky = sheet->patches.items[p].area > 0 ? views[--used] : 0;
    }
    pool_free(&pool);
    return ok;
}
