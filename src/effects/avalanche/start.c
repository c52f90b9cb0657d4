// From the user's options to an avalanche that is about to move.
#include "effects/avalanche/parts.h"
#include "world/landscape.h"
#include "world/snowfall/snowfall.h"

static const struct {
    double parcels[SLIDE_METHODS];
    double cell, most_cells; // a terrain with wider cells is cut finer, m
    int side;                // cells along a scene of meshes
} qualities[] = {[QUALITY_DRAFT] = {{2e3, 8e3, 3e3}, 16, 2e6, 96},
                 [QUALITY_NORMAL] = {{7e3, 3e4, 2.5e4}, 8, 6e6, 256},
                 [QUALITY_FINAL] = {{1e5, 2.5e5, 2e5}, 5, 2e7, 640}};

static const double BYTES_PER_CELL = 110, BYTES_PER_PARCEL = 700;

static bool refuse(Context *ctx, const World *world, bool idle, const char *name, const char *needs) {
    return !idle || !is_stated(world, name) ||
           bad_input(ctx, "--%s: has no effect without %s; add that, or leave it out", name, needs);
}

static bool check_options(Context *ctx, const World *world, const StageOptions *stage, AvalancheOptions *o) {
    bool preset = o->preset == PRESET_WET, thin = o->method == SLIDE_DEPTH_AVERAGED; // its values suit every method
    if (o->friction < 0)
        o->friction = is_stated(world, "xi") ? FRICTION_VOELLMY : FRICTION_SAMOS;
    if (o->fit && !thin)
        return bad_input(ctx, "--fit: needs --method depth-averaged; fit with that, and give the --mu that it finds");
    if (o->fit && !preset && !isnan(o->mu))
        return bad_input(ctx, "--mu: is what --fit finds; leave one of them out");
    if (o->release && !isnan(o->release_radius))
        return bad_input(ctx, "--release-radius: --release gives the slab's outline; leave one of them out");
    if (o->method == SLIDE_MPM && glacier_exists(&world->glacier))
        return bad_input(ctx, "--method mpm: would fall through the glacier; write that as .glb and give it as the "
                              "input, or choose another method");
    if (thin && (stage->bodies.dynamic.count || stage->bodies.path))
        return bad_input(ctx, "--%s: a depth-averaged flow moves no objects; add --method particles or mpm",
                         stage->bodies.path ? "path" : "dynamic");
    return refuse(ctx, world, !preset && o->friction != FRICTION_VOELLMY, "xi", "--friction voellmy") &&
           refuse(ctx, world, !preset && o->method != SLIDE_PARTICLES, "viscosity", "--method particles") &&
           refuse(ctx, world, !thin, "curvature", "--method depth-averaged") &&
           refuse(ctx, world, o->method != SLIDE_MPM, "strength", "--method mpm") &&
           refuse(ctx, world, o->method != SLIDE_MPM, "stability", "--method mpm") &&
           refuse(ctx, world, !o->forest, "forest-braking", "--forest") &&
           refuse(ctx, world, !o->powder, "lift", "--powder") &&
           refuse(ctx, world, !o->powder, "vorticity", "--powder") &&
           refuse(ctx, world, o->depth == 0 && world_snow(world).water == 0, "entrainment",
                  "snow on the path, as from --depth") &&
           refuse(ctx, world, o->depth == 0 && world_snow(world).water == 0, "erodible",
                  "snow on the path, as from --depth");
}

static bool goes_on(const World *world, const AvalancheOptions *o) {
    const Snowslide *slide = &world->slide;
    return snowslide_exists(slide) && !slide->flow.stopped && !o->release && isnan(o->release_point[0]) &&
           isnan(o->thickness) && o->depth == 0;
}

