// Ferns, by tracking the tips of needles. Each tip carries its crystal's orientation, which drifts as it grows. It
// sheds slower needles at 60 degrees, and stops where other ice has taken the vapour ahead of it.
#include "base/random.h"
#include "compute/parallel.h"
#include "solvers/frost/pane.h"

static const float BRANCH_ANGLE = PI_F / 3;
static const float SWEPT_ANGLE = 0.5f;                   // that a barb tends to, from the needle that it left
static const float FINEST_PITCH = 3.2f, SHORTEST = 2.5f; // cells between barbs, and of a needle
static const float LEAST_FREEZING = 0.02f;
enum { SPINE, BARB, BARBULE, WHISKER };

typedef struct Needle {
    uint64_t key;
    Vec2 tip;
    float heading, bend; // radians, and radians a cell
    float sweep;         // the turn that it has yet to make toward its parent's way
    float speed;         // cells in a tick
    float grown, reach;  // how long it is, and can get
    float credit;        // the part of a cell that it has grown beyond `tip`
    float next_barb[2];  // the length at which each side has one
    float sheen;         // its fern's thickness
    uint32_t parent, frond;
    int rank;
    float freezing; // the pane's, at its tip
} Needle;

// One cell's length of a needle.
typedef struct Stroke {
    Vec2 at;
    float time, along;
    uint32_t needle;
} Stroke;

typedef struct Thicket {
    Context *ctx;
    Pane *pane;
    ARRAY(Needle) needles;
    ARRAY(Stroke) strokes;
    Indices growing;
    uint32_t *owners; // by cell: one more than its needle's number, or 0
    float time;
} Thicket;

static float signed_unit(uint64_t key, uint64_t counter) {
    return 2 * random_unit(key, counter) - 1;
}

static float pitch_of(const Needle *needle) {
    return maxf(FINEST_PITCH, (needle->rank == SPINE ? 0.36f : 0.33f) * sqrtf(needle->reach));
}

static float freezing_at(const Pane *pane, Vec2 at) {
    size_t cell = pane_cell_at(pane, at);
    return cell == SIZE_MAX ? 0 : maxf(pane->freezing[cell], 0);
}

static bool add_needle(Thicket *t, Needle needle) {
    needle.freezing = freezing_at(t->pane, needle.tip);
    for (int side = 0; side < 2; side++)
        needle.next_barb[side] = 1 + pitch_of(&needle) * (0.5f + random_unit(needle.key, 20 + (uint64_t)side));
    return ARRAY_PUSH(t->ctx, &t->growing, (uint32_t)t->needles.count) && ARRAY_PUSH(t->ctx, &t->needles, needle);
}

static bool add_spine(Thicket *t, Nucleus nucleus, uint64_t key, uint32_t parent, float hand) {
    const Habit *habit = &t->pane->habit;
    float reach = habit->length * nucleus.vigour * (1 + 0.4f * random_unit(key, 0));
    float bend = hand * habit->curl * (0.8f + 1.1f * random_unit(key, 1)) / sqrtf(reach * habit->length);
    return add_needle(t,
                      (Needle){key, nucleus.at, nucleus.heading, bend, .speed = minf(0.12f + 0.88f * nucleus.vigour, 1),
                               .reach = reach, .sheen = 0.68f + 0.32f * random_unit(key, 2), .parent = parent,
                               .frond = (uint32_t)t->needles.count});
}

// Barbs are longest a third of the way along, in waves, and on the outside of a bend. A few become ferns of their own.
static bool branch(Thicket *t, uint32_t index, int side) {
    Needle *stem = &t->needles.items[index];
    uint64_t key = random_key(stem->key, 100 + 2 * (uint64_t)stem->grown + (uint64_t)side);
    stem->next_barb[side] += pitch_of(stem) * (0.55f + 0.9f * random_unit(key, 10));
    const Habit *habit = &t->pane->habit;
    float hand = side ? 1 : -1, share = stem->grown / stem->reach, left = stem->reach - stem->grown;
    bool outside = hand * stem->bend < 0;
    if (stem->rank == SPINE && left > 0.15f * habit->length &&
        random_unit(key, 11) < (outside ? 3.5f : 1) * pitch_of(stem) / habit->length) {
        Nucleus fork = {stem->tip, stem->heading + 0.55f * hand, 0.7f * left / habit->length};
        return add_spine(t, fork, key, index, outside ? hand : -hand);
    }
    float wave = noise3(stem->key, vec3(11 * share, 3.5f * hand, 0.5f)), luck = random_unit(key, 12);
    float outline = sqrtf(saturate(0.25f + 3 * share)) * powf(1.02f - share, 0.6f);
    float reach = stem->reach * (stem->rank == SPINE ? 0.16f + 10 / (60 + stem->reach) : 0.2f) *
                  (0.4f + 0.65f * habit->humidity) * outline * (1 + 0.9f * wave) *
                  (0.68f + 0.25f * luck + 0.5f * powf(luck, 8)) * (outside ? 1.15f : 0.9f);
    if (reach < SHORTEST)
        return true;
    float angle = BRANCH_ANGLE + 0.07f * signed_unit(key, 13);
    return add_needle(t, (Needle){key, stem->tip, stem->heading + hand * angle,
                                  stem->bend + 0.15f * habit->curl * signed_unit(key, 14) / reach,
                                  -hand * (BRANCH_ANGLE - SWEPT_ANGLE),
                                  stem->speed * (0.42f + 0.08f * luck + 0.14f * powf(luck, 8)), .reach = reach,
                                  .sheen = minf(stem->sheen * (0.78f + 0.3f * luck + 0.45f * wave), 1.1f),
                                  .parent = index, .frond = stem->frond, .rank = stem->rank + 1});
}

