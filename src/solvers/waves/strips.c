// The steps of `shallow` among ranks. Each moves the water of one strip of rows, on a view of the lake that ends with
// that strip's halos.
#include "compute/cluster.h"
#include "solvers/waves/parts.h"

enum { HALO = 3 }; // rows that a step's result depends on, to either side

// What a row's rank tells the others after each step.
typedef struct RowNews {
    uint32_t wet[2]; // its first cell with water, and the end of those
    float fastest, flowing;
    double lost, gains[2];
} RowNews;

typedef struct WaveStrip {
    Strip own, seen; // the second has the halos too
    Reach *reaches;  // of the view
    RowNews *news;   // for every row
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

bool waves_strip_open(Context *ctx, Waves *w) {
    const int rows = w->lake->rows;
    WaveStrip *s = w->strip = POOL_NEW(&w->pool, WaveStrip, 1);
    if (!s)
        return false;
    s->own = cluster_strip(ctx, rows, cluster_rank(ctx));
    s->seen = (Strip){s->own.first > 0 ? s->own.first - HALO : 0, s->own.end < rows ? s->own.end + HALO : rows};
    size_t seen = (size_t)(s->seen.end - s->seen.first);
    w->scratch = POOL_NEW(&w->pool, float, (size_t)w->setup.method->scratch *seen * w->columns);
    s->reaches = POOL_NEW(&w->pool, Reach, seen);
    s->news = POOL_NEW(&w->pool, RowNews, (size_t)rows);
    bool ok = !w->pool.failed && waves_list_fixtures(ctx, w, &s->watched) && drop_repeats(ctx, w, &s->watched);
    s->lasting = s->watched.count;
    return ok;
}

void waves_strip_close(Waves *w) {
    if (w->strip)
        ARRAY_FREE(&w->strip->watched), ARRAY_FREE(&w->strip->packed);
}

// Every rank gets the watched cells from their own.
static bool share_watched(Context *ctx, Waves *w) {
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

bool waves_strip_watch(Context *ctx, Waves *w, bool is_whole) {
    w->strip->watched.count = w->strip->lasting;
    return waves_list_hulls(ctx, w, &w->strip->watched) && (is_whole || share_watched(ctx, w));
}

// The planes that a step uses, from a row on. `lake` is filled for it.
static Waves view_from(const Waves *w, Strip rows, Lake *lake) {
    const size_t skipped = (size_t)rows.first * w->columns;
    Waves view = *w;
    *lake = *w->lake;
    view.lake = lake, view.reaches = w->strip->reaches;
    lake->rows = rows.end - rows.first, view.cells = lake_cells(lake);
    lake->depth += skipped, lake->voids += skipped;
    float **planes[] = {&view.depth,     &view.base,         &view.flows[0],    &view.flows[1], &view.allowed,
                        &view.rise,      &view.pull,         &view.aim[0],      &view.aim[1],   &lake->sills[0],
                        &lake->sills[1], &lake->velocity[0], &lake->velocity[1]};
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        *planes[p] += skipped;
    return view;
}

bool waves_strip_step(Context *ctx, Waves *w, float dt) {
    WaveStrip *s = w->strip;
    const size_t skipped = (size_t)s->seen.first * w->columns;
    for (int row = s->seen.first; row < s->seen.end; row++) {
        Reach *reach = &s->reaches[row - s->seen.first];
        *reach = w->reaches[row];
        if (reach->end)
            reach->first -= skipped, reach->end -= skipped;
    }
    Lake lake;
    Waves view = view_from(w, s->seen, &lake);
    waves_move_water(ctx, &view, dt);
    const size_t first = (size_t)s->own.first * w->columns, row_size = w->columns * sizeof(float);
    const Plane planes[] = {{w->lake->depth + first, w->columns * sizeof(double)},
                            {w->depth + first, row_size},
                            {w->lake->velocity[0] + first, row_size},
                            {w->lake->velocity[1] + first, row_size}};
    return cluster_trade_halos(ctx, s->own, HALO, planes, COUNT_OF(planes), NULL) && share_watched(ctx, w);
}

bool waves_strip_follow(Context *ctx, Waves *w) {
    WaveStrip *s = w->strip;
    for (int row = s->own.first; row < s->own.end; row++) {
        const Reach *moved = &s->reaches[row - s->seen.first];
        Reach wet = waves_wet_cells(w, row);
        s->news[row] = (RowNews){{(uint32_t)wet.first, (uint32_t)wet.end}, moved->fastest, moved->flowing, moved->lost};
        if (w->sponge)
            memcpy(s->news[row].gains, w->gains + 2 * row, sizeof s->news[row].gains);
    }
    if (!cluster_join_strips(ctx, w->lake->rows, (Plane){s->news, sizeof *s->news}))
        return false;
    for (int row = 0; row < w->lake->rows; row++) {
        const RowNews *news = &s->news[row];
        Reach *reach = &w->reaches[row];
        reach->fastest = news->fastest, reach->flowing = news->flowing, reach->lost = news->lost;
        if (w->sponge)
            memcpy(w->gains + 2 * row, news->gains, sizeof news->gains);
        if (news->wet[0] < news->wet[1])
            waves_wake(w, news->wet[0]), waves_wake(w, news->wet[1] - 1);
    }
    return true;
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
    for (int row = s->own.first; ok && row < s->own.end; row++)
        ok = move_row(ctx, w, row, NULL);
    ok = ok && cluster_gather(ctx, WORK_JOINS, w->cells, &s->packed, TO_ALL, &mail);
    for (int row = 0; ok && row < w->lake->rows; row++)
        ok = (row >= s->own.first && row < s->own.end) || move_row(ctx, w, row, &mail);
    mail_free(&mail);
    return ok;
}
