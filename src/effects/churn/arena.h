// What `snow-sim` and `tracks` both need: the objects that move, those that do not, and the cover on those.
#pragma once

#include "world/bodies.h"
#include "world/churn/lying.h"

typedef struct Arena {
    Obstacles *obstacles;
    Scenery scenery;
    Lying lying; // the caller opens it, once the cover is laid
} Arena;

// Close it even when this fails.
bool arena_open(Context *ctx, World *world, const StageOptions *stage, Arena *arena);
void arena_close(Arena *arena);

// Lets so much snow fall on what stands still, as if nothing else were there.
bool arena_lay_snow(Context *ctx, World *world, const StageOptions *stage, const Arena *arena, double depth,
                    double density, double temperature);
// Starts a churn of snow if there is none: of the cover's snow, or else of this.
void arena_start_churn(World *world, double density, double temperature);

// A column of snow on a moving object.
typedef struct Burden {
    Vec3 foot;
    float depth;
    double volume; // at the churn's density, m3
} Burden;
typedef ARRAY(Burden) Burdens;

// Notes the objects that move, and takes the coat's snow off them, as columns `pitch` apart where those are now.
bool arena_unload(Context *ctx, World *world, const Arena *arena, float pitch, Burdens *burdens);
// Gives the churn's plots their cell: --spacing, or else `usual`. Plots that exist already keep theirs.
bool arena_set_cell(Context *ctx, World *world, const StageOptions *stage, float usual);
// Columns and their points are made as something comes near them, so their count is not known at the start.
bool arena_check_memory(Context *ctx, const World *world, double bytes_per_point, double seconds);

// handover.c: the churn's points, or its litter, join the plots under them. What has none there lies as crumbs, and
// deep tufts become burdens.
bool arena_drop_points(Context *ctx, World *world, const Ground *ground);
bool arena_drop_litter(Context *ctx, World *world, const Ground *ground, Burdens *burdens);
// Adds to the estimate the columns that moving objects will pass over, with a margin.
void arena_expect_columns(Context *ctx, const World *world, const StageOptions *stage, const Arena *arena,
                          float margin);
