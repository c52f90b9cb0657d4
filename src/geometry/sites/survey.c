// The quadtree descent that lays sites, most important columns first.
#include "geometry/sites/survey.h"

#include <string.h>

#include "base/system.h"
#include "compute/cluster.h"
#include "compute/parallel.h"
#include "geometry/sites/column.h"

// A feature that runs straight across a cell above level 12 is resolved to 1/2^8 of that cell, which
// keeps the edges of two kilometres of ground from costing more than the house on it.
enum { STRAIGHT_LEVELS = 8, LONGEST_IN_FULL = 12 };
static const float ROLLING_RELIEF = 5; // rolling ground is refined until it is this flat, in flatnesses
enum { BATCH = 64 };                   // columns that share their output lists

typedef ARRAY(Column) Columns;

// What a batch of columns turns into.
typedef struct Yield {
    Columns open;     // still to refine
    SiteList settled; // final
    SiteList standby; // the open columns' surfaces, should refinement stop here
} Yield;

typedef struct Descent {
    Surveyor surveyor;
    const Survey *survey;
    int goal; // this round refines until an ordinary column has this level
} Descent;

float focus_weight(const Focus *focus, Vec3 point, uint32_t instance) {
    float weight = focus->favoured && instance != NO_INDEX && focus->favoured[instance] ? 2 : 1;
    if (focus->has_camera)
        weight *= clampf(focus->camera_range / length3(sub3(point, focus->camera)), 1.0f / 16, 1);
    return weight;
}

static Facet *flatten(Context *ctx, const Sites *sites, const Scene *scene, const Focus *focus) {
    Facet *facets = NEW(ctx, Facet, scene_triangle_count(scene)), *next = facets;
    for (size_t i = 0; facets && i < scene->instances.count; i++) {
        size_t count = scene_mesh_of(scene, i)->triangle_count;
        Facet common = {.instance = (uint32_t)i,
                        .has_holes = scene_has_holes(scene, i),
                        .favoured = focus->favoured && focus->favoured[i]};
        PARALLEL_FOR(ctx, 4096)
        for (size_t t = 0; t < count; t++) {
            next[t] = common;
            scene_triangle(scene, i, t, next[t].corners);
            Vec3 normal =
                cross3(sub3(next[t].corners[1], next[t].corners[0]), sub3(next[t].corners[2], next[t].corners[0]));
            next[t].bears = sites->bears[i] && fabsf(normal.z) > sites->steepest * length3(normal);
        }
        next += count;
    }
    return facets;
}

static int finest_level(const Column *column) {
    return column->straight_level > LONGEST_IN_FULL && !column->rolls ? column->straight_level - STRAIGHT_LEVELS : 0;
}

// How many levels finer (positive) or coarser than the rule a column should be.
// False when nothing in it can bear a site.
static bool column_bonus(const Descent *descent, const Column *column, int *bonus) {
    const Facet *bearing = NULL;
    for (size_t m = 0; m < column->members.count; m++) {
        const Facet *facet = &descent->surveyor.facets[column->members.items[m]];
        if (facet->bears && (!bearing || facet->favoured))
            bearing = facet;
        if (bearing && (bearing->favoured || !descent->survey->focus.favoured))
            break;
    }
    if (!bearing)
        return false;
    const Sites *sites = descent->surveyor.sites;
    const Focus *focus = &descent->survey->focus;
    Vec2 centre = cell_centre(sites, column->cell), to_camera = sub2(plan(focus->camera), centre);
    float half = cell_size(sites, column->cell.level) / 2;
    Vec2 nearest = add2(centre, vec2(clampf(to_camera.x, -half, half), clampf(to_camera.y, -half, half)));
    *bonus = (int)ceilf(log2f(focus_weight(focus, at_height(nearest, focus->camera.z), bearing->instance)) - 0.01f);
    return true;
}

