// Laying out a skin, and reading it.
#include "solvers/ageing/skin.h"

#include "compute/parallel.h"

static const float COARSENESS = 4, FOLIAGE_COARSENESS = 3;
static const float GROUND_SHARE = 0.3f; // of the surfels, at most
static const double BYTES_PER_SURFEL = 300;

typedef struct Measure {
    double area, level_area; // m2, and the part that is within 25 degrees of level
    Box bounds;
    bool is_ground, is_foliage;
} Measure;

static Measure measure(const Scene *scene, size_t instance) {
    Measure m = {.bounds = scene_instance_bounds(scene, instance)};
    for (size_t t = 0; t < scene_mesh_of(scene, instance)->triangle_count; t++) {
        Vec3 c[3];
        scene_triangle(scene, instance, t, c);
        Vec3 across = cross3(sub3(c[1], c[0]), sub3(c[2], c[0]));
        m.area += length3(across) / 2;
        m.level_area += fabsf(across.z) > 0.9f * length3(across) ? length3(across) / 2 : 0;
    }
    return m;
}

// Ground is level, low, and wide for the scene. However large it is, it leaves most surfels for what stands on it.
static bool is_ground(const Measure *m, Box scene) {
    Vec3 size = box_size(m->bounds), whole = box_size(scene);
    return m->level_area > 0.8 * m->area && size.x * size.y > 0.5f * whole.x * whole.y &&
           m->bounds.high.z <= scene.low.z + 0.3f * whole.z && whole.z > 0;
}

static bool choose_spacings(Context *ctx, const Scene *scene, SkinLayout layout, Skin *skin, float *spacing) {
    size_t count = scene->instances.count;
    Measure *measures = NEW(ctx, Measure, count);
    if (!measures)
        return false;
    double areas[2] = {0}; // of all else, and of ground
    Box boxes[2] = {box_empty(), box_empty()};
    for (size_t i = 0; i < count; i++) {
        if (!skin->coverings[i].fabric)
            continue;
        measures[i] = measure(scene, i);
        measures[i].is_ground = is_ground(&measures[i], skin->bounds);
        if (measures[i].is_ground && skin->coverings[i].fabric == fabric_at(0))
            skin->coverings[i].fabric = fabric_named("soil"); // under grass
        measures[i].is_foliage = skin->coverings[i].fabric == fabric_at(0) && scene_has_holes(scene, i);
        areas[measures[i].is_ground] += measures[i].area / (measures[i].is_foliage ? square(FOLIAGE_COARSENESS) : 1);
        boxes[measures[i].is_ground] = box_union(boxes[measures[i].is_ground], measures[i].bounds);
    }
    double area = areas[0] > 0 ? areas[0] + fmin(areas[1], GROUND_SHARE * areas[0]) : areas[1];
    skin->focus = boxes[areas[0] == 0];
    skin->spacing = isnan(layout.spacing) ? (float)sqrt(1.25 * area / (double)layout.budget) : layout.spacing;
    skin->spacing = maxf(skin->spacing, 8 * rays_margin(box_size(skin->focus)));
    float on_ground = skin->spacing * (areas[0] > 0 ? maxf(1, (float)sqrt(areas[1] / (GROUND_SHARE * areas[0]))) : 1);
    for (size_t i = 0; i < count; i++)
        spacing[i] = !(measures[i].area > 0) ? 0
                     : measures[i].is_ground ? on_ground
                                             : skin->spacing * (measures[i].is_foliage ? FOLIAGE_COARSENESS : 1);
    free(measures);
    double most = fmin(ctx->memory_limit / BYTES_PER_SURFEL, 5e8), needed = 1.25 * area / square(skin->spacing);
    context_expect(ctx, FOR_SURFELS, needed * BYTES_PER_SURFEL);
    if (needed > most)
        return bad_input(ctx, "%.3g surfels would need %.2g GB of memory; use --spacing %.2gm or more", needed,
                         needed * BYTES_PER_SURFEL / 1e9, 1.06 * sqrt(1.25 * area / most));
    return true;
}

static Parents parents_of(const Skin *skin, SurfelCursor *cursor, size_t s) {
    Blend blend;
    Parents parents = {0};
    float total = 0;
    surfels_blend(&skin->coarse, cursor, surfel_spot(&skin->surfels.list.items[s]), &blend);
    for (int p = 0; p < 4 && p < blend.count; p++) {
        int heaviest = 0;
        for (int k = 1; k < blend.count; k++)
            heaviest = blend.weights[k] > blend.weights[heaviest] ? k : heaviest;
        parents.surfels[p] = blend.surfels[heaviest];
        total += parents.weights[p] = blend.weights[heaviest];
        blend.weights[heaviest] = 0;
    }
    for (int p = 0; p < 4 && blend.count; p++)
        parents.weights[p] /= total;
    return parents;
}

