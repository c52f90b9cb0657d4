// The air round the ice (Matsumura and Tsuruno 2005). Chilled air is heavier, and so moves as a powder cloud does, on
// that solver. Air settles in seconds and ice takes hours, so a few false steps keep it near its steady state.
#include <string.h>

#include "solvers/powder/cloud.h"
#include "solvers/stefan/parts.h"

static const float MOST_AIR_CELLS = 14000;
static const float AIR_CAPACITY = 1250; // J/m3/K
static const float DRAG = 0.12f;        // of the velocity in a false step; it stands for the walls' friction
enum { FIRST_STEPS = 30, LATER_STEPS = 3 };

typedef struct Airflow {
    Pool pool;
    Draught *draught;
    const Voxels *grid;
    Vec3 wind;
    float dt;
    float heaviness;       // kg/m3 for each degree of warmth
    float *open;           // by cell: 1 for air, 0 for ice
    float *heating, *grip; // by cell: the faces give `heating - grip warmth` watts
    float *next[4];
} Airflow;

void draught_free(Draught *draught) {
    for (int k = 0; k < 3; k++)
        free(draught->velocity[k]);
    free(draught->warmth), free(draught->pressure), free(draught->felt[0]), free(draught->felt[1]);
    *draught = (Draught){0};
}

static Vec3 velocity_at(const Draught *d, Vec3 place) {
    float v[3];
    for (int k = 0; k < 3; k++)
        v[k] = voxels_sample(&d->grid, d->velocity[k], add3(place, axis_vector(k, 0.5f)));
    return vec3(v[0], v[1], v[2]);
}

void draught_sample(const Draught *draught, Vec3 point, float *warmth, float *speed) {
    *warmth = *speed = 0;
    if (!draught->warmth)
        return;
    Octet at = voxels_octet(&draught->grid, voxels_from_world(&draught->grid, point));
    *warmth = octet_sample(&draught->grid, draught->felt[0], at);
    *speed = octet_sample(&draught->grid, draught->felt[1], at);
}

// As in a cloud, the arrays have one more cell along each axis than is solved.
static bool lay_out(Context *ctx, Icework *ice) {
    Draught *d = &ice->draught;
    Box box = box_padded(ice->region, 0.3f * largest3(box_size(ice->region)));
    box.low.z = ice->floor;
    Vec3 size = box_size(box);
    float cells = clampf((float)voxels_count(&ice->grid) / 16, 500, MOST_AIR_CELLS);
    float cell = cbrtf(size.x / cells * size.y * size.z);
    d->grid = (Voxels){raised(box.low, cell / 2),
                       cell,
                       {(int)(size.x / cell) + 3, (int)(size.y / cell) + 3, (int)(size.z / cell) + 3}};
    for (int k = 0; k < 3; k++)
        d->velocity[k] = NEW(ctx, float, voxels_count(&d->grid));
    for (int k = 0; k < 2; k++)
        d->felt[k] = NEW(ctx, float, voxels_count(&d->grid));
    d->warmth = NEW(ctx, float, voxels_count(&d->grid));
    return context_running(ctx);
}

static bool is_solved(const Voxels *grid, size_t i) {
    Voxel at = voxels_at(grid, i);
    return at.x + 1 < grid->size[0] && at.y + 1 < grid->size[1] && at.z + 1 < grid->size[2];
}

// Adds what some of the faces give each cell.
static void spread_faces(const Stefan *s, const Airflow *a, Stint faces, float *grips, float *heatings) {
    const Icework *ice = s->ice;
    // A voxel that has just frozen may hold cold for the water behind it, and so seem colder than all that cools it.
    const StefanLaw *law = &s->setup.law;
    float coldest =
        law->mode == STEFAN_FREEZES ? (float)fmin(fmin(s->forcing->temperature, law->wall_temperature), 0) : -60;
    for (const IceFace *f = s->faces.items + faces.first; f < s->faces.items + faces.end; f++) {
        Vec3 place = voxels_from_world(a->grid, voxels_to_world(&ice->grid, voxels_place(&ice->grid, f->cell)));
        Octet at = voxels_octet(a->grid, along3(place, f->normal, 0.7f));
        float own = clampf((float)voxel_temperature(ice, f->cell), coldest, 50) - (float)s->forcing->temperature;
        for (int k = 0; k < 8; k++) {
            float grip = octet_weight(at, k) * f->airing;
            grips[octet_cell(a->grid, at, k)] += grip, heatings[octet_cell(a->grid, at, k)] += grip * own;
        }
    }
}

static bool survey(Context *ctx, const Stefan *s, Airflow *a) {
    enum { PARTS = 4 };
    const Icework *ice = s->ice;
    size_t cells = voxels_count(a->grid), faces = s->faces.count;
    float *sums = POOL_NEW(&a->pool, float, cells * 2 * PARTS);
    if (!sums)
        return false;
    PARALLEL_FOR(ctx, 1)
    for (size_t k = 0; k < PARTS; k++)
        spread_faces(s, a, (Stint){faces * k / PARTS, faces * (k + 1) / PARTS}, sums + 2 * k * cells,
                     sums + (2 * k + 1) * cells);
    PARALLEL_FOR_MANY(ctx, 256, cells)
    for (size_t i = 0; i < cells; i++) {
        Vec3 place = voxels_from_world(&ice->grid, voxels_to_world(a->grid, voxels_place(a->grid, i)));
        a->open[i] = ice->level[voxels_nearest(&ice->grid, place)] > 0;
        for (size_t k = 0; k < PARTS; k++)
            a->grip[i] += sums[2 * k * cells + i], a->heating[i] += sums[(2 * k + 1) * cells + i];
    }
    return true;
}

