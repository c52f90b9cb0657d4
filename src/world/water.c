// Laying out the world's run-off, and handing water between it, the sky and the snow.
#include "world/water.h"

#include "compute/parallel.h"
#include "solvers/runoff/shelter.h"
#include "world/contacts.h"
#include "world/coverings.h"
#include "world/selection.h"

enum { CHUNK = 8192 };
static const double MOST_WORK = 2.5e8; // surfels times steps, at normal quality

struct Water {
    WaterOptions options;
    Shelter shelter;
    float *selected; // by surfel, or NULL
    Contacts contacts;
    Pool pool;
    float *snow_cover, *snow_depth;   // by surfel
    float *place_cover, *place_depth; // by place
    Matter *sums;                     // by chunk
};

WaterOptions water_usual_options(void) {
    return (WaterOptions){
        {.absorbency = 1, .infiltration = 3.0f / HOUR, .drying = 1, .exposure = 1}, 0.12, 0.003, false, 1};
}

static bool open_skin(Context *ctx, World *world, StageOptions stage, const WaterOptions *options) {
    double usual = (double)(100000 << 2 * stage.quality);
    double budget = fmax(options->detail * usual * fmin(MOST_WORK / 4e5 / (double)(stage.span.steps + 1), 1), 4000);
    if (options->shown)
        stage.only = options->shown->only, stage.keep_clear = options->shown->keep_clear;
    return skin_lay(ctx, world, &stage, (SkinOrder){(size_t)budget, &stage.timing->material, true, options->shown});
}

// Icicles and the lids of ponds are tied to the drainage, which then has to stay.
static bool open_runoff(Context *ctx, World *world, const StageOptions *stage, const WaterOptions *options) {
    Coat *coat = &world->coat;
    Runoff *runoff = &coat->runoff;
    Unevenness relief = {&coat->skin.weathering.grain, (float)options->meander, (float)options->unevenness,
                         coat->skin.spacing};
    bool differs = options->shapes && !stage->resumed &&
                   (relief.meander != runoff->meander || relief.unevenness != runoff->unevenness);
    bool tied = coat->icicles.list.count > 0;
    for (size_t b = 0; differs && b < runoff->drainage.beds.count; b++) {
        uint32_t s = runoff->drainage.beds.items[b];
        tied |= runoff_is_bed(runoff, s) && runoff->wettings[s].ice > 0;
    }
    if (differs && tied &&
        (climate_states(&world->climate, "meander") || climate_states(&world->climate, "unevenness")))
        context_warn(ctx, "--meander and --unevenness: water keeps its ways, since ice has grown on them");
    return (runoff->wettings && (!differs || tied)) || (context_progress(ctx, "finding where water runs", 0.3) &&
                                                        runoff_open(ctx, world->rays, &coat->skin, relief, runoff));
}

static bool join_selections(Context *ctx, const World *world, const StageOptions *const *stages, size_t count,
                            Water *water) {
    for (size_t k = 0; k < count; k++) {
        float *weights;
        if (!selection_weigh(ctx, world, stages[k], stages[k] == water->options.shown, &weights))
            return false;
        for (size_t s = 0; weights && water->selected && s < world->coat.skin.surfels.list.count; s++)
            weights[s] = maxf(weights[s], water->selected[s]);
        free(water->selected);
        if (!(water->selected = weights))
            break;
    }
    water->shelter.selected = water->selected;
    return true;
}

Water *water_open(Context *ctx, World *world, const StageOptions *const *stages, size_t count,
                  const WaterOptions *options) {
    Water *water = NEW(ctx, Water, 1);
    if (!water)
        return NULL;
    *water = (Water){*options, .pool = {ctx}};
    Coat *coat = &world->coat;
    bool ok =
        ((!coat->runoff.wettings && options->detail == 0) ||
         (world_index(ctx, world) && open_skin(ctx, world, *stages[0], options) &&
          open_runoff(ctx, world, stages[0], options) && shelter_open(ctx, world->rays, &coat->skin, &water->shelter) &&
          join_selections(ctx, world, stages, count, water)));
    water->shelter.wind = &world->wind;
    coat->skin.weathering.wetted |= options->shown != NULL;
    coat->runoff.absorbency = options->law.absorbency;
    coat->runoff.dirty |= options->law.dirt > 0 || coat->skin.weathering.years > 0;
    if (!ok)
        water_free(water);
    return ok ? water : NULL;
}

static size_t surfel_count(const World *world) {
    return world->coat.runoff.wettings ? world->coat.skin.surfels.list.count : 0;
}

