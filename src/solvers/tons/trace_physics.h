// Following one ton from its launch until it settles or leaves. Whoever includes this has declared TonScene, the
// queries of rays.h, and `log_visit(VisitLog *, surfel)`.
#pragma once

#include "compute/dialect.h"

#include "base/random.h"
#include "geometry/surfels/grid_physics.h"
#include "materials/water.h"
#include "numerics/grain_physics.h"
#include "solvers/tons/flow_physics.h"

enum { MOST_DRAWS = 400, MOST_RUNS = 200 };

CONSTANT float CLING = 1.8f;         // how far a ton runs under a ceiling before it drips, in steps
CONSTANT float RIVULET = 0.3f;       // the distance between rivulets, in steps
CONSTANT float LEAST_HEADWAY = 0.2f; // a ton that gets no further than this in a step is in a hollow

typedef struct Tracer {
    const TonScene *scene;
    VisitLog *log;
    SurfelIndex surfels;
    uint32_t visits, flow_steps;
    SurfelCursor cursor;
    uint64_t key, draws;
    Drop drop;
    uint32_t surfel; // of the last visit, or NO_INDEX when the ton has since been where there is none
    float unvisited; // the distance run since then, in spacings
    float stride;    // of its next run, likewise
} Tracer;

static float draw(Tracer *t) {
    return random_unit(t->key, t->draws++);
}

static Vec3 draw_direction(Tracer *t) {
    float spread = draw(t), turn = draw(t);
    return direction_about(t->drop.spot.normal, spread, turn);
}

// Surfaces without surfels are crossed in long strides.
static float spacing_on(const Tracer *t, uint32_t instance) {
    float spacing = t->surfels.grids[instance].spacing;
    return spacing > 0 ? spacing : maxf(t->scene->spacing, t->scene->step / 4);
}

static float lift_at(const TonScene *scene, Vec3 point) {
    return maxf(0.2f * minf(scene->spacing, scene->step / 8), 4 * rays_margin(point));
}

static void visit(Tracer *t, Spot spot) {
    t->surfel = surfel_at(&t->surfels, &t->cursor, spot);
    if (t->surfel != NO_INDEX)
        log_visit(t->log, t->surfel), t->visits++;
}

static bool fly_straight(Tracer *t, Vec3 origin, Vec3 way, float reach) {
    Hit hit;
    t->drop.segments++;
    if (!rays_hit(t->scene->rays, origin, way, reach, &hit))
        return false;
    land_drop(&t->drop, t->scene->rays, origin, way, &hit, lift_at(t->scene, along3(origin, way, hit.distance)));
    t->drop.crease = vec3(0, 0, 0);
    t->drop.heading = unit3(in_plane3(add3(way, draw_direction(t)), t->drop.spot.normal));
    t->unvisited = 0;
    t->stride = 4;
    visit(t, t->drop.spot);
    return true;
}

// x0 + v t + g t^2 / 2 in chords, which miss a level target by about an eighth of a step. Long flights get coarser.
static bool fly_parabola(Tracer *t, Vec3 origin, Vec3 velocity) {
    float tolerance = t->scene->step;
    for (int chords = 0; chords < 64 && (origin.z >= t->scene->bounds.low.z || velocity.z > 0); chords++) {
        float levelness = velocity.z > 0 ? 1 : length2(plan(velocity)) / (length3(velocity) + 1e-9f);
        float time = sqrtf(tolerance / (float)GRAVITY / maxf(levelness, 0.01f));
        Vec3 chord = raised(scale3(velocity, time), -(float)GRAVITY * time * time / 2);
        if (fly_straight(t, origin, unit3(chord), length3(chord)))
            return true;
        origin = add3(origin, chord);
        velocity.z -= (float)GRAVITY * time;
        tolerance *= chords < 8 ? 1 : 2;
    }
    return false;
}

// Visits the surfels between two spots, one spacing apart.
static void visit_between(Tracer *t, Spot from, Spot to, float spacing) {
    float length = length3(sub3(to.position, from.position)) / spacing;
    int count = (int)minf(t->unvisited + length, 64);
    for (int k = 1; k <= count; k++) {
        float share = ((float)k - t->unvisited) / length;
        Spot spot = share < 0.5f ? from : to;
        spot.position = lerp3(from.position, to.position, share);
        visit(t, spot);
    }
    t->unvisited = minf(t->unvisited + length - (float)count, 0.999f);
}

