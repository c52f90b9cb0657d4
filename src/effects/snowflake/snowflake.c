// The `snowflake` effect: its parameters, and growing its crystals.
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "compute/parallel.h"
#include "effects/snowflake/parts.h"
#include "materials/flakes.h"

#define AT(field) offsetof(SnowflakeOptions, field)
static const Parameter parameters[] = {
    {"preset", AT(preset), PARAMETER_CHOICE, "dendrite",
     "The air in which one of the usual forms grows; other options override it",
     .choices = (const char *const[]){"dendrite", "fern", "sectored", "plate", "column", "needle", NULL}},
    {"method", AT(method), PARAMETER_CHOICE, "crystal", "One crystal, or a flake of many that have stuck together",
     .choices = (const char *const[]){"crystal", "aggregate", NULL}},
    {"temperature", AT(temperature), PARAMETER_NUMBER, "-15C", "Of the cloud. Over -1C, an aggregate is wet",
     QUANTITY_TEMPERATURE, -40, 0, -30, 0},
    {"humidity", AT(humidity), PARAMETER_NUMBER, "auto",
     "Of the cloud, over liquid water; the more, the more it branches. By default what the preset needs", QUANTITY_NONE,
     0.68, 1.15, 0.85, 1.05},
    {"history", AT(history), PARAMETER_GLOBS, NULL,
     "The air at each stage of its growth, in place of those two; give it once for each stage",
     .form = "TEMPERATURE,HUMIDITY"},
    {"gusts", AT(gusts), PARAMETER_NUMBER, "0.6",
     "How much the vapour wavers on its way, which makes each crystal different", QUANTITY_NONE, 0, 1, 0, 1},
    {"count", AT(count), PARAMETER_INTEGER, "auto", "How many flakes; by default 1 in a grid, else 24", QUANTITY_NONE,
     1, 1024, 1, 64, .group = "Layout"},
    {"chart", AT(chart), PARAMETER_FLAG, "false",
     "Grow 32: from -2C on the left to -30C, and from damp air at the top to dry", .group = "Layout"},
    {"layout", AT(layout), PARAMETER_CHOICE, "strewn", "Whether they lie on the scene, or in a grid over it",
     .choices = (const char *const[]){"strewn", "grid", NULL}, .group = "Layout"},
    {"size", AT(size), PARAMETER_NUMBER, "auto", "The width at which a flake is shown; by default what suits the scene",
     QUANTITY_LENGTH, 0.001, 1000, 0.003, 1, .group = "Layout"},
};

// In the order of the choices above. Each has this share of the excess of vapour in a cloud of droplets.
static const Preset presets[] = {
    {"dendrite", "A star with side branches", {{NULL}}},
    {"fern", "A star with crowded, feathery branches", {{"gusts", "0.25"}}},
    {"sectored", "Broad arms with ridges", {{"temperature", "-13C"}, {"gusts", "0.4"}}},
    {"plate", "A hexagon with ribs", {{"temperature", "-12C"}}},
    {"column", "A prism with hollow ends", {{"temperature", "-7.5C"}}},
    {"needle", "A long, thin column", {{"temperature", "-5C"}}},
};
static const double SUPPLIES[] = {0.8, 1.3, 0.5, 0.22, 0.6, 1.1};

static const Preset scenes[] = {{"builtin:lightbox",
                                 NULL,
                                 {{"layout", "grid"},
                                  {"added-only", "true"},
                                  {"fov", "4deg"},
                                  {"exposure", "2.2"},
                                  {"sky", "plain"},
                                  {"sky-colour", "0.15,0.2,0.3"}}}};

static const int RADII[] = {[QUALITY_DRAFT] = 90, [QUALITY_NORMAL] = 220, [QUALITY_FINAL] = 400};
static const double BYTES_PER_CELL = 640; // of a plate's twelfth, most of them for its triangles
enum { MOST_STAGES = 16, MOST_KINDS = 32, AGGREGATE_KINDS = 5 };

