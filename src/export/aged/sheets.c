// Choosing between the user's UVs and an atlas, and how large each picture is.
#include "export/aged/sheets.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "export/aged/shading.h"
#include "formats/picture.h"

enum { MOST_TILES = 100, PROBE_SIDE = 256 };

typedef struct Planner {
    Context *ctx;
    const Scene *scene;
    const Skin *skin;
    const AgedOptions *options;
    Sheets *sheets;
    int side;    // of a usual sheet
    float texel; // what one such sheet for the whole scene would give, m
    ARRAY(Facet) homeless;
} Planner;

static void sheet_free(Sheet *sheet) {
    ARRAY_FREE(&sheet->placements);
    ARRAY_FREE(&sheet->footprints);
}

static void drop_sheets(Sheets *sheets, size_t first) {
    while (sheets->count > first)
        sheet_free(&sheets->items[--sheets->count]);
}

void sheets_free(Sheets *sheets) {
    drop_sheets(sheets, 0);
    ARRAY_FREE(sheets);
}

static float world_area(const Scene *scene, uint32_t instance, uint32_t triangle) {
    Vec3 c[3];
    scene_triangle(scene, instance, triangle, c);
    return length3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0]))) / 2;
}

static float footprint_area(const Footprint *f) {
    return fabsf(cross2(sub2(f->corners[1], f->corners[0]), sub2(f->corners[2], f->corners[0]))) / 2;
}

static void rescale(Sheet *sheet, int side) {
    for (size_t k = 0; k < 3 * sheet->footprints.count; k++) {
        Vec2 *corner = &sheet->footprints.items[k / 3].corners[k % 3];
        *corner = scale2(*corner, (float)side / (float)sheet->side);
    }
    sheet->texel *= (float)sheet->side / (float)side;
    sheet->side = side;
}

// Puts a triangle on the sheet of its tile, among those from `first` on. False when it lies across tiles.
static bool place_by_uvs(Planner *p, size_t first, int set, Placement placement) {
    const Mesh *mesh = scene_mesh_of(p->scene, placement.instance);
    const uint32_t *v = mesh->triangles[placement.triangle];
    Vec2 middle = scale2(add2(add2(mesh->uvs[set][v[0]], mesh->uvs[set][v[1]]), mesh->uvs[set][v[2]]), 1.0f / 3);
    if (!(length2(middle) < 1000))
        return false;
    int tile[2] = {(int)floorf(middle.x), (int)floorf(middle.y)};
    Footprint footprint;
    for (int k = 0; k < 3; k++) {
        Vec2 uv = sub2(mesh->uvs[set][v[k]], vec2((float)tile[0], (float)tile[1]));
        if (!(minf(uv.x, uv.y) > -0.004f && maxf(uv.x, uv.y) < 1.004f))
            return false;
        footprint.corners[k] = scale2(uv, PROBE_SIDE);
    }
    size_t s = first;
    while (s < p->sheets->count && memcmp(p->sheets->items[s].tile, tile, sizeof tile) != 0)
        s++;
    if (s - first == MOST_TILES ||
        (s == p->sheets->count &&
         !ARRAY_PUSH(p->ctx, p->sheets, (Sheet){.side = PROBE_SIDE, .own_set = set, .tile = {tile[0], tile[1]}})))
        return false;
    Sheet *sheet = &p->sheets->items[s];
    return ARRAY_PUSH(p->ctx, &sheet->placements, placement) && ARRAY_PUSH(p->ctx, &sheet->footprints, footprint);
}

// Unique UVs cover as many texels as their area says, and give nearly all the surface a fair share of them.
static bool is_unique(Planner *p, Sheet *sheet) {
    double texels = 0, area = 0, starved = 0, covered = 0;
    for (size_t k = 0; k < sheet->placements.count; k++) {
        texels += footprint_area(&sheet->footprints.items[k]);
        area += world_area(p->scene, sheet->placements.items[k].instance, sheet->placements.items[k].triangle);
    }
    if (texels < 0.01 * PROBE_SIDE * PROBE_SIDE || texels > 1.02 * PROBE_SIDE * PROBE_SIDE)
        return false;
    for (size_t k = 0; k < sheet->placements.count; k++) {
        float own = world_area(p->scene, sheet->placements.items[k].instance, sheet->placements.items[k].triangle);
        starved += footprint_area(&sheet->footprints.items[k]) < own * texels / area / 64 ? own : 0;
    }
    uint32_t *owners = texels_claim(p->ctx, sheet->footprints.items, sheet->footprints.count, PROBE_SIDE, 0);
    for (size_t t = 0; owners && t < (size_t)PROBE_SIDE * PROBE_SIDE; t++)
        covered += owners[t] != NO_INDEX;
    free(owners);
    sheet->texel = (float)sqrt(area / texels);
    return starved < 0.1 * area && covered > 0.985 * texels - sqrt(texels) / 2;
}

