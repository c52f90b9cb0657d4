// Water that runs over the ice and the scene, as parcels: they run as the run-off's drops do, drip from the lowest
// points, fall and run on.
//
// In the cold each gives up as much as the air can freeze along its way, so ice follows the flow.
#include "solvers/stefan/rivulets.h"
#include "base/random.h"

static const double CLINGING = 0.05; // kg/m2 of film on melting ice
static const float HOVER = 0.3f;     // cells above the surface
static const float DROP_RADIUS = 2.4e-3f;
enum { MELT_PARCELS = 160, SEEPS = 90, SPRING_PARCELS = 900, MOST_DROPS = 400 };

// Warm water cools along its way. The first of `work` is how wet each voxel has been made.
static void wet(Rivulets *r, Parcel *p, Vec3 normal) {
    Icework *ice = r->s->ice;
    const Voxels *grid = &ice->grid;
    if (!p->is_meltwater && !r->s->has_met_ice)
        r->s->has_met_ice = voxels_sample(grid, ice->level, p->drop.position) < 1;
    if (p->water.enthalpy > 0) {
        Octet within = voxels_octet(grid, along3(p->drop.position, normal, -HOVER - 0.3f));
        double given = p->water.enthalpy * fmin(4 * grid->spacing / ice->thickness, 0.5);
        for (int k = 0; k < 8; k++) {
            size_t i = octet_cell(grid, within, k);
            double heat = fmin(given * octet_weight(within, k), fmax(-ice->heat[i], 0)); // no more than melts it
            ice->heat[i] += heat, p->water.enthalpy -= heat, r->warmed += heat;
        }
    }
    if (!(r->growth > 0) || p->water.enthalpy > 2 * WATER_HEAT_CAPACITY * p->water.water)
        return;
    Octet at = voxels_octet(grid, along3(p->drop.position, normal, -HOVER));
    // Level ground is sheltered; but where drops land, they have cooled in flight and leave spongy ice.
    float most = lerpf(lerpf(1, 0.45f, smoothstep(0.7f, 0.98f, normal.z)), SPLASHING, p->chill);
    p->chill *= 0.8f;
    float *wetness = r->s->work[0], room = maxf(most - octet_sample(grid, wetness, at), 0);
    float used = (float)fmin(fmin(p->first, 0.01 * p->water.water) / r->voxel_mass, 0.6 * room * r->growth);
    p->first -= used * r->voxel_mass;
    for (int k = 0; k < 8; k++)
        wetness[octet_cell(grid, at, k)] += 1.5f * used / r->growth * octet_weight(at, k);
}

static void leave_drop(Rivulets *r, Vec3 place, Vec3 normal, float size) {
    Icework *ice = r->s->ice;
    IceDrop drop = {voxels_to_world(&ice->grid, place), normal, size * minf(DROP_RADIUS, 0.06f * ice->thickness)};
    for (size_t k = 0; k < ice->drops.count; k++)
        if (length3(sub3(ice->drops.items[k].position, drop.position)) < 3 * DROP_RADIUS)
            return;
    if (ice->drops.count < MOST_DROPS)
        (void)ARRAY_PUSH(r->ctx, &ice->drops, drop);
}

// Tips keep to a column of voxels, along which they can be thinner than one.
static Vec3 tip_under(const Rivulets *r, Vec3 place, Vec3 normal) {
    Vec3 tip = along3(place, normal, -HOVER);
    return r->growth > 0 ? vec3(rintf(tip.x), rintf(tip.y), tip.z) : tip;
}

static void drip(Rivulets *r, Parcel *p, Vec3 normal) {
    const Voxels *grid = &r->s->ice->grid;
    Vec3 tip = tip_under(r, p->drop.position, normal);
    if (r->growth > 0) {
        uint64_t column = voxels_nearest(grid, at_height(plan(tip), 0));
        float vigour = 0.15f + 1.3f * square(random_unit(r->ctx->seed, column));
        float length = minf(r->s->setup.law.icicles * r->growth * vigour, (float)(0.5 * p->first / r->voxel_mass));
        (void)ARRAY_PUSH(r->ctx, &r->tips, (Tip){tip, length});
    } else if (voxels_sample(grid, r->s->ice->level, p->drop.position) < 1) {
        leave_drop(r, tip, vec3(0, 0, -1), 0.7f + 0.4f * random_unit(p->key, 5));
        if (random_unit(p->key, 6) < 0.04f)
            leave_drop(r, raised(tip, -(3 + 20 * random_unit(p->key, 7)) * DROP_RADIUS / grid->spacing), (Vec3){0},
                       0.8f);
    }
}

