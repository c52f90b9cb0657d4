// Steps a twisting block of snow with the MPM, and prints its mean plastic volume, its energy and the time taken.
// The argument `opencl` puts it on a device.
#include <stdio.h>
#include <string.h>

#include "base/system.h"
#include "compute/device.h"
#include "materials/solids.h"
#include "scenes/turning.h"
#include "solvers/mpm/mpm.h"

enum { SIDE = 64, STEPS = 100 };
static const float CELL = 1.0f / 128, STEP = 1e-4f, DENSITY = 400;

// As in the peer, the highest nodes that the floor holds are a cell under it.
static bool make_block(Context *ctx, MpmPoints *points) {
    float gap = CELL / 2, half = gap * SIDE / 2;
    for (int k = 0; k < SIDE * SIDE * SIDE; k++) {
        int x = k % SIDE, y = k / SIDE % SIDE, z = k / (SIDE * SIDE);
        Vec3 at = along3(vec3(-half, -half, CELL), vec3((float)x + 0.5f, (float)y + 0.5f, (float)z + 0.5f), gap);
        float twist = 80 * (at.z - CELL - half);
        MpmPoint point = {at, DENSITY * gap * gap * gap, {-twist * at.y, twist * at.x, -3}, .strength = 1};
        if (!ARRAY_PUSH(ctx, points, point))
            return false;
    }
    return true;
}

int main(int count, char **arguments) {
    Context ctx;
    Scene scene = {0};
    MpmPoints points = {0};
    context_open(&ctx);
    if (count == 2 && strcmp(arguments[1], "opencl") == 0)
        ctx.device = device_open(&ctx, -1);
    Builder b = {&ctx, &scene};
    builder_paint_new(&b, "floor", material_plain(vec3(1, 1, 1), 1));
    builder_floor(&b, 0.5f, 1);
    builder_finish(&b, "floor");
    SnowSolid snow = solid_snow(solid_elastic(DENSITY, 1.4e5, 0.2), 1.4e5 * 0.025, 1.4e5 * 0.0075, 10);
    snow.solid.softest = 0.1f;
    MpmSetup setup = {&snow.solid, CELL, 0, {0, 0, -9.81f}, .fixed_step = STEP};
    Obstacles *obstacles = builder_close(&b) && make_block(&ctx, &points) ? obstacles_open_still(&ctx, &scene) : NULL;
    Mpm *mpm = obstacles ? mpm_open(&ctx, &setup, obstacles) : NULL;
    double start = system_seconds();
    bool ok = mpm && mpm_advance(&ctx, mpm, points.items, points.count, STEPS * (double)STEP);
    double seconds = system_seconds() - start, plastic = 0, energy = 0;
    for (size_t i = 0; i < points.count; i++) {
        const MpmPoint *p = &points.items[i];
        plastic += expf(p->memory) / (double)points.count, energy += p->mass * dot3(p->velocity, p->velocity) / 2;
    }
    if (ok)
        printf("%zu %.6g %.6g %.6g\n", mpm_tally(mpm).steps, plastic, energy, seconds);
    else
        fprintf(stderr, "%s\n", ctx.message);
    mpm_close(mpm);
    device_close(ctx.device);
    if (obstacles)
        obstacles_close(obstacles);
    ARRAY_FREE(&points);
    scene_free(&scene);
    context_close(&ctx);
    return !ok;
}
