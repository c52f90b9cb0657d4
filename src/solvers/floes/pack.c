// One step of the pack: floating, contacts, loads, motion and breaking.
#include "solvers/floes/parts.h"

static const float STEEPEST = 0.8f; // that a floe tilts; its outline does not shorten as it does

Pack *pack_open(Context *ctx, const FloeLaw *law, Floes *floes, const Lake *lake, Obstacles *obstacles) {
    Pack *pack = NEW(ctx, Pack, 1);
    if (!pack)
        return NULL;
    *pack = (Pack){*law, floes, lake, obstacles};
    if (!walls_add_still(ctx, obstacles, floes->area, pack_draft(floes), floes->size / 3, &pack->walls)) {
        pack_close(pack);
        return NULL;
    }
    pack->still = pack->walls.count;
    return pack;
}

// A step is short against a floe's bobbing, and nothing crosses much of an edge in it.
float pack_longest_step(const Pack *pack) {
    const float longest = 0.05f, shortest = 0.004f;
    float draft = pack_draft(pack->floes), fastest = length2(floes_free_drift(&pack->law));
    for (size_t part = STILL_PART + 1; part < obstacles_part_count(pack->obstacles); part++)
        fastest = maxf(fastest, obstacles_part(pack->obstacles, part).fastest);
    return draft > 0 ? clampf(minf(0.4f * sqrtf(draft / (float)GRAVITY), 0.35f * draft / (fastest + 1e-3f)), shortest,
                              longest)
                     : longest;
}

static bool lay_slabs(Context *ctx, Pack *pack, float seconds) {
    Floes *floes = pack->floes;
    pack->count = floes->list.count, pack->walls.count = pack->still;
    if (!walls_add_moving(ctx, pack->obstacles, floes->area, pack_draft(floes), &pack->walls) ||
        !ARRAY_RESERVE(ctx, &pack->slabs, pack->count + pack->walls.count))
        return false;
    pack->slabs.count = pack->count + pack->walls.count;
    PARALLEL_FOR_MANY(ctx, 128, pack->count)
    for (size_t i = 0; i < pack->count; i++)
        floe_float(pack, &floes->list.items[i], seconds, &pack->slabs.items[i]);
    for (size_t w = 0; w < pack->walls.count; w++) {
        const Wall *wall = &pack->walls.items[w];
        ConvexMeasures measures = convex_measure(&wall->outline);
        float surge = w < pack->still ? 0 : (float)(1 / obstacles_part(pack->obstacles, wall->part).mass);
        pack->slabs.items[pack->count + w] = (Slab){wall->outline,
                                                    .centre = measures.centre,
                                                    .velocity = at_height(wall->velocity, 0),
                                                    .spin = wall->spin,
                                                    .surge = surge,
                                                    .yaw = surge / (measures.gyration + 1e-9f)};
    }
    return true;
}

// Free bodies take the level part of their load.
static void load_walls(Pack *pack, float seconds, float share) {
    Floes *floes = pack->floes;
    bool has_hull = pack->walls.count > pack->still;
    Vec3 sum = {0};
    Vec2 velocity = {0};
    double work = 0;
    for (const Wall *wall = pack->walls.items + pack->still; has_hull && wall < pack->walls.items + pack->walls.count;
         wall++)
        if (length2(wall->velocity) > length2(velocity))
            velocity = wall->velocity, floes->heading = unit2(velocity),
            floes->hull = obstacles_part(pack->obstacles, wall->part).bounds;
    for (size_t k = 0; k < pack->presses.count; k++) {
        const Press *p = &pack->presses.items[k];
        if (p->slabs[0] < pack->count + (has_hull ? pack->still : 0))
            continue;
        const Wall *wall = &pack->walls.items[p->slabs[0] - pack->count];
        Vec3 impulse = scale3(along3(p->rubbing, p->normal, p->pressure), -1);
        Vec2 arm = sub2(p->point, plan(obstacles_part(pack->obstacles, wall->part).centre));
        obstacles_shove(pack->obstacles, wall->part,
                        (Shove){at_height(plan(impulse), 0), vec3(0, 0, cross2(arm, plan(impulse)))});
        sum = add3(sum, impulse), work -= dot2(plan(impulse), wall->velocity);
    }
    Vec3 force = scale3(sum, 1 / seconds);
    for (int k = 0; k < 3; k++)
        floes->load.force[k] += share * component(force, k);
    floes->load.resistance -= share * dot2(plan(force), unit2(sub2(velocity, floes_free_drift(&pack->law))));
    floes->load.peak = fmax(floes->load.peak, length2(plan(force)));
    floes->tally.greatest_load = fmax(floes->tally.greatest_load, floes->load.peak);
    floes->tally.work += work, floes->tally.way += seconds * length2(velocity);
}

static void move(Floe *floe, const Slab *slab, float seconds) {
    floe->velocity = slab->velocity, floe->spin = slab->spin, floe->tilting = slab->tilting;
    floe->position = along3(floe->position, floe->velocity, seconds);
    floe->yaw += seconds * floe->spin;
    floe->slope = add2(floe->slope, scale2(floe->tilting, seconds));
    if (length2(floe->slope) > STEEPEST)
        floe->slope = scale2(unit2(floe->slope), STEEPEST), floe->tilting = vec2(0, 0);
}

bool pack_advance(Context *ctx, Pack *pack, float seconds, float share) {
    Floes *floes = pack->floes;
    if (!lay_slabs(ctx, pack, seconds) || !pack_find_presses(ctx, pack, seconds) ||
        !pack_solve_presses(ctx, pack, seconds))
        return false;
    load_walls(pack, seconds, share);
    PARALLEL_FOR_MANY(ctx, 128, pack->count)
    for (size_t i = 0; i < pack->count; i++)
        move(&floes->list.items[i], &pack->slabs.items[i], seconds);
    floes->drifted = add2(floes->drifted, scale2(floes_free_drift(&pack->law), seconds));
    return pack_break(ctx, pack);
}

size_t pack_rafted(const Pack *pack) {
    size_t count = 0;
    for (size_t i = 0; i < pack->count; i++)
        count += pack->slabs.items[i].is_rafted;
    return count;
}

void pack_close(Pack *pack) {
    if (!pack)
        return;
    for (size_t share = 0; share < PRESS_SHARES; share++)
        ARRAY_FREE(&pack->shares[share]);
    ARRAY_FREE(&pack->walls);
    ARRAY_FREE(&pack->slabs);
    ARRAY_FREE(&pack->presses);
    ARRAY_FREE(&pack->starts);
    ARRAY_FREE(&pack->members);
    free(pack);
}
