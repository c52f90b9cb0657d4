// The steps of a lake, whatever its method.
#include "solvers/waves/parts.h"

enum { MARGIN = 3, MOST_QUICK_STEPS = 6 }; // cells that are worked beyond the water; steps between slow processes

static size_t row_work(const void *reaches, int row) {
    const Reach *reach = (const Reach *)reaches + row;
    return reach->first < reach->end ? reach->end - reach->first + 16 : 0;
}

Stints waves_bands(const Context *ctx, const Waves *w) {
    enum { FEWEST_CELLS = 2000, FEWEST_ROWS = 2 * MOST_SWEPT_KERNELS + 2 }; // with room for the wedges
    return stints_weigh(ctx, 0, (int)(end_reach(w) - first_reach(w)), FEWEST_CELLS, FEWEST_ROWS, row_work,
                        first_reach(w));
}

void waves_each_row(Context *ctx, const Waves *w, WaveRow *row, float dt) {
    FOR_ROWS(ctx, w, reach)
    if (reach->first < reach->end)
        row(w, reach, dt);
}

// Each kernel runs one row behind the last. Its rows end `inset` rows sooner at either side than the last one's.
static void sweep_trapezium(const Waves *w, WaveRow *const *kernels, int count, Strip rows, Strip inset, float dt) {
    Reach *reaches = first_reach(w);
    for (int lead = rows.first; lead < rows.end + 2 * count; lead++)
        for (int k = 0; k < count; k++) {
            int row = lead - k;
            if (row >= rows.first + k * inset.first && row < rows.end - k * inset.end &&
                reaches[row].first < reaches[row].end)
                kernels[k](w, &reaches[row], dt);
        }
}

// Bands narrow from one kernel to the next, and so need nothing of each other. The wedges between them follow.
void waves_sweep_rows(Context *ctx, const Waves *w, WaveRow *const *kernels, int count, float dt) {
    const Stints bands = waves_bands(ctx, w);
    PRAGMA(omp parallel num_threads(ctx->threads) if (bands.count > 1)) {
        PRAGMA(omp for schedule(static, 1))
        for (int b = 0; b < bands.count; b++)
            sweep_trapezium(w, kernels, count, (Strip){bands.firsts[b], bands.firsts[b + 1]},
                            (Strip){b > 0, b + 1 < bands.count}, dt);
        PRAGMA(omp for schedule(static, 1) nowait)
        for (int b = 1; b < bands.count; b++)
            for (int k = 1; k < count; k++)
                sweep_trapezium(w, kernels + k, 1, (Strip){bands.firsts[b] - k, bands.firsts[b] + k}, (Strip){0}, dt);
    }
}

void waves_wake(Waves *w, size_t cell) {
    size_t row = cell / w->columns, column = cell % w->columns, rows = (size_t)w->lake->rows;
    size_t low = column > MARGIN ? column - MARGIN : 1, high = column + MARGIN + 1;
    high = high < w->columns ? high : w->columns - 1;
    for (size_t r = row > MARGIN ? row - MARGIN : 1; r <= row + MARGIN && r + 1 < rows; r++) {
        Reach *reach = &w->reaches[r];
        size_t first = r * w->columns + low, end = r * w->columns + high;
        reach->first = !reach->end || first < reach->first ? first : reach->first;
        reach->end = end > reach->end ? end : reach->end;
    }
}

Reach waves_wet_cells(const Waves *w, int row) {
    size_t first = w->reaches[row].first, end = w->reaches[row].end;
    while (first < end && w->depth[first] == 0)
        first++;
    while (first < end && w->depth[end - 1] == 0)
        end--;
    return (Reach){first, end};
}

static void follow_water(Waves *w) {
    for (int row = 1; row < w->lake->rows - 1; row++) {
        Reach wet = waves_wet_cells(w, row);
        if (wet.first < wet.end)
            waves_wake(w, wet.first), waves_wake(w, wet.end - 1);
    }
}

bool waves_list_springs(Context *ctx, const Waves *w, Indices *cells) {
    uint32_t c;
    for (const Spring *s = w->setup.springs; s < w->setup.springs + COUNT_OF(w->setup.springs); s++)
        FOR_DISC(w->lake, s->centre, s->flow != 0 ? s->radius : 0, c)
    (void)ARRAY_PUSH(ctx, cells, c);
    return context_running(ctx);
}

