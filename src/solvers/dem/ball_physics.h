// One grain of the DEM: its step, its leash, and its place in a space that may repeat.
#pragma once

#include "compute/wide_physics.h"

#define LONGEST_MOVE 0.7f // radii in a step

typedef struct Ball {
    Quad place;  // and the radius
    Quad motion; // and 1 / mass
    Quad spin;   // and 1 / radius
} Ball;

typedef struct Load {
    Quad force, torque;
} Load;

typedef struct Springs {
    Quad shear; // and the forgiven overlap
    Quad roll;  // and the last step in which the pair touched; they are slack unless that was the one before
} Springs;

// The shortest of the gaps that differ by whole periods. Adding 1.5 * 2^23 rounds to a whole number.
#define NEAREST_IMAGE(gap, period) ((gap) - (((gap) * (1 / (period)) + 12582912.f) - 12582912.f) * (period))

static inline float gap_squared(Quad a, Quad b, Vec2 period) {
    Vec3 gap = quad_xyz(a - b);
    if (period.x > 0)
        gap.x = NEAREST_IMAGE(gap.x, period.x), gap.y = NEAREST_IMAGE(gap.y, period.y);
    return dot3(gap, gap);
}

WIDE_INLINE Wide3 nearest_image(Wide3 gap, Vec2 period) {
    if (period.x > 0)
        gap.x = NEAREST_IMAGE(gap.x, period.x), gap.y = NEAREST_IMAGE(gap.y, period.y);
    return gap;
}

// A grid that wraps round, so that its size need not follow the farthest grain.
typedef struct Wrapping {
    int size[3];
    float per_cell[3];
} Wrapping;

// The cell of a coordinate, before and after wrapping round. Floats are exact here, and far faster than a remainder.
static inline float unwrapped_cell(const Wrapping *grid, int axis, float along) {
    return floorf(clampf(along * grid->per_cell[axis], -4e6f, 4e6f));
}
static inline int wrapped_cell(const Wrapping *grid, int axis, float cell) {
    float size = (float)grid->size[axis];
    return (int)(cell - floorf((cell + 0.5f) / size) * size);
}

// The slack of a leash, in mean diameters. A longer one lasts longer, and brings more pairs that never touch.
#define LEAST_SLACK 0.05f
#define STRAYED_SLACK 0.12f
#define MOST_SLACK 0.25f
#define LEASH_STEPS 30 // for which a leash should last, either side of its centre

static inline Quad leash_round(const Ball *ball, bool strayed, float step, float diameter, float bridge) {
    Vec3 ahead = scale3(quad_xyz(ball->motion), LEASH_STEPS * step);
    float wanted = length3(ahead);
    float slack = clampf(wanted, (strayed ? STRAYED_SLACK : LEAST_SLACK) * diameter, MOST_SLACK * diameter);
    return ball->place + quad(scale3(ahead, 0.85f * slack / maxf(wanted, slack)), slack + bridge);
}

static inline bool has_strayed(Quad leash, Quad place, float bridge) {
    Quad off = leash - place, squares = off * off;
    return LANE(squares, 0) + LANE(squares, 1) + LANE(squares, 2) >= square(maxf(LANE(off, 3) - bridge, 0));
}

// Leapfrog. The fourth part of each load is zero, so those of the ball stay as they are.
WIDE_INLINE Ball ball_stepped(Ball ball, Load load, Vec3 gravity, float step) {
    float ease = LANE(ball.motion, 3) * step;
    ball.motion += load.force * ease + quad(scale3(gravity, step), 0);
    ball.spin += load.torque * (2.5f * ease * square(LANE(ball.spin, 3)));
    Quad move = ball.motion * quad(vec3(step, step, step), 0), squares = move * move;
    float moved = LANE(squares, 0) + LANE(squares, 1) + LANE(squares, 2),
          most = square(LONGEST_MOVE * LANE(ball.place, 3));
    if (moved > most)
        move *= sqrtf(most / moved), ball.motion = quad(quad_xyz(move / step), LANE(ball.motion, 3));
    ball.place += move;
    return ball;
}
