// `glacier`: ice that gathers, flows and melts on a landscape over centuries.
#pragma once

#include "world/effect.h"

extern const Effect glacier_effect;
