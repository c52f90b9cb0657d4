// The scheduler, which owns time: the effects of a stage advance over the same steps.
#pragma once

#include "run/job.h"

// Applies the current stage's effects to the world.
bool schedule_stage(Context *ctx, Run *run);
