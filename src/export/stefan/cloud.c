// The cloud in the ice: how much light its air scatters, and that as a volume for pictures.
#include "base/random.h"
#include "compute/parallel.h"
#include "export/plume.h"
#include "export/stefan/parts.h"

static const float TRAIL = 18;                        // the air round a thread, relative to its cross-section
static const float EXTINCTION = 400;                  // per metre, of ice that were all bubbles
static const Vec3 CLOUD_WHITE = {1.16f, 1.2f, 1.23f}; // over 1, for the light that the ice keeps in by reflection
static const float VEIL = 0.2f;      // the optical depth of grain boundaries through ice that has flaws
static const float CORE_HAZE = 3.5f; // the densest feather of haze, over the mean
static const float CLOUD_CELLS = 34; // through the ice's thickness: rays march through each, and a cloud is soft

// Finer bubbles trail each thread.
static void add_trails(const Icework *ice, float *cloud) {
    for (const Flaw *flaw = ice->flaws.items; flaw < ice->flaws.items + ice->flaws.count; flaw++) {
        Vec3 from = voxels_from_world(&ice->grid, flaw->from), to = voxels_from_world(&ice->grid, flaw->to);
        int steps = (int)minf(2 * length3(sub3(to, from)), 1000) + 1;
        float air = minf(TRAIL * square(flaw->radius / ice->grid.spacing), 1);
        for (int step = 0; step < steps; step++) {
            float share = ((float)step + 0.5f) / (float)steps;
            Octet at = voxels_octet(&ice->grid, lerp3(from, to, share));
            for (int k = 0; k < 8; k++)
                cloud[octet_cell(&ice->grid, at, k)] += air * share * octet_weight(at, k);
        }
    }
}

void voxels_blur(Context *ctx, const Voxels *grid, size_t reach, float *values) {
    size_t count = voxels_count(grid);
    float *spare = NEW(ctx, float, count);
    for (int pass = 0; values && spare && pass < 6; pass++) {
        const float *from = pass % 2 ? spare : values;
        float *to = pass % 2 ? values : spare;
        size_t stride = reach * voxels_stride(grid, pass % 3);
        PARALLEL_FOR_MANY(ctx, 65536, count)
        for (size_t i = stride; i < count - stride; i++)
            to[i] = (from[i - stride] + from[i] + from[i + stride]) / 3;
    }
    free(spare);
}

// Cast ice is nearly clear outside and in its thin parts, and its haze stands in upright feathers within the thick
// ones.
static void add_haze(Context *ctx, const Icework *ice, float *cloud) {
    const Voxels *grid = &ice->grid;
    size_t count = voxels_count(grid);
    float *buried = NEW(ctx, float, count), peak = CORE_HAZE * ice->haze / (ice->thickness * EXTINCTION);
    if (!buried)
        return;
    for (size_t i = 0; i < count; i++)
        buried[i] = level_fill(ice->level[i]);
    voxels_blur(ctx, grid, 1, buried);
    voxels_blur(ctx, grid, (size_t)clampf(0.13f * ice->thickness / grid->spacing, 1, ICE_MARGIN), buried);
    PARALLEL_FOR(ctx, 65536)
    for (size_t i = 0; i < count; i++) {
        if (ice->level[i] >= 0)
            continue;
        Vec3 p = mul3(voxels_to_world(grid, voxels_place(grid, i)), scale3(vec3(9, 9, 3), 1 / ice->thickness));
        float feathers = saturate(0.45f + 0.6f * noise3(1, p) + 0.6f * noise3(2, scale3(p, 2.3f)));
        cloud[i] += peak * (0.025f + smoothstep(0.75f, 1, buried[i]) * square(feathers));
    }
    free(buried);
}

// Bubbles stand in bundles across the front that trapped them, so the cloud's edge is drawn in and out along its slope.
static void feather(Context *ctx, const Icework *ice, float *cloud) {
    const Voxels *grid = &ice->grid;
    size_t count = voxels_count(grid);
    float *smooth = memory_copy(ctx, cloud, count, sizeof(float)), cells = ice->thickness / grid->spacing;
    if (!smooth)
        return;
    PARALLEL_FOR(ctx, 16384)
    for (size_t i = 0; i < count; i++) {
        if (ice->level[i] > -2 || !(smooth[i] > 0))
            continue;
        Vec3 place = voxels_place(grid, i), way = unit3(voxels_slope_at(grid, smooth, place, 2));
        Vec3 p = along3(scale3(voxels_to_world(grid, place), 4 / ice->thickness), way, 2.5f);
        float shift = (0.11f * noise3(3, p) + 0.1f * noise3(4, scale3(p, 2.4f))) * cells;
        cloud[i] = voxels_sample(grid, smooth, along3(place, way, shift * smoothstep(-2, -3, ice->level[i])));
    }
    free(smooth);
}

float *ice_extinction(Context *ctx, const Icework *ice, bool is_drawn) {
    size_t count = voxels_count(&ice->grid);
    float *extinction = memory_copy(ctx, ice->cloud, count, sizeof(float));
    voxels_blur(ctx, &ice->grid, 1, extinction);
    if (extinction && !ice->is_bonded)
        feather(ctx, ice, extinction);
    if (extinction && is_drawn)
        add_trails(ice, extinction);
    if (extinction && is_drawn && ice->haze > 0)
        add_haze(ctx, ice, extinction);
    for (size_t i = 0; extinction && is_drawn && ice->haze == 0 && ice->flaws.count && i < count; i++)
        extinction[i] += VEIL / (ice->thickness * EXTINCTION) * icework_solid(ice, i);
    for (size_t i = 0; extinction && i < count; i++)
        extinction[i] *= EXTINCTION * saturate(-ice->level[i] - 0.3f);
    return extinction;
}

// The volume is no larger than what shows.
bool ice_add_cloud(Context *ctx, Scene *scene, const Icework *ice) {
    const Voxels *grid = &ice->grid;
    float *extinction = ice_extinction(ctx, ice, true);
    Box box = box_empty();
    for (size_t i = 0; extinction && i < voxels_count(grid); i++)
        box = extinction[i] * ice->thickness > 0.05f ? box_with(box, voxels_place(grid, i)) : box;
    bool ok = extinction != NULL;
    Volume volume;
    float step = clampf(ice->thickness / grid->spacing / CLOUD_CELLS, 1, 2);
    Vec3 first = box_padded(box, step).low;
    if (ok && !box_is_empty(box) &&
        (ok = cloud_add(ctx, scene,
                        (Box){voxels_to_world(grid, box_padded(box, 1.5f * step).low),
                              voxels_to_world(grid, box_padded(box, step).high)},
                        step * grid->spacing, CLOUD_WHITE, &volume))) {
        Voxels part = {.size = {volume.size[0], volume.size[1], volume.size[2]}};
        for (size_t i = 0; i < voxels_count(&part); i++)
            volume.extinction[i] = voxels_sample(grid, extinction, along3(first, voxels_place(&part, i), step));
        ok = cloud_find_clearance(ctx, &scene->volumes.items[scene->volumes.count - 1]);
    }
    free(extinction);
    return ok;
}
