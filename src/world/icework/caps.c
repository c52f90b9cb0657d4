// Snow that lies on a body of ice. It stays on its sites and shields the ice, until that has gone from under it.
#include "base/random.h"
#include "world/icework/icework.h"

static const float UNDERCUT = 1.5f;   // cells from the ice at which snow loses its hold
static const float SHIELDING = 0.02f; // m of snow that pass no heat
static const float STEEPEST_FACE = 2; // the rise of a cap's depth over the way from where it has gone
enum { SPRAYS = 24 };                 // the parts in which a site's snow falls

bool world_ice_stands_for(const World *world, size_t instance) {
    for (size_t k = 0; world->icework && k < world->icework->consumed.count; k++)
        if (world->icework->consumed.items[k] == instance)
            return true;
    return false;
}

bool *world_icy_instances(Context *ctx, const World *world) {
    const Indices *consumed = &world->icework->consumed;
    bool *icy = NEW(ctx, bool, world->model.scene.instances.count);
    for (size_t k = 0; icy && k < consumed->count; k++)
        icy[consumed->items[k]] = true;
    return icy;
}

static bool is_undercut(const Icework *ice, const Site *site) {
    return voxels_sample(&ice->grid, ice->level, voxels_from_world(&ice->grid, site->position)) > UNDERCUT;
}

bool world_site_is_cap(const World *world, size_t site) {
    const Icework *ice = world->icework;
    const Site *at = &world->coat.sites.list.items[site];
    size_t under = voxels_nearest(&ice->grid, along3(voxels_from_world(&ice->grid, at->position), at->normal, -1.2f));
    return level_fill(ice->level[under]) - icework_solid(ice, under) < 0.5f;
}

float world_cap_shelter(const World *world, const bool *icy, Vec3 point) {
    const Coat *coat = &world->coat;
    uint32_t site = coat->loose ? sites_locate(&coat->sites, point, UNDERCUT * world->icework->grid.spacing) : NO_INDEX;
    return site != NO_INDEX && icy[coat->sites.list.items[site].anchor.instance]
               ? smoothstep(0, SHIELDING, coat_depth(coat, site))
               : 0;
}

// It scatters more the farther it falls, and lies equally deep wherever it lands. What finds no room leaves the world.
static void let_fall(World *world, const bool *icy, const Rays *scenery, size_t from, double part) {
    Coat *coat = &world->coat;
    Matter snow = matter_scaled(coat->loose[from], part);
    const Site *site = &coat->sites.list.items[from];
    float width = 0.5f * coat_depth(coat, from) + 0.12f * maxf(site->position.z - world->icework->floor, 0);
    uint32_t targets[SPRAYS], count = 0;
    double area = 0;
    for (uint64_t k = 0; k < SPRAYS; k++) {
        Vec2 aside = scale2(random_normal_pair(site_key(&coat->sites, site, 0), k), width);
        Vec3 top = add3(site->position, at_height(aside, 0));
        Hit hit;
        uint32_t to = rays_hit(scenery, top, vec3(0, 0, -1), INFINITY, &hit)
                          ? sites_locate(&coat->sites, raised(top, -hit.distance), world->icework->grid.spacing)
                          : NO_INDEX;
        if (to != NO_INDEX && !icy[coat->sites.list.items[to].anchor.instance])
            targets[count++] = to, area += coat->sites.list.items[to].area;
    }
    for (uint32_t k = 0; k < count; k++) {
        double share = coat->sites.list.items[targets[k]].area / fmax(area, site->area);
        coat->loose[targets[k]] = matter_sum(coat->loose[targets[k]], matter_scaled(snow, share));
        coat->cover[targets[k]] = maxf(coat->cover[targets[k]], smoothstep(0, SHIELDING, coat_depth(coat, targets[k])));
    }
    world->ledger.out = matter_sum(world->ledger.out, matter_scaled(snow, fmax(1 - area / site->area, 0)));
    coat->loose[from] = matter_scaled(coat->loose[from], 1 - part), coat->cover[from] *= part < 1;
}

void world_heat_snow(World *world, double joules) {
    Coat *coat = &world->coat;
    const Icework *ice = world->icework;
    for (size_t i = 0; coat->loose && joules > 0 && i < coat->sites.list.count; i++) {
        const Site *site = &coat->sites.list.items[i];
        float depth = coat_depth(coat, i);
        Vec3 top = along3(raised(site->position, depth), site->normal, 0.5f * ice->grid.spacing);
        Vec3 offset = sub3(ice->heater, top);
        if (!(coat->loose[i].enthalpy < 0) || rays_blocked(world->rays, top, offset, 1))
            continue;
        float facing = maxf(dot3(unit3(offset), site->normal), 0), distance = maxf(length3(offset), ice->heater_radius);
        double heat = joules * facing * site->area / site->normal.z / (4 * PI * square(distance));
        heat = fmin(heat, -coat->loose[i].enthalpy);
        coat->loose[i].enthalpy += heat;
        ledger_add_heat(&world->ledger, heat);
    }
}

// The most that can stand beside its neighbours.
static float standing_depth(const World *world, uint32_t i) {
    const Sites *sites = &world->coat.sites;
    float most = is_undercut(world->icework, &sites->list.items[i]) ? 0 : INFINITY;
    FOR_LINKS (sites, l, i) {
        uint32_t other = sites->links[l].to;
        if (other != NO_INDEX)
            most = minf(most, coat_depth(&world->coat, other) +
                                  STEEPEST_FACE *
                                      length3(sub3(sites->list.items[other].position, sites->list.items[i].position)));
    }
    return most;
}

void world_undercut_caps(World *world, const bool *icy, const Rays *scenery) {
    const Coat *coat = &world->coat;
    for (bool falls = coat->loose != NULL; falls;) {
        falls = false;
        for (uint32_t i = 0; i < coat->sites.list.count; i++) {
            if (!icy[coat->sites.list.items[i].anchor.instance] || !(coat_depth(coat, i) > 0))
                continue;
            float kept = standing_depth(world, i) / coat_depth(coat, i);
            if (kept < 0.9f)
                let_fall(world, icy, scenery, i, 1 - kept), falls = true;
        }
    }
}
