// The DEM's step on a device: an item for each ball, which gathers its own forces.
#include "solvers/dem/device_physics.h"
#include "solvers/rigid/panels.cl"

// `ranks` are the balls' places in the store, and so in the order of their ids.
#define STATE_IN                                                                                                       \
    DemRules rules, global const Ball *balls, global const Watch *watches, global const uint *partners,                \
        global const Springs *springs, global const Hold *holds, global Ball *next_balls, global Watch *next_watches,  \
        global uint *next_partners, global Springs *next_springs, global Hold *next_holds, global const uint *ranks,   \
        global Quad *leashes, global uint *neighbours, global uint *neighbour_counts, PANELS_IN
#define AT(row, ball) ((size_t)(row)*rules.own_count + (ball)-rules.first)
#define SLACK ((Springs){ZERO_QUAD, ZERO_QUAD})

static inline uint cell_beside(Wrapping cells, Quad leash, int x, int y, int z) {
    x = wrapped_cell(&cells, 0, unwrapped_cell(&cells, 0, leash.x) + x);
    y = wrapped_cell(&cells, 1, unwrapped_cell(&cells, 1, leash.y) + y);
    z = wrapped_cell(&cells, 2, unwrapped_cell(&cells, 2, leash.z) + z);
    return x + cells.size[0] * (y + cells.size[1] * z);
}

kernel void leash_balls(STATE_IN, global uint2 *keys) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    Ball ball = balls[i];
    Quad leash = leashes[i] =
        i < rules.free_count ? leash_round(&ball, true, rules.law.step, rules.diameter, rules.law.bridge) : ball.place;
    keys[i] = (uint2)(cell_beside(rules.cells, leash, 0, 0, 0), i);
}

kernel void list_neighbours(STATE_IN, global const uint *order, global const uint *starts) {
    uint i = rules.first + get_global_id(0), count = 0;
    if (get_global_id(0) >= rules.own_count)
        return;
    Quad own = leashes[i];
    for (int n = 0; n < 27; n++) {
        uint cell = cell_beside(rules.cells, own, n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1);
        for (uint k = starts[cell], end = starts[cell + 1]; k < end; k++) {
            uint j = order[k];
            if (j != i && gap_squared(own, leashes[j], rules.law.period) < square(own.w + leashes[j].w) &&
                count++ < rules.neighbour_rows)
                neighbours[AT(count - 1, i)] = j;
        }
    }
    neighbour_counts[AT(0, i)] = min(count, rules.neighbour_rows);
    news_raise(report + NEWS_NEIGHBOURS, count);
}

// The row of a ball's touch with another; or `count`.
static inline uint find_touch(DemRules rules, global const uint *partners, uint count, uint ball, uint other) {
    uint row = 0;
    while (row < count && partners[AT(row, ball)] != other)
        row++;
    return row;
}

static inline WideBall lane_of(Ball ball) {
    return (WideBall){wide_of_quad(ball.place), wide_of_quad(ball.motion), wide_of_quad(ball.spin)};
}

static inline WideContact meet(ContactRules law, float sliding, float rolling, Ball a, Ball b, Springs *springs) {
    WideContact c = {lane_of(a), lane_of(b), wide_of_quad(springs->shear), wide_of_quad(springs->roll)};
    contact_measure(&law, &c), contact_press(&law, &c), contact_rub(&law, sliding, &c);
    if (rolling > 0)
        contact_resist_rolling(&law, rolling, &c);
    *springs = (Springs){quad(c.shear.xyz, c.shear.w), quad(c.roll.xyz, c.roll.w)};
    return c;
}

