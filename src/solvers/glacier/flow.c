// The solver's padded grid, the rows' spans that can hold ice, and the length of steps.
//
// Among ranks, each has the grid of one strip of rows and its halos, and knows the spans of all.
#include <string.h>

#include "compute/records.h"
#include "solvers/glacier/flow_device.h"
#include "solvers/glacier/glacier_kernels.h"

enum { PAD = 3, HALO = 2, LANES = FLOW_LANES, STEPS_PER_SURVEY = 6, FEWEST_SHARED_CELLS = 6000 };
static const float SINK = -1e30f; // as a cell's extra gain
static const double LONGEST_STEP = 1, PROBE = 1e-9;

// The columns that a row's passes cover, and what they found.
typedef struct Row {
    int first, end, icy; // the last is about how many have ice
    FlowPace pace;
    int64_t sums[2];
} Row;

struct IceFlow {
    Pool pool;
    const Relief *bed;
    FlowSetup setup;
    FlowGrid grid;
    bool is_split;
    Strip strip, own; // the bed's rows that the grid is for; and the same with any row beyond an edge
    double *thickness;
    InstructionSet isa;
    Row *rows;         // from row -1 to the one past the last
    int (*reached)[2]; // likewise: the first and last column with ice or a gain
    size_t active;     // cells in all spans
    Stints bands;      // of the own rows
    double step;       // the last one's length; 0 before the first
    FlowPace pace;
    FlowDevice device; // unused without a context in its stock
};

static ptrdiff_t index_of(const IceFlow *flow, int x, int y) {
    return (ptrdiff_t)(y - flow->strip.first) * flow->grid.rules.stride + x;
}

static int32_t quanta_of(double thickness) {
    return (int32_t)((thickness < THICKEST_ICE ? thickness : THICKEST_ICE) * QUANTA);
}

static void take_ice(IceFlow *flow, ptrdiff_t i, double thickness) {
    flow->grid.ice[i] = quanta_of(thickness);
    flow->grid.surface[i] = flow->grid.bed[i] + (float)flow->grid.ice[i] / QUANTA;
}

// A sink is level with its lowest neighbour, so that ice falls in from every side.
static float bed_at(const Relief *bed, int x, int y) {
    x = x < 0 ? 0 : x < bed->width ? x : bed->width - 1, y = y < 0 ? 0 : y < bed->height ? y : bed->height - 1;
    float lowest = bed->ground[(size_t)y * bed->width + x];
    if (!isnan(lowest))
        return lowest;
    for (int v = y - (y > 0); v <= y + (y + 1 < bed->height); v++)
        for (int u = x - (x > 0); u <= x + (x + 1 < bed->width); u++)
            lowest = fminf(lowest, bed->ground[(size_t)v * bed->width + u]);
    return isnan(lowest) ? 0 : lowest;
}

IceFlow *ice_flow_open(Context *ctx, const Relief *bed, const FlowSetup *setup, double *thickness) {
    IceFlow *flow = NEW(ctx, IceFlow, 1);
    if (!flow)
        return NULL;
    ptrdiff_t stride = (ptrdiff_t)(bed->width + PAD + 3 * LANES) / LANES * LANES, corner = PAD * stride + LANES + 1;
    bool splits = setup->may_split && cluster_splits(ctx, bed->width, bed->height);
    Strip strip = splits ? cluster_strip(ctx, bed->height, cluster_rank(ctx)) : (Strip){0, bed->height};
    Strip own = {strip.first - (strip.first == 0), strip.end + (strip.end == bed->height)};
    FlowRules rules = {(int32_t)stride, relief_cell_size(bed), setup->law, setup->balance};
    *flow = (IceFlow){{ctx}, bed, *setup, {rules}, splits, strip, own, thickness, instruction_set()};
    FlowGrid *g = &flow->grid;
    float **planes[] = {&g->bed, &g->surface, &g->line, &g->extra, &g->east, &g->south};
    size_t size = (size_t)stride * (size_t)(strip.end - strip.first + 2 * PAD);
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        *planes[p] = POOL_NEW(&flow->pool, float, size);
    g->ice = POOL_NEW(&flow->pool, int32_t, size);
    flow->rows = POOL_NEW(&flow->pool, Row, (size_t)bed->height + 2);
    flow->reached = pool_new(&flow->pool, (size_t)bed->height + 2, sizeof *flow->reached);
    if (flow->pool.failed) {
        ice_flow_close(flow);
        return NULL;
    }
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        *planes[p] += corner;
    g->ice += corner, flow->rows++, flow->reached++;
    PARALLEL_FOR_MANY(ctx, FEWEST_SHARED_CELLS / 4, size)
    for (int y = strip.first - PAD; y < strip.end + PAD; y++)
        for (int x = -PAD; x < stride - LANES - 1; x++) {
            ptrdiff_t i = index_of(flow, x, y);
            bool inside = x >= 0 && y >= 0 && x < bed->width && y < bed->height;

            g->bed[i] = bed_at(bed, x, y), g->extra[i] = SINK;
            take_ice(flow, i, inside ? thickness[(size_t)y * bed->width + x] : 0);
        }
    return flow;
}