// The relief is the same for every ton. It is drawn out along the fall line, so that rivulets are nearly straight.
// On level faces it is weaker, or it would only make puddles.
static Vec3 push_of_relief(const TonScene *scene, Spot spot) {
    float size = maxf(RIVULET * scene->step, 4 * scene->spacing);
    Vec3 point = vec3(spot.position.x / size, spot.position.y / size, spot.position.z / size / 12);
    Four fine = grain_value(scene->relief, point), broad = grain_value(scene->relief, scale3(point, 0.23f));
    float share = 0.5f * saturate(0.4f + 0.6f * broad.v[2]);
    return scale3(vec3(broad.v[0] + share * fine.v[0], broad.v[1] + share * fine.v[1], 0),
                  scene->meander * minf(0.25f + 3 * length2(plan(spot.normal)), 1));
}

typedef enum Fate { FATE_ON_SURFACE, FATE_SETTLED, FATE_ESCAPED } Fate;

static Fate drip(Tracer *t) {
    Vec3 jitter = draw_direction(t);
    Vec3 velocity = scale3(along3(t->drop.heading, jitter, 1.5f), 0.06f * sqrtf((float)GRAVITY * t->scene->step));
    return fly_parabola(t, t->drop.position, at_height(plan(velocity), 0)) ? FATE_ON_SURFACE : FATE_ESCAPED;
}

// Water creeps across a ceiling in some places, and drips at once in others.
static float cling_at(const TonScene *scene, Vec3 point) {
    Four noise = grain_value(scene->relief, scale3(vec3(point.x, point.y, 0), 1.6f / scene->step));
    return CLING * scene->step * expf(0.6931472f * minf(2.6f * noise.v[3], 1.6f));
}

// One step of flow, in runs that are short where the surface bends.
static Fate flow(Tracer *t) {
    const TonScene *scene = t->scene;
    Vec3 start = t->drop.spot.position;
    // Level faces are soon saturated, and their water goes further.
    float left = scene->step * (t->drop.spot.normal.z > 0.97f ? 2.5f : 1);
    t->flow_steps++;
    for (int runs = 0; left > 0 && runs < MOST_RUNS; runs++) {
        Spot from = t->drop.spot;
        float spacing = spacing_on(t, from.instance), length = minf(t->stride * spacing, maxf(left, spacing));
        float overhang = smoothstep(-0.35f, -0.95f, from.normal.z);
        length = overhang > 0 ? minf(length, 3 * spacing) : length;
        if (!run_drop(&t->drop, scene->rays, push_of_relief(scene, from), length, lift_at(scene, from.position)) ||
            (overhang > 0 && draw(t) < overhang * length / (cling_at(scene, from.position) + length)))
            return drip(t);
        visit_between(t, from, t->drop.spot, spacing);
        t->stride = dot3(from.normal, t->drop.spot.normal) > 0.97f ? minf(2 * t->stride, 14) : 3;
        left -= length;
    }
    if (length3(sub3(t->drop.spot.position, start)) > LEAST_HEADWAY * scene->step)
        return FATE_ON_SURFACE;
    return t->drop.spot.normal.z < -0.2f ? drip(t) : FATE_SETTLED;
}

// One draw picks straight, parabolic or flowing motion, or settling. Settling ends a ton, so nothing is reweighted.
static Fate move_on(Tracer *t, Motion *motion) {
    const Motion unknown_surface = {0.3f, 0.2f, 0.1f};
    *motion = motion_after(*motion, t->surfel != NO_INDEX ? t->scene->reflectance[t->surfel] : unknown_surface);
    float choice = draw(t);
    if (choice < motion->straight)
        return fly_straight(t, t->drop.position, draw_direction(t), INFINITY) ? FATE_ON_SURFACE : FATE_ESCAPED;
    if (choice < motion->straight + motion->parabolic) {
        Vec3 splash = scale3(draw_direction(t), sqrtf(1.5f * (float)GRAVITY * t->scene->step));
        return fly_parabola(t, t->drop.position, splash) ? FATE_ON_SURFACE : FATE_ESCAPED;
    }
    return choice < motion->straight + motion->parabolic + motion->flow ? flow(t) : FATE_SETTLED;
}

static Ton follow(Tracer *t, EmitterKind kind, Motion motion, TonLaunch launch) {
    t->visits = 0;
    bool hit = kind == EMITTER_POINT ? fly_parabola(t, launch.origin, launch.velocity)
                                     : fly_straight(t, launch.origin, unit3(launch.velocity), INFINITY);
    Ton ton = {launch.weight, .landed = t->visits > 0 && kind != EMITTER_POINT};
    Fate fate = hit ? FATE_ON_SURFACE : FATE_ESCAPED;
    if (ton.landed && kind == EMITTER_AREA && t->scene->absorption && draw(t) < t->scene->absorption[t->surfel])
        fate = FATE_SETTLED;
    for (int draws = 0; fate == FATE_ON_SURFACE && draws < MOST_DRAWS; draws++)
        fate = move_on(t, &motion);
    ton.visits = t->visits;
    ton.settled = fate != FATE_ESCAPED && t->surfel != NO_INDEX && ton.visits > 0;
    return ton;
}
