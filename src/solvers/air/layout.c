// Choosing the grid: even round what stands on the ground, and growing away from it.
#include "solvers/air/air.h"

typedef struct Facet3 {
    Vec3 corners[3]; // in the wind's frame
    float low, high;
    Vec3 area; // along its normal
} Facet3;

static Facet3 facet_of(const Scene *scene, size_t instance, size_t triangle, Vec2 downwind) {
    Facet3 f = {.low = INFINITY, .high = -INFINITY};
    scene_triangle(scene, instance, triangle, f.corners);
    for (int k = 0; k < 3; k++) {
        f.corners[k] = to_wind_frame(downwind, f.corners[k]);
        f.low = minf(f.low, f.corners[k].z), f.high = maxf(f.high, f.corners[k].z);
    }
    f.area = scale3(cross3(sub3(f.corners[1], f.corners[0]), sub3(f.corners[2], f.corners[0])), 0.5f);
    return f;
}

// The bounds of the triangles that reach above `level`, and of the steep ones that reach above `wall_level`.
static Box bounds_above(const Scene *scene, const bool *ignored, Vec2 downwind, float level, float wall_level) {
    Box box = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++)
        for (size_t t = 0; !(ignored && ignored[i]) && t < scene_mesh_of(scene, i)->triangle_count; t++) {
            Facet3 f = facet_of(scene, i, t, downwind);
            for (int k = 0; k < 3 && f.high > (fabsf(f.area.z) < 0.5f * length2(plan(f.area)) ? wall_level : level);
                 k++)
                box = box_with(box, f.corners[k]);
        }
    return box;
}

// Masts and steeples do not count: it is the highest level at which the scene has 6% of its greatest girth.
static float effective_top(const Scene *scene, const AirLayout *layout, float ground, float top) {
    enum { BANDS = 64 };
    float girth[BANDS] = {0}, band = (top - ground) / BANDS, most = 0;
    for (size_t i = 0; i < scene->instances.count && band > 0; i++)
        for (size_t t = 0; !(layout->ignored && layout->ignored[i]) && t < scene_mesh_of(scene, i)->triangle_count;
             t++) {
            Facet3 f = facet_of(scene, i, t, layout->downwind);
            int first = (int)clampf((f.low - ground) / band, 0, BANDS - 1),
                last = (int)clampf((f.high - ground) / band, 0, BANDS - 1);
            for (int b = first; b <= last && f.high > ground + band; b++)
                most = maxf(most, girth[b] += length2(plan(f.area)) / (float)(last - first + 1));
        }
    int b = BANDS - 1;
    while (b > 0 && girth[b] < 0.06f * most)
        b--;
    return minf(ground + 1.15f * band * (float)(b + 1), top);
}

static Box find_focus(const Scene *scene, const Plain *plain, const AirLayout *layout) {
    Box all = bounds_above(scene, layout->ignored, layout->downwind, -INFINITY, -INFINITY);
    all = box_is_empty(all) ? bounds_above(scene, NULL, layout->downwind, -INFINITY, -INFINITY) : all;
    float ground = layout->ignored ? all.low.z : maxf(all.low.z, plain->level);
    float top = layout->ignored ? all.high.z : effective_top(scene, layout, ground, all.high.z);
    Box focus =
        bounds_above(scene, layout->ignored, layout->downwind, lerpf(ground, top, 0.12f), lerpf(ground, top, 0.04f));
    focus = box_is_empty(focus) ? all : focus;
    focus.low.z = minf(focus.low.z, ground);
    focus.high.z = maxf(top, focus.low.z + maxf(0.02f * largest3(box_size(focus)), 0.01f));
    return focus;
}

// Cells are `finest` from `from` to `to`, and grow beyond as far as `low` and `high`.
typedef struct Stretch {
    float low, from, to, high;
    float finest, growth[2]; // before and after
    int multiple;            // of which the count is one
} Stretch;

// How many cells lie between `from` and a coordinate.
static double cells_to(const Stretch *s, double at) {
    double before = fmax(s->from - at, 0), after = fmax(at - s->to, 0);
    return (at + before - after - s->from) / s->finest - log1p(s->growth[0] * before / s->finest) / s->growth[0] +
           log1p(s->growth[1] * after / s->finest) / s->growth[1];
}

static double coordinate_of(const Stretch *s, double cells) {
    double even = (s->to - s->from) / s->finest, before = fmax(-cells, 0), after = fmax(cells - even, 0);
    return s->from + s->finest * (cells + before - after - expm1(s->growth[0] * before) / s->growth[0] +
                                  expm1(s->growth[1] * after) / s->growth[1]);
}

static double cell_count(const Stretch *s) {
    return fmax(round((cells_to(s, s->high) - cells_to(s, s->low)) / s->multiple), 1) * s->multiple;
}

