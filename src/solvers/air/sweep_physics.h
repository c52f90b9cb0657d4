// One relaxation of the steady Reynolds-averaged equations with the k-epsilon model, by finite volumes.
//
// A sweep finds each cell's residual from the old values, and divides it by the upwind scheme's diagonal. The change of
// the cell upwind is taken in at once, so one sweep carries news far downwind, and layers stay independent.
//
// Whoever includes this has declared Air and Haze.
#pragma once

#include "compute/wide_physics.h"
#include "solvers/air/air_physics.h"

typedef struct At {
    const Air *air;
    ptrdiff_t cell;
    int index[3];
} At;

WIDE_INLINE Wide get(GLOBAL const float *values, At at, ptrdiff_t offset) {
    return *(GLOBAL const Wide *)(values + at.cell + offset);
}
WIDE_INLINE void put(GLOBAL float *values, At at, Wide value) {
    *(GLOBAL Wide *)(values + at.cell) = value;
}
WIDE_INLINE Wide metric(GLOBAL float *const table[3], At at, int axis, int offset) {
    return axis == 1 ? *(GLOBAL const Wide *)(table[1] + at.index[1] + offset)
                     : wide(table[axis][at.index[axis] + offset]);
}
WIDE_INLINE ptrdiff_t stride(At at, int axis) {
    return axis == 1 ? 1 : at.air->stride[axis];
}
WIDE_INLINE Wide face_area(At at, int axis) {
    return metric(at.air->width, at, (axis + 1) % 3, 0) * metric(at.air->width, at, (axis + 2) % 3, 0);
}
// The inverse distance across a cell's low (0) or high (1) face.
WIDE_INLINE Wide reach(At at, int axis, int side) {
    return axis == 2 ? get(at.air->climb, at, side * stride(at, 2)) : metric(at.air->reach, at, axis, side);
}
// The mean over the two cells beside a face.
WIDE_INLINE Wide astride(GLOBAL const float *values, At at, int axis, ptrdiff_t offset) {
    return 0.5f * (get(values, at, offset) + get(values, at, offset - stride(at, axis)));
}
// Half of van Leer's limited slope.
WIDE_INLINE Wide half_slope(Wide before, Wide after) {
    return wide_where(before * after > 0, before * after / (before + after));
}

// `upwind` is the part of the diagonal that belongs to the cell upwind.
typedef struct Balance {
    Wide residual, diagonal, upwind;
} Balance;

WIDE_INLINE void exchange(Balance *sum, bool is_upwind, Wide outflow, Wide conductance, Wide difference) {
    Wide weight = conductance + wide_max(-outflow, wide(0));
    sum->residual += weight * difference;
    sum->diagonal += weight;
    if (is_upwind)
        sum->upwind = weight;
}

// The new value. The diagonal includes the inertia: the volume over the false time step.
WIDE_INLINE Wide relax(Balance sum, GLOBAL const float *old, GLOBAL const float *next, At at) {
    ptrdiff_t back = -stride(at, 0);
    Wide news = at.index[0] > 0 ? get(next, at, back) - get(old, at, back) : wide(0);
    return get(old, at, 0) + (sum.residual + sum.upwind * news) / sum.diagonal;
}

