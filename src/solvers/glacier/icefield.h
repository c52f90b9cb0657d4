// The ice on a landscape, with the laws and the climate that shaped it. Lengths are metres, and times years.
#pragma once

#include "solvers/glacier/flow.h"
#include "solvers/glacier/levels.h"

// Arrays are from malloc.
typedef struct Icefield {
    Relief bed;
    float *shift; // on the bed's cells: how far each one's equilibrium line lies above the general one
    float *extra; // likewise: a yearly gain that the user's map adds; may be NULL
    int level;    // of the next two; it is 0 whenever a stage has ended
    double *thickness;
    float *greatest; // the thickest that it has been
    FlowLaw law;
    BalanceLaw balance;
    bool walled;
    double line;  // the general equilibrium line now, in the world's frame
    double years; // that it has been flowing
    // These three only change its looks.
    float crevassing, debris;
    uint64_t seed;
} Icefield;

static inline size_t icefield_cells(const Icefield *ice) {
    Relief shape = level_shape(&ice->bed, ice->level);
    return relief_cells(&shape);
}
double icefield_volume(const Icefield *ice);
void icefield_free(Icefield *ice);

// Fills `moved` with a view of the ice on another level, of which only `thickness` and `greatest` are its own and must
// be freed, even when this fails.
bool icefield_on_level(Context *ctx, const Icefield *ice, const Levels *levels, int level, Icefield *moved);
// The same in place. A failure leaves it as it was.
bool icefield_change_level(Context *ctx, Icefield *ice, const Levels *levels, int level);
