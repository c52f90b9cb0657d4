// Heat in snow, after Takahashi and Fujishiro: it passes between neighbours, and from walls and air. Snow that melts
// loses its strength and its air, and snow that rests against more of it sinters, the faster the warmer it is.
#include "solvers/clods/motes.h"

static const float AIR_TRANSFER = 15;                  // W/m2/K
static const float SODDEN = 0.3f;                      // the share of water at which no strength is left
static const float SINTERING_TIME = 600, SINTERED = 3; // s, at 0 C; and the strength that it leads to

static float temperature_of(float heat) {
    return minf((heat + (float)FUSION_HEAT) / (float)ICE_HEAT_CAPACITY, 0) + maxf(heat, 0) / (float)WATER_HEAT_CAPACITY;
}

static float water_share(float heat) {
    return saturate(1 + heat / (float)FUSION_HEAT);
}

static void change_phase(const SnowSolver *snow, MpmPoint *p, float before, float contact, float seconds) {
    float wet = water_share(p->heat), melted = wet - water_share(before);
    float sintering = contact * seconds / SINTERING_TIME * expf(0.2f * temperature_of(p->heat)) * (wet < 0.05f) +
                      maxf(-melted, 0) / SODDEN;
    p->strength = p->strength < SINTERED ? lerpf(p->strength, SINTERED, sintering / (1 + sintering)) : p->strength;
    if (melted <= 0)
        return;
    p->strength = maxf(p->strength * maxf(SODDEN - wet, 0) / maxf(SODDEN - wet + melted, 1e-6f), 1e-3f);
    p->memory = maxf(p->memory + melted * snow->solid.densest, snow->solid.densest);
}

// The first array has each mote's temperature and mass, and the second gets the joules from its neighbours and from
// outside. Yen's law gives the conductivity, and a step is cut to what is stable.
static void conduct(const LiquidSolver *s, size_t brick, const Quad *state, Quad *gains, float seconds) {
    const SnowTraits *traits = traits_of(s);
    float spacing = s->liquid->spacing, density = s->setup.density,
          capacity = density * spacing * square(spacing) * (float)ICE_HEAT_CAPACITY;
    float across = minf((float)ICE_CONDUCTIVITY * powf(density / 1000, 1.88f) * spacing * seconds / capacity, 0.1f);
    float aired = minf(AIR_TRANSFER * square(spacing) * seconds / capacity, 0.1f);
    FOR_POINTS(&s->census, brick, i) {
        const Pair *pairs = pairs_of(s, brick, i);
        const Quad *points = work_array(s, 0);
        float inner = 0, near = 0, outer = 0;
        for (int k = 0; k < s->ties.items[i].pairs; k++) {
            Quad other = state[pairs[k].other];
            float weight = 0.6f * smoothstep(1.7f, 0.9f, length3(quad_xyz(points[pairs[k].other] - points[i])));
            inner += weight * minf(state[i][1], other[1]) * (other[0] - state[i][0]), near += weight;
        }
        for (int k = 0; k < s->ties.items[i].touches; k++)
            outer += 2 * across * smoothstep(1, 0.6f, touches_of(s, brick, i)[k].distance / spacing) *
                     (traits->wall_temperature - state[i][0]);
        outer += aired * maxf(5.5f - near - 2 * (float)s->ties.items[i].touches, 0) *
                 (traits->air_temperature - state[i][0]);
        gains[i] = (Quad){across * inner, outer * state[i][1], saturate(near / 3) / (float)ICE_HEAT_CAPACITY} *
                   (float)ICE_HEAT_CAPACITY;
    }
}

// What rounding adds to a point counts as from outside. So does conduction among walls, which may hide one of a pair
// from the other.
void motes_exchange_heat(Context *ctx, LiquidSolver *s, int first) {
    SnowSolver *snow = engine_of(s)->snow;
    Quad *state = work_array(s, first), *gains = work_array(s, first + 1);
    float seconds = engine_of(s)->seconds * traits_of(s)->heat_speed;
    if (!s->is_last || seconds == 0)
        return;
    bool walled = false;
    for (size_t i = 0; i < s->liquid->motes.count; i++)
        walled |= s->ties.items[i].touches > 0,
            state[i] = (Quad){temperature_of(point_of(s, i)->heat), point_of(s, i)->mass};
    FOR_BRICKS(ctx, s, b)
    conduct(s, b, state, gains, seconds);
    for (size_t i = 0; i < s->liquid->motes.count; i++) {
        MpmPoint *p = point_of(s, i);
        float before = p->heat;
        p->heat += (gains[i][0] + gains[i][1]) / p->mass;
        snow->account->warmth += (double)p->mass * ((double)p->heat - before) - (walled ? 0 : gains[i][0]);
        change_phase(snow, p, before, gains[i][2], seconds);
    }
}
