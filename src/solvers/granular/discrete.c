// The sand solvers that move real grains.
#include "materials/water.h"
#include "solvers/granular/sleep.h"

#define IMPACT_OVERLAP 0.3  // diameters, at the hardest impact
#define STATIC_OVERLAP 0.04 // diameters, under the deepest sand
#define AWAKE_DEPTH 16      // diameters of free grains that the hybrid expects on a heap

// Measured on poured heaps of 25,000 grains, between the DEM's and the hybrid's: the slope in degrees, and the sliding
// friction that gave it.
static const Vec2 SLOPES[] = {{11, 0.01f},    {15.6f, 0.04f}, {20.2f, 0.09f}, {23.7f, 0.13f}, {28.3f, 0.19f},
                              {34.3f, 0.28f}, {38.2f, 0.4f},  {41, 0.6f},     {45, 1}};

// Strong resistance to rolling stands for the grains' corners, and makes the slope depend less on the pour. A heap of
// few grains stands steeper than one of many, because thin layers need more slope to flow (Pouliquen 1999).
// The hybrid's fixed grains make its layers thinner still.
static Grip grip_of(const SandTraits *traits, bool sleeps) {
    double grains = SAND_PACKING * traits->volume / (PI / 6 * pow(traits->grain_size, 3));
    double coarseness = 1 / cbrt(fmax(grains, 3000)) - 1 / cbrt(25000);
    float degrees = (float)(traits->repose / DEGREE / (1 + (coarseness < 0 ? 4.4 : sleeps ? 5.8 : 3.2) * coarseness));
    const Vec2 *row = SLOPES;
    while (row + 2 < SLOPES + COUNT_OF(SLOPES) && row[1].x < degrees)
        row++;
    float sliding = lerpf(row[0].y, row[1].y, saturate((degrees - row[0].x) / (row[1].x - row[0].x)));
    return (Grip){sliding, maxf(0.5f, 1.2f * sliding)};
}

// Rumpf's relation, at six contacts to a grain.
static double contact_force(double stress, double diameter) {
    return stress * PI * diameter * diameter / (SAND_PACKING * 6);
}

// Sets the stiffness, and returns the frequency of the stiffest contact.
static double stiffen(DemLaw *law, const SandTraits *traits) {
    double d = traits->grain_size, mass = traits->density * PI / 12 * d * d * d, radius = d / 4; // both reduced
    double stress = traits->density * SAND_PACKING * GRAVITY * fmax(traits->deepest, 4 * d) + 2 * traits->cohesion;
    double force = contact_force(stress, d), resting = STATIC_OVERLAP * d, struck = IMPACT_OVERLAP * d;
    // The dashpot takes its share before the spring is fully pressed.
    double speed = traits->fastest * pow(fmax(traits->restitution, 0.05), 0.4);
    if (traits->law == CONTACT_LINEAR) {
        law->frequency = (float)fmax(speed / struck, sqrt(force / resting / mass));
        law->resting = (float)(force / mass) / square(law->frequency);
        return law->frequency;
    }
    double work = 1.25 * mass * speed * speed / sqrt(radius); // hertz × overlap^2.5
    law->hertz = (float)fmax(work / pow(struck, 2.5), force / (sqrt(radius) * pow(resting, 1.5)));
    law->resting = (float)pow(force / (law->hertz * sqrt(radius)), 2. / 3);
    double overlap = fmax(pow(work / law->hertz, 0.4), 2 * resting);
    return sqrt(1.2 * law->hertz * sqrt(radius * overlap) / mass) / (1 - 0.5 * traits->size_spread);
}

// Grains are made as soft as the job allows, because the step follows their stiffness.
static DemLaw contact_law(const SandTraits *traits, bool sleeps) {
    // Real grains are angular: on a wall they slide before they roll.
    float wall = (float)(isnan(traits->wall_friction) ? tan(traits->repose) + 0.2 : traits->wall_friction);
    DemLaw law = {.damping_ratio = dem_damping_ratio(traits->restitution, traits->law == CONTACT_HERTZ),
                  .shear_ratio = 2.f / 7,
                  .grains = grip_of(traits, sleeps),
                  .walls = {wall, wall},
                  .cohesion = (float)contact_force(traits->cohesion, traits->grain_size),
                  .bridge = traits->cohesion > 0 ? 0.05f * (float)traits->grain_size : 0,
                  .gravity = {0, 0, -(float)GRAVITY},
                  .forgives = true};
    // Leapfrog is stable for a packed grain while 3.5 x² + 12 ζ x < 4, where x is the frequency times the step.
    static const double margins[] = {3.6, 3.3, 1.8};
    double damping = 12 * law.damping_ratio, spread = 1 + traits->size_spread * traits->size_spread;
    double x = (sqrt(damping * damping + 14 * margins[traits->quality]) - damping) / 7;
    law.step = fmin(x, 0.55) / spread / stiffen(&law, traits);
    return law;
}

