// Setting places up, and bringing their layers into line with the loose matter.
#include "solvers/snowpack/columns.h"

static const float LEAST_COSINE = 0.2f;

ThawLaw thaw_usual_law(void) {
    return (ThawLaw){THAW_ENERGY_BALANCE, 0.8f, 0.5f, 100, 200 * 3600, 0.03f, 3.0f / 86400};
}

void thaw_set_aspect(Thaw *thaw, size_t place, const Aspect *aspect) {
    AspectBlock *a = &thaw->aspects[place / PACK_LANES];
    const Bed *bed = &aspect->bed;
    size_t i = place % PACK_LANES;
    a->normal[0][i] = aspect->normal.x, a->normal[1][i] = aspect->normal.y;
    a->normal[2][i] = maxf(aspect->normal.z, LEAST_COSINE);
    a->area[i] = aspect->area / a->normal[2][i];
    a->sky[i] = aspect->sky;
    a->walls[0][i] = aspect->walls.x, a->walls[1][i] = aspect->walls.y;
    a->warm[i] = aspect->warm, a->warmth[i] = aspect->warmth, a->contact[i] = aspect->contact;
    a->draught[i] = aspect->draught, a->patch[i] = aspect->patch, a->fringe[i] = aspect->fringe,
    a->lapse[i] = aspect->lapse;
    a->resistance[i] = bed->thickness / bed->conductivity;
    a->capacity[i] = bed->thickness * bed->capacity;
    a->latent[i] = bed->thickness * bed->moisture * FUSION;
    a->albedo[i] = bed->albedo, a->backing[i] = bed->backing;
    a->heated[i] = isnan(bed->inside) ? 0 : aspect->heated;
    a->inside[i] = isnan(bed->inside) ? 0 : bed->inside;
}

static void start_bed(const AspectBlock *a, int i, const Forcing *forcing, bool snowy, PackBlock *p) {
    float air = (float)forcing->temperature + a->lapse[i];
    float temperature = a->backing[i] == 0 ? (float)forcing->ground_temperature + a->lapse[i] : air;
    if (snowy) // snow would not have come to lie on anything warmer, but the soil's depths keep their heat
        air = minf(air, 0);
    for (int k = 0; k < BED_LAYERS; k++) {
        float here = snowy && (k < 2 || a->backing[i] > 0) ? minf(temperature, 0) : temperature;
        // What is heated has been so for long.
        float above = (1.5f * (float)(1 << k) - 1) * a->resistance[i] * a->backing[i];
        float all = 1 + (0.75f * (1 << BED_LAYERS) - 1) * a->resistance[i] * a->backing[i];
        float face = snowy ? lerpf(here, 0, a->heated[i]) : here;
        here = lerpf(face, a->inside[i], a->heated[i] * above / all);
        p->bed_heat[k][i] = (1 << k) * (a->capacity[i] * here + a->latent[i] * clampf(here / FREEZING_RANGE, -1, 0));
    }
    p->surface[i] = air;
}

// Snow that another effect has added is the top of the pack; any other change starts the layers afresh.
static void match_layers(const Thaw *thaw, const Matter *loose, int i, PackBlock *p) {
    float inverse = p->area[i] > 0 ? 1 / p->area[i] : 0;
    float mass = (float)loose->water * inverse, heat = (float)loose->enthalpy * inverse,
          thickness = (float)loose->volume * inverse, before = lane_mass(p, i);
    if (fabsf(mass - before) <= 1e-4f * mass && before > 0)
        return;
    float added = mass - before, added_heat = heat - lane_heat(p, i),
          added_thickness = thickness - lane_thickness(p, i);
    bool on_top = before > 0 && added > 0 && added_thickness > added / (float)ICE_DENSITY &&
                  fabsf(added_heat / added + FUSION) < 60 * ICE_CAPACITY;
    if (on_top)
        p->mass[0][i] += added, p->heat[0][i] += added_heat, p->thickness[0][i] += added_thickness;
    for (int k = 0; !on_top && k < SNOW_LAYERS; k++)
        p->mass[k][i] = mass / SNOW_LAYERS, p->heat[k][i] = heat / SNOW_LAYERS,
        p->thickness[k][i] = thickness / SNOW_LAYERS;
    if (added > 0 || before == 0)
        p->albedo[i] =
            before > 0 ? lerpf(thaw->law.fresh_albedo, p->albedo[i], expf(-added / 10)) : thaw->law.fresh_albedo;
}

void thaw_begin_block(const Thaw *thaw, size_t block, const AspectBlock *aspect, const Forcing *forcing) {
    PackBlock *p = &thaw->pack->blocks[block];
    for (int i = 0; i < PACK_LANES && block * PACK_LANES + (size_t)i < thaw->pack->count; i++) {
        const Matter *loose = &thaw->loose[block * PACK_LANES + (size_t)i];
        p->area[i] = aspect->area[i]; // a snowfall moves the edges of sites
        if (forcing)
            start_bed(aspect, i, forcing, loose->water > 0, p);
        match_layers(thaw, loose, i, p);
    }
}

bool thaw_begin(Context *ctx, Thaw *thaw, const Forcing *forcing, Ledger *ledger) {
    Snowpack *pack = thaw->pack;
    bool fresh = !pack->blocks;
    double before = snowpack_total(pack).enthalpy;
    if (fresh && !(pack->blocks = NEW(ctx, PackBlock, snowpack_block_count(pack))))
        return false;
    PARALLEL_FOR(ctx, 64)
    for (size_t b = 0; b < snowpack_block_count(pack); b++)
        thaw_begin_block(thaw, b, &thaw->aspects[b], fresh ? forcing : NULL);
    ledger_add_heat(ledger, snowpack_total(pack).enthalpy - before);
    return true;
}

void thaw_summarise(const Thaw *thaw, ThawSummary *summary) {
    for (size_t place = 0; place < thaw->pack->count; place++) {
        const PackBlock *p = &thaw->pack->blocks[place / PACK_LANES];
        int i = (int)(place % PACK_LANES);
        if (!(lane_mass(p, i) > 0))
            continue;
        for (int k = 0; k < SNOW_LAYERS; k++)
            summary->held += (double)p->area[i] * (p->mass[k][i] - ice_in(p->mass[k][i], p->heat[k][i]));
        summary->area += p->area[i];
        summary->albedo += (double)p->area[i] * p->albedo[i];
    }
}
