// Running single drops over the triangles, as γ-tons run.
#include "solvers/runoff/courses.h"

#include "solvers/tons/flow.h"

static const float CLINGING = -0.93f;     // water lets go of an underside whose normal points lower than this
static const float SHORTEST_FALL = 0.06f; // m; a shorter one is a step in the surface, such as a tile's edge
enum { MOST_STRIDES = 9 };

typedef struct Walk {
    const Courses *courses;
    uint32_t start;
    float spacing, lift;
    Drop drop;
    SurfelCursor cursor;
} Walk;

static Walk walk_from(const Courses *courses, size_t s) {
    const Surfel *surfel = &courses->surfels->list.items[s];
    float spacing = courses->surfels->grids[surfel->instance].spacing;
    float lift = maxf(clampf(0.04f * spacing, 0, 0.002f + 0.005f * spacing), 3 * rays_margin(surfel->position));
    Walk walk = {
        courses, (uint32_t)s, spacing, lift, {surfel_spot(surfel), along3(surfel->position, surfel->normal, lift)}};
    Hit hit; // a surfel's normal is a mean, and its own triangle may face another way
    Vec3 inward = scale3(surfel->normal, -1);
    if (rays_hit(courses->rays, walk.drop.position, inward, 2 * lift, &hit))
        drop_land(&walk.drop, courses->rays, walk.drop.position, inward, &hit, lift);
    return walk;
}

static Course stuck(void) {
    return (Course){way_to(TO_NOWHERE, 0)};
}

// The drop hangs at `edge`, and falls from `clear`, which is off the surface.
static Course fall(Walk *walk, Vec3 edge, Vec3 clear) {
    const Courses *courses = walk->courses;
    Drip drip = {edge, at_height(plan(edge), minf(courses->floor, edge.z)), walk->start, NO_INDEX};
    Hit hit;
    if (!rays_hit(courses->rays, clear, vec3(0, 0, -1), INFINITY, &hit))
        return (Course){way_to(TO_DRIP, 0), drip};
    drip.landing = raised(clear, -hit.distance);
    Spot spot = {drip.landing, scale3(hit.normal, hit.normal.z < 0 ? -1 : 1), hit.at.instance};
    drip.target = surfels_find(courses->surfels, &walk->cursor, spot);
    if (drip.target == NO_INDEX)
        return (Course){way_to(TO_DRIP, 0), drip};
    bool lower = courses->heights[drip.target] < courses->heights[walk->start];
    if (hit.distance <= minf(SHORTEST_FALL, 2 * walk->spacing))
        return lower ? (Course){drip.target} : stuck();
    // Water waits a step at each drip, which would add up to hours on its way through a tree.
    bool leaf_to_leaf = walk->spacing > 1.001f * courses->relief.spacing &&
                        courses->surfels->grids[hit.at.instance].spacing == walk->spacing;
    return leaf_to_leaf && lower ? (Course){drip.target} : (Course){way_to(TO_DRIP, 0), drip};
}

// False when the drop has reached a thin edge. It then hangs just past that.
static bool stride(Walk *walk, Vec3 push) {
    enum { HALVINGS = 4 };
    Drop before = walk->drop;
    float length = 0.7f * walk->spacing;
    if (drop_run(&walk->drop, walk->courses->rays, push, length, walk->lift))
        return true;
    for (int k = 0; k < HALVINGS; k++) {
        Drop nearer = before;
        if (drop_run(&nearer, walk->courses->rays, push, length /= 2, walk->lift))
            before = nearer;
        else
            walk->drop = nearer;
    }
    return false;
}

static Course fall_off_edge(Walk *walk) {
    return fall(walk, along3(walk->drop.position, walk->drop.spot.normal, -walk->lift), walk->drop.position);
}

static Vec3 wander(const Walk *walk) {
    const Unevenness *relief = &walk->courses->relief;
    Four noise = grain_at(relief->grain, scale3(walk->drop.position, 0.4f / walk->spacing));
    // Rivulets that wander a little on a wall would wander widely on a gentle slope.
    float slope = length2(plan(walk->drop.spot.normal));
    return scale3(vec3(noise.v[0], noise.v[1], 0), relief->meander * slope);
}

Course course_down(const Courses *courses, size_t s) {
    Walk walk = walk_from(courses, s);
    Drop lowest = walk.drop;
    bool hangs = false;
    for (int k = 0; k < MOST_STRIDES; k++) {
        hangs |= walk.drop.spot.normal.z < -0.05f;
        if (walk.drop.spot.normal.z < CLINGING)
            return fall(&walk, walk.drop.spot.position, walk.drop.position);
        if (k) {
            if (walk.drop.spot.position.z >= lowest.spot.position.z)
                break;
            lowest = walk.drop;
            uint32_t found = surfels_find(courses->surfels, &walk.cursor, walk.drop.spot);
            if (found != NO_INDEX && courses->heights[found] < courses->heights[s])
                return (Course){found};
        }
        if (!stride(&walk, wander(&walk)))
            return fall_off_edge(&walk);
    }
    return hangs ? fall(&walk, lowest.spot.position, lowest.position) : stuck();
}

Course course_across(const Courses *courses, size_t s, int link) {
    const float overriding = 100; // of gravity
    const Surfel *surfel = &courses->surfels->list.items[s];
    Walk walk = walk_from(courses, s);
    Vec3 way = surfel_link_direction(surfel, link);
    for (int k = 0; k < 3; k++) {
        if (!stride(&walk, scale3(way, overriding)))
            return fall_off_edge(&walk);
        uint32_t found = surfels_find(courses->surfels, &walk.cursor, walk.drop.spot);
        if (found != NO_INDEX && found != s)
            return (Course){found};
        way = walk.drop.heading;
    }
    return stuck();
}
