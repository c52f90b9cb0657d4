// Launching the kernels of multigrid.cl.
#include "numerics/poisson_device.h"

#include "numerics/cycle_physics.h"

DECLARE_SOURCE(multigrid_cl);
enum { MOST_COARSE_ROWS = 2048 }; // of a level that one work group takes

PoissonDevice poisson_send(Stock *stock, const Poisson *poisson) {
    LevelSpan spans[MOST_POISSON_LEVELS];
    size_t all = 0, count = poisson->levels->rows.count;
    for (int l = 0; l < poisson->depth; all += spans[l++].count)
        spans[l] =
            (LevelSpan){(uint32_t)all, (uint32_t)poisson->levels[l].rows.count, (uint32_t)poisson->levels[l].evens};
    PoissonDevice d = {poisson};
    d.levels = BUFFER_TWIN(stock, spans, (size_t)poisson->depth);
    d.rows = buffer_new(stock, all, sizeof(PoissonRow)), d.parents = buffer_new(stock, all, sizeof(uint32_t));
    d.children = buffer_new(stock, all, 4 * sizeof(uint32_t));
    d.b = d.given = buffer_new(stock, all, sizeof(float)), d.found = buffer_new(stock, all, sizeof(float));
    d.x = buffer_new(stock, count, sizeof(float)), d.way = buffer_new(stock, count, sizeof(float));
    d.parts = buffer_new(stock, DOT_PARTS, sizeof(float)), d.sums = buffer_new(stock, SUMS, sizeof(float));
    for (int l = 0; l < poisson->depth; l++) {
        const PoissonLevel *level = &poisson->levels[l];
        buffer_write(d.rows, spans[l].first, spans[l].count, level->rows.items);
        buffer_write(d.parents, spans[l].first, l + 1 < poisson->depth ? spans[l].count : 0, level->parents.items);
        buffer_write(d.children, spans[l].first, l ? spans[l].count : 0, level->children.items);
    }
    return d;
}

#define LEVELS(d)                                                                                                      \
    ON((d)->levels), BY((d)->poisson->depth), ON((d)->rows), ON((d)->parents), ON((d)->children), ON((d)->given),      \
        ON((d)->found)

static void pass_over_level(Context *ctx, const PoissonDevice *d, int l, int first_pass) {
    const PoissonLevel *level = &d->poisson->levels[l];
    for (int pass = first_pass; pass < first_pass + CYCLE_PASSES / 2; pass++) {
        size_t items = pass == PASS_START                           ? level->rows.count
                       : pass == PASS_RESTRICT                      ? level[1].rows.count
                       : pass == PASS_CORRECT || pass == PASS_EVENS ? level->evens
                                                                    : level->rows.count - level->evens;
        LAUNCH(ctx, multigrid_cl, "fine_pass", range_of_line(items), LEVELS(d), BY(l), BY(pass));
    }
}

static void cycle(Context *ctx, const PoissonDevice *d) {
    int l = 0;
    for (; l + 1 < d->poisson->depth && d->poisson->levels[l].rows.count > MOST_COARSE_ROWS; l++)
        pass_over_level(ctx, d, l, PASS_START);
    LAUNCH(ctx, multigrid_cl, "coarse_cycle", range_of_line(GROUP), LEVELS(d), BY(l));
    while (l-- > 0)
        pass_over_level(ctx, d, l, PASS_CORRECT);
}

static void dot(Context *ctx, const PoissonDevice *d, Buffer *a, Buffer *b, int which) {
    const uint32_t count = (uint32_t)d->poisson->levels->rows.count;
    LAUNCH(ctx, multigrid_cl, "dot_parts", range_of_line((size_t)DOT_PARTS * GROUP), ON(a), ON(b), BY(count),
           ON(d->parts));
    LAUNCH(ctx, multigrid_cl, "dot_finish", ((Range){{1, 1, 1}, {1, 1, 1}}), ON(d->parts), ON(d->sums), BY(which));
}

void poisson_solve_on_device(Context *ctx, const PoissonDevice *d, int iterations) {
    const uint32_t count = (uint32_t)d->poisson->levels->rows.count;
    const Range rows = range_of_line(count);
    buffer_clear(d->x), buffer_clear(d->sums);
    for (int k = 0; k < iterations; k++) {
        cycle(ctx, d);
        dot(ctx, d, d->b, d->found, SUM_SIZE);
        LAUNCH(ctx, multigrid_cl, "turn_way", rows, ON(d->found), ON(d->way), ON(d->sums), BY(count));
        LAUNCH(ctx, multigrid_cl, "multiply", rows, ON(d->rows), ON(d->way), ON(d->found), BY(count));
        dot(ctx, d, d->way, d->found, SUM_CURVATURE);
        LAUNCH(ctx, multigrid_cl, "go_along", rows, ON(d->way), ON(d->found), ON(d->x), ON(d->b), ON(d->sums),
               BY(count));
    }
}
