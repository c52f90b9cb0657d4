// Jacobi sweeps over lists of neighbours, with momentum, which spreads a local squeeze in few sweeps.
#include "solvers/sources/packing.h"

#include "base/random.h"
#include "compute/parallel.h"
#include "geometry/buckets.h"

static const float STIFFNESS = 0.25f, MOMENTUM = 0.8f;
static const float SKIN = 1.35f; // pairs within this many times their contact distance are listed

typedef struct Relaxation {
    Vec4 *spheres;
    size_t count;
    float period;                    // 0 in open space
    const Fences *fences;            // may be NULL
    Indices neighbours[MOST_STINTS]; // of the spheres of each part
    uint32_t *ends;                  // by sphere, in its part's list
    Vec3 *steps, *origins;
} Relaxation;

static Vec3 centre_of(Vec4 sphere) {
    return vec3(sphere.x, sphere.y, sphere.z);
}

static float wrapped(float gap, float period) {
    return gap > period / 2 ? gap - period : gap < -period / 2 ? gap + period : gap;
}

static Vec3 gap_between(const Relaxation *r, size_t from, size_t to) {
    Vec3 gap = sub3(centre_of(r->spheres[to]), centre_of(r->spheres[from]));
    return r->period > 0 ? vec3(wrapped(gap.x, r->period), wrapped(gap.y, r->period), wrapped(gap.z, r->period)) : gap;
}

static bool consider(Context *ctx, const Relaxation *r, size_t i, size_t j, Indices *neighbours) {
    Vec3 gap = gap_between(r, i, j);
    return i == j || dot3(gap, gap) > square(SKIN * (r->spheres[i].w + r->spheres[j].w)) ||
           ARRAY_PUSH(ctx, neighbours, (uint32_t)j);
}

// A template is small enough to try every pair.
static void list_part(Context *ctx, Relaxation *r, const Buckets *buckets, Stint part) {
    Indices list = r->neighbours[part.index];
    list.count = 0;
    bool ok = true;
    for (size_t i = part.first; ok && i < part.end && context_running(ctx); r->ends[i++] = (uint32_t)list.count) {
        for (size_t j = 0; ok && r->period > 0 && j < r->count; j++)
            ok = consider(ctx, r, i, j, &list);
        Nearby nearby = buckets_near(buckets, centre_of(r->spheres[i]));
        for (uint32_t j; ok && r->period == 0 && (j = nearby_next(&nearby)) != NO_INDEX;)
            ok = consider(ctx, r, i, j, &list);
    }
    r->neighbours[part.index] = list;
}

static bool list_neighbours(Context *ctx, Relaxation *r) {
    float largest = 0;
    for (size_t i = 0; i < r->count; i++)
        largest = maxf(largest, r->spheres[i].w);
    Buckets buckets;
    bool ok = buckets_open(ctx, &buckets, r->count, 2 * SKIN * largest);
    for (size_t i = 0; ok && i < r->count; i++)
        buckets_add(&buckets, (uint32_t)i, centre_of(r->spheres[i]));
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < (ok ? MOST_STINTS : 0); k++)
        list_part(ctx, r, &buckets, stint_part(r->count, k));
    buckets_free(&buckets);
    return ok && context_running(ctx);
}

static Vec3 push_on(const Relaxation *r, Stint part, size_t i) {
    Vec3 push = {0};
    for (size_t n = i > part.first ? r->ends[i - 1] : 0; n < r->ends[i]; n++) {
        uint32_t j = r->neighbours[part.index].items[n];
        Vec3 gap = gap_between(r, j, i);
        float contact = r->spheres[i].w + r->spheres[j].w, squared = dot3(gap, gap);
        if (squared < square(contact) && squared > 0)
            push = along3(push, gap, contact / sqrtf(squared) - 1);
    }
    return push;
}

static Vec3 confined(const Relaxation *r, size_t i, Vec3 p) {
    if (r->period > 0)
        return sub3(p,
                    scale3(vec3(floorf(p.x / r->period), floorf(p.y / r->period), floorf(p.z / r->period)), r->period));
    float radius = r->spheres[i].w, moved = length3(sub3(p, r->origins[i]));
    p = moved > PACKING_REACH * radius ? lerp3(r->origins[i], p, PACKING_REACH * radius / moved) : p;
    for (int k = 0; k < 2 * r->fences[i].count; k++) {
        Vec4 plane = r->fences[i].planes[k % r->fences[i].count];
        p = along3(p, centre_of(plane), maxf(radius + plane.w - dot3(p, centre_of(plane)), 0));
    }
    return p;
}

static void sweep(Context *ctx, Relaxation *r) {
    PARALLEL_FOR_MANY(ctx, 256, r->count)
    for (int k = 0; k < MOST_STINTS; k++) {
        Stint part = stint_part(r->count, k);
        for (size_t i = part.first; i < part.end; i++)
            r->steps[i] = along3(scale3(r->steps[i], MOMENTUM), push_on(r, part, i), STIFFNESS);
    }
    PARALLEL_FOR_MANY(ctx, 256, r->count)
    for (size_t i = 0; i < r->count; i++) {
        Vec3 from = centre_of(r->spheres[i]), to = confined(r, i, add3(from, r->steps[i]));
        r->steps[i] = r->period > 0 ? r->steps[i] : scale3(sub3(to, from), r->fences[i].count ? 0.5f : 1);
        r->spheres[i] = (Vec4){to.x, to.y, to.z, r->spheres[i].w};
    }
}

// Each round lists the neighbours again, and is twice as long as the last, since the spheres slow down.
static bool relax(Context *ctx, Relaxation r, int first_sweeps, int rounds) {
    r.steps = NEW(ctx, Vec3, r.count), r.origins = NEW(ctx, Vec3, r.count);
    bool ok = r.steps && r.origins && (r.ends = NEW(ctx, uint32_t, r.count));
    for (size_t i = 0; ok && i < r.count; i++)
        r.origins[i] = centre_of(r.spheres[i]);
    for (int round = 0; ok && round < rounds; round++) {
        ok = list_neighbours(ctx, &r);
        for (int k = 0; ok && k < first_sweeps << round; k++, ok = context_running(ctx))
            sweep(ctx, &r);
    }
    free(r.steps);
    free(r.origins);
    free(r.ends);
    for (int k = 0; k < MOST_STINTS; k++)
        ARRAY_FREE(&r.neighbours[k]);
    return ok;
}

bool packing_make_template(Context *ctx, const GrainRecipe *recipe, double packing, PackingTemplate *out) {
    uint64_t key = random_key(ctx->seed, 73);
    out->side = (float)cbrt(TEMPLATE_GRAINS * recipe_mean_volume(recipe) / packing);
    for (uint64_t i = 0; i < TEMPLATE_GRAINS; i++)
        out->spheres[i] = (Vec4){out->side * random_unit(key, 3 * i), out->side * random_unit(key, 3 * i + 1),
                                 out->side * random_unit(key, 3 * i + 2), recipe_radius(recipe, (int64_t)i)};
    return relax(ctx, (Relaxation){out->spheres, TEMPLATE_GRAINS, out->side}, 4, 6);
}

bool packing_relax(Context *ctx, Vec4 *spheres, const Fences *fences, size_t count) {
    return relax(ctx, (Relaxation){spheres, count, .fences = fences}, 15, 2);
}
