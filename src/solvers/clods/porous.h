// The stress solve of the method `flip`, on the liquid's staggered grid.
//
// A cell has three stresses at its centre, and one on each of its three lowest edges. They are impulses: the change of
// velocity that they make in a face with a full cell's mass.
#pragma once

#include "solvers/clods/motes.h"
#include "solvers/liquid/grid.h"

typedef struct Pore {
    uint32_t node;
    uint32_t faces[3][2];  // before and after it along each axis; 0 where a wall is
    uint32_t beside[3][2]; // the other two faces round the edge between an axis and the next; 0 where it has no stress
    float crush, cohesion; // the limits of its pressure
    float pace;            // of its iteration
    float stress[6];
    bool has_yielded;
    uint32_t brace; // or NO_INDEX
} Pore;

typedef struct Pane {
    uint32_t node, axis;
    float agility; // a full cell's mass over its own; 0 if it is held
    float free, velocity;
    uint32_t pulls[6]; // places in `pushes`, in pairs: one that speeds it up, and one that slows it
    uint32_t braces[2];
} Pane;

// A cell against a wall.
typedef struct Brace {
    Touch touch;
    Vec3 point, slack; // the second is the velocity that the gap allows
    Vec3 shares;       // of each open face in the cell's velocity, by axis
    Vec3 impulse, push;
    float pace;
} Brace;

// The first pane, and the first six pushes, stand for nothing.
typedef struct Porous {
    ARRAY(Pore) pores;
    ARRAY(Pane) panes;
    ARRAY(Brace) braces;
    ARRAY(float) pushes; // the stresses that the next iteration tries, six for each pore
    Indices pane_of;     // by node and axis
} Porous;

// pores.c: lays the system out, from the grid and the points in its cells.
bool porous_lay(Context *ctx, LiquidSolver *s, Porous *p, float dt);
void porous_free(Porous *p);
