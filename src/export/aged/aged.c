// Replacing aged objects by parts that carry the new maps or vertex colours.
#include "compute/cluster.h"
#include "compute/parallel.h"
#include "export/aged/shading.h"
#include "export/aged/sheets.h"
#include "export/paint.h"
#include "formats/picture.h"
#include "meshing/subdivide.h"
#include "solvers/stefan/icework.h"

typedef struct Dresser {
    Context *ctx;
    Scene *scene;
    const Skin *skin;
    const AgedOptions *options;
    float longest; // of the edges of subdivided meshes, m
    // For the sheet in hand.
    const Sheet *sheet;
    const Pages *pages;
    uint32_t images[3];
    uint32_t (*materials)[UV_SETS][2]; // by the scene's material, UV set and whether it has holes; 0 until needed
} Dresser;

static float scale_of(const Scene *scene, uint32_t instance) {
    return (float)cbrt(fabs(affine_determinant(&scene->instances.items[instance].transform)));
}

// The edge length that keeps subdivided meshes near the budget of triangles. Ground counts for as little as its
// surfels.
static float longest_edge(const Skin *skin, const AgedOptions *options) {
    double budget = isnan(options->max_triangles) ? 125000 << 2 * options->quality : options->max_triangles;
    return skin->spacing * (float)sqrt(8 * (double)skin->surfels.list.count / budget);
}

static float longest_on(const Dresser *d, uint32_t instance) {
    return d->longest * d->skin->surfels.grids[instance].spacing / d->skin->spacing / scale_of(d->scene, instance);
}

static Material on_sheet(const Dresser *d, Material m, int set, bool perforated) {
    Texture *maps[] = {&m.colour_map, &m.metal_rough_map, &m.normal_map, &m.occlusion_map};
    for (size_t k = 0; k < COUNT_OF(maps); k++) {
        *maps[k] = texture_of(d->images[k == 3 ? 1 : k]);
        maps[k]->uv_set = set;
        for (int axis = 0; axis < 2; axis++)
            maps[k]->wrap[axis] = d->sheet->tile[axis] ? WRAP_REPEAT : WRAP_CLAMP;
    }
    m.colour = (Vec4){1, 1, 1, 1};
    m.metalness = m.roughness = m.normal_scale = 1;
    if (perforated && m.alpha_mode == ALPHA_OPAQUE) {
        m.alpha_mode = ALPHA_MASK;
        m.alpha_cutoff = 0.5f;
        m.double_sided = true;
    }
    return m;
}

// The atlas takes the first free UV set, or else the last.
static int add_atlas_uvs(const Dresser *d, size_t first, Mesh *part) {
    int set = 0;
    while (set + 1 < UV_SETS && part->uvs[set])
        set++;
    free(part->uvs[set]);
    free(part->tangents);
    part->tangents = NULL;
    part->uvs[set] = NEW(d->ctx, Vec2, part->vertex_count);
    Vec2 tile = vec2((float)d->sheet->tile[0], (float)d->sheet->tile[1]);
    for (size_t c = 0; part->uvs[set] && c < 3 * part->triangle_count; c++)
        part->uvs[set][part->triangles[c / 3][c % 3]] =
            add2(tile, scale2(d->sheet->footprints.items[first + c / 3].corners[c % 3], 1 / (float)d->sheet->side));
    return set;
}

static bool displace(const Dresser *d, uint32_t instance, int set, Mesh *part) {
    if (!mesh_subdivide(d->ctx, part, longest_on(d, instance)))
        return false;
    float *heights = NEW(d->ctx, float, part->vertex_count), side = (float)d->sheet->side,
          scale = scale_of(d->scene, instance);
    for (size_t v = 0; heights && v < part->vertex_count; v++) {
        float x = clampf((part->uvs[set][v].x - (float)d->sheet->tile[0]) * side, 0, side - 1);
        float y = clampf((part->uvs[set][v].y - (float)d->sheet->tile[1]) * side, 0, side - 1);
        heights[v] = d->pages->height[(size_t)y * (size_t)side + (size_t)x] / scale;
    }
    bool ok = heights && mesh_displace(d->ctx, part, heights);
    free(heights);
    return ok;
}

