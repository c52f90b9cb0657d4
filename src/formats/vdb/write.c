// A scene as volumes, in the first input's frame: its solids, its clouds, its particles and its wind.
#include <string.h>

#include "compute/parallel.h"
#include "formats/target.h"
#include "formats/vdb/vdb.h"
#include "geometry/distance.h"

enum { USUAL_VOXELS = 128, BYTES_PER_VOXEL = 100, MOST_ALONG = 1 << 20 };

typedef ARRAY(Voxel) Voxels;

typedef struct Volumes {
    Target *target;
    ARRAY(VoxelGrid) grids;
} Volumes;

// Takes the voxels over. `origin` is the centre of voxel 0 in the world.
static bool add_grid(Volumes *volumes, VoxelGrid grid, Vec3 origin, Vec3 step, Voxels *voxels) {
    Affine to_world = {{{step.x, 0, 0, origin.x}, {0, step.y, 0, origin.y}, {0, 0, step.z, origin.z}}};
    Affine to_file = affine_product(&volumes->target->from_world, &to_world);
    memcpy(grid.matrix, to_file.m, sizeof grid.matrix);
    grid.voxels = voxels->items;
    grid.count = voxels->count;
    if (context_running(volumes->target->ctx) && ARRAY_PUSH(volumes->target->ctx, &volumes->grids, grid))
        return true;
    ARRAY_FREE(voxels);
    return false;
}

static Voxel voxel_at(const int size[3], size_t index, float value) {
    size_t row = index / (size_t)size[0];
    return (Voxel){
        {(int32_t)(index % (size_t)size[0]), (int32_t)(row % (size_t)size[1]), (int32_t)(row / (size_t)size[1])},
        {value}};
}

static bool has_powder(const Scene *scene) {
    for (size_t i = 0; i < scene->volumes.count; i++)
        if (scene->volumes.items[i].is_powder)
            return true;
    return false;
}

static bool add_solids(Volumes *volumes, const Scene *scene, float spacing) {
    Context *ctx = volumes->target->ctx;
    DistanceField field;
    Voxels surface = {0}, density = {0};
    float scale = (float)target_units_per_metre(volumes->target), band = DISTANCE_BAND * spacing;
    bool ok = distance_field_build(ctx, scene, scene_bounds(scene), spacing, &field);
    for (size_t i = 0; ok && i < (size_t)field.size[0] * (size_t)field.size[1] * (size_t)field.size[2]; i++) {
        float distance = field.values[i], share = saturate(0.5f - distance / spacing);
        ok = (distance >= band || ARRAY_PUSH(ctx, &surface, voxel_at(field.size, i, scale * distance))) &&
             (share == 0 || ARRAY_PUSH(ctx, &density, voxel_at(field.size, i, share)));
    }
    free(field.values);
    Vec3 step = vec3(spacing, spacing, spacing);
    ok = add_grid(volumes, (VoxelGrid){has_powder(scene) ? "solids" : "density", GRID_FOG}, field.origin, step,
                  &density);
    return add_grid(volumes, (VoxelGrid){"surface", GRID_LEVEL_SET, scale * band}, field.origin, step, &surface) && ok;
}

static bool add_cloud(Volumes *volumes, const Volume *cloud) {
    const int *size = cloud->size;
    Voxels voxels = {0};
    float scale = (float)target_units_per_metre(volumes->target);
    for (size_t i = 0; i < (size_t)size[0] * (size_t)size[1] * (size_t)size[2]; i++)
        if (cloud->extinction[i] > 0 &&
            !ARRAY_PUSH(volumes->target->ctx, &voxels, voxel_at(size, i, cloud->extinction[i] / scale)))
            break;
    Vec3 step =
        mul3(box_size(cloud->bounds), vec3(1.0f / (float)size[0], 1.0f / (float)size[1], 1.0f / (float)size[2]));
    return add_grid(volumes,
                    cloud->is_powder ? (VoxelGrid){"density", GRID_FOG} : (VoxelGrid){"extinction", GRID_SCALAR},
                    along3(cloud->bounds.low, step, 0.5f), step, &voxels);
}

// A particle in the voxel that holds its centre.
typedef struct Deposit {
    Voxel velocity;
    float volume;
    size_t number; // makes the order of sums certain
} Deposit;

