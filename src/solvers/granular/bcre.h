// The BCRE model (Bouchaud, Cates, Ravi Prakash and Edwards 1994): a rolling layer R over a static height field h.
//
//     ∂R/∂t + ∇·(R u) = ε,   ∂h/∂t = -ε,   |u| = v, downhill,   ε = γ R (|∇h| - θ₀)
//
// It runs on the bed's stacks, so on every level of a scene. Between levels, sand falls as parcels: the store's grains.
#pragma once

#include "base/memory.h"
#include "solvers/granular/bcre_physics.h"
#include "solvers/granular/granular.h"

typedef struct Bcre {
    BcreLaw law;
    Granular *store;
    Obstacles *obstacles;
    BedIndex index;
    double per_height; // kg in a stack, for each metre of it
    // Scratch space.
    struct BcreDevice *device; // or NULL
    Indices listed;            // stacks, for the task in hand
    ARRAY(Outflow) outflows;
    ARRAY(uint8_t) senders;
    ARRAY(float) lids; // of each stack: the underside of a moving obstacle, or infinity
    Indices covered, steps_in;
    ARRAY(Vec3) velocities;
} Bcre;

// Keeps the store's bed if it suits, and else turns it into parcels. NULL on failure.
Bcre *bcre_open(Context *ctx, const BcreLaw *law, Granular *store, Obstacles *obstacles);
bool bcre_advance(Context *ctx, Bcre *bcre, double seconds); // the obstacles too
void bcre_close(Bcre *bcre);

static inline void bcre_give(const Bcre *bcre, Stack *stack, double mass, double rolling) {
    stack_give(stack, bcre->per_height, mass, rolling);
}

// Parcels fall, slide along what they meet, and join the rolling layer.
bool bcre_move_parcels(Context *ctx, Bcre *bcre, float seconds);
// Moving obstacles press sand out from under them, and it bears them. Sets the lids.
bool bcre_meet_bodies(Context *ctx, Bcre *bcre, float seconds);

// On a device the bed stays there during an advance. The host *borrows* the few stacks that it must read or change, and
// they go back before the next flow, with any that it has made.
bool bcre_device_open(Context *ctx, Bcre *bcre);
void bcre_device_close(Bcre *bcre);
// Borrows those that are listed.
bool bcre_device_borrow(Context *ctx, Bcre *bcre);
// In their order.
const Indices *bcre_device_borrowed(Context *ctx, Bcre *bcre);
// Lists and borrows the stacks that spill or are at the frontier, with their outflows.
bool bcre_device_flow(Context *ctx, Bcre *bcre, float seconds);
bool bcre_device_fetch_all(Context *ctx, Bcre *bcre);
