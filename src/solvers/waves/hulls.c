// Bodies in a lake. Each is cut into upright pegs, which displace water, are borne by it and drag it along.
#include "solvers/waves/parts.h"

#include "solvers/rigid/shape.h"

static const float DRAG = 0.8f, SKIN_DRAG = 0.01f; // coefficients: on the front and the bottom; and along the bottom

// A window of soundings over one part, several to a cell.
typedef struct Chart {
    int low[2], size[2], fineness;
    Vec2 corner;
    float spacing;
    Sounding *items;
} Chart;

static void sound_triangle(const Waves *w, const Chart *chart, const Barrier *barrier, int first_row, int end_row) {
    const Vec3 *c = barrier->corners;
    Box box = box_of_corners(c);
    Vec2 low = scale2(sub2(plan(box.low), chart->corner), 1 / chart->spacing);
    Vec2 high = scale2(sub2(plan(box.high), chart->corner), 1 / chart->spacing);
    if (high.y < (float)first_row || low.y >= (float)end_row)
        return;
    Vec2 first = plan(sub3(c[1], c[0])), second = plan(sub3(c[2], c[0]));
    float area = cross2(first, second), width = (float)chart->size[0], inverse = 1 / area;
    bool is_upright = fabsf(area) < 0.05f * length3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0])));
    Vec2 along = is_upright ? unit2(dot2(first, first) > dot2(second, second) ? first : second) : first;
    for (int y = (int)maxf(low.y, (float)first_row); y < end_row && (float)y <= high.y; y++)
        for (int x = (int)clampf(low.x, 0, width); x < chart->size[0] && (float)x <= high.x; x++) {
            Sounding *s = &chart->items[y * chart->size[0] + x];
            Vec2 at = add2(chart->corner, scale2(vec2((float)x + 0.5f, (float)y + 0.5f), chart->spacing));
            Vec2 offset = sub2(at, plan(c[0])),
                 share = scale2(vec2(cross2(offset, second), cross2(first, offset)), inverse);
            if (is_upright && fabsf(cross2(offset, along)) < chart->spacing)
                s->rim = maxf(s->rim, box.high.z);
            if (!(share.x >= -1e-5f && share.y >= -1e-5f && share.x + share.y <= 1.00001f))
                continue;
            Vec3 point = triangle_point(c, share);
            s->over = maxf(s->over, point.z);
            if (point.z < s->under)
                s->under = point.z, s->velocity = obstacles_velocity(w->obstacles, barrier, point);
        }
}

// An open boat displaces water up to its rim: the lowest of the heights that shut a place in on its four sides.
// This does some lines along one axis.
static void deck_over(const Chart *chart, int axis, Stint lines) {
    const ptrdiff_t length = chart->size[axis], along = axis ? chart->size[0] : 1, across = axis ? 1 : chart->size[0];
    for (size_t line = lines.first; line < lines.end; line++) {
        Sounding *s = chart->items + (ptrdiff_t)line * across;
        for (ptrdiff_t i = 0; !axis && i < length; i++)
            s[i].over = maxf(s[i].over, s[i].rim), s[i].rim = INFINITY;
        float before = -INFINITY, after = -INFINITY;
        for (ptrdiff_t i = 0, j = (length - 1) * along; j >= 0; i += along, j -= along) {
            before = maxf(before, s[i].over), s[i].rim = minf(s[i].rim, before);
            after = maxf(after, s[j].over), s[j].rim = minf(s[j].rim, after);
        }
    }
}

// Of the soundings in a cell, those far above the lowest are left out: sails, say, over the side of a hull.
// False where there is no peg.
static bool set_peg(const Waves *w, const Chart *chart, uint32_t part, int column, int row, Peg *found) {
    const Sounding *first = chart->items + chart->fineness * (row * chart->size[0] + column);
    Peg peg = {(uint32_t)((chart->low[1] + row) * w->lake->columns + chart->low[0] + column), part};
    float lowest = INFINITY, top = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int k = 0; k < chart->fineness * chart->fineness; k++) {
            const Sounding *s = first + k / chart->fineness * chart->size[0] + k % chart->fineness;
            if (pass == 0 && s->under < lowest)
                lowest = s->under, top = s->rim;
            else if (pass == 1 && isfinite(s->under) && s->under <= top)
                peg.cover++, peg.under += s->under, peg.over += s->rim, peg.velocity = add3(peg.velocity, s->velocity);
        }
    if (peg.cover == 0 || w->lake->voids[peg.cell])
        return false;
    peg.under /= peg.cover, peg.over /= peg.cover, peg.velocity = scale3(peg.velocity, 1 / peg.cover);
    peg.cover /= (float)(chart->fineness * chart->fineness);
    *found = peg;
    return true;
}

