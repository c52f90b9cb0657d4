// Grains against triangles.
//
// A grain meets the triangles near it as up to three planes, so that a seam pushes once and a fine mesh is no stiffer
// than a coarse one. The planes push through the same contact law as grains do, and no centre ever crosses a
// triangle, however hard it is pressed.
#include "solvers/dem/parts.h"

#include <string.h>

#include "geometry/closest.h"

enum { SURVEY_GROUP = 16 };

// A wall's id is its normal, to a byte on each axis.
int64_t wall_id(Vec3 normal) {
    return -1 -
           (lroundf(normal.x * 127 + 128) | lroundf(normal.y * 127 + 128) << 8 | lroundf(normal.z * 127 + 128) << 16);
}

Vec3 wall_normal_of(int64_t id) {
    int64_t bytes = -1 - id;
    return unit3(vec3((float)(bytes & 255) - 128, (float)(bytes >> 8 & 255) - 128, (float)(bytes >> 16 & 255) - 128));
}

static Box box_round(Quad leash, float margin) {
    Vec3 half = vec3(leash[3] + margin, leash[3] + margin, leash[3] + margin);
    return (Box){sub3(quad_xyz(leash), half), add3(quad_xyz(leash), half)};
}

static float wall_margin(const Dem *dem, bool moving) {
    return moving ? WALL_TRAVEL * dem->diameter : 0;
}

// Walls meet a crushed grain whole.
static Quad whole_leash(const Dem *dem, uint32_t ball) {
    Quad leash = dem->leashes.items[ball];
    leash[3] += dem->crushing ? dem->radii.items[ball] * dem->crushes.items[ball].shrinkage : 0;
    return leash;
}

bool walls_survey(Context *ctx, const Dem *dem, Chunk *chunk, uint32_t ball) {
    Quad leash = whole_leash(dem, ball);
    chunk->gathered.count = 0;
    if (!obstacles_gather(ctx, dem->obstacles, box_round(leash, wall_margin(dem, dem->parts.count > 1)), GATHER_ALL,
                          SIZE_MAX, &chunk->gathered))
        return false;
    uint32_t first = (uint32_t)chunk->barriers.count, *at = chunk->hug_of + (ball - chunk->start);
    bool moving = false;
    for (const Barrier *b = chunk->gathered.items; b < chunk->gathered.items + chunk->gathered.count; b++) {
        Vec3 gap = sub3(quad_xyz(leash), triangle_closest(b->corners, quad_xyz(leash)));
        if (dot3(gap, gap) > square(leash[3] + wall_margin(dem, b->part != STILL_PART)))
            continue;
        if (!ARRAY_PUSH(ctx, &chunk->barriers, *b))
            return false;
        moving |= b->part != STILL_PART;
    }
    uint32_t count = (uint32_t)chunk->barriers.count - first;
    if (*at == NO_INDEX) {
        if (!count)
            return true;
        *at = (uint32_t)chunk->hugs.count;
        if (!ARRAY_PUSH(
                ctx, &chunk->hugs,
                (Hug){.ball = ball, .planes = {NO_INDEX, NO_INDEX, NO_INDEX}, .radius = dem->radii.items[ball]}))
            return false;
    }
    Hug *hug = chunk->hugs.items + *at;
    hug->first = first, hug->count = count, hug->moving = moving, hug->stale = true;
    return ARRAY_RESERVE(ctx, &chunk->nearest, count);
}

// Surveys the balls of each small group that some barrier comes near.
static bool survey_groups(Context *ctx, const Dem *dem, Chunk *chunk, unsigned which) {
    for (uint32_t start = chunk->start, end = start + chunk->count; start < end; start += SURVEY_GROUP) {
        uint32_t stop = start + SURVEY_GROUP < end ? start + SURVEY_GROUP : end;
        Box box = box_empty();
        for (uint32_t i = start; i < stop; i++)
            box = box_union(box, box_round(whole_leash(dem, i), wall_margin(dem, dem->parts.count > 1)));
        chunk->gathered.count = 0;
        if (!obstacles_gather(ctx, dem->obstacles, box, which, 0, &chunk->gathered))
            return false;
        if (chunk->gathered.count)
            for (uint32_t i = start; i < stop; i++)
                if (!walls_survey(ctx, dem, chunk, i))
                    return false;
    }
    return true;
}

