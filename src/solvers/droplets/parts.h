// What the parts of the solver share during one call. Failures stay in the context.
#pragma once

#include "base/random.h"
#include "geometry/buckets.h"
#include "solvers/droplets/laws.h"
#include "solvers/tons/flow.h"

#define FINDER_REACH 6e-3f // m, at true size

// Finds drops or knots by place. What moves is filed again, so an entry may be stale or come twice.
typedef struct Finder {
    Buckets buckets;
    Indices owners; // by entry
    size_t room;
    float low, high; // of its entries, across the lanes
} Finder;
typedef enum Finding { FIND_DROPS, FIND_KNOTS } Finding;

// A raindrop that will strike.
typedef struct Landing {
    double mass; // 0 for a candidate that does not
    Vec3 position, velocity;
    Hit hit;
    float across;   // where it strikes, across the lanes
    float lateness; // the share of the tick that is left then
} Landing;

// What all lanes read during a span of ticks.
typedef struct Span {
    double start, tick; // s
    size_t ticks;
    Vec3 across;                 // the level direction in which lanes follow each other
    Landing *landings;           // by tick
    size_t *tick_ends;           // of those
    uint8_t *homes, *knot_homes; // by drop and by knot, its lane
} Span;

// A drop that has reached the edge of its lane, and waits there from that tick on.
typedef struct Stray {
    uint32_t index, tick;
} Stray;

// A knot with water, and the age at which it breaks.
typedef struct WetKnot {
    uint32_t index;
    float life;
} WetKnot;

// A lane: an upright slice of the region, whose drops and knots no other touches. Those that it makes are numbered on
// from the store's, and stay its own until it is joined.
typedef struct Wetter {
    Context *ctx;
    Droplets *store;
    const DropletLaw *law;
    const Rays *rays;
    const Shower *shower;
    const Span *span;
    float low, high;
    const struct Wetter *others; // lanes that have been joined, whose drops and knots this one finds too
    size_t other_count;
    const struct Wetter *ignored; // one of those, or NULL
    size_t tick;                  // within the span
    double time;
    int64_t next_id, id_stride;
    DropletAccount account;
    ARRAY(Droplet) drops;
    ARRAY(Knot) knots;
    Finder finders[2]; // by Finding
    Indices moving;
    Indices bordering; // drops that have lain across its edge
    ARRAY(Stray) strays;
    ARRAY(WetKnot) wet;
    Indices continued; // the store's knots that lead to its own
    Indices members;   // the store's drops
} Wetter;

static inline Droplet *wetter_drop(const Wetter *w, uint32_t index) {
    size_t known = w->store->list.count;
    return index < known ? &w->store->list.items[index] : &w->drops.items[index - known];
}
static inline Knot *wetter_knot(const Wetter *w, uint32_t index) {
    size_t known = w->store->knots.count;
    return index < known ? &w->store->knots.items[index] : &w->knots.items[index - known];
}
static inline float wetter_across(const Wetter *w, Vec3 point) {
    return dot3(point, w->span->across);
}
static inline bool wetter_contains(const Wetter *w, Vec3 point, float radius) {
    return wetter_across(w, point) - radius >= w->low && wetter_across(w, point) + radius < w->high;
}
static inline bool wetter_owns_knot(const Wetter *w, uint32_t index) {
    return index != NO_INDEX &&
           (index >= w->store->knots.count || wetter_contains(w, w->store->knots.items[index].position, 0));
}

// How far over the surface a drop's rays run.
static inline float wetter_lift(const Wetter *w, Vec3 point) {
    return maxf(2e-4f * w->law->scale, 4 * rays_margin(point));
}
static inline Vec3 wetter_above(const Wetter *w, const Droplet *drop) {
    return along3(drop->position, drop->normal, wetter_lift(w, drop->position));
}
static inline uint64_t wetter_key(const Wetter *w, int64_t id) {
    return random_key(random_key(w->shower->seed + 1, w->store->ticks + w->tick + 1), (uint64_t)id);
}
static inline bool wetter_holds(const Wetter *w, uint32_t instance, Vec3 point) {
    return w->store->holds.items[instance] && boxes_meet(w->store->region, (Box){point, point});
}
static inline void wetter_lose(Wetter *w, Droplet *drop) {
    w->account.out += drop->mass;
    drop->mass = 0;
}

// droplets.c

// Completes a drop that has its mass, position, normal, velocity and motion.
Droplet droplet_begun(const DropletLaw *law, Droplet drop, int64_t id);

// lanes.c

enum { MOST_LANES = 32 };
// Gives the new drop's index, or NO_INDEX. Pointers to drops do not last beyond it.
uint32_t wetter_add(Wetter *w, Droplet drop);
// Takes the lane's own drops and knots through the span.
void lane_run(Wetter *w, uint8_t home);
// Moves what the lanes made into the store.
bool lanes_join(Wetter *lanes, size_t count);
// Takes what has come to the edges of the other lanes through the rest of the span.
void lane_run_strays(Wetter *w, Wetter *lanes, size_t count);
void lane_free(Wetter *w);

// finders.c

enum { MOST_COVER = 81 };
// Points of a drop's footprint such that none of it is over half the finder's reach from one. Gives their number.
size_t finder_cover(const Wetter *w, const Droplet *drop, Vec3 points[MOST_COVER]);
void finder_reserve(Wetter *w, Finding what, size_t entries);
void finder_file_drop(Wetter *w, uint32_t index);
void finder_file_knot(Wetter *w, uint32_t index);

typedef struct Search {
    const Wetter *w;
    Finding what;
    Vec3 point;
    float radius;
    size_t lanes_left;
    const Finder *finder;
    Nearby nearby;
} Search;

// Yields the index of all that was filed within the radius, which is at most the finders' reach; then NO_INDEX.
Search finder_search(const Wetter *w, Finding what, Vec3 point, float radius);
uint32_t search_next(Search *search);

// merging.c

// Another that the drop touches, or NULL.
Droplet *droplet_find_touching(const Wetter *w, const Droplet *drop);
// The drop takes in all that it touches.
void droplet_coalesce(Wetter *w, Droplet *drop);

// running.c

// Merges a drop that has come to lie on a surface, and sets it running if it cannot stay.
void droplet_settle(Wetter *w, uint32_t index);
void droplet_run(Wetter *w, uint32_t index, float seconds);

// trails.c

typedef struct WetPath {
    float wetness; // 0 to 1
    Vec3 toward;   // its middle, in the drop's radii
} WetPath;

// Finds the wet marks ahead of a drop, which takes up the trails that it runs over.
WetPath trails_meet(Wetter *w, Droplet *drop, Vec3 way);
void trails_lay(Wetter *w, Droplet *drop);
// Makes a knot known to the lane.
void trails_note(Wetter *w, uint32_t index);
void trails_break(Wetter *w);
// Removes the marks that have dried.
void trails_dry(Droplets *store);

// flight.c

// A drop in flight strikes where a ray from its position along the unit vector `way` hit. It may add drops.
void droplet_strike(Wetter *w, uint32_t index, Vec3 way, const Hit *hit, double time);
void droplet_fly(Wetter *w, uint32_t index, float seconds);

// shower.c

// Finds where the span's rain will strike, for a lane that is the whole region.
bool shower_aim(const Wetter *whole, Pool *pool, Span *span);
// Lets that of a tick strike the lane.
void shower_fall(Wetter *w);
