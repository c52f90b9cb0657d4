// Horizon maps. Each line across the relief keeps the convex hull of the ground behind it, so a bearing costs one pass.
#include "solvers/upland/parts.h"

Lines lines_toward(const Relief *relief, Vec2 way) {
    Vec2 cells = vec2(dot2(way, relief->across) / dot2(relief->across, relief->across),
                      dot2(way, relief->down) / dot2(relief->down, relief->down));
    bool by_rows = fabsf(cells.y) > fabsf(cells.x);
    float major = by_rows ? cells.y : cells.x;
    Lines lines = {.length = by_rows ? relief->height : relief->width,
                   .breadth = by_rows ? relief->width : relief->height,
                   .lean = (by_rows ? cells.x : cells.y) / fabsf(major),
                   .along = by_rows ? relief->width : 1,
                   .across = by_rows ? 1 : relief->width,
                   .step = 1 / fabsf(major)};
    if (major < 0)
        lines.start = (lines.length - 1) * lines.along, lines.along = -lines.along;
    int drift = lines_shift(&lines, lines.length - 1);
    lines.first = drift > 0 ? -drift : 0;
    lines.count = lines.breadth + abs(drift);
    lines.width = relief_cell_area(relief) / lines.step;
    return lines;
}

// A line passes up to half a cell from a centre, and on a slope that alone would make a horizon.
static float height_on_line(const Lines *lines, const float *heights, ptrdiff_t cell, int across, float aside) {
    int beside = across + (aside > 0 ? 1 : -1);
    float other = beside >= 0 && beside < lines->breadth ? heights[cell + (beside - across) * lines->across] : NAN;
    return isnan(other) ? heights[cell] : lerpf(heights[cell], other, fabsf(aside));
}

static void trace_line(Upland *upland, const float *skyline, const Lines *lines, int line, int bearing, Vec2 *hull) {
    int top = 0;
    for (int step = 0; step < lines->length; step++) {
        int shift = lines_shift(lines, step);
        ptrdiff_t cell = lines_cell(lines, line + shift, step);
        if (cell < 0 || isnan(skyline[cell]))
            continue;
        float aside = lines->lean * (float)step - (float)(shift - lines->first);
        Vec2 here = vec2((float)step * lines->step, height_on_line(lines, skyline, cell, line + shift, aside));
        while (top > 1 && cross2(sub2(hull[top - 1], here), sub2(hull[top - 2], here)) <= 0)
            top--;
        float sine = top ? unit2(sub2(hull[top - 1], here)).y : 0;
        upland->lies[cell / PACK_LANES].horizon[bearing][cell % PACK_LANES] = (uint8_t)(255 * saturate(sine) + 0.5f);
        hull[top++] = here;
    }
}

static Vec2 way_of(int bearing) {
    float angle = 2 * PI_F * (float)bearing / HORIZON_BEARINGS;
    return vec2(cosf(angle), sinf(angle));
}

// The view factor of the sky from a slope under its horizons (Dozier and Frew 1990).
static void find_sky(Context *ctx, Upland *upland) {
    float level[256], tilted[256];
    Vec2 ways[HORIZON_BEARINGS];
    for (int h = 0; h < 256; h++) {
        float sine = (float)h / 255;
        level[h] = 1 - square(sine), tilted[h] = acosf(sine) - sine * sqrtf(level[h]);
    }
    for (int k = 0; k < HORIZON_BEARINGS; k++)
        ways[k] = way_of(k);
    PARALLEL_FOR(ctx, 64)
    for (size_t b = 0; b < snowpack_block_count(upland->thaw.pack); b++) {
        LieBlock *lie = &upland->lies[b];
        for (int i = 0; i < PACK_LANES; i++) {
            float sum = 0;
            for (int k = 0; k < HORIZON_BEARINGS; k++)
                sum += lie->normal[2][i] * level[lie->horizon[k][i]] +
                       dot2(ways[k], vec2(lie->normal[0][i], lie->normal[1][i])) * tilted[lie->horizon[k][i]];
            lie->sky[i] = clampf(sum / HORIZON_BEARINGS, 0.05f, 1);
        }
    }
}

bool horizons_find(Context *ctx, Upland *upland, const float *skyline) {
    for (int bearing = 0; bearing < HORIZON_BEARINGS; bearing++) {
        if (!context_progress(ctx, "finding horizons", (double)bearing / HORIZON_BEARINGS))
            return false;
        Lines lines = lines_toward(&upland->relief, scale2(way_of(bearing), -1));
        PARALLEL_FOR(ctx, 1)
        for (int first = 0; first < lines.count; first += 4 * BUNDLE_LINES) {
            Vec2 *hull = NEW(ctx, Vec2, (size_t)lines.length);
            for (int line = first; hull && line < lines.count && line < first + 4 * BUNDLE_LINES; line++)
                trace_line(upland, skyline, &lines, line, bearing, hull);
            free(hull);
        }
    }
    find_sky(ctx, upland);
    return context_running(ctx);
}
