// Choosing the sites for a snowfall.
#include "geometry/sites/links.h"
#include "geometry/sites/refine.h"
#include "solvers/cover/fallen.h"

// In depths: the step that snow buries, the headroom that it fills, and the relief that it ignores.
static const float STEP_HEIGHT = 1.4f, CLEARANCE = 0.75f, FLATNESS = 0.05f;

enum { NEAR = 5, EVERYWHERE = 32 }; // levels

// How flat sites start: at `base` within `near` levels of it, and beyond that growing with the
// stretch of featureless ground that the survey found them in.
typedef struct Grading {
    int base, near;
    const WindField *wake; // if given, outside its wake `near` is NEAR
} Grading;

static bool is_in_wake(const WindField *field, const Sites *sites, const Site *site) {
    Vec3 place = to_wind_frame(field->grid.downwind, site->position);
    return boxes_meet(box_padded(wind_wake(field->focus), 0.5f * site_size(sites, site)), (Box){place, place});
}

static int start_level(const Launch *launch, const Sites *sites, const Site *site, Grading grading) {
    enum { FAR_PARTS = 3 };
    if (grading.wake && !is_in_wake(grading.wake, sites, site))
        grading.near = NEAR;
    int level = site->widest <= grading.base + grading.near ? grading.base : site->widest - FAR_PARTS;
    level -= (int)floorf(log2f(focus_weight(&launch->focus, site->position, site->anchor.instance)) + 0.5f);
    return level < site->cell.level ? level : site->cell.level;
}

static double sites_added_by(const Launch *launch, const Sites *sites, Grading grading) {
    double count = 0;
    for (size_t i = 0; i < sites->list.count; i++) {
        const Site *site = &sites->list.items[i];
        count += site->kind == SITE_FLAT
                     ? ldexp(1, 2 * (site->cell.level - start_level(launch, sites, site, grading))) - 1
                     : 0;
    }
    return count;
}

// The finest grading that adds no more than `room` sites, if that is finer than the usual one.
static Grading grade_evenly(const Launch *launch, const Sites *sites, Grading usual, const WindField *wake,
                            double room) {
    for (int base = LEVEL_BUMPY; base <= usual.base + 1; base++)
        if (sites_added_by(launch, sites, (Grading){base, EVERYWHERE, wake}) <= room)
            return base > usual.base && usual.near == EVERYWHERE ? usual : (Grading){base, EVERYWHERE, wake};
    for (int base = LEVEL_BUMPY; base < usual.base; base++)
        if (sites_added_by(launch, sites, (Grading){base, NEAR}) <= room)
            return (Grading){base, NEAR};
    return usual;
}

static bool split_planes(Context *ctx, const Snowfall *snowfall, Sites *sites) {
    const Launch *launch = &snowfall->launch;
    Grading grading = {LEVEL_BUMPY, EVERYWHERE};
    while (cell_size(sites, grading.base + 1) < 2.2f * launch->patch)
        grading.base++;
    // Modest ground is covered evenly, and so is any that a picture paints.
    double budget = (double)launch->most_sites, room = fmax(0.75 * budget - (double)sites->list.count, budget / 8);
    bool painted = launch->mask.picture.image || launch->flight.supply.image;
    if (!painted && sites_added_by(launch, sites, grading) > budget / 10)
        grading.near = NEAR;
    while (grading.base < EVERYWHERE && sites_added_by(launch, sites, grading) > room)
        grading.base++;
    if (snowfall->even_sites)
        grading = grade_evenly(launch, sites, grading, snowfall->wake,
                               fmin((double)snowfall->even_sites,
                                    fmax(budget - (double)sites->list.count, 0) + (double)snowfall->extra_sites));
    uint8_t *levels = NEW(ctx, uint8_t, sites->list.count);
    if (!levels)
        return false;
    for (size_t i = 0; i < sites->list.count; i++) {
        Site *site = &sites->list.items[i];
        levels[i] = (uint8_t)start_level(launch, sites, site, grading);
        site->widest = (uint8_t)(levels[i] + !snowfall->even_sites);
    }
    bool ok = sites_split(ctx, sites, launch->flight.scene, levels);
    free(levels);
    return ok;
}

