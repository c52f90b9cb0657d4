// Opening the processes of a stage, and stepping them together with the world's water.
#include "run/schedule.h"

#include "base/system.h"
#include "formats/weather/dates.h"
#include "run/checkpoint.h"
#include "run/estimate.h"
#include "run/land.h"
#include "run/ranks.h"
#include "run/reels.h"
#include "world/bodies.h"
#include "world/churn/lying.h"
#include "world/icework/icework.h"
#include "world/mantle.h"
#include "world/water.h"

static const double OPENING_SHARE = 0.2; // of a stage's progress

enum { USUAL_STEPS = 100 }; // of a stage that is yet to be planned

static bool plan_span(Context *ctx, Run *run, Span *span) {
    World *world = &run->world;
    if (run->position.step == 0)
        run->position.clock = world->clock;
    SpanWish wish = {run->parts[0].effect->process->duration, INFINITY, run->options.render.frames};
    Part *first = &run->parts[0];
    const Process *process = first->effect->process;
    if (process->foresee && !process->is_brief) {
        first->stage.timing = &run->options.timing, first->stage.resumed = run->position.step > 0;
        world->climate.stated = &run->merged;
        if (!process->foresee(ctx, world, &first->stage, first->options, &wish.duration))
            return false;
    }
    double foreseen = clock_duration(&run->position.clock, &world->climate, &run->options.timing, wish.duration);
    for (size_t p = 0; p < run->part_count; p++) {
        const Process *own = run->parts[p].effect->process;
        wish.step =
            fmin(wish.step, own->longest_step ? own->longest_step(world, &run->parts[p].stage, foreseen) : own->step);
    }
    Timing *timing = &run->options.timing;
    if (process->is_slow) {
        first->stage.timing = timing, world->climate.stated = &run->merged;
        if (process->foresee && !process->foresee(ctx, world, &first->stage, first->options, &wish.duration))
            return false;
        timing->duration = isnan(timing->duration) ? wish.duration : timing->duration;
        timing->step = timing->duration / (isnan(wish.frames) ? USUAL_STEPS : wish.frames);
    } else if (process->is_brief) {
        double tallness = fmax(box_size(world->subject).z / 2, 1); // falls take as long as the root of their height
        wish.duration = round(wish.duration * sqrt(tallness));
        first->stage.timing = timing, first->stage.resumed = run->position.step > 0,
        world->climate.stated = &run->merged;
        if (process->foresee && !process->foresee(ctx, world, &first->stage, first->options, &wish.duration))
            return false;
        timing->duration = isnan(timing->duration) ? wish.duration : timing->duration;
        timing->playback = !isnan(timing->playback) ? timing->playback
                           : timing->duration > 60  ? timing->duration / 10
                                                    : 1;
        timing->step = fmin(timing->playback / run->options.render.fps, timing->duration / wish.frames);
    }
    return clock_plan(ctx, &run->position.clock, &world->weather, &world->climate, wish, &run->options.timing, span);
}

static bool any_part_writes(const Run *run, const char *channel) {
    for (size_t p = 0; p < run->part_count; p++)
        if (effect_writes(run->parts[p].effect, channel))
            return true;
    return false;
}

