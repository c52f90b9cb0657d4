// Levelling the puddle. Its cells are a floor for the run-off's ponds, on which surface tension holds the shore back.
#include "base/random.h"
#include "solvers/runoff/hollows.h"
#include "solvers/stefan/parts.h"

static const float RECEDING = 0.3f; // of the depth that wets a cell: what keeps it wet
static const double TRICKLE = 1e-3; // m of water over a cell in a step that show as a runnel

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

// Cells without a bed, which ring the grid, are the drips. Water stands at their brink as it does at a shore. A lower
// neighbour is drawn by its drop, so that runnels follow the slope and not the grid.
static void link_cell(Levelling *l, size_t c) {
    const Bed *beds = l->s->beds, *bed = &beds[c];
    const float *heights = l->drainage.heights;
    float total = 0;
    l->drainage.next[c] = isinf(bed->height) ? way_to(TO_DRIP, c) : way_to(TO_NOWHERE, 0);
    for (int side = 0; side < SURFEL_LINKS; side++) {
        l->floor.beside[c][side] = way_to(TO_NOWHERE, 0);
        if (isinf(bed->height))
            continue;
        uint32_t other = bed->beside[side];
        bool is_brink = beds[other].height < bed->height - l->s->ice->puddle.grid.spacing - SHALLOWEST_BATH;
        float sill = l->floor.sills[c][side] =
            maxf(bed->sills[side], is_brink ? bed->height + CAPILLARY_DEPTH : -INFINITY);
        l->floor.beside[c][side] = way_to(isinf(beds[other].height) ? TO_DRIP : TO_SURFEL, other);
        float drop = heights[c] - maxf(sill, heights[other]);
        if (drop > 0 && (total += drop) * random_unit(c, (uint64_t)side) <= drop)
            l->drainage.next[c] = l->floor.beside[c][side];
    }
}

// In cells, from the nearest wet one of the same layer.
static void measure_from_water(const Puddle *puddle, float *distances) {
    size_t count = voxels_count(&puddle->grid), north = voxels_stride(&puddle->grid, 1);
    size_t layer = voxels_stride(&puddle->grid, 2);
    for (size_t c = 0; c < count; c++)
        distances[c] = puddle->depth[c] > 0 ? 0 : 0.3f * (float)north;
    for (float *d = distances; d < distances + count; d += layer) {
        for (size_t c = north + 1; c < layer; c++)
            d[c] = minf(minf(d[c], minf(d[c - 1], d[c - north]) + 1), minf(d[c - north - 1], d[c - north + 1]) + 1.35f);
        for (size_t c = layer - north - 1; c-- > 0;)
            d[c] = minf(minf(d[c], minf(d[c + 1], d[c + north]) + 1), minf(d[c + north - 1], d[c + north + 1]) + 1.35f);
    }
}

// Water wets the ground more readily near its shore, most of all in a bay, and unevenly.
static void find_clings(Context *ctx, Levelling *l, float *distances) {
    const Puddle *puddle = &l->s->ice->puddle;
    const Voxels *grid = &puddle->grid;
    float unit = 100 / (float)grid->size[0], reach = 0.025f * (float)grid->size[0];
    Vec3 ring[8];
    for (int k = 0; k < 8; k++)
        ring[k] = vec3(reach * cosf(PI_F * (float)k / 4), reach * sinf(PI_F * (float)k / 4), 0);
    measure_from_water(puddle, distances);
    PARALLEL_FOR(ctx, 512)
    for (size_t c = 0; c < l->floor.count; c++) {
        float far = distances[c];
        for (int k = 0; k < 8 && far > 0 && isfinite(l->s->beds[c].height); k++)
            far += 0.25f * distances[voxels_nearest(grid, add3(voxels_place(grid, c), ring[k]))];
        l->clings[c] = CAPILLARY_DEPTH * (0.9f + 0.004f * l->s->beds[c].roughness + 0.002f * unit * far) *
                       (puddle->depth[c] > 0 ? RECEDING : 1);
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
    find_clings(ctx, l, l->drainage.heights);
    for (size_t c = 0; c < l->floor.count; c++)
        l->drainage.heights[c] = l->s->beds[c].height + puddle->frozen[c] + l->clings[c];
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
    ok = ok && (puddle->trickles || (puddle->trickles = NEW(ctx, bool, count)));
    for (size_t c = 0; ok && c < count; c++)
        puddle->trickles[c] = puddle->depth[c] == 0 && l.running[c] > TRICKLE * square(puddle->grid.spacing) &&
                              isfinite(s->beds[c].height);
    drainage_free(&l.drainage);
    pool_free(&pool);
    return ok;
}
