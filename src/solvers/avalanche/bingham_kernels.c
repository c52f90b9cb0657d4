// Sums over the neighbours of a parcel.
#include "solvers/avalanche/bingham.h"

// A parcel's volume times Wendland's factor, corrected so that a cubic lattice gives a density of 1, and exact
// gradients.
static const float WEIGHT = 0.417782f / 1.033843f, SLOPE = -20 * 0.417782f / 0.982305f;

static inline float total(Wide a) {
    return ((a[0] + a[4]) + (a[1] + a[5])) + ((a[2] + a[6]) + (a[3] + a[7]));
}

static inline Vec3 total3(Wide3 a) {
    return vec3(total(a.x), total(a.y), total(a.z));
}

// From the neighbours to the parcel; and 1 less the length of that, or 0 out of reach.
WIDE_INLINE Wide4 offsets(const Lump *lumps, const uint32_t *near, Quad own) {
#define OFFSET(k) (own - lumps[near[k]].position)
    Wide4 offset = WIDE_GATHER(OFFSET);
#undef OFFSET
    Wide squared = wide_dot3(offset.xyz, offset.xyz);
    offset.w = wide_where(squared > 0, wide_max(1 - wide_sqrt(squared), wide(0)));
    return offset;
}

Crowding KERNEL(bingham_survey)(const Bingham *b, size_t i) {
    const Lump *lumps = b->lumps.items;
    const uint32_t *near = b->neighbours.items + i * MOST_NEIGHBOURS;
    Wide density = {0};
    Wide3 gradient[3] = {0}, lag = {0};
    for (uint32_t n = 0; n < b->counts.items[i]; n += WIDTH, near += WIDTH) {
        Wide4 offset = offsets(lumps, near, lumps[i].position);
#define LEAD(k) (lumps[near[k]].velocity - lumps[i].velocity)
        Wide3 lead = WIDE_GATHER(LEAD).xyz;
#undef LEAD
        Wide cube = offset.w * offset.w * offset.w, weight = cube * offset.w * (5 - 4 * offset.w);
        density += weight, lag = wide_along3(lag, lead, weight);
        gradient[0] = wide_along3(gradient[0], lead, cube * offset.xyz.x);
        gradient[1] = wide_along3(gradient[1], lead, cube * offset.xyz.y);
        gradient[2] = wide_along3(gradient[2], lead, cube * offset.xyz.z);
    }
    Crowding crowding = {WEIGHT * (1 + total(density)), .lag = scale3(total3(lag), WEIGHT)};
    for (int k = 0; k < 3; k++)
        crowding.gradient[k] = scale3(total3(gradient[k]), SLOPE);
    return crowding;
}

Vec3 KERNEL(bingham_push)(const Bingham *b, size_t i) {
    const Lump *lumps = b->lumps.items;
    const uint32_t *near = b->neighbours.items + i * MOST_NEIGHBOURS;
    Wide3 sum = {0};
    for (uint32_t n = 0; n < b->counts.items[i]; n += WIDTH, near += WIDTH) {
        Wide4 offset = offsets(lumps, near, lumps[i].position);
#define DIAGONAL(k) (lumps[near[k]].diagonal + lumps[i].diagonal)
#define ACROSS(k) (lumps[near[k]].across + lumps[i].across)
        Wide3 diagonal = WIDE_GATHER(DIAGONAL).xyz, across = WIDE_GATHER(ACROSS).xyz, r = offset.xyz;
#undef DIAGONAL
#undef ACROSS
        Wide3 traction = {diagonal.x * r.x + across.x * r.y + across.z * r.z,
                          across.x * r.x + diagonal.y * r.y + across.y * r.z,
                          across.z * r.x + across.y * r.y + diagonal.z * r.z};
        sum = wide_along3(sum, traction, offset.w * offset.w * offset.w);
    }
    return scale3(total3(sum), SLOPE);
}
