// The colour and the small relief of firn, ice, debris and the ground round them. All of it is chosen by eye.
#include "base/random.h"
#include "export/glacier/parts.h"
#include "export/snow_look.h"

static const Vec3 OLD_FIRN = {0.62f, 0.62f, 0.6f}, WHITE_ICE = {0.5f, 0.57f, 0.61f}, BLUE_ICE = {0.25f, 0.34f, 0.4f},
                  DIRTY_ICE = {0.15f, 0.155f, 0.155f}, BROKEN_ICE = {0.6f, 0.72f, 0.78f},
                  CREVASSE_LIP = {0.2f, 0.42f, 0.54f}, CREVASSE_DEPTHS = {0.02f, 0.08f, 0.14f},
                  DARK_DEBRIS = {0.06f, 0.056f, 0.054f}, PALE_DEBRIS = {0.13f, 0.115f, 0.1f},
                  TILL = {0.17f, 0.16f, 0.145f}, SCREE = {0.135f, 0.125f, 0.115f}, ROCK = {0.075f, 0.07f, 0.068f};

// Each octave of one channel of the noise, times its own weight.
static float mix_noise(const Texel *t, int channel, float broad, float middling, float fine, float finest) {
    return broad * t->broad.v[channel] + middling * t->middling.v[channel] + fine * t->fine.v[channel] +
           finest * t->finest.v[channel];
}

static Vec2 slope_of(const Texel *t) {
    return vec2(t->is[FEATURE_SLOPE_X], t->is[FEATURE_SLOPE_Y]);
}

typedef struct Serac {
    float height, gap; // the second is 1 between blocks, and 0 on them
} Serac;

// Blocks are the cells round scattered points, each raised and tilted in its own way.
static Serac serac_at(const Texel *t) {
    const float side = 24;
    Vec2 at = scale2(add2(t->place, vec2(2.5f * t->fine.v[0], 2.5f * t->fine.v[1])), 1 / side), offset = {0};
    Vec2 downhill = unit2(slope_of(t));
    float nearest = INFINITY, second = INFINITY;
    uint64_t own = 0;
    for (int k = 0; k < 9; k++) {
        int column = (int)floorf(at.x) + k % 3 - 1, row = (int)floorf(at.y) + k / 3 - 1;
        uint64_t key = random_key(random_key(t->seed, (uint64_t)column), (uint64_t)row);
        Vec2 to = sub2(at, vec2((float)column + random_unit(key, 0), (float)row + random_unit(key, 1)));
        float distance = sqrtf(dot2(to, to) + 2 * square(dot2(to, downhill))); // they are longest across the fall
        second = minf(second, maxf(distance, nearest));
        if (distance < nearest)
            nearest = distance, own = key, offset = scale2(to, side);
    }
    Vec2 tilt =
        sub2(vec2(0.7f * random_unit(own, 3) - 0.35f, 0.7f * random_unit(own, 4) - 0.35f), scale2(slope_of(t), 0.8f));
    return (Serac){9 * (random_unit(own, 2) - 0.4f) + dot2(tilt, offset),
                   smoothstep(0.12f + t->size / side, 0, second - nearest)};
}

// One wave a year, which travels with the ice. It fades where the waves are too close to show.
static float ogive_at(const Texel *t, double years) {
    float wavelength = hypotf(t->is[FEATURE_VELOCITY_X], t->is[FEATURE_VELOCITY_Y]);
    float phase = t->is[FEATURE_AGE] - (float)fmod(years, 1) + mix_noise(t, 1, 0.05f, 0.04f, 0.025f, 0);
    return t->is[FEATURE_OGIVES] * smoothstep(3 * t->size, 8 * t->size, wavelength) * smoothstep(15, 45, wavelength) *
           sinf(2 * PI_F * phase);
}

