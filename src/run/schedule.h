// The scheduler, which owns time: the effects of a stage advance over the same steps.
#pragma once

#include "run/job.h"

// Applies the current stage's effects to the world.
bool schedule_stage(Context *ctx, Run *run);
// Once in a run, if the estimates so far add up to more than the limit.
void run_warn_of_memory(Context *ctx, Run *run);
