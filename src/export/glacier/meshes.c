// The glaciers as two closed meshes that share their pictures: the ice with its moraines, and a film on the ground
// round it, in which all but snowfields and rubble is cut out.
#include "compute/parallel.h"
#include "export/glacier.h"
#include "export/glacier/parts.h"
#include "solvers/glacier/trails.h"
#include "world/landscape.h"

// By quality.
static const int TEXELS[] = {1536, 3072, 6144}, TEXELS_PER_CELL[] = {5, 10, 20}, LATTICES[] = {1025, 2049, 4097};
static const size_t TRIANGLES[] = {300000, 1000000, 4000000};
static const double BYTES_PER_TEXEL = 48;

// Texels crowd toward the user's camera, but the farthest are no more than some times as long as the nearest.
static bool lay_canvas(Context *ctx, const World *world, const StageOptions *stage, double texture_size, Icescape *p) {
    const Relief *bed = &world->glacier.ice.bed;
    Vec2 size = p->features.size, cell = relief_cell_size(bed), focus = {0};
    float longest = maxf(size.x, size.y), reach = INFINITY;
    double side = !isnan(texture_size)
                      ? texture_size
                      : fmin(TEXELS[stage->quality], TEXELS_PER_CELL[stage->quality] * fmax(bed->width, bed->height));
    if (BYTES_PER_TEXEL * side * side > ctx->memory_limit)
        return bad_input(ctx,
                         "--memory-limit: the glacier's pictures need %.0f MB; allow that, or lower --texture-size",
                         ceil(BYTES_PER_TEXEL * side * side / 1e6));
    if (!isnan(stage->viewpoint[0])) {
        Vec3 eye = model_point_to_world(&world->model, stage->viewpoint);
        Vec2 at = relief_from_world(bed, plan(eye));
        focus = vec2(clampf((at.x + 0.5f) * cell.x, -longest, 2 * longest),
                     clampf((at.y + 0.5f) * cell.y, -longest, 2 * longest));
        float over = eye.z - feature_at(&p->features, FEATURE_SURFACE, features_probe(&p->features, focus));
        reach = maxf(1.3f * over, longest / 30);
    }
    p->canvas = (Canvas){canvas_axis(&p->pool, (int)fmax(round(side * size.x / longest), 2), size.x, focus.x, reach),
                         canvas_axis(&p->pool, (int)fmax(round(side * size.y / longest), 2), size.y, focus.y, reach)};
    float **planes[] = {&p->debris, &p->bands, &p->wash, &p->cracks};
    for (size_t k = 0; k < COUNT_OF(planes); k++)
        *planes[k] = POOL_NEW(&p->pool, float, canvas_texels(&p->canvas));
    return !p->pool.failed;
}

// Later snow lies on the bed. It is smoothed, since the bed's cliffs that shed it may be under the ice.
static bool find_lying_snow(Context *ctx, const World *world, Icescape *p) {
    const Features *f = &p->features;
    if (!(world_snow(world).water > 0))
        return true;
    if (!(p->lying = POOL_NEW(&p->pool, float, relief_cells(&f->grid))))
        return false;
    const Field *field = world->fields.items;
    for (size_t i = 0; world->fields.count && field->loose && i < grid_cells(&field->terrain->grid); i++)
        if (field->loose[i].volume > 0) {
            Vec2 at = relief_from_world(&f->grid, plan(field_point(field, i)));
            p->lying[features_probe(f, vec2((at.x + 1) * f->cell.x, (at.y + 1) * f->cell.y)).cell] +=
                (float)field->loose[i].volume;
        }
    for (size_t s = 0; world->coat.loose && s < world->coat.sites.list.count; s++) {
        Vec2 at = relief_from_world(&f->grid, plan(world->coat.sites.list.items[s].position));
        p->lying[features_probe(f, vec2((at.x + 1) * f->cell.x, (at.y + 1) * f->cell.y)).cell] +=
            (float)world->coat.loose[s].volume;
    }
    for (size_t i = 0; i < relief_cells(&f->grid); i++)
        p->lying[i] /= f->cell.x * f->cell.y;
    relief_blur(ctx, &f->grid, 2 * maxf(f->cell.x, relief_cell_size(&p->ground).x), p->lying);
    return true;
}

// Between samples of a mesh the bed is a ramp, which would stick out of a sheer wall. Such ground is left out, unless
// the ice buries it.
static void skip_walls(const Relief *bed, Icescape *p) {
    const float sheer = 1.8f;
    Vec2 cell = relief_cell_size(bed);
    for (size_t i = 0; i < relief_cells(bed); i++) {
        Vec2 at = relief_place(bed, i);
        float rise = isnan(bed->ground[i]) ? 0 : length2(relief_gradient(bed, i));
        Probe probe = features_probe(&p->features, vec2((at.x + 0.5f) * cell.x, (at.y + 0.5f) * cell.y));
        if (rise > sheer && feature_at(&p->features, FEATURE_THICKNESS, probe) < rise * cell.x)
            p->ground.ground[i] = NAN;
    }
}

