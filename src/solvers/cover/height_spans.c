// Exposure from a height-span map, without flakes.
//
// The sites are the map: each cell lists its surfaces with the free span above each. In calm air a
// site is exposed when its span is open to the sky. In wind the same depth test is made along the
// path of the flakes that it carries (Ohlsson and Seipel 2004). The caller then diffuses the result in place of
// flutter (Festenberg and Gumhold 2011).
#include "compute/cluster.h"
#include "compute/parallel.h"
#include "solvers/cover/exposure.h"

static float exposure_of(const Flight *flight, const Site *site) {
    float calm = isinf(site->headroom) ? 1 : 0;
    if (dot2(flight->drift, flight->drift) == 0)
        return calm;
    Vec3 start = along3(site->position, site->normal, 4 * rays_margin(site->position));
    Vec3 near = scale3(flight_gusty_path(flight, site_gradient(site)), flight->first_leg);
    bool open = !rays_blocked(flight->scene, start, near, 1) &&
                !rays_blocked(flight->scene, add3(start, near), flight_gusty_path(flight, vec2(0, 0)), INFINITY);
    return lerpf(open ? 1 : 0, calm, EDDY_SHARE);
}

bool height_spans_mark(Context *ctx, Sites *sites, Launch *launch) {
    for (bool changed = true; changed;) {
        PARALLEL_FOR(ctx, 1024)
        for (size_t i = 0; i < sites->list.count; i++) {
            Site *site = &sites->list.items[i];
            if (site->tally.flakes)
                continue;
            float open = exposure_of(&launch->flight, site);
            site->tally =
                (Tally){1, open, open * plan_picture_at(&launch->flight.supply, plan(site->position)), .flakes = 1};
        }
        changed = false;
        if (launch->may_split && !cluster_past_deadline(ctx) && !split_where_sites_differ(ctx, sites, launch, &changed))
            return false;
    }
    return context_running(ctx);
}

void height_spans_catch(Context *ctx, const Sites *sites, const Flight *flight, float *shares) {
    PARALLEL_FOR(ctx, 1024)
    for (size_t i = 0; i < sites->list.count; i++)
        shares[i] =
            exposure_of(flight, &sites->list.items[i]) * flight_catch(flight, site_gradient(&sites->list.items[i]));
}
