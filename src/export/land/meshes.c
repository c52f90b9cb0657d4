// A terrain's snow as geometry and texture together: painted on all the ground, and a closed blanket over it near the
// eye.
#include "export/land/parts.h"
#include "export/snow_look.h"
#include "formats/picture.h"
#include "world/landscape.h"

// Peak use, measured, from reading to writing a GLB or a picture; and the same where a vast terrain gets a coarser
// mesh.
static const double BYTES_PER_CELL = 680, BYTES_PER_THINNED_CELL = 460;
static const size_t NEAR_TRIANGLES[] = {[QUALITY_DRAFT] = 200000, [QUALITY_NORMAL] = 800000, [QUALITY_FINAL] = 3000000};

typedef struct Showing {
    Context *ctx;
    World *world;
    Field *field;
    Relief relief;
    const Portrait *portrait;
    Material painted;
} Showing;

// Cells of a few metres or less show their own relief, and are seen from near enough for grains.
static bool is_landscape(const World *world, const Field *field) {
    const double least_area = 9; // m2
    return (field->strata.profiles || field->area >= least_area || glacier_exists(&world->glacier)) &&
           !world_has_drifted_sand(world) && !churn_exists(&world->churn) && !world_retextures(world);
}

// An avalanche's debris is draped on whatever is shown. Anything else lies against the terrain's own triangles.
static bool is_alone(const World *world) {
    Matter all = world_total(world), snow = matter_sum(matter_sum(world_snow(world), glacier_total(&world->glacier)),
                                                       snowslide_total(&world->slide));
    return world->model.inputs.count == 1 && !world->coat.runoff.wettings && !world->waters.plan.exists &&
           all.water <= (1 + 1e-9) * snow.water && all.mineral <= snow.mineral;
}

static void aim(Sitting *sitting, Vec3 forward, double fov, double aspect) {
    sitting->forward = unit3(forward);
    sitting->opening = scale2(vec2((float)aspect, 1), (float)tan(fov / 2));
}

Sitting land_sitting(const World *world, const StageOptions *stage, double texture_size) {
    const Scene *scene = &world->model.scene;
    Sitting sitting = {vec3(NAN, NAN, NAN), true, stage->quality, texture_size,
                       .is_icy = glacier_exists(&world->glacier)};
    if (!isnan(stage->viewpoint[0])) {
        sitting.eye = model_point_to_world(&world->model, stage->viewpoint);
        if (!isnan(stage->aim[0]))
            aim(&sitting, sub3(model_point_to_world(&world->model, stage->aim), sitting.eye), stage->fov,
                stage->aspect);
    } else if (scene->viewpoints.count) {
        const Viewpoint *view = &scene->viewpoints.items[0];
        sitting.eye = view->position;
        aim(&sitting, view->forward, view->fov, 16.0 / 9);
    }
    return sitting;
}

static Sitting plan_sitting(const World *world, const Field *field, const StageOptions *stage, double texture_size) {
    Sitting sitting = land_sitting(world, stage, texture_size);
    bool is_vast = grid_cells(&field->terrain->grid) > MOST_OWN_CELLS, is_seen = !isnan(sitting.eye.x);
    sitting.graded = is_alone(world) && (field->strata.profiles || (snowslide_exists(&world->slide) && is_seen) ||
                                         (sitting.is_icy && (is_seen || is_vast)));
    return sitting;
}

// The terrain's instance takes the painted mesh, and stays the user's.
static bool paint_ground(Showing *s, const Sitting *sitting) {
    Scene *scene = &s->world->model.scene;
    Mesh mesh = {0};
    s->painted = material_plain(vec3(1, 1, 1), 1);
    s->painted.double_sided = true, s->painted.landform = LANDFORM_GROUND;
    bool ok = field_bed(s->ctx, s->field, &s->relief) &&
              (s->portrait = portrait_of(s->ctx, scene, s->field, &s->relief, sitting)) &&
              portrait_paint(s->ctx, scene, s->field, &s->relief, s->portrait, &s->painted, NULL) &&
              portrait_mesh(s->ctx, scene, s->field, &s->relief, s->portrait, &mesh) &&
              (mesh.material = scene_add_material(s->ctx, scene, "terrain_snowy", s->painted)) != NO_INDEX;
    uint32_t index = ok ? scene_add_mesh(s->ctx, scene, &mesh) : NO_INDEX;
    mesh_free(&mesh);
    if (index != NO_INDEX)
        scene->instances.items[s->field->terrain->instance].mesh = index;
    return index != NO_INDEX;
}

