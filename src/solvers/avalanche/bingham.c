// The method `particles`: position-based Bingham flow, in small steps with one sweep of the constraints in each.
//
// A step predicts the positions, finds how they break the constraints on density and on shear, and corrects them. The
// shear constraint's multiplier is the deviatoric stress. It is kept from step to step, so that a plug does not creep,
// and whatever exceeds the yield stress relaxes through the viscosity. A point's `gradient[0]` is its last correction,
// as an acceleration.
#include "solvers/avalanche/bingham.h"

#include "solvers/rigid/resistance.h"

static const float SOUND = 5;          // over the speed of a wave on the release; snow packs by 4% under its own depth
static const float COURANT = 0.6f;     // spacings that sound crosses in a step
static const float SMOOTHING = 0.025f; // of velocities in a step, against patterns that the stress cannot feel
static const float SKIN = 1.12f;       // on the kernel's radius, for neighbours that serve a whole slice
enum { STEPS_IN_A_SLICE = 3 };

static bool open_bingham(Context *ctx, Descent *d, bool fresh) {
    Bingham *b = d->engine = NEW(ctx, Bingham, 1);
    (void)fresh;
    if (b)
        b->sound = SOUND * sqrtf((float)GRAVITY * maxf(d->avalanche->scale, 0.5f * d->avalanche->spacing));
    return b != NULL;
}

static bool has_movers(const Descent *d) {
    return d->setup.obstacles && obstacles_part_count(d->setup.obstacles) > 1;
}

// Parcels must not jump over the skin of an object.
static float longest_step(const Descent *d) {
    float spacing = d->avalanche->spacing, step = COURANT * spacing / ((const Bingham *)d->engine)->sound;
    return has_movers(d) ? minf(step, 0.4f * spacing / (d->fastest + 1e-6f)) : step;
}

static float slice(const Descent *d) {
    return minf(STEPS_IN_A_SLICE * COURANT * d->avalanche->spacing / ((const Bingham *)d->engine)->sound,
                2 * d->rules.cell / (d->fastest + 1e-6f));
}

static bool find_neighbours(Context *ctx, const Avalanche *a, Bingham *b) {
    const Parcel *parcels = a->parcels.items;
    size_t count = a->parcels.count;
    float reach = SKIN * bingham_radius(a);
    Buckets buckets;
    bool ok = buckets_open(ctx, &buckets, count, reach) && ARRAY_RESERVE(ctx, &b->lumps, count + 1) &&
              ARRAY_RESERVE(ctx, &b->treads, count + 1) && ARRAY_RESERVE(ctx, &b->counts, count + 1) &&
              ARRAY_RESERVE(ctx, &b->neighbours, (count + 1) * MOST_NEIGHBOURS);
    for (uint32_t i = 0; ok && i < count; i++)
        buckets_add(&buckets, i, parcels[i].position);
    PARALLEL_FOR_MANY(ctx, 64, count)
    for (size_t i = 0; i < (ok ? count : 0); i++) {
        uint32_t *near = b->neighbours.items + i * MOST_NEIGHBOURS, found = 0;
        Nearby nearby = buckets_near(&buckets, parcels[i].position);
        for (uint32_t j = nearby_next(&nearby); j != NO_INDEX && found < MOST_NEIGHBOURS; j = nearby_next(&nearby)) {
            Vec3 offset = sub3(parcels[j].position, parcels[i].position);
            near[found] = j, found += j != i && dot3(offset, offset) < square(reach);
        }
        while (found % WIDTH)
            near[found++] = (uint32_t)i;
        b->counts.items[i] = found;
    }
    buckets_free(&buckets);
    b->centre = count ? parcels[0].position : vec3(0, 0, 0);
    return ok;
}

// The bilinear ground, with the smooth normal of the nodes where the slice began. Off the relief there is none.
static Tread tread_at(const Descent *d, size_t i, Vec3 position) {
    const Relief *relief = &d->avalanche->relief;
    Footing at = d->footings.items[i];
    Quad ground = node_blend(&d->nodes[at.node].ground, d->pitch, at);
    Vec2 offset = sub2(plan(position), relief->origin);
    float floor =
        relief_sample(relief, relief->ground, vec2(dot2(offset, d->rules.per_column), dot2(offset, d->rules.per_row)));
    Vec3 normal = unit3(vec3(-ground[0], -ground[1], 1));
    return (Tread){normal, isnan(floor) ? INFINITY : (position.z - floor) * normal.z};
}

// The ground stands for a layer of parcels under it, which mirror their neighbours' velocity. Gives that layer's share
// of the density, and the size of its gradient in kernel radii.
static Vec2 ground_kernel(const Avalanche *a, Tread tread) {
    float t = saturate(0.75f - maxf(tread.height, 0.4f * a->spacing) / bingham_radius(a)), fourth = square(t * t);
    return scale2(vec2(t * (1 - t * (1.5f - t * (4.0f / 7))), 5 - t * (9 - 4 * t)), 10.5f * fourth);
}

static void predict(const Descent *d, size_t i, float dt) {
    const Avalanche *a = d->avalanche;
    Bingham *b = d->engine;
    const Parcel *p = &a->parcels.items[i];
    Vec3 velocity = along3(p->velocity, a->points.items[i].gradient[0], dt);
    b->treads.items[i] = tread_at(d, i, p->position);
    b->lumps.items[i].position = quad(along3(sub3(p->position, b->centre), velocity, dt), 0) / bingham_radius(a);
    b->lumps.items[i].velocity = quad(velocity, 0);
}

