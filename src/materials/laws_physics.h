// Laws of isotropic solids, as maps from a trial strain to the elastic strain that is kept and its stress.
#pragma once

#include "materials/solids_physics.h"

#define CLOSING 3.0f      // the most looseness that a unit of strain adds
#define BROKEN 0.3f       // the looseness at which no cohesion is left
#define AIRY 0.62f        // new matter that is less crowded than this starts loose
#define LOOSEST 0.95f     // the crowding to which flowing matter must at least close up
#define DENSEST 1.3f      // and that at which it has closed up for certain
#define MOST_YIELD 0.3f   // of an elastic strain, whatever the strength
#define MOST_LOCKED 0.15f // the elastic strain that snow takes up once it can pack no further
#define COLLAPSE 0.25f    // the memory that a weak layer loses before it bears load again
#define BRITTLENESS 25.0f // the strength that it loses for each unit of plastic strain

WIDE_INLINE void apply_hooke(const Solid *solid, Strained *points) {
    Wide trace = points->strain[0] + points->strain[1] + points->strain[2];
    for (int k = 0; k < 3; k++)
        points->stress[k] = 2 * solid->shear * points->strain[k] + (solid->bulk - solid->shear * (2.0f / 3)) * trace;
}

// A grid cannot follow the volume of spray, so the looseness that it has summed is kept near what the crowding shows.
// It rises by no more than the step's `flow`, since a surface at rest would otherwise stay fluid.
WIDE_INLINE Wide looseness_of(const Strained *points, Wide flow) {
    WideMask fresh = points->memory < 0;
    Wide crowding = wide_min(wide_max(points->crowding, wide(0.25f)), wide(4)), shown = -wide_log1p(crowding - 1);
    Wide least = wide_min(shown + logf(LOOSEST), points->memory + flow);
    Wide kept = wide_min(wide_max(points->memory, least), shown + logf(DENSEST));
    return wide_where(points->memory >= 0, wide_max(kept, wide(0))) + wide_where(fresh & (crowding < AIRY), shown);
}

WIDE_INLINE void granular_law(const Solid *solid, Strained *points) {
    const GranularSolid *sand = (const GranularSolid *)solid;
    Wide trace = points->strain[0] + points->strain[1] + points->strain[2], shear[3], squared = wide(1e-30f);
    for (int k = 0; k < 3; k++) {
        shear[k] = points->strain[k] - trace * (1.0f / 3);
        squared += shear[k] * shear[k];
    }
    Wide sheared = wide_sqrt(squared), rate = points->shearing;
    Wide loose = looseness_of(points, CLOSING * points->step * wide_max(rate - 2 * sand->creep, wide(0)));
    Wide strength = sand->cohesion + sand->cling * sand->creep / (sand->creep + rate);
    Wide apex = strength / solid->bulk * wide_max(1 - loose * (1 / BROKEN), wide(0));
    Wide kept = wide_min(trace + loose, apex);
    points->memory = trace + loose - kept;
    Wide most = sand->friction * solid->bulk / (sqrtf(2) * solid->shear) * (apex - kept);
    Wide share = wide_min(most / sheared, wide(1));
    for (int k = 0; k < 3; k++)
        points->strain[k] = share * shear[k] + kept * (1.0f / 3);
    apply_hooke(solid, points);
}

// Snow that has come apart has done so no further than the room round it shows.
WIDE_INLINE Wide bounded_memory(const SnowSolid *snow, const Strained *points, Wide memory) {
    Wide crowding = wide_min(wide_max(points->crowding, wide(0.5f)), wide(DENSEST));
    return wide_max(wide_min(memory, logf(DENSEST) - wide_log1p(crowding - 1)), wide(snow->densest));
}

// Snow as soft as can be simulated would spring back like rubber. Returns the strain that it loses instead.
WIDE_INLINE Wide deaden(const SnowSolid *snow, Strained *points) {
    Wide stored[3], sum = wide(1e-12f);
    for (int k = 0; k < 3; k++)
        sum += stored[k] = wide_max(-points->strain[k] - snow->live_strain, wide(0));
    Wide share = wide_min(snow->deadening * wide_max(points->swelling, wide(0)) / sum, wide(1));
    for (int k = 0; k < 3; k++)
        points->strain[k] += share * stored[k];
    return share * (sum - 1e-12f);
}

