// The way up that a camera notes in a JPEG file.
#pragma once

#include "geometry/image.h"

// Turns and mirrors a decoded picture as the Exif orientation in its `encoded` bytes says, if they have one.
bool exif_set_upright(Context *ctx, Image *image);
