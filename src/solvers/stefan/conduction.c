// The enthalpy method, implicit in time. Voxels that hold both phases are pinned at 0 C and take whatever heat flows to
// them; the others' temperatures are solved for. Rows are scaled by the conductance of a cube of ice.
#include "solvers/stefan/parts.h"

static const uint32_t PINNED = NO_INDEX - 1, EMPTY = NO_INDEX; // in place of a row

typedef struct Conduction {
    Stefan *s;
    Icework *ice;
    double seconds;
    double unit;            // W/K
    float solid, liquid;    // conductivities, relative to ice's
    float coldest, warmest; // that a guess may be
    size_t count;
    float lead;                    // half the cells by which a freezing front is expected to move; else 0
    ARRAY(float) sources, changes; // by row
    float *temperature;            // by voxel
} Conduction;

// Snow's follows Yen (1981).
static float relative_conductivity(const Icework *ice) {
    return icework_is_snow(ice) ? powf(ice->density / (float)ICE_DENSITY, 1.88f) : 1;
}

static bool is_mixed(const Icework *ice, size_t i) {
    double latent = icework_latent(ice) * level_fill(ice->level[i]);
    return ice->heat[i] <= 0 && ice->heat[i] > -latent * (1 - 1e-6);
}

static bool is_liquid(const Conduction *c, size_t i) {
    return c->ice->heat[i] > 0;
}

// Returns whether any voxel is off the melting point.
static bool classify(Context *ctx, Conduction *c) {
    const Icework *ice = c->ice;
    atomic_bool varies = false;
    PARALLEL_FOR(ctx, 8192)
    for (size_t i = 0; i < voxels_count(&ice->grid); i++) {
        c->s->rows[i] = level_fill(ice->level[i]) == 0 ? EMPTY : is_mixed(ice, i) ? PINNED : 0;
        double temperature = c->s->rows[i] ? 0 : voxel_temperature(ice, i);
        if (temperature != 0) {
            c->temperature[i] = clampf((float)temperature, c->coldest, c->warmest);
            atomic_store_explicit(&varies, true, memory_order_relaxed);
        }
    }
    return varies;
}

static void pin(Conduction *c, size_t i) {
    c->s->rows[i] = PINNED, c->temperature[i] = 0;
}

// Ice that is being warmed at its melting point stays there. Returns whether any other face is at it and cooling.
static bool pin_faces(const Context *ctx, Conduction *c) {
    const bool melts = c->s->setup.law.mode == STEFAN_MELTS;
    bool cools = false;
    PARALLEL_FOR_REDUCED(ctx, 1024, c->s->faces.count, || : cools)
    for (size_t k = 0; k < c->s->faces.count; k++) {
        const IceFace *f = &c->s->faces.items[k];
        if ((c->temperature[f->cell] == 0 && f->gain >= 0 && !is_liquid(c, f->cell)) ||
            (melts && is_liquid(c, f->cell)))
            pin(c, f->cell);
        cools = cools || c->s->rows[f->cell] != PINNED;
    }
    return cools;
}

// Water that touches cold ice has the front in it.
static void pin_shores(Context *ctx, Conduction *c) {
    const Voxels *grid = &c->ice->grid;
    for (int odd = 0; odd < 2; odd++) {
        PARALLEL_FOR(ctx, 4)
        for (int z = odd; z < grid->size[2]; z += 2)
            for (size_t i = voxels_index(grid, 0, 0, z), end = i + voxels_stride(grid, 2); i < end; i++)
                for (int side = 0; c->temperature[i] > 0 && side < 6; side++)
                    if (c->temperature[voxels_beside(grid, i, side)] < 0)
                        pin(c, i);
    }
}

// Between a row's voxel and a neighbour that is not empty. A freezing front lies where it will be halfway through the
// step, and any other in the middle of its voxel.
static float conductance(const Conduction *c, size_t i, size_t other) {
    const Icework *ice = c->ice;
    float own = is_liquid(c, i) ? c->liquid : c->solid, fill = level_fill(ice->level[other]);
    float contact = minf(level_fill(ice->level[i]), fill);
    if (c->s->rows[other] == PINNED)
        return own * contact /
               (c->lead > 0 && !is_liquid(c, i) ? 0.5f + icework_solid(ice, other) / fill + c->lead : 1);
    float beyond = is_liquid(c, other) ? c->liquid : c->solid;
    return 2 * own * beyond / (own + beyond) * contact;
}

