// The levels of the multigrid, its cycle of red-black Gauss-Seidel sweeps, and the conjugate gradients round it.
#include "numerics/poisson.h"

#include <string.h>

#include "compute/parallel.h"

enum { CHUNK = 1024, MOST_ITERATIONS = 100 };
static const float LEAK = 1e-3f; // on the diagonal of a sealed region

static bool resize(Context *ctx, PoissonLevel *level, size_t count) {
    level->rows.count = count;
    return ARRAY_RESERVE(ctx, &level->rows, count + 1) && ARRAY_RESERVE(ctx, &level->cells, count + 1) &&
           ARRAY_RESERVE(ctx, &level->parents, count + 1) && ARRAY_RESERVE(ctx, &level->work, 2 * count + 1);
}

bool poisson_resize(Context *ctx, Poisson *poisson, size_t count, size_t evens) {
    poisson->levels[0].evens = evens;
    return resize(ctx, poisson->levels, count);
}

static float excess(const PoissonRow *row) {
    const float *w = row->weights;
    return row->diagonal - (w[0] + w[1] + w[2] + w[3] + w[4] + w[5]);
}

static void unseal(Context *ctx, Poisson *poisson) {
    PoissonLevel *level = poisson->levels;
    size_t count = level->rows.count, end = 0;
    if (!ARRAY_RESERVE(ctx, &poisson->queue, count + 1) || !ARRAY_RESERVE(ctx, &poisson->held, count + 1))
        return;
    uint32_t *queue = poisson->queue.items;
    bool *held = poisson->held.items;
    for (uint32_t r = 0; r < count; r++)
        if ((held[r] = excess(&level->rows.items[r]) > 1e-4f * level->rows.items[r].diagonal))
            queue[end++] = r;
    for (size_t head = 0; head < end && end < count; head++)
        for (int k = 0; k < 6; k++) {
            uint32_t next = level->rows.items[queue[head]].next[k];
            queue[end] = next, end += !held[next], held[next] = true;
        }
    for (size_t r = 0; r < count && end < count; r++)
        level->rows.items[r].diagonal += held[r] ? 0 : LEAK;
}

// Numbers the coarse cells, even ones first.
static bool find_parents(Context *ctx, Poisson *poisson, PoissonLevel *fine, PoissonLevel *coarse) {
    size_t count = fine->rows.count, size = 16, made = 0;
    while (size < 2 * count)
        size *= 2;
    if (!ARRAY_RESERVE(ctx, &poisson->table, size) || !ARRAY_RESERVE(ctx, &coarse->cells, count + 1))
        return false;
    uint32_t *table = memset(poisson->table.items, 0xff, size * sizeof *table);
    for (int odd = 0; odd < 2; odd++) {
        coarse->evens = made;
        for (size_t r = 0; r < count; r++) {
            const int32_t *at = fine->cells.items[r].at;
            PoissonCell cell = {{at[0] >> 1, at[1] >> 1, at[2] >> 1}};
            if (((cell.at[0] + cell.at[1] + cell.at[2]) & 1) != odd)
                continue;
            // Eight cells of a row share a line of the cache.
            uint64_t row = (uint64_t)(cell.at[0] >> 3) << 42 ^ (uint64_t)cell.at[1] << 21 ^ (uint64_t)cell.at[2];
            size_t slot = (size_t)(row * 0x9e3779b97f4a7c15u >> 32 ^ row >> 42) * 8 + (size_t)(cell.at[0] & 7);
            while (table[slot &= size - 1] != NO_INDEX &&
                   memcmp(&coarse->cells.items[table[slot]], &cell, sizeof cell) != 0)
                slot++;
            if (table[slot] == NO_INDEX)
                coarse->cells.items[table[slot] = (uint32_t)made++] = cell;
            fine->parents.items[r] = table[slot];
        }
    }
    return resize(ctx, coarse, made) && ARRAY_RESERVE(ctx, &coarse->children, 4 * made);
}