// Cutting is serial, so the two levels are cut side by side.
static bool build_levels(Context *ctx, const Scene *scene, const float *spacing, Skin *skin) {
    PARALLEL_FOR(ctx, 1)
    for (int coarse = 0; coarse < 2; coarse++)
        surfels_build(ctx, scene, &skin->sides, spacing, coarse ? COARSENESS : 1,
                      coarse ? &skin->coarse : &skin->surfels);
    return context_running(ctx) && surfels_link(ctx, &skin->surfels) && surfels_link(ctx, &skin->coarse);
}

static bool allocate(Context *ctx, Skin *skin) {
    size_t count = skin->surfels.list.count;
    skin->parents = NEW(ctx, Parents, count);
    skin->conditions = NEW(ctx, Condition, count);
    skin->dust = NEW(ctx, double, count);
    skin->loose = NEW(ctx, Cargo, count);
    skin->bonded = NEW(ctx, Cargo, count);
    if (!context_running(ctx))
        return false;
    enum { RUN = 1024 };
    PARALLEL_FOR(ctx, 1)
    for (size_t first = 0; first < count; first += RUN) {
        SurfelCursor cursor = {0};
        for (size_t s = first; s < count && s < first + RUN; s++)
            skin->parents[s] = parents_of(skin, &cursor, s);
    }
    return true;
}

bool skin_open(Context *ctx, const Scene *scene, const Rays *rays, Covering *coverings, SkinLayout layout, Skin *skin) {
    *skin = (Skin){scene->instances.count, coverings, .bounds = scene_bounds(scene)};
    float *spacing = NEW(ctx, float, scene->instances.count);
    bool ok = spacing && choose_spacings(ctx, scene, layout, skin, spacing);
    Vec3 size = box_size(skin->focus);
    skin->weathering.size = clampf(maxf(size.z, 0.4f * largest3(size)), 1e-3f, maxf(25, 300 * skin->spacing));
    ok = ok && context_progress(ctx, "laying surfels", 0) && sides_find(ctx, scene, rays, spacing, &skin->sides) &&
         build_levels(ctx, scene, spacing, skin) && allocate(ctx, skin) &&
         grain_create(ctx, skin->weathering.seed = ctx->seed, &skin->weathering.grain) &&
         context_progress(ctx, "surveying shelter", 0.1) && skin_survey(ctx, rays, layout.latitude, skin);
    free(spacing);
    return ok;
}

void skin_free(Skin *skin) {
    free(skin->coverings);
    sides_free(&skin->sides);
    surfels_free(&skin->surfels);
    surfels_free(&skin->coarse);
    free(skin->parents);
    free(skin->conditions);
    free(skin->dust);
    free(skin->loose);
    free(skin->bonded);
    grain_free(&skin->weathering.grain);
    image_free(&skin->mask);
    marks_free(&skin->weathering.marks);
    *skin = (Skin){0};
}

bool skin_sample(const Skin *skin, SurfelCursor *cursor, Spot spot, Condition *condition) {
    Blend blend;
    surfels_blend(&skin->surfels, cursor, spot, &blend);
    Condition sum = {0};
    for (int k = 0; k < blend.count; k++)
        for (int c = 0; c < CHANNELS; c++)
            sum.of[c] += blend.weights[k] * skin->conditions[blend.surfels[k]].of[c];
    if (blend.count)
        *condition = sum;
    return blend.count > 0;
}

void skin_stain(Skin *skin, size_t s, double share, float darkness) {
    const Surfel *surfel = &skin->surfels.list.items[s];
    // On a sliver, it shows as if spread over part of a cell.
    float area = maxf(surfel->area, 0.4f * square(skin->surfels.grids[surfel->instance].spacing));
    for (int c = 0; c < CARGOES; c++) {
        double left = share * skin->loose[s].kg[c];
        if (left == 0)
            continue;
        skin->loose[s].kg[c] -= left;
        skin->bonded[s].kg[c] += left;
        skin->conditions[s].of[CHANNEL_GRIME + c] += (c == CARGO_DIRT ? darkness : 1) * (float)left / area;
    }
}

Cargo skin_total(const Skin *skin) {
    Cargo total = {0};
    for (size_t s = 0; skin->bonded && s < skin->surfels.list.count; s++) {
        total.kg[CARGO_DIRT] += skin->dust[s];
        for (int c = 0; c < CARGOES; c++)
            total.kg[c] += skin->loose[s].kg[c] + skin->bonded[s].kg[c];
    }
    return total;
}

void skin_refine(Context *ctx, const Skin *skin, int count, float *const *coarse, float *const *fine) {
    PARALLEL_FOR(ctx, 16384)
    for (size_t s = 0; s < skin->surfels.list.count; s++)
        for (int f = 0; f < count; f++) {
            const Parents *parents = &skin->parents[s];
            float sum = 0;
            for (int p = 0; p < 4 && parents->weights[p] > 0; p++)
                sum += parents->weights[p] * coarse[f][parents->surfels[p]];
            fine[f][s] = sum;
        }
}
