// The shells of the coat's snow, which outputs show and moving things meet.
#pragma once

#include "meshing/shells.h"
#include "world/effect.h"

// The world needs its rays and a coat with matter. `dusting` may be NULL. Free both even when this fails.
bool world_blanket(Context *ctx, const World *world, Quality quality, Shell *blanket, Shell *dusting);
