// The hierarchy of hollows, found by flooding the scene from below (Barnes, Callaghan and Wickert's depression
// hierarchy).
#include "solvers/runoff/hollows.h"
#include "compute/sort.h"

enum { OUTSIDE = 0 }; // the catchment of every drip

// Where two catchments meet.
typedef struct Saddle {
    uint32_t bed, link;
} Saddle;

typedef struct Basin {
    Hollow hollow;   // `end` counts its beds, with those of its parts
    uint32_t size;   // how many hollows it is, likewise
    uint32_t outlet; // of a pond
    uint32_t set;    // toward the basin that it has become part of
    uint32_t number; // among the drainage's hollows
} Basin;

typedef struct Flood {
    Context *ctx;
    const Floor *floor;
    Drainage *drainage;
    const float *heights;
    size_t count;
    uint32_t *catchment, *owner; // by bed: the simple basin that it drains to, and the least that can cover it
    ARRAY(Basin) basins;
    ARRAY(Saddle) saddles;
} Flood;

static bool add_basin(Flood *f, uint32_t first, uint32_t second) {
    Basin basin = {{.parts = {first, second}, .whole = NO_INDEX}, 1, way_to(TO_NOWHERE, 0), (uint32_t)f->basins.count};
    return ARRAY_PUSH(f->ctx, &f->basins, basin);
}

// Water runs downhill, so each bed's way is known once the lower ones' are.
static bool find_catchments(Flood *f, const uint32_t *rising) {
    const uint32_t *next = f->drainage->next;
    bool ok = add_basin(f, NO_INDEX, NO_INDEX);
    for (size_t k = 0; ok && k < f->count; k++) {
        uint32_t s = rising[k], kind = way_kind(next[s]);
        f->catchment[s] = kind == TO_SURFEL ? f->catchment[next[s]]
                          : kind == TO_DRIP ? OUTSIDE
                                            : (uint32_t)f->basins.count;
        ok = kind != TO_NOWHERE || add_basin(f, NO_INDEX, NO_INDEX);
    }
    return ok;
}

static uint32_t beyond(const Flood *f, Saddle saddle) {
    return f->floor->beside[saddle.bed][saddle.link];
}

static uint32_t catchment_beyond(const Flood *f, Saddle saddle) {
    return way_kind(beyond(f, saddle)) == TO_DRIP ? OUTSIDE : f->catchment[beyond(f, saddle)];
}

static float level_of(const Flood *f, Saddle saddle) {
    uint32_t way = beyond(f, saddle);
    float sill = f->floor->sills ? f->floor->sills[saddle.bed][saddle.link] : -INFINITY;
    return maxf(maxf(f->heights[saddle.bed], sill), way_kind(way) == TO_DRIP ? -INFINITY : f->heights[way]);
}

static bool find_saddles(Flood *f) {
    for (uint32_t s = 0; s < f->count; s++)
        for (uint32_t link = 0; link < SURFEL_LINKS; link++) {
            Saddle saddle = {s, link};
            if (way_kind(beyond(f, saddle)) != TO_NOWHERE && catchment_beyond(f, saddle) != f->catchment[s] &&
                !ARRAY_PUSH(f->ctx, &f->saddles, saddle))
                return false;
        }
    return true;
}

static uint32_t whole_of(Flood *f, uint32_t basin) {
    Basin *basins = f->basins.items;
    while (basins[basin].set != basin)
        basin = basins[basin].set = basins[basins[basin].set].set;
    return basin;
}

static void cover(Flood *f, uint32_t s) {
    uint32_t basin = f->owner[s] = whole_of(f, f->catchment[s]);
    Hollow *hollow = &f->basins.items[basin].hollow;
    BedShape bed = f->floor->shape(f->floor->beds, s);
    hollow->area += bed.area;
    hollow->moment += bed.area * (f->heights[s] - bed.cling);
    hollow->end++;
    hollow->brim = f->heights[s];
}

static bool spill(Flood *f, Saddle saddle) {
    uint32_t entries[2] = {f->catchment[saddle.bed], catchment_beyond(f, saddle)};
    uint32_t parts[2] = {whole_of(f, entries[0]), whole_of(f, entries[1])};
    if (parts[0] == parts[1])
        return true;
    if (parts[0] == OUTSIDE || parts[1] == OUTSIDE) {
        Basin *pond = &f->basins.items[parts[parts[0] == OUTSIDE]];
        pond->hollow.brim = level_of(f, saddle);
        pond->set = OUTSIDE;
        pond->outlet = parts[0] == OUTSIDE ? saddle.bed : beyond(f, saddle);
        if (way_kind(pond->outlet) == TO_DRIP && f->floor->outlet)
            pond->outlet = f->floor->outlet(f->floor->user, saddle.bed, (int)saddle.link);
        return context_running(f->ctx);
    }
    if (!add_basin(f, parts[0], parts[1]))
        return false;
    Basin *whole = &f->basins.items[f->basins.count - 1];
    for (int k = 0; k < 2; k++) {
        Basin *part = &f->basins.items[parts[k]];
        whole->hollow.brim = part->hollow.brim = level_of(f, saddle);
        part->hollow.whole = part->set = whole->set;
        whole->hollow.entries[k] = entries[k];
        whole->hollow.area += part->hollow.area;
        whole->hollow.moment += part->hollow.moment;
        whole->hollow.end += part->hollow.end;
        whole->size += part->size;
    }
    return true;
}