// Ice of another fern starves a tip from farther off than that of its own. A needle overruns finer ones of its own.
// It has looked at the middle distance in its earlier steps.
static bool is_starved(const Thicket *t, uint32_t index, Vec2 way) {
    const Needle *needle = &t->needles.items[index];
    int gap = 3 + (int)(t->pane->habit.length / 300);
    for (int ahead = 1; ahead <= gap; ahead = ahead >= 2 && ahead < gap && needle->grown > 0 ? gap : ahead + 1)
        for (int side = -1; side <= 1; side++) {
            Vec2 at =
                add2(needle->tip, add2(scale2(way, (float)ahead), scale2(vec2(-way.y, way.x), 0.6f * (float)side)));
            size_t cell = pane_cell_at(t->pane, at);
            uint32_t owner = cell == SIZE_MAX ? 0 : t->owners[cell];
            if (!owner-- || owner == index || owner == needle->parent)
                continue;
            const Needle *other = &t->needles.items[owner];
            bool kin = other->frond == needle->frond;
            if (kin ? ahead == 1 && other->rank <= needle->rank && needle->grown > 2
                    : needle->rank != SPINE || needle->parent == NO_INDEX || needle->grown > 0.12f * needle->reach ||
                          other->frond != t->needles.items[needle->parent].frond)
                return true;
        }
    return false;
}

// Spines coil as they slow down, and turn toward the cold and into the wind.
static void steer(const Pane *pane, Needle *needle, Vec2 way) {
    float share = needle->grown / needle->reach, turn = needle->sweep * minf(1.6f / needle->reach, 0.03f);
    needle->sweep -= turn;
    needle->heading += turn + needle->bend * (needle->rank == SPINE ? 0.5f + 2.2f * share * share : 1);
    if (needle->rank != SPINE)
        return;
    float length = pane->habit.length, look = 3 + 0.03f * length;
    Vec2 ahead = add2(needle->tip, scale2(way, look)), aside = scale2(vec2(-way.y, way.x), 0.6f * look);
    float colder = freezing_at(pane, add2(ahead, aside)) - freezing_at(pane, sub2(ahead, aside));
    float drift = noise3(needle->key, vec3(3 * needle->grown / length, 0.5f, 0.5f));
    needle->heading +=
        0.012f * signed_unit(~needle->key, (uint64_t)needle->grown) + 0.7f * colder / look +
        (1.5f * pane->habit.curl * drift - 3 * cross2(way, pane->habit.wind) / (2 + length2(pane->habit.wind))) /
            length;
}

// A barb that ends in open glass may go on as a fern, so that they cross the whole pane.
static bool sprout(Thicket *t, uint32_t index) {
    const Needle *barb = &t->needles.items[index];
    float length = t->pane->habit.length;
    if (barb->rank > BARB ||
        random_unit(barb->key, 30) > (barb->rank == BARB ? 0.07f + 30 / length : 0.6f) * t->pane->habit.humidity)
        return true;
    int room = (int)(0.6f * length);
    for (int ray = -1; ray <= 1; ray++) {
        Vec2 way = heading_vector(barb->heading + 0.25f * (float)ray);
        for (int ahead = 2; ahead < room; ahead++) {
            size_t cell = pane_cell_at(t->pane, add2(barb->tip, scale2(way, (float)ahead)));
            room = cell == SIZE_MAX || t->owners[cell] || t->pane->freezing[cell] < LEAST_FREEZING ? ahead : room;
        }
    }
    Nucleus bud = {barb->tip, barb->heading, (float)room / length * (0.5f + 0.9f * random_unit(barb->key, 31))};
    return (float)room < maxf(0.05f * length, 8) ||
           add_spine(t, bud, random_key(barb->key, 32), index, copysignf(1, signed_unit(barb->key, 33)));
}

