// The surface of grains and stacks together.
#include "export/sand/shape.h"

#include "base/text.h"
#include "materials/water.h"

static const double MOST_CELLS[] = {2e5, 8e5, 3e6}; // within the sand, by quality

// Fast particles count for less, so that a dense stream stays a stream of grains.
static bool list_particles(Context *ctx, const World *world, Bulk *bulk) {
    const Granules *grains = &world->granular.grains;
    float pace = sqrtf((float)GRAVITY * world->sand.parcel);
    if (!ARRAY_RESERVE(ctx, &bulk->particles, grains->count))
        return false;
    for (size_t i = 0; i < grains->count; i++) {
        const Granule *g = &grains->items[i];
        float share = lerpf(1, 0.7f, smoothstep(2 * pace, 5 * pace, length3(g->velocity)));
        bulk->particles.items[bulk->particles.count++] = (Vec4){
            g->position.x, g->position.y, g->position.z, share * (float)sand_matter(&world->sand, g->mass).volume};
    }
    return true;
}

static bool list_slabs(Context *ctx, const SandBed *bed, Bulk *bulk) {
    for (size_t s = 0; s < bed->stacks.count; s++) {
        const Stack *stack = &bed->stacks.items[s];
        Vec2 low = scale2(vec2((float)stack->x, (float)stack->y), bed->cell);
        Slab slab = {{at_height(low, stack->floor), vec3(low.x + bed->cell, low.y + bed->cell, stack->top)},
                     maxf(stack->base, stack->floor - 2 * bed->cell)};
        if (stack->top > stack->floor && !ARRAY_PUSH(ctx, &bulk->slabs, slab))
            return false;
    }
    return true;
}

// It follows from the plan alone where it can, so that it holds through a film.
static float choose_spacing(const World *world, Quality quality) {
    const SandPlan *plan = &world->sand;
    const SandBed *bed = &world->granular.bed;
    float finest = (float)cbrt(plan->traits.volume / MOST_CELLS[quality]);
    return maxf(finest,
                plan->is_continuum && bed->stacks.count ? 0.5f * bed->cell : maxf(plan->parcel, 0.25f * bed->cell));
}

static bool append_mesh(Context *ctx, SandShape *shape, const Mesh *more, const float *more_tolerance) {
    const Mesh *parts[2] = {&shape->mesh, more};
    const float *tolerances[2] = {shape->tolerance, more_tolerance};
    size_t vertices = parts[0]->vertex_count + more->vertex_count, v = 0, t = 0;
    Mesh all;
    float *tolerance = NEW(ctx, float, vertices);
    if (!tolerance || !mesh_create(ctx, &all, parts[0]->name, vertices, parts[0]->triangle_count + more->triangle_count,
                                   MESH_NORMALS))
        return free(tolerance), false;
    for (int p = 0; p < 2; p++) {
        for (size_t k = 0; k < parts[p]->triangle_count; k++, t++)
            for (int c = 0; c < 3; c++)
                all.triangles[t][c] = parts[p]->triangles[k][c] + (uint32_t)v;
        for (size_t k = 0; k < parts[p]->vertex_count; k++, v++)
            all.positions[v] = parts[p]->positions[k], all.normals[v] = parts[p]->normals[k],
            tolerance[v] = tolerances[p][k];
    }
    mesh_free(&shape->mesh), free(shape->tolerance);
    shape->mesh = all, shape->tolerance = tolerance;
    return true;
}

static bool add_lining(Context *ctx, const World *world, SandShape *shape) {
    Mesh mesh = {0};
    float *tolerance = NULL;
    bool ok = lining_survey(ctx, world, shape->walls, &shape->field, &shape->lining) &&
              lining_mesh(ctx, &shape->lining, &mesh, &tolerance) &&
              (!tolerance || append_mesh(ctx, shape, &mesh, tolerance));
    mesh_free(&mesh), free(tolerance);
    return ok;
}

bool sand_shape_build(Context *ctx, const World *world, const Rays *walls, Quality quality, bool with_particles,
                      SandShape *shape) {
    Bulk bulk = {.walls = walls, .spacing = choose_spacing(world, quality)};
    *shape = (SandShape){walls};
    bool ok = (!with_particles || list_particles(ctx, world, &bulk)) && list_slabs(ctx, &world->granular.bed, &bulk) &&
              bulk_field_build(ctx, &bulk, &shape->field) &&
              bulk_mesh(ctx, &shape->field, walls, &shape->mesh, &shape->tolerance) &&
              (world->sand.is_continuum || sand_shows_particles(&world->sand) || add_lining(ctx, world, shape));
    ARRAY_FREE(&bulk.particles);
    ARRAY_FREE(&bulk.slabs);
    return ok;
}

void sand_shape_free(SandShape *shape) {
    bulk_field_free(&shape->field);
    lining_free(&shape->lining);
    mesh_free(&shape->mesh);
    free(shape->tolerance);
}

Vec3 sand_shown_colour(const SandPlan *plan) {
    Vec3 dry = plan->colour, wet = mul3(dry, along3(vec3(0.42f, 0.42f, 0.42f), dry, 0.3f));
    return lerp3(dry, wet, smoothstep(0, 100, (float)plan->traits.cohesion));
}
