// A run among several ranks: errands that one does for all, and the account of what they shared.
#pragma once

#include "compute/cluster.h"
#include "run/job.h"

// It writes files, and changes nothing in the world.
typedef bool Errand(Context *ctx, Run *run, const void *user);
// Has the rank whose turn it is do an errand alone, while the others go on.
bool ranks_deal(Context *ctx, Run *run, Errand *errand, const void *user);
// Waits for the errands, and tells the leader of their files and warnings in order.
bool ranks_collect(Context *ctx, Run *run);

// Whether the ranks have met since the last frame, as the steps of a split grid make them, or divide a store. Then all
// would wait for an errand.
bool ranks_keep_step(Context *ctx, Run *run);
void ranks_note_frame(const Context *ctx, Run *run);

// Gives the leader the report's `cluster`, and warns if nothing was shared. Alone, `*account` becomes NULL.
bool ranks_account(Context *ctx, struct json_t **account);
