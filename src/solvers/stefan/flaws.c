// Air that the freezing front traps, as a cloud and as threads.
#include "solvers/stefan/parts.h"

// Air piles up ahead of a front by 1 + speed / MIXING, and bubbles form where that passes NUCLEATION times saturation.
static const float MIXING = 1.5e-6f; // m/s
static const float NUCLEATION = 10;
static const float THREADS = 3200; // in a cube that is cloudy throughout

// Toward the liquid that is near a voxel.
static Vec3 front_normal(const Icework *ice, Vec3 place, float reach) {
    Vec3 sum = {0};
    for (int k = 0; k < 343; k++) {
        int x = k % 7 - 3, y = k / 7 % 7 - 3, z = k / 49 - 3;
        Vec3 offset = vec3((float)x, (float)y, (float)z);
        size_t i = voxels_nearest(&ice->grid, along3(place, offset, reach / 3));
        sum = along3(sum, offset, dot3(offset, offset) < 12 ? level_fill(ice->level[i]) - icework_solid(ice, i) : 0);
    }
    return unit3(sum);
}

// Bubbles grow with a slow front as threads, and a fast one leaves them short (Bari and Hallett 1974).
static bool sow_thread(Context *ctx, Icework *ice, size_t i, float speed, uint64_t key) {
    Vec3 place = along3(voxels_place(&ice->grid, i), random_way(key, 1), 0.7f);
    Vec3 way = front_normal(ice, place, maxf(0.3f * ice->thickness / ice->grid.spacing, 3));
    way = unit3(along3(way, random_way(key, 3), 0.05f));
    float luck = random_unit(key, 20), length = ice->thickness * (0.04f + 0.22f * luck * luck) / (1 + speed / 1e-5f);
    Vec3 middle = voxels_to_world(&ice->grid, place);
    return ARRAY_PUSH(ctx, &ice->flaws,
                      (Flaw){along3(middle, way, -0.6f * length), along3(middle, way, 0.4f * length),
                             ice->thickness * (0.0007f + 0.0011f * square(random_unit(key, 21)))});
}

bool flaws_trap_air(Context *ctx, Stefan *s, double seconds) {
    Icework *ice = s->ice;
    double volume = icework_cell_volume(ice), frozen = 0;
    for (size_t k = 0; k < s->advances.count; k++)
        frozen += maxf(s->advances.items[k], 0);
    if (!(frozen > 0 && ice->dissolved > 0))
        return true;
    float last = smoothstep(0.7f, 1, (float)(frozen * volume / s->sums.liquid)); // water that has nowhere to send it
    float share = (float)(ice->dissolved / fmax(s->sums.liquid, frozen * volume));
    float threads = THREADS * (float)volume / (ice->thickness * square(ice->thickness));
    for (size_t k = 0; k < s->front.count; k++) {
        float advance = s->advances.items[k];
        if (!(advance > 0))
            continue;
        float speed = (advance + 3 * (float)s->stride) / 4 * ice->grid.spacing / (float)seconds;
        float ahead = share / (float)SATURATED_AIR * (1 + speed / MIXING) / NUCLEATION;
        double caught = fmin(advance * share * maxf(smoothstep(1, 3, ahead), last), ice->dissolved / volume);
        ice->cloud[s->front.items[k]] = minf(ice->cloud[s->front.items[k]] + (float)caught, 1);
        ice->dissolved = fmax(ice->dissolved - caught * volume, 0), ice->tally.trapped += caught * volume;
        uint64_t key = random_key(s->key, k);
        if (random_unit(key, 0) < threads * advance * smoothstep(0.35f, 0.9f, ahead) && ice->flaws.count < MOST_FLAWS &&
            !sow_thread(ctx, ice, s->front.items[k], speed, key))
            return false;
    }
    return true;
}