bool water_meet_snow(Context *ctx, World *world, Water *water) {
    Coat *coat = &world->coat;
    if (!coat->loose && !surfel_count(world) && water->options.rains_on_land) { // its meltwater just drains away
        for (Field *field = world->fields.items; field < world->fields.items + world->fields.count; field++) {
            for (size_t i = 0; field->liquid && i < grid_cells(&field->terrain->grid); i++)
                world->ledger.out = matter_sum(world->ledger.out, field->liquid[i]);
            free(field->liquid);
            field->liquid = NULL;
        }
        return true;
    }
    if (coat->loose && !coat->liquid)
        coat->liquid = NEW(ctx, Matter, coat->sites.list.count);
    for (size_t f = 0; f < world->fields.count; f++) {
        Field *field = &world->fields.items[f];
        if (field->loose && !field->liquid)
            field->liquid = NEW(ctx, Matter, grid_cells(&field->terrain->grid));
    }
    if (!context_running(ctx) || !contacts_find(ctx, world, &water->contacts))
        return false;
    size_t surfels = surfel_count(world), places = water->contacts.count;
    water->sums = POOL_NEW(&water->pool, Matter, (surfels + places) / CHUNK + 1);
    if (places) {
        water->snow_cover = POOL_NEW(&water->pool, float, surfels);
        water->snow_depth = POOL_NEW(&water->pool, float, surfels);
        water->place_cover = POOL_NEW(&water->pool, float, places);
        water->place_depth = POOL_NEW(&water->pool, float, places);
    }
    return !water->pool.failed;
}

static void see_snow(Context *ctx, const World *world, Water *water) {
    const Contacts *contacts = &water->contacts;
    for (size_t k = 0; k < contacts->stores.count; k++) {
        const Places *places = &contacts->stores.items[k];
        PARALLEL_FOR(ctx, CHUNK)
        for (size_t i = 0; i < places->count; i++) {
            float depth = water->place_depth[places->first + i] =
                (float)(places->loose[i].volume / place_area(places, i));
            water->place_cover[places->first + i] = depth > 0 ? minf(places->cover[i], 1) : 0;
        }
    }
    PARALLEL_FOR(ctx, CHUNK)
    for (size_t s = 0; s < (contacts->count ? surfel_count(world) : 0); s++) {
        float cover = 0, depth = 0;
        FOR_CONTACTS (contacts->of_surfel, c, s) {
            cover += c->share * water->place_cover[c->other];
            depth += c->share * water->place_depth[c->other];
        }
        water->snow_cover[s] = minf(cover, 1), water->snow_depth[s] = depth;
    }
}

static Matter rain_of(const Step *step, double area) {
    double mass = step->forcing.rainfall * step->seconds * area;
    return (Matter){mass, mass * WATER_HEAT_CAPACITY * step->forcing.temperature, .volume = mass / WATER_DENSITY};
}

static void count_rain(World *world, const Water *water, size_t elements) {
    for (size_t chunk = 0; chunk * CHUNK < elements; chunk++)
        world->ledger.in = matter_sum(world->ledger.in, water->sums[chunk]);
}

// Snow catches what the surface under it would. Without surfels, it is taken to lie in the open.
static void rain_on_snow(Context *ctx, World *world, Water *water, const Places *places, const Step *step,
                         const float *catches) {
    const Surfel *surfels = world->coat.skin.surfels.list.items;
    PARALLEL_FOR(ctx, 1)
    for (size_t first = 0; first < places->count; first += CHUNK) {
        Matter sum = {0};
        for (size_t i = first; i < places->count && i < first + CHUNK; i++) {
            float caught = !catches;
            FOR_CONTACTS (water->contacts.of_place, c, places->first + i)
                caught += catches ? c->share * catches[c->other] / maxf(surfels[c->other].normal.z, 0.3f) : 0;
            Matter rain = rain_of(step, caught * water->place_cover[places->first + i] * place_area(places, i));
            places->liquid[i] = matter_sum(places->liquid[i], rain);
            sum = matter_sum(sum, rain);
        }
        water->sums[first / CHUNK] = sum;
    }
    count_rain(world, water, places->count);
}

// Water that comes to the surfels brings dirt, which stands for what it has washed from the air, the snow and the roof.
static Matter wet(World *world, const Water *water, size_t s, Matter liquid) {
    Matter dirt = {.mineral = water->options.law.dirt * liquid.water};
    runoff_put(&world->coat.runoff, &world->coat.skin, s, matter_sum(liquid, dirt), 0);
    return dirt;
}

