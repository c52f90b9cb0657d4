// An alpine massif. Troughs are cut round a tree of valleys, so ridges arise where two meet, and cirques at their
// heads. Running water then carves gullies into the walls.
#include "base/random.h"
#include "compute/parallel.h"
#include "scenes/terrains.h"

enum { SIDE = 320, CELLS = SIDE * SIDE, MOUTH = -1 };
static const float CELL = 36; // m

// A point of a valley's floor, in km from the south-west corner, with its height and half its width in m.
static const struct Reach {
    float x, y, floor, width;
    int below; // how many lines up the table the valley goes on
} reaches[] = {
    // The trunk, and its northern head.
    {7.7f, -0.6f, 1480, 620, MOUTH},
    {7.3f, 1.2f, 1640, 600, 1},
    {6.4f, 2.6f, 1840, 600, 1},
    {6.3f, 3.9f, 2040, 620, 1},
    {5.8f, 5.2f, 2230, 700, 1},
    {5.8f, 6.5f, 2420, 520, 1},
    {6.0f, 7.2f, 2560, 430, 1},
    {6.05f, 7.8f, 2920, 480, 1},
    {5.4f, 8.9f, 3130, 620, 1},
    {7.0f, 8.9f, 3100, 560, 2},
    // The western branch.
    {4.6f, 5.7f, 2440, 520, 6},
    {3.7f, 6.3f, 2680, 540, 1},
    {3.3f, 7.7f, 3060, 620, 1},
    {2.3f, 6.0f, 3020, 540, 2},
    // The eastern one, over a step.
    {7.0f, 5.7f, 2420, 460, 10},
    {7.6f, 6.0f, 2760, 440, 1},
    {8.6f, 6.9f, 3030, 620, 1},
    {9.0f, 5.5f, 2990, 420, 2},
    // Hanging valleys.
    {5.3f, 3.7f, 2440, 330, 15},
    {4.1f, 3.9f, 2860, 480, 1},
    {7.6f, 3.5f, 2420, 300, 18},
    {8.4f, 3.9f, 2800, 400, 1},
    {5.4f, 1.7f, 2130, 280, 21},
    {4.4f, 2.0f, 2560, 340, 1},
    {8.6f, 1.6f, 2080, 280, 23},
    {9.4f, 2.3f, 2520, 320, 1},
    // The outer flanks, clockwise from the south-west.
    {2.0f, -0.5f, 1620, 450, MOUTH},
    {2.2f, 1.6f, 2000, 400, 1},
    {2.2f, 3.7f, 2680, 420, 1},
    {3.9f, 0.3f, 2050, 300, 3},
    {-0.6f, 2.6f, 1800, 450, MOUTH},
    {0.5f, 4.7f, 2480, 380, 1},
    {-0.6f, 7.4f, 2150, 450, MOUTH},
    {1.0f, 7.9f, 2740, 430, 1},
    {0.6f, 11.9f, 1900, 500, MOUTH},
    {1.9f, 10.2f, 2500, 430, 1},
    {3.2f, 9.9f, 2930, 400, 1},
    {5.6f, 12.3f, 2300, 450, MOUTH},
    {4.8f, 11.2f, 2750, 400, 1},
    {6.9f, 11.3f, 2780, 400, 2},
    {11.6f, 11.8f, 1950, 500, MOUTH},
    {10.1f, 10.2f, 2480, 450, 1},
    {9.2f, 9.2f, 2900, 450, 1},
    {12.2f, 7.2f, 2150, 450, MOUTH},
    {10.9f, 7.6f, 2700, 400, 1},
    {12.1f, 3.0f, 1780, 450, MOUTH},
    {10.9f, 4.3f, 2420, 380, 1},
    {11.0f, 0.2f, 1800, 420, 2},
};

// How far a trough's side has risen: a parabola, and then a straight wall.
static float trough(float distance, float width) {
    const float wall = 0.92f;
    return wall * (distance < width ? 0.5f * distance * distance / width : distance - 0.5f * width);
}

// The lowest of all troughs at a point, and how far that lies above its floor.
static float carve(Vec2 at, float *above_floor) {
    float lowest = INFINITY;
    for (const struct Reach *r = reaches; r < reaches + COUNT_OF(reaches); r++) {
        if (r->below == MOUTH)
            continue;
        const struct Reach *next = r - r->below;
        Vec2 run = vec2(next->x - r->x, next->y - r->y), offset = sub2(at, vec2(r->x, r->y));
        float along = saturate(dot2(offset, run) / dot2(run, run));
        float rise = trough(1000 * length2(sub2(offset, scale2(run, along))), lerpf(r->width, next->width, along));
        float height = lerpf(r->floor, next->floor, along) + rise;
        if (height < lowest)
            lowest = height, *above_floor = rise;
    }
    return lowest;
}