static double capacity(const Conduction *c, size_t i) { // J/K
    const Icework *ice = c->ice;
    return level_fill(ice->level[i]) * icework_cell_volume(ice) *
           (is_liquid(c, i) ? liquid_density(ice) * WATER_HEAT_CAPACITY : ice->density * ICE_HEAT_CAPACITY);
}

static double heat_at(const Conduction *c, size_t i, double temperature) {
    return capacity(c, i) * temperature - (is_liquid(c, i) ? 0 : icework_latent(c->ice) * level_fill(c->ice->level[i]));
}

// Counts the even and odd rows in some layers on from `counts`, and with `cells` numbers them.
static void number_layers(const Conduction *c, Stint layers, size_t counts[2], PoissonCell *cells) {
    const Voxels *grid = &c->ice->grid;
    size_t i = voxels_index(grid, 0, 0, (int)layers.first), next[2] = {counts[0], counts[1]};
    for (int z = (int)layers.first; z < (int)layers.end; z++)
        for (int y = 0; y < grid->size[1]; y++)
            for (int x = 0; x < grid->size[0]; x++, i++) {
                if (c->s->rows[i] >= PINNED)
                    continue;
                size_t row = next[(x + y + z) & 1]++;
                if (cells)
                    c->s->rows[i] = (uint32_t)row, cells[row] = (PoissonCell){{x, y, z}};
            }
    counts[0] = next[0], counts[1] = next[1];
}

static bool number_rows(Context *ctx, Conduction *c) {
    Poisson *poisson = &c->s->poisson;
    size_t counts[MOST_STINTS][2] = {0}, layers = (size_t)c->ice->grid.size[2];
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < MOST_STINTS; k++)
        number_layers(c, stint_part(layers, k), counts[k], NULL);
    c->count = 0;
    for (int odd = 0; odd < 2; odd++)
        for (int k = 0; k < MOST_STINTS; k++)
            c->count += counts[k][odd], counts[k][odd] = c->count - counts[k][odd];
    if (!poisson_resize(ctx, poisson, c->count, counts[0][1]))
        return false;
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < MOST_STINTS; k++)
        number_layers(c, stint_part(layers, k), counts[k], poisson->levels[0].cells.items);
    return ARRAY_RESERVE(ctx, &c->sources, c->count) && ARRAY_RESERVE(ctx, &c->changes, c->count);
}

static size_t voxel_of(const Conduction *c, size_t row) {
    const int32_t *at = c->s->poisson.levels[0].cells.items[row].at;
    return voxels_index(&c->ice->grid, at[0], at[1], at[2]);
}

static void assemble(Context *ctx, Conduction *c) {
    PoissonRow *rows = c->s->poisson.levels[0].rows.items;
    double scale = 1 / (c->seconds * c->unit);
    FOR_POISSON_ROWS (ctx, c->s->poisson.levels, 1024, r) {
        size_t i = voxel_of(c, r);
        PoissonRow row = {.diagonal = (float)(capacity(c, i) * scale)};
        float source = (float)((c->ice->heat[i] - heat_at(c, i, c->temperature[i])) * scale);
        for (int side = 0; side < 6; side++) {
            size_t other = voxels_beside(&c->ice->grid, i, side);
            uint32_t next = c->s->rows[other];
            float weight = next == EMPTY ? 0 : conductance(c, i, other);
            row.next[side] = next < PINNED ? next : (uint32_t)r, row.weights[side] = next < PINNED ? weight : 0;
            row.diagonal += weight, source += weight * (c->temperature[other] - c->temperature[i]);
        }
        rows[r] = row, c->sources.items[r] = source;
    }
    PARALLEL_FOR_MANY(ctx, 1024, c->s->faces.count)
    for (size_t k = 0; k < c->s->faces.count; k++) {
        const IceFace *f = &c->s->faces.items[k];
        uint32_t r = c->s->rows[f->cell];
        if (r == PINNED)
            continue;
        rows[r].diagonal += (float)(f->loss / c->unit);
        c->sources.items[r] += (float)((f->gain - f->loss * c->temperature[f->cell]) / c->unit);
    }
}

