// The processes that share a run, and how they trade bytes. A context without a cluster counts as one rank.
//
// All ranks hold the same world, but for a store that they divide (compute/share.h). They make the same calls in the
// same order, outside parallel loops. So nothing that steers them may differ between ranks, as their clocks do. Each
// call opens with a roll call, which fails on every rank if one has failed or is at another call. A rank that has
// failed answers only from cluster_conclude.
#pragma once

#include "base/memory.h"

// As sas_cluster describes them.
typedef struct Carrier {
    void *user;
    void (*gather)(void *user, const void *own, size_t size, void *all);
    void (*send)(void *user, int rank, const void *data, size_t size);
    void (*receive)(void *user, int rank, void *data, size_t size);
    void (*wait)(void *user);
    void (*raise_alarm)(void *user);
    int (*take_alarm)(void *user);
} Carrier;

typedef struct Cluster {
    int rank, size;
    int machine_rank, machine_size; // among the ranks on this machine
    int machine_cores;
    struct ClusterLink *link;
} Cluster;

// What an exchange is for.
typedef enum Work {
    WORK_CONTROL,
    WORK_RUNS,
    WORK_FRAMES,
    WORK_TILES,
    WORK_FLAKES,
    WORK_TONS,
    WORK_HALOS,    // at each step of a split solver
    WORK_MIGRANTS, // likewise
    WORK_JOINS,    // to make its matter whole again
    WORK_COUNT
} Work;

typedef struct Traffic {
    double exchanges, sent, received; // the last two are bytes
} Traffic;

// `place` lacks its link. NULL on failure; else for free().
Cluster *cluster_create(Context *ctx, Cluster place, Carrier carrier);
// Ends a run on every rank, with the status and message of the first that failed by itself. `ok` is this rank's result.
bool cluster_conclude(Context *ctx, bool ok);
// Stops this rank if another has failed. It does not wait, and ranks may call it at any time.
void cluster_heed_alarm(Context *ctx);

static inline int cluster_size(const Context *ctx) {
    return ctx->cluster ? ctx->cluster->size : 1;
}
static inline int cluster_rank(const Context *ctx) {
    return ctx->cluster ? ctx->cluster->rank : 0;
}
// Whether this rank writes what all have made.
static inline bool cluster_leads(const Context *ctx) {
    return cluster_rank(ctx) == 0;
}
// The rank that has an item, when they are dealt out in turn.
static inline int cluster_owner(const Context *ctx, size_t item) {
    return (int)(item % (size_t)cluster_size(ctx));
}
static inline bool cluster_owns(const Context *ctx, size_t item) {
    return cluster_owner(ctx, item) == cluster_rank(ctx);
}

// The bytes that a rank needs for an item, of which it holds `whole` whatever the ranks, and has a share of `divided`.
// Shares are not quite even, and have halos.
static inline double cluster_bytes(const Context *ctx, double whole, double divided) {
    return whole + divided * (cluster_size(ctx) > 1 ? 1.2 / cluster_size(ctx) : 1);
}
// Ends a list of remedies for too little memory.
#define OR_MORE_RANKS "; or share it among more ranks of sastrugi-mpi"

// Makes this rank a cluster of one, for work of its own. Put the result back into the context afterward.
const Cluster *cluster_leave(Context *ctx);
// This rank's since the run began, by kind of work; and its count of roll calls. These two need a cluster.
const Traffic *cluster_traffic(const Context *ctx);
size_t cluster_meetings(const Context *ctx);

// Fails unless every rank gives the same value.
bool cluster_agree(Context *ctx, uint64_t value);
// Of all ranks' values; or its own, after a failure.
double cluster_most(Context *ctx, double value);
static inline double cluster_least(Context *ctx, double value) {
    return -cluster_most(ctx, -value);
}
// The sum of all ranks' counts. `before` may be NULL; else it gets the sum of the earlier ranks'.
size_t cluster_count(Context *ctx, size_t own, size_t *before);
// Whether any rank is past its deadline.
bool cluster_past_deadline(Context *ctx);

// A block from each rank, to be read in order.
typedef struct Mail {
    Context *ctx;
    uint8_t *bytes;
    size_t (*unread)[2]; // by rank: the first and the end
} Mail;

typedef enum Audience { TO_LEADER, TO_ALL } Audience;
// Ranks must agree on the count of `items` that they shared. Free the mail even when this fails.
bool cluster_gather(Context *ctx, Work work, size_t items, const Bytes *own, Audience audience, Mail *mail);
// Sends each rank its own block of `out`. Free the mail even when this fails.
bool cluster_exchange(Context *ctx, Work work, const Bytes *out, Mail *mail);
// Each rank has `size` bytes of an array, from `first` on, and the audience gets them all in place. Any other rank
// gives just its own bytes as `array`.
bool cluster_join_runs(Context *ctx, Work work, void *array, size_t first, size_t size, Audience audience);
size_t mail_left(const Mail *mail, int rank);
// These take the next bytes of a rank's block, or its next text with the NUL. They fail if it has too few.
const void *mail_take(Mail *mail, int rank, size_t size);
bool mail_copy(Mail *mail, int rank, void *to, size_t size);
const char *mail_text(Mail *mail, int rank);
void mail_free(Mail *mail);

// The rows of a grid, or the items of a list, that a rank works on.
typedef struct Strip {
    int first, end;
} Strip;

// Whether a grid is large enough to gain by being split. Its strips then have at least 8 rows.
bool cluster_splits(const Context *ctx, int columns, int rows);
Strip cluster_strip(const Context *ctx, int rows, int rank);
int cluster_row_owner(const Context *ctx, int rows, int row);

typedef struct Plane {
    void *rows;
    size_t row_size; // bytes
} Plane;

// These two are only for a grid that splits.
// Fills `depth` rows before and after a strip from the neighbours' strips. The planes start at the strip's first row.
// `most` may be NULL; else its two values become the greatest of all ranks'.
bool cluster_trade_halos(Context *ctx, Strip strip, int depth, const Plane *planes, size_t count, double *most);
// Fills the other ranks' strips of a record for each row, as part of a step.
bool cluster_join_strips(Context *ctx, int rows, Plane plane);

// Trades blocks with the rank before and the one after, where there are such. `most` is as above.
bool cluster_swap(Context *ctx, Work work, const Bytes out[2], Bytes in[2], double *most);
