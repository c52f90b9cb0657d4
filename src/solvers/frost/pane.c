// A pane's arrays, and distances on it.
#include "solvers/frost/pane.h"

#include "compute/parallel.h"

bool pane_create(Context *ctx, Pane *pane, int width, int height) {
    *pane = (Pane){width, height};
    size_t cells = pane_cells(pane);
    if (!(pane->freezing = NEW(ctx, float, cells)) || !(pane->inset = NEW(ctx, float, cells)) ||
        !(pane->arrival = NEW(ctx, float, cells)) || !(pane->relief = NEW(ctx, float, cells)))
        return false;
    PARALLEL_FOR_MANY(ctx, PANE_STINT, cells)
    for (size_t c = 0; c < cells; c++)
        pane->arrival[c] = NEVER, pane->relief[c] = 0; // a page that is read first faults twice
    return true;
}

void pane_free(Pane *pane) {
    free(pane->freezing);
    free(pane->inset);
    free(pane->arrival);
    free(pane->relief);
    ARRAY_FREE(&pane->nuclei);
    *pane = (Pane){0};
}

float pane_greatest(const Context *ctx, const Pane *pane, const float *values) {
    float greatest[MOST_STINTS] = {0};
    PARALLEL_STINTS (ctx, own, PANE_STINT, pane_cells(pane)) {
        float most = 0;
        for (size_t c = own.first; c < own.end; c++)
            most = maxf(most, values[c] < NEVER ? values[c] : 0);
        greatest[own.index] = most;
    }
    for (int k = 1; k < MOST_STINTS; k++)
        greatest[0] = maxf(greatest[0], greatest[k]);
    return greatest[0];
}

static void spread_between_rows(const float *restrict behind, float *restrict row, int width) {
    for (int x = 1; x < width - 1; x++)
        row[x] = minf(minf(row[x], behind[x] + 1), minf(behind[x - 1], behind[x + 1]) + 1.4142f);
}

// A chamfer transform: one sweep down the grid, and one back.
void pane_spread_distances(const Pane *pane, float *distances) {
    int width = pane->width;
    for (int way = 1; way >= -1; way -= 2)
        for (int count = 0; count < pane->height; count++) {
            float *row = &distances[pane_cell(pane, 0, way > 0 ? count : pane->height - 1 - count)], last = 0;
            if (count)
                spread_between_rows(row - (ptrdiff_t)way * width, row, width);
            for (int x = 0; x < width; x += count && x < width - 1 ? width - 1 : 1)
                row[x] = minf(row[x], 1);
            for (int x = way > 0 ? 0 : width - 1; x >= 0 && x < width; x += way)
                row[x] = last = minf(row[x], last + 1);
        }
}
