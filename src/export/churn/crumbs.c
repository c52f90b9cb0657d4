// Crumbs and dust: what flies or lies apart from the surface, and what roughens it where it has broken.
#include "base/random.h"
#include "export/churn/parts.h"

static const float BURIED = 0.8f, APART = 0.42f; // fills, beyond which a point does not show, or is not in the surface
static const float LONE = 0.12f;                 // the same for one that has not come apart
static const float STREAK = 0.3f;                // of the shutter's blur, since the surface beside them has none
enum { MOST_DUST = 40 };                         // specks for one point

typedef struct Listing {
    Context *ctx;
    Specks *coarse, *fine;
    float dust; // specks for each point that is apart
} Listing;

static Vec3 scatter(uint64_t key) {
    Vec2 pair = random_normal_pair(key, 0);
    return vec3(pair.x, pair.y, random_normal_pair(key, 1).x);
}

// Few crumbs are large. The rest of the volume is dust, which spreads along the way that it flies.
static bool crumble(const Listing *l, Vec3 position, Vec3 velocity, float volume, uint64_t key, float dustiness) {
    float radius = 0.62f * cbrtf(volume), luck = random_unit(key, 0), speed = length3(velocity);
    float share = l->fine ? lerpf(1, 0.25f + 0.75f * luck * luck * luck, dustiness) : 1;
    if (!ARRAY_PUSH(
            l->ctx, l->coarse,
            (Speck){along3(position, scatter(key), 0.3f * radius), scale3(velocity, STREAK), share * radius, key}))
        return false;
    int count =
        l->fine ? (int)(l->dust * dustiness * 0.6f * lerpf(0.3f, 1, smoothstep(0, 1, speed)) + random_unit(key, 1)) : 0;
    for (int k = 0; k < count; k++) {
        uint64_t own = random_key(key, (uint64_t)k + 8);
        Vec3 off = scale3(scatter(own), 1.3f * radius);
        off.z *= lerpf(0.25f, 1, smoothstep(0, 1, speed));
        off = along3(off, velocity, 3 * radius / (speed + 2) * random_normal_pair(own, 2).x);
        if (!ARRAY_PUSH(l->ctx, l->fine,
                        (Speck){add3(position, off), scale3(velocity, STREAK),
                                radius * (0.11f + 0.17f * square(random_unit(own, 9))), own}))
            return false;
    }
    return true;
}

// Small crumbs round a point in a broken surface. Those that stick out of it show.
static bool roughen(const Listing *l, const MpmPoint *p, float spacing, float broken) {
    uint64_t key = random_key(29, p->id);
    for (int k = 0; k < (int)(0.25f * l->dust * broken + random_unit(key, 0)); k++) {
        uint64_t own = random_key(key, (uint64_t)k + 8);
        float luck = random_unit(own, 9);
        if (!ARRAY_PUSH(l->ctx, l->fine,
                        (Speck){along3(p->position, scatter(own), 0.3f * spacing),
                                {0},
                                spacing * (0.09f + 0.25f * luck * luck * luck),
                                own}))
            return false;
    }
    return true;
}

static bool list_points(Listing *l, const Churn *churn, const BulkField *field, size_t most) {
    const MpmPoints *points = &churn->clods.points;
    float *fills = NEW(l->ctx, float, points->count), showing = 1;
    for (size_t i = 0; fills && i < points->count; i++) {
        fills[i] = points->items[i].flags & CLOD_INTACT ? 1 : bulk_field_at(field, points->items[i].position);
        showing += fills[i] < APART ? 1 : fills[i] < BURIED ? 0.25f : 0;
    }
    l->dust = minf((float)most / showing, MOST_DUST);
    bool ok = fills != NULL;
    for (size_t i = 0; ok && i < points->count; i++) {
        const MpmPoint *p = &points->items[i];
        uint64_t key = random_key(23, p->id);
        bool is_apart = fills[i] < (clod_looseness(p) > 0.3f ? APART : LONE);
        if (is_apart && random_unit(key, 7) < l->dust)
            ok = crumble(l, p->position, p->velocity, clod_volume(&churn->clods, p), key, 1 - 0.45f * churn->wetness);
        else if (fills[i] < BURIED && l->fine)
            ok = roughen(l, p, churn->clods.spacing, (1 - 0.8f * churn->wetness) * smoothstep(0.05f, 0.25f, p->memory));
    }
    free(fills);
    return ok;
}

// A tuft that is too thin for the surface is a few flat-lying specks.
static bool list_litter(const Listing *l, const Churn *churn, const BulkField *field, size_t most) {
    const Litter *litter = &churn->litter;
    bool ok = true;
    for (size_t i = 0; ok && i < litter->crumbs.count; i++) {
        const Crumb *c = &litter->crumbs.items[i];
        ok = crumble(l, c->position, c->velocity, (float)c->volume, random_key(23, c->id),
                     churn->kind == GROUND_MUD ? 0.1f : 0.7f);
    }
    for (size_t i = 0; ok && l->fine && i < litter->tufts.count && l->fine->count < most; i++) {
        const Tuft *t = &litter->tufts.items[i];
        float side = sqrtf(t->area), radius = 0.09f * side,
              due = minf((float)t->volume / (8 * radius * square(radius)), 24);
        for (int k = 0; ok && k < (int)(due + random_unit(31, i)) &&
                        (k || bulk_field_at(field, along3(t->position, t->normal, 0.2f * side)) < BULK_LEVEL);
             k++) {
            uint64_t key = random_key(random_key(37, i), (uint64_t)k);
            ok = ARRAY_PUSH(l->ctx, l->fine,
                            (Speck){along3(t->position, in_plane3(scatter(key), t->normal), 0.3f * side),
                                    {0},
                                    radius * (0.5f + random_unit(key, 9)),
                                    key});
        }
    }
    return ok;
}

bool crumbs_list(Context *ctx, const Churn *churn, const Lumps *lumps, size_t most, Specks *coarse, Specks *fine) {
    Listing l = {ctx, coarse, fine};
    if (!list_points(&l, churn, &lumps->field, most))
        return false;
    l.dust = minf((float)most / (float)(churn->litter.crumbs.count + 1), MOST_DUST);
    bool ok = list_litter(&l, churn, &lumps->field, most);
    coarse->count = coarse->count < most ? coarse->count : most;
    return ok;
}