// Adds the part for the placements of one instance.
static bool add_part(Dresser *d, size_t first, size_t end) {
    const Placement *placements = d->sheet->placements.items;
    uint32_t instance = placements[first].instance;
    Picks picks = {0};
    bool ok = true;
    for (size_t k = first; ok && k < end; k++)
        ok = ARRAY_PUSH(d->ctx, &picks, (Pick){placements[k].triangle, placements[k].island});
    Mesh part;
    ok = ok && replace_extract(d->ctx, scene_mesh_of(d->scene, instance), &picks, &part);
    ARRAY_FREE(&picks);
    if (!ok)
        return false;
    Material own = d->scene->materials.items[part.material];
    int set = d->sheet->own_set >= 0 ? d->sheet->own_set : add_atlas_uvs(d, first, &part);
    free(part.colours);
    part.colours = NULL;
    bool keeps_tangents = part.tangents && (own.normal_map.image == NO_INDEX ? set == 0 : own.normal_map.uv_set == set);
    if (context_running(d->ctx) && (keeps_tangents || !part.normals || mesh_compute_tangents(d->ctx, &part, set)) &&
        d->options->maps.displace)
        displace(d, instance, set, &part);
    bool perforated = d->pages->perforated && d->skin->coverings[instance].fabric->decay == DECAY_RUST;
    uint32_t *material = &d->materials[part.material][set][perforated];
    if (!*material)
        *material = paint_add_material(d->ctx, d->scene, "aged", on_sheet(d, own, set, perforated));
    part.material = *material;
    return replace_add_part(d->ctx, d->scene, instance, &part, NULL);
}

// Encoding is the slowest part of writing, so the three pictures are encoded side by side, once for all outputs.
static bool encode_pages(Context *ctx, Pages *pages) {
    Image *images[] = {&pages->normal, &pages->colour, &pages->finish};
    PARALLEL_FOR(ctx, 1)
    for (size_t k = 0; k < COUNT_OF(images); k++)
        picture_encode_png(ctx, images[k], &images[k]->encoded);
    return context_running(ctx);
}

static bool add_sheet(Dresser *d, const World *world, size_t own_materials) {
    Context *ctx = d->ctx;
    Pages pages = {0};
    d->pages = &pages;
    d->materials = memory_new(ctx, own_materials, sizeof *d->materials);
    bool ok =
        d->materials && sheet_bake(ctx, d->scene, d->skin, d->sheet, d->options->maps.folder, &pages) &&
        encode_pages(ctx, &pages) &&
        (!d->options->maps.folder || !cluster_leads(ctx) || pages_write(ctx, world, d->sheet, &pages, d->options));
    Image *images[] = {&pages.colour, &pages.finish, &pages.normal};
    for (size_t k = 0; ok && k < COUNT_OF(images); k++)
        ok = (d->images[k] = scene_add_image(ctx, d->scene, images[k])) != NO_INDEX;
    const Placement *placements = d->sheet->placements.items;
    for (size_t first = 0, end = 0; ok && first < d->sheet->placements.count; first = end) {
        while (end < d->sheet->placements.count && placements[end].instance == placements[first].instance)
            end++;
        ok = add_part(d, first, end);
    }
    pages_free(&pages);
    free(d->materials);
    d->pages = NULL;
    return ok;
}

bool aged_count_texels(Context *ctx, const World *world, const AgedOptions *options, double *all, double *most) {
    Sheets sheets = {0};
    bool ok = !world->coat.skin.surfels.list.count ||
              sheets_plan(ctx, &world->model.scene, &world->coat.skin, options, &sheets);
    *all = *most = 0;
    for (size_t s = 0; s < sheets.count; s++)
        *all += square((float)sheets.items[s].side), *most = fmax(*most, square((float)sheets.items[s].side));
    sheets_free(&sheets);
    return ok;
}

static bool add_sheets(Dresser *d, const World *world) {
    Sheets sheets = {0};
    size_t materials = d->scene->materials.count;
    bool ok = sheets_plan(d->ctx, d->scene, d->skin, d->options, &sheets);
    for (size_t s = 0; ok && s < sheets.count; s++) {
        d->sheet = &sheets.items[s];
        if (d->sheet->own_set < 0 && d->sheet->udim <= 1001 && !d->options->label)
            context_note(
                d->ctx,
                "UVs that overlap, tile or are missing are kept; the new maps use an added atlas, %.1f mm to a texel",
                1000 * d->sheet->texel);
        ok = context_progress(d->ctx, "baking maps", 0.1 + 0.8 * (double)s / (double)sheets.count) &&
             add_sheet(d, world, materials);
    }
    sheets_free(&sheets);
    return ok;
}

