// Skiers, who weave down the fall line in parties, tread the snow and leave tracks. All is chosen by eye.
#include "base/random.h"
#include "solvers/upland/parts.h"

enum { PARTY = 5, MOST_STRIDES = 2500, MOST_MARKS = 1000000, TRIES = 60 };
static const float STRIDE = 1.2f, TRACK_WIDTH = 0.4f; // m
static const float LEAST_DEPTH = 0.25f;               // m
static const float FRICTION = 0.09f, FASTEST = 12;    // and m/s

static bool can_ski(const Upland *upland, uint32_t cell) {
    const float steepest = 0.64f; // the cosine of 50 degrees
    return cell != NO_INDEX && upland_depth(upland, cell) > LEAST_DEPTH && upland->thaw.cover[cell] > 0.6f &&
           upland_cosine(upland, cell) > steepest;
}

// A party climbs to the highest of a few slopes that suit it. NO_INDEX if it finds none.
static uint32_t choose_start(const Upland *upland, uint64_t key) {
    const Indices *starts = &upland->ski_starts;
    uint32_t best = NO_INDEX;
    for (uint64_t n = 0, found = 0; n < TRIES && found < 4; n++) {
        uint64_t draw = random_key(key, n);
        uint32_t cell =
            starts->count ? starts->items[draw % starts->count] : (uint32_t)(draw % relief_cells(&upland->relief));
        if (!can_ski(upland, cell) || upland_cosine(upland, cell) > 0.985f)
            continue;
        found++;
        best = best == NO_INDEX || upland->relief.ground[cell] > upland->relief.ground[best] ? cell : best;
    }
    return best;
}

static bool descend(Context *ctx, Upland *upland, Vec2 at, uint64_t key, Ledger *ledger) {
    const float triggering = 0.7f, chance = 1e-3f; // the overload that a skier completes, and how often in a metre
    const Relief *relief = &upland->relief;
    float phase = 2 * PI_F * random_unit(key, 0), turn = 20 + 16 * random_unit(key, 1), squared_speed = 4;
    Vec2 course = {0};
    for (uint64_t n = 0; n < MOST_STRIDES && squared_speed > 0; n++) {
        uint32_t cell = relief_cell_at(relief, at);
        if (!can_ski(upland, cell))
            break;
        if (upland->law.avalanches > 0 && upland_overload(upland, cell) > triggering &&
            random_unit(key, 2 + n) < chance * STRIDE)
            return upland_trigger(ctx, upland, cell, key, ledger);
        // Each skier strays from the fall line in a way of their own, and turns harder where it is steeper.
        Vec2 fall = scale2(relief_gradient(relief, cell), -1);
        float stray = 0.5f * noise3(key, vec3((float)n * STRIDE / 150, 0.3f, 0.6f));
        course = unit2(add2(course, scale2(add2(fall, scale2(vec2(-fall.y, fall.x), stray)), STRIDE / 8)));
        phase += 2 * PI_F * STRIDE / turn;
        float angle = 1.1f * smoothstep(0.1f, 0.45f, dot2(fall, course)) * sinf(phase);
        Vec2 way = add2(scale2(course, cosf(angle)), scale2(vec2(-course.y, course.x), sinf(angle)));
        squared_speed =
            minf(squared_speed + 2 * (float)GRAVITY * STRIDE * (dot2(fall, way) - FRICTION), square(FASTEST));
        float depth = minf(0.1f + upland->strata->profiles[cell].mass[STRATUM_POWDER] / 150, 0.3f);
        if (!ARRAY_PUSH(ctx, &upland->strata->marks, (SkiMark){at, add2(at, scale2(way, STRIDE)), depth}))
            return false;
        upland_tread(upland, cell, minf(STRIDE * TRACK_WIDTH / upland->area, 1));
        at = add2(at, scale2(way, STRIDE));
    }
    return true;
}

// Snowfall, rain, gales and time fill tracks in, and avalanches bury them. The oldest go when there are too many.
static void fade_marks(Upland *upland, const Moments *moments) {
    const double filling = 120, ageing = 0.008 / 86400, drifting = 0.02 / 86400; // kg/m3, m/s, and m/s for each m/s
    Strata *strata = upland->strata;
    double filled = 0;
    for (const Forcing *f = moments->at; f < moments->at + moments->count; f++)
        filled += ((f->snowfall + f->rainfall) / filling + ageing + drifting * fmax(f->wind - 5, 0)) *
                  moments->seconds / moments->count;
    size_t kept = 0;
    for (size_t m = strata->marks.count > MOST_MARKS ? strata->marks.count - MOST_MARKS : 0; m < strata->marks.count;
         m++) {
        SkiMark mark = strata->marks.items[m];
        uint32_t cell = relief_cell_at(&upland->relief, mark.from);
        mark.depth -= (float)filled;
        if (mark.depth > 0 && cell != NO_INDEX && upland_depth(upland, cell) > 0.1f &&
            strata->profiles[cell].debris < 1)
            strata->marks.items[kept++] = mark;
    }
    strata->marks.count = kept;
}

// They go out by daylight, when little is falling.
bool upland_ski(Context *ctx, Upland *upland, const Moments *moments, Ledger *ledger) {
    const double daylight = 10 * 3600, drizzle = 0.3 / 3600; // s, and kg/m2/s
    fade_marks(upland, moments);
    double fair = 0;
    for (const Forcing *f = moments->at; f < moments->at + moments->count; f++)
        fair += f->sun.z > 0 && f->snowfall + f->rainfall < drizzle ? moments->seconds / moments->count : 0;
    uint64_t key = random_key(moments->key, upland->key + 1);
    uint64_t parties = (uint64_t)(upland->law.skiers * fair / daylight / PARTY + random_unit(key, 0));
    for (uint64_t p = 1; p <= parties && context_running(ctx); p++) {
        uint64_t party = random_key(key, p);
        uint32_t start = choose_start(upland, party);
        for (uint64_t s = 0; start != NO_INDEX && s < PARTY; s++) {
            Vec2 at = add2(plan(relief_point(&upland->relief, start)), scale2(random_normal_pair(party, TRIES + s), 5));
            size_t before = upland->strata->marks.count;
            if (!descend(ctx, upland, at, random_key(party, 1000 + s), ledger))
                return false;
            upland->strata->tally.descents += upland->strata->marks.count > before;
        }
    }
    return context_running(ctx);
}
