// The run-off's ponds.
#pragma once

#include "solvers/runoff/hollows.h"
#include "solvers/runoff/runoff.h"

// Liquid on its way.
typedef struct Flow {
    double water, heat; // kg, J
    Cargo cargo;
} Flow;

static inline void flow_add(Flow *sum, const Flow *flow, double share) {
    sum->water += share * flow->water;
    sum->heat += share * flow->heat;
    for (int c = 0; c < CARGOES; c++)
        sum->cargo.kg[c] += share * flow->cargo.kg[c];
}

static inline void flow_put(const Flow *flow, double share, Wetting *wetting, Cargo *loose) {
    wetting->water += share * flow->water;
    wetting->heat += share * flow->heat;
    for (int c = 0; c < CARGOES; c++)
        loose->kg[c] += share * flow->cargo.kg[c];
}

BedShape surfel_bed(const void *surfels, uint32_t bed); // for a Floor

// Lays what a pond's hollows have gathered from their catchments on their beds, with level surfaces, sets `floods`, and
// returns what overflows. Both arrays are by hollow, and the second is zeroed room to work in.
Flow pond_settle(Runoff *runoff, Skin *skin, const Pond *pond, const Flow *gathered, Holding *holdings);
