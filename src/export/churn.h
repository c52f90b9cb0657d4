// From the churn to what files, pictures and games show. Truncating the scene to an earlier mark takes each addition
// back.
#pragma once

#include "export/aged/aged.h"
#include "export/appearance.h"

// Presses the plots into the blankets of snow that were added since `first`, an instance; or adds the sand or mud.
bool churn_carve(Context *ctx, World *world, size_t first, size_t most_triangles, Appearance *added);
// Adds the points and the crumbs, as a swarm with their ids, velocities and masses.
bool churn_add_particles(Context *ctx, World *world);
// Adds what is off the ground as files hold it, and as the renderer draws it.
bool churn_add_meshes(Context *ctx, World *world, Quality quality, size_t most_triangles, Appearance *added);
bool churn_add_drawing(Context *ctx, World *world, Quality quality);

// The tracks seen from above, north up, as two PNG files; and JSON that says where they lie. Free them even when this
// fails.
typedef struct TrackMaps {
    Bytes displacement, normal, place;
} TrackMaps;

bool churn_bake(Context *ctx, const World *world, int most_side, NormalStyle style, TrackMaps *maps);
