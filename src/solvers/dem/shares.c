// The DEM among ranks. Each has the pairs and walls of a run of chunks, and steps those.
//
// All know every leash, so they find the same pairs in the same order as one rank does. Of other ranks' balls they
// follow only those on a border. Grains pass to another rank when they are next sorted into chunks.
#include <string.h>

#include "compute/cluster.h"
#include "solvers/dem/parts.h"

enum { FEWEST_CHUNKS = 2 }; // for each rank

static Strip chunks_of(const Context *ctx, const Dem *dem, int rank) {
    return cluster_strip(ctx, (int)dem->chunk_count, rank);
}

static bool is_own_chunk(const Dem *dem, size_t c) {
    return c >= dem->share.first && c < dem->share.end;
}

// So that loops over all chunks find nothing in them.
static void empty_others(Dem *dem) {
    for (size_t c = 0; c < dem->chunk_count; c++) {
        Chunk *chunk = dem->chunks.items + c;
        if (!is_own_chunk(dem, c))
            chunk->pairs.ends.count = chunk->planes.count = chunk->pinches.count = chunk->strays.count = 0;
    }
}

// Moving parts pinch and crush grains, which takes all of them at once.
void share_choose(const Context *ctx, Dem *dem) {
    DemShare *share = &dem->share;
    share->is_split = cluster_size(ctx) > 1 && !ctx->device && !dem->timeless && dem->parts.count == 1 &&
                      !dem->crushes.count && dem->chunk_count >= FEWEST_CHUNKS * (size_t)cluster_size(ctx);
    Strip own = share->is_split ? chunks_of(ctx, dem, cluster_rank(ctx)) : (Strip){0, (int)dem->chunk_count};
    share->first = (size_t)own.first, share->end = (size_t)own.end;
    empty_others(dem);
}

static bool note_border(Context *ctx, Dem *dem, Pair pair) {
    DemShare *share = &dem->share;
    if (pair.first >= dem->free_count || pair.second >= dem->free_count ||
        is_own_chunk(dem, pair.first / CHUNK) == is_own_chunk(dem, pair.second / CHUNK))
        return true;
    uint32_t ball = is_own_chunk(dem, pair.first / CHUNK) ? pair.first : pair.second;
    uint8_t *is_listed = &share->is_on_border.items[ball - share->first * CHUNK];
    return *is_listed || (*is_listed = ARRAY_PUSH(ctx, &share->border, ball));
}

bool share_begin(Context *ctx, Dem *dem) {
    DemShare *share = &dem->share;
    size_t balls = (share->end - share->first) * CHUNK;
    if (!ARRAY_RESERVE(ctx, &share->is_on_border, balls))
        return false;
    memset(share->is_on_border.items, 0, balls);
    share->border.count = share->packed.count = 0;
    bool ok = true;
    for (const Chunk *chunk = dem->chunks.items + share->first; chunk < dem->chunks.items + share->end; chunk++)
        for (size_t p = 0; ok && p < chunk->pairs.ends.count; p++)
            ok = note_border(ctx, dem, chunk->pairs.ends.items[p]);
    Mail mail = {0};
    ok = ok && bytes_append(ctx, &share->packed, &dem->first_pairs, sizeof dem->first_pairs) &&
         cluster_gather(ctx, WORK_JOINS, dem->count, &share->packed, TO_ALL, &mail);
    dem->first_pairs = 0;
    for (int rank = 0; ok && rank < cluster_size(ctx); rank++) {
        size_t pairs = 0;
        ok = mail_copy(&mail, rank, &pairs, sizeof pairs);
        dem->first_pairs += pairs;
    }
    mail_free(&mail);
    return ok;
}

// Hands `read` each other rank's block of what they have packed, until that is used up.
typedef bool Reader(Context *ctx, Dem *dem, Mail *mail, int rank);
static bool trade(Context *ctx, Dem *dem, Work work, Reader *read) {
    Mail mail = {0};
    bool ok = cluster_gather(ctx, work, dem->count, &dem->share.packed, TO_ALL, &mail);
    for (int rank = 0; ok && rank < cluster_size(ctx); rank++)
        while (ok && rank != cluster_rank(ctx) && mail_left(&mail, rank))
            ok = read(ctx, dem, &mail, rank);
    mail_free(&mail);
    dem->share.packed.count = 0;
    return ok;
}

