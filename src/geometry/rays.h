// Ray queries against a scene. Every triangle is a two-sided barrier, and cut-out texels are holes.
#pragma once

#include "geometry/margin_physics.h"
#include "geometry/scene.h"

typedef struct Rays Rays;

typedef struct Hit {
    Anchor at;
    float distance; // in lengths of the ray's direction
    Vec3 normal;    // of the triangle, unit, on the side from which it winds anticlockwise
} Hit;

// The scene must not change while the result is in use. NULL on failure.
Rays *rays_build(Context *ctx, const Scene *scene);
// The same for a scene that is mostly a terrain, whose even triangles need less care.
Rays *rays_build_for_terrain(Context *ctx, const Scene *scene);
// The same for light: a blended material is a hole only where it is wholly clear, and all but sparse swarms are
// indexed too, as they move while the shutter is open for that many seconds.
Rays *rays_build_for_light(Context *ctx, const Scene *scene, float shutter);
// Lends the index of `other`, which is not one for light, to a copy of its scene. The scene must have no holes.
Rays *rays_share(Context *ctx, const Rays *other, const Scene *scene);
void rays_free(Rays *rays);
const Scene *rays_scene(const Rays *rays);

// Safe on any thread. `direction` need not be a unit vector; `reach` is in its lengths.
bool rays_hit(const Rays *rays, Vec3 origin, Vec3 direction, float reach, Hit *hit);
bool rays_blocked(const Rays *rays, Vec3 origin, Vec3 direction, float reach);
// Rays that run close together, which are several times faster to trace at once.
enum { BUNDLE_SIZE = 16 };
typedef struct Bundle {
    int count;
    Vec3 origins[BUNDLE_SIZE], directions[BUNDLE_SIZE];
} Bundle;

// Both return one bit for each ray that meets something, at any distance.
unsigned rays_hit_bundle(const Rays *rays, const Bundle *bundle, Hit hits[BUNDLE_SIZE]);
unsigned rays_blocked_bundle(const Rays *rays, const Bundle *bundle);

// Particles only: `at.instance` is the swarm and `at.triangle` the particle. `time` runs from 0 to 1
// while the shutter is open. Without `hit`, it only tells whether there is one.
bool rays_hit_particle(const Rays *rays, Vec3 origin, Vec3 direction, float reach, float time, Hit *hit);
