// Opening the air, and bringing its flow to rest.
#include <string.h>

#include "compute/cluster.h"
#include "solvers/air/parts.h"

static const float COURANT = 6; // of the false time step, at the typical speed

static const float WILD = 0.5f; // a change in a step that only divergence makes

float *air_new_array(Air *air) {
    float *block = POOL_NEW(&air->pool, float, air->padded);
    return block ? block + air->first : NULL;
}

// Ghost cells are thin, so that their values stand on the grid's sides.
static void measure_axis(Air *air, int a) {
    int count = air->grid.size[a], all = count + 2 * AIR_GHOSTS + AIR_LANES;
    float *table = POOL_NEW(&air->pool, float, 3 * (size_t)all);
    if (!table)
        return;
    air->width[a] = table + AIR_GHOSTS, air->apart[a] = air->width[a] + all, air->reach[a] = air->apart[a] + all;
    const float *edges = air->grid.edges[a];
    for (int i = -AIR_GHOSTS; i < all - AIR_GHOSTS; i++)
        air->width[a][i] = i >= 0 && i < count ? edges[i + 1] - edges[i] : 1e-4f * (edges[1] - edges[0]);
    for (int i = 1 - AIR_GHOSTS; i < all - AIR_GHOSTS; i++) {
        air->apart[a][i] = (air->width[a][i - 1] + air->width[a][i]) / 2;
        air->reach[a][i] = 1 / air->apart[a][i];
    }
}

bool air_allocate(Context *ctx, const AirGrid *grid, const AirLaw *law, Air *air) {
    const int *size = grid->size;
    *air = (Air){{ctx}, .law = *law, .isa = instruction_set()};
    air->pace = law->speed * (law->is_laminar ? 1 : wind_profile(law->roughness, law->height));
    air->inertia = air->pace / COURANT;
    air->stride[1] = 1;
    int lanes = size[1] > AIR_LANES / 2 ? AIR_LANES : AIR_LANES / 2; // a narrow grid would waste the widest vectors
    air->isa = lanes < AIR_LANES && air->isa == ISA_AVX512 ? ISA_AVX2 : air->isa;
    air->stride[0] = (size[1] + lanes - 1) / lanes * lanes + 2 * AIR_GHOSTS;
    air->stride[2] = air->stride[0] * (size[0] + 2 * AIR_GHOSTS);
    air->padded = (size_t)air->stride[2] * (size_t)(size[2] + 2 * AIR_GHOSTS);
    air->first = (size_t)air_cell(air, AIR_GHOSTS, AIR_GHOSTS, AIR_GHOSTS);
    if (!air_grid_copy(ctx, grid, 1, &air->grid))
        return false;
    float **arrays[] = {&air->fluid,    &air->climb,  &air->gap,         &air->grip,
                        &air->pressure, &air->energy, &air->dissipation, &air->viscosity};
    for (size_t k = 0; k < COUNT_OF(arrays); k++)
        *arrays[k] = air_new_array(air);
    for (int a = 0; a < 3; a++) {
        measure_axis(air, a);
        float **by_axis[] = {air->drag, air->open, air->velocity, air->flux, air->next};
        for (size_t k = 0; k < COUNT_OF(by_axis); k++)
            by_axis[k][a] = air_new_array(air);
    }
    uint8_t *walls = POOL_NEW(&air->pool, uint8_t, air->padded);
    air->walls = walls ? walls + air->first : NULL;
    air->first_floor = POOL_NEW(&air->pool, uint32_t, (size_t)size[0] * (size_t)size[1] + 1);
    air->source = POOL_NEW(&air->pool, float, air_grid_cells(grid));
    air->solution = POOL_NEW(&air->pool, float, air_grid_cells(grid));
    return !air->pool.failed;
}

bool air_open(Context *ctx, const AirGrid *grid, const AirLaw *law, const Rays *rays, const Plain *plain, Air *air) {
    if (!air_allocate(ctx, grid, law, air))
        return false;
    air->rays = rays, air->plain = plain;
    if (!air_survey(ctx, air) || !air_reshape(ctx, air) || !air_find_inflow(ctx, air))
        return false;
    air_fill_with_inflow(air);
    air_find_fluxes(ctx, air);
    return true;
}

