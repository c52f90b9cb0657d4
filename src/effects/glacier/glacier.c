// The `glacier` effect in time.
#include "base/pages.h"
#include "effects/glacier/parts.h"
#include "formats/ela_history.h"
#include "solvers/glacier/balance.h"

static const float LAGS[] = {4, 1.5f, 0.3f}; // years, by quality

typedef struct State {
    ElaHistory history; // the general line, in the world's frame
    Levels levels;
    float *shifts[MOST_ICE_LEVELS], *extras[MOST_ICE_LEVELS]; // the store's maps on each level; the second may be NULL
    Itinerary plan;
    FlowSetup setup;
    float repose; // a slope; 0 where nothing slides
    FlowAccount account;
    IceFlow *flow;       // on the store's level, once it is needed
    float *line, *extra; // room for a spell's climate, of which a rank fills only its strip
} State;

static bool read_history(Context *ctx, const World *world, const GlacierOptions *o, ElaHistory *history) {
    if (!ela_history_read(ctx, o->climate, history)) {
        context_locate(ctx, "--climate");
        return false;
    }
    const char *idle = climate_states(&world->climate, "ela-rise") ? "ela-rise"
                       : !history->is_relative && !isnan(o->ela)   ? "ela"
                                                                   : NULL;
    return !idle ||
           bad_input(ctx, "--%s: %s says where the equilibrium line is; leave the option out", idle, o->climate);
}

static bool foresee(Context *ctx, World *world, StageOptions *stage, void *options, double *duration) {
    const double longest = 2e5; // years
    const GlacierOptions *o = options;
    ElaHistory history = {0};
    bool ok = !o->climate || read_history(ctx, world, o, &history);
    if (ok && o->climate && isnan(stage->timing->duration)) {
        double years = history.rows.items[history.rows.count - 1].year;
        ok = years <= longest ||
             bad_input(ctx, "--climate %s: spans over %.0f years; cut it, or give --duration", o->climate, longest);
        *duration = years * ICE_YEAR;
    }
    ARRAY_FREE(&history.rows);
    return ok;
}

// Without a file, the line moves evenly from the start to the end.
static bool plan_climate(Context *ctx, const World *world, const GlacierOptions *o, double years, ElaHistory *history) {
    history->is_relative = true;
    if (o->climate)
        return read_history(ctx, world, o, history);
    return ARRAY_PUSH(ctx, &history->rows, (ElaRow){0, 0}) &&
           ARRAY_PUSH(ctx, &history->rows, (ElaRow){fmax(years, 1e-9), o->ela_rise});
}

static bool open_levels(Context *ctx, const Icefield *ice, State *state) {
    int count = state->plan.levels > ice->level ? state->plan.levels : ice->level + 1;
    if (!levels_open(ctx, &ice->bed, count, &state->levels))
        return false;
    for (int level = 0; level < count; level++) {
        state->shifts[level] = level ? levels_mean(ctx, &state->levels, ice->shift, level) : ice->shift;
        state->extras[level] = level && ice->extra ? levels_mean(ctx, &state->levels, ice->extra, level) : ice->extra;
    }
    state->line = NEW(ctx, float, relief_cells(&ice->bed)), state->extra = NEW(ctx, float, relief_cells(&ice->bed));
    return context_running(ctx);
}

static bool open_glacier(Context *ctx, World *world, StageOptions *stage, void *options, void **opened) {
    GlacierOptions *o = options;
    Glacier *glacier = &world->glacier;
    State *state = *opened = NEW(ctx, State, 1);
    double years = stage->timing->duration / ICE_YEAR;
    bool continues = glacier_exists(glacier);
    if (!state || !plan_climate(ctx, world, o, years, &state->history) ||
        (!stage->resumed && !glacier_begin(ctx, world, stage, o)))
        return false;
    if (!stage->resumed)
        glacier->base = !state->history.is_relative ? glacier->datum
                        : !isnan(o->ela)            ? glacier->datum + o->ela
                        : continues                 ? glacier->ice.line
                                                    : glacier_usual_line(&glacier->ice.bed);
    for (size_t r = 0; r < state->history.rows.count; r++)
        state->history.rows.items[r].height += glacier->base;
    if (!stage->resumed)
        glacier->ice.line = state->history.rows.items[0].height;
    o->ela = (state->history.is_relative ? glacier->base : state->history.rows.items[0].height) - glacier->datum;
    stage->spacing = sqrtf(relief_cell_area(&glacier->ice.bed));
    state->plan = glacier_plan(&glacier->ice, years, stage->quality);
    state->setup = (FlowSetup){glacier->ice.law, glacier->ice.balance, glacier->ice.walled, LAGS[stage->quality],
                               .may_split = true};
    state->repose = o->repose < 90 ? (float)tan(o->repose * DEGREE) : 0;
    context_note(
        ctx, "glacier: %.6g years from an equilibrium line at %.5g m, the last %.3g of them on cells of %.3g m", years,
        state->history.rows.items[0].height - glacier->datum, years - state->plan.from[0], stage->spacing);
    return open_levels(ctx, &glacier->ice, state);
}