// What passes the two sides along `b` of the volume round a face of axis `a`. `friction` is the wall law's, in m/s.
WIDE_INLINE void carry_momentum(Balance *sum, At at, int a, int b, Wide friction) {
    const Air *air = at.air;
    ptrdiff_t s = stride(at, b), back = stride(at, a);
    GLOBAL const float *u = air->velocity[a];
    Wide here = get(u, at, 0), low = get(u, at, -s), high = get(u, at, s), own = half_slope(here - low, high - here);
    Wide area = a == b ? face_area(at, a) * get(air->open[a], at, 0)
                       : metric(air->apart, at, a, 0) * metric(air->width, at, 3 - a - b, 0);
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        float sign = side ? 1 : -1;
        Wide other = side ? high : low, outflow = sign * astride(air->flux[b], at, a, side * s), conductance;
        Wide theirs = half_slope(other - get(u, at, side ? 2 * s : -2 * s), here - other);
        if (a == b) {
            conductance = 2 * get(air->viscosity, at, (side - 1) * s) * area / metric(air->width, at, a, side - 1);
        } else {
            Wide open = wide_min(astride(air->open[b], at, a, side * s), wide(1));
            Wide viscous = 0.5f * (astride(air->viscosity, at, a, 0) + astride(air->viscosity, at, a, side ? s : -s)) *
                           area * open;
            Wide turning = get(air->velocity[b], at, side * s) - get(air->velocity[b], at, side * s - back);
            Wide wall = (1 - open) * area * wide_max(friction, 2 * air->law.viscosity / metric(air->width, at, b, 0));
            conductance = viscous * (b == 2 ? astride(air->climb, at, a, side * s) : reach(at, b, side));
            sum->residual += sign * viscous * turning * metric(air->reach, at, a, 0) - wall * here;
            sum->diagonal += wall;
        }
        exchange(sum, b == 0 && side == 0, outflow, conductance, other - here);
        sum->residual -= outflow * wide_pick(outflow > 0, sign * own, theirs);
    }
}

WIDE_INLINE WideMask is_inner_face(At at, int a) {
    const Air *air = at.air;
    return get(air->open[a], at, 0) * get(air->fluid, at, 0) * get(air->fluid, at, -stride(at, a)) > 0;
}

// This needs nothing new of the cell upwind. Nor does `balance_turbulence`.
WIDE_INLINE Balance balance_momentum(At at, int a) {
    const Air *air = at.air;
    ptrdiff_t back = -stride(at, a);
    Wide friction = C_MU_QUARTER * wide_sqrt(astride(air->energy, at, a, 0)) *
                    wide_max(get(air->grip, at, 0), get(air->grip, at, back));
    Balance sum = {0};
    carry_momentum(&sum, at, a, 0, friction);
    carry_momentum(&sum, at, a, 1, friction);
    carry_momentum(&sum, at, a, 2, friction);
    Wide area = face_area(at, a) * get(air->open[a], at, 0), u = get(air->velocity[a], at, 0);
    Wide screen = 0.5f * get(air->drag[a], at, 0) * area * wide_max(u, -u);
    sum.residual += area * (get(air->pressure, at, back) - get(air->pressure, at, 0)) - screen * u;
    Wide inertia = wide_max(area * air->inertia, 0.25f * sum.diagonal);
    sum.diagonal = sum.diagonal + 2 * screen + inertia;
    return sum;
}

WIDE_INLINE void relax_momentum(At at, int a, Balance sum) {
    const Air *air = at.air;
    put(air->next[a], at,
        wide_pick(is_inner_face(at, a), relax(sum, air->velocity[a], air->next[a], at), get(air->velocity[a], at, 0)));
}

// A scalar's first-order balance. It diffuses with the viscosity times `mixing`. A haze also sinks and meanders.
WIDE_INLINE Balance carry_scalar(At at, GLOBAL const float *values, float mixing, const Haze *haze) {
    const Air *air = at.air;
    Balance sum = {0};
#pragma GCC unroll 6
    for (int k = 0; k < 6; k++) {
        int b = k / 2, side = k % 2;
        ptrdiff_t face = side * stride(at, b);
        Wide area = face_area(at, b) * get(air->open[b], at, face), flux = get(air->flux[b], at, face);
        Wide diffusivity = mixing * astride(air->viscosity, at, b, face);
        if (b == 2 && haze)
            flux -= haze->fall_speed * area;
        if (b == 1 && haze)
            diffusivity += haze->meander * wide_sqrt(astride(air->energy, at, b, face));
        exchange(&sum, k == 0, side ? flux : -flux, diffusivity * area * reach(at, b, side),
                 get(values, at, side ? face : -stride(at, b)) - get(values, at, 0));
    }
    return sum;
}

// The derivative of component `a` along `b` at the cell's centre.
WIDE_INLINE Wide derivative(At at, int a, int b) {
    GLOBAL const float *u = at.air->velocity[a];
    ptrdiff_t s = stride(at, b), on = stride(at, a);
    if (a == b)
        return (get(u, at, s) - get(u, at, 0)) / metric(at.air->width, at, a, 0);
    Wide here = astride(u, at, a, on);
    return 0.5f * ((here - astride(u, at, a, on - s)) * reach(at, b, 0) +
                   (astride(u, at, a, on + s) - here) * reach(at, b, 1));
}

