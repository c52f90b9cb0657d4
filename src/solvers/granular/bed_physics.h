// A bed's stacks, their neighbours and the way down among them, for processors and devices.
#pragma once

#include "compute/dialect.h"

typedef struct Stack {
    int32_t x, y;         // it covers x to x + 1 cells, and y to y + 1
    float base;           // the lowest point of what it stands on, within its cell
    float floor, ceiling; // of its free box; they may be infinite
    float top;            // of the matter that it holds; `floor` when it holds none
    float rest;           // grains below this are fixed
    uint32_t count;       // of the grains that it has taken in
    double mass;          // kg, up to `top`
    double rolling;       // kg, of `mass`, that flows over the rest of it
} Stack;

enum { BEARINGS = 8 }; // counter-clockwise from +x

typedef struct Around {
    uint32_t columns[BEARINGS]; // their first stacks; NO_INDEX where none is made yet
} Around;

// Loops over the stacks of a column, which may be NO_INDEX. The highest has no ceiling.
#define EACH_IN_COLUMN(stacks, s, column)                                                                              \
    for (uint32_t s = (column); (s) != NO_INDEX; (s) = isinf((stacks)[s].ceiling) ? NO_INDEX : (s) + 1)

// The steepest way down, on the eight triangles round a cell (Tarboton 1997), which favours no direction.
typedef struct Descent {
    float slope;       // in drop per cell; negative in a pit, and -infinity between walls
    int bearings[2];   // the way lies between these: one along an axis, and one diagonal
    float diagonality; // the tangent of its angle from the first
} Descent;

// `drops` is -infinity toward a wall.
PHYSICS Descent steepest_descent(const float drops[BEARINGS]) {
    Descent best = {-INFINITY};
    for (int k = 0; k < BEARINGS; k++) {
        int axis = (k + 1) & 6, diagonal = k | 1;
        float along = drops[axis], across = drops[diagonal] - along;
        Descent way = {along, {axis, diagonal}, 0};
        if (!(across < along))
            way.slope = drops[diagonal] * 0.70710678f, way.diagonality = 1;
        if (along > way.slope)
            way.slope = along, way.diagonality = 0;
        if (across > 0 && across < along)
            way.slope = sqrtf(along * along + across * across), way.diagonality = across / along;
        if (way.slope > best.slope)
            best = way;
    }
    return best;
}
