// The camera: where it stands, and the rays it sends.
#pragma once

#include "render/path.h"

typedef struct Camera {
    Vec3 position, target;   // a turntable turns about the upright through the target
    Vec3 right, up, forward; // unit
    float half_height;       // of the picture at unit distance
    int width, height;       // pixels
    float lens_radius, focus;
    float sweep;        // radians that it turns about the target while the shutter is open
    const Prop *inside; // the ice or water around it, or NULL
    bool is_framed;     // neither the user nor the scene placed it
} Camera;

// From the options, with whatever they leave open chosen to frame the subject: from every side if
// `turn_frames` is not 0, and wherever it goes in the first `seconds`.
bool camera_place(Context *ctx, const Model *model, const RenderOptions *options, int turn_frames, double seconds,
                  Camera *camera);
// How far something may get from the target and stay in view; and the level move that keeps it so near.
float camera_leash(const Camera *camera, const Box *followed); // which may be NULL
void camera_follow(Camera *camera, Box followed, float leash);
// The part of the world that the camera is about.
Box camera_focus_region(const Camera *camera);
// The camera after turning about its target, anticlockwise from above, with its focus and surroundings found.
Camera camera_on_stage(const Camera *camera, const Stage *stage, float angle);

// `pixel` counts from the picture's top left corner. Without a sampler the ray is a still pinhole's.
CameraRay camera_ray(const Camera *camera, Vec2 pixel, Sampler *sampler);
