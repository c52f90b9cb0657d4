// Inelastic impulses with Coulomb's friction, found by Gauss and Seidel's iteration. None exceeds what crushes the ice.
#include "compute/parallel.h"
#include "compute/sort.h"
#include "solvers/floes/parts.h"

enum { SWEEPS = 16, STRIPS = 4 };
static const float MENDING = 1.5f, FASTEST_MENDING = 0.25f; // of an overlap: 1/s, and m/s

static Vec3 velocity_at(const Slab *slab, Vec2 point) {
    Vec2 arm = sub2(point, slab->centre);
    return add3(slab->velocity, at_height(spun(slab->spin, arm), dot2(slab->tilting, arm)));
}

static void strike(Slab *slab, Vec2 point, Vec3 impulse) {
    Vec2 arm = sub2(point, slab->centre);
    slab->velocity = add3(slab->velocity, mul3(impulse, vec3(slab->surge, slab->surge, slab->heave)));
    slab->spin += slab->yaw * cross2(arm, plan(impulse));
    slab->tilting = add2(slab->tilting, scale2(arm, slab->tilt * impulse.z));
}

// The speed that a unit impulse gives along itself; and a bound on that for any impulse across it.
static Vec2 mobility(const Slab *slab, Vec2 point, Vec3 way) {
    Vec2 arm = sub2(point, slab->centre);
    float upright = slab->heave + slab->tilt * dot2(arm, arm);
    return vec2(slab->surge * dot2(plan(way), plan(way)) + slab->yaw * square(cross2(arm, plan(way))) +
                    upright * square(way.z),
                maxf(slab->surge + slab->yaw * dot2(arm, arm), upright));
}

static void relax(Slab *a, Slab *b, Press *p, float seconds) {
    Vec3 slip = sub3(velocity_at(b, p->point), velocity_at(a, p->point));
    float wanted = p->depth < 0 ? p->depth / seconds : minf(MENDING * p->depth, FASTEST_MENDING);
    float pressure = clampf(p->pressure + p->masses[0] * (wanted - dot3(slip, p->normal)), 0, p->most * seconds);
    if (pressure == 0 && p->pressure == 0)
        return;
    Vec3 rubbing = along3(p->rubbing, in_plane3(slip, p->normal), -0.7f * p->masses[1]);
    rubbing = scale3(rubbing, minf(p->friction * pressure / (length3(rubbing) + 1e-20f), 1));
    Vec3 change = along3(sub3(rubbing, p->rubbing), p->normal, pressure - p->pressure);
    p->pressure = pressure, p->rubbing = rubbing;
    strike(b, p->point, change);
    strike(a, p->point, scale3(change, -1));
}

static void note_blow(Slab *slab, Vec2 point, Vec3 force) {
    float level = length2(plan(force));
    if (maxf(level, -force.z) > maxf(slab->pushed, slab->pressed))
        slab->pushed = level, slab->pressed = -force.z, slab->struck = point, slab->blow = unit2(plan(force));
}

// Sorts the presses by the strip of the field that has both their slabs. Those across strips come last.
static bool group_presses(Context *ctx, const Pack *pack, uint32_t *order, size_t ends[STRIPS + 1]) {
    const Press *presses = pack->presses.items;
    Box box = box_empty();
    for (size_t k = 0; k < pack->presses.count; k++)
        box = box_with(box, at_height(presses[k].point, 0));
    int axis = box_size(box).y > box_size(box).x;
    float low = component(box.low, axis), scale = STRIPS / (component(box_size(box), axis) + 1e-9f);
    uint64_t *keys = NEW(ctx, uint64_t, pack->presses.count);
    for (size_t k = 0; keys && k < pack->presses.count; k++) {
        int strips[2];
        for (int end = 0; end < 2; end++) {
            const Slab *slab = &pack->slabs.items[presses[k].slabs[end]];
            strips[end] = (int)clampf(((axis ? slab->centre.y : slab->centre.x) - low) * scale, 0, STRIPS - 1);
        }
        ends[keys[k] = (uint64_t)(strips[0] == strips[1] ? strips[0] : STRIPS)]++;
    }
    for (int strip = 0; strip < STRIPS; strip++)
        ends[strip + 1] += ends[strip];
    bool ok = keys && sort_order(ctx, keys, pack->presses.count, order);
    free(keys);
    return ok;
}

static void sweep(Pack *pack, const uint32_t *order, size_t first, size_t end, bool backward, float seconds) {
    for (size_t k = first; k < end; k++) {
        Press *p = &pack->presses.items[order[backward ? first + end - 1 - k : k]];
        relax(&pack->slabs.items[p->slabs[0]], &pack->slabs.items[p->slabs[1]], p, seconds);
    }
}

bool pack_solve_presses(Context *ctx, Pack *pack, float seconds) {
    Slab *slabs = pack->slabs.items;
    Press *presses = pack->presses.items;
    size_t ends[STRIPS + 1] = {0};
    uint32_t *order = NEW(ctx, uint32_t, pack->presses.count);
    if (!order || !group_presses(ctx, pack, order, ends)) {
        free(order);
        return false;
    }
    PARALLEL_FOR_MANY(ctx, 64, pack->presses.count)
    for (size_t k = 0; k < pack->presses.count; k++) {
        Press *p = &presses[k];
        Vec2 sum = add2(mobility(&slabs[p->slabs[0]], p->point, p->normal),
                        mobility(&slabs[p->slabs[1]], p->point, p->normal));
        p->masses[0] = 1 / sum.x, p->masses[1] = 1 / sum.y;
    }
    for (int round = 0; round < SWEEPS; round++) {
        PARALLEL_FOR_MANY(ctx, 64, pack->presses.count)
        for (int strip = 0; strip < STRIPS; strip++)
            sweep(pack, order, strip ? ends[strip - 1] : 0, ends[strip], round % 2, seconds);
        sweep(pack, order, ends[STRIPS - 1], ends[STRIPS], round % 2, seconds);
    }
    free(order);
    for (size_t k = 0; k < pack->presses.count; k++) {
        const Press *p = &presses[k];
        Vec3 force = scale3(along3(p->rubbing, p->normal, p->pressure), 1 / seconds);
        if (p->is_raft) {
            slabs[p->slabs[p->normal.z > 0]].is_rafted |= p->pressure > 0;
        } else {
            note_blow(&slabs[p->slabs[1]], p->point, force);
            note_blow(&slabs[p->slabs[0]], p->point, scale3(force, -1));
        }
    }
    return true;
}
