// The planes as which a grain meets triangles.
#pragma once

#include "solvers/dem/ball_physics.h"

#define PLANE_RANGE 0.15f // radii that a grain may move before its planes are found again
#define DEEPEST 0.25f     // radii from a plane at which a centre is held
#define NARROWEST 0.9f    // radii between closing walls; both together move less than that in a step
#define PRESSED 0.85f     // radii from a wall that never gives way, within which grains may be being crushed
#define LIKENESS 0.8f     // the least cosine between a plane and the old one whose springs it takes over
enum { MOST_PLANES = 3 };

// A wall as one grain meets it.
typedef struct WallPlane {
    Vec3 normal, point;
    uint32_t part;
    uint32_t used;
} WallPlane;

// Whether a wall's nearest point, at that distance from a centre, stands out of the planes found so far.
static inline bool stands_apart(Vec3 point, float distance, Vec3 centre, float radius, const WallPlane *planes,
                                int found) {
    bool apart = true;
    for (int p = 0; apart && p < found; p++)
        apart = dot3(sub3(point, planes[p].point), planes[p].normal) > 0.02f * radius &&
                dot3(sub3(centre, point), planes[p].normal) < 0.95f * distance;
    return apart;
}

// Of the ball that stands for a plane. A light body is shared among the grains that may press on it, or their springs
// together would shake it.
static inline Quad ghost_motion(Vec3 velocity, double mass) {
    return quad(velocity, (float)(50 / mass));
}

static inline float height_over(const WallPlane *plane, Vec3 point) {
    return dot3(sub3(point, plane->point), plane->normal);
}

// Holds back a ball that a step has taken too deep. Returns the impulse on the wall.
static inline Vec3 hold_by_plane(const WallPlane *plane, Vec3 wall_velocity, float step, Vec3 from, float radius,
                                 Ball *ball) {
    float height = dot3(sub3(quad_xyz(ball->place), along3(plane->point, wall_velocity, step)), plane->normal);
    float least = minf(DEEPEST * radius, height_over(plane, from));
    if (!plane->used || height >= least)
        return vec3(0, 0, 0);
    float closing = maxf(dot3(sub3(wall_velocity, quad_xyz(ball->motion)), plane->normal), 0);
    ball->place += quad(scale3(plane->normal, least - height), 0);
    ball->motion += quad(scale3(plane->normal, closing), 0);
    return scale3(plane->normal, -closing / LANE(ball->motion, 3));
}

// Whether two planes face each other across too narrow a gap, of which one moves.
static inline bool planes_pinch(const WallPlane *a, const WallPlane *b, Vec3 centre, float radius) {
    return a->used && b->used && (a->part || b->part) && dot3(a->normal, b->normal) < -0.1f &&
           height_over(a, centre) + height_over(b, centre) < NARROWEST * radius;
}

// Planes can disagree in a sharp corner or a pinch, so a ball that has used up its clearance must be tested.
static inline bool may_have_crossed(Vec3 to, Vec3 checked, float clearance) {
    Vec3 moved = sub3(to, checked);
    return dot3(moved, moved) > square(0.9f * clearance);
}

// That test goes a little past the centre, for rounding.
static inline Vec3 just_past(Vec3 from, Vec3 to, float radius) {
    return along3(to, unit3(sub3(to, from)), 0.02f * radius);
}
