// Ice that grows from running water. A wet side grows by the air's heat balance, and a dripping tip many times faster
// (Makkonen 1988).
#include "base/random.h"
#include "solvers/stefan/rivulets.h"

static const float TIP_RADIUS = 0.42f;   // cells
static const float RUNNING_AIR = 0.012f; // the share of air in ice that grows from running water

// Marks the voxels that a tip will reach, in the second of `work`, by how far under the band their level is to lie.
static void mark_tips(Rivulets *r) {
    Stefan *s = r->s;
    const Voxels *grid = &s->ice->grid;
    for (const Tip *tip = r->tips.items; tip < r->tips.items + r->tips.count; tip++) {
        float top = tip->place.z + 1, end = tip->place.z - tip->length;
        for (int z = (int)top + 1; (float)z > end - 2 && z >= ICE_MARGIN - 1; z--) {
            if ((float)z < tip->place.z - 1 &&
                voxels_sample(grid, s->wall, at_height(plan(tip->place), (float)z)) < 0.6f)
                break;
            for (int k = 0; k < 25; k++) {
                int east = k % 5 - 2, north = k / 5 - 2;
                Vec3 offset =
                    vec3((float)east, (float)north, maxf(maxf((float)z - top, end + TIP_RADIUS - (float)z), 0));
                Vec3 place = vec3(tip->place.x + offset.x, tip->place.y + offset.y, (float)z);
                if (!voxels_hold(grid, place, ICE_MARGIN - 1))
                    continue;
                size_t i = voxels_nearest(grid, place);
                s->work[1][i] = maxf(s->work[1][i], LEVEL_BAND - length3(offset) + TIP_RADIUS);
                s->work[0][i] += 1e-9f;
            }
        }
    }
}

// The ice thins out toward the grid's sides. On the ground at its foot the outline is round and lobed, not the grid's.
static float fading_at(const Voxels *grid, Vec3 place) {
    Vec3 last = voxels_last(grid), room = min3(place, sub3(last, place));
    float inside = minf(room.x, room.y),
          low = smoothstep(ICE_MARGIN + 0.15f * last.z, ICE_MARGIN + 0.05f * last.z, place.z);
    if (low > 0) {
        float radius = minf(last.x, last.y) / 2;
        float round = radius - length2(vec2(maxf(radius - room.x, 0), maxf(radius - room.y, 0)));
        float lobes = saturate(0.4f + noise3(3, at_height(scale2(plan(place), 2.5f / radius), 0.5f)));
        inside = lerpf(inside, round - 0.25f * radius * lobes, low);
    }
    return smoothstep(ICE_MARGIN, ICE_MARGIN + 0.15f * (float)grid->size[1], inside);
}

// The wetness at a place on the surface, spread over a cell to either side.
static float wetness_at(const Stefan *s, Vec3 place) {
    Octet at = voxels_inner_octet(&s->ice->grid, place);
    float sum = 2 * octet_sample(&s->ice->grid, s->work[0], at);
    for (int side = 0; side < 6; side++)
        sum += octet_sample(&s->ice->grid, s->work[0], (Octet){voxels_beside(&s->ice->grid, at.first, side), at.share});
    return minf(sum / 6, SPLASHING) * fading_at(&s->ice->grid, place);
}

// Ice on bare rock starts as a skin over it.
static float grown_level(const Rivulets *r, size_t i) {
    const Stefan *s = r->s;
    const Voxels *grid = &s->ice->grid;
    Vec3 place = voxels_place(grid, i);
    float level = s->ice->level[i], skin = s->wall[i] - WALL_SKIN;
    if (!voxels_hold(grid, place, ICE_MARGIN - 1))
        return level;
    if (fabsf(level) < 2.2f)
        level -= r->growth * wetness_at(s, surface_foot(s, i));
    if (skin < 1.5f && skin < level) {
        Vec3 foot = along3(place, voxels_slope(grid, s->wall, i), -skin);
        level = minf(level, skin + 2.5f * smoothstep(0.3f, 0, wetness_at(s, foot)) + (s->work[0][i] > 0 ? 0 : 0.5f));
    }
    return minf(level, LEVEL_BAND - s->work[1][i] + (s->work[1][i] > 0 ? 0 : 1));
}

double rivulets_freeze(Context *ctx, Rivulets *r, double most) {
    Stefan *s = r->s;
    mark_tips(r);
    if (!surface_find_band(ctx, s))
        return 0;
    PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
    for (size_t b = 0; b < s->band.count; b++)
        s->shifts.items[b] = grown_level(r, s->band.items[b]) - s->ice->level[s->band.items[b]];
    for (size_t i = 0, count = voxels_count(&s->ice->grid); i < count; i++)
        s->work[0][i] = s->work[1][i] = 0;
    IceSums before = s->sums;
    float air = RUNNING_AIR * s->setup.law.aeration;
    surface_shift(ctx, s, surface_fit_shifts(ctx, s, 0.9 * most / r->voxel_mass, 1), &air);
    surface_redistance(ctx, s, 2);
    stefan_settle_books(ctx, s, 0);
    double frozen = s->sums.water - before.water, heat = -FUSION_HEAT * frozen; // which the air took
    s->ice->film.enthalpy += heat, s->ice->tally.heat += heat;
    ledger_add_heat(s->ledger, heat);
    return frozen;
}

float rivulets_growth_rate(const Stefan *s) {
    const Forcing *f = s->forcing;
    float cold = -(float)f->temperature;
    float transfer = s->setup.law.convection * transfer_in_air(cold, 0.6f * (float)f->wind, 0.05f) + 4;
    return cold > 0 ? transfer * cold / (float)(FUSION_HEAT * s->ice->density) / s->ice->grid.spacing : 0;
}