static float rough_height(Vec2 at) {
    Vec2 bent = at;
    for (int octave = 0; octave < 3; octave++) {
        float scale = 0.75f * (float)(1 << octave);
        Vec3 p = at_height(scale2(at, scale), 0.4f);
        bent = add2(bent, scale2(vec2(noise3(11 + octave, p), noise3(21 + octave, p)), 0.2f / scale));
    }
    float above_floor = 0, height = carve(bent, &above_floor), crags = 0;
    for (int octave = 0; octave < 4; octave++) {
        float scale = 1.1f * powf(2.1f, (float)octave);
        crags += (0.25f - fabsf(noise3(31 + octave, at_height(scale2(bent, scale), 0.7f)))) / powf(scale, 0.85f);
    }
    // The walls are lower toward the rim of the map, so the highest summits are inside it.
    float outward = smoothstep(3, 6, length2(sub2(at, vec2(5.7f, 6.2f))));
    return height - 0.4f * outward * above_floor + crags * lerpf(14, 220, smoothstep(30, 650, above_floor));
}

// The neighbour toward which each cell falls most steeply, or the cell itself.
static void find_descents(Context *ctx, const float *heights, int *next) {
    PARALLEL_FOR(ctx, 32)
    for (int y = 0; y < SIDE; y++)
        for (int x = 0, i = y * SIDE; x < SIDE; x++, i++) {
            float steepest = 0;
            next[i] = i;
            for (int k = 0; k < 9; k++) {
                int u = x + k % 3 - 1, v = y + k / 3 - 1;
                if (u < 0 || v < 0 || u == SIDE || v == SIDE)
                    continue;
                float slope = (heights[i] - heights[v * SIDE + u]) * (k & 1 ? 1 : 0.7071f);
                if (slope > steepest)
                    steepest = slope, next[i] = v * SIDE + u;
            }
        }
}

// Lists each cell before the one that it drains to, and counts the cells that drain through it.
static void order_downhill(const int *next, int *waiting, int *order, float *drained) {
    for (int i = 0; i < CELLS; i++)
        waiting[next[i]] += next[i] != i, drained[i] = 1;
    int count = 0;
    for (int i = 0; i < CELLS; i++)
        if (!waiting[i])
            order[count++] = i;
    for (int k = 0; k < count; k++) {
        int i = order[k];
        if (next[i] == i)
            continue;
        drained[next[i]] += drained[i];
        if (--waiting[next[i]] == 0)
            order[count++] = next[i];
    }
}

// Takes the cuts from the heights, a little blurred: single cells would erode into a chequerboard.
static void take_cuts(const float *cuts, float *heights) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0, i = y * SIDE; x < SIDE; x++, i++)
            heights[i] -= 0.4f * cuts[i] + 0.15f * (cuts[i - (x > 0)] + cuts[i + (x < SIDE - 1)] +
                                                    cuts[y ? i - SIDE : i] + cuts[y < SIDE - 1 ? i + SIDE : i]);
}

// Stream power, on ground that is steep enough to stay free of rubble.
static bool cut_gullies(Context *ctx, float *heights) {
    const float rubble = 0.4f * CELL, power = 0.09f, largest_stream = 80;
    Pool pool = {ctx};
    int *next = POOL_NEW(&pool, int, CELLS), *waiting = POOL_NEW(&pool, int, CELLS),
        *order = POOL_NEW(&pool, int, CELLS);
    float *drained = POOL_NEW(&pool, float, CELLS), *cuts = POOL_NEW(&pool, float, CELLS);
    for (int round = 0; round < 10 && !pool.failed; round++) {
        find_descents(ctx, heights, next);
        order_downhill(next, waiting, order, drained);
        for (int k = CELLS - 1; k >= 0; k--) {
            int i = order[k], step = abs(next[i] - i);
            float drop = heights[i] - heights[next[i]] + (step ? cuts[next[i]] : 0);
            float pull = power * sqrtf(minf(drained[i] - 1, largest_stream));
            cuts[i] = maxf(drop - rubble * (step == 1 || step == SIDE ? 1 : 1.4142f), 0) * pull / (1 + pull);
        }
        take_cuts(cuts, heights);
    }
    bool ok = !pool.failed;
    pool_free(&pool);
    return ok;
}

bool mountain_generate(Context *ctx, Grid *grid) {
    if (!grid_create(ctx, "builtin:mountain", SIDE, SIDE, grid))
        return false;
    grid_set_cell(grid, CELL);
    PARALLEL_FOR(ctx, 8)
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            grid->values[y * SIDE + x] =
                rough_height(scale2(vec2((float)x + 0.5f, SIDE - 0.5f - (float)y), CELL / 1000));
    return cut_gullies(ctx, grid->values);
}
