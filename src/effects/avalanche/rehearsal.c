// Coarse runs of the slab, which tell how long and how far it goes, and which friction matches an outline.
#include "effects/avalanche/parts.h"
#include "solvers/avalanche/powder.h"
#include "solvers/avalanche/runout.h"

static const double CLOUD_CELLS[] = {[QUALITY_DRAFT] = 1.2e5, [QUALITY_NORMAL] = 5e5, [QUALITY_FINAL] = 3e6};
static const double CLOUD_BYTES = 160;       // for a cell
static const float FIT_RANGE[] = {0.05f, 1}; // of mu
enum { REHEARSAL_PARCELS = 1000, FIT_PARCELS = 6000, FIT_SCAN = 9, FIT_REFINEMENTS = 5 };

// The trial borrows the relief.
static void free_trial(Avalanche *trial) {
    trial->relief = (Relief){0};
    avalanche_free(trial);
}

static bool run_trial(Context *ctx, const Snowslide *slide, const DescentSetup *setup, double parcels,
                      Avalanche *trial) {
    const Avalanche *flow = &slide->flow;
    DescentAccount account = {0};
    Descent *descent = NULL;
    *trial = (Avalanche){flow->relief, flow->density};
    trial->erodible =
        flow->erodible ? memory_copy(ctx, flow->erodible, relief_cells(&flow->relief), sizeof(double)) : NULL;
    bool ok = avalanche_open(ctx, trial) &&
              avalanche_sow_layer(ctx, trial, &slide->slab, parcels, parcels < FIT_PARCELS ? 1 : 2, ctx->seed) &&
              (descent = descent_open(ctx, setup, trial, true)) && descent_run_out(ctx, descent, INFINITY, &account);
    descent_close(descent);
    ARRAY_FREE(&account.eroded);
    return ok;
}

static double try_friction(Context *ctx, const Snowslide *slide, const Course *course, float mu) {
    DescentSetup setup = course->setup;
    Avalanche trial;
    setup.friction.mu = mu;
    double overlap = run_trial(ctx, slide, &setup, FIT_PARCELS, &trial) ? outline_overlap(&trial, course->observed) : 0;
    free_trial(&trial);
    return overlap;
}

// A scan in equal ratios, and then ever smaller steps to either side of the best.
static bool fit_friction(Context *ctx, Snowslide *slide, Course *course) {
    float ratio = powf(FIT_RANGE[1] / FIT_RANGE[0], 1.0f / (FIT_SCAN - 1)), centre = FIT_RANGE[0];
    double best = -1;
    for (int k = 0; k < FIT_SCAN + 2 * FIT_REFINEMENTS; k++) {
        if (!context_progress(ctx, "fitting", (double)k / (FIT_SCAN + 2 * FIT_REFINEMENTS)))
            return false;
        bool upward = (k - FIT_SCAN) % 2 == 0;
        if (k >= FIT_SCAN && upward)
            centre = slide->friction.mu, ratio = sqrtf(ratio);
        float mu = k < FIT_SCAN ? centre * powf(ratio, (float)k) : upward ? centre * ratio : centre / ratio;
        double overlap = try_friction(ctx, slide, course, mu);
        if (overlap > best)
            best = overlap, slide->friction.mu = mu;
    }
    course->setup.friction.mu = slide->friction.mu;
    context_note(ctx, "--fit: --mu %.3f matches the outline best, with an overlap of %.2f", slide->friction.mu, best);
    if (best < 0.5)
        context_warn(ctx, "--fit: the best friction overlaps the outline by only %.2f; check --release and --thickness",
                     best);
    return context_running(ctx);
}

static void note_reach(const Avalanche *trial, Snowslide *slide) {
    slide->region = box_with(box_empty(), slide->trigger);
    for (size_t c = 0; c < relief_cells(&trial->relief); c++)
        if (trial->peak_thickness[c] > 0.1f * trial->scale) {
            slide->region = box_with(slide->region, relief_point(&trial->relief, c));
            slide->reach += relief_cell_area(&trial->relief);
        }
    avalanche_outline(trial, slide->trigger, slide->outline);
    // The run itself stops when it will, which may be somewhat later.
    slide->duration = ceil((slide->method == SLIDE_DEPTH_AVERAGED ? 1.25 : 1.5) * trial->time + 0.5);
}

bool rehearse(Context *ctx, World *world, const StageOptions *stage, const AvalancheOptions *o) {
    Snowslide *slide = &world->slide;
    Course course;
    Avalanche trial = {0};
    bool ok = course_open(ctx, world, o, NULL, &course) && (!o->fit || fit_friction(ctx, slide, &course)) &&
              run_trial(ctx, slide, &course.setup, REHEARSAL_PARCELS, &trial);
    if (ok)
        note_reach(&trial, slide);
    if (ok && o->powder && slide->slab.count)
        ok = powder_lay_out(ctx, &trial, fmin(CLOUD_CELLS[stage->quality], 0.5 * ctx->memory_limit / CLOUD_BYTES),
                            &slide->cloud);
    free_trial(&trial);
    course_close(&course);
    return ok;
}