static void constrain(const Descent *d, size_t i, float dt) {
    const Avalanche *a = d->avalanche;
    Bingham *b = d->engine;
    Crowding c = PICK_KERNEL(bingham_survey, d->isa)(b, i);
    Tread tread = b->treads.items[i];
    Vec2 ground = ground_kernel(a, tread);
    Vec3 slip = in_plane3(quad_xyz(b->lumps.items[i].velocity), tread.normal), *g = c.gradient;
    for (int k = 0; k < 3; k++)
        g[k] = along3(g[k], slip, 2 * ground.y * component(tread.normal, k));
    float pressure = square(b->sound) * clampf(c.density + ground.x - 1, 0, 0.6f);
    float modulus = 0.25f * square(b->sound), gain = modulus * dt / bingham_radius(a),
          mean = (g[0].x + g[1].y + g[2].z) / 3;
    Symmetric *s = &a->points.items[i].stress;
    s->diagonal = along3(s->diagonal, vec3(g[0].x - mean, g[1].y - mean, g[2].z - mean), 2 * gain);
    s->across = along3(s->across, vec3(g[0].y + g[1].x, g[1].z + g[2].y, g[2].x + g[0].z), gain);
    float shear = sqrtf(0.5f * dot3(s->diagonal, s->diagonal) + dot3(s->across, s->across));
    float limit = d->setup.friction.cohesion / a->density + d->setup.friction.mu * pressure;
    float viscosity = d->setup.viscosity / a->density;
    float kept = shear > limit ? lerpf(limit / shear, 1, viscosity / (viscosity + modulus * dt)) : 1;
    s->diagonal = scale3(s->diagonal, kept), s->across = scale3(s->across, kept);
    b->lumps.items[i].diagonal = quad(s->diagonal, 0) - pressure, b->lumps.items[i].across = quad(s->across, 0);
    a->points.items[i].gradient[1] = scale3(c.lag, SMOOTHING);
}

static void correct(const Descent *d, size_t i, float dt) {
    const Avalanche *a = d->avalanche;
    const Bingham *b = d->engine;
    Parcel *p = &a->parcels.items[i];
    Tread tread = b->treads.items[i];
    Quad diagonal = b->lumps.items[i].diagonal, across = b->lumps.items[i].across;
    Vec3 n = tread.normal, traction = vec3(diagonal[0] * n.x + across[0] * n.y + across[2] * n.z,
                                           across[0] * n.x + diagonal[1] * n.y + across[1] * n.z,
                                           across[2] * n.x + across[1] * n.y + diagonal[2] * n.z);
    traction = along3(in_plane3(traction, n), n, minf(dot3(traction, n), 0)); // the ground cannot pull
    Vec3 push = along3(PICK_KERNEL(bingham_push, d->isa)(b, i), traction, -2 * ground_kernel(a, tread).y);
    Vec3 velocity = along3(p->velocity, raised(scale3(push, 1 / bingham_radius(a)), -(float)GRAVITY), dt);
    velocity = add3(velocity, a->points.items[i].gradient[1]);
    // What the pressure leaves to the ground is a contact, with Coulomb's friction.
    float gap = minf(tread.height - 0.5f * a->spacing, 1e4f);
    velocity = add3(velocity, wall_resistance(along3(velocity, n, maxf(gap, 0) / dt), n, d->setup.friction.mu, 0));
    a->points.items[i].gradient[0] = scale3(sub3(velocity, p->velocity), 1 / dt);
    p->velocity = velocity;
}

// A parcel that has sunk is lifted out, and gains no speed by that.
static void travel(const Descent *d, size_t i, float dt) {
    Parcel *p = &d->avalanche->parcels.items[i];
    Tread tread = ((const Bingham *)d->engine)->treads.items[i];
    Vec3 from = p->position;
    p->position =
        along3(along3(from, p->velocity, dt), tread.normal, maxf(0.5f * d->avalanche->spacing - tread.height, 0));
    if (d->setup.buildings)
        descent_meet_buildings(d, from, 0, &p->position, &p->velocity);
}

static void sweep(Context *ctx, const Descent *d, void (*work)(const Descent *, size_t, float), float dt) {
    size_t count = d->avalanche->parcels.count;
    PARALLEL_FOR_MANY(ctx, 128, count)
    for (size_t i = 0; i < count; i++)
        work(d, i, dt);
}

static bool move(Context *ctx, Descent *d, float seconds, double *steps) {
    int count = (int)ceilf(0.999f * seconds / longest_step(d));
    float dt = seconds / (float)count;
    nodes_brake(ctx, d, seconds);
    if (!find_neighbours(ctx, d->avalanche, d->engine))
        return false;
    for (int step = 0; step < count; step++) {
        sweep(ctx, d, predict, dt);
        sweep(ctx, d, constrain, dt);
        sweep(ctx, d, correct, dt);
        if (has_movers(d) && !(bingham_meet_bodies(ctx, d, dt) && obstacles_advance(ctx, d->setup.obstacles, dt)))
            return false;
        sweep(ctx, d, travel, dt);
    }
    *steps += count;
    return true;
}

static void close_bingham(void *engine) {
    Bingham *b = engine;
    ARRAY_FREE(&b->lumps);
    ARRAY_FREE(&b->treads);
    ARRAY_FREE(&b->neighbours);
    ARRAY_FREE(&b->counts);
    ARRAY_FREE(&b->near);
    ARRAY_FREE(&b->nudges);
    free(b);
}

const DescentMethod descent_particles = {open_bingham, slice, move, close_bingham};
