// Steps the periodic chute flow of a LAMMPS data file with the DEM, and prints its energy and the time taken.
#include <stdio.h>
#include <string.h>

#include "base/system.h"
#include "compute/device.h"
#include "solvers/dem/dem.h"

#define STEP 5e-5

// Atoms have seven columns (id, type, diameter, density, position) and so have their velocities (id, velocity, spin).
static bool read_spheres(Context *ctx, FILE *file, Granules *grains) {
    char line[512];
    for (bool moving = false; fgets(line, sizeof line, file);) {
        double v[7];
        int columns = 0;
        for (char *at = line, *end; columns < 7 && (v[columns] = strtod(at, &end), end != at); at = end)
            columns++;
        moving |= line[0] == 'V';
        if (columns < 7)
            continue;
        Vec3 last = vec3((float)v[4], (float)v[5], (float)v[6]);
        if (moving && v[0] >= 1 && v[0] <= (double)grains->count) {
            Granule *grain = grains->items + (size_t)v[0] - 1;
            grain->velocity = vec3((float)v[1], (float)v[2], (float)v[3]), grain->spin = last;
        } else if (!ARRAY_PUSH(ctx, grains,
                               (Granule){(int64_t)v[0], v[3] * PI / 6 * pow(v[2], 3), last, .radius = (float)v[2] / 2,
                                         .fixed = v[1] == 2}))
            return false;
    }
    return true;
}

static double kinetic_energy(const Granules *grains) {
    double energy = 0;
    for (size_t i = 0; i < grains->count; i++)
        energy += grains->items[i].mass * dot3(grains->items[i].velocity, grains->items[i].velocity) / 2;
    return energy;
}

int main(int count, char **arguments) {
    // The peer's pair_style: gran/hertz/history 7.326e6 9.05e6 3e5 1.5e5 0.5 1.
    const DemLaw law = {.hertz = 7.326e6f,
                        .viscosity = 3e5f,
                        .shear_ratio = 9.05f / 7.326f,
                        .grains = {.sliding = 0.5f},
                        .gravity = {9.81f * 0.438371f, 0, -9.81f * 0.898794f},
                        .period = {0.7f, 0.7f},
                        .step = STEP};
    Context ctx;
    context_open(&ctx);
    ctx.threads = system_cores();
    if (count == 3 && strcmp(arguments[2], "opencl") == 0)
        ctx.device = device_open(&ctx, -1);
    Granules grains = {0};
    Touches touches = {0};
    Scene nothing = {0};
    FILE *file = count == 2 || ctx.device ? fopen(arguments[1], "r") : NULL;
    Obstacles *obstacles = obstacles_open_still(&ctx, &nothing);
    Dem *dem = dem_open(&ctx, &law, obstacles);
    bool ok = file && obstacles && dem && read_spheres(&ctx, file, &grains);
    double first = kinetic_energy(&grains);
    ok = ok && dem_advance(&ctx, dem, &grains, &touches, 20 * STEP);
    double start = system_seconds();
    ok = ok && dem_advance(&ctx, dem, &grains, &touches, 180 * STEP);
    if (ok)
        printf("%zu %.4f %.4f %.4f\n", grains.count, first, kinetic_energy(&grains), system_seconds() - start);
    else
        fprintf(stderr, "%s\n", ctx.status ? ctx.message : "usage: dem_flow DATA [opencl]");
    if (file)
        fclose(file);
    dem_close(dem), obstacles_close(obstacles), device_close(ctx.device);
    free(grains.items), free(touches.items);
    context_close(&ctx);
    return !ok;
}
