// The flight of spray. It moves only along rays that were found free, so it passes through no wall.
#include "solvers/spray/spray.h"

#include "base/random.h"
#include "compute/parallel.h"
#include "compute/records.h"
#include "materials/water.h"

enum { MOST_BOUNCES = 3 };

bool spray_add(Context *ctx, Sprays *sprays, Vec3 position, Vec3 velocity, double volume) {
    return ARRAY_PUSH(ctx, &sprays->list, (Splash){sprays->next_id++, volume, position, velocity});
}

// Most of what is thrown off skims along the surface, and a little flies high.
static Vec3 rebound(const SprayLaw *law, Vec3 velocity, Vec3 normal, uint64_t key) {
    float closing = maxf(-dot3(velocity, normal), 0), luck = random_unit(key, 0);
    Vec3 sliding = along3(velocity, normal, closing);
    sliding = scale3(sliding, maxf(1 - law->friction * closing / (length3(sliding) + 1e-9f), 0));
    Vec3 way = direction_about(normal, 1 - 0.7f * square(random_unit(key, 1)), random_unit(key, 2));
    float thrown = closing < law->gentle ? closing * square(closing / law->gentle) : closing;
    return along3(along3(sliding, normal, 2 * law->bounce * thrown * luck * luck), way, law->scatter * thrown * luck);
}

static bool is_in_lake(const Lake *lake, Vec3 point) {
    uint32_t c = lake_cell_at(lake, plan(point));
    return c != NO_INDEX && lake_owns(lake, c) && point.z < lake->level[c] &&
           (lake->bed[c] == lake->sea_floor ||
            (lake->depth[c] > 0.02f * lake->cell && point.z > lake->ground[c] - lake->cell));
}

static bool is_on_bed(const SprayLaw *law, const Lake *lake, Vec3 point, Vec3 normal) {
    uint32_t c = lake_cell_at(lake, plan(point));
    return c != NO_INDEX && point.z < law->pool_top && normal.z > 0.6f && fabsf(point.z - lake->bed[c]) < lake->cell;
}

// Walled edges have no top.
static void keep_within(const Lake *lake, Splash *s) {
    float margin = (LAKE_RING + 0.01f) * lake->cell;
    Vec2 far = add2(lake->corner, scale2(vec2((float)lake->columns, (float)lake->rows), lake->cell));
    Vec3 held = vec3(clampf(s->position.x, lake->corner.x + margin, far.x - margin),
                     clampf(s->position.y, lake->corner.y + margin, far.y - margin), s->position.z);
    s->velocity = mul3(s->velocity, vec3(held.x == s->position.x, held.y == s->position.y, 1));
    s->position = held;
}

// What it meets first on a move, and how far it gets.
typedef struct Impact {
    Encounter at;
    float gone, gap;
    bool is_still;
} Impact;

// A moving surface gets a wider berth, since it may turn or speed up within a step.
static bool find_impact(const SprayLaw *law, Vec3 from, Vec3 move, float dt, Impact *impact) {
    Hit hit;
    Encounter met;
    float gap = 4 * rays_margin(from), berth = gap + 0.25f * (float)cbrt(law->volume);
    bool hits = rays_hit(law->rays, from, move, 1.001f, &hit);
    if (law->movers && movers_meet(law->movers, from, move, dt, berth, &met) && (!hits || met.share < hit.distance)) {
        *impact = (Impact){met, met.share, 0.5f * berth, false};
        return true;
    }
    if (hits) {
        Vec3 normal = scale3(hit.normal, dot3(hit.normal, move) > 0 ? -1 : 1);
        *impact = (Impact){
            {minf(hit.distance, 1), normal}, maxf(hit.distance - gap / fabsf(dot3(move, normal)), 0), gap, true};
    }
    return hits;
}

