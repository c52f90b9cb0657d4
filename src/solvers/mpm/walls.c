// What walls do to a tile in one step. They hold back its nodes, which carry the forces; and since a grid cannot keep
// a point from slipping through, they stop its points too.
#include "geometry/closest.h"
#include "solvers/mpm/parts.h"
#include "solvers/rigid/resistance.h"
#include "solvers/rigid/shape.h"

#define NEAR_WALL 0.5f  // cells; a node in the open that is so near is held too
#define HELD_DEPTH 0.6f // cells of matter that the held nodes stand for
#define WHOLE_STENCIL ((1u << STENCIL) - 1)
enum { MOST_PUSHES = 4 };

static bool is_blocked(const Walls *walls, int cell, Vec3 from, Vec3 to) {
    Vec3 middle = lerp3(from, to, 0.5f);
    float half = 0.501f * length3(sub3(to, from));
    for (size_t i = walls->first[cell]; i < walls->first[cell + 1]; i++) {
        uint32_t b = walls->listed.items[i];
        if (outline_gap_squared(&walls->outlines[b], middle) <= square(half) &&
            triangle_meets_segment(walls->barriers.items[b].corners, from, to))
            return true;
    }
    return false;
}

// The nodes of a stencil that are joined to some by open edges.
static uint32_t flood(const uint32_t open[3], uint32_t reached) {
    for (uint32_t before = 0; reached != before;) {
        before = reached;
        for (int axis = 0, stride = 1; axis < 3; axis++, stride *= 3)
            reached |= (reached & open[axis]) << stride | (reached >> stride & open[axis]);
    }
    return reached;
}

// A point reaches whatever is joined to the first of the eight nodes round it that it can see.
static void look(const Mpm *mpm, const Tile *tile, Vec3 point, Sight *sight) {
    const Walls *walls = tile->walls;
    Quad place = tile_place(mpm, tile, point);
    const int low[3] = {(int)place[0], (int)place[1], (int)place[2]}, cell = tile_cell(place);
    sight->hidden = flood(walls->open[cell], 1) == WHOLE_STENCIL ? 0 : WHOLE_STENCIL, sight->opposite = 0;
    for (int corner = 0; corner < 8 && sight->hidden == WHOLE_STENCIL; corner++) {
        int at[3];
        for (int k = 0; k < 3; k++)
            at[k] = corner >> (2 - k) & 1 ? (place[k] - (float)low[k] < 0.5f ? 0 : 2) : 1;
        if (!is_blocked(walls, cell, point, node_position(mpm, tile, low[0] + at[0], low[1] + at[1], low[2] + at[2])))
            sight->hidden &= ~flood(walls->open[cell], 1u << (at[0] + 3 * at[1] + 9 * at[2]));
    }
    for (int bit = 0; sight->hidden >> bit; bit++) {
        int x = low[0] + bit % 3, y = low[1] + bit / 3 % 3, z = low[2] + bit / 9;
        if (sight->hidden >> bit & 1 && dot3(sub3(point, node_position(mpm, tile, x, y, z)),
                                             walls->nodes[x + TILE_SIDE * (y + TILE_SIDE * z)].toward) < 0)
            sight->opposite |= 1u << bit;
    }
}

void mpm_walls_look_from(const Mpm *mpm, const Tile *tile, uint32_t point) {
    if (mpm->sights.items[point].hidden > WHOLE_STENCIL && mpm->homes.items[point] != NO_INDEX)
        look(mpm, tile, mpm->points[point].position, &mpm->sights.items[point]);
}

void mpm_walls_look(const Mpm *mpm, const Tile *tile) {
    for (size_t rank = tile->first; rank < tile->first + tile->count; rank++)
        mpm_walls_look_from(mpm, tile, mpm->order.items[rank]);
}

// NULL unless the part is free.
static Load *load_on(const Walls *walls, uint32_t part) {
    for (size_t i = 0; i < walls->loads.count; i++)
        if (walls->loads.items[i].part == part)
            return &walls->loads.items[i];
    return NULL;
}

static void add_impulse(Load *load, Vec3 at, Vec3 impulse) {
    load->shove.impulse = add3(load->shove.impulse, impulse);
    load->shove.turn = add3(load->shove.turn, cross3(sub3(at, load->centre), impulse));
}

