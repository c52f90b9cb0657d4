// Each crevasse is traced at right angles to the stretching, and keeps its neighbours at a distance.
//
// Sizes are chosen by eye. Where texels are too coarse for them, crevasses are drawn fewer, wider and fainter.
#include "base/random.h"
#include "export/glacier/parts.h"

enum { MOST_STRIDES = 14 }; // to either side

typedef struct Crevasse {
    Vec2 points[2 * MOST_STRIDES + 1];
    int first, last;
    float half_width, depth, clearance;
} Crevasse;

typedef struct Cracker {
    Icescape *scape;
    bool *taken; // texels that are too near a crevasse for another
} Cracker;

static bool is_taken(const Cracker *c, Vec2 place) {
    const Canvas *canvas = &c->scape->canvas;
    Stroke s = canvas_stroke(canvas, place, place, 0);
    return s.left == canvas->x.count || s.top == canvas->y.count ||
           c->taken[(size_t)s.top * (size_t)canvas->x.count + (size_t)s.left];
}

static Vec2 way_across_stretch(const Features *f, Probe probe, float turn) {
    Vec2 stretch = feature_pair(f, FEATURE_STRETCH_X, probe);
    float angle = 0.5f * atan2f(stretch.y, stretch.x) + turn;
    return vec2(-sinf(angle), cosf(angle));
}

// Returns how many strides it has gone.
static int trace(const Cracker *c, Vec2 *points, int side, int most, float stride, float wander, uint64_t key) {
    const Features *f = &c->scape->features;
    Vec2 last = scale2(way_across_stretch(f, features_probe(f, *points), 0), (float)side);
    for (int k = 0; k < most; k++, points += side) {
        Probe probe = features_probe(f, *points);
        Vec2 way = way_across_stretch(f, probe, wander * (random_unit(key, 20 + 2 * (uint64_t)k + (side > 0)) - 0.5f));
        last = unit2(add2(last, scale2(way, dot2(way, last) < 0 ? -1 : 1)));
        Vec2 next = add2(*points, scale2(last, stride));
        if (!features_hold(f, next) || feature_at(f, FEATURE_CREVASSES, probe) < 0.03f || is_taken(c, next))
            return k;
        points[side] = next;
    }
    return most;
}

// It is widest in the middle, with steep walls.
static void draw(const Cracker *c, const Crevasse *crevasse) {
    const Canvas *canvas = &c->scape->canvas;
    for (int k = crevasse->first; k < crevasse->last; k++) {
        Stroke s = canvas_stroke(canvas, crevasse->points[k], crevasse->points[k + 1], crevasse->clearance);
        float blur = 0.6f * canvas_texel(canvas, s.from);
        for (int y = s.top; y < s.bottom; y++)
            for (int x = s.left; x < s.right; x++) {
                size_t i = (size_t)y * (size_t)canvas->x.count + (size_t)x;
                Vec2 offset = stroke_offset(canvas, &s, x, y);
                float along = clampf(offset.x, 0, s.length), distance = length2(vec2(offset.x - along, offset.y));
                float share =
                    ((float)(k - crevasse->first) + along / s.length) / (float)(crevasse->last - crevasse->first);
                float gape = 4 * share * (1 - share), half = crevasse->half_width * gape;
                float depth = crevasse->depth * minf(1.8f * half / (half + blur), 1) * sqrtf(gape) *
                              smoothstep(half + blur, 0.3f * half, distance);
                c->scape->cracks[i] = maxf(c->scape->cracks[i], depth);
                c->taken[i] |= distance < crevasse->clearance * (0.4f + 0.6f * gape);
            }
    }
}

static void try_crevasse(const Cracker *c, Vec2 place, uint64_t key) {
    const Features *f = &c->scape->features;
    Probe probe = features_probe(f, place);
    float strength = feature_at(f, FEATURE_CREVASSES, probe), icefall = feature_at(f, FEATURE_ICEFALL, probe);
    float firn = smoothstep(-40, 120, feature_at(f, FEATURE_ABOVE_LINE, probe)) * (1 - 0.7f * icefall);
    // Snow bridges most of those in the firn, and the rest gape wide.
    if (random_unit(key, 3) > square(strength) * lerpf(1, 0.08f, firn) || is_taken(c, place))
        return;
    float scale = maxf(canvas_texel(&c->scape->canvas, place) / 4, 1), size = square(random_unit(key, 4));
    Crevasse crevasse = {.half_width = cbrtf(scale) * lerpf(1.3f, 4.2f, size) *
                                       (0.5f + 0.5f * strength + 0.9f * firn + 0.7f * icefall)};
    crevasse.depth = minf((5 + 3 * crevasse.half_width) / sqrtf(scale), 0.7f * feature_at(f, FEATURE_THICKNESS, probe));
    crevasse.clearance = 1.5f * crevasse.half_width + scale * (lerpf(8, 13, random_unit(key, 5)) + 14 * firn);
    int strides = (int)lerpf(3, MOST_STRIDES, (0.5f * size + 0.5f * random_unit(key, 6)) * (1 - 0.4f * icefall));
    Vec2 *middle = &crevasse.points[MOST_STRIDES];
    *middle = place;
    crevasse.first = MOST_STRIDES - trace(c, middle, -1, strides, 11 * sqrtf(scale), 0.5f + icefall, key);
    crevasse.last = MOST_STRIDES + trace(c, middle, 1, strides, 11 * sqrtf(scale), 0.5f + icefall, key);
    if (crevasse.last - crevasse.first >= 3)
        draw(c, &crevasse);
}

// Each round tries every cell once, so that no side of a field is filled first.
bool icescape_draw_crevasses(Context *ctx, Icescape *scape) {
    const float area_per_try = 420; // m2
    const Features *f = &scape->features;
    Cracker cracker = {scape, NEW(ctx, bool, canvas_texels(&scape->canvas))};
    float tries = minf(f->cell.x * f->cell.y / area_per_try, 40);
    for (int round = 0; (float)round < tries; round++)
        for (size_t i = 0; i < relief_cells(&f->grid) && context_running(ctx); i++) {
            uint64_t key = random_key(random_key(f->ice->seed, 50 + (uint64_t)round), i);
            if (f->planes[FEATURE_CREVASSES][i] > 0 && random_unit(key, 0) < tries - (float)round)
                try_crevasse(&cracker, features_scatter(f, i, key), key);
        }
    free(cracker.taken);
    return context_running(ctx);
}