static int own_picture_side(const Scene *scene, const Material *material) {
    const Texture *maps[] = {&material->colour_map, &material->normal_map, &material->metal_rough_map};
    int side = 0;
    for (size_t m = 0; m < COUNT_OF(maps); m++)
        if (maps[m]->image != NO_INDEX)
            side = (int)maxf((float)side, picture_size(&scene->images.items[maps[m]->image]).x);
    return side;
}

// Large enough for the material's own pictures, and for its share of the scene.
static int side_for(const Planner *p, const Sheet *sheet, const Material *material) {
    bool chosen = !isnan(p->options->texture_size) || p->options->quality == QUALITY_DRAFT;
    int own = own_picture_side(p->scene, material), side = 128;
    while (side < own || (float)side < 0.9f * PROBE_SIDE * sheet->texel / p->texel)
        if ((side *= 2) > (chosen || own <= p->side ? p->side : 8192) / 2)
            break;
    return side > p->side / 2 && (chosen || own <= p->side) ? p->side : side;
}

// Only letters, digits, hyphens and underscores are kept, so that a name cannot lead out of the folder.
static void name_sheets(Planner *p, size_t first, const char *wanted) {
    char name[sizeof p->sheets->items->name] = "material";
    for (size_t k = 0; wanted[k] && k < 48; k++) {
        bool plain = (unsigned char)wanted[k] < 128 && (isalnum((unsigned char)wanted[k]) || (k && wanted[k] == '-'));
        name[k] = (char)(plain ? wanted[k] : '_'), name[k + 1] = '\0';
    }
    for (size_t s = 0; s < first; s++)
        if (text_equal_nocase(p->sheets->items[s].name, name))
            snprintf(name + strlen(name), sizeof name - strlen(name), "_%zu", first);
    for (size_t s = first; s < p->sheets->count; s++) {
        Sheet *sheet = &p->sheets->items[s];
        memcpy(sheet->name, name, sizeof name);
        // UDIM counts rows upward, and these UVs run down.
        sheet->udim = p->sheets->count > first + 1 ? 1001 + sheet->tile[0] - 10 * sheet->tile[1] : 0;
    }
}

static bool uses(const Planner *p, size_t instance, uint32_t material) {
    return is_aged(p->skin, instance) && scene_mesh_of(p->scene, instance)->material == material;
}

static bool try_own_uvs(Planner *p, uint32_t material, int set) {
    size_t first = p->sheets->count;
    bool fits = true;
    for (uint32_t i = 0; fits && i < p->scene->instances.count; i++)
        for (uint32_t t = 0; fits && uses(p, i, material) && t < scene_mesh_of(p->scene, i)->triangle_count; t++)
            fits = scene_mesh_of(p->scene, i)->uvs[set] && place_by_uvs(p, first, set, (Placement){i, t});
    for (size_t s = first; fits && s < p->sheets->count; s++) {
        Sheet *sheet = &p->sheets->items[s];
        bool is_udim = sheet->tile[0] >= 0 && sheet->tile[0] < 10 && sheet->tile[1] <= 0;
        fits = (is_udim || p->sheets->count == first + 1) && is_unique(p, sheet);
        if (fits)
            rescale(sheet, side_for(p, sheet, &p->scene->materials.items[material]));
    }
    if (fits)
        name_sheets(p, first, p->scene->materials.items[material].name);
    else
        drop_sheets(p->sheets, first);
    return fits;
}

// Ground gets texels as sparse as its surfels, and what never sees the sky gets few.
static float chart_weight(const Planner *p, const Atlas *atlas, const Chart *chart) {
    float openness = 0;
    Shader shader = {p->scene, p->skin};
    for (uint32_t k = 0; k < 16; k++) {
        const Facet *facet = &p->homeless.items[atlas->members.items[chart->first + k * (size_t)chart->count / 16]];
        Shown face = shown_side(p->scene, p->skin, facet->instance, facet->triangle);
        float u = random_unit(k, 0), v = random_unit(k, 1) * (1 - u);
        skin_sample(p->skin, &shader.cursor,
                    (Spot){triangle_point(face.corners, vec2(u, v)), face.normal, face.instance}, &shader.condition);
        openness = maxf(openness, shader.condition.of[CHANNEL_OPENNESS] *
                                      (face.normal.z < -0.9f && face.corners[0].z <= p->skin->focus.low.z ? 0.0f : 1));
    }
    return lerpf(0.2f, 1, smoothstep(0, 0.08f, openness)) * p->skin->spacing /
           p->skin->surfels.grids[chart->instance].spacing;
}

