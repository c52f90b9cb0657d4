// Shallow-ice flow with sliding on one grid. Lengths are metres, of ice where they are amounts, and times are years.
//
// Faces take their thickness from upstream through the superbee limiter (Jarosch, Schoof and Anslow 2013). Thickness is
// counted in whole quanta, so what one cell loses another gains exactly.
#pragma once

#include "geometry/relief.h"
#include "materials/water.h"
#include "solvers/glacier/flow_physics.h"

#define ICE_YEAR 31557600.0 // s

// From Glen's A in 1/(Pa3 s), and the f of a sliding speed f tau^3 / H in m2/(Pa3 s).
static inline FlowLaw flow_law(double softness, double slipperiness, float fastest) {
    double weight = pow(ICE_DENSITY * GRAVITY, 3) * ICE_YEAR;
    return (FlowLaw){(float)(0.4 * softness * weight), (float)(slipperiness * weight), fastest};
}

typedef struct FlowSetup {
    FlowLaw law;
    BalanceLaw balance;
    bool walled; // else ice falls off the edges, as it always does into voids
    float lag;   // how far a flux may trail behind its slope, which allows longer steps; 0 for a plain explicit scheme
    bool may_split; // into a strip for each rank, which must then all advance it; such a flow cannot be measured
} FlowSetup;

// Sums over calls.
typedef struct FlowAccount {
    double gained, lost; // m3; the second has melted or left the grid
    double steps, cell_steps;
} FlowAccount;

typedef struct IceFlow IceFlow;

// `thickness` is borrowed, and only advances may change it. Nothing else carries over from one advance to the next.
IceFlow *ice_flow_open(Context *ctx, const Relief *bed, const FlowSetup *setup, double *thickness);
// `line` is each cell's equilibrium line, and `extra` a further yearly gain. It stops early when the run is cancelled.
bool ice_flow_advance(Context *ctx, IceFlow *flow, const float *line, const float *extra, double years,
                      FlowAccount *account);
// Fills what the law carries through each cell before any advance, in m2 a year along the rows and down the columns.
void ice_flow_measure(Context *ctx, IceFlow *flow, float *across, float *down);
void ice_flow_close(IceFlow *flow);
