// From the avalanche to things that a scene can show. Each does nothing in a world without one.
#pragma once

#include "export/appearance.h"

// The dense flow as a closed mesh, on whatever the scene shows already, counted in `added`. The frames of a sequence
// are `steady`: all have the detail that suits the whole path.
bool avalanche_add_meshes(Context *ctx, World *world, Quality quality, bool steady, size_t most_triangles,
                          Appearance *added);
bool avalanche_add_particles(Context *ctx, World *world);
bool avalanche_add_cloud(Context *ctx, World *world, Quality quality);
// All that pictures show: the flow, its track and its cloud. A terrain without snow gets some, which is in no store,
// and its instance may get another mesh for that.
bool avalanche_add_drawing(Context *ctx, World *world, const StageOptions *stage, bool steady);

// The unit ways from an avalanche to a camera and to the sun.
typedef struct Stance {
    Vec3 camera, sun;
} Stance;

// Also fills points for that camera to frame, round the `whole` path or round as much as has been run.
Stance avalanche_stance(const Snowslide *slide, bool whole, Vec3 points[SLIDE_OUTLINE]);

// By its rehearsal, once it has run out.
double debris_usual_bytes(const Snowslide *slide, Quality quality, bool is_drawn);
double avalanche_cloud_bytes(const Snowslide *slide, Quality quality);
