// The `tracks` effect.
#include "effects/churn/arena.h"
#include "effects/churn/effects.h"

typedef struct TracksOptions {
    int preset, method;
    double depth, compression, wall, repose, roughness, slumping_time, cling, cling_time, spray, snowfall;
    double colour[3];
} TracksOptions;

#define AT(field) offsetof(TracksOptions, field)
static const Parameter parameters[] = {
    {"preset", AT(preset), PARAMETER_CHOICE, "snow",
     "What the ground is made of, with values that other options override",
     .choices = (const char *const[]){"snow", "powder", "sand", "mud", NULL}},
    {"method", AT(method), PARAMETER_CHOICE, "sumner", "A height field that is pressed, displaced and eroded",
     .choices = (const char *const[]){"sumner", NULL}},
    {"depth", AT(depth), PARAMETER_NUMBER, "auto",
     "Of a new layer on what stands still; by default none if snow lies there already, and else what suits the model",
     QUANTITY_LENGTH, 0.001, 10, 0.01, 0.5},
    {"compression", AT(compression), PARAMETER_NUMBER, "0.88",
     "The share of what is trodden on that is packed, and not pushed up round the print", QUANTITY_NONE, 0, 1, 0, 1,
     .group = "Ground"},
    {"wall-slope", AT(wall), PARAMETER_NUMBER, "76deg", "The steepest that a print's wall stands", QUANTITY_ANGLE, 5,
     89, 25, 85, .group = "Ground"},
    {"repose", AT(repose), PARAMETER_NUMBER, "40deg", "The steepest that what is pushed aside lies, up to --wall-slope",
     QUANTITY_ANGLE, 5, 85, 20, 60, .group = "Ground"},
    {"roughness", AT(roughness), PARAMETER_NUMBER, "0.7", "How unevenly edges crumble", QUANTITY_NONE, 0, 1, 0, 1,
     .group = "Ground"},
    {"slumping-time", AT(slumping_time), PARAMETER_NUMBER, "0.02s", "How slowly a slope that is too steep gives way",
     QUANTITY_TIME, 0.001, 100, 0.005, 1, .group = "Ground"},
    {"cling", AT(cling), PARAMETER_NUMBER, "0.6mm", "The depth that sticks to what touches the ground", QUANTITY_LENGTH,
     0, 0.1, 0, 0.01, .group = "Off the ground"},
    {"cling-time", AT(cling_time), PARAMETER_NUMBER, "1s", "In which most of that falls off, if nothing shakes it",
     QUANTITY_TIME, 0.01, 1000, 0.1, 10, .group = "Off the ground"},
    {"spray", AT(spray), PARAMETER_NUMBER, "0.12", "The share of what a fast object pushes aside that it throws",
     QUANTITY_NONE, 0, 1, 0, 0.6, .group = "Off the ground"},
    {"gather", AT(snowfall), PARAMETER_NUMBER, "0m",
     "The depth of snow that falls during the run, and gathers on moving objects", QUANTITY_LENGTH, 0, 2, 0, 0.1,
     .group = "Off the ground"},
    {"colour", AT(colour), PARAMETER_POINT, "auto", "Of sand or mud, linear", QUANTITY_NONE, 0, 1, 0, 1,
     .form = "R,G,B", .group = "Look"},
};

// These three are in the order of the choices.
static const Preset presets[] = {
    {"snow", "It packs under a foot, and stands in steep walls", {{NULL}}},
    {"powder",
     "Cold snow that is kicked about, and runs back into a print",
     {{"compression", "0.75"},
      {"wall-slope", "58deg"},
      {"repose", "34deg"},
      {"roughness", "0.35"},
      {"cling", "0.3mm"},
      {"spray", "0.4"}}},
    {"sand",
     "Soft prints with a low rim",
     {{"compression", "0.5"},
      {"wall-slope", "38deg"},
      {"repose", "30deg"},
      {"roughness", "0.2"},
      {"slumping-time", "0.01s"},
      {"cling", "0.1mm"},
      {"cling-time", "0.2s"},
      {"spray", "0.06"}}},
    {"mud",
     "Sharp prints with a high rim, and dirty feet",
     {{"compression", "0.2"},
      {"wall-slope", "80deg"},
      {"repose", "42deg"},
      {"roughness", "0.45"},
      {"slumping-time", "0.03s"},
      {"cling", "2.5mm"},
      {"cling-time", "3s"},
      {"spray", "0.02"}}},
};
static const struct Stuff {
    GroundKind kind;
    Matter unit;
    Vec3 colour;
    float depth; // over the height of what moves
} stuffs[] = {{GROUND_SNOW, {200}, {0}, 0.1f},
              {GROUND_SNOW, {100}, {0}, 0.1f},
              {GROUND_SAND, {.mineral = 1590, .volume = 1}, {0.5f, 0.35f, 0.19f}, 0.02f},
              {GROUND_MUD, {500, .mineral = 1300, .volume = 1}, {0.075f, 0.047f, 0.028f}, 0.03f}};

