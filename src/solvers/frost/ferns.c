// Ferns, by tracking the tips of needles. Each tip carries its crystal's orientation, which drifts as it grows. It
// sheds slower needles at 60 degrees, and stops where other ice has taken the vapour ahead of it.
//
// In a tick every tip sees the ice of the tick before, so thickets of ferns grow side by side on threads.
#include "base/random.h"
#include "compute/parallel.h"
#include "solvers/frost/pane.h"

static const float BRANCH_ANGLE = PI_F / 3;
static const float SWEPT_ANGLE = 0.5f;                   // that a barb tends to, from the needle that it left
static const float FINEST_PITCH = 3.2f, SHORTEST = 2.5f; // cells between barbs, and of a needle
static const float LEAST_FREEZING = 0.02f;
enum { SPINE, BARB, BARBULE, WHISKER };

// Whose ice a cell holds, or 0: bits of the keys of its fern and its needle, and the needle's rank. Where neighbours
// chance to have the same bits, they only grow a little closer.
typedef uint32_t Mark;
enum { RANK_MASK = 3, NEEDLE_MASK = 0xfffc, THICKETS = 16 };

static int rank_of(Mark mark) {
    return (int)(mark & RANK_MASK);
}

static bool are_of_one_fern(Mark a, Mark b) {
    return a >> 16 == b >> 16;
}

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
    Mark parent, mark;
    uint32_t ridge;
    float freezing; // the pane's, at its tip
} Needle;

// What drawing needs of a needle.
typedef struct Ridge {
    uint64_t key;
    float length, sheen;
    int rank;
} Ridge;

// One cell's length of a needle.
typedef struct Stroke {
    Vec2 at;
    float time, along;
    uint32_t ridge;
} Stroke;

typedef struct Claim {
    size_t cell;
    Mark mark;
} Claim;

// Some of the nuclei, and all that springs from them.
typedef struct Thicket {
    _Alignas(64) Context *ctx;
    Pane *pane;
    _Atomic Mark *marks; // by cell
    ARRAY(Needle) growing, born;
    ARRAY(Ridge) ridges;
    ARRAY(Stroke) strokes;
    ARRAY(Claim) claims; // on bare cells, in this tick
    float time;
} Thicket;

static Mark mark_in(const Thicket *t, size_t cell) {
    return atomic_load_explicit(&t->marks[cell], memory_order_relaxed);
}

static float signed_unit(uint64_t key, uint64_t counter) {
    return 2 * random_unit(key, counter) - 1;
}

static float pitch_of(const Needle *needle) {
    return maxf(FINEST_PITCH, (rank_of(needle->mark) == SPINE ? 0.36f : 0.33f) * sqrtf(needle->reach));
}

static float freezing_at(const Pane *pane, Vec2 at) {
    size_t cell = pane_cell_at(pane, at);
    return cell == SIZE_MAX ? 0 : maxf(pane->freezing[cell], 0);
}

static bool add_needle(Thicket *t, Needle needle) {
    needle.freezing = freezing_at(t->pane, needle.tip);
    for (int side = 0; side < 2; side++)
        needle.next_barb[side] = 1 + pitch_of(&needle) * (0.5f + random_unit(needle.key, 20 + (uint64_t)side));
    needle.mark |= (Mark)needle.key & NEEDLE_MASK, needle.ridge = (uint32_t)t->ridges.count;
    return ARRAY_PUSH(t->ctx, &t->ridges, (Ridge){needle.key, 0, needle.sheen, rank_of(needle.mark)}) &&
           ARRAY_PUSH(t->ctx, &t->born, needle);
}

static bool add_spine(Thicket *t, Nucleus nucleus, uint64_t key, Mark parent, float hand) {
    const Habit *habit = &t->pane->habit;
    float reach = habit->length * nucleus.vigour * (1 + 0.4f * random_unit(key, 0));
    float bend = hand * habit->curl * (0.8f + 1.1f * random_unit(key, 1)) / sqrtf(reach * habit->length);
    return add_needle(t,
                      (Needle){key, nucleus.at, nucleus.heading, bend, .speed = minf(0.12f + 0.88f * nucleus.vigour, 1),
                               .reach = reach, .sheen = 0.68f + 0.32f * random_unit(key, 2), .parent = parent,
                               .mark = (Mark)(key >> 32) << 16 | 1u << 31});
}

