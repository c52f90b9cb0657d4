// Fearing's stability test: snow steeper than its angle of repose moves to lower neighbours.
//
// Links exist only where no obstacle stands between two sites, so that part of the obstacle test is
// made once, in advance. A neighbour that has filled up to a ceiling blocks the flow too.
#include "compute/cluster.h"
#include "compute/sort.h"
#include "solvers/cover/pack.h"

enum { MOST_NEIGHBOURS = 48 };
static const double COHESION = 1.4; // how much higher than the snowfall builds it a free face can stand

typedef struct Slide {
    Pack *pack;
    double *depth;
    float *base;              // the ground, plus the shoulder that cohesion does without
    double tangent, steepest; // of the angle of repose, and of the steepest face with sites
    bool *queued;
    Indices next;
} Slide;

typedef struct Neighbours {
    uint32_t sites[MOST_NEIGHBOURS];
    int count;
} Neighbours;

// The linked sites, and those diagonally across a corner that is linked all round.
static void find_neighbours(const Sites *sites, uint32_t site, Neighbours *around) {
    around->count = 0;
    FOR_LINKS (sites, l, site) {
        const Link *link = &sites->links[l];
        if (link->to == NO_INDEX || around->count + 2 > MOST_NEIGHBOURS)
            continue;
        around->sites[around->count++] = link->to;
        const Link *second = &sites->links[link_before(sites, link->to, link->twin)];
        uint32_t last = sites->links[link_after(sites, site, l)].to;
        if (second->to != NO_INDEX && last != NO_INDEX && second->to != last &&
            sites->links[link_before(sites, second->to, second->twin)].to == last)
            around->sites[around->count++] = second->to;
    }
}

static double top_of(const Slide *slide, uint32_t site) {
    return slide->base[site] + slide->depth[site];
}

// How much too high a site's snow stands over a neighbour's; 0 if it is stable or blocked.
static double excess_over(const Slide *slide, uint32_t i, uint32_t j) {
    const double tolerance = 0.004; // radians
    const Site *from = &slide->pack->sites->list.items[i], *to = &slide->pack->sites->list.items[j];
    double distance = length2(sub2(plan(to->position), plan(from->position))), tangent = slide->tangent;
    // Where a slope holds its snow, or steps down more steeply than any face with sites, only what the
    // snow adds to the drop counts.
    double drop = from->position.z - to->position.z, allowed = tangent * distance;
    allowed += fmax(drop - (slide->pack->hold[i] > 0.5f ? tangent : fmax(tangent, slide->steepest)) * distance, 0);
    double excess = top_of(slide, i) - top_of(slide, j) - allowed;
    bool blocked = slide->depth[j] >= to->headroom || slide->pack->allowed[j] < 0.5f;
    return excess > tolerance * distance * (1 + tangent * tangent) + 1e-4 * slide->pack->law.depth && !blocked ? excess
                                                                                                               : 0;
}

// How much too high it stands over a drop.
static double excess_over_edge(const Slide *slide, uint32_t i) {

    const Pack *pack = slide->pack;
    const Sites *sites = pack->sites;
    float snowfall = pack->law.depth + pack->law.lying;
    double limit = INFINITY;
    FOR_LINKS (sites, l, i) {
        const Rim *rim = sites->links[l].to == NO_INDEX ? &sites->rims.items[sites->links[l].twin] : NULL;
        if (rim && rim->kind == RIM_DROP) {
            double distance = length2(sub2(rim_tip(rim), plan(sites->list.items[i].position)));
            double face = COHESION * pack_crest_depth(pack, i, pack->law.depth) * snowfall / pack->law.depth;
            limit = fmin(limit, face + slide->tangent * distance);
        }
    }
    return slide->depth[i] - limit > 1e-3 * snowfall ? slide->depth[i] - limit : 0;
}

static bool is_unstable(const Slide *slide, uint32_t i) {
    if (slide->depth[i] <= 1e-3 * slide->pack->law.depth)
        return false;
    Neighbours around;
    find_neighbours(slide->pack->sites, i, &around);
    for (int k = 0; k < around.count; k++)
        if (excess_over(slide, i, around.sites[k]) > 0)
            return true;
    return excess_over_edge(slide, i) > 0;
}

static bool enqueue(Slide *slide, uint32_t site) {
    if (slide->queued[site])
        return true;
    slide->queued[site] = true;
    return ARRAY_PUSH(slide->pack->pool.ctx, &slide->next, site);
}

