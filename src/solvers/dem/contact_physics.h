// The contact law of two grains.
#pragma once

#include "solvers/dem/ball_physics.h"

typedef struct WideBall {
    Wide4 place, motion, spin;
} WideBall;

// What a contact needs of a DemLaw, and of the step.
typedef struct ContactRules {
    float frequency, hertz, damping_ratio, viscosity, shear_ratio, cohesion, bridge;
    Vec2 period;
    float step, number;
} ContactRules;

// The force of a spring and dashpot in series with a slider, which lets the spring slip at the limit.
WIDE_INLINE Wide3 stick_or_slip(Wide3 *stretch, Wide3 velocity, Wide stiffness, Wide lag, Wide limit) {
    Wide3 pull = wide_along3(*stretch, velocity, lag);
    Wide held = wide_min(limit / (stiffness * wide_sqrt(wide_dot3(pull, pull)) + 1e-30f), wide(1));
    pull = wide_scale3(pull, held);
    // A slipping spring keeps what, with the dashpot, gives the limit; but a dashpot alone does not wind it backward.
    Wide3 left = wide_along3(pull, velocity, -lag);
    *stretch = wide_scale3(left, wide_where((held >= 1) | (wide_dot3(left, pull) > 0), wide(1)));
    return wide_scale3(pull, -stiffness);
}

// A contact is worked out in stages, each for a batch, so that the roots and quotients of one overlap those of the
// next.
typedef struct WideContact {
    WideBall a, b;
    Wide4 shear, roll; // as in Springs
    Wide3 normal;
    Wide depth, mass, radius, kept; // the middle two are reduced; the last is 1 where the springs are still in use
    Wide3 slip;
    Wide stiffness, lag, push, load;
    Wide3 force, torque, its_torque; // on the first, and the torque on the second
} WideContact;

WIDE_INLINE void contact_measure(const ContactRules *law, WideContact *c) {
    Wide3 gap = nearest_image(wide_sub3(c->a.place.xyz, c->b.place.xyz), law->period);
    Wide distance = wide_sqrt(wide_dot3(gap, gap) + 1e-30f);
    c->depth = c->a.place.w + c->b.place.w - distance, c->normal = wide_scale3(gap, 1 / distance);
    c->mass = 1 / (c->a.motion.w + c->b.motion.w), c->radius = 1 / (c->a.spin.w + c->b.spin.w);
    c->kept = wide_where(c->roll.w == law->number - 1, wide(1));
    c->shear.w = wide_min(c->shear.w * c->kept, wide_max(c->depth, wide(0))), c->roll.w = wide(law->number);
}

WIDE_INLINE void contact_press(const ContactRules *law, WideContact *c) {
    Wide overlap = wide_max(c->depth - c->shear.w, wide(0)), damping;
    if (law->hertz > 0) {
        Wide patch = wide_sqrt(overlap * c->radius);
        c->stiffness = law->hertz * patch + 1e-20f;
        damping = law->viscosity * c->mass * patch;
        if (law->damping_ratio > 0)
            damping += 2 * law->damping_ratio * wide_sqrt(c->stiffness * c->mass);
    } else
        c->stiffness = square(law->frequency) * c->mass, damping = 2 * law->damping_ratio * law->frequency * c->mass;
    c->lag = law->hertz > 0 ? damping / c->stiffness : wide(2 * law->damping_ratio / law->frequency);

    Wide3 velocity = wide_sub3(c->a.motion.xyz, c->b.motion.xyz);
    Wide parting = wide_dot3(velocity, c->normal);
    c->push = wide_where(c->depth > 0, c->stiffness * overlap - damping * parting);
    c->load = wide_max(c->push, wide(0));
    if (law->cohesion > 0)
        c->push -= law->cohesion * wide_min(1 + c->depth * (1 / law->bridge), wide(1));

    Wide3 rim = wide_along3(wide_scale3(c->a.spin.xyz, c->a.place.w), c->b.spin.xyz, c->b.place.w);
    c->slip = wide_sub3(wide_along3(velocity, c->normal, -parting), wide_cross3(rim, c->normal));
    Wide3 shear = wide_along3(wide_scale3(c->shear.xyz, c->kept), c->slip, wide(law->step));
    c->shear.xyz = wide_along3(shear, c->normal, -wide_dot3(shear, c->normal));
}

WIDE_INLINE void contact_rub(const ContactRules *law, float sliding, WideContact *c) {
    Wide3 drag =
        stick_or_slip(&c->shear.xyz, c->slip, c->stiffness * law->shear_ratio, c->lag * 0.5f, c->load * sliding);
    Wide3 lever = wide_cross3(drag, c->normal);
    c->force = wide_along3(drag, c->normal, c->push);
    c->torque = wide_scale3(lever, c->a.place.w), c->its_torque = wide_scale3(lever, c->b.place.w);
}

// The elastic-plastic rolling spring (model C of Ai and others 2011), which here resists twisting too.
WIDE_INLINE void contact_resist_rolling(const ContactRules *law, float resistance, WideContact *c) {
    Wide3 rolling = wide_scale3(wide_sub3(c->a.spin.xyz, c->b.spin.xyz), c->radius);
    c->roll.xyz = wide_along3(wide_scale3(c->roll.xyz, c->kept), rolling, wide(law->step));
    Wide3 brake = stick_or_slip(&c->roll.xyz, rolling, c->stiffness * 0.3f, c->lag, c->load * resistance);
    c->torque = wide_along3(c->torque, brake, c->radius), c->its_torque = wide_along3(c->its_torque, brake, -c->radius);
}
