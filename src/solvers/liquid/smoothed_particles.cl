// The step of the method `sph` on a device: an item for each particle, in the order of their cells.
#include "compute/groups.cl"

#include "solvers/liquid/device_physics.h"
#include "solvers/liquid/guide_physics.h"
#include "solvers/rigid/panels.cl"

// The quads are the arrays of sph_physics.h. `counts` are of pairs and touches, and a touch's part is a piece.
#define STATE_IN                                                                                                       \
    SphRules rules, global DeviceMote *motes, global Quad *points, global Quad *velocities, global Quad *pushed,       \
        global Quad *states, global Quad *normals, global Pair *pairs, global Touch *touches, global int2 *counts,     \
        PANELS_IN
#define NEAR(i)                                                                                                        \
    ((Near){pairs + (i), touches + MOST_TOUCHES * (i), rules.count, counts[i].x, counts[i].y, rules.film.spacing})

static inline Box box_of_panel(const Panel *panel) {
    return box_with(box_with((Box){panel->corners[0], panel->corners[0]}, panel->corners[1]), panel->corners[2]);
}

static inline Search search_box(Box box, uint pieces) {
    return (Search){box_centre(box), 0.501f * length3(box_size(box)), pieces};
}

// Whether the processor's brick of eight cells round a point would hold a fine wall.
static inline bool is_fine_near(SphRules rules, const Panels *panels, Vec3 point) {
    float cell = 2 * rules.film.spacing;
    Quad low = (8 * floor((quad(point, 0) / cell - rules.census_offset) / 8) + rules.census_offset) * cell;
    Box box = box_padded((Box){quad_xyz(low), quad_xyz(low + 8 * cell)}, WALL_MARGIN * cell);
    Search search = search_box(box, panels->piece_count);
    int count = 0;
    for (Panel panel; count <= FINE_WALL && panels_next(panels, &search, &panel);)
        count += boxes_meet(box, box_of_panel(&panel));
    return count > FINE_WALL;
}

// The nearest wall that makes a corner with those found. Without any, its distance is the reach.
static inline Carrier find_nearest(const Panels *panels, Search search, const Touch *found, int count) {
    Carrier best = {.distance = search.reach};
    for (Panel panel; panels_next(panels, &search, &panel);) {
        Vec3 closest = triangle_closest(panel.corners, search.centre), offset = sub3(closest, search.centre);
        float distance = length3(offset);
        if (distance < search.reach && makes_corner(panel.corners, offset, distance, found, count))
            best = (Carrier){{panel.corners[0], panel.corners[1], panel.corners[2]},
                             closest,
                             search.reach = distance,
                             panel.piece,
                             panel.face};
    }
    return best;
}

// Puts the particles in order, steers them, and finds their walls.
kernel void arrange_motes(STATE_IN, global const DeviceMote *unsorted, global const uint *order,
                          global const float *route, global Carrier *carriers) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    DeviceMote mote = unsorted[order[i]];
    Steering steering = {rules.guide_radius};
    for (uint k = 1; k < rules.waypoints; k++)
        steer_by_leg(vec3(route[3 * k - 3], route[3 * k - 2], route[3 * k - 1]),
                     vec3(route[3 * k], route[3 * k + 1], route[3 * k + 2]), k + 1 == rules.waypoints, mote.position,
                     &steering);
    if (rules.waypoints > 1)
        mote.velocity =
            steered(mote.velocity, steering, rules.guide_radius, rules.guide_speed, rules.gravity, rules.dt);
    Panels panels = PANELS;
    Touch found[MOST_TOUCHES];
    float reach = WALL_REACH * rules.film.spacing;
    int count = 0;
    for (; count < MOST_TOUCHES; count++) {
        Carrier wall = find_nearest(&panels, (Search){mote.position, reach, piece_count}, found, count);
        if (wall.distance >= reach ||
            (count && wall.distance >= FINE_REACH * reach && is_fine_near(rules, &panels, mote.position)))
            break;
        touches[MOST_TOUCHES * i + count] = found[count] =
            (Touch){touch_normal(wall.corners, mote.position, wall.nearest, wall.distance, reach), wall.distance,
                    panel_velocity(&panels, wall.piece, wall.face, wall.nearest), wall.piece};
    }
    if (piece_count > 1) {
        Carrier wall = find_nearest(&panels, (Search){mote.position, 4 * rules.film.spacing, piece_count, 1}, found, 0);
        wall.face -= panel_pieces[wall.piece].first_face, carriers[i] = wall;
    }
    mote.index = (mote.index & ~1u) | (count > 0);
    motes[i] = mote, points[i] = quad(scale3(mote.position, 1 / rules.film.spacing), 0), counts[i].y = count;
}