// One tick. False once it has stopped, or on failure.
static bool lengthen(Thicket *t, uint32_t index) {
    Needle *needle = &t->needles.items[index];
    if (needle->freezing < LEAST_FREEZING)
        return false;
    needle->credit += maxf(needle->speed, 0.05f) * (0.15f + 0.85f * minf(needle->freezing, 1));
    if (needle->credit < 1)
        return true;
    Vec2 way = heading_vector(needle->heading);
    if (is_starved(t, index, way))
        return false;
    uint32_t *owner = &t->owners[pane_cell_at(t->pane, needle->tip)];
    *owner = *owner ? *owner : index + 1;
    if (!ARRAY_PUSH(t->ctx, &t->strokes, (Stroke){needle->tip, t->time, needle->grown, index}))
        return false;
    needle->tip = add2(needle->tip, way), needle->credit--, needle->grown++;
    needle->freezing = freezing_at(t->pane, needle->tip);
    steer(t->pane, needle, way);
    if (needle->grown >= needle->reach) {
        sprout(t, index);
        return false;
    }
    for (int side = 0; side < 2; side++) {
        needle = &t->needles.items[index]; // branching may have moved it
        if (needle->rank < WHISKER && needle->grown >= needle->next_barb[side] && !branch(t, index, side))
            return false;
    }
    return true;
}

// A needle is a ridge that tapers to its tip, and is beaded along its length.
static void draw(Pane *pane, const Needle *needle, const Stroke *stroke, float low, float high) {
    float behind = needle->grown - stroke->along;
    float radius = 0.8f + 0.05f * sqrtf(behind), top = needle->sheen * minf(0.52f + 0.1f * powf(behind, 0.3f), 0.95f);
    top *= 0.62f + 0.48f * random_unit(needle->key, 1000000 + (uint64_t)(stroke->along / 2));
    top += 0.2f * needle->sheen * expf(-behind / 12) * (needle->rank == BARB); // tips stand in the moistest air
    int span = (int)(radius + 0.5f);
    for (int dy = -span; dy <= span; dy++)
        for (int dx = -span; dx <= span; dx++) {
            Vec2 at = vec2(floorf(stroke->at.x) + (float)dx + 0.5f, floorf(stroke->at.y) + (float)dy + 0.5f);
            Vec2 off = sub2(at, stroke->at);
            size_t cell = pane_cell_at(pane, at);
            float height = top * (1 - dot2(off, off) / square(radius + 0.2f));
            if (cell == SIZE_MAX || at.y < low || at.y >= high || height <= 0 || pane->freezing[cell] <= 0)
                continue;
            pane->relief[cell] = maxf(pane->relief[cell], minf(height, 1));
            pane->arrival[cell] = minf(pane->arrival[cell], stroke->time);
        }
}

// Tips lie all over a pane that may be far larger than the cache.
static void fetch_ahead(const Thicket *t, size_t g) {
    enum { LEAD = 8 };
    if (g + 2 * (size_t)LEAD >= t->growing.count)
        return;
    const Needle *later = &t->needles.items[t->growing.items[g + 2 * (size_t)LEAD]];
    __builtin_prefetch(later), __builtin_prefetch(&later->freezing);
    const Needle *next = &t->needles.items[t->growing.items[g + LEAD]];
    for (int row = -2; row <= 2 && next->credit + next->speed >= 1; row++) {
        size_t cell = pane_cell_at(t->pane, add2(next->tip, vec2(0, (float)row)));
        if (cell != SIZE_MAX)
            __builtin_prefetch(&t->owners[cell]), __builtin_prefetch(&t->pane->freezing[cell]);
    }
}

// Each thread draws a band of rows.
static void draw_strokes(const Thicket *t) {
    float longest = 0;
    for (size_t n = 0; n < t->needles.count; n++)
        longest = maxf(longest, t->needles.items[n].grown);
    int bands = t->ctx->threads;
    float margin = 3 + 0.05f * sqrtf(longest);
    PARALLEL_FOR(t->ctx, 1)
    for (int b = 0; b < bands; b++) {
        int first = t->pane->height * b / bands, end = t->pane->height * (b + 1) / bands;
        for (const Stroke *stroke = t->strokes.items; stroke < t->strokes.items + t->strokes.count; stroke++)
            if (stroke->at.y > (float)first - margin && stroke->at.y < (float)end + margin)
                draw(t->pane, &t->needles.items[stroke->needle], stroke, (float)first, (float)end);
    }
}

bool pane_grow_ferns(Context *ctx, Pane *pane) {
    Thicket t = {ctx, pane, .owners = NEW(ctx, uint32_t, pane_cells(pane))};
    for (size_t n = 0; n < pane->nuclei.count && context_running(ctx); n++) {
        uint64_t key = random_key(pane->key + 1, n);
        add_spine(&t, pane->nuclei.items[n], key, NO_INDEX, copysignf(1, signed_unit(key, 3)));
    }
    for (size_t tick = 0; t.growing.count && context_running(ctx); tick++) {
        size_t kept = 0;
        t.time = (float)tick;
        for (size_t g = 0; g < t.growing.count; g++) { // new needles join its end
            fetch_ahead(&t, g);
            if (lengthen(&t, t.growing.items[g]))
                t.growing.items[kept++] = t.growing.items[g];
        }
        t.growing.count = kept;
    }
    draw_strokes(&t);
    ARRAY_FREE(&t.needles);
    ARRAY_FREE(&t.strokes);
    ARRAY_FREE(&t.growing);
    free(t.owners);
    return context_running(ctx);
}