// False if it leaves the grid.
static bool fall(const Rivulets *r, Parcel *p) {
    for (float gap = 1; gap > HOVER; p->drop.position.z -= gap > HOVER ? maxf(0.8f * gap, 0.3f) : 0) {
        if (!voxels_hold(r->solid.grid, p->drop.position, ICE_MARGIN - 2))
            return false;
        gap = level_solid_at(&r->solid, p->drop.position);
    }
    p->drop.spot.normal = level_solid_normal(&r->solid, p->drop.position), p->drop.crease = vec3(0, 0, 0);
    return true;
}

static bool reaches_puddle(const Stefan *s, const Parcel *p) {
    Vec3 point = voxels_to_world(&s->ice->grid, p->drop.position);
    size_t c = puddle_cell(s, point);
    return c != SIZE_MAX &&
           (fabsf(point.z - s->beds[c].height) < 1.6f * s->ice->grid.spacing || puddle_covers(s, point));
}

// One step down the surface. It keeps some of its heading, and so crosses level ground. False if it has let go.
static bool slide(const Rivulets *r, Parcel *p, uint64_t step) {
    Vec3 luck = vec3(random_unit(p->key, 2 * step + 10) - 0.5f, random_unit(p->key, 2 * step + 11) - 0.5f, 0);
    float level = smoothstep(0.2f, 0.9f, p->drop.spot.normal.z);
    Vec3 push = along3(scale3(p->drop.heading, 0.24f + 1.2f * level), luck, 0.25f + 0.5f * level);
    return drop_run_on_levels(&p->drop, &r->solid, push, 0.8f, HOVER);
}

// A parcel's way depends only on the levels, and so is found before any parcel acts.
typedef struct Stop {
    Vec3 place, normal;
    bool drips;
    float fall; // the cells that it then falls
} Stop;

typedef struct Trail {
    ARRAY(Stop) stops;
    Vec3 end;
} Trail;

static Trail find_trail(const Rivulets *r, Parcel p) {
    const Stefan *s = r->s;
    const Voxels *grid = &s->ice->grid;
    Trail trail = {0};
    bool within = fall(r, &p);
    float lowest = p.drop.position.z;
    int stalled = 0;
    for (uint64_t step = 0; within && step < 3 * (uint64_t)(grid->size[2] + 40) && !reaches_puddle(s, &p); step++) {
        bool clings = slide(r, &p, step);
        Stop stop = {p.drop.position, p.drop.spot.normal};
        if (!(within = voxels_hold(grid, stop.place, ICE_MARGIN - 2)))
            break;
        stalled = stop.place.z < lowest - 0.05f ? 0 : stalled + 1, lowest = minf(lowest, stop.place.z);
        if ((stop.drips = !clings || stop.normal.z < -0.93f || (stop.normal.z < -0.2f && stalled > 2))) {
            Vec3 from = r->growth > 0 ? tip_under(r, stop.place, stop.normal) : stop.place;
            p.drop.position = at_height(plan(from), stop.place.z - 1.5f);
            within = fall(r, &p), stop.fall = lowest - p.drop.position.z, lowest = p.drop.position.z, stalled = 0;
        }
        if (!ARRAY_PUSH(r->ctx, &trail.stops, stop) || stalled > 60)
            break;
    }
    trail.end = p.drop.position;
    return trail;
}

static void follow_trail(Rivulets *r, const Trail *trail, Parcel *p) {
    for (size_t step = 0; step < trail->stops.count; step++) {
        Stop stop = trail->stops.items[step];
        p->drop.position = stop.place;
        wet(r, p, stop.normal);
        if (p->is_meltwater && !(r->growth > 0) && stop.normal.z < 0.3f && random_unit(p->key, 9000 + step) < 0.003f)
            leave_drop(r, along3(stop.place, stop.normal, -HOVER), stop.normal, 0.5f + 0.5f * random_unit(p->key, 8));
        if (stop.drips)
            drip(r, p, stop.normal), p->chill = smoothstep(2, 12, stop.fall);
    }
    p->drop.position = trail->end;
}

// Takes the parcels from `first` on to their ends.
static void run_parcels(Rivulets *r, size_t first) {
    size_t count = r->ended.count - first;
    Trail *trails = NEW(r->ctx, Trail, count);
    PARALLEL_FOR(r->ctx, 4)
    for (size_t k = 0; k < (trails ? count : 0); k++)
        trails[k] = find_trail(r, r->ended.items[first + k]);
    for (size_t k = 0; trails && k < count; k++) {
        follow_trail(r, &trails[k], &r->ended.items[first + k]);
        ARRAY_FREE(&trails[k].stops);
    }
    free(trails);
}

static Parcel parcel_of(Vec3 place, Matter water, uint64_t key) {
    return (Parcel){{.position = place}, water, water.water, key};
}