// Writes the ball's next holds. Each takes over the springs of the old one that faces its way.
static inline void find_planes(DemRules rules, const Panels *panels, uint i, Quad place, global const Hold *holds,
                               global Hold *next_holds, Watch *watch) {
    Vec3 centre = quad_xyz(place);
    WallPlane planes[MOST_PLANES];
    uint old_count = watch->holds;
    *watch = (Watch){centre, place.w, watch->touches};
    for (uint found = 0; found < MOST_PLANES; watch->holds = ++found) {
        Search search = {centre, place.w * (1 + PLANE_RANGE), panels->piece_count};
        WallPlane plane = {.used = false};
        uint face = 0;
        for (Panel panel; panels_next(panels, &search, &panel);) {
            Vec3 point = triangle_closest(panel.corners, centre);
            float distance = length3(sub3(centre, point));
            if (distance < search.reach && stands_apart(point, distance, centre, place.w, planes, found))
                search.reach = distance, plane = (WallPlane){unit3(sub3(centre, point)), point, panel.piece, true},
                face = panel.face;
        }
        if (!plane.used)
            return;
        watch->clearance = minf(watch->clearance, search.reach);
        Hold hold = {
            SLACK, ghost_motion(panel_velocity(panels, plane.part, face, plane.point), panels->pieces[plane.part].mass),
            planes[found] = plane};
        hold.springs.shear.w = rules.law.number == 1 && rules.forgives ? maxf(place.w - search.reach, 0) : 0;
        float likest = LIKENESS;
        for (uint old = 0; old < old_count; old++) {
            float likeness = dot3(holds[AT(old, i)].plane.normal, plane.normal);
            if (likeness > likest)
                likest = likeness, hold.springs = holds[AT(old, i)].springs;
        }
        next_holds[AT(found, i)] = hold;
    }
}

static inline void press_walls(DemRules rules, const Panels *panels, Ball ball, global Hold *hold, Load *load) {
    Hold own = *hold;
    Vec3 centre = quad_xyz(ball.place), foot = along3(centre, own.plane.normal, -height_over(&own.plane, centre));
    Ball ghost = {quad(foot, 0), own.motion, ZERO_QUAD};
    if (!(gap_squared(ball.place, ghost.place, rules.law.period) < square(ball.place.w + rules.law.bridge)))
        return;
    WideContact c = meet(rules.law, rules.wall_sliding, rules.wall_rolling, ball, ghost, &own.springs);
    hold->springs = own.springs;
    load->force += quad(c.force, 0), load->torque += quad(c.torque, 0);
    panels_shove(panels, own.plane.part, foot, scale3(c.force, -rules.law.step), scale3(c.its_torque, rules.law.step));
}

// Returns whether the ball is being crushed or pinched.
static inline bool hold_back(DemRules rules, const Panels *panels, uint i, Watch watch, global const Hold *holds,
                             Vec3 from, Ball *ball) {
    float radius = ball->place.w;
    bool is_stuck = false;
    for (uint k = 0; k < watch.holds; k++) {
        WallPlane plane = holds[AT(k, i)].plane, other = holds[AT((k + 1) % watch.holds, i)].plane;
        is_stuck |= planes_pinch(&plane, &other, from, radius) ||
                    (rules.crushes && k == 0 && plane.part && !panels->pieces[plane.part].is_free &&
                     watch.clearance < PRESSED * radius);
        Vec3 impulse = hold_by_plane(&plane, quad_xyz(holds[AT(k, i)].motion), rules.law.step, from, radius, ball);
        if (largest3(impulse) > 0)
            panels_shove(panels, plane.part, plane.point, impulse, vec3(0, 0, 0));
    }
    Vec3 to = quad_xyz(ball->place);
    if (may_have_crossed(to, watch.checked, watch.clearance) &&
        panels_between(panels, from, just_past(from, to, radius), 1))
        ball->place = quad(from, radius), ball->motion = quad(vec3(0, 0, 0), ball->motion.w);
    return is_stuck;
}

