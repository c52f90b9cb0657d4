// The coat's sites as a table of points.
#pragma once

#include "world/world.h"

bool sites_file_can_write(const char *extension);
// CSV or binary PLY, in the first input's frame and units. Areas and channels are SI.
bool sites_file_write(Context *ctx, World *world, const char *path, bool with_shelter);
