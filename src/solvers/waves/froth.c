// White water: foam that is made and carried on a lake, and spray that leaves it and comes back.
#include "solvers/waves/parts.h"

#include "base/random.h"
#include "compute/records.h"

static const float CLIFF = 2;            // a drop of more cells than this, from one to the next, is a fall
static const float FOAM_LIFE = 3.5f;     // s
static const float FOAMING_SPEED = 0.8f; // m/s; slower water draws no air under, whatever its size

bool brinks_survey(Context *ctx, Waves *w) {
    const Lake *lake = w->lake;
    for (uint32_t c = 0; c + w->columns < w->cells; c++)
        for (int axis = 0; axis < 2; axis++) {
            uint32_t next = c + (uint32_t)lake_stride(lake, axis);
            float crest = maxf(maxf(lake->bed[c], lake->bed[next]), lake->sills[axis][c]);
            for (int way = 0; way < 2 && crest < FULL_SILL && !lake->voids[c] && !lake->voids[next]; way++) {
                Brink brink = {way ? next : c, way ? c : next, axis, crest};
                bool is_cliff = crest - lake->bed[brink.lower] > CLIFF * lake->cell;
                w->has_brinks |= is_cliff;
                if (is_cliff && is_in_rows(w, w->held, brink.lower) && !ARRAY_PUSH(ctx, &w->brinks, brink))
                    return false;
            }
        }
    return true;
}

static bool is_falling(const Waves *w, const Brink *brink) {
    return w->base[brink->lower] + w->depth[brink->lower] < brink->crest - CLIFF * w->lake->cell;
}

// What has crossed a brink is held back at its top.
void brinks_catch(Waves *w, float dt) {
    for (const Brink *brink = w->brinks.items; brink < w->brinks.items + w->brinks.count; brink++) {
        bool forward = brink->upper < brink->lower;
        float flow = forward ? w->flows[brink->axis][brink->upper] : -w->flows[brink->axis][brink->lower];
        if (flow > 0 && is_falling(w, brink))
            w->lake->pending[brink->upper] -= waves_give(w, brink->lower, -(double)flow * dt / w->lake->cell);
    }
}

// A particle of spray that has yet to be numbered.
typedef struct Throw {
    uint64_t key; // by its cell, its cause and its turn there
    Vec3 place, velocity;
    double volume;
} Throw;
typedef ARRAY(Throw) Throws;

enum { CREST = 4 }; // as a cause; the others are a cell's brinks

// Turns a cell's pending water into particles that start within `spread` of a point, as if over the last `dt`. What one
// cell throws does not depend on another's, so each rank does its own.
static bool throw_pending(Context *ctx, Waves *w, size_t c, int cause, Vec3 from, Vec3 spread, Vec3 velocity, float dt,
                          Throws *throws) {
    enum { MOST_AT_ONCE = 12 };
    double area = (double)w->lake->cell * w->lake->cell, whole = w->lake->pending[c] * area;
    double least = w->setup.spray.volume * (1 + pow((double)w->sprays->list.count / (double)w->cells, 2)); // in a crowd
    double count = floor(whole / least), volume = least * count / fmin(fmax(count, 1), MOST_AT_ONCE);
    for (int k = 0; k < count && k < MOST_AT_ONCE; k++) {
        uint64_t turn = (c * (CREST + 1) + (size_t)cause) * MOST_AT_ONCE + (size_t)k,
                 key = random_key(random_key(w->setup.spray.seed, (uint64_t)w->sprays->next_id), turn);
        Vec3 luck = vec3(random_unit(key, 0) - 0.5f, random_unit(key, 1) - 0.5f, random_unit(key, 2));
        Vec3 scatter = vec3(random_unit(key, 3) - 0.5f, random_unit(key, 4) - 0.5f, random_unit(key, 5) - 0.5f);
        Vec3 own = along3(velocity, scatter, 0.15f * length3(velocity) + 0.4f * maxf(velocity.z, 0));
        Vec3 place = along3(add3(from, mul3(spread, luck)), at_height(plan(own), 0), 0.3f * dt * random_unit(key, 6));
        if (!ARRAY_PUSH(ctx, throws, (Throw){turn, place, own, volume}))
            return false;
        w->lake->pending[c] = fmax(w->lake->pending[c] - volume / area, 0);
    }
    return true;
}

static bool throw_falls(Context *ctx, Waves *w, float dt, Throws *throws) {
    const Lake *lake = w->lake;
    for (const Brink *brink = w->brinks.items; brink < w->brinks.items + w->brinks.count; brink++) {
        size_t c = brink->upper;
        if (lake->pending[c] == 0 || !lake_owns(lake, c))
            continue;
        float head = w->base[c] + w->depth[c] - brink->crest;
        if (head <= 0 || !is_falling(w, brink))
            continue;
        Vec2 way = unit2(sub2(lake_centre(lake, brink->lower), lake_centre(lake, c)));
        Vec2 velocity = vec2(lake->velocity[0][c], lake->velocity[1][c]);
        velocity = add2(velocity, scale2(way, maxf(sqrtf(G * head * 2 / 3) - dot2(velocity, way), 0)));
        Vec3 from =
            at_height(add2(lake_centre(lake, c), scale2(way, 0.75f * lake->cell)), brink->crest + 0.05f * lake->cell);
        if (!throw_pending(ctx, w, c, 2 * brink->axis + (brink->lower < c), from,
                           vec3(way.y * lake->cell, way.x * lake->cell, head), at_height(velocity, 0), dt, throws))
            return false;
    }
    return true;
}

