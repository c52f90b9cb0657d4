// Sending obstacles to a device, and reading the loads on them.
#include "solvers/rigid/device_panels.h"

#include <string.h>

#include "solvers/rigid/parts.h"

static const Piece *moving_piece(const DevicePanels *p, size_t index) {
    return &p->obstacles->pieces.items[p->obstacles->parts.items[STILL_PART].end_piece + index - 1];
}

static bool add_shape(DevicePanels *p, const Shape *shape, PanelPiece *piece) {
    size_t faces = shape->faces.count;
    if (!ARRAY_RESERVE(p->ctx, &p->nodes, p->nodes.count + shape->tree.count) ||
        !ARRAY_RESERVE(p->ctx, &p->faces, p->faces.count + (shape->later ? 2 : 1) * faces))
        return false;
    piece->first_node = (uint32_t)p->nodes.count, piece->first_face = (uint32_t)p->faces.count;
    piece->face_count = (uint32_t)faces, piece->later = shape->later ? (uint32_t)faces : 0;
    for (size_t n = 0; n < shape->tree.count; n++) {
        TreeNode node = shape->tree.items[n];
        node.next += node.count ? 0 : piece->first_node;
        p->nodes.items[p->nodes.count++] = node;
    }
    piece->end_node = (uint32_t)p->nodes.count;
    for (size_t f = 0; f < faces; f++)
        shape_corners(shape, f, p->faces.items[p->faces.count++].corners);
    for (size_t f = 0; shape->later && f < faces; f++, p->faces.count++)
        for (int k = 0; k < 3; k++)
            p->faces.items[p->faces.count].corners[k] = shape->later[shape->faces.items[f].corners[k]];
    return true;
}

typedef struct Flattening {
    Context *ctx;
    Shape shape;
} Flattening;

static bool keep_triangle(void *user, const Barrier *barrier) {
    Flattening *all = user;
    return shape_add_triangle(all->ctx, &all->shape, barrier->corners);
}

// Instances become copies.
static bool add_still(DevicePanels *p) {
    Flattening all = {p->ctx};
    Box bounds = obstacles_part(p->obstacles, STILL_PART).bounds;
    p->pieces.items[0] = (PanelPiece){.bounds = bounds, .stretch = 1, .mass = INFINITY, .firmness = 1};
    bool ok = obstacles_visit(p->obstacles, bounds, GATHER_STILL, keep_triangle, &all) &&
              shape_index(p->ctx, &all.shape) && add_shape(p, &all.shape, p->pieces.items);
    shape_free(&all.shape);
    return ok;
}

// The moving ones follow the still one, which is sent again only if their sizes have changed.
static void send_shapes(DevicePanels *p) {
    size_t nodes = p->nodes.count, faces = p->faces.count, first_node = 0, first_face = 0;
    if (p->renewals++)
        p->nodes.count = first_node = p->pieces.items[1].first_node,
        p->faces.count = first_face = p->pieces.items[1].first_face;
    for (size_t k = 1; k < p->pieces.count; k++)
        if (!add_shape(p, &p->obstacles->shapes.items[moving_piece(p, k)->shape], &p->pieces.items[k]))
            return;
    if (p->nodes.count > nodes || p->faces.count > faces)
        first_node = first_face = 0;
    buffer_fit(p->sent_nodes, p->nodes.count), buffer_fit(p->sent_faces, p->faces.count);
    if (p->faces.count) {
        buffer_write(p->sent_nodes, first_node, p->nodes.count - first_node, p->nodes.items + first_node);
        buffer_write(p->sent_faces, first_face, p->faces.count - first_face, p->faces.items + first_face);
    }
    p->key = p->obstacles->key;
}

// A bound on it, which is exact for a turn and an even scale.
static float greatest_stretch(const Affine *a) {
    double most = 0;
    for (int i = 0; i < 3; i++) {
        double row = 0;
        for (int j = 0; j < 3; j++)
            row += fabs(a->m[0][i] * a->m[0][j] + a->m[1][i] * a->m[1][j] + a->m[2][i] * a->m[2][j]);
        most = fmax(most, row);
    }
    return 1.001f * (float)sqrt(most);
}

