// The slices of an avalanche's descent, and the parcels that come and go between them.
#include "base/random.h"
#include "solvers/avalanche/parts.h"
#include "solvers/avalanche/powder.h"
#include "solvers/avalanche/walls_physics.h"

static const double SPLITS_AT = 1.8, STRANDED_AT = 0.03; // of a parcel's mass at birth
static const float FASTEST = 1000;                       // m/s; beyond it a method has diverged

static DescentRules rules_of(const DescentSetup *setup, const Avalanche *avalanche) {
    const Relief *relief = &avalanche->relief;
    Vec2 size = relief_cell_size(relief);
    return (DescentRules){setup->friction,
                          setup->curvature,
                          setup->erosion,
                          avalanche->density,
                          avalanche->scale,
                          relief->origin,
                          scale2(relief->across, 1 / square(size.x)),
                          scale2(relief->down, 1 / square(size.y)),
                          minf(size.x, size.y),
                          relief_cell_area(relief),
                          relief->width,
                          relief->height};
}

Descent *descent_open(Context *ctx, const DescentSetup *setup, Avalanche *avalanche, bool fresh) {
    const Relief *relief = &avalanche->relief;
    Descent *d = NEW(ctx, Descent, 1);
    if (!d)
        return NULL;
    size_t pitch = (size_t)relief->width + 2 * (size_t)NODE_MARGIN;
    *d = (Descent){*setup,
                   avalanche,
                   instruction_set(),
                   NEW(ctx, Node, pitch * ((size_t)relief->height + 2 * (size_t)NODE_MARGIN)),
                   pitch,
                   rules_of(setup, avalanche)};
    bool on_device = ctx->device && setup->method == &descent_depth_averaged && !setup->is_small;
    if (d->nodes && (!setup->method->open || setup->method->open(ctx, d, fresh)) &&
        (!on_device || descent_device_open(ctx, d)))
        return d;
    descent_close(d);
    return NULL;
}

void descent_close(Descent *d) {
    if (!d)
        return;
    if (d->engine)
        d->setup.method->close(d->engine);
    descent_device_close(d);
    free(d->nodes);
    ARRAY_FREE(&d->touched);
    ARRAY_FREE(&d->footings);
    free(d);
}

void descent_meet_buildings(const Descent *d, Vec3 from, float height, Vec3 *position, Vec3 *velocity) {
    uint32_t cell = relief_cell_at(&d->avalanche->relief, plan(from));
    if (cell != NO_INDEX && d->setup.built[cell])
        slide_along_walls(d->setup.buildings, d->rules.cell, from, height, position, velocity);
}

// The halves lie a little apart, side by side.
static bool split(Context *ctx, Descent *d, size_t i) {
    Avalanche *a = d->avalanche;
    Parcel *p = &a->parcels.items[i];
    p->mass /= 2;
    Parcel twin = *p;
    twin.id = a->next_id++;
    float turn = 2 * PI_F * random_unit(ctx->seed, twin.id),
          reach = a->points.count ? 0.5f * a->spacing : 0.2f * d->rules.cell;
    Vec3 offset = scale3(vec3(cosf(turn), sinf(turn), a->points.count ? 1.5f : 0), reach);
    if (!d->setup.buildings && relief_cell_at(&a->relief, plan(add3(twin.position, offset))) != NO_INDEX)
        twin.position = add3(twin.position, offset);
    else
        twin.velocity = along3(twin.velocity, offset, 0.5f);
    if (!ARRAY_PUSH(ctx, &a->parcels, twin))
        return false;
    MpmPoint point = a->points.count ? a->points.items[i] : (MpmPoint){0};
    return !a->points.count || ARRAY_PUSH(ctx, &a->points, point);
}

static bool is_on_relief(const Descent *d, Vec3 position, uint32_t *cell) {
    *cell = cell_under(d->rules, position);
    return *cell != NO_INDEX && !isnan(d->avalanche->relief.ground[*cell]);
}

