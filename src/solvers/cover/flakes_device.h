// Flakes in their thousands, on the context's device. They do not feel a field of wind there.
#pragma once

#include "geometry/ray_tree.h"
#include "solvers/cover/flakes.h"

typedef struct FlakeDevice {
    Stock stock;
    TreeBuffers scene, lying;
    Buffer *starts, *flakes;
} FlakeDevice;

// The scene stays there until the stock is freed, which it must be even when this fails.
bool flake_device_open(Context *ctx, const Flight *flight, FlakeDevice *device);
bool flake_device_rise(FlakeDevice *device, const Flight *flight, const FlakeStart *starts, uint32_t count,
                       Flake *flakes);
