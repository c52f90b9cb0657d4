// The inside of obstacles: pieces, and the parts that they make up.
#pragma once

#include "solvers/rigid/bodies.h"
#include "solvers/rigid/hull.h"

// An instance, as it stands now.
typedef struct Piece {
    uint32_t instance, shape, part;
    uint32_t first;      // the index of its first barrier
    bool in_place;       // its shape is in the world's frame
    bool flattened;      // `now` has no inverse
    Affine now, inverse; // from its shape to the world, and back
    Affine keys[2];      // of a guided one: `now` at the keys before and after. Of a free one, the first is at rest
    Box bounds;
} Piece;

typedef enum PartKind { PART_STILL, PART_GUIDED, PART_FREE } PartKind;

typedef struct MovingPart {
    PartKind kind;
    size_t first_piece, end_piece;
    PartView view;
    float margin; // within which contacts are looked for, m

    // A guided part follows its animation, the route, or both.
    bool carried;

    // A free one.
    Hull hull;
    Vec3 rest_centre;
    Affine rest_agility, agility; // the inverse of its inertia for each kilogram: at rest, and now
    Affine turn;                  // from rest, without the move
    Vec3 velocity, spin;
    Vec3 push, twist; // what this substep has added to its velocity, and to its momentum for each kilogram
} MovingPart;

// The way between two nearby points of different parts, in the first one's frame.
typedef struct Approach {
    Vec3 points[2], normal;
    float distance;
    uint32_t barrier, group;
} Approach;

struct Obstacles {
    ARRAY(Shape) shapes;
    ARRAY(Piece) pieces;     // by part; the still ones in the order of the tree's leaves
    Tree tree;               // of the still pieces
    ARRAY(MovingPart) parts; // and the still one
    Bodies *store;           // NULL when all is still
    BodyPlan plan;           // without its pointers

    // Guided parts move steadily from one key to the next.
    Pose pose;
    Route route;
    Box cargo;   // the bounds of what is carried, at rest
    double key;  // the last one that has been passed
    float share; // of the way to the next

    // Scratch space for contacts.
    Barriers near;
    ARRAY(Approach) approaches;
    BodyContacts former;
    ARRAY(struct Grip) grips;
};

// obstacles.c
void piece_move(const Obstacles *obstacles, Piece *piece, const Affine *transform);

// guided.c: puts the guided parts where they are at the store's time.
bool guided_follow(Context *ctx, Obstacles *obstacles);
bool guided_shape(Context *ctx, const Mesh *mesh, Shape *shape); // for a mesh that bends

// dynamics.c: brings a free part up to date with its state.
void body_show(Obstacles *obstacles, size_t index);

// contacts.c: replaces a part's contacts, and gives it `slack`.
bool contacts_renew(Context *ctx, Obstacles *obstacles, size_t part, float slack);
// Whether a free part's hull cuts or lies on another part. False on failure, too.
bool contacts_cross(Context *ctx, Obstacles *obstacles, size_t part, size_t other);

// start.c: gives the parts their state, from the store or from where they stand.
bool bodies_start(Context *ctx, Obstacles *obstacles);

// Gets each barrier that meets the box, and returns false to stop.
typedef bool Visitor(void *user, const Barrier *barrier);
bool obstacles_visit(const Obstacles *obstacles, Box box, unsigned which, Visitor *visit, void *user);