void ice_flow_close(IceFlow *flow) {
    if (flow)
        pool_free(&flow->pool), stock_free(&flow->device.stock);
    free(flow);
}

static bool is_live(const FlowGrid *g, ptrdiff_t i) {
    return g->ice[i] > 0 || mass_balance_at(g->rules.balance, g->surface[i] - g->line[i]) + g->extra[i] > 0;
}

// Faces without ice are passed over, and the rest take about three times as long as their cells.
static size_t row_work(const void *rows, int y) {
    const Row *row = (const Row *)rows + y;
    return row->end > row->first ? (size_t)(row->end - row->first + LANES + 3 * row->icy) / 3 : 0;
}

static void survey_row(IceFlow *flow, int y, bool is_whole) {
    const int margin = STEPS_PER_SURVEY + 1;
    const int32_t *ice = flow->grid.ice + index_of(flow, 0, y);
    Row *row = &flow->rows[y];
    int first = is_whole ? 0 : row->first, last = (is_whole ? flow->bed->width : row->end) - 1;
    while (first <= last && !is_live(&flow->grid, index_of(flow, first, y)))
        first++;
    while (last > first && !is_live(&flow->grid, index_of(flow, last, y)))
        last--;
    flow->reached[y][0] = first <= last ? first - margin : INT32_MAX;
    flow->reached[y][1] = first <= last ? last + margin : INT32_MIN;
    row->icy = 0;
    for (int x = first; x <= last; x += FLOW_LANES)
        row->icy += ice[x] || ice[x + FLOW_LANES / 2] || ice[x + FLOW_LANES] ? FLOW_LANES : 0;
}

// Ice spreads by at most a cell in a step, so the spans hold it until the next survey. They never shrink, which keeps
// the fluxes outside them zero. Beyond an open edge they run on over sinks, to a whole number of vectors.
static void survey_spans(Context *ctx, IceFlow *flow, bool whole_rows) {
    const int margin = STEPS_PER_SURVEY + 1, width = flow->bed->width, height = flow->bed->height,
              ring = !flow->setup.walled;
    if (whole_rows || flow->bands.count <= 1) {
        for (int y = flow->strip.first; y < flow->strip.end; y++)
            survey_row(flow, y, whole_rows);
    } else {
        PARALLEL_WEIGHED (flow->bands, b)
            for (int y = flow->bands.firsts[b]; y < flow->bands.firsts[b + 1]; y++)
                if (y >= flow->strip.first && y < flow->strip.end)
                    survey_row(flow, y, false);
    }
    if (flow->is_split && !cluster_join_strips(ctx, height, (Plane){flow->reached, sizeof *flow->reached}))
        return;
    flow->active = 0;
    for (int y = -ring; y < height + ring; y++) {
        Row *row = &flow->rows[y];
        int first = row->end > row->first ? row->first : INT32_MAX,
            last = row->end > row->first ? row->end - 1 : INT32_MIN;
        for (int v = y > margin ? y - margin : 0; v <= y + margin && v < height; v++) {
            first = flow->reached[v][0] < first ? flow->reached[v][0] : first;
            last = flow->reached[v][1] > last ? flow->reached[v][1] : last;
        }
        if (first > last)
            continue;
        first = first < -ring ? -ring : first, last = last < width ? last : width - 1 + ring;
        row->first = ring ? (first + 1) / LANES * LANES - 1 : first;
        row->end = ring ? (last + 1 + LANES) / LANES * LANES - 1 : last + 1;
        flow->active += (size_t)(row->end - row->first);
    }
    flow->bands = stints_weigh(ctx, flow->own.first, flow->own.end, FEWEST_SHARED_CELLS / 2, 1, row_work, flow->rows);
}

