// The stability of a profile, and the strata's storage.
#include "solvers/upland/strata.h"

#include "materials/water.h"

float profile_overload(const SnowProfile *profile, float strength, float cosine) {
    const float gentlest = 0.883f, steepest = 0.574f; // the cosines of 28 and 55 degrees
    const float least_slab = 0.25f;                   // of the load; loose powder carries no crack
    float load = profile->mass[STRATUM_POWDER] + profile->mass[STRATUM_UNSTABLE];
    if (cosine > gentlest || cosine < steepest || !(profile->mass[STRATUM_UNSTABLE] > least_slab * load))
        return 0;
    return load * (float)GRAVITY * cosine * sqrtf(1 - square(cosine)) / strength;
}

void strata_free(Strata *strata) {
    free(strata->profiles);
    ARRAY_FREE(&strata->marks);
    *strata = (Strata){0};
}
