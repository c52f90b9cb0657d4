// Tracks in a height field, after Sumner, O'Brien and Hodgins: moving objects press posts down, what is not compressed
// goes to the rim, and steep places slump. Matter also clings to the objects, gathers on them and is flung off.
#pragma once

#include "solvers/ground/plots.h"
#include "solvers/rigid/obstacles.h"

typedef struct GroundLaw {
    float compression;   // the share of what is trodden on that is packed, and not pushed aside
    float wall, repose;  // the steepest gradients of a cut face, and of loose matter
    float roughness;     // how much those differ from place to place, 0 to 1
    float slumping_time; // s
    float cling;         // the depth that sticks to what touches the ground, m
    float cling_time;    // in which most of that falls off again, s
    float spray;         // the share of what is pushed aside that a fast object throws
    float snowfall;      // the depth that gathers on objects, m/s
} GroundLaw;

// A place on a moving object, and what lies or clings there.
typedef struct Tuft {
    double volume; // m3, at the cover's density
    uint32_t part, barrier;
    Vec2 at;    // weighs the barrier's second and third corners
    float area; // that it stands for, m2
    float side; // 1, or -1 if the matter is on the barrier's back
    Vec3 position, normal, velocity;
} Tuft;

typedef struct Crumb {
    double volume;
    Vec3 position, velocity; // one that has fallen on bare ground has no velocity, and stays
    uint32_t id;
} Crumb;

typedef struct Litter {
    ARRAY(Tuft) tufts;
    ARRAY(Crumb) crumbs;
    uint32_t next_id;
} Litter;

void litter_free(Litter *litter);
double litter_volume(const Litter *litter);

typedef struct TrackAccount {
    double fallen, lost; // m3: from the sky, and off the scene
    size_t steps;
} TrackAccount;

typedef struct Tracker Tracker;

// All that is given must outlast the result, which is NULL on failure.
Tracker *tracker_open(Context *ctx, const GroundLaw *law, const Ground *ground, Litter *litter, Obstacles *obstacles);
// Spreads tufts over the moving objects. The crumbs that lie on those, and earlier tufts, pass to the new ones.
bool tracker_sow_tufts(Context *ctx, Tracker *tracker, float reach);
// `elapsed` keys what is random.
bool tracker_advance(Context *ctx, Tracker *tracker, double elapsed, double seconds, TrackAccount *account);
void tracker_close(Tracker *tracker);
