// Measures of the churn, and its layer of sand or mud.
#include "world/churn/churn.h"

void churn_free(Churn *churn) {
    ARRAY_FREE(&churn->spread.floors);
    ARRAY_FREE(&churn->movers);
    plots_free(&churn->plots);
    litter_free(&churn->litter);
    clods_free(&churn->clods);
    *churn = (Churn){0};
}

Matter churn_total(const Churn *churn) {
    Matter total = matter_scaled(churn->unit, spread_volume(&churn->spread) + plots_gain(&churn->plots) +
                                                  litter_volume(&churn->litter));
    double mass, heat;
    clods_weigh(&churn->clods, &mass, &heat);
    return mass > 0 ? matter_sum(total, (Matter){mass, heat, .volume = mass / churn->clods.density}) : total;
}

Box churn_bounds(const Churn *churn) {
    const Plots *plots = &churn->plots;
    Box bounds = churn->region;
    for (size_t p = 0; p < plots->list.count; p++)
        if (plots->list.items[p].is_changed && plots->list.items[p].low < plots->list.items[p].high)
            bounds = box_with(box_with(bounds, at_height(post_centre(plots, p * PLOT_POSTS), plots->list.items[p].low)),
                              at_height(post_centre(plots, (p + 1) * PLOT_POSTS - 1), plots->list.items[p].high));
    return bounds;
}

static Vec2 spread_point(const Spread *spread, float x, float y) {
    return vec2(lerpf(spread->low.x, spread->high.x, x / (SPREAD_SIDE - 1)),
                lerpf(spread->low.y, spread->high.y, y / (SPREAD_SIDE - 1)));
}

bool spread_lay(Context *ctx, const Rays *scenery, Box bounds, float depth, Spread *spread) {
    *spread = (Spread){plan(bounds.low), plan(bounds.high), depth};
    for (int k = 0; k < SPREAD_SIDE * SPREAD_SIDE; k++) {
        int x = k % SPREAD_SIDE, y = k / SPREAD_SIDE;
        Vec2 at = spread_point(spread, clampf((float)x, 0.01f, SPREAD_SIDE - 1.01f),
                               clampf((float)y, 0.01f, SPREAD_SIDE - 1.01f));
        Hit hit;
        float rise =
            rays_hit(scenery, at_height(at, bounds.low.z - 1), vec3(0, 0, 1), INFINITY, &hit) ? hit.distance - 1 : 0;
        if (!ARRAY_PUSH(ctx, &spread->floors, bounds.low.z + rise))
            return false;
    }
    return true;
}

static void add_quad(Mesh *mesh, size_t *next, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    uint32_t *first = mesh->triangles[(*next)++], *second = mesh->triangles[(*next)++];
    first[0] = second[0] = a, first[1] = b, first[2] = second[1] = c, second[2] = d;
}

bool spread_mesh(Context *ctx, const Spread *spread, Mesh *mesh) {
    enum { LAST = SPREAD_SIDE - 1, UNDER = SPREAD_SIDE * SPREAD_SIDE };
    size_t next = 0;
    if (!mesh_create(ctx, mesh, "sastrugi_layer", (size_t)2 * UNDER, (size_t)4 * LAST * (LAST + 2), 0))
        return false;
    for (uint32_t v = 0; v < UNDER; v++) {
        uint32_t x = v % SPREAD_SIDE, y = v / SPREAD_SIDE, up = v + SPREAD_SIDE;
        mesh->positions[UNDER + v] = at_height(spread_point(spread, (float)x, (float)y), spread->floors.items[v]);
        mesh->positions[v] = raised(mesh->positions[UNDER + v], spread->depth);
        if (x < LAST && y < LAST)
            add_quad(mesh, &next, v, v + 1, up + 1, up),
                add_quad(mesh, &next, UNDER + v, UNDER + up, UNDER + up + 1, UNDER + v + 1);
        if (x < LAST && y % LAST == 0)
            y ? add_quad(mesh, &next, v, v + 1, UNDER + v + 1, UNDER + v)
              : add_quad(mesh, &next, v + 1, v, UNDER + v, UNDER + v + 1);
        if (y < LAST && x % LAST == 0)
            x ? add_quad(mesh, &next, up, v, UNDER + v, UNDER + up)
              : add_quad(mesh, &next, v, up, UNDER + up, UNDER + v);
    }
    return mesh_compute_normals(ctx, mesh);
}
