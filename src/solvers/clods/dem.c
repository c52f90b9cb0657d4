// The method `dem`: Goswami's grains, which shrink from snow toward ice under load and are bonded until they tear.
//
// A step is implicit. The forces at its end are found by iterating, as in his second paper, so it can be several times
// as long as a contact's period allows. Each grain of a pair works their tie out alike, and keeps its own copy.
#include "solvers/clods/motes.h"

static const float BOND_REACH = 1.55f; // in the pair's mean size, when snow is made
static const float USUAL_PAIRS = 27;   // that a grain of new snow has
static const float DUCTILITY = 1.5f;   // the plastic strain at which a bond tears, over the hardening
static const float DAMPING = 0.6f;     // in steps
static const float HARDEST = 3, CONTACT_STIFFNESS = 1.5f;
static const float SPACINGS_A_STEP = 0.4f, SOUND_A_STEP = 1.6f; // spacings that snow, and that sound, may cross

// The last lanes: of a point its size, of FREE its hardness, and of a velocity how many links it has.
enum { POINTS, FREE, VELOCITY, EARLIER, LATER, ARRAYS };

// A tie within one step. Forces are changes of velocity, and lengths the speeds that cover them in the step.
typedef struct Link {
    Quad way;   // toward the other; the last lane is how far the two are stretched
    Quad shear; // that of a bond is the memory of its tie; the last lane is the stiffness
    uint32_t other;
    float most; // that it can pull; 0 unless they are bonded
    float length, spare;
} Link;

static Link *links_of(const LiquidSolver *s, size_t mote) {
    return (Link *)engine_of(s)->work.items + mote * MOST_TIES;
}

static Tangle *tangle_of(const LiquidSolver *s, size_t mote) {
    return &engine_of(s)->snow->clods->tangles.items[point_of(s, mote)->id];
}

// Of a bond between fresh grains: on a cubic lattice, a grain's 18 give the solid's modulus.
static float stiffness(const LiquidSolver *s, float dt) {
    return traits_of(s)->stiffness * square(dt / s->liquid->spacing) / 2.5f;
}

static const Tie *find_tie(const Tangle *tangle, uint32_t id) {
    for (const Tie *tie = tangle->ties; tie < tangle->ties + tangle->count; tie++)
        if ((tie->other & ~TIE_BONDED) == id)
            return tie;
    return NULL;
}

static float tearing_strain(const LiquidSolver *s, const MpmPoint *a, const MpmPoint *b) {
    return traits_of(s)->tear / traits_of(s)->stiffness * minf(a->strength, b->strength);
}

// Gives false if the two have nothing to do with each other.
static bool make_link(const LiquidSolver *s, uint32_t i, const Pair *pair, float dt, Link *link) {
    const Quad *points = work_array(s, POINTS), *free = work_array(s, FREE);
    const MpmPoint *own = point_of(s, i), *other = point_of(s, pair->other);
    float size = 0.5f * (points[i][3] + points[pair->other][3]), pace = s->liquid->spacing / dt, apart = pair->factor;
    const Tie *tie = find_tie(tangle_of(s, i), other->id);
    Vec3 way = scale3(quad_xyz(points[pair->other] - points[i]), 1 / apart);
    float closing = maxf(dot3(quad_xyz(free[i] - free[pair->other]), way), 0) / pace;
    float crowd = maxf(s->ties.items[i].pairs, s->ties.items[pair->other].pairs) / USUAL_PAIRS; // they must all fit
    bool are_new =
        own->flags & other->flags & (CLOD_FRESH | POINT_POISED) && apart < BOND_REACH * minf(size, 1 / cbrtf(crowd));
    bool is_new = !tie && (are_new ||
                           size - apart > 2 * closing + 0.1f); // an overlap that they did not run into would throw them
    bool is_bond = is_new || (tie && tie->other & TIE_BONDED);
    if (!is_bond && apart > size + 0.15f)
        return false;
    Vec3 memory = is_new    ? vec3(apart / size, 0, 0)
                  : !tie    ? vec3(0, 0, 0)
                  : is_bond ? tie->memory
                            : scale3(in_plane3(tie->memory, way), 1 / dt);
    float rest = is_bond ? memory.x * size : size, spring = stiffness(s, dt) * minf(free[i][3], free[pair->other][3]);
    *link =
        (Link){quad(way, pace * (apart - rest)), quad(memory, is_bond ? spring : CONTACT_STIFFNESS * spring),
               pair->other, is_bond ? spring * pace * rest * tearing_strain(s, own, other) + 1e-20f : 0, pace * rest};
    return true;
}

