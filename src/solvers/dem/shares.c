// The DEM among ranks. Each has the balls, pairs, springs and walls of a run of chunks, and steps those.
//
// All know every leash, so they find the same pairs in the same order as one rank does. Of other ranks' balls they
// follow only those that their own are paired with; the rest of those arrays is never written, and takes no memory.
// Grains pass to another rank when they are next sorted into chunks.
#include <string.h>

#include "base/pages.h"
#include "compute/cluster.h"
#include "solvers/dem/parts.h"

enum { FEWEST_CHUNKS = 2 }; // for each rank

// Moving parts pinch and crush grains, which takes all of them at once.
bool share_choose(Context *ctx, Dem *dem) {
    DemShare *share = &dem->share;
    share->is_split = cluster_size(ctx) > 1 && !dem->timeless && dem->parts.count == 1 &&
                      !(dem->kept_crushes && dem->kept_crushes->count) &&
                      dem->chunk_count >= FEWEST_CHUNKS * (size_t)cluster_size(ctx);
    Strip own = share->is_split ? cluster_strip(ctx, (int)dem->chunk_count, cluster_rank(ctx))
                                : (Strip){0, (int)dem->chunk_count};
    share->first = (size_t)own.first, share->end = (size_t)own.end;
    share->first_ball = share->first * CHUNK;
    share->end_ball = share->end * CHUNK < dem->free_count ? share->end * CHUNK : dem->free_count;
    if (!share->is_split && !ctx->device)
        return true;
    if (!ARRAY_RESERVE(ctx, &dem->ball_of, dem->count))
        return false;
    for (uint32_t i = 0; i < dem->count; i++)
        dem->ball_of.items[dem->grain_of.items[i]] = i;
    for (int k = 0; share->is_split && k < 2; k++)
        pages_keep(k ? dem->next.items : dem->now.items, dem->count * sizeof(Ball), share->first_ball * sizeof(Ball),
                   share->end_ball * sizeof(Ball));
    return true;
}

static bool note_border(Context *ctx, Dem *dem, Pair pair) {
    DemShare *share = &dem->share;
    if (pair.first >= dem->free_count || pair.second >= dem->free_count ||
        is_own_ball(dem, pair.first) == is_own_ball(dem, pair.second))
        return true;
    uint32_t ball = is_own_ball(dem, pair.first) ? pair.first : pair.second;
    uint8_t *is_listed = &share->is_on_border.items[ball];
    share->is_on_border.items[pair.first ^ pair.second ^ ball] = true;
    return *is_listed || (*is_listed = ARRAY_PUSH(ctx, &share->border, ball));
}

bool share_begin(Context *ctx, Dem *dem, const Granules *grains) {
    DemShare *share = &dem->share;
    if (!ARRAY_RESERVE(ctx, &share->is_on_border, dem->free_count))
        return false;
    memset(share->is_on_border.items, 0, dem->free_count);
    share->border.count = share->packed.count = 0;
    bool ok = true;
    for (const Chunk *chunk = dem->chunks.items + share->first; chunk < dem->chunks.items + share->end; chunk++)
        for (size_t p = 0; ok && p < chunk->pairs.ends.count; p++)
            ok = note_border(ctx, dem, chunk->pairs.ends.items[p]);
    for (uint32_t ball = 0; ball < dem->free_count; ball++)
        if (share->is_on_border.items[ball] && !is_own_ball(dem, ball))
            dem->now.items[ball] = ball_of_grain(&grains->items[dem->grain_of.items[ball]]);
    dem->first_pairs = cluster_count(ctx, dem->first_pairs, NULL);
    return context_running(ctx);
}

// Hands `read` each other rank's block of what they have packed, until that is used up.
typedef bool Reader(Context *ctx, void *user, Mail *mail, int rank);
static bool trade(Context *ctx, Dem *dem, Work work, Reader *read, void *user) {
    Mail mail = {0};
    bool ok = cluster_gather(ctx, work, dem->count, &dem->share.packed, TO_ALL, &mail);
    for (int rank = 0; ok && rank < cluster_size(ctx); rank++)
        while (ok && rank != cluster_rank(ctx) && mail_left(&mail, rank))
            ok = read(ctx, user, &mail, rank);
    mail_free(&mail);
    dem->share.packed.count = 0;
    return ok;
}

static void pack(Context *ctx, Dem *dem, uint32_t index, const void *record, size_t size) {
    (void)(bytes_append(ctx, &dem->share.packed, &index, sizeof index) &&
           bytes_append(ctx, &dem->share.packed, record, size)); // a failure stays in the context
}

