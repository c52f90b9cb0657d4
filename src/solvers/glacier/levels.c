// Coarsening beds and ice, and refining ice without making or losing any.
#include "solvers/glacier/levels.h"

#include "compute/parallel.h"

enum { GRAIN = 8000 };

Relief level_shape(const Relief *bed, int level) {
    int side = 1 << level;
    float middle = 0.5f * (float)(side - 1);
    return (Relief){(bed->width + side - 1) >> level, (bed->height + side - 1) >> level,
                    relief_to_world(bed, vec2(middle, middle)), scale2(bed->across, (float)side),
                    scale2(bed->down, (float)side)};
}

// The cells of the finer grid that make up a coarse one and are no voids.
static int children_of(const Relief *fine, size_t parent, size_t children[4]) {
    size_t width = (size_t)fine->width, half = (width + 1) / 2, column = parent % half * 2, row = parent / half * 2;
    int count = 0;
    for (size_t y = row; y < row + 2 && y < (size_t)fine->height; y++)
        for (size_t x = column; x < column + 2 && x < width; x++)
            if (!isnan(fine->ground[y * width + x]))
                children[count++] = y * width + x;
    return count;
}

static float *halve(Context *ctx, const Relief *fine, const Relief *coarse, const float *values) {
    float *means = NEW(ctx, float, relief_cells(coarse));
    size_t cells = means ? relief_cells(coarse) : 0;
    PARALLEL_FOR_MANY(ctx, GRAIN, cells)
    for (size_t i = 0; i < cells; i++) {
        size_t children[4];
        int count = children_of(fine, i, children);
        for (int k = 0; k < count; k++)
            means[i] += values[children[k]];
        means[i] = count ? means[i] / (float)count : NAN;
    }
    return means;
}

bool levels_open(Context *ctx, const Relief *bed, int count, Levels *levels) {
    *levels = (Levels){{*bed}, 1};
    for (; levels->count < count; levels->count++) {
        Relief *coarse = &levels->beds[levels->count];
        *coarse = level_shape(bed, levels->count);
        if (!(coarse->ground = halve(ctx, coarse - 1, coarse, coarse[-1].ground)))
            return false;
    }
    return true;
}

void levels_free(Levels *levels) {
    while (levels->count > 1)
        relief_free(&levels->beds[--levels->count]);
}

float *levels_mean(Context *ctx, const Levels *levels, const float *values, int level) {
    float *means = level ? NULL : memory_copy(ctx, values, relief_cells(levels->beds), sizeof *values);
    for (int k = 0; k < level && values; k++) {
        float *coarser = halve(ctx, &levels->beds[k], &levels->beds[k + 1], values);
        free(means);
        values = means = coarser;
    }
    return means;
}

static void gather_ice(const Relief *fine, const Relief *coarse, const double *from, double *to) {
    for (size_t i = 0; i < relief_cells(coarse); i++) {
        size_t children[4];
        for (int k = children_of(fine, i, children) - 1; k >= 0; k--)
            to[i] += from[children[k]] / 4;
    }
}

// Fills a coarse cell's children up to the interpolated surface. Returns by how much that misses their mean thickness.
static float fill_children(const Relief *fine, const Relief *coarse, const float *surface, size_t parent, double wanted,
                           double *to) {
    size_t children[4];
    int count = children_of(fine, parent, children);
    double sum = 0;
    for (int k = 0; k < count; k++) {
        float level = relief_sample(coarse, surface, level_place(relief_place(fine, children[k]), 1));
        sum += to[children[k]] = maxf(level - fine->ground[children[k]], 0);
    }
    for (int k = 0; k < count; k++)
        to[children[k]] = sum > 0 ? 4 * wanted * to[children[k]] / sum : 4 * wanted / count;
    return count ? (float)(wanted - sum / count) : 0;
}

// The coarse surface is raised or lowered until little is left for the scaling to mend, since that leaves steps.
static void spread_ice(Context *ctx, const Relief *fine, const Relief *coarse, const double *from, double *to) {
    size_t cells = relief_cells(coarse);
    Pool pool = {ctx};
    float *surface = POOL_NEW(&pool, float, cells), *missing = POOL_NEW(&pool, float, cells);
    for (int round = 0; round < 5 && context_running(ctx); round++) {
        for (size_t i = 0; i < cells; i++)
            surface[i] = round ? surface[i] + missing[i] : coarse->ground[i] + (float)from[i];
        PARALLEL_FOR_MANY(ctx, GRAIN, cells)
        for (size_t i = 0; i < cells; i++)
            missing[i] = from[i] > 0 ? fill_children(fine, coarse, surface, i, from[i], to) : 0;
    }
    pool_free(&pool);
}

double *levels_move_ice(Context *ctx, const Levels *levels, const double *thickness, int from, int to) {
    double *moved = from == to ? memory_copy(ctx, thickness, relief_cells(&levels->beds[to]), sizeof *moved) : NULL;
    for (int way = to > from ? 1 : -1; from != to && context_running(ctx); from += way) {
        const Relief *here = &levels->beds[from], *there = here + way;
        double *next = NEW(ctx, double, relief_cells(there));
        if (next && way > 0)
            gather_ice(here, there, thickness, next);
        else if (next)
            spread_ice(ctx, there, here, thickness, next);
        free(moved);
        thickness = moved = next;
    }
    if (context_running(ctx))
        return moved;
    free(moved);
    return NULL;
}

// A first-order recursive filter, there and back: its cost does not depend on its reach.
static void smear(float *values, size_t count, size_t stride, size_t lanes, float kept) {
    for (int back = 0; back < 2; back++)
        for (size_t k = 1; k < count; k++) {
            float *to = values + (back ? count - 1 - k : k) * stride;
            const float *from = back ? to + stride : to - stride;
            for (size_t lane = 0; lane < lanes; lane++) {
                float value = lerpf(to[lane], from[lane], kept);
                to[lane] = fabsf(value) > 1e-20f ? value : 0; // denormal numbers are slow
            }
        }
}

// Two such filters have a variance of 4 k / (1 - k)^2 cells squared.
static float share_kept(float cells) {
    float root = (sqrtf(1 + cells * cells) - 1) / maxf(cells, 1e-6f);
    return root * root;
}

void relief_blur(Context *ctx, const Relief *relief, float deviation, float *values) {
    enum { STRIP = 64 };
    size_t width = (size_t)relief->width, height = (size_t)relief->height;
    Vec2 cell = relief_cell_size(relief);
    PARALLEL_FOR_MANY(ctx, GRAIN, width * height)
    for (size_t y = 0; y < height; y++)
        for (int pass = 0; pass < 2; pass++)
            smear(values + y * width, width, 1, 1, share_kept(deviation / cell.x));
    PARALLEL_FOR_MANY(ctx, GRAIN, width * height)
    for (size_t x = 0; x < width; x += STRIP)
        for (int pass = 0; pass < 2; pass++)
            smear(values + x, height, width, width - x < STRIP ? width - x : STRIP, share_kept(deviation / cell.y));
}
