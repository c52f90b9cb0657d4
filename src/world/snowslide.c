// The avalanche's totals and maps.
#include "world/snowslide.h"

#include "world/landscape.h"

Matter snowslide_total(const Snowslide *slide) {
    Matter total = slide->carried;
    total.water = avalanche_mass(&slide->flow) + cloud_mass(&slide->cloud);
    total.volume = total.water > 0 ? total.water / slide->flow.density : 0;
    return total;
}

void snowslide_free(Snowslide *slide) {
    avalanche_free(&slide->flow);
    cloud_free(&slide->cloud);
    ARRAY_FREE(&slide->slab);
    *slide = (Snowslide){0};
}

float *snowslide_depths(Pool *pool, const Snowslide *slide) {
    const Avalanche *flow = &slide->flow;
    size_t cells = relief_cells(&flow->relief);
    double *mass = NEW(pool->ctx, double, cells), per_kilogram = 1.0 / flow->density / relief_cell_area(&flow->relief);
    float *depths = mass ? POOL_NEW(pool, float, cells) : NULL;
    if (depths)
        avalanche_spread(flow, mass);
    for (size_t c = 0; depths && c < cells; c++)
        depths[c] = (float)(mass[c] * per_kilogram);
    pool->failed |= !depths;
    free(mass);
    return depths;
}

size_t snowslide_bands(Pool *pool, const Snowslide *slide, Band *bands) {
    const Avalanche *flow = &slide->flow;
    float *pressure = POOL_NEW(pool, float, relief_cells(&flow->relief));
    for (size_t c = 0; pressure && c < relief_cells(&flow->relief); c++)
        pressure[c] = flow->density * square(flow->peak_speed[c]);
    bands[0] = (Band){"peak_thickness", "m", landscape_band(pool, &flow->relief, flow->peak_thickness, true)};
    bands[1] = (Band){"peak_speed", "m/s", landscape_band(pool, &flow->relief, flow->peak_speed, true)};
    bands[2] = (Band){"peak_pressure", "Pa", landscape_band(pool, &flow->relief, pressure, true)};
    bands[3] = (Band){"deposit_depth", "m", landscape_band(pool, &flow->relief, snowslide_depths(pool, slide), false)};
    return SNOWSLIDE_BANDS;
}
