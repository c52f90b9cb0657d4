// The explicit step of the MPM solver on a device, with the tiles and fields of parts.h.
//
// Points are sorted by cell in each step. A group stages its tile's points in local memory, where each node sums those
// that reach it in their order, so that no atomic is needed.
#include "compute/groups.cl"

#include "base/random.h"
#include "solvers/mpm/device_physics.h"
#include "solvers/mpm/strain_physics.h"
#include "solvers/mpm/transfer_physics.h"
#include "solvers/mpm/wall_physics.h"
#include "solvers/rigid/panels.cl"

#define SAW_MOVING 8 // among a node's cuts

// A node's barrier is a face, and `node_pieces` says whose. `keys`, `order` and `starts` are those of compute/bins.h.
#define STATE_IN                                                                                                       \
    MpmRules rules, global const Quad *points, global PointTag *tags, global TileRecord *tiles,                        \
        global const uint *table, global uint2 *keys, global const uint *order, global const uint *starts,             \
        global WallNode *nodes, global uint *node_pieces, global uchar *cuts, global Quad *given, global Quad *taken,  \
        PANELS_IN
#define AT(plane, point) ((size_t)(plane)*rules.stride + (point))
#define CORNER_OF(tile)                                                                                                \
    { tiles[tile].corner[0], tiles[tile].corner[1], tiles[tile].corner[2] }

static inline uint find_tile(global const TileRecord *tiles, global const uint *table, uint size, const int corner[3]) {
    ulong key = tile_key(corner);
    uint at = random_key(key, 0) & (size - 1);
    while (table[at] != NO_INDEX && tiles[table[at]].key != key)
        at = (at + 1) & (size - 1);
    return table[at];
}

// Points without a tile ask the host for one.
kernel void find_cells(STATE_IN, global Quad *homeless) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    Vec3 position = quad_xyz(points[AT(POINT_POSITION, i)]);
    int corner[3];
    uint tile =
        tile_corner(rules.per_metre, position, corner) ? find_tile(tiles, table, rules.table_size, corner) : NO_INDEX;
    if (tile != NO_INDEX) {
        keys[i] = (uint2)(tile * CELLS + tile_cell(place_in_tile(rules.per_metre, corner, position)), tags[i].index);
        return;
    }
    uint place = atomic_inc(report + NEWS_HOMELESS);
    if (place < MOST_HOMELESS)
        homeless[place] = quad(position, 0);
}

// Finds the nearest wall and the cut edges of the nodes from `first` on, and of those near walls that have moved.
kernel void survey_nodes(STATE_IN, uint first) {
    uint node = get_global_id(0), tile = node / NODES, n = node % NODES;
    if (tile >= rules.tile_count)
        return;
    Panels panels = PANELS;
    const int corner[3] = CORNER_OF(tile), x = n % TILE_SIDE, y = n / TILE_SIDE % TILE_SIDE,
              z = n / (TILE_SIDE * TILE_SIDE);
    Vec3 at = node_in_tile(rules.spacing, corner, x, y, z);
    Search search = {at, REACH * rules.spacing, piece_count};
    uint saw = tile < first ? cuts[node] & SAW_MOVING : 0, found = 0, piece = 0;
    if (tile < first && !(rules.epoch && (saw || panels_may_move_near(&panels, at, search.reach))))
        return;
    WallNode wall = {.distance = search.reach, .barrier = NO_INDEX};
    for (Panel panel; panels_next(&panels, &search, &panel);) {
        Vec3 way = sub3(triangle_closest(panel.corners, at), at);
        float distance = length3(way);
        if (distance < wall.distance)
            wall = (WallNode){unit3(way), distance, panel.face}, piece = panel.piece;
        found |= panel.piece && distance < search.reach ? SAW_MOVING : 0;
        search.reach = maxf(wall.distance, 1.01f * rules.spacing);
        for (int axis = 0; axis < 3 && distance < 1.01f * rules.spacing; axis++) {
            Vec3 next = node_in_tile(rules.spacing, corner, x + (axis == 0), y + (axis == 1), z + (axis == 2));
            found |= (uint)triangle_meets_segment(panel.corners, at, next) << axis;
        }
    }
    if (found & SAW_MOVING || (saw && (cuts[node] & ~SAW_MOVING) != found))
        tiles[tile].changed = rules.epoch;
    nodes[node] = wall, node_pieces[node] = piece, cuts[node] = found;
    if (wall.barrier != NO_INDEX)
        tiles[tile].is_walled = true;
}

