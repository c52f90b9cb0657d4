// The powder cloud as a volume, finer than its solver's grid: each billow is a knobbly ball, as dense as the air round
// it.
#include "base/random.h"
#include "compute/parallel.h"
#include "export/avalanche/parts.h"
#include "export/plume.h"

static const float EXTINCTION = 3;                                                                    // m2/kg
static const float VOXELS[] = {[QUALITY_DRAFT] = 4, [QUALITY_NORMAL] = 4.5f, [QUALITY_FINAL] = 4.5f}; // along a cell
static const double MOST_VOXELS = 2e8, BYTES_PER_VOXEL = 2.5; // on average: clear air is never touched
enum { KNOBS = 24 };

// In the world.
typedef struct Ball {
    Vec3 centre;
    float radius, extinction, softness; // the last is the share of its radius over which it fades
} Ball;
typedef ARRAY(Ball) Balls;

// Its knobs roll over the top as it ages, the way of a unit vector.
static bool add_knobbly(Context *ctx, Ball ball, uint64_t key, Vec2 ahead, float age, Balls *balls) {
    bool ok = ARRAY_PUSH(ctx, balls, ball);
    for (uint64_t k = 0; ok && k < KNOBS; k++) {
        float side = 2 * random_unit(key, 1 + 3 * k) - 1, turn = 2 * PI_F * random_unit(key, 2 + 3 * k) - 0.25f * age;
        float ring = sqrtf(1 - side * side);
        Vec2 level = add2(scale2(ahead, ring * cosf(turn)), scale2(vec2(-ahead.y, ahead.x), side));
        Ball knob = ball;
        knob.centre = along3(ball.centre, at_height(level, ring * sinf(turn)), 0.95f * ball.radius);
        knob.radius *= 0.17f + 0.33f * square(random_unit(key, 3 + 3 * k));
        ok = ARRAY_PUSH(ctx, balls, knob);
    }
    return ok;
}

// Young billows swell out of the cloud. As they thin, they blur.
static bool add_billow(Context *ctx, const PowderCloud *cloud, const Billow *billow, Balls *balls) {
    uint64_t key = random_key(ctx->seed ^ 77, billow->id);
    float snow = cloud_sample(cloud, cloud->snow, billow->at), age = billow->age * sqrtf((float)GRAVITY / cloud->cell);
    float size = random_unit(key, 0),
          firm = smoothstep(0.5f * VISIBLE_POWDER, 6 * VISIBLE_POWDER, snow) * smoothstep(24, 4, age);
    Vec3 centre = at_height(cloud_to_world(cloud, plan(billow->at)),
                            cloud_ground_at(cloud, plan(billow->at)) + cloud->cell * billow->at.z);
    Ball ball = {centre, cloud->cell * (0.7f + 1.1f * size * size * size) * smoothstep(-0.3f, 1.2f, age),
                 EXTINCTION * lerpf(0.04f, 1, firm) * maxf(snow - 0.3f * VISIBLE_POWDER, 0), lerpf(0.9f, 0, firm)};
    return add_knobbly(ctx, ball, key, cloud->along, age, balls);
}

// Only within the layers from `first` up to `end`.
static void draw_ball(const Volume *volume, float voxel, const Ball *ball, int first, int end) {
    Vec3 at = sub3(scale3(sub3(ball->centre, volume->bounds.low), 1 / voxel), vec3(0.5f, 0.5f, 0.5f));
    float radius = ball->radius / voxel + 0.5f, sharpness = 1 / maxf(ball->softness * radius, 1);
    float extinction = minf(ball->extinction, 1.5f / voxel);
    for (int z = (int)maxf(at.z - radius + 1, (float)first); (float)z < minf(at.z + radius, (float)end); z++)
        for (int y = (int)maxf(at.y - radius + 1, 0); (float)y < minf(at.y + radius, (float)volume->size[1]); y++) {
            float *row =
                volume->extinction + ((size_t)z * (size_t)volume->size[1] + (size_t)y) * (size_t)volume->size[0];
            float off = square(at.y - (float)y) + square(at.z - (float)z);
            int last = off < square(radius) ? (int)minf(at.x + radius + 1, (float)volume->size[0]) : 0;
            for (int x = (int)maxf(at.x - radius + 1, 0); x < last; x++)
                row[x] = maxf(
                    row[x], extinction * square(saturate(sharpness * (radius - sqrtf(off + square(at.x - (float)x))))));
        }
}