// It changes nothing of the present state, so a step can be taken again.
kernel void step_balls(STATE_IN) {
    uint i = rules.first + get_global_id(0), touches = 0;
    if (get_global_id(0) >= rules.own_count)
        return;
    Panels panels = PANELS;
    Ball ball = balls[i];
    Watch watch = watches[AT(0, i)];
    Load load = {ZERO_QUAD, ZERO_QUAD};
    Vec3 centre = quad_xyz(ball.place), moved = sub3(centre, watch.checked);
    bool is_stale = rules.law.number == 1 || dot3(moved, moved) > square(PLANE_RANGE * ball.place.w) ||
                    panels_may_move_near(&panels, centre, 2 * ball.place.w);
    for (uint k = 0; !is_stale && k < watch.holds; k++)
        next_holds[AT(k, i)] = holds[AT(k, i)], is_stale = holds[AT(k, i)].plane.part != 0;
    if (is_stale)
        find_planes(rules, &panels, i, ball.place, holds, next_holds, &watch);
    for (uint k = 0; k < watch.holds; k++)
        press_walls(rules, &panels, ball, next_holds + AT(k, i), &load);

    // Those that touch are listed first, so that the items of a group work on touches together.
    for (uint k = 0, count = neighbour_counts[AT(0, i)]; k < count; k++) {
        uint j = neighbours[AT(k, i)];
        Quad other = balls[j].place;
        if (gap_squared(ball.place, other, rules.law.period) < square(ball.place.w + other.w + rules.law.bridge) &&
            touches++ < rules.touch_rows)
            next_partners[AT(touches - 1, i)] = j;
    }
    for (uint k = 0; k < min(touches, rules.touch_rows); k++) {
        uint j = next_partners[AT(k, i)];
        Ball other = balls[j];
        float apart = gap_squared(ball.place, other.place, rules.law.period), reach = ball.place.w + other.place.w;
        uint row = find_touch(rules, partners, watch.touches, i, j);
        Springs kept = row < watch.touches ? springs[AT(row, i)] : SLACK;
        if (rules.law.number == 1 && (row == watch.touches || apart >= square(reach)))
            kept = SLACK, kept.shear.w = rules.forgives ? maxf(reach - sqrtf(apart), 0) : 0;
        bool is_first = ranks[i] < ranks[j];
        WideContact c =
            meet(rules.law, rules.sliding, rules.rolling, is_first ? ball : other, is_first ? other : ball, &kept);
        load.force += quad(scale3(c.force, is_first ? 1 : -1), 0),
            load.torque += quad(is_first ? c.torque : c.its_torque, 0);
        next_springs[AT(k, i)] = kept;
    }

    ball = ball_stepped(ball, load, rules.gravity, rules.law.step);
    news_raise(report + NEWS_STUCK, hold_back(rules, &panels, i, watch, next_holds, centre, &ball));
    news_raise(report + NEWS_STRAYED, has_strayed(leashes[i], ball.place, rules.law.bridge));
    news_raise(report + NEWS_TOUCHES, watch.touches = touches);
    next_balls[i] = ball, next_watches[AT(0, i)] = watch;
}

// The next touches become the pairs that overlap now, each once. New ones have slack springs.
kernel void list_overlaps(STATE_IN) {
    uint i = rules.first + get_global_id(0), touches = 0;
    if (get_global_id(0) >= rules.own_count)
        return;
    Watch watch = watches[AT(0, i)];
    for (uint k = 0; k < neighbour_counts[AT(0, i)]; k++) {
        uint j = neighbours[AT(k, i)];
        if ((j < rules.free_count && ranks[j] < ranks[i]) ||
            !(gap_squared(balls[i].place, balls[j].place, rules.law.period) <
              square(balls[i].place.w + balls[j].place.w)) ||
            touches++ >= rules.touch_rows)
            continue;
        uint row = find_touch(rules, partners, watch.touches, i, j);
        next_partners[AT(touches - 1, i)] = j, next_springs[AT(touches - 1, i)] =
                                                   row < watch.touches ? springs[AT(row, i)] : SLACK;
    }
    news_raise(report + NEWS_TOUCHES, watch.touches = touches);
    next_watches[AT(0, i)] = watch;
}

// Lists the balls that have a neighbour on another rank.
kernel void list_border(STATE_IN, global uint *border) {
    uint i = rules.first + get_global_id(0);
    for (uint k = 0; get_global_id(0) < rules.own_count && k < neighbour_counts[AT(0, i)]; k++) {
        uint j = neighbours[AT(k, i)];
        if (j < rules.free_count && j - rules.first >= rules.own_count) {
            border[atomic_inc(report + NEWS_BORDER)] = i;
            return;
        }
    }
}

kernel void pick_border(global const Ball *balls, global const uint *border, global BorderBall *picked, uint count) {
    uint k = get_global_id(0);
    if (k < count)
        picked[k].ball = balls[border[k]], picked[k].index = border[k];
}

kernel void place_border(global Ball *balls, global const BorderBall *picked, uint count) {
    uint k = get_global_id(0);
    if (k < count)
        balls[picked[k].index] = picked[k].ball;
}