// Margins are in the height of what stands there, or less if that is slender. They follow the COST 732 guidelines
// where cells can grow, and are tighter where they cannot.
static void plan_axes(const AirLayout *layout, Box scene, float spacing, Stretch axes[3]) {
    Box f = layout->focus;
    Vec3 size = box_size(f);
    float h = minf(size.z, maxf(2 * maxf(size.x, size.y), 0.25f * size.z)), wide = maxf(h, minf(0.2f * size.y, 3 * h));
    if (layout->is_even) {
        const Box box = {{f.low.x - 2.5f * wide, f.low.y - 2 * wide, scene.low.z},
                         {f.high.x + 6 * wide, f.high.y + 2 * wide, f.high.z + 2 * wide}};
        for (int a = 0; a < 3; a++) {
            float low = component(box.low, a), count = maxf(roundf((component(box.high, a) - low) / spacing), 4);
            axes[a] = (Stretch){low, low, low + count * spacing, low + count * spacing, spacing, {1, 1}, 1};
        }
        return;
    }
    Box far = {{maxf(scene.low.x, f.low.x - 20 * h), maxf(scene.low.y, f.low.y - 12 * h), scene.low.z},
               {minf(scene.high.x, f.high.x + 50 * h), minf(scene.high.y, f.high.y + 12 * h), 0}};
    axes[0] = (Stretch){minf(f.low.x - 5 * wide, far.low.x - h),
                        f.low.x - 0.6f * h,
                        f.high.x + 0.8f * h,
                        maxf(f.high.x + 12 * wide, far.high.x + h),
                        spacing,
                        {0.13f, 0.07f},
                        2};
    axes[1] = (Stretch){minf(f.low.y - 5 * wide, far.low.y),
                        f.low.y - 0.4f * h,
                        f.high.y + 0.4f * h,
                        maxf(f.high.y + 5 * wide, far.high.y),
                        spacing,
                        {0.14f, 0.14f},
                        8};
    axes[2] = (Stretch){far.low.z,
                        maxf(f.low.z, far.low.z),
                        f.low.z + 0.25f * size.z,
                        f.high.z + 5 * wide,
                        0.5f * spacing,
                        {0.1f, clampf(1.1f * spacing / size.z, 0.06f, 0.14f)},
                        2};
}

static double cells_of(const Stretch axes[3]) {
    return cell_count(&axes[0]) * cell_count(&axes[1]) * cell_count(&axes[2]);
}

bool air_lay_out(Context *ctx, const Scene *scene, const Plain *plain, AirLayout *layout, AirGrid *grid) {
    const double bytes_per_cell = layout->is_even ? 420 : 260;
    *grid = (AirGrid){layout->downwind};
    layout->focus = find_focus(scene, plain, layout);
    Box all = bounds_above(scene, NULL, layout->downwind, -INFINITY, -INFINITY);
    // The grid starts at the ground, and not at the underside of its slab or of what is sunk in it.
    float lowest = layout->ignored ? all.low.z : plain->level;
    for (int k = 0; k < 4 * BORDER_SAMPLES; k++)
        lowest = minf(lowest, plain->border[k / BORDER_SAMPLES][k % BORDER_SAMPLES]);
    all.low.z = lowest - 1e-4f * box_size(layout->focus).z;
    layout->focus.low.z = minf(maxf(layout->focus.low.z, all.low.z), layout->focus.high.z - 0.01f);
    Stretch axes[3];
    double most = fmin(ctx->memory_limit / bytes_per_cell, 1e9), wanted = layout->spacing;
    double cells = isnan(wanted) ? fmin(layout->cells, most) : most, size = largest3(box_size(layout->focus));
    for (layout->spacing = isnan(wanted) ? 1e-3 * size : wanted; layout->spacing < size; layout->spacing *= 1.01)
        if (plan_axes(layout, all, (float)layout->spacing, axes), cells_of(axes) <= cells)
            break;
    if (layout->spacing > wanted)
        return bad_input(ctx, "wind cells of %.3g m do not fit in memory; give %.3gm or more", wanted,
                         1.01 * layout->spacing);
    layout->spacing = fmin(layout->spacing, size);
    plan_axes(layout, all, (float)layout->spacing, axes);
    context_expect(ctx, FOR_AIR, cells_of(axes) * bytes_per_cell);
    for (int a = 0; a < 3; a++) {
        int count = grid->size[a] = (int)cell_count(&axes[a]);
        if (!(grid->edges[a] = NEW(ctx, float, (size_t)count + 1)))
            return false;
        double first = cells_to(&axes[a], axes[a].low), last = cells_to(&axes[a], axes[a].high);
        for (int i = 0; i <= count; i++)
            grid->edges[a][i] = (float)coordinate_of(&axes[a], first + (last - first) * i / count);
    }
    return true;
}