bool walls_survey_moving(Context *ctx, const Dem *dem, Chunk *chunk) {
    return survey_groups(ctx, dem, chunk, GATHER_MOVING);
}

static bool need_plane(Context *ctx, Chunk *chunk, Hug *hug, int slot) {
    if (hug->planes[slot] != NO_INDEX)
        return true;
    uint32_t at = hug->planes[slot] = (uint32_t)chunk->planes.count;
    return ARRAY_PUSH(ctx, &chunk->planes, (WallPlane){0}) && ARRAY_PUSH(ctx, &chunk->ghosts, (Ball){0}) &&
           pairs_add(ctx, &chunk->wall_pairs, (Pair){hug->ball, at}, (Springs){0});
}

// The barrier nearest to the centre whose nearest point stands out of the planes found so far.
static uint32_t next_barrier(const Vec4 *nearest, uint32_t count, Vec3 centre, float radius, const WallPlane *planes,
                             int found) {
    uint32_t best = NO_INDEX;
    float least = radius * (1 + PLANE_RANGE);
    for (uint32_t k = 0; k < count; k++) {
        Vec3 point = vec3(nearest[k].x, nearest[k].y, nearest[k].z);
        if (nearest[k].w < least && stands_apart(point, nearest[k].w, centre, radius, planes, found))
            best = k, least = nearest[k].w;
    }
    return best;
}

static Ball ghost_of(const Dem *dem, const Barrier *barrier, Vec3 point) {
    if (barrier->part == STILL_PART)
        return (Ball){0};
    return (Ball){.motion = ghost_motion(obstacles_velocity(dem->obstacles, barrier, point),
                                         dem->parts.items[barrier->part].mass)};
}

// Each plane takes over the springs of the old one that faces its way. `arrived` forgives the overlaps of others.
static bool find_planes(Context *ctx, const Dem *dem, Chunk *chunk, Hug *hug, bool arrived) {
    Vec3 centre = quad_xyz(dem->now.items[hug->ball].place);
    Barrier *barriers = chunk->barriers.items + hug->first;
    Vec4 *nearest = chunk->nearest.items;
    hug->checked = centre, hug->stale = false, hug->clearance = hug->radius;
    for (uint32_t k = 0; k < hug->count; k++) {
        if (barriers[k].part != STILL_PART)
            obstacles_place(dem->obstacles, barriers + k);
        Vec3 point = triangle_closest(barriers[k].corners, centre);
        nearest[k] = (Vec4){point.x, point.y, point.z, length3(sub3(centre, point))};
        hug->clearance = minf(hug->clearance, nearest[k].w);
    }
    WallPlane planes[MOST_PLANES] = {0};
    Springs springs[MOST_PLANES] = {0};
    Ball ghosts[MOST_PLANES] = {0};
    int found = 0;
    for (uint32_t k;
         found < MOST_PLANES && (k = next_barrier(nearest, hug->count, centre, hug->radius, planes, found)) != NO_INDEX;
         found++) {
        Vec3 point = vec3(nearest[k].x, nearest[k].y, nearest[k].z);
        planes[found] = (WallPlane){unit3(sub3(centre, point)), point, barriers[k].part, true};
        ghosts[found] = ghost_of(dem, barriers + k, point);
        springs[found].shear[3] = arrived && dem->law.forgives ? maxf(hug->radius - nearest[k].w, 0) : 0;
        float likest = LIKENESS;
        for (const uint32_t *old = hug->planes; old < hug->planes + MOST_PLANES && *old != NO_INDEX; old++) {
            float likeness = dot3(chunk->planes.items[*old].normal, planes[found].normal);
            if (likeness > likest)
                likest = likeness, springs[found] = chunk->wall_pairs.springs.items[*old];
        }
    }
    for (int slot = 0; slot < MOST_PLANES && (slot < found || hug->planes[slot] != NO_INDEX); slot++) {
        if (!need_plane(ctx, chunk, hug, slot))
            return false;
        uint32_t at = hug->planes[slot];
        chunk->planes.items[at] = planes[slot], chunk->ghosts.items[at] = ghosts[slot];
        chunk->wall_pairs.springs.items[at] = springs[slot];
    }
    return true;
}

