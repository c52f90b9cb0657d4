// A step of the cloud: its snow and its air are carried, the snow weighs and settles, and the pressure answers.
#include <string.h>

#include "materials/water.h"
#include "solvers/powder/parts.h"

static void find_tilt(CloudSolver *s) {
    const PowderCloud *cloud = s->cloud;
    for (int y = 0; y < cloud->size[1]; y++)
        for (int x = 0; x < cloud->size[0]; x++) {
            Vec2 at = vec2((float)x + 0.5f, (float)y + 0.5f), rise;
            rise.x = cloud_ground_at(cloud, vec2(at.x + 1, at.y)) - cloud_ground_at(cloud, vec2(at.x - 1, at.y));
            rise.y = cloud_ground_at(cloud, vec2(at.x, at.y + 1)) - cloud_ground_at(cloud, vec2(at.x, at.y - 1));
            rise = scale2(rise, 0.5f / cloud->cell);
            for (int k = 0; k < 3; k++)
                s->tilt[k][cloud_index(cloud, x, y, 0)] =
                    -(float)GRAVITY * component(at_height(rise, 1), k) / (1 + dot2(rise, rise));
        }
}

CloudSolver *cloud_solver_open(Context *ctx, const CloudLaw *law, PowderCloud *cloud) {
    CloudSolver *s = NEW(ctx, CloudSolver, 1);
    if (!s)
        return NULL;
    *s = (CloudSolver){*law, cloud, instruction_set(), {ctx}};
    for (int k = 0; k < CLOUD_SPARES; k++)
        s->spare[k] = POOL_NEW(&s->pool, float, cloud_length(cloud));
    for (int k = 0; k < 3; k++)
        s->tilt[k] = POOL_NEW(&s->pool, float, cloud_layer(cloud));
    s->rows = POOL_NEW(&s->pool, uint32_t, cloud_length(cloud));
    if (s->pool.failed) {
        cloud_solver_close(s);
        return NULL;
    }
    find_tilt(s);
    return s;
}

void cloud_solver_close(CloudSolver *s) {
    if (!s)
        return;
    poisson_free(&s->poisson);
    pool_free(&s->pool);
    free(s);
}

// Along one axis after another, in an order that alternates. It uses the last two spares, and `to` may be `from`.
static void carry(Context *ctx, const CloudSolver *s, const float *from, float *to, int staggered, float dt) {
    const PowderCloud *cloud = s->cloud;
    CloudCarry *kernel = PICK_KERNEL(cloud_carry, s->isa);
    for (int k = 0; k < 3; k++) {
        Carriage carriage = {k ? s->spare[2 + k] : from, k < 2 ? s->spare[3 + k] : to, cloud->steps & 1 ? 2 - k : k,
                             staggered, dt};
        FOR_CLOUD_ROWS (ctx, cloud, y, z)
            kernel(cloud, &carriage, y, z);
    }
}

// The window's far faces take the velocity of those before them.
static void carry_air(Context *ctx, const CloudSolver *s, float dt) {
    const PowderCloud *cloud = s->cloud;
    size_t count = (size_t)(cloud->high[0] - cloud->low[0]), bytes = count * sizeof(float);
    for (int k = 0; k < 3; k++)
        carry(ctx, s, cloud->velocity[k], s->spare[k], k, dt);
    FOR_CLOUD_ROWS (ctx, cloud, y, z) {
        size_t first = cloud_index(cloud, cloud->low[0], y, z);
        for (int k = 0; k < 3; k++)
            memcpy(cloud->velocity[k] + first, s->spare[k] + first, bytes);
        cloud->velocity[0][first + count] = s->spare[0][first + count - 1];
        if (y + 1 == cloud->high[1])
            memcpy(cloud->velocity[1] + first + cloud_index(cloud, 0, 1, 0), s->spare[1] + first, bytes);
        if (z + 1 == cloud->size[2])
            memcpy(cloud->velocity[2] + first + cloud_layer(cloud), s->spare[2] + first, bytes);
    }
}

static void settle(Context *ctx, const CloudSolver *s, float dt, double *settled) {
    const PowderCloud *cloud = s->cloud;
    float share = minf(s->law.settling * dt / cloud->cell, 1);
    size_t layer = cloud_layer(cloud);
    PARALLEL_FOR_MANY(ctx, 4, (size_t)(cloud->high[1] - cloud->low[1]))
    for (int y = cloud->low[1]; y < cloud->high[1]; y++) {
        size_t first = cloud_index(cloud, cloud->low[0], y, 0), end = cloud_index(cloud, cloud->high[0], y, 0);
        for (size_t i = first; i < end; i++)
            settled[i] += (double)(share * maxf(cloud->snow[i], 0)) * cloud->cell * cloud->cell * cloud->cell;
        for (float *snow = cloud->snow; snow < cloud->snow + (size_t)cloud->size[2] * layer; snow += layer)
            for (size_t i = first; i < end; i++) {
                float left = snow[i] + share * (maxf(snow[i + layer], 0) - maxf(snow[i], 0));
                snow[i] = fabsf(left) > 1e-14f ? left : 0; // smaller numbers would soon be slow
            }
    }
}

static void follow_snow(Context *ctx, PowderCloud *cloud) {
    int west = cloud->high[0], south = cloud->high[1], east = -1, north = -1;
    PRAGMA(omp parallel for num_threads(ctx->threads) reduction(min : west, south) reduction(max : east, north))
    for (int z = 0; z < cloud->size[2]; z += 2)
        for (int y = cloud->low[1]; y < cloud->high[1]; y++)
            for (int x = cloud->low[0]; x < cloud->high[0]; x++)
                if (cloud->snow[cloud_index(cloud, x, y, z)] > 0.2f * VISIBLE_POWDER) {
                    west = x < west ? x : west, south = y < south ? y : south;
                    east = x > east ? x : east, north = y > north ? y : north;
                }
    if (east >= 0)
        cloud_include(cloud, west, south), cloud_include(cloud, east, north);
}

static void run_rows(Context *ctx, const CloudSolver *s, CloudRow *kernel, float dt) {
    FOR_CLOUD_ROWS (ctx, s->cloud, y, z)
        kernel(s, dt, y, z);
}

bool cloud_step(Context *ctx, CloudSolver *s, float dt, double *settled, double *lost) {
    PowderCloud *cloud = s->cloud;
    if (cloud->high[0] == 0)
        return true;
    run_rows(ctx, s, PICK_KERNEL(cloud_weigh, s->isa), dt);
    if (s->law.vorticity > 0) {
        run_rows(ctx, s, PICK_KERNEL(cloud_curl, s->isa), dt);
        run_rows(ctx, s, PICK_KERNEL(cloud_confine, s->isa), dt);
    }
    if (!cloud_project(ctx, s, dt))
        return false;
    double before = parallel_sum(ctx, 2, (size_t)cloud->size[2], cloud_mass_in, cloud);
    carry(ctx, s, cloud->snow, cloud->snow, -1, dt);
    *lost += before - parallel_sum(ctx, 2, (size_t)cloud->size[2], cloud_mass_in, cloud);
    carry_air(ctx, s, dt);
    settle(ctx, s, dt, settled);
    if (cloud->steps++ % 2 == 0)
        follow_snow(ctx, cloud);
    return context_running(ctx);
}
