// The `sand` effect in time: between slices of its solver's work, it pours grains and removes those that are lost.
#include "effects/sand/options.h"
#include "world/bodies.h"
#include "world/mould.h"

typedef struct State {
    const SandMethod *method;
    void *solver;
    Obstacles *obstacles;
    GrainRecipe recipe;
    double slice; // the longest, s
    double duration;
} State;

static void enter_in_ledger(World *world, size_t first_grain) {
    double mass = 0;
    for (size_t i = first_grain; i < world->granular.grains.count; i++)
        mass += world->granular.grains.items[i].mass;
    world->ledger.in = matter_sum(world->ledger.in, sand_matter(&world->sand, mass));
}

// Objects that move are met where they are now, which need not be where their files have them.
static bool fill_round_solids(Context *ctx, World *world, const State *state, const Mould *mould) {
    Pose pose;
    bool ok = bodies_pose(ctx, &world->bodies, &world->model.scene, world->bodies.time, &pose);
    for (size_t i = 0; ok && i < pose.scene.instances.count; i++)
        pose.scene.instances.items[i].transform = bodies_transform(&world->bodies, &pose, i);
    bool moves = obstacles_part_count(state->obstacles) > 1;
    Rays *posed = ok && moves ? rays_build(ctx, &pose.scene) : NULL;
    ok = context_running(ctx) && mould_fill(ctx, mould, &state->recipe, SAND_PACKING, state->obstacles,
                                            moves ? posed : world->rays, &world->granular.grains);
    rays_free(posed);
    pose_close(&pose);
    return ok;
}

static bool fill(Context *ctx, World *world, const State *state, const SandOptions *options, const Mould *mould) {
    Granular *store = &world->granular;
    size_t first = store->grains.count;
    if (!fill_round_solids(ctx, world, state, mould))
        return false;
    if (store->grains.count == first)
        return bad_input(
            ctx, "--fill %s: has no room for a particle of %.3g mm; give a smaller --%s, or check its units",
            options->fill, 1e3 * state->recipe.diameter, state->method->is_continuum ? "spacing" : "grain-size");
    for (size_t i = first; i < store->grains.count; i++) {
        store->grains.items[i].id = store->next_id++;
        if (!isnan(options->velocity[0]))
            store->grains.items[i].velocity = model_vector_to_world(&world->model, options->velocity);
    }
    enter_in_ledger(world, first);
    return true;
}

static bool begin(Context *ctx, World *world, const StageOptions *stage, const SandOptions *options, State *state) {
    Model shape = {0};
    Mould mould = {0};
    bool ok = (!options->fill || world_read_mould(ctx, world, options->fill, &shape, &mould)) &&
              sand_plan(ctx, world, stage, options, options->fill ? &mould : NULL, state->obstacles);
    if (ok)
        state->recipe = sand_recipe(state->method, &world->sand.traits);
    ok = ok && (!options->fill || (context_progress(ctx, "filling", 0.2) && fill(ctx, world, state, options, &mould)));
    mould_close(&mould);
    model_free(&shape);
    return ok;
}

static bool open_sand(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    SandOptions *options = values;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state)
        return false;
    *state = (State){sand_method(options->method), .duration = stage->timing->duration};
    if (!(state->obstacles = world_open_obstacles(ctx, world, stage)) ||
        (!stage->resumed && !begin(ctx, world, stage, options, state)))
        return false;
    const SandTraits *traits = &world->sand.traits;
    sand_tell_plan(world, stage, options);
    state->recipe = sand_recipe(state->method, traits);
    state->slice = state->method->solver->needs(traits).slice;
    state->solver = state->method->solver->open(ctx, traits, &world->granular, state->obstacles);
    return state->solver != NULL;
}

// Below this, nothing can catch a grain. Free bodies may be falling themselves, and so do not count.
static float abyss(const World *world, const State *state) {
    float low = world->subject.low.z;
    for (size_t p = 0; p < obstacles_part_count(state->obstacles); p++) {
        PartView part = obstacles_part(state->obstacles, p);
        low = isinf(part.mass) && !box_is_empty(part.bounds) ? minf(low, part.bounds.low.z) : low;
    }
    return low - maxf(0.25f * box_size(world->subject).z, 10 * world->sand.parcel);
}

