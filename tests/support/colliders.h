// A scene as a solver meets it during one time step: where its surfaces are, and how fast they move.
#pragma once

#include "geometry/pose.h"
#include "geometry/rays.h"

// It must stay at one address while it is open.
typedef struct Colliders {
    Pose start, end; // of the step
    Rays *rays;      // of `start.scene`, whose indices are the original's
} Colliders;

// The scene must outlast the result, and its pictures that cut holes must be decoded. Close it even when this fails.
bool colliders_open(Context *ctx, const Scene *scene, Colliders *colliders);
// Poses the scene for the step from `time` to `time + step`, in seconds. Rays are rebuilt only if something moved.
bool colliders_step(Context *ctx, Colliders *colliders, double time, double step);
// The mean velocity over the step, in m/s, of a point that a ray has hit: it carries the point to where the next step
// finds it. Safe on any thread.
Vec3 colliders_velocity(const Colliders *colliders, Anchor at);
void colliders_close(Colliders *colliders);
