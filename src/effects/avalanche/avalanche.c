// The `avalanche` effect in time.
#include "effects/avalanche/parts.h"
#include "solvers/avalanche/powder.h"
#include "solvers/avalanche/runout.h"
#include "world/bodies.h"

static const char *const METHOD_NAMES[] = {"depth-averaged", "mpm", "particles"};
static const DescentMethod *const METHODS[] = {&descent_depth_averaged, &descent_mpm, &descent_particles};

typedef struct State {
    Course course;
    Mantle mantle;
    Descent *descent;
    DescentAccount account;
    size_t finale; // the step that goes on until the flow has stopped, or SIZE_MAX
} State;

static bool foresee(Context *ctx, World *world, StageOptions *stage, void *options, double *duration) {
    ((AvalancheOptions *)options)->runs_out = isnan(stage->timing->duration);
    bool ok = avalanche_start(ctx, world, stage, options);
    *duration = world->slide.duration;
    return ok;
}

// The cloud's pressure is solved only near the flow, which spreads. The maps are touched in whole pages.
static void expect_scratch(Context *ctx, const Snowslide *slide, double duration) {
    const Relief *relief = &slide->flow.relief;
    const int *cloud = slide->cloud.size;
    double spread = fmin(2 * duration / fmax(slide->duration, 1e-3), 1);
    double reached = slide->reach / relief_cell_area(relief);
    context_expect(ctx, FOR_SCRATCH,
                   90 * spread * cloud[0] * cloud[1] * cloud[2] +
                       REACHED_CELL_BYTES * fmin(2 * reached + 400 * sqrt(reached), (double)relief_cells(relief)));
}

static bool open_avalanche(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    const AvalancheOptions *o = values;
    Snowslide *slide = &world->slide;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state)
        return false;
    state->finale = o->runs_out ? stage->span.steps - 1 : SIZE_MAX;
    expect_scratch(ctx, slide, stage->timing->duration);
    bool collides =
        slide->method == SLIDE_MPM || (slide->method == SLIDE_PARTICLES && world->model.scene.instances.count > 1);
    Obstacles *obstacles = collides ? world_open_obstacles(ctx, world, stage) : NULL;
    bool ok = course_open(ctx, world, o, obstacles, &state->course);
    DescentSetup *setup = &state->course.setup;
    setup->method = METHODS[slide->method], setup->obstacles = obstacles;
    return ok && mantle_open(ctx, world, &slide->flow.relief, &state->mantle) &&
           (!slide->cloud.snow ||
            (setup->powder = powder_open(ctx, &slide->cloud, (float)o->lift, (float)o->vorticity))) &&
           (state->descent = descent_open(ctx, setup, &slide->flow, slide->flow.time == 0));
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    Snowslide *slide = &world->slide;
    DescentAccount *account = &state->account;
    if (!descent_advance(ctx, state->descent, step->seconds, account) ||
        (step->index == state->finale && !descent_run_out(ctx, state->descent, slide->flow.time, account)))
        return false;
    for (const Load *load = account->eroded.items; load < account->eroded.items + account->eroded.count; load++) {
        Matter taken = mantle_take(&state->mantle, load->cell, load->mass);
        slide->carried = matter_sum(slide->carried, taken), slide->eroded += taken.water;
    }
    // `carried` counts the water too, so as to share the rest out; the ledger is checked against the flow's own.
    Matter gone = matter_scaled(slide->carried, slide->carried.water > 0 ? account->lost / slide->carried.water : 0);
    world->ledger.out = matter_sum(world->ledger.out, gone);
    slide->carried = matter_sum(slide->carried, matter_scaled(gone, -1));
    slide->lost += account->lost, slide->lifted += account->lifted, slide->held_by_forest += account->held_by_forest;
    slide->steps += account->steps, slide->parcel_steps += account->parcel_steps;
    account->eroded.count = 0;
    *account = (DescentAccount){account->eroded};
    return true;
}

