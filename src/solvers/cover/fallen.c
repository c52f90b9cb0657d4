// The passes of a snowfall.
#include "solvers/cover/fallen.h"

#include <string.h>

#include "base/random.h"
#include "compute/cluster.h"

enum { BLUR_STEPS = 24, VISITS_PER_SITE = 8 };

typedef struct Storm {
    Snowfall *snowfall;
    Pack pack;
    float *exposure, *fall, *loose;
    FallenSnow *result;
    size_t visits;
} Storm;

// A mesh just under the surface of the snow that lies, for later passes' flakes to meet.
static bool add_lying_snow(Context *ctx, const Pack *pack, Scene *scene) {
    const Sites *sites = pack->sites;
    Mesh mesh;
    if (!mesh_create(ctx, &mesh, "", sites->list.count, sites_link_count(sites), 0))
        return false;
    mesh.triangle_count = 0;
    for (uint32_t i = 0; i < sites->list.count; i++) {
        mesh.positions[i] = raised(sites->list.items[i].position, 0.9f * pack->depth[i]);
        FOR_LINKS (sites, l, i) {
            Face face;
            if (pack->depth[i] < 0.02f * pack->law.depth || !sites_face(sites, sites->links, i, l, &face))
                continue;
            for (int k = 2; k < face.count; k++) {
                uint32_t *corners = mesh.triangles[mesh.triangle_count++];
                corners[0] = face.sites[0], corners[1] = face.sites[k - 1], corners[2] = face.sites[k];
            }
        }
    }
    return scene_add_material(ctx, scene, "", material_plain(vec3(1, 1, 1), 1)) != NO_INDEX &&
           scene_add_object(ctx, scene, &mesh);
}

// Fills the tallies again, from the top of the snow that lies.
static bool expose_again(Context *ctx, Storm *storm) {
    Sites *sites = storm->pack.sites;
    Launch *launch = &storm->snowfall->launch;
    for (size_t i = 0; i < sites->list.count; i++)
        sites->list.items[i].tally = (Tally){0};
    launch->may_split = false;
    if (storm->snowfall->method == EXPOSURE_HEIGHT_SPANS)
        return height_spans_mark(ctx, sites, launch);
    Scene lying = {0};
    Rays *rays = add_lying_snow(ctx, &storm->pack, &lying) ? rays_build(ctx, &lying) : NULL;
    Launch again = *launch;
    again.flight.lying_snow = rays;
    again.flight.top += storm->pack.law.depth;
    again.depth = storm->pack.depth;
    again.slope = storm->pack.slope;
    again.seed = ++launch->seed;
    bool ok = rays && launch_flakes(ctx, sites, &again);
    launch->flakes = again.flakes;
    launch->legs = again.legs;
    rays_free(rays);
    scene_free(&lying);
    return ok;
}

static bool blur_exposure(Context *ctx, Storm *storm, float width, int steps) {
    Pool pool = {ctx};
    Diffusion blur;
    bool ok = diffusion_create(&pool, &blur, storm->pack.sites, width, steps, NULL) &&
              diffusion_run(ctx, &blur, storm->exposure);
    pool_free(&pool);
    return ok;
}

// Turns the tallies into a smooth share of the snowfall.
static bool read_exposure(Context *ctx, Storm *storm) {
    const Sites *sites = storm->pack.sites;
    const Launch *launch = &storm->snowfall->launch;
    for (size_t i = 0; i < sites->list.count; i++) {
        const Site *site = &sites->list.items[i];
        storm->exposure[i] =
            tally_share(&site->tally, site->tally.supplied) * flight_catch(&launch->flight, site_gradient(site));
    }
    bool flakes = storm->snowfall->method == EXPOSURE_FLAKES;
    // Without flakes, diffusion alone stands for the flutter of the last leg of the fall.
    float width =
        flakes ? launch->patch : maxf(launch->patch, launch->flight.flutter * sqrtf(launch->flight.first_leg));
    return blur_exposure(ctx, storm, width, flakes ? BLUR_STEPS : 2 * BLUR_STEPS);
}

// Faint dunes and dimples, within 4% of the depth. Each wave is left out where sites are too far apart to show it.
static float unevenness_at(const Pack *pack, const Site *site) {
    static const struct {
        float length, height; // in depths
    } waves[] = {{13, 0.020f}, {5.5f, 0.024f}, {2.3f, 0.020f}, {1.1f, 0.016f}};
    float sum = 0, scale = maxf(pack->law.depth, 8 * pack->sites->unit);
    for (size_t w = 0; w < COUNT_OF(waves); w++) {
        float length = waves[w].length * scale, shown = smoothstep(1.2f, 2.5f, length / site_size(pack->sites, site));
        if (shown > 0)
            sum += shown * waves[w].height *
                   noise3(random_key(pack->pool.ctx->seed, 8 + w), scale3(site->position, 1 / length));
    }
    return 1 + 2 * pack->law.unevenness * sum;
}

