// Finding the barriers in a box or across a segment.
#include "compute/parallel.h"
#include "solvers/rigid/parts.h"

static void place_corners(const Obstacles *obstacles, const Piece *piece, size_t face, Vec3 corners[3]) {
    const Shape *shape = &obstacles->shapes.items[piece->shape];
    shape_corners(shape, face, corners);
    for (int k = 0; k < 3 && shape->later; k++)
        corners[k] = lerp3(corners[k], shape->later[shape->faces.items[face].corners[k]], obstacles->share);
    for (int k = 0; k < 3 && !piece->in_place; k++)
        corners[k] = affine_point(&piece->now, corners[k]);
}

static Box box_in_piece(const Piece *piece, const Tree *tree, Box box) {
    return piece->in_place    ? box
           : piece->flattened ? tree_bounds(tree)
                              : box_transformed(&piece->inverse, box_overlap(piece->bounds, box));
}

// Gives it its corners, and tells whether it is in the box.
static bool place_within(const Obstacles *obstacles, const Piece *piece, Box box, Barrier *barrier) {
    place_corners(obstacles, piece, barrier->index - piece->first, barrier->corners);
    return triangle_meets_box(barrier->corners, box) && triangle_has_area(barrier->corners);
}

static bool visit_piece(const Obstacles *obstacles, const Piece *piece, Box box, Visitor *visit, void *user) {
    if (!boxes_meet(piece->bounds, box))
        return true;
    const Tree *tree = &obstacles->shapes.items[piece->shape].tree;
    Box local = box_in_piece(piece, tree, box);
    size_t node = 0;
    for (const TreeNode *leaf; (leaf = tree_next(tree, local, &node));)
        for (uint32_t face = leaf->next; face < leaf->next + leaf->count; face++) {
            Barrier barrier = {.part = piece->part, .index = piece->first + face};
            if (place_within(obstacles, piece, box, &barrier) && !visit(user, &barrier))
                return false;
        }
    return true;
}

static bool visit_part(const Obstacles *obstacles, size_t index, Box box, Visitor *visit, void *user) {
    const MovingPart *part = &obstacles->parts.items[index];
    if (!boxes_meet(part->view.bounds, box))
        return true;
    size_t node = 0;
    for (const TreeNode *leaf; index == STILL_PART && (leaf = tree_next(&obstacles->tree, box, &node));)
        for (size_t p = leaf->next; p < leaf->next + leaf->count; p++)
            if (!visit_piece(obstacles, &obstacles->pieces.items[p], box, visit, user))
                return false;
    for (size_t p = part->first_piece; index != STILL_PART && p < part->end_piece; p++)
        if (!visit_piece(obstacles, &obstacles->pieces.items[p], box, visit, user))
            return false;
    return true;
}

bool obstacles_visit(const Obstacles *obstacles, Box box, unsigned which, Visitor *visit, void *user) {
    size_t end = which & GATHER_MOVING ? obstacles->parts.count : 1;
    for (size_t part = which & GATHER_STILL ? 0 : 1; part < end; part++)
        if (!visit_part(obstacles, part, box, visit, user))
            return false;
    return true;
}

typedef struct Gathering {
    Context *ctx;
    Barriers *out;
    size_t room;
    bool failed;
} Gathering;

static bool keep_barrier(void *user, const Barrier *barrier) {
    Gathering *gathering = user;
    gathering->failed = !ARRAY_PUSH(gathering->ctx, gathering->out, *barrier);
    return !gathering->failed && gathering->room-- > 0;
}

bool obstacles_gather(Context *ctx, const Obstacles *obstacles, Box box, unsigned which, size_t most, Barriers *out) {
    Gathering gathering = {ctx, out, most};
    obstacles_visit(obstacles, box, which, keep_barrier, &gathering);
    return !gathering.failed;
}

// Threads share the faces of a large piece.
static bool gather_piece(Context *ctx, const Obstacles *obstacles, const Piece *piece, Box box, Barriers *out) {
    enum { STINT = 256 };
    const Shape *shape = &obstacles->shapes.items[piece->shape];
    if (shape->faces.count < 2 * STINT || !boxes_meet(piece->bounds, box))
        return visit_piece(obstacles, piece, box, keep_barrier, &(Gathering){ctx, out, SIZE_MAX});
    Box local = box_in_piece(piece, &shape->tree, box);
    Indices faces = {0};
    size_t node = 0;
    bool ok = true;
    for (const TreeNode *leaf; ok && (leaf = tree_next(&shape->tree, local, &node));)
        for (uint32_t face = leaf->next; ok && face < leaf->next + leaf->count; face++)
            ok = ARRAY_PUSH(ctx, &faces, face);
    if (faces.count && ok && (ok = ARRAY_RESERVE(ctx, out, out->count + faces.count))) {
        Barrier *barriers = out->items + out->count;
        Stint kept[MOST_STINTS] = {0};
        PARALLEL_STINTS (ctx, own, STINT, faces.count) {
            size_t end = own.first;
            for (size_t k = own.first; k < own.end; k++) {
                barriers[end].part = piece->part, barriers[end].index = piece->first + faces.items[k];
                end += place_within(obstacles, piece, box, &barriers[end]);
            }
            kept[own.index] = (Stint){own.first, end};
        }
        out->count += stints_close_up(kept, barriers, sizeof *barriers);
    }
    ARRAY_FREE(&faces);
    return ok;
}

bool obstacles_gather_part(Context *ctx, const Obstacles *obstacles, size_t part, Box box, Barriers *out) {
    const MovingPart *own = &obstacles->parts.items[part];
    if (part == STILL_PART || !boxes_meet(own->view.bounds, box))
        return visit_part(obstacles, part, box, keep_barrier, &(Gathering){ctx, out, SIZE_MAX});
    for (size_t p = own->first_piece; p < own->end_piece; p++)
        if (!gather_piece(ctx, obstacles, &obstacles->pieces.items[p], box, out))
            return false;
    return true;
}

