// The lattice, and finding sites in it.
#include "geometry/sites/sites.h"

#include "base/random.h"
#include "compute/parallel.h"
#include "compute/sort.h"

// The lattice is shifted by odd parts of a unit, so that its lines miss the round coordinates of models.
static const double SHIFT_X = 0.371, SHIFT_Y = 0.613;
enum { COORDINATE_BITS = 29, LEVEL_BITS = 5 };

void sites_free(Sites *sites) {
    ARRAY_FREE(&sites->list);
    ARRAY_FREE(&sites->rims);
    free(sites->table);
    free(sites->first_link);
    free(sites->links);
    *sites = (Sites){0};
}

Vec2 cell_centre(const Sites *sites, Cell cell) {
    double units = 1u << cell.level;
    return vec2((float)(((cell.x + 0.5) * units + SHIFT_X) * sites->unit),
                (float)(((cell.y + 0.5) * units + SHIFT_Y) * sites->unit));
}

Cell cell_at(const Sites *sites, Vec2 point, int level) {
    const double limit = 1 << (COORDINATE_BITS - 1);
    double x = floor((double)point.x / sites->unit - SHIFT_X), y = floor((double)point.y / sites->unit - SHIFT_Y);
    Cell finest = {(int32_t)(fabs(x) < limit ? x : limit - 1), (int32_t)(fabs(y) < limit ? y : limit - 1), 0};
    return cell_ancestor(finest, level);
}

static uint64_t cell_hash(Cell cell) {
    return random_key((uint64_t)(uint32_t)cell.x << 32 | (uint32_t)cell.y, (uint64_t)cell.level);
}

uint64_t site_key(const Sites *sites, const Site *site, uint64_t seed) {
    int64_t layer = (int64_t)floorf(site->position.z / sites->step_height + 0.437f);
    return random_key(cell_hash(site->cell) ^ random_key(seed, 0), (uint64_t)layer);
}

float site_step(const Site *a, const Site *b) {
    float at_a = site_height_at(b, plan(a->position)) - a->position.z;
    float at_b = b->position.z - site_height_at(a, plan(b->position));
    return at_a * at_b <= 0 ? 0 : minf(fabsf(at_a), fabsf(at_b));
}

bool sites_continue(const Sites *sites, const Site *a, const Site *b, float step) {
    // Between sites far apart, a curved surface looks like a step.
    return step <= maxf(sites->step_height, 0.3f * minf(site_size(sites, a), site_size(sites, b)));
}

bool sites_find_support(const Sites *sites, const Rays *rays, Vec3 top, float reach, Site *site) {
    Hit hit;
    if (!rays_hit(rays, top, vec3(0, 0, -1), reach, &hit) || fabsf(hit.normal.z) < sites->steepest ||
        !sites->bears[hit.at.instance])
        return false;
    site->position = raised(top, -hit.distance);
    site->normal = scale3(hit.normal, hit.normal.z < 0 ? -1 : 1);
    site->anchor = hit.at;
    return true;
}

float sites_headroom(const Rays *rays, Vec3 position) {
    Hit hit;
    Vec3 start = raised(position, 4 * rays_margin(position));
    return rays_hit(rays, start, vec3(0, 0, 1), INFINITY, &hit) ? hit.distance : INFINITY;
}

static uint64_t spread_bits(uint64_t x) {
    x = (x | x << 16) & 0x0000ffff0000ffffu;
    x = (x | x << 8) & 0x00ff00ff00ff00ffu;
    x = (x | x << 4) & 0x0f0f0f0f0f0f0f0fu;
    x = (x | x << 2) & 0x3333333333333333u;
    return (x | x << 1) & 0x5555555555555555u;
}

static bool sort_sites(Context *ctx, Sites *sites) {
    size_t count = sites->list.count;
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, count);
    bool ok = !pool.failed;
    int64_t west = INT32_MAX, south = INT32_MAX, top = 1;
    for (size_t i = 0; i < count; i++) {
        Cell cell = sites->list.items[i].cell;
        int64_t units = (int64_t)1 << cell.level;
        west = cell.x * units < west ? cell.x * units : west;
        south = cell.y * units < south ? cell.y * units : south;
        top = units > top ? units : top;
    }
    west &= -top, south &= -top; // keeps siblings together and keys short
    PARALLEL_FOR_MANY(ctx, 4096, count)
    for (size_t i = 0; i < (ok ? count : 0); i++) {
        Cell cell = sites->list.items[i].cell;
        int64_t units = (int64_t)1 << cell.level;
        uint64_t code = spread_bits((uint64_t)(cell.x * units - west)) | spread_bits((uint64_t)(cell.y * units - south))
                                                                             << 1;
        keys[i] = code << LEVEL_BITS | (uint64_t)cell.level;
    }
    Site *sorted = ok && sort_order(ctx, keys, count, order) ? NEW(ctx, Site, count) : NULL;
    if (sorted) {
        PARALLEL_FOR_MANY(ctx, 4096, count)
        for (size_t i = 0; i < count; i++)
            sorted[i] = sites->list.items[order[i]];
        free(sites->list.items);
        sites->list.items = sorted;
        sites->list.capacity = count;
    }
    pool_free(&pool);
    return sorted != NULL;
}

