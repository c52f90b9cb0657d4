// Moving obstacles in a BCRE bed. They press the sand under them out to their rims (Sumner and others 1999), and it
// resists as the ground does a footing (Terzaghi), with the inertia of the sand that is thrown aside.
#include <string.h>

#include "compute/parallel.h"
#include "materials/water.h"
#include "solvers/granular/bcre.h"

#define TOUCHING 0.1f // cells between a stack's top and its lid

static bool is_covered(const Bcre *bcre, uint32_t s) {
    return bcre->lids.items[s] < bcre->store->bed.stacks.items[s].top + TOUCHING * bcre->law.cell;
}

// The stack of a neighbouring column at the level of a stack's top, or NO_INDEX at a wall or an edge.
static uint32_t stack_beside(const Bcre *bcre, uint32_t s, int bearing) {
    const SandBed *bed = &bcre->store->bed;
    float level = bed->stacks.items[s].top + bed->cell;
    EACH_STACK (bed, other, bcre->index.around.items[s].columns[bearing]) {
        const Stack *beside = bed->stacks.items + other;
        if (isfinite(beside->floor) && beside->floor <= level && beside->ceiling > level)
            return other;
    }
    return NO_INDEX;
}

// Lists the stacks that a part may cover, and those to which it presses their sand.
static bool list_near(Context *ctx, Bcre *bcre, Box bounds) {
    const SandBed *bed = &bcre->store->bed;
    if (!ARRAY_RESERVE(ctx, &bcre->listed, bed->stacks.count + 1))
        return false;
    Stint kept[MOST_STINTS] = {0};
    PARALLEL_STINTS (ctx, own, 4096, bed->stacks.count) {
        size_t next = own.first;
        for (size_t s = own.first; s < own.end; s++)
            if (boxes_meet(stack_box(bed, bed->stacks.items + s, -INFINITY, INFINITY, bed->cell), bounds))
                bcre->listed.items[next++] = (uint32_t)s;
        kept[own.index] = (Stint){own.first, next};
    }
    bcre->listed.count = stints_close_up(kept, bcre->listed.items, sizeof(uint32_t));
    return !bcre->device || bcre_device_borrow(ctx, bcre);
}

// Sets the lids of the listed stacks. The steps of those that are covered become NO_INDEX, and all others 0.
static void find_lids(Context *ctx, Bcre *bcre, Box bounds) {
    const SandBed *bed = &bcre->store->bed;
    memset(bcre->steps_in.items, 0, bed->stacks.count * sizeof(uint32_t));
    PARALLEL_STINTS (ctx, own, 64, bcre->listed.count) {
        Barriers scratch = {0};
        for (size_t k = own.first; k < own.end; k++) {
            const uint32_t s = bcre->listed.items[k];
            const Stack *stack = bed->stacks.items + s;
            Box box = stack_box(bed, stack, stack->floor, stack->top + 2 * bed->cell, -0.3f * bed->cell);
            if (isinf(stack->floor) || !boxes_meet(box, bounds) || isfinite(bcre->lids.items[s]))
                continue;
            bcre->lids.items[s] =
                bed_lowest_intruder(ctx, &bcre->index, stack, box.low.z, box.high.z, -0.3f * bed->cell, &scratch);
            bcre->steps_in.items[s] = is_covered(bcre, s) ? NO_INDEX : 0;
        }
        ARRAY_FREE(&scratch);
    }
}

// Lists the stacks that a part touches, from its rim inward, and counts each one's steps from the rim.
static bool find_covered(Context *ctx, Bcre *bcre, Box bounds) {
    Indices *covered = &bcre->covered;
    uint32_t *steps = bcre->steps_in.items;
    covered->count = 0;
    find_lids(ctx, bcre, bounds);
    for (size_t n = 0; n < bcre->listed.count; n++)
        for (int k = 0; steps[bcre->listed.items[n]] == NO_INDEX && k < BEARINGS; k++) {
            uint32_t s = bcre->listed.items[n], other = stack_beside(bcre, s, k);
            if (other != NO_INDEX && !steps[other] && (steps[s] = 1) && !ARRAY_PUSH(ctx, covered, s))
                return false;
        }
    for (size_t c = 0; c < covered->count; c++)
        for (int k = 0; k < BEARINGS; k++) {
            uint32_t s = covered->items[c], other = stack_beside(bcre, s, k);
            if (other != NO_INDEX && steps[other] == NO_INDEX && (steps[other] = steps[s] + 1) &&
                !ARRAY_PUSH(ctx, covered, other))
                return false;
        }
    return true;
}