// The level that a site's surroundings call for, judged by whether its surface goes on past the cell.
static int level_wanted(const Surveyor *surveyor, const Site *site) {
    const Sites *sites = surveyor->sites;
    float size = site_size(sites, site), slope = length2(site_gradient(site));
    float window = 0.6f * sites->step_height + 0.3f * size * slope;
    Vec2 centre = cell_centre(sites, site->cell);
    int supported = 0;
    for (int side = 0; side < 4; side++) {
        Vec2 corner = add2(centre, scale2(add2(side_normal(side), side_normal((side + 1) % 4)), 0.55f * size));
        Site beyond;
        Vec3 top = at_height(corner, site_height_at(site, corner) + window);
        supported += sites_find_support(sites, surveyor->rays, top, 2 * window, &beyond);
    }
    if (supported == 4)
        return site->normal.z < 0.45f ? LEVEL_OUTLINE : LEVEL_BUMPY;
    if (site->cell.level > LEVEL_OUTLINE + 1)
        return LEVEL_OUTLINE;
    // Thin means that the surface ends on both sides of the site.
    for (int side = 0; side < 2; side++) {
        int ends = 0;
        for (int sign = -1; sign <= 1; sign += 2) {
            Vec2 point = add2(plan(site->position), scale2(side_normal(side), (float)sign * size));
            Site beyond;
            ends += !sites_find_support(sites, surveyor->rays, at_height(point, site_height_at(site, point) + window),
                                        2 * window, &beyond);
        }
        if (ends == 2)
            return LEVEL_THIN;
    }
    return LEVEL_OUTLINE;
}

static bool append_sites(Context *ctx, SiteList *to, const Site *sites, size_t count) {
    if (!ARRAY_RESERVE(ctx, to, to->count + count))
        return false;
    if (count)
        memcpy(to->items + to->count, sites, count * sizeof *sites);
    to->count += count;
    return true;
}

// Settles a column whose surfaces need nothing finer, and keeps any other open. Takes its members.
static bool judge(const Descent *descent, Column *column, Yield *yield) {
    const Surveyor *surveyor = &descent->surveyor;
    size_t first = yield->standby.count;
    bool ok = column_find_surfaces(surveyor, column, &yield->standby);
    bool finer = column->rank > LEVEL_BUMPY;
    if (column->relief > 0) {
        finer = column->relief > ROLLING_RELIEF * surveyor->flatness && column->cell.level > LEVEL_BUMPY;
        for (size_t i = first; !finer && descent->survey->splits_rolling && i < yield->standby.count; i++) {
            Site *site = &yield->standby.items[i];
            site->kind = SITE_FLAT, site->widest = (uint8_t)column->straight_level;
        }
    } else {
        for (size_t i = first; ok && !finer && column->rank > LEVEL_THIN && i < yield->standby.count; i++)
            finer = column->rank > level_wanted(surveyor, &yield->standby.items[i]);
        // A cut-out may have been missed altogether.
        finer |= column->rank > LEVEL_OUTLINE && yield->standby.count == first;
    }
    column->surfaces = (uint32_t)(yield->standby.count - first);
    finer &= column->cell.level > finest_level(column);
    if (ok && finer && ARRAY_PUSH(surveyor->ctx, &yield->open, *column))
        return true;
    if (ok && yield->standby.count > first)
        append_sites(surveyor->ctx, &yield->settled, yield->standby.items + first, yield->standby.count - first);
    yield->standby.count = first;
    ARRAY_FREE(&column->members);
    return context_running(surveyor->ctx);
}

static void find_rolling_ground(const Surveyor *surveyor, Column *column) {
    enum { SMALLEST = LEVEL_BUMPY + 5 };
    bool filled = false, large = column->cell.level >= SMALLEST;
    float relief = large || column->rolls ? column_relief(surveyor, column, &filled) : INFINITY;
    if (isinf(relief))
        return;
    if (column->straight_level < 0)
        column->straight_level = column->cell.level;
    column->rolls |= filled;
    column->relief = filled ? maxf(relief, 1e-9f) : 0;
}

