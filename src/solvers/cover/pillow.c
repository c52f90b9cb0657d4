// What a surface can keep: round shoulders at its edges, ridges on narrow parts, nothing on cliffs.
//
// Flakes that land near an edge diffuse over it and are lost (Festenberg and Gumhold 2011). The
// steady state is u - L^2 laplace(u) = 1 with u = 0 at the tip of every overhang. A depth of
// sqrt(u (2 - u)) then has a vertical tangent at the tip, and makes a rail's ridge as high as it is wide.
#include <string.h>

#include "base/random.h"
#include "geometry/sites/links.h"
#include "solvers/cover/pack.h"

static const float LOSS_ON_CLIFFS = 7, SINK_ON_BRIDGES = 1.5f;

// The part of a depth that an edge leaves. The pillow was solved for the full depth, and thinner
// snow has narrower shoulders.
static float rounded(const Pack *pack, float pillow, float received) {
    if (!(received > 0) || pillow >= 1)
        return maxf(received, 0);
    return received * sqrtf(-expm1f(2 * minf(square(pack->law.depth / received), 1e6f) * log1pf(-pillow)));
}

float pack_kept(const Pack *pack, size_t site, float received) {
    return rounded(pack, pack->pillow[site], received);
}

// A few shoulders' widths from any edge the pillow no longer tells how far that is, and the limit lapses.
float pack_room(const Pack *pack, size_t site) {
    float pillow = pack->pillow[site], near_edge = smoothstep(0.999f, 0.9f, pillow);
    return near_edge > 0 ? pack->law.depth * sqrtf(-2 * log1pf(-pillow)) / near_edge : INFINITY;
}

static Vec2 way_along(const Sites *sites, size_t i, const Link *link) {
    Vec2 to =
        link->to == NO_INDEX ? rim_tip(&sites->rims.items[link->twin]) : plan(sites->list.items[link->to].position);
    Vec2 way = sub2(to, plan(sites->list.items[i].position));
    float least = 0.02f * site_size(sites, &sites->list.items[i]);
    return length2(way) > least ? way : scale2(side_normal((int)link->start), least);
}

static float tan_half_angle(Vec2 a, Vec2 b) {
    float lengths = length2(a) * length2(b);
    return clampf(cross2(a, b) / maxf(lengths + dot2(a, b), 1e-3f * lengths), 0.05f, 4);
}

// Weights of the Laplacian at a site, by link. Mean-value weights (Floater 2003) are exact for a
// linear field on any spacing; they are scaled to be exact across the stencil's narrowest direction,
// so that a part much narrower than its cell has the right curvature.
static void laplacian_weights(const Sites *sites, size_t i, Stencil *stencil) {
    float xx = 0, xy = 0, yy = 0;
    Vec2 way = way_along(sites, i, &sites->links[sites->first_link[i]]);
    float before = tan_half_angle(way_along(sites, i, &sites->links[sites->first_link[i + 1] - 1]), way);
    FOR_LINKS (sites, l, i) {
        Vec2 next = way_along(sites, i, &sites->links[link_after(sites, (uint32_t)i, l)]);
        float after = tan_half_angle(way, next), weight = (before + after) / (2 * length2(way));
        stencil->weights[stencil_entry(stencil, i, l)] = weight;
        xx += weight * way.x * way.x, xy += weight * way.x * way.y, yy += weight * way.y * way.y;
        way = next, before = after;
    }
    float trace = xx + yy, least = (trace - sqrtf(square(xx - yy) + 4 * xy * xy)) / 2;
    FOR_LINKS (sites, l, i)
        stencil->weights[stencil_entry(stencil, i, l)] *= 2 / maxf(least, 0.01f * trace);
}

// The step that a surface's own bending explains.
static float bend_allowance(const Sites *sites, const Site *site) {
    return 0.3f * site_size(sites, site) / site->normal.z;
}

// Whether a step leads up. On a slope, the site beyond it may be lower all the same.
static bool steps_up(const Site *from, const Site *to) {
    return to->position.z > site_height_at(from, plan(to->position));
}

// The pillow's source. A wide slope keeps the share that it holds; one that holds nothing draws on
// its neighbours, which ends their snow along a smooth line and with a round edge.
static float source_for(float hold) {
    return 1 - sqrtf(1 - square(hold)) - LOSS_ON_CLIFFS * square(1 - smoothstep(0, 0.45f, hold));
}

