// Launching the kernels of smoothed_particles.cl. The host pours, chooses the steps, and answers for free bodies.
#include <string.h>

#include "compute/bins.h"
#include "solvers/liquid/device_physics.h"
#include "solvers/liquid/sph.h"
#include "solvers/rigid/device_panels.h"

DECLARE_SOURCE(smoothed_particles_cl);

typedef struct SphDevice {
    Stock stock;
    SphRules rules;
    DevicePanels panels;
    Bins bins;
    Buffer *motes[2], *velocities[2]; // now and before the sort; free and pushed
    Buffer *points, *states, *normals, *pairs, *touches, *counts, *carriers, *route, *drifts, *speeds;
    size_t room, held; // motes that fit; and those that are there, with the ones that have just gone
    size_t sent;       // of the host's
    uint32_t sampled[SPEED_BINS];
    Drift *drifting;
    ARRAY(DeviceMote) parcel; // on their way
    ARRAY(BinKey) keys;
} SphDevice;

#define STATE(d)                                                                                                       \
    BY((d)->rules), ON((d)->motes[0]), ON((d)->points), ON((d)->velocities[0]), ON((d)->velocities[1]),                \
        ON((d)->states), ON((d)->normals), ON((d)->pairs), ON((d)->touches), ON((d)->counts), ON_PANELS((d)->panels)
#define FOR_MOTES(ctx, d, kernel, ...)                                                                                 \
    LAUNCH(ctx, smoothed_particles_cl, kernel, range_of_line((d)->rules.count), __VA_ARGS__)

bool sph_device_open(Context *ctx, LiquidSolver *s) {
    SphDevice *d = s->device = NEW(ctx, SphDevice, 1);
    if (!d)
        return false;
    const LiquidSetup *setup = &s->setup;
    const Route *route = &setup->guide.route;
    Stock *stock = &d->stock;
    stock->ctx = ctx;
    d->rules = (SphRules){film_of(s),
                          .gravity = setup->gravity,
                          .drain = setup->drain,
                          .mass = mote_mass(s),
                          .drain_radius = setup->drain_radius,
                          .guide_radius = setup->guide.radius,
                          .guide_speed = setup->guide.speed,
                          .census_offset = CENSUS_OFFSET,
                          .rows = 40,
                          .waypoints = (uint32_t)route->count};
    panels_open(stock, s->obstacles, mote_mass(s), &d->panels);
    d->bins = bins_open(stock);
    Buffer **quads[] = {d->velocities, d->velocities + 1, &d->points, &d->states, &d->normals};
    for (size_t k = 0; k < COUNT_OF(quads); k++)
        *quads[k] = buffer_new(stock, 0, sizeof(Quad));
    d->motes[0] = buffer_new(stock, 0, sizeof(DeviceMote)), d->motes[1] = buffer_new(stock, 0, sizeof(DeviceMote));
    d->pairs = buffer_new(stock, 0, sizeof(Pair)), d->touches = buffer_new(stock, 0, MOST_TOUCHES * sizeof(Touch));
    d->counts = buffer_new(stock, 0, 2 * sizeof(int32_t)), d->carriers = buffer_new(stock, 0, sizeof(Carrier));
    d->speeds = BUFFER_TWIN(stock, d->sampled, SPEED_BINS), d->route = buffer_new(stock, route->count, sizeof(Vec3));
    for (size_t k = 0; k < route->count; k++)
        buffer_write(d->route, k, 1, &route->items[k].position);
    d->drifting = NEW(ctx, Drift, d->panels.pieces.count);
    d->drifts = BUFFER_TWIN(stock, d->drifting, d->panels.pieces.count);
    return context_running(ctx);
}

void sph_device_close(LiquidSolver *s) {
    SphDevice *d = s->device;
    if (!d)
        return;
    stock_free(&d->stock);
    panels_close(&d->panels);
    free(d->drifting), free(d->parcel.items), free(d->keys.items);
    free(d);
}