static const Preset scenes[] = {
    {"builtin:wheel", NULL, {{"duration", "0.75s"}}},
    {"builtin:plough", NULL, {{"duration", "0.8s"}, {"compression", "0.4"}}},
};

static const float CELLS[] = {75, 150, 260}; // by quality, along what moves
static const double SNOW_TEMPERATURE = -5;

typedef struct State {
    Arena arena;
    Tracker *tracker;
} State;

static Vec3 size_of_movers(const Obstacles *obstacles) {
    Vec3 size = {0};
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(obstacles); p++)
        size = box_is_empty(obstacles_part(obstacles, p).bounds)
                   ? size
                   : max3(size, box_size(obstacles_part(obstacles, p).bounds));
    return size;
}

static bool lay_ground(Context *ctx, World *world, const StageOptions *stage, TracksOptions *o, const Arena *arena) {
    const struct Stuff *stuff = &stuffs[o->preset];
    Churn *churn = &world->churn;
    if (stuff->kind != GROUND_SNOW && (world_snow(world).volume > 0 || churn->clods.points.count))
        return bad_input(
            ctx, "--preset %s: snow lies on the ground; leave the preset out, or start from the scene before the snow",
            presets[o->preset].name);
    if (stuff->kind != GROUND_SNOW && o->snowfall > 0)
        return bad_input(ctx, "--gather: is for snow; leave it out, or give such a --preset");
    if (churn->clods.points.count && !(world_snow(world).volume > 0) && !churn_return(ctx, world))
        return false;
    if (churn_exists(churn)) {
        if ((GroundKind)churn->kind != stuff->kind)
            return bad_input(ctx, "--preset: the ground is of another kind; give --preset %s again",
                             churn->kind == GROUND_SAND  ? "sand"
                             : churn->kind == GROUND_MUD ? "mud"
                                                         : "snow");
        return isnan(o->depth) ||
               bad_input(ctx, "--depth: the ground has been churned already, and keeps its depth; leave it out");
    }
    if (isnan(o->depth) && (stuff->kind != GROUND_SNOW || !(world_snow(world).volume > 0))) {
        float height = size_of_movers(arena->obstacles).z;
        o->depth = fmax(stuff->depth * (height > 0 ? height : 1), 0.001);
    }
    if (stuff->kind == GROUND_SNOW) {
        if (!isnan(o->depth) &&
            !arena_lay_snow(ctx, world, stage, arena, o->depth, stuff->unit.water, SNOW_TEMPERATURE))
            return false;
        arena_start_churn(world, stuff->unit.water, SNOW_TEMPERATURE);
        return true;
    }
    Vec3 size = box_size(arena->scenery.bounds);
    if (!(size.x > 0 && size.y > 0))
        return bad_input(ctx, "--preset %s: nothing that stands still can bear it; add --ground",
                         presets[o->preset].name);
    *churn = (Churn){stuff->unit, stuff->kind, .region = box_empty(), .colour = stuff->colour};
    if (!spread_lay(ctx, arena->scenery.rays, arena->scenery.bounds, (float)o->depth, &churn->spread))
        return false;
    world->ledger.in = matter_sum(world->ledger.in, churn_total(churn));
    return true;
}

// The snow on moving objects becomes crumbs, which their tufts then take.
static bool begin(Context *ctx, World *world, const StageOptions *stage, TracksOptions *o, const Arena *arena) {
    Churn *churn = &world->churn;
    if (!lay_ground(ctx, world, stage, o, arena))
        return false;
    if (churn->kind == GROUND_SNOW && !isnan(o->colour[0]))
        return bad_input(ctx, "--colour: is for sand and mud; leave it out, or give such a --preset");
    if (!isnan(o->colour[0]))
        churn->colour = vec3((float)o->colour[0], (float)o->colour[1], (float)o->colour[2]);
    if (!arena_set_cell(
            ctx, world, stage,
            maxf(largest3(size_of_movers(arena->obstacles)) / CELLS[stage->quality], world_cover_depth(world) / 100)))
        return false;
    Burdens burdens = {0};
    bool ok = arena_unload(ctx, world, arena, churn->plots.cell, &burdens);
    for (size_t b = 0; ok && b < burdens.count; b++)
        ok = ARRAY_PUSH(
            ctx, &churn->litter.crumbs,
            (Crumb){burdens.items[b].volume, burdens.items[b].foot, {0, 0, -1e-3f}, churn->litter.next_id++});
    ARRAY_FREE(&burdens);
    churn->account = (SnowAccount){0};
    return ok;
}