static bool read_stray(Context *ctx, void *user, Mail *mail, int rank) {
    Dem *dem = user;
    uint32_t ball;
    return mail_copy(mail, rank, &ball, sizeof ball) &&
           mail_copy(mail, rank, &dem->leashes.items[ball], sizeof(Quad)) &&
           ARRAY_PUSH(ctx, &dem->chunks.items[ball / CHUNK].strays, ball);
}

bool share_strays(Context *ctx, Dem *dem) {
    dem->share.packed.count = 0;
    for (size_t c = 0; c < dem->chunk_count; c++) {
        Chunk *chunk = dem->chunks.items + c;
        if (!is_own_ball(dem, chunk->start))
            chunk->strays.count = chunk->fresh.count = 0;
        for (size_t s = 0; s < chunk->strays.count; s++)
            pack(ctx, dem, chunk->strays.items[s], &dem->leashes.items[chunk->strays.items[s]], sizeof(Quad));
    }
    return trade(ctx, dem, WORK_HALOS, read_stray, dem);
}

static bool read_fresh(Context *ctx, void *user, Mail *mail, int rank) {
    Dem *dem = user;
    uint32_t c;
    Pair pair;
    return mail_copy(mail, rank, &c, sizeof c) && mail_copy(mail, rank, &pair, sizeof pair) &&
           (!(is_own_ball(dem, pair.first) || is_own_ball(dem, pair.second)) ||
            ARRAY_PUSH(ctx, &dem->chunks.items[c].fresh, pair));
}

static bool read_ball(Context *ctx, void *user, Mail *mail, int rank) {
    Dem *dem = user;
    uint32_t ball;
    Ball unwanted;
    (void)ctx;
    return mail_copy(mail, rank, &ball, sizeof ball) &&
           mail_copy(mail, rank, dem->share.is_on_border.items[ball] ? &dem->now.items[ball] : &unwanted, sizeof(Ball));
}

bool share_borders(Context *ctx, Dem *dem) {
    DemShare *share = &dem->share;
    for (size_t c = share->first; c < share->end; c++)
        for (size_t k = 0; k < dem->chunks.items[c].fresh.count; k++) {
            const Pair *pair = &dem->chunks.items[c].fresh.items[k];
            if (!is_own_ball(dem, pair->first) || (!is_own_ball(dem, pair->second) && pair->second < dem->free_count))
                pack(ctx, dem, (uint32_t)c, pair, sizeof *pair);
        }
    bool ok = trade(ctx, dem, WORK_HALOS, read_fresh, dem);
    for (const Chunk *chunk = dem->chunks.items; chunk < dem->chunks.items + dem->chunk_count; chunk++)
        for (size_t k = 0; ok && k < chunk->fresh.count; k++)
            ok = note_border(ctx, dem, chunk->fresh.items[k]);
    for (size_t k = 0; k < share->border.count; k++)
        pack(ctx, dem, share->border.items[k], &dem->now.items[share->border.items[k]], sizeof(Ball));
    return ok && trade(ctx, dem, WORK_HALOS, read_ball, dem);
}

static bool read_grain(Context *ctx, void *user, Mail *mail, int rank) {
    Granules *grains = user;
    uint32_t grain;
    Vec3 motion[3];
    (void)ctx;
    if (!mail_copy(mail, rank, &grain, sizeof grain) || !mail_copy(mail, rank, motion, sizeof motion))
        return false;
    grains->items[grain].position = motion[0], grains->items[grain].velocity = motion[1],
    grains->items[grain].spin = motion[2];
    return true;
}

bool share_join_grains(Context *ctx, Dem *dem, Granules *grains) {
    enum { AT_ONCE = 8 * CHUNK };
    const DemShare *share = &dem->share;
    bool ok = true;
    dem->share.packed.count = 0;
    for (size_t done = 0;
         ok && share->is_split && done < dem->free_count / (size_t)cluster_size(ctx) + 2 * (size_t)CHUNK;
         done += AT_ONCE) {
        for (size_t ball = share->first_ball + done, end = ball + AT_ONCE; ball < end && ball < share->end_ball;
             ball++) {
            const Granule *grain = &grains->items[dem->grain_of.items[ball]];
            pack(ctx, dem, dem->grain_of.items[ball], (Vec3[]){grain->position, grain->velocity, grain->spin},
                 3 * sizeof(Vec3));
        }
        ok = trade(ctx, dem, WORK_JOINS, read_grain, grains);
    }
    return ok;
}