// Downhill, and as long as the surface is steep. Dry and walled-off neighbours do not count.
static Vec2 fall_at(const Waves *w, size_t c) {
    float fall[2];
    for (int axis = 0; axis < 2; axis++) {
        size_t stride = lake_stride(w->lake, axis);
        Gate behind = gate_at(w->base, w->depth, w->lake->sills[axis], c - stride, stride);
        Gate ahead = gate_at(w->base, w->depth, w->lake->sills[axis], c, stride);
        fall[axis] = ((behind.before > 0 ? behind.drop : 0) + (ahead.after > 0 ? ahead.drop : 0)) / (2 * w->lake->cell);
    }
    return vec2(fall[0], fall[1]);
}

// A cell whose surface rises fast, and is too steep to stand.
typedef struct Crest {
    size_t cell;
    Vec2 fall;
    float surge;
} Crest;

// O'Brien and Hodgins throw spray wherever the surface rises fast. Here it must be too steep to stand, too. A sheet
// tears into fingers, so some places throw more than others.
static bool throw_crest(Context *ctx, Waves *w, Crest crest, double time, float dt, Throws *throws) {
    Lake *lake = w->lake;
    const size_t c = crest.cell;
    Vec2 at = lake_centre(lake, c);
    float finger = noise3(w->setup.spray.seed, at_height(scale2(at, 0.25f / lake->cell), (float)fmod(2 * time, 4096)));
    lake->pending[c] -=
        waves_give(w, c, -minf(0.06f * crest.surge * dt * smoothstep(0, 0.5f, finger), 0.1f * w->depth[c]));
    waves_device_note_splash(ctx, w, c);
    float head = minf(w->depth[c], 8 * lake->cell * length2(crest.fall));
    float up = minf(w->rise[c], sqrtf(G * head)) * (0.7f + finger);
    Vec2 drift = add2(vec2(lake->velocity[0][c], lake->velocity[1][c]), scale2(unit2(crest.fall), 0.5f * up));
    return throw_pending(ctx, w, c, CREST, at_height(at, lake->level[c]),
                         vec3(lake->cell, lake->cell, 0.3f * lake->cell), at_height(drift, up), dt, throws);
}

static bool find_crest(const Waves *w, size_t c, Crest *crest) {
    if (w->rise[c] < FOAMING_SPEED || w->lake->keel[c] < FULL_SILL || w->depth[c] < 0.15f * w->lake->cell)
        return false;
    Vec2 fall = fall_at(w, c);
    *crest = (Crest){c, fall, (w->rise[c] - FOAMING_SPEED) * smoothstep(0.5f, 1.1f, length2(fall))};
    return crest->surge != 0;
}

// All are found before any loses water.
static bool throw_crests(Context *ctx, Waves *w, double time, float dt, Throws *throws) {
    const Strip rows = w->lake->share.is_divided ? w->stepped : w->held;
    const Stints bands = waves_bands(ctx, w);
    ARRAY(Crest) found[MOST_STINTS] = {0};
    PARALLEL_WEIGHED (bands, b)
        for (const Reach *reach = first_reach(w) + bands.firsts[b]; reach < first_reach(w) + bands.firsts[b + 1];
             reach++) {
            Crest crest;
            for (size_t c = reach->first, end = is_in_rows(w, rows, c) ? reach->end : c; c < end; c++)
                (void)(!find_crest(w, c, &crest) || ARRAY_PUSH(ctx, &found[b], crest));
        }
    bool ok = context_running(ctx);
    for (int b = 0; b < bands.count; b++) {
        for (size_t k = 0; ok && k < found[b].count; k++)
            ok = throw_crest(ctx, w, found[b].items[k], time, dt, throws);
        ARRAY_FREE(&found[b]);
    }
    return ok;
}

static bool throw_spray(Context *ctx, Waves *w, double time, float dt) {
    Throws throws = {0};
    bool ok = throw_falls(ctx, w, dt, &throws) && throw_crests(ctx, w, time, dt, &throws) &&
              records_merge(ctx, w->lake->share.is_divided, WORK_HALOS, RECORDS(&throws));
    for (const Throw *t = throws.items; ok && t < throws.items + throws.count; t++)
        ok = spray_add(ctx, w->sprays, t->place, t->velocity, t->volume);
    ARRAY_FREE(&throws);
    return ok;
}

