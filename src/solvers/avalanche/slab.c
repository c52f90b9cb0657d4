// The method `mpm`: a slab of cohesive Cam-Clay on a weak layer.
//
// That layer is far thinner than a cell, so it is a bond between each point and the ground. An intact bond bears the
// point's weight, and is a spring against slip; it breaks once the spring has used up the layer's spare strength. A
// crack therefore runs as the slab's own elasticity hands the load of broken bonds on to their neighbours.
#include "base/random.h"
#include "materials/solids.h"
#include "solvers/avalanche/parts.h"

static const float REACH = 1.5f;     // cells over which the slab spreads a load along the layer
static const float FIRST_CRACK = 4;  // its radius, in cells
static const float SOUND = 22;       // the slab's speed of sound, over that of a fall through its thickness
static const double CRUSH_RATIO = 5; // its strength in compression, over that in tension
static const float BLOCK = 15;       // the width of the pieces that it breaks into, in spacings
static const float ROUGHNESS = 0.7f; // how much the bed's friction varies from place to place, over its mean

typedef struct Engine {
    SnowSolid snow;
    Mpm *mpm;
    float frequency; // of a point on its bond, 1/s
} Engine;

// To the nearest side of a net of random polygons, which are about one unit wide.
static float seam_distance(const Context *ctx, Vec2 point) {
    Vec2 corner = vec2(floorf(point.x), floorf(point.y)), sites[9], nearest = {INFINITY};
    for (int k = 0; k < 9; k++) {
        int row = k / 3;
        Vec2 cell = add2(corner, vec2((float)(k % 3 - 1), (float)(row - 1)));
        uint64_t key = random_key(random_key(ctx->seed ^ 72, (uint64_t)(int64_t)cell.x), (uint64_t)(int64_t)cell.y);
        sites[k] = sub2(add2(cell, vec2(random_unit(key, 0), random_unit(key, 1))), point);
        nearest = length2(sites[k]) < length2(nearest) ? sites[k] : nearest;
    }
    float least = INFINITY;
    for (int k = 0; k < 9; k++)
        if (length2(sub2(sites[k], nearest)) > 0)
            least = minf(least, dot2(lerp2(sites[k], nearest, 0.5f), unit2(sub2(sites[k], nearest))));
    return least;
}

// The slab is weak along such a net, and breaks there first.
// A point's `heat` is how far it has slipped on its bond, m.
static void bond(const Context *ctx, Descent *d) {
    Avalanche *a = d->avalanche;
    float nearest = INFINITY, block = BLOCK * a->spacing;
    Vec3 trigger = d->setup.trigger;
    for (const Parcel *p = a->parcels.items; p < a->parcels.items + a->parcels.count; p++) {
        float distance = length2(plan(sub3(p->position, d->setup.trigger)));
        if (distance < nearest)
            nearest = distance, trigger = p->position;
    }
    for (MpmPoint *p = a->points.items; p < a->points.items + a->points.count; p++) {
        p->flags = length2(plan(sub3(p->position, trigger))) > FIRST_CRACK * 2 * a->spacing ? POINT_POISED : 0;
        p->memory = 0,
        p->strength = seam_distance(ctx, scale2(plan(p->position), 1 / block)) * block < a->spacing ? 0.03f : 1;
    }
}

static bool open_slab(Context *ctx, Descent *d, bool fresh) {
    const Avalanche *a = d->avalanche;
    Engine *e = d->engine = NEW(ctx, Engine, 1);
    if (!e)
        return false;
    double sound = SOUND * sqrt(GRAVITY * fmax(a->scale, a->spacing)), strength = d->setup.strength;
    e->snow = solid_cam_clay(solid_elastic(a->density, a->density * sound * sound, 0.25), CRUSH_RATIO * strength,
                             strength, 10, 0.5);
    e->frequency = (float)sound / (REACH * 2 * a->spacing);
    MpmSetup setup = {&e->snow.solid,
                      2 * a->spacing,
                      d->setup.friction.mu,
                      vec3(0, 0, -(float)GRAVITY),
                      d->setup.friction.cohesion / a->density,
                      true};
    if (fresh)
        bond(ctx, d);
    return (e->mpm = mpm_open(ctx, &setup, d->setup.obstacles)) != NULL;
}

static bool is_cracking(const Avalanche *a) {
    for (size_t i = 0; i < a->points.count; i++)
        if (a->points.items[i].flags & POINT_POISED)
            return true;
    return false;
}

static float slice(const Descent *d) {
    const Engine *e = d->engine;
    return is_cracking(d->avalanche) ? 0.7f / e->frequency : 0.4f * sqrtf(d->avalanche->spacing / (float)GRAVITY);
}

static void strain_bond(const Descent *d, Footing at, float dt, MpmPoint *p) {
    const Engine *e = d->engine;
    Quad ground = node_blend(&d->nodes[at.node].ground, d->pitch, at);
    Vec3 weight = in_plane3(vec3(0, 0, -(float)GRAVITY), unit3(vec3(-ground[0], -ground[1], 1))), down = unit3(weight);
    p->heat += dt * dot3(p->velocity, down);
    float pull = square(e->frequency) * p->heat;
    p->velocity = along3(p->velocity, down, -dt * pull);
    if (fabsf(pull) > (d->setup.stability - 1) * maxf(length3(weight), 0.2f * (float)GRAVITY))
        p->flags &= (uint8_t)~POINT_POISED;
}

// It is the uneven bed that pulls a sliding slab apart. The solver's walls have the mean friction.
static void rub_bed(const Context *ctx, const Descent *d, float dt, MpmPoint *p) {
    const Avalanche *a = d->avalanche;
    Vec3 at = at_height(scale2(plan(p->position), 0.7f / (BLOCK * a->spacing)), 0.5f);
    float extra = ROUGHNESS * clampf(3 * noise3(random_key(ctx->seed, 73), at), -1, 1), speed = length3(p->velocity);
    float fading = smoothstep(0, 0.5f, speed / sqrtf((float)GRAVITY * a->scale));
    p->velocity =
        scale3(p->velocity, 1 - fading * extra * d->setup.friction.mu * (float)GRAVITY * dt / (speed + 1e-9f));
}

static bool move(Context *ctx, Descent *d, float seconds, double *steps) {
    Avalanche *a = d->avalanche;
    Engine *e = d->engine;
    nodes_brake(ctx, d, seconds);
    PARALLEL_FOR_MANY(ctx, 512, a->points.count)
    for (size_t i = 0; i < a->points.count; i++) {
        MpmPoint *p = &a->points.items[i];
        p->position = a->parcels.items[i].position, p->velocity = a->parcels.items[i].velocity;
        p->mass = (float)a->parcels.items[i].mass;
        if (p->flags & POINT_POISED)
            strain_bond(d, d->footings.items[i], seconds, p);
        else
            rub_bed(ctx, d, seconds, p);
    }
    size_t before = mpm_tally(e->mpm).steps;
    if (!mpm_advance(ctx, e->mpm, a->points.items, a->points.count, seconds))
        return false;
    *steps += (double)(mpm_tally(e->mpm).steps - before);
    for (size_t i = 0; i < a->points.count; i++)
        a->parcels.items[i].position = a->points.items[i].position,
        a->parcels.items[i].velocity = a->points.items[i].velocity;
    return true;
}

static void close_slab(void *engine) {
    mpm_close(((Engine *)engine)->mpm);
    free(engine);
}

const DescentMethod descent_mpm = {open_slab, slice, move, close_slab};
