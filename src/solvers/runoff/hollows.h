// Ponds on any floor of linked beds, such as surfels or the cells of a grid: where they lie, and how water fills them.
#pragma once

#include "solvers/runoff/drainage.h"

typedef struct BedShape {
    double area; // seen from above, m2
    float cling; // how far the bed lies under its height: the depth that water needs to spread onto it, m
} BedShape;

typedef struct Floor {
    size_t count;
    BedShape (*shape)(const void *beds, uint32_t bed);
    const void *beds;
    // The rest is needed only to find the ponds.
    uint32_t (*beside)[SURFEL_LINKS]; // by bed: the ways that water can spill
    float (*sills)[SURFEL_LINKS];     // the tops of any walls on them; may be NULL
    // The outlet of a pond that spills over a link to a drip. If NULL, that is the link's own way.
    uint32_t (*outlet)(void *user, uint32_t bed, int link);
    void *user;
} Floor;

// hollows.c. The drainage has its `heights`, and a `next` that leads strictly down.

// Makes ponds of the beds whose `next` is TO_NOWHERE, and points those to their simple hollows.
bool floor_find_ponds(Context *ctx, const Floor *floor, Drainage *drainage);

// drainage.c: fills `order` and `batches`, once the ponds are found.
bool drainage_find_order(Context *ctx, Drainage *drainage, size_t beds);

// filling.c

// What a hollow holds during a step.
typedef struct Holding {
    double liquid, solid; // m3; at first only its own, and after filling with its parts'
    bool is_covered;      // by one level of water, its own or a larger hollow's; or it is dry
    bool is_body;         // that level is its own
} Holding;

// Beds before this one are its parts'.
static inline uint32_t hollow_first_own_bed(const Drainage *drainage, const Hollow *hollow) {
    return hollow->parts[0] == NO_INDEX ? hollow->first : drainage->hollows.items[hollow->parts[1]].end;
}

// Shares a pond's water among its hollows, and returns the volume that overflows. A full hollow spills into its
// neighbour until they join. `holdings` is by hollow.
double pond_fill(const Drainage *drainage, const Pond *pond, Holding *holdings);

typedef struct Waterline {
    double level;
    uint32_t end; // in `beds`, of those that are under water
} Waterline;

Waterline hollow_waterline(const Drainage *drainage, const Floor *floor, const Hollow *hollow, double volume);
