// Emitters, sampled by a low-discrepancy sequence.
//
// A ton gets a direction first, then a place on the rectangle that the scene's box shows from there. For the
// environment this gives the same rays as points on a sphere with cosine-weighted aim, without most of the misses.
#include "solvers/tons/emit.h"

#include "base/random.h"

static const float FOCUS_SHARE = 0.85f;

// Coordinates 1 to 3 of Hammersley's points, with each digit shifted at random by those before it (Owen), since regular
// points would print their pattern on walls. Coordinate 0 is the index itself, which keeps successive tons close
// together.
static inline float evenly(uint64_t key, size_t index, int coordinate) {
    const uint32_t base = coordinate == 1 ? 2 : coordinate == 2 ? 3 : 5;
    uint32_t rest = (uint32_t)index;
    float x = 0, place = 1;
    key = random_key(key, (uint64_t)coordinate);
    for (; place > 1.0f / 4096; rest /= base) {
        place /= (float)base;
        x += place * (float)((rest + (uint32_t)(key >> 40)) % base);
        key = random_key(key, rest % base);
    }
    return minf(x + place * random_unit(key, rest), 0.99999994f);
}

static bool meets(Box box, Vec3 origin, Vec3 way) {
    Vec3 inverse = vec3(1 / way.x, 1 / way.y, 1 / way.z);
    Vec3 a = mul3(sub3(box.low, origin), inverse), b = mul3(sub3(box.high, origin), inverse);
    Vec3 in = min3(a, b), out = max3(a, b);
    return maxf(in.x, maxf(in.y, in.z)) <= minf(out.x, minf(out.y, out.z));
}

static float half_width(Box box, Vec3 axis) {
    Vec3 size = box_size(box);
    return (fabsf(axis.x) * size.x + fabsf(axis.y) * size.y + fabsf(axis.z) * size.z) / 2;
}

static Vec3 velocity_of(const Emitter *emitter, float first, float second) {
    if (emitter->kind != EMITTER_ENVIRONMENT)
        return add3(emitter->velocity, at_height(scale2(normal_pair(first, second), emitter->gusts), 0));
    float z = 1 - 2 * first, radius = sqrtf(maxf(1 - z * z, 0));
    return vec3(radius * cosf(2 * PI_F * second), radius * sinf(2 * PI_F * second), z);
}

// Within a run, reversing the bits of the index groups tons by their second coordinate.
size_t emitter_index(size_t turn) {
    size_t reversed = 0;
    for (size_t bit = 1; bit < EMITTER_RUN; bit *= 2)
        reversed = 2 * reversed + ((turn & bit) != 0);
    return turn - turn % EMITTER_RUN + reversed;
}

TonLaunch emitter_launch(const Emitter *emitter, Box bounds, size_t index) {
    Vec3 margin = scale3(vec3(1, 1, 1), 1e-3f * largest3(box_size(emitter->focus)));
    Box focus = {sub3(emitter->focus.low, margin), add3(emitter->focus.high, margin)};
    bool wider = largest3(sub3(box_size(box_union(bounds, focus)), box_size(focus))) > 0;
    size_t focused = wider ? (size_t)(FOCUS_SHARE * (double)emitter->count) : emitter->count;
    bool inner = index < focused;
    size_t count = inner ? focused : emitter->count - focused;
    Vec3 velocity = velocity_of(emitter, evenly(emitter->key, index, 2), evenly(emitter->key, index, 3));
    if (emitter->kind == EMITTER_POINT)
        return (TonLaunch){emitter->point, velocity, 1 / (float)emitter->count};

    Box box = inner ? focus : bounds;
    Vec3 way = unit3(velocity), across = unit3(in_plane3(fabsf(way.x) < 0.95f ? vec3(1, 0, 0) : vec3(0, 1, 0), way));
    Vec3 up = cross3(way, across);
    Vec2 half = vec2(half_width(box, across), half_width(box, up));
    float u = ((float)(inner ? index : index - focused) + random_unit(emitter->key, 0)) / (float)count;
    Vec3 point = along3(along3(box_centre(box), across, (2 * u - 1) * half.x), up,
                        (2 * evenly(emitter->key, index, 1) - 1) * half.y);
    float behind = dot3(sub3(point, box_centre(bounds)), way) + 1.01f * half_width(bounds, way) + margin.x;
    float weight = 4 * half.x * half.y / (float)count / (emitter->kind == EMITTER_AREA ? fabsf(way.z) : 1);
    return (TonLaunch){along3(point, way, -behind), velocity, meets(focus, point, way) == inner ? weight : 0};
}

TonLaunch emitter_turn(const Emitter *emitter, Box bounds, float scale, size_t turn, uint64_t *key) {
    size_t index = emitter_index(turn);
    TonLaunch launch = index < emitter->count ? emitter_launch(emitter, bounds, index) : (TonLaunch){0};
    launch.weight *= scale;
    *key = random_key(emitter->key, index + 4);
    return launch;
}
