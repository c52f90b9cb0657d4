// The `snow-sim` effect in time.
#include "effects/churn/snow_sim.h"

#include "compute/records.h"
#include "materials/water.h"
#include "world/mould.h"

typedef struct State {
    Arena arena;
    SnowSolver *solver;
    const SnowMethod *method;
    double duration;
} State;

static void enter_in_ledger(World *world) {
    SnowAccount *account = &world->churn.account;
    double density = world->churn.unit.water;
    world->ledger.in =
        matter_sum(world->ledger.in, (Matter){account->added, account->added_heat, .volume = account->added / density});
    world->ledger.out =
        matter_sum(world->ledger.out, (Matter){account->left, account->left_heat, .volume = account->left / density});
    ledger_add_heat(&world->ledger, account->warmth);
    account->added = account->added_heat = account->left = account->left_heat = account->warmth = 0;
}

static bool open_solver(Context *ctx, World *world, const StageOptions *stage, const SnowSimOptions *o, State *state) {
    Arena *arena = &state->arena;
    if (!lying_open(ctx, world, arena->scenery.rays, stage->quality, &arena->lying))
        return false;
    float low =
        minf(world->subject.low.z, box_is_empty(arena->scenery.bounds) ? INFINITY : arena->scenery.bounds.low.z);
    SnowSetup setup = {
        state->method,           snow_sim_traits(world, o),
        {0, 0, -(float)GRAVITY}, arena->lying.ground,
        arena->scenery.rays,     low - maxf(0.5f * box_size(world->subject).z, 40 * world->churn.clods.spacing)};
    return (state->solver = snow_open(ctx, &setup, &world->churn.clods, arena->obstacles, &world->churn.account)) !=
           NULL;
}

static bool load_movers(Context *ctx, const World *world, SnowSolver *solver, const Burdens *burdens) {
    for (const Burden *b = burdens->items; b < burdens->items + burdens->count; b++) {
        float layers = maxf(roundf(b->depth / world->churn.clods.spacing), 1),
              depth = maxf(b->depth, world->churn.clods.spacing);
        for (int k = 0; k < (int)layers; k++)
            if (!snow_add(ctx, solver, raised(b->foot, depth * ((float)k + 0.5f) / layers), vec3(0, 0, 0),
                          (float)(b->volume * world->churn.unit.water / layers)))
                return false;
    }
    return true;
}

static bool wake_cover(Context *ctx, World *world, const SnowSimOptions *o, const State *state) {
    SnowTraits traits = snow_sim_traits(world, o);
    bool ok = !traits.wakes_all || snow_sow(ctx, state->solver, state->arena.lying.ground.bounds);
    for (size_t s = 0; ok && world->coat.loose && s < world->coat.sites.list.count; s++) {
        Box box = snow_sim_failure(world, &traits, s);
        ok = box_is_empty(box) || snow_sow(ctx, state->solver, box);
    }
    return ok;
}

static bool begin(Context *ctx, World *world, const StageOptions *stage, const SnowSimOptions *o, State *state) {
    Model shape = {0};
    Mould mould = {0};
    Burdens burdens = {0};
    Clods *clods = &world->churn.clods;
    for (size_t i = 0; state->method == &snow_dem && !clods->tangles.count && i < clods->points.count; i++)
        clods->points.items[i].flags |= clod_looseness(&clods->points.items[i]) < 0.5f ? CLOD_FRESH : 0; // to be bonded
    if (state->method != &snow_dem)
        ARRAY_FREE(&clods->tangles);
    bool ok = (!o->fill || world_read_mould(ctx, world, o->fill, &shape, &mould)) &&
              snow_sim_plan(ctx, world, stage, o, &state->arena, o->fill ? &mould : NULL) &&
              arena_unload(ctx, world, &state->arena, clods->spacing, &burdens) &&
              open_solver(ctx, world, stage, o, state) &&
              arena_drop_litter(ctx, world, &state->arena.lying.ground, &burdens) &&
              load_movers(ctx, world, state->solver, &burdens) &&
              (!o->fill || snow_sim_fill(ctx, world, o, state->solver, &shape.scene, &mould)) &&
              wake_cover(ctx, world, o, state);
    if (ok)
        enter_in_ledger(world);
    ARRAY_FREE(&burdens);
    mould_close(&mould);
    model_free(&shape);
    return ok;
}

