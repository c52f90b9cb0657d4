// Replaying recorded paths: where tons went, and what they carried.
#include "solvers/tons/tons.h"

#include <string.h>

static const float SETTLING_VISITS = 24; // a settling ton's load thins out over at most about this many

static void tally_ton(const Ton *ton, const TonBatch *batch, size_t first, TonTally *tally) {
    const uint32_t *visits = batch->visits.items;
    tally->emitted_weight += ton->weight;
    *(ton->settled ? &tally->settled_weight : &tally->escaped_weight) += ton->weight;
    if (tally->landed && ton->landed)
        tally->landed[visits[first]] += ton->weight;
    if (tally->settled && ton->settled)
        tally->settled[visits[first + ton->visits - 1]] += ton->weight;
    for (uint32_t v = ton->landed; tally->flowed && v < ton->visits; v++)
        tally->flowed[visits[first + v]] += ton->weight;
}

void tons_tally(const TonPaths *paths, TonTally *tally) {
    for (size_t b = 0; b < paths->batches.count; b++) {
        const TonBatch *batch = &paths->batches.items[b];
        double before = tally->emitted_weight;
        for (size_t t = 0, first = 0; t < batch->tons.count; first += batch->tons.items[t++].visits)
            tally_ton(&batch->tons.items[t], batch, first, tally);
        for (int c = 0; c < CARGOES; c++)
            tally->emitted_load.kg[c] += (tally->emitted_weight - before) * batch->load.kg[c];
        tally->tons += batch->tons.count;
        tally->segments += batch->segments;
        tally->flow_steps += batch->flow_steps;
    }
}

// All that a visit touches, in one cache line.
typedef struct Exchange {
    Cargo offered; // by unit of weight, once `weight` is complete
    double weight; // of all visits
    Cargo left;
    double grip;
} Exchange;

// A ton that settles where it lands, or at once after, picks up nothing.
static bool travels(const Ton *ton) {
    return ton->visits > 3 || !ton->settled;
}

// The exchange of a visit. Paths wander through memory, so that of a later one is fetched meanwhile.
static Exchange *exchange_at(Exchange *exchanges, const TonBatch *batch, size_t visit) {
    if (visit + 24 < batch->visits.count)
        __builtin_prefetch(&exchanges[batch->visits.items[visit + 24]], 1);
    return &exchanges[batch->visits.items[visit]];
}

static void carry(const Ton *ton, const TonBatch *batch, size_t first, Exchange *exchanges, Cargo *escaped) {
    Cargo load = batch->load;
    for (int c = 0; c < CARGOES; c++)
        load.kg[c] *= ton->weight;
    double claim = travels(ton) ? ton->weight : 0;
    for (uint32_t v = 0; v < ton->visits; v++) {
        Exchange *here = exchange_at(exchanges, batch, first + v);
        float to_go = (float)(ton->visits - v);
        double share = ton->settled && to_go < SETTLING_VISITS ? maxf((float)here->grip, 2 / (to_go + 1)) : here->grip;
        for (int c = 0; c < CARGOES; c++) {
            load.kg[c] += here->offered.kg[c] * claim;
            here->left.kg[c] += share * load.kg[c];
            load.kg[c] -= share * load.kg[c];
        }
    }
    for (int c = 0; c < CARGOES; c++)
        escaped->kg[c] += load.kg[c];
}

// Without `escaped`, it only sums the weights.
static void replay(const TonPaths *paths, Exchange *exchanges, Cargo *escaped) {
    for (size_t b = 0; b < paths->batches.count; b++) {
        const TonBatch *batch = &paths->batches.items[b];
        for (size_t t = 0, first = 0; t < batch->tons.count; first += batch->tons.items[t++].visits) {
            const Ton *ton = &batch->tons.items[t];
            for (size_t v = first; !escaped && travels(ton) && v < first + ton->visits; v++)
                exchange_at(exchanges, batch, v)->weight += ton->weight;
            if (escaped)
                carry(ton, batch, first, exchanges, escaped);
        }
    }
}

bool tons_carry(Context *ctx, const TonPaths *paths, size_t surfels, const float *grip, Cargo *loose, Cargo *bonded,
                Cargo *escaped, Bytes *scratch) {
    if (!ARRAY_RESERVE(ctx, scratch, (surfels + 1) * sizeof(Exchange)))
        return false;
    Exchange *exchanges =
        memset(scratch->items + -(uintptr_t)scratch->items % sizeof(Exchange), 0, surfels * sizeof(Exchange));
    replay(paths, exchanges, NULL);
    for (size_t s = 0; s < surfels; s++) {
        exchanges[s].grip = grip[s];
        for (int c = 0; c < CARGOES && exchanges[s].weight > 0; c++) {
            exchanges[s].offered.kg[c] = loose[s].kg[c] / exchanges[s].weight;
            loose[s].kg[c] = 0;
        }
    }
    replay(paths, exchanges, escaped);
    for (size_t s = 0; s < surfels; s++)
        for (int c = 0; c < CARGOES; c++)
            bonded[s].kg[c] += exchanges[s].left.kg[c];
    return true;
}
