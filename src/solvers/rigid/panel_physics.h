// Obstacles as a device holds them, and what its kernels report of a step.
#pragma once

#include "geometry/tree_physics.h"

typedef struct PanelCorners {
    Vec3 corners[3];
} PanelCorners;

// A shape as it stands now. The first is all that is still, in the world's frame.
typedef struct PanelPiece {
    Affine now, inverse, keys[2];
    Box bounds;
    uint32_t part, first_node, end_node, first_face, face_count;
    uint32_t later; // how far on in the faces those of the next key are; 0 unless it bends
    uint32_t is_flattened, is_free;
    float share;   // of the way to the next key
    float stretch; // the most that the inverse lengthens anything
    float mass, fastest;
    float firmness;              // the solver's own
    Vec3 centre, velocity, spin; // of its part
    float unit;                  // of mass in its load, kg
} PanelPiece;

// A report is so many words of the solver's, and then the sums of each part's load. Those are whole numbers, so that
// the order of adding does not matter.
enum { NEWS_WORDS = 8 };
enum { SUM_IMPULSE = 0, SUM_TURN = 3, SUM_MASS = 6, PART_SUMS = 7 };
#define SUM_SCALE 4294967296.0f
