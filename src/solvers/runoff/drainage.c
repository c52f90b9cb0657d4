// Choosing each surfel's way down, and the order in which they drain.
#include "base/random.h"
#include "compute/parallel.h"
#include "solvers/runoff/courses.h"
#include "solvers/runoff/ponds.h"

static const float LEVEL = 0.985f;      // the least upward part of a normal on which relief outweighs the slope
static const float OVERHANGING = -0.2f; // no pond spills over a face whose normal points lower
enum { BATCH = 4096, DOWN = SURFEL_LINKS };

// The drainage while it is being built.
typedef struct Network {
    Context *ctx;
    Courses courses;
    Drainage *drainage;
    uint32_t (*beside)[SURFEL_LINKS]; // by surfel: the ways of course_across
} Network;

// Dips of a stride or two across, but no finer than the surfels can hold.
static float height_of(const Courses *courses, size_t s) {
    const Surfel *surfel = &courses->surfels->list.items[s];
    float spacing = courses->surfels->grids[surfel->instance].spacing,
          level = smoothstep(0.96f, LEVEL, surfel->normal.z);
    if (level == 0)
        return surfel->position.z;
    float widest = clampf(1.3f, 8 * spacing, 60 * spacing);
    Four noise = grain_fractal(courses->relief.grain, at_height(plan(surfel->position), 0),
                               (Octaves){widest, 2 * spacing, 0.45f, 1});
    return surfel->position.z + level * minf(courses->relief.unevenness, 0.1f * spacing) * noise.v[0];
}

// A lower neighbour is drawn by its drop, so that paths follow the slope and not the grid.
static int choose_link(const Network *network, size_t s) {
    const Courses *courses = &network->courses;
    float drops[SURFEL_LINKS], total = 0;
    for (int link = 0; link < SURFEL_LINKS; link++) {
        uint32_t way = network->beside[s][link];
        float spacing = courses->surfels->grids[courses->surfels->list.items[s].instance].spacing;
        drops[link] = way_kind(way) == TO_DRIP     ? spacing
                      : way_kind(way) == TO_SURFEL ? maxf(courses->heights[s] - courses->heights[way], 0)
                                                   : 0;
        total += drops[link];
    }
    float lot = total * random_unit(network->ctx->seed, s);
    int chosen = -1;
    for (int link = 0; link < SURFEL_LINKS && lot >= 0; link++) {
        chosen = drops[link] > 0 ? link : chosen;
        lot -= drops[link];
    }
    return chosen;
}

// A drip is only noted, with the link that leads to it, since its number depends on those before it.
static uint32_t choose_way(const Network *network, size_t s) {
    float upward = network->courses.surfels->list.items[s].normal.z;
    for (int link = 0; link < SURFEL_LINKS; link++)
        network->beside[s][link] =
            upward > OVERHANGING ? course_across(&network->courses, s, link).way : way_to(TO_NOWHERE, 0);
    uint32_t way = upward < LEVEL ? course_down(&network->courses, s).way : way_to(TO_NOWHERE, 0);
    int link = way_kind(way) == TO_NOWHERE ? choose_link(network, s) : DOWN;
    way = link >= 0 && link != DOWN ? network->beside[s][link] : way;
    return way_kind(way) == TO_DRIP ? way_to(TO_DRIP, (size_t)link) : way;
}

static bool place_drips(Network *network) {
    Drainage *drainage = network->drainage;
    size_t count = network->courses.surfels->list.count;
    for (size_t s = 0; s < count; s++)
        if (way_kind(drainage->next[s]) == TO_DRIP &&
            !ARRAY_PUSH(network->ctx, &drainage->drips, (Drip){.source = (uint32_t)s}))
            return false;
    PARALLEL_FOR(network->ctx, 256)
    for (size_t d = 0; d < drainage->drips.count; d++) {
        uint32_t s = drainage->drips.items[d].source;
        int link = (int)way_index(drainage->next[s]);
        drainage->drips.items[d] =
            (link == DOWN ? course_down(&network->courses, s) : course_across(&network->courses, s, link)).drip;
        drainage->next[s] = way_to(TO_DRIP, d);
    }
    return true;
}

static uint32_t add_outlet(void *user, uint32_t surfel, int link) {
    Network *network = user;
    Drip drip = course_across(&network->courses, surfel, link).drip;
    return ARRAY_PUSH(network->ctx, &network->drainage->drips, drip)
               ? way_to(TO_DRIP, network->drainage->drips.count - 1)
               : way_to(TO_NOWHERE, 0);
}