static bool remove_lost(Context *ctx, World *world, const State *state, double now) {
    Granules *grains = &world->granular.grains;
    float level = abyss(world, state);
    size_t kept = 0;
    double mass = 0;
    for (size_t i = 0; i < grains->count; i++) {
        const Granule *grain = &grains->items[i];
        if (!isfinite(dot3(grain->position, grain->position)))
            return run_failed(ctx,
                              "sand: grain %lld diverged after %.4g s; try another --method or a larger --grain-size",
                              (long long)grain->id, now);
        if (grain->position.z < level)
            mass += grain->mass;
        else if (kept++ < i)
            grains->items[kept - 1] = *grain;
    }
    world->sand.lost += (int64_t)(grains->count - kept);
    world->sand.lost_mass += mass;
    world->ledger.out = matter_sum(world->ledger.out, sand_matter(&world->sand, mass));
    grains->count = kept;
    return true;
}

// The slope that a friction gives depends on the stream and the vessel. So while dry sand is poured, its heap is
// measured, and the friction is lowered for as long as that stands steeper than the user asked.
static bool hold_repose(Context *ctx, World *world, double now, double interval) {
    const double most = 8, patience = 0.15; // degrees; and the share of the pour in which an excess is made good
    SandPlan *plan = &world->sand;
    SandMeasures measures;
    if (!plan->nozzle.grains || now > plan->nozzle.seconds || plan->traits.cohesion > 0)
        return true;
    if (!sand_measure(ctx, &world->granular, plan, &measures))
        return false;
    double excess = measures.height > 8 * plan->parcel ? measures.slope - plan->traits.repose / DEGREE : 0;
    excess = fmin(fmax(excess, -3), 3);
    plan->easing[1] = fmin(fmax(plan->easing[1] + excess * interval / (patience * plan->nozzle.seconds), 0), most);
    plan->easing[0] = fmin(fmax(plan->easing[1] + 0.7 * excess, 0), most);
    return true;
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    enum { SLICES_A_SURVEY = 8 };
    const SandSolver *solver = state->method->solver;
    Granular *store = &world->granular;
    Crowd crowd = {&store->grains, &store->next_id, &store->bed, state->obstacles};
    size_t slices = (size_t)fmax(ceil(step->seconds / state->slice - 1e-9), 1);
    double slice = step->seconds / (double)slices;
    for (size_t k = 1; k <= slices; k++) {
        double now = (double)(step->index * slices + k) * slice;
        if (solver->ease && (step->index * slices + k) % SLICES_A_SURVEY == 0 &&
            !hold_repose(ctx, world, now, SLICES_A_SURVEY * slice))
            return false;
        if (solver->ease)
            solver->ease(state->solver, &world->sand.traits, world->sand.easing[0] * DEGREE);
        if (!solver->advance(ctx, state->solver, slice) || !remove_lost(ctx, world, state, now))
            return false;
        size_t first = store->grains.count;
        if (!nozzle_pour(ctx, &world->sand.nozzle, &state->recipe, now, slice, crowd) || !context_running(ctx))
            return false;
        enter_in_ledger(world, first);
    }
    return true;
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const SandPlan *plan = &world->sand;
    const Nozzle *nozzle = &plan->nozzle;
    SandMeasures measures;
    if (!sand_measure(ctx, &world->granular, plan, &measures))
        return;
    outcome->method = state->method->name;
    outcome_add(outcome, "grains", measures.grains);
    outcome_add(outcome, "particles", (double)world->granular.grains.count);
    outcome_add(outcome, "particle_share", measures.particle_share);
    outcome_add(outcome, "grains_lost", (double)plan->lost);
    outcome_add(outcome, "sand_kg", measures.mass);
    outcome_add(outcome, "heap_height_m", measures.height);
    outcome_add(outcome, "heap_slope_deg", measures.slope);
    if (plan->lost)
        context_warn(ctx, "%.3g%% of the sand fell off the scene; catch it with --ground, or a wider --ground-size",
                     100 * plan->lost_mass / (plan->lost_mass + measures.mass));
    double due = nozzle->grains ? nozzle_due(nozzle, state->duration) : 0;
    if ((double)nozzle->poured < 0.995 * due - 1)
        context_warn(
            ctx,
            "the nozzle choked, and only %.0f%% of the sand was poured; move --pour clear of the scene and the "
            "heap, or give a wider --stream-width or a higher --velocity",
            floor(100 * (double)nozzle->poured / due));
}

static void close_sand(void *opened) {
    State *state = opened;
    if (state->solver)
        state->method->solver->close(state->solver);
    if (state->obstacles)
        obstacles_close(state->obstacles);
    free(state);
}

const Process sand_process = {
    4, INFINITY, NULL, open_sand, advance, report, close_sand, .is_brief = true, .divides = DIVIDES_TOUCHES};
