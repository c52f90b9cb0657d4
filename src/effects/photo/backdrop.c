// Reading maps of depth and normals, and the snow that they let lie (Ohlsson and Seipel 2004).
#include <string.h>

#include "base/random.h"
#include "compute/parallel.h"
#include "effects/photo/parts.h"
#include "formats/picture.h"
#include "numerics/planes.h"

static bool name_for(Context *ctx, const char *pattern, size_t number, Bytes *name) {
    const char *mark = strstr(pattern, "##");
    int digits = mark ? (int)strspn(mark, "#") : 0;
    return mark ? bytes_print(ctx, name, "%.*s%0*zu%s", (int)(mark - pattern), pattern, digits, number, mark + digits)
                : bytes_print(ctx, name, "%s", pattern);
}

static bool read_map(Context *ctx, const char *path, const Image *picture, Image *map) {
    return picture_read(ctx, path, map) &&
           ((map->width == picture->width && map->height == picture->height) ||
            bad_input(ctx, "%s: has %d x %d pixels, and its picture %d x %d; make them alike", path, map->width,
                      map->height, picture->width, picture->height));
}

// A value of 0 is the sky.
static bool read_depths(Context *ctx, const PhotoSnowOptions *o, const Photograph *photograph, float **depths) {
    size_t count = (size_t)photograph->picture->width * (size_t)photograph->picture->height;
    Bytes path = {0};
    Image map = {0};
    GreyPicture grey = {0};
    bool ok = name_for(ctx, o->depth_map, photograph->number, &path) &&
              read_map(ctx, (char *)path.items, photograph->picture, &map),
         is_grey = true;
    for (size_t i = 0; ok && i < count; i++)
        is_grey &= map.rgba[4 * i] == map.rgba[4 * i + 1] && map.rgba[4 * i] == map.rgba[4 * i + 2];
    ok = ok && (!is_grey || picture_read_grey(ctx, (char *)path.items, &grey)) && (*depths = NEW(ctx, float, count));
    for (size_t i = 0; ok && i < count; i++) {
        const uint8_t *p = map.rgba + 4 * i;
        int value = !is_grey ? p[0] << 16 | p[1] << 8 | p[2] : grey.bit_depth > 8 ? grey.pixels[i][0] : p[0];
        (*depths)[i] = value ? (float)(value * o->depth_unit) : INFINITY;
    }
    float farthest = 0;
    for (size_t i = 0; ok && i < count; i++)
        farthest = isinf((*depths)[i]) ? farthest : maxf(farthest, (*depths)[i]);
    if (farthest > 0 && farthest < 1)
        context_warn(
            ctx,
            "--depth-map: nothing in it is farther than %.2g m, so it hides nearly all the snow; raise --depth-unit",
            farthest);
    free(grey.pixels);
    image_free(&map);
    ARRAY_FREE(&path);
    return ok;
}

typedef struct DepthView {
    const float *depths;
    int width, height;
    float focal;
} DepthView;

// Right, ahead and up from the camera.
static Vec3 point_at(const DepthView *v, int x, int y) {
    x = (int)clampf((float)x, 0, (float)v->width - 1), y = (int)clampf((float)y, 0, (float)v->height - 1);
    float depth = v->depths ? minf(v->depths[(size_t)y * (size_t)v->width + (size_t)x], 1e5f) : 10;
    return scale3(vec3(((float)x - (float)v->width / 2) / v->focal, 1, ((float)v->height / 2 - (float)y) / v->focal),
                  depth);
}

// Of the two ways to a neighbour, the one that stays on the same surface.
static Vec3 tangent_at(const DepthView *v, int x, int y, int dx, int dy) {
    Vec3 here = point_at(v, x, y), ahead = sub3(point_at(v, x + dx, y + dy), here),
         behind = sub3(here, point_at(v, x - dx, y - dy));
    return (fabsf(ahead.y) < fabsf(behind.y) && length3(ahead) > 0) || length3(behind) == 0 ? ahead : behind;
}