// An atlas that would blur the scene's own pictures, or be coarse for its size, gets twice the side, unless the user
// chose one.
static int atlas_side(const Planner *p, const Atlas *atlas) {
    double wanted = 0, for_size = 0, density = 2000 / largest3(box_size(p->skin->focus));
    for (size_t c = 0; c < atlas->charts.count; c++) {
        const Chart *chart = &atlas->charts.items[c];
        for_size += chart->extent.x * chart->extent.y * square(chart->weight * (float)density) / 2;
        const Mesh *mesh = scene_mesh_of(p->scene, chart->instance);
        const Material *material = &p->scene->materials.items[mesh->material];
        const Vec2 *uvs = material->colour_map.uv_set < UV_SETS ? mesh->uvs[material->colour_map.uv_set] : NULL;
        const float own = uvs ? (float)own_picture_side(p->scene, material) : 0;
        for (size_t m = chart->first; uvs && m < chart->first + chart->count; m++) {
            const uint32_t *v = mesh->triangles[p->homeless.items[atlas->members.items[m]].triangle];
            wanted += footprint_area(&(Footprint){{uvs[v[0]], uvs[v[1]], uvs[v[2]]}}) * square(chart->weight * own);
        }
    }
    bool free_to_grow = isnan(p->options->texture_size) && p->options->quality != QUALITY_DRAFT;
    return free_to_grow && fmax(wanted, for_size) > p->options->maps.tiles * square((float)p->side) ? 2 * p->side
                                                                                                    : p->side;
}

static bool add_atlas_page(Planner *p, const Atlas *atlas, uint32_t page) {
    Sheet sheet = {.side = atlas->side, .own_set = -1, .tile = {(int)page % 10, -(int)page / 10}};
    double texels = 0, area = 0;
    bool ok = true;
    for (uint32_t c = 0; c < atlas->charts.count; c++) {
        const Chart *chart = &atlas->charts.items[c];
        if (chart->page != page)
            continue;
        texels += (double)chart->extent.x * chart->density.x * chart->extent.y * chart->density.y;
        area += (double)chart->extent.x * chart->extent.y * square(chart->weight);
        for (size_t m = chart->first; ok && m < chart->first + chart->count; m++) {
            Placement placement = {chart->instance, p->homeless.items[atlas->members.items[m]].triangle, c};
            ok = ARRAY_PUSH(p->ctx, &sheet.placements, placement) &&
                 ARRAY_PUSH(p->ctx, &sheet.footprints, chart_footprint(chart, p->scene, placement.triangle));
        }
    }
    sheet.texel = (float)sqrt(area / texels);
    if (ok && ARRAY_PUSH(p->ctx, p->sheets, sheet))
        return true;
    sheet_free(&sheet);
    return false;
}

static bool add_atlas(Planner *p) {
    Atlas atlas = {0};
    size_t first = p->sheets->count;
    bool ok = atlas_find_charts(p->ctx, p->scene, p->homeless.items, p->homeless.count, p->skin->weathering.size / 10,
                                &atlas);
    for (size_t c = 0; ok && c < atlas.charts.count; c++)
        atlas.charts.items[c].weight = chart_weight(p, &atlas, &atlas.charts.items[c]);
    ok = ok && atlas_pack(p->ctx, &atlas, atlas_side(p, &atlas), (size_t)p->options->maps.tiles);
    for (uint32_t page = 0; ok && page < atlas.pages; page++)
        ok = add_atlas_page(p, &atlas, page);
    name_sheets(p, first, "atlas");
    atlas_free(&atlas);
    return ok;
}

bool sheets_plan(Context *ctx, const Scene *scene, const Skin *skin, const AgedOptions *options, Sheets *sheets) {
    Planner p = {ctx,     scene,  skin,
                 options, sheets, isnan(options->texture_size) ? 1024 << options->quality : (int)options->texture_size};
    double area = 0;
    for (size_t s = 0; s < skin->coarse.list.count; s++)
        area += skin->coarse.list.items[s].area *
                square(skin->spacing / skin->surfels.grids[skin->coarse.list.items[s].instance].spacing);
    p.texel = (float)sqrt(area / 0.6) / (float)p.side;
    bool *housed = NEW(ctx, bool, scene->materials.count), ok = housed;
    for (uint32_t m = 0; ok && m < scene->materials.count; m++)
        for (int set = 0; !housed[m] && set < UV_SETS; set++)
            housed[m] = try_own_uvs(&p, m, (scene->materials.items[m].colour_map.uv_set + set) % UV_SETS);
    for (uint32_t i = 0; ok && i < scene->instances.count; i++) {
        const Mesh *mesh = scene_mesh_of(scene, i);
        for (uint32_t t = 0; ok && is_aged(skin, i) && !housed[mesh->material] && t < mesh->triangle_count; t++)
            ok = ARRAY_PUSH(ctx, &p.homeless, (Facet){i, t});
    }
    ok = ok && context_running(ctx) && (!p.homeless.count || add_atlas(&p));
    ARRAY_FREE(&p.homeless);
    free(housed);
    return ok;
}