// The grid has about as many cells as there is room for particles, in the shape of their box.
void sph_device_begin(LiquidSolver *s, double seconds) {
    SphDevice *d = s->device;
    const Motes *motes = &s->liquid->motes;
    double coming = fmax(s->setup.tap.flow, 0) * fmin(seconds, s->setup.tap.seconds) / mote_volume(s->liquid);
    d->room = motes->count + (size_t)(1.1 * coming) + 1024, d->held = d->sent = d->rules.count = 0;
    memset(d->sampled, 0, sizeof d->sampled);
    Box box = box_empty();
    for (size_t i = 0; i < motes->count; i++)
        box = box_with(box, motes->items[i].position);
    Quad cells = quad(box_size(box), 0) / s->census.cell + 8;
    uint32_t *bits = d->rules.bits;
    for (bits[0] = bits[1] = bits[2] = 2; bin_of_gone(&d->rules) < d->room && bin_of_gone(&d->rules) < 1u << 28;) {
        int axis = cells[0] >= cells[1] && cells[0] >= cells[2] ? 0 : cells[1] >= cells[2] ? 1 : 2;
        bits[axis]++, cells[axis] /= 2;
    }
    Buffer *all[] = {d->motes[0], d->motes[1], d->velocities[0], d->velocities[1], d->points,
                     d->states,   d->normals,  d->touches,       d->counts};
    for (size_t k = 0; k < COUNT_OF(all); k++)
        buffer_fit(all[k], d->room);
    buffer_fit(d->carriers, d->panels.piece_count > 1 ? d->room : 0);
    bins_fit(&d->bins, d->room);
    panels_follow(&d->panels);
}

size_t sph_device_count_speeds(const LiquidSolver *s, size_t bins[SPEED_BINS], size_t stride, size_t *spared) {
    const SphDevice *d = s->device;
    for (size_t k = 0; k < SPEED_BINS; k++)
        bins[k] = d->sampled[k];
    *spared = (d->rules.count + s->liquid->motes.count - d->sent) / stride / 100;
    return d->sent;
}

// The host's list loses the motes that have gone.
bool sph_device_end(Context *ctx, LiquidSolver *s) {
    SphDevice *d = s->device;
    Motes *motes = &s->liquid->motes, kept;
    if (!ARRAY_RESERVE(ctx, &d->parcel, d->held) || !ARRAY_RESERVE(ctx, &s->spare, motes->count))
        return false;
    buffer_read(d->motes[0], 0, d->held, d->parcel.items);
    if (!context_running(ctx))
        return false;
    s->spare.count = 0;
    for (size_t i = 0; i < d->held; i++) {
        const DeviceMote *from = &d->parcel.items[i];
        if (is_drained(s, from->position) || is_lost(s, from->position))
            continue;
        Mote *to = &s->spare.items[s->spare.count++];
        *to = motes->items[from->index / 2];
        to->position = from->position, to->velocity = from->velocity, to->pressure = from->pressure,
        to->touches = from->index & 1;
    }
    for (size_t i = d->sent; i < motes->count; i++)
        s->spare.items[s->spare.count++] = motes->items[i];
    kept = s->spare, s->spare = *motes, *motes = kept;
    return true;
}

// Those that the device lacks. If there is no room for them, it starts afresh.
static bool send_motes(Context *ctx, LiquidSolver *s, float dt) {
    SphDevice *d = s->device;
    const Motes *motes = &s->liquid->motes;
    if (d->held + motes->count - d->sent > d->room) {
        if (!sph_device_end(ctx, s))
            return false;
        sph_device_begin(s, dt);
    }
    size_t count = motes->count - d->sent;
    if (!ARRAY_RESERVE(ctx, &d->parcel, count) || !ARRAY_RESERVE(ctx, &d->keys, count))
        return false;
    for (size_t k = 0; k < count; k++, d->sent++) {
        const Mote *mote = &motes->items[d->sent];
        d->parcel.items[k] = (DeviceMote){mote->position, mote->pressure, mote->velocity, 2 * (uint32_t)d->sent};
        d->keys.items[k] = (BinKey){bin_beside(&d->rules, mote->position, 0, 0, 0), (uint32_t)d->sent};
    }
    buffer_write(d->motes[0], d->held, count, d->parcel.items),
        buffer_write(d->bins.keys, d->held, count, d->keys.items);
    d->held += count, d->rules.count += (uint32_t)count;
    return true;
}