static bool expose(Context *ctx, Snowfall *snowfall, Sites *sites, bool may_split) {
    snowfall->launch.may_split = may_split;
    return snowfall->method == EXPOSURE_FLAKES ? launch_flakes(ctx, sites, &snowfall->launch)
                                               : height_spans_mark(ctx, sites, &snowfall->launch);
}

static bool survey_at(Context *ctx, const Snowfall *snowfall, float spacing, Sites *sites, Survey *survey) {
    const Launch *launch = &snowfall->launch;
    // Snow far thinner than the sites are apart cannot tell their small steps from roughness.
    float scale = maxf(snowfall->law.depth, 2 * spacing);
    sites->list.count = 0;
    sites->unit = spacing / (1 << LEVEL_OUTLINE);
    sites->step_height = STEP_HEIGHT * scale;
    sites->clearance = CLEARANCE * scale;
    sites->pinhole = maxf(4 * snowfall->bridge, 9 * spacing);
    // Faces that can hold nothing are better off as walls, but grains cling to moderate ones anyway.
    sites->steepest =
        cosf(clampf(snowfall->law.repose + snowfall->law.repose_spread, 66 * (float)DEGREE, 80 * (float)DEGREE));
    *survey = (Survey){FLATNESS * scale, launch->most_sites * 2 / 3, launch->focus, snowfall->even_sites > 0};
    return sites_survey(ctx, sites, snowfall->scene, launch->flight.scene, survey);
}

// Few sites are added after this.
static bool lay_out(Context *ctx, Snowfall *snowfall, Sites *sites, int *shortfall) {
    Launch *launch = &snowfall->launch;
    const Rays *rays = launch->flight.scene;
    Survey survey;
    if (!context_progress(ctx, "laying sites", 0) || !survey_at(ctx, snowfall, snowfall->spacing, sites, &survey))
        return false;
    if (survey.shortfall && snowfall->spacing_is_required && !survey.hurried)
        return bad_input(
            ctx, "--spacing %g: needs more than the %zu sites that fit; give --spacing %.3g or more, or leave it out",
            snowfall->spacing, launch->most_sites, ldexp(1.01 * snowfall->spacing, survey.shortfall));
    // Thin snow spends the budget on layers closer together than its sites can be. Starting coarser ends finer.
    int coarser = survey.shortfall - 1;
    if (coarser > 0 && ldexpf(snowfall->spacing, coarser) > snowfall->law.depth && !survey.hurried) {
        snowfall->spacing = ldexpf(snowfall->spacing, coarser);
        if (!survey_at(ctx, snowfall, snowfall->spacing, sites, &survey))
            return false;
    }
    *shortfall = survey.shortfall;
    snowfall->hurried = survey.hurried;
    launch->patch = maxf(launch->patch, 1.5f * cell_size(sites, LEVEL_OUTLINE + survey.shortfall));
    return context_progress(ctx, "refining sites", 0.15) && split_planes(ctx, snowfall, sites) &&
           sites_balance(ctx, sites, rays);
}

bool fallen_snow_lay_sites(Context *ctx, Snowfall *snowfall, Sites *sites, int *shortfall) {
    const Rays *rays = snowfall->launch.flight.scene;
    return lay_out(ctx, snowfall, sites, shortfall) &&
           (!snowfall->are_laid_out || snowfall->are_laid_out(ctx, snowfall->user)) &&
           context_progress(ctx, "finding shelter", 0.2) && expose(ctx, snowfall, sites, true) &&
           context_progress(ctx, "bridging gaps", 0.45) && sites_balance(ctx, sites, rays) &&
           sites_bridge(ctx, sites, rays, LEVEL_OUTLINE + *shortfall, snowfall->bridge) &&
           expose(ctx, snowfall, sites, false) && context_progress(ctx, "linking sites", 0.5) &&
           sites_link(ctx, sites, rays);
}