static void tell_plan(const World *world, StageOptions *stage, SnowSimOptions *o) {
    const Churn *churn = &world->churn;
    stage->spacing = churn->clods.spacing, o->lump_size = churn->lump_size;
    if (!churn->chute.points)
        return;
    o->amount = (double)churn->chute.points * pow(churn->clods.spacing, 3), o->pour_time = churn->chute.seconds,
    o->stream_width = churn->chute.width;
    model_point_from_world(&world->model, churn->chute.position, o->pour);
    model_vector_from_world(&world->model, churn->chute.velocity, o->velocity);
}

static bool open_snow(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    SnowSimOptions *o = values;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state)
        return false;
    state->method = snow_sim_method(o->method)->solver, state->duration = stage->timing->duration;
    if (!arena_open(ctx, world, stage, &state->arena) ||
        !(stage->resumed ? open_solver : begin)(ctx, world, stage, o, state) || !snow_settle(ctx, state->solver))
        return false;
    tell_plan(world, stage, o);
    return true;
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    bool ok = snow_advance(ctx, state->solver, &world->churn.chute, (double)step->index * step->seconds, step->seconds);
    enter_in_ledger(world);
    return ok && arena_check_memory(ctx, world, state->method->bytes, (double)(step->index + 1) * step->seconds);
}

typedef struct Sums {
    double count, mass, loose, volume, melted;
} Sums;

static void add_points(const void *user, void *state) {
    const Clods *clods = user;
    Sums *sums = state;
    for (const MpmPoint *p = clods->points.items; p < clods->points.items + clods->points.count; p++) {
        sums->count++, sums->mass += p->mass, sums->loose += p->mass * clod_looseness(p);
        sums->volume += clod_volume(clods, p), sums->melted += p->mass * fmin(fmax(1 + p->heat / FUSION_HEAT, 0), 1);
    }
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Churn *churn = &world->churn;
    Sums sums = {.melted = churn->account.melted};
    records_relay(ctx, churn->clods.share.is_divided, add_points, &churn->clods, &sums, sizeof sums);
    const double mass = sums.mass, melted = sums.melted;
    outcome->method = state->method->name;
    outcome_add(outcome, "particles", sums.count);
    outcome_add(outcome, "most_awake", (double)churn->account.most_awake);
    outcome_add(outcome, "snow_kg", mass);
    outcome_add(outcome, "snow_volume_m3", sums.volume);
    outcome_add(outcome, "loose_share", mass > 0 ? sums.loose / mass : 0);
    outcome_add(outcome, "melted_kg", melted);
    outcome_add(outcome, "lost_kg", churn->account.lost);
    outcome_add(outcome, "solver_steps", (double)churn->account.steps);
    outcome_add(outcome, "solver_iterations", (double)churn->account.iterations);
    outcome_add(outcome, "particle_steps", churn->account.point_steps);
    if (churn->account.lost > 0.01 * mass)
        context_warn(ctx,
                     "%.3g%% of the moving snow fell off the scene; catch it with --ground, or a wider --ground-size",
                     100 * churn->account.lost / (churn->account.lost + mass));
    if (sums.count == 0 && churn->account.lost + melted == 0 && state->duration > 0)
        context_warn(ctx, "nothing disturbed the snow; give an animated model, a --path, --dynamic, --fill, --pour or "
                          "a --basal-strength");
    double due =
        churn->chute.points ? (double)churn->chute.points * fmin(state->duration / churn->chute.seconds, 1) : 0;
    if ((double)churn->chute.poured < 0.9 * due - 1)
        context_warn(ctx,
                     "the stream was blocked, and only %.0f%% of the snow was poured; move --pour clear of the scene",
                     floor(100 * (double)churn->chute.poured / due));
}

static void close_snow(void *opened) {
    State *state = opened;
    snow_close(state->solver);
    arena_close(&state->arena);
    free(state);
}

const Process snow_sim_process = {
    2, INFINITY, NULL, open_snow, advance, report, close_snow, .is_brief = true, .divides = DIVIDES_CLODS};