// NULL if the node, in one of its fields, is free or has none of the tile's matter.
static const WallNode *held_node(const Mpm *mpm, const Tile *tile, int slot) {
    const WallNode *node = &tile->walls->nodes[slot % NODES];
    return tile->given[slot][3] > 0 && node->barrier != NO_INDEX &&
                   (slot >= NODES || node->distance < NEAR_WALL * mpm->setup.spacing)
               ? node
               : NULL;
}

void mpm_walls_weigh(const Mpm *mpm, Tile *tile) {
    Walls *walls = tile->walls;
    for (size_t i = 0; i < walls->loads.count; i++) {
        uint32_t part = walls->loads.items[i].part;
        walls->loads.items[i] = (Load){part, obstacles_part(mpm->obstacles, part).centre};
    }
    for (int slot = 0; walls->loads.count && slot < FIELDS * NODES; slot++) {
        const WallNode *node = held_node(mpm, tile, slot);
        Load *load = node ? load_on(walls, walls->barriers.items[node->barrier].part) : NULL;
        if (load)
            load->mass += tile->given[slot][3] * mpm->cell_mass;
    }
}

// A body answers only in the next step, and would overshoot if it stopped more than its own mass in this one.
static float firmness(const Mpm *mpm, const Load *load) {
    return load ? minf((float)obstacles_part(mpm->obstacles, load->part).mass /
                           maxf(mpm->held.items[load->part], 1e-30f),
                       1)
                : 1;
}

// That of a node, in cells, which lies so many cells off the flat face of a solid.
static float mass_beyond(float cells) {
    float tail = maxf(1.5f - cells, 0);
    return cells > 0.5f ? tail * tail * tail / 6 : 0.5f - 0.667f * cells;
}

// A node's mass tells how far matter is from it, and so from its wall. This is 1 once they touch.
static float closeness(const Mpm *mpm, const Tile *tile, const WallNode *node, int slot) {
    float behind = (slot / NODES == FIELD_BEHIND ? 1.0f : -1.0f) * node->distance * mpm->per_metre;
    return smoothstep(mass_beyond(behind + 0.55f), mass_beyond(behind + 0.25f) + 1e-6f, tile->taken[slot][3]);
}

void mpm_walls_hold_nodes(const Mpm *mpm, Tile *tile) {
    const Walls *walls = tile->walls;
    float stick = mpm->setup.adhesion * mpm->step * mpm->per_metre / HELD_DEPTH;
    for (int slot = 0; slot < FIELDS * NODES; slot++) {
        const WallNode *node = held_node(mpm, tile, slot);
        if (!node)
            continue;
        const Barrier *barrier = &walls->barriers.items[node->barrier];
        Vec3 at = slot_position(mpm, tile, slot);
        Vec3 wall = barrier->part ? obstacles_velocity(mpm->obstacles, barrier, at) : vec3(0, 0, 0);
        Vec3 normal = scale3(node->toward, slot / NODES == FIELD_BEHIND ? 1 : -1);
        Load *load = load_on(walls, barrier->part);
        Vec3 slip = sub3(quad_xyz(tile->taken[slot]), wall);
        float close = mpm->setup.closes_gaps ? closeness(mpm, tile, node, slot) : 1;
        Vec3 change = scale3(wall_resistance(slip, normal, mpm->setup.friction, stick), close * firmness(mpm, load));
        if (mpm->setup.is_implicit && !load && close > 0.5f)
            tile_plane(tile, PLANE_FILTER)[slot] = wall_filter(slip, change, normal);
        tile->taken[slot] += quad(change, 0);
        tile->fastest = maxf(tile->fastest, length3(quad_xyz(tile->taken[slot])));
        if (load)
            add_impulse(load, at, scale3(change, -tile->given[slot][3] * mpm->cell_mass));
    }
}

// A point's move, as one barrier sees it.
typedef struct Passage {
    const Barrier *barrier;
    Vec3 wall; // its velocity
    Vec3 from; // where the point would be had it moved with the barrier
} Passage;

static Passage passage_by(const Mpm *mpm, Walls *walls, uint32_t index, Vec3 from) {
    if (index >= walls->moving)
        return (Passage){&walls->barriers.items[index], .from = from};
    for (; walls->placed.count < walls->moving; walls->placed.count++)
        walls->placed.items[walls->placed.count].part = STILL_PART; // not yet
    Barrier *barrier = &walls->placed.items[index];
    if (barrier->part == STILL_PART) {
        *barrier = walls->barriers.items[index];
        obstacles_place(mpm->obstacles, barrier);
    }
    Vec3 wall = obstacles_velocity(mpm->obstacles, barrier, from);
    return (Passage){barrier, wall, along3(from, wall, mpm->step)};
}