// After its last bounce it rides on what it has met, which would otherwise pass over it.
// Gives the bounce at which it has landed, or MOST_BOUNCES.
static int bounce_along(const SprayLaw *law, const Lake *lake, Splash *s, Vec3 move, uint64_t key, float dt) {
    Impact impact;
    for (uint64_t bounce = 0; bounce < MOST_BOUNCES && s->fate == FATE_FLYING; bounce++) {
        if (!find_impact(law, s->position, move, dt, &impact)) {
            s->position = add3(s->position, move);
            return MOST_BOUNCES;
        }
        Vec3 normal = impact.at.normal, slip = sub3(s->velocity, impact.at.velocity);
        float closing = maxf(-dot3(slip, normal), 0);
        s->position = along3(s->position, move, impact.gone);
        s->struck += closing;
        slip = along3(in_plane3(slip, normal), normal, -closing);
        if (is_in_lake(lake, s->position) || (impact.is_still && is_on_bed(law, lake, s->position, normal))) {
            s->fate = FATE_LANDED;
            return (int)bounce;
        }
        s->velocity = add3(impact.at.velocity, rebound(law, slip, normal, random_key(key, bounce)));
        dt *= 1 - impact.at.share;
        move = along3(scale3(s->velocity, dt), normal, impact.gap);
    }
    if (s->fate == FATE_FLYING && !impact.is_still && !rays_blocked(law->rays, s->position, impact.at.velocity, dt))
        s->position = along3(s->position, impact.at.velocity, dt);
    return MOST_BOUNCES;
}

int splash_fly(const SprayLaw *law, const Lake *lake, Splash *s, uint64_t key, float dt) {
    float fall_speed = law->fall_speed * (0.35f + sqrtf(random_unit(law->seed, (uint64_t)s->id)));
    Vec3 before = s->velocity, through_air = raised(sub3(before, law->wind), -(float)GRAVITY * dt);
    s->velocity =
        along3(law->wind, through_air, 1 / (1 + dt * (float)GRAVITY * length3(through_air) / square(fall_speed)));
    s->age += dt, s->struck = 0;
    int bounces = bounce_along(law, lake, s, scale3(add3(before, s->velocity), dt / 2), key, dt);
    if (lake->edges == EDGES_WALLS)
        keep_within(lake, s);
    if (s->position.z < law->abyss)
        s->fate = FATE_LOST;
    else if (s->age > law->lifetime || (s->velocity.z < 0 && is_in_lake(lake, s->position)))
        s->fate = FATE_LANDED;
    return bounces;
}

// Ends a flight that the ranks have followed through different water.
typedef struct Ending {
    uint64_t key; // its index, and then the bounce
    Splash splash;
} Ending;

// Every rank flies them all, and the earliest end holds.
static void fly_divided(Context *ctx, const SprayLaw *law, const Lake *lake, Splashes *list, uint64_t moment,
                        float dt) {
    ARRAY(Ending) endings = {0};
    uint8_t *bounces = NEW(ctx, uint8_t, list->count);
    size_t count = bounces ? list->count : 0;
    PARALLEL_FOR(ctx, 512)
    for (size_t i = 0; i < count; i++)
        bounces[i] =
            (uint8_t)splash_fly(law, lake, &list->items[i], random_key(moment, (uint64_t)list->items[i].id), dt);
    for (size_t i = 0; i < count; i++)
        (void)(list->items[i].fate == FATE_FLYING ||
               ARRAY_PUSH(ctx, &endings, (Ending){i << 8 | bounces[i], list->items[i]}));
    for (size_t k = records_merge(ctx, true, WORK_HALOS, RECORDS(&endings)) ? endings.count : 0; k-- > 0;)
        list->items[endings.items[k].key >> 8] = endings.items[k].splash;
    free(bounces);
    ARRAY_FREE(&endings);
}

void spray_fly(Context *ctx, const SprayLaw *law, const Lake *lake, Sprays *sprays, double time, float dt) {
    uint64_t moment = random_key(law->seed, (uint64_t)llround(time * 1e6));
    if (lake->share.is_divided) {
        fly_divided(ctx, law, lake, &sprays->list, moment, dt);
        return;
    }
    PARALLEL_FOR(ctx, 512)
    for (size_t i = 0; i < sprays->list.count; i++)
        splash_fly(law, lake, &sprays->list.items[i], random_key(moment, (uint64_t)sprays->list.items[i].id), dt);
}

double spray_volume(const Sprays *sprays) {
    double volume = 0;
    for (size_t i = 0; i < sprays->list.count; i++)
        volume += sprays->list.items[i].volume;
    return volume;
}