static bool open_tracks(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    TracksOptions *o = values;
    Churn *churn = &world->churn;
    State *state = *opened = NEW(ctx, State, 1);
    Arena *arena = state ? &state->arena : NULL;
    if (!state || !arena_open(ctx, world, stage, arena) || (!stage->resumed && !begin(ctx, world, stage, o, arena)) ||
        !lying_open(ctx, world, arena->scenery.rays, stage->quality, &arena->lying))
        return false;
    stage->spacing = churn->plots.cell;
    arena_expect_columns(ctx, world, stage, arena, 2 * churn->plots.cell);
    GroundLaw law = {(float)o->compression,
                     (float)tan(o->wall * DEGREE),
                     (float)tan(fmin(o->repose, o->wall) * DEGREE),
                     (float)o->roughness,
                     (float)o->slumping_time,
                     (float)o->cling,
                     (float)o->cling_time,
                     (float)o->spray,
                     (float)(o->snowfall / fmax(stage->timing->duration, 1e-9))};
    return (state->tracker = tracker_open(ctx, &law, &arena->lying.ground, &churn->litter, arena->obstacles)) &&
           (stage->resumed || (arena_drop_points(ctx, world, &arena->lying.ground) &&
                               tracker_sow_tufts(ctx, state->tracker, 2 * churn->plots.cell)));
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    TrackAccount account = {0};
    bool ok = tracker_advance(ctx, state->tracker, (double)step->index * step->seconds, step->seconds, &account);
    world->ledger.in = matter_sum(world->ledger.in, matter_scaled(world->churn.unit, account.fallen));
    world->ledger.out = matter_sum(world->ledger.out, matter_scaled(world->churn.unit, account.lost));
    world->churn.account.steps += account.steps;
    return ok && arena_check_memory(ctx, world, 0, (double)(step->index + 1) * step->seconds);
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Churn *churn = &world->churn;
    double area = (double)churn->plots.cell * churn->plots.cell, trodden = 0, deepest = 0, highest = 0, carried = 0;
    for (const Post *post = churn->plots.posts.items; post < churn->plots.posts.items + churn->plots.posts.count;
         post++) {
        trodden += post->top < post->rest - 0.1f * (post->rest - post->floor) ? area : 0;
        deepest = fmax(deepest, post->rest - post->top), highest = fmax(highest, post->top - post->rest);
    }
    for (size_t i = 0; i < churn->litter.tufts.count; i++)
        carried += churn->litter.tufts.items[i].volume;
    outcome->method = "sumner";
    outcome_add(outcome, "trodden_m2", trodden);
    outcome_add(outcome, "deepest_print_m", deepest);
    outcome_add(outcome, "highest_rim_m", highest);
    outcome_add(outcome, "carried_kg", carried * (churn->unit.water + churn->unit.mineral));
    outcome_add(outcome, "crumbs", (double)churn->litter.crumbs.count);
    outcome_add(outcome, "columns", (double)churn->plots.posts.count);
    outcome_add(outcome, "solver_steps", (double)churn->account.steps);
    if (obstacles_part_count(state->arena.obstacles) == 1)
        context_warn(ctx, "nothing moves, so nothing leaves a track; give an animated model, a --path or --dynamic");
    else if (trodden == 0)
        context_warn(ctx,
                     "nothing that moves reached the ground's cover; check the height of the --path, or raise --depth");
}

static void close_tracks(void *opened) {
    State *state = opened;
    tracker_close(state->tracker);
    arena_close(&state->arena);
    free(state);
}

static const Process process = {4, INFINITY, NULL, open_tracks, advance, report, close_tracks, .is_brief = true};

const Effect tracks_effect = {
    .name = "tracks",
    .summary = "Footprints, tyre tracks and trails in snow, sand or mud",
    .example = "tracks builtin:wheel --preset mud -o tracks.glb -o tracks.png",
    .scene = "builtin:wheel",
    .parameters = {"Tracks", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(TracksOptions),
    .presets = presets,
    .preset_count = COUNT_OF(presets),
    .scene_presets = scenes,
    .scene_preset_count = COUNT_OF(scenes),
    .reads = (const char *const[]){"snow_depth", "churn", NULL},
    .writes = (const char *const[]){"churn", "tracks", NULL},
    .process = &process,
};
