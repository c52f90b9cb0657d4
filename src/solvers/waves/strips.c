// The steps of `shallow` among ranks. Each moves the water of one strip of rows, on a view of the lake that ends with
// that strip's halos.
#include "base/pages.h"
#include "solvers/waves/parts.h"

// What a row's rank tells the others after each step.
typedef struct RowNews {
    uint32_t reach[2];
    uint32_t wet[2]; // its first cell with water, and the end of those
    float fastest, flowing;
    double lost, gains[2];
} RowNews;

typedef struct WaveStrip {
    Reach *reaches; // of the view
    RowNews *news;  // for every row
    Indices watched;
    size_t lasting; // so many of those are not the hulls'
    Bytes packed;
} WaveStrip;

// Brinks lie side by side, and so name each cell many times.
static bool drop_repeats(Context *ctx, const Waves *w, Indices *cells) {
    bool *is_listed = NEW(ctx, bool, w->cells);
    size_t kept = 0;
    for (size_t i = 0; is_listed && i < cells->count; i++)
        if (!is_listed[cells->items[i]])
            is_listed[cells->items[kept++] = cells->items[i]] = true;
    cells->count = kept;
    free(is_listed);
    return context_running(ctx);
}

// The planes start at the lake's first row.
static bool trade(Context *ctx, const Waves *w, int depth, Plane *planes, size_t count) {
    for (Plane *plane = planes; plane < planes + count; plane++)
        plane->rows = (uint8_t *)plane->rows + (size_t)w->stepped.first * plane->row_size;
    return cluster_trade_halos(ctx, w->stepped, depth, planes, count, NULL);
}
#define ROWS(w, array) ((Plane){array, (w)->columns * sizeof *(array)})
#define TRADE(ctx, w, depth, ...) trade(ctx, w, depth, (Plane[]){__VA_ARGS__}, COUNT_OF(((Plane[]){__VA_ARGS__})))

static bool trade_water(Context *ctx, Waves *w) {
    const Lake *lake = w->lake;
    return TRADE(ctx, w, STRIP_HALO, ROWS(w, lake->depth), ROWS(w, w->depth), ROWS(w, lake->velocity[0]),
                 ROWS(w, lake->velocity[1]));
}

bool waves_strip_open(Context *ctx, Waves *w) {
    const Lake *lake = w->lake;
    const int rows = lake->rows;
    WaveStrip *s = w->strip = POOL_NEW(&w->pool, WaveStrip, 1);
    if (!s)
        return false;
    w->stepped = cluster_strip(ctx, rows, cluster_rank(ctx));
    w->seen = (Strip){w->stepped.first > 0 ? w->stepped.first - STRIP_HALO : 0,
                      w->stepped.end < rows ? w->stepped.end + STRIP_HALO : rows};
    w->held = lake->share.is_divided ? w->seen : w->held;
    size_t seen = (size_t)(w->seen.end - w->seen.first);
    w->scratch = POOL_NEW(&w->pool, float, (size_t)w->setup.method->scratch *seen * w->columns);
    s->reaches = POOL_NEW(&w->pool, Reach, seen);
    s->news = POOL_NEW(&w->pool, RowNews, (size_t)rows);
    return !w->pool.failed &&
           (!lake->share.is_divided ||
            (trade_water(ctx, w) && TRADE(ctx, w, STRIP_HALO, ROWS(w, lake->pending), ROWS(w, lake->peak_depth))));
}

bool waves_strip_list(Context *ctx, Waves *w) {
    WaveStrip *s = w->strip;
    bool ok =
        waves_list_springs(ctx, w, &s->watched) &&
        (w->lake->share.is_divided || (waves_list_brinks(ctx, w, &s->watched) && drop_repeats(ctx, w, &s->watched)));
    s->lasting = s->watched.count;
    return ok;
}

void waves_strip_close(Waves *w) {
    if (w->strip)
        ARRAY_FREE(&w->strip->watched), ARRAY_FREE(&w->strip->packed);
}

