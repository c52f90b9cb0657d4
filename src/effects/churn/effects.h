// The effects that churn the ground and its snow.
#pragma once

#include "world/effect.h"

extern const Effect snow_sim_effect, tracks_effect;
