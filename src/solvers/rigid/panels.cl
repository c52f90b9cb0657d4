// The queries of obstacles.h on a device, where a barrier is called a panel.
#pragma once

#include "solvers/rigid/panel_physics.h"
#include "solvers/rigid/triangle_physics.h"

#define STILL_PART 0

typedef struct Panels {
    global const PanelPiece *pieces;
    global const TreeNode *nodes;
    global const PanelCorners *faces;
    uint piece_count;
    global uint *report;
} Panels;
#define PANELS_IN                                                                                                      \
    global const PanelPiece *panel_pieces, global const TreeNode *panel_nodes, global const PanelCorners *panel_faces, \
        uint piece_count, global uint *report
#define PANELS ((Panels){panel_pieces, panel_nodes, panel_faces, piece_count, report})

typedef struct Panel {
    Vec3 corners[3];
    uint piece, face; // the first is 0 if it is still
} Panel;

static inline Panel panel_at(const Panels *panels, uint piece, uint face) {
    PanelCorners own = panels->faces[face];
    Panel panel = {{own.corners[0], own.corners[1], own.corners[2]}, piece, face};
    if (!piece)
        return panel;
    global const PanelPiece *pose = panels->pieces + piece;
    Affine now = pose->now;
    for (int k = 0; k < 3; k++)
        panel.corners[k] =
            affine_point(&now, lerp3(own.corners[k], panels->faces[face + pose->later].corners[k], pose->share));
    return panel;
}

// Start one with its first three fields. The reach may be shortened on the way.
typedef struct Search {
    Vec3 centre;
    float reach;
    uint end_piece;
    uint next_piece, node, end_node, face, end_face, first_face;
    Vec3 inside; // the centre in the piece's shape
    float stretch;
} Search;

// Gives the panels that may be within reach, one at a time.
static inline bool panels_next(const Panels *panels, Search *s, Panel *panel) {
    while (true) {
        if (s->face < s->end_face) {
            *panel = panel_at(panels, s->next_piece - 1, s->face++);
            const Vec3 *c = panel->corners;
            if (box_gap_squared(box_with(box_with((Box){c[0], c[0]}, c[1]), c[2]), s->centre) <= square(s->reach) &&
                (!panel->piece || triangle_has_area(c)))
                return true;
        } else if (s->node < s->end_node) {
            TreeNode node = panels->nodes[s->node];
            bool near = box_gap_squared(node.box, s->inside) <= square(s->reach * s->stretch);
            s->node = near || node.count ? s->node + 1 : node.next;
            s->face = s->first_face + node.next, s->end_face = near ? s->face + node.count : 0;
        } else if (s->next_piece < s->end_piece) {
            global const PanelPiece *piece = panels->pieces + s->next_piece++;
            if (!(box_gap_squared(piece->bounds, s->centre) <= square(s->reach)))
                continue;
            s->node = piece->first_node, s->end_node = piece->end_node, s->first_face = piece->first_face;
            s->inside = s->centre, s->stretch = piece->stretch;
            if (s->next_piece > 1) {
                Affine inverse = piece->inverse;
                s->inside = affine_point(&inverse, s->centre);
            }
        } else
            return false;
    }
}

// Of the first `pieces`.
static inline bool panels_between(const Panels *panels, Vec3 from, Vec3 to, uint pieces) {
    Search search = {lerp3(from, to, 0.5f), 0.501f * length3(sub3(to, from)) + 4e-7f * largest3(to), pieces};
    for (Panel panel; panels_next(panels, &search, &panel);)
        if (triangle_meets_segment(panel.corners, from, to))
            return true;
    return false;
}

static inline bool panels_may_move_near(const Panels *panels, Vec3 point, float reach) {
    for (uint piece = 1; piece < panels->piece_count; piece++)
        if (box_gap_squared(panels->pieces[piece].bounds, point) <= square(reach))
            return true;
    return false;
}

static inline Vec3 panel_velocity(const Panels *panels, uint piece, uint face, Vec3 point) {
    global const PanelPiece *pose = panels->pieces + piece;
    if (!piece)
        return vec3(0, 0, 0);
    if (pose->is_free)
        return add3(pose->velocity, cross3(pose->spin, sub3(point, pose->centre)));
    Affine inverse = pose->inverse, keys[2] = {pose->keys[0], pose->keys[1]};
    Vec3 a = affine_point(&inverse, point), b = a;
    if (pose->later || pose->is_flattened) {
        Panel panel = panel_at(panels, piece, face);
        PanelCorners before = panels->faces[face], after = panels->faces[face + pose->later];
        Vec2 weights = corner_weights(panel.corners, point);
        a = triangle_point(before.corners, weights), b = triangle_point(after.corners, weights);
    }
    return velocity_between_keys(keys, a, b);
}

// Not every device has atomics of 64 bits, so the carry is added by hand.
static inline void panels_add(const Panels *panels, uint piece, int which, float value) {
    global uint *sum = panels->report + NEWS_WORDS + 2 * (PART_SUMS * panels->pieces[piece].part + which);
    long whole = (long)clampf(rint(value / panels->pieces[piece].unit * SUM_SCALE), -1e18f, 1e18f);
    uint low = (uint)whole, before = atomic_add(sum, low);
    atomic_add(sum + 1, (uint)(whole >> 32) + (before + low < low));
}

// Pieces that are not free ignore it.
static inline void panels_shove(const Panels *panels, uint piece, Vec3 point, Vec3 impulse, Vec3 turn) {
    if (!panels->pieces[piece].is_free)
        return;
    turn = add3(turn, cross3(sub3(point, panels->pieces[piece].centre), impulse));
    for (int k = 0; k < SUM_MASS; k++)
        panels_add(panels, piece, k, component(k < SUM_TURN ? impulse : turn, k % 3));
}

// Raises a word of the report. Most items find it high enough already, and need no atomic.
static inline void news_raise(global uint *word, uint value) {
    if (value > *(volatile global uint *)word)
        atomic_max(word, value);
}