// An earlier avalanche that no lying snow could take back stays, as debris under this one.
static bool strand_earlier(Context *ctx, World *world) {
    Snowslide *slide = &world->slide;
    Matter total = snowslide_total(slide);
    Avalanche *flow = &slide->flow;
    double *stranded = NEW(ctx, double, relief_cells(&flow->relief));
    if (!stranded)
        return false;
    avalanche_spread(flow, stranded);
    Matter airborne = matter_scaled(total, total.water > 0 ? cloud_mass(&slide->cloud) / total.water : 0);
    Snowslide next = {{flow->relief, .peak_thickness = flow->peak_thickness, flow->peak_speed, stranded},
                      .carried = matter_sum(total, matter_scaled(airborne, -1))};
    world->ledger.out = matter_sum(world->ledger.out, airborne);
    flow->relief = (Relief){0}, flow->peak_thickness = flow->peak_speed = NULL;
    snowslide_free(slide);
    *slide = next;
    return true;
}

// Avalanches run over glaciers. A terrain's relief has them already.
static bool add_ice(Context *ctx, const Icefield *ice, Relief *relief) {
    float *thickness = NEW(ctx, float, relief_cells(&ice->bed));
    for (size_t c = 0; thickness && c < relief_cells(&ice->bed); c++)
        thickness[c] = (float)ice->thickness[c];
    for (size_t c = 0; thickness && c < relief_cells(relief); c++)
        relief->ground[c] += maxf(
            relief_sample_smooth(&ice->bed, thickness, relief_from_world(&ice->bed, plan(relief_point(relief, c)))), 0);
    free(thickness);
    return context_running(ctx);
}

static bool survey(Context *ctx, World *world, StageOptions *stage) {
    Avalanche *flow = &world->slide.flow;
    double spacing = world->slide.method == SLIDE_DEPTH_AVERAGED ? stage->spacing : NAN;
    if (world->fields.count && spacing > 1.4 * sqrt(world->fields.items[0].area))
        context_warn(ctx,
                     "--spacing: the flow keeps the terrain's own cells, which are finer; coarsen it with gdalwarp");
    if (isnan(spacing) && world->fields.count) {
        const Field *field = &world->fields.items[0];
        double own = sqrt(field->area),
               most = fmin(qualities[stage->quality].most_cells, 0.5 * ctx->memory_limit / BYTES_PER_CELL);
        double cuts =
            floor(fmin(own / qualities[stage->quality].cell, sqrt(most / (double)grid_cells(&field->terrain->grid))));
        spacing = own / fmax(cuts, 1);
    }
    return landscape_survey(ctx, world, spacing, qualities[stage->quality].side,
                            (CellCost){BYTES_PER_CELL, "", REACHED_CELL_BYTES}, &flow->relief) &&
           (world->fields.count || !glacier_exists(&world->glacier) ||
            add_ice(ctx, &world->glacier.ice, &flow->relief)) &&
           avalanche_open(ctx, flow);
}

static bool sow(Context *ctx, World *world, const StageOptions *stage) {
    Snowslide *slide = &world->slide;
    double count = qualities[stage->quality].parcels[slide->method];
    bool thin = slide->method == SLIDE_DEPTH_AVERAGED;
    double spacing = thin ? NAN : stage->spacing / (slide->method == SLIDE_MPM ? 2 : 1),
           volume = slide->released / slide->flow.density;
    double most = fmin(ctx->memory_limit / BYTES_PER_PARCEL, 1e8);
    if (thin && 4 * (double)slide->slab.count > most)
        return bad_input(ctx, "--release: a slab of %zu cells does not fit --memory-limit; give a smaller one",
                         slide->slab.count);
    if (volume / pow(spacing, 3) > most)
        return bad_input(ctx, "--spacing: makes %.3g points, which do not fit; give %.2gm or more",
                         volume / pow(spacing, 3), 1.1 * stage->spacing * cbrt(volume / most) / spacing);
    return thin ? avalanche_sow_layer(ctx, &slide->flow, &slide->slab, count, 2, ctx->seed)
                : avalanche_sow_volume(ctx, &slide->flow, &slide->slab, count, spacing, ctx->seed);
}

