// Sounding the cover: by rays through its mesh, and on terrains from their fields.
#include "world/churn/lying.h"

#include "meshing/simplify.h"
#include "world/blanket.h"

// Shells may overlap. The floor is what stands in the cover, or lies just under its simplified underside.
static int sound_mesh(const Lying *lying, Vec2 point, Vec2 spans[MOST_LEVELS]) {
    enum { MOST_HITS = 8 * MOST_LEVELS };
    const Vec3 down = {0, 0, -1};
    Vec3 from = at_height(point, lying->ground.bounds.high.z + 1);
    int count = 0, inside = 0;
    float top = 0;
    Hit hit;
    for (int k = 0; k < MOST_HITS && count < MOST_LEVELS && rays_hit(lying->rays, from, down, INFINITY, &hit); k++) {
        float height = from.z - hit.distance;
        from.z = height - rays_margin(from);
        if (hit.normal.z > 0) {
            top = inside++ ? top : height;
        } else if (inside > 0 && --inside == 0) {
            height = rays_hit(lying->scenery, at_height(point, top), down, 1.3f * (top - height), &hit)
                         ? top - hit.distance
                         : height;
            spans[count] = vec2(height, top), count += top > height;
        }
    }
    return count;
}

// As in its mesh, each cell's depth holds at its centre.
static bool sound_field(const Lying *lying, const Field *field, Vec2 point, Vec2 *span) {
    const Grid *grid = &field->terrain->grid;
    Affine to_grid = affine_inverse(&field->to_world);
    Vec3 at = sub3(affine_point(&to_grid, at_height(point, 0)), vec3(0.5f, 0.5f, 0));
    int x = cell_of(at.x), y = cell_of(at.y);
    float depth = 0, top = -INFINITY;
    if (!field->loose || x < 0 || y < 0 || x + 1 >= grid->width || y + 1 >= grid->height)
        return false;
    for (int k = 0; k < 4; k++) {
        size_t cell = (size_t)(y + (k >> 1)) * (size_t)grid->width + (size_t)(x + (k & 1));
        if (isnan(grid->values[cell]))
            return false;
        depth += field_depth(field, cell) * (1 - fabsf(at.x - (float)(x + (k & 1)))) *
                 (1 - fabsf(at.y - (float)(y + (k >> 1))));
        top = maxf(top, field_point(field, cell).z + 0.01f);
    }
    Hit hit;
    if (!(depth > 0) || !rays_hit(lying->scenery, at_height(point, top), vec3(0, 0, -1), INFINITY, &hit))
        return false;
    *span = vec2(top - hit.distance, top - hit.distance + depth);
    return span->y > span->x;
}

static int sound(const void *cover, Vec2 point, Vec2 spans[MOST_LEVELS]) {
    const Lying *lying = cover;
    int count = lying->rays ? sound_mesh(lying, point, spans) : 0;
    for (size_t f = 0; lying->world->churn.kind == GROUND_SNOW && f < lying->world->fields.count && count < MOST_LEVELS;
         f++)
        count += sound_field(lying, &lying->world->fields.items[f], point, &spans[count]);
    return count;
}

static bool make_mesh(Context *ctx, World *world, Quality quality, Mesh *mesh) {
    if (world->churn.spread.floors.count)
        return spread_mesh(ctx, &world->churn.spread, mesh);
    Shell blanket = {0};
    bool ok = !world->coat.loose || (world_index(ctx, world) && world_blanket(ctx, world, quality, &blanket, NULL) &&
                                     mesh_simplify(ctx, &blanket.mesh, blanket.tolerance, SIZE_MAX));
    *mesh = blanket.mesh, blanket.mesh = (Mesh){0};
    shell_free(&blanket);
    return ok;
}

bool lying_open(Context *ctx, World *world, const Rays *scenery, Quality quality, Lying *lying) {
    Mesh mesh = {0};
    *lying = (Lying){world, scenery, .ground = {&world->churn.plots, NULL, lying, box_empty()}};
    bool ok = make_mesh(ctx, world, quality, &mesh) && plots_index(ctx, &world->churn.plots);
    if (ok && mesh.triangle_count) {
        mesh.material = scene_add_material(ctx, &lying->scene, "cover", material_plain(vec3(1, 1, 1), 1));
        ok = mesh.material != NO_INDEX && scene_add_object(ctx, &lying->scene, &mesh) &&
             (lying->rays = rays_build(ctx, &lying->scene));
        lying->ground.bounds = scene_bounds(&lying->scene);
    }
    mesh_free(&mesh);
    for (size_t f = 0; world->churn.kind == GROUND_SNOW && f < world->fields.count; f++) {
        const Field *field = &world->fields.items[f];
        Box box = scene_instance_bounds(&world->model.scene, field->terrain->instance);
        box.high.z += 3 * field->typical_depth;
        lying->ground.bounds = field->loose ? box_union(lying->ground.bounds, box) : lying->ground.bounds;
    }
    lying->ground.sound = box_is_empty(lying->ground.bounds) ? NULL : sound;
    return ok;
}

void lying_close(Lying *lying) {
    rays_free(lying->rays);
    scene_free(&lying->scene);
    *lying = (Lying){0};
}

float world_cover_depth(const World *world) {
    float depth = maxf(world->churn.spread.depth, world->coat.loose ? world->coat.typical_depth : 0);
    for (size_t f = 0; f < world->fields.count; f++)
        depth = maxf(depth, world->fields.items[f].loose ? world->fields.items[f].typical_depth : 0);
    return depth;
}