// Barbs are longest a third of the way along, in waves, and on the outside of a bend. A few become ferns of their own.
static bool branch(Thicket *t, Needle *stem, int side) {
    uint64_t key = random_key(stem->key, 100 + 2 * (uint64_t)stem->grown + (uint64_t)side);
    stem->next_barb[side] += pitch_of(stem) * (0.55f + 0.9f * random_unit(key, 10));
    const Habit *habit = &t->pane->habit;
    float hand = side ? 1 : -1, share = stem->grown / stem->reach, left = stem->reach - stem->grown;
    bool outside = hand * stem->bend < 0;
    if (rank_of(stem->mark) == SPINE && left > 0.15f * habit->length &&
        random_unit(key, 11) < (outside ? 3.5f : 1) * pitch_of(stem) / habit->length) {
        Nucleus fork = {stem->tip, stem->heading + 0.55f * hand, 0.7f * left / habit->length};
        return add_spine(t, fork, key, stem->mark, outside ? hand : -hand);
    }
    float wave = noise3(stem->key, vec3(11 * share, 3.5f * hand, 0.5f)), luck = random_unit(key, 12);
    float outline = sqrtf(saturate(0.25f + 3 * share)) * powf(1.02f - share, 0.6f);
    float reach = stem->reach * (rank_of(stem->mark) == SPINE ? 0.16f + 10 / (60 + stem->reach) : 0.2f) *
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
                                  .parent = stem->mark, .mark = (stem->mark & ~(Mark)NEEDLE_MASK) + 1});
}

// Ice of another fern starves a tip from farther off than that of its own. A needle overruns finer ones of its own.
// It has looked at the middle distance in its earlier steps.
static bool is_starved(const Thicket *t, const Needle *needle, Vec2 way) {
    int gap = 3 + (int)(t->pane->habit.length / 300);
    for (int ahead = 1; ahead <= gap; ahead = ahead >= 2 && ahead < gap && needle->grown > 0 ? gap : ahead + 1)
        for (int side = -1; side <= 1; side++) {
            Vec2 at =
                add2(needle->tip, add2(scale2(way, (float)ahead), scale2(vec2(-way.y, way.x), 0.6f * (float)side)));
            size_t cell = pane_cell_at(t->pane, at);
            Mark other = cell == SIZE_MAX ? 0 : mark_in(t, cell);
            if (!other || other == needle->mark || other == needle->parent)
                continue;
            if (are_of_one_fern(other, needle->mark)
                    ? ahead == 1 && rank_of(other) <= rank_of(needle->mark) && needle->grown > 2
                    : rank_of(needle->mark) != SPINE || needle->grown > 0.12f * needle->reach ||
                          !are_of_one_fern(other, needle->parent))
                return true;
        }
    return false;
}

