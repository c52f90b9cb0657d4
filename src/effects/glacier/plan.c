// Sharing a run's years among grids, so that its work stays within what the quality allows.
//
// A step is about as long as the fastest ice takes to cross a seventh of a cell, so halving the cells makes a year
// eight times the work. The plan depends on the grid and the duration alone, and so repeats exactly.
#include "effects/glacier/parts.h"

enum { FEWEST_COLUMNS = 12 };

static const double BUDGETS[] = {4e8, 3e9, 6e10}; // cells times steps
static const float LAGS[] = {4, 1.5f, 0.3f};      // years
static const float FASTEST[] = {500, 800, 2000};  // m a year

// On a small model, speeds are held to a share of its size.
static float held_to_size(const Relief *bed, float speed) {
    Vec2 cell = relief_cell_size(bed);
    return minf(speed, speed / 5000 * maxf(cell.x * (float)bed->width, cell.y * (float)bed->height));
}

FlowLaw glacier_law(const Relief *bed, const GlacierOptions *options, Quality quality) {
    const double slipperiness = 5.7e-20; // m2/(Pa3 s), as Oerlemans has it for valley glaciers
    return flow_law(options->softness, options->sliding * slipperiness, held_to_size(bed, FASTEST[quality]));
}

FlowSetup glacier_setup(const Icefield *ice, Quality quality) {
    return (FlowSetup){ice->law, ice->balance, ice->walled, LAGS[quality]};
}

static double work_of_a_year(const Relief *bed, int level) {
    const double usual_speed = 500, icy_share = 0.8, overhead = 600; // the last in cells
    Relief shape = level_shape(bed, level);
    Vec2 cell = relief_cell_size(&shape);
    double steps = fmax(7 * held_to_size(bed, (float)usual_speed) / minf(cell.x, cell.y), 1);
    return steps * (icy_share * (double)relief_cells(&shape) + overhead);
}

static bool can_coarsen(const Relief *bed, int level) {
    Relief next = level_shape(bed, level + 1);
    return level + 1 < MOST_ICE_LEVELS && next.width >= FEWEST_COLUMNS && next.height >= FEWEST_COLUMNS;
}

// From the end backward, each level takes a share of the budget that is left, until one can afford all the earlier
// years.
Itinerary glacier_plan(const Relief *bed, double years, Quality quality) {
    Itinerary plan = {0};
    double budget = BUDGETS[quality];
    for (; years * work_of_a_year(bed, plan.levels) > budget && can_coarsen(bed, plan.levels); plan.levels++) {
        double spent = (plan.levels ? 0.3 : 0.5) * budget;
        plan.from[plan.levels] = years -= spent / work_of_a_year(bed, plan.levels);
        budget -= spent;
    }
    plan.levels++;
    return plan;
}
