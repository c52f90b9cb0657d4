// Between the stores, which are doubles, and the columns, which work in floats and return changes.
#include "solvers/snowpack/columns.h"

static const float TINY = 1e-20f;

// Where the air is colder than the weather's, some of the rain is snow instead; where it is warmer, some of the snow is
// rain.
static void change_rain(Columns *c, const float *snow, const float *share) {
    const Air *air = c->air;
    for (int i = 0; i < c->count; i++) {
        Matter *liquid = &c->liquid[i];
        if (snow[i] > air->snowfall) {
            double frozen = minf((snow[i] - air->snowfall) / air->rainfall, 1);
            c->books->ledger.out = matter_sum(c->books->ledger.out, matter_scaled(*liquid, frozen));
            *liquid = matter_scaled(*liquid, 1 - frozen);
        } else if (snow[i] < air->snowfall) {
            double rain = (double)(air->snowfall - snow[i]) * share[i] * c->aspect->normal[2][i] * c->pack->area[i];
            liquid->water += rain, c->books->ledger.in.water += rain;
        }
    }
}

// Snow lands as the last snowfall did, less and less as a narrow place fills. Soil goes on past the scene's edge, so it
// never fills.
void KERNEL(columns_land)(Columns *c) {
    const AspectBlock *a = c->aspect;
    const Air air = *c->air;
    Lanes share = {0}, room = {0}, snow;
    for (int i = 0; i < c->count; i++)
        share[i] = c->landings[i].share, room[i] = c->landings[i].room, c->fullest[i] = c->landings[i].cover;
    float all = air.snowfall + air.rainfall, usual = snow_share(air.temperature);
    FOR_LANES (i) {
        float temperature = air.temperature + a->lapse[i], cosine = a->normal[2][i];
        float fullness = lane_thickness(c->pack, i) / maxf(cosine * room[i], 1e-12f);
        float taken = saturate(2 - (a->backing[i] > 0 ? 2 : 0) * fullness) * (c->pack->area[i] > 0 ? 1 : 0);
        snow[i] = clampf(air.snowfall + all * (snow_share(temperature) - usual), 0, all);
        c->fresh[i] = snow[i] * share[i] * cosine * taken;
        c->fresh_heat[i] = c->fresh[i] * (ICE_CAPACITY * minf(temperature, 0) - FUSION);
    }
    change_rain(c, snow, share);
}

// Water that finds no snow stays where it is.
void KERNEL(columns_soak)(Columns *c) {
    for (int i = 0; i < c->count; i++)
        c->water[i] = (float)c->liquid[i].water, c->water_heat[i] = (float)c->liquid[i].enthalpy;
    FOR_LANES (i) {
        c->before[i] = lane_mass(c->pack, i);
        float spread = (c->before[i] > 0 ? 1 : 0) / maxf(c->pack->area[i], TINY);
        c->water[i] *= spread, c->water_heat[i] *= spread;
    }
}

// Fills what the snow has gained at each place, in kg and J, and enters what has crossed the world's bounds.
static void keep_books(Columns *c, double *mass, double *heat) {
    PackBlock *p = c->pack;
    Books *books = c->books;
    FOR_LANES (i)
        heat[i] = 0;
    for (int k = 0; k < BED_LAYERS; k++)
        FOR_LANES (i)
            p->bed_heat[k][i] += c->bed_gained[k][i], heat[i] += c->bed_gained[k][i];
    FOR_LANES (i) {
        double area = p->area[i], gained = c->gained[i], into_bed = heat[i], before = c->before[i];
        gained = before > 0 ? gained : into_bed;
        mass[i] = area * ((double)c->fresh[i] - c->vapour[i] - c->water[i]);
        heat[i] = area * (c->fresh_heat[i] + gained - into_bed - c->water_heat[i]);
        books->came[i] += area * ((double)c->fresh[i] + maxf(-c->vapour[i], 0));
        books->went[i] += area * maxf(c->vapour[i], 0);
        books->came_heat[i] += area * c->fresh_heat[i];
        books->gained[i] += area * gained;
    }
}

