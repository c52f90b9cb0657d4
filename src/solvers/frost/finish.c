// What follows a pattern's growth: creases, the thin ice between ridges, and granules.
#include "base/random.h"
#include "compute/parallel.h"
#include "solvers/frost/pane.h"

static const float BODY = 0.4f;     // the thin ice's thickness, against the mean of the ridges round it
static const float COVERED = 0.97f; // the share of the ice that has arrived when most of the time has passed

// Arms rise to a crease along their medial axis, as in Kim and Lin's sharpening, but by distances on the grid.
bool pane_crease(Context *ctx, Pane *pane) {
    for (size_t c = 0; c < pane_cells(pane); c++)
        pane->relief[c] = pane->arrival[c] < NEVER ? NEVER : 0;
    pane_spread_distances(pane, pane->relief);
    for (size_t c = 0; c < pane_cells(pane); c++)
        pane->relief[c] = pane->relief[c] / (pane->relief[c] + 2.5f);
    return context_running(ctx);
}

// Along rows or columns: a tent's mean of the relief, and the first arrival within its reach.
static void gather(Context *ctx, const Pane *pane, bool down, const float *const from[2], float *const to[2]) {
    enum { REACH = 3 };
    PARALLEL_FOR(ctx, 32)
    for (int y = 0; y < pane->height; y++)
        for (int x = 0; x < pane->width; x++) {
            float sum = 0, first = NEVER;
            for (int k = -REACH; k <= REACH; k++) {
                int place = (down ? y : x) + k;
                if (place < 0 || place >= (down ? pane->height : pane->width))
                    continue;
                size_t cell = down ? pane_cell(pane, x, place) : pane_cell(pane, place, y);
                sum += from[0][cell] * (float)(REACH + 1 - abs(k));
                first = minf(first, from[1][cell] + 0.004f * (float)abs(k));
            }
            to[0][pane_cell(pane, x, y)] = sum / square(REACH + 1), to[1][pane_cell(pane, x, y)] = first;
        }
}

// The last stragglers are hurried, so that they do not set the pace of all.
static void scale_arrivals(const Context *ctx, Pane *pane) {
    enum { BINS = 1024 };
    uint32_t shares[MOST_STINTS][BINS + 1] = {0};
    size_t counts[BINS + 1] = {0}, frozen = 0, bin = 0;
    float last = maxf(pane_greatest(ctx, pane, pane->arrival), 1e-6f);
    PARALLEL_STINTS (ctx, own, PANE_STINT, pane_cells(pane))
        for (size_t c = own.first; c < own.end; c++)
            if (pane->arrival[c] < NEVER)
                shares[own.index][(size_t)(pane->arrival[c] / last * BINS)]++;
    for (int k = 0; k < MOST_STINTS; k++)
        for (int b = 0; b <= BINS; b++)
            counts[b] += shares[k][b], frozen += shares[k][b];
    for (size_t sum = counts[0]; (float)sum < COVERED * (float)frozen;)
        sum += counts[++bin];
    float most = last * (float)(bin + 1) / BINS;
    PARALLEL_FOR_MANY(ctx, PANE_STINT, pane_cells(pane))
    for (size_t c = 0; c < pane_cells(pane); c++) {
        float share = pane->arrival[c] / most;
        if (pane->arrival[c] < NEVER)
            pane->arrival[c] = share < 1 ? 0.9f * share : 1 - 0.1f / share;
    }
}

// They crowd along the edge, and are scattered thinly over the rest.
static void add_granule(Pane *pane, int x, int y) {
    size_t cell = pane_cell(pane, x, y);
    uint64_t key = random_key(pane->key + 2, cell);
    float width = pane->habit.granules * pane->habit.length, crowding = 0;
    if (pane->inset[cell] < 3 * width) {
        Vec3 at = vec3((float)x / (3 * width), (float)y / (3 * width), 0.5f);
        width *= 1 + 0.9f * noise3(pane->key, at) + 0.5f * noise3(pane->key, scale3(at, 3.1f));
        crowding = expf(-square(pane->inset[cell] / maxf(width, 1e-3f)));
    }
    float luck = random_unit(key, 0), height = 0.3f * crowding;
    if (luck < 0.45f * crowding + (width > 0 ? 0.004f : 0))
        height += 0.15f + 0.55f * square(random_unit(key, 1));
    if (height < 0.02f)
        return;
    pane->relief[cell] = maxf(pane->relief[cell], height) + 0.3f * minf(pane->relief[cell], height);
    pane->arrival[cell] = minf(pane->arrival[cell], crowding > 0.05f ? (1.05f - crowding) * 0.4f * (0.3f + luck)
                                                                     : 0.1f + 0.9f * random_unit(key, 2));
}

bool pane_finish(Context *ctx, Pane *pane) {
    Pool pool = {ctx};
    float *across[2], *round[2];
    for (int k = 0; k < 2; k++)
        across[k] = POOL_NEW(&pool, float, pane_cells(pane)), round[k] = POOL_NEW(&pool, float, pane_cells(pane));
    if (!pool.failed) {
        scale_arrivals(ctx, pane);
        gather(ctx, pane, false, (const float *const[]){pane->relief, pane->arrival}, across);
        gather(ctx, pane, true, (const float *const[]){across[0], across[1]}, round);
        PARALLEL_FOR(ctx, 32)
        for (int y = 0; y < pane->height; y++)
            for (int x = 0; x < pane->width; x++) {
                size_t c = pane_cell(pane, x, y);
                if (pane->freezing[c] <= 0)
                    continue;
                float body = BODY * round[0][c] * smoothstep(0.03f, 0.2f, round[0][c]);
                pane->relief[c] += body * (1 - pane->relief[c]);
                if (body > 0 && pane->arrival[c] == NEVER)
                    pane->arrival[c] = minf(round[1][c], 1);
                add_granule(pane, x, y);
                pane->relief[c] = minf(pane->relief[c], 1);
            }
    }
    pool_free(&pool);
    return context_running(ctx);
}