static void warn_of_surprises(Context *ctx, const Run *run, const Span *span) {
    const World *world = &run->world;
    double warmth = 0;
    for (size_t index = 0; index < span->steps; index++)
        warmth += span->step * clock_temperature(&world->weather, &world->climate, &run->options.timing,
                                                 span->start + (double)index * span->step);
    if (warmth > 6 * HOUR && !any_part_writes(run, "snow_depth") && world_snow(world).water > 0)
        context_warn(ctx,
                     "snow melts only in a stage with `season`, so it outlasts this warmth; in a recipe, give "
                     "`effects: [season, %s]`",
                     run->job->task.name);
    if (warmth > 6 * HOUR && !any_part_writes(run, "icicles") && icicles_total(&world->coat.icicles).water > 0)
        context_warn(ctx,
                     "icicles melt only in a stage with `icicles`, so they outlast this warmth; in a recipe, give "
                     "`effects: [%s, icicles]`",
                     run->job->task.name);
    if (warmth > 6 * HOUR && !any_part_writes(run, "icework") && world->icework &&
        icework_sums(world->icework).solid > 0)
        context_warn(ctx, "a body of ice melts only in a stage with `melt`, so it outlasts this warmth");
    if (run->stage == 0 && run->position.clock.runs && span->start > world->climate.moment + 12 * HOUR)
        context_warn(ctx, "--date: the state has reached %s already, and goes on from there",
                     date_text(span->start).text);
}

static bool open_parts(Context *ctx, Run *run, const Span *span, Water **water) {
    World *world = &run->world;
    WaterOptions wanted = water_usual_options();
    const StageOptions *stages[MOST_PARTS];
    if (run->position.step == 0)
        world->snowy = any_part_writes(run, "snow_depth") || world_snow(world).water > 0;
    for (size_t p = 0; p < run->part_count; p++) {
        Part *part = &run->parts[p];
        part->stage.timing = &run->options.timing;
        part->stage.span = *span;
        stages[p] = &part->stage;
        part->stage.resumed = run->position.step > 0;
        if (part->effect->process->want_water)
            part->effect->process->want_water(world, &part->stage, part->options, &wanted);
    }
    bool makes_ice = any_part_writes(run, "icework"), is_alone = run->part_count == 1;
    if (is_alone && any_part_writes(run, "frost") && !(world->icework && icework_has_puddle(world->icework)))
        wanted.detail = 0;     // it has no use for surfels
    if (is_alone && makes_ice) // which has a puddle of its own, and needs them only for what leaves that
        wanted.detail = any_part_writes(run, "meltwater") ? 0.04 : 0;
    StageOptions everywhere = {run->parts[0].stage.quality, NAN, .timing = &run->options.timing, .span = *span,
                               .resumed = run->position.step > 0};
    for (size_t p = 0; p < run->part_count; p++) // its spacing and its selection are those of the ice
        stages[p] = effect_writes(run->parts[p].effect, "icework") ? &everywhere : stages[p];

    double start = ctx->progress_start, share = ctx->progress_share / 2;
    context_begin_task(ctx, start, share);
    bool ok = effect_is_brief(run->parts[0].effect) ||
              (*water = water_open(ctx, world, stages, run->part_count, &wanted)) != NULL;
    ok = ok && (!*water || makes_ice || run->position.step > 0 || world_release_puddle(ctx, world));
    for (size_t p = 0; ok && p < run->part_count; p++) {
        Part *part = &run->parts[p];
        double began = system_seconds();
        context_begin_task(ctx, start + share * (1 + (double)p / (double)run->part_count),
                           share / (double)run->part_count);
        world->climate.stated = p ? &part->merged : &run->merged;
        ok = part->effect->process->open(ctx, world, &part->stage, part->options, &part->state);
        part->seconds += system_seconds() - began;
    }
    world->climate.stated = &run->merged;
    return ok && (!*water || water_meet_snow(ctx, world, *water));
}

static bool take_step(Context *ctx, Run *run, Water *water, const Step *step) {
    World *world = &run->world;
    if (water && !water_land(ctx, world, water, step))
        return false;
    for (size_t p = 0; p < run->part_count; p++) {
        Part *part = &run->parts[p];
        double start = system_seconds();
        if (!part->effect->process->advance(ctx, world, part->state, step))
            return false;
        part->seconds += system_seconds() - start;
    }
    return !water || water_run(ctx, world, water, step);
}

