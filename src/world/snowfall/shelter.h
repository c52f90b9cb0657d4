// The sky that each site sees, kept for many winds.
#pragma once

#include "world/world.h"

// Calm air, and then each speed from each bearing.
enum { SHELTER_SPEEDS = 3, SHELTER_BEARINGS = 12, SHELTER_WINDS = 1 + SHELTER_SPEEDS * SHELTER_BEARINGS };

Weather shelter_wind(int number);
// For each wind in turn, the share of a fall of fresh snow that reaches each of the coat's sites. For free(); NULL on
// failure. The world must be indexed.
float *shelter_find(Context *ctx, const World *world);
