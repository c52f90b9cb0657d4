// Growing a pane by the phase field: alone, or with walkers of vapour and a flow of air (Kim, Henson and Lin 2004).
#include "base/random.h"
#include "compute/parallel.h"
#include "solvers/frost/phase.h"
#include "solvers/frost/vapour.h"

static const float ICE_OPENNESS = 0.15f; // how freely air passes over frost, against clear glass
static const float FASTEST_FLOW = 0.03f; // cells a step, in a strong wind
static const float WALKERS = 0.1f;       // in a round, for each tile of the band, in saturated air

enum { STREAK = 6 }; // cells to either side

typedef struct Hybrid {
    Vapour vapour;
    float *openness, *potential; // by tile
    Pool pool;
} Hybrid;

// Tells the walkers of the ice that the last round made.
static void note_front(const PhaseField *field, Hybrid *hybrid) {
    const Pane *pane = field->pane;
    for (size_t b = 0; b < field->band.count; b++) {
        int tile = (int)field->band.items[b], frozen = 0;
        int left = tile % field->columns * PHASE_TILE, top = tile / field->columns * PHASE_TILE;
        for (int y = top; y < top + PHASE_TILE && y < pane->height; y++)
            for (int x = left; x < left + PHASE_TILE && x < pane->width; x++) {
                float arrival = pane->arrival[pane_cell(pane, x, y)];
                frozen += arrival < NEVER;
                if (arrival == (float)field->steps)
                    vapour_note_ice(&hybrid->vapour, x, y);
            }
        hybrid->openness[tile] = lerpf(1, ICE_OPENNESS, saturate(2 * (float)frozen / square(PHASE_TILE)));
    }
}

