// One particle of liquid among walls: what it touches, what stops it, and when it is gone.
#pragma once

#include "solvers/rigid/triangle_physics.h"

#define SKIN 0.2f        // spacings that particles keep from walls
#define WALL_MARGIN 3.0f // cells round a brick within which it knows every wall

// A wall near a point, taken as a plane.
typedef struct Touch {
    Vec3 normal; // toward the point
    float distance;
    Vec3 velocity;
    uint32_t part;
} Touch;
enum { MOST_TOUCHES = 3 };

// A neighbour within two spacings. What `factor` is depends on the method.
typedef struct Pair {
    uint32_t other;
    float factor;
} Pair;
#define PAIR_RANGE 3.8f // the square of that distance
enum { MOST_PAIRS = 120 };

static inline bool is_within_drain(Vec3 drain, float radius, Vec3 at) {
    Vec3 gap = sub3(at, drain);
    return dot3(gap, gap) < square(radius);
}

// So is a point that has diverged.
static inline bool is_outside(Box b, Vec3 at) {
    return !(at.x >= b.low.x && at.y >= b.low.y && at.z >= b.low.z && at.x <= b.high.x && at.y <= b.high.y &&
             at.z <= b.high.z);
}

// Bins that are a sixteenth wide.
enum { SPEED_BINS = 2048, SPEED_SHIFT = 20, SPEED_SAMPLES = 20000 };
static inline uint32_t speed_bin(Vec3 velocity) {
    return (uint32_t)bits_of_float(dot3(velocity, velocity)) >> SPEED_SHIFT & (SPEED_BINS - 1);
}

typedef struct Film {
    float spacing, viscosity, cling; // as in LiquidSetup
    float gravity;                   // the Earth's
} Film;

// Thin liquid is held from leaving a wall, and braked by it as a turbulent or a creeping film is. `thinness` runs from
// 0 in the bulk to 1. On a floor it would spread thinner than a particle can, and so is braked harder.
static inline Vec3 film_clung(Film film, const Touch *touch, Vec3 velocity, float thinness, float dt) {
    Vec3 slip = sub3(velocity, touch->velocity);
    float spacing = film.spacing, near = smoothstep(2, 1, touch->distance / spacing);
    float roughness = lerpf(0.012f, 0.05f, square(thinness) * smoothstep(0.7f, 0.95f, touch->normal.z));
    float braking = thinness * dt * (roughness * length3(slip) + 1.5f * near * film.viscosity / spacing) / spacing;
    float held = clampf(dot3(slip, touch->normal), 0, film.cling * thinness * film.gravity * dt);
    return along3(touch->velocity, along3(slip, touch->normal, -held), 1 / (1 + braking));
}

static inline Vec3 corners_normal(const Vec3 c[3]) {
    return unit3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0])));
}

// How far something at `offset` from the point stands in front of a wall that the point touches.
static inline bool stands_out(const Touch *touch, Vec3 offset, float extent) {
    return dot3(offset, touch->normal) + extent > -0.9f * touch->distance;
}

// A further wall must face the point, and stand at an angle to the others. Else a bowl would be full of corners.
static inline bool makes_corner(const Vec3 corners[3], Vec3 offset, float distance, const Touch *touches, int count) {
    for (const Touch *t = touches; t < touches + count; t++)
        if (!stands_out(t, offset, 0) || -dot3(offset, t->normal) > 0.8f * distance)
            return false;
    return count == 0 || fabsf(dot3(corners_normal(corners), offset)) > 0.9f * distance;
}

// A wall of so many triangles in one brick is mostly smooth, and slow to search for corners.
enum { FINE_WALL = 400 };
#define FINE_REACH 0.5f // of the usual reach, for its corners

static inline Vec3 touch_normal(const Vec3 corners[3], Vec3 point, Vec3 nearest, float distance, float reach) {
    return distance > 1e-4f * reach ? scale3(sub3(point, nearest), 1 / distance) : corners_normal(corners);
}

// Triangles are taken a little larger than they are, so that nothing slips between two.
static inline bool lies_over(const Vec3 corners[3], Vec3 normal, Vec3 point, float tolerance) {
    for (int k = 0; k < 3; k++) {
        Vec3 edge = sub3(corners[(k + 1) % 3], corners[k]), way = sub3(point, corners[k]);
        float inward = dot3(cross3(edge, way), normal);
        if (inward < 0 && square(inward) > square(tolerance + 1e-6f * largest3(way)) * dot3(edge, edge))
            return false;
    }
    return true;
}

#define SEAM 2e-3f // cells; that tolerance

// If a move comes within `skin` of a wall that it would end in or cross, before that share of it, this sets the share,
// and the normal toward the start.
static inline bool stops_sooner(const Vec3 corners[3], Vec3 from, Vec3 move, float skin, float tolerance, Vec3 *facing,
                                float *soonest) {
    Vec3 normal = corners_normal(corners);
    float height = dot3(sub3(from, corners[0]), normal), side = height < 0 ? -1 : 1;
    float closing = -side * dot3(move, normal);
    height *= side;
    if (closing <= 0 || height - closing > 0.9f * skin)
        return false;
    float share = maxf(height - skin, 0) / closing;
    if (!(share < *soonest && lies_over(corners, normal, along3(from, move, minf(height / closing, 1)), tolerance)))
        return false;
    *facing = scale3(normal, side), *soonest = share;
    return true;
}

enum { MOST_SLIDES = 4 };

// What is left of a move that a wall has stopped at `point`.
static inline Vec3 slid_move(Vec3 move, float share, Vec3 point, Vec3 on_wall, Vec3 normal, float skin) {
    float height = dot3(sub3(point, on_wall), normal);
    return along3(in_plane3(scale3(move, 1 - share), normal), normal, maxf(skin - height, 0));
}

static inline Vec3 slid_velocity(Vec3 velocity, Vec3 wall, Vec3 normal) {
    return along3(velocity, normal, maxf(-dot3(sub3(velocity, wall), normal), 0));
}

// How far a wall carries a particle: as far as its own nearest point has gone, within a limit.
static inline Vec3 carried_by(const Vec3 c[3], const Vec3 later[3], Vec3 nearest, float cell) {
    Vec3 first = sub3(c[1], c[0]), second = sub3(c[2], c[0]), normal = cross3(first, second), way = sub3(nearest, c[0]);
    float squared = maxf(dot3(normal, normal), 1e-36f);
    const Vec3 moves[3] = {sub3(later[0], c[0]), sub3(later[1], c[1]), sub3(later[2], c[2])};
    Vec3 gone = triangle_point(moves, vec2(saturate(dot3(cross3(way, second), normal) / squared),
                                           saturate(dot3(cross3(first, way), normal) / squared)));
    return scale3(gone, minf(1, 0.6f * WALL_MARGIN * cell / (length3(gone) + 1e-20f)));
}