static bool flood(Flood *f, Pool *pool, const uint32_t *rising) {
    uint64_t *keys = POOL_NEW(pool, uint64_t, f->saddles.count);
    uint32_t *order = POOL_NEW(pool, uint32_t, f->saddles.count);
    for (size_t k = 0; !pool->failed && k < f->saddles.count; k++)
        keys[k] = sort_key_of(level_of(f, f->saddles.items[k]));
    bool ok = !pool->failed && sort_order(pool->ctx, keys, f->saddles.count, order);
    for (size_t k = 0, covered = 0; ok && k <= f->saddles.count; k++) {
        float level = k < f->saddles.count ? level_of(f, f->saddles.items[order[k]]) : INFINITY;
        while (covered < f->count && f->heights[rising[covered]] <= level)
            cover(f, rising[covered++]);
        ok = k == f->saddles.count || spill(f, f->saddles.items[order[k]]);
    }
    return ok;
}

// Numbers the hollows and their beds so that each hollow's parts come just before it. Wholes were made after parts.
static bool number_hollows(Flood *f) {
    Drainage *drainage = f->drainage;
    uint32_t hollows = 0, beds = 0;
    for (size_t b = f->basins.count - 1; b > OUTSIDE; b--) {
        Basin *basin = &f->basins.items[b];
        Hollow *hollow = &basin->hollow;
        if (hollow->whole == NO_INDEX) {
            if (!ARRAY_PUSH(f->ctx, &drainage->ponds, (Pond){hollows, hollows + basin->size, basin->outlet}))
                return false;
            basin->number = (hollows += basin->size) - 1;
            hollow->first = beds;
            beds += hollow->end;
        }
        uint32_t number = basin->number - basin->size, first = hollow->first;
        for (int k = 0; k < 2 && hollow->parts[0] != NO_INDEX; k++) {
            Basin *part = &f->basins.items[hollow->parts[k]];
            part->number = number += part->size;
            part->hollow.first = first;
            first += part->hollow.end;
        }
        hollow->end += hollow->first;
    }
    drainage->hollows.count = hollows, drainage->beds.count = beds;
    return ARRAY_RESERVE(f->ctx, &drainage->hollows, hollows + 1) && ARRAY_RESERVE(f->ctx, &drainage->beds, beds + 1);
}

static void store_hollows(Flood *f, const uint32_t *rising) {
    Drainage *drainage = f->drainage;
    Basin *basins = f->basins.items;
    for (size_t b = OUTSIDE + 1; b < f->basins.count; b++) {
        Hollow hollow = basins[b].hollow;
        for (int k = 0; k < 2 && basins[b].hollow.parts[0] != NO_INDEX; k++) {
            hollow.parts[k] = basins[hollow.parts[k]].number;
            hollow.entries[k] = basins[hollow.entries[k]].number;
        }
        hollow.whole = hollow.whole == NO_INDEX ? NO_INDEX : basins[hollow.whole].number;
        drainage->hollows.items[basins[b].number] = hollow;
    }
    for (size_t k = f->count; k-- > 0;) {
        uint32_t s = rising[k];
        if (f->owner[s] != OUTSIDE)
            drainage->beds.items[--basins[f->owner[s]].hollow.end] = s;
        if (way_kind(drainage->next[s]) == TO_NOWHERE)
            drainage->next[s] = way_to(TO_POND, basins[f->catchment[s]].number);
    }
}

bool floor_find_ponds(Context *ctx, const Floor *floor, Drainage *drainage) {
    Pool pool = {ctx};
    size_t count = floor->count;
    Flood f = {ctx,
               floor,
               drainage,
               drainage->heights,
               count,
               POOL_NEW(&pool, uint32_t, count),
               POOL_NEW(&pool, uint32_t, count)};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *rising = POOL_NEW(&pool, uint32_t, count);
    for (size_t s = 0; !pool.failed && s < count; s++)
        keys[s] = sort_key_of(f.heights[s]);
    bool ok = !pool.failed && sort_order(pool.ctx, keys, count, rising) && find_catchments(&f, rising) &&
              find_saddles(&f) && flood(&f, &pool, rising) && number_hollows(&f);
    if (ok)
        store_hollows(&f, rising);
    ARRAY_FREE(&f.basins);
    ARRAY_FREE(&f.saddles);
    pool_free(&pool);
    return ok;
}