static void draw_balls(Context *ctx, const Volume *volume, float voxel, const Balls *balls) {
    enum { LAYERS = 32 };
    PARALLEL_FOR(ctx, 1)
    for (int first = 0; first < volume->size[2]; first += LAYERS)
        for (size_t b = 0; b < balls->count; b++)
            draw_ball(volume, voxel, &balls->items[b], first,
                      first + LAYERS < volume->size[2] ? first + LAYERS : volume->size[2]);
}

// Voxels are of that size if they fit, on a lattice that is fixed in the world.
static bool add_volume(Context *ctx, Scene *scene, const Balls *balls, float voxel) {
    Box box = box_empty();
    for (const Ball *ball = balls->items; ball < balls->items + balls->count; ball++)
        box = box_union(box, box_padded((Box){ball->centre, ball->centre}, ball->radius + 4 * voxel));
    if (box_is_empty(box))
        return true;
    Vec3 size = box_size(box);
    while (size.x / voxel * size.y / voxel * size.z / voxel > fmin(MOST_VOXELS, ctx->memory_limit / 16))
        voxel *= 1.26f;
    box.low = scale3(vec3(floorf(box.low.x / voxel), floorf(box.low.y / voxel), floorf(box.low.z / voxel)), voxel);
    Volume volume;
    if (!cloud_add(ctx, scene, box, voxel, vec3(0.98f, 0.99f, 1), &volume))
        return false;
    draw_balls(ctx, &volume, voxel, balls);
    scene->volumes.items[scene->volumes.count - 1].is_powder = true;
    return cloud_find_clearance(ctx, &scene->volumes.items[scene->volumes.count - 1]);
}

bool avalanche_add_cloud(Context *ctx, World *world, Quality quality) {
    const PowderCloud *cloud = &world->slide.cloud;
    Balls balls = {0};
    bool ok = true;
    for (size_t b = 0; ok && b < cloud->billows.count; b++)
        ok = add_billow(ctx, cloud, &cloud->billows.items[b], &balls);
    ok = ok && add_volume(ctx, &world->model.scene, &balls, cloud->cell / VOXELS[quality]);
    ARRAY_FREE(&balls);
    return ok;
}

// Some parcels each trail a ball, which grows with their speed.
bool dust_add_volume(Context *ctx, World *world, Quality quality) {
    const float puffs = 1500, unit = world->slide.flow.scale;
    const Avalanche *flow = &world->slide.flow;
    float wave = sqrtf((float)GRAVITY * unit), dryness = 1 - world->slide.wetness;
    Balls balls = {0};
    bool ok = true;
    for (const Parcel *p = flow->parcels.items; ok && p < flow->parcels.items + flow->parcels.count; p++) {
        uint64_t key = random_key(ctx->seed ^ 78, p->id);
        float haste = dryness * smoothstep(3, 10, length3(p->velocity) / wave), size = random_unit(key, 100);
        if (haste == 0 || random_unit(key, 0) * (float)flow->most_parcels > 5 * puffs)
            continue;
        float radius = unit * sqrtf(haste) * (6 + 16 * size * size * size);
        Ball ball = {raised(along3(p->position, unit3(p->velocity), -2 * radius), unit + (0.3f + size) * radius),
                     radius, 0.4f * haste / unit, 0.2f};
        ok = add_knobbly(ctx, ball, key, unit2(plan(p->velocity)), 4 * (float)flow->time, &balls);
    }
    ok = ok && add_volume(ctx, &world->model.scene, &balls, unit * (quality == QUALITY_DRAFT ? 2.5f : 1.6f));
    ARRAY_FREE(&balls);
    return ok;
}

double avalanche_cloud_bytes(const Snowslide *slide, Quality quality) {
    const double boxed = 1.5; // the box round its billows over its own grid, which is turned
    const int *size = slide->cloud.size;
    return BYTES_PER_VOXEL * fmin(boxed * size[0] * size[1] * size[2] * pow(VOXELS[quality], 3), MOST_VOXELS);
}
