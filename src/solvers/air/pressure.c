// The projection that frees the flow of divergence.
//
// Each face's false time step is in proportion to the distance across it. The steady flow does not depend on that, and
// it leaves the equation far less lopsided in flat cells.
#include <string.h>

#include "solvers/air/parts.h"

static PoissonRow row_of(const Air *air, const int32_t at[3], const uint32_t *numbers) {
    ptrdiff_t cell = air_cell(air, at[0], at[1], at[2]);
    PoissonRow row = {0};
    for (int k = 0; k < 6; k++) {
        int a = k / 2, b = (a + 1) % 3, c = (a + 2) % 3;
        ptrdiff_t other = cell + (k % 2 ? 1 : -1) * air->stride[a];
        float weight =
            air->open[a][k % 2 ? other : cell] * air->width[b][at[b]] * air->width[c][at[c]] / mean_face(air);
        bool is_inner = weight > 0 && air->fluid[other] > 0;
        row.next[k] = numbers[is_inner ? other : cell];
        row.weights[k] = is_inner ? weight : 0;
        row.diagonal += is_inner || (k == 1 && at[0] + 1 == air->grid.size[0]) ? weight : 0; // the outlet's is 0
    }
    return row;
}

bool air_prepare_pressure(Context *ctx, Air *air) {
    size_t cells = air_grid_cells(&air->grid), evens = 0;
    uint32_t *block = NEW(ctx, uint32_t, air->padded), *numbers = block ? block + air->first : NULL;
    PoissonLevel *level = air->poisson.levels;
    bool ok = block && ARRAY_RESERVE(ctx, &air->rows, cells) && poisson_resize(ctx, &air->poisson, cells, 0);
    air->rows.count = 0;
    for (int odd = 0; ok && odd < 2; odd++) {
        evens = air->rows.count;
        for (int z = 0; z < air->grid.size[2]; z++)
            FOR_CELLS_IN (air, z, x, y, c)
                if (((x + y + z) & 1) == odd && air->fluid[c] > 0) {
                    numbers[c] = (uint32_t)air->rows.count;
                    level->cells.items[air->rows.count] = (PoissonCell){{x, (int32_t)y, z}};
                    air->rows.items[air->rows.count++] = c;
                }
    }
    ok = ok && poisson_resize(ctx, &air->poisson, air->rows.count, evens);
    PARALLEL_FOR_MANY(ctx, 4096, air->rows.count)
    for (size_t r = 0; r < (ok ? air->rows.count : 0); r++)
        level->rows.items[r] = row_of(air, level->cells.items[r].at, numbers);
    free(block);
    return ok && poisson_prepare(ctx, &air->poisson);
}

void air_project(Context *ctx, Air *air, int iterations) {
    const ptrdiff_t *cells = air->rows.items, *s = air->stride;
    float *potential = air->next[0];
    PARALLEL_FOR_MANY(ctx, 4096, air->rows.count)
    for (size_t r = 0; r < air->rows.count; r++) {
        const int32_t *at = air->poisson.levels->cells.items[r].at;
        air->source[r] = take_gain(air, cells[r], at[0], at[1], at[2]);
    }
    air->poisson.most_iterations = iterations;
    poisson_solve(ctx, &air->poisson, air->source, air->solution, 1e-3f, NULL, NULL);
    FOR_LAYERS (ctx, air, z)
        memset(potential + air_cell(air, 0, 0, z), 0, (size_t)(air->grid.size[0] * s[0]) * sizeof *potential);
    PARALLEL_FOR_MANY(ctx, 4096, air->rows.count)
    for (size_t r = 0; r < air->rows.count; r++)
        potential[cells[r]] = air->solution[r];
    FOR_LAYERS (ctx, air, z) {
        PICK_KERNEL(air_sweep_correction, air->isa)(air, z);
        for (int y = 0; y < air->grid.size[1]; y++)
            correct_outflow(air, air_cell(air, air->grid.size[0], y, z)),
                find_outflow(air, air_cell(air, air->grid.size[0], y, z), y, z);
    }
}
