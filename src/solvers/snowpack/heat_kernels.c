// The energy balance of a surface, and conduction through the snow and its bed.
//
// A column is a chain of nodes: the surface, the snow's layers, its base, and the bed's layers. The step is implicit,
// by Newton's method on enthalpy. A node that is melting or freezing is held at 0 C, and takes up whatever comes.
#include "solvers/snowpack/columns.h"

enum { BASE = SNOW_LAYERS, FIRST_BED, NODES = FIRST_BED + BED_LAYERS, MOST_ROUNDS = 4 };

static const float HELD = 1e7f;              // W/m2/K: the pull to 0 C on a node that changes phase
static const float LEAST_RESISTANCE = 1e-4f; // m2 K/W
static const float HIDING_DEPTH = 0.1f;      // over which snow hides the bed's albedo and roughness, m
static const float STABILITY = 5, KARMAN = 0.4f, LEAST_WIND = 0.1f;
static const float WIND_HEIGHT = 10, AIR_HEIGHT = 2; // m
// Logarithms of those heights over snow's roughness lengths, 1 cm and 1 mm. Bare ground is ten times as rough.
static const float WIND_LOG = 6.9078f, AIR_LOG = 7.6009f, BARE_LOG = 2.3026f;
static const float SOIL_OPENING = 0.01f;  // the conductance of bare soil to vapour, m/s
static const float SCENE_ALBEDO = 0.35f;  // of what hides the sky
static const float WALL_RETURN = 0.45f;   // the share of its sunshine that a wall gives back, as light and heat
static const float WARM_TRANSFER = 8;     // W/m2/K from a heated face that fills the view: radiation and warmed air
static const float CONTACT_TRANSFER = 12; // W/m2/K into the bed, from one that is close
static const float EDGE_TRANSFER = 25;    // W/m2/K from bare ground all round, by air and by conduction
static const float KELVIN = (float)ZERO_CELSIUS, SIGMA = (float)STEFAN_BOLTZMANN;

// What holds for the whole step.
typedef struct Exposure {
    _Alignas(64) Lanes air, humidity; // C, and kg/kg
    Lanes absorbed;                   // radiation, W/m2
    Lanes mixing, drying;             // with the air, kg/m2/s: for heat, and for vapour
    Lanes snowy;                      // 1 or 0
} Exposure;

// Each node takes `capacity T - source` W/m2. With all below it, seen from the node above, it takes `pull T - push`.
typedef struct Chain {
    _Alignas(64) Lanes resistance[NODES]; // to the node above
    Lanes capacity[NODES], source[NODES], pull[NODES], push[NODES];
    Lanes flux[NODES + 1]; // downward into each node, and out of the last
    Lanes temperature[NODES];
    Lanes bed_heat[BED_LAYERS], behind;
    Lanes net; // what the surface gains from above
} Chain;

// kg/kg, by Magnus's form.
static inline float saturation_over(bool ice, float temperature, float pressure) {
    float rise = ice ? 22.46f : 17.62f, offset = ice ? 272.62f : 243.12f;
    return 0.622f * 611.2f / pressure * quick_exp(rise * temperature / (offset + temperature));
}

static inline float glow(float temperature) {
    return SIGMA * square(square(temperature + KELVIN));
}

static inline float snow_share_of_surface(const PackBlock *p, int i) {
    float falling = quick_exp(lane_thickness(p, i) * (-2 / HIDING_DEPTH));
    return (1 - falling) / (1 + falling);
}

// W/m2 of sunlight on the surface.
static inline float sunshine(const Columns *c, const Air *air, int i) {
    const AspectBlock *a = c->aspect;
    float facing = a->normal[0][i] * air->sun.x + a->normal[1][i] * air->sun.y + a->normal[2][i] * air->sun.z;
    return air->direct * c->sunlit[i] * maxf(facing, 0);
}

