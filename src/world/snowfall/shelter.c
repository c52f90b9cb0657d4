// A draft's exposure, once for each wind of the table.
#include "world/snowfall/shelter.h"

#include "solvers/cover/exposure.h"
#include "world/snowfall/parts.h"

enum { BLUR_STEPS = 24 };

Weather shelter_wind(int number) {
    static const double speeds[SHELTER_SPEEDS] = {4, 10, 25};
    if (number == 0)
        return (Weather){.wind = 0};
    return (Weather){.wind = speeds[(number - 1) / SHELTER_BEARINGS],
                     .wind_from = 360.0 * ((number - 1) % SHELTER_BEARINGS) / SHELTER_BEARINGS};
}

float *shelter_find(Context *ctx, const World *world) {
    const Sites *sites = &world->coat.sites;
    size_t count = sites->list.count;
    float *shares = NEW(ctx, float, count *SHELTER_WINDS);
    Pool pool = {ctx};
    Diffusion blur;
    bool ok = shares && diffusion_create(&pool, &blur, sites, cell_size(sites, LEVEL_OUTLINE + 2), BLUR_STEPS, NULL);
    for (int k = 0; ok && k < SHELTER_WINDS; k++) {
        Weather weather = shelter_wind(k);
        Flight flight = snow_plan_flight(world, &weather, &(SnowOptions){0});
        height_spans_catch(ctx, sites, &flight, shares + (size_t)k * count);
        ok = diffusion_run(ctx, &blur, shares + (size_t)k * count) && context_running(ctx);
    }
    pool_free(&pool);
    if (!ok)
        free(shares);
    return ok ? shares : NULL;
}