static Shade shade_bare_ice(const Portrait *p, const Texel *t) {
    float melted = maxf(-t->is[FEATURE_ABOVE_LINE], 0), icefall = t->is[FEATURE_ICEFALL];
    float ogive = t->is[FEATURE_OGIVES] > 0 ? ogive_at(t, p->features.ice->years) : 0;
    Vec3 colour = lerp3(BLUE_ICE, WHITE_ICE,
                        saturate(0.55f + 0.22f * t->band + 0.3f * ogive + mix_noise(t, 0, 0.08f, 0.06f, 0.08f, 0.1f)));
    // Dust gathers down the tongue, and most on its thin, steep end.
    float snout = smoothstep(70, 15, t->is[FEATURE_THICKNESS]) * smoothstep(150, 600, melted);
    float dirt = 0.3f * smoothstep(100, 1100, melted) + 0.5f * snout + 0.25f * maxf(-ogive, 0) - 0.08f * t->band;
    colour =
        lerp3(colour, DIRTY_ICE,
              saturate(dirt * minf(p->features.ice->debris, 1.5f) * (1 + mix_noise(t, 2, 0.1f, 0.1f, 0.15f, 0.2f))));
    return (Shade){lerp3(colour, BROKEN_ICE, 0.8f * icefall),
                   .detail = 2.2f * ogive * smoothstep(14, 2, t->is[FEATURE_AGE]) + 0.25f * t->band +
                             mix_noise(t, 3, 0, 0.4f, 0.28f, 0.16f)};
}

static void add_debris(const Texel *t, float bare, Shade *shade) {
    float layers =
        t->debris * bare * (1 - 0.8f * t->is[FEATURE_ICEFALL]) * expf(mix_noise(t, 1, 0, 0.12f, 0.2f, 0.25f));
    float cover = 1 - expf(-layers * (0.45f + layers));
    Vec3 stones =
        lerp3(DARK_DEBRIS, PALE_DEBRIS, saturate(0.45f + 0.2f * t->band + mix_noise(t, 3, 0.12f, 0.08f, 0.12f, 0.2f)));
    shade->colour = lerp3(shade->colour, stones, cover);
    // Debris shades the ice under it, which is left standing as a ridge.
    shade->detail += 6 * (1 - expf(-0.3f * t->debris * bare)) + cover * mix_noise(t, 0, 0, 0.8f, 0.6f, 0.3f);
    shade->height = cover;
}

static void add_breaks(const Texel *t, float buried, Shade *shade) {
    float broken =
              smoothstep(0.25f, 0.8f, t->is[FEATURE_ICEFALL] + 0.12f * t->middling.v[2]) * smoothstep(16, 6, t->size),
          crack = t->crack;
    if (broken > 0) {
        Serac serac = serac_at(t);
        shade->detail += broken * serac.height;
        crack = maxf(crack, 6 * broken * serac.gap);
    }
    crack *= 1 - 0.7f * buried;
    shade->detail -= crack;
    Vec3 within = lerp3(CREVASSE_LIP, CREVASSE_DEPTHS, smoothstep(2, 14, crack));
    shade->colour =
        lerp3(shade->colour, lerp3(within, scale3(DARK_DEBRIS, 0.7f), 0.7f * buried), smoothstep(0.3f, 6, crack));
}

static Shade shade_glacier(const Portrait *p, const Texel *t) {
    float above = t->is[FEATURE_ABOVE_LINE] + 7 * t->band + 150 * t->is[FEATURE_HOLLOW] + mix_noise(t, 2, 16, 9, 4, 2);
    float firn = smoothstep(-62, -48, above),
          snow = maxf(smoothstep(-16, -6, above), smoothstep(0.01f, 0.15f, t->lying));
    Shade shade = firn < 1 ? shade_bare_ice(p, t) : (Shade){0};
    shade.colour =
        lerp3(shade.colour, scale3(OLD_FIRN, 1 + 0.05f * t->band + mix_noise(t, 0, 0, 0.03f, 0.03f, 0.02f)), firn);
    shade.detail = lerpf(shade.detail, mix_noise(t, 3, 1.2f, 0.3f, 0.05f, 0), firn);
    add_debris(t, 1 - firn, &shade);
    shade.colour = lerp3(shade.colour, snow_colour(), snow);
    add_breaks(t, shade.height, &shade);
    return shade;
}

