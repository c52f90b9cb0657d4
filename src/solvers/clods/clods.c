// Slices of time, in each of which one set of points is awake.
#include "solvers/clods/parts.h"

static const float POISSONS_RATIO = 0.2f;
static const float CALM_TIME = 3.5f; // in roots of a spacing over gravity
void clods_free(Clods *clods) {
    ARRAY_FREE(&clods->points);
    ARRAY_FREE(&clods->tangles);
    ARRAY_FREE(&clods->mist.puffs);
    *clods = (Clods){0};
}

static SnowSolid solid_for(const SnowTraits *t, double density, float deadening) {
    Solid elastic = solid_elastic(density, density * t->stiffness, POISSONS_RATIO);
    if (t->model == SNOW_CAM_CLAY)
        return solid_cam_clay(elastic, density * t->crush, density * t->tear, t->hardening, t->friction);
    SnowSolid snow = solid_snow(elastic, density * t->crush, density * t->tear, t->hardening);
    snow.live_strain = 2 * (float)GRAVITY * t->lump_size / t->stiffness; // about that under its own weight
    snow.deadening = deadening, snow.brittleness = 1 - t->sintering;
    return snow;
}

SnowSolver *snow_open(Context *ctx, const SnowSetup *setup, Clods *clods, Obstacles *obstacles, SnowAccount *account) {
    SnowSolver *s = NEW(ctx, SnowSolver, 1);
    if (!s)
        return NULL;
    *s = (SnowSolver){*setup, clods, obstacles, account, .blocks = {1 / clods->spacing}};
    s->setup.traits.tear *= setup->method->toughness;
    s->solid = solid_for(&s->setup.traits, clods->density, setup->traits.is_implicit ? 0.5f : setup->method->deadening);
    s->counted = s->blocks;
    if (shares_open(ctx, s) && (s->engine = setup->method->open(ctx, s)))
        return s;
    snow_close(s);
    return NULL;
}

void snow_close(SnowSolver *s) {
    if (!s)
        return;
    if (s->engine)
        s->setup.method->close(s->engine);
    blocks_free(&s->blocks), blocks_free(&s->counted);
    ARRAY_FREE(&s->barriers);
    free(s);
}

static float calm_time(const Clods *clods) {
    return CALM_TIME * sqrtf(clods->spacing / (float)GRAVITY);
}

// Nothing gets through the margin of blocks that are awake round it.
static double longest_slice(Context *ctx, const SnowSolver *s, const Chute *chute, double now) {
    const Clods *clods = s->clods;
    float fastest = chute && chute->points && now < chute->seconds ? dot3(chute->velocity, chute->velocity) : 0;
    PARALLEL_FOR_REDUCED(ctx, 4096, clods->points.count, max : fastest)
    for (size_t i = 0; i < clods->points.count; i++)
        fastest = maxf(fastest, dot3(clods->points.items[i].velocity, clods->points.items[i].velocity));
    fastest = sqrtf(clods->share.is_divided ? (float)cluster_most(ctx, fastest) : fastest);
    for (size_t part = STILL_PART + 1; part < obstacles_part_count(s->obstacles); part++)
        fastest = maxf(fastest, obstacles_part(s->obstacles, part).fastest);
    return fmin(BLOCK_SIDE * clods->spacing / (fastest + 1e-9), calm_time(clods) / 8);
}

// A point that has melted, or fallen off the scene.
typedef struct Loss {
    uint64_t id;
    float mass, heat;
} Loss;
typedef ARRAY(Loss) Losses;

static bool has_diverged(const MpmPoint *p) {
    return !isfinite(dot3(p->position, p->position) + dot3(p->velocity, p->velocity));
}

static bool is_lost(const SnowSolver *s, const MpmPoint *p) {
    return p->position.z < s->setup.abyss || p->heat >= 0;
}