static bool run_pass(Context *ctx, Storm *storm, float depth) {
    Pack *pack = &storm->pack;
    const Sites *sites = pack->sites;
    if (storm->snowfall->method == EXPOSURE_FLAKES &&
        !sky_buckets_share(ctx, sites, &storm->snowfall->launch.flight, storm->exposure))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < sites->list.count; i++)
        storm->fall[i] = depth * storm->exposure[i] * unevenness_at(pack, &sites->list.items[i]);
    for (size_t i = 0; i < sites->list.count; i++)
        storm->result->fallen += (double)storm->fall[i] * sites->list.items[i].area;
    if (!pack_blow(pack, storm->fall, storm->loose))
        return false;
    for (size_t i = 0; i < sites->list.count; i++) {
        float admitted = storm->fall[i] * pack->allowed[i];
        pack->lost += ((double)storm->fall[i] - admitted) * sites->list.items[i].area;
        storm->fall[i] = admitted;
    }
    return pack_receive(pack, storm->fall, storm->loose);
}

// What spills over edges lands and is tested in turn. The little that still finds no place blows away.
static bool stabilise(Storm *storm) {
    enum { MOST_ROUNDS = 4 };
    const double negligible = 2e-4; // of all that has fallen
    Pack *pack = &storm->pack;
    for (int round = 1;; round++) {
        if (!pack_stabilise(pack, storm->loose, &storm->visits))
            return false;
        double spilt = 0;
        for (size_t i = 0; i < pack->sites->list.count; i++)
            spilt += storm->loose[i];
        if (round == MOST_ROUNDS || spilt <= negligible * storm->result->fallen) {
            pack->lost += spilt;
            memset(storm->loose, 0, pack->sites->list.count * sizeof *storm->loose);
            return true;
        }
        if (!pack_receive(pack, storm->fall, storm->loose))
            return false;
    }
}

// How many times thicker than a dusting a site's snow counts as.
static float lying_cover(const Storm *storm, size_t i, float arrived) {
    const float thinnest_tongue = 0.1f;       // in depths
    const float gentle = 0.8f, steep = 0.55f; // cosines
    const float raggedness = 0.45f, ragged_below = 4;
    const Pack *pack = &storm->pack;
    const Site *site = &pack->sites->list.items[i];
    // A narrow ridge is a blanket however low it is; the last of a thick one's edge is not.
    float edge = sqrtf(saturate(pack->pillow[i] / maxf(pack->crest[i], 1e-9f)));
    float cover = edge * arrived * lerpf(pack->hold[i], 1, edge);
    // On a steep face, though, a thin tongue of snow is only grains.
    float thickness =
        pack->depth[i] * pack->cosine[i] / maxf(storm->snowfall->dusting, thinnest_tongue * pack->law.depth);
    cover = minf(cover, thickness / maxf(smoothstep(gentle, steep, pack->cosine[i]), 1e-3f));
    if (cover == 0 || cover > ragged_below)
        return cover;
    // A blanket's edge is ragged, as patches of grains merge or do not.
    float patch = maxf(3 * site_size(pack->sites, site), 0.5f * pack->law.depth);
    return cover * (1 + raggedness * noise3(random_key(pack->pool.ctx->seed, 4), scale3(site->position, 1 / patch)));
}

// Grains cling to slopes that shed a blanket, up to the steepest that has sites.
static float cover_at(const Storm *storm, size_t i) {
    const float most_clinging = 0.6f, fading_cosines = 0.25f, greatest = 4;
    const Pack *pack = &storm->pack;
    float arrived = pack->received[i] * pack->cosine[i] / storm->snowfall->dusting, steepest = pack->sites->steepest;
    float clinging =
        most_clinging * minf(arrived, 1) * smoothstep(steepest, steepest + fading_cosines, pack->cosine[i]);
    return minf(maxf(lying_cover(storm, i, arrived), pack->sites->list.items[i].kind == SITE_BRIDGE ? 0 : clinging),
                greatest);
}

static bool run_passes(Context *ctx, Storm *storm, const double *before) {
    Pack *pack = &storm->pack;
    Sites *sites = pack->sites;
    const Snowfall *snowfall = storm->snowfall;
    for (size_t i = 0; i < sites->list.count; i++) {
        pack->allowed[i] = mask_at(&snowfall->launch.mask, &sites->list.items[i]);
        pack->depth[i] = before ? (float)(before[i] / sites->list.items[i].area) : 0;
    }
    if ((before && !expose_again(ctx, storm)) || !read_exposure(ctx, storm) ||
        !context_progress(ctx, "rounding edges", 0.6) || !pack_shape(pack, storm->exposure) ||
        !diffusion_create(&pack->pool, &pack->blur, sites, snowfall->launch.patch, BLUR_STEPS / 2, NULL))
        return false;
    for (size_t i = 0; before && i < sites->list.count; i++) // areas have changed
        pack->received[i] = pack->depth[i] = (float)(before[i] / sites->list.items[i].area);
    for (int pass = 0, passes = snowfall->passes; pass < passes; pass++) {
        bool again = pass > 0 && !cluster_past_deadline(ctx);
        if (!context_progress(ctx, "piling snow", 0.75 + 0.2 * pass / passes) || (again && !expose_again(ctx, storm)) ||
            (pass > 0 && !read_exposure(ctx, storm)) || !run_pass(ctx, storm, pack->law.depth / (float)passes) ||
            (pass == passes - 1 && !pack_settle(pack)) || !stabilise(storm))
            return false;
    }
    return true;
}