// A wall has the ice of the cell beside it, so that nothing slopes across it.
static void mirror_walls(IceFlow *flow) {
    FlowGrid *g = &flow->grid;
    int width = flow->bed->width, height = flow->bed->height;
    int first = flow->own.first < 0 ? 0 : flow->own.first - HALO,
        end = flow->own.end > height ? height : flow->own.end + HALO;
    for (int k = 2 * first; k < 2 * end; k++) {
        ptrdiff_t from = index_of(flow, k & 1 ? width - 1 : 0, k / 2), to = k & 1 ? from + 1 : from - 1;
        g->ice[to] = g->ice[from], g->surface[to] = g->surface[from];
    }
    for (int k = first > 0; k < 1 + (end == height); k++) {
        ptrdiff_t from = index_of(flow, -1, k ? height - 1 : 0),
                  to = k ? from + g->rules.stride : from - g->rules.stride;
        memcpy(g->ice + to, g->ice + from, ((size_t)width + 2) * sizeof *g->ice);
        memcpy(g->surface + to, g->surface + from, ((size_t)width + 2) * sizeof *g->surface);
    }
}

typedef struct Pass {
    FlowFaces *faces; // one of these two is NULL
    FlowCells *cells;
    float years, growth;
} Pass;

static void pass_over_row(IceFlow *flow, Pass pass, int y) {
    Row *row = &flow->rows[y];
    ptrdiff_t first = index_of(flow, row->first, y), end = index_of(flow, row->end, y);
    if (end > first && pass.faces)
        row->pace = pass.faces(&flow->grid, first, end, pass.years, pass.growth);
    else if (end > first)
        pass.cells(&flow->grid, first, end, pass.years, row->sums);
}

// On a small grid, even a parallel loop that declines to share its work costs as much as the pass. A strip finds the
// fluxes from the row before it too, just as that row's rank does.
static void pass_over_rows(IceFlow *flow, Pass pass) {
    if (pass.faces && flow->own.first > 0)
        pass_over_row(flow, pass, flow->own.first - 1);
    if (flow->bands.count <= 1) {
        for (int y = flow->own.first; y < flow->own.end; y++)
            pass_over_row(flow, pass, y);
        return;
    }
    PARALLEL_WEIGHED (flow->bands, b)
        for (int y = flow->bands.firsts[b]; y < flow->bands.firsts[b + 1]; y++)
            pass_over_row(flow, pass, y);
}

static void find_fluxes(IceFlow *flow, double years, bool on_device) {
    float growth = flow->step > 0 ? (float)(years / flow->step) : 0;
    flow->step = years, flow->pace = (FlowPace){0};
    if (on_device) {
        flow->pace = flow_device_cross_faces(&flow->device, flow->setup.walled, (float)years, growth);
        return;
    }
    if (flow->setup.walled)
        mirror_walls(flow);
    pass_over_rows(flow, (Pass){PICK_KERNEL(ice_flow_faces, flow->isa), NULL, (float)years, growth});
    for (const Row *row = flow->rows + flow->own.first; row < flow->rows + flow->own.end; row++)
        flow->pace = flow_faster(flow->pace, row->pace);
}

