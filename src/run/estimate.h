// The estimate of a run's peak memory.
#pragma once

#include "run/job.h"

// Once for each stage, when it has been set up and before its work. It adds up the scene, what the effects have laid
// out and what the outputs will take, and warns if that is over the limit. Later calls do nothing.
bool run_estimate_memory(Context *ctx, void *run);