// Each part sums the rows of a run of coarse cells, always in their order.
static void sum_part(const PoissonLevel *fine, PoissonLevel *coarse, const Stint own[2]) {
    for (const Stint *run = own; run < own + 2; run++) {
        memset(coarse->children.items + 4 * run->first, 0xff, 4 * sizeof(uint32_t) * (run->end - run->first));
        for (uint32_t r = (uint32_t)run->first; r < run->end; r++)
            coarse->rows.items[r] = (PoissonRow){{r, r, r, r, r, r}};
    }
    for (uint32_t r = 0; r < fine->rows.count; r++) {
        uint32_t parent = fine->parents.items[r];
        if (!stint_has(own[parent >= coarse->evens], parent))
            continue;
        const PoissonRow *row = &fine->rows.items[r];
        const int32_t *at = fine->cells.items[r].at;
        PoissonRow *sum = &coarse->rows.items[parent];
        sum->diagonal += maxf(excess(row), 0);
        for (int axis = 0; axis < 3; axis++) {
            int k = 2 * axis + (at[axis] & 1);
            if (row->next[k] != r)
                sum->next[k] = fine->parents.items[row->next[k]];
            sum->weights[k] += row->weights[k], sum->diagonal += row->weights[k];
        }
        if (r < fine->evens)
            coarse->children.items[4 * parent + (at[0] & 1) + 2 * (at[1] & 1)] = r;
    }
}

static void sum_rows(Context *ctx, const PoissonLevel *fine, PoissonLevel *coarse) {
    PARALLEL_STINTS (ctx, own, CHUNK / 2, coarse->rows.count)
        sum_part(fine, coarse,
                 (Stint[]){poisson_run(coarse, 0, own, coarse->rows.count),
                           poisson_run(coarse, 1, own, coarse->rows.count)});
}

static void find_levels(Context *ctx, Poisson *poisson) {
    for (poisson->depth = 1; poisson->depth < MOST_POISSON_LEVELS; poisson->depth++) {
        PoissonLevel *fine = &poisson->levels[poisson->depth - 1];
        if (fine->rows.count <= 8 || !find_parents(ctx, poisson, fine, fine + 1))
            break;
    }
}

bool poisson_prepare(Context *ctx, Poisson *poisson) {
    PARALLEL_FOR_MANY(ctx, CHUNK, poisson->levels->rows.count)
    for (int job = 0; job < 2; job++) // the one reads only rows, and the other only cells
        (job ? unseal : find_levels)(ctx, poisson);
    if (ctx->status != STATUS_OK)
        return false;
    for (int l = 1; l < poisson->depth; l++)
        sum_rows(ctx, &poisson->levels[l - 1], &poisson->levels[l]);
    return true;
}

static void sweep(Context *ctx, const PoissonLevel *level, size_t first, size_t end, const float *b, float *x) {
    PARALLEL_FOR_MANY(ctx, CHUNK, end - first)
    for (size_t r = first; r < end; r++)
        x[r] = poisson_relaxed(&level->rows.items[r], b[r], poisson_neighbours(&level->rows.items[r], x));
}

static void descend(Context *ctx, const PoissonLevel *level, bool last, const float *b, float *x) {
    FOR_POISSON_ROWS (ctx, level, 2 * CHUNK, r)
        x[r] = odd ? 0 : poisson_relaxed(&level->rows.items[r], b[r], 0);
    sweep(ctx, level, level->evens, level->rows.count, b, x);
    if (last)
        return;
    const PoissonLevel *coarse = level + 1;
    FOR_POISSON_ROWS (ctx, coarse, CHUNK / 4, r)
        coarse->work.items[r] = poisson_restricted(level->rows.items, coarse->children.items + 4 * r, x);
}

static void ascend(Context *ctx, const PoissonLevel *level, bool last, const float *b, float *x) {
    if (!last) {
        const float *correction = level[1].work.items + level[1].rows.count;
        PARALLEL_FOR_MANY(ctx, 2 * CHUNK, level->evens)
        for (size_t r = 0; r < level->evens; r++)
            x[r] += OVERCORRECTION * correction[level->parents.items[r]];
        sweep(ctx, level, level->evens, level->rows.count, b, x);
    }
    sweep(ctx, level, 0, level->evens, b, x);
}

