// Relief between a terrain's cells: gullies that branch down the fall line, crags, and beds of rock. All is chosen by
// eye.
#include "export/land/parts.h"

#define EACH(i)                                                                                                        \
    VECTOR_LOOP                                                                                                        \
    for (int i = 0; i < CRAG_LANES; i++) // NOLINT(bugprone-macro-parentheses)

// These stand in for noise3 and the library, which do not vectorise.
static inline int below(float x) {
    int whole = (int)x;
    return whole - ((float)whole > x);
}

static inline float lattice(int x, int y, uint32_t salt) { // from 0 to 1
    uint32_t h = ((uint32_t)x * 0x9e3779b1u ^ (uint32_t)y * 0x85ebca77u) + salt * 0xc2b2ae3du;
    h = (h ^ h >> 15) * 0x2c1b3c6du;
    return (float)(int)(((h ^ h >> 13) * 0x297a2d39u) >> 8) * 0x1p-24f;
}

static inline float sine_of_turns(float turns) {
    float t = 2 * (turns - (float)below(turns + 0.5f));
    return 4 * t * (1 - fabsf(t));
}

static inline float value_noise(float x, float y, uint32_t salt) { // from -1 to 1
    int column = below(x), row = below(y);
    float u = smoothstep(0, 1, x - (float)column), v = smoothstep(0, 1, y - (float)row);
    return 2 * lerpf(lerpf(lattice(column, row, salt), lattice(column + 1, row, salt), u),
                     lerpf(lattice(column, row + 1, salt), lattice(column + 1, row + 1, salt), u), v) -
           1;
}

// Noise in the plan alone would be drawn out into streaks down a cliff.
static inline float solid_noise(float x, float y, float z, uint32_t salt) {
    int level = below(z);
    uint32_t own = salt + 512 * (uint32_t)level;
    return 1.2f * lerpf(value_noise(x, y, own), value_noise(x, y, own + 512), smoothstep(0, 1, z - (float)level));
}

static inline Vec2 corner_wave(float x, float y, int column, int row, Vec2 way, uint32_t salt) {
    float turns = dot2(vec2(x - (float)column, y - (float)row), way) + lattice(column, row, salt);
    return vec2(sine_of_turns(turns + 0.25f), sine_of_turns(turns));
}

// The cosine and sine of waves that run one way. Each point of a lattice starts its own, and they blend.
static inline Vec2 stripes(float x, float y, Vec2 way, uint32_t salt) {
    int column = below(x), row = below(y);
    float u = smoothstep(0, 1, x - (float)column), v = smoothstep(0, 1, y - (float)row);
    Vec2 sum = lerp2(
        lerp2(corner_wave(x, y, column, row, way, salt), corner_wave(x, y, column + 1, row, way, salt), u),
        lerp2(corner_wave(x, y, column, row + 1, way, salt), corner_wave(x, y, column + 1, row + 1, way, salt), u), v);
    return scale2(sum, 1 / maxf(length2(sum), 0.6f));
}

static inline float shown(float wavelength, float footprint) {
    return smoothstep(1.6f, 3, wavelength / footprint);
}

typedef struct Octave {
    float wavelength, weight;
    Vec2 turn; // the cosine and sine by which its lattice is turned
    uint32_t salt;
} Octave;

