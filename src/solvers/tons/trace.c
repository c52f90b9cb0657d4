// Following tons from their emitter until they settle or leave.
#include "base/random.h"
#include "compute/cluster.h"
#include "compute/parallel.h"
#include "materials/water.h"
#include "solvers/tons/emit.h"
#include "solvers/tons/flow.h"

enum { BATCH_SIZE = 512, MOST_DRAWS = 400, MOST_RUNS = 200 };

static const float CLING = 1.8f;         // how far a ton runs under a ceiling before it drips, in steps
static const float RIVULET = 0.3f;       // the distance between rivulets, in steps
static const float LEAST_HEADWAY = 0.2f; // a ton that gets no further than this in a step is in a hollow

typedef struct Tracer {
    Context *ctx;
    const TonScene *scene;
    TonBatch *batch;
    SurfelCursor cursor;
    uint64_t key, draws;
    Drop drop;
    uint32_t surfel; // of the last visit, or NO_INDEX when the ton has since been where there is none
    float unvisited; // the distance run since then, in spacings
    float stride;    // of its next run, likewise
} Tracer;

Motion motion_after_hit(Motion ton, Motion reflectance) {
    float parabolic = maxf(ton.parabolic - reflectance.parabolic, 0);
    return (Motion){maxf(ton.straight - reflectance.straight, 0), parabolic,
                    maxf(ton.flow + (ton.parabolic - parabolic) - reflectance.flow, 0)};
}

static float draw(Tracer *t) {
    return random_unit(t->key, t->draws++);
}

static Vec3 draw_direction(Tracer *t) {
    float spread = draw(t), turn = draw(t);
    return direction_about(t->drop.spot.normal, spread, turn);
}

// Surfaces without surfels are crossed in long strides.
static float spacing_on(const TonScene *scene, uint32_t instance) {
    float spacing = scene->surfels->grids[instance].spacing;
    return spacing > 0 ? spacing : maxf(scene->spacing, scene->step / 4);
}

static float lift_at(const TonScene *scene, Vec3 point) {
    return maxf(0.2f * minf(scene->spacing, scene->step / 8), 4 * rays_margin(point));
}

static void visit(Tracer *t, Spot spot) {
    t->surfel = surfels_find(t->scene->surfels, &t->cursor, spot);
    if (t->surfel != NO_INDEX)
        (void)ARRAY_PUSH(t->ctx, &t->batch->visits, t->surfel); // a failure stays in the context
}

static bool fly_straight(Tracer *t, Vec3 origin, Vec3 way, float reach) {
    Hit hit;
    t->drop.segments++;
    if (!rays_hit(t->scene->rays, origin, way, reach, &hit))
        return false;
    drop_land(&t->drop, t->scene->rays, origin, way, &hit, lift_at(t->scene, along3(origin, way, hit.distance)));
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
    Four fine = grain_at(scene->relief, point), broad = grain_at(scene->relief, scale3(point, 0.23f));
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
    Four noise = grain_at(scene->relief, scale3(vec3(point.x, point.y, 0), 1.6f / scene->step));
    return CLING * scene->step * exp2f(minf(2.6f * noise.v[3], 1.6f));
}

