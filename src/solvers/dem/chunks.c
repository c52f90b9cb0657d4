// Sharing chunks among threads.
#include "compute/parallel.h"
#include "solvers/dem/parts.h"

static bool claim(Chunk *chunk, uint64_t round) {
    return chunk->round != round && atomic_exchange(&chunk->round, round) != round;
}

// A thread starts with the same run of chunks in every round, so that they stay in its cache. Then it helps the others
// from the ends of theirs.
void chunks_each(Context *ctx, Dem *dem, bool is_heavy, ChunkJob *job, const void *user) {
    Chunk *chunks = dem->chunks.items + dem->share.first;
    const size_t count = dem->share.end - dem->share.first;
    const uint64_t round = ++dem->round;
    PRAGMA(omp parallel num_threads(ctx->threads) if (is_heavy && count > 1)) {
        Stint own = stint_of(count);
        for (size_t c = own.first; c < own.end; c++)
            if (claim(chunks + c, round))
                job(ctx, dem, chunks + c, c + 1 < own.end ? chunks + c + 1 : NULL, user);
        for (size_t c = own.first + count; c-- > own.end;)
            if (claim(chunks + c % count, round))
                job(ctx, dem, chunks + c % count, NULL, user);
    }
}