// 1/s: from bores, from rapids, and from crests that are too steep to stand.
static float foaming_at(const Waves *w, size_t c) {
    const Lake *lake = w->lake;
    float h = w->depth[c], wave = sqrtf(G * h), speed = length2(vec2(lake->velocity[0][c], lake->velocity[1][c]));
    float steep = length2(fall_at(w, c)), lively = smoothstep(0.6f, 2, maxf(speed, w->rise[c]) / FOAMING_SPEED);
    float bore = smoothstep(0.22f, 0.5f, w->rise[c] / wave) * smoothstep(0.5f, 1.5f, wave / FOAMING_SPEED);
    float rapid = smoothstep(0.9f, 2, speed / wave) * smoothstep(0.05f, 0.3f, steep) * smoothstep(0.01f, 0.06f, h);
    return lively * (6 * bore + 2 * rapid + 6 * smoothstep(0.4f, 0.8f, steep) * smoothstep(0.01f, 0.06f, h));
}

static void carry_foam(Context *ctx, Waves *w, float dt) {
    Lake *lake = w->lake;
    float kept = expf(-dt / FOAM_LIFE),
          farthest = w->setup.method == &waves_shallow ? (FOAM_HALO - 2) * lake->cell : INFINITY;
    FOR_ROWS(ctx, w, reach)
    for (size_t c = reach->first; c < reach->end; c++) {
        float near = lake->foam[c] + lake->foam[c - 1] + lake->foam[c + 1] + lake->foam[c - w->columns] +
                     lake->foam[c + w->columns];
        Vec2 velocity = vec2(lake->velocity[0][c], lake->velocity[1][c]);
        bool lively = w->depth[c] > 0 && (w->rise[c] > 0.03f || dot2(velocity, velocity) > square(FOAMING_SPEED));
        float made = lively ? foaming_at(w, c) : 0;
        Vec2 moved = vec2(velocity.x * dt, clampf(velocity.y * dt, -farthest, farthest));
        float foam = near > 0 ? lake_sample(lake, lake->foam, sub2(lake_centre(lake, c), moved)) : 0;
        foam =
            made > 0 ? lerpf(foam, made / (made + 1 / FOAM_LIFE), 1 - expf(-dt * (made + 1 / FOAM_LIFE))) : foam * kept;
        w->spare[c] = foam > 1e-3f && w->depth[c] > 0 ? foam : 0;
    }
    FOR_ROWS(ctx, w, reach)
    memcpy(lake->foam + reach->first, w->spare + reach->first, (reach->end - reach->first) * sizeof(float));
    // Goss's wake: a hull churns the water that it slips through.
    for (const Peg *peg = w->pegs.items; peg < w->pegs.items + w->pegs.count; peg++) {
        Vec3 slip = sub3(peg->velocity, vec3(lake->velocity[0][peg->cell], lake->velocity[1][peg->cell], 0));
        float speed = length3(slip), *foam = &lake->foam[peg->cell];
        if (peg->overlap > 0 && peg->overlap < peg->over - peg->under)
            *foam = maxf(*foam, lerpf(*foam, 0.9f * smoothstep(FOAMING_SPEED, 6 * FOAMING_SPEED, speed),
                                      minf(speed * dt / lake->cell, 1)));
    }
}

static bool take_back_spray(Context *ctx, Waves *w, WaveAccount *account) {
    Lake *lake = w->lake;
    Splashes *list = &w->sprays->list;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        Splash splash = list->items[i];
        uint32_t c = splash.fate == FATE_LANDED ? lake_cell_at(lake, plan(splash.position)) : NO_INDEX;
        if (splash.fate == FATE_FLYING) {
            list->items[kept++] = splash;
        } else if (c == NO_INDEX || lake->voids[c]) {
            account->out += splash.volume;
        } else if (is_in_rows(w, w->held, c)) {
            float given = (float)waves_give(w, c, splash.volume / ((double)lake->cell * lake->cell));
            waves_device_note_splash(ctx, w, c);
            float share = given / (float)lake->depth[c], speed = length3(splash.velocity);
            lake->velocity[0][c] = lerpf(lake->velocity[0][c], splash.velocity.x, 0.5f * share);
            lake->velocity[1][c] = lerpf(lake->velocity[1][c], splash.velocity.y, 0.5f * share);
            lake->foam[c] = lerpf(lake->foam[c], 1,
                                  saturate(4 * given / lake->cell * smoothstep(1, 3, speed / FOAMING_SPEED) * speed));
        }
    }
    list->count = kept;
    return context_running(ctx);
}

bool froth_advance(Context *ctx, Waves *w, double time, float dt, WaveAccount *account) {
    if (!waves_strip_trade_foam(ctx, w))
        return false;
    carry_foam(ctx, w, dt);
    if (w->setup.spray.movers)
        movers_end(w->setup.spray.movers, dt);
    spray_fly(ctx, &w->setup.spray, w->lake, w->sprays, time, dt);
    return take_back_spray(ctx, w, account) && (!w->setup.throws_spray || throw_spray(ctx, w, time, dt));
}
