// Fetching, joining and parting divided arrays.
#include "compute/portions.h"

#include <string.h>

#include "base/pages.h"

const Portion *portions_find(const Portions *portions, const void *home) {
    for (size_t p = 0; portions && p < portions->count; p++)
        if (portions->items[p].records.home == home)
            return &portions->items[p];
    return NULL;
}

bool portions_are_divided(const Portions *portions) {
    return portions->count && portions->items->share->is_divided;
}

size_t portion_plan(const Portions *portions, const Portion *portion, size_t total, size_t *skipped) {
    const Context *ctx = portions->ctx;
    size_t row = portion->columns && *portion->columns > 0 ? (size_t)*portion->columns : 1, rows = total / row;
    size_t first = rows * (size_t)cluster_rank(ctx) / (size_t)cluster_size(ctx),
           end = rows * ((size_t)cluster_rank(ctx) + 1) / (size_t)cluster_size(ctx);
    *portion->share = (Share){true, first * row, (end - first) * row, total};
    *skipped = portion->columns ? first * row : 0;
    return portion->columns ? total : end - first;
}

// The leader asks for a byte of a portion by one number, which is negative to dismiss the others. They give their bytes
// in `plane`, where the leader gets all.
static bool pass_bytes(const Portions *portions, double request, uint8_t *plane) {
    const Portion *portion = &portions->items[(size_t)request % MOST_PORTIONS];
    const Share *share = portion->share;
    const uint8_t *run = records_at(portion->records, portion->columns ? share->first : 0);
    for (size_t i = 0, at = (size_t)request / MOST_PORTIONS; i < share->count; i++, at += portion->records.size)
        plane[i] = run[at];
    return cluster_join_runs(portions->ctx, WORK_JOINS, plane, share->first, share->count, TO_LEADER);
}

bool portions_serve(const Portions *portions) {
    Context *ctx = portions->ctx;
    uint8_t *plane = NEW(ctx, uint8_t, portions->items->share->count);
    for (double request; plane && (request = cluster_most(ctx, -1)) >= 0;)
        pass_bytes(portions, request, plane);
    free(plane);
    return context_running(ctx);
}

bool portions_fetch(const Portions *portions, const Portion *portion, size_t offset, uint8_t *plane) {
    double request = (double)(offset * MOST_PORTIONS + (size_t)(portion - portions->items));
    return pass_bytes(portions, cluster_most(portions->ctx, request), plane);
}

bool portions_dismiss(const Portions *portions) {
    cluster_most(portions->ctx, -1);
    return context_running(portions->ctx);
}

static bool join_one(Context *ctx, const Portion *portion, Share share, Audience audience) {
    const Records records = portion->records;
    if (!portion->columns)
        return records_join(ctx, WORK_JOINS, records, share, audience);
    return cluster_join_runs(ctx, WORK_JOINS,
                             records_at(records, audience == TO_ALL || cluster_leads(ctx) ? 0 : share.first),
                             share.first * records.size, share.count * records.size, audience);
}

static void keep_rows(const Portion *portion) {
    const size_t size = portion->records.size;
    const Share *share = portion->share;
    pages_keep(records_at(portion->records, 0), share->total * size, share->first * size,
               (share->first + share->count) * size);
}

void portions_divide_planes(const Portions *portions, size_t cells) {
    for (size_t p = 0, skipped; p < portions->count; p++)
        portion_plan(portions, &portions->items[p], cells, &skipped), keep_rows(&portions->items[p]);
}

bool portions_join(const Portions *portions, Audience audience, Share was[MOST_PORTIONS]) {
    bool ok = true;
    for (size_t p = 0; p < portions->count; p++)
        was[p] = *portions->items[p].share;
    for (size_t p = 0; ok && p < portions->count; p++)
        ok = !was[p].is_divided || join_one(portions->ctx, &portions->items[p], was[p], audience);
    for (size_t p = 0; ok && p < portions->count && (audience == TO_ALL || cluster_leads(portions->ctx)); p++)
        *portions->items[p].share = (Share){0};
    return ok;
}

void portions_part(const Portions *portions, const Share was[MOST_PORTIONS]) {
    if (portions_are_divided(portions))
        return;
    for (size_t p = 0; p < portions->count; p++) {
        if (!was[p].is_divided)
            continue;
        const Records records = portions->items[p].records;
        const Share share = *portions->items[p].share = was[p];
        if (portions->items[p].columns) {
            keep_rows(&portions->items[p]);
            continue;
        }
        if (share.count)
            memmove(records_at(records, 0), records_at(records, share.first), share.count * records.size);
        *records.count = share.count;
        records_trim(records);
    }
}
