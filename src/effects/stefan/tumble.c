// Letting shards fall: the largest as rigid bodies, and the rest straight down.
#include "effects/stefan/parts.h"
#include "meshing/isosurface.h"
#include "meshing/simplify.h"
#include "solvers/stefan/shards.h"

enum { MOST_BODIES = 4, SMALLEST_BODY = 400, BODY_TRIANGLES = 300, TICKS = 1500 };
static const double MOST_GROWTH = 4; // of the grid, for a piece that has slid far

// The scenery, with the ice that stays, the floor and the bodies. It borrows the scenery's meshes.
typedef struct Arena {
    Scene scene;
    size_t borrowed;
    Casting *cast;
    Bodies bodies;
} Arena;

static bool add_mesh(Context *ctx, Arena *arena, Mesh *mesh) {
    mesh->material = 0;
    if (!ARRAY_PUSH(ctx, &arena->scene.meshes, *mesh)) {
        mesh_free(mesh);
        return false;
    }
    return ARRAY_PUSH(
        ctx, &arena->scene.instances,
        (Instance){mesh->name, (uint32_t)arena->scene.meshes.count - 1, affine_identity(), NO_INDEX, NO_INDEX});
}

static bool add_ice(Context *ctx, Arena *arena, const Icework *ice, size_t most_triangles) {
    Mesh mesh = {0};
    float *tolerance = NULL;
    bool ok = isosurface_mesh(ctx, &ice->grid, ice->level, &mesh);
    if (ok && mesh.triangle_count > most_triangles && (ok = (tolerance = NEW(ctx, float, mesh.vertex_count)) != NULL)) {
        for (size_t v = 0; v < mesh.vertex_count; v++)
            tolerance[v] = 0.3f * ice->grid.spacing;
        ok = mesh_simplify(ctx, &mesh, tolerance, most_triangles);
    }
    free(tolerance);
    if (!ok)
        mesh_free(&mesh);
    return ok && add_mesh(ctx, arena, &mesh);
}

static bool add_floor(Context *ctx, Arena *arena, const Icework *ice) {
    Box box = box_padded(ice->region, 4 * largest3(box_size(ice->region)));
    Mesh mesh;
    if (!mesh_create(ctx, &mesh, "floor", 4, 2, 0))
        return false;
    for (uint32_t k = 0; k < 4; k++)
        mesh.positions[k] = at_height(plan(box_corner(box, (int)k)), ice->floor - 0.1f * ice->grid.spacing);
    for (uint32_t k = 0; k < 6; k++)
        mesh.triangles[k / 3][k % 3] = (uint32_t[]){0, 1, 3, 0, 3, 2}[k];
    return add_mesh(ctx, arena, &mesh);
}

static bool arena_open(Context *ctx, const Scene *scenery, const Icework *ice, const Shard *shards, size_t count,
                       Arena *arena) {
    bool ok = scene_view_without(ctx, scenery, &(Indices){0}, &arena->scene);
    Scene *scene = &arena->scene;
    arena->borrowed = scene->meshes.capacity = scene->meshes.count;
    scene->instances.capacity = scene->instances.count, scene->animations.count = 0;
    ok = ok && add_ice(ctx, arena, ice, SIZE_MAX) && add_floor(ctx, arena, ice);
    for (size_t k = 0; ok && k < count; k++)
        ok = add_ice(ctx, arena, &shards[k].piece, BODY_TRIANGLES);
    if (!ok || !(arena->cast = NEW(ctx, Casting, scene->instances.count)))
        return false;
    for (size_t i = scene->instances.count - count; i < scene->instances.count; i++)
        if (scene_mesh_of(scene, i)->triangle_count)
            arena->cast[i] = (Casting){ROLE_FREE, (uint32_t)i, ice->density};
    return true;
}

static void arena_close(Arena *arena) {
    for (size_t m = arena->borrowed; m < arena->scene.meshes.count; m++)
        mesh_free(&arena->scene.meshes.items[m]);
    scene_free_view(&arena->scene);
    bodies_free(&arena->bodies);
    free(arena->cast);
}

// Until they rest, or for the time of a dozen falls through the height of the ice.
static bool tumble(Context *ctx, const Scene *scenery, const Icework *ice, const Shard *shards, size_t count,
                   Affine *motions) {
    Arena arena = {0};
    Obstacles *obstacles = NULL;
    bool ok = arena_open(ctx, scenery, ice, shards, count, &arena) &&
              (obstacles = obstacles_open(ctx, &arena.scene, &(BodyPlan){arena.cast, NULL, NAN, 0.5f, 0.05f, 0.1f},
                                          &arena.bodies)) != NULL;
    double height = maxf(ice->region.high.z - ice->floor, ice->thickness), fall = sqrt(2 * height / GRAVITY);
    for (int tick = 0, still = 0; ok && tick < TICKS && still < TICKS / 12; tick++) {
        ok = obstacles_advance(ctx, obstacles, 12 * fall / TICKS);
        still++;
        for (size_t part = 1; part < obstacles_part_count(obstacles); part++)
            still = obstacles_part(obstacles, part).fastest > 2 * ice->grid.spacing / fall ? 0 : still;
    }
    for (size_t k = 0; ok && k < count; k++) {
        const BodyPlace *place = bodies_placement(&arena.bodies, arena.scene.instances.count - count + k);
        motions[k] = place ? place->motion : affine_identity();
    }
    obstacles_close(obstacles);
    arena_close(&arena);
    return ok;
}

