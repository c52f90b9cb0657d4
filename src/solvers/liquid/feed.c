// Where a liquid comes from, and what steers it.
#include "solvers/liquid/parts.h"

#include "solvers/liquid/guide_physics.h"

bool liquid_add(Context *ctx, Liquid *liquid, Vec3 position, Vec3 velocity, float temperature) {
    return ARRAY_PUSH(ctx, &liquid->motes,
                      (Mote){position, velocity, .temperature = temperature, .id = (uint32_t)liquid->next_id++});
}

// Rows and layers that are slid along themselves keep the density even, and leave no planes that would show as ribs
// when the liquid is stretched. Their ends stay near their places.
static float slide_of(float place, float count, double phase) {
    return ((float)fmod(phase, 1) - 0.5f) * minf(0.3f + 0.08f * minf(place, count - 1 - place), 1);
}

// Every second point of a finer lattice is the closest packing.
bool liquid_fill(Context *ctx, const LiquidSetup *setup, Box box, LiquidShape *wants, const void *shape,
                 Liquid *liquid) {
    bool close = setup->method->packs_closely;
    float pitch = liquid->spacing * (close ? 0.7937005f : 1);
    Vec3 size = scale3(box_size(box), 1 / pitch);
    Vec3 counts = max3(vec3(roundf(size.x), roundf(size.y), roundf(size.z)), vec3(1, 1, 1));
    if ((double)counts.x * counts.y * counts.z > 4e9)
        return bad_input(ctx, "the liquid is spread too widely for its spacing; give a wider --spacing");
    Vec3 first = along3(box.low, vec3(0.5f * (size.x - counts.x + 1), 0.5f * (size.y - counts.y + 1), 0.5f), pitch);
    double phase = random_unit(ctx->seed, 1);
    size_t columns = (size_t)counts.x, layer = columns * (size_t)counts.y;
    struct Site {
        Vec3 point, velocity;
        bool wanted;
    } *sites = NEW(ctx, struct Site, layer);
    for (size_t z = 0; sites && z < (size_t)counts.z && context_running(ctx); z++) {
        PARALLEL_FOR(ctx, 256)
        for (size_t k = 0; k < layer; k++) {
            size_t x = k % columns, y = k / columns;
            Vec3 at = {(float)x, (float)y, (float)z};
            if (setup->method->slides)
                at.x += slide_of(at.x, counts.x, 0.7548777 * at.y + 0.5698403 * at.z + phase),
                    at.y += slide_of(at.y, counts.y, GOLDEN_FRACTION * at.z + phase);
            sites[k].point = along3(first, at, pitch);
            sites[k].wanted = !(close && (x + y + z) % 2) && wants(shape, sites[k].point, &sites[k].velocity);
        }
        for (size_t k = 0; k < layer; k++)
            if (sites[k].wanted && !liquid_add(ctx, liquid, sites[k].point, sites[k].velocity, setup->temperature))
                break;
    }
    free(sites);
    return context_running(ctx);
}

// The share of full turbulence in a stream. That needs a runny liquid, and more speed than pouring gives.
static float unrest_of(const LiquidSolver *s) {
    const Tap *tap = &s->setup.tap;
    float speed = length3(tap->velocity), width = 2 * tap->radius;
    return smoothstep(3e3f, 1e4f, speed * width / (s->setup.viscosity + 1e-9f)) *
           smoothstep(2.5f, 5, speed / sqrtf(length3(s->setup.gravity) * width + 1e-9f));
}

// A turbulent jet sways and surges, and carries eddies that dent it. Those grow into the slugs and lobes that it breaks
// into. `at` is in widths from its axis, and along it; the result is in its speed, on the same axes.
static Vec3 eddy_at(uint64_t seed, Vec3 at) {
    Vec3 slow = vec3(0.37f, 0.61f, at.z / 14), quick = mul3(at, vec3(1.5f, 1.5f, 0.8f));
    return vec3(0.07f * noise3(seed, slow) + 0.02f * noise3(seed + 1, quick),
                0.07f * noise3(seed + 2, slow) + 0.02f * noise3(seed + 3, quick),
                0.02f * noise3(seed + 4, slow) + 0.02f * noise3(seed + 5, quick));
}