// What the wind lays on narrow and steep places is shed, as falling snow is.
static bool rework(Context *ctx, Storm *storm, const Reworking *work) {
    Pack *pack = &storm->pack;
    const Sites *sites = pack->sites;
    for (size_t i = 0; i < sites->list.count; i++) {
        const Site *site = &sites->list.items[i];
        pack->allowed[i] = mask_at(&storm->snowfall->launch.mask, site);
        float before = (float)(work->before[i] / site->area); // some grains always stay in a surface's roughness
        pack->depth[i] = maxf(work->kept[i] * before, minf(before, work->caught[i] * storm->snowfall->dusting));
        storm->fall[i] = work->added[i] * pack->allowed[i];
        storm->exposure[i] = minf(
            tally_share(&site->tally, site->tally.supplied) * work->kept[i] + storm->fall[i] / pack->law.depth, 1.1f);
    }
    float patch = storm->snowfall->launch.patch;
    if (!blur_exposure(ctx, storm, patch, BLUR_STEPS / 2) || !context_progress(ctx, "rounding edges", 0.2) ||
        !pack_shape(pack, storm->exposure) ||
        !diffusion_create(&pack->pool, &pack->blur, sites, patch, BLUR_STEPS / 2, NULL))
        return false;
    for (size_t i = 0; i < sites->list.count; i++) {
        float shoulder = pack_kept(pack, i, pack->law.depth) / pack->law.depth;
        float room = maxf(BURIED_STEP * pack_room(pack, i) - pack->depth[i], 0);
        pack->received[i] = pack->depth[i] += minf(shoulder * storm->fall[i], room);
        storm->result->fallen += (double)pack->depth[i] * sites->list.items[i].area;
        storm->fall[i] = 0;
    }
    if (!context_progress(ctx, "piling snow", 0.7) || !stabilise(storm))
        return false;
    for (size_t i = 0; i < sites->list.count; i++) {
        float cut = work->relief[i] * square(pack->pillow[i]), depth = pack->depth[i];
        pack->depth[i] = maxf(depth + cut * depth / (depth + fabsf(cut) + 1e-9f), 0);
        pack->received[i] = pack->depth[i] / maxf(sqrtf(pack->pillow[i] * (2 - pack->pillow[i])), 0.2f);
    }
    return true;
}

static void hand_over(Context *ctx, Storm *storm) {
    const Pack *pack = &storm->pack;
    const Sites *sites = pack->sites;
    FallenSnow *result = storm->result;
    result->fallen += pack->blown_in;
    result->lost = pack->lost;
    result->stable = storm->visits > sites->list.count && !cluster_past_deadline(ctx);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < sites->list.count; i++) {
        result->volume[i] = (double)pack->depth[i] * sites->list.items[i].area;
        result->cover[i] = cover_at(storm, i);
        result->room[i] = pack_room(pack, i);
        result->slope[i] = pack->slope[i];
    }
}

// A snowfall, unless there is `work`.
static bool run_storm(Context *ctx, Snowfall *snowfall, Sites *sites, const double *before, const Reworking *work,
                      FallenSnow *result) {
    size_t count = sites->list.count;
    Storm storm = {snowfall, .result = result,
                   .visits = (size_t)snowfall->passes * (VISITS_PER_SITE * count + 1000000)};
    pack_create(ctx, &storm.pack, sites, &snowfall->launch.flight, &snowfall->law);
    storm.exposure = POOL_NEW(&storm.pack.pool, float, count);
    storm.fall = POOL_NEW(&storm.pack.pool, float, count);
    storm.loose = POOL_NEW(&storm.pack.pool, float, count);
    result->volume = NEW(ctx, double, count);
    result->cover = NEW(ctx, float, count);
    result->room = NEW(ctx, float, count);
    result->slope = NEW(ctx, Vec2, count);
    bool ok = !storm.pack.pool.failed && result->volume && result->cover && result->room && result->slope &&
              (work ? rework(ctx, &storm, work) : run_passes(ctx, &storm, before));
    if (ok)
        hand_over(ctx, &storm);
    pool_free(&storm.pack.pool);
    return ok;
}

bool fallen_snow_rework(Context *ctx, Snowfall *snowfall, Sites *sites, const Reworking *work, FallenSnow *result) {
    *result = (FallenSnow){0};
    return run_storm(ctx, snowfall, sites, NULL, work, result);
}

bool fallen_snow(Context *ctx, Snowfall *snowfall, Sites *sites, const double *before, FallenSnow *result) {
    *result = (FallenSnow){0};
    if (sites->list.count == 0) {
        before = NULL;
        if (!fallen_snow_lay_sites(ctx, snowfall, sites, &result->shortfall))
            return false;
    }
    return run_storm(ctx, snowfall, sites, before, NULL, result);
}

void fallen_snow_free(FallenSnow *result) {
    free(result->volume);
    free(result->cover);
    free(result->room);
    free(result->slope);
    *result = (FallenSnow){0};
}