// Changes the stores, and fills what the loose matter then holds. The last trace of snow leaves as water.
static void store_matter(Columns *c, const double *mass, const double *heat, float *stored_mass, float *stored_heat) {
    const PackBlock *p = c->pack;
    for (int i = 0; i < c->count; i++) {
        if (!(c->before[i] > 0))
            continue;
        Matter *loose = &c->loose[i], *liquid = &c->liquid[i];
        double area = p->area[i], water = area * c->water[i], water_heat = area * c->water_heat[i];
        loose->water += mass[i] + liquid->water, loose->enthalpy += heat[i] + liquid->enthalpy;
        loose->volume = area * lane_thickness(p, i);
        if (lane_mass(p, i) < TRACE || !(loose->enthalpy < 0) || !(loose->water > 0)) {
            water = water + loose->water > 0 ? water + loose->water : 0, water_heat += loose->enthalpy;
            liquid->mineral += loose->mineral, liquid->solute += loose->solute;
            *loose = (Matter){0};
        }
        liquid->water = water, liquid->enthalpy = water_heat, liquid->volume = water * (1 / WATER_DENSITY);
        stored_mass[i] = (float)loose->water, stored_heat[i] = (float)loose->enthalpy;
    }
}

// The layers round differently from the store, so they are scaled to it.
static void keep_layers_true(PackBlock *p, float *mass, float *heat) {
    FOR_LANES (i) {
        mass[i] /= maxf(lane_mass(p, i) * p->area[i], TINY);
        heat[i] /= minf(lane_heat(p, i) * p->area[i], -TINY);
    }
    for (int k = 0; k < SNOW_LAYERS; k++)
        FOR_LANES (i)
            p->mass[k][i] *= mass[i], p->heat[k][i] *= heat[i], p->thickness[k][i] *= mass[i] > 0 ? 1 : 0;
}

// Fresh snow hides a surface as a dusting does. Melting snow keeps it hidden until it is thin, and grains that were too
// few to count as snow go when the surface thaws. Losing a tenth of its mass thaws a place; a dusting makes it fresh.
static void store_cover(Columns *c) {
    PackBlock *p = c->pack;
    float per_dusting = 1 / (c->air->law.fresh_density * c->air->dusting), per_thinnest = 1 / c->air->thinnest;
    Lanes covers = {0};
    for (int i = 0; i < c->count; i++)
        covers[i] = c->cover[i];
    FOR_LANES (i) {
        float mass = lane_mass(p, i), inverse = 1 / maxf(c->before[i], TINY), landed = c->fresh[i] * per_dusting;
        float cover = maxf(covers[i], minf(covers[i] + landed, c->fullest[i]));
        float left = c->before[i] > 0 ? minf(mass * inverse, 1) : 1;
        float melted = maxf(c->before[i] - mass - maxf(c->vapour[i], 0), 0) * inverse;
        float cleared = mass > 0 ? 0 : p->surface[i];
        cover = minf(cover, maxf(lane_thickness(p, i) * per_thinnest, cover * square(left)));
        covers[i] = cleared > 0 ? 0 : cover;
        p->thawed[i] = saturate(p->thawed[i] + 10 * melted - landed + (cleared > 0 ? 1 : 0));
    }
    for (int i = 0; i < c->count; i++)
        c->cover[i] = covers[i];
}

void KERNEL(columns_hand_back)(Columns *c) {
    _Alignas(64) double mass[PACK_LANES], heat[PACK_LANES];
    keep_books(c, mass, heat);
    if (c->snowy) {
        Lanes stored_mass = {0}, stored_heat = {0};
        store_matter(c, mass, heat, stored_mass, stored_heat);
        keep_layers_true(c->pack, stored_mass, stored_heat);
    }
    if (c->landings)
        store_cover(c);
}