static void pack(Context *ctx, Dem *dem, uint32_t index, const void *record, size_t size) {
    (void)(bytes_append(ctx, &dem->share.packed, &index, sizeof index) &&
           bytes_append(ctx, &dem->share.packed, record, size)); // a failure stays in the context
}

static bool read_stray(Context *ctx, Dem *dem, Mail *mail, int rank) {
    uint32_t ball;
    return mail_copy(mail, rank, &ball, sizeof ball) &&
           mail_copy(mail, rank, &dem->leashes.items[ball], sizeof(Quad)) &&
           ARRAY_PUSH(ctx, &dem->chunks.items[ball / CHUNK].strays, ball);
}

bool share_strays(Context *ctx, Dem *dem) {
    dem->share.packed.count = 0;
    for (size_t c = 0; c < dem->chunk_count; c++) {
        Chunk *chunk = dem->chunks.items + c;
        if (!is_own_chunk(dem, c))
            chunk->strays.count = chunk->fresh.count = 0;
        for (size_t s = 0; s < chunk->strays.count; s++)
            pack(ctx, dem, chunk->strays.items[s], &dem->leashes.items[chunk->strays.items[s]], sizeof(Quad));
    }
    return trade(ctx, dem, WORK_HALOS, read_stray);
}

static bool read_fresh(Context *ctx, Dem *dem, Mail *mail, int rank) {
    uint32_t c;
    Pair pair;
    return mail_copy(mail, rank, &c, sizeof c) && mail_copy(mail, rank, &pair, sizeof pair) &&
           ARRAY_PUSH(ctx, &dem->chunks.items[c].fresh, pair);
}

static bool read_ball(Context *ctx, Dem *dem, Mail *mail, int rank) {
    uint32_t ball;
    (void)ctx;
    return mail_copy(mail, rank, &ball, sizeof ball) && mail_copy(mail, rank, &dem->now.items[ball], sizeof(Ball));
}

bool share_borders(Context *ctx, Dem *dem) {
    DemShare *share = &dem->share;
    for (size_t c = share->first; c < share->end; c++)
        for (size_t k = 0; k < dem->chunks.items[c].fresh.count; k++)
            pack(ctx, dem, (uint32_t)c, &dem->chunks.items[c].fresh.items[k], sizeof(Pair));
    bool ok = trade(ctx, dem, WORK_HALOS, read_fresh);
    for (const Chunk *chunk = dem->chunks.items; chunk < dem->chunks.items + dem->chunk_count; chunk++)
        for (size_t k = 0; ok && k < chunk->fresh.count; k++)
            ok = note_border(ctx, dem, chunk->fresh.items[k]);
    for (size_t k = 0; k < share->border.count; k++)
        pack(ctx, dem, share->border.items[k], &dem->now.items[share->border.items[k]], sizeof(Ball));
    return ok && trade(ctx, dem, WORK_HALOS, read_ball);
}

bool share_join_balls(Context *ctx, Dem *dem) {
    for (size_t ball = dem->share.first * CHUNK; ball < dem->share.end * CHUNK && ball < dem->free_count; ball++)
        pack(ctx, dem, (uint32_t)ball, &dem->now.items[ball], sizeof(Ball));
    empty_others(dem);
    return trade(ctx, dem, WORK_JOINS, read_ball);
}

// Each rank's are in order already. Those of one grain keep the order of the ranks, which is that of the chunks.
bool share_join_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches) {
    Mail mail = {0};
    Bytes own = {(uint8_t *)touches->items, touches->count * sizeof(Touch)};
    bool ok = cluster_gather(ctx, WORK_JOINS, dem->count, &own, TO_ALL, &mail);
    touches->count = 0;
    for (const Granule *grain = grains->items; ok && grain < grains->items + grains->count; grain++)
        for (int rank = 0; rank < cluster_size(ctx); rank++)
            while (ok && mail_left(&mail, rank) && ((const Touch *)mail_take(&mail, rank, 0))->first == grain->id)
                ok = ARRAY_PUSH(ctx, touches, *(const Touch *)mail_take(&mail, rank, sizeof(Touch)));
    mail_free(&mail);
    return ok;
}
