// Where a camera sees an avalanche best: from down the valley, a little to one side, and as low as the ground allows.
#include <string.h>

#include "export/avalanche/parts.h"

static float visible_share(const Relief *relief, const Vec3 *points, Vec3 way, float reach) {
    enum { STOPS = 48 };
    float seen = 0;
    for (int k = 0; k < SLIDE_OUTLINE; k++) {
        bool clear = true;
        for (int stop = 2; clear && stop <= STOPS; stop++) {
            Vec3 at = along3(raised(points[k], 0.01f * reach), way, reach * (float)stop / STOPS);
            uint32_t cell = relief_cell_at(relief, plan(at));
            clear = cell == NO_INDEX || relief->ground[cell] < at.z;
        }
        seen += (float)clear / SLIDE_OUTLINE;
    }
    return seen;
}

// Degrees from the way down, and over the horizon; each in the order of merit.
typedef struct Choices {
    float sides[4], elevations[4];
} Choices;

static Vec3 choose_way(const Snowslide *slide, const Vec3 *points, const Choices *choices) {
    Vec3 foot = slide->trigger, top = foot, best = vec3(0, 0, 1), size = box_size(slide->region);
    for (int k = 0; k < SLIDE_OUTLINE; k++)
        foot = points[k].z < foot.z ? points[k] : foot, top = points[k].z > top.z ? points[k] : top;
    Vec3 fall = sub3(foot, top);
    float merit = -INFINITY, flatness = maxf(0.4f - atan2f(size.z, length2(plan(size))), 0);
    for (int k = 0; k < 16; k++) {
        float turn = atan2f(fall.y, fall.x) + choices->sides[k % 4] * (float)DEGREE;
        float rise = choices->elevations[k / 4] * (float)DEGREE + flatness;
        Vec3 way = vec3(cosf(turn) * cosf(rise), sinf(turn) * cosf(rise), sinf(rise));
        float own = visible_share(&slide->flow.relief, points, way, 2 * length3(size)) - 0.015f * (float)k;
        if (own > merit)
            merit = own, best = way;
    }
    return best;
}

// White on white shows only in light that skims the slope.
Stance avalanche_stance(const Snowslide *slide, bool whole, Vec3 points[SLIDE_OUTLINE]) {
    static const Choices cameras = {{28, -28, 8, -8}, {5, 13, 24, 40}}, suns = {{-78, 78, -60, 60}, {19, 26, 34, 45}};
    memcpy(points, slide->outline, sizeof slide->outline);
    if (!whole)
        avalanche_outline(&slide->flow, slide->trigger, points);
    Stance stance = {choose_way(slide, points, &cameras), choose_way(slide, points, &suns)};
    Vec3 centre = {0};
    for (int k = 0; k < SLIDE_OUTLINE; k++)
        centre = along3(centre, points[k], 1.0f / SLIDE_OUTLINE);
    // The cloud needs room over the flow and round it, and a small slab some of its slope.
    float room = maxf(0.2f * slide->cloud.cell * (float)slide->cloud.size[2], 0.02f * length3(box_size(slide->region)));
    for (int k = 0; k < SLIDE_OUTLINE; k++)
        points[k] = along3(points[k], unit3(sub3(points[k], centre)), room + slide->flow.scale);
    return stance;
}
