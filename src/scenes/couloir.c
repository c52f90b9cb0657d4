// An avalanche path that falls to the south: a bowl under a ridge, a winding gully between crags, and a fan on the
// valley floor.
#include "base/random.h"
#include "compute/parallel.h"
#include "scenes/terrains.h"

enum { COLUMNS = 340, ROWS = 320, CELL = 5 };

// Sharp ribs with gullies between, from about -1 to 1.
static float crags(Vec2 point) {
    float sum = 0, weight = 1, length = 330;
    point.x += 70 * noise3(79, vec3(point.x / 300, point.y / 200, 0.6f));
    for (uint64_t octave = 0; octave < 6; octave++, length *= 0.48f) {
        float stretch = octave < 3 ? 0.5f : 1.1f;
        float ridge = 1 - 2.6f * fabsf(noise3(80 + octave, vec3(point.x / length, stretch * point.y / length, 0.3f)));
        sum += weight * (ridge - 0.4f), weight *= 0.36f + 0.22f * saturate(ridge);
    }
    return sum;
}

// `point` is in metres from the middle of the southern edge.
static float height_at(Vec2 point) {
    float crest =
        1500 - 0.32f * sqrtf(square(point.x) + square(200)) + 60 * noise3(78, vec3(point.x / 260, 0.4f, 0.2f));
    float climb = crest - fabsf(point.y - crest), foot = climb - 560;
    float face =
        0.39f * (foot + sqrtf(square(foot) + square(170))) + 0.02f * climb + 0.0006f * square(maxf(200 - point.y, 0));
    float axis = 50 * sinf(point.y / 130) * smoothstep(1300, 1000, point.y),
          width = lerpf(75, 190, smoothstep(850, 1300, point.y));
    float gully = expf(-square((point.x - axis) / width)), steep = smoothstep(420, 800, climb);
    float fan = 16 * expf(-square(point.x / 200) - square((point.y - 500) / 180));
    return 1400 + face + fan - 60 * gully * steep * smoothstep(crest + 60, crest - 200, point.y) +
           (1.5f + 62 * steep * (1 - 0.9f * gully)) * crags(point);
}

bool couloir_generate(Context *ctx, Grid *grid) {
    if (!grid_create(ctx, "builtin:couloir", COLUMNS, ROWS, grid))
        return false;
    grid_set_cell(grid, CELL);
    PARALLEL_FOR(ctx, 4)
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            grid->values[y * COLUMNS + x] = height_at(scale2(vec2((float)x - 0.5f * COLUMNS, (float)(ROWS - y)), CELL));
    return true;
}
