// Foreseeing how widely particles will scatter, and what that takes besides their own memory.
#pragma once

#include "world/effect.h"

// Particles, and how many of them lie alone or in a single layer.
typedef struct Scatter {
    double count, loose;
} Scatter;

// Of the particles that are there. Each is `stride` bytes after the last.
Scatter scatter_count(Context *ctx, const Vec3 *positions, size_t stride, size_t count, float spacing);
double scatter_surfacing_bytes(Scatter scatter, bool is_liquid);

// Matter that is poured or dropped.
typedef struct Spill {
    Vec3 from;
    double volume;
    float spacing;
    float travel;       // the farthest that it can go in the run, m
    bool is_liquid;     // it runs out on any open floor, where other matter scatters only off what stands there
    double loose_bytes; // that its solver takes for each loose particle
} Spill;

// Adds the solver's walls and grid to the estimate. The spill fills what it lands in, and then overflows.
Scatter world_expect_spill(Context *ctx, const World *world, const Spill *spill);
