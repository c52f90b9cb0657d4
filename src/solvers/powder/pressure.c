// The pressure that keeps the cloud's air incompressible. Each step corrects the last one's.
#include <string.h>

#include "solvers/powder/parts.h"

enum { OPEN_ITERATIONS = 2, SEALED_ITERATIONS = 8 };

static void link_row(CloudSolver *s, const int at[3]) {
    const PowderCloud *cloud = s->cloud;
    const int low[3] = {cloud->low[0], cloud->low[1], 0}, high[3] = {cloud->high[0], cloud->high[1], cloud->size[2]};
    uint32_t own = s->rows[cloud_index(cloud, at[0], at[1], at[2])];
    PoissonRow row = {0};
    for (int side = 0; side < 6; side++) {
        int next[3] = {at[0], at[1], at[2]}, axis = side / 2;
        next[axis] += side & 1 ? 1 : -1;
        bool inside = next[axis] >= low[axis] && next[axis] < high[axis];
        row.next[side] = inside ? s->rows[cloud_index(cloud, next[0], next[1], next[2])] : own;
        row.weights[side] = inside;
        row.diagonal += (float)(inside || !(s->law.is_sealed || side == 4));
    }
    s->poisson.levels[0].rows.items[own] = row;
    s->poisson.levels[0].cells.items[own] = (PoissonCell){{at[0], at[1], at[2]}};
}

static bool set_up(Context *ctx, CloudSolver *s) {
    const PowderCloud *cloud = s->cloud;
    uint32_t count = 0, evens = 0;
    for (int odd = 0; odd < 2; odd++) {
        evens = count;
        for (int z = 0; z < cloud->size[2]; z++)
            for (int y = cloud->low[1]; y < cloud->high[1]; y++)
                for (int x = cloud->low[0] + ((cloud->low[0] + y + z + odd) & 1); x < cloud->high[0]; x += 2)
                    s->rows[cloud_index(cloud, x, y, z)] = count++;
    }
    if (!poisson_resize(ctx, &s->poisson, count, evens))
        return false;
    FOR_CLOUD_ROWS (ctx, cloud, y, z)
        for (int x = cloud->low[0]; x < cloud->high[0]; x++)
            link_row(s, (int[]){x, y, z});
    memcpy(s->low, cloud->low, sizeof s->low), memcpy(s->high, cloud->high, sizeof s->high);
    s->poisson.most_iterations = s->law.is_sealed ? SEALED_ITERATIONS : OPEN_ITERATIONS;
    return poisson_prepare(ctx, &s->poisson);
}

// Pushes the air on a row's low faces, and on the window's far ones, down the gradient of a pressure that is 0 outside.
static void push_row(const CloudSolver *s, const float *pressure, float dt, int y, int z) {
    const PowderCloud *cloud = s->cloud;
    int count = cloud->high[0] - cloud->low[0];
    size_t first = cloud_index(cloud, cloud->low[0], y, z), row = cloud_index(cloud, 0, 1, 0),
           layer = cloud_layer(cloud);
    const float *p = pressure + first;
    float *u = cloud->velocity[0] + first, *v = cloud->velocity[1] + first, *w = cloud->velocity[2] + first;
    float open = !s->law.is_sealed;
    u[0] = open * (u[0] - dt * p[0]), u[count] = open * (u[count] + dt * p[count - 1]);
    for (int x = 1; x < count; x++)
        u[x] -= dt * (p[x] - p[x - 1]);
    for (int x = 0; x < count; x++)
        v[x] = y > cloud->low[1] ? v[x] - dt * (p[x] - (p - row)[x]) : open * (v[x] - dt * p[x]);
    for (int x = 0; x < count; x++)
        w[x] = z ? w[x] - dt * (p[x] - (p - layer)[x]) : 0;
    for (int x = 0; y + 1 == cloud->high[1] && x < count; x++)
        (v + row)[x] = open * ((v + row)[x] + dt * p[x]);
    for (int x = 0; z + 1 == cloud->size[2] && x < count; x++)
        (w + layer)[x] = open * ((w + layer)[x] + dt * p[x]);
}

bool cloud_project(Context *ctx, CloudSolver *s, float dt) {
    PowderCloud *cloud = s->cloud;
    if ((memcmp(s->low, cloud->low, sizeof s->low) != 0 || memcmp(s->high, cloud->high, sizeof s->high) != 0) &&
        !set_up(ctx, s))
        return false;
    float *excess = s->spare[0], *solution = s->spare[1], *change = s->spare[2];
    const float *u = cloud->velocity[0], *v = cloud->velocity[1], *w = cloud->velocity[2];
    size_t row = cloud_index(cloud, 0, 1, 0), layer = cloud_layer(cloud);
    FOR_CLOUD_ROWS (ctx, cloud, y, z)
        push_row(s, cloud->pressure, dt, y, z);
    FOR_CLOUD_ROWS (ctx, cloud, y, z)
        for (size_t i = cloud_index(cloud, cloud->low[0], y, z); i < cloud_index(cloud, cloud->high[0], y, z); i++)
            excess[s->rows[i]] = (u[i] - u[i + 1] + v[i] - v[i + row] + w[i] - w[i + layer]) / dt;
    poisson_solve(ctx, &s->poisson, excess, solution, 1e-3f, NULL, NULL);
    FOR_CLOUD_ROWS (ctx, cloud, y, z)
        for (size_t i = cloud_index(cloud, cloud->low[0], y, z); i < cloud_index(cloud, cloud->high[0], y, z); i++)
            cloud->pressure[i] += change[i] = solution[s->rows[i]];
    FOR_CLOUD_ROWS (ctx, cloud, y, z)
        push_row(s, change, dt, y, z);
    return true;
}
