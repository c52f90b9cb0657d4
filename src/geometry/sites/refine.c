// Splitting and merging flat sites.
#include "geometry/sites/refine.h"

#include "compute/parallel.h"

// The site for another cell of the same plane.
static Site moved_to(const Sites *sites, const Rays *rays, const Site *site, Cell cell) {
    Site moved = *site;
    Vec2 centre = cell_centre(sites, cell);
    moved.cell = cell;
    moved.position = at_height(centre, site_height_at(site, centre));
    moved.tally = (Tally){0};
    sites_find_support(sites, rays, raised(moved.position, sites->clearance / 2), sites->clearance, &moved);
    moved.headroom = sites_headroom(rays, moved.position);
    return moved;
}

static int splits_of(const Site *site, uint8_t level) {
    return site->kind == SITE_FLAT && level < site->cell.level ? site->cell.level - level : 0;
}

bool sites_split(Context *ctx, Sites *sites, const Rays *rays, const uint8_t *levels) {
    size_t count = sites->list.count, total = count;
    size_t *first_new = NEW(ctx, size_t, count);
    for (size_t i = 0; first_new && i < count; i++) {
        first_new[i] = total;
        total += ((size_t)1 << 2 * splits_of(&sites->list.items[i], levels[i])) - 1;
    }
    bool ok = first_new && ARRAY_RESERVE(ctx, &sites->list, total);
    if (ok && total > count) {
        PARALLEL_FOR(ctx, 64)
        for (size_t i = 0; i < count; i++) {
            Site whole = sites->list.items[i];
            int32_t across = 1 << splits_of(&whole, levels[i]);
            for (int32_t part = 0; across > 1 && part < across * across; part++) {
                Cell cell = {whole.cell.x * across + part % across, whole.cell.y * across + part / across, levels[i]};
                sites->list.items[part ? first_new[i] + (size_t)part - 1 : i] = moved_to(sites, rays, &whole, cell);
            }
        }
        sites->list.count = total;
        ok = sites_index(ctx, sites);
    }
    free(first_new);
    return ok;
}

// Asks flat neighbours that are over twice a site's size to split once.
static void mark_large_neighbours(const Sites *sites, const Site *site, uint8_t *levels) {
    for (int side = 0; side < 4; side++)
        for (int level = site->cell.level + 2; sites->levels >> level; level++) {
            Cell cell = cell_ancestor(cell_beside(site->cell, side), level);
            if (cell_equal(cell, cell_ancestor(site->cell, level)))
                break;
            FOR_SITES_IN (sites, j, cell) {
                const Site *other = &sites->list.items[j];
                if (other->kind == SITE_FLAT && sites_continue(sites, site, other, site_step(site, other)))
                    __atomic_store_n(&levels[j], (uint8_t)(level - 1), __ATOMIC_RELAXED);
            }
        }
}

bool sites_balance(Context *ctx, Sites *sites, const Rays *rays) {
    for (size_t count = 0; count != sites->list.count;) {
        count = sites->list.count;
        uint8_t *levels = NEW(ctx, uint8_t, count);
        if (!levels)
            return false;
        for (size_t i = 0; i < count; i++)
            levels[i] = UINT8_MAX;
        PARALLEL_FOR(ctx, 4096)
        for (size_t i = 0; i < count; i++)
            mark_large_neighbours(sites, &sites->list.items[i], levels);
        bool ok = sites_split(ctx, sites, rays, levels);
        free(levels);
        if (!ok)
            return false;
    }
    return true;
}

// Finds the marked sites that complete the first quarter's plane. False if there are none.
static bool find_siblings(const Sites *sites, const bool *marked, uint32_t quarters[4]) {
    const Site *first = &sites->list.items[quarters[0]];
    Cell parent = cell_ancestor(first->cell, first->cell.level + 1);
    for (int quarter = 1; quarter < 4; quarter++) {
        Cell cell = cell_child(parent, quarter);
        quarters[quarter] = NO_INDEX;
        FOR_SITES_IN (sites, j, cell) {
            const Site *other = &sites->list.items[j];
            float bend = fabsf(site_height_at(first, plan(other->position)) - other->position.z) +
                         fabsf(site_height_at(other, plan(first->position)) - first->position.z);
            if (marked[j] && other->kind == SITE_FLAT && other->widest >= parent.level &&
                bend < 0.05f * sites->clearance)
                quarters[quarter] = j;
        }
        if (quarters[quarter] == NO_INDEX)
            return false;
    }
    return true;
}

static void add_tally(Tally *sum, const Tally *part) {
    sum->launched += part->launched;
    sum->escaped += part->escaped;
    sum->supplied += part->supplied;
    sum->blocked_drift = add2(sum->blocked_drift, part->blocked_drift);
    sum->flakes = (uint16_t)(sum->flakes + part->flakes);
    sum->legs += part->legs;
}

bool sites_merge(Context *ctx, Sites *sites, const Rays *rays, const bool *marked, size_t *merges) {
    size_t count = sites->list.count, kept = 0;
    Pool pool = {ctx};
    bool *gone = POOL_NEW(&pool, bool, count);
    Site *list = POOL_NEW(&pool, Site, count);
    for (uint32_t i = 0; !pool.failed && i < count; i++) {
        const Site *site = &sites->list.items[i];
        uint32_t quarters[4] = {i};
        if (gone[i])
            continue;
        list[kept++] = *site;
        if (!marked[i] || site->kind != SITE_FLAT || (site->cell.x | site->cell.y) & 1 ||
            site->widest <= site->cell.level || !find_siblings(sites, marked, quarters))
            continue;
        list[kept - 1] = moved_to(sites, rays, site, cell_ancestor(site->cell, site->cell.level + 1));
        for (int quarter = 0; quarter < 4; quarter++) {
            add_tally(&list[kept - 1].tally, &sites->list.items[quarters[quarter]].tally);
            gone[quarters[quarter]] = true; // later in the list, which is in Z-order
        }
        ++*merges;
    }
    bool ok = !pool.failed;
    if (ok && kept < count) {
        for (size_t i = 0; i < kept; i++)
            sites->list.items[i] = list[i];
        sites->list.count = kept;
        ok = sites_index(ctx, sites);
    }
    pool_free(&pool);
    return ok;
}