// `offset` leads from the tap's middle to where the particle left it, `age` before `time`.
static void stir(const Tap *tap, uint64_t seed, float unrest, Vec3 offset, double time, float age, Vec3 *place,
                 Vec3 *velocity) {
    Vec3 way = unit3(tap->velocity), across = perpendicular3(way), other = cross3(way, across);
    float speed = length3(tap->velocity), width = 2 * tap->radius;
    Vec3 at = vec3(dot3(offset, across) / width, dot3(offset, other) / width,
                   (float)fmod((time - age) * speed / width, 32768));
    Vec3 eddy = scale3(eddy_at(seed, at), unrest * speed);
    eddy = along3(along3(scale3(across, eddy.x), other, eddy.y), way, eddy.z);
    *velocity = add3(*velocity, eddy);
    *place = along3(along3(*place, eddy, age), offset, 0.35f * unrest * noise3(seed + 6, mul3(at, vec3(2, 2, 1.6f))));
}

// A stream is a row of discs, each set like the seeds of a sunflower, and staggered so that no rings show.
bool tap_pour(Context *ctx, LiquidSolver *s, double from, double to, LiquidAccount *account) {
    const Tap *tap = &s->setup.tap;
    if (!(tap->flow > 0))
        return true;
    float pitch = s->setup.method->pitch * s->liquid->spacing;
    double rate = tap->flow / mote_volume(s->liquid), each = fmax(round(rate * pitch / length3(tap->velocity)), 1);
    double total = round(rate * tap->seconds), interval = each / rate;
    float tight = pitch * sqrtf((float)each / PI_F), radius = maxf(tap->radius, tight);
    Vec3 way = unit3(tap->velocity), across = perpendicular3(way), other = cross3(way, across);
    float unrest = unrest_of(s);
    for (int64_t disc = (int64_t)ceil(from / interval);
         (double)disc < ceil(to / interval) && (double)disc * each < total; disc++) {
        uint64_t key = random_key(ctx->seed, (uint64_t)disc);
        float age = (float)(to - (double)disc * interval), turn = radius > 1.3f * tight ? random_unit(key, 0) : 0;
        for (int64_t k = 0; (double)k < fmin(each, total - (double)disc * each); k++) {
            float angle = 2 * PI_F * (turn + (float)fmod((double)k * GOLDEN_FRACTION, 1));
            float out = radius * sqrtf(((float)k + (turn > 0 ? random_unit(key, 1) : 0.5f)) / (float)each);
            Vec3 mouth = along3(along3(tap->position, across, out * cosf(angle)), other, out * sinf(angle));
            Vec3 velocity = along3(tap->velocity, s->setup.gravity, age);
            Vec3 place = along3(mouth, add3(tap->velocity, velocity), 0.5f * age);
            place = along3(place, way, pitch * (float)fmod(0.7548777 * (double)k + random_unit(ctx->seed, 0), 1));
            if (unrest > 0)
                stir(tap, ctx->seed, unrest, sub3(mouth, tap->position), to, age, &place, &velocity);
            if (obstacles_between(s->obstacles, along3(tap->position, way, 0.05f * pitch), place, GATHER_ALL)) {
                account->choked++;
                continue;
            }
            if (!liquid_add(ctx, s->liquid, place, velocity, s->setup.temperature))
                return false;
            account->poured++;
        }
    }
    return true;
}

void guide_steer(Context *ctx, LiquidSolver *s, float dt) {
    const Guide *guide = &s->setup.guide;
    if (guide->route.count < 2)
        return;
    const Waypoint *last = guide->route.items + guide->route.count - 1;
    PARALLEL_FOR(ctx, 1024)
    for (size_t i = 0; i < s->liquid->motes.count; i++) {
        Mote *mote = &s->liquid->motes.items[i];
        Steering steering = {guide->radius};
        for (const Waypoint *from = guide->route.items; from < last; from++)
            steer_by_leg(from->position, from[1].position, from + 1 == last, mote->position, &steering);
        mote->velocity = steered(mote->velocity, steering, guide->radius, guide->speed, s->setup.gravity, dt);
    }
}
