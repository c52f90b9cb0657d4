// Laying frost's own texels over the sides of a scene that are open to the sky. The user's UVs play no part.
#include "base/random.h"
#include "compute/parallel.h"
#include "effects/frost/parts.h"
#include "solvers/cover/flakes.h"

static const double BYTES_PER_TEXEL[] = {[FROST_FERNS] = 42, [FROST_HOAR] = 24};

static Vec3 chart_normal(const Chart *chart) {
    return cross3(chart->down, chart->across);
}

static Vec3 facet_normal(const Vec3 corners[3], Vec3 side) {
    Vec3 normal = unit3(cross3(sub3(corners[1], corners[0]), sub3(corners[2], corners[0])));
    return scale3(normal, copysignf(1, dot3(normal, side)));
}

static void member_corners(const FrostSurvey *survey, const Tiling *tiling, size_t member, Vec3 corners[3]) {
    const Facet *facet = &tiling->facets.items[tiling->atlas.members.items[member]];
    scene_triangle(&survey->world->model.scene, facet->instance, facet->triangle, corners);
}

static float brightness_in_uvs(const Scene *scene, const Image *picture, Anchor at) {
    Vec2 uv = scene_uv(scene, at, 0);
    return picture_brightness(picture, vec2(uv.x - floorf(uv.x), uv.y - floorf(uv.y)));
}

// Whether a point gets that kind, where --ferns-mask divides an object between the two.
static bool is_of_kind(const FrostSurvey *survey, FrostKind kind, Anchor at) {
    return !survey->ferns_mask.rgba || !survey->panes[at.instance] ||
           (brightness_in_uvs(&survey->world->model.scene, &survey->ferns_mask, at) > 0.5f) == (kind == FROST_FERNS);
}

static bool has_kind(const FrostSurvey *survey, FrostKind kind, uint32_t instance, uint32_t triangle) {
    enum { PARTS = 16 };
    for (int u = 0; u < PARTS; u++)
        for (int v = 0; u + v < PARTS; v++)
            if (is_of_kind(survey, kind,
                           (Anchor){instance, triangle, ((float)u + 0.3f) / PARTS, ((float)v + 0.3f) / PARTS}))
                return true;
    return false;
}

static bool list_facets(Context *ctx, const FrostSurvey *survey, FrostKind kind, const bool *chosen, Tiling *tiling) {
    const Scene *scene = &survey->world->model.scene;
    for (uint32_t i = 0; i < scene->instances.count; i++)
        for (uint32_t t = 0; chosen[i] && t < scene_mesh_of(scene, i)->triangle_count; t++) {
            Vec3 c[3];
            scene_triangle(scene, i, t, c);
            Vec3 normal = cross3(sub3(c[1], c[0]), sub3(c[2], c[0]));
            if (is_added_ground(survey->world, i) && normal.z <= 0) // it is thinner than the film's lift
                continue;
            if (length3(normal) > 1e-12f && has_kind(survey, kind, i, t) &&
                !ARRAY_PUSH(ctx, &tiling->facets, (Facet){i, t}))
                return false;
        }
    return true;
}

// The share of rays from one side that reach the sky.
static float openness(const FrostSurvey *survey, const Tiling *tiling, const Chart *chart, Vec3 side) {
    int rays = (int)clampf(3000 * length2(chart->extent) / length3(box_size(survey->world->subject)), 24, 400),
        open = 0;
    for (int r = 0; r < rays; r++) {
        uint64_t key = random_key(chart->first, (uint64_t)r);
        Vec3 corners[3];
        member_corners(survey, tiling, chart->first + key % chart->count, corners);
        float root = sqrtf(random_unit(key, 0)), share = random_unit(key, 1);
        Vec3 normal = facet_normal(corners, side),
             way = direction_about(normal, random_unit(key, 2), random_unit(key, 3));
        Vec3 from = along3(triangle_point(corners, vec2(root * share, root * (1 - share))), normal, survey->lift);
        open += way.z > 0 && !rays_blocked(survey->world->rays, from, way, INFINITY);
    }
    return (float)open / (float)rays;
}

