// Drops on the processor.
#include "solvers/tons/flow.h"

#include "solvers/tons/flow_physics.h"

void drop_land(Drop *drop, const Rays *rays, Vec3 origin, Vec3 way, const Hit *hit, float lift) {
    land_drop(drop, rays, origin, way, hit, lift);
}

bool drop_run(Drop *drop, const Rays *rays, Vec3 push, float length, float lift) {
    return run_drop(drop, rays, push, length, lift);
}