static bool pair_up(Context *ctx, SphDevice *d) {
    uint32_t news[NEWS_WORDS];
    bins_sort(ctx, &d->bins, d->held, bin_of_gone(&d->rules) + 1);
    buffers_swap(d->motes);
    d->held = d->rules.count;
    FOR_MOTES(ctx, d, "arrange_motes", STATE(d), ON(d->motes[1]), ON(d->bins.order), ON(d->route), ON(d->carriers));
    for (;; d->rules.rows = news[NEWS_PAIRS] + 4) {
        buffer_fit(d->pairs, (size_t)d->rules.rows * d->rules.count);
        FOR_MOTES(ctx, d, "weigh_motes", STATE(d), ON(d->bins.starts));
        if (!panels_read(&d->panels, news))
            return false;
        if (news[NEWS_PAIRS] <= d->rules.rows)
            return true;
    }
}

static void correct_pressures(Context *ctx, LiquidSolver *s, uint32_t whole) {
    SphDevice *d = s->device;
    for (size_t k = 1; k < d->panels.pieces.count; k++) {
        const Floater *f = &s->floaters.items[d->panels.pieces.items[k].part];
        d->drifting[k] = (Drift){f->view.velocity, f->view.spin, f->velocity, f->spin};
    }
    if (d->panels.has_free)
        SEND(d->drifts);
    FOR_MOTES(ctx, d, "correct_pressures", STATE(d), ON(d->drifts), BY(whole));
}

static void push(Context *ctx, LiquidSolver *s) {
    SphDevice *d = s->device;
    uint32_t news[NEWS_WORDS];
    FOR_MOTES(ctx, d, "push_motes", STATE(d));
    if (!d->panels.has_free || !panels_read(&d->panels, news))
        return;
    for (size_t part = 1; part < s->floaters.count; part++)
        s->floaters.items[part].shove = panels_shove_on(&d->panels, part);
    floaters_respond(s);
}

// As in sph.c: one round against divergence, the other forces, and then as many as the density needs.
static bool solve(Context *ctx, LiquidSolver *s) {
    SphDevice *d = s->device;
    correct_pressures(ctx, s, false);
    push(ctx, s);
    floaters_shove(s);
    buffer_clear(d->panels.report);
    buffers_swap(d->velocities);
    if (d->rules.forces.tension > 0)
        FOR_MOTES(ctx, d, "tense_surface", STATE(d));
    for (int round = 1; round <= d->rules.forces.rounds; round++) {
        uint32_t is_last = round == d->rules.forces.rounds;
        FOR_MOTES(ctx, d, "rub_motes", STATE(d), BY(is_last));
        buffers_swap(d->velocities);
    }
    for (int round = 0;; round++) {
        uint32_t news[NEWS_WORDS];
        s->iterations++;
        push(ctx, s);
        correct_pressures(ctx, s, true);
        if (!panels_read(&d->panels, news))
            return false;
        if (sph_is_solved(s, round, news[NEWS_ERROR] / (double)ERROR_SCALE * d->rules.count, d->rules.count))
            break;
    }
    floaters_shove(s);
    return true;
}

bool sph_device_step(Context *ctx, LiquidSolver *s, float dt, double elapsed, LiquidAccount *account) {
    SphDevice *d = s->device;
    uint32_t news[NEWS_WORDS];
    d->rules.dt = dt, d->rules.forces = sph_forces(s, dt), d->rules.pressure_unit = sph_pressure_unit(s, dt);
    floaters_begin(s, dt);
    if (!send_motes(ctx, s, dt) || !pair_up(ctx, d) || (d->rules.count && !solve(ctx, s)) ||
        !liquid_move_walls(ctx, s, dt, &d->rules.carrying))
        return false;
    d->rules.bounds = s->bounds, d->rules.sampling = (uint32_t)(s->liquid->motes.count / SPEED_SAMPLES + 1);
    panels_follow(&d->panels);
    buffer_clear(d->speeds);
    FOR_MOTES(ctx, d, "move_motes", STATE(d), ON(d->carriers), ON(d->bins.keys), ON(d->speeds));
    FETCH(d->speeds);
    if (!panels_read(&d->panels, news))
        return false;
    account->drained += news[NEWS_DRAINED], account->lost += news[NEWS_LOST];
    d->rules.count -= news[NEWS_DRAINED] + news[NEWS_LOST];
    return !news[NEWS_DIVERGED] || mote_diverged(ctx, &s->liquid->motes.items[news[NEWS_DIVERGED] - 1], elapsed);
}
