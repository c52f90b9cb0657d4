// The avalanche's store.
#include "solvers/avalanche/avalanche.h"

bool avalanche_open(Context *ctx, Avalanche *avalanche) {
    size_t cells = relief_cells(&avalanche->relief);
    if (!avalanche->stranded) {
        avalanche->peak_thickness = NEW(ctx, float, cells), avalanche->peak_speed = NEW(ctx, float, cells);
        avalanche->stranded = NEW(ctx, double, cells);
    }
    return context_running(ctx);
}

void avalanche_free(Avalanche *avalanche) {
    relief_free(&avalanche->relief);
    ARRAY_FREE(&avalanche->parcels);
    ARRAY_FREE(&avalanche->points);
    free(avalanche->peak_thickness);
    free(avalanche->peak_speed);
    free(avalanche->stranded);
    free(avalanche->erodible);
    *avalanche = (Avalanche){0};
}

double avalanche_mass(const Avalanche *avalanche) {
    double mass = 0;
    for (size_t i = 0; i < avalanche->parcels.count; i++)
        mass += avalanche->parcels.items[i].mass;
    for (size_t c = 0; avalanche->stranded && c < relief_cells(&avalanche->relief); c++)
        mass += avalanche->stranded[c];
    return mass;
}

double avalanche_energy(const Avalanche *avalanche) {
    double twice = 0;
    for (const Parcel *p = avalanche->parcels.items; p < avalanche->parcels.items + avalanche->parcels.count; p++)
        twice += p->mass * dot3(p->velocity, p->velocity);
    return twice / 2;
}

void avalanche_outline(const Avalanche *avalanche, Vec3 start, Vec3 points[SLIDE_OUTLINE]) {
    Vec2 ways[SLIDE_OUTLINE];
    for (int k = 0; k < SLIDE_OUTLINE; k++)
        points[k] = start,
        ways[k] = vec2(cosf(2 * PI_F * (float)k / SLIDE_OUTLINE), sinf(2 * PI_F * (float)k / SLIDE_OUTLINE));
    for (size_t c = 0; c < relief_cells(&avalanche->relief); c++)
        for (int k = 0; avalanche->peak_thickness[c] > 0.1f * avalanche->scale && k < SLIDE_OUTLINE; k++) {
            Vec3 point = relief_point(&avalanche->relief, c);
            points[k] = dot2(plan(sub3(point, points[k])), ways[k]) > 0 ? point : points[k];
        }
}

size_t relief_share_out(const Relief *relief, Vec2 point, double mass, Load *loads) {
    Vec2 at = relief_from_world(relief, point), low = vec2(floorf(at.x), floorf(at.y)), t = sub2(at, low);
    size_t count = 0;
    double sum = 0;
    for (int k = 0; k < 4; k++) {
        uint32_t cell = relief_cell_at(relief, relief_to_world(relief, add2(low, vec2((float)(k & 1), k & 2 ? 1 : 0))));
        double weight = (k & 1 ? t.x : 1 - t.x) * (k & 2 ? t.y : 1 - t.y);
        if (cell != NO_INDEX && weight > 0)
            loads[count++] = (Load){cell, weight}, sum += weight;
    }
    for (size_t k = 0; k < count; k++)
        loads[k].mass *= mass / sum;
    return count;
}

void avalanche_spread(const Avalanche *avalanche, double *mass) {
    for (size_t c = 0; c < relief_cells(&avalanche->relief); c++)
        mass[c] += avalanche->stranded[c];
    for (const Parcel *p = avalanche->parcels.items; p < avalanche->parcels.items + avalanche->parcels.count; p++) {
        Load loads[4];
        for (size_t k = relief_share_out(&avalanche->relief, plan(p->position), p->mass, loads); k-- > 0;)
            mass[loads[k].cell] += loads[k].mass;
    }
}
