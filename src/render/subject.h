// Telling a scene's subject from its ground, for the default camera.
#pragma once

#include "geometry/scene.h"

typedef struct Subject {
    ARRAY(Vec3) points; // a sample of its vertices; never empty
    Box bounds;
} Subject;

// Free `points` afterwards.
// It includes where the animation takes it in the first `seconds`, and any box of `interest`.
bool subject_find(Context *ctx, const Scene *scene, double seconds, const Box *interest, Subject *subject);
// What lies in a box that is not empty, and the middle of that box.
bool subject_within(Context *ctx, const Scene *scene, Box box, Subject *subject);
bool subject_of_points(Context *ctx, const Vec3 *points, size_t count, Subject *subject);