static int compare_deposits(const void *first, const void *second) {
    const Deposit *a = first, *b = second;
    int order = memcmp(a->velocity.at, b->velocity.at, sizeof a->velocity.at);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static void list_deposits(const Target *target, Vec3 low, float spacing, Deposit *deposits) {
    const Scene *scene = &target->model->scene;
    for (size_t s = 0, number = 0; s < scene->swarms.count; s++)
        for (size_t i = 0; i < scene->swarms.items[s].count; i++, number++) {
            const Swarm *swarm = &scene->swarms.items[s];
            Vec4 sphere = swarm->spheres[i];
            Vec3 at = scale3(sub3(vec3(sphere.x, sphere.y, sphere.z), low), 1 / spacing);
            Vec3 v = swarm->velocities ? affine_direction(&target->from_world, swarm->velocities[i]) : vec3(0, 0, 0);
            deposits[number] = (Deposit){{{(int32_t)at.x, (int32_t)at.y, (int32_t)at.z}, {v.x, v.y, v.z}},
                                         4 * PI_F / 3 * powf(sphere.w / spacing, 3),
                                         number};
        }
}

// The particles' volume over each voxel's, and their mean velocity there.
static bool add_particles(Volumes *volumes, Box bounds, float spacing) {
    Context *ctx = volumes->target->ctx;
    size_t count = scene_particle_count(&volumes->target->model->scene);
    Deposit *deposits = NEW(ctx, Deposit, count);
    if (!deposits)
        return false;
    Vec3 step = vec3(spacing, spacing, spacing), low = bounds.low;
    low = scale3(vec3(floorf(low.x / spacing), floorf(low.y / spacing), floorf(low.z / spacing)), spacing);
    list_deposits(volumes->target, low, spacing, deposits);
    qsort(deposits, count, sizeof *deposits, compare_deposits);
    Voxels shares = {0}, velocities = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        const int32_t *at = deposits[first].velocity.at;
        Voxel share = {{at[0], at[1], at[2]}}, velocity = share;
        for (; end < count && memcmp(deposits[end].velocity.at, at, sizeof share.at) == 0; end++) {
            share.value[0] += deposits[end].volume;
            for (int k = 0; k < 3; k++)
                velocity.value[k] += (deposits[end].velocity.value[k] - velocity.value[k]) / (float)(end - first + 1);
        }
        if (!ARRAY_PUSH(ctx, &shares, share) || !ARRAY_PUSH(ctx, &velocities, velocity))
            break;
    }
    free(deposits);
    bool ok = add_grid(volumes, (VoxelGrid){"particles", GRID_SCALAR}, along3(low, step, 0.5f), step, &shares);
    return add_grid(volumes, (VoxelGrid){"velocity", GRID_VECTOR}, along3(low, step, 0.5f), step, &velocities) && ok;
}

// The wind round what stands in it, with its wake.
static Box wind_bounds(const WindField *field) {
    Box box = box_empty();
    if (!field)
        return box;
    float height = box_size(field->focus).z;
    Box near = box_padded(field->focus, 1.5f * height);
    near.high.x += 3 * height, near.low.z = maxf(near.low.z, field->grid.edges[2][0]);
    for (int k = 0; k < 8; k++)
        box = box_with(box, from_wind_frame(field->grid.downwind, box_corner(near, k)));
    return box;
}

