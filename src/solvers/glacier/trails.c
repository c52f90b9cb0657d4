// Rock that falls from the walls rides along the ice's edge as a lateral moraine, and where two edges meet it goes on
// as a medial one. What the firn has buried comes out again below the snow line. Amounts and widths are chosen by eye.
#include "solvers/glacier/trails.h"

#include "base/random.h"

enum { MOST_TRAILS = 30000, MOST_STRIDES = 1500 };

typedef struct Tracer {
    const Features *features;
    const Canvas *canvas;
    float *texels;
    float stride;
    const float *inward[2]; // the way from thin ice to thick, or NULL
} Tracer;

// Adds a line of this value times width, with a rounded section.
static void draw_stride(const Tracer *t, Vec2 from, Vec2 to, float radius, float amount) {
    radius = maxf(radius, 1.2f * canvas_texel(t->canvas, from));
    Stroke s = canvas_stroke(t->canvas, from, to, radius);
    float peak = amount * 15 / (16 * radius), per_radius = 1 / radius;
    for (int y = s.top; y < s.bottom; y++)
        for (int x = s.left; x < s.right; x++) {
            Vec2 offset = stroke_offset(t->canvas, &s, x, y);
            float value = peak * square(maxf(1 - square(offset.y * per_radius), 0));
            t->texels[(size_t)y * (size_t)t->canvas->x.count + (size_t)x] +=
                offset.x >= 0 && offset.x < s.length ? value : 0;
        }
}

// At the edge, debris keeps to the ice instead of leaving with what melts there.
static Vec2 way_at(const Tracer *t, Vec2 place) {
    Probe probe = features_probe(t->features, place);
    Vec2 way = unit2(feature_pair(t->features, FEATURE_VELOCITY_X, probe));
    if (!t->inward[0])
        return way;
    Vec2 inward = vec2(probe_plane(t->inward[0], probe), probe_plane(t->inward[1], probe));
    return add2(way, scale2(inward, maxf(-1.3f * dot2(way, inward), 0)));
}

// A midpoint step. False where the ice ends or stands still.
static bool stride_on(const Tracer *t, Vec2 *place, Vec2 *way) {
    Vec2 next = way_at(t, add2(*place, scale2(unit2(way_at(t, *place)), t->stride / 2)));
    bool goes_on = length2(next) > 0.35f && dot2(next, *way) >= 0;
    *way = unit2(next);
    *place = add2(*place, scale2(*way, t->stride));
    return goes_on && features_hold(t->features, *place) &&
           feature_at(t->features, FEATURE_THICKNESS, features_probe(t->features, *place)) > 1;
}

static void carry_debris(const Tracer *t, Vec2 place, float amount, uint64_t key) {
    const Features *f = t->features;
    float buried = maxf(feature_at(f, FEATURE_ABOVE_LINE, features_probe(f, place)), 0), run = 0;
    float side = random_normal_pair(key, 4).x, radius = lerpf(3, 9, random_unit(key, 5));
    Vec2 way = {0}, drawn = place;
    for (int k = 0; k < MOST_STRIDES && stride_on(t, &place, &way); k++) {
        float melted = -feature_at(f, FEATURE_ABOVE_LINE, features_probe(f, place));
        float shown = smoothstep(-30, 110, melted - 0.5f * buried) * (1 + maxf(melted, 0) / 900) / (1 + buried / 130);
        run += t->stride;
        float spread = minf(run / 20, 7 + 0.016f * clampf(melted, 0, 800));
        Vec2 next = add2(place, scale2(vec2(-way.y, way.x), side * spread));
        if (shown > 0)
            draw_stride(t, drawn, next, radius, amount * shown * smoothstep(0, 60, run));
        drawn = next;
    }
}

static float usual_stride(const Features *f) {
    return maxf(0.5f * minf(f->cell.x, f->cell.y), 12);
}

// Fills how much rock each cell of ice gets from bare walls, and the way inward.
static void find_sources(Context *ctx, const Features *f, float *supply, float *depth, float *const inward[2]) {
    float *const *p = f->planes;
    size_t cells = relief_cells(&f->grid);
    for (size_t i = 0; i < cells; i++) {
        depth[i] = minf(p[FEATURE_THICKNESS][i], 60);
        supply[i] = smoothstep(18, 4, depth[i]) *
                    smoothstep(0.15f, 0.7f, f->steepness * hypotf(p[FEATURE_SLOPE_X][i], p[FEATURE_SLOPE_Y][i]));
    }
    relief_blur(ctx, &f->grid, maxf(45, f->cell.x), supply);
    relief_blur(ctx, &f->grid, 30, depth);
    for (size_t i = 0; i < cells; i++) {
        Vec2 way = scale2(unit2(features_gradient(f, depth, i)), smoothstep(54, 36, depth[i]));
        inward[0][i] = way.x, inward[1][i] = way.y;
        supply[i] *= supply[i] > 0.02f ? smoothstep(10, 25, p[FEATURE_THICKNESS][i]) : 0;
    }
}