// Sets one site's row of u = source + sum of weight * neighbour's u, and returns its source. With
// `piecewise`, every step counts as an edge.
static float pillow_row(const Pack *pack, size_t i, bool piecewise, Stencil *stencil) {
    const Sites *sites = pack->sites;
    const Site *site = &sites->list.items[i];
    float reach = square(pack->law.rounding * pack->law.depth), diagonal = 1;
    if (site->kind == SITE_BRIDGE)
        diagonal += SINK_ON_BRIDGES * site->gap / pack->law.depth;
    laplacian_weights(sites, i, stencil);
    FOR_LINKS (sites, l, i) {
        const Link *link = &sites->links[l];
        // Distances count along the slope.
        float climb = dot2(pack->slope[i], side_normal((int)link->start));
        float *weight = &stencil->weights[stencil_entry(stencil, i, l)],
              conductance = reach * *weight / (1 + square(climb));
        if (link->to == NO_INDEX) {
            diagonal += sites->rims.items[link->twin].kind == RIM_DROP ? conductance : 0;
            *weight = 0;
            continue;
        }
        // A high step is an edge seen from above and a wall seen from below, as is a slope too steep to hold.
        float joined = 1 - smoothstep(0.75f * sites->step_height, 1.1f * sites->step_height, link->step);
        if (piecewise && link->step > bend_allowance(sites, site))
            joined = 0;
        const Site *other = &sites->list.items[link->to];
        bool rises = joined < 1 ? steps_up(site, other) : other->position.z > site->position.z;
        *weight = conductance * joined * (rises ? saturate(1 + pack->hold[link->to] - pack->hold[i]) : 1);
        diagonal += rises ? *weight : lerpf(piecewise ? conductance : 0.25f * conductance, conductance, joined);
    }
    FOR_LINKS (sites, l, i)
        stencil->weights[stencil_entry(stencil, i, l)] /= diagonal;
    return (piecewise ? 1 : source_for(pack->hold[i])) / diagonal;
}

static bool solve_pillow(Pack *pack, bool piecewise, int steps) {
    Pool pool = {pack->pool.ctx};
    Stencil stencil;
    float *source = POOL_NEW(&pool, float, pack->sites->list.count);
    bool ok = source && stencil_create(&pool, &stencil, pack->sites);
    PARALLEL_FOR(pool.ctx, 2048)
    for (size_t i = 0; i < (ok ? pack->sites->list.count : 0); i++)
        source[i] = pillow_row(pack, i, piecewise, &stencil);
    ok = ok && stencil_solve(pool.ctx, &stencil, source, steps, pack->pillow);
    pool_free(&pool);
    return ok;
}

static bool find_crests(Pack *pack, Pool *pool, bool piecewise) {
    enum { ROUNDS = 6 };
    const Sites *sites = pack->sites;
    float *spare = POOL_NEW(pool, float, sites->list.count);
    for (int round = 0; spare && round < ROUNDS; round++) {
        const float *crest = round == 0 ? pack->pillow : round % 2 ? spare : pack->crest;
        float *next = round % 2 ? pack->crest : spare;
        PARALLEL_FOR(pool->ctx, 4096)
        for (size_t i = 0; i < sites->list.count; i++) {
            next[i] = crest[i];
            FOR_LINKS (sites, l, i)
                if (sites->links[l].to != NO_INDEX &&
                    (!piecewise || sites->links[l].step <= bend_allowance(sites, &sites->list.items[i])))
                    next[i] = maxf(next[i], crest[sites->links[l].to] * (round ? 0.9f : 1));
        }
    }
    return spare != NULL;
}

float pack_crest_depth(const Pack *pack, size_t site, float received) {
    return rounded(pack, pack->crest[site], received);
}

static float crest_depth(const Pack *pack, const float *exposure, size_t i) {
    return pack_crest_depth(pack, i, exposure[i] * pack->law.depth);
}