// Turns a chart to one side. A pane stands upright, or with north at its top, so that pictures can be laid on it.
// Charts near the user's camera get more texels.
static Chart face(const FrostSurvey *survey, const Tiling *tiling, Chart chart, Vec3 side, bool upright) {
    if (upright)
        chart.across = unit3(fabsf(side.z) > 0.97f ? in_plane3(vec3(1, 0, 0), side) : cross3(vec3(0, 0, 1), side));
    chart.down = cross3(chart.across, side);
    Box box = box_empty();
    for (size_t m = chart.first; m < chart.first + chart.count; m++) {
        Vec3 corners[3];
        member_corners(survey, tiling, m, corners);
        for (int k = 0; k < 3; k++) {
            Vec3 offset = sub3(corners[k], chart.origin);
            box = box_with(box, vec3(dot3(offset, chart.across), dot3(offset, chart.down), 0));
        }
    }
    chart.origin = along3(along3(chart.origin, chart.across, box.low.x), chart.down, box.low.y);
    chart.extent = plan(max3(box_size(box), vec3(1e-9f, 1e-9f, 0)));
    chart.weight = is_added_ground(survey->world, chart.instance) ? 0.6f : 1;
    if (survey->has_camera) {
        Vec3 offset = sub3(survey->aim, chart.origin);
        Vec3 nearest = along3(along3(chart.origin, chart.across, clampf(dot3(offset, chart.across), 0, chart.extent.x)),
                              chart.down, clampf(dot3(offset, chart.down), 0, chart.extent.y));
        float range = 0.4f * length3(sub3(survey->aim, survey->camera)) + 1e-6f;
        chart.weight *= clampf(powf(range / (length3(sub3(nearest, survey->aim)) + 1e-6f), 1.5f), 0.04f, 1);
        chart.weight *= maxf(sqrtf(saturate(3 * range / length2(chart.extent))), 0.2f); // most of a large one is far
    }
    return chart;
}

// Hoar lies on both sides of a thin thing; a pane has ferns only on the more open.
static bool choose_sides(Context *ctx, const FrostSurvey *survey, FrostKind kind, Tiling *tiling) {
    Atlas *atlas = &tiling->atlas;
    size_t count = atlas->charts.count;
    Chart *charts = memory_copy(ctx, atlas->charts.items, count, sizeof *charts);
    Vec2 *open = NEW(ctx, Vec2, count);
    bool ok = charts && open && ARRAY_RESERVE(ctx, &atlas->charts, 2 * count);
    count = ok ? count : 0;
    PARALLEL_FOR(ctx, 16)
    for (size_t c = 0; c < count; c++)
        if (context_running(ctx))
            open[c] = vec2(openness(survey, tiling, &charts[c], chart_normal(&charts[c])),
                           openness(survey, tiling, &charts[c], scale3(chart_normal(&charts[c]), -1)));
    atlas->charts.count = 0;
    for (size_t c = 0; c < count; c++)
        for (int back = 0; back < 2; back++)
            if ((back ? open[c].y : open[c].x) > 0 && (kind == FROST_HOAR || back == (open[c].y > open[c].x)))
                atlas->charts.items[atlas->charts.count++] = face(
                    survey, tiling, charts[c], scale3(chart_normal(&charts[c]), back ? -1 : 1), kind == FROST_FERNS);
    free(charts), free(open);
    return ok && context_running(ctx);
}

static int choose_side(const FrostSurvey *survey, const Atlas *atlas) {
    if (!isnan(survey->options->resolution))
        return (int)survey->options->resolution;
    if (isnan(survey->stage->spacing))
        return 1024 << survey->stage->quality;
    double area = 0;
    for (size_t c = 0; c < atlas->charts.count; c++)
        area += 1.3 * atlas->charts.items[c].extent.x * atlas->charts.items[c].extent.y;
    return (int)fmin(fmax(sqrt(area) / survey->stage->spacing, 64), 8192);
}