static float usual_mu(const Snowslide *slide, const AvalancheOptions *o) {
    return !isnan(o->mu)                     ? (float)o->mu
           : o->friction == FRICTION_COULOMB ? 0.45f
                                             : samos_mu(slide->released / slide->flow.density);
}

static bool release(Context *ctx, World *world, StageOptions *stage, AvalancheOptions *o) {
    Snowslide *slide = &world->slide;
    StageOptions snowing = *stage;
    snowing.spacing = NAN, snowing.later_steps = 100;
    snowing.keep_clear = stage->bodies.dynamic; // snow would not move with them
    if (!snowslide_return(ctx, world) ||
        (o->depth >= LEAST_SNOWFALL &&
         !snowfall_lay_usual(ctx, world, &snowing, world->weather, o->depth, o->density)) ||
        (snowslide_exists(slide) && !strand_earlier(ctx, world)))
        return false;
    slide->method = o->method, slide->flow.density = (float)o->density;
    if (!snowslide_exists(slide) && !survey(ctx, world, stage))
        return false;
    slide->wetness = smoothstep(280, 450, slide->flow.density);
    Mantle mantle;
    bool ok = mantle_open(ctx, world, &slide->flow.relief, &mantle) && release_slab(ctx, world, &mantle, o);
    mantle_close(&mantle);
    slide->friction = (Friction){o->friction, usual_mu(slide, o), (float)o->xi, (float)o->cohesion};
    if (ok && slide->released > 0)
        context_note(ctx, "the slab is %.2g m thick, and weighs %.4g t", o->thickness, slide->released / 1000);
    return ok && sow(ctx, world, stage) && rehearse(ctx, world, stage, o);
}

// An avalanche under way keeps its friction unless the user gives another, and all else that it started with.
static bool go_on(Context *ctx, World *world, const AvalancheOptions *o) {
    Snowslide *slide = &world->slide;
    const char *fixed = is_stated(world, "method") && o->method != slide->method                  ? "method"
                        : is_stated(world, "density") && (float)o->density != slide->flow.density ? "density"
                        : o->powder && !slide->cloud.snow                                         ? "powder"
                        : !isnan(o->release_radius)                                               ? "release-radius"
                        : o->fit                                                                  ? "fit"
                                                                                                  : NULL;
    if (fixed)
        return bad_input(
            ctx,
            "--%s: cannot change the avalanche that is under way; give it when that starts, or give a new --release",
            fixed);
    Friction *friction = &slide->friction;
    bool other_law = (is_stated(world, "friction") || is_stated(world, "xi")) && o->friction != (int)friction->law;
    friction->law = other_law ? (FrictionLaw)o->friction : friction->law;
    friction->mu = other_law || !isnan(o->mu) ? usual_mu(slide, o) : friction->mu;
    friction->xi = is_stated(world, "xi") ? (float)o->xi : friction->xi;
    friction->cohesion = is_stated(world, "cohesion") ? (float)o->cohesion : friction->cohesion;
    slide->duration = fmax(ceil(slide->duration - slide->flow.time), 1);
    return true;
}

bool avalanche_start(Context *ctx, World *world, StageOptions *stage, AvalancheOptions *o) {
    Snowslide *slide = &world->slide;
    if (!check_options(ctx, world, stage, o))
        return false;
    bool fresh = !stage->resumed && !goes_on(world, o);
    if (fresh && !release(ctx, world, stage, o))
        return false;
    if (!fresh && !stage->resumed && !go_on(ctx, world, o))
        return false;
    o->method = slide->method, o->density = slide->flow.density;
    o->friction = (int)slide->friction.law, o->mu = slide->friction.mu, o->xi = slide->friction.xi,
    o->cohesion = slide->friction.cohesion;
    stage->spacing = slide->method == SLIDE_DEPTH_AVERAGED
                         ? sqrtf(relief_cell_area(&slide->flow.relief))
                         : slide->flow.spacing * (slide->method == SLIDE_MPM ? 2.0 : 1.0);
    return true;
}
