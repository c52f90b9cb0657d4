// Gluing the sides of sites' cells together.
#include "geometry/sites/links.h"

#include "compute/parallel.h"
#include "compute/sort.h"

enum { BATCH = 1024 };

// A site's whole side offered to a neighbour of the same size or larger.
typedef struct Offer {
    uint32_t sites[2];
    float start[2], end[2]; // along each one's border
    float step;
    uint32_t next[2]; // each site's previous accepted end: twice the offer's index, plus 0 or 1
} Offer;
typedef ARRAY(Offer) Offers;

// Whether matter could pass from one site to the other: up from the lower, across, and down.
static bool way_is_clear(const Sites *sites, const Rays *rays, const Site *a, const Site *b, float step) {
    if (a->kind == SITE_FLAT && b->kind == SITE_FLAT && step < sites->clearance / 4)
        return true;
    Vec3 way = sub3(b->position, a->position);
    float lift = maxf(0.7f * sites->clearance, 4 * rays_margin(a->position));
    if (lift < minf(a->headroom, b->headroom) && !rays_blocked(rays, raised(a->position, lift), way, 1))
        return true;
    // Over a step, or the bulge of a curved surface between distant sites.
    float bulge = 0.25f * length2(plan(way)) * length2(sub2(site_gradient(a), site_gradient(b)));
    float height = maxf(a->position.z, b->position.z) + lift + minf(bulge, 0.3f * length2(plan(way)));
    return height - a->position.z < a->headroom && height - b->position.z < b->headroom &&
           !rays_blocked(rays, at_height(plan(a->position), height), at_height(plan(way), 0), 1);
}

static Offer make_offer(const Sites *sites, uint32_t from, uint32_t to, int side, float step) {
    Cell small = sites->list.items[from].cell, large = sites->list.items[to].cell;
    int32_t parts = 1 << (large.level - small.level), part = (side % 2 ? small.x : small.y) & (parts - 1);
    int facing = (side + 2) % 4;
    if (facing == 1 || facing == 2) // these sides run against their axes
        part = parts - 1 - part;
    float start = (float)facing + (float)part / (float)parts;
    return (Offer){{from, to}, {(float)side, start}, {(float)side + 1, start + 1 / (float)parts}, step};
}

static void make_offers(Context *ctx, const Sites *sites, const Rays *rays, uint32_t i, Offers *offers) {
    enum { MOST_LEVELS_APART = 12 }; // keeps places along a border exact in a float
    const Site *site = &sites->list.items[i];
    for (int side = 0; side < 4; side++) {
        // Equal cells offer to the east and north only.
        for (int level = site->cell.level + (side >= 2); sites->levels >> level; level++) {
            Cell cell = cell_ancestor(cell_beside(site->cell, side), level);
            if (cell_equal(cell, cell_ancestor(site->cell, level)) || level > site->cell.level + MOST_LEVELS_APART)
                break;
            FOR_SITES_IN (sites, j, cell) {
                const Site *other = &sites->list.items[j];
                float step = site_step(site, other);
                if (sites_continue(sites, site, other, step) && way_is_clear(sites, rays, site, other, step) &&
                    !ARRAY_PUSH(ctx, offers, make_offer(sites, i, j, side, step)))
                    return;
            }
        }
    }
}

static bool collect_offers(Context *ctx, const Sites *sites, const Rays *rays, Offers *all) {
    size_t count = sites->list.count, batches = (count + BATCH - 1) / BATCH;
    Offers *lists = NEW(ctx, Offers, batches);
    if (!lists)
        return false;
    PARALLEL_FOR(ctx, 1)
    for (size_t b = 0; b < batches; b++)
        for (size_t i = b * BATCH; i < count && i < (b + 1) * BATCH && context_running(ctx); i++)
            make_offers(ctx, sites, rays, (uint32_t)i, &lists[b]);
    for (size_t b = 0; b < batches; b++)
        all->count += lists[b].count;
    all->items = NEW(ctx, Offer, all->count);
    PARALLEL_STINTS (ctx, own, 16, batches)
        for (size_t b = 0, first = 0; all->items && b < own.end; first += lists[b++].count)
            for (size_t k = 0; b >= own.first && k < lists[b].count; k++)
                all->items[first + k] = lists[b].items[k];
    for (size_t b = 0; b < batches; b++)
        ARRAY_FREE(&lists[b]);
    free(lists);
    return context_running(ctx);
}