// Returns whether any point has diverged or is lost.
static bool note_motion(const Context *ctx, SnowSolver *s, float dt) {
    const float slow = square(calm_speed(s->clods)), gain = ceilf(CALM * dt / calm_time(s->clods));
    const size_t count = s->awake + s->strays;
    bool any = false;
    PARALLEL_FOR_REDUCED(ctx, 2048, count, || : any)
    for (size_t i = 0; i < count; i++) {
        MpmPoint *p = &s->clods->points.items[i];
        float squared = dot3(p->velocity, p->velocity);
        if (squared > (fabsf(p->memory) > YIELDED ? slow : square(TREMOR) * slow))
            p->flags &= (uint8_t)~CLOD_INTACT;
        p->calm = squared > slow && !(p->flags & CLOD_INTACT)
                      ? 0
                      : (uint8_t)minf((float)p->calm + gain,
                                      s->setup.traits.is_heated && p->flags & CLOD_GIVEN ? CALM - 1 : CALM);
        p->flags &= (uint8_t)~CLOD_FRESH;
        any = any || has_diverged(p) || is_lost(s, p);
    }
    return any;
}

static bool drop_lost(Context *ctx, SnowSolver *s, Losses *losses) {
    MpmPoints *points = &s->clods->points;
    for (size_t i = s->awake + s->strays; i-- > 0;) {
        MpmPoint *p = &points->items[i];
        if (has_diverged(p))
            return run_failed(ctx, "snow-sim: particle %u diverged after %.4g s; try another --method or --spacing",
                              p->id, s->elapsed);
        if (!is_lost(s, p))
            continue;
        if (!ARRAY_PUSH(ctx, losses, (Loss){p->id, p->mass, p->heat}))
            return false;
        *p = points->items[--points->count];
    }
    return true;
}

static bool end_slice(Context *ctx, SnowSolver *s, float dt) {
    Losses losses = {0};
    bool ok = (!note_motion(ctx, s, dt) || drop_lost(ctx, s, &losses)) && snow_merge(ctx, s, RECORDS(&losses));
    for (const Loss *loss = losses.items; ok && loss < losses.items + losses.count; loss++) {
        *(loss->heat >= 0 ? &s->account->melted : &s->account->lost) += loss->mass;
        s->account->left += loss->mass, s->account->left_heat += (double)loss->mass * loss->heat;
    }
    ARRAY_FREE(&losses);
    return ok;
}

static bool take_slice(Context *ctx, SnowSolver *s, double seconds, bool is_first) {
    const SnowMethod *method = s->setup.method;
    float dt = (float)seconds;
    shares_divide(ctx, s);
    if (!blocks_rouse(ctx, s, dt, is_first))
        return false;
    size_t awake = shares_count(ctx, s, s->awake);
    s->account->most_awake = awake > s->account->most_awake ? awake : s->account->most_awake;
    air_drag(ctx, s, dt);
    return strays_fly(ctx, s, dt) &&
           (awake ? (!method->arrange || method->arrange(ctx, s, &s->awake, true)) &&
                        method->advance(ctx, s, s->awake, seconds)
                  : obstacles_advance(ctx, s->obstacles, seconds)) &&
           mist_rise(ctx, s, dt) && end_slice(ctx, s, dt);
}

bool snow_advance(Context *ctx, SnowSolver *s, Chute *chute, double elapsed, double seconds) {
    enum { SLICES_A_SORT = 4 };
    size_t taken = 0;
    for (double done = 0; done < seconds; taken++) {
        double slices = ceil((seconds - done) / longest_slice(ctx, s, chute, elapsed + done)),
               from = s->elapsed = elapsed + done;
        if (!(slices < 1e7))
            return run_failed(ctx, "snow-sim: it ran away after %.4g s; try another --method, or a wider --spacing",
                              from);
        double slice = (seconds - done) / fmax(slices, 1);
        done = slices <= 1 ? seconds : done + slice;
        if (!take_slice(ctx, s, slice, taken % SLICES_A_SORT == 0) ||
            (chute && !chute_pour(ctx, s, chute, from, elapsed + done)))
            return false;
    }
    return snow_settle(ctx, s);
}
