// What the parts of the tracker share.
#pragma once

#include "base/random.h"
#include "solvers/ground/tracks.h"

// What one step knows of a post that an object stands over.
typedef struct Tread {
    uint32_t post;
    float ceiling;     // the object's lowest surface there
    Vec3 velocity;     // of that
    uint32_t distance; // in posts, from the nearest that is not shut in; 0 for those
    double excess;     // the load on its way out
} Tread;

struct Tracker {
    GroundLaw law;
    Ground ground;
    Litter *litter;
    Obstacles *obstacles;
    uint64_t ticks;     // of the litter, so far in the stage
    uint64_t moment;    // a random key for the step
    float step;         // s
    uint32_t last_plot; // a guess for the next search
    Barriers barriers;
    ARRAY(Tread) treads;
    Indices tread_of; // by post: its tread, or NO_INDEX
    Indices queue;
    ARRAY(float) firmness; // by post: a factor on its slopes, or 0 until that is needed
};

static inline const Tread *tread_at(const Tracker *t, uint32_t post) {
    return post < t->tread_of.count && t->tread_of.items[post] != NO_INDEX ? &t->treads.items[t->tread_of.items[post]]
                                                                           : NULL;
}

// The eight neighbours; those along the axes come first.
static const int8_t WAYS[8][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};

// press.c
bool treads_find(Context *ctx, Tracker *t);
bool treads_press(Context *ctx, Tracker *t);
// slump.c
bool ground_slump(Context *ctx, Tracker *t, float dt);
// litter.c
bool crumb_throw(Context *ctx, Litter *litter, Vec3 position, Vec3 velocity, double volume);
bool litter_advance(Context *ctx, Tracker *t, float dt, TrackAccount *account);