// LATER gets each one's whole stiffness.
static void link_up(const LiquidSolver *s, size_t brick, float dt) {
    FOR_POINTS(&s->census, brick, i) {
        const Pair *pairs = pairs_of(s, brick, i);
        int count = 0;
        for (int k = 0; k < s->ties.items[i].pairs && count < MOST_TIES; k++)
            count += pairs[k].factor < 1.9f && make_link(s, i, &pairs[k], dt, links_of(s, i) + count);
        work_array(s, LATER)[i][0] = 0;
        for (const Link *link = links_of(s, i); link < links_of(s, i) + count; link++)
            work_array(s, LATER)[i][0] += link->shear[3] * (link->most > 0 ? 1 : 1.5f);
        work_array(s, VELOCITY)[i] = work_array(s, EARLIER)[i] = quad(quad_xyz(work_array(s, FREE)[i]), (float)count);
    }
}

// The pull along a link at the end of the step. That of a contact comes with its friction.
static inline float pull_of(const Link *link, Quad slip, float friction, Vec3 *rubbing) {
    float parting = dot3(quad_xyz(slip), quad_xyz(link->way));
    float pull = minf(link->shear[3] * (link->way[3] + (1 + DAMPING) * parting), link->most);
    *rubbing = vec3(0, 0, 0);
    if (link->most == 0 && pull < 0) {
        Vec3 shear = scale3(quad_xyz(link->shear + slip - link->way * parting), 0.5f * link->shear[3]);
        *rubbing = scale3(shear, minf(-friction * pull / (length3(shear) + 1e-20f), 1));
    }
    return pull;
}

typedef struct Relaxation {
    float share, momentum;
} Relaxation;

static void relax(const LiquidSolver *s, size_t brick, Relaxation r, Quad *const arrays[3], float dt) {
    const Quad *earlier = arrays[0], *now = arrays[1];
    float friction = traits_of(s)->friction;
    FOR_POINTS(&s->census, brick, i) {
        Quad sum = work_array(s, FREE)[i];
        for (const Link *link = links_of(s, i), *end = link + (int)now[i][3]; link < end; link++) {
            Vec3 rubbing;
            sum += link->way * pull_of(link, now[link->other] - now[i], friction, &rubbing);
            sum += quad(rubbing, 0);
        }
        Vec3 next = quad_xyz(now[i] + r.share * (sum - now[i]) + r.momentum * (now[i] - earlier[i]));
        if (s->ties.items[i].touches)
            next = motes_meet_walls(s, brick, i, next, dt, r.share, NULL);
        arrays[2][i] = quad(is_pinned(s, i) ? vec3(0, 0, 0) : next, now[i][3]);
    }
}

// Jacobi's iteration with Polyak's momentum. One share for all keeps the momentum. Returns the velocities.
static Quad *solve(Context *ctx, LiquidSolver *s, float dt) {
    float stiffest = 0;
    for (size_t i = 0; i < s->liquid->motes.count; i++)
        stiffest = maxf(stiffest, work_array(s, LATER)[i][0]);
    float root = sqrtf(1 + 0.7f * (1 + DAMPING) * stiffest);
    Relaxation r = {3.2f / square(root + 1), 0.9f * square((root - 1) / (root + 1))};
    Quad *arrays[3] = {work_array(s, EARLIER), work_array(s, VELOCITY), work_array(s, LATER)};
    for (int k = 0; (float)k < 1.7f * root; k++, s->iterations++) {
        FOR_BRICKS(ctx, s, b)
        relax(s, b, r, arrays, dt);
        Quad *spare = arrays[0];
        arrays[0] = arrays[1], arrays[1] = arrays[2], arrays[2] = spare;
    }
    return arrays[1];
}

// A bond yields and at last tears, though not while the two overlap, which would throw them apart.
// Grains that are pressed together beyond their strength sinter into a new one.
static Tie tie_after(const LiquidSolver *s, uint32_t i, const Link *link, Quad slip, float dt, float *load) {
    const SnowTraits *traits = traits_of(s);
    const MpmPoint *own = point_of(s, i), *other = point_of(s, link->other);
    Vec3 rubbing, memory = quad_xyz(link->shear);
    float pull = pull_of(link, slip, traits->friction, &rubbing);
    float strain = (link->way[3] + dot3(quad_xyz(slip), quad_xyz(link->way))) / link->length;
    *load -= pull * link->length;
    if (link->most == 0)
        return -strain * traits->stiffness > 0.5f * traits->crush &&
                       dot3(quad_xyz(slip), quad_xyz(slip)) < (0.05f + traits->sintering) * traits->tear &&
                       tearing_strain(s, own, other) > 1e-4f
                   ? (Tie){other->id | TIE_BONDED, {1, 0, 0}}
                   : (Tie){other->id, scale3(rubbing, 2 * dt / link->shear[3])};
    float yielded = maxf(strain - tearing_strain(s, own, other), 0);
    memory.x *= 1 + yielded, memory.y += yielded;
    return memory.x < 1 || memory.y * maxf(traits->hardening, 4) < DUCTILITY ? (Tie){other->id | TIE_BONDED, memory}
                                                                             : (Tie){other->id};
}