static bool set_pegs(Context *ctx, Waves *w, const Chart *chart, uint32_t part) {
    const size_t width = (size_t)(chart->size[0] / chart->fineness),
                 cells = width * (size_t)(chart->size[1] / chart->fineness);
    if (!ARRAY_RESERVE(ctx, &w->pegs, w->pegs.count + cells))
        return false;
    Peg *pegs = w->pegs.items + w->pegs.count;
    Stint kept[MOST_STINTS] = {0};
    PARALLEL_STINTS (ctx, own, 1024, cells) {
        size_t next = own.first;
        for (size_t k = own.first; k < own.end; k++)
            next += set_peg(w, chart, part, (int)(k % width), (int)(k / width), pegs + next);
        kept[own.index] = (Stint){own.first, next};
    }
    w->pegs.count += stints_close_up(kept, pegs, sizeof *pegs);
    return true;
}

static bool survey_part(Context *ctx, Waves *w, uint32_t part) {
    const Lake *lake = w->lake;
    Box bounds = obstacles_part(w->obstacles, part).bounds;
    if (box_is_empty(bounds))
        return true;
    Vec2 low = scale2(sub2(plan(bounds.low), lake->corner), 1 / lake->cell);
    Vec2 high = scale2(sub2(plan(bounds.high), lake->corner), 1 / lake->cell);
    const float ends[2] = {(float)(lake->columns - LAKE_RING), (float)(lake->rows - LAKE_RING)};
    Chart chart = {{(int)clampf(low.x, LAKE_RING, ends[0]), (int)clampf(low.y, LAKE_RING, ends[1])}};
    int across[2] = {(int)clampf(high.x + 1, LAKE_RING, ends[0]) - chart.low[0],
                     (int)clampf(high.y + 1, LAKE_RING, ends[1]) - chart.low[1]};
    chart.fineness = (int)clampf(sqrtf(12000 / maxf((high.x - low.x) * (high.y - low.y), 1)), 2, 5);
    chart.size[0] = across[0] * chart.fineness, chart.size[1] = across[1] * chart.fineness;
    chart.corner = add2(lake->corner, scale2(vec2((float)chart.low[0], (float)chart.low[1]), lake->cell));
    chart.spacing = lake->cell / (float)chart.fineness;
    size_t count = (size_t)chart.size[0] * (size_t)chart.size[1];
    w->barriers.count = 0;
    if (!count || !ARRAY_RESERVE(ctx, &w->soundings, count) ||
        !obstacles_gather_part(ctx, w->obstacles, part, box_padded(bounds, lake->cell), &w->barriers))
        return context_running(ctx);
    chart.items = w->soundings.items;
    const size_t width = (size_t)chart.size[0];
    PARALLEL_STINTS (ctx, rows, 1 + 5000 * (size_t)chart.size[1] / (count + 10 * w->barriers.count),
                     (size_t)chart.size[1]) {
        for (size_t i = rows.first * width; i < rows.end * width; i++)
            chart.items[i] = (Sounding){INFINITY, -INFINITY, -INFINITY};
        for (size_t b = 0; b < w->barriers.count; b++)
            sound_triangle(w, &chart, &w->barriers.items[b], (int)rows.first, (int)rows.end);
        deck_over(&chart, 0, rows);
    }
    PARALLEL_STINTS (ctx, columns, 1 + 10000 * width / count, width)
        deck_over(&chart, 1, columns);
    return set_pegs(ctx, w, &chart, part);
}

static void lift_pegs(Waves *w) {
    for (const Peg *peg = w->pegs.items; peg < w->pegs.items + w->pegs.count; peg++)
        w->base[peg->cell] = w->lake->ground[peg->cell], w->lake->keel[peg->cell] = FULL_SILL;
}

bool hulls_survey(Context *ctx, Waves *w) {
    lift_pegs(w);
    w->pegs.count = 0, w->travel = 0;
    for (uint32_t part = STILL_PART + 1; part < obstacles_part_count(w->obstacles); part++)
        if (!survey_part(ctx, w, part))
            return false;
    return true;
}

void hulls_displace(Waves *w) {
    lift_pegs(w);
    for (Peg *peg = w->pegs.items; peg < w->pegs.items + w->pegs.count; peg++) {
        size_t c = peg->cell;
        float solid = (1 - HULL_POROSITY) * peg->cover, under = maxf(peg->under, w->lake->ground[c]);
        float above = w->depth[c] > 0 ? (w->base[c] - under) + w->depth[c] : 0;
        peg->overlap = clampf(above / (1 - solid), 0, maxf(peg->over - under, 0));
        w->base[c] += solid * peg->overlap;
        if (peg->overlap > 0 && peg->cover == 1 && peg->overlap < peg->over - under)
            w->lake->keel[c] = under;
    }
}