bool walls_begin(Context *ctx, const Dem *dem, Chunk *chunk, const Granules *grains, const Touches *touches) {
    chunk->barriers.count = chunk->hugs.count = chunk->planes.count = chunk->ghosts.count = 0;
    chunk->wall_pairs.ends.count = 0;
    memset(chunk->hug_of, 0xff, sizeof chunk->hug_of);
    if (!ARRAY_RESERVE(ctx, &chunk->shoves, dem->parts.count) || !survey_groups(ctx, dem, chunk, GATHER_ALL))
        return false;
    for (Hug *hug = chunk->hugs.items; hug < chunk->hugs.items + chunk->hugs.count; hug++) {
        uint32_t grain = dem->grain_of.items[hug->ball];
        int slot = 0;
        for (uint32_t t = dem->first_touch.items[grain]; t < dem->first_touch.items[grain + 1]; t++) {
            const Touch *touch = touches->items + t;
            if (touch->second >= 0 || touch->first != grains->items[grain].id || slot == MOST_PLANES)
                continue;
            if (!need_plane(ctx, chunk, hug, slot))
                return false;
            uint32_t at = hug->planes[slot++];
            chunk->planes.items[at].normal = wall_normal_of(touch->second);
            chunk->wall_pairs.springs.items[at] = (Springs){quad(touch->shear, touch->forgiven), quad(touch->roll, 0)};
        }
        if (!find_planes(ctx, dem, chunk, hug, true))
            return false;
    }
    return true;
}

static void shove(const Dem *dem, Chunk *chunk, uint32_t part, Vec3 point, Vec3 impulse, Vec3 turn) {
    Shove *sum = chunk->shoves.items + part;
    sum->impulse = add3(sum->impulse, impulse);
    sum->turn = add3(add3(sum->turn, turn), cross3(sub3(point, dem->parts.items[part].centre), impulse));
}

bool walls_press(Context *ctx, const Dem *dem, Chunk *chunk, Side grains) {
    memset(chunk->shoves.items, 0, dem->parts.count * sizeof(Shove));
    for (Hug *hug = chunk->hugs.items; hug < chunk->hugs.items + chunk->hugs.count; hug++) {
        Quad place = dem->now.items[hug->ball].place;
        Vec3 centre = quad_xyz(place), moved = sub3(centre, hug->checked);
        bool pinned = ball_is_pinned(dem, hug->ball);
        if (!pinned && (hug->stale || hug->moving || dot3(moved, moved) > square(PLANE_RANGE * hug->radius)) &&
            !find_planes(ctx, dem, chunk, hug, false))
            return false;
        for (const uint32_t *at = hug->planes; at < hug->planes + MOST_PLANES && *at != NO_INDEX; at++) {
            const WallPlane *plane = chunk->planes.items + *at;
            Vec3 foot = along3(centre, plane->normal, -height_over(plane, centre));
            chunk->ghosts.items[*at].place =
                quad(plane->used && !pinned ? foot : raised(centre, 4 * hug->radius), hug->radius - place[3]);
        }
    }
    if (dem->crushing)
        crush_ease_walls(dem, chunk);
    uint32_t count = (uint32_t)chunk->planes.count;
    if (!ARRAY_RESERVE(ctx, &chunk->ghost_loads, count + 1))
        return false;
    Load *loads = memset(chunk->ghost_loads.items, 0, (count + 1) * sizeof(Load));
    Side sides[2] = {grains, {chunk->ghosts.items, loads, 0, count}};
    if (!pairs_press(ctx, dem, dem->law.walls, &chunk->wall_pairs, sides, &chunk->touching, (Lookahead){0}))
        return false;
    for (uint32_t k = 0; dem->parts.count > 1 && k < count; k++)
        shove(dem, chunk, chunk->planes.items[k].part, quad_xyz(chunk->ghosts.items[k].place),
              quad_xyz(loads[k].force * dem->step), quad_xyz(loads[k].torque * dem->step));
    return true;
}

