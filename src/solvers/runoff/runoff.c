// One step of the run-off: a pass down every tree of the drainage.
#include "compute/parallel.h"
#include "solvers/runoff/exchange.h"
#include "solvers/runoff/ponds.h"

static const double SOAKING_TIME = 900;      // s
static const double CLINGING_WATER = 0.06;   // kg/m2 that drops hold to a wall, and over twice as much to a floor
static const double SNOW_CONDUCTIVITY = 0.2; // W/m/K
static const double WASHING_WATER = 60;      // kg/m2 that take two thirds of the dust along
static const double GRIP = 0.5;              // the share of its load that water leaves on a metre of porous surface
static const double TRACE = 1e-7;            // kg/m2; less than this dries at once

static const float STREAK_DARKNESS = 20, SOAKED_DARKNESS = 4, CREVICE_EXPOSURE = 0.04f;

typedef struct Pass {
    Runoff *runoff;
    Skin *skin;
    const RunoffStep *step;
    Ambient ambient;
    double soaking; // the share of the free pores that fill in the step
    double seepage; // kg/m2 that soil takes in it
    Flow *gathered; // by hollow
    Holding *holdings;
} Pass;

// What one batch has exchanged with the outside.
typedef struct Account {
    Ledger ledger;
    double heat;
} Account;

// The soot that fresh water brings is darker than the grit of years, less so once it is in the pores. On level ground a
// stream spreads far wider than the surfels that carry it, so its track is faint.
static void stain(const Pass *pass, size_t s, double share, float darkness) {
    float level = smoothstep(0.9f, 0.99f, pass->skin->surfels.list.items[s].normal.z);
    skin_stain(pass->skin, s, share, (pass->skin->weathering.years > 0 ? 1 : darkness) * (1 - 0.97f * level));
}

// Takes liquid out of the run-off, with its share of the heat. What it carried stays as a stain.
static void lose(const Pass *pass, size_t s, double mass, bool leaves_world, Account *account) {
    Wetting *w = &pass->runoff->wettings[s];
    if (!(mass > 0))
        return;
    double share = fmin(mass / w->water, 1), heat = share * w->heat;
    account->heat -= heat;
    account->ledger.out.water += leaves_world ? mass : 0;
    w->absorbed += leaves_world ? 0 : mass;
    w->water -= mass, w->heat -= heat;
    if (pass->runoff->dirty)
        stain(pass, s, share, SOAKED_DARKNESS);
}

static void evaporate(const Pass *pass, size_t s, double mass, Account *account) {
    Wetting *w = &pass->runoff->wettings[s];
    double trace = TRACE * pass->skin->surfels.list.items[s].area;
    double liquid = w->ice > 0 && pass->runoff->floods[s] > 0 ? 0 : w->water < mass + trace ? w->water : mass;
    lose(pass, s, liquid, true, account);
    double solid = fmin(fmax(mass - liquid, 0), w->ice), share = solid > 0 ? solid / w->ice : 0;
    // The balance has paid for the vapour from liquid, and the ice leaves with its own enthalpy.
    account->heat -= share * w->ice_heat;
    w->ice -= solid, w->ice_heat -= share * w->ice_heat, w->ice_volume -= share * w->ice_volume;
    // Pores give up their water more slowly as they empty.
    double capacity = runoff_pores(pass->skin, s, pass->step->law.absorbency);
    double drawn = fmax(mass - liquid - solid, 0),
           pores = w->absorbed * drawn / (drawn + 0.3 * capacity + w->absorbed + trace);
    pores = drawn > 0 && w->absorbed < 1e4 * trace ? w->absorbed : pores;
    w->absorbed -= pores;
    account->ledger.out.water += solid + pores;
}