// Rolling ground ranks by how much it bends rather than by its size, and once that is slight it
// comes after everything else. A landscape would otherwise use up the sites of the house on it.
static int rank_of(const Sites *sites, const Column *column) {
    if (column->relief == 0)
        return column->cell.level;
    float bend = column->relief * minf(1, 2 * column->relief / cell_size(sites, column->cell.level));
    int rank = (int)ceilf(log2f(maxf(bend / sites->unit, 1e-3f)));
    return rank > LEVEL_BUMPY ? rank : rank - LEVEL_BUMPY;
}

static bool descend(const Descent *descent, Column *column, bool planes_taken, Yield *yield);

static bool split(const Descent *descent, const Column *column, Yield *yield) {
    const Surveyor *surveyor = &descent->surveyor;
    for (int quarter = 0; quarter < 4; quarter++) {
        Column child = {cell_child(column->cell, quarter), column->straight_level, .shares = column->shares,
                        .rolls = column->rolls};
        Vec2 centre = cell_centre(surveyor->sites, child.cell);
        float half = cell_size(surveyor->sites, child.cell.level) * 0.5001f;
        for (size_t m = 0; m < column->members.count; m++) {
            uint32_t member = column->members.items[m];
            if (facet_overlaps(&surveyor->facets[member], centre, half) &&
                !ARRAY_PUSH(surveyor->ctx, &child.members, member))
                break;
        }
        if (!descend(descent, &child, false, yield))
            return false;
    }
    return true;
}

// Refines a column down to the round's goal. Takes its members.
static bool descend(const Descent *descent, Column *column, bool planes_taken, Yield *yield) {
    const Surveyor *surveyor = &descent->surveyor;
    bool ok = context_running(surveyor->ctx);
    if (ok && !planes_taken && column->members.count) {
        if (column->straight_level < 0 && column_is_straight(surveyor, column))
            column->straight_level = column->cell.level;
        size_t planes = yield->settled.count;
        ok = column_take_planes(surveyor, column, &yield->settled);
        if (yield->settled.count == planes && !column->shares)
            find_rolling_ground(surveyor, column);
        column->shares |= yield->settled.count > planes;
    }
    int bonus;
    if (ok && column_bonus(descent, column, &bonus)) {
        column->rank = rank_of(surveyor->sites, column) + bonus;
        // A new column is judged before it goes below the level of bumpy surfaces.
        int goal = planes_taken || descent->goal > LEVEL_BUMPY ? descent->goal : LEVEL_BUMPY;
        if (column->rank <= goal || column->cell.level <= finest_level(column))
            return judge(descent, column, yield);
        ok = split(descent, column, yield);
    }
    ARRAY_FREE(&column->members);
    return ok;
}

static void yield_free(Yield *yield) {
    for (size_t c = 0; c < yield->open.count; c++)
        ARRAY_FREE(&yield->open.items[c].members);
    ARRAY_FREE(&yield->open);
    ARRAY_FREE(&yield->settled);
    ARRAY_FREE(&yield->standby);
}

// Turns the open columns of `state` into the next round's, and adds what settles.
static bool run_round(const Descent *descent, Yield *state, bool planes_taken) {
    Context *ctx = descent->surveyor.ctx;
    size_t count = state->open.count, each = count > 64 * (size_t)BATCH ? BATCH : 1,
           batches = (count + each - 1) / each;
    Yield *yields = NEW(ctx, Yield, batches);
    if (!yields)
        return false;
    PARALLEL_FOR(ctx, 1)
    for (size_t b = 0; b < batches; b++)
        for (size_t c = b * each; c < count && c < (b + 1) * each; c++)
            descend(descent, &state->open.items[c], planes_taken, &yields[b]);
    state->open.count = state->standby.count = 0;
    for (size_t b = 0; b < batches; b++) {
        Yield *yield = &yields[b];
        if (append_sites(ctx, &state->settled, yield->settled.items, yield->settled.count) &&
            append_sites(ctx, &state->standby, yield->standby.items, yield->standby.count) &&
            ARRAY_RESERVE(ctx, &state->open, state->open.count + yield->open.count)) {
            for (size_t c = 0; c < yield->open.count; c++)
                state->open.items[state->open.count++] = yield->open.items[c];
            yield->open.count = 0;
        }
        yield_free(yield);
    }
    free(yields);
    return context_running(ctx);
}

