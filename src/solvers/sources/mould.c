// Telling the inside of a dirty mesh by the votes of rays. Blocks that no triangle meets are asked only once.
#include "compute/parallel.h"
#include "solvers/rigid/shape.h"
#include "solvers/sources/fill.h"

enum { WAYS = 5, SAMPLES = 40000, MOST_CROSSINGS = 256 };
enum { SIDE = 24, BLOCKS = SIDE * SIDE * SIDE };
enum { UNASKED, MIXED, OUTSIDE, INSIDE }; // a block

// Whether a ray from a point crosses the surface an odd number of times.
static bool votes_inside(const Rays *rays, Vec3 point, int way) {
    static const Vec3 ways[WAYS] = {{0.137f, 0.071f, 0.988f},
                                    {-0.091f, 0.153f, -0.984f},
                                    {0.981f, -0.167f, 0.099f},
                                    {-0.571f, 0.813f, -0.113f},
                                    {-0.433f, -0.897f, 0.089f}};
    int crossings = 0;
    Hit hit;
    for (Vec3 from = point; crossings < MOST_CROSSINGS && rays_hit(rays, from, ways[way], INFINITY, &hit); crossings++)
        from = along3(from, ways[way], hit.distance + rays_margin(from));
    return crossings % 2;
}

static int count_votes(const Rays *rays, Vec3 point) {
    int votes = 0;
    for (int way = 0; way < WAYS; way++)
        votes += votes_inside(rays, point, way);
    return votes;
}

static int block_along(const Mould *mould, Vec3 point, int axis) {
    float size = component(box_size(mould->bounds), axis);
    return (int)clampf(SIDE * component(sub3(point, mould->bounds.low), axis) / maxf(size, 1e-30f), 0, SIDE - 1);
}

static Box box_of_block(const Mould *mould, int x, int y, int z) {
    Vec3 size = scale3(box_size(mould->bounds), 1.0f / SIDE);
    Vec3 low = add3(mould->bounds.low, mul3(size, vec3((float)x, (float)y, (float)z)));
    return box_padded((Box){low, add3(low, size)}, 0.01f * largest3(size) + 4 * rays_margin(low));
}

static void mark_triangle(Mould *mould, const Vec3 corners[3]) {
    Box box = box_of_corners(corners);
    box = box_padded(box, 0.01f / SIDE * largest3(box_size(mould->bounds)) + 4 * rays_margin(box.low));
    for (int z = block_along(mould, box.low, 2); z <= block_along(mould, box.high, 2); z++)
        for (int y = block_along(mould, box.low, 1); y <= block_along(mould, box.high, 1); y++)
            for (int x = block_along(mould, box.low, 0); x <= block_along(mould, box.high, 0); x++) {
                uint8_t *block = &mould->blocks[x + SIDE * (y + SIDE * z)];
                if (*block == UNASKED && triangle_meets_box(corners, box_of_block(mould, x, y, z)))
                    *block = MIXED;
            }
}

static void ask_blocks(Context *ctx, const Scene *shape, Mould *mould) {
    for (size_t i = 0; i < shape->instances.count; i++)
        for (size_t t = 0; t < scene_mesh_of(shape, i)->triangle_count; t++) {
            Vec3 corners[3];
            scene_triangle(shape, i, t, corners);
            mark_triangle(mould, corners);
        }
    PARALLEL_FOR(ctx, 256)
    for (int b = 0; b < BLOCKS; b++)
        if (mould->blocks[b] == UNASKED) {
            int votes =
                count_votes(mould->rays, box_centre(box_of_block(mould, b % SIDE, b / SIDE % SIDE, b / (SIDE * SIDE))));
            mould->blocks[b] = votes == 0 ? OUTSIDE : votes == WAYS ? INSIDE : MIXED;
        }
}

bool mould_open(Context *ctx, const Scene *shape, Mould *mould) {
    *mould = (Mould){rays_build(ctx, shape), scene_bounds(shape), .blocks = NEW(ctx, uint8_t, BLOCKS)};
    if (!mould->rays || !mould->blocks)
        return false;
    Vec3 size = box_size(mould->bounds);
    int inside = 0, doubtful = 0;
    PRAGMA(omp parallel for schedule(dynamic, 256) num_threads(ctx->threads) reduction(+ : inside, doubtful))
    for (int k = 0; k < SAMPLES; k++) {
        int votes = count_votes(mould->rays, box_sample(mould->bounds, k));
        inside += 2 * votes > WAYS;
        doubtful += votes > 0 && votes < WAYS;
    }
    mould->volume = (double)size.x * size.y * size.z * inside / SAMPLES;
    mould->is_closed = mould->volume > 0 && doubtful < 0.1 * inside;
    if (mould->is_closed)
        ask_blocks(ctx, shape, mould);
    return true;
}

bool mould_holds(const Mould *mould, Vec3 point) {
    if (!boxes_meet(mould->bounds, (Box){point, point}))
        return false;
    int block = mould->blocks[block_along(mould, point, 0) +
                              SIDE * (block_along(mould, point, 1) + SIDE * block_along(mould, point, 2))];
    if (block == OUTSIDE || block == INSIDE)
        return block == INSIDE;
    int votes[2] = {0, 0};
    for (int way = 0; 2 * votes[0] < WAYS && 2 * votes[1] < WAYS; way++)
        votes[votes_inside(mould->rays, point, way)]++;
    return votes[1] > votes[0];
}

void mould_close(Mould *mould) {
    rays_free(mould->rays);
    free(mould->blocks);
    *mould = (Mould){0};
}