// The velocity, and the standard deviation of its gusts along any one axis.
static bool add_wind(Volumes *volumes, const WindField *field, float spacing) {
    const Target *target = volumes->target;
    Context *ctx = target->ctx;
    Box box = wind_bounds(field);
    Vec3 step = vec3(spacing, spacing, spacing), origin = along3(box.low, step, 0.5f);
    int size[3];
    for (int a = 0; a < 3; a++)
        size[a] = (int)ceilf(component(box_size(box), a) / spacing);
    size_t count = (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
    Gusts gusts = wind_gusts(field, ctx->seed, isnan(field->moment) ? 0 : (float)field->moment);
    Voxels wind = {0}, spread = {0};
    count = ARRAY_RESERVE(ctx, &wind, count) && ARRAY_RESERVE(ctx, &spread, count) ? count : 0;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < count; i++) {
        Voxel voxel = voxel_at(size, i, -1);
        Vec3 point = along3(origin, vec3((float)voxel.at[0], (float)voxel.at[1], (float)voxel.at[2]), spacing);
        Breeze breeze = wind_at(field, point);
        Vec3 v = affine_direction(&target->from_world,
                                  isnan(field->moment) ? breeze.velocity
                                                       : add3(breeze.velocity, gusts_at(&gusts, point, breeze.energy)));
        wind.items[i] = (Voxel){{voxel.at[0], voxel.at[1], voxel.at[2]}, {v.x, v.y, v.z}};
        voxel.value[0] = breeze.energy < 0 ? -1 : (float)target_units_per_metre(target) * sqrtf(2 * breeze.energy / 3);
        spread.items[i] = voxel;
    }
    for (size_t i = 0; i < count; i++)
        if (spread.items[i].value[0] >= 0)
            wind.items[wind.count++] = wind.items[i], spread.items[spread.count++] = spread.items[i];
    bool ok = add_grid(volumes, (VoxelGrid){"wind", GRID_VECTOR}, origin, step, &wind);
    return add_grid(volumes, (VoxelGrid){"gusts", GRID_SCALAR}, origin, step, &spread) && ok;
}

static Box particle_bounds(const Scene *scene) {
    Box box = box_empty();
    for (size_t s = 0; s < scene->swarms.count; s++)
        for (size_t i = 0; i < scene->swarms.items[s].count; i++) {
            Vec4 sphere = scene->swarms.items[s].spheres[i];
            box = box_with(box, vec3(sphere.x, sphere.y, sphere.z));
        }
    return box;
}

static bool choose_spacing(const Target *target, Box solids, Box particles, float *spacing) {
    float longest = largest3(box_size(box_union(solids, particles)));
    double wanted = target->voxel_size > 0 ? target->voxel_size : longest > 0 ? longest / USUAL_VOXELS : 0.01;
    double fitting = wanted;
    while (longest / fitting > MOST_ALONG ||
           (fitting < longest && distance_voxel_count(solids, fitting) * BYTES_PER_VOXEL > target->ctx->memory_limit))
        fitting *= 1.1;
    *spacing = (float)wanted;
    return fitting == wanted ||
           bad_input(target->ctx, "%s: voxels of %.3g m do not fit in memory; give --voxel-size %.3gm or more",
                     target->path, wanted, 1.01 * fitting);
}

static bool add_scene(Volumes *volumes, const Scene *scene) {
    const Target *target = volumes->target;
    Box solids = scene_bounds(scene), particles = target->added_only ? box_empty() : particle_bounds(scene);
    float spacing = 0;
    bool ok = choose_spacing(target, box_union(solids, wind_bounds(scene->wind)), particles, &spacing) &&
              (!scene->wind || add_wind(volumes, scene->wind, spacing)) &&
              (box_is_empty(solids) || add_solids(volumes, scene, spacing)) &&
              (box_is_empty(particles) || add_particles(volumes, particles, spacing));
    for (size_t i = 0; i < scene->volumes.count && ok; i++)
        ok = (target->added_only && !scene->volumes.items[i].is_powder) || add_cloud(volumes, &scene->volumes.items[i]);
    return ok;
}

bool vdb_write(Target *target) {
    Scene shown = target->model->scene; // borrows all but the list of instances
    shown.instances.items = NEW(target->ctx, Instance, shown.instances.count);
    shown.instances.count = 0;
    if (!shown.instances.items)
        return false;
    for (Piece piece = {0}; target_next_piece(target, &piece);)
        if (!shown.wind || strcmp(piece.instance->name, STREAMLINES_NAME) != 0)
            shown.instances.items[shown.instances.count++] = *piece.instance;
    Volumes volumes = {target};
    bool ok = add_scene(&volumes, &shown) &&
              vdb_put_grids(target->ctx, target->path, target->stream, volumes.grids.items, volumes.grids.count);
    for (size_t i = 0; i < volumes.grids.count; i++)
        free((void *)volumes.grids.items[i].voxels);
    ARRAY_FREE(&volumes.grids);
    free(shown.instances.items);
    return ok;
}