// Lists the neighbours that no wall hides.
kernel void weigh_motes(STATE_IN, global const uint *starts) {
    uint i = get_global_id(0), count = 0;
    if (i >= rules.count)
        return;
    DeviceMote mote = motes[i];
    Near near = NEAR(i);
    Quad own = points[i];
    for (int n = 0; n < 27; n++) {
        uint bin = bin_beside(&rules, mote.position, n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1);
        for (uint j = starts[bin], end = starts[bin + 1]; j < end && count < MOST_PAIRS; j++) {
            Vec3 gap = quad_xyz(points[j] - own);
            float squared = dot3(gap, gap);
            bool is_near = squared < PAIR_RANGE && squared > 0;
            for (int k = 0; is_near && k < near.touch_count; k++)
                is_near = dot3(gap, near.touches[k].normal) > -near.touches[k].distance / near.spacing;
            if (is_near && count++ < rules.rows)
                near.pairs[(count - 1) * near.stride] = (Pair){j, sqrtf(squared)};
        }
    }
    news_raise(report + NEWS_PAIRS, count);
    counts[i].x = near.pair_count = min(count, rules.rows);
    Weighed found = sph_weigh(near, points, i, mote.velocity, rules.dt);
    normals[i] = found.outward, velocities[i] = pushed[i] = found.velocity, states[i] = found.state;
}

kernel void push_motes(STATE_IN) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    Panels panels = PANELS;
    Near near = NEAR(i);
    pushed[i] = velocities[i] + sph_push(near, points, i);
    for (int k = 0; piece_count > 1 && k < near.touch_count; k++)
        panels_shove(&panels, near.touches[k].part, motes[i].position,
                     sph_impulse(near.touches[k], points[i].w, rules.mass, near.spacing, rules.dt), vec3(0, 0, 0));
}

// It goes on to the next pressures, which no other item uses here. If the error is small enough, the last ones stand.
kernel void correct_pressures(STATE_IN, global const Drift *drifts, uint whole) {
    local float spare[GROUP];
    uint i = get_global_id(0);
    float error = 0;
    if (i < rules.count) {
        Near near = NEAR(i);
        error = sph_error(near, points, pushed, i, whole);
        for (int k = 0; k < near.touch_count; k++) {
            Touch touch = near.touches[k];
            Vec3 wall = touch.velocity;
            if (panel_pieces[touch.part].is_free) {
                Drift drift = drifts[touch.part];
                Vec3 arm = sub3(motes[i].position, panel_pieces[touch.part].centre);
                wall = add3(whole ? add3(drift.velocity, cross3(drift.spin, arm)) : wall,
                            add3(drift.added_velocity, cross3(drift.added_spin, arm)));
            }
            error += sph_wall_error(touch, pushed[i], wall, near.spacing, rules.dt);
        }
        Quad state = states[i];
        float before = points[i].w;
        state.y = error, ((global float *)(points + i))[3] = sph_next_pressure(before, state);
        state.z = before, states[i] = state;
    }
    float sum = group_sum(spare, maxf(error, 0));
    if (get_local_id(0) == 0)
        atomic_add(report + NEWS_ERROR, (uint)rint(minf(sum / rules.count, 8.0f / get_num_groups(0)) * ERROR_SCALE));
}