static void send_poses(DevicePanels *p) {
    for (size_t k = 1; k < p->pieces.count; k++) {
        const Piece *from = moving_piece(p, k);
        PartView view = obstacles_part(p->obstacles, from->part);
        PanelPiece *to = &p->pieces.items[k];
        to->now = from->in_place ? affine_identity() : from->now;
        to->inverse = from->in_place ? affine_identity() : from->inverse;
        to->keys[0] = from->keys[0], to->keys[1] = from->keys[1], to->bounds = from->bounds;
        to->is_flattened = from->flattened, to->share = p->obstacles->share;
        to->stretch = from->flattened ? INFINITY : greatest_stretch(&to->inverse);
        to->mass = (float)view.mass, to->fastest = view.fastest;
        to->centre = view.centre, to->velocity = view.velocity, to->spin = view.spin, to->unit = p->unit;
    }
    SEND(p->sent_pieces);
}

void panels_open(Stock *stock, Obstacles *obstacles, float unit, DevicePanels *p) {
    *p = (DevicePanels){stock->ctx, obstacles, unit};
    size_t pieces = 1 + obstacles->pieces.count - obstacles->parts.items[STILL_PART].end_piece;
    size_t sums = NEWS_WORDS / 2 + PART_SUMS * obstacles->parts.count;
    if (!ARRAY_RESERVE(p->ctx, &p->pieces, pieces) || !ARRAY_RESERVE(p->ctx, &p->sums, sums) || !add_still(p))
        return;
    p->pieces.count = p->piece_count = (uint32_t)pieces;
    for (size_t k = 1; k < pieces; k++) {
        const Piece *piece = moving_piece(p, k);
        bool is_free = obstacles->parts.items[piece->part].kind == PART_FREE;
        p->pieces.items[k] = (PanelPiece){.part = piece->part, .is_free = is_free, .firmness = 1};
        p->has_free |= is_free;
        p->changes |= obstacles->shapes.items[piece->shape].later ||
                      (!is_free && obstacles->pose.motion[piece->instance] & MOVES_TOPOLOGY);
    }
    p->sums.count = p->has_free ? sums : NEWS_WORDS / 2;
    p->sent_pieces = BUFFER_TWIN(stock, p->pieces.items, pieces);
    p->sent_nodes = buffer_new(stock, 0, sizeof(TreeNode)), p->sent_faces = buffer_new(stock, 0, sizeof(PanelCorners));
    p->report = buffer_new(stock, p->sums.count, sizeof(int64_t));
    send_shapes(p);
    send_poses(p);
}

void panels_close(DevicePanels *p) {
    ARRAY_FREE(&p->pieces);
    ARRAY_FREE(&p->nodes);
    ARRAY_FREE(&p->faces);
    ARRAY_FREE(&p->sums);
}

void panels_follow(DevicePanels *p) {
    if (p->changes && p->key != p->obstacles->key)
        send_shapes(p);
    if (p->pieces.count > 1)
        send_poses(p);
}

bool panels_read(DevicePanels *p, uint32_t news[NEWS_WORDS]) {
    buffer_read(p->report, 0, p->sums.count, p->sums.items);
    buffer_clear(p->report);
    if (!context_running(p->ctx))
        return false;
    memcpy(news, p->sums.items, NEWS_WORDS * sizeof *news);
    return true;
}

static float sum_of(const DevicePanels *p, size_t part, int which) {
    size_t at = NEWS_WORDS / 2 + PART_SUMS * part + which;
    return p->has_free ? (float)p->sums.items[at] / SUM_SCALE * p->unit : 0;
}

Shove panels_shove_on(const DevicePanels *p, size_t part) {
    Vec3 sums[2];
    for (int k = 0; k < 2; k++)
        sums[k] = vec3(sum_of(p, part, 3 * k), sum_of(p, part, 3 * k + 1), sum_of(p, part, 3 * k + 2));
    return (Shove){sums[0], sums[1]};
}

float panels_mass_on(const DevicePanels *p, size_t part) {
    return sum_of(p, part, SUM_MASS);
}

void panels_hand_over(const DevicePanels *p) {
    for (size_t part = 1; p->has_free && part < obstacles_part_count(p->obstacles); part++)
        obstacles_shove(p->obstacles, part, panels_shove_on(p, part));
}