WIDE_INLINE Wide strain_squared(At at) {
    Wide sum = wide(0);
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++) {
        Wide stretch = derivative(at, a, a), shear = derivative(at, a, (a + 1) % 3) + derivative(at, (a + 1) % 3, a);
        sum += 2 * stretch * stretch + shear * shear;
    }
    return sum;
}

WIDE_INLINE Wide speed_at(At at) {
    Wide3 u = {astride(at.air->velocity[0], at, 0, stride(at, 0)), astride(at.air->velocity[1], at, 1, 1),
               astride(at.air->velocity[2], at, 2, stride(at, 2))};
    return wide_sqrt(wide_dot3(u, u));
}

typedef struct Eddies {
    Balance energy, dissipation;
    Wide mixing; // length, beside a wall
} Eddies;

// Beside a wall, production and dissipation follow from the law of the wall.
WIDE_INLINE Eddies balance_turbulence(At at, float karman) {
    const Air *air = at.air;
    const float slowing = 0.15f;
    Wide k = get(air->energy, at, 0), e = get(air->dissipation, at, 0), fluid = get(air->fluid, at, 0);
    Wide volume = face_area(at, 2) * air->width[2][at.index[2]] * fluid, grip = get(air->grip, at, 0),
         rate = volume * e / k;
    Wide shear = C_MU_QUARTER * wide_sqrt(k), mixing = karman * (get(air->gap, at, 0) + air->law.roughness);
    Wide made = wide_pick(grip > 0, shear * shear * grip * speed_at(at) / mixing,
                          wide_min(get(air->viscosity, at, 0) * strain_squared(at), 10 * e));
    Eddies sums = {carry_scalar(at, air->energy, 1, 0), carry_scalar(at, air->dissipation, 1 / SIGMA_DISSIPATION, 0),
                   mixing};
    sums.energy.residual += volume * (made - e);
    sums.energy.diagonal += slowing * sums.energy.diagonal + 2 * rate;
    sums.dissipation.residual += rate * (C_PRODUCTION * made - C_DESTRUCTION * e);
    sums.dissipation.diagonal += slowing * sums.dissipation.diagonal + 2 * C_DESTRUCTION * rate;
    return sums;
}

WIDE_INLINE void relax_turbulence(At at, Eddies sums) {
    const Air *air = at.air;
    const float least = 1e-6f * square(air->pace), longest = 20 * air->law.height;
    Wide k = get(air->energy, at, 0), e = get(air->dissipation, at, 0), fluid = get(air->fluid, at, 0);
    Wide new_k = wide_max(wide_max(relax(sums.energy, air->energy, air->next[0], at), 0.3f * k), wide(least));
    Wide new_e = relax(sums.dissipation, air->dissipation, air->next[1], at), shear = C_MU_QUARTER * wide_sqrt(new_k);
    Wide cube = shear * shear * shear;
    new_e =
        wide_pick(get(air->grip, at, 0) > 0, cube / sums.mixing, wide_max(wide_max(new_e, 0.3f * e), cube / longest));
    put(air->next[0], at, wide_pick(fluid > 0, new_k, k));
    put(air->next[1], at, wide_pick(fluid > 0, new_e, e));
    put(air->next[2], at,
        wide_pick(fluid > 0, air->law.viscosity + C_MU * new_k * new_k / new_e, get(air->viscosity, at, 0)));
}

WIDE_INLINE void correct_flow(At at) {
    const Air *air = at.air;
    Wide potential = get(air->next[0], at, 0);
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++) {
        Wide rise = potential - get(air->next[0], at, -stride(at, a));
        put(air->velocity[a], at, get(air->velocity[a], at, 0) - wide_where(is_inner_face(at, a), rise));
    }
    put(air->pressure, at, get(air->pressure, at, 0) + potential * air->inertia);
}

WIDE_INLINE void find_fluxes(At at) {
    const Air *air = at.air;
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++)
        put(air->flux[a], at, get(air->velocity[a], at, 0) * get(air->open[a], at, 0) * face_area(at, a));
}