// Fills the halos, and makes the pace that of the whole grid.
static void meet_neighbours(Context *ctx, IceFlow *flow) {
    FlowGrid *g = &flow->grid;
    double most[2] = {flow->pace.diffusivity, flow->pace.speed};
    Plane ice = {g->ice - PAD, (size_t)g->rules.stride * sizeof *g->ice};
    if (!flow->is_split)
        return;
    const int first_side = flow->own.first < 0, end_side = 1 + (flow->own.end <= flow->bed->height);
    const ptrdiff_t halo = (ptrdiff_t)HALO * g->rules.stride;
    for (int side = first_side; ctx->device && side < end_side; side++)
        flow_device_fetch_ice(&flow->device, index_of(flow, -PAD, side ? flow->strip.end - HALO : flow->strip.first),
                              (size_t)halo);
    if (!cluster_trade_halos(ctx, flow->strip, HALO, &ice, 1, most))
        return;
    flow->pace = (FlowPace){(float)most[0], (float)most[1]};
    for (int side = first_side; side < end_side; side++) {
        ptrdiff_t first = index_of(flow, -PAD, side ? flow->strip.end : flow->strip.first - HALO);
        for (ptrdiff_t i = first; i < first + halo; i++)
            g->surface[i] = g->bed[i] + (float)g->ice[i] / QUANTA;
        if (ctx->device)
            flow_device_send_ice(&flow->device, first, (size_t)halo);
    }
}

// A flux trails by D dt2 / (RELAXATION dx2), and waves of thickness must not cross a cell. They are up to five times as
// fast as the ice, and under the eased law never over 2.2 times its limit.
//
// Steps start and end as short as the plain scheme's. That smooths away ripples, from which the law would give wild
// fluxes.
static double choose_step(const IceFlow *flow, double left) {
    const double courant = 0.5, growth = 0.15;
    double cell = minf(flow->grid.rules.cell.x, flow->grid.rules.cell.y);
    double diffusion_time = cell * cell / fmax(flow->pace.diffusivity, 1e-30);
    double lagging =
        fmin(sqrt(RELAXATION * diffusion_time * flow->setup.lag), fmin((1 + growth) * flow->step, growth * left));
    double wave = fmin(5 * flow->pace.speed, 2.2 * flow->grid.rules.law.fastest);
    return fmin(fmin(fmax(RELAXATION / 2 * diffusion_time, lagging), courant * cell / fmax(wave, 1e-30)), LONGEST_STEP);
}

static void set_climate(IceFlow *flow, const float *line, const float *extra) {
    size_t width = (size_t)flow->bed->width;
    line += (size_t)flow->strip.first * width, extra += (size_t)flow->strip.first * width;
    for (int y = flow->strip.first; y < flow->strip.end; y++, line += width, extra += width) {
        const float *ground = flow->bed->ground + (size_t)y * width;
        float *own_line = flow->grid.line + index_of(flow, 0, y), *own_extra = flow->grid.extra + index_of(flow, 0, y);
        VECTOR_LOOP
        for (size_t x = 0; x < width; x++) {
            float given_line = line[x], given_extra = extra[x];
            own_line[x] = isnan(ground[x]) ? 0 : given_line, own_extra[x] = isnan(ground[x]) ? SINK : given_extra;
        }
    }
}

// The cells of a row's span that are on the bed.
static size_t span_on_bed(const IceFlow *flow, int y, int *first) {
    const Row *row = &flow->rows[y];
    int end = row->end < flow->bed->width ? row->end : flow->bed->width;
    *first = row->first > 0 ? row->first : 0;
    return end > *first ? (size_t)(end - *first) : 0;
}

static void add_sums(const void *user, void *state) {
    const IceFlow *flow = user;
    int64_t *sums = state;
    for (Row *row = flow->rows + flow->own.first; row < flow->rows + flow->own.end; row++)
        sums[0] += row->sums[0], sums[1] += row->sums[1], row->sums[0] = row->sums[1] = 0;
}