static double residual_of(const void *conduction, Stint part) {
    double sum = 0;
    for (size_t r = part.first; r < part.end; r++)
        sum += ((const Conduction *)conduction)->sources.items[r];
    return sum;
}

static double stiffness_of(const void *rows, Stint part) {
    double sum = 0;
    for (const PoissonRow *row = (const PoissonRow *)rows + part.first; row < (const PoissonRow *)rows + part.end;
         row++) {
        double excess = row->diagonal;
        for (int side = 0; side < 6; side++)
            excess -= row->weights[side];
        sum += excess;
    }
    return sum;
}

// An even shift of the solution cancels the sum of its residuals, so that no heat is lost however loose the tolerance.
static bool solve(Context *ctx, Conduction *c) {
    Poisson *poisson = &c->s->poisson;
    if (!number_rows(ctx, c))
        return false;
    if (!c->count)
        return true;
    assemble(ctx, c);
    if (!poisson_prepare(ctx, poisson))
        return false;
    poisson_solve(ctx, poisson, c->sources.items, c->changes.items, 1e-3f, NULL, NULL);
    double residual = parallel_sum(ctx, 4096, c->count, residual_of, c);
    double stiffness = parallel_sum(ctx, 4096, c->count, stiffness_of, poisson->levels[0].rows.items);
    float shift = stiffness > 0 ? (float)(residual / stiffness) : 0;
    FOR_POISSON_ROWS (ctx, c->s->poisson.levels, 1024, r)
        c->temperature[voxel_of(c, r)] += c->changes.items[r] + shift;
    return true;
}

// Pins the faces that have passed the melting point, and tells whether there were any.
static bool pin_crossings(Conduction *c) {
    bool any = false;
    for (const IceFace *f = c->s->faces.items; f < c->s->faces.items + c->s->faces.count; f++)
        if (c->s->rows[f->cell] != PINNED && (is_liquid(c, f->cell) ? -1.0f : 1.0f) * c->temperature[f->cell] > 0.1f)
            pin(c, f->cell), any = true;
    return any;
}

// Returns how its solid share changes.
static float give_heat(Icework *ice, size_t i, double heat) {
    float before = icework_solid(ice, i);
    ice->heat[i] += heat;
    return icework_solid(ice, i) - before;
}

static bool note_advance(Context *ctx, Stefan *s, size_t i, float advance) {
    return ARRAY_PUSH(ctx, &s->front, (uint32_t)i) && ARRAY_PUSH(ctx, &s->advances, advance);
}

typedef struct Feed {
    size_t voxel;
    double heat;
    float advance; // in its solid share
} Feed;
typedef ARRAY(Feed) Feeds;

static Feeds give_feeds(Context *ctx, const Conduction *c, Stint part, float *flows) {
    Feeds feeds = {0};
    double latent = icework_latent(c->ice);
    for (size_t i = part.first; i < part.end; i++) {
        if (c->s->rows[i] != PINNED)
            continue;
        double flow = 0;
        for (int side = 0; side < 6; side++) {
            size_t other = voxels_beside(&c->ice->grid, i, side);
            flow += c->s->rows[other] < PINNED ? conductance(c, other, i) * c->temperature[other] : 0;
        }
        double heat = flow * c->unit * c->seconds + flows[i] * latent;
        flows[i] = 0;
        if (heat != 0 && !ARRAY_PUSH(ctx, &feeds, (Feed){i, heat, give_heat(c->ice, i, heat)}))
            break;
    }
    return feeds;
}