// The film keeps what clings, and the rest starts from faces in proportion to their melting.
static void run_meltwater(Rivulets *r) {
    Stefan *s = r->s;
    Icework *ice = s->ice;
    double area = 0, thawed = 0;
    for (const IceFace *f = s->faces.items; f < s->faces.items + s->faces.count; f++)
        area += f->thawed > 0 ? f->area : 0, thawed += f->thawed;
    double spare = ice->film.water - CLINGING * area * square(ice->grid.spacing), passed = 0;
    if (!(spare > 0))
        return;
    Matter each = {spare / MELT_PARCELS};
    size_t first = r->ended.count, count = 0;
    for (const IceFace *f = s->faces.items; thawed > 0 && f < s->faces.items + s->faces.count; f++)
        for (passed += f->thawed; count < MELT_PARCELS && passed / thawed * MELT_PARCELS > (double)count + 0.5;
             count++) {
            Parcel p =
                parcel_of(along3(surface_foot(s, f->cell), f->normal, 0.5f * HOVER), each, random_key(s->key, count));
            p.is_meltwater = true;
            (void)ARRAY_PUSH(r->ctx, &r->ended, p);
        }
    run_parcels(r, first);
    if (count < MELT_PARCELS) // nothing is melting, so the film drains where the ice is or was
        (void)ARRAY_PUSH(r->ctx, &r->ended,
                         parcel_of(voxels_from_world(&ice->grid, box_centre(ice->region)),
                                   matter_scaled(each, (double)(MELT_PARCELS - count)), 0));
}

// A wide spring seeps at points that lie unevenly, and each of them wanders as the ice dams it.
static void run_spring(Rivulets *r, double poured) {
    Stefan *s = r->s;
    const Seep *spring = &s->setup.law.spring;
    const Voxels *grid = &s->ice->grid;
    Matter water = {poured, poured * WATER_HEAT_CAPACITY * spring->temperature, .volume = poured / WATER_DENSITY};
    s->ledger->in = matter_sum(s->ledger->in, water), s->ice->tally.poured += poured, s->has_poured = true;
    s->ice->film = matter_sum(s->ice->film, (Matter){water.water, water.enthalpy});
    uint64_t count = (uint64_t)clampf(8 * length3(spring->span) / grid->spacing, 120, SPRING_PARCELS);
    size_t first = r->ended.count;
    for (uint64_t k = 0; k < count; k++) {
        uint64_t key = random_key(s->key, 1000 + k), seep = random_key(r->ctx->seed, key % SEEPS);
        float along = random_unit(seep, 0) + random_unit(seep, 1) * 0.5f - 0.75f;
        Vec3 place = voxels_from_world(grid, along3(spring->position, spring->span, along / 0.75f));
        place = along3(place, at_height(random_normal_pair(key, 0), 0), 1.5f);
        place.z = minf(place.z, voxels_last(grid).z - ICE_MARGIN + 1); // from above the grid, it falls into it
        while (level_solid_at(&r->solid, place) < HOVER && voxels_hold(grid, place, ICE_MARGIN))
            place.z += 0.5f;
        (void)ARRAY_PUSH(r->ctx, &r->ended, parcel_of(place, matter_scaled(water, 1 / (double)count), key));
    }
    run_parcels(r, first);
}

bool rivulets_run(Context *ctx, Stefan *s, double poured, double seconds) {
    Icework *ice = s->ice;
    Rivulets r = {ctx,
                  s,
                  {&ice->grid, ice->level, s->wall, WALL_SKIN},
                  minf(rivulets_growth_rate(s) * (float)seconds, FARTHEST_SHIFT),
                  ice->density * icework_cell_volume(ice)};
    ice->drops.count = 0;
    if (s->setup.law.mode == STEFAN_MELTS)
        run_meltwater(&r);
    if (poured > 0)
        run_spring(&r, poured);
    if (r.warmed > 0)
        stefan_settle_books(ctx, s, 0);
    double running = 0;
    for (size_t k = 0; k < r.ended.count; k++)
        running += r.ended.items[k].water.water;
    double frozen = r.growth > 0 && running > 0 ? rivulets_freeze(ctx, &r, running) : 0;
    for (const Parcel *p = r.ended.items; p < r.ended.items + r.ended.count; p++) {
        Matter water = {p->water.water * fmax(1 - frozen / running, 0), p->water.enthalpy};
        ice->film = matter_sum(ice->film, matter_scaled(water, -1));
        water.volume = water.water / WATER_DENSITY;
        puddle_pour(s, voxels_to_world(&ice->grid, p->drop.position), water);
    }
    ARRAY_FREE(&r.ended);
    ARRAY_FREE(&r.tips);
    return context_running(ctx);
}