// What was less than a quantum has stayed in the store. The grid is left as opening it anew would make it.
static void hand_back(Context *ctx, IceFlow *flow, FlowAccount *account) {
    const size_t width = (size_t)flow->bed->width, row_size = width * sizeof *flow->thickness;
    const Strip strip = flow->strip;
    for (int y = strip.first, first; y < strip.end; y++)
        for (size_t k = 0, count = span_on_bed(flow, y, &first); k < count; k++) {
            double *thickness = &flow->thickness[(size_t)y * width + (size_t)first + k];
            *thickness += (flow->grid.ice[index_of(flow, first + (int)k, y)] - quanta_of(*thickness)) / (double)QUANTA;
        }
    if (flow->is_split)
        cluster_join_runs(ctx, WORK_JOINS, flow->thickness, (size_t)strip.first * row_size,
                          (size_t)(strip.end - strip.first) * row_size, TO_ALL);
    for (int y = strip.first ? strip.first - HALO : 0, first; y < strip.end + HALO && y < flow->bed->height; y++)
        for (size_t k = 0, count = span_on_bed(flow, y, &first); k < count; k++)
            take_ice(flow, index_of(flow, first + (int)k, y), flow->thickness[(size_t)y * width + (size_t)first + k]);
    int64_t sums[2] = {0, 0};
    double volume = (double)relief_cell_area(flow->bed) / QUANTA;
    records_relay(ctx, flow->is_split, add_sums, flow, sums, sizeof sums);
    account->gained += volume * (double)sums[0], account->lost += volume * (double)sums[1];
    flow->step = 0;
}

// The strip's rows, with so many more toward each neighbour.
static FlowExtent extent_of(const IceFlow *flow, int before, int after) {
    const int ring = !flow->setup.walled, height = flow->bed->height;
    int first = flow->strip.first - (flow->strip.first > 0 ? before : ring),
        end = flow->strip.end + (flow->strip.end < height ? after : ring);
    return (FlowExtent){index_of(flow, -ring, first), flow->bed->width + 2 * ring, end - first};
}

// A device covers every cell, so the spans do too.
static bool begin_on_device(Context *ctx, IceFlow *flow) {
    int ring = !flow->setup.walled, width = flow->bed->width, height = flow->bed->height;
    FlowExtents extents = {extent_of(flow, 0, 0), extent_of(flow, 1, 0), extent_of(flow, HALO, HALO)};
    if (!flow->device.stock.ctx &&
        !flow_device_open(ctx, &flow->grid, index_of(flow, LANES + 1, flow->strip.first + PAD),
                          (size_t)index_of(flow, 0, flow->strip.end + 2 * PAD), extents, &flow->device))
        return false;
    for (int y = -ring; y < height + ring; y++)
        flow->rows[y].first = -ring, flow->rows[y].end = width + ring;
    flow->active = (size_t)(width + 2 * ring) * (size_t)(height + 2 * ring);
    flow_device_begin(&flow->device);
    return true;
}

bool ice_flow_advance(Context *ctx, IceFlow *flow, const float *line, const float *extra, double years,
                      FlowAccount *account) {
    set_climate(flow, line, extra);
    if (!ctx->device)
        survey_spans(ctx, flow, true);
    else if (!begin_on_device(ctx, flow))
        return false;
    find_fluxes(flow, PROBE, ctx->device); // they start as the law has them
    meet_neighbours(ctx, flow);
    double left = years;
    for (size_t steps = 1; left > PROBE && context_running(ctx); steps++) {
        double step = left / ceil(left / choose_step(flow, left) - 1e-9);
        find_fluxes(flow, step, ctx->device);
        if (ctx->device)
            flow_device_settle_cells(&flow->device, (float)step);
        else
            pass_over_rows(flow, (Pass){NULL, PICK_KERNEL(ice_flow_cells, flow->isa), (float)step});
        meet_neighbours(ctx, flow);
        left -= step;
        account->steps++, account->cell_steps += (double)flow->active;
        if (!ctx->device && steps % STEPS_PER_SURVEY == 0)
            survey_spans(ctx, flow, false);
    }
    if (ctx->device)
        flow_device_end(&flow->device, flow->rows[flow->strip.first].sums);
    hand_back(ctx, flow, account);
    return context_running(ctx);
}

void ice_flow_measure(Context *ctx, IceFlow *flow, float *across, float *down) {
    const FlowGrid *g = &flow->grid;
    survey_spans(ctx, flow, true);
    find_fluxes(flow, PROBE, false);
    Vec2 scale = scale2(g->rules.cell, (float)(0.5 / (QUANTA * PROBE)));
    for (int y = 0; y < flow->bed->height; y++)
        for (int x = 0; x < flow->bed->width; x++) {
            ptrdiff_t i = index_of(flow, x, y);
            *across++ = scale.x * (g->east[i - 1] + g->east[i]);
            *down++ = scale.y * (g->south[i - g->rules.stride] + g->south[i]);
        }
}