bool waves_list_brinks(Context *ctx, const Waves *w, Indices *cells) {
    for (const Brink *brink = w->brinks.items; brink < w->brinks.items + w->brinks.count; brink++)
        (void)(ARRAY_PUSH(ctx, cells, brink->upper) && ARRAY_PUSH(ctx, cells, brink->lower));
    return context_running(ctx);
}

// A hull feels the slope of the surface, and so needs the cells beside it too.
bool waves_list_hulls(Context *ctx, const Waves *w, Indices *cells) {
    const uint32_t row = (uint32_t)w->columns;
    if (!ARRAY_RESERVE(ctx, cells, cells->count + 5 * w->pegs.count))
        return false;
    for (const Peg *peg = w->pegs.items; peg < w->pegs.items + w->pegs.count; peg++) {
        const uint32_t c = peg->cell, near[] = {c, c - 1, c + 1, c - row, c + row};
        memcpy(cells->items + cells->count, near, sizeof near), cells->count += COUNT_OF(near);
    }
    return true;
}

double waves_give(Waves *w, size_t cell, double depth) {
    double given = w->lake->voids[cell] ? 0 : fmax(depth, -w->lake->depth[cell]);
    float left = (float)(w->lake->depth[cell] += given);
    if (w->depth[cell] == 0 && left > 0)
        waves_wake(w, cell);
    w->depth[cell] = left > w->dry ? left : 0;
    return given;
}

bool waves_pull(Context *ctx, Waves *w, uint32_t cell, float share, Vec2 velocity) {
    if (!(share > 0) || (w->sponge && w->sponge[cell] > 0))
        return true;
    float before = w->pull[cell], weight = share / (before + share);
    w->pull[cell] = minf(before + share, 1);
    w->aim[0][cell] = lerpf(w->aim[0][cell], velocity.x, weight);
    w->aim[1][cell] = lerpf(w->aim[1][cell], velocity.y, weight);
    return before > 0 || ARRAY_PUSH(ctx, &w->pulled, cell);
}

static void release_pulls(Waves *w) {
    for (size_t i = 0; i < w->pulled.count; i++)
        w->pull[w->pulled.items[i]] = w->aim[0][w->pulled.items[i]] = w->aim[1][w->pulled.items[i]] = 0;
    w->pulled.count = 0;
}

float waves_fastest(const Waves *w) {
    float fastest = 1e-9f;
    for (int row = 0; row < w->lake->rows; row++)
        fastest = maxf(fastest, w->reaches[row].fastest);
    return fastest;
}

void waves_stagger(const Waves *w, float *east, float *north) {
    for (size_t c = 0; c + w->columns < w->cells; c++) {
        east[c] = 0.5f * (w->lake->velocity[0][c] + w->lake->velocity[0][c + 1]);
        north[c] = 0.5f * (w->lake->velocity[1][c] + w->lake->velocity[1][c + w->columns]);
    }
}

// Its cells are listed in its first step.
static bool run_spring(Context *ctx, Waves *w, const Spring *spring, double seconds, WaveAccount *account) {
    const Lake *lake = w->lake;
    Indices *cells = &w->spring_cells[spring - w->setup.springs];
    uint32_t c;
    if (!cells->count) {
        FOR_DISC(lake, spring->centre, spring->radius, c)
        if (!lake->voids[c] && !ARRAY_PUSH(ctx, cells, c))
            return false;
    }
    const double area = (double)cells->count * square(lake->cell);
    for (size_t k = 0; k < cells->count; k++) {
        c = cells->items[k];
        double given = waves_give(w, c, spring->flow * seconds / area);
        *(given > 0 ? &account->in : &account->out) += fabs(given) * lake->cell * lake->cell;
        if (given > 0 && !waves_pull(ctx, w, c, (float)(given / lake->depth[c]), spring->velocity))
            return false;
    }
    return true;
}