static Balance balance_on(const Pass *pass, size_t s, double *open) {
    const RunoffStep *step = pass->step;
    const Surfel *surfel = &pass->skin->surfels.list.items[s];
    const Wetting *w = &pass->runoff->wettings[s];
    float cover = step->snow_cover ? step->snow_cover[s] : 0;
    // Clear ice passes sunlight to what lies under it, and rime reflects it.
    float absorptance = w->ice_volume > 0 ? 0.55f * square((float)(w->ice / ICE_DENSITY / w->ice_volume)) : 0.75f;
    Balance b = balance_at(&pass->ambient, (Situation){pass->runoff->openness[s], (1 + surfel->normal.z) / 2,
                                                       step->sunshine ? step->sunshine[s] : 0,
                                                       absorptance * (1 - 0.8f * cover), step->law.drying,
                                                       fabric_is_soil(pass->skin->coverings[surfel->instance].fabric)});
    *open = (1 - cover) * (surfel->normal.z > 0.05f ? step->law.exposure : 1);
    // The air in a crevice, as under a tile, is still, and as warm as the water that runs there.
    *open *= lerpf(CREVICE_EXPOSURE, 1, smoothstep(0.02f, 0.15f, pass->runoff->openness[s]));
    // Snow has a balance of its own, which covers the film at its foot but not the depth of a pond.
    double buried = cover > 0 && pass->runoff->floods[s] > 0.02f
                        ? cover / (1 + b.loss * step->snow_depth[s] / SNOW_CONDUCTIVITY)
                        : 0;
    b.gain *= *open + buried, b.loss *= *open + buried;
    return b;
}

static void exchange(const Pass *pass, size_t s, Account *account) {
    Wetting *w = &pass->runoff->wettings[s];
    const Surfel *surfel = &pass->skin->surfels.list.items[s];
    double seconds = pass->step->seconds, open;
    bool ponded = pass->runoff->floods[s] > 0;
    double area = ponded ? bed_area(surfel) : surfel->area;
    Balance b = balance_on(pass, s, &open);
    double temperature = !(w->water + w->ice > 0) ? (b.loss > 0 ? b.gain / b.loss : 0)
                         : ponded                 ? pond_exchange(w, b, area, seconds, &account->heat)
                                                  : wetting_exchange(w, b, area, seconds, &account->heat);
    double room = runoff_pores(pass->skin, s, pass->step->law.absorbency) - w->absorbed;
    lose(pass, s, fmin(w->water, room * pass->soaking), false, account);
    // A pond's bed silts up.
    if (fabric_is_soil(pass->skin->coverings[surfel->instance].fabric))
        lose(pass, s, fmin(w->water, pass->seepage * area * (ponded ? 0.15 : 1)), true, account);
    evaporate(pass, s, fmax(b.drying + b.drying_rise * temperature, 0) * open * area * seconds, account);
}

// What stays of the water that has come. A laminar film of thickness h sheds g sin(slope) h^3 / 3 nu for each metre of
// width (Nusselt), which is solved implicitly.
static double held_on(const Surfel *surfel, double water, double seconds) {
    double clinging = CLINGING_WATER * (1 + 1.5f * maxf(surfel->normal.z, 0)) * surfel->area;
    if (water <= clinging)
        return water;
    float depth = (float)((water - clinging) / (WATER_DENSITY * surfel->area));
    float slope = maxf(length2(plan(surfel->normal)), 0.004f);
    float shedding = (float)(GRAVITY * seconds / (3 * WATER_VISCOSITY)) * slope / sqrtf(surfel->area) * depth * depth;
    float kept = 1 / cbrtf(1 + minf(shedding, 1e30f));
    kept -= (kept + shedding * kept * kept * kept - 1) / (1 + 3 * shedding * kept * kept);
    return clinging + saturate(kept) * (water - clinging);
}

static bool is_left_alone(const Pass *pass, size_t s) {
    return pass->step->selected && pass->step->selected[s] == 0;
}

static void pass_on(const Pass *pass, const Flow *flow, uint32_t way, Account *account) {
    uint32_t index = way_index(way);
    if (way_kind(way) == TO_SURFEL && !is_left_alone(pass, index)) {
        Cargo none = {0};
        flow_put(flow, 1, &pass->runoff->wettings[index], pass->runoff->dirty ? &pass->skin->loose[index] : &none);
    } else if (way_kind(way) == TO_POND) {
        flow_add(&pass->gathered[index], flow, 1);
    } else {
        Matter *sum = way_kind(way) == TO_DRIP ? &pass->runoff->dripping[index] : &account->ledger.out;
        const double *kg = flow->cargo.kg;
        *sum = matter_sum(*sum, (Matter){flow->water, flow->heat, kg[CARGO_DIRT], kg[CARGO_RUST] + kg[CARGO_COPPER],
                                         flow->water / WATER_DENSITY});
        if (way_kind(way) == TO_DRIP)
            pass->runoff->coppers[index] += kg[CARGO_COPPER];
    }
}