static void hold(const Dem *dem, Chunk *chunk, uint32_t at, Vec3 from, float radius, Ball *ball) {
    const WallPlane *plane = chunk->planes.items + at;
    Vec3 impulse = hold_by_plane(plane, quad_xyz(chunk->ghosts.items[at].motion), dem->step, from, radius, ball);
    if (plane->part != STILL_PART)
        shove(dem, chunk, plane->part, plane->point, impulse, vec3(0, 0, 0));
}

static bool is_pinched(const Chunk *chunk, const Hug *hug, Pinch *pinch) {
    for (int k = 0; k < MOST_PLANES; k++) {
        uint32_t first = hug->planes[k], second = hug->planes[(k + 1) % MOST_PLANES];
        if (first == NO_INDEX || second == NO_INDEX)
            continue;
        const WallPlane *a = chunk->planes.items + first, *b = chunk->planes.items + second;
        if (planes_pinch(a, b, pinch->from, hug->radius))
            return pinch->walls[0] = *a, pinch->walls[1] = *b, true;
    }
    return false;
}

static void note_pressing(const Dem *dem, Chunk *chunk, const Hug *hug) {
    uint32_t nearest = hug->planes[0];
    if (nearest == NO_INDEX || hug->clearance >= hug->radius)
        return;
    const WallPlane *plane = chunk->planes.items + nearest;
    if (plane->part == STILL_PART || isfinite(dem->parts.items[plane->part].mass))
        return;
    chunk->pressed |= hug->clearance < PRESSED * hug->radius;
    bool drives = dot3(quad_xyz(chunk->ghosts.items[nearest].motion), plane->normal) >
                  0.1f * dem->parts.items[plane->part].fastest;
    chunk->pressing = firmer(chunk->pressing, drives ? PRESSING_DRIVES : PRESSING_HOLDS);
}

bool walls_hold(Context *ctx, Dem *dem, Chunk *chunk) {
    chunk->pinches.count = 0, chunk->pressed = false, chunk->pressing = PRESSING_NONE;
    for (const Hug *hug = chunk->hugs.items; hug < chunk->hugs.items + chunk->hugs.count; hug++) {
        const Ball *was = dem->now.items + hug->ball;
        Ball *ball = dem->next.items + hug->ball;
        Vec3 from = quad_xyz(was->place);
        if (ball_is_pinned(dem, hug->ball))
            continue;
        if (hug->moving) {
            Pinch pinch = {hug->ball, from};
            if (is_pinched(chunk, hug, &pinch) && !ARRAY_PUSH(ctx, &chunk->pinches, pinch))
                return false;
            note_pressing(dem, chunk, hug);
        }
        for (const uint32_t *at = hug->planes; at < hug->planes + MOST_PLANES && *at != NO_INDEX; at++)
            hold(dem, chunk, *at, from, hug->radius, ball);
        Vec3 to = quad_xyz(ball->place);
        if (may_have_crossed(to, hug->checked, hug->clearance) &&
            obstacles_between(dem->obstacles, from, just_past(from, to, hug->radius), GATHER_STILL))
            ball->place = quad(from, ball->place[3]), ball->motion = quad(vec3(0, 0, 0), was->motion[3]);
    }
    return true;
}