// `flows` has the heat that each pinned voxel gets from its face, in voxels of latent heat.
static bool feed_front(Context *ctx, Conduction *c, float *flows) {
    Feeds parts[MOST_STINTS];
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < MOST_STINTS; k++)
        parts[k] = give_feeds(ctx, c, stint_part(voxels_count(&c->ice->grid), k), flows);
    double latent = icework_latent(c->ice), sum = 0, squares = 0;
    bool ok = context_running(ctx);
    for (Feeds *feeds = parts; feeds < parts + MOST_STINTS; feeds++) {
        for (size_t k = 0; ok && k < feeds->count; k++) {
            Feed feed = feeds->items[k];
            sum += fabs(feed.heat), squares += feed.heat * feed.heat;
            ok = note_advance(ctx, c->s, feed.voxel, feed.advance);
        }
        ARRAY_FREE(feeds);
    }
    c->s->stride = sum > 0 ? squares / sum / latent : 0;
    return ok;
}

// A voxel that froze before the step was over hands the rest of its cold on to the water beside it.
static bool carry_front_on(Context *ctx, Stefan *s) {
    Icework *ice = s->ice;
    double latent = icework_latent(ice);
    for (size_t k = 0, most = 4 * s->front.count; k < s->front.count && k < most; k++) {
        size_t i = s->front.items[k];
        double excess = ice->heat[i] + latent * level_fill(ice->level[i]), liquid[6] = {0}, sum = 0;
        for (int side = 0; excess < -1e-4 * latent && side < 6; side++) {
            size_t other = voxels_beside(&ice->grid, i, side);
            sum += liquid[side] = level_fill(ice->level[other]) - icework_solid(ice, other);
        }
        for (int side = 0; sum > 1e-3 && side < 6; side++)
            if (liquid[side] > 0) {
                ice->heat[i] -= excess * liquid[side] / sum;
                size_t other = voxels_beside(&ice->grid, i, side);
                if (!note_advance(ctx, s, other, give_heat(ice, other, excess * liquid[side] / sum)))
                    return false;
            }
    }
    return true;
}

static bool apply(Context *ctx, Conduction *c, double *heat) {
    Stefan *s = c->s;
    for (const IceFace *f = s->faces.items; f < s->faces.items + s->faces.count; f++) {
        double gained = (f->gain - (double)f->loss * c->temperature[f->cell]) * c->seconds;
        double bathed = f->bathing * (puddle_temperature(&c->ice->puddle) - c->temperature[f->cell]) * c->seconds;
        *heat += gained, s->bathed += bathed;
        s->work[1][f->cell] = s->rows[f->cell] == PINNED ? (float)(gained / icework_latent(c->ice)) : 0;
    }
    if (!feed_front(ctx, c, s->work[1]))
        return false;
    FOR_POISSON_ROWS (ctx, c->s->poisson.levels, 1024, r) {
        size_t i = voxel_of(c, r);
        c->ice->heat[i] = heat_at(c, i, c->temperature[i]), c->temperature[i] = 0;
    }
    return carry_front_on(ctx, s);
}

bool conduction_step(Context *ctx, Stefan *s, double seconds, double *heat) {
    Icework *ice = s->ice;
    Conduction c = {s,
                    ice,
                    seconds,
                    ICE_CONDUCTIVITY * ice->grid.spacing,
                    relative_conductivity(ice),
                    (float)(WATER_CONDUCTIVITY / ICE_CONDUCTIVITY),
                    -100,
                    100,
                    .temperature = s->work[0]};
    if (s->setup.law.mode == STEFAN_FREEZES)
        c.lead = clampf((float)(FRONT_STEP * seconds / ice->pace / 2), 1e-3f, 0.5f);
    s->front.count = s->advances.count = 0;
    bool varies = classify(ctx, &c), ok = true;
    if (pin_faces(ctx, &c) || varies) {
        if (s->sums.liquid > 0)
            pin_shores(ctx, &c);
        ok = solve(ctx, &c);
        for (int round = 0; ok && round < 2 && pin_crossings(&c); round++)
            ok = solve(ctx, &c);
    }
    ok = ok && apply(ctx, &c, heat);
    ARRAY_FREE(&c.sources);
    ARRAY_FREE(&c.changes);
    return ok;
}