// Returns the mean level of the sand round the rim.
static float press_out(Bcre *bcre) {
    Stack *stacks = bcre->store->bed.stacks.items;
    float levels = 0, rim = 0;
    for (size_t c = bcre->covered.count; c--;) {
        uint32_t s = bcre->covered.items[c], outer[BEARINGS];
        int count = 0;
        for (int k = 0; k < BEARINGS; k++) {
            uint32_t other = stack_beside(bcre, s, k);
            if (other != NO_INDEX && bcre->steps_in.items[other] < bcre->steps_in.items[s])
                outer[count++] = other;
        }
        double excess = fmax(stacks[s].mass - (bcre->lids.items[s] - stacks[s].floor) * bcre->per_height, 0);
        excess = count ? fmin(excess, stacks[s].mass) : 0;
        bcre_give(bcre, stacks + s, -excess, -excess);
        for (int k = 0; k < count; k++) {
            if (!bcre->steps_in.items[outer[k]])
                levels += stacks[outer[k]].rest, rim++;
            bcre_give(bcre, stacks + outer[k], excess / count, excess / count);
        }
    }
    return levels / maxf(rim, 1);
}

// The part's velocity over each covered stack; NaN where it bears on no sand.
static bool find_velocities(Context *ctx, Bcre *bcre, size_t part) {
    const SandBed *bed = &bcre->store->bed;
    if (!ARRAY_RESERVE(ctx, &bcre->velocities, bcre->covered.count))
        return false;
    PARALLEL_STINTS (ctx, own, 32, bcre->covered.count) {
        Barriers near = {0};
        for (size_t c = own.first; c < own.end; c++) {
            const Stack *stack = bed->stacks.items + bcre->covered.items[c];
            Vec3 point = at_height(stack_centre(bed, stack), bcre->lids.items[bcre->covered.items[c]]);
            near.count = 0;
            obstacles_gather(ctx, bcre->obstacles, stack_box(bed, stack, stack->floor, point.z + bed->cell, 0),
                             GATHER_MOVING, SIZE_MAX, &near);
            size_t k = 0;
            while (k < near.count && near.items[k].part != part)
                k++;
            bcre->velocities.items[c] = k < near.count && stack->mass > 0
                                            ? obstacles_velocity(bcre->obstacles, near.items + k, point)
                                            : vec3(NAN, NAN, NAN);
        }
        ARRAY_FREE(&near);
    }
    return true;
}

// The sand is rigid until it gives: it stops a body, and never throws it back.
static void bear(Bcre *bcre, size_t part, PartView body, float level, float seconds) {
    const SandBed *bed = &bcre->store->bed;
    float friction = bcre->law.rest_slope, area = square(bed->cell), count = (float)bcre->covered.count;
    float density = (float)(bcre->law.density * SAND_PACKING), mass = (float)body.mass;
    float surcharge = expf(PI_F * friction) * square(friction + sqrtf(1 + square(friction))); // N_q
    float footing = 0.6f * (surcharge + 1) * friction * sqrtf(count * area);                  // 0.3 N_γ B
    float strength = 0, sinking = 0;
    Shove shove = {0};
    for (size_t c = 0; c < bcre->covered.count; c++) {
        uint32_t s = bcre->covered.items[c];
        Vec3 point = at_height(stack_centre(bed, bed->stacks.items + s), bcre->lids.items[s]);
        Vec3 velocity = bcre->velocities.items[c];
        if (isnan(velocity.x))
            continue;
        float stress =
            density * ((float)GRAVITY * (surcharge * maxf(level - point.z, 0) + footing) + dot3(velocity, velocity));
        strength += stress * area * seconds, sinking -= velocity.z / count;
        // Friction and ploughing act at the point, and are too weak to turn its motion round in a step.
        Vec3 drag =
            scale3(unit3(velocity), -minf(friction * stress * area * seconds, length3(velocity) * mass / (8 * count)));
        shove.turn = add3(shove.turn, cross3(sub3(point, body.centre), drag));
        shove.impulse = add3(shove.impulse, at_height(plan(drag), 0));
    }
    shove.impulse.z = clampf(mass * (sinking + (float)GRAVITY * seconds), 0, strength);
    obstacles_shove(bcre->obstacles, part, shove);
}

bool bcre_meet_bodies(Context *ctx, Bcre *bcre, float seconds) {
    size_t count = bcre->store->bed.stacks.count;
    if (!ARRAY_RESERVE(ctx, &bcre->lids, count + 1) || !ARRAY_RESERVE(ctx, &bcre->steps_in, count + 1))
        return false;
    for (size_t s = obstacles_part_count(bcre->obstacles) > 1 ? 0 : bcre->lids.count; s < count; s++)
        bcre->lids.items[s] = INFINITY;
    bcre->lids.count = count;
    for (size_t part = 1; part < obstacles_part_count(bcre->obstacles); part++) {
        PartView body = obstacles_part(bcre->obstacles, part);
        if (!list_near(ctx, bcre, body.bounds) || !find_covered(ctx, bcre, body.bounds))
            return false;
        float level = press_out(bcre);
        if (bcre->covered.count && isfinite(body.mass) && find_velocities(ctx, bcre, part))
            bear(bcre, part, body, level, seconds);
    }
    return context_running(ctx);
}
