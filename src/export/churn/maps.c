// Displacement and normal maps of the plots.
#include "export/churn/parts.h"
#include "formats/picture.h"
#include "world/churn/lying.h"

typedef struct Chart {
    int32_t left, top; // the first texel's first post
    int width, height, stride;
    float range; // the displacement of white, m
    float *heights;
} Chart;

static void frame_chart(const Plots *plots, int most_side, Chart *chart) {
    int32_t low[2] = {INT32_MAX, INT32_MAX}, high[2] = {INT32_MIN, INT32_MIN};
    bool any = false;
    for (const Plot *plot = plots->list.items; plot < plots->list.items + plots->list.count; plot++)
        for (int k = 0; k < 2 && plot->is_changed; k++)
            any = true, low[k] = plot->at[k] < low[k] ? plot->at[k] : low[k],
            high[k] = plot->at[k] > high[k] ? plot->at[k] : high[k];
    if (!any)
        low[0] = low[1] = high[0] = high[1] = 0;
    int columns = PLOT_SIDE * (high[0] - low[0] + 3), rows = PLOT_SIDE * (high[1] - low[1] + 3);
    int stride = ((columns > rows ? columns : rows) + most_side - 1) / most_side;
    *chart = (Chart){PLOT_SIDE * (low[0] - 1), PLOT_SIDE * (high[1] + 2) - 1, (columns + stride - 1) / stride,
                     (rows + stride - 1) / stride, stride};
}

// Where several levels have changed, they add up.
static void draw_chart(const Plots *plots, Chart *chart) {
    for (size_t k = 0; k < plots->posts.count; k++) {
        const Plot *plot = &plots->list.items[k / PLOT_POSTS];
        int x = (PLOT_SIDE * plot->at[0] + (int)(k & 7) - chart->left) / chart->stride,
            y = (chart->top - PLOT_SIDE * plot->at[1] - (int)(k >> 3 & 7)) / chart->stride;
        if (plot->is_changed)
            chart->heights[(size_t)y * (size_t)chart->width + (size_t)x] +=
                (plots->posts.items[k].top - plots->posts.items[k].rest) / square((float)chart->stride);
    }
}

static float chart_height(const Chart *chart, int x, int y) {
    return x < 0 || y < 0 || x >= chart->width || y >= chart->height
               ? 0
               : chart->heights[(size_t)y * (size_t)chart->width + (size_t)x];
}

static bool describe(Context *ctx, const World *world, const Chart *chart, Bytes *text) {
    float cell = world->churn.plots.cell, texel = cell * (float)chart->stride;
    Vec3 first = vec3(cell * (float)chart->left, cell * (float)(chart->top + 1), churn_bounds(&world->churn).low.z);
    double corners[2][3];
    first.z = isfinite(first.z) && fabsf(first.z) < 1e20f ? first.z : 0;
    model_point_from_world(&world->model, first, corners[0]);
    model_point_from_world(&world->model, along3(first, vec3((float)chart->width, -(float)chart->height, 0), texel),
                           corners[1]);
    return bytes_print(ctx, text,
                       "{\n  \"top_left\": [%.9g, %.9g, %.9g],\n  \"bottom_right\": [%.9g, %.9g, %.9g],\n  "
                       "\"texel_m\": %.7g,\n  \"black_m\": %.7g,\n  \"white_m\": %.7g\n}\n",
                       corners[0][0], corners[0][1], corners[0][2], corners[1][0], corners[1][1], corners[1][2], texel,
                       -chart->range, chart->range);
}

bool churn_bake(Context *ctx, const World *world, int most_side, NormalStyle style, TrackMaps *maps) {
    const Plots *plots = &world->churn.plots;
    Pool pool = {ctx};
    Chart chart;
    Image normals = {0};
    frame_chart(plots, most_side, &chart);
    chart.range = maxf(2 * world_cover_depth(world), 1e-3f);
    size_t count = (size_t)chart.width * (size_t)chart.height;
    uint16_t *grey = POOL_NEW(&pool, uint16_t, count);
    chart.heights = POOL_NEW(&pool, float, count);
    bool ok = !pool.failed && image_create(ctx, &normals, "tracks", chart.width, chart.height);
    if (ok)
        draw_chart(plots, &chart);
    for (size_t t = 0; ok && t < count; t++) {
        int x = (int)(t % (size_t)chart.width), y = (int)(t / (size_t)chart.width);
        float north = chart_height(&chart, x, y + 1) - chart_height(&chart, x, y - 1);
        Vec3 normal = unit3(vec3(chart_height(&chart, x - 1, y) - chart_height(&chart, x + 1, y),
                                 style == NORMALS_GL ? north : -north, 2 * plots->cell * (float)chart.stride));
        for (int k = 0; k < 4; k++)
            normals.rgba[4 * t + (size_t)k] = (uint8_t)(127.5f * (k < 3 ? component(normal, k) : 1) + 128);
        grey[t] = (uint16_t)(32768 + 32767 * clampf(chart.heights[t] / chart.range, -1, 1));
    }
    ok = ok && picture_encode_png16(ctx, grey, chart.width, chart.height, &maps->displacement) &&
         picture_encode_png(ctx, &normals, &maps->normal) && describe(ctx, world, &chart, &maps->place);
    image_free(&normals);
    pool_free(&pool);
    return ok;
}
