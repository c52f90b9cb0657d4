// Moving particles without crossing a wall, though it has no thickness and moves itself.
//
// First the nearest moving wall carries a particle along, which keeps it on its side. From there it goes toward where
// its method wants it, among walls that now stand still, and slides along those that it meets.
#include "solvers/liquid/parts.h"

static void carry(LiquidSolver *s, size_t brick, float reach) {
    const WallBrick *wall = s->walls.current.items[brick];
    Nearest nearest = {0};
    FOR_POINTS(&s->census, brick, i) {
        Mote *mote = &s->liquid->motes.items[i];
        if (wall_clearance(wall, mote->position) >= reach)
            continue;
        wall_nearest(wall, mote->position, reach, GATHER_MOVING, &nearest);
        if (!nearest.barrier)
            continue;
        Barrier later = *nearest.barrier;
        obstacles_place(s->obstacles, &later);
        Vec3 gone = carried_by(nearest.barrier->corners, later.corners, nearest.point, wall->cell);
        gone =
            scale3(gone, minf(wall_stop(wall, mote->position, gone, SKIN * s->liquid->spacing, GATHER_STILL).share, 1));
        mote->position = add3(mote->position, gone), s->moves.items[i] = sub3(s->moves.items[i], gone);
    }
}

// How far a point can go before it leaves the walls that its brick knows.
static float known_range(const WallBrick *wall, Vec3 point) {
    float out = largest3(sub3(scale3(sub3(point, wall->low), 1 / wall->cell), vec3(4, 4, 4))) - 4;
    return (WALL_MARGIN - 0.2f - maxf(out, 0)) * wall->cell;
}

static void slide(const LiquidSolver *s, const WallBrick *wall, Mote *mote, Vec3 move) {
    float skin = SKIN * s->liquid->spacing;
    for (int k = 0; k < MOST_SLIDES; k++) {
        Stop stop = wall_stop(wall, mote->position, move, skin, GATHER_ALL);
        mote->position = along3(mote->position, move, minf(stop.share, 1));
        if (!stop.barrier)
            return;
        move = slid_move(move, stop.share, mote->position, stop.barrier->corners[0], stop.normal, skin);
        mote->velocity =
            slid_velocity(mote->velocity, obstacles_velocity(s->obstacles, stop.barrier, mote->position), stop.normal);
    }
}

// Most moves are short, and far from any wall.
static bool is_plain(const LiquidSolver *s, const WallBrick *wall, Vec3 from, Vec3 move) {
    float range = (WALL_MARGIN - 0.2f) * s->census.cell;
    if (wall)
        range = known_range(wall, from);
    if (wall && !facets_let_pass(wall, from, move, SKIN * s->liquid->spacing))
        range = minf(range, wall_clearance(wall, from) - SKIN * s->liquid->spacing);
    return range > 0 && dot3(move, move) <= range * range;
}

__attribute__((noinline)) static void go(const LiquidSolver *s, const WallBrick *wall, Mote *mote, Vec3 move) {
    float length = length3(move),
          range = wall ? known_range(wall, mote->position) : (WALL_MARGIN - 0.2f) * s->census.cell;
    if (length > range) {
        if (!obstacles_between(s->obstacles, mote->position, along3(mote->position, move, 1.1f), GATHER_ALL)) {
            mote->position = add3(mote->position, move);
            return;
        }
        move = scale3(move, range / length), length = range;
    }
    if (wall && wall_clearance(wall, mote->position) < length + SKIN * s->liquid->spacing)
        slide(s, wall, mote, move);
    else
        mote->position = add3(mote->position, move);
}

static float fastest_wall(const LiquidSolver *s) {
    float fastest = 0;
    for (size_t p = 1; p < s->floaters.count; p++)
        fastest = maxf(fastest, obstacles_part(s->obstacles, p).fastest);
    return fastest;
}

bool liquid_move_walls(Context *ctx, LiquidSolver *s, float dt, float *reach) {
    float before = fastest_wall(s);
    if (!obstacles_advance(ctx, s->obstacles, dt))
        return false;
    *reach = minf(1.3f * maxf(before, fastest_wall(s)) * dt + SKIN * s->liquid->spacing, 2 * s->census.cell);
    s->bounds = s->setup.bounds;
    for (uint32_t p = 1; p < s->floaters.count; p++)
        s->bounds.low.z =
            minf(s->bounds.low.z, is_free(s, p) ? INFINITY : obstacles_part(s->obstacles, p).bounds.low.z);
    s->bounds.low.z -= s->setup.underhang;
    return true;
}

bool liquid_travel(Context *ctx, LiquidSolver *s, float dt) {
    float reach;
    if (!liquid_move_walls(ctx, s, dt, &reach))
        return false;
    if (s->floaters.count > 1) {
        FOR_BRICKS(ctx, s, b)
        if (s->walls.current.items[b] && s->walls.current.items[b]->moves)
            carry(s, b, reach);
        if (!walls_update(ctx, &s->walls, &s->census, true))
            return false;
    }
    FOR_BRICKS(ctx, s, b) {
        const WallBrick *wall = s->walls.current.items[b];
        bool gone = false;
        FOR_POINTS(&s->census, b, i) {
            Mote *mote = &s->liquid->motes.items[i];
            if (is_plain(s, wall, mote->position, s->moves.items[i]))
                mote->position = add3(mote->position, s->moves.items[i]);
            else
                go(s, wall, mote, s->moves.items[i]);
            gone |= is_drained(s, mote->position) || is_lost(s, mote->position);
            mote->touches = s->ties.items[i].touches > 0;
        }
        s->parishes.items[b].has_gone = gone;
    }
    return true;
}