typedef struct Discrete {
    Granular *store;
    float diameter;
    Dem *dem;
    Sleep *sleep; // of the hybrid
} Discrete;

static SandNeeds discrete_needs(const SandTraits *traits) {
    return (SandNeeds){.parcel = traits->grain_size,
                       .spread = traits->size_spread,
                       .slice = 0.5 * sqrt(traits->grain_size / GRAVITY),
                       .spacing = NAN,
                       .bytes = 1000,
                       .divided = 780};
}

static SandNeeds hybrid_needs(const SandTraits *traits) {
    SandNeeds needs = discrete_needs(traits);
    needs.asleep = 1 - fmin(AWAKE_DEPTH * traits->grain_size / cbrt(traits->volume), 1);
    return needs;
}

static void discrete_close(void *solver) {
    Discrete *sand = solver;
    if (sand)
        dem_close(sand->dem), sleep_close(sand->sleep);
    free(sand);
}

// Slow creep under the flow shapes a heap's top, and the more so the smoother its grains; hence the low speed of calm.
static SleepLaw sleep_law(const SandTraits *traits) {
    double d = traits->grain_size, speed = sqrt(GRAVITY * d);
    // On a smooth floor a heap spreads at its base, where fixed grains would hide that.
    double angle =
        isnan(traits->wall_friction) ? traits->repose : fmin(traits->repose, atan(2 * traits->wall_friction));
    return (SleepLaw){.diameter = (float)d,
                      .kind = {traits->density, traits->size_spread},
                      .rest_slope = (float)tan(angle),
                      .calm_slope = (float)tan(angle + 6 * DEGREE),
                      .start_slope = (float)tan(angle + 10 * DEGREE),
                      .rate = (float)(0.4 * speed / d),
                      .calm = (float)(0.042 * tan(traits->repose) * speed),
                      .strike = (float)(1.5 * speed)};
}

static Discrete *open_discrete(Context *ctx, const SandTraits *traits, Granular *store, Obstacles *obstacles,
                               bool sleeps) {
    SandTraits loaded = *traits; // nothing sleeps on what moves
    loaded.deepest = fmax(traits->deepest, obstacles_part_count(obstacles) > 1 ? cbrt(traits->volume) : 0);
    DemLaw law = contact_law(&loaded, sleeps);
    SleepLaw resting = sleep_law(traits);
    Discrete *sand = NEW(ctx, Discrete, 1);
    if (!sand)
        return NULL;
    *sand = (Discrete){store, (float)traits->grain_size, dem_open(ctx, &law, obstacles),
                       sleeps ? sleep_open(ctx, &resting, store, obstacles) : NULL};
    if (sand->dem)
        dem_keep_crushes(sand->dem, &store->crushes), dem_divide_touches(sand->dem, &store->touch_share);
    if (sand->dem &&
        (sleeps ? sand->sleep != NULL : granular_wake_all(ctx, store, obstacles, traits->density, traits->grain_size)))
        return sand;
    discrete_close(sand);
    return NULL;
}

static void *dem_sand_open(Context *ctx, const SandTraits *traits, Granular *store, Obstacles *obstacles) {
    return open_discrete(ctx, traits, store, obstacles, false);
}

static void *hybrid_open(Context *ctx, const SandTraits *traits, Granular *store, Obstacles *obstacles) {
    return open_discrete(ctx, traits, store, obstacles, true);
}

static bool discrete_advance(Context *ctx, void *solver, double seconds) {
    Discrete *sand = solver;
    return dem_advance(ctx, sand->dem, &sand->store->grains, &sand->store->touches, seconds) &&
           granular_note_grazes(ctx, sand->store, sand->diameter) &&
           (!sand->sleep || sleep_exchange(ctx, sand->sleep, seconds));
}

static void discrete_ease(void *solver, const SandTraits *traits, double angle) {
    Discrete *sand = solver;
    SandTraits eased = *traits;
    eased.repose -= angle;
    dem_set_grip(sand->dem, grip_of(&eased, sand->sleep != NULL));
}

const SandSolver sand_dem = {discrete_needs, dem_sand_open, discrete_advance, discrete_close, discrete_ease};
const SandSolver sand_hybrid = {hybrid_needs, hybrid_open, discrete_advance, discrete_close, discrete_ease};