// Whether the snow on a lower site's own piece of surface is too shallow to reach over a step up.
static bool step_stays_bare(const Pack *pack, const float *exposure, size_t i, const Link *link) {
    const Site *low = &pack->sites->list.items[i], *high = &pack->sites->list.items[link->to];
    float size = site_size(pack->sites, low), step = link->step - bend_allowance(pack->sites, low);
    bool stepped = step > 0 && steps_up(low, high);
    // The steep flanks of two round parts can meet in the air, and so show no step between them.
    Vec3 way = sub3(high->position, low->position);
    float rise = stepped ? link->step : way.z - maxf(dot2(pack->slope[i], plan(way)), 0);
    if (!stepped && rise < 1.5f * size)
        return false;
    float crest = crest_depth(pack, exposure, i);
    if (stepped && step > minf(BURIED_STEP * exposure[i] * pack->law.depth, 2 * crest))
        return true;
    // Snow climbs a riser, but not the open air under a spoke or a rail.
    Vec2 across = unit2(plan(way));
    Vec3 ahead = at_height(across, minf(dot2(site_gradient(low), across), stepped ? INFINITY : 0));
    float reach = stepped && rise < crest ? 2 * size + 2 * rise : length2(plan(way)) + size;
    return rise > 0.6f * crest && !rays_blocked(pack->flight->scene, raised(low->position, 0.4f * rise), ahead, reach);
}

static bool cut_bare_steps(Pack *pack, Pool *pool, const float *exposure) {
    const Sites *sites = pack->sites;
    bool *cut = POOL_NEW(pool, bool, sites_link_count(sites));
    if (!cut)
        return false;
    PARALLEL_FOR(pool->ctx, 4096)
    for (size_t i = 0; i < sites->list.count; i++)
        FOR_LINKS (sites, l, i)
            cut[l] = sites->links[l].to != NO_INDEX && step_stays_bare(pack, exposure, i, &sites->links[l]);
    return sites_cut(pool->ctx, pack->sites, pack->flight->scene, cut);
}

static float overhang_at(const Pack *pack, const float *exposure, const Rim *rim) {
    const SnowLaw *law = &pack->law;
    float lee = dot2(rim->outward, law->downwind), depth = crest_depth(pack, exposure, rim->site);
    float lumps = noise3(random_key(pack->seed, 2), scale3(rim->position, 0.45f / law->depth)) +
                  0.5f * noise3(random_key(pack->seed, 3), scale3(rim->position, 1.3f / law->depth));
    // Only a broad surface feeds a cornice.
    float cornice = law->cornice * square(maxf(lee, 0)) * depth / law->depth;
    float scoured = 1 - saturate(2 * law->cornice) * maxf(-lee, 0);
    float overhang = depth * (law->overhang * scoured + cornice) * maxf(1 + 1.3f * law->unevenness * lumps, 0.1f);
    Hit wall;
    Vec3 from = raised(pack->sites->list.items[rim->site].position, 0.3f * depth + 4 * rays_margin(rim->position));
    Vec2 way = sub2(add2(plan(rim->position), scale2(rim->outward, overhang)), plan(from));
    if (overhang > 0 &&
        rays_hit(pack->flight->scene, from, at_height(way, maxf(rim->position.z + 0.3f * depth - from.z, 0)), 1, &wall))
        overhang = maxf(overhang - (1 - wall.distance) * length2(way), 0);
    return overhang;
}

bool pack_shape(Pack *pack, const float *exposure) {
    Sites *sites = pack->sites;
    Pool pool = {pack->pool.ctx};
    // Enough steps to cross a shoulder a few times in the cells of an outline.
    int steps = (int)clampf(2.2f * pack->law.rounding * pack->law.depth / sites->unit, 24, 240);
    // Depth is far more sensitive to an error near 0 than near 1, so the iteration starts from 0.
    memset(pack->pillow, 0, sites->list.count * sizeof *pack->pillow);
    bool ok = pack_find_hold(pack, exposure) && solve_pillow(pack, true, steps * 2 / 3) &&
              find_crests(pack, &pool, true) && cut_bare_steps(pack, &pool, exposure) &&
              sites_block_pinholes(pool.ctx, sites) && solve_pillow(pack, false, steps) &&
              find_crests(pack, &pool, false);
    pool_free(&pool);
    if (ok) {
        PARALLEL_FOR(pool.ctx, 1024)
        for (size_t r = 0; r < sites->rims.count; r++) {
            Rim *rim = &sites->rims.items[r];
            rim->overhang = rim->kind == RIM_DROP ? overhang_at(pack, exposure, rim) : 0;
        }
        ok = sites_smooth_tips(pool.ctx, sites) && sites_measure(pool.ctx, sites, 1.5f * pack->law.depth);
    }
    return ok && solve_pillow(pack, false, steps) && pack_measure_pieces(pack);
}
