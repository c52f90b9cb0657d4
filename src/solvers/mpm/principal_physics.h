// The principal axes of symmetric tensors, without branches.
//
// Those of the left Cauchy-Green tensor are the left singular vectors of the deformation, and its values the squares of
// the singular values. An isotropic solid needs no more of the decomposition than that.
#pragma once

#include "compute/wide_physics.h"

// `across[k]` is between axis k and the next.
typedef struct WideSymmetric {
    Wide diagonal[3], across[3];
} WideSymmetric;

typedef struct Principal {
    WideSymmetric rest; // ends diagonal
    Wide3 axes[3];
} Principal;

// Jacobi's rotation in the plane of axis p and the next.
WIDE_INLINE void principal_rotate(Principal *m, int p) {
    const WideMask sign = bits_of_wide(wide(-0.0f));
    int q = (p + 1) % 3, r = (p + 2) % 3;
    Wide *diagonal = m->rest.diagonal, *across = m->rest.across;
    // This keeps squares from being subnormal.
    Wide off = wide_where(wide_of_bits(~sign & bits_of_wide(across[p])) > 1e-12f, across[p]);
    Wide spread = 0.5f * (diagonal[q] - diagonal[p]), size = wide_of_bits(~sign & bits_of_wide(spread)) + 1e-15f;
    WideMask side = sign & bits_of_wide(spread);
    Wide root = wide_sqrt(size * size + off * off), sum = size + root, scale = 1 / wide_sqrt(2 * root * sum);
    Wide cosine = sum * scale, sine = wide_of_bits(side ^ bits_of_wide(off * scale));
    Wide shift = wide_of_bits(side ^ bits_of_wide(root - size)), with_p = across[r], with_q = across[q];
    diagonal[p] -= shift, diagonal[q] += shift, across[p] = wide(0);
    across[r] = cosine * with_p - sine * with_q, across[q] = sine * with_p + cosine * with_q;
    Wide3 first = m->axes[p], second = m->axes[q];
    m->axes[p] = wide_along3(wide_scale3(first, cosine), second, -sine);
    m->axes[q] = wide_along3(wide_scale3(second, cosine), first, sine);
}

// Several sets at once, since each rotation waits long for the last one's roots.
WIDE_INLINE void principal_find(Principal *sets, int count) {
    enum { SWEEPS = 3 };
    for (int s = 0; s < count; s++)
        for (int k = 0; k < 3; k++)
            sets[s].axes[k] = (Wide3){wide(k == 0), wide(k == 1), wide(k == 2)};
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int s = 0; s < count; s++)
            principal_rotate(&sets[s], 0);
        for (int s = 0; s < count; s++)
            principal_rotate(&sets[s], 1);
        for (int s = 0; s < count; s++)
            principal_rotate(&sets[s], 2);
    }
}

// Adds the tensor that has these values along these axes.
WIDE_INLINE void principal_add(WideSymmetric *sum, const Wide3 axes[3], const Wide values[3]) {
    for (int k = 0; k < 3; k++) {
        Wide3 a = axes[k], scaled = wide_scale3(a, values[k]);
        sum->diagonal[0] += scaled.x * a.x, sum->diagonal[1] += scaled.y * a.y, sum->diagonal[2] += scaled.z * a.z;
        sum->across[0] += scaled.x * a.y, sum->across[1] += scaled.y * a.z, sum->across[2] += scaled.z * a.x;
    }
}