// A map of depths is rough, so this is taken over a few pixels.
static Vec3 normal_at(const DepthView *v, int x, int y) {
    return unit3(cross3(tangent_at(v, x, y, 2, 0), tangent_at(v, x, y, 0, -2)));
}

// The bottom of a picture is mostly level ground, unless that would make the camera look steeply up or down.
static float find_tilt(const DepthView *v) {
    enum { ACROSS = 32, DOWN = 8 };
    float tilts[ACROSS * DOWN];
    for (int k = 0; k < ACROSS * DOWN; k++) {
        Vec3 normal = normal_at(v, k % ACROSS * v->width / ACROSS, v->height - 1 - k / ACROSS * v->height / (4 * DOWN));
        tilts[k] = atan2f(-normal.y, normal.z);
    }
    float tilt = median_of(tilts, COUNT_OF(tilts));
    return tilt > -30 * DEGREE && tilt < 60 * DEGREE ? tilt : 0;
}

// How far the surface faces up, from -1 to 1.
static float upness_at(const DepthView *v, const Image *normals, Vec3 up, int x, int y) {
    size_t i = (size_t)y * (size_t)v->width + (size_t)x;
    if (v->depths && isinf(v->depths[i]))
        return 0;
    return normals->rgba ? (float)normals->rgba[4 * i + 2] / 127.5f - 1 : dot3(normal_at(v, x, y), up);
}

// Noise in the scene's own space, without the octaves that are finer than a pixel.
static float patches_at(const DepthView *v, uint64_t key, int x, int y) {
    Vec3 point = point_at(v, x, y);
    float sum = 0, weight = 1, frequency = 0.8f;
    for (uint64_t octave = 0; octave < 4; octave++, weight *= 0.6f, frequency *= 3.3f)
        sum += weight * saturate(0.3f * v->focal / (point.y * frequency) - 0.5f) *
               noise3(key + octave, scale3(point, frequency));
    return sum;
}

// What lying snow needs to know of each pixel.
typedef struct Lie {
    float *up, *grey;
    float *light;     // the grey of what faces up nearby
    float *roughness; // how much `up` varies nearby
    float usual;      // the grey of all that faces up
} Lie;

static bool survey(Canvas *c, const DepthView *v, const Image *normals, float tilt, const Image *picture, Lie *lie) {
    float *weight = plane_new(c), *smooth = plane_new(c);
    *lie = (Lie){plane_new(c), plane_new(c), plane_new(c), plane_new(c)};
    if (c->pool.failed)
        return false;
    Vec3 zenith = vec3(0, -sinf(tilt), cosf(tilt));
    PARALLEL_FOR(c->ctx, 16)
    for (int y = 0; y < c->height; y++)
        for (int x = 0; x < c->width; x++) {
            size_t i = pixel_at(c, x, y);
            lie->up[i] = maxf(upness_at(v, normals, zenith, x, y), 0);
            lie->grey[i] = grey_of(colour_of_bytes(picture->rgba + 4 * i)) + 0.02f;
            weight[i] = smoothstep(0.2f, 0.6f, lie->up[i]) + 1e-3f, lie->light[i] = weight[i] * lie->grey[i];
        }
    double sums[2] = {0, 0};
    for (size_t i = 0; i < c->count; i++)
        sums[0] += lie->light[i], sums[1] += weight[i];
    lie->usual = (float)(sums[0] / sums[1]);
    int radius = c->height / 150 + 1;
    if (!plane_mean(c, lie->light, radius, lie->light) || !plane_mean(c, weight, radius, weight) ||
        !plane_mean(c, lie->up, 1, smooth))
        return false;
    for (size_t i = 0; i < c->count; i++) { // snow bridges fine cracks
        lie->light[i] /= weight[i], lie->roughness[i] = fabsf(lie->up[i] - smooth[i]);
        lie->up[i] = lerpf(lie->up[i], smooth[i], smooth[i] > maxf(lie->up[i], 0.4f) ? 0.9f : 0.3f);
    }
    return plane_mean(c, lie->roughness, 2 * radius, lie->roughness);
}