// One step of flow, in runs that are short where the surface bends.
static Fate flow(Tracer *t) {
    const TonScene *scene = t->scene;
    Vec3 start = t->drop.spot.position;
    // Level faces are soon saturated, and their water goes further.
    float left = scene->step * (t->drop.spot.normal.z > 0.97f ? 2.5f : 1);
    t->batch->flow_steps++;
    for (int runs = 0; left > 0 && runs < MOST_RUNS; runs++) {
        Spot from = t->drop.spot;
        float spacing = spacing_on(scene, from.instance), length = minf(t->stride * spacing, maxf(left, spacing));
        float overhang = smoothstep(-0.35f, -0.95f, from.normal.z);
        length = overhang > 0 ? minf(length, 3 * spacing) : length;
        if (!drop_run(&t->drop, scene->rays, push_of_relief(scene, from), length, lift_at(scene, from.position)) ||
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
    static const Motion unknown_surface = {0.3f, 0.2f, 0.1f};
    *motion = motion_after_hit(*motion, t->surfel != NO_INDEX ? t->scene->reflectance[t->surfel] : unknown_surface);
    float choice = draw(t);
    if (choice < motion->straight)
        return fly_straight(t, t->drop.position, draw_direction(t), INFINITY) ? FATE_ON_SURFACE : FATE_ESCAPED;
    if (choice < motion->straight + motion->parabolic) {
        Vec3 splash = scale3(draw_direction(t), sqrtf(1.5f * (float)GRAVITY * t->scene->step));
        return fly_parabola(t, t->drop.position, splash) ? FATE_ON_SURFACE : FATE_ESCAPED;
    }
    return choice < motion->straight + motion->parabolic + motion->flow ? flow(t) : FATE_SETTLED;
}

static Ton follow(Tracer *t, const Emitter *emitter, Launch launch) {
    size_t first = t->batch->visits.count;
    bool hit = emitter->kind == EMITTER_POINT ? fly_parabola(t, launch.origin, launch.velocity)
                                              : fly_straight(t, launch.origin, unit3(launch.velocity), INFINITY);
    Ton ton = {launch.weight, .landed = t->batch->visits.count > first && emitter->kind != EMITTER_POINT};
    Fate fate = hit ? FATE_ON_SURFACE : FATE_ESCAPED;
    if (ton.landed && emitter->kind == EMITTER_AREA && t->scene->absorption &&
        draw(t) < t->scene->absorption[t->surfel])
        fate = FATE_SETTLED;
    Motion motion = emitter->motion;
    for (int draws = 0; fate == FATE_ON_SURFACE && draws < MOST_DRAWS; draws++)
        fate = move_on(t, &motion);
    ton.visits = (uint32_t)(t->batch->visits.count - first);
    ton.settled = fate != FATE_ESCAPED && t->surfel != NO_INDEX && ton.visits > 0;
    return ton;
}

static bool pack_batch(Context *ctx, const TonBatch *batch, Bytes *packed) {
    size_t counts[] = {batch->tons.count, batch->visits.count, batch->segments, batch->flow_steps};
    return bytes_append(ctx, packed, counts, sizeof counts) &&
           bytes_append(ctx, packed, batch->tons.items, counts[0] * sizeof(Ton)) &&
           bytes_append(ctx, packed, batch->visits.items, counts[1] * sizeof(uint32_t));
}

static bool unpack_batch(Context *ctx, Mail *mail, int rank, TonBatch *batch) {
    size_t counts[4];
    if (!mail_copy(mail, rank, counts, sizeof counts) || !ARRAY_RESERVE(ctx, &batch->tons, counts[0]) ||
        !ARRAY_RESERVE(ctx, &batch->visits, counts[1]))
        return false;
    batch->tons.count = counts[0], batch->visits.count = counts[1];
    batch->segments = counts[2], batch->flow_steps = counts[3];
    return mail_copy(mail, rank, batch->tons.items, counts[0] * sizeof(Ton)) &&
           mail_copy(mail, rank, batch->visits.items, counts[1] * sizeof(uint32_t));
}

// Every rank gets the batches that the others have traced.
static bool trade_batches(Context *ctx, TonBatch *batches, size_t count) {
    Bytes packed = {0};
    Mail mail = {0};
    bool ok = true;
    for (size_t b = 0; ok && b < count; b++)
        ok = !cluster_owns(ctx, b) || pack_batch(ctx, &batches[b], &packed);
    ok = ok && cluster_gather(ctx, WORK_TONS, count, &packed, TO_ALL, &mail);
    for (size_t b = 0; ok && b < count; b++)
        ok = cluster_owns(ctx, b) || unpack_batch(ctx, &mail, cluster_owner(ctx, b), &batches[b]);
    mail_free(&mail);
    ARRAY_FREE(&packed);
    return ok;
}

bool tons_trace(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, TonPaths *paths) {
    size_t first = paths->batches.count,
           batches = (emitter->count + EMITTER_RUN - 1) / EMITTER_RUN * (EMITTER_RUN / BATCH_SIZE);
    if (!ARRAY_RESERVE(ctx, &paths->batches, first + batches))
        return false;
    paths->batches.count += batches;
    PARALLEL_FOR(ctx, 1)
    for (size_t b = 0; b < batches; b++) {
        TonBatch batch = {.load = emitter->load};
        Tracer tracer = {ctx, scene, &batch};
        for (size_t turn = b * BATCH_SIZE; cluster_owns(ctx, b) && turn < (b + 1) * BATCH_SIZE && context_running(ctx);
             turn++) {
            size_t i = emitter_index(turn);
            if (i >= emitter->count)
                continue;
            Launch launch = emitter_launch(emitter, scene->bounds, i);
            launch.weight *= scale;
            tracer.key = random_key(emitter->key, i + 4), tracer.draws = 0;
            if (launch.weight > 0)
                (void)ARRAY_PUSH(ctx, &batch.tons, follow(&tracer, emitter, launch));
        }
        batch.segments = tracer.drop.segments;
        paths->batches.items[first + b] = batch;
    }
    return context_running(ctx) &&
           (cluster_size(ctx) == 1 || !batches || trade_batches(ctx, paths->batches.items + first, batches));
}

void tons_free(TonPaths *paths) {
    for (size_t b = 0; b < paths->batches.count; b++) {
        free(paths->batches.items[b].tons.items);
        free(paths->batches.items[b].visits.items);
    }
    ARRAY_FREE(&paths->batches);
}