// So near the melting point, air is still given a little more than ice needs.
static CloudAir air_with(double temperature, double supply) {
    double least = cloud_least_humidity(temperature);
    return (CloudAir){temperature, least + supply * fmax(1 - least, 0.025)};
}

static bool check_air(Context *ctx, const char *option, CloudAir air) {
    return cloud_excess(air) > 0 ||
           bad_input(ctx, "--%s: at %.4g C, ice dries away in a humidity of %.4g%%; give over %.1f%%", option,
                     air.temperature, 100 * air.humidity, 100 * cloud_least_humidity(air.temperature) + 0.05);
}

static bool read_stage(Context *ctx, const char *given, CloudAir *air) {
    const char *comma = strchr(given, ',');
    char temperature[64];
    if (!comma || comma - given >= (ptrdiff_t)sizeof temperature)
        return bad_input(ctx, "--history '%s': give a temperature and a humidity, like -15C,100%%", given);
    snprintf(temperature, sizeof temperature, "%.*s", (int)(comma - given), given);
    return quantity_parse(ctx, "history", temperature, QUANTITY_TEMPERATURE, &air->temperature) &&
           quantity_parse(ctx, "history", comma + 1, QUANTITY_NONE, &air->humidity) &&
           ((air->temperature >= -40 && air->temperature <= 0 && air->humidity <= 1.15) ||
            bad_input(ctx, "--history '%s': give -40C to 0C, and a humidity of up to 115%%", given)) &&
           check_air(ctx, "history", *air);
}

static bool read_history(Context *ctx, const World *world, SnowflakeOptions *o, CloudAir history[MOST_STAGES]) {
    bool states_air = climate_states(&world->climate, "preset") || climate_states(&world->climate, "temperature") ||
                      !isnan(o->humidity);
    if (o->chart && (states_air || o->history.count || !isnan(o->count)))
        return bad_input(ctx, "--chart: sets the air and the count itself; leave those out");
    if (o->history.count && states_air)
        return bad_input(ctx, "--history: takes the place of --preset, --temperature and --humidity; leave those out");
    if (o->history.count > MOST_STAGES)
        return bad_input(ctx, "--history: has %zu stages; give %d at most", o->history.count, MOST_STAGES);
    for (size_t k = 0; k < o->history.count; k++)
        if (!read_stage(ctx, o->history.items[k], &history[k]))
            return false;
    if (o->history.count)
        return true;
    o->humidity = isnan(o->humidity) ? air_with(o->temperature, SUPPLIES[o->preset]).humidity : o->humidity;
    history[0] = (CloudAir){o->temperature, o->humidity};
    return check_air(ctx, "humidity", history[0]);
}

static bool grow_crystals(Context *ctx, const SnowflakeOptions *o, Upbringing shared, size_t kinds, Snowflakes *store) {
    static const double temperatures[CHART_COLUMNS] = {-2, -5, -8, -12, -15, -18, -21, -30},
                        supplies[CHART_ROWS] = {1.3, 0.85, 0.5, 0.15};
    if (!ARRAY_RESERVE(ctx, &store->crystals, kinds))
        return false;
    memset(store->crystals.items, 0, kinds * sizeof(Crystal));
    store->crystals.count = kinds;
    PARALLEL_FOR(ctx, 1)
    for (size_t k = 0; k < kinds; k++) {
        CloudAir charted = air_with(temperatures[k % CHART_COLUMNS], supplies[k / CHART_COLUMNS % CHART_ROWS]);
        Upbringing own = shared;
        own.key = random_key(ctx->seed, k), own.history = o->chart ? &charted : shared.history;
        if (context_running(ctx))
            crystal_grow(ctx, &own, &store->crystals.items[k]);
    }
    return context_running(ctx);
}

// Growing takes next to no memory, and decides how large the plates are.
static bool check_memory(Context *ctx, const Snowflakes *store) {
    double bytes = 0;
    for (size_t k = 0; k < store->crystals.count; k++)
        bytes += BYTES_PER_CELL * (double)crystal_cells(&store->crystals.items[k]);
    context_expect(ctx, FOR_MESH, bytes);
    return bytes <= ctx->memory_limit ||
           bad_input(ctx, "--memory-limit: these crystals need %.0f MB; allow that, or lower --quality or --count",
                     ceil(bytes / 1e6));
}