// Dry ground sets no limit, so water that may come must.
static float longest_step(Context *ctx, Waves *w, double elapsed) {
    const WaveMethod *method = w->setup.method;
    float cell = w->lake->cell, step = minf(method->longest_step(ctx, w), 0.5f * sqrtf(cell / G));
    for (const Spring *s = w->setup.springs; s < w->setup.springs + COUNT_OF(w->setup.springs); s++)
        if (s->flow > 0 && elapsed < s->seconds) {
            float rate = (float)s->flow / (PI_F * square(maxf(s->radius, 0.5f * cell)));
            step =
                minf(step, minf(0.4f * cbrtf(cell * cell / (G * rate)), 0.4f * cell / (length2(s->velocity) + 1e-9f)));
        }
    for (size_t p = 0; p < w->pegs.count; p++)
        if (w->pegs.items[p].overlap > 0)
            return minf(step * method->hull_caution, hulls_longest_step(w));
    return minf(step, hulls_longest_step(w));
}

void waves_move_water(Context *ctx, Waves *w, float dt) {
    WaveRow *const kernels[] = {PICK_KERNEL(waves_allow, w->isa), PICK_KERNEL(waves_cut_back, w->isa),
                                PICK_KERNEL(waves_move, w->isa)};
    if (w->setup.method->find_flows) {
        w->setup.method->find_flows(ctx, w, dt);
        waves_sweep_rows(ctx, w, kernels, COUNT_OF(kernels), dt);
    }
    w->setup.method->finish(ctx, w, dt);
}

static bool take_step(Context *ctx, Waves *w, double time, double elapsed, float dt, WaveAccount *account) {
    for (const Spring *s = w->setup.springs; s < w->setup.springs + COUNT_OF(w->setup.springs); s++)
        if (s->flow != 0 && elapsed < s->seconds && !run_spring(ctx, w, s, fmin(dt, s->seconds - elapsed), account))
            return false;
    if (w->sponge)
        sponge_relax(ctx, w, time, dt);
    if (w->sponge && w->lake->share.is_divided && !waves_strip_share(ctx, w))
        return false;
    hulls_displace(w);
    if (!hulls_exchange(ctx, w, dt))
        return false;
    if (w->strip && !waves_strip_step(ctx, w, dt))
        return false;
    if (!w->strip)
        (w->device ? waves_device_step : waves_move_water)(ctx, w, dt);
    release_pulls(w);
    brinks_catch(w, dt);
    if (!w->device && !w->strip)
        follow_water(w);
    else if (w->strip &&
             !(waves_strip_agree(ctx, w, !w->device) && (!w->lake->share.is_divided || waves_strip_share(ctx, w))))
        return false;
    if (w->sponge)
        sponge_settle(w, account);
    account->steps++;
    if (!obstacles_advance(ctx, w->obstacles, dt))
        return false;
    if (w->travel > 0.25f * w->lake->cell && !(hulls_survey(ctx, w) && (!w->device || waves_device_watch(ctx, w)) &&
                                               (!w->strip || waves_strip_watch(ctx, w, false))))
        return false;
    hulls_displace(w);
    return true;
}

static void note_levels(Context *ctx, Waves *w) {
    Lake *lake = w->lake;
    FOR_ROWS(ctx, w, reach)
    for (size_t c = reach->first; c < reach->end; c++) {
        float speed = sqrtf(square(lake->velocity[0][c]) + square(lake->velocity[1][c]));
        lake->level[c] = w->base[c] + w->depth[c];
        lake->peak_depth[c] = maxf(lake->peak_depth[c], w->depth[c]);
        lake->peak_speed[c] = maxf(lake->peak_speed[c], w->depth[c] > 10 * w->dry ? speed : 0);
    }
}

// All that a step needs follows from the stores, so that a resumed run equals an unbroken one.
static bool take_up(Context *ctx, Waves *w) {
    Lake *lake = w->lake;
    const size_t first = first_cell(w, w->held);
    memcpy(w->base + first, lake->ground + first, (end_cell(w, w->held) - first) * sizeof *w->base);
    release_pulls(w);
    if (!waves_strip_refresh(ctx, w))
        return false;
    FOR_ROWS(ctx, w, reach) {
        float fastest = 0, flowing = 0;
        for (size_t c = reach->first; c < reach->end; c++) {
            float speed = maxf(fabsf(lake->velocity[0][c]), fabsf(lake->velocity[1][c]));
            flowing = maxf(flowing, speed), fastest = maxf(fastest, speed + sqrtf(G * w->depth[c]));
        }
        reach->fastest = fastest, reach->flowing = flowing;
    }
    if (w->setup.method->prepare)
        w->setup.method->prepare(ctx, w);
    if (!hulls_survey(ctx, w) || (w->strip && !waves_strip_watch(ctx, w, !lake->share.is_divided)) ||
        (lake->share.is_divided && !waves_strip_agree(ctx, w, false)))
        return false;
    hulls_displace(w);
    return true;
}

