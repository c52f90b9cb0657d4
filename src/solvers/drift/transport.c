// One step of the surface layer: what the wind can carry, where that goes, and the faces that slip.
#include "solvers/drift/parts.h"

static const float SEPARATION = 0.15f; // the slope of the sheltered space behind a crest
// Snow sinters, so it takes more to lift it than to keep it moving: this much more, and more again toward its bottom.
static const float BONDING = 0.1f, HARDENING = 0.4f;
// Grains rebound well from hard snow, so they keep moving until the wind is this many times too weak to lift them.
static const float REBOUND = 1.12f;

static float depth_of(const DriftSpot *spot) {
    return spot->old + spot->packed;
}

// Over hours the wind rises and falls, so places under the threshold still see some transport. The open ground's flux
// stays the law's.
void transport_tabulate(Transport *t) {
    const Blow *blow = t->blow;
    for (int k = 0; k <= MOST_SHEAR * SHEAR_STEPS; k++) {
        t->fluxes[k] = 0;
        for (int g = -10; g <= 10; g++) {
            float deviations = 0.3f * (float)g, gust = expf(0.22f * blow->gusts * deviations);
            t->fluxes[k] +=
                expf(-square(deviations) / 2) * drifting_flux(&blow->law, gust * blow->shear * (float)k / SHEAR_STEPS);
        }
    }
    float scale = drifting_flux(&blow->law, blow->shear) / maxf(t->fluxes[SHEAR_STEPS], 1e-20f);
    for (int k = 0; k <= MOST_SHEAR * SHEAR_STEPS; k++)
        t->fluxes[k] *= scale;
}

// The gradients of the whole surface, and of the part of it that the air has not seen.
static void find_gradients(const Transport *t, size_t s, Vec2 *whole, Vec2 *unseen) {
    const DriftSpot *spots = t->bed->spots.items;
    float sums[2][2];
    for (int a = 0; a < 2; a++) {
        int32_t before = spots[s].next[2 * a], after = spots[s].next[2 * a + 1];
        size_t low = before >= 0 ? (size_t)before : s, high = after >= 0 ? (size_t)after : s;
        float rise = (depth_of(&spots[high]) - depth_of(&spots[low])) / (2 * t->bed->cell);
        sums[0][a] = rise;
        sums[1][a] = rise - (t->skims[high].seen - t->skims[low].seen) / (2 * t->bed->cell);
    }
    *whole = vec2(sums[0][0], sums[0][1]), *unseen = vec2(sums[1][0], sums[1][1]);
}

// Relief finer than the air's cells, or newer than its flow, speeds the wind up as a low hill does (Jackson and Hunt
// 1975): by its height, and by its slope to windward.
static void aim(const Transport *t, size_t s) {
    const Drifting *law = &t->blow->law;
    const DriftSpot *spot = &t->bed->spots.items[s];
    Skim *skim = &t->skims[s];
    Vec2 slope, unseen;
    find_gradients(t, s, &slope, &unseen);
    float cell = t->bed->cell, depth = depth_of(spot);
    float speeding = 0.3f * (depth - skim->seen) / t->scale + 0.35f * dot2(unseen, skim->way);
    float shear = skim->shear * clampf(1 + speeding, 0.3f, 2);
    skim->shelter = smoothstep(0, 0.2f * cell, skim->shade - depth);
    shear *= 1 - 0.5f * skim->shelter;
    skim->capacity = transport_flux(t, shear * (law->is_sand ? 1 : REBOUND));
    float worn = spot->packed > 1e-3f || !(spot->start > 0) ? 0.3f : 1 - spot->old / spot->start;
    skim->hunger = transport_flux(t, shear / (law->is_sand ? 1 : 1 + BONDING + HARDENING * worn * spot->hardness));
    Vec2 way = unit2(sub2(skim->way, scale2(slope, 2 * law->creep)));
    const float shares[4] = {-way.x, way.x, -way.y, way.y};
    for (int side = 0; side < 4; side++)
        skim->exits[side] =
            cell * maxf(shares[side], 0) + (spot->next[side] >= 0 ? skim->mixing * fabsf(side < 2 ? way.y : way.x) : 0);
}

// Takes up to a mass (kg/m2) from the top of a spot, or lays it there if it is negative. Returns what was taken.
static float take(const Blow *blow, DriftSpot *spot, float mass) {
    float packed = minf(mass, spot->packed * blow->law.density),
          old = minf(mass - packed, spot->old * blow->old_density);
    spot->packed = maxf(spot->packed - packed / blow->law.density, 0);
    spot->old = maxf(spot->old - old / blow->old_density, 0);
    return packed + old;
}

static float shade_from_upwind(const Transport *t, const DriftSpot *spot, const Skim *skim) {
    int32_t along = spot->next[skim->way.x < 0], across = spot->next[2 + (skim->way.y < 0)];
    float x = fabsf(skim->way.x), y = fabsf(skim->way.y);
    return (x * (along >= 0 ? t->skims[along].shade : 0) + y * (across >= 0 ? t->skims[across].shade : 0) -
            SEPARATION * t->bed->cell) /
           (x + y);
}

// What blows onto a spot from the ground beyond the bed in a step, kg.
static float inflow_to(const Transport *t, const DriftSpot *spot, const Skim *skim) {
    const float inward[4] = {skim->way.x, -skim->way.x, skim->way.y, -skim->way.y};
    float width = 0;
    for (int side = 0; side < 4; side++)
        width += spot->next[side] == SPOT_PLAIN ? t->bed->cell * maxf(inward[side], 0) : 0;
    return minf(skim->capacity, t->fluxes[SHEAR_STEPS]) * t->step * width;
}