bool waves_strip_share(Context *ctx, Waves *w) {
    WaveStrip *s = w->strip;
    if (!s->watched.count)
        return true;
    Lake *lake = w->lake;
    float *planes[] = {w->depth, lake->velocity[0], lake->velocity[1], w->flows[0], w->flows[1]};
    Mail mail = {0};
    bool ok = true;
    s->packed.count = 0;
    for (int unpacking = 0; ok && unpacking < 2; unpacking++) {
        ok = !unpacking || cluster_gather(ctx, WORK_HALOS, s->watched.count, &s->packed, TO_ALL, &mail);
        for (size_t i = 0; ok && i < s->watched.count; i++) {
            uint32_t c = s->watched.items[i];
            int owner = cluster_row_owner(ctx, lake->rows, (int)(c / w->columns));
            for (size_t p = 0; ok && p <= COUNT_OF(planes) && unpacking != (owner == cluster_rank(ctx)); p++) {
                void *value = p ? (void *)&planes[p - 1][c] : &lake->depth[c];
                size_t size = p ? sizeof(float) : sizeof(double);
                ok = unpacking ? mail_copy(&mail, owner, value, size) : bytes_append(ctx, &s->packed, value, size);
            }
        }
    }
    mail_free(&mail);
    return ok;
}

// The hulls will displace the water again.
bool waves_strip_watch(Context *ctx, Waves *w, bool is_whole) {
    Indices *watched = &w->strip->watched;
    watched->count = w->strip->lasting;
    if (!waves_list_hulls(ctx, w, watched))
        return false;
    for (size_t i = 0; i < watched->count; i++)
        if (!is_in_rows(w, w->held, watched->items[i]))
            w->base[watched->items[i]] = w->lake->ground[watched->items[i]];
    return is_whole || waves_strip_share(ctx, w);
}

// The planes that a step uses, from a row on. `lake` is filled for it.
static Waves view_from(const Waves *w, Strip rows, Lake *lake) {
    const size_t skipped = (size_t)rows.first * w->columns;
    Waves view = *w;
    *lake = *w->lake;
    view.lake = lake, view.reaches = w->strip->reaches;
    lake->rows = rows.end - rows.first, view.cells = lake_cells(lake), view.held = (Strip){0, lake->rows};
    lake->depth += skipped, lake->voids += skipped;
    float **planes[] = {&view.depth,     &view.base,         &view.flows[0],    &view.flows[1], &view.allowed,
                        &view.rise,      &view.pull,         &view.aim[0],      &view.aim[1],   &lake->sills[0],
                        &lake->sills[1], &lake->velocity[0], &lake->velocity[1]};
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        *planes[p] += skipped;
    return view;
}

static void move_view(Context *ctx, Waves *w, float dt) {
    Reach *reaches = w->strip->reaches;
    const size_t skipped = first_cell(w, w->seen);
    for (int row = w->seen.first; row < w->seen.end; row++) {
        Reach *reach = &reaches[row - w->seen.first];
        *reach = w->reaches[row];
        if (reach->end)
            reach->first -= skipped, reach->end -= skipped;
    }
    Lake lake;
    Waves view = view_from(w, w->seen, &lake);
    waves_move_water(ctx, &view, dt);
    for (int row = w->stepped.first; row < w->stepped.end; row++) {
        const Reach *moved = &reaches[row - w->seen.first];
        w->reaches[row].fastest = moved->fastest, w->reaches[row].flowing = moved->flowing,
        w->reaches[row].lost = moved->lost;
    }
}

// A rank that has only its own brinks catches water in its halos too, and needs the flows round those.
bool waves_strip_step(Context *ctx, Waves *w, float dt) {
    if (w->device)
        waves_device_step(ctx, w, dt);
    else
        move_view(ctx, w, dt);
    if (!trade_water(ctx, w) || (w->lake->share.is_divided && w->has_brinks &&
                                 !TRADE(ctx, w, STRIP_HALO + 1, ROWS(w, w->flows[0]), ROWS(w, w->flows[1]))))
        return false;
    if (w->device)
        waves_device_send_halos(w);
    return w->lake->share.is_divided || waves_strip_share(ctx, w);
}