// Spines coil as they slow down, and turn toward the cold and into the wind.
static void steer(const Pane *pane, Needle *needle, Vec2 way) {
    float share = needle->grown / needle->reach, turn = needle->sweep * minf(1.6f / needle->reach, 0.03f);
    needle->sweep -= turn;
    needle->heading += turn + needle->bend * (rank_of(needle->mark) == SPINE ? 0.5f + 2.2f * share * share : 1);
    if (rank_of(needle->mark) != SPINE)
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
static bool sprout(Thicket *t, const Needle *barb) {
    float length = t->pane->habit.length;
    if (rank_of(barb->mark) > BARB ||
        random_unit(barb->key, 30) >
            (rank_of(barb->mark) == BARB ? 0.07f + 30 / length : 0.6f) * t->pane->habit.humidity)
        return true;
    int room = (int)(0.6f * length);
    for (int ray = -1; ray <= 1; ray++) {
        Vec2 way = heading_vector(barb->heading + 0.25f * (float)ray);
        for (int ahead = 2; ahead < room; ahead++) {
            size_t cell = pane_cell_at(t->pane, add2(barb->tip, scale2(way, (float)ahead)));
            room = cell == SIZE_MAX || mark_in(t, cell) || t->pane->freezing[cell] < LEAST_FREEZING ? ahead : room;
        }
    }
    Nucleus bud = {barb->tip, barb->heading, (float)room / length * (0.5f + 0.9f * random_unit(barb->key, 31))};
    return (float)room < maxf(0.05f * length, 8) ||
           add_spine(t, bud, random_key(barb->key, 32), barb->mark, copysignf(1, signed_unit(barb->key, 33)));
}

// One tick. False once it has stopped, or on failure.
static bool lengthen(Thicket *t, Needle *needle) {
    if (needle->freezing < LEAST_FREEZING)
        return false;
    needle->credit += maxf(needle->speed, 0.05f) * (0.15f + 0.85f * minf(needle->freezing, 1));
    if (needle->credit < 1)
        return true;
    Vec2 way = heading_vector(needle->heading);
    if (is_starved(t, needle, way))
        return false;
    size_t cell = pane_cell_at(t->pane, needle->tip);
    if ((!mark_in(t, cell) && !ARRAY_PUSH(t->ctx, &t->claims, (Claim){cell, needle->mark})) ||
        !ARRAY_PUSH(t->ctx, &t->strokes, (Stroke){needle->tip, t->time, needle->grown, needle->ridge}))
        return false;
    needle->tip = add2(needle->tip, way), needle->credit--, needle->grown++;
    needle->freezing = freezing_at(t->pane, needle->tip);
    steer(t->pane, needle, way);
    if (needle->grown >= needle->reach) {
        sprout(t, needle);
        return false;
    }
    for (int side = 0; side < 2; side++)
        if (rank_of(needle->mark) < WHISKER && needle->grown >= needle->next_barb[side] && !branch(t, needle, side))
            return false;
    return true;
}

// A needle is a ridge that tapers to its tip, and is beaded along its length.
static void draw(Pane *pane, const Ridge *ridge, const Stroke *stroke, float low, float high) {
    float behind = ridge->length - stroke->along;
    float radius = 0.8f + 0.05f * sqrtf(behind), top = ridge->sheen * minf(0.52f + 0.1f * powf(behind, 0.3f), 0.95f);
    top *= 0.62f + 0.48f * random_unit(ridge->key, 1000000 + (uint64_t)(stroke->along / 2));
    top += 0.2f * ridge->sheen * expf(-behind / 12) * (ridge->rank == BARB); // tips stand in the moistest air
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
static void fetch_ahead(const Thicket *t, const Needle *needle) {
    for (int row = -2; row <= 2 && needle->credit + needle->speed >= 1; row++) {
        size_t cell = pane_cell_at(t->pane, add2(needle->tip, vec2(0, (float)row)));
        if (cell != SIZE_MAX)
            __builtin_prefetch(&t->marks[cell]), __builtin_prefetch(&t->pane->freezing[cell]);
    }
}

// The last needle takes the place of one that stops.
static void take_tick(Thicket *t) {
    enum { LEAD = 8 };
    for (; t->born.count && ARRAY_PUSH(t->ctx, &t->growing, t->born.items[t->born.count - 1]);)
        t->born.count--;
    for (size_t g = t->growing.count; g-- > 0;) {
        Needle *needle = &t->growing.items[g];
        if (g >= LEAD)
            fetch_ahead(t, needle - LEAD);
        if (!lengthen(t, needle)) {
            t->ridges.items[needle->ridge].length = needle->grown;
            *needle = t->growing.items[--t->growing.count];
        }
    }
    t->time++;
}

// Of the needles that reach a cell in one tick, that with the greatest mark gets it.
static void settle_claims(Thicket *t) {
    for (const Claim *claim = t->claims.items; t->claims.count; t->claims.count--, claim++)
        for (Mark held = 0;
             held < claim->mark && !atomic_compare_exchange_weak(&t->marks[claim->cell], &held, claim->mark);)
            continue;
}

static void draw_band(const Thicket *t, float first, float end) {
    float longest = 0;
    for (size_t n = 0; n < t->ridges.count; n++)
        longest = maxf(longest, t->ridges.items[n].length);
    float margin = 3 + 0.05f * sqrtf(longest);
    for (size_t n = 0; n < t->strokes.count; n++) {
        const Stroke *stroke = &t->strokes.items[n];
        if (stroke->at.y > first - margin && stroke->at.y < end + margin)
            draw(t->pane, &t->ridges.items[stroke->ridge], stroke, first, end);
    }
}

static void grow(Context *ctx, Thicket thickets[THICKETS]) {
    for (size_t tips = 1; tips && context_running(ctx);) {
        PRAGMA(omp parallel for schedule(dynamic, 1) num_threads(ctx->threads) if (tips > 128))
        for (int k = 0; k < THICKETS; k++)
            take_tick(&thickets[k]);
        PARALLEL_FOR_MANY(ctx, 32, tips)
        for (int k = 0; k < THICKETS; k++)
            settle_claims(&thickets[k]);
        tips = 0;
        for (int k = 0; k < THICKETS; k++)
            tips += thickets[k].growing.count + thickets[k].born.count;
    }
}

bool pane_grow_ferns(Context *ctx, Pane *pane) {
    _Atomic Mark *marks = NEW(ctx, _Atomic Mark, pane_cells(pane));
    Thicket thickets[THICKETS];
    if (!marks)
        return false;
    parallel_fill(ctx, marks, 0, pane_cells(pane) * sizeof *marks); // a page that is read first faults twice
    for (int k = 0; k < THICKETS; k++)
        thickets[k] = (Thicket){ctx, pane, marks};
    for (size_t n = 0; n < pane->nuclei.count && context_running(ctx); n++) {
        uint64_t key = random_key(pane->key + 1, n);
        add_spine(&thickets[n % THICKETS], pane->nuclei.items[n], key, 0, copysignf(1, signed_unit(key, 3)));
    }
    grow(ctx, thickets);
    free(marks);
    PARALLEL_STINTS (ctx, rows, 16, (size_t)pane->height)
        for (int k = 0; k < THICKETS && context_running(ctx); k++)
            draw_band(&thickets[k], (float)rows.first, (float)rows.end);
    for (Thicket *t = thickets; t < thickets + THICKETS; t++)
        ARRAY_FREE(&t->growing), ARRAY_FREE(&t->born), ARRAY_FREE(&t->ridges), ARRAY_FREE(&t->strokes),
            ARRAY_FREE(&t->claims);
    return context_running(ctx);
}