// The faces warm or chill the air, the wind draws it on, and the ice stops it. That leaves the cloud's load.
static void drive(const Airflow *a, PowderCloud *cloud) {
    Draught *d = a->draught;
    float capacity = AIR_CAPACITY * a->grid->spacing * square(a->grid->spacing) / a->dt;
    PARALLEL_FOR_MANY(a->pool.ctx, 256, voxels_count(a->grid))
    for (size_t i = 0; i < voxels_count(a->grid); i++) {
        float warmth = (capacity * d->warmth[i] + a->heating[i]) / (capacity * (1 + DRAG / 3) + a->grip[i]);
        cloud->snow[i] = is_solved(a->grid, i) ? a->heaviness * warmth : 0;
        for (int k = 0; k < 3; k++) {
            size_t before = i >= voxels_stride(a->grid, k) ? voxels_beside(a->grid, i, 2 * k) : i;
            d->velocity[k][i] = (d->velocity[k][i] + DRAG * component(a->wind, k)) * a->open[i] * a->open[before];
        }
    }
}

static bool flow(Context *ctx, Airflow *a, int steps) {
    Draught *d = a->draught;
    const int *size = d->grid.size;
    PowderCloud cloud = {.cell = d->grid.spacing,
                         .size = {size[0] - 1, size[1] - 1, size[2] - 1},
                         .high = {size[0] - 1, size[1] - 1},
                         .ground = POOL_NEW(&a->pool, float, voxels_stride(&d->grid, 2)),
                         .snow = a->next[0],
                         .velocity = {d->velocity[0], d->velocity[1], d->velocity[2]},
                         .pressure = d->pressure};
    double *settled = POOL_NEW(&a->pool, double, voxels_stride(&d->grid, 2)), lost = 0;
    a->dt = minf(a->dt, 0.8f * cloud.cell / (cloud_fastest(ctx, &cloud) + 1e-9f));
    CloudSolver *solver = a->pool.failed ? NULL : cloud_solver_open(ctx, &(CloudLaw){.calming = DRAG / a->dt}, &cloud);
    for (int step = 0; solver && step < steps && context_running(ctx); step++) {
        drive(a, &cloud);
        (void)cloud_step(ctx, solver, a->dt, settled, &lost);
        for (size_t i = 0; i < voxels_count(a->grid); i++)
            d->warmth[i] = cloud.snow[i] / a->heaviness;
    }
    cloud_solver_close(solver);
    return context_running(ctx);
}

// What a surface feels is the mean over the air within two cells, so that the cells do not show in the ice.
static void find_felt(Airflow *a) {
    Draught *d = a->draught;
    size_t cells = voxels_count(a->grid);
    float *sums[3] = {a->next[0], a->next[1], a->next[2]};
    PARALLEL_FOR_MANY(a->pool.ctx, 256, cells)
    for (size_t i = 0; i < cells; i++) {
        sums[0][i] = a->open[i] * d->warmth[i], sums[2][i] = a->open[i] + 1e-6f;
        sums[1][i] = a->open[i] * length3(velocity_at(d, voxels_place(a->grid, i)));
    }
    for (int pass = 0; pass < 18; pass++) {
        float *values = sums[pass % 3];
        size_t stride = voxels_stride(a->grid, pass / 3 % 3);
        memcpy(a->next[3], values, cells * sizeof *values);
        for (size_t i = stride; i < cells - stride; i++)
            values[i] = (a->next[3][i - stride] + a->next[3][i] + a->next[3][i + stride]) / 3;
    }
    for (size_t i = 0; i < 2 * cells; i++)
        d->felt[i % 2][i / 2] = sums[i % 2][i / 2] / sums[2][i / 2];
}

bool draught_advance(Context *ctx, Stefan *s) {
    Draught *d = &s->ice->draught;
    const Forcing *f = s->forcing;
    int steps = d->warmth ? LATER_STEPS : FIRST_STEPS;
    if (!d->warmth && !lay_out(ctx, s->ice))
        return false;
    size_t cells = voxels_count(&d->grid);
    if (!d->pressure && !(d->pressure = NEW(ctx, float, cells)))
        return false;
    Airflow a = {{ctx}, d, &d->grid, at_height(scale2(f->downwind, 0.6f * (float)f->wind), 0)};
    float **arrays[] = {&a.open, &a.heating, &a.grip, &a.next[0], &a.next[1], &a.next[2], &a.next[3]};
    for (size_t k = 0; k < COUNT_OF(arrays); k++)
        *arrays[k] = POOL_NEW(&a.pool, float, cells);
    float expansion = (float)(1 / (ZERO_CELSIUS + f->temperature)), size = largest3(box_size(s->ice->region));
    float speed = 0.3f * sqrtf((float)GRAVITY * expansion * (fabsf((float)f->temperature) + 5) * size);
    a.dt = 0.8f * d->grid.spacing / (speed + length3(a.wind)), a.heaviness = -POWDER_AIR_DENSITY * expansion;
    bool ok = !a.pool.failed && survey(ctx, s, &a) && flow(ctx, &a, steps);
    if (ok)
        find_felt(&a);
    pool_free(&a.pool);
    return ok;
}
