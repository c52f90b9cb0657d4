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
    float thrown;      // the load that flies off
    double excess;     // the load on its way out
} Tread;

// What lies round a tread that is shut in, by way.
typedef struct Surround {
    uint32_t places[8]; // a post of the rim, a tread, or NO_INDEX
    uint8_t rim;        // a bit for each of the first kind
} Surround;

// The lowest point of an object over a post.
typedef struct Sole {
    Vec3 point;
    uint32_t barrier;
} Sole;

// The treads on a plot, which lie together.
typedef struct Stamp {
    uint64_t trodden; // a bit for each post
    uint32_t first;
    uint8_t places[PLOT_POSTS]; // from there
} Stamp;

// What befalls a tuft in a tick.
typedef struct Lot {
    uint32_t post; // from which it picks up, or NO_INDEX
    bool catches, sheds;
} Lot;

struct Tracker {
    GroundLaw law;
    Ground ground;
    Litter *litter;
    Obstacles *obstacles;
    uint64_t ticks;  // of the litter, so far in the stage
    uint64_t moment; // a random key for the step
    float step;      // s
    Barriers barriers;
    ARRAY(Tread) treads;
    ARRAY(Surround) surrounds; // by tread
    ARRAY(Vec3) backs;         // by barrier: to where it was half a step ago
    ARRAY(Sole) soles;         // by post
    ARRAY(Stamp) stamps;       // by plot
    ARRAY(Lot) lots;           // by tuft
    Indices queue;
    ARRAY(float) firmness; // by post: a factor on its slopes, or 0 until that is needed
};

static inline Tread *tread_at(const Tracker *t, uint32_t post) { // or NULL
    const Stamp *stamp = post / PLOT_POSTS < t->stamps.count ? &t->stamps.items[post / PLOT_POSTS] : NULL;
    return stamp && stamp->trodden >> post % PLOT_POSTS & 1
               ? &t->treads.items[stamp->first + stamp->places[post % PLOT_POSTS]]
               : NULL;
}

// The eight neighbours; those along the axes come first.
static const int8_t WAYS[8][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};

// treads.c. It leaves the trodden plots in `queue`.
bool treads_find(Context *ctx, Tracker *t);
// press.c
bool treads_press(Context *ctx, Tracker *t);
// slump.c
bool ground_slump(Context *ctx, Tracker *t, float dt);
// litter.c
bool crumb_throw(Context *ctx, Litter *litter, Vec3 position, Vec3 velocity, double volume);
bool litter_advance(Context *ctx, Tracker *t, float dt, TrackAccount *account);
