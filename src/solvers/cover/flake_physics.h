// A flake's start and its fate, as they pass to and from a device.
#pragma once

#include "compute/dialect.h"

#define EDDY_SHARE 0.5f // of flakes in wind, which fall without drifting

typedef struct FlakeStart {
    uint64_t key;
    Vec3 position;
    Vec2 gradient;
    uint32_t index;
} FlakeStart;

typedef struct Flake {
    float weight; // how squarely it meets the surface; 0 if it comes from below it
    uint32_t escaped;
    Vec2 wander; // its sideways flutter up to where it was blocked or passed `top`, m
    int legs;
} Flake;
