// How the air lies on a device: its arrays are the planes of one buffer, and its widths the tables of another.
#pragma once

#include "compute/dialect.h"

// Those from PLANE_VELOCITY to PLANE_NEXT are the flow.
enum {
    PLANE_FLUID,
    PLANE_CLIMB,
    PLANE_GAP,
    PLANE_GRIP,
    PLANE_DRAG,
    PLANE_OPEN = PLANE_DRAG + 3,
    PLANE_VELOCITY = PLANE_OPEN + 3,
    PLANE_FLUX = PLANE_VELOCITY + 3,
    PLANE_PRESSURE = PLANE_FLUX + 3,
    PLANE_ENERGY,
    PLANE_DISSIPATION,
    PLANE_VISCOSITY,
    PLANE_NEXT,
    PLANE_POTENTIAL = PLANE_NEXT + 3,
    AIR_PLANES
};

typedef struct AirRules {
    int32_t size[3], stride[3];
    uint32_t padded, first;
    uint32_t tables[3], table_sizes[3]; // by axis: where its widths start, and the way from those to the next table
    float pace, inertia, height, roughness, viscosity;
    int32_t is_laminar, is_closed;
} AirRules;

enum { SWEPT_AT_ONCE = 8 }; // cells of a line