// The frost follows the user's smooth normals, where they agree with the triangle.
static bool add_tile(Context *ctx, const FrostSurvey *survey, const Chart *chart, size_t member, Tiling *tiling,
                     FrostSheet *sheet) {
    const Scene *scene = &survey->world->model.scene;
    const Facet *facet = &tiling->facets.items[tiling->atlas.members.items[member]];
    const Mesh *mesh = scene_mesh_of(scene, facet->instance);
    Vec3 corners[3];
    member_corners(survey, tiling, member, corners);
    Vec3 normal = facet_normal(corners, chart_normal(chart));
    Footprint print = tiling->footprints[tiling->tiles.count] = chart_footprint(chart, scene, facet->triangle);
    float lift = survey->lift * (tiling->kind == FROST_FERNS ? 2.5f : 1); // one triangle may have both films
    bool reversed = dot3(cross3(sub3(corners[1], corners[0]), sub3(corners[2], corners[0])), normal) < 0;
    for (int n = 0; n < 3; n++) {
        int k = reversed ? 2 - n : n;
        Vec3 smooth = mesh->normals ? affine_normal(&scene->instances.items[facet->instance].transform,
                                                    mesh->normals[mesh->triangles[facet->triangle][k]])
                                    : normal;
        float agreement = dot3(smooth, normal);
        smooth = fabsf(agreement) > 0.5f ? scale3(smooth, copysignf(1, agreement)) : normal;
        FrostCorner corner = {
            along3(corners[k], smooth, lift), smooth,
            vec2(print.corners[k].x / (float)sheet->width, print.corners[k].y / (float)sheet->height)};
        if (!ARRAY_PUSH(ctx, &sheet->corners, corner))
            return false;
    }
    return ARRAY_PUSH(ctx, &tiling->tiles, (FrostTile){facet->instance, facet->triangle, normal});
}

// The atlas's pages are stacked into one picture, which is cut off after the last chart.
static bool place_charts(Context *ctx, const FrostSurvey *survey, FrostKind kind, Tiling *tiling, FrostSheet *sheet) {
    Atlas *atlas = &tiling->atlas;
    size_t tiles = 0, patches = 0;
    sheet->patch_side = kind == FROST_FERNS ? 32 : 8;
    for (Chart *chart = atlas->charts.items; chart < atlas->charts.items + atlas->charts.count; chart++) {
        if (kind == FROST_FERNS) { // their texels must be square
            chart->density.x = chart->density.y = minf(chart->density.x, chart->density.y);
            chart->width = (int)ceilf(chart->density.x * chart->extent.x - 0.01f) + 2 * ATLAS_PADDING;
            chart->height = (int)ceilf(chart->density.y * chart->extent.y - 0.01f) + 2 * ATLAS_PADDING;
        }
        chart->y += (int)chart->page * atlas->side;
        FrostChart own = {chart->x,      chart->y,          chart->width,
                          chart->height, (uint32_t)patches, 1 / sqrtf(chart->density.x * chart->density.y)};
        if (!ARRAY_PUSH(ctx, &sheet->charts, own))
            return false;
        sheet->height = chart->y + chart->height > sheet->height ? chart->y + chart->height : sheet->height;
        tiles += chart->count, patches += chart_patch_count(sheet, &own);
    }
    sheet->width = atlas->side;
    double needed = BYTES_PER_TEXEL[kind] * (double)sheet_texels(sheet);
    context_expect(ctx, FOR_GRID, needed);
    if (needed > ctx->memory_limit)
        return bad_input(ctx,
                         "--resolution: %d texels a side need about %.0f MB, which is over --memory-limit; give %.0f",
                         atlas->side, needed / 1e6, fmax(floor(atlas->side * sqrt(ctx->memory_limit / needed)), 64));
    bool ok = (tiling->footprints = NEW(ctx, Footprint, tiles)) != NULL;
    for (const Chart *chart = atlas->charts.items; chart < atlas->charts.items + atlas->charts.count; chart++)
        for (size_t m = chart->first; ok && m < chart->first + chart->count; m++)
            ok = add_tile(ctx, survey, chart, m, tiling, sheet);
    return ok;
}