// What clings to an underside drips back into the same pond, so that is no way out.
static bool find_ponds(Network *network) {
    const Surfel *surfels = network->courses.surfels->list.items;
    size_t count = network->courses.surfels->list.count;
    for (size_t k = 0; k < count * SURFEL_LINKS; k++) {
        uint32_t *way = &network->beside[k / SURFEL_LINKS][k % SURFEL_LINKS];
        if (way_kind(*way) == TO_SURFEL && !(surfels[*way].normal.z > OVERHANGING))
            *way = way_to(TO_NOWHERE, 0);
    }
    Floor floor = {count, surfel_bed, surfels, network->beside, NULL, add_outlet, network};
    return floor_find_ponds(network->ctx, &floor, network->drainage);
}

// Nodes are the surfels and then the ponds. NO_INDEX for a root.
static uint32_t node_after(const Drainage *drainage, const uint32_t *pond_of, size_t surfels, size_t node) {
    uint32_t way = node < surfels ? drainage->next[node] : drainage->ponds.items[node - surfels].outlet;
    return way_kind(way) == TO_SURFEL ? way
           : way_kind(way) == TO_POND ? (uint32_t)surfels + pond_of[way_index(way)]
                                      : NO_INDEX;
}

// Each tree is listed depth first from its root, and then reversed.
bool drainage_find_order(Context *ctx, Drainage *drainage, size_t surfels) {
    size_t nodes = surfels + drainage->ponds.count;
    Pool pool = {ctx};
    uint32_t *pond_of = POOL_NEW(&pool, uint32_t, drainage->hollows.count), *stack = POOL_NEW(&pool, uint32_t, nodes);
    uint32_t *child = POOL_NEW(&pool, uint32_t, nodes), *sibling = POOL_NEW(&pool, uint32_t, nodes); // counted from 1
    bool ok = !pool.failed && ARRAY_RESERVE(ctx, &drainage->order, nodes + 1);
    for (uint32_t p = 0; ok && p < drainage->ponds.count; p++)
        for (uint32_t h = drainage->ponds.items[p].first; h < drainage->ponds.items[p].end; h++)
            pond_of[h] = p;
    for (uint32_t n = 0; ok && n < nodes; n++) {
        uint32_t parent = node_after(drainage, pond_of, surfels, n);
        if (parent != NO_INDEX)
            sibling[n] = child[parent], child[parent] = n + 1;
    }
    uint32_t *order = drainage->order.items;
    size_t count = 0, batch = 0;
    for (uint32_t root = 0; ok && root < nodes; root++) {
        if (node_after(drainage, pond_of, surfels, root) != NO_INDEX)
            continue;
        size_t first = count, depth = 1;
        for (stack[0] = root; depth;) {
            uint32_t n = stack[--depth];
            order[count++] = n < surfels ? n : way_to(TO_POND, n - surfels);
            for (uint32_t c = child[n]; c; c = sibling[c - 1])
                stack[depth++] = c - 1;
        }
        for (size_t a = first, b = count - 1; a < b; a++, b--) {
            uint32_t held = order[a];
            order[a] = order[b], order[b] = held;
        }
        if (count >= batch + BATCH)
            ok = ARRAY_PUSH(ctx, &drainage->batches, (uint32_t)(batch = count));
    }
    drainage->order.count = count;
    pool_free(&pool);
    return ok && ARRAY_PUSH(ctx, &drainage->batches, (uint32_t)count);
}

bool drainage_build(Context *ctx, const Rays *rays, const Surfels *surfels, Box bounds, Unevenness relief,
                    Drainage *drainage) {
    size_t count = surfels->list.count;
    *drainage = (Drainage){NEW(ctx, float, count), NEW(ctx, uint32_t, count)};
    Network network = {ctx, {rays, surfels, drainage->heights, relief, bounds.low.z}, drainage};
    network.beside = memory_new(ctx, count, sizeof *network.beside);
    if (context_running(ctx)) {
        PARALLEL_FOR(ctx, 4096)
        for (size_t s = 0; s < count; s++)
            drainage->heights[s] = height_of(&network.courses, s);
        PARALLEL_FOR(ctx, 256)
        for (size_t s = 0; s < count; s++)
            if (context_running(ctx))
                drainage->next[s] = choose_way(&network, s);
    }
    bool ok = context_running(ctx) && place_drips(&network) && find_ponds(&network) &&
              drainage_find_order(ctx, drainage, count);
    free(network.beside);
    return ok;
}