// The run-out is from the highest point of the outline to the farthest, seen from above.
static void report_outline(const Avalanche *flow, Outcome *outcome) {
    const Relief *relief = &flow->relief;
    float outline = minf(OUTLINE_THICKNESS, 0.1f * flow->scale), thickest = 0, fastest = 0, farthest = 0, drop = 0;
    double area = 0;
    Vec3 top = vec3(0, 0, -INFINITY);
    for (int pass = 0; pass < 2; pass++)
        for (size_t c = 0; c < relief_cells(relief); c++) {
            if (flow->peak_speed[c] == 0 && flow->peak_thickness[c] == 0)
                continue;
            thickest = maxf(thickest, flow->peak_thickness[c]), fastest = maxf(fastest, flow->peak_speed[c]);
            Vec3 point = relief_point(relief, c);
            if (flow->peak_thickness[c] > outline && !pass)
                area += relief_cell_area(relief), top = point.z > top.z ? point : top;
            else if (flow->peak_thickness[c] > outline && length2(plan(sub3(point, top))) > farthest)
                farthest = length2(plan(sub3(point, top))), drop = top.z - point.z;
        }
    outcome_add(outcome, "peak_thickness_m", thickest);
    outcome_add(outcome, "peak_speed_m_s", fastest);
    outcome_add(outcome, "peak_pressure_pa", flow->density * square(fastest));
    outcome_add(outcome, "area_m2", area);
    outcome_add(outcome, "runout_m", farthest);
    outcome_add(outcome, "drop_m", drop);
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Snowslide *slide = &world->slide;
    const Avalanche *flow = &slide->flow;
    outcome->method = METHOD_NAMES[slide->method];
    report_outline(flow, outcome);
    outcome_add(outcome, "released_kg", slide->released);
    outcome_add(outcome, "entrained_kg", slide->eroded);
    outcome_add(outcome, "left_map_kg", fmax(slide->lost, 0));
    outcome_add(outcome, "held_by_forest_kg", slide->held_by_forest);
    outcome_add(outcome, "lifted_kg", slide->lifted);
    outcome_add(outcome, "airborne_kg", cloud_mass(&slide->cloud));
    outcome_add(outcome, "simulated_s", flow->time);
    outcome_add(outcome, "stopped", flow->stopped);
    outcome_add(outcome, "parcels", (double)flow->parcels.count);
    outcome_add(outcome, "solver_steps", slide->steps);
    outcome_add(outcome, "mu", slide->friction.mu);
    if (state->course.observed)
        outcome_add(outcome, "fit_overlap", outline_overlap(flow, state->course.observed));
    if (slide->released == 0)
        context_warn(ctx, "nothing faces the sky, so there is no slab; check --up, or give a terrain");
    else if (flow->stopped && flow->peak_energy < 0.5 * slide->released * GRAVITY * flow->scale)
        context_warn(ctx, "the slab hardly moves; put it on a steeper slope, or lower --mu or --cohesion");
    if (!flow->stopped && state->finale != SIZE_MAX)
        context_warn(ctx, "the flow still creeps after %.0f s; give a longer --duration to see it stop", flow->time);
    if (slide->eroded > 8 * slide->released)
        context_warn(ctx,
                     "the flow has grown %.0f times over, and piles up more than real ones do; lower --entrainment or "
                     "--erodible",
                     1 + slide->eroded / slide->released);
    if (slide->lost > 0.05 * (slide->released + slide->eroded) && !slide->cloud.snow)
        context_warn(ctx, "%.0f%% of the snow ran off the edge of the ground, so the run-out is cut short",
                     100 * slide->lost / (slide->released + slide->eroded));
}

static void close_avalanche(void *opened) {
    State *state = opened;
    descent_close(state->descent);
    powder_close(state->course.setup.powder);
    if (state->course.setup.obstacles)
        obstacles_close(state->course.setup.obstacles);
    course_close(&state->course);
    mantle_close(&state->mantle);
    ARRAY_FREE(&state->account.eroded);
    free(state);
}

const Process avalanche_process = {
    60, INFINITY, NULL, open_avalanche, advance, report, close_avalanche, .is_brief = true, .foresee = foresee};