// Removes parcels that have left or dwindled, and splits those that have grown. Returns their kinetic energy.
static double take_stock(Context *ctx, Descent *d, DescentAccount *account) {
    Avalanche *a = d->avalanche;
    size_t kept = 0;
    double twice = 0;
    for (size_t i = 0; i < a->parcels.count; i++) {
        const Parcel *p = &a->parcels.items[i];
        uint32_t cell;
        if (!is_on_relief(d, p->position, &cell)) {
            account->lost += p->mass;
        } else if (p->mass < STRANDED_AT * p->born) {
            a->stranded[cell] += p->mass;
        } else {
            twice += p->mass * dot3(p->velocity, p->velocity);
            if (kept != i && a->points.count)
                a->points.items[kept] = a->points.items[i];
            if (kept++ != i)
                a->parcels.items[kept - 1] = *p;
        }
    }
    a->parcels.count = kept, a->points.count = a->points.count ? kept : 0;
    for (size_t i = 0; d->trades && i < kept && a->parcels.count < a->most_parcels; i++)
        if (a->parcels.items[i].mass > SPLITS_AT * a->parcels.items[i].born && !split(ctx, d, i))
            break;
    return twice / 2;
}

// A slab that has not moved after the time of a long fall never will.
static void test_rest(Descent *d, double energy) {
    Avalanche *a = d->avalanche;
    a->peak_energy = fmax(a->peak_energy, energy);
    a->stopped = !a->parcels.count || (energy <= d->setup.stop * a->peak_energy && d->setup.stop > 0 &&
                                       a->time > 10 * sqrt(a->scale / GRAVITY));
    for (size_t i = 0; a->stopped && i < a->parcels.count; i++)
        a->parcels.items[i].velocity = vec3(0, 0, 0);
}

// Takes one of the equal slices that fill `left`, and returns its length; 0 on failure.
static double take_slice(Context *ctx, Descent *d, double left, DescentAccount *account) {
    Avalanche *a = d->avalanche;
    if (d->device)
        descent_device_sum(ctx, d);
    else if (!nodes_sum(ctx, d))
        return 0;
    if (!(d->fastest < FASTEST)) {
        context_record(ctx, STATUS_FAILED, "avalanche: diverged after %.4g s; try another --quality or --method",
                       a->time);
        return 0;
    }
    double seconds = left / ceil(left / d->setup.method->slice(d)), steps = 0;
    if (d->device)
        descent_device_move(ctx, d, (float)seconds), steps++;
    else if (!nodes_trade(ctx, d, (float)seconds, account) || !d->setup.method->move(ctx, d, (float)seconds, &steps))
        return 0;
    account->steps += steps, account->parcel_steps += steps * (double)a->parcels.count;
    a->time += seconds;
    return context_running(ctx) ? seconds : 0;
}

// The same for as many slices as pass between two counts of the parcels: one, or some on a device.
static double take_slices(Context *ctx, Descent *d, double left, DescentAccount *account) {
    if (d->device && !descent_device_send(ctx, d))
        return 0;
    double taken = 0;
    for (int k = 0; k < (d->device ? SLICES_ON_DEVICE : 1) && left - taken > 1e-9 * left; k++) {
        double seconds = take_slice(ctx, d, left - taken, account);
        if (seconds == 0)
            return 0;
        taken += seconds;
    }
    if (d->device)
        descent_device_fetch(ctx, d, account);
    test_rest(d, take_stock(ctx, d, account));
    return context_running(ctx) ? taken : 0;
}

static bool flow(Context *ctx, Descent *d, double seconds, DescentAccount *account) {
    double left = seconds;
    while (left > 1e-9 * seconds && !d->avalanche->stopped) {
        double taken = take_slices(ctx, d, left, account);
        if (taken == 0)
            return false;
        left -= taken;
    }
    if (!d->avalanche->stopped)
        return true;
    d->avalanche->time += left;
    return !d->setup.obstacles || left <= 0 || obstacles_advance(ctx, d->setup.obstacles, left);
}

bool descent_advance(Context *ctx, Descent *d, double seconds, DescentAccount *account) {
    Powder *powder = d->setup.powder;
    d->rules = rules_of(&d->setup, d->avalanche); // one descent may serve several slides
    for (double left = seconds; left > 1e-9 * seconds;) {
        double part = powder ? left / ceil(left / powder_slice(ctx, powder, d->avalanche)) : left;
        if (!flow(ctx, d, part, account) ||
            (powder && !powder_advance(ctx, powder, d->avalanche, (float)part, &account->lifted, &account->lost)))
            return false;
        left -= part;
    }
    return true;
}
