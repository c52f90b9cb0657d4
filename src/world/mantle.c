// Moving snow between the cells of a relief and the stores in which it lies.
#include "world/mantle.h"

#include <string.h>

typedef struct MantleLink {
    uint32_t site, next;
} MantleLink;

static Field *field_of(const Mantle *m) {
    return m->relief->fineness ? &m->world->fields.items[0] : NULL;
}

// A site belongs to the cells whose centres it covers, or else to the one that it lies in.
static bool link_site(Context *ctx, Mantle *m, uint32_t index) {
    const Sites *sites = &m->world->coat.sites;
    const Site *site = &sites->list.items[index];
    const Relief *relief = m->relief;
    float cell = relief->across.x, half = 0.5f * site_size(sites, site) / cell;
    Vec2 at = relief_from_world(relief, half > 0.5f ? cell_centre(sites, site->cell) : plan(site->position));
    half = maxf(half, 0.5f);
    for (int y = (int)ceilf(at.y - half); isinf(site->headroom) && (float)y < at.y + half; y++)
        for (int x = (int)ceilf(at.x - half); (float)x < at.x + half; x++) {
            uint32_t c = relief_cell_at(relief, relief_to_world(relief, vec2((float)x, (float)y)));
            if (c == NO_INDEX)
                continue;
            if (!ARRAY_PUSH(ctx, &m->links, (MantleLink){index, m->first[c]}))
                return false;
            m->first[c] = (uint32_t)m->links.count - 1, m->sharers[index]++;
        }
    return true;
}

bool mantle_open(Context *ctx, World *world, const Relief *relief, Mantle *m) {
    *m = (Mantle){world, relief};
    if (relief->fineness || !world->coat.loose)
        return true;
    m->first = NEW(ctx, uint32_t, relief_cells(relief)), m->sharers = NEW(ctx, uint32_t, world->coat.sites.list.count);
    bool ok = m->first && m->sharers;
    if (ok)
        memset(m->first, 0xff, relief_cells(relief) * sizeof *m->first);
    for (uint32_t i = 0; ok && i < world->coat.sites.list.count; i++)
        ok = link_site(ctx, m, i);
    return ok;
}

void mantle_close(Mantle *m) {
    free(m->first);
    free(m->sharers);
    ARRAY_FREE(&m->links);
}

#define FOR_LINKS_OF(m, cell, l) /* NOLINT(bugprone-macro-parentheses) */                                              \
    for (uint32_t l = (m)->first ? (m)->first[cell] : NO_INDEX; (l) < (m)->links.count; (l) = (m)->links.items[l].next)

Matter mantle_at(const Mantle *m, uint32_t cell) {
    const Field *field = field_of(m);
    Matter sum = {0};
    if (field && field->loose)
        sum = matter_scaled(field->loose[relief_coarse_cell(m->relief, cell)],
                            1.0 / m->relief->fineness / m->relief->fineness);
    FOR_LINKS_OF (m, cell, l) {
        uint32_t site = m->links.items[l].site;
        sum = matter_sum(sum, matter_scaled(m->world->coat.loose[site], 1.0 / m->sharers[site]));
    }
    return sum;
}

// Ground shows through as the last of the snow goes. `depth` is the volume below which it does.
static Matter take_share(Matter *loose, float *cover, double share, double thin) {
    Matter taken = matter_scaled(*loose, fmin(share, 1));
    float before = saturate((float)(loose->volume / thin));
    *loose = matter_scaled(*loose, 1 - fmin(share, 1));
    float after = saturate((float)(loose->volume / thin));
    *cover = after < before ? minf(*cover, 1) * after / before : *cover;
    return taken;
}

