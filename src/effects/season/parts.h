// What the files of the `season` effect share.
#pragma once

#include "numerics/stencil.h"
#include "solvers/snowpack/surroundings.h"
#include "solvers/upland/upland.h"
#include "world/effect.h"

typedef struct SeasonOptions {
    int preset, method;
    double depth, density;
    Globs warm;
    double patchiness, lapse_rate, station_height;
    double precipitation_gradient, drifting, repose, weak_layer, avalanches, skiers, crags;
    const char *ski_area;
    Globs edits;
    double fresh_albedo, old_albedo, fresh_density, compaction_time, held_water, melt_factor;
} SeasonOptions;

// What each instance is to the snow on it and near it.
typedef struct Objects {
    Bed *beds;
    Heater *heaters; // NULL if nothing is heated
    bool *unknown;   // nothing tells what it is made of: it may be foliage, or a lawn
} Objects;

Bed bed_of_soil(void);
// The arrays belong to the pool.
bool objects_describe(Pool *pool, World *world, const StageOptions *stage, const SeasonOptions *options,
                      Objects *objects);

// Fills, for each site on a heated object, 1 if the heat reaches it and else 0.
bool rooms_find(Context *ctx, const World *world, const Objects *objects, float *heated);

// How much of the sun each site sees in one patch of the sky, from 0 to 255.
typedef struct Shade {
    uint32_t patch;
    uint8_t *seen;
} Shade;

// The snow on the coat's sites.
typedef struct Tract {
    const Sites *sites;
    Thaw thaw;
    uint32_t *lookouts; // by place: which of the sun's points stands for it
    Outlook sun;
    Diffusion blur;      // of the sun's rays and of bare ground's warmth, over sites
    ARRAY(Shade) shades; // kept, since the sun comes back each day
    float *sunlit, *beside;
} Tract;

// Finds how each place lies. The arrays belong to the pool; call tract_free_sun even when this fails.
bool tract_survey(Pool *pool, const World *world, const StageOptions *stage, const SeasonOptions *options,
                  const Objects *objects, Tract *tract);
// Fills `sunlit`.
bool tract_find_sun(Context *ctx, Tract *tract, Vec3 sun);
void tract_free_sun(Tract *tract);

float season_station_height(const World *world, const SeasonOptions *options); // in the world's frame

// The part of a cell that an area covers.
typedef struct Portion {
    uint32_t cell;
    float share;
} Portion;
typedef ARRAY(Portion) Portions;

enum { EDIT_ADD, EDIT_REMOVE, EDIT_RELEASE, EDIT_PACK };
typedef struct Edit {
    size_t step; // at whose end it happens
    unsigned action;
    double depth; // vertical, m; infinite for all the snow
    Portions area;
} Edit;

// The snow on one terrain.
typedef struct Territory {
    Field *field;
    Upland upland;
    ARRAY(Edit) edits;
} Territory;

// Fill `field`, and the upland's `thaw` and `bed`. Close it even when this fails.
bool territory_open(Context *ctx, World *world, const StageOptions *stage, const SeasonOptions *options,
                    Territory *territory);
void territory_sample_weather(Context *ctx, const World *world, const StageOptions *stage, size_t step,
                              Moments *moments);
bool territory_advance(Context *ctx, World *world, Territory *territory, size_t step, const Moments *moments);
void territory_close(Territory *territory);
bool territory_read_area(Context *ctx, const World *world, const Relief *relief, const char *option, const char *path,
                         Portions *portions);
bool edits_read(Context *ctx, const World *world, const StageOptions *stage, const SeasonOptions *options,
                Territory *territory);
bool edits_apply(Context *ctx, Territory *territory, size_t step, const Moments *moments, Ledger *ledger);
// Terrains alone take steps of up to a day, if they are large and the season is long.
double season_longest_step(const World *world, const StageOptions *stage, double duration);

// Lays the snow that the stage starts with, and finds where the snow that falls during it lands.
bool season_lay_snow(Context *ctx, World *world, StageOptions *stage, SeasonOptions *options);

extern const Process season_process;
