// Trails: laid by running drops, taken up by others, broken into beads, and at last dry.
#include <string.h>

#include "solvers/droplets/parts.h"

static const float KNOT_SPACING = 0.6f;   // in the drop's radii
static const float TRAIL_SECTION = 0.03f; // the area across a fast drop's trail, in its radius squared
static const float BEAD_CHANCE = 0.28f;   // that a knot keeps the water that has drawn back into it
static const float LEAST_RADIUS = 1e-3f;  // m; smaller drops leave none, or a gale would divide them without end
enum { MOST_KNOTS_FELT = 100 };           // by a drop at once, which bounds the work where all is wet

static float age_of(const Wetter *w, const Knot *knot) {
    return (float)(w->time - knot->laid) / droplet_pace(w->law);
}

// From -1 to 1, in patches of that size.
static float unevenness(const Wetter *w, uint64_t kind, Vec3 point, float size) {
    return noise3(w->shower->seed + kind, scale3(point, 1 / (size * w->law->scale)));
}

// A mark that has been run over has no length: the new trail stands for it.
WetPath trails_meet(Wetter *w, Droplet *drop, Vec3 way) {
    float reach = minf(1.5f * drop->radius, FINDER_REACH * w->law->scale), total = 0;
    Vec3 ahead = along3(drop->position, way, drop->radius), sum = {0};
    Search search = finder_search(w, FIND_KNOTS, ahead, reach);
    int left = MOST_KNOTS_FELT;
    for (uint32_t index; left > 0 && (index = search_next(&search)) != NO_INDEX;) {
        Knot *knot = wetter_knot(w, index);
        if (knot->length == 0)
            continue;
        left--;
        Vec3 offset = sub3(knot->position, drop->position);
        float nearness = 1 - square(length3(sub3(knot->position, ahead)) / reach), lead = dot3(offset, way);
        if (nearness <= 0 || lead < 0.2f * drop->radius || index == drop->knot || dot3(knot->normal, drop->normal) < 0)
            continue;
        float weight = nearness * knot->length / reach * saturate(1 - age_of(w, knot) / maxf(w->law->wet_time, 1e-9f));
        sum = along3(sum, offset, weight), total += weight;
        if (length3(offset) < 0.8f * drop->radius) {
            drop->velocity = scale3(drop->velocity, (float)(drop->mass / (drop->mass + knot->mass)));
            drop->mass += knot->mass;
            knot->mass = knot->length = 0;
        }
    }
    return (WetPath){saturate(1.5f * total), scale3(sum, total > 0 ? 1 / (total * drop->radius) : 0)};
}

void trails_note(Wetter *w, uint32_t index) {
    const Knot *knot = wetter_knot(w, index);
    if (knot->length > 0)
        finder_file_knot(w, index);
    if (knot->mass > 0)
        (void)ARRAY_PUSH(w->ctx, &w->wet,
                         (WetKnot){index, w->law->trail_life * (1 + 0.9f * unevenness(w, 2, knot->position, 0.017f))});
}

// Faster drops leave more, and so do those that wet the surface better.
void trails_lay(Wetter *w, Droplet *drop) {
    bool continues = wetter_owns_knot(w, drop->knot);
    float spacing = KNOT_SPACING * drop->radius,
          length = continues ? length3(sub3(drop->position, wetter_knot(w, drop->knot)->position)) : spacing;
    if (length < spacing || drop->radius < LEAST_RADIUS * w->law->scale)
        return;
    uint32_t index = (uint32_t)(w->store->knots.count + w->knots.count);
    if (continues && length < 5 * spacing) {
        Knot *last = wetter_knot(w, drop->knot);
        if (drop->knot < w->store->knots.count && (last->next == NO_INDEX || last->next < w->store->knots.count))
            (void)ARRAY_PUSH(w->ctx, &w->continued, drop->knot);
        last->next = index;
    }
    length = minf(length, 5 * spacing);
    float haste = saturate(length3(drop->velocity) / (0.1f * droplet_pace(w->law)));
    float section = w->law->trail * TRAIL_SECTION * square(droplet_cap_radius(w->law, drop->mass)) *
                    lerpf(0.4f, 1, haste) * expf(0.9f * unevenness(w, 3, drop->position, 0.012f));
    double mass = continues ? fmin(WATER_DENSITY * section * length, 0.3 * drop->mass) : 0; // the first marks the start
    if (!ARRAY_PUSH(w->ctx, &w->knots, (Knot){mass, w->time, drop->position, drop->normal, length, NO_INDEX}))
        return;
    drop->mass -= mass;
    drop->knot = index;
    trails_note(w, index);
}

// A trail parts first where it is thinnest, and each end draws back along it until it is left as a bead.
void trails_break(Wetter *w) {
    size_t kept = 0;
    for (size_t i = 0; i < w->wet.count; i++) {
        WetKnot wet = w->wet.items[i];
        Knot *knot = wetter_knot(w, wet.index);
        if (knot->mass == 0)
            continue;
        if (age_of(w, knot) < wet.life) {
            w->wet.items[kept++] = wet;
            continue;
        }
        Knot *next = wetter_owns_knot(w, knot->next) ? wetter_knot(w, knot->next) : NULL;
        Droplet bead = {.mass = knot->mass, .position = knot->position, .normal = knot->normal};
        knot->mass = 0;
        if (next && next->mass > 0 && random_unit(wetter_key(w, -1), wet.index) > BEAD_CHANCE) {
            next->mass += bead.mass;
            continue;
        }
        uint32_t index = wetter_add(w, bead);
        if (index != NO_INDEX)
            droplet_settle(w, index);
    }
    w->wet.count = kept;
}

static uint32_t renumbered(uint32_t knot, size_t dried) {
    return knot == NO_INDEX || knot < dried ? NO_INDEX : knot - (uint32_t)dried;
}

// Knots are listed by age, to within a span.
void trails_dry(Droplets *store) {
    float lasting = maxf(store->law.wet_time, store->law.trail_life) * droplet_pace(&store->law);
    size_t dried = 0;
    while (dried < store->knots.count && store->knots.items[dried].mass == 0 &&
           store->time - store->knots.items[dried].laid > lasting)
        dried++;
    if (!dried)
        return;
    store->knots.count -= dried;
    memmove(store->knots.items, store->knots.items + dried, store->knots.count * sizeof(Knot));
    for (size_t i = 0; i < store->knots.count; i++)
        store->knots.items[i].next = renumbered(store->knots.items[i].next, dried);
    for (size_t i = 0; i < store->list.count; i++)
        if (store->list.items[i].knot != NO_INDEX) // a write would take the drop from its lane's cache
            store->list.items[i].knot = renumbered(store->list.items[i].knot, dried);
}
