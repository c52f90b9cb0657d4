// Filing drops and knots by place.
#include "solvers/droplets/parts.h"

size_t finder_cover(const Wetter *w, const Droplet *drop, Vec3 points[MOST_COVER]) {
    float half = FINDER_REACH / 2 * w->law->scale;
    points[0] = drop->position;
    if (drop->radius <= half)
        return 1;
    int side = (int)minf(ceilf(1.42f * drop->radius / half), sqrtf(MOST_COVER));
    float step = 2 * drop->radius / (float)side, first = step / 2 - drop->radius;
    Vec3 across = perpendicular3(drop->normal), along = cross3(drop->normal, across);
    size_t count = 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            points[count++] =
                along3(along3(drop->position, across, first + step * (float)column), along, first + step * (float)row);
    return count;
}

void finder_reserve(Wetter *w, Finding what, size_t entries) {
    Finder *finder = &w->finders[what];
    if (entries <= finder->room)
        return;
    size_t room = entries + entries / 2 + 64;
    if (!finder->room)
        finder->low = INFINITY, finder->high = -INFINITY;
    if (ARRAY_RESERVE(w->ctx, &finder->owners, room) &&
        buckets_grow(w->ctx, &finder->buckets, finder->owners.count, room, FINDER_REACH * w->law->scale))
        finder->room = room;
}

static void file(Wetter *w, Finding what, uint32_t owner, const Vec3 *points, size_t count) {
    Finder *finder = &w->finders[what];
    finder_reserve(w, what, finder->owners.count + count);
    for (size_t k = 0; k < count && finder->owners.count < finder->room; k++) {
        float across = wetter_across(w, points[k]);
        finder->low = minf(finder->low, across), finder->high = maxf(finder->high, across);
        buckets_add(&finder->buckets, (uint32_t)finder->owners.count, points[k]);
        finder->owners.items[finder->owners.count++] = owner;
    }
}

void finder_file_drop(Wetter *w, uint32_t index) {
    const Droplet *drop = wetter_drop(w, index);
    Vec3 points[MOST_COVER];
    if (drop->mass == 0 || drop->motion == DROPLET_FLIES)
        return;
    file(w, FIND_DROPS, index, points, finder_cover(w, drop, points));
    if (!wetter_contains(w, drop->position, drop->radius))
        (void)ARRAY_PUSH(w->ctx, &w->bordering, index);
}

void finder_file_knot(Wetter *w, uint32_t index) {
    file(w, FIND_KNOTS, index, &wetter_knot(w, index)->position, 1);
}

Search finder_search(const Wetter *w, Finding what, Vec3 point, float radius) {
    return (Search){w, what, point, radius, w->other_count + 1};
}

uint32_t search_next(Search *search) {
    const Wetter *w = search->w;
    for (;;) {
        uint32_t entry = search->finder ? nearby_next(&search->nearby) : NO_INDEX;
        if (entry != NO_INDEX)
            return search->finder->owners.items[entry];
        if (!search->lanes_left)
            return NO_INDEX;
        size_t lane = --search->lanes_left;
        const Wetter *owner = lane == w->other_count ? w : &w->others[lane];
        const Finder *finder = &owner->finders[search->what];
        float across = wetter_across(w, search->point), reach = search->radius;
        bool is_near = across > finder->low - reach && across < finder->high + reach && finder->owners.count &&
                       owner != w->ignored;
        search->finder = is_near ? finder : NULL;
        if (is_near)
            search->nearby = buckets_within(&finder->buckets, search->point, reach);
    }
}