// What hides the sky is at the air's temperature, unless the sun or a heater warms it.
static void take_radiation(const Columns *c, Exposure *e, float *hidden) {
    const AspectBlock *a = c->aspect;
    const Air air = *c->air;
    float level = air.diffuse + air.direct * maxf(air.sun.z, 0), cooling = 4 / (air.temperature + KELVIN);
    FOR_LANES (i) {
        float sky = a->sky[i], temperature = e->air[i] = air.temperature + a->lapse[i];
        e->snowy[i] = lane_mass(c->pack, i) > 0 ? 1 : 0;
        hidden[i] = snow_share_of_surface(c->pack, i);
        float albedo = lerpf(a->albedo[i], c->pack->albedo[i], hidden[i]);
        float light = sunshine(c, &air, i) + sky * (air.diffuse + (1 - sky) * SCENE_ALBEDO * level);
        float walls = maxf(a->walls[0][i] * air.sun.x + a->walls[1][i] * air.sun.y, 0) * air.direct * c->sunlit[i];
        float edge = EDGE_TRANSFER * e->snowy[i] * c->beside[i] * a->fringe[i];
        e->absorbed[i] = (1 - albedo) * light * a->patch[i] + WALL_RETURN * walls + edge +
                         sky * air.longwave * (1 + cooling * a->lapse[i]) + (1 - sky) * glow(temperature) +
                         WARM_TRANSFER * (a->warmth[i] - a->warm[i] * temperature);
    }
}

// Bulk transfer, which stable air damps and unstable air raises (Louis), at the last step's surface temperature.
static void take_air(const Columns *c, Exposure *e, const float *hidden) {
    const AspectBlock *a = c->aspect;
    const Air air = *c->air;
    FOR_LANES (i) {
        float wind = maxf(air.wind * (0.3f + 0.7f * a->sky[i]), LEAST_WIND), kelvin = e->air[i] + KELVIN;
        float bare = BARE_LOG * (1 - hidden[i]), wind_log = WIND_LOG - bare;
        float drag = square(KARMAN / wind_log), neutral = square(KARMAN) / (wind_log * (AIR_LOG - bare));
        float richardson = (float)GRAVITY * square(WIND_HEIGHT) / AIR_HEIGHT * (e->air[i] - c->pack->surface[i]) /
                           (kelvin * square(wind));
        float size = fabsf(richardson),
              root = sqrtf(richardson > 0 ? 1 + STABILITY * size : size * quick_exp(wind_log));
        float damped = 1 / (1 + 3 * STABILITY * size * root);
        float raised = 1 + 3 * STABILITY * size / (1 + 3 * square(STABILITY) * drag * root);
        float speed = neutral * wind * (richardson > 0 ? damped : raised);
        float draught = a->draught[i] * (1 + 0.5f * wind) * (float)(1 / AIR_HEAT_CAPACITY);
        e->mixing[i] = (air.pressure / (287 * kelvin) * speed + draught) * a->patch[i];
        float moist = a->latent[i] > 0 ? SOIL_OPENING / (SOIL_OPENING + speed) : 0;
        e->drying[i] = e->mixing[i] * (e->snowy[i] > 0 ? 1 : moist);
        e->humidity[i] = air.humidity * saturation_over(false, e->air[i], air.pressure);
    }
}

static void link_nodes(const Columns *c, Chain *chain) {
    const PackBlock *p = c->pack;
    const AspectBlock *a = c->aspect;
    Lanes above = {0}; // half of the last layer's resistance
    for (int k = 0; k < SNOW_LAYERS; k++)
        FOR_LANES (i) {
            // Conductivity goes as the square of density (Yen).
            float thickness = p->thickness[k][i];
            float lightness = minf((float)ICE_DENSITY * thickness / maxf(p->mass[k][i], 1e-12f), 100);
            float half = thickness * square(lightness) * (float)(0.5 / ICE_CONDUCTIVITY);
            chain->resistance[k][i] = maxf(above[i] + half, LEAST_RESISTANCE);
            above[i] = half;
        }
    FOR_LANES (i) {
        chain->resistance[BASE][i] = maxf(above[i], LEAST_RESISTANCE);
        chain->behind[i] = lerpf(c->air->temperature + a->lapse[i], a->inside[i], a->heated[i]);
        chain->source[BASE][i] = chain->temperature[BASE][i] = chain->flux[NODES][i] = 0;
    }
    for (int k = 0; k < BED_LAYERS; k++)
        FOR_LANES (i) {
            chain->bed_heat[k][i] = (float)p->bed_heat[k][i];
            chain->resistance[FIRST_BED + k][i] = (k ? 0.75f : 0.5f) * (float)(1 << k) * a->resistance[i];
        }
    FOR_LANES (i)
        chain->bed_heat[0][i] += CONTACT_TRANSFER * a->contact[i] * c->air->seconds;
    for (int n = 0; n < NODES; n++)
        FOR_LANES (i)
            chain->flux[n][i] = chain->capacity[n][i] = 0;
}

static inline float node_gain(const Chain *chain, int node, int i) {
    return chain->flux[node][i] - chain->flux[node + 1][i];
}

