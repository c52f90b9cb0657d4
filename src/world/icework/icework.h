// How the icework meets the rest of the world: its cast in the scene, what lies on that, and its water.
#pragma once

#include "solvers/stefan/stefan.h"
#include "world/effect.h"

// cast.c

// Brings the cast up to date for effects that know only the scene, and lays the coat anew on what has changed.
bool world_cast_ice(Context *ctx, World *world, const StageOptions *stage);
// Makes a mesh the cast, and takes it over even on failure.
bool world_place_cast(Context *ctx, World *world, Mesh *mesh);
// Takes out of the scene what the cast stands for.
void world_hide_consumed(World *world);
static inline bool world_is_cast(const World *world, size_t instance) {
    return world->icework && world->icework->cast.exists && world->icework->cast.instance == instance;
}

// recoat.c: each moves matter to where it belongs on the scene as it is now. What has no place leaves the world.

bool world_move_sites(Context *ctx, World *world, int quality, size_t old_instances);
bool world_move_skin(Context *ctx, World *world, int quality);

// caps.c

bool world_ice_stands_for(const World *world, size_t instance);
bool *world_icy_instances(Context *ctx, const World *world); // the same by instance, for free(); the `icy` below
bool world_site_is_cap(const World *world, size_t site);     // it lies on ice, and not on water
// From 0 to 1: how far snow hides a point of the ice's surface. Safe on any thread.
float world_cap_shelter(const World *world, const bool *icy, Vec3 point);
// Gives all snow that sees the heater its share of what that has radiated. `season` melts it by that.
void world_heat_snow(World *world, double joules);
// Snow whose ice has gone, or that stands too steeply beside a gap, falls on what these rays show.
void world_undercut_caps(World *world, const bool *icy, const Rays *scenery);

// handover.c

// Whether other effects have laid snow on the scene; and that or any ice. It may have melted since.
bool world_has_had_snow(const World *world);
bool world_has_lying_ice(const World *world);
// Takes glaze, water, frost and all snow but caps from what the icework stands for. Free the loads even when this
// fails.
bool world_gather_loads(Context *ctx, World *world, const bool *icy, Burdens *loads);
// Gives water to the run-off under a point, as these rays show it. False if there is none.
bool world_pour(World *world, const Rays *rays, Vec3 point, Matter water);
// Gives the whole puddle to the run-off, if the world has both.
bool world_release_puddle(Context *ctx, World *world);
