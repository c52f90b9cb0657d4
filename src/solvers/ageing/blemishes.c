// Placing marks: spores that take hold and grow, and blows that dent and scratch.
//
// Their sizes are life size on small things. On a large scene, where those would be far less than a surfel, each stands
// for a colony or a cluster.
#include "base/random.h"
#include "solvers/ageing/ageing.h"

static const float GROWTH = 3.2e-4f;                // of a thallus's radius in a good place, m a year
static const float SEEDING = 7;                     // thalli that take hold in a good place, per m2 and year
static const float OFFSPRING = 0.07f;               // that each thallus seeds nearby, a year
static const float DENTING = 0.35f, SCRATCHING = 1; // per m2 of open surface and year
enum { MOST_MARKS = 2000000 };

static float enlargement(const Skin *skin, uint32_t instance) {
    return maxf(clampf(skin->weathering.size / 2, 0.01f, 1), skin->surfels.grids[instance].spacing / 0.014f);
}

// Lichen wants to be wetted often, with some light, clean air, and no metal in the water.
static float habitat(const Ageing *ageing, const Skin *skin, size_t s) {
    const float *is = skin->conditions[s].of;
    const Fabric *fabric = skin->coverings[skin->surfels.list.items[s].instance].fabric;
    return (fabric->decay == DECAY_NONE ? 0 : fabric->fertility) * smoothstep(0.3f, 0.52f, is[CHANNEL_HUMIDITY]) *
           smoothstep(0.08f, 0.5f, is[CHANNEL_SUN]) *
           maxf(1 - 60 * is[CHANNEL_COPPER_STAIN] - 10 * is[CHANNEL_RUST_STAIN], 0) /
           (1 + square((float)ageing->climate.air.sulphur / 40));
}

static bool add_mark(Context *ctx, Skin *skin, MarkKind kind, uint32_t s, uint64_t key, float radius, float depth) {
    Spot spot = surfel_spot(&skin->surfels.list.items[s]);
    Vec3 along = unit3(in_plane3(direction_about(spot.normal, 0.9f, random_unit(key, 10)), spot.normal));
    Mark mark = {kind, s, (uint32_t)random_key(key, 11), spot, along, radius, depth};
    Marks *marks = &skin->weathering.marks;
    return marks->list.count >= MOST_MARKS || !(radius > 0) || ARRAY_PUSH(ctx, &marks->list, mark);
}

static float growth(const Ageing *ageing, const Skin *skin, uint32_t s, float years) {
    return GROWTH * enlargement(skin, skin->surfels.list.items[s].instance) * sqrtf(habitat(ageing, skin, s)) * years;
}

// Of the mark at an index, if one was added there.
static void set_species(Marks *marks, size_t index, uint32_t species) {
    if (index < marks->list.count)
        marks->list.items[index].variety = (marks->list.items[index].variety & ~0xff00u) | (species & 0xff) << 8;
}

// Existing thalli grow. The young ones, which are at the rim of their colony, seed more of their kind beside them.
static bool spread_lichen(Context *ctx, const Ageing *ageing, Skin *skin, const Exposure *exposure) {
    Marks *marks = &skin->weathering.marks;
    float years = exposure->years;
    for (size_t m = 0, count = marks->list.count; m < count; m++) {
        Mark *mark = &marks->list.items[m];
        if (mark->kind != MARK_THALLUS)
            continue;
        uint64_t key = random_key(exposure->key + 1, m);
        float vigour = 0.25f + square(random_unit(mark->variety, 0)),
              full = 0.06f * enlargement(skin, mark->spot.instance);
        mark->radius += (full - mark->radius) * (1 - expf(-vigour * growth(ageing, skin, mark->surfel, years) / full));
        Spot spot = mark->spot;
        Vec3 way = in_plane3(direction_about(spot.normal, 0.9f, random_unit(key, 0)), spot.normal);
        spot.position = along3(spot.position, way, 0.2f * full * random_unit(key, 1) + mark->radius);
        uint32_t s = surfels_find(&skin->surfels, &(SurfelCursor){0}, spot), species = mark->variety >> 8;
        size_t before = marks->list.count;
        if (s != NO_INDEX &&
            random_unit(key, 2) <
                OFFSPRING * years * habitat(ageing, skin, s) * maxf(1 - 2.5f * mark->radius / full, 0) &&
            !add_mark(ctx, skin, MARK_THALLUS, s, key, growth(ageing, skin, s, years * random_unit(key, 3)), 0))
            return false;
        set_species(marks, before, species);
    }
    return true;
}