bool waves_strip_agree(Context *ctx, Waves *w, bool follows) {
    WaveStrip *s = w->strip;
    for (int row = w->stepped.first; row < w->stepped.end; row++) {
        const Reach *own = &w->reaches[row], wet = follows ? waves_wet_cells(w, row) : (Reach){0};
        s->news[row] = (RowNews){{(uint32_t)own->first, (uint32_t)own->end},
                                 {(uint32_t)wet.first, (uint32_t)wet.end},
                                 own->fastest,
                                 own->flowing,
                                 own->lost};
        if (w->sponge)
            memcpy(s->news[row].gains, w->gains + 2 * row, sizeof s->news[row].gains);
    }
    if (!cluster_join_strips(ctx, w->lake->rows, (Plane){s->news, sizeof *s->news}))
        return false;
    for (int row = 0; row < w->lake->rows; row++) {
        const RowNews *news = &s->news[row];
        w->reaches[row] = (Reach){news->reach[0], news->reach[1], news->fastest, news->flowing, news->lost};
        if (w->sponge)
            memcpy(w->gains + 2 * row, news->gains, sizeof news->gains);
    }
    for (const RowNews *news = s->news; news < s->news + w->lake->rows; news++)
        if (news->wet[0] < news->wet[1])
            waves_wake(w, news->wet[0]), waves_wake(w, news->wet[1] - 1);
    return true;
}

bool waves_strip_refresh(Context *ctx, Waves *w) {
    return !w->lake->share.is_divided || trade_water(ctx, w);
}

bool waves_strip_trade_foam(Context *ctx, Waves *w) {
    return !w->lake->share.is_divided || TRADE(ctx, w, FOAM_HALO, ROWS(w, w->lake->foam));
}

void waves_strip_shed(Waves *w) {
    const Lake *lake = w->lake;
    const Plane planes[] = {ROWS(w, lake->depth),       ROWS(w, lake->keel),  ROWS(w, lake->velocity[0]),
                            ROWS(w, lake->velocity[1]), ROWS(w, lake->foam),  ROWS(w, w->depth),
                            ROWS(w, w->base),           ROWS(w, w->flows[0]), ROWS(w, w->flows[1]),
                            ROWS(w, w->pull),           ROWS(w, w->aim[0]),   ROWS(w, w->aim[1])};
    for (const Plane *p = planes; lake->share.is_divided && w->strip->watched.count && p < planes + COUNT_OF(planes);
         p++)
        pages_keep(p->rows, (size_t)lake->rows * p->row_size, (size_t)w->held.first * p->row_size,
                   (size_t)w->held.end * p->row_size);
}

// Packs a row's reach, or with `mail` unpacks it.
static bool move_row(Context *ctx, Waves *w, int row, Mail *mail) {
    const size_t first = w->reaches[row].first, count = w->reaches[row].end - first;
    const Plane parts[] = {{w->lake->depth + first, count * sizeof(double)},
                           {w->rise + first, count * sizeof(float)},
                           {w->lake->velocity[0] + first, count * sizeof(float)},
                           {w->lake->velocity[1] + first, count * sizeof(float)}};
    bool ok = true;
    for (const Plane *part = parts; ok && part < parts + COUNT_OF(parts); part++)
        ok = mail ? mail_copy(mail, cluster_row_owner(ctx, w->lake->rows, row), part->rows, part->row_size)
                  : bytes_append(ctx, &w->strip->packed, part->rows, part->row_size);
    for (size_t c = first; mail && c < first + count; c++)
        w->depth[c] = (float)w->lake->depth[c] > w->dry ? (float)w->lake->depth[c] : 0;
    return ok;
}

bool waves_strip_join(Context *ctx, Waves *w) {
    WaveStrip *s = w->strip;
    Mail mail = {0};
    bool ok = true;
    s->packed.count = 0;
    for (int row = w->stepped.first; ok && row < w->stepped.end; row++)
        ok = move_row(ctx, w, row, NULL);
    ok = ok && cluster_gather(ctx, WORK_JOINS, w->cells, &s->packed, TO_ALL, &mail);
    for (int row = 0; ok && row < w->lake->rows; row++)
        ok = (row >= w->stepped.first && row < w->stepped.end) || move_row(ctx, w, row, &mail);
    mail_free(&mail);
    return ok;
}