// Snow that is this far from the eye, in plan, has the given share of its depth.
static float nearness(float distance, float radius) {
    return isinf(radius) ? 1 : lerpf(0.1f, 1, smoothstep(radius, 0.6f * radius, distance));
}

// The glacier's own mesh shows the snow on it.
static bool is_glaciated(const Showing *s, Vec2 point) {
    const float thinnest = 5; // m
    const Field *field = s->field;
    uint32_t cell = field->raised ? relief_cell_at(&s->relief, point) : NO_INDEX;
    return cell != NO_INDEX && field_point(field, cell).z > s->relief.ground[cell] + thinnest;
}

// Fills the cover and depth under each vertex, and its distance. Returns the greatest of those.
static float sound_vertices(const Showing *s, Vec2 eye, const float *depths, Lying *lying, float *distances) {
    const Axis *axes = s->portrait->axes;
    float farthest = 0;
    for (size_t v = 0; v < lying->ground->vertex_count; v++) {
        Vec2 uv = lying->ground->uvs[0][v], point = plan(affine_point(lying->to_world, lying->ground->positions[v]));
        Vec2 at = relief_from_world(&s->relief, point);
        size_t x = (size_t)clampf(uv.x * (float)axes[0].texels, 0, (float)axes[0].texels - 1),
               y = (size_t)clampf(uv.y * (float)axes[1].texels, 0, (float)axes[1].texels - 1);
        float cover = relief_sample(&s->relief, s->field->cover, at);
        // Between the cells, it thins toward the rocks that the pictures show.
        float order = axes[0].vertices ? (float)s->portrait->texels[y * (size_t)axes[0].texels + x].order / 255 : 0.6f;
        lying->cover[v] = is_glaciated(s, point) ? -1 : 1.1f * cover - order;
        lying->depth[v] =
            relief_sample(&s->relief, depths, at) * smoothstep(0, 0.35f, lying->cover[v] + 2 * maxf(cover - 0.85f, 0));
        if (axes[0].vertices) {
            size_t vertex = (size_t)lrintf(saturate(uv.y) * (float)(axes[1].vertices - 1)) * (size_t)axes[0].vertices +
                            (size_t)lrintf(saturate(uv.x) * (float)(axes[0].vertices - 1));
            lying->depth[v] *= 1 + 0.9f * tanhf(s->portrait->fills[vertex] / (lying->depth[v] + 1e-3f));
        }
        farthest = maxf(farthest, distances[v] = length2(sub2(point, eye)));
    }
    return farthest;
}

// The greatest radius within which about that many vertices have snow.
static float radius_for(const Lying *lying, const float *distances, float farthest, double vertices) {
    enum { BINS = 4096 };
    size_t counts[BINS + 1] = {0}, sum = 0;
    for (size_t v = 0; v < lying->ground->vertex_count; v++)
        counts[(int)(BINS * sqrtf(distances[v] / (farthest + 1e-6f)))] += lying->cover[v] > 0;
    for (int bin = 0; bin <= BINS; bin++)
        if ((double)(sum += counts[bin]) > vertices)
            return farthest * square((float)bin / BINS);
    return INFINITY;
}

