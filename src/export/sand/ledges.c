// Fine grains on ledges that are too narrow for the particles which stand for them.
//
// Sand rests at a point when every line that falls from it at the angle of repose soon meets a wall. Where particles
// have touched, folds are filled up to such points. These grains are only drawn, and weigh nothing in the ledger.
#include "base/random.h"
#include "compute/parallel.h"
#include "compute/sort.h"
#include "export/sand/shape.h"

static const float SPREAD = 0.55f;  // cells: the standard deviation of a graze's grains
static const float DEEPEST = 2.f;   // parcels; a ledge that holds more holds particles
static const float TOUCHES = 3;     // that cover a cell
static const float COVER = 2.2f;    // grains for each square of their size, which hides what is under them
static const float FINEST = 0.125f; // parcels
enum { LINES = 6, HALVINGS = 4 };

typedef struct Liner {
    const Rays *walls;
    float parcel, size; // the diameters of a particle and of what is drawn
    Vec3 lines[LINES];  // as long as a fall from the deepest sand to a level floor, and a little more
} Liner;

static bool is_held(const Liner *liner, Vec3 point) {
    for (int k = 0; k < LINES; k++)
        if (!rays_blocked(liner->walls, point, liner->lines[k], 1))
            return false;
    return true;
}

// How deep sand may lie over a point of a wall; negative where it slides off, or where particles can lie.
static float depth_over(const Liner *liner, Vec3 foot, float supply) {
    float low = 0.3f * liner->size, high = DEEPEST * liner->parcel;
    if (!is_held(liner, raised(foot, low)) || is_held(liner, raised(foot, high)))
        return -1;
    Hit roof;
    high = minf(high, low + supply);
    if (rays_hit(liner->walls, raised(foot, low), vec3(0, 0, 1), high - low, &roof))
        high = low + maxf(roof.distance - liner->size, 0);
    for (int k = 0; k < HALVINGS; k++)
        *(is_held(liner, raised(foot, (low + high) / 2)) ? &low : &high) = (low + high) / 2;
    return low;
}

// Its radius is 0 where it does not stay.
static Speck drop_speck(const Liner *liner, const Graze *graze, uint64_t key) {
    float cell = GRAZE_CELL * liner->parcel;
    Vec3 offset = at_height(scale2(random_normal_pair(key, 2), SPREAD * cell), (0.2f + random_unit(key, 8)) * cell);
    Vec3 start = add3(graze->position, offset);
    Hit hit;
    if (!rays_hit(liner->walls, start, vec3(0, 0, -1), 2.5f * cell, &hit) ||
        rays_blocked(liner->walls, graze->position, offset, 1))
        return (Speck){0};
    Vec3 foot = raised(start, -hit.distance);
    float depth = depth_over(liner, foot, graze->count / TOUCHES * 0.5f * liner->parcel);
    float radius = liner->size / 2 * (0.7f + 0.55f * random_unit(key, 6));
    return (Speck){raised(foot, maxf(depth - 2 * radius * random_unit(key, 7), radius)),
                   .radius = depth < 0 ? 0 : radius, .key = key};
}

static bool line_graze(Context *ctx, const Liner *liner, const Graze *graze, Specks *specks) {
    if (is_held(liner, raised(graze->position, (DEEPEST - 0.5f) * liner->parcel)))
        return true;
    float wanted = COVER * square(GRAZE_CELL * liner->parcel / liner->size) * minf(graze->count / TOUCHES, 2);
    uint64_t seed = point_key(0, graze->position);
    for (uint64_t k = 0; k < (uint64_t)wanted; k++) {
        Speck speck = drop_speck(liner, graze, random_key(seed, k));
        if (speck.radius > 0 && !ARRAY_PUSH(ctx, specks, speck))
            return false;
    }
    return true;
}

bool sand_line_ledges(Context *ctx, const World *world, const Rays *walls, size_t most, Specks *specks) {
    enum { SHARES = 64 };
    const SandPlan *plan = &world->sand;
    const Grazes *grazes = &world->granular.grazes;
    Liner liner = {walls, plan->parcel, maxf(plan->drawn_size, FINEST * plan->parcel)};
    float fall = 1.1f * DEEPEST * plan->parcel, run = fall / tanf((float)plan->traits.repose);
    for (int k = 0; k < LINES; k++)
        liner.lines[k] = vec3(run * cosf(2 * PI_F * (float)k / LINES), run * sinf(2 * PI_F * (float)k / LINES), -fall);
    Specks found[SHARES] = {0};
    PARALLEL_FOR(ctx, 1)
    for (size_t share = 0; share < SHARES; share++)
        for (size_t i = share; i < grazes->count && found[share].count < most / SHARES; i += SHARES)
            line_graze(ctx, &liner, grazes->items + i, found + share);
    for (size_t share = 0; share < SHARES; share++) {
        for (size_t k = 0; k < found[share].count && context_running(ctx); k++)
            (void)ARRAY_PUSH(ctx, specks, found[share].items[k]);
        ARRAY_FREE(found + share);
    }
    return context_running(ctx);
}