static bool is_taken(const Offer *offers, uint32_t accepted, float start, float end) {
    for (; accepted != NO_INDEX; accepted = offers[accepted / 2].next[accepted % 2])
        if (offers[accepted / 2].start[accepted % 2] < end && start < offers[accepted / 2].end[accepted % 2])
            return true;
    return false;
}

// Accepts offers, smoothest first, so that no stretch of border is glued twice.
static bool accept_offers(Pool *pool, const Sites *sites, Offers *offers, uint32_t *accepted) {
    uint64_t *keys = POOL_NEW(pool, uint64_t, offers->count);
    uint32_t *order = POOL_NEW(pool, uint32_t, offers->count);
    if (pool->failed)
        return false;
    PARALLEL_FOR(pool->ctx, 8192)
    for (size_t k = 0; k < offers->count; k++) {
        const Offer *offer = &offers->items[k];
        const Site *a = &sites->list.items[offer->sites[0]], *b = &sites->list.items[offer->sites[1]];
        float bend = length3(sub3(a->normal, b->normal)) * site_size(sites, a);
        keys[k] = (uint64_t)minf(64 * (offer->step + 0.25f * bend) / sites->step_height, 2047);
    }
    if (!sort_order(pool->ctx, keys, offers->count, order))
        return false;
    for (size_t i = 0; i < sites->list.count; i++)
        accepted[i] = NO_INDEX;
    for (size_t k = 0; k < offers->count; k++) {
        Offer *offer = &offers->items[order[k]];
        if (is_taken(offers->items, accepted[offer->sites[0]], offer->start[0], offer->end[0]) ||
            is_taken(offers->items, accepted[offer->sites[1]], offer->start[1], offer->end[1]))
            continue;
        for (uint32_t end = 0; end < 2; end++) {
            offer->next[end] = accepted[offer->sites[end]];
            accepted[offer->sites[end]] = 2 * order[k] + end;
        }
    }
    return true;
}

// Walks round a site's border. Writes its links if `links` is given, with each one's offer end as
// its twin, and returns how many there are.
static uint32_t lay_links(const Offer *offers, uint32_t accepted, Link *links) {
    uint32_t count = 0;
    for (float at = 0; at < 4; count++) { // NOLINT(clang-analyzer-security.FloatLoopCounter): sums of powers of two
        Link link = {NO_INDEX, NO_INDEX, at, floorf(at) + 1};
        for (uint32_t e = accepted; e != NO_INDEX; e = offers[e / 2].next[e % 2]) {
            const Offer *offer = &offers[e / 2];
            if (offer->start[e % 2] == at) {
                link = (Link){offer->sites[1 - e % 2], e, at, offer->end[e % 2], offer->step};
                break;
            }
            if (offer->start[e % 2] > at)
                link.end = minf(link.end, offer->start[e % 2]);
        }
        if (links)
            links[count] = link;
        at = link.end;
    }
    return count;
}