static bool grid_holds(const Icework *ice, Box box) {
    return voxels_hold(&ice->grid, voxels_from_world(&ice->grid, box.low), ICE_MARGIN - 2) &&
           voxels_hold(&ice->grid, voxels_from_world(&ice->grid, box.high), ICE_MARGIN - 2);
}

// A piece that has hardly moved keeps its voxels, which resampling would blur.
static bool land(Context *ctx, Icework *ice, const Shard *shard, const Affine *rolled, const Rays *scenery,
                 bool *moved) {
    Box own = box_padded(voxels_bounds(&ice->grid), (0.5f - ICE_MARGIN) * ice->grid.spacing);
    Affine motion = shard_drop(shard, ice, scenery);
    if (rolled && length3(sub3(affine_point(rolled, shard->centre), shard->centre)) > 2 * ice->grid.spacing &&
        icework_cells_for(box_union(own, shard_bounds(shard, rolled)), ice->grid.spacing) <
            fmin(MOST_GROWTH * icework_cells_for(ice->region, ice->grid.spacing), ctx->memory_limit / 100))
        motion = *rolled;
    Box box = shard_bounds(shard, &motion);
    if (!grid_holds(ice, box) && !(*moved = icework_regrid(ctx, ice, box_union(own, box))))
        return false;
    Vec3 lowest = shard_put(ctx, shard, &motion, ice);
    double drop = shard->centre.z - affine_point(&motion, shard->centre).z;
    double joules = GRAVITY * drop * ice->density * icework_cell_volume(ice) * (double)shard->voxels;
    ice->tally.fallen += drop > 2 * ice->grid.spacing;
    return !rolled || drop < 4 * ice->grid.spacing || !isfinite(lowest.z) ||
           icework_strike(ctx, ice, lowest, joules, (uint64_t)ice->tally.fallen + ctx->seed);
}

// The arena's floor is endless, but the scenery under the ice is not. A piece that rests over its edge is drawn back.
// False for one whose centre has passed the edge.
static bool keep_on_ground(const Icework *ice, const Scene *scenery, const Shard *shard, Affine *motion) {
    Box ground = scene_bounds(scenery), box = shard_bounds(shard, motion);
    for (int k = 0; k < 2; k++)
        if (!(component(ground.low, k) < component(shard->centre, k) &&
              component(shard->centre, k) < component(ground.high, k) &&
              component(box_size(ground), k) > component(box_size(ice->region), k)))
            return true; // it never stood over any
    Vec3 centre = affine_point(motion, shard->centre);
    for (int k = 0; k < 2; k++) {
        float low = component(ground.low, k), high = component(ground.high, k);
        if (component(centre, k) < low || component(centre, k) > high)
            return false;
        motion->m[k][3] += maxf(low - component(box.low, k), 0) - maxf(component(box.high, k) - high, 0);
    }
    return true;
}

// The film is about to be credited with all that the voxels have lost.
static void lose(Icework *ice, Shard *shard, Ledger *ledger) {
    shard->piece.density = ice->density;
    Matter lost = icework_total(&shard->piece);
    ledger->out = matter_sum(ledger->out, lost);
    ice->film.water -= lost.water, ice->film.enthalpy -= lost.enthalpy, ice->tally.fallen++;
}

bool stefan_let_fall(Context *ctx, Icework *ice, const float *walls, const Remainder *scenery, bool rolls,
                     Ledger *ledger, bool *moved) {
    IceSums before = {0};
    Shards shards = {0};
    Affine motions[MOST_BODIES];
    bool ok = shards_break_off(ctx, ice, walls, scenery->rays, &shards, &before);
    size_t bodies = 0;
    while (rolls && bodies < MOST_BODIES && bodies < shards.count && shards.items[bodies].voxels >= SMALLEST_BODY &&
           isinf(puddle_surface(ice, scenery->rays, shards.items[bodies].centre)))
        bodies++;
    ok = ok && (!bodies || tumble(ctx, &scenery->scene, ice, shards.items, bodies, motions));
    for (size_t k = 0; ok && k < shards.count; k++)
        if (k < bodies && !keep_on_ground(ice, &scenery->scene, &shards.items[k], &motions[k]))
            lose(ice, &shards.items[k], ledger);
        else
            ok = land(ctx, ice, &shards.items[k], k < bodies ? &motions[k] : NULL, scenery->rays, moved);
    ok = ok && (!shards.count || shape_redistance(ctx, &ice->grid, 1.5f, ice->level));
    shards_free(&shards);
    IceSums after = before.water > 0 ? icework_sums(ice) : before;
    ice->film.water += before.water - after.water, ice->film.enthalpy += before.heat - after.heat;
    return ok;
}
