// A ton and a drop, as devices see them too.
#pragma once

#include "geometry/surfels/tiles_physics.h"

// As a ton's probabilities of moving on in each way, which leave the rest for settling; or as a surfel's γ-reflectance,
// by which it lowers them.
typedef struct Motion {
    float straight, parabolic, flow;
} Motion;

typedef enum EmitterKind {
    EMITTER_ENVIRONMENT, // from every direction alike; a ton's weight is the area across its path that it stands for
    EMITTER_AREA,        // rain; a ton's weight is the level area whose rain it carries
    EMITTER_POINT,       // a leak; the weights add up to 1
} EmitterKind;

typedef struct TonLaunch {
    Vec3 origin, velocity;
    float weight; // 0 for a ton that another part of the emitter stands for
} TonLaunch;

typedef struct Ton {
    float weight;
    uint32_t visits; // how many
    uint8_t landed;  // its first visit is its first hit
    uint8_t settled; // on its last visit; else it left the scene, or stopped where there are no surfels
} Ton;

typedef struct Drop {
    Spot spot;       // the surface under it
    Vec3 position;   // its own, off the surface
    Vec3 heading;    // unit; it keeps a drop going where the surface is level
    Vec3 crease;     // the normal of the surface that it last ran out of, or zero
    size_t segments; // rays cast so far
} Drop;

// On a device, a ton's visits lie in a chain of pages.
enum { PAGE_VISITS = 15 };
typedef struct VisitPage {
    uint32_t visits[PAGE_VISITS], next;
} VisitPage;

typedef struct TonRecord {
    Ton ton;
    uint32_t page, segments, flow_steps;
} TonRecord;

// After a hit. What parabolic motion loses, flow gains.
static inline Motion motion_after(Motion ton, Motion reflectance) {
    float parabolic = maxf(ton.parabolic - reflectance.parabolic, 0);
    return (Motion){maxf(ton.straight - reflectance.straight, 0), parabolic,
                    maxf(ton.flow + (ton.parabolic - parabolic) - reflectance.flow, 0)};
}
