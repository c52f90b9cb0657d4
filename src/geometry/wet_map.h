// Where water has left the scene wet (Kass and Miller's wetness map): in each column of a plan, a band of heights.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

typedef struct WetBand {
    float low, high;
    float wetness; // 0 dry, 1 under a film
} WetBand;

typedef struct WetMap {
    int32_t columns, rows;
    Vec2 corner;
    float cell;
    WetBand *bands;   // from malloc; NULL without a map
    WetBand *rounded; // from malloc, and not stored: what is read in their place after wet_map_round; or NULL
} WetMap;

bool wet_map_create(Context *ctx, Vec2 corner, float cell, int columns, int rows, WetMap *map);
void wet_map_soak(WetMap *map, Vec2 point, float low, float high);
// Soaks a spot on a surface, where that will be read.
void wet_map_splash(WetMap *map, Vec3 point, Vec3 normal);
void wet_map_dry(const Context *ctx, WetMap *map, double seconds);
// For a map that particles have wetted: closes the gaps between their tracks, and fades those that stick out.
bool wet_map_round(Context *ctx, WetMap *map);
void wet_map_free(WetMap *map);
// Filtered, and read in front of a surface, so that the dry side of a thin wall stays dry.
float wet_map_at(const WetMap *map, Vec3 point, Vec3 normal);