// Makes each node's temperature linear in its enthalpy, in the phase that the last fluxes would leave it in. Returns
// how many nodes that changes.
static int choose_phases(const Columns *c, const Exposure *e, Chain *chain, bool first) {
    const PackBlock *p = c->pack;
    const AspectBlock *a = c->aspect;
    float seconds = c->air->seconds, rate = 1 / seconds, start = first ? 1 : 0;
    int changes = 0;
    for (int k = 0; k < SNOW_LAYERS; k++)
        FOR_LANES_SUMMING (i, changes) {
            float mass = p->mass[k][i], above_dry = p->heat[k][i] + FUSION * mass;
            float wet = minf(mass, above_dry + seconds * node_gain(chain, k, i));
            float capacity = wet > 0 ? HELD : ICE_CAPACITY * mass * rate;
            changes += capacity != chain->capacity[k][i];
            chain->capacity[k][i] = capacity, chain->source[k][i] = wet > 0 ? 0 : above_dry * rate;
        }
    FOR_LANES_SUMMING (i, changes) {
        float held = chain->capacity[BASE][i], gain = node_gain(chain, BASE, i), now = chain->temperature[BASE][i];
        float warmth = start * chain->bed_heat[0][i] + (held > 0 ? gain : now);
        float capacity = e->snowy[i] * (warmth > 0 ? HELD : 0);
        changes += capacity != held;
        chain->capacity[BASE][i] = capacity;
    }
    for (int k = 0; k < BED_LAYERS; k++)
        FOR_LANES_SUMMING (i, changes) {
            float dry = (float)(1 << k) * a->capacity[i], latent = (float)(1 << k) * a->latent[i];
            float heat = chain->bed_heat[k][i], guess = heat + seconds * node_gain(chain, FIRST_BED + k, i);
            float frozen = guess < -(latent + FREEZING_RANGE * dry) ? latent : 0, freezing = guess < 0 ? latent : 0;
            float capacity = (dry + (freezing - frozen) * (1 / FREEZING_RANGE)) * rate;
            changes += capacity != chain->capacity[FIRST_BED + k][i];
            chain->capacity[FIRST_BED + k][i] = capacity;
            chain->source[FIRST_BED + k][i] = (heat + frozen) * rate;
        }
    return changes;
}

static void sweep_up(const Columns *c, Chain *chain) {
    Lanes pull, push;
    FOR_LANES (i)
        pull[i] = c->aspect->backing[i], push[i] = pull[i] * chain->behind[i];
    for (int n = NODES; n-- > 0;)
        FOR_LANES (i) {
            float all = pull[i] + chain->capacity[n][i], passed = 1 / (1 + all * chain->resistance[n][i]);
            chain->pull[n][i] = pull[i] = all * passed;
            chain->push[n][i] = push[i] = (push[i] + chain->source[n][i]) * passed;
        }
}

// One step of Newton's method on the surface's temperature. Returns at how many places it moved far.
static int balance_surface(Columns *c, const Exposure *e, Chain *chain) {
    float pressure = c->air->pressure, seconds = c->air->seconds, *surface = c->pack->surface;
    int moved = 0;
    FOR_LANES_SUMMING (i, moved) {
        float last = e->snowy[i] > 0 ? minf(surface[i], 0) : surface[i], inverse = 1 / (last + KELVIN);
        float latent = (float)VAPORISATION_HEAT + e->snowy[i] * FUSION,
              moist = saturation_over(last < 0, last, pressure);
        float vapour = e->drying[i] * (moist - e->humidity[i]);
        float vapour_rise = e->drying[i] * moist * latent * (1 / 461.5f) * square(inverse);
        float sensible = (float)AIR_HEAT_CAPACITY * e->mixing[i];
        float net = e->absorbed[i] - glow(last) + sensible * (e->air[i] - last) - latent * vapour;
        float loss = 4 * glow(last) * inverse + sensible + latent * vapour_rise;
        float free = (net + loss * last + chain->push[0][i]) / (loss + chain->pull[0][i]);
        float next = minf(clampf(free, -120, e->snowy[i] > 0 ? 0 : 400), last + 40);
        moved += fabsf(next - last) > 4;
        surface[i] = next;
        chain->net[i] = net - loss * (next - last);
        c->vapour[i] = e->snowy[i] * seconds * (vapour + vapour_rise * (next - last));
    }
    return moved;
}

static void sweep_down(const Columns *c, Chain *chain) {
    Lanes above;
    FOR_LANES (i)
        above[i] = c->pack->surface[i];
    for (int n = 0; n < NODES; n++)
        FOR_LANES (i) {
            chain->flux[n][i] = chain->pull[n][i] * above[i] - chain->push[n][i];
            chain->temperature[n][i] = above[i] -= chain->flux[n][i] * chain->resistance[n][i];
        }
    FOR_LANES (i)
        chain->flux[NODES][i] = c->aspect->backing[i] * (chain->temperature[NODES - 1][i] - chain->behind[i]);
}

