// What the files of the landscape's solver share.
#pragma once

#include "solvers/snowpack/columns.h"
#include "solvers/upland/upland.h"

enum { GROUP_BLOCKS = 16, BUNDLE_LINES = 32 }; // that one thread takes at a time

// Parallel lines across a relief, which between them meet each cell once.
typedef struct Lines {
    int count, length;       // of lines, and of the steps along each
    int breadth;             // cells across them
    int first;               // the cell across at which line 0 starts; it may be off the grid
    float lean;              // cells across for each step, from -1 to 1
    ptrdiff_t start;         // the cell at the first step and the first cell across
    ptrdiff_t along, across; // strides
    float step, width;       // m from one cell of a line to the next, and between lines
} Lines;

// They run the way of a unit vector in the world's plan.
Lines lines_toward(const Relief *relief, Vec2 way);
static inline int lines_shift(const Lines *lines, int step) {
    return lines->first + (int)floorf(lines->lean * (float)step + 0.5f);
}
// -1 off the grid.
static inline ptrdiff_t lines_cell(const Lines *lines, int across, int step) {
    return across < 0 || across >= lines->breadth ? -1 : lines->start + step * lines->along + across * lines->across;
}

// Fills `horizon` and `sky`, once the normals are set.
bool horizons_find(Context *ctx, Upland *upland, const float *skyline);
// Fills what differs from the plain aspect.
void upland_aspect(const Upland *upland, size_t block, AspectBlock *aspect);
bool slough_open(Context *ctx, Upland *upland);

// The cells round one, and how sliding snow is shared among them.
typedef struct Ways {
    size_t cells[8];
    float weights[8], sum; // by the square of the slope down to each
    int count;
} Ways;

Ways upland_ways(const Relief *relief, size_t cell);
// The depth to which debris can pile on a cell before it spills, m, and the neighbour that it then spills to.
float upland_brim(const Upland *upland, size_t cell, const Ways *ways, size_t *spills_to);
float upland_overload(const Upland *upland, size_t cell); // as profile_overload
// Releases the slab round a cell.
bool upland_trigger(Context *ctx, Upland *upland, size_t cell, uint64_t key, Ledger *ledger);

// The sun at one moment, between two bearings.
typedef struct Sunbeam {
    Vec3 toward;
    int bearing;
    float beyond;   // the share of the way to the next
    float strength; // its irradiance over the mean that level ground gets in its spell
} Sunbeam;

// A spell is some hours, in which the columns take one step.
typedef struct Spell {
    Air air; // its sun is overhead, and `sunlit` makes up for that
    Sunbeam beams[MOST_MOMENTS];
    int beam_count;
    float falling; // the temperature that tells snow from rain at the station, C
} Spell;

// Fills `sunlit`, `fresh` and `fresh_heat`, and the rain that each cell gets, kg/m2.
typedef void SpellKernel(const Spell *spell, const LieBlock *lie, Columns *columns, float *rain);
DECLARE_KERNEL(SpellKernel, upland_expose);
// Ages the profiles of a block by a step in which `fallen` kg/m2 of its slopes came, and sets its cover.
typedef void AgeKernel(const Upland *upland, size_t block, const float *fallen, float seconds);
DECLARE_KERNEL(AgeKernel, upland_age);

// The share of a cell that snow hides. Old snow must bury its roughness, whereas a little powder whitens it. Snow that
// has melted down to its compacted layer is left in drifts and gullies. Faces that hold little stay partly bare.
static inline float cover_of(float roughness, float hold, float depth, float powder, float compacted_share) {
    const float dusting = 5, sheer = 0.22f; // kg/m2; and the cover that old snow can give a wall
    float steep = 1 / (1 + square(hold)), ripe = smoothstep(0.8f, 1, compacted_share) * (1 - steep);
    float buried = depth / (roughness * (1 + 0.5f * steep + 1.8f * ripe));
    buried += 0.3f * ripe * sqrtf(buried);
    float old = buried * (1 + buried) / (1 + buried * (1 + 0.96f * buried));
    float fresh = saturate(powder * (1 / dusting)) * lerpf(1, 0.55f, steep);
    return maxf(minf(old, lerpf(1, sheer, square(steep))), fresh);
}

// Too much lies on a cell once it passes its hold by this factor, and it then sheds to as far below.
#define SLOUGH_MARGIN 1.15f
static inline void slough_notice(const Upland *upland, size_t cell) {
    if (upland_depth(upland, cell) > SLOUGH_MARGIN * upland->lies[cell / PACK_LANES].hold[cell % PACK_LANES])
        upland->slough.stirred[upland->slough.rank[cell]] = 1;
}

// The share of settling snow that lies on a weak layer, on a slope of that cosine: from 20 to 32 degrees.
static inline float unstable_share(float cosine) {
    return smoothstep(0.94f, 0.85f, cosine);
}