static bool build_links(Pool *pool, Sites *sites, Offers *offers) {
    Context *ctx = pool->ctx;
    size_t count = sites->list.count;
    uint32_t *accepted = POOL_NEW(pool, uint32_t, count), *link_of_end = POOL_NEW(pool, uint32_t, 2 * offers->count);
    sites->first_link = NEW(ctx, uint32_t, count + 1);
    if (pool->failed || !sites->first_link || !accept_offers(pool, sites, offers, accepted))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < count; i++)
        sites->first_link[i + 1] = lay_links(offers->items, accepted[i], NULL);
    for (size_t i = 0; i < count; i++)
        sites->first_link[i + 1] += sites->first_link[i];
    if (!(sites->links = NEW(ctx, Link, sites_link_count(sites))))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < count; i++) {
        lay_links(offers->items, accepted[i], sites->links + sites->first_link[i]);
        FOR_LINKS (sites, l, i)
            if (sites->links[l].to != NO_INDEX)
                link_of_end[sites->links[l].twin] = l;
    }
    PARALLEL_FOR(ctx, 16384)
    for (size_t l = 0; l < sites_link_count(sites); l++)
        if (sites->links[l].to != NO_INDEX)
            sites->links[l].twin = link_of_end[sites->links[l].twin ^ 1];
    return true;
}

bool sites_link(Context *ctx, Sites *sites, const Rays *rays) {
    Pool pool = {ctx};
    Offers offers = {0};
    bool ok = collect_offers(ctx, sites, rays, &offers) && build_links(&pool, sites, &offers);
    ARRAY_FREE(&offers);
    pool_free(&pool);
    return ok && sites_add_rims(ctx, sites, rays) && sites_even_out(ctx, sites, rays) && sites_measure(ctx, sites, 0);
}

bool sites_cut(Context *ctx, Sites *sites, const Rays *rays, const bool *cut) {
    for (size_t l = 0; l < sites_link_count(sites); l++) {
        Link *link = &sites->links[l];
        if (cut[l] && link->to != NO_INDEX) {
            Link *twin = &sites->links[link->twin];
            link->to = link->twin = twin->to = twin->twin = NO_INDEX;
        }
    }
    return sites_add_rims(ctx, sites, rays);
}

// The part of a rim's share of a face that counts for its site: all of it against a wall, about
// half where the cover curves down to nothing.
static float rim_share(const Sites *sites, const Rim *rim, float shoulder) {
    float distance = length2(sub2(rim_tip(rim), plan(sites->list.items[rim->site].position)));
    return rim->kind == RIM_DROP && shoulder > 0 ? 1 - 0.55f * minf(1, shoulder / distance) : 1;
}

// Gives each of its links the share of its area that goes to that link's site.
static void measure_face(const Sites *sites, const Face *face, float shoulder, float *shares) {
    const Site *list = sites->list.items;
    Vec2 corners[MOST_FACE_SITES + 2];
    const Rim *rims[2] = {NULL, NULL};
    int count = 0;
    for (; count < face->count; count++)
        corners[count] = plan(list[face->sites[count]].position);
    for (int k = 0; k < 2 && face->first_rim != NO_INDEX; k++) {
        rims[k] = &sites->rims.items[sites->links[k ? face->first_rim : face->last_rim].twin];
        corners[count++] = rim_tip(rims[k]);
    }
    float area = 0;
    for (int k = 2; k < count; k++)
        area += cross2(sub2(corners[k - 1], corners[0]), sub2(corners[k], corners[0])) / 2;
    for (int k = 0; k < face->count; k++)
        shares[face->links[k]] = area / (float)count;
    for (int k = 0; k < 2 && rims[k]; k++)
        shares[face->links[k ? 0 : face->count - 1]] += rim_share(sites, rims[k], shoulder) * area / (float)count;
}

bool sites_measure(Context *ctx, Sites *sites, float shoulder) {
    float *shares = NEW(ctx, float, sites_link_count(sites));
    if (!shares)
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (uint32_t i = 0; i < sites->list.count; i++)
        FOR_LINKS (sites, l, i) {
            Face face;
            if (sites_face(sites, sites->links, i, l, &face))
                measure_face(sites, &face, shoulder, shares);
        }
    PARALLEL_FOR(ctx, 4096)
    for (uint32_t i = 0; i < sites->list.count; i++) {
        Site *site = &sites->list.items[i];
        float area = 0;
        FOR_LINKS (sites, l, i)
            area += shares[l];
        site->area = maxf(area, 0.002f * square(site_size(sites, site)));
    }
    free(shares);
    return true;
}
