// Thawing by mathematical morphology, after Fujishiro and Aoki (2001): no heat is conducted and no air moves.
//
// On a distance field, eroding by a ball adds its radius. As in their automaton, the ball is larger where more of a
// voxel's neighbours are air. A segment that points at the heater erodes that side, and regelation dilates the ice
// downward by a share of what it lost.
#include "solvers/stefan/parts.h"

// Sets `shifts` to an erosion by a segment from each voxel, or to a dilation.
static void sweep_segment(Context *ctx, Stefan *s, bool erodes, float length) {
    const Icework *ice = s->ice;
    PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
    for (size_t b = 0; b < s->band.count; b++) {
        Vec3 place = voxels_place(&ice->grid, s->band.items[b]), point = voxels_to_world(&ice->grid, place);
        Vec3 offset = sub3(ice->heater, point);
        Vec3 way = erodes ? scale3(unit3(offset), minf(length / maxf(dot3(offset, offset), 1e-6f), FARTHEST_SHIFT))
                          : vec3(0, 0, point.z > ice->floor ? length : 0);
        float step = voxels_sample(&ice->grid, ice->level, add3(place, way)) - ice->level[s->band.items[b]];
        s->shifts.items[b] = erodes ? maxf(step, 0) : minf(step, 0);
    }
}

// What the ice stands on keeps its base from eroding.
static void erode_by_ball(Context *ctx, Stefan *s, float radius) {
    const Icework *ice = s->ice;
    const StefanLaw *law = &s->setup.law;
    PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
    for (size_t b = 0; b < s->band.count; b++) {
        size_t i = s->band.items[b];
        Vec3 foot = surface_foot(s, i), point = voxels_to_world(&ice->grid, foot);
        bool rests = voxels_slope(&ice->grid, ice->level, i).z < -0.8f &&
                     (point.z < ice->floor + ice->grid.spacing || voxels_sample(&ice->grid, s->wall, foot) < 1);
        float size = radius * surface_prominence(ice, foot, unit3(voxels_slope(&ice->grid, ice->level, i))) *
                     (law->weigh ? law->weigh(law->mask, point) : 1);
        s->shifts.items[b] = fabsf(ice->level[i]) < LEVEL_BAND && !rests ? minf(size, FARTHEST_SHIFT) : 0;
    }
    surface_shift(ctx, s, 1, NULL);
}

static bool thaw_once(Context *ctx, Stefan *s, float depth, float beam) {
    const float clear = 0;
    float regelation = s->setup.law.regelation * depth;
    if (!surface_find_band(ctx, s))
        return false;
    erode_by_ball(ctx, s, depth);
    if (beam > 0)
        sweep_segment(ctx, s, true, beam), surface_shift(ctx, s, 1, NULL);
    if (regelation > 0)
        sweep_segment(ctx, s, false, 2 * regelation), surface_shift(ctx, s, 1, &clear);
    surface_redistance(ctx, s, 2);
    return true;
}

bool morphology_advance(Context *ctx, Stefan *s, double seconds) {
    Icework *ice = s->ice;
    const Forcing *f = s->forcing;
    float air = maxf((float)f->temperature, 0);
    float melting = (float)(seconds / (FUSION_HEAT * ice->density * ice->grid.spacing)); // cells for each W/m2
    float depth =
        melting * air * (s->setup.law.convection * transfer_in_air(air, 0.6f * (float)f->wind, ice->thickness) + 5);
    float beam = melting * s->setup.law.heater_power / (4 * PI_F); // cells, a metre from the heater
    Vec3 nearest = min3(max3(ice->heater, ice->region.low), ice->region.high);
    float gap = maxf(length3(sub3(nearest, ice->heater)), 0.3f * ice->thickness);
    int rounds = (int)minf(ceilf(maxf(2 * depth, beam / square(gap)) / FARTHEST_SHIFT), 4096);
    for (int round = 0; round < rounds && s->sums.water > 0; round++) {
        IceSums before = s->sums;
        if (!thaw_once(ctx, s, minf(depth / (float)rounds, FARTHEST_SHIFT), beam / (float)rounds))
            return false;
        stefan_settle_books(ctx, s, 0);
        ice->tally.melted += before.water - s->sums.water, ice->tally.substeps++;
    }
    double heat = -ice->film.enthalpy; // whatever melting that much has taken
    ledger_add_heat(s->ledger, heat);
    ice->tally.heat += heat, ice->film.enthalpy = 0;
    if (ice->film.water > 0) {
        puddle_pour(s, box_centre(ice->region), (Matter){ice->film.water, .volume = ice->film.water / WATER_DENSITY});
        ice->film.water = 0;
    }
    return context_running(ctx);
}