// Snow outlasts the summer in gullies and on gentle ground, and less and less below the line.
static Shade shade_ground(const Portrait *p, const Texel *t, float ridge) {
    float above = t->is[FEATURE_ABOVE_LINE], slope = length2(slope_of(t)),
          hollow = clampf(t->is[FEATURE_HOLLOW], -0.6f, 0.6f);
    float holding = lerpf(0.62f, 0.95f, smoothstep(-100, 600, above)) + 0.75f * hollow +
                    0.03f * minf(t->is[FEATURE_THICKNESS], 12) - slope;
    bool snowy = holding + mix_noise(t, 0, 0.03f, 0.07f, 0.09f, 0.07f) > 0 &&
                 above + 420 * hollow + mix_noise(t, 2, 40, 35, 18, 8) > -20;
    bool scoured = t->is[FEATURE_EXTENT] + mix_noise(t, 1, 0.012f, 0.015f, 0.015f, 0.012f) > 0.07f;
    bool barren = p->paints_rock && above + 350 * slope + mix_noise(t, 1, 45, 45, 55, 60) > -250;
    float craggy = smoothstep(0.55f, 0.9f, slope - 0.5f * hollow + mix_noise(t, 3, 0.05f, 0.06f, 0.05f, 0.03f));
    Vec3 loose = lerp3(SCREE, TILL, smoothstep(0.05f, 0.4f, t->is[FEATURE_EXTENT]) * smoothstep(0, -200, above));
    Vec3 colour = scale3(lerp3(loose, ROCK, craggy), 1 + mix_noise(t, 2, 0.06f, 0.07f, 0.1f, 0.12f));
    float rough = mix_noise(t, 0, 0, -2.5f, -1.3f, -0.45f) * lerpf(0.3f, 1, craggy);
    return (Shade){snowy ? snow_colour() : colour, .detail = ridge + (snowy ? 0.3f : 1) * rough,
                   .hides_ground = (snowy || scoured || barren) && t->lying < 0.02f};
}

// A moraine stands along the greatest outline that the ice has had below the snow line.
static float ridge_height(const Portrait *p, const Texel *t) {
    float crest = (t->is[FEATURE_EXTENT] - 0.3f + 0.02f * t->middling.v[0]) / 0.26f;
    return 11 * minf(p->features.ice->debris, 2) * maxf(1 - fabsf(crest), 0) *
           smoothstep(-150, -500, t->is[FEATURE_ABOVE_LINE]) * (1 + 0.2f * t->broad.v[3]);
}

Shade shade_texel(const Portrait *p, const Texel *t) {
    float ground = isnan(t->ground) ? t->is[FEATURE_SURFACE] : t->ground, thickness = t->is[FEATURE_THICKNESS];
    float ridge = ridge_height(p, t), sunk = p->sunk * (1 + mix_noise(t, 3, 0, 0.25f, 0.2f, 0.1f));
    // Thin ice dips under the ground, which draws its outline.
    float ice = minf(t->is[FEATURE_SURFACE], ground + 1.6f * thickness) - sunk * smoothstep(6 * p->sunk, 0, thickness);
    float icy = smoothstep(0, 0.6f * p->sunk, minf(ice - ground - 0.8f * ridge, thickness - 1.5f * p->sunk));
    Shade rock = icy < 1 ? shade_ground(p, t, ridge) : (Shade){0}, glacier = icy > 0 ? shade_glacier(p, t) : (Shade){0};
    rock.colour = lerp3(rock.colour, snow_colour(), smoothstep(0.01f, 0.15f, t->lying));
    return (Shade){lerp3(rock.colour, glacier.colour, icy), maxf(ice + icy * glacier.detail, ground + ridge - p->sunk),
                   lerpf(rock.detail, glacier.detail, icy), rock.hides_ground || icy > 0};
}