struct Lookout {
    Panels panels;
};

static bool is_blocked(const Lookout *lookout, Vec3 from, Vec3 to) {
    return panels_between(&lookout->panels, from, to, lookout->panels.piece_count);
}

// The walls stand as they did for the survey.
kernel void look_round(STATE_IN) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    uint tile = keys[i].x / CELLS;
    Sight sight = tags[i].sight;
    if (sight.hidden <= WHOLE_STENCIL && !(rules.epoch && tiles[tile].changed == rules.epoch))
        return;
    sight = (Sight){0};
    if (tiles[tile].is_walled) {
        const int corner[3] = CORNER_OF(tile);
        Vec3 position = quad_xyz(points[AT(POINT_POSITION, i)]);
        Quad place = place_in_tile(rules.per_metre, corner, position);
        Lookout lookout = {PANELS};
        uint open[3];
        open_edges(cuts + tile * NODES + stencil_at(place).node, open);
        look(&lookout, open, nodes + tile * NODES, rules.spacing, corner, quad_xyz(place), position, &sight);
    }
    tags[i].sight = sight;
}

typedef struct Staged {
    Gift gifts[GROUP];
    float weights[GROUP][9]; // by axis and node
    uint2 sights[GROUP];
} Staged;

OF_GROUP void stage_point(MpmRules rules, global const Quad *points, uint i, const int corner[3], Sight sight,
                          local Staged *staged) {
    Quad position = points[AT(POINT_POSITION, i)], velocity = points[AT(POINT_VELOCITY, i)];
    Stencil s = stencil_at(place_in_tile(rules.per_metre, corner, quad_xyz(position)));
    Vec3 carried = along3(quad_xyz(velocity), rules.gravity, (int)velocity.w & IS_POISED ? -rules.step : 0),
         gradient[3];
    uint own = get_local_id(0);
    for (int k = 0; k < 3; k++) {
        gradient[k] = quad_xyz(points[AT(POINT_GRADIENT + k, i)]);
        staged->weights[own][k] = s.weights[k].x, staged->weights[own][3 + k] = s.weights[k].y,
        staged->weights[own][6 + k] = s.weights[k].z;
    }
    staged->gifts[own] =
        gift_of(&s, position.w * rules.per_kg, quad(carried, 1), gradient, quad_xyz(points[AT(POINT_STRESS, i)]),
                quad_xyz(points[AT(POINT_STRESS + 1, i)]), rules.step, rules.spacing, rules.per_metre);
    staged->sights[own] = (uint2)(sight.hidden, sight.opposite);
}

// Adds to a node's fields what the staged points give it. They are those of the order from `first` on.
OF_GROUP void take_gifts(local const Staged *staged, global const uint *starts, uint first, int n, Quad *open,
                         Quad *behind, Quad *opposite) {
    const int x = n % TILE_SIDE, y = n / TILE_SIDE % TILE_SIDE, z = n / (TILE_SIDE * TILE_SIDE);
    for (int k = max(z - 3, 0); k <= min(z, 2); k++)
        for (int j = max(y - 3, 0); j <= min(y, 2); j++)
            for (int i = max(x - 3, 0); i <= min(x, 2); i++) {
                int cell = x - i + TILE_CELLS * (y - j + TILE_CELLS * (z - k));
                for (int p = max((int)(starts[cell] - first), 0), end = min((int)(starts[cell + 1] - first), GROUP);
                     p < end; p++) {
                    local const Gift *gift = staged->gifts + p;
                    Quad share = (gift->lowest + gift->slopes[2] * (float)k + gift->slopes[1] * (float)j +
                                  gift->slopes[0] * (float)i) *
                                 (staged->weights[p][3 + j] * staged->weights[p][6 + k] * staged->weights[p][i]);
                    int field = field_of(staged->sights[p].x, staged->sights[p].y, i + 3 * j + 9 * k);
                    if (field == FIELD_OPEN)
                        *open += share;
                    else if (field == FIELD_BEHIND)
                        *behind += share;
                    else
                        *opposite += share;
                }
            }
}