kernel void tense_surface(STATE_IN) {
    uint i = get_global_id(0);
    if (i < rules.count)
        velocities[i] -= sph_tense(NEAR(i), points, normals, i, rules.forces.tension);
}

// The last round adds gravity, and starts the second solve from the last step's pressures.
kernel void rub_motes(STATE_IN, uint is_last) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    Quad velocity = sph_rub(NEAR(i), velocities, i, rules.forces, rules.dt);
    pushed[i] = is_last ? sph_fall(NEAR(i), velocity, rules.film, rules.gravity, rules.dt) : velocity;
    if (is_last)
        states[i].w = points[i].w, states[i].z = points[i].w = WARM_START * motes[i].pressure / rules.pressure_unit;
}

// The share of a move after which one of the first `pieces` stops it; 2 if none does.
static inline float find_stop(SphRules rules, const Panels *panels, uint pieces, Vec3 from, Vec3 move, Panel *wall,
                              Vec3 *normal) {
    float share = 2, skin = SKIN * rules.film.spacing, tolerance = SEAM * 2 * rules.film.spacing;
    Box box = box_padded(box_with((Box){from, from}, add3(from, move)), skin + tolerance);
    Search search = search_box(box, pieces);
    for (Panel panel; panels_next(panels, &search, &panel);)
        if (boxes_meet(box, box_of_panel(&panel)) &&
            stops_sooner(panel.corners, from, move, skin, tolerance, normal, &share))
            *wall = panel;
    return share;
}

// As in travel.c. It then bins the particles for the next step, and counts a sample by speed.
kernel void move_motes(STATE_IN, global const Carrier *carriers, global uint2 *keys, global uint *speeds) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    Panels panels = PANELS;
    DeviceMote mote = motes[i];
    Vec3 move = scale3(quad_xyz(pushed[i]), rules.film.spacing), normal;
    mote.velocity = scale3(move, 1 / rules.dt), mote.pressure = rules.pressure_unit * (states[i].w + states[i].z);
    Panel wall;
    if (piece_count > 1 && carriers[i].distance < rules.carrying &&
        carriers[i].face < panel_pieces[carriers[i].piece].face_count) {
        Carrier carrier = carriers[i];
        wall = panel_at(&panels, carrier.piece, panel_pieces[carrier.piece].first_face + carrier.face);
        Vec3 gone = carried_by(carrier.corners, wall.corners, carrier.nearest, 2 * rules.film.spacing);
        gone = scale3(gone, minf(find_stop(rules, &panels, 1, mote.position, gone, &wall, &normal), 1));
        mote.position = add3(mote.position, gone), move = sub3(move, gone);
    }
    for (int k = 0; k < MOST_SLIDES; k++) {
        float share = find_stop(rules, &panels, piece_count, mote.position, move, &wall, &normal);
        mote.position = along3(mote.position, move, minf(share, 1));
        if (share == 2)
            break;
        move = slid_move(move, share, mote.position, wall.corners[0], normal, SKIN * rules.film.spacing);
        mote.velocity =
            slid_velocity(mote.velocity, panel_velocity(&panels, wall.piece, wall.face, mote.position), normal);
    }
    motes[i] = mote;
    bool is_drained = is_within_drain(rules.drain, rules.drain_radius, mote.position);
    bool is_gone = is_drained || is_outside(rules.bounds, mote.position);
    keys[i] = (uint2)(is_gone ? bin_of_gone(&rules) : bin_beside(&rules, mote.position, 0, 0, 0), mote.index / 2);
    if (is_gone)
        atomic_inc(report + (is_drained ? NEWS_DRAINED : NEWS_LOST));
    else if (i % rules.sampling == 0)
        atomic_inc(speeds + speed_bin(mote.velocity));
    if (!isfinite(mote.position.x + mote.position.y + mote.position.z))
        atomic_max(report + NEWS_DIVERGED, mote.index / 2 + 1);
}