// Whatever one node loses the next gains, even where the rounds ran out before they agreed.
static void apply_fluxes(Columns *c, const Exposure *e, Chain *chain) {
    const float coldest = -120;
    PackBlock *p = c->pack;
    float seconds = c->air->seconds;
    FOR_LANES (i) {
        float melting = p->surface[i] >= 0 ? e->snowy[i] : 0;
        c->top_melt[i] = melting * seconds * maxf(chain->net[i] - chain->flux[0][i], 0);
        c->gained[i] = c->top_melt[i] + seconds * (chain->flux[0][i] - chain->flux[NODES][i]);
        c->base_melt[i] = (chain->capacity[BASE][i] > 0 ? seconds : 0) * maxf(node_gain(chain, BASE, i), 0);
        c->gained[i] += c->base_melt[i] - seconds * node_gain(chain, BASE, i);
    }
    for (int k = 0; k < SNOW_LAYERS; k++)
        FOR_LANES (i) {
            float heat = p->heat[k][i] + seconds * node_gain(chain, k, i);
            p->heat[k][i] = clampf(heat, p->mass[k][i] * (ICE_CAPACITY * coldest - FUSION), 0);
            c->gained[i] += p->heat[k][i] - heat;
        }
    for (int k = 0; k < BED_LAYERS; k++)
        FOR_LANES (i)
            c->bed_gained[k][i] = seconds * node_gain(chain, FIRST_BED + k, i);
    FOR_LANES (i) {
        float conducted = CONTACT_TRANSFER * c->aspect->contact[i] * seconds;
        c->bed_gained[0][i] += conducted, c->gained[i] += conducted;
    }
}

void KERNEL(columns_balance)(Columns *c) {
    Exposure exposure;
    Chain chain;
    Lanes hidden;
    take_radiation(c, &exposure, hidden);
    take_air(c, &exposure, hidden);
    link_nodes(c, &chain);
    for (int round = 0, moved = 0; round < MOST_ROUNDS; round++) {
        bool changed = choose_phases(c, &exposure, &chain, round == 0) > 0 || round == 0;
        if (!changed && !moved)
            break;
        if (changed)
            sweep_up(c, &chain);
        moved = balance_surface(c, &exposure, &chain);
        sweep_down(c, &chain);
        if (round == 0 && c->air->is_long) {
            take_air(c, &exposure, hidden);
            moved = 1;
        }
    }
    apply_fluxes(c, &exposure, &chain);
}

// A temperature index, to which sunshine adds as in Hock's method. Frost takes heat from wet snow only, at a twentieth
// of the rate. The bed keeps its heat, and heaters act through their conductance alone.
void KERNEL(columns_degree_day)(Columns *c) {
    const float doubling_sunshine = 400, refreezing = 0.05f; // W/m2, and a share
    PackBlock *p = c->pack;
    const AspectBlock *a = c->aspect;
    const Air air = *c->air;
    float per_degree = air.law.melt_factor * air.seconds * FUSION;
    Lanes frost;
    FOR_LANES (i) {
        float temperature = air.temperature + a->lapse[i];
        float heated = WARM_TRANSFER * maxf(a->warmth[i] - a->warm[i] * temperature, 0) +
                       CONTACT_TRANSFER * a->contact[i] + a->heated[i] * a->backing[i] * maxf(a->inside[i], 0);
        c->top_melt[i] =
            per_degree * maxf(temperature, 0) * a->patch[i] * (1 + sunshine(c, &air, i) * (1 / doubling_sunshine)) +
            air.seconds * heated;
        c->gained[i] = c->top_melt[i];
        c->base_melt[i] = c->vapour[i] = 0;
        frost[i] = refreezing * per_degree * maxf(-temperature, 0);
        p->surface[i] = lane_mass(p, i) > 0 ? minf(temperature, 0) : temperature;
    }
    for (int k = 0; k < SNOW_LAYERS; k++)
        FOR_LANES (i) {
            float taken = clampf(p->heat[k][i] + FUSION * p->mass[k][i], 0, frost[i]);
            p->heat[k][i] -= taken, frost[i] -= taken, c->gained[i] -= taken;
        }
    for (int k = 0; k < BED_LAYERS; k++)
        FOR_LANES (i)
            c->bed_gained[k][i] = 0;
}