// The projection of stable fluids, on tiles: the wind less the gradient that makes it free of divergence where frost
// holds it back. The ice moves so slowly that one sweep in a round keeps up.
static void blow(PhaseField *field, Hybrid *hybrid) {
    static const int ways[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    Vec2 wind = scale2(field->pane->habit.wind, FASTEST_FLOW / (2 + length2(field->pane->habit.wind)));
    for (int tile = 0; tile < field->columns * field->rows; tile++) {
        float weights = 0, sum = 0;
        Vec2 flow = {0};
        for (int k = 0; k < 4; k++) {
            int x = tile % field->columns + ways[k][0], y = tile / field->columns + ways[k][1];
            bool inside = x >= 0 && y >= 0 && x < field->columns && y < field->rows;
            Vec2 way = vec2((float)ways[k][0], (float)ways[k][1]);
            float open = minf(hybrid->openness[tile], inside ? hybrid->openness[y * field->columns + x] : 1);
            float beyond = (inside ? hybrid->potential[y * field->columns + x] : 0) - dot2(wind, way);
            weights += open, sum += open * beyond;
            flow = add2(flow, scale2(way, 0.5f * open * (hybrid->potential[tile] - beyond)));
        }
        hybrid->potential[tile] = sum / weights;
        field->flow[tile] = scale2(flow, minf(1, 2 * FASTEST_FLOW / (length2(flow) + 1e-9f)));
    }
}

// Vapour comes from the room, so walkers start anywhere. One freezes only where the glass is cold enough.
static void release_walkers(PhaseField *field, Hybrid *hybrid) {
    Pane *pane = field->pane;
    Draught draught = {field->flow, PHASE_TILE, field->columns, 1};
    uint64_t round = random_key(pane->key + 3, field->steps);
    size_t count = (size_t)(WALKERS * square(pane->habit.humidity) * (float)field->band.count + random_unit(round, 0));
    for (size_t w = 0; w < count; w++) {
        uint64_t key = random_key(round, w + 1);
        Vec2 from = vec2(random_unit(~key, 0) * ((float)pane->width - 0.01f),
                         random_unit(~key, 1) * ((float)pane->height - 0.01f));
        int x, y;
        if (!vapour_walk(&hybrid->vapour, draught, from, key, &x, &y) || pane->freezing[pane_cell(pane, x, y)] < 0.3f)
            continue;
        ptrdiff_t i = phase_index(field, x, y);
        if (!phase_is_oriented(field, i) || field->freezing[i] == 0) // it is beside no living front
            continue;
        phase_freeze(field, x, y);
        vapour_note_ice(&hybrid->vapour, x, y);
        pane->arrival[pane_cell(pane, x, y)] = minf(pane->arrival[pane_cell(pane, x, y)], (float)field->steps);
    }
}

static bool open_hybrid(Context *ctx, const PhaseField *field, Hybrid *hybrid) {
    size_t tiles = (size_t)field->columns * (size_t)field->rows;
    hybrid->openness = POOL_NEW(&hybrid->pool, float, tiles);
    hybrid->potential = POOL_NEW(&hybrid->pool, float, tiles);
    for (size_t t = 0; hybrid->openness && t < tiles; t++)
        hybrid->openness[t] = 1;
    return !hybrid->pool.failed && vapour_open(ctx, &hybrid->vapour, field->pane);
}

// Spines turn into the wind, which brings their vapour.
static PhaseLaw law_of_ferns(const Habit *habit, bool with_vapour) {
    PhaseLaw law = phase_of_frost(habit);
    law.latent_heat = 1.48f;
    law.breadth = maxf(0.11f * habit->length, 24), law.bend *= 1.7f;
    law.longest_delay = 8 * habit->length;
    if (with_vapour)
        law.lean = scale2(habit->wind, -1.2f / (habit->length * (2 + length2(habit->wind))));
    return law;
}

// Time begins with the first nucleus.
static void start_at_once(Pane *pane) {
    float first = 1;
    for (size_t n = 0; n < pane->nuclei.count; n++)
        first = minf(first, pane->nuclei.items[n].delay);
    for (size_t n = 0; n < pane->nuclei.count; n++)
        pane->nuclei.items[n].delay -= first;
}

// Ice is thickest along a spine and thins toward the barbs' ends. Its thin parts are streaked along the crystal's axes,
// by side branches that are finer than the field resolves.
static void feather(Context *ctx, const PhaseField *field) {
    Pane *pane = field->pane;
    PARALLEL_FOR(ctx, 32)
    for (int y = 0; y < pane->height; y++)
        for (int x = 0; x < pane->width; x++) {
            float *relief = &pane->relief[pane_cell(pane, x, y)], streak = 0;
            if (*relief == 0)
                continue;
            ptrdiff_t i = phase_index(field, x, y);
            float aside = field->aside[i], out = saturate(fabsf(aside));
            Vec2 axis = heading_vector(field->heading[i] + copysignf(PI_F / 3, aside));
            for (int k = -STREAK; k <= STREAK; k++) {
                Vec2 at = add2(vec2((float)x + 0.5f, (float)y + 0.5f), scale2(axis, (float)k));
                streak += random_unit(pane->key + 6, pane_cell_at(pane, at)) - 0.5f;
            }
            float spine = smoothstep(5, 1, fabsf(aside) * field->law.breadth);
            *relief = minf(*relief, 0.55f) * (1.05f - 0.55f * out) * (1 + 0.3f * streak) * (1 + 0.5f * spine);
            *relief = clampf(*relief, 0.02f, 1);
        }
}

// It ends when the front has all but stopped.
bool pane_grow_dendrites(Context *ctx, Pane *pane, bool with_vapour) {
    enum { QUIET_ROUNDS = 12 };
    PhaseLaw law = law_of_ferns(&pane->habit, with_vapour);
    start_at_once(pane);
    PhaseField field;
    Hybrid hybrid = {.pool = {ctx}};
    bool ok = phase_open(ctx, &field, pane, law) && (!with_vapour || open_hybrid(ctx, &field, &hybrid));
    size_t frozen = 0;
    for (int quiet = 0; ok && quiet < QUIET_ROUNDS;) {
        size_t fresh = phase_advance(ctx, &field);
        frozen += fresh;
        quiet = fresh * 2500 > frozen || field.waiting ? 0 : quiet + 1;
        if (with_vapour) {
            phase_fetch_front(&field);
            note_front(&field, &hybrid);
            blow(&field, &hybrid);
            release_walkers(&field, &hybrid);
        }
        ok = field.steps % 512 ? context_running(ctx)
                               : context_progress(ctx, "growing frost",
                                                  fmin((double)frozen * law.latent_heat / (double)pane_cells(pane), 1));
    }
    phase_fetch(&field);
    for (int y = 0; ok && y < pane->height; y++)
        for (int x = 0; x < pane->width; x++) // some has melted again, and nuclei may reach over the edge
            if (pane->freezing[pane_cell(pane, x, y)] <= 0 || field.phase[phase_index(&field, x, y)] < 0.5f)
                pane->arrival[pane_cell(pane, x, y)] = NEVER;
    ok = ok && pane_crease(ctx, pane);
    if (ok)
        feather(ctx, &field);
    phase_free(&field);
    vapour_free(&hybrid.vapour);
    pool_free(&hybrid.pool);
    return ok;
}
