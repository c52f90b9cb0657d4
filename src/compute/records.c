// Exchanges of records, on those of bytes.
#include "compute/records.h"

#include <string.h>

#include "compute/sort.h"

enum { ROUNDS = 32, SMALLEST_ROUND = 1 << 18 }; // of dealing; bytes

uint8_t *records_at(Records records, size_t index) {
    uint8_t *items;
    memcpy(&items, records.home, sizeof items);
    return items ? items + index * records.size : NULL;
}

bool records_resize_head(Context *ctx, Records records, size_t *head, size_t wanted) {
    size_t rest = *records.count - *head;
    if (wanted + rest > *records.capacity &&
        !array_grow(ctx, records.home, records.capacity, wanted + rest, records.size))
        return false;
    if (rest && wanted != *head)
        memmove(records_at(records, wanted), records_at(records, *head), rest * records.size);
    *records.count = wanted + rest, *head = wanted;
    return true;
}

void records_trim(Records records) {
    void *items = realloc(records_at(records, 0), (*records.count + 1) * records.size);
    if (items)
        memcpy(records.home, &items, sizeof items), *records.capacity = *records.count + 1;
}

bool records_permute(Context *ctx, void *records, size_t size, uint32_t *order, size_t count) {
    uint8_t *items = records, *first = NEW(ctx, uint8_t, size);
    for (uint32_t start = 0; first && start < count; start++) {
        if (order[start] == start)
            continue;
        memcpy(first, items + start * size, size);
        uint32_t at = start;
        for (uint32_t from; (from = order[at]) != start; at = from)
            memcpy(items + at * size, items + from * size, size), order[at] = at;
        memcpy(items + at * size, first, size), order[at] = at;
    }
    free(first);
    return context_running(ctx);
}

bool records_join(Context *ctx, Work work, Records records, Share share, Audience audience) {
    size_t before = 0, own = share.first + share.count;
    return (!(audience == TO_ALL || cluster_leads(ctx)) || (records_resize_head(ctx, records, &before, share.first) &&
                                                            records_resize_head(ctx, records, &own, share.total))) &&
           cluster_join_runs(ctx, work, records_at(records, 0), share.first * records.size, share.count * records.size,
                             audience);
}

bool records_merge(Context *ctx, bool is_divided, Work work, Records records) {
    Share share = is_divided ? records_share(ctx, *records.count) : (Share){0};
    if (share.total && !records_join(ctx, work, records, share, TO_ALL))
        return false;
    size_t count = *records.count;
    if (count < 2)
        return context_running(ctx);
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, count);
    for (size_t i = 0; keys && i < count; i++)
        memcpy(&keys[i], records_at(records, i), sizeof *keys);
    bool ok = !pool.failed && sort_order(ctx, keys, count, order) &&
              records_permute(ctx, records_at(records, 0), records.size, order, count);
    pool_free(&pool);
    return ok;
}

// Of the head, those before `kept` stay, and those from `next` on have yet to be looked at.
typedef struct Dealing {
    Records records;
    size_t kept, next, end;
    Bytes *out; // by rank
} Dealing;

static bool pack_round(Context *ctx, Dealing *d, size_t most, RecordOwner *owner, const void *user) {
    const size_t size = d->records.size;
    for (int rank = 0; rank < cluster_size(ctx); rank++)
        d->out[rank].count = 0;
    for (size_t packed = 0; d->next < d->end && packed < most; d->next++) {
        const uint8_t *record = records_at(d->records, d->next);
        int rank = owner(user, record);
        if (rank != cluster_rank(ctx) && !bytes_append(ctx, &d->out[rank], record, size))
            return false;
        if (rank != cluster_rank(ctx))
            packed += size;
        else if (d->kept++ != d->next)
            memcpy(records_at(d->records, d->kept - 1), record, size);
    }
    return true;
}

static bool unpack_round(Context *ctx, Dealing *d, const Mail *mail) {
    size_t bytes = mail->unread[cluster_size(ctx) - 1][1], count = bytes / d->records.size, left = d->end - d->next;
    if (d->kept + count > d->next && !records_resize_head(ctx, d->records, &d->next, d->kept + count))
        return false;
    if (count)
        memcpy(records_at(d->records, d->kept), mail->bytes, bytes);
    d->kept += count, d->end = d->next + left;
    return true;
}

bool records_deal(Context *ctx, Work work, Records records, size_t *head, RecordOwner *owner, const void *user) {
    if (cluster_size(ctx) == 1)
        return true;
    Dealing d = {records, .end = *head, .out = NEW(ctx, Bytes, (size_t)cluster_size(ctx))};
    size_t most = *head * records.size / ROUNDS + SMALLEST_ROUND;
    bool ok = d.out != NULL;
    do {
        Mail mail = {0};
        ok = ok && pack_round(ctx, &d, most, owner, user) && cluster_exchange(ctx, work, d.out, &mail) &&
             unpack_round(ctx, &d, &mail);
        mail_free(&mail);
    } while (ok && cluster_most(ctx, d.next < d.end) > 0 && context_running(ctx));
    for (int rank = 0; d.out && rank < cluster_size(ctx); rank++)
        ARRAY_FREE(&d.out[rank]);
    free(d.out);
    *head = d.end;
    return context_running(ctx) && records_resize_head(ctx, records, head, d.kept);
}

Share records_share(Context *ctx, size_t count) {
    Share share = {cluster_size(ctx) > 1, .count = count};
    share.total = cluster_count(ctx, count, &share.first);
    return share;
}

bool records_relay(Context *ctx, bool is_divided, Relay *add, const void *user, void *state, size_t size) {
    if (!is_divided)
        add(user, state);
    for (int rank = 0; is_divided && rank < cluster_size(ctx); rank++) {
        if (rank == cluster_rank(ctx))
            add(user, state);
        if (!cluster_join_runs(ctx, WORK_CONTROL, state, 0, rank == cluster_rank(ctx) ? size : 0, TO_ALL))
            return false;
    }
    return true;
}
