// Snow in the air: the drag on it, the flight of strays, and the mist that it raises (Dagenais).
#include "solvers/clods/parts.h"
#include "solvers/rigid/resistance.h"
#include "solvers/rigid/shape.h"

static const float FALL_SPEED = 3.5f; // of a lone point of middling size, m/s
static const float MISTING = 1.2f;    // the speed from which loose snow raises mist, m/s
enum { MOST_PUFFS = 6000 };

// Points in a crowd shelter each other.
static float exposure(const SnowSolver *s, const MpmPoint *p) {
    const Block *block = block_at(&s->blocks, p->position);
    return clod_looseness(p) * smoothstep(40, 2, block ? (float)block->count : 0);
}

void air_drag(Context *ctx, SnowSolver *s, float dt) {
    size_t count = s->setup.traits.drag > 0 ? s->awake + s->strays : 0;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t i = 0; i < count; i++) {
        MpmPoint *p = &s->clods->points.items[i];
        if (clod_looseness(p) == 0)
            continue;
        float rate = s->setup.traits.drag * exposure(s, p) * (float)GRAVITY * length3(p->velocity) /
                     square(FALL_SPEED * (0.6f + random_unit(7, p->id)));
        p->velocity = scale3(p->velocity, 1 / (1 + dt * rate));
    }
}

static bool lands(const SnowSolver *s, Vec3 point) {
    const Plots *plots = s->setup.ground.plots;
    uint32_t post = s->setup.ground.sound ? plots_post_at(plots, point, 0) : NO_INDEX;
    return (post != NO_INDEX && !plots->list.items[post / PLOT_POSTS].is_sown &&
            point.z < plots->posts.items[post].top) ||
           blocks_filled(&s->blocks, point);
}

// The first wall on a move takes the point's speed toward it, and it stays where it is for now.
static bool strike(Context *ctx, SnowSolver *s, MpmPoint *p, Vec3 to, float dt) {
    Box box = box_padded(box_with((Box){p->position, p->position}, to), 1e-3f * s->clods->spacing);
    s->barriers.count = 0;
    obstacles_gather(ctx, s->obstacles, box, GATHER_ALL, SIZE_MAX, &s->barriers);
    for (const Barrier *b = s->barriers.items; b < s->barriers.items + s->barriers.count; b++) {
        if (!triangle_meets_segment(b->corners, p->position, to))
            continue;
        Vec3 normal = unit3(cross3(sub3(b->corners[1], b->corners[0]), sub3(b->corners[2], b->corners[0])));
        normal = scale3(normal, dot3(normal, sub3(to, p->position)) > 0 ? -1 : 1);
        float stick = s->setup.traits.adhesion * dt / s->clods->spacing;
        p->velocity = add3(p->velocity, wall_resistance(p->velocity, normal, s->setup.traits.wall_friction, stick));
        return true;
    }
    return false;
}

static void fly(Context *ctx, SnowSolver *s, MpmPoint *p, float dt) {
    enum { MOST_STRIKES = 3 };
    float spacing = s->clods->spacing;
    p->velocity = along3(p->velocity, s->setup.gravity, dt), p->flags &= (uint8_t)~POINT_POISED;
    for (int k = 0;
         strike(ctx, s, p, along3(along3(p->position, p->velocity, dt), unit3(p->velocity), 0.3f * spacing), dt); k++)
        if (k == MOST_STRIKES)
            return;
    int stops = (int)minf(length3(p->velocity) * dt / spacing, 64) + 1;
    for (int stop = 0; stop < stops; stop++) {
        Vec3 next = along3(p->position, p->velocity, dt / (float)stops);
        if (p->calm == 0 && lands(s, next)) {
            p->velocity = vec3(0, 0, 0), p->calm = CALM;
            return;
        }
        p->position = next;
    }
}

// Where a stray is bound.
typedef struct Heading {
    uint64_t id;
    Vec3 ahead;
} Heading;

// All ranks survey the ground ahead of all strays, since they have the same plots.
bool strays_fly(Context *ctx, SnowSolver *s, float dt) {
    const Ground *ground = &s->setup.ground;
    MpmPoint *strays = s->clods->points.items + s->awake;
    ARRAY(Heading) headings = {0};
    for (size_t i = 0; ground->sound && i < s->strays; i++) {
        Vec3 ahead = along3(strays[i].position, strays[i].velocity, dt);
        (void)(!boxes_meet(ground->bounds, (Box){ahead, ahead}) ||
               ARRAY_PUSH(ctx, &headings, (Heading){strays[i].id, ahead}));
    }
    bool ok = !ground->sound || snow_merge(ctx, s, RECORDS(&headings));
    for (size_t k = 0; ok && k < headings.count; k++)
        ok = ground_survey(ctx, ground, (Box){headings.items[k].ahead, headings.items[k].ahead});
    for (size_t i = 0; ok && i < s->strays; i++)
        fly(ctx, s, &strays[i], dt);
    ARRAY_FREE(&headings);
    return context_running(ctx);
}

typedef struct NewPuff {
    uint64_t id; // of the point that leaves it
    Vec3 position, velocity;
} NewPuff;

// A point that is loose and fast leaves a puff now and then, as far apart as its share of a puff's volume allows.
bool mist_rise(Context *ctx, SnowSolver *s, float dt) {
    Plume *mist = &s->clods->mist;
    float share = s->clods->spacing / mist->size;
    if (s->setup.scenery)
        mist_drift(ctx, mist, s->setup.scenery, vec3(0, 0, -3 * mist->size / mist->lifetime), ctx->seed, s->elapsed,
                   dt);
    uint64_t moment = random_key(ctx->seed, (uint64_t)llround(1e7 * s->elapsed));
    float room = 1 - (float)mist->puffs.count / MOST_PUFFS,
          rate = s->setup.traits.mist * room * 2.5f * share * share * share * dt / mist->size;
    ARRAY(NewPuff) raised_now = {0}; // in any order, since the merge sorts them
    const size_t count = s->setup.scenery && rate > 0 ? s->awake + s->strays : 0;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t i = 0; i < count; i++) {
        const MpmPoint *p = &s->clods->points.items[i];
        float chance = clod_looseness(p) > 0 ? rate * (length3(p->velocity) - MISTING) : 0,
              draw = chance > 0 ? random_unit(moment, p->id) : 1;
        if (draw < chance && draw < chance * exposure(s, p)) {
            PRAGMA(omp critical(mist_rise))
            (void)ARRAY_PUSH(ctx, &raised_now, (NewPuff){p->id, p->position, scale3(p->velocity, 0.6f)});
        }
    }
    bool ok = snow_merge(ctx, s, RECORDS(&raised_now));
    for (size_t k = 0; ok && k < raised_now.count; k++)
        ok = ARRAY_PUSH(ctx, &mist->puffs, (Puff){raised_now.items[k].position, raised_now.items[k].velocity});
    ARRAY_FREE(&raised_now);
    return context_running(ctx);
}