// What the wind would take from a spot, kg; negative if it lays some down. The flux tends to what it can carry over a
// length. `moving` (kg) leaves by a width of `outlet`.
static float appetite(const Transport *t, const DriftSpot *spot, const Skim *skim, float moving, float outlet) {
    const Blow *blow = t->blow;
    float cell = t->bed->cell,
          target = clampf(moving, skim->hunger * outlet * t->step, skim->capacity * outlet * t->step);
    float length = moving > target ? (1 - skim->shelter) * blow->law.deposit_length : blow->law.erosion_length;
    float rate = square(cell) / maxf(length, cell), wanted = (target - moving) * rate / (outlet + rate);
    // The flow separates before a lee edge.
    if (depth_of(spot) < spot->brink * 1.5f * minf(blow->cornice, 1.5f) * blow->depth)
        wanted = minf(wanted, -minf(0.7f * blow->cornice * cell, 0.9f) * moving * saturate(skim->way.x));
    return maxf(wanted, -0.3f * cell * square(cell) * blow->law.density);
}

// What passes a wall or an edge takes to the air.
static void carry(const Transport *t, size_t s, Blown *blown) {
    const Blow *blow = t->blow;
    DriftSpot *spot = &t->bed->spots.items[s];
    Skim *skim = &t->skims[s];
    float area = square(t->bed->cell), settled = skim->settling * area * t->step, inflow = inflow_to(t, spot, skim);
    float outlet = (t->lifting + blow->law.aloft) * area, moving = skim->arriving + inflow + settled;
    for (int side = 0; side < 4; side++)
        outlet += skim->exits[side];
    if (spot->hardness > 0)
        moving = maxf(moving + area * take(blow, spot, appetite(t, spot, skim, moving, outlet) / area), 0);
    float each = outlet > 0 ? moving / outlet : 0, lifted = each * t->lifting * area, gone = 0;
    skim->arriving = outlet > 0 ? 0 : moving;
    for (int side = 0; side < 4; side++) {
        int32_t next = spot->next[side];
        *(next >= 0 ? &t->skims[next].arriving : next == SPOT_PLAIN ? &gone : &lifted) += each * skim->exits[side];
    }
    skim->lifted += lifted;
    float risen = lifted + each * blow->law.aloft * area - settled;
    blown->in += inflow + maxf(-risen, 0), blown->out += gone + maxf(risen, 0);
    skim->shade = maxf(depth_of(spot), shade_from_upwind(t, spot, skim));
}

// Only what the wind has laid slips, and only by the slope that it adds to the ground's.
static void find_slips(const Transport *t, size_t s) {
    const DriftSpot *spots = t->bed->spots.items, *spot = &spots[s];
    for (int side = 0; side < 4; side++) {
        const DriftSpot *next = spot->next[side] >= 0 ? &spots[spot->next[side]] : NULL;
        float excess = next && next->hardness > 0
                           ? depth_of(spot) - depth_of(next) + minf(spot->ground - next->ground, 0) -
                                 t->blow->law.tangent * t->bed->cell
                           : 0;
        t->slips[4 * s + (size_t)side] = clampf(0.2f * excess, 0, spot->packed / 4);
    }
}

static void slip(const Transport *t, size_t s) {
    DriftSpot *spots = t->bed->spots.items;
    for (int side = 0; side < 4; side++)
        if (t->slips[4 * s + (size_t)side] > 0) {
            spots[s].packed -= t->slips[4 * s + (size_t)side];
            spots[spots[s].next[side]].packed += t->slips[4 * s + (size_t)side];
        }
}

// A lane is a strip of the bed along the wind. Its spots are in order downwind, so one pass carries grains all the way.
// Those that go upwind, or to a spot that has had its turn, wait a step.
static Blown sweep_lane(const Transport *t, int lane, int lanes) {
    const DriftBed *bed = t->bed;
    Blown blown = {0};
    for (int x = 0; x < bed->size[0]; x++) {
        const uint32_t *first = bed->first + (size_t)x * (size_t)bed->size[1];
        for (size_t s = first[bed->size[1] * lane / lanes]; s < first[bed->size[1] * (lane + 1) / lanes]; s++)
            slip(t, s), carry(t, s, &blown);
    }
    return blown;
}

void transport_step(Context *ctx, Transport *t) {
    enum { MOST_LANES = 16, NARROWEST = 48 };
    size_t count = t->bed->spots.count;
    PARALLEL_FOR_MANY(ctx, 1024, count)
    for (size_t s = 0; s < count; s++) {
        aim(t, s);
        find_slips(t, s);
    }
    int lanes = 1;
    while (lanes < MOST_LANES && 2 * lanes * NARROWEST <= t->bed->size[1])
        lanes *= 2;
    Blown sums[MOST_LANES];
    for (int odd = 0; odd < 2; odd++) { // a lane writes to the edges of those beside it
        PARALLEL_FOR(ctx, 1)
        for (int lane = odd; lane < lanes; lane += 2)
            sums[lane] = sweep_lane(t, lane, lanes);
    }
    for (int lane = 0; lane < lanes; lane++)
        t->blown->in += sums[lane].in, t->blown->out += sums[lane].out;
}