WIDE_INLINE void snow_law(const Solid *solid, Strained *points) {
    const SnowSolid *snow = (const SnowSolid *)solid;
    Wide least = wide_log1p(-wide_min(snow->crush * points->strength, wide(MOST_YIELD)));
    Wide packed = wide_max(-solid->hardening * points->memory, wide(0));
    Wide gain = wide_min(packed * (1 + 0.6f * packed), wide(solid->hardest - 1)); // about that of its moduli
    Wide tear = snow->tear * points->strength * (1 - snow->brittleness * gain / (1 + gain));
    Wide most = wide_log1p(wide_min(tear, wide(MOST_YIELD))), memory = points->memory - deaden(snow, points);
    for (int k = 0; k < 3; k++) {
        Wide kept = wide_min(wide_max(points->strain[k], least), most);
        memory += points->strain[k] - kept, points->strain[k] = kept;
    }
    Wide locked = wide_max(wide_min(memory - snow->densest, wide(0)), wide(-MOST_LOCKED));
    for (int k = 0; k < 3; k++)
        points->strain[k] += locked * (1.0f / 3);
    points->memory = memory = bounded_memory(snow, points, memory);
    Wide hardness = wide(1);
    if (solid->hardening > 0) {
        Wide rate = solid->softening + wide_where(memory < 0, wide(solid->hardening - solid->softening));
        Wide power = -rate * wide_expm1(wide_max(memory, wide(-1.4f)));
        hardness +=
            wide_expm1(0.125f * wide_min(wide_max(power, wide(logf(solid->softest))), wide(logf(solid->hardest))));
        hardness *= hardness, hardness *= hardness, hardness *= hardness;
    }
    Wide swollen = wide_expm1(points->strain[0] + points->strain[1] + points->strain[2]);
    Wide pressure = (solid->bulk - solid->shear * (2.0f / 3)) * swollen * (1 + swollen);
    for (int k = 0; k < 3; k++) {
        Wide stretched = wide_expm1(points->strain[k]);
        points->stress[k] = hardness * (2 * solid->shear * stretched * (1 + stretched) + pressure);
    }
}

// The yield surface is an ellipse in pressure and shear, and a stress outside it returns toward its centre.
WIDE_INLINE void cam_clay_law(const Solid *solid, Strained *points) {
    const SnowSolid *snow = (const SnowSolid *)solid;
    Wide trace = points->strain[0] + points->strain[1] + points->strain[2], squared = wide(0);
    for (int k = 0; k < 3; k++) {
        points->strain[k] -= trace * (1.0f / 3);
        squared += points->strain[k] * points->strain[k];
    }
    Wide strength = points->strength, memory = points->memory;
    Wide share = wide_where(strength > 0, strength * (1 - snow->packing * wide_min(memory, wide(0)) -
                                                      snow->loosening * wide_max(memory, wide(0)))) +
                 wide_where(strength < 0, -strength) + wide_where(strength == 0, -snow->packing * (memory + COLLAPSE));
    Wide cap = snow->crush * wide_max(share, wide(1e-5f)),
         cohesion = wide_where(strength != 0, wide(minf(snow->tear / snow->crush, 1)));
    Wide centre = 0.5f * (1 - cohesion) * cap, off = -solid->bulk * trace - centre;
    Wide shear_squared = 6 * square(solid->shear / snow->friction) * (1 + 2 * cohesion) * squared;
    Wide kept = wide_min(0.5f * (1 + cohesion) * cap / wide_sqrt(off * off + shear_squared + 1e-20f), wide(1));
    Wide elastic = (centre + kept * off) / -solid->bulk, yielded = trace - elastic;
    points->memory = bounded_memory(snow, points, memory + yielded);
    Wide worn = BRITTLENESS * (wide_max(yielded, -yielded) + (1 - kept) * wide_sqrt(squared));
    points->strength = wide_where(strength > 0, strength) + wide_min(strength + worn, wide(0));
    for (int k = 0; k < 3; k++)
        points->strain[k] = kept * points->strain[k] + elastic * (1.0f / 3);
    apply_hooke(solid, points);
}

static inline void solid_respond(const Solid *solid, Strained *points) {
    if (solid->law == LAW_GRANULAR)
        granular_law(solid, points);
    else if (solid->law == LAW_SNOW)
        snow_law(solid, points);
    else if (solid->law == LAW_CAM_CLAY)
        cam_clay_law(solid, points);
    else
        apply_hooke(solid, points);
}
