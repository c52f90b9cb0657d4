// Sweeps: a job that is run once for every combination of some options' values.
#pragma once

#include "run/job.h"

// As job_run, for a job with --sweep. Ranks share the runs out.
bool sweep_run(Context *ctx, const Job *job, Bytes *report, Bytes *summary);
// Puts one run's values in place of each {NAME} in the names of the files that a job writes. It refuses a name that
// two runs would share.
bool sweep_name_files(Context *ctx, const Settings *values, Job *job);