static bool misses_segment(void *user, const Barrier *barrier) {
    const Vec3 *ends = user;
    return !triangle_meets_segment(barrier->corners, ends[0], ends[1]);
}

// A long slanting segment is searched in lengths, whose boxes hold far less than its own.
bool obstacles_between(const Obstacles *obstacles, Vec3 from, Vec3 to, unsigned which) {
    Vec3 ends[2] = {from, to}, start = from;
    Box whole = box_with((Box){from, from}, to);
    Vec3 size = box_size(whole), all = box_size(obstacles->parts.items[STILL_PART].view.bounds);
    float breadth = size.x + size.y + size.z - largest3(size);
    int lengths = (int)clampf(32 * breadth / maxf(largest3(all), largest3(size) + 1e-20f), 1, 16);
    for (int k = 1; k <= lengths; k++) {
        Vec3 end = k == lengths ? to : lerp3(from, to, (float)k / (float)lengths);
        Box box = box_with((Box){start, start}, end);
        if (!obstacles_visit(obstacles, box_padded(box, 4e-7f * largest3(end)), which, misses_segment, ends))
            return true;
        start = end;
    }
    return false;
}

typedef struct Tally {
    Vec3 ends[2];
    uint32_t count;
} Tally;

static bool count_crossing(void *user, const Barrier *barrier) {
    Tally *tally = user;
    tally->count += !misses_segment(tally->ends, barrier);
    return true;
}

uint32_t obstacles_crossings(const Obstacles *obstacles, size_t part, Vec3 from, Vec3 to) {
    Tally tally = {{from, to}};
    visit_part(obstacles, part, box_padded(box_with((Box){from, from}, to), 4e-7f * largest3(to)), count_crossing,
               &tally);
    return tally.count;
}

// NULL for a still barrier, and for one that a later frame of a sequence lacks.
static const Piece *moving_piece(const Obstacles *obstacles, const Barrier *barrier) {
    if (barrier->part == STILL_PART)
        return NULL;
    size_t low = obstacles->parts.items[barrier->part].first_piece,
           high = obstacles->parts.items[barrier->part].end_piece;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(obstacles->pieces.items[middle].first <= barrier->index ? &low : &high) = middle;
    }
    const Piece *piece = &obstacles->pieces.items[low];
    return barrier->index - piece->first < obstacles->shapes.items[piece->shape].faces.count ? piece : NULL;
}

void obstacles_place(const Obstacles *obstacles, Barrier *barrier) {
    const Piece *piece = moving_piece(obstacles, barrier);
    if (piece)
        place_corners(obstacles, piece, barrier->index - piece->first, barrier->corners);
}

Vec2 barrier_coordinates(const Barrier *barrier, Vec3 point) {
    return corner_weights(barrier->corners, point);
}

// The point of a shape's face, among `positions`, that lies as `point` does in the barrier.
static Vec3 matching_point(const Barrier *barrier, Vec3 point, const Vec3 *positions, Face face) {
    const Vec3 own[3] = {positions[face.corners[0]], positions[face.corners[1]], positions[face.corners[2]]};
    return triangle_point(own, barrier_coordinates(barrier, point));
}

Vec3 obstacles_velocity(const Obstacles *obstacles, const Barrier *barrier, Vec3 point) {
    const MovingPart *part = &obstacles->parts.items[barrier->part];
    if (part->kind == PART_FREE)
        return add3(part->velocity, cross3(part->spin, sub3(point, part->view.centre)));
    const Piece *piece = moving_piece(obstacles, barrier);
    if (!piece)
        return vec3(0, 0, 0);
    const Shape *shape = &obstacles->shapes.items[piece->shape];
    Face face = shape->faces.items[barrier->index - piece->first];
    Vec3 a = shape->later || piece->flattened ? matching_point(barrier, point, shape->positions.items, face)
                                              : affine_point(&piece->inverse, point);
    Vec3 b = shape->later ? matching_point(barrier, point, shape->later, face) : a;
    return velocity_between_keys(piece->keys, a, b);
}

size_t obstacles_part_count(const Obstacles *obstacles) {
    return obstacles->parts.count;
}

PartView obstacles_part(const Obstacles *obstacles, size_t part) {
    const MovingPart *own = &obstacles->parts.items[part];
    PartView view = own->view;
    view.velocity = own->velocity, view.spin = own->spin, view.agility = &own->agility;
    return view;
}

Vec3 obstacles_support(const Obstacles *obstacles, size_t part) {
    const BodyContacts *contacts = &obstacles->store->contacts;
    Vec3 force = {0};
    for (const BodyContact *contact = contacts->items; contact < contacts->items + contacts->count; contact++)
        force = along3(force, contact->force, (float)(contact->parts[0] == part) - (float)(contact->parts[1] == part));
    return force;
}

bool obstacles_move(const Obstacles *obstacles, size_t instance) {
    for (size_t p = obstacles->parts.count > 1 ? obstacles->parts.items[1].first_piece : SIZE_MAX;
         p < obstacles->pieces.count; p++)
        if (obstacles->pieces.items[p].instance == instance)
            return true;
    return false;
}

void piece_move(const Obstacles *obstacles, Piece *piece, const Affine *transform) {
    piece->now = *transform;
    piece->inverse = affine_inverse(transform);
    piece->flattened = !(fabs(affine_determinant(transform)) > 1e-30);
    piece->bounds = box_transformed(transform, tree_bounds(&obstacles->shapes.items[piece->shape].tree));
}