// Each octave runs down the slope that the longer ones have left, which makes the gullies branch.
static void add_octave(Crags *restrict c, Octave o, const float *restrict rugged, float *restrict east,
                       float *restrict north) {
    float inverse = 1 / o.wavelength, snowy = smoothstep(3, 60, o.wavelength), broad = o.salt < 3 ? 1 : 0;
    EACH(i) {
        float x = (o.turn.x * c->x[i] - o.turn.y * c->y[i]) * inverse,
              y = (o.turn.y * c->x[i] + o.turn.x * c->y[i]) * inverse;
        float slope = sqrtf(square(east[i]) + square(north[i])) + 1e-4f, seen = shown(o.wavelength, c->footprint[i]);
        Vec2 level = vec2(-north[i] / slope, east[i] / slope);
        Vec2 way = vec2(o.turn.x * level.x - o.turn.y * level.y, o.turn.y * level.x + o.turn.x * level.y);
        float lumps = solid_noise(1.1f * x + 0.3f, 1.1f * y, 0.8f * c->z[i] * inverse + 0.3f * x, o.salt + 100);
        Vec2 wave = stripes(0.6f * x, 0.6f * y, scale2(way, 1 / 0.6f), o.salt);
        float fluted = smoothstep(0.05f, 0.35f, slope) * lerpf(0.35f, 1, snowy) * (0.75f + 0.5f * lumps);
        float rib = fluted * (0.85f - 1.3f * sqrtf(maxf(1.02f - wave.x, 0)) + 0.35f);
        float crag = lerpf(lumps, 0.8f - 2 * fabsf(lumps), 0.6f * rugged[i]);
        float height =
            seen * rugged[i] * c->strength * o.wavelength * (0.085f * rib + lerpf(0.13f, 0.07f, snowy) * crag);
        float bend = -0.5f * seen * rugged[i] * fluted * wave.y;
        c->rock[i] += height, c->snow[i] += height * snowy * 0.7f;
        east[i] += bend * level.x, north[i] += bend * level.y;
        c->rib[i] += seen * o.weight * (lerpf(0.45f, 1, rugged[i]) * rib + 0.8f * crag);
        c->mottle[i] += 0.8f * broad * seen * lumps,
            c->grain[i] += 0.6f * (1 - broad) * seen * (lumps + 1.3f * rugged[i] * (crag - 0.1f + 0.6f * rib));
    }
}

// Beds dip gently, and stand out of steep faces as ledges.
static void add_beds(Crags *restrict c, const float *restrict rugged) {
    for (uint32_t k = 0; k < 4; k++) {
        float thickness = 0.3f * c->longest / (float)(1 << 3 * k / 2), inverse = 1 / thickness;
        EACH(i) {
            float level = (c->z[i] + c->rock[i] + 0.33f * c->x[i] - 0.24f * c->y[i]) * inverse + 0.4f * c->mottle[i];
            float bed = value_noise(level, (c->x[i] + 0.6f * c->y[i]) * inverse * 0.11f, 200 + k) *
                        shown(1.5f * thickness, c->footprint[i] * maxf(c->steep[i], 1));
            c->band[i] += bed;
            c->rock[i] += 0.2f * c->strength * thickness * bed * square(rugged[i]) * saturate(0.6f + c->mottle[i]);
        }
    }
}

// Wind leaves dunes and ridges on snow.
static void add_dunes(Crags *restrict c) {
    for (uint32_t k = 0; k < 4; k++) {
        float wavelength = 14 / (float)(1 << 3 * k / 2), inverse = 1 / wavelength;
        EACH(i)
        c->snow[i] += 0.018f * wavelength * shown(wavelength, c->footprint[i]) * saturate(0.7f + 0.6f * c->mottle[i]) *
                      value_noise((0.45f * c->x[i] - 0.12f * c->y[i]) * inverse + 0.3f * c->grain[i],
                                  (c->y[i] + 0.27f * c->x[i]) * inverse, 300 + k);
    }
}

void KERNEL(crags_invent)(Crags *c) {
    _Alignas(64) float rugged[CRAG_LANES], east[CRAG_LANES], north[CRAG_LANES];
    float finest = INFINITY;
    EACH(i) {
        east[i] = c->rise[0][i], north[i] = c->rise[1][i];
        rugged[i] = lerpf(0.16f, 1, smoothstep(0.3f, 0.95f, c->steep[i]));
        c->rock[i] = c->snow[i] = c->rib[i] = c->band[i] = c->mottle[i] = c->grain[i] = 0;
    }
    for (int i = 0; i < CRAG_LANES; i++)
        finest = minf(finest, c->footprint[i]);
    for (Octave o = {c->longest, 1, {0.94f, 0.342f}}; o.wavelength > 1.6f * finest && o.salt < 14; o.salt++) {
        add_octave(c, o, rugged, east, north);
        o.wavelength /= 2.1f, o.weight *= 0.84f;
        o.turn = vec2(0.8f * o.turn.x - 0.6f * o.turn.y, 0.6f * o.turn.x + 0.8f * o.turn.y);
    }
    add_beds(c, rugged);
    add_dunes(c);
}
