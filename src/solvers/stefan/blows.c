// The damage from a blow, after Kim and others (2016): a cloud in proportion to it, and scratches down that cloud's
// gradient. Cracks that fan out under the longest scratches, and the rings between them, are our own.
#include "solvers/stefan/parts.h"

static const double CRUSHING = 2e5;       // J/m3
static const float SCRATCH_DEPTH = 0.04f; // cells; so a scratch breaks the surface, and catches the light
enum { SCRATCHES = 22, FANS = 7, FAN_RAYS = 16, LEGS = 7, RINGS = 26, CHIPS = 160 };

// In cells.
typedef struct Blow {
    Context *ctx;
    Icework *ice;
    Vec3 centre, normal;
    float radius; // of the crushed ice
} Blow;

static Vec3 normal_at(const Icework *ice, Vec3 place) {
    return unit3(voxels_slope_at(&ice->grid, ice->level, place, 1));
}

static Vec3 onto_surface(const Icework *ice, Vec3 place, float depth) {
    for (int round = 0; round < 3; round++)
        place = along3(place, normal_at(ice, place), -voxels_sample(&ice->grid, ice->level, place) - depth);
    return place;
}

static bool add_flaw(const Blow *b, Vec3 from, Vec3 to, float radius) {
    const Voxels *grid = &b->ice->grid;
    return b->ice->flaws.count >= MOST_FLAWS ||
           ARRAY_PUSH(b->ctx, &b->ice->flaws,
                      (Flaw){voxels_to_world(grid, from), voxels_to_world(grid, to), radius * grid->spacing});
}

// Along the surface, at an angle round the blow.
static Vec3 outward(const Blow *b, float turn) {
    Vec3 first = perpendicular3(b->normal);
    return along3(scale3(first, cosf(turn)), cross3(b->normal, first), sinf(turn));
}

static void crush(const Blow *b, uint64_t key) {
    Icework *ice = b->ice;
    PARALLEL_FOR(b->ctx, 65536)
    for (size_t i = 0; i < voxels_count(&ice->grid); i++) {
        Vec3 offset = scale3(sub3(voxels_place(&ice->grid, i), b->centre), 1 / maxf(b->radius, 1));
        if (dot3(offset, offset) > 4 || level_fill(ice->level[i]) == 0)
            continue;
        offset = along3(offset, b->normal, 0.5f * dot3(offset, b->normal)); // it is wider than deep
        float ragged = length3(offset) * (1 + 0.7f * noise3(key, scale3(unit3(offset), 3)));
        ice->cloud[i] = minf(ice->cloud[i] + smoothstep(0.8f, 0.3f, ragged), 1);
    }
}

// A jagged line in the surface, which thins as it goes.
static bool scratch(const Blow *b, Vec3 place, Vec3 way, float length, float radius, uint64_t key) {
    place = onto_surface(b->ice, place, SCRATCH_DEPTH);
    for (uint64_t leg = 0; leg < LEGS; leg++) {
        way = unit3(in_plane3(along3(way, random_way(key, 2 + 2 * leg), 0.3f), normal_at(b->ice, place)));
        Vec3 next = onto_surface(b->ice, along3(place, way, length / LEGS), SCRATCH_DEPTH);
        if (!add_flaw(b, lerp3(place, next, -0.35f), lerp3(place, next, 1.35f), radius * (1.1f - (float)leg / LEGS)))
            return false;
        place = next;
    }
    return true;
}

// A crack in the plane of the blow, drawn by the hackle lines on its faces.
static bool fan(const Blow *b, Vec3 way, float length, uint64_t key) {
    for (uint64_t k = 0; k < FAN_RAYS; k++) {
        float dip = 1.2f * ((float)k + 1) / FAN_RAYS,
              reach = length * (1 - 0.4f * dip) * (0.7f + 0.3f * random_unit(key, k));
        Vec3 ray = along3(scale3(way, cosf(dip)), b->normal, -sinf(dip));
        if (!add_flaw(b, along3(b->centre, ray, 0.3f * reach), along3(b->centre, ray, reach), 0.009f * b->radius))
            return false;
    }
    return true;
}

static bool crack(const Blow *b, uint64_t key) {
    float width = minf(0.028f * b->radius, 0.6f);
    for (uint64_t k = 0; k < SCRATCHES; k++) {
        uint64_t own = random_key(key, k), count = k < FANS ? FANS : SCRATCHES - FANS;
        Vec3 way = outward(b, 2 * PI_F * ((float)k + 0.8f * random_unit(own, 100)) / (float)count);
        float length = b->radius * (k < FANS ? 1.7f : 0.9f) * (1 + 0.7f * random_unit(own, 101));
        if (!scratch(b, b->centre, way, length, k < FANS ? width : 0.7f * width, own) ||
            (k < FANS && !fan(b, way, 0.8f * length, random_key(own, 1))))
            return false;
    }
    for (uint64_t k = 0; k < RINGS; k++) {
        uint64_t own = random_key(key, SCRATCHES + k);
        float turn = 2 * PI_F * random_unit(own, 100), distance = b->radius * (0.35f + 0.9f * random_unit(own, 101));
        if (!scratch(b, along3(b->centre, outward(b, turn), distance), outward(b, turn + PI_F / 2 + 0.3f),
                     0.7f * distance, 0.6f * width, own))
            return false;
    }
    for (uint64_t k = 0; k < CHIPS; k++) {
        uint64_t own = random_key(key, SCRATCHES + RINGS + k);
        Vec3 way = outward(b, 2 * PI_F * random_unit(own, 100));
        Vec3 from = along3(b->centre, way, 0.6f * b->radius * random_unit(own, 101));
        Vec3 to = along3(from, along3(way, random_way(own, 0), 0.8f), 0.16f * b->radius);
        if (!add_flaw(b, onto_surface(b->ice, from, SCRATCH_DEPTH), onto_surface(b->ice, to, SCRATCH_DEPTH),
                      width * (0.6f + random_unit(own, 102))))
            return false;
    }
    return true;
}

bool icework_strike(Context *ctx, Icework *ice, Vec3 point, double joules, uint64_t key) {
    const Voxels *grid = &ice->grid;
    Vec3 aim = voxels_from_world(grid, point), centre = aim;
    float least = INFINITY;
    for (size_t i = 0, count = voxels_count(grid); i < count; i++)
        if (ice->level[i] < 0 && ice->level[i] > -1 && length3(sub3(voxels_place(grid, i), aim)) < least)
            centre = voxels_place(grid, i), least = length3(sub3(centre, aim));
    if (least == INFINITY || !(joules > 0))
        return true;
    Vec3 normal = normal_at(ice, centre);
    Blow blow = {ctx, ice, centre, length3(normal) > 0 ? normal : vec3(0, 0, 1),
                 minf((float)cbrt(joules / CRUSHING), 0.4f * ice->thickness) / grid->spacing};
    crush(&blow, key);
    return crack(&blow, key);
}