static bool take_record(Context *ctx, Run *run) {
    const World *world = &run->world;
    if (!outputs_want_history(run))
        return true;
    double temperature = job_takes_time(run->job) ? clock_temperature(&world->weather, &world->climate,
                                                                      &run->options.timing, world->clock.now)
                                                  : world->weather.temperature;
    return history_add(ctx, world, temperature, &run->history);
}

// A time series has a row for each of the weather's, or else for each frame or step.
static bool is_recorded(const Run *run, const Span *span, size_t index) {
    const World *world = &run->world;
    double frames = run->options.render.frames;
    return index + 1 == span->steps ||
           (world->climate.series.count ? history_passed_row(&world->climate.series, world->clock.now, span->step)
                                        : isnan(frames) || span_marks(span, (size_t)frames, index) > 0);
}

static size_t steps_since_row(const Run *run, const Span *span, size_t index) {
    size_t first = index;
    while (first > 0 && !run->world.climate.series.count && !is_recorded(run, span, first - 1))
        first--;
    return index - first;
}

// All that looks at the world between steps.
static bool observe(Context *ctx, Run *run, const Span *span, size_t index) {
    if (is_recorded(run, span, index) && !take_record(ctx, run))
        return false;
    for (size_t left = span_marks(span, reels_frames_in(run, span), index); left > 0; left--)
        if (!reels_take_frame(ctx, run, (double)(index + 1) / (double)span->steps))
            return false;
    if (run->errands.count >= (size_t)cluster_size(ctx) && !ranks_collect(ctx, run)) // each rank has had a frame
        return false;
    run->position.step = index + 1;
    checkpoint_offer(ctx, run);
    return true;
}

static bool take_steps(Context *ctx, Run *run, Water *water, const Span *span) {
    World *world = &run->world;
    if (run->position.step == 0) {
        world->clock.dated |= world->climate.series.dated || !isnan(world->climate.moment);
        world->clock.runs = true;
        world->clock.now = span->start;
        if (!take_record(ctx, run))
            return false;
    }
    for (size_t index = run->position.step; index < span->steps; index++) {
        Step step = clock_step(&world->weather, &world->climate, &run->options.timing, span, index);
        step.unrecorded = steps_since_row(run, span, index);
        if (!context_progress(ctx, "passing time", (double)index / (double)span->steps) ||
            !take_step(ctx, run, water, &step))
            return false;
        world->clock.now = span->start + (double)(index + 1) * span->step;
        world->clock.elapsed = run->position.clock.elapsed + (double)(index + 1) * span->step;
        if (!context_running(ctx) || !observe(ctx, run, span, index))
            return false;
    }
    return true;
}

static bool run_processes(Context *ctx, Run *run) {
    double start = ctx->progress_start, share = ctx->progress_share, began = system_seconds();
    Water *water = NULL;
    Span span;
    context_begin_task(ctx, start, OPENING_SHARE * share);
    bool ok = plan_span(ctx, run, &span);
    if (ok)
        warn_of_surprises(ctx, run, &span);
    ok = ok && open_parts(ctx, run, &span, &water) && run_estimate_memory(ctx, run);
    context_begin_task(ctx, start + OPENING_SHARE * share, (1 - OPENING_SHARE) * share);
    ok = ok && take_steps(ctx, run, water, &span);
    if (ok && span.steps) {
        Forcing last =
            clock_step(&run->world.weather, &run->world.climate, &run->options.timing, &span, span.steps - 1).forcing;
        land_follow_clock(run, flurry_exists(&run->world.flurry) || (last.rainfall > 0 && last.temperature > 0));
    }
    double shared = system_seconds() - began;
    for (size_t p = 0; p < run->part_count; p++) {
        Part *part = &run->parts[p];
        shared -= part->seconds;
        if (ok)
            part->effect->process->report(ctx, &run->world, part->state, &part->outcome);
        if (part->state)
            part->effect->process->close(part->state);
        part->state = NULL;
    }
    // What the effects share counts as the first one's.
    run->parts[0].seconds += shared;
    if (ok) {
        outcome_add(&run->parts[0].outcome, "steps", (double)span.steps);
        outcome_add(&run->parts[0].outcome, "shared_seconds", shared);
    }
    water_free(water);
    if (ok)
        world_settle_bodies(ctx, &run->world);
    return ok;
}

