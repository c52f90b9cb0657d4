// What moving matter collides with: the scene's triangles, whether still, animated, carried or free.
//
// Every triangle is a two-sided barrier. Solvers call `obstacles_advance` in each of their own substeps, so that light
// bodies and the matter round them stay in step.
#pragma once

#include "geometry/scene.h"

typedef struct Obstacles Obstacles;

enum { STILL_PART = 0 }; // all that never moves; other parts count from 1

// A triangle with area, in the world's frame.
typedef struct Barrier {
    Vec3 corners[3];
    uint32_t part, index;
} Barrier;
typedef ARRAY(Barrier) Barriers;

enum { GATHER_STILL = 1, GATHER_MOVING = 2, GATHER_ALL = 3 };

// These are safe on any thread, between calls of the two at the end.

// Appends the barriers that may meet a box as things stand now, in an order that depends on the box alone. It gives up,
// with `out` partly filled, once it has appended more than `most`. False only when memory runs out.
bool obstacles_gather(Context *ctx, const Obstacles *obstacles, Box box, unsigned which, size_t most, Barriers *out);
bool obstacles_gather_part(Context *ctx, const Obstacles *obstacles, size_t part, Box box, Barriers *out);
// Brings a moving barrier's corners up to date.
void obstacles_place(const Obstacles *obstacles, Barrier *barrier);
Vec3 obstacles_velocity(const Obstacles *obstacles, const Barrier *barrier, Vec3 point); // m/s
// Whether a barrier lies between two points.
bool obstacles_between(const Obstacles *obstacles, Vec3 from, Vec3 to, unsigned which);
uint32_t obstacles_crossings(const Obstacles *obstacles, size_t part, Vec3 from, Vec3 to); // how many of a part's do
Vec2 barrier_coordinates(const Barrier *barrier, Vec3 point); // as `triangle_point` takes them

typedef struct PartView {
    Box bounds;    // as it stands now
    float fastest; // no point of it moves faster, m/s
    double mass;   // kg; infinite unless it is free
    Vec3 centre;   // of its mass
    // The rest is for free parts alone.
    Vec3 velocity, spin;
    const Affine *agility; // the inverse of its inertia, for each kilogram
} PartView;

size_t obstacles_part_count(const Obstacles *obstacles); // with the still one
PartView obstacles_part(const Obstacles *obstacles, size_t part);
Vec3 obstacles_support(const Obstacles *obstacles, size_t part); // the force that other parts last gave a free one, N
bool obstacles_move(const Obstacles *obstacles, size_t instance);
// About the area in plan that their lowest `depth`, with a margin, will pass over in that time. The scene is the one
// that they were opened with.
double obstacles_swept_area(Context *ctx, const Obstacles *obstacles, const Scene *scene, double seconds, float depth,
                            float margin);

// What matter gave a part in one substep.
typedef struct Shove {
    Vec3 impulse; // N s
    Vec3 turn;    // N m s, about the part's centre
} Shove;

void obstacles_shove(Obstacles *obstacles, size_t part, Shove shove); // parts that are not free ignore it
// Moves every part on: along its animation or route, or under gravity, shoves and its contacts with other parts. It is
// cheap enough for 10,000 calls in a simulated second.
bool obstacles_advance(Context *ctx, Obstacles *obstacles, double seconds);

// Obstacles that are all still, from a scene that must outlast them. NULL on failure.
Obstacles *obstacles_open_still(Context *ctx, const Scene *scene);
void obstacles_close(Obstacles *obstacles);