// Shifts snow evenly to the unstable neighbours until each in turn is stable, or the site is bare.
static bool resolve(Slide *slide, uint32_t i, float *loose) {
    const Site *list = slide->pack->sites->list.items;
    if (slide->depth[i] <= 1e-3 * slide->pack->law.depth)
        return true;
    double excess[MOST_NEIGHBOURS], lowering = 0, wanted = 0;
    Neighbours around;
    find_neighbours(slide->pack->sites, i, &around);
    for (int k = 0; k < around.count; k++)
        excess[k] = excess_over(slide, i, around.sites[k]);
    for (double before = -1; lowering > before;) { // each round drops the neighbours that are satisfied
        double area = list[i].area, volume = 0;
        for (int k = 0; k < around.count; k++)
            if (excess[k] > lowering)
                area += list[around.sites[k]].area, volume += list[around.sites[k]].area * excess[k];
        before = lowering;
        lowering = fmax(lowering, volume / area);
    }
    for (int k = 0; k < around.count; k++)
        wanted += fmax(excess[k] - lowering, 0) * list[around.sites[k]].area;
    // Snow goes over an edge only when no neighbour takes it.
    double spilt = wanted == 0 ? excess_over_edge(slide, i) : 0;
    if (wanted == 0 && spilt == 0)
        return true;
    slide->depth[i] -= spilt;
    loose[i] += (float)(spilt * list[i].area);
    double share = wanted > 0 ? fmin(1, slide->depth[i] * list[i].area / wanted) : 0;
    slide->depth[i] = fmax(slide->depth[i] - share * wanted / list[i].area, 0);
    for (int k = 0; k < around.count; k++) {
        uint32_t j = around.sites[k];
        slide->depth[j] += share * fmax(excess[k] - lowering, 0);
        // Receivers may now be too high, and higher neighbours have lost their footing.
        if ((excess[k] > lowering || top_of(slide, j) > top_of(slide, i)) && !enqueue(slide, j))
            return false;
    }
    return excess_over_edge(slide, i) == 0 || enqueue(slide, i);
}

static bool run_pass(Slide *slide, float *loose) {
    Context *ctx = slide->pack->pool.ctx;
    Indices list = slide->next;
    slide->next = (Indices){0};
    uint64_t *keys = NEW(ctx, uint64_t, list.count);
    uint32_t *order = NEW(ctx, uint32_t, list.count);
    for (size_t k = 0; keys && k < list.count; k++)
        keys[k] = sort_key_of((float)-top_of(slide, list.items[k]));
    bool ok = keys && order && sort_order(ctx, keys, list.count, order);
    for (size_t k = 0; ok && k < list.count; k++) {
        slide->queued[list.items[order[k]]] = false;
        ok = resolve(slide, list.items[order[k]], loose);
    }
    free(keys);
    free(order);
    ARRAY_FREE(&list);
    return ok && context_running(ctx);
}

bool pack_stabilise(Pack *pack, float *loose, size_t *visits) {
    const SnowLaw *law = &pack->law;
    const Site *list = pack->sites->list.items;
    size_t count = pack->sites->list.count;
    Pool pool = {pack->pool.ctx};
    // What the transition curve sheds has gone already, so the limit is the curve's upper end.
    double tangent = tan(fmin((double)law->repose + law->repose_spread, 88 * DEGREE));
    Slide slide = {pack,    POOL_NEW(&pool, double, count),     POOL_NEW(&pool, float, count),
                   tangent, tanf(acosf(pack->sites->steepest)), POOL_NEW(&pool, bool, count)};
    bool ok = !pool.failed;
    count = ok ? count : 0;
    PARALLEL_FOR(pool.ctx, 4096)
    for (size_t i = 0; i < count; i++) {
        slide.depth[i] = pack->depth[i];
        // Cohesion holds a rounded edge, so it counts as filled to the depth of the snow behind it.
        float received = minf(pack->received[i], pack->law.depth);
        slide.base[i] = list[i].position.z + received - pack_kept(pack, i, received);
    }
    PARALLEL_FOR(pool.ctx, 4096)
    for (size_t i = 0; i < count; i++)
        slide.queued[i] = is_unstable(&slide, (uint32_t)i);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = !slide.queued[i] || ARRAY_PUSH(pool.ctx, &slide.next, i);
    while (ok && slide.next.count && slide.next.count <= *visits && !cluster_past_deadline(pool.ctx)) {
        *visits -= slide.next.count;
        ok = run_pass(&slide, loose);
    }
    for (size_t i = 0; ok && i < count; i++) {
        // A walled pocket has no edge to spill over, but no pile stands much taller than its piece is wide,
        // or than the ceiling over it.
        double tallest = COHESION * (law->depth + law->lying) + minf(pack->breadth[i], list[i].headroom);
        loose[i] += (float)(fmax(slide.depth[i] - tallest, 0) * list[i].area);
        pack->depth[i] = (float)fmin(slide.depth[i], tallest);
    }
    ARRAY_FREE(&slide.next);
    pool_free(&pool);
    return ok;
}