static void settle_account(Waves *w, double rained, WaveAccount *account) {
    double area = (double)w->lake->cell * w->lake->cell, open = 0;
    for (int row = 0; row < w->lake->rows; row++)
        account->out += w->reaches[row].lost * area, w->reaches[row].lost = 0;
    for (size_t c = 0; rained > 0 && c < w->cells; c++)
        open += !w->lake->voids[c];
    account->in += rained * open * area;
}

// Sand, foam and spray.
static bool run_slow(Context *ctx, Waves *w, double time, float dt, WaveAccount *account) {
    const bool is_divided = w->lake->share.is_divided;
    if (w->device)
        waves_device_fetch(w);
    if (w->strip && !is_divided && !waves_strip_join(ctx, w))
        return false;
    note_levels(ctx, w);
    if (w->setup.sediment.thickness)
        sediment_advance(ctx, w, dt, account);
    if (!froth_advance(ctx, w, time, dt, account) ||
        (is_divided && !(waves_strip_refresh(ctx, w) && waves_strip_agree(ctx, w, false) && waves_strip_share(ctx, w))))
        return false;
    hulls_displace(w);
    return true;
}

bool waves_advance(Context *ctx, Waves *w, double start, double elapsed, double seconds, WaveAccount *account) {
    if (!take_up(ctx, w))
        return false;
    double rained = 0, slow = 0;
    int quick = 0;
    for (double done = 0; done < seconds;) {
        double longest = longest_step(ctx, w, elapsed + done), steps = ceil((seconds - done) / longest);
        if (!(steps < 1e9))
            return run_failed(ctx, "the water ran away after %.4g s; try --method shallow, or a wider --spacing",
                              elapsed + done);
        float dt = (float)((seconds - done) / steps);
        if ((!quick && w->setup.spray.movers && !movers_begin(ctx, w->setup.spray.movers)) ||
            (!quick && w->device && !waves_device_send(ctx, w, done == 0)) ||
            !take_step(ctx, w, start + done, elapsed + done, dt, account))
            return false;
        done = steps == 1 ? seconds : done + dt, slow += dt, rained += w->setup.rain * dt;
        if (++quick < MOST_QUICK_STEPS && steps > 1 && slow < 0.25f * sqrtf(w->lake->cell / G))
            continue;
        if (!run_slow(ctx, w, start + done, (float)slow, account))
            return false;
        quick = 0, slow = 0;
    }
    note_levels(ctx, w);
    if (w->device)
        waves_device_count_losses(w);
    if (w->device && w->strip && !waves_strip_agree(ctx, w, false))
        return false;
    settle_account(w, rained, account);
    waves_strip_shed(w);
    return lake_add_up(ctx, w->lake) && context_running(ctx);
}

bool waves_split(const Context *ctx, const WaveMethod *method, int columns, int rows) {
    return method == &waves_shallow && cluster_splits(ctx, columns, rows);
}

static bool lay_planes(Context *ctx, Waves *w, bool resumed) {
    const WaveMethod *method = w->setup.method;
    Lake *lake = w->lake;
    float **planes[] = {&w->depth, &w->base, &w->flows[0], &w->flows[1], &w->allowed,
                        &w->rise,  &w->pull, &w->aim[0],   &w->aim[1],   &w->spare};
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        *planes[p] = POOL_NEW(&w->pool, float, w->cells + 16 * p);
    w->stepped = w->seen = w->held = (Strip){0, lake->rows};
    if (!waves_split(ctx, method, lake->columns, lake->rows))
        w->scratch = POOL_NEW(&w->pool, float, (size_t)method->scratch * w->cells);
    else if (!waves_strip_open(ctx, w))
        return false;
    w->reaches = POOL_NEW(&w->pool, Reach, (size_t)lake->rows);
    int32_t wanted = method->planes * (method->is_layered ? w->setup.layers : 1);
    if (resumed)
        return !w->pool.failed && (lake->planes == wanted || bad_input(ctx, "the checkpoint has another --method"));
    free(lake->memory);
    lake->memory = NEW(ctx, float, (size_t)wanted * w->cells);
    lake->planes = lake->memory ? wanted : 0;
    return lake->memory && !w->pool.failed;
}