static void cycle(Context *ctx, const Poisson *poisson, const float *b, float *x) {
    for (int step = 0; step < 2 * poisson->depth; step++) {
        int l = step < poisson->depth ? step : 2 * poisson->depth - 1 - step;
        const PoissonLevel *level = &poisson->levels[l];
        (step < poisson->depth ? descend : ascend)(ctx, level, l == poisson->depth - 1, l ? level->work.items : b,
                                                   l ? level->work.items + level->rows.count : x);
    }
}

typedef struct Dot {
    const PoissonLevel *level;
    const float *a, *b;
} Dot;

static double dot_of_run(const Dot *dot, Stint run) {
    const float *a = dot->a + run.first, *b = dot->b + run.first;
    size_t count = run.end - run.first;
    double sums[8] = {0};
    size_t whole = count / 8 * 8;
    for (size_t i = 0; i < whole; i += 8)
        for (size_t k = 0; k < 8; k++)
            sums[k] += a[i + k] * b[i + k];
    for (size_t i = whole; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

static double dot_of_part(const void *user, Stint part) {
    const Dot *dot = user;
    Stint share = {(size_t)part.index, (size_t)part.index + 1};
    return dot_of_run(dot, poisson_run(dot->level, 0, share, MOST_STINTS)) +
           dot_of_run(dot, poisson_run(dot->level, 1, share, MOST_STINTS));
}

static double dot(Context *ctx, const PoissonLevel *level, const float *a, const float *b) {
    return parallel_sum(ctx, 2 * CHUNK, level->rows.count, dot_of_part, &(Dot){level, a, b});
}

void poisson_solve(Context *ctx, Poisson *poisson, float *b, float *x, float tolerance, PoissonExtra *extra,
                   void *user) {
    const PoissonLevel *level = poisson->levels;
    size_t count = level->rows.count;
    float *way = level->work.items, *image = way + count;
    double left = dot(ctx, level, b, b), enough = fmax(left * tolerance * tolerance, 1e-24), last = INFINITY;
    int most = poisson->most_iterations ? poisson->most_iterations : MOST_ITERATIONS, k = 0;
    for (; k < most && left > enough; k++, poisson->iterations++) {
        cycle(ctx, poisson, b, k ? image : way);
        double size = dot(ctx, level, b, k ? image : way);
        float kept = (float)(size / last);
        if (k) {
            FOR_POISSON_ROWS (ctx, level, 2 * CHUNK, r)
                way[r] = image[r] + kept * way[r];
        }
        FOR_POISSON_ROWS (ctx, level, CHUNK, r)
            image[r] = level->rows.items[r].diagonal * way[r] - poisson_neighbours(&level->rows.items[r], way);
        if (extra)
            extra(user, way, image);
        double curvature = dot(ctx, level, way, image);
        if (!(curvature > 0 && size > 0))
            break;
        float length = (float)(size / curvature);
        FOR_POISSON_ROWS (ctx, level, 2 * CHUNK, r)
            x[r] = (k ? x[r] : 0) + length * way[r], b[r] -= length * image[r];
        last = size, left = k + 1 < most ? dot(ctx, level, b, b) : 0;
    }
    if (!k)
        parallel_fill(ctx, x, 0, count * sizeof *x);
}

void poisson_free(Poisson *poisson) {
    for (PoissonLevel *level = poisson->levels; level < poisson->levels + MOST_POISSON_LEVELS; level++) {
        ARRAY_FREE(&level->rows);
        ARRAY_FREE(&level->cells);
        ARRAY_FREE(&level->parents);
        ARRAY_FREE(&level->children);
        ARRAY_FREE(&level->work);
    }
    ARRAY_FREE(&poisson->table);
    ARRAY_FREE(&poisson->queue);
    ARRAY_FREE(&poisson->held);
}