void air_free(Air *air) {
    air_drop_device(air);
    air_grid_free(&air->grid);
    ARRAY_FREE(&air->floors);
    ARRAY_FREE(&air->rows);
    poisson_free(&air->poisson);
    pool_free(&air->pool);
}

// The first steps start from a flow that runs through the walls, and that potential is no pressure.
static void make_consistent(Context *ctx, Air *air) {
    float inertia = air->inertia;
    air->inertia = 0;
    air_drop_device(air);
    air_find_fluxes(ctx, air);
    air_project(ctx, air, 12);
    air->inertia = inertia;
}

static int iterations_of(const Air *air) {
    return 1 + 2 * air->retries;
}

static void take_step(Context *ctx, Air *air) {
    air_step_momentum(ctx, air);
    air_project(ctx, air, iterations_of(air));
    if (!air->law.is_laminar)
        air_step_turbulence(ctx, air);
}

typedef struct Change {
    const Air *air;
    float *before;
} Change;

static double sum_changes(const void *user, Stint rows) {
    const Change *change = user;
    double sum = 0;
    for (size_t r = rows.first; r < rows.end; r++) {
        float now = change->air->velocity[0][change->air->rows.items[r]];
        sum += square(now - change->before[r]);
        change->before[r] = now;
    }
    return sum;
}

// The root of the mean square of how the speed downwind differs from `before`, which then takes its values.
static float measure_change(const Context *ctx, const Air *air, float *before) {
    double sum = parallel_sum(ctx, 8192, air->rows.count, sum_changes, &(Change){air, before});
    return (float)sqrt(sum / fmax((double)air->rows.count, 1)) / air->pace;
}

static void start_again(Air *air) {
    float *const fields[] = {air->velocity[1], air->velocity[2], air->pressure};
    for (size_t k = 0; k < COUNT_OF(fields); k++)
        memset(fields[k] - air->first, 0, air->padded * sizeof(float));
    air_fill_with_inflow(air);
    air->inertia *= 3, air->retries++, air->steps = 0;
}

bool air_advance(Context *ctx, Air *air, int steps, float *change) {
    float *before = NEW(ctx, float, air->rows.count);
    if (!before)
        return false;
    if (air->steps == 0)
        make_consistent(ctx, air);
    measure_change(ctx, air, before);
    if (air->law.method == AIR_LATTICE_BOLTZMANN)
        lattice_advance(ctx, air, steps);
    else if (ctx->device)
        air_step_on_device(ctx, air, steps, iterations_of(air));
    else
        for (int step = 0; step < steps && context_running(ctx); step++)
            take_step(ctx, air);
    air->steps += (size_t)steps;
    *change = measure_change(ctx, air, before) / (float)steps;
    free(before);
    if (!(*change < WILD) && air->law.method == AIR_NAVIER_STOKES && air->retries < 2 && context_running(ctx)) {
        steps = (int)air->steps;
        start_again(air);
        return air_advance(ctx, air, steps, change);
    }
    return context_running(ctx) &&
           (*change < WILD ||
            run_failed(ctx, "the wind diverged after %zu steps; try another --spacing or --method", air->steps));
}

// The mean flow follows the lattice or a given field; the turbulence follows that.
static void find_turbulence(Context *ctx, Air *air, int steps) {
    make_consistent(ctx, air);
    for (int step = 0; step < steps && !air->law.is_laminar && context_running(ctx); step++)
        air_step_turbulence(ctx, air);
}

static bool settle_lattice(Context *ctx, Air *air, float effort) {
    enum { ROUNDS = 4 };
    float change;
    for (int round = 0; round < ROUNDS && (round == 0 || !cluster_past_deadline(ctx)); round++)
        if (!context_progress(ctx, "blowing", (double)round / ROUNDS) ||
            !air_advance(ctx, air, 1 + (int)(2.4f / ROUNDS * effort * (float)lattice_crossing(air)), &change))
            return false;
    find_turbulence(ctx, air, 1 + (int)(100 * effort));
    return context_running(ctx);
}