Waves *waves_open(Context *ctx, const WaveSetup *setup, Lake *lake, Sprays *sprays, Obstacles *obstacles,
                  bool resumed) {
    Waves *w = NEW(ctx, Waves, 1);
    if (!w)
        return NULL;
    *w = (Waves){*setup,
                 lake,
                 sprays,
                 obstacles,
                 {ctx},
                 instruction_set(),
                 lake_cells(lake),
                 (size_t)lake->columns,
                 lake_dryness(lake)};
    bool ok = lay_planes(ctx, w, resumed);
    for (size_t c = first_cell(w, w->held); ok && c < end_cell(w, w->held); c++) {
        w->base[c] = lake->ground[c];
        w->depth[c] = (float)lake->depth[c] > w->dry ? (float)lake->depth[c] : 0;
        bool edge = c == 0 || lake->depth[c - 1] == 0 || c + 1 == w->cells || lake->depth[c + 1] == 0;
        if (!lake->voids[c] && ((lake->peak_depth[c] > 0 || lake->pending[c] > 0) || (lake->depth[c] > 0 && edge) ||
                                setup->rain > 0 || lake->edges == EDGES_SEA))
            waves_wake(w, c);
    }
    ok = ok && (lake->edges != EDGES_SEA || sponge_open(w)) && (!setup->throws_spray || brinks_survey(ctx, w)) &&
         (!setup->method->open || setup->method->open(ctx, w)) &&
         (!ctx->device || setup->method != &waves_shallow || waves_device_open(ctx, w)) &&
         (!w->strip || (waves_strip_list(ctx, w) && waves_strip_agree(ctx, w, false))) && lake_add_up(ctx, lake);
    if (ok && !resumed && setup->method->start)
        setup->method->start(w);
    if (ok)
        return w;
    waves_close(w);
    return NULL;
}

void waves_raise_sea(Context *ctx, Waves *w, double time, WaveAccount *account) {
    if (!w->sponge || !w->setup.sea.count)
        return;
    sponge_relax(ctx, w, time, INFINITY);
    sponge_settle(w, account);
    for (size_t c = 0; c < w->cells; c++) {
        memory_plane(w, 0)[c] = w->aim[0][c] * w->pull[c], memory_plane(w, 1)[c] = w->aim[1][c] * w->pull[c];
        w->pull[c] = w->aim[0][c] = w->aim[1][c] = 0;
    }
}

bool waves_make_room(Context *ctx, Waves *w, WaveAccount *account) {
    if (!hulls_survey(ctx, w) || (w->strip && !waves_strip_watch(ctx, w, !w->lake->share.is_divided)))
        return false;
    for (const Peg *peg = w->pegs.items; peg < w->pegs.items + w->pegs.count; peg++) {
        float ground = w->lake->ground[peg->cell], level = ground + w->depth[peg->cell];
        float overlap = maxf(minf(level, peg->over) - maxf(peg->under, ground), 0);
        account->in +=
            waves_give(w, peg->cell, -(1 - HULL_POROSITY) * peg->cover * overlap) * w->lake->cell * w->lake->cell;
    }
    hulls_displace(w);
    note_levels(ctx, w);
    return lake_add_up(ctx, w->lake);
}

void waves_close(Waves *w) {
    if (!w)
        return;
    waves_device_close(w);
    waves_strip_close(w);
    pool_free(&w->pool);
    ARRAY_FREE(&w->pulled), ARRAY_FREE(&w->spring_cells[0]), ARRAY_FREE(&w->spring_cells[1]);
    ARRAY_FREE(&w->pegs);
    ARRAY_FREE(&w->brinks);
    ARRAY_FREE(&w->barriers);
    ARRAY_FREE(&w->soundings);
    free(w);
}