// Shades a vertex on the first triangle that has it. `part` is the last of the scene's instances.
static Aged shade_vertex(const Dresser *d, uint32_t instance, uint32_t corner) {
    uint32_t part = (uint32_t)d->scene->instances.count - 1;
    Vec2 at = vec2(corner % 3 == 1 ? 0.96f : 0.02f, corner % 3 == 2 ? 0.96f : 0.02f);
    Shader shader = {d->scene, d->skin, d->longest / 2};
    Shown face = {instance, corner / 3, .side = 1, .source = part};
    scene_triangle(d->scene, part, face.triangle, face.corners);
    face.normal = unit3(cross3(sub3(face.corners[1], face.corners[0]), sub3(face.corners[2], face.corners[0])));
    // Where both sides have surfels, the more open one shows.
    Condition front = {0}, back = {0};
    Spot spot = {triangle_point(face.corners, at), face.normal, instance};
    skin_sample(d->skin, &shader.cursor, spot, &front);
    spot.normal = scale3(face.normal, -1);
    skin_sample(d->skin, &shader.cursor, spot, &back);
    if (back.of[CHANNEL_SUN] > 3 * front.of[CHANNEL_SUN])
        face.normal = spot.normal;
    Vec4 own = scene_colour(d->scene, (Anchor){part, face.triangle, at.x, at.y});
    return shade_point(&shader, &face, at, at, vec3(own.x, own.y, own.z));
}

// The part takes the mean roughness and metalness, since vertices hold colour alone.
static bool add_vertex_colours(Dresser *d, uint32_t instance) {
    Context *ctx = d->ctx;
    Mesh copy;
    if (!mesh_copy(ctx, &copy, scene_mesh_of(d->scene, instance)))
        return false;
    mesh_subdivide(ctx, &copy, longest_on(d, instance));
    if (!replace_add_part(ctx, d->scene, instance, &copy, NULL))
        return false;
    Mesh *part = &d->scene->meshes.items[d->scene->meshes.count - 1];
    Pool pool = {ctx};
    size_t count = part->vertex_count;
    uint32_t *corners = POOL_NEW(&pool, uint32_t, count);
    Vec2 *surfaces = POOL_NEW(&pool, Vec2, count), mean = {0};
    float *heights = POOL_NEW(&pool, float, count), scale = scale_of(d->scene, instance);
    Vec4 *colours = pool.failed ? NULL : NEW(ctx, Vec4, count);
    if (colours) {
        for (uint32_t c = 0; c < 3 * part->triangle_count; c++)
            corners[part->triangles[c / 3][c % 3]] = c;
        PARALLEL_FOR(ctx, 256)
        for (size_t v = 0; v < count; v++) {
            Aged finish = shade_vertex(d, instance, corners[v]);
            colours[v] = (Vec4){finish.colour.x, finish.colour.y, finish.colour.z, 1};
            surfaces[v] = vec2(finish.roughness, finish.metalness);
            heights[v] = finish.height / scale;
        }
        for (size_t v = 0; v < count; v++)
            mean = lerp2(mean, surfaces[v], 1 / (float)(v + 1));
        free(part->colours);
        part->colours = colours;
        Material m = d->scene->materials.items[part->material];
        m.colour = (Vec4){1, 1, 1, m.colour.w};
        m.roughness = mean.x, m.metalness = mean.y;
        m.colour_map.image = m.metal_rough_map.image = NO_INDEX;
        uint32_t material = paint_add_material(ctx, d->scene, "aged", m);
        part->material = material == NO_INDEX ? part->material : material;
    }
    bool ok = context_running(ctx) && (!d->options->maps.displace || mesh_displace(ctx, part, heights));
    pool_free(&pool);
    return ok;
}

bool aged_show(Context *ctx, World *world, const AgedOptions *options) {
    Scene *scene = &world->model.scene;
    Skin *skin = &world->coat.skin;
    if (skin->surfels.list.count == 0)
        return true;
    runoff_show(ctx, &world->coat.runoff, skin);
    Dresser dresser = {ctx, scene, skin, options, longest_edge(skin, options)};
    size_t originals = scene->instances.count;
    bool *aged = NEW(ctx, bool, originals), *gone = NEW(ctx, bool, skin->instances + 1);
    for (size_t k = 0; gone && world->icework && k < world->icework->consumed.count; k++) {
        uint32_t i = world->icework->consumed.items[k]; // ice has taken its place, so it gets no aged copy
        if (i < skin->instances && skin->coverings[i].shown)
            gone[i] = true, skin->coverings[i].shown = false;
    }
    bool ok = aged && gone && picture_decode_all(ctx, scene) && (options->at_vertices || add_sheets(&dresser, world));
    for (uint32_t i = 0; ok && i < originals; i++) {
        aged[i] = is_aged(skin, i);
        ok = !aged[i] || !options->at_vertices || add_vertex_colours(&dresser, i);
    }
    ok = ok && replace_originals(ctx, scene, originals, aged);
    for (size_t i = 0; gone && i < skin->instances; i++)
        skin->coverings[i].shown |= gone[i];
    free(aged), free(gone);
    return ok;
}
