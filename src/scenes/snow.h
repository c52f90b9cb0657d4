// The scenes of moving snow and tracks, and the snowballs that go with them.
#pragma once

#include "geometry/scene.h"

bool wall_generate(Context *ctx, Scene *scene);
bool wall_fill_generate(Context *ctx, Scene *scene);
bool snowballs_generate(Context *ctx, Scene *scene);
bool snowballs_fill_generate(Context *ctx, Scene *scene);
bool hill_generate(Context *ctx, Scene *scene);
bool hill_fill_generate(Context *ctx, Scene *scene);
bool roof_generate(Context *ctx, Scene *scene);

// machines.c: these move.
bool plough_generate(Context *ctx, Scene *scene);
bool wheel_generate(Context *ctx, Scene *scene);
