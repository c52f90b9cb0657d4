// The flow as the grid sees it: its thickness and speed, their peaks, and the snow that it takes up and leaves.
#include "solvers/avalanche/parts.h"

static uint32_t cell_in(const Relief *relief, int column, int row) {
    if (column < 0 || row < 0 || column >= relief->width || row >= relief->height)
        return NO_INDEX;
    uint32_t cell = (uint32_t)row * (uint32_t)relief->width + (uint32_t)column;
    return isnan(relief->ground[cell]) ? NO_INDEX : cell;
}

// Off the relief, the ground goes on as it does beside that.
void nodes_survey(const Descent *d, size_t index) {
    const Relief *relief = &d->avalanche->relief;
    Node *node = &d->nodes[index];
    int column = (int)(index % d->pitch) - NODE_MARGIN, row = (int)(index / d->pitch) - NODE_MARGIN;
    uint32_t source = node->cell = cell_in(relief, column, row);
    for (int k = 0; k < 9 && source == NO_INDEX; k++)
        source = cell_in(relief, column + k % 3 - 1, row + k / 3 - 1);
    if (source == NO_INDEX) {
        node->ground = (Quad){0, 0, 0, 1};
        return;
    }
    Vec2 rise = relief_gradient(relief, source);
    Vec2 offset = sub2(relief_to_world(relief, vec2((float)column, (float)row)), plan(relief_point(relief, source)));
    node->ground = (Quad){rise.x, rise.y, relief->ground[source] + dot2(rise, offset), 1 / sqrtf(1 + dot2(rise, rise))};
}

static void scatter(Descent *d) {
    const Avalanche *a = d->avalanche;
    uint32_t *touched = d->touched.items;
    size_t count = 0, pitch = d->pitch;
    for (size_t i = 0; i < a->parcels.count; i++) {
        const Parcel *p = &a->parcels.items[i];
        Footing at = d->footings.items[i] = footing_of(d->rules, p->position);
        Quad load = quad(p->velocity, 1) * (float)p->mass, lower = load * at.y, upper = load - lower;
        const Quad shares[4] = {upper - upper * at.x, upper * at.x, lower - lower * at.x, lower * at.x};
        for (size_t k = 0; k < 4; k++) {
            size_t index = at.node + (k & 1) + (k >> 1) * pitch;
            Node *node = &d->nodes[index];
            if (node->mass == 0)
                touched[count++] = (uint32_t)index, node->mass = 1;
            node->flow += shares[k];
        }
    }
    d->touched.count = count;
}

bool nodes_sum(Context *ctx, Descent *d) {
    Avalanche *a = d->avalanche;
    for (size_t t = 0; t < d->touched.count; t++) {
        Node *node = &d->nodes[d->touched.items[t]];
        node->flow = (Quad){0}, node->mass = 0;
    }
    if (!ARRAY_RESERVE(ctx, &d->footings, a->parcels.count + 1) ||
        !ARRAY_RESERVE(ctx, &d->touched, 4 * a->parcels.count + 1))
        return false;
    scatter(d);
    d->fastest = d->thickest = 0;
    for (size_t t = 0; t < d->touched.count; t++) {
        Node *node = &d->nodes[d->touched.items[t]];
        if (node->ground[3] == 0)
            nodes_survey(d, d->touched.items[t]);
        node->mass = maxf(node->flow[3], 1e-20f);
        node->flow /= node->mass;
        float thickness = node->flow[3] = thickness_of(d->rules, node->mass, node->ground[3]);
        float speed = length3(quad_xyz(node->flow));
        d->fastest = maxf(d->fastest, speed), d->thickest = maxf(d->thickest, thickness);
        if (node->cell != NO_INDEX && a->peak_thickness)
            note_peaks(d->rules, thickness, speed, a->peak_thickness + node->cell, a->peak_speed + node->cell);
    }
    return true;
}

static bool trade(Context *ctx, Descent *d, Node *node, float seconds, DescentAccount *account) {
    Avalanche *a = d->avalanche;
    float area = relief_cell_area(&a->relief) / node->ground[3], speed = length3(quad_xyz(node->flow));
    double taken =
        a->erodible && a->points.count < a->most_parcels
            ? fmin(mass_eroded(d->rules, node->flow[3], node->mass, area, speed, seconds), a->erodible[node->cell])
            : 0;
    double left =
        d->setup.forest ? mass_held_by_forest(d->setup.forest[node->cell], node->mass, area, speed, seconds) : 0;
    if (taken + left == 0)
        return true;
    node->push[2] = (float)((taken - left) / node->mass), d->trades = true;
    a->stranded[node->cell] += left, account->held_by_forest += left;
    if (taken == 0)
        return true;
    a->erodible[node->cell] -= taken;
    return ARRAY_PUSH(ctx, &account->eroded, (Load){node->cell, taken});
}

bool nodes_trade(Context *ctx, Descent *d, float seconds, DescentAccount *account) {
    bool may_trade = d->avalanche->erodible || d->setup.forest;
    d->trades = false;
    for (size_t t = 0; t < d->touched.count; t++) {
        Node *node = &d->nodes[d->touched.items[t]];
        float across = node[1].flow[3] - node[-1].flow[3], down = node[d->pitch].flow[3] - (node - d->pitch)->flow[3];
        Vec4 push = push_at(d->rules, across, down, node->flow[3]);
        node->push = (Quad){push.x, push.y, push.z, push.w};
        if (may_trade && node->cell != NO_INDEX && !trade(ctx, d, node, seconds, account))
            return false;
    }
    return true;
}

void nodes_brake(Context *ctx, Descent *d, float seconds) {
    Avalanche *a = d->avalanche;
    PARALLEL_FOR_MANY(ctx, 1024, a->parcels.count)
    for (size_t i = 0; i < a->parcels.count; i++) {
        Parcel *p = &a->parcels.items[i];
        Footing at = d->footings.items[i];
        Quad push = node_blend(&d->nodes[at.node].push, d->pitch, at);
        float thickness = maxf(node_blend(&d->nodes[at.node].flow, d->pitch, at)[3], 0.5f * a->spacing);
        p->mass += p->mass * push[2];
        p->velocity =
            scale3(p->velocity, 1 / (1 + maxf(push[2], 0) + seconds * push[3] * length3(p->velocity) / thickness));
    }
}
