// Levelling the puddle. Its cells are a floor for the run-off's ponds, on which surface tension holds the shore back.
#include "solvers/runoff/hollows.h"
#include "solvers/stefan/parts.h"

static const float RECEDING = 0.3f; // of the depth that wets a cell: what keeps it wet

typedef struct Levelling {
    const Stefan *s;
    Floor floor;
    Drainage drainage;
    float *clings;   // by cell
    double *running; // m3, likewise
    Holding *holdings;
} Levelling;

static BedShape shape_of(const void *levelling, uint32_t cell) {
    const Levelling *l = levelling;
    return (BedShape){square(l->s->ice->puddle.grid.spacing), l->clings[cell]};
}

// Cells without a bed, which ring the grid, are the drips. Water stands at their brink as it does at a shore.
static void link_cell(Levelling *l, size_t c) {
    const Bed *beds = l->s->beds;
    const float *heights = l->drainage.heights;
    bool is_drip = isinf(beds[c].height);
    float lowest = heights[c];
    l->drainage.next[c] = is_drip ? way_to(TO_DRIP, c) : way_to(TO_NOWHERE, 0);
    for (int side = 0; side < SURFEL_LINKS; side++) {
        l->floor.beside[c][side] = way_to(TO_NOWHERE, 0);
        if (is_drip)
            continue;
        size_t other = voxels_beside(&l->s->ice->puddle.grid, c, side);
        float wall = beds[side & 1 ? c : other].sills[side >> 1];
        bool is_brink = isinf(beds[other].height);
        float sill = l->floor.sills[c][side] = is_brink                                          ? wall + beds[c].cling
                                               : wall > maxf(beds[c].height, beds[other].height) ? wall
                                                                                                 : -INFINITY;
        l->floor.beside[c][side] = way_to(is_brink ? TO_DRIP : TO_SURFEL, other);
        if (maxf(sill, heights[other]) < lowest)
            lowest = maxf(sill, heights[other]), l->drainage.next[c] = l->floor.beside[c][side];
    }
}

static void pass_on(Levelling *l, uint32_t way, double volume) {
    if (way_kind(way) == TO_POND)
        l->holdings[way_index(way)].liquid += volume;
    else if (way_kind(way) == TO_SURFEL)
        l->running[way] += volume;
    else if (way_kind(way) == TO_DRIP)
        l->s->ice->puddle.depth[way_index(way)] += (float)(volume / square(l->s->ice->puddle.grid.spacing));
}

static void fill(Levelling *l, const Pond *pond) {
    const Drainage *drainage = &l->drainage;
    pass_on(l, pond->outlet, pond_fill(drainage, pond, l->holdings));
    for (uint32_t h = pond->first; h < pond->end; h++) {
        if (!l->holdings[h].is_body)
            continue;
        const Hollow *hollow = &drainage->hollows.items[h];
        Waterline line = hollow_waterline(drainage, &l->floor, hollow, l->holdings[h].liquid);
        for (const uint32_t *c = drainage->beds.items + hollow->first; c < drainage->beds.items + line.end; c++)
            l->s->ice->puddle.depth[*c] = (float)fmax(line.level - (drainage->heights[*c] - l->clings[*c]), 0);
    }
}

static bool find_ponds(Context *ctx, Levelling *l) {
    const Puddle *puddle = &l->s->ice->puddle;
    for (size_t c = 0; c < l->floor.count; c++) {
        l->clings[c] = l->s->beds[c].cling * (puddle->depth[c] > 0 ? RECEDING : 1);
        l->drainage.heights[c] = l->s->beds[c].height + puddle->frozen[c] + l->clings[c];
    }
    PARALLEL_FOR(ctx, 8192)
    for (size_t c = 0; c < l->floor.count; c++)
        link_cell(l, c);
    return floor_find_ponds(ctx, &l->floor, &l->drainage) && drainage_find_order(ctx, &l->drainage, l->floor.count);
}

bool puddle_level_out(Context *ctx, Stefan *s) {
    Puddle *puddle = &s->ice->puddle;
    size_t count = voxels_count(&puddle->grid);
    Pool pool = {ctx};
    Levelling l = {s,
                   {count, shape_of, &l, pool_new(&pool, count, sizeof *l.floor.beside),
                    pool_new(&pool, count, sizeof *l.floor.sills)},
                   {NEW(ctx, float, count), NEW(ctx, uint32_t, count)},
                   POOL_NEW(&pool, float, count),
                   POOL_NEW(&pool, double, count)};
    bool ok = context_running(ctx) && find_ponds(ctx, &l) &&
              (l.holdings = POOL_NEW(&pool, Holding, l.drainage.hollows.count)) != NULL;
    for (size_t c = 0; ok && c < count; c++)
        l.running[c] = puddle->depth[c] * square(puddle->grid.spacing), puddle->depth[c] = 0;
    for (const uint32_t *way = l.drainage.order.items; ok && way < l.drainage.order.items + l.drainage.order.count;
         way++)
        if (way_kind(*way) == TO_POND)
            fill(&l, &l.drainage.ponds.items[way_index(*way)]);
        else
            pass_on(&l, l.drainage.next[*way], l.running[*way]);
    drainage_free(&l.drainage);
    pool_free(&pool);
    return ok;
}
