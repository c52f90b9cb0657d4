// Touches among ranks. For an advance each rank has those of its own balls; between advances, those of a run of grains.
#include "compute/portions.h"
#include "solvers/dem/parts.h"

typedef struct Register {
    const Context *ctx;
    const Dem *dem;
    const Granules *grains;
} Register;

uint32_t grain_with_id(const Granules *grains, int64_t id) {
    if (!grains->count || id < grains->items->id)
        return NO_INDEX;
    size_t low = 0, high = (size_t)(id - grains->items->id) + 1; // ids rise by at least one
    high = high < grains->count ? high : grains->count;
    while (high - low > 1 && grains->items[high - 1].id != id) {
        size_t middle = (low + high) / 2;
        *(grains->items[middle].id <= id ? &low : &high) = middle;
    }
    return grains->items[high - 1].id == id ? (uint32_t)high - 1 : NO_INDEX;
}

// Negative for a wall, and for a grain that is fixed or has gone.
static int rank_that_moves(const Register *r, int64_t id) {
    uint32_t grain = grain_with_id(r->grains, id), ball = grain == NO_INDEX ? NO_INDEX : r->dem->ball_of.items[grain];
    return ball < r->dem->free_count ? cluster_row_owner(r->ctx, (int)r->dem->chunk_count, (int)(ball / CHUNK)) : -1;
}

static int first_user(const void *user, const void *record) {
    const Touch *touch = record;
    int rank = rank_that_moves(user, touch->first);
    rank = rank >= 0 ? rank : rank_that_moves(user, touch->second);
    return rank >= 0 ? rank : cluster_rank(((const Register *)user)->ctx);
}

static void keep_own(const Register *r, Touches *touches) {
    size_t kept = 0;
    for (const Touch *touch = touches->items; touch < touches->items + touches->count; touch++)
        if (rank_that_moves(r, touch->first) == cluster_rank(r->ctx) ||
            rank_that_moves(r, touch->second) == cluster_rank(r->ctx))
            touches->items[kept++] = *touch;
    touches->count = kept;
    records_trim(RECORDS(touches));
}

// A touch across a border goes to both ranks.
static bool deal_to_users(Context *ctx, const Register *r, Touches *touches) {
    Bytes *copies = NEW(ctx, Bytes, (size_t)cluster_size(ctx));
    Mail mail = {0};
    bool ok = copies != NULL;
    for (const Touch *touch = touches->items; ok && touch < touches->items + touches->count; touch++) {
        int second = rank_that_moves(r, touch->second);
        ok = second < 0 || second == first_user(r, touch) || bytes_append(ctx, &copies[second], touch, sizeof *touch);
    }
    size_t head = touches->count;
    ok = ok && cluster_exchange(ctx, WORK_MIGRANTS, copies, &mail) &&
         records_deal(ctx, WORK_MIGRANTS, RECORDS(touches), &head, first_user, r);
    for (int rank = 0; copies && rank < cluster_size(ctx); rank++) {
        for (Touch touch; ok && mail_left(&mail, rank);)
            ok = mail_copy(&mail, rank, &touch, sizeof touch) && ARRAY_PUSH(ctx, touches, touch);
        ARRAY_FREE(&copies[rank]);
    }
    free(copies);
    mail_free(&mail);
    return ok && records_merge(ctx, false, WORK_MIGRANTS, RECORDS(touches));
}

static bool join(Context *ctx, Touches *touches, Share *share) {
    Share was[MOST_PORTIONS];
    return portions_join(&(Portions){ctx, {{RECORDS(touches), share}}, 1}, TO_ALL, was);
}

bool share_take_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches) {
    const Register r = {ctx, dem, grains};
    bool is_divided = dem->touch_share && dem->touch_share->is_divided;
    if (!dem->share.is_split)
        return !is_divided || join(ctx, touches, dem->touch_share);
    if (!is_divided)
        keep_own(&r, touches);
    return !is_divided || deal_to_users(ctx, &r, touches);
}

// While touches are dealt back, their `first` has the rank that they come from as its last digit.
static int keeper(const void *user, const void *record) {
    const Register *r = user;
    size_t grain = grain_with_id(r->grains, ((const Touch *)record)->first / cluster_size(r->ctx));
    return (int)(grain * (size_t)cluster_size(r->ctx) / r->grains->count);
}

// Those of one grain keep the order of the ranks, which is that of the chunks.
bool share_return_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches) {
    if (!dem->share.is_split)
        return true;
    size_t head = touches->count;
    for (size_t t = 0; t < touches->count; t++)
        touches->items[t].first = touches->items[t].first * cluster_size(ctx) + cluster_rank(ctx);
    if (!records_deal(ctx, WORK_MIGRANTS, RECORDS(touches), &head, keeper, &(Register){ctx, dem, grains}) ||
        !records_merge(ctx, false, WORK_MIGRANTS, RECORDS(touches)))
        return false;
    for (size_t t = 0; t < touches->count; t++)
        touches->items[t].first /= cluster_size(ctx);
    Share share = records_share(ctx, touches->count);
    if (dem->touch_share)
        *dem->touch_share = share;
    return dem->touch_share ? context_running(ctx) : join(ctx, touches, &share);
}

bool share_restore_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches) {
    size_t kept = 0;
    for (size_t t = 0; t < touches->count; t++)
        if (!dem->share.is_split || first_user(&(Register){ctx, dem, grains}, &touches->items[t]) == cluster_rank(ctx))
            touches->items[kept++] = touches->items[t];
    touches->count = kept;
    return share_return_touches(ctx, dem, grains, touches);
}