static bool build_near(const Showing *s, Vec3 eye, size_t most_triangles, Mesh *mesh) {
    const Scene *scene = &s->world->model.scene;
    uint32_t instance = s->field->terrain->instance;
    const Mesh *ground = scene_mesh_of(scene, instance);
    size_t count = ground->vertex_count;
    Pool pool = {s->ctx};
    Lying lying = {ground, &scene->instances.items[instance].transform, POOL_NEW(&pool, float, count),
                   POOL_NEW(&pool, float, count), POOL_NEW(&pool, float, count)};
    float *depths = POOL_NEW(&pool, float, relief_cells(&s->relief)), *distances = POOL_NEW(&pool, float, count),
          *full = lying.depth, *thinned = POOL_NEW(&pool, float, count);
    bool ok = !pool.failed;
    for (size_t i = 0; ok && i < relief_cells(&s->relief); i++)
        depths[i] = field_depth(s->field, i);
    Vec2 middle = plan(box_centre(scene_instance_bounds(scene, instance)));
    float farthest = ok ? sound_vertices(s, isnan(eye.x) ? middle : plan(eye), depths, &lying, distances) : 0;
    lying.depth = thinned;
    for (double vertices = (double)most_triangles / 4.4; ok;) {
        float radius = radius_for(&lying, distances, farthest, vertices);
        for (size_t v = 0; v < count; v++) {
            thinned[v] = maxf(full[v] * nearness(distances[v], radius), 2 * rays_margin(ground->positions[v]));
            lying.level[v] = distances[v] < radius ? lying.cover[v] : -1;
        }
        if (!(ok = blanket_build(s->ctx, &lying, mesh)) || mesh->triangle_count <= most_triangles)
            break;
        vertices *= 0.9 * (double)most_triangles / (double)mesh->triangle_count;
        mesh_free(mesh);
    }
    pool_free(&pool);
    return ok;
}

// One snowfall's blanket lies on every cell if it may. Any other reaches as far as its triangles go.
static bool add_landscape(Showing *s, const Sitting *sitting, size_t room, Appearance *added) {
    Scene *scene = &s->world->model.scene;
    bool limited = room < SIZE_MAX / 1024; // it may have been shared out
    size_t near = limited ? room : NEAR_TRIANGLES[sitting->quality];
    bool is_whole = !s->field->strata.profiles && !sitting->is_icy && !sitting->graded &&
                    room >= 4 * grid_cells(&s->field->terrain->grid);
    Mesh mesh = {0};
    bool ok = paint_ground(s, sitting) &&
              (!s->field->loose || (is_whole ? blanket_on_cells(s->ctx, scene, s->field, false, room, &mesh)
                                             : build_near(s, sitting->eye, near, &mesh)));
    if (ok && mesh.triangle_count) {
        Affine in_place = affine_identity();
        s->painted.double_sided = false, s->painted.substance = SUBSTANCE_SNOW;
        mesh.material = scene_add_material(s->ctx, scene, "sastrugi_snow", s->painted);
        ok = portrait_map(s->ctx, &s->relief, s->portrait, &in_place, &mesh) &&
             appearance_add_object(s->ctx, s->world, &mesh, added);
    }
    mesh_free(&mesh);
    relief_free(&s->relief);
    return ok;
}

// Under a budget the film comes second, and is left out unless it fits whole.
static bool add_layer(Context *ctx, World *world, const Field *field, bool film, size_t room, Appearance *added) {
    Scene *scene = &world->model.scene;
    Mesh mesh = {0};
    bool ok = blanket_on_cells(ctx, scene, field, film, room, &mesh);
    if (ok && mesh.triangle_count && mesh.triangle_count <= room) {
        added->dusting_volume += film ? mesh_volume(&mesh) : 0;
        mesh.material = film ? snow_add_dusting_material(ctx, scene) : snow_add_blanket_material(ctx, scene, 0);
        ok = appearance_add_object(ctx, world, &mesh, added);
    }
    mesh_free(&mesh);
    return ok;
}

