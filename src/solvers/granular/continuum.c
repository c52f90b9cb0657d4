// From the sand's traits to a solid and a grid, and between the store's grains and material points.
#include "solvers/granular/continuum.h"

#include "materials/solids.h"
#include "materials/water.h"

static const double POINTS[] = {20000, 60000, 300000}; // by quality
enum { POINTS_IN_CELL = 8 };

// Real sand is far stiffer, and would need far shorter steps.
#define STATIC_STRAIN 0.025 // under the deepest sand
#define IMPACT_MACH 0.4     // the hardest impact, over the speed of sound
#define POISSONS_RATIO 0.3

typedef struct Continuum {
    Granular *store;
    GranularSolid sand;
    Mpm *mpm;
} Continuum;

static SandNeeds continuum_needs(const SandTraits *traits) {
    double spacing =
        isnan(traits->spacing) ? cbrt(POINTS_IN_CELL * traits->volume / POINTS[traits->quality]) : traits->spacing;
    return (SandNeeds){.parcel = spacing * cbrt(SAND_PACKING / POINTS_IN_CELL * 6 / PI),
                       .spread = 0.1,
                       .slice = 0.4 * sqrt(spacing / GRAVITY),
                       .spacing = spacing,
                       .bytes = 300};
}

// A coarse grid holds a slope up by itself, so a finer one needs more friction. That is fitted to poured heaps.
static double friction_for_repose(double repose, double points) {
    return tan(repose) * pow(fmin(fmax(points, POINTS[0]), POINTS[2]) / POINTS[0], 0.07);
}

static GranularSolid solid_for(const SandTraits *traits, double spacing) {
    double density = SAND_PACKING * traits->density;
    double stress = density * GRAVITY * traits->deepest + 2 * traits->cohesion;
    double modulus = fmax(stress / STATIC_STRAIN, density * pow(traits->fastest / IMPACT_MACH, 2)); // when confined
    double youngs = modulus * (1 + POISSONS_RATIO) * (1 - 2 * POISSONS_RATIO) / (1 - POISSONS_RATIO);
    return solid_granular(solid_elastic(density, youngs, POISSONS_RATIO),
                          friction_for_repose(traits->repose, POINTS_IN_CELL * traits->volume / pow(spacing, 3)),
                          traits->cohesion, spacing);
}

static void continuum_close(void *solver) {
    Continuum *continuum = solver;
    if (continuum)
        mpm_close(continuum->mpm);
    free(continuum);
}

static void *continuum_open(Context *ctx, const SandTraits *traits, Granular *store, Obstacles *obstacles) {
    SandNeeds needs = continuum_needs(traits);
    Continuum *continuum = NEW(ctx, Continuum, 1);
    if (continuum && granular_wake_all(ctx, store, obstacles, traits->density, needs.parcel)) {
        *continuum = (Continuum){store, solid_for(traits, needs.spacing)};
        double friction = isnan(traits->wall_friction) ? continuum->sand.friction + 0.2 : traits->wall_friction;
        MpmSetup setup = {&continuum->sand.solid, (float)needs.spacing, (float)friction, {0, 0, -(float)GRAVITY}};
        if ((continuum->mpm = mpm_open(ctx, &setup, obstacles)))
            return continuum;
    }
    continuum_close(continuum);
    return NULL;
}

// Gives each grain a point, in the same order. One that another solver has moved starts afresh.
static bool match_points(Context *ctx, Granular *store) {
    MpmPoints *points = &store->points;
    if (!ARRAY_RESERVE(ctx, points, store->grains.count))
        return false;
    size_t known = 0;
    for (size_t i = 0; i < store->grains.count; i++, known++) {
        const Granule *grain = &store->grains.items[i];
        while (known < points->count && points->items[known].id != (uint32_t)grain->id)
            known++;
        bool same = known < points->count && largest3(sub3(points->items[known].position, grain->position)) == 0;
        MpmPoint *point = &points->items[i];
        if (!same)
            *point = mpm_point(grain->position, grain->velocity, (float)grain->mass);
        else if (known != i)
            *point = points->items[known];
        point->id = (uint32_t)grain->id, point->velocity = grain->velocity;
    }
    points->count = store->grains.count;
    return true;
}

static bool continuum_advance(Context *ctx, void *solver, double seconds) {
    Continuum *continuum = solver;
    Granular *store = continuum->store;
    if (!match_points(ctx, store) ||
        !mpm_advance(ctx, continuum->mpm, store->points.items, store->points.count, seconds))
        return false;
    for (size_t i = 0; i < store->grains.count; i++) {
        Granule *grain = &store->grains.items[i];
        grain->position = store->points.items[i].position, grain->velocity = store->points.items[i].velocity;
        grain->spin = vec3(0, 0, 0);
    }
    return true;
}

const SandSolver sand_mpm = {continuum_needs, continuum_open, continuum_advance, continuum_close};