// Opens the cells, up to four, that cover the scene, and returns their level.
static int open_roots(const Surveyor *surveyor, Box bounds, size_t facet_count, Columns *roots) {
    const Sites *sites = surveyor->sites;
    int level = LEVEL_BUMPY;
    while (cell_size(sites, level) < maxf(box_size(bounds).x, box_size(bounds).y))
        level++;
    Cell low = cell_at(sites, plan(bounds.low), level), high = cell_at(sites, plan(bounds.high), level);
    for (int32_t y = low.y; y <= high.y; y++)
        for (int32_t x = low.x; x <= high.x; x++) {
            Column root = {{x, y, level}, -1};
            Vec2 centre = cell_centre(sites, root.cell);
            for (uint32_t f = 0; f < facet_count; f++)
                if (facet_overlaps(&surveyor->facets[f], centre, cell_size(sites, level) * 0.5001f) &&
                    !ARRAY_PUSH(surveyor->ctx, &root.members, f))
                    break;
            if (!ARRAY_PUSH(surveyor->ctx, roots, root))
                ARRAY_FREE(&root.members);
        }
    return level;
}

static bool refine(Descent *descent, Survey *survey, int root_level, Yield *state) {
    Context *ctx = descent->surveyor.ctx;
    enum { COARSEST_LEVELS = 5 }; // even an expired time limit gets this many
    descent->goal = root_level - COARSEST_LEVELS > LEVEL_BUMPY ? root_level - COARSEST_LEVELS : LEVEL_BUMPY;
    size_t splitting = 0, waiting = 0; // surfaces of the open columns that the next round splits, and does not
    for (bool planes_taken = false;; planes_taken = true, descent->goal--) {
        size_t others = state->settled.count + waiting;
        double start = system_seconds();
        if (!run_round(descent, state, planes_taken))
            return false;
        // Outlines double with each level and areas quadruple; the last round tells which these are.
        size_t total = state->settled.count + state->standby.count;
        double growth = splitting && descent->goal > LEVEL_THIN
                            ? fmin(4, fmax(2, ((double)total - (double)others) / (double)splitting))
                            : 4;
        splitting = 0;
        for (size_t c = 0; c < state->open.count; c++)
            splitting += state->open.items[c].rank >= descent->goal ? state->open.items[c].surfaces : 0;
        waiting = state->standby.count - splitting;
        if (state->open.count == 0)
            return true;
        // A round cannot be cut short, so none starts that would end past the deadline.
        survey->hurried = isfinite(ctx->deadline) &&
                          cluster_most(ctx, system_seconds() + growth * (system_seconds() - start) - ctx->deadline) > 0;
        if ((double)total + (growth - 1) * (double)splitting > (double)survey->most_sites || survey->hurried)
            break;
    }
    survey->shortfall = descent->goal > LEVEL_OUTLINE ? descent->goal - LEVEL_OUTLINE : 0;
    return append_sites(ctx, &state->settled, state->standby.items, state->standby.count);
}

bool sites_survey(Context *ctx, Sites *sites, const Scene *scene, const Rays *rays, Survey *survey) {
    size_t facet_count = scene_triangle_count(scene);
    survey->shortfall = 0;
    if (facet_count == 0)
        return sites_index(ctx, sites);
    Facet *facets = flatten(ctx, sites, scene, &survey->focus);
    if (!facets)
        return false;
    Descent descent = {{ctx, sites, rays, facets, survey->flatness}, survey};
    Yield state = {0};
    int root_level = open_roots(&descent.surveyor, scene_bounds(scene), facet_count, &state.open);
    bool ok = refine(&descent, survey, root_level, &state) && ARRAY_RESERVE(ctx, &sites->list, state.settled.count);
    for (size_t i = 0; ok && i < state.settled.count; i++)
        sites->list.items[sites->list.count++] = state.settled.items[i];
    yield_free(&state);
    free(facets);
    return ok && sites_index(ctx, sites);
}
