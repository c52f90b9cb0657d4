// What a review of the phase field does in one cell: whether it stirs, and the orientation that the front hands on.
#pragma once

#include "compute/dialect.h"

#include "base/random.h"
#include "solvers/frost/phase_physics.h"

// A tile sleeps once its liquid freezes, and its cold liquid warms, more slowly than this, in the model's time.
CONSTANT float RESTING_PHASE = 40, RESTING_HEAT = 3, COLD = 0.6f;
CONSTANT float ORIENTED = 0.3f; // the phase from which a cell keeps its orientation
// These shape ferns, and are set by eye.
CONSTANT float TAPER = 0.13f;     // the share of the undercooling that is lost at a barb's end
CONSTANT float RECENTRING = 0.3f; // the share of its way aside that a tip forgets in a breadth's growth
CONSTANT float SPECKS = 0.7f;     // in a square breadth
CONSTANT float SWEEP = 0.9f;      // twice the radians by which a barb curves toward its spine's tip
CONSTANT float STALL = 96;        // steps: a front that takes longer over a cell has stopped
enum {
    STIRS_ITSELF = 1,
    STIRS_LEFT = 2,
    STIRS_RIGHT = 4,
    STIRS_UP = 8,
    STIRS_DOWN = 16,
    STIRS_ALL = 31,
    HAS_STRAYS = 32,
    HAS_FROZEN = 64 // of a cell, which did so in this round
};

PHYSICS void phase_set_heading(const PhaseGrid g, ptrdiff_t i, float heading) {
    g.heading[i] = heading, g.cosine[i] = cosf(6 * heading), g.sine[i] = sinf(6 * heading);
}

PHYSICS bool is_oriented(const PhaseGrid g, ptrdiff_t i) {
    return g.cosine[i] != 0 || g.sine[i] != 0;
}

static inline bool has_stalled(const PhaseGrid g, ptrdiff_t i) {
    return g.rules.law.breadth > 0 && (float)g.rules.steps - g.reached[i] > STALL;
}

// A cell freezes less readily the further it lies from its spine, so the tip leads and the barbs end. A barb that meets
// a speck becomes a spine, and its turn is returned. `way` is from the giver, along and across the spine.
static inline float shape_fern(const PhaseGrid g, int x, int y, ptrdiff_t giver, Vec2 way) {
    enum { SPECK = 6 }; // cells
    ptrdiff_t i = phase_cell(g, x, y);
    uint64_t key = g.rules.key;
    float breadth = g.rules.law.breadth, turn = 0;
    float aside = (g.aside[giver] + way.y / breadth) * (1 - RECENTRING * maxf(way.x, 0) / breadth);
    if (fabsf(aside) > 0.65f && random_unit(key + 4, (uint64_t)(y / SPECK) * (uint64_t)g.rules.width +
                                                         (uint64_t)(x / SPECK)) < SPECKS * square(SPECK / breadth))
        turn = copysignf(PI_F / 3, aside), aside = 0;
    float end = 1 + 0.35f * noise3(key + 5, vec3((float)x / 9, (float)y / 9, 0.5f));
    g.freezing[i] *= has_stalled(g, giver) || fabsf(aside) > end ? 0 : 1 - TAPER * powf(fabsf(aside), 0.7f);
    g.aside[i] = aside, g.reached[i] = (float)g.rules.steps;
    return turn - SWEEP * fabsf(aside) * way.y / breadth;
}

// A cell at the front takes the orientation of its most solid neighbour, turned a little. Givers are never takers, so
// the order does not matter, while only those whose phase is at least `most` give and that is ORIENTED.
static inline void orient(const PhaseGrid g, int x, int y, float most) {
    ptrdiff_t i = phase_cell(g, x, y), giver = i;
    Vec2 way = {0};
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            ptrdiff_t other = i + dy * g.rules.stride + dx;
            if (g.phase[other] >= most && is_oriented(g, other))
                giver = other, most = g.phase[other], way = vec2((float)-dx, (float)-dy);
        }
    if (giver == i)
        return;
    Vec3 at = vec3((float)x / g.rules.law.bend_run, (float)y / g.rules.law.bend_run, 0.5f);
    Vec2 axis = heading_vector(g.heading[giver]);
    float turn = g.rules.law.bend * 3 * noise3(g.rules.key, at) + cross2(axis, g.rules.law.lean);
    if (g.rules.law.breadth > 0)
        turn += shape_fern(g, x, y, giver, vec2(dot2(axis, way), cross2(axis, way)));
    phase_set_heading(g, i, g.heading[giver] + turn);
}

// The cell is `k` across and `j` down a tile, and within the pane. Returns the bits above.
PHYSICS unsigned phase_review_cell(const PhaseGrid g, int left, int top, int k, int j) {
    const PhaseLaw law = g.rules.law;
    // A change this near a side wakes the neighbour, before the front's tail gets there.
    const int margin = 3 + (int)(5 * law.width / law.cell);
    ptrdiff_t i = phase_cell(g, left + k, top + j);
    GLOBAL float *arrival = g.arrival + (ptrdiff_t)(top + j) * g.rules.width + left + k;
    float phase = g.phase[i];
    unsigned found = 0;
    if ((*arrival == NEVER && phase - g.next_phase[i] > RESTING_PHASE * law.step &&
         !(is_oriented(g, i) && has_stalled(g, i))) ||
        (g.heat[i] < COLD * g.freezing[i] && g.heat[i] - g.next_heat[i] > RESTING_HEAT * law.step))
        found = STIRS_ITSELF | (k < margin ? STIRS_LEFT : 0) | (k >= PHASE_TILE - margin ? STIRS_RIGHT : 0) |
                (j < margin ? STIRS_UP : 0) | (j >= PHASE_TILE - margin ? STIRS_DOWN : 0);
    if (phase > 0.005f && phase < ORIENTED && !is_oriented(g, i))
        orient(g, left + k, top + j, ORIENTED);
    if (phase >= ORIENTED && !is_oriented(g, i))
        found |= HAS_STRAYS;
    if (phase > 0.5f && *arrival == NEVER)
        *arrival = (float)g.rules.steps, found |= HAS_FROZEN;
    return found;
}

// Cells that the front passed between two reviews may be both takers and givers, so they go in order.
static inline void phase_orient_strays(const PhaseGrid g, int tile) {
    int left = tile % g.rules.columns * PHASE_TILE, top = tile / g.rules.columns * PHASE_TILE;
    for (int y = top; y < top + PHASE_TILE; y++)
        for (int x = left; x < left + PHASE_TILE; x++)
            if (g.phase[phase_cell(g, x, y)] >= ORIENTED && !is_oriented(g, phase_cell(g, x, y)))
                orient(g, x, y, -1);
}
