// The glaciers as a closed mesh, which shares the pictures of the terrain's portrait. Without a portrait, a film on the
// ground shows the snowfields and rubble round the ice.
#include "compute/parallel.h"
#include "export/glacier.h"
#include "export/glacier/parts.h"
#include "export/land.h"
#include "solvers/glacier/trails.h"
#include "world/landscape.h"

// By quality.
static const int LATTICES[] = {1025, 2049, 4097};
static const size_t TRIANGLES[] = {300000, 1000000, 4000000};

static Texture add_picture(Context *ctx, Scene *scene, const char *name, const Axis axes[2], bool has_alpha) {
    Image image = {0};
    if (!image_create(ctx, &image, name, axes[0].texels, axes[1].texels))
        return texture_of(NO_INDEX);
    image.has_alpha = has_alpha;
    return land_add_texture(ctx, scene, &image);
}

static bool lay_canvas(Context *ctx, World *world, const StageOptions *stage, double texture_size, Icescape *p) {
    Scene *scene = &world->model.scene;
    Axis axes[2];
    if (p->portrait) {
        axes[0] = p->portrait->axes[0], axes[1] = p->portrait->axes[1];
    } else {
        Sitting sitting = land_sitting(world, stage, texture_size);
        axes_plan(&p->ground, &sitting, 0, axes);
    }
    double bytes = ICY_TEXEL_BYTES * axes[0].texels * axes[1].texels;
    if (bytes > ctx->memory_limit)
        return bad_input(ctx,
                         "--memory-limit: the glacier's pictures need %.0f MB; allow that, or lower --texture-size",
                         ceil(bytes / 1e6));
    if (p->portrait) {
        const Material *ground = scene_material_of(scene, world->fields.items[0].terrain->instance);
        p->material.colour_map = ground->colour_map, p->material.normal_map = ground->normal_map;
    } else {
        p->material.colour_map = add_picture(ctx, scene, "sastrugi_glacier_colour", axes, true);
        p->material.normal_map = add_picture(ctx, scene, "sastrugi_glacier_normal", axes, false);
    }
    if (!context_running(ctx))
        return false;
    p->colours = &scene->images.items[p->material.colour_map.image];
    p->normals = &scene->images.items[p->material.normal_map.image];
    Vec2 cell = relief_cell_size(&p->ground);
    p->canvas = (Canvas){canvas_axis(&p->pool, axes[0], cell.x), canvas_axis(&p->pool, axes[1], cell.y)};
    float **planes[] = {&p->debris, &p->bands, &p->wash, &p->cracks};
    for (size_t k = 0; k < COUNT_OF(planes); k++)
        *planes[k] = POOL_NEW(&p->pool, float, canvas_texels(&p->canvas));
    return !p->pool.failed;
}

// On meshes, later snow lies on the bed, whose cliffs that shed it may be under the ice. There it is smoothed more.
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
    relief_blur(ctx, &f->grid, (world->fields.count ? 0.6f : 2) * maxf(f->cell.x, relief_cell_size(&p->ground).x),
                p->lying);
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

static bool make_icescape(Context *ctx, World *world, const StageOptions *stage, double texture_size, Icescape *p) {
    const Icefield *ice = &world->glacier.ice;
    const Field *field = world->fields.count ? world->fields.items : NULL;
    p->portrait = land_portrait(world);
    p->material = material_plain(vec3(1, 1, 1), 0.8f);
    p->material.substance = SUBSTANCE_SNOW; // to the renderer, ice is clear
    p->material.landform = LANDFORM_GLACIER;
    p->ground = ice->bed;
    if (field ? !field_bed(ctx, field, &p->ground)
              : !(p->ground.ground = memory_copy(ctx, ice->bed.ground, relief_cells(&ice->bed), sizeof(float))))
        return false;
    p->sunk = minf(0.1f * sqrtf(relief_cell_area(&p->ground)), 4);
    if (!features_find(ctx, ice, &p->features) || !lay_canvas(ctx, world, stage, texture_size, p) ||
        !find_lying_snow(ctx, world, p))
        return false;
    if (!field)
        skip_walls(&ice->bed, p);
    PARALLEL_FOR(ctx, 1)
    for (int job = 0; job < 4; job++) // the longest first
        if (job == 0)
            trails_draw_moraines(ctx, &p->features, &p->canvas, p->debris);
        else if (job == 1)
            icescape_draw_crevasses(ctx, p);
        else if (job == 2)
            trails_draw_bands(ctx, &p->features, &p->canvas, p->bands);
        else
            trails_draw_outwash(ctx, &p->features, &p->canvas, p->wash);
    return context_progress(ctx, "meshing", 0.2) && icescape_paint(ctx, p);
}

static void icescape_free(Icescape *p) {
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
    Material cut_out = p->material;
    cut_out.alpha_mode = ALPHA_MASK, cut_out.alpha_cutoff = 0.5f;
    return add_shell(ctx, scene, p, ice, "sastrugi_glacier", p->material, added) &&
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
        (scape.portrait || icescape_build_film(ctx, &scape, side, limited ? most_triangles / 3 : 2 * usual, &film)) &&
        icescape_build_ice(ctx, &scape, side, limited ? most_triangles - film.mesh.triangle_count : usual, &ice) &&
        add_shells(ctx, &world->model.scene, &scape, &ice, &film, added);
    mesh_free(&ice.mesh);
    mesh_free(&film.mesh);
    icescape_free(&scape);
    return ok;
}

double glacier_usual_triangles(const World *world, Quality quality) {
    return glacier_exists(&world->glacier) ? 0.85 * (double)TRIANGLES[quality] : 0;
}