// The four cells of a square share a run of slots, which keeps neighbours in the cache together.
static uint64_t table_hash(Cell cell) {
    uint64_t hash = cell_hash((Cell){cell.x >> 1, cell.y >> 1, cell.level});
    uint64_t quarter = (uint64_t)((cell.x & 1) | (cell.y & 1) << 1);
    return hash ^ quarter ^ quarter << 62;
}

// A slot holds a site's index plus one, under a few bits of its cell's hash that spare most misses
// a visit to the list.
enum { INDEX_BITS = 26 };
static uint32_t hash_tag(uint64_t hash) {
    return (uint32_t)(hash >> 58) << INDEX_BITS;
}

// Threads race for the slots, whose order no look-up can tell.
static void file_cell(Sites *sites, uint64_t hash, uint32_t site) {
    for (size_t slot = hash & sites->table_mask;; slot = (slot + 1) & sites->table_mask) {
        uint32_t empty = 0;
        if (__atomic_compare_exchange_n(&sites->table[slot], &empty, hash_tag(hash) | (site + 1), false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
    }
}

bool sites_index(Context *ctx, Sites *sites) {
    if (sites->list.count >= (1u << INDEX_BITS) - 1)
        return bad_input(ctx, "the scene needs over %u sites; raise --spacing", (1u << INDEX_BITS) - 1);
    if (!sort_sites(ctx, sites))
        return false;
    size_t slots = 16;
    while (slots < 3 * sites->list.count)
        slots *= 2;
    free(sites->table);
    if (!(sites->table = NEW(ctx, uint32_t, slots)))
        return false;
    sites->table_mask = slots - 1;
    parallel_fill(ctx, sites->table, 0, slots * sizeof *sites->table);
    uint32_t levels = 0;
    PRAGMA(omp parallel for schedule(dynamic, 16384) num_threads(ctx->threads) reduction(| : levels))
    for (size_t i = 0; i < sites->list.count; i++) {
        Cell cell = sites->list.items[i].cell;
        if (!i || !cell_equal(cell, sites->list.items[i - 1].cell))
            file_cell(sites, table_hash(cell), (uint32_t)i), levels |= 1u << cell.level;
    }
    sites->levels = levels;
    return true;
}

uint32_t sites_in_cell(const Sites *sites, Cell cell) {
    if (!(sites->levels >> cell.level & 1))
        return NO_INDEX;
    uint64_t hash = table_hash(cell);
    for (size_t slot = hash & sites->table_mask; sites->table[slot]; slot = (slot + 1) & sites->table_mask) {
        uint32_t entry = sites->table[slot] ^ hash_tag(hash);
        if (entry >> INDEX_BITS == 0 && cell_equal(sites->list.items[entry - 1].cell, cell))
            return entry - 1;
    }
    return NO_INDEX;
}

// Looks in one level's cell for a plane nearer to the point than `tolerance`, which then shrinks.
static void search_level(const Sites *sites, Cell cell, Vec3 point, float *tolerance, uint32_t *nearest) {
    FOR_SITES_IN (sites, i, cell) {
        float gap = fabsf(site_height_at(&sites->list.items[i], plan(point)) - point.z);
        if (gap <= *tolerance)
            *nearest = i, *tolerance = gap;
    }
}

// Searches outward from a likely level, as far as `levels` each way.
static uint32_t locate_from(const Sites *sites, Vec3 point, float tolerance, int likely, int levels) {
    uint32_t nearest = NO_INDEX;
    Cell finest = cell_at(sites, plan(point), 0);
    for (int k = 0; k <= 2 * levels; k++) {
        int level = likely + (k % 2 ? (k + 1) / 2 : -k / 2);
        if (level >= 0 && level < COORDINATE_BITS && sites->levels >> level & 1)
            search_level(sites, cell_ancestor(finest, level), point, &tolerance, &nearest);
        if (nearest != NO_INDEX && tolerance < 0.5f * sites->clearance)
            break; // no other surface can be nearer
    }
    return nearest;
}

uint32_t sites_locate(const Sites *sites, Vec3 point, float tolerance) {
    enum { USUAL_LEVEL = 3 };
    return locate_from(sites, point, tolerance, USUAL_LEVEL, COORDINATE_BITS);
}

uint32_t sites_beside(const Sites *sites, const Site *site, int side) {
    enum { LEVELS_APART = 3 };
    Vec2 normal = side_normal(side), aside = vec2(-normal.y, normal.x);
    float size = site_size(sites, site);
    Vec2 point = add2(cell_centre(sites, site->cell), scale2(normal, (size + sites->unit) / 2));
    point = add2(point, scale2(aside, sites->unit / 4));
    return locate_from(sites, at_height(point, site_height_at(site, point)), maxf(sites->step_height, 0.3f * size),
                       site->cell.level, LEVELS_APART);
}

static bool can_see(const Sites *sites, const Rays *rays, Vec3 point, const Site *site) {
    float lift = maxf(0.4f * sites->clearance, 4 * rays_margin(point));
    Vec3 from = raised(point, lift);
    return !rays_blocked(rays, from, sub3(raised(site->position, lift), from), 1);
}

uint32_t sites_nearest_visible(const Sites *sites, const Rays *rays, Vec3 point) {
    int finest = 0;
    while (sites->levels >> finest > 1 && !(sites->levels >> finest & 1))
        finest++;
    float reach = 2 * cell_size(sites, finest), tolerance = sites->step_height + reach;
    for (int attempt = 0; attempt < 5; attempt++) {
        Vec2 shift = attempt ? scale2(side_normal(attempt - 1), reach) : vec2(0, 0);
        uint32_t i = sites_locate(sites, add3(point, at_height(shift, 0)), tolerance);
        if (i == NO_INDEX)
            continue;
        // Nothing stands on a flat site's cell.
        const Site *site = &sites->list.items[i];
        bool on_flat = attempt == 0 && site->kind == SITE_FLAT &&
                       fabsf(site_height_at(site, plan(point)) - point.z) < 0.5f * sites->clearance;
        if (on_flat || can_see(sites, rays, point, site))
            return i;
    }
    return NO_INDEX;
}

bool sites_face(const Sites *sites, const Link *links, uint32_t site, uint32_t link, Face *face) {
    uint32_t entry = link_after(sites, site, link), start = link;
    bool open = links[entry].to == NO_INDEX;
    face->count = face->quarters = 0, face->first_rim = open ? entry : NO_INDEX, face->last_rim = NO_INDEX;
    for (;;) {
        // Only a stair wound four times round one point overflows, and it loses nothing but its newel.
        if (face->count < MOST_FACE_SITES)
            face->sites[face->count] = site, face->links[face->count++] = link;
        face->quarters += links[link].end == floorf(links[link].end) ? 1 : 2;
        if (links[link].to == NO_INDEX) {
            face->last_rim = link;
            return open;
        }
        site = links[link].to;
        link = link_before(sites, site, links[link].twin);
        if (!open && link <= start)
            return link == start;
    }
}

Opening sites_opening_before(const Sites *sites, const Link *links, Opening opening) {
    opening.link = link_before(sites, opening.site, opening.link);
    while (links[opening.link].to != NO_INDEX) {
        opening.site = links[opening.link].to;
        opening.link = link_before(sites, opening.site, links[opening.link].twin);
    }
    return opening;
}

float sites_hole_girth(const Sites *sites, const Link *links, Opening start) {
    static const int quarter_turns[4] = {0, 1, -2, -1};
    float length = 0, lowest = INFINITY, highest = -INFINITY;
    int turning = 0;
    Opening at = start;
    do {
        const Link *link = &links[at.link];
        const Site *site = &sites->list.items[at.site];
        length += (link->end - link->start) * site_size(sites, site);
        lowest = minf(lowest, site->position.z), highest = maxf(highest, site->position.z);
        at = sites_opening_before(sites, links, at);
        turning += quarter_turns[((int)link->start - (int)links[at.link].start + 4) % 4];
    } while (at.link != start.link);
    return turning < 0 ? maxf(length, 1.2f * (highest - lowest)) : INFINITY;
}