static bool make_icescape(Context *ctx, const World *world, const StageOptions *stage, double texture_size,
                          Icescape *p) {
    const Icefield *ice = &world->glacier.ice;
    const Field *field = world->fields.count ? world->fields.items : NULL;
    p->paints_rock =
        field && scene_material_of(&world->model.scene, field->terrain->instance)->colour_map.image == NO_INDEX;
    p->ground = ice->bed;
    if (field ? !field_relief(ctx, field, &p->ground)
              : !(p->ground.ground = memory_copy(ctx, ice->bed.ground, relief_cells(&ice->bed), sizeof(float))))
        return false;
    p->sunk = minf(0.1f * sqrtf(relief_cell_area(&p->ground)), 4);
    if (!features_find(ctx, ice, &p->features) || !lay_canvas(ctx, world, stage, texture_size, p) ||
        !find_lying_snow(ctx, world, p))
        return false;
    if (!field)
        skip_walls(&ice->bed, p);
    PARALLEL_FOR(ctx, 1)
    for (int job = 0; job < 4; job++)
        if (job == 0)
            trails_draw_moraines(ctx, &p->features, &p->canvas, p->debris);
        else if (job == 1)
            trails_draw_bands(ctx, &p->features, &p->canvas, p->bands);
        else if (job == 2)
            trails_draw_outwash(ctx, &p->features, &p->canvas, p->wash);
        else
            icescape_draw_crevasses(ctx, p);
    return context_progress(ctx, "meshing", 0.2) && icescape_paint(ctx, p);
}

static void icescape_free(Icescape *p) {
    image_free(&p->colours);
    image_free(&p->normals);
    grain_free(&p->grain);
    relief_free(&p->ground);
    features_free(&p->features);
    pool_free(&p->pool);
}

// From the features' frame to the world's. Normals are the smooth surface's, since the picture has the rest.
static bool dress(Context *ctx, const Icescape *p, Shell *shell) {
    const Features *f = &p->features;
    Mesh *mesh = &shell->mesh;
    mesh->normals = NEW(ctx, Vec3, mesh->vertex_count), mesh->tangents = NEW(ctx, Vec4, mesh->vertex_count);
    mesh->uvs[0] = NEW(ctx, Vec2, mesh->vertex_count);
    if (!context_running(ctx))
        return false;
    Vec2 across = unit2(f->grid.across), down = unit2(f->grid.down);
    bool mirrored = cross2(across, down) < 0;
    PARALLEL_FOR(ctx, 4096)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        Vec2 place = plan(mesh->positions[v]), slope = feature_pair(f, FEATURE_SLOPE_X, features_probe(f, place));
        Vec3 normal = unit3(at_height(add2(scale2(across, -slope.x), scale2(down, -slope.y)), 1)),
             tangent = unit3(at_height(across, slope.x));
        mesh->positions[v] =
            at_height(relief_to_world(&f->grid, vec2(place.x / f->cell.x - 0.5f, place.y / f->cell.y - 0.5f)),
                      mesh->positions[v].z);
        mesh->normals[v] = v < shell->top_vertices ? normal : scale3(normal, -1);
        mesh->tangents[v] = (Vec4){tangent.x, tangent.y, tangent.z, mirrored ? 1 : -1};
        mesh->uvs[0][v] = vec2(axis_share(&p->canvas.x, place.x), axis_share(&p->canvas.y, place.y));
    }
    for (size_t t = 0; mirrored && t < mesh->triangle_count; t++) {
        uint32_t second = mesh->triangles[t][1];
        mesh->triangles[t][1] = mesh->triangles[t][2], mesh->triangles[t][2] = second;
    }
    return true;
}

static bool add_shell(Context *ctx, Scene *scene, const Icescape *p, Shell *shell, const char *name, Material material,
                      Appearance *added) {
    if (!shell->mesh.triangle_count)
        return true;
    if (!dress(ctx, p, shell) || (shell->mesh.material = scene_add_material(ctx, scene, name, material)) == NO_INDEX)
        return false;
    added->triangles += shell->mesh.triangle_count;
    added->volume += material.alpha_mode == ALPHA_OPAQUE ? mesh_volume(&shell->mesh) : 0;
    return scene_add_object(ctx, scene, &shell->mesh);
}

static bool add_shells(Context *ctx, Scene *scene, Icescape *p, Shell *ice, Shell *film, Appearance *added) {
    if (!ice->mesh.triangle_count && !film->mesh.triangle_count)
        return true;
    Material material = material_plain(vec3(1, 1, 1), 0.8f);
    material.substance = SUBSTANCE_SNOW; // to the renderer, ice is clear
    material.colour_map = texture_of(scene_add_image(ctx, scene, &p->colours));
    material.normal_map = texture_of(scene_add_image(ctx, scene, &p->normals));
    for (int k = 0; k < 2; k++)
        material.colour_map.wrap[k] = material.normal_map.wrap[k] = WRAP_CLAMP;
    Material cut_out = material;
    cut_out.alpha_mode = ALPHA_MASK, cut_out.alpha_cutoff = 0.5f;
    return context_running(ctx) && add_shell(ctx, scene, p, ice, "sastrugi_glacier", material, added) &&
           add_shell(ctx, scene, p, film, "sastrugi_glacier_surroundings", cut_out, added);
}

bool glacier_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles,
                        double texture_size, Appearance *added) {
    if (!glacier_exists(&world->glacier))
        return true;
    Icescape scape = {{ctx}};
    Shell ice = {0}, film = {0};
    int side = LATTICES[stage->quality];
    size_t usual = TRIANGLES[stage->quality];
    bool limited = most_triangles != SIZE_MAX;
    bool ok =
        make_icescape(ctx, world, stage, texture_size, &scape) && context_progress(ctx, "meshing", 0.6) &&
        icescape_build_film(ctx, &scape, side, limited ? most_triangles / 3 : 2 * usual, &film) &&
        icescape_build_ice(ctx, &scape, side, limited ? most_triangles - film.mesh.triangle_count : usual, &ice) &&
        add_shells(ctx, &world->model.scene, &scape, &ice, &film, added);
    mesh_free(&ice.mesh);
    mesh_free(&film.mesh);
    icescape_free(&scape);
    return ok;
}