// A group for each tile. Free bodies are told the mass that they hold back.
kernel void scatter_points(STATE_IN) {
    local Staged staged;
    uint tile = get_group_id(0), n = get_local_id(0), start = starts[tile * CELLS], end = starts[(tile + 1) * CELLS];
    Quad open = 0, behind = 0, opposite = 0;
    for (uint first = start; first < end; first += GROUP) {
        if (first + n < end) {
            const int corner[3] = CORNER_OF(tile);
            stage_point(rules, points, order[first + n], corner, tags[order[first + n]].sight, &staged);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (n < NODES)
            take_gifts(&staged, starts + tile * CELLS, first, n, &open, &behind, &opposite);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    Panels panels = PANELS;
    for (int field = 0; start < end && n < NODES && field < (tiles[tile].is_walled ? FIELDS : 1); field++) {
        Quad sum = field == FIELD_OPEN ? open : field == FIELD_BEHIND ? behind : opposite;
        uint piece = node_pieces[tile * NODES + n];
        given[((size_t)tile * FIELDS + field) * NODES + n] = sum;
        if (panel_pieces[piece].is_free && is_held(nodes[tile * NODES + n], field, sum.w, rules.spacing))
            panels_add(&panels, piece, SUM_MASS, sum.w * rules.cell_mass);
    }
}

// A group for each listed face, which is twice its tile, and one more for the high one.
kernel void pack_faces(STATE_IN, global const uint *listed, global Quad *packed) {
    uint face = get_group_id(0), tile = listed[face] / 2, k = get_local_id(0);
    uint fields = starts[tile * CELLS] == starts[(tile + 1) * CELLS] ? 0 : tiles[tile].is_walled ? FIELDS : 1;
    packed += (size_t)face * PACKED_FACE;
    if (k == 0)
        packed[0] = (Quad)((float)fields);
    if (k < fields * FACE_NODES)
        packed[1 + k] = given[(size_t)tile * FIELDS * NODES + face_slot(rules.axis, listed[face] % 2, k)];
}

// The index of a ghost's node among those on faces, or NO_INDEX.
static inline uint find_ghost_node(MpmRules rules, global const Ghost *ghosts, const int corner[3], uint field, int n) {
    ulong key = tile_key(corner);
    uint low = 0;
    for (uint high = rules.ghost_count; high - low > 1;) {
        uint middle = (low + high) / 2;
        if (ghosts[middle].key <= key)
            low = middle;
        else
            high = middle;
    }
    return ghosts[low].key == key && field < ghosts[low].fields
               ? ghosts[low].first + field * FACE_NODES + face_index(rules.axis, n)
               : NO_INDEX;
}

// An item for each node of each tile, and each field. Only those that the tile's own points reach get a velocity.
kernel void move_nodes(STATE_IN, global const Ghost *ghosts, global const Quad *face_nodes) {
    uint node = get_global_id(0), tile = node / NODES, n = node % NODES, field = get_global_id(1);
    if (tile >= rules.tile_count || starts[tile * CELLS] == starts[(tile + 1) * CELLS] ||
        (field && !tiles[tile].is_walled))
        return;
    size_t slot = ((size_t)tile * FIELDS + field) * NODES + n;
    const int corner[3] = CORNER_OF(tile), x = n % TILE_SIDE, y = n / TILE_SIDE % TILE_SIDE,
              z = n / (TILE_SIDE * TILE_SIDE);
    float own = given[slot].w;
    Quad sum = 0;
    for (int k = -(z < 2); own > 0 && k <= (z >= TILE_CELLS); k++)
        for (int j = -(y < 2); j <= (y >= TILE_CELLS); j++)
            for (int i = -(x < 2); i <= (x >= TILE_CELLS); i++) {
                const int beside[3] = {corner[0] + TILE_CELLS * i, corner[1] + TILE_CELLS * j,
                                       corner[2] + TILE_CELLS * k};
                int there = n - TILE_CELLS * (i + TILE_SIDE * (j + TILE_SIDE * k)), along = rules.axis == 0 ? beside[0]
                                                                                            : rules.axis == 1
                                                                                                ? beside[1]
                                                                                                : beside[2];
                if (rules.ghost_count && (along < rules.ends[0] || along > rules.ends[1])) {
                    uint at = find_ghost_node(rules, ghosts, beside, field, there);
                    if (at != NO_INDEX)
                        sum += face_nodes[at];
                    continue;
                }
                uint other = i || j || k ? find_tile(tiles, table, rules.table_size, beside) : tile;
                if (other != NO_INDEX && starts[other * CELLS] < starts[(other + 1) * CELLS] &&
                    (!field || tiles[other].is_walled))
                    sum += given[((size_t)other * FIELDS + field) * NODES + there];
            }
    bool is_pinned = !field && tiles[tile].pins[n / 8] >> n % 8 & 1;
    float speed = sqrtf(node_move(&sum, own > LEAST_MASS && !is_pinned, quad(scale3(rules.gravity, rules.step), 0)));
    WallNode wall = nodes[node];
    if (is_held(wall, field, own, rules.spacing)) {
        Panels panels = PANELS;
        uint piece = node_pieces[node];
        Vec3 at = node_in_tile(rules.spacing, corner, x, y, z),
             slip = sub3(quad_xyz(sum), panel_velocity(&panels, piece, wall.barrier, at));
        float close = rules.closes_gaps ? closeness(wall, field, sum.w, rules.per_metre) : 1;
        float stick = wall_stick(rules.adhesion, rules.step, rules.per_metre);
        Vec3 change = scale3(wall_resistance(slip, wall_normal(wall, field), rules.friction, stick),
                             close * panel_pieces[piece].firmness);
        sum += quad(change, 0);
        speed = maxf(length3(quad_xyz(sum)), speed);
        panels_shove(&panels, piece, at, scale3(change, -own * rules.cell_mass), vec3(0, 0, 0));
    }
    taken[slot] = sum;
    news_raise(report + NEWS_SPEED, as_uint(speed));
    news_raise(report + NEWS_FAST_TILE, speed * rules.step > LONGEST_MOVE * rules.spacing ? tile : 0);
}

// Returns the point's clearance. If pushes cannot free it, it stays with a wall that it would cross: a still one, if a
// moving one crushes it against that.
static inline float move_among_walls(MpmRules rules, const Panels *panels, Vec3 from, float mass, Vec3 *position,
                                     Vec3 *velocity) {
    float skin = WALL_SKIN * rules.spacing;
    for (int push = 0; push <= MOST_PUSHES; push++) {
        float clearance = skin + LONGEST_MOVE * rules.spacing;
        // Each round takes the moving walls first.
        for (int still = panels->piece_count == 1; still < 2; still++) {
            float reach =
                maxf(skin + LONGEST_MOVE * rules.spacing, 2 * skin + length3(sub3(*position, from)) + rules.wall_move);
            Search search = {*position, reach, still ? 1 : panels->piece_count, !still};
            for (Panel panel; panels_next(panels, &search, &panel);) {
                Vec3 wall = panel_velocity(panels, panel.piece, panel.face, from),
                     start = along3(from, wall, rules.step), nearest, normal;
                if (push == MOST_PUSHES) {
                    *position = triangle_meets_segment(panel.corners, start, *position) ? start : *position;
                    continue;
                }
                float distance = push_off(panel.corners, start, skin, position, &nearest, &normal);
                clearance = minf(clearance, distance);
                if (distance != 0)
                    continue;
                Vec3 change = scale3(wall_resistance(sub3(*velocity, wall), normal, rules.friction, 0),
                                     panels->pieces[panel.piece].firmness);
                *velocity = add3(*velocity, change);
                panels_shove(panels, panel.piece, nearest, scale3(change, -mass), vec3(0, 0, 0));
            }
        }
        if (clearance > 0)
            return push < MOST_PUSHES ? clearance : 0;
    }
    return 0;
}

static inline Quad quad_of_three(const Wide parts[3], float last) {
    return (Quad)(parts[0], parts[1], parts[2], last);
}

// An item for each place in the order, to which it writes its point.
kernel void gather_points(STATE_IN, AnySolid solid, global Quad *next, global PointTag *next_tags) {
    uint rank = get_global_id(0);
    if (rank >= rules.count)
        return;
    uint i = order[rank], tile = keys[i].x / CELLS;
    const int corner[3] = CORNER_OF(tile);
    PointTag tag = tags[i];
    Quad was = points[AT(POINT_POSITION, i)], place = place_in_tile(rules.per_metre, corner, quad_xyz(was)), found[4];
    Stencil s = stencil_at(place);
    s.hidden = tag.sight.hidden, s.opposite = tag.sight.opposite;
    sample(taken + (size_t)tile * FIELDS * NODES, &s, true, found);
    for (int k = 0; k < 3; k++)
        next[AT(POINT_GRADIENT + k, rank)] = found[k + 1] * rules.per_metre;

    const Wide4 lanes[4] = {wide_of_quad(found[0]), wide_of_quad(found[1]), wide_of_quad(found[2]),
                            wide_of_quad(found[3])};
    Strained strained;
    WideSymmetric strain =
        deformed(wide_of_quad(points[AT(POINT_STRAIN, i)]), wide_of_quad(points[AT(POINT_STRAIN + 1, i)]), lanes,
                 rules.step, rules.per_metre, &strained);
    Principal principal = {strain};
    principal_find(&principal, 1);
    WideSymmetric stress = yielded(&solid.solid, &principal, &strained, &strain);
    next[AT(POINT_STRAIN, rank)] = quad_of_three(strain.diagonal, strained.memory);
    next[AT(POINT_STRAIN + 1, rank)] = quad_of_three(strain.across, strained.strength);
    next[AT(POINT_STRESS, rank)] = quad_of_three(stress.diagonal, 0);
    next[AT(POINT_STRESS + 1, rank)] = quad_of_three(stress.across, 0);
    news_raise(report + NEWS_PACKING, as_uint(maxf(-strained.memory, 0)));

    float flags = points[AT(POINT_VELOCITY, i)].w;
    Vec3 from = quad_xyz(was), velocity = (int)flags & IS_ROOTED ? vec3(0, 0, 0) : quad_xyz(found[0]);
    Vec3 position = along3(from, velocity, rules.step);
    Panels panels = PANELS;
    tag.sight.clearance -= length3(sub3(position, from)) + rules.wall_move;
    if (tiles[tile].is_walled && tag.sight.clearance < 0.95f * WALL_SKIN * rules.spacing)
        tag.sight.clearance = move_among_walls(rules, &panels, from, was.w, &position, &velocity);
    if (any(floor(place_in_tile(rules.per_metre, corner, position)) != floor(place)))
        tag.sight.hidden = UNSEEN.hidden;
    next[AT(POINT_POSITION, rank)] = quad(position, was.w), next[AT(POINT_VELOCITY, rank)] = quad(velocity, flags);
    next_tags[rank] = tag;
}

// Copies out the points that have left the slab, while there is room.
kernel void find_leavers(STATE_IN, global Crosser *leavers, uint room) {
    uint i = get_global_id(0);
    int corner[3];
    if (i >= rules.count || !tile_corner(rules.per_metre, quad_xyz(points[AT(POINT_POSITION, i)]), corner))
        return;
    int along = rules.axis == 0 ? corner[0] : rules.axis == 1 ? corner[1] : corner[2];
    uint place = along < rules.ends[0] || along > rules.ends[1] ? atomic_inc(report + NEWS_LEAVERS) : room;
    if (place >= room)
        return;
    for (int k = 0; k < POINT_PLANES; k++)
        leavers[place].planes[k] = points[AT(k, i)];
    leavers[place].tag = tags[i], leavers[place].at = i, leavers[place].side = along > rules.ends[1];
}

kernel void widen_planes(STATE_IN, global Quad *next, global PointTag *next_tags, uint stride) {
    uint i = get_global_id(0);
    if (i >= rules.count)
        return;
    for (int k = 0; k < POINT_PLANES; k++)
        next[(size_t)k * stride + i] = points[AT(k, i)];
    next_tags[i] = tags[i];
}

kernel void place_points(MpmRules rules, global Quad *points, global PointTag *tags, global const Crosser *come,
                         uint count) {
    uint c = get_global_id(0);
    if (c >= count)
        return;
    for (int k = 0; k < POINT_PLANES; k++)
        points[AT(k, come[c].at)] = come[c].planes[k];
    tags[come[c].at] = come[c].tag;
}

// Each move is from one place to another.
kernel void shift_points(MpmRules rules, global Quad *points, global PointTag *tags, global const uint2 *moves,
                         uint count) {
    uint m = get_global_id(0);
    if (m >= count)
        return;
    for (int k = 0; k < POINT_PLANES; k++)
        points[AT(k, moves[m].y)] = points[AT(k, moves[m].x)];
    tags[moves[m].y] = tags[moves[m].x];
}