// Spores come with the air, and take hold in patches.
static bool seed_lichen(Context *ctx, const Ageing *ageing, Skin *skin, const Exposure *exposure) {
    for (uint32_t s = 0; s < skin->surfels.list.count; s++) {
        const Surfel *surfel = &skin->surfels.list.items[s];
        float luck = random_unit(exposure->key + 2, s) * square(enlargement(skin, surfel->instance));
        float most = (float)ageing->rates.lichen * SEEDING * exposure->years * surfel->area * 4;
        if (luck >= most)
            continue;
        Four patch = grain_at(&skin->weathering.grain, scale3(surfel->position, 9 / skin->weathering.size));
        uint64_t key = random_key(exposure->key + 3, s);
        size_t before = skin->weathering.marks.list.count;
        if (luck < most * habitat(ageing, skin, s) * skin->conditions[s].of[CHANNEL_OPENNESS] *
                       smoothstep(0, 2.2f, patch.v[0]) &&
            !add_mark(ctx, skin, MARK_THALLUS, s, key, growth(ageing, skin, s, exposure->years * random_unit(key, 0)),
                      0))
            return false;
        // Neighbours are mostly of one species.
        set_species(&skin->weathering.marks, before,
                    (uint32_t)(20.5f + 1.2f * patch.v[1] + 0.7f * random_unit(key, 1)));
    }
    return true;
}

// A ton from the environment stands for blows on the area across its path. Edges take more of them.
static bool strike(Context *ctx, const Ageing *ageing, Skin *skin, uint32_t s, float blows, uint64_t key) {
    const Surfel *surfel = &skin->surfels.list.items[s];
    const Fabric *fabric = skin->coverings[surfel->instance].fabric;
    if (fabric->decay == DECAY_NONE)
        return true;
    float scale = enlargement(skin, surfel->instance), size = square(random_unit(key, 0)), luck = random_unit(key, 1);
    blows *= (1 + 3 * skin->conditions[s].of[CHANNEL_EDGE]) / square(scale);
    float dents = DENTING * (float)ageing->rates.dents * blows * (fabric->decay == DECAY_STONE ? 0.3f : 1);
    float scratches = SCRATCHING * (float)ageing->rates.scratches * blows * (fabric->decay == DECAY_STONE ? 0.1f : 1);
    if (luck < dents)
        return add_mark(ctx, skin, MARK_DENT, s, key, scale * (0.008f + 0.035f * size),
                        scale * (3e-4f + 1.2e-3f * size));
    return luck >= dents + scratches || add_mark(ctx, skin, MARK_SCRATCH, s, key, scale * (0.015f + 0.09f * size),
                                                 scale * (2e-4f + 7e-4f * random_unit(key, 2)));
}

// Blows land anywhere, so what a later one will read is fetched meanwhile.
static bool strike_with(Context *ctx, const Ageing *ageing, Skin *skin, const TonBatch *batch, float years,
                        uint64_t key) {
    const uint32_t *visits = batch->visits.items;
    for (size_t t = 0, first = 0, ahead = 0; t < batch->tons.count; first += batch->tons.items[t++].visits) {
        for (; ahead < first + 16 && ahead < batch->visits.count; ahead++)
            __builtin_prefetch(&skin->surfels.list.items[visits[ahead]].instance),
                __builtin_prefetch(&skin->conditions[visits[ahead]].of[CHANNEL_EDGE]);
        const Ton *ton = &batch->tons.items[t];
        if (ton->landed && !strike(ctx, ageing, skin, visits[first], 4 * ton->weight * years, random_key(key, t)))
            return false;
    }
    return true;
}

bool marks_advance(Context *ctx, const Ageing *ageing, Skin *skin, const Exposure *exposure, const TonPaths *blows) {
    bool ok = spread_lichen(ctx, ageing, skin, exposure) && seed_lichen(ctx, ageing, skin, exposure);
    for (size_t b = 0; ok && b < blows->batches.count; b++)
        ok =
            strike_with(ctx, ageing, skin, &blows->batches.items[b], exposure->years, random_key(exposure->key + 4, b));
    return ok;
}