Matter mantle_take(const Mantle *m, uint32_t cell, double kilograms) {
    Field *field = field_of(m);
    Coat *coat = &m->world->coat;
    Matter taken = {0};
    size_t own = field ? relief_coarse_cell(m->relief, cell) : 0;
    if (field && field->loose && field->loose[own].water > 0)
        return take_share(&field->loose[own], &field->cover[own], kilograms / field->loose[own].water,
                          0.4 * field->typical_depth * field->area + 1e-12);
    double all = 0;
    FOR_LINKS_OF (m, cell, l)
        all += coat->loose[m->links.items[l].site].water;
    FOR_LINKS_OF (m, cell, l) {
        uint32_t site = m->links.items[l].site;
        double thin = 0.05 * coat->typical_depth * coat->sites.list.items[site].area + 1e-12;
        taken = all > 0 ? matter_sum(taken, take_share(&coat->loose[site], &coat->cover[site], kilograms / all, thin))
                        : taken;
    }
    return taken;
}

// False where no snow can lie.
static bool put(const Mantle *m, uint32_t cell, Matter snow) {
    const float hiding = 0.15f; // the depth of debris that hides the ground, m
    Field *field = field_of(m);
    Coat *coat = &m->world->coat;
    if (field && field->loose && field->cover) {
        size_t own = relief_coarse_cell(m->relief, cell);
        field->loose[own] = matter_sum(field->loose[own], snow);
        field->cover[own] =
            maxf(field->cover[own], minf(field->cover[own] + (float)(snow.volume / field->area) / hiding, 1));
        return true;
    }
    double area = 0;
    FOR_LINKS_OF (m, cell, l)
        area += coat->sites.list.items[m->links.items[l].site].area;
    if (!(area > 0))
        return false;
    FOR_LINKS_OF (m, cell, l) {
        uint32_t site = m->links.items[l].site;
        coat->loose[site] =
            matter_sum(coat->loose[site], matter_scaled(snow, coat->sites.list.items[site].area / area));
        coat->cover[site] =
            maxf(coat->cover[site], saturate(coat_depth(coat, site) / (0.05f * coat->typical_depth + 1e-6f)));
    }
    return true;
}

// Returns the kilograms that are not over the relief.
static double drop_cloud(const PowderCloud *cloud, const Relief *relief, double *mass) {
    double gone = 0;
    for (int y = cloud->low[1]; y < cloud->high[1]; y++)
        for (int x = cloud->low[0]; x < cloud->high[0]; x++) {
            double column = 0;
            for (int z = 0; z < cloud->size[2]; z++)
                column += (double)cloud->snow[cloud_index(cloud, x, y, z)] * cloud->cell * cloud->cell * cloud->cell;
            Load loads[4];
            size_t count = column > 0
                               ? relief_share_out(relief, cloud_to_world(cloud, vec2((float)x + 0.5f, (float)y + 0.5f)),
                                                  column, loads)
                               : 0;
            for (size_t k = 0; k < count; k++)
                mass[loads[k].cell] += loads[k].mass;
            gone += count ? 0 : column;
        }
    return gone;
}

bool snowslide_return(Context *ctx, World *world) {
    Snowslide *slide = &world->slide;
    const Relief *relief = &slide->flow.relief;
    if (!snowslide_exists(slide) || !(relief->fineness || world->coat.loose))
        return true;
    Mantle mantle;
    bool ok = mantle_open(ctx, world, relief, &mantle);
    Field *field = field_of(&mantle);
    if (field && !field->loose) {
        size_t cells = grid_cells(&field->terrain->grid);
        field->loose = NEW(ctx, Matter, cells), field->cover = NEW(ctx, float, cells),
        field->typical_depth = slide->flow.scale;
    }
    double *mass = NEW(ctx, double, relief_cells(relief));
    Matter total = snowslide_total(slide), each = matter_scaled(total, total.water > 0 ? 1 / total.water : 0);
    if ((ok = ok && context_running(ctx))) {
        double gone = drop_cloud(&slide->cloud, relief, mass);
        avalanche_spread(&slide->flow, mass);
        for (uint32_t c = 0; c < relief_cells(relief); c++)
            gone += mass[c] > 0 && !put(&mantle, c, matter_scaled(each, mass[c])) ? mass[c] : 0;
        world->ledger.out = matter_sum(world->ledger.out, total.water > 0 ? matter_scaled(each, gone) : total);
        snowslide_free(slide);
    }
    free(mass);
    mantle_close(&mantle);
    return ok;
}