// Snow hides a surface's own pattern, and keeps its broad shadows. What is both dark and rough, as the inside of a tree
// is, counts as sheltered.
static void settle(const Canvas *c, const DepthView *v, const Lie *lie, float amount, uint64_t key, Backdrop *b) {
    PARALLEL_FOR(c->ctx, 16)
    for (int y = 0; y < c->height; y++)
        for (int x = 0; x < c->width; x++) {
            size_t i = pixel_at(c, x, y), at = (size_t)y * b->stride + (size_t)x;
            float up = lie->up[i], detail = clampf(lie->grey[i] / lie->light[i] - 1, -0.6f, 0.6f),
                  patches = up > 0.1f ? patches_at(v, key, x, y) : 0;
            float shelter =
                smoothstep(0.005f, 0.03f, lie->roughness[i]) * smoothstep(0.85f, 0.35f, lie->grey[i] / lie->usual);
            float depth = up - lerpf(1.25f, 0.45f, amount) + lerpf(0.45f, 0.1f, amount) * patches - 0.55f * shelter;
            b->settled[at] = smoothstep(-0.15f, 0.15f, depth) * smoothstep(0.1f, 0.3f, up);
            b->shades[at] = lerpf(0.4f, 1.05f, smoothstep(0, 1.2f, lie->light[i] / lie->usual)) * (0.4f + 0.6f * up) *
                            (1 + 0.1f * patches + 0.15f * detail);
        }
}

static bool lay_snow(Canvas *c, const PhotoSnowOptions *o, const DepthView *v, const Image *normals,
                     const Photograph *p, Backdrop *b) {
    Lie lie;
    size_t count = b->stride * (size_t)c->height;
    if (p->is_first)
        b->tilt = isnan(o->tilt) ? find_tilt(v) : (float)(o->tilt * DEGREE);
    if (!(b->settled = NEW(c->ctx, float, count)) || !(b->shades = NEW(c->ctx, float, count)) ||
        !survey(c, v, normals, b->tilt, p->picture, &lie))
        return false;
    settle(c, v, &lie, (float)o->settled, p->key, b);
    return true;
}

static bool keep_depths(const Canvas *c, const PhotoSnowOptions *o, const float *depths, Backdrop *b) {
    size_t count = b->stride * (size_t)c->height;
    if (!(b->depths = NEW(c->ctx, float, count)) || !(b->clearness = NEW(c->ctx, float, count)))
        return false;
    PARALLEL_FOR(c->ctx, 4096)
    for (size_t i = 0; i < count; i++) {
        b->depths[i] = depths[pixel_at(c, (int)(i % b->stride), (int)(i / b->stride))];
        b->clearness[i] = clearness_at(o, b->depths[i]);
    }
    return true;
}

bool backdrop_read(Context *ctx, const PhotoSnowOptions *o, const Photograph *photograph, float focal,
                   Backdrop *backdrop) {
    const Image *picture = photograph->picture;
    Canvas c = canvas_of(ctx, picture->width, picture->height);
    Bytes path = {0};
    Image normals = {0};
    float *depths = NULL;
    backdrop_free(backdrop);
    bool ok = (!o->depth_map || (read_depths(ctx, o, photograph, &depths) && keep_depths(&c, o, depths, backdrop))) &&
              (!o->normal_map || (name_for(ctx, o->normal_map, photograph->number, &path) &&
                                  read_map(ctx, (char *)path.items, picture, &normals))) &&
              (o->settled == 0 ||
               lay_snow(&c, o, &(DepthView){depths, c.width, c.height, focal}, &normals, photograph, backdrop));
    free(depths);
    pool_free(&c.pool);
    image_free(&normals);
    ARRAY_FREE(&path);
    return ok;
}

void backdrop_free(Backdrop *backdrop) {
    free(backdrop->depths);
    free(backdrop->clearness);
    free(backdrop->settled);
    free(backdrop->shades);
    *backdrop = (Backdrop){backdrop->stride, backdrop->tilt};
}