bool water_land(Context *ctx, World *world, Water *water, const Step *step) {
    if (!(step->forcing.rainfall > 0))
        return true;
    size_t count = surfel_count(world);
    const float *catches = count ? shelter_rain(ctx, &water->shelter, &step->forcing) : NULL;
    if (count && !catches)
        return false;
    see_snow(ctx, world, water);
    for (size_t k = 0; k < water->contacts.stores.count; k++)
        if (!(water->contacts.stores.items[k].field && water->options.rains_on_land))
            rain_on_snow(ctx, world, water, &water->contacts.stores.items[k], step, catches);
    PARALLEL_FOR(ctx, 1)
    for (size_t first = 0; first < count; first += CHUNK) {
        Matter sum = {0};
        for (size_t s = first; s < count && s < first + CHUNK; s++) {
            float bare = water->snow_cover ? 1 - water->snow_cover[s] : 1;
            Matter rain = rain_of(step, catches[s] * bare * world->coat.skin.surfels.list.items[s].area);
            if (rain.water > 0)
                sum = matter_sum(sum, matter_sum(rain, wet(world, water, s, rain)));
        }
        water->sums[first / CHUNK] = sum;
    }
    count_rain(world, water, count);
    return true;
}

static void take_from_snow(World *world, const Water *water, const Places *places) {
    enum { LEAD = 16 };
    const ContactLists *lists = &water->contacts.of_place;
    for (size_t i = 0; i < places->count; i++) {
        Matter liquid = places->liquid[i];
        if (liquid.water == 0 && liquid.enthalpy == 0)
            continue;
        if (i + LEAD < places->count) // the surfels under places that follow each other lie far apart
            FOR_CONTACTS (*lists, c, places->first + i + LEAD)
                __builtin_prefetch(&world->coat.runoff.wettings[c->other], 1);
        double left = 1; // the last contact takes what rounding leaves
        FOR_CONTACTS (*lists, c, places->first + i) {
            double share = c + 1 == lists->items + lists->first[places->first + i + 1] ? left : fmin(c->share, left);
            if (selection_at(water->selected, c->other) > 0)
                world->ledger.in.mineral += wet(world, water, c->other, matter_scaled(liquid, share)).mineral;
            else
                world->ledger.out = matter_sum(world->ledger.out, matter_scaled(liquid, share));
            left -= share;
        }
        world->ledger.out = matter_sum(world->ledger.out, matter_scaled(liquid, left));
        places->liquid[i] = (Matter){0};
    }
}

// Drips that land on snow soak into it, and leave their load on the surface under it.
static Matter drip_on_snow(const Water *water, size_t s, Matter drip) {
    const Contacts *contacts = &water->contacts;
    Matter clean = {drip.water, drip.enthalpy, .volume = drip.volume};
    FOR_CONTACTS (contacts->of_surfel, c, s) {
        const Places *places = contacts_store_of(contacts, c->other);
        double share = 0.999 * c->share * water->place_cover[c->other];
        Matter *liquid = &places->liquid[c->other - places->first];
        *liquid = matter_sum(*liquid, matter_scaled(clean, share));
        drip = matter_sum(drip, matter_scaled(clean, -share));
    }
    return drip;
}

static void let_drips_fall(World *world, const Water *water) {
    Runoff *runoff = &world->coat.runoff;
    for (size_t d = 0; d < runoff->drainage.drips.count; d++) {
        Matter drip = runoff->dripping[d];
        if (drip.water == 0 && drip.enthalpy == 0 && drip.mineral == 0 && drip.solute == 0)
            continue;
        uint32_t target = runoff->drainage.drips.items[d].target;
        if (target == NO_INDEX || selection_at(water->selected, target) == 0)
            world->ledger.out = matter_sum(world->ledger.out, drip);
        else
            runoff_put(runoff, &world->coat.skin, target, drip_on_snow(water, target, drip), runoff->coppers[d]);
        runoff->dripping[d] = (Matter){0};
        runoff->coppers[d] = 0;
    }
}

bool water_run(Context *ctx, World *world, Water *water, const Step *step) {
    for (size_t k = 0; k < water->contacts.stores.count; k++)
        take_from_snow(world, water, &water->contacts.stores.items[k]);
    if (!surfel_count(world))
        return true;
    see_snow(ctx, world, water);
    let_drips_fall(world, water);
    RunoffStep running = {&step->forcing,    step->seconds,     water->options.law, NULL,
                          water->snow_cover, water->snow_depth, water->selected};
    if (step->forcing.direct > 0 && !(running.sunshine = shelter_sun(ctx, &water->shelter, &step->forcing)))
        return false;
    return runoff_advance(ctx, &world->coat.runoff, &world->coat.skin, &running, &world->ledger);
}

void water_free(Water *water) {
    if (!water)
        return;
    shelter_free(&water->shelter);
    contacts_free(&water->contacts);
    free(water->selected);
    pool_free(&water->pool);
    free(water);
}