// Keeps a point on its side of a barrier and a skin away. Gives their distance as it was, or 0 if it had crossed.
static float keep_off(const Mpm *mpm, Walls *walls, const Passage *passage, MpmPoint *p) {
    const Vec3 *c = passage->barrier->corners;
    Vec3 nearest = triangle_closest(c, p->position), way = sub3(p->position, nearest),
         moved = sub3(p->position, passage->from);
    float distance = length3(way), skin = WALL_SKIN * mpm->setup.spacing;
    bool crossed = square(distance) <= dot3(moved, moved) && triangle_meets_segment(c, passage->from, p->position);
    if (!crossed && distance >= 0.95f * skin)
        return distance;
    Vec3 face = unit3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0])));
    Vec3 normal = crossed || distance < 0.01f * skin
                      ? scale3(face, dot3(sub3(passage->from, nearest), face) < 0 ? -1 : 1)
                      : scale3(way, 1 / distance);
    p->position = along3(p->position, normal, skin - dot3(way, normal));
    Load *load = load_on(walls, passage->barrier->part);
    Vec3 change =
        scale3(wall_resistance(sub3(p->velocity, passage->wall), normal, mpm->setup.friction, 0), firmness(mpm, load));
    p->velocity = add3(p->velocity, change);
    if (load)
        add_impulse(load, nearest, scale3(change, -p->mass));
    return 0;
}

// Returns the point's clearance. If pushes cannot free it, it stays with the last wall that it would cross: a still
// one, if a moving one crushes it against that.
static float move_among_walls(const Mpm *mpm, Walls *walls, int cell, Vec3 from, MpmPoint *p) {
    const float spacing = mpm->setup.spacing;
    for (int push = 0; push <= MOST_PUSHES; push++) {
        float clearance = (WALL_SKIN + LONGEST_MOVE) * spacing - length3(sub3(p->position, from));
        bool pushed = false;
        for (size_t i = walls->first[cell]; i < walls->first[cell + 1]; i++) {
            uint32_t b = walls->listed.items[i];
            float stale = b < walls->moving ? STALEST_WALL * spacing + 2 * mpm->wall_move : 0;
            float least = sqrtf(outline_gap_squared(&walls->outlines[b], p->position)) - stale;
            if (least > WALL_SKIN * spacing + length3(sub3(p->position, from))) {
                clearance = minf(clearance, least);
                continue;
            }
            Passage passage = passage_by(mpm, walls, b, from);
            if (push < MOST_PUSHES) {
                float distance = keep_off(mpm, walls, &passage, p);
                pushed |= distance == 0, clearance = minf(clearance, distance);
            } else if (triangle_meets_segment(passage.barrier->corners, passage.from, p->position)) {
                p->position = passage.from;
            }
        }
        if (!pushed)
            return push < MOST_PUSHES ? clearance : 0;
    }
    return 0;
}

void mpm_walls_move_points(const Mpm *mpm, Tile *tile) {
    Walls *walls = tile->walls;
    float closing = walls->moving ? mpm->wall_move : 0, skin = 0.95f * WALL_SKIN * mpm->setup.spacing;
    walls->placed.count = 0;
    for (size_t rank = tile->first; rank < tile->first + tile->count; rank++) {
        uint32_t point = mpm->order.items[rank];
        MpmPoint *p = &mpm->points[point];
        Sight *sight = &mpm->sights.items[point];
        Vec3 from = p->position;
        int cell = tile_cell(tile_place(mpm, tile, from));
        p->position = along3(from, p->velocity, mpm->step);
        sight->clearance -= length3(sub3(p->position, from)) + closing;
        if (sight->clearance < skin && walls->first[cell] < walls->first[cell + 1])
            sight->clearance = move_among_walls(mpm, walls, cell, from, p);
        tile_check(mpm, tile, point);
        if (mpm->homes.items[point] != NO_INDEX && tile_cell(tile_place(mpm, tile, p->position)) != cell)
            sight->hidden = UNSEEN.hidden;
    }
}
