// The surface that the scene shows under an avalanche. Its snow and its detail are not the solver's smooth relief.
#include "compute/parallel.h"
#include "export/avalanche/parts.h"

static void drape_triangle(Relief *lattice, const Vec3 corners[3]) {
    Vec2 p[3];
    for (int k = 0; k < 3; k++)
        p[k] = relief_from_world(lattice, plan(corners[k]));
    float left = maxf(ceilf(minf(p[0].x, minf(p[1].x, p[2].x))), 0),
          top = maxf(ceilf(minf(p[0].y, minf(p[1].y, p[2].y))), 0);
    float right = minf(maxf(p[0].x, maxf(p[1].x, p[2].x)), (float)lattice->width - 1);
    float bottom = minf(maxf(p[0].y, maxf(p[1].y, p[2].y)), (float)lattice->height - 1);
    Vec2 first = sub2(p[1], p[0]), second = sub2(p[2], p[0]);
    float area = cross2(first, second), slack = 1e-3f;
    if (left > right || top > bottom || area == 0)
        return;
    for (int y = (int)top; y <= (int)bottom; y++)
        for (int x = (int)left; x <= (int)right; x++) {
            Vec2 offset = sub2(vec2((float)x, (float)y), p[0]);
            Vec2 at = scale2(vec2(cross2(offset, second), cross2(first, offset)), 1 / area);
            float *ground = &lattice->ground[(size_t)y * (size_t)lattice->width + (size_t)x];
            if (at.x >= -slack && at.y >= -slack && at.x + at.y <= 1 + slack)
                *ground = fmaxf(*ground, triangle_point(corners, at).z);
        }
}

// Buildings on a terrain stand in the flow, and so does their snow, which is told by its height over the relief.
static bool is_ground(const World *world, size_t instance, const Vec3 corners[3]) {
    const Avalanche *flow = &world->slide.flow;
    if (!flow->relief.fineness || world->model.inputs.count == 1 ||
        instance == world->fields.items[0].terrain->instance)
        return true;
    uint32_t cell = relief_cell_at(&flow->relief, plan(corners[0]));
    return world->model.scene.instances.items[instance].input == NO_INDEX && cell != NO_INDEX &&
           corners[0].z <
               relief_sample(&flow->relief, flow->relief.ground, relief_from_world(&flow->relief, plan(corners[0]))) +
                   1 + 1.5f * field_depth(&world->fields.items[0], relief_coarse_cell(&flow->relief, cell));
}

void lattice_drape(const World *world, Relief *lattice) {
    const Scene *scene = &world->model.scene;
    for (size_t c = 0; c < relief_cells(lattice); c++)
        lattice->ground[c] = NAN;
    for (size_t i = 0; i < scene->instances.count; i++)
        for (size_t t = 0; t < scene_mesh_of(scene, i)->triangle_count; t++) {
            Vec3 corners[3];
            scene_triangle(scene, i, t, corners);
            if (is_ground(world, i, corners))
                drape_triangle(lattice, corners);
        }
}

// The window stays centred, so that slopes are kept beside edges and voids.
static void blur_along(Context *ctx, const Relief *lattice, int axis, int reach, const float *from, float *to) {
    ptrdiff_t stride = axis ? lattice->width : 1;
    PARALLEL_FOR(ctx, 16)
    for (int y = 0; y < lattice->height; y++)
        for (int x = 0; x < lattice->width; x++) {
            const float *centre = from + (ptrdiff_t)y * lattice->width + x;
            int at = axis ? y : x, length = axis ? lattice->height : lattice->width;
            float sum = 0, weights = (float)reach + 1;
            for (int k = 1; k <= reach && k <= at && at + k < length; k++) {
                float bend = centre[k * stride] + centre[-k * stride] - 2 * *centre, weight = (float)(reach + 1 - k);
                sum += isnan(bend) ? 0 : weight * bend, weights += 2 * weight;
            }
            to[centre - from] = *centre + sum / weights;
        }
}

bool lattice_blur(Context *ctx, const Relief *lattice, float width, float *smooth) {
    float *half = NEW(ctx, float, relief_cells(lattice));
    int reach = (int)minf(width / lattice->across.x, 24);
    if (half) {
        blur_along(ctx, lattice, 0, reach, lattice->ground, half);
        blur_along(ctx, lattice, 1, reach, half, smooth);
    }
    free(half);
    return context_running(ctx);
}