static bool check_memory(Context *ctx, const World *world) {
    double bytes = 0;
    for (const Field *field = world->fields.items; field < world->fields.items + world->fields.count; field++) {
        size_t cells = grid_cells(&field->terrain->grid);
        bool thinned =
            cells > MOST_OWN_CELLS && (field->strata.profiles || glacier_exists(&world->glacier)) && is_alone(world);
        bytes += (thinned ? BYTES_PER_THINNED_CELL : BYTES_PER_CELL) * (double)(cells - field->terrain->voids);
    }
    return bytes <= ctx->memory_limit ||
           bad_input(ctx, "--memory-limit: meshes of this terrain's snow need %.0f MB; allow that, or use --as texture",
                     ceil(bytes / 1e6));
}

bool land_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles, double texture_size,
                     Appearance *added) {
    if (!check_memory(ctx, world))
        return false;
    for (int film = 0; film < 2; film++)
        for (size_t f = 0; f < world->fields.count; f++) {
            Field *field = &world->fields.items[f];
            size_t room = (most_triangles - added->triangles) / (world->fields.count - f);
            if (is_landscape(world, field) ? film || !(field->loose || glacier_exists(&world->glacier)) : !field->loose)
                continue;
            if (!film && field->portrait) // an earlier level of detail has replaced it
                world->model.scene.instances.items[field->terrain->instance].mesh = field->portrait->own_mesh;
            Sitting sitting = plan_sitting(world, field, stage, texture_size);
            if (!(is_landscape(world, field) ? add_landscape(&(Showing){ctx, world, field}, &sitting, room, added)
                                             : add_layer(ctx, world, field, film, room, added)))
                return false;
        }
    return true;
}

static double cell_bytes(const Field *field) {
    return 540 * (double)(grid_cells(&field->terrain->grid) - field->terrain->voids);
}

// A portrait without vertices keeps the terrain's own.
static double portrait_bytes(Context *ctx, const World *world, const Field *field, const Sitting *sitting) {
    const double per_texel = 20.5, per_vertex = 225;
    const Scene *scene = &world->model.scene;
    uint32_t drape = scene_material_of(scene, field->terrain->instance)->colour_map.image;
    Vec2 side = drape == NO_INDEX ? vec2(0, 0) : picture_size(&scene->images.items[drape]);
    Relief relief;
    Axis axes[2] = {0};
    if (field_bed(ctx, field, &relief))
        axes_plan(&relief, sitting, (int)maxf(side.x, side.y), axes);
    relief_free(&relief);
    return per_texel * axes[0].texels * axes[1].texels +
           (axes[0].vertices ? per_vertex * axes[0].vertices * axes[1].vertices : cell_bytes(field));
}

double land_memory(Context *ctx, const World *world, const StageOptions *stage, double texture_size, bool gets_snow) {
    const bool is_icy = glacier_exists(&world->glacier);
    double bytes = 0;
    for (const Field *field = world->fields.items; field < world->fields.items + world->fields.count; field++) {
        Sitting sitting = plan_sitting(world, field, stage, texture_size);
        if (is_landscape(world, field) && (field->loose || gets_snow || is_icy))
            bytes += portrait_bytes(ctx, world, field, &sitting);
        else if (field->loose || gets_snow)
            bytes += cell_bytes(field);
    }
    if (is_icy && bytes == 0) { // it has pictures of its own
        Sitting sitting = land_sitting(world, stage, texture_size);
        Axis axes[2];
        axes_plan(&world->glacier.ice.bed, &sitting, 0, axes);
        bytes = (double)ICY_TEXEL_BYTES * axes[0].texels * axes[1].texels;
    }
    return bytes;
}

const Portrait *land_portrait(const World *world) {
    const Scene *scene = &world->model.scene;
    const Field *field = world->fields.items;
    return world->fields.count == 1 && field->portrait &&
                   scene_mesh_of(scene, field->terrain->instance)->triangle_count &&
                   scene_material_of(scene, field->terrain->instance)->landform == LANDFORM_GROUND
               ? field->portrait
               : NULL;
}

bool land_is_painted(const World *world) {
    bool painted = false;
    for (size_t f = 0; f < world->fields.count; f++)
        painted |= world->fields.items[f].portrait != NULL;
    return painted;
}