bool trails_draw_moraines(Context *ctx, const Features *f, const Canvas *canvas, float *layers) {
    const float area_per_trail = 500, usual_amount = 1; // m2 of full supply; m of width that a trail hides
    size_t cells = relief_cells(&f->grid);
    Pool pool = {ctx};
    float *supply = POOL_NEW(&pool, float, cells), *depth = POOL_NEW(&pool, float, cells);
    float *inward[2] = {POOL_NEW(&pool, float, cells), POOL_NEW(&pool, float, cells)};
    if (!pool.failed)
        find_sources(ctx, f, supply, depth, inward);
    Tracer tracer = {f, canvas, layers, usual_stride(f), {inward[0], inward[1]}};
    double per_cell = f->cell.x * f->cell.y / area_per_trail, wanted = 0;
    for (size_t i = 0; !pool.failed && i < cells; i++)
        wanted += supply[i] * per_cell;
    double thinning = fmax(wanted / MOST_TRAILS, 1);
    for (size_t i = 0; i < cells && f->ice->debris > 0 && context_running(ctx); i++) {
        uint64_t key = random_key(random_key(f->ice->seed, 41), i);
        for (int k = (int)(supply[i] * per_cell / thinning + random_unit(key, 0)); k > 0; k--) {
            uint64_t own = random_key(key, (uint64_t)k);
            float size = -logf(1 - 0.99f * random_unit(own, 3));
            carry_debris(&tracer, features_scatter(f, i, own), usual_amount * f->ice->debris * (float)thinning * size,
                         own);
        }
    }
    pool_free(&pool);
    return context_running(ctx);
}

void trails_draw_bands(Context *ctx, const Features *f, const Canvas *canvas, float *shades) {
    const float area_per_band = 2500, length = 900;
    Tracer tracer = {f, canvas, shades, usual_stride(f)};
    float chance = minf(f->cell.x * f->cell.y / area_per_band, 1);
    for (size_t i = 0; i < relief_cells(&f->grid) && context_running(ctx); i++) {
        uint64_t key = random_key(random_key(f->ice->seed, 42), i);
        if (random_unit(key, 0) > chance || f->planes[FEATURE_THICKNESS][i] < 10 ||
            f->planes[FEATURE_ABOVE_LINE][i] > 150)
            continue;
        Vec2 place = features_scatter(f, i, key), way = {0}, last = place;
        float radius = 2 * powf(9, square(random_unit(key, 3))),
              amount = 1.6f * sqrtf(radius) * random_normal_pair(key, 4).x;
        for (int k = 0; (float)k * tracer.stride < length && stride_on(&tracer, &place, &way); k++, last = place)
            draw_stride(&tracer, last, place, radius, amount * sinf(PI_F * ((float)k + 0.5f) * tracer.stride / length));
    }
}

// Water runs down the surface with some momentum, which takes it over small hollows. It shows once it has left the ice.
static void run_meltwater(const Tracer *t, Vec2 place, float amount, uint64_t key) {
    const Features *f = t->features;
    Vec2 way = {0}, drawn = place;
    float lowest = INFINITY;
    for (int k = 0, stalled = 0; k < MOST_STRIDES && stalled < 25 && features_hold(f, place); k++) {
        Probe probe = features_probe(f, place);
        Vec2 slope = feature_pair(f, FEATURE_SLOPE_X, probe);
        float height = feature_at(f, FEATURE_SURFACE, probe), gentle = smoothstep(0.3f, 0.1f, length2(slope));
        stalled = height < lowest ? 0 : stalled + 1, lowest = minf(lowest, height);
        way = unit2(sub2(way, scale2(slope, 0.5f / (length2(slope) + 0.08f))));
        place = add2(place, scale2(way, t->stride));
        // Each keeps to one of a few channels, which part and join on gentle ground.
        Vec3 where = at_height(scale2(place, 1.0f / 130), 3.3f * (float)(key % 5));
        Vec2 next =
            add2(place, scale2(vec2(noise3(f->ice->seed, where), noise3(f->ice->seed + 1, where)), 12 + 55 * gentle));
        if (feature_at(f, FEATURE_THICKNESS, probe) < 20 && k > 0) {
            draw_stride(t, drawn, next, 14 + 30 * gentle, 2.5f * amount * (0.3f + gentle));
            draw_stride(t, drawn, next, 2.5f, 5 * amount);
        }
        drawn = next;
    }
}

void trails_draw_outwash(Context *ctx, const Features *f, const Canvas *canvas, float *wash) {
    const float area_per_stream = 6000; // m2 of a tongue's thin end
    Tracer tracer = {f, canvas, wash, usual_stride(f)};
    float share = f->cell.x * f->cell.y / area_per_stream;
    for (size_t i = 0; i < relief_cells(&f->grid) && context_running(ctx); i++) {
        uint64_t key = random_key(random_key(f->ice->seed, 43), i);
        float thickness = f->planes[FEATURE_THICKNESS][i];
        if (thickness > 10 && thickness < 70 &&
            random_unit(key, 0) < share * smoothstep(-200, -900, f->planes[FEATURE_ABOVE_LINE][i]))
            run_meltwater(&tracer, features_scatter(f, i, key), maxf(share, 1) / 3, key);
    }
}