// A light body bobs quickly, and a fast one must not cross more than part of a cell.
float hulls_longest_step(const Waves *w) {
    float step = INFINITY, cell = w->lake->cell;
    for (size_t first = 0, end = 0; first < w->pegs.count; first = end) {
        PartView view = obstacles_part(w->obstacles, w->pegs.items[first].part);
        float area = 0;
        for (; end < w->pegs.count && w->pegs.items[end].part == w->pegs.items[first].part; end++)
            area += w->pegs.items[end].cover * cell * cell;
        step = minf(step, 0.4f * sqrtf((float)(view.mass * HULL_POROSITY / (WATER_DENSITY * GRAVITY * area))));
        step = minf(step, 0.5f * cell / (view.fastest + 1e-9f));
    }
    return step;
}

static Vec2 surface_slope(const Waves *w, size_t c) {
    float slope[2];
    for (int axis = 0; axis < 2; axis++) {
        size_t stride = lake_stride(w->lake, axis);
        slope[axis] = -(gate_at(w->base, w->depth, w->lake->sills[axis], c - stride, stride).drop +
                        gate_at(w->base, w->depth, w->lake->sills[axis], c, stride).drop) /
                      (2 * w->lake->cell);
    }
    return vec2(slope[0], slope[1]);
}

// `brake` is the most of its speed through the water that the body may lose by this peg, as a mass.
static bool exchange(Context *ctx, Waves *w, const Peg *peg, const PartView *view, float brake, float dt,
                     Shove *shove) {
    const Lake *lake = w->lake;
    size_t c = peg->cell;
    float under = maxf(peg->under, lake->ground[c]), area = peg->cover * square(lake->cell);
    Vec3 at = at_height(lake_centre(lake, c), under + peg->overlap / 2);
    Vec3 velocity =
        isfinite(view->mass) ? add3(view->velocity, cross3(view->spin, sub3(at, view->centre))) : peg->velocity;
    Vec2 slip = sub2(vec2(lake->velocity[0][c], lake->velocity[1][c]), plan(velocity));
    Vec3 size = box_size(view->bounds);
    float length = maxf(fabsf(dot2(unit2(slip), plan(size))), lake->cell), density = (float)WATER_DENSITY;
    float sliding =
        minf(0.5f * density * area * (DRAG * peg->overlap / length + SKIN_DRAG) * length2(slip) * dt, brake);
    float heaving = 0.5f * density * area * dt * (DRAG * fabsf(velocity.z) + 0.1f * sqrtf(G * peg->overlap));
    heaving = minf(heaving * minf(4 * peg->overlap / lake->cell, 1), brake);
    float weight = density * G * area * peg->overlap * dt;
    Vec3 impulse =
        at_height(sub2(scale2(slip, sliding), scale2(surface_slope(w, c), weight)), weight - heaving * velocity.z);
    shove->impulse = add3(shove->impulse, impulse);
    shove->turn = add3(shove->turn, cross3(sub3(at, view->centre), impulse));
    return waves_pull(ctx, w, peg->cell, minf(sliding / (density * square(lake->cell) * w->depth[c]), 1),
                      plan(velocity));
}

bool hulls_exchange(Context *ctx, Waves *w, float dt) {
    float fastest = 0;
    for (size_t first = 0, end = 0; first < w->pegs.count; first = end) {
        uint32_t part = w->pegs.items[first].part;
        PartView view = obstacles_part(w->obstacles, part);
        Shove shove = {0};
        while (end < w->pegs.count && w->pegs.items[end].part == part)
            end++;
        for (Peg *peg = w->pegs.items + first; peg < w->pegs.items + end; peg++) {
            if (peg->overlap > 0 &&
                !exchange(ctx, w, peg, &view, 0.3f * (float)view.mass / (float)(end - first), dt, &shove))
                return false;
            Vec3 arm = sub3(at_height(lake_centre(w->lake, peg->cell), peg->under), view.centre);
            float rise = dt * (isfinite(view.mass) ? view.velocity.z + cross3(view.spin, arm).z : peg->velocity.z);
            peg->under += rise, peg->over += rise;
        }
        obstacles_shove(w->obstacles, part, shove);
    }
    for (size_t part = STILL_PART + 1; part < obstacles_part_count(w->obstacles); part++)
        fastest = maxf(fastest, obstacles_part(w->obstacles, part).fastest);
    w->travel += fastest * dt;
    return true;
}
