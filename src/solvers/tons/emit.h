// Where tons start.
#pragma once

#include "solvers/tons/tons.h"

// An order for whole runs of tons in which successive ones start close together, and so find their surfels in the
// cache.
enum { EMITTER_RUN = 8192, BATCH_SIZE = 512 };
size_t emitter_index(size_t turn);
TonLaunch emitter_launch(const Emitter *emitter, Box bounds, size_t index);
// The launch of that turn, with its weight scaled, and the key of its random numbers. Its weight may be 0.
TonLaunch emitter_turn(const Emitter *emitter, Box bounds, float scale, size_t turn, uint64_t *key);

// device.c: fills those of the emitter's batches from `first` to `end`, which are empty, on the context's device.
bool tons_trace_on_device(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, size_t first,
                          size_t end, TonBatch *batches);
