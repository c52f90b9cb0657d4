// The `avalanche` effect.
#pragma once

#include "world/effect.h"

extern const Effect avalanche_effect;
