// Checkpoints: all that an interrupted run needs to go on, in a folder beside its first output.
#pragma once

#include "run/job.h"

// Call it once the first stage has its world. It notes what the run is made of, and for --resume replaces the world's
// matter and the run's `position` by the checkpoint's. That is refused if an input or a setting has changed.
bool checkpoints_open(Context *ctx, Run *run);
// Writes one for `position` if it is time to, and no rank may still be at an earlier frame. A failure is only a
// warning, and the last one then stays.
void checkpoint_offer(Context *ctx, Run *run);
// Removes the folder, unless the run has failed and can be resumed.
void checkpoints_close(Context *ctx, Run *run, bool succeeded);

// The place in the folder of a frame that a stage's films wait for.
bool checkpoints_frame_path(Context *ctx, Run *run, size_t stage, size_t frame, Bytes *path);