// Running water takes dust along, and leaves some of its load in the pores that it crosses.
static void wash(const Pass *pass, size_t s, double running) {
    Skin *skin = pass->skin;
    const Surfel *surfel = &skin->surfels.list.items[s];
    if (skin->dust[s] > 0) {
        double share = running / (running + WASHING_WATER * surfel->area);
        skin->loose[s].kg[CARGO_DIRT] += share * skin->dust[s];
        skin->dust[s] -= share * skin->dust[s];
        skin->conditions[s].of[CHANNEL_DUST] *= (float)(1 - share);
    }
    double grip = GRIP * sqrtf(surfel->area) * (0.15f + skin->coverings[surfel->instance].fabric->porosity);
    stain(pass, s, grip / (1 + grip), STREAK_DARKNESS);
}

static void drain(const Pass *pass, size_t s, Account *account) {
    Wetting *w = &pass->runoff->wettings[s];
    bool ponded = pass->runoff->floods[s] > 0;
    if (!ponded && is_left_alone(pass, s))
        return;
    if (!ponded && (w->water > 0 || w->ice > 0 || w->absorbed > 0))
        exchange(pass, s, account);
    if (!(w->water > 0))
        return;
    double share =
        ponded ? 1 : 1 - held_on(&pass->skin->surfels.list.items[s], w->water, pass->step->seconds) / w->water;
    if (!(share > 0))
        return;
    Flow flow = {share * w->water, share * w->heat};
    w->water -= flow.water, w->heat -= flow.heat;
    if (pass->runoff->dirty && !ponded)
        wash(pass, s, flow.water);
    for (int c = 0; pass->runoff->dirty && c < CARGOES; c++)
        pass->skin->loose[s].kg[c] -= flow.cargo.kg[c] = share * pass->skin->loose[s].kg[c];
    pass_on(pass, &flow, pass->runoff->drainage.next[s], account);
}

// Ponds exchange heat first, since all their water then runs together to be levelled.
static void drain_batch(const Pass *pass, size_t first, size_t end, Account *account) {
    const Drainage *drainage = &pass->runoff->drainage;
    const uint32_t *order = drainage->order.items;
    for (size_t k = first; k < end; k++)
        if (way_kind(order[k]) == TO_SURFEL && pass->runoff->floods[order[k]] > 0 && !is_left_alone(pass, order[k]))
            exchange(pass, order[k], account);
    for (size_t k = first; k < end; k++) {
        if (way_kind(order[k]) == TO_SURFEL) {
            drain(pass, order[k], account);
            continue;
        }
        const Pond *pond = &drainage->ponds.items[way_index(order[k])];
        Flow overflow = pond_settle(pass->runoff, pass->skin, pond, pass->gathered, pass->holdings);
        pass_on(pass, &overflow, pond->outlet, account);
    }
}

bool runoff_advance(Context *ctx, Runoff *runoff, Skin *skin, const RunoffStep *step, Ledger *ledger) {
    const Indices *batches = &runoff->drainage.batches;
    double thawed = smoothstep(-1, 1, (float)step->forcing->ground_temperature);
    Pass pass = {runoff,
                 skin,
                 step,
                 ambient_of(step->forcing),
                 -expm1(-step->seconds / SOAKING_TIME),
                 step->law.infiltration * (0.05 + 0.95 * thawed) * step->seconds,
                 NEW(ctx, Flow, runoff->drainage.hollows.count),
                 NEW(ctx, Holding, runoff->drainage.hollows.count)};
    Account *accounts = NEW(ctx, Account, batches->count);
    size_t count = accounts && pass.gathered && pass.holdings ? batches->count : 0;
    PARALLEL_FOR(ctx, 1)
    for (size_t b = 0; b < count; b++) {
        Account account = {0};
        drain_batch(&pass, b ? batches->items[b - 1] : 0, batches->items[b], &account);
        accounts[b] = account;
    }
    for (size_t b = 0; b < count; b++) {
        ledger_add(ledger, &accounts[b].ledger);
        ledger_add_heat(ledger, accounts[b].heat);
    }
    free(accounts);
    free(pass.gathered), free(pass.holdings);
    return context_running(ctx);
}
