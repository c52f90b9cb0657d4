// Looking round a point along the axes.
#include "solvers/sources/room.h"

#include "solvers/sources/fill.h"

static Vec3 probe_way(int side) {
    return add3(axis_vector(side >> 1, side & 1 ? 1 : -1), vec3(0.0013f, 0.0021f, 0.0017f));
}

// Its back is seen on five sides of six, so that a hull or a statue without a base has an inside.
uint32_t solid_round(const Rays *rays, Vec3 point) {
    uint32_t instance = NO_INDEX;
    int others = 0;
    for (int side = 0; side < 6 && others < 2; side++) {
        Hit hit;
        bool back = rays_hit(rays, point, probe_way(side), INFINITY, &hit) && dot3(hit.normal, probe_way(side)) > 0;
        others += !back, instance = back && instance == NO_INDEX ? hit.at.instance : instance;
    }
    return others < 2 ? instance : NO_INDEX;
}

bool wall_is_within(const Rays *rays, Vec3 point, float distance) {
    for (int side = 0; side < 6; side++)
        if (rays_blocked(rays, point, probe_way(side), distance))
            return true;
    return false;
}

uint32_t solid_container(const Rays *rays, Box box, bool (*holds)(const void *shape, Vec3 point), const void *shape) {
    enum { SAMPLES = 2000 };
    uint32_t leader = NO_INDEX;
    int lead = 0;
    for (int k = 0; k < SAMPLES; k++) {
        Vec3 point = box_sample(box, k);
        if (!holds(shape, point))
            continue;
        uint32_t solid = solid_round(rays, point);
        leader = lead ? leader : solid, lead += solid == leader ? 1 : -1;
    }
    return leader;
}