// A plate faces up, and a column lies on its side.
static Member lone_member(const Snowflakes *store, uint32_t flake) {
    uint32_t kind = flake % (uint32_t)store->crystals.count;
    const Crystal *crystal = &store->crystals.items[kind];
    Vec3 axis = !crystal->prism.rings ? vec3(0, 0, 1) : unit3(vec3(0.6f, 0.8f, crystal->radius ? 0.55f : 0.12f));
    Vec3 first = crystal->prism.rings ? perpendicular3(axis) : vec3(0, 1, 0);
    float size = crystal->prism.rings && crystal->radius ? 0.72f : crystal->prism.rings ? 0.9f : 1;
    return (Member){flake, kind, {0}, {scale3(first, size), scale3(cross3(axis, first), size), scale3(axis, size)}};
}

static bool apply(Context *ctx, World *world, StageOptions *stage, void *values, Outcome *outcome) {
    SnowflakeOptions *o = values;
    Snowflakes *store = &world->snowflakes;
    CloudAir history[MOST_STAGES];
    if (!read_history(ctx, world, o, history))
        return false;
    o->count = o->chart ? CHART_COLUMNS * CHART_ROWS : !isnan(o->count) ? o->count : o->layout == LAYOUT_GRID ? 1 : 24;
    size_t count = (size_t)o->count, stages = o->history.count ? o->history.count : 1;
    double last = history[stages - 1].temperature;
    bool gathers = o->method == METHOD_AGGREGATE, is_wet = gathers && flakes_are_wet(last);
    if (gathers && o->chart)
        return bad_input(ctx, "--chart: shows single crystals; leave out --method aggregate");
    if (is_wet) // its crystals grew higher up, and are melting
        history[0] = air_with(-15, 0.8), stages = 1;
    int radius = RADII[stage->quality] / (gathers || count > 9 ? 2 : 1);
    world->ledger.out = matter_sum(world->ledger.out, snowflakes_total(store));
    snowflakes_free(store);
    store->temperature = (float)last;
    if (!context_progress(ctx, "growing", 0) || !snowflakes_lay_out(ctx, world, o, count) ||
        !grow_crystals(ctx, o, (Upbringing){history, stages, (float)o->gusts, is_wet ? 0.8f : 0, radius},
                       gathers              ? AGGREGATE_KINDS
                       : count < MOST_KINDS ? count
                                            : MOST_KINDS,
                       store) ||
        !check_memory(ctx, store))
        return false;
    for (uint32_t f = 0; f < count; f++)
        if (!(gathers ? snowflakes_aggregate(ctx, store, f, 0, AGGREGATE_KINDS, is_wet, random_key(ctx->seed, 100 + f))
                      : ARRAY_PUSH(ctx, &store->members, lone_member(store, f))))
            return false;
    world->ledger.in = matter_sum(world->ledger.in, snowflakes_total(store));
    outcome->method = gathers ? "aggregate" : "crystal";
    outcome_add(outcome, "flakes", (double)count);
    outcome_add(outcome, "crystals", (double)store->members.count);
    if (gathers)
        outcome_add(outcome, "true_diameter_m", flake_diameter(last));
    return true;
}

const Effect snowflake_effect = {
    .name = "snowflake",
    .summary = "Snow crystals and flakes, grown from the air's temperature and humidity",
    .example = "snowflake --preset fern --quality draft -o fern.glb -o fern.png",
    .scene = "builtin:lightbox",
    .parameters = {"Snowflake", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(SnowflakeOptions),
    .presets = presets,
    .preset_count = COUNT_OF(presets),
    .scene_presets = scenes,
    .scene_preset_count = COUNT_OF(scenes),
    .is_indoors = true,
    .reads = (const char *const[]){NULL},
    .writes = (const char *const[]){"snowflakes", NULL},
    .apply = apply,
};
