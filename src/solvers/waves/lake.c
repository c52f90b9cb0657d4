// The lake's storage, and reading it.
#include "solvers/waves/lake.h"

#include "compute/records.h"

bool lake_create(Context *ctx, Vec2 low, Vec2 high, float cell, Lake *lake) {
    Vec2 across = scale2(sub2(high, low), 1 / cell);
    *lake = (Lake){(int32_t)maxf(ceilf(across.x - 0.01f), 1) + 2 * LAKE_RING,
                   (int32_t)maxf(ceilf(across.y - 0.01f), 1) + 2 * LAKE_RING,
                   sub2(low, vec2(LAKE_RING * cell, LAKE_RING * cell)), cell, .sea_floor = NAN};
    size_t cells = lake_cells(lake);
    float **planes[] = {&lake->bed,         &lake->ground,      &lake->sills[0],   &lake->sills[1],
                        &lake->level,       &lake->keel,        &lake->peak_depth, &lake->peak_speed,
                        &lake->velocity[0], &lake->velocity[1], &lake->foam};
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        *planes[p] = NEW(ctx, float, cells);
    lake->voids = NEW(ctx, bool, cells);
    lake->depth = NEW(ctx, double, cells), lake->pending = NEW(ctx, double, cells);
    for (size_t c = 0; lake->keel && c < cells; c++)
        lake->keel[c] = FULL_SILL;
    return context_running(ctx);
}

void lake_free(Lake *lake) {
    void *planes[] = {lake->bed,         lake->ground,      lake->sills[0], lake->sills[1],   lake->voids,
                      lake->depth,       lake->pending,     lake->level,    lake->keel,       lake->foam,
                      lake->velocity[0], lake->velocity[1], lake->memory,   lake->peak_depth, lake->peak_speed};
    for (size_t p = 0; p < COUNT_OF(planes); p++)
        free(planes[p]);
    *lake = (Lake){0};
}

static void add_depths(const void *user, void *sum) {
    const Lake *lake = user;
    const Share held = share_held(lake->share, lake_cells(lake));
    double depth = *(double *)sum;
    for (size_t c = held.first; c < held.first + held.count; c++)
        depth += lake->depth[c] + lake->pending[c];
    *(double *)sum = depth;
}

double lake_volume(const Lake *lake) {
    double sum = 0;
    if (lake->share.is_divided)
        return lake->volume;
    add_depths(lake, &sum);
    return sum * lake->cell * lake->cell;
}

bool lake_add_up(Context *ctx, Lake *lake) {
    double sum = 0;
    bool ok = !lake->share.is_divided || records_relay(ctx, true, add_depths, lake, &sum, sizeof sum);
    lake->volume = sum * lake->cell * lake->cell;
    return ok;
}

float lake_sample(const Lake *lake, const float *plane, Vec2 point) {
    Vec2 at = scale2(sub2(point, lake->corner), 1 / lake->cell);
    float x = clampf(at.x - 0.5f, LAKE_RING, (float)(lake->columns - LAKE_RING - 1));
    float y = clampf(at.y - 0.5f, LAKE_RING, (float)(lake->rows - LAKE_RING - 1));
    const float *below = plane + (size_t)y * (size_t)lake->columns + (size_t)x, *above = below + lake->columns;
    x -= floorf(x), y -= floorf(y);
    return lerpf(lerpf(below[0], below[1], x), lerpf(above[0], above[1], x), y);
}

Disc lake_disc(const Lake *lake, Vec2 centre, float radius) {
    Disc disc = {centre, maxf(radius, 0.71f * lake->cell)};
    Vec2 at = scale2(sub2(centre, lake->corner), 1 / lake->cell);
    for (int axis = 0; axis < 2; axis++) {
        float middle = axis ? at.y : at.x, end = (float)((axis ? lake->rows : lake->columns) - LAKE_RING);
        disc.low[axis] = disc.at[axis] = (int)clampf(middle - disc.radius / lake->cell, LAKE_RING, end);
        disc.high[axis] = (int)clampf(middle + disc.radius / lake->cell + 1, LAKE_RING, end);
    }
    return disc;
}

uint32_t lake_disc_next(const Lake *lake, Disc *disc) {
    for (; disc->at[1] < disc->high[1]; disc->at[1]++, disc->at[0] = disc->low[0])
        while (disc->at[0] < disc->high[0]) {
            uint32_t cell = (uint32_t)(disc->at[1] * lake->columns + disc->at[0]++);
            if (length2(sub2(lake_centre(lake, cell), disc->centre)) <= disc->radius)
                return cell;
        }
    return NO_INDEX;
}

Box lake_bounds(const Lake *lake) {
    Box box = box_empty();
    Vec3 half = {lake->cell / 2, lake->cell / 2, 0};
    for (size_t c = 0; c < lake_cells(lake); c++)
        if (lake->depth[c] > 0)
            box = box_union(box, (Box){sub3(at_height(lake_centre(lake, c), lake->ground[c]), half),
                                       add3(at_height(lake_centre(lake, c), lake->level[c]), half)});
    return box;
}
