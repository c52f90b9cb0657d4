// What walls do to a tile in one step. They hold back its nodes, which carry the forces; and since a grid cannot keep
// a point from slipping through, they stop its points too.
#include "solvers/mpm/parts.h"
#include "solvers/mpm/wall_physics.h"
#include "solvers/rigid/resistance.h"

struct Lookout {
    const Walls *walls;
    int cell;
};

static bool is_blocked(const Lookout *lookout, Vec3 from, Vec3 to) {
    const Walls *walls = lookout->walls;
    int cell = lookout->cell;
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

void mpm_walls_look_from(const Mpm *mpm, const Tile *tile, uint32_t point) {
    if (mpm->sights.items[point].hidden <= WHOLE_STENCIL || mpm->homes.items[point] == NO_INDEX)
        return;
    Vec3 position = mpm->points[point].position;
    Quad place = tile_place(mpm, tile, position);
    Lookout lookout = {tile->walls, tile_cell(place)};
    look(&lookout, tile->walls->open[lookout.cell], tile->walls->nodes, mpm->setup.spacing, tile->corner,
         quad_xyz(place), position, &mpm->sights.items[point]);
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
    return is_held(*node, slot / NODES, tile->given[slot][3], mpm->setup.spacing) ? node : NULL;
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

static float firmness(const Mpm *mpm, const Load *load) {
    return load ? body_firmness((float)obstacles_part(mpm->obstacles, load->part).mass, mpm->held.items[load->part])
                : 1;
}

void mpm_walls_hold_nodes(const Mpm *mpm, Tile *tile) {
    const Walls *walls = tile->walls;
    float stick = wall_stick(mpm->setup.adhesion, mpm->step, mpm->per_metre);
    for (int slot = 0; slot < FIELDS * NODES; slot++) {
        const WallNode *node = held_node(mpm, tile, slot);
        if (!node)
            continue;
        const Barrier *barrier = &walls->barriers.items[node->barrier];
        Vec3 at = slot_position(mpm, tile, slot);
        Vec3 wall = barrier->part ? obstacles_velocity(mpm->obstacles, barrier, at) : vec3(0, 0, 0);
        Vec3 normal = wall_normal(*node, slot / NODES);
        Load *load = load_on(walls, barrier->part);
        Vec3 slip = sub3(quad_xyz(tile->taken[slot]), wall);
        float close = mpm->setup.closes_gaps ? closeness(*node, slot / NODES, tile->taken[slot][3], mpm->per_metre) : 1;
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

// Returns what `push_off` does.
static float keep_off(const Mpm *mpm, Walls *walls, const Passage *passage, MpmPoint *p) {
    Vec3 nearest, normal = {0};
    float distance = push_off(passage->barrier->corners, passage->from, WALL_SKIN * mpm->setup.spacing, &p->position,
                              &nearest, &normal);
    if (distance != 0)
        return distance;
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