bool air_settle(Context *ctx, Air *air, float tolerance, float effort) {
    enum { ROUND = 10, USUAL_STEPS = 600 };
    if (air->law.method == AIR_LATTICE_BOLTZMANN)
        return settle_lattice(ctx, air, effort);
    float change = INFINITY, first = 0, most = effort * USUAL_STEPS;
    double done = 0;
    for (int steps = ROUND; change > tolerance; steps += ROUND) {
        if (!context_progress(ctx, "blowing", done) || !air_advance(ctx, air, ROUND, &change))
            return false;
        if ((float)steps >= most || cluster_past_deadline(ctx))
            break;
        first = maxf(first, change);
        done = fmin(fmax(fmax(done, (float)steps / most), logf(first / change) / logf(first / tolerance)), 1);
    }
    return true;
}

// Linear between the open cells of `from`, or between its faces if `axis` is one.
static float interpolate(const Air *from, const float *values, int axis, const int at[3], float otherwise) {
    float sum = 0, total = 0;
    for (int corner = 0; corner < 8; corner++) {
        float weight = 1;
        ptrdiff_t c = 0;
        for (int a = 0; a < 3; a++) {
            int far = corner >> a & 1, i = at[a] / 2 + far * (at[a] % 2 || a == axis ? 1 : -1);
            weight *= a == axis ? (at[a] % 2 ? 0.5f : (float)!far) : far ? 0.25f : 0.75f;
            c += i * from->stride[a];
        }
        weight = from->fluid[c] > 0 ? weight : 0;
        sum += weight * values[c], total += weight;
    }
    return total > 0 ? sum / total : otherwise;
}

static void refine(Context *ctx, const Air *coarse, Air *air) {
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c) {
            const int at[3] = {x, (int)y, z};
            for (int a = 0; a < 3; a++)
                if (at[a] > 0 && air->open[a][c] > 0)
                    air->velocity[a][c] = interpolate(coarse, coarse->velocity[a], a, at, 0);
            air->pressure[c] = interpolate(coarse, coarse->pressure, -1, at, 0);
            air->energy[c] = interpolate(coarse, coarse->energy, -1, at, air->energy[c]);
            air->dissipation[c] = interpolate(coarse, coarse->dissipation, -1, at, air->dissipation[c]);
            air->viscosity[c] = air->law.viscosity + C_MU * square(air->energy[c]) / air->dissipation[c];
        }
}

bool air_guess(Context *ctx, Air *air) {
    enum { FEWEST_LAYERS = 24 };
    if (air->law.method != AIR_NAVIER_STOKES || air->grid.size[2] < FEWEST_LAYERS)
        return true;
    AirGrid grid;
    Air coarse = {0};
    double start = ctx->progress_start, share = ctx->progress_share;
    context_begin_task(ctx, start, 0);
    bool ok = air_grid_copy(ctx, &air->grid, 2, &grid) &&
              air_open(ctx, &grid, &air->law, air->rays, air->plain, &coarse) && air_guess(ctx, &coarse) &&
              air_settle(ctx, &coarse, 1e-4f, 0.4f);
    context_begin_task(ctx, start, share);
    if (ok)
        refine(ctx, &coarse, air);
    air->guessed_steps = ((double)coarse.steps + coarse.guessed_steps) / 8;
    air_free(&coarse);
    air_grid_free(&grid);
    return ok;
}

bool air_impose(Context *ctx, Air *air, const WindField *field) {
    const AirGrid *grid = &air->grid;
    float scale = air->law.speed / maxf(field->speed, 1e-6f);
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c)
            for (int a = 0; a < 3; a++) {
                const int at[3] = {x, (int)y, z};
                Vec3 face =
                    vec3(air_grid_centre(grid, 0, x), air_grid_centre(grid, 1, at[1]), air_grid_centre(grid, 2, z));
                face = from_wind_frame(grid->downwind, sub3(face, axis_vector(a, air->width[a][at[a]] / 2)));
                if (air->open[a][c] > 0 && (at[a] > 0 || a == 0))
                    air->velocity[a][c] =
                        scale * component(to_wind_frame(grid->downwind, wind_at(field, face).velocity), a);
            }
    air_repeat_edges(ctx, air, air->velocity[0]);
    find_turbulence(ctx, air, 80);
    air->steps++;
    return context_running(ctx);
}