// One that is pinned keeps its bonds to those that sleep. The last lane of FREE gets each one's pressure, and the
// first its bonds.
static void remember(const LiquidSolver *s, size_t brick, const Quad *velocities, float dt) {
    FOR_POINTS(&s->census, brick, i) {
        Tangle *tangle = tangle_of(s, i), next = {0};
        float load = 0, bonds = 0;
        for (const Link *link = links_of(s, i), *end = link + (int)velocities[i][3]; link < end; link++)
            next.ties[next.count++] = tie_after(s, i, link, velocities[link->other] - velocities[i], dt, &load);
        for (uint32_t k = 0; is_pinned(s, i) && k < tangle->count && next.count < MOST_TIES; k++)
            if (tangle->ties[k].other & TIE_BONDED && !find_tie(&next, tangle->ties[k].other & ~TIE_BONDED))
                next.ties[next.count++] = tangle->ties[k];
        for (uint32_t k = 0; k < next.count; k++)
            bonds += next.ties[k].other & TIE_BONDED ? 1.0f : 0;
        *tangle = next, work_array(s, FREE)[i] = (Quad){bonds, 0, 0, load / 6};
    }
}

// A grain is as durable as it is hard. One without bonds is loose, which a memory over 0 tells.
static void shrink(const LiquidSolver *s, size_t brick) {
    const SnowSolid *snow = &engine_of(s)->snow->solid;
    FOR_POINTS(&s->census, brick, i) {
        MpmPoint *p = point_of(s, i);
        Quad felt = work_array(s, FREE)[i];
        float packed = minf(p->memory, 0),
              durability = 0.5f * traits_of(s)->crush * p->strength * solid_hardness(&snow->solid, packed);
        packed = maxf(packed - 0.5f * maxf(felt[3] - durability, 0) / traits_of(s)->stiffness, snow->densest);
        p->memory = felt[0] < 3 && !is_pinned(s, i) && packed > -0.02f ? 0.35f - 0.1f * felt[0] : packed;
        p->flags &= (uint8_t)~CLOD_FRESH;
    }
}

static float longest_step(const LiquidSolver *s, float speed) {
    return s->liquid->spacing * minf(SPACINGS_A_STEP / speed, SOUND_A_STEP / sqrtf(traits_of(s)->stiffness));
}

static bool step(Context *ctx, LiquidSolver *s, float dt) {
    MoteEngine *e = engine_of(s);
    Clods *clods = e->snow->clods;
    size_t count = s->liquid->motes.count;
    if (!liquid_pair_up(ctx, s, ARRAYS) ||
        !ARRAY_RESERVE(ctx, &e->work, count * MOST_TIES * sizeof(Link) / sizeof(Quad)) ||
        !ARRAY_RESERVE(ctx, &clods->tangles, clods->next_id))
        return false;
    while (clods->tangles.count < clods->next_id)
        clods->tangles.items[clods->tangles.count++] = (Tangle){0};
    motes_exchange_heat(ctx, s, EARLIER);
    for (size_t i = 0; i < count; i++) {
        float hardness = minf(solid_hardness(&e->snow->solid.solid, minf(point_of(s, i)->memory, 0)), HARDEST);
        work_array(s, POINTS)[i][3] = point_size(point_of(s, i));
        work_array(s, FREE)[i] = quad(free_velocity(s, i, dt), hardness);
    }
    motes_meet_bodies(s, work_array(s, FREE), dt);
    FOR_BRICKS(ctx, s, b)
    link_up(s, b, dt);
    Quad *velocities = solve(ctx, s, dt);
    motes_finish(ctx, s, velocities, dt);
    FOR_BRICKS(ctx, s, b)
    remember(s, b, velocities, dt);
    FOR_BRICKS(ctx, s, b)
    shrink(s, b);
    return true;
}

static void *open_dem(Context *ctx, SnowSolver *snow) {
    static const LiquidMethod method = {"dem", .reach = 1.2f, .longest_step = longest_step, .step = step};
    return motes_open(ctx, snow, &method);
}

const SnowMethod snow_dem = {"dem", {8e3, 3e4, 1.5e5}, 2200, 0.06f, 2, 0, open_dem, motes_advance, motes_close};