static bool check_sand(Context *ctx, const Run *run) {
    for (size_t p = 0; p < run->part_count && world_has_drifted_sand(&run->world); p++) {
        const Effect *effect = run->parts[p].effect;
        if (!effect_drifts(effect) && (effect_reads(effect, "snow_depth") || effect_writes(effect, "snow_depth")))
            return bad_input(ctx,
                             "%s would take the drifted sand for snow; write that as .glb, and give that as the input",
                             effect->name);
    }
    return true;
}

// Adds an effect to the stage, unless one there writes that channel. It gets no matter of its own.
static bool enlist(Context *ctx, Run *run, const char *name, const char *channel, const char *source) {
    if (any_part_writes(run, channel) || run->part_count == MOST_PARTS)
        return true;
    Task task;
    Settings settings = {0};
    Options options;
    Part *part = &run->parts[run->part_count];
    bool ok = task_find(ctx, name, &task) && (!source || settings_add(ctx, &settings, source, "0")) &&
              (part->options = memory_new(ctx, 1, task.effect->options_size)) &&
              task_read_options(ctx, &task, &settings, &part->merged, &options, part->options);
    settings_free(&settings);
    if (!ok)
        return false;
    part->effect = task.effect, part->stage = options.stage, part->stage.quality = run->parts[0].stage.quality;
    run->part_count++;
    return true;
}

// `melt` leaves what other effects laid to their own laws. It goes by their stores, which outlast their matter, so that
// a resumed stage has the same effects.
static bool enlist_thawers(Context *ctx, Run *run) {
    const World *world = &run->world;
    return !any_part_writes(run, "meltwater") ||
           ((!world_has_had_snow(world) || enlist(ctx, run, "season", "snow_depth", "depth")) &&
            (!world->coat.icicles.list.count || enlist(ctx, run, "icicles", "icicles", "supply")) &&
            (!frost_exists(&world->frost) || enlist(ctx, run, "frost", "frost", NULL)));
}

bool schedule_stage(Context *ctx, Run *run) {
    Part *part = &run->parts[0];
    if (!enlist_thawers(ctx, run) || !check_sand(ctx, run) ||
        (any_part_writes(run, "snow_depth") && !churn_return(ctx, &run->world)))
        return false;
    if (any_part_writes(run, "snow_depth") && !any_part_writes(run, "peak_pressure") &&
        !snowslide_return(ctx, &run->world))
        return false;
    part->stage.resumed = run->position.step > 0;
    if (!any_part_writes(run, "icework") && !world_cast_ice(ctx, &run->world, &part->stage))
        return false;
    run->world.streamlines = 0;
    if (part->effect->process && !part->effect->process->is_brief && any_part_writes(run, "snow_depth"))
        world_shed_plaster(&run->world);
    if (part->effect->process)
        return run_processes(ctx, run);
    double start = system_seconds();
    for (size_t later = run->stage + 1; later < run->job_count; later++)
        part->stage.later_steps +=
            job_takes_time(&run->jobs[later]) || effect_drifts(run->jobs[later].task.effect) ? USUAL_STEPS : 0;
    if (!part->stage.later_steps && outputs_want_state(run)) // which is there to be continued
        part->stage.later_steps = USUAL_STEPS;
    part->stage.milestone = surfaces_milestone, part->stage.is_set_up = run_estimate_memory;
    part->stage.run = run;
    bool ok = part->effect->apply(ctx, &run->world, &part->stage, part->options, &part->outcome);
    part->seconds = system_seconds() - start;
    return ok && take_record(ctx, run) && reels_take_frame(ctx, run, 0);
}