// A spell has one climate, and is short enough for the surface to shed its snow in one way.
static bool run_spell(Context *ctx, Icefield *ice, State *state, double from, double to) {
    const Relief *bed = &state->levels.beds[ice->level];
    const float *shift = state->shifts[ice->level], *given = state->extras[ice->level];
    float general = (float)ela_history_mean(&state->history, from, to), *line = state->line, *extra = state->extra;
    size_t cells = relief_cells(bed), width = (size_t)bed->width;
    bool is_split = cluster_splits(ctx, bed->width, bed->height);
    Strip strip = is_split ? cluster_strip(ctx, bed->height, cluster_rank(ctx)) : (Strip){0, bed->height};
    for (size_t i = (size_t)strip.first * width; i < (size_t)strip.end * width; i++)
        line[i] = general + shift[i], extra[i] = given ? given[i] : 0;
    if ((state->repose > 0 &&
         !balance_shed_snow(ctx, bed, ice->thickness, ice->balance, line, state->repose, is_split, extra)) ||
        !ice_flow_advance(ctx, state->flow, line, extra, to - from, &state->account))
        return false;
    for (size_t i = 0; i < cells; i++)
        ice->greatest[i] = maxf(ice->greatest[i], (float)ice->thickness[i]);
    return true;
}

static bool run_level(Context *ctx, Icefield *ice, State *state, int level, double from, double to) {
    const Relief *bed = &state->levels.beds[level];
    if (level != ice->level || !state->flow) {
        size_t room = relief_cells(&ice->bed) * sizeof(float); // the strip will lie elsewhere
        pages_keep(state->line, room, 0, 0), pages_keep(state->extra, room, 0, 0);
        ice_flow_close(state->flow);
        state->flow = icefield_change_level(ctx, ice, &state->levels, level)
                          ? ice_flow_open(ctx, bed, &state->setup, ice->thickness)
                          : NULL;
    }
    double longest = fmax(8, length2(bed->across) / 8); // years
    int spells = (int)ceil((to - from) / longest);
    bool ok = state->flow != NULL;
    for (int k = 0; ok && k < spells; k++)
        ok = run_spell(ctx, ice, state, from + (to - from) * k / spells, from + (to - from) * (k + 1) / spells);
    return ok;
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    Icefield *ice = &world->glacier.ice;
    double years = step->seconds / ICE_YEAR, from = (double)step->index * years, to = (double)(step->index + 1) * years;
    state->account.gained = state->account.lost = 0;
    for (int level = state->plan.levels - 1; level >= 0; level--) {
        double first = fmax(from, state->plan.from[level]), last = level ? fmin(to, state->plan.from[level - 1]) : to;
        if (last > first && !run_level(ctx, ice, state, level, first, last))
            return false;
    }
    ice->line = ela_history_mean(&state->history, to, to), ice->years += years;
    ledger_add(&world->ledger, &(Ledger){glacier_matter(state->account.gained), glacier_matter(state->account.lost)});
    return true;
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Icefield *ice = &world->glacier.ice;
    double covered = 0, gaining = 0, thickest = 0, line = ice->line - world->glacier.datum;
    for (size_t i = 0; i < relief_cells(&ice->bed); i++) {
        bool icy = ice->thickness[i] > 1;
        covered += icy, thickest = fmax(thickest, ice->thickness[i]);
        gaining += icy && ice->bed.ground[i] + ice->thickness[i] > ice->line + ice->shift[i];
    }
    outcome->method = "shallow-ice";
    outcome_add(outcome, "ice_volume_m3", icefield_volume(ice));
    outcome_add(outcome, "ice_area_m2", covered * relief_cell_area(&ice->bed));
    outcome_add(outcome, "thickest_m", thickest);
    outcome_add(outcome, "final_ela_m", line);
    outcome_add(outcome, "accumulation_area_ratio", covered > 0 ? gaining / covered : 0);
    outcome_add(outcome, "levels", state->plan.levels);
    outcome_add(outcome, "solver_steps", state->account.steps);
    outcome_add(outcome, "cell_steps", state->account.cell_steps);

    if (covered == 0)
        context_warn(
            ctx, "no ice is over 1 m thick, with the equilibrium line at %.5g m; lower --ela, or give more time", line);
}

static void close_glacier(void *opened) {
    State *state = opened;
    for (int level = 1; level < MOST_ICE_LEVELS; level++) { // the first are borrowed
        free(state->shifts[level]);
        free(state->extras[level]);
    }
    ice_flow_close(state->flow);
    free(state->line);
    free(state->extra);
    levels_free(&state->levels);
    ARRAY_FREE(&state->history.rows);
    free(state);
}

const Process glacier_process = {
    500 * ICE_YEAR,  INFINITY,          NULL, open_glacier, advance, report, close_glacier, .is_brief = true,
    .is_slow = true, .foresee = foresee};
