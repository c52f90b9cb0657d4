// Flakes followed backward, from a surface up to the sky (Fearing 2000).
#pragma once

#include "geometry/rays.h"
#include "geometry/wind_field.h"
#include "solvers/cover/flake_physics.h"

// A picture laid over the scene's plan, north up. Its brightness is a factor from 0 to 1.
typedef struct PlanPicture {
    const Image *image; // NULL for 1 everywhere
    Box bounds;
} PlanPicture;

float picture_brightness(const Image *image, Vec2 uv);
float plan_picture_at(const PlanPicture *picture, Vec2 point);

typedef struct Flight {
    const Rays *scene;
    const Rays *lying_snow; // from earlier passes; may be NULL
    float top;              // nothing stands higher, m
    Vec2 drift;             // how far the wind carries a flake per metre of fall, on average
    const WindField *wind;  // turns and scales that from place to place; may be NULL
    float flutter;          // sideways spread per axis after a fall of 1 m; it grows with the root of the fall, m
    float first_leg;        // m of rise
    float leg_growth;       // each leg is this many times the last
    float rebound;          // the share of flakes that glance off a wall in calm air
    PlanPicture supply;     // how much snow each part of the sky has
} Flight;

// Flake number `index` of the evenly spread sequence that `key` selects. `gradient` is the surface's.
Flake flake_rise(const Flight *flight, Vec3 start, Vec2 gradient, uint64_t key, uint32_t index);
// The mean weight of flakes on an open slope: its catch per unit of plan area, 1 in calm air.
float flight_catch(const Flight *flight, Vec2 gradient);
// The way up from a surface, per metre of fall, of the flakes that the wind carries.
Vec3 flight_gusty_path(const Flight *flight, Vec2 gradient);
