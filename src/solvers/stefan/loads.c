// Snow, glaze and frost that lie on the ice become part of it: the surface rises where they lay, by as much as their
// mass fills, and keeps their air as cloud.
#include "base/random.h"
#include "solvers/stefan/parts.h"

static const float RISE = 0.6f;       // cells in a round, under a typical load
static const double LEAST_LOAD = 0.1; // voxels; the surface cannot rise by less, which so joins the film
static const float MOST_AIR = 0.3f;   // the share of cloud that is as white as snow

// The mean by mass, which favours the deep ones.
float icework_load_depth(const Icework *ice, const Burdens *loads) {
    double sum = 0, mass = 0;
    for (size_t k = 0; k < loads->count; k++) {
        const Burden *load = &loads->items[k];
        double depth = load->matter.water / (ice->density * fmax(load->area, 1e-12));
        sum += load->matter.water * depth, mass += load->matter.water;
    }
    return mass > 0 ? minf((float)(sum / mass), ice->thickness) : 0;
}

// Moves each load onto the surface, and spreads its mass over its own width in the first of `work`.
static void spread_loads(Stefan *s, Burdens *loads) {
    const Icework *ice = s->ice;
    const Voxels *grid = &ice->grid;
    for (size_t k = 0; k < loads->count; k++) {
        Burden *load = &loads->items[k];
        Vec3 place = voxels_from_world(grid, load->position), normal = voxels_slope_at(grid, ice->level, place, 1);
        normal = length3(normal) > 0.1f ? unit3(normal) : vec3(0, 0, 1);
        place = along3(place, normal, -clampf(voxels_sample(grid, ice->level, place), -2, 2));
        load->position = voxels_to_world(grid, place);
        float width = 1.5f + 1.5f * sqrtf(load->area) / grid->spacing;
        int points = (int)minf(2 * square(width), 2000);
        for (int p = 0; p < points; p++) {
            Vec3 way = direction_about(normal, 1, GOLDEN_FRACTION * (float)p);
            Octet at = voxels_inner_octet(
                grid, along3(place, way, 0.7f * width * powf(((float)p + 0.5f) / (float)points, 0.6f)));
            for (int c = 0; c < 8; c++)
                s->work[0][octet_cell(grid, at, c)] += octet_weight(at, c) * (float)load->matter.water / (float)points;
        }
    }
}

static bool raise_surface(Context *ctx, Stefan *s, Burdens *loads, double voxels, float air) {
    const Voxels *grid = &s->ice->grid;
    if (!surface_find_band(ctx, s))
        return false;
    spread_loads(s, loads);
    double sum = 0, squares = 0;
    for (size_t b = 0; b < s->band.count; b++) {
        size_t i = s->band.items[b];
        bool has_room = voxels_hold(grid, voxels_place(grid, i), ICE_MARGIN - 1);
        float load = s->shifts.items[b] = has_room ? voxels_sample(grid, s->work[0], surface_foot(s, i)) : 0;
        sum += load, squares += square(load);
    }
    for (size_t b = 0; b < s->band.count; b++)
        s->shifts.items[b] =
            squares > 0 ? -minf(RISE * (float)(s->shifts.items[b] * sum / squares), FARTHEST_SHIFT) : 0;
    for (size_t i = 0, count = voxels_count(grid); i < count; i++)
        s->work[0][i] = 0;
    surface_shift(ctx, s, squares > 0 ? surface_fit_shifts(ctx, s, voxels, 1.25f) : 0, &air);
    surface_redistance(ctx, s, 2);
    stefan_settle_books(ctx, s, 0);
    return context_running(ctx);
}

bool stefan_take_loads(Context *ctx, Stefan *s, Burdens *loads) {
    Icework *ice = s->ice;
    Matter all = {0}, film = ice->film;
    for (size_t k = 0; k < loads->count; k++)
        all = matter_sum(all, loads->items[k].matter);
    ice->film.water += all.water, ice->film.enthalpy += all.enthalpy;
    if (!(all.water > LEAST_LOAD * ice->density * icework_cell_volume(ice)))
        return true;
    s->sums = icework_sums(ice);
    float air = clampf((float)(1 - all.water / (ICE_DENSITY * all.volume)), 0, MOST_AIR);
    int rounds = 3 + (int)(2 * icework_load_depth(ice, loads) / ice->grid.spacing / RISE);
    for (int round = 0; round < rounds && ice->film.water - film.water > 1e-4 * all.water; round++) {
        double voxels = (ice->film.water - film.water) / (ice->density * icework_cell_volume(ice));
        if (!raise_surface(ctx, s, loads, 0.998 * voxels, air))
            return false;
    }
    // The new ice is at 0 C, so the body shares what cold or wetness the loads had.
    double filled = (s->sums.solid + s->sums.liquid) / icework_cell_volume(ice);
    double heat = filled > 1 ? (ice->film.enthalpy - film.enthalpy) / filled : 0;
    for (size_t i = 0, count = voxels_count(&ice->grid); i < count; i++)
        ice->heat[i] += fmax(heat, -icework_latent(ice)) * level_fill(ice->level[i]);
    stefan_settle_books(ctx, s, 0);
    return true;
}
