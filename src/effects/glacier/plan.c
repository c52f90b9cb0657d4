// Sharing a run's years among grids, so that its work stays within what the quality allows.
//
// Steps are in proportion to the cells' side, so halving that makes a year eight times the work. The plan depends on
// the grid, the law and the duration alone, and so repeats exactly.
#include "effects/glacier/parts.h"

enum { FEWEST_COLUMNS = 12 };

static const double BUDGETS[] = {4e8, 3e9, 6e10}; // cells times steps

static double work_of_a_year(const Icefield *ice, int level) {
    const double icy_share = 0.8, overhead = 600; // the second in cells
    Relief shape = level_shape(&ice->bed, level);
    Vec2 cell = relief_cell_size(&shape);
    double steps = fmax(4 * ice->law.fastest / minf(cell.x, cell.y), 1);
    return steps * (icy_share * (double)relief_cells(&shape) + overhead);
}

static bool can_coarsen(const Relief *bed, int level) {
    Relief next = level_shape(bed, level + 1);
    return level + 1 < MOST_ICE_LEVELS && next.width >= FEWEST_COLUMNS && next.height >= FEWEST_COLUMNS;
}

// From the end backward, each level takes a share of the budget that is left, until one can afford all the earlier
// years.
Itinerary glacier_plan(const Icefield *ice, double years, Quality quality) {
    Itinerary plan = {0};
    double budget = BUDGETS[quality];
    for (; years * work_of_a_year(ice, plan.levels) > budget && can_coarsen(&ice->bed, plan.levels); plan.levels++) {
        double spent = (plan.levels ? 0.3 : 0.5) * budget;
        plan.from[plan.levels] = years -= spent / work_of_a_year(ice, plan.levels);
        budget -= spent;
    }
    plan.levels++;
    return plan;
}