static bool claim_texels(Context *ctx, Tiling *tiling, const FrostSheet *sheet) {
    size_t count = tiling->tiles.count, side = (size_t)sheet->width, texels = sheet_texels(sheet);
    Footprint *moved = NEW(ctx, Footprint, count);
    bool ok = moved && (tiling->owners = NEW(ctx, uint32_t, texels));
    for (size_t top = 0; ok && top < (size_t)sheet->height; top += side) {
        for (size_t c = 0; c < 3 * count; c++)
            moved[c / 3].corners[c % 3] = sub2(tiling->footprints[c / 3].corners[c % 3], vec2(0, (float)top));
        uint32_t *page = texels_claim(ctx, moved, count, sheet->width, 1.5f);
        ok = page != NULL;
        size_t rows = (size_t)sheet->height - top < side ? (size_t)sheet->height - top : side;
        if (ok)
            parallel_copy(ctx, tiling->owners + top * side, page, rows * side * sizeof *page);
        free(page);
    }
    free(moved);
    return ok;
}

bool tiling_lay(Context *ctx, const FrostSurvey *survey, FrostKind kind, const bool *chosen, Tiling *tiling) {
    World *world = survey->world;
    const Scene *scene = &world->model.scene;
    FrostSheet *sheet = &world->frost.sheets[kind];
    tiling->kind = kind;
    if (!list_facets(ctx, survey, kind, chosen, tiling) || !tiling->facets.count)
        return context_running(ctx);
    if (!atlas_find_charts(ctx, scene, tiling->facets.items, tiling->facets.count,
                           0.1f * largest3(box_size(world->subject)), &tiling->atlas) ||
        !choose_sides(ctx, survey, kind, tiling) || !tiling->atlas.charts.count)
        return context_running(ctx);
    return atlas_pack(ctx, &tiling->atlas, choose_side(survey, &tiling->atlas), 1) &&
           place_charts(ctx, survey, kind, tiling, sheet) && claim_texels(ctx, tiling, sheet);
}

void tiling_free(Tiling *tiling) {
    ARRAY_FREE(&tiling->facets);
    ARRAY_FREE(&tiling->tiles);
    atlas_free(&tiling->atlas);
    free(tiling->footprints), free(tiling->owners);
}

bool tiling_spot(const FrostSurvey *survey, const Tiling *tiling, const FrostSheet *sheet, size_t texel,
                 FrostSpot *spot) {
    uint32_t owner = tiling->owners[texel];
    if (owner == NO_INDEX)
        return false;
    const Scene *scene = &survey->world->model.scene;
    const FrostTile *tile = &tiling->tiles.items[owner];
    size_t row = texel / (size_t)sheet->width;
    Vec2 at, middle = vec2((float)(texel % (size_t)sheet->width) + 0.5f, (float)row + 0.5f);
    Vec3 corners[3];
    bool is_within = texels_nearest(tiling->footprints[owner].corners, middle, &at) == 0;
    at = is_within ? at : lerp2(at, vec2(1.0f / 3, 1.0f / 3), 0.002f); // off the edge, which another face may share
    scene_triangle(scene, tile->instance, tile->triangle, corners);
    *spot = (FrostSpot){{tile->instance, tile->triangle, at.x, at.y},
                        along3(triangle_point(corners, at), tile->normal, survey->lift),
                        tile->normal,
                        1,
                        is_within};
    if ((scene_has_holes(scene, tile->instance) && scene_is_hole(scene, spot->at)) ||
        !is_of_kind(survey, tiling->kind, spot->at)) {
        spot->weight = 0;
    } else if (survey->mask.rgba && survey->stage->mask_space == MASK_IN_UVS) {
        spot->weight = brightness_in_uvs(scene, &survey->mask, spot->at);
    } else if (survey->mask.rgba) {
        spot->weight = plan_picture_at(&(PlanPicture){&survey->mask, box_padded(survey->world->subject, survey->lift)},
                                       plan(spot->position));
    }
    return true;
}
