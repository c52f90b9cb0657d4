// Sand under a lake. Between steps it is in the granular store, as one stack on each cell that has any.
#include "effects/water/waves.h"

static double kilograms_per_metre(const World *world) {
    return SAND_PACKING * world->sand.traits.density * world->waters.lake.cell * world->waters.lake.cell;
}

// What lies off the lake's floor is lost.
static void add_sand(const World *world, Vec2 point, double mass, double *thickness, double *lost) {
    const Lake *lake = &world->waters.lake;
    uint32_t c = lake_cell_at(lake, point);
    *(c == NO_INDEX || lake->voids[c] ? lost : &thickness[c]) += mass / kilograms_per_metre(world);
}

// Each piece is spread over its own width, so that a finer lake gets no spikes.
static void spread_sand(const World *world, Vec2 centre, float width, double mass, double *thickness, double *lost) {
    int parts = (int)clampf(2 * width / world->waters.lake.cell + 1, 1, 16);
    for (int k = 0; k < parts * parts; k++) {
        int row = k / parts, column = k % parts;
        Vec2 share = vec2(((float)column + 0.5f) / (float)parts - 0.5f, ((float)row + 0.5f) / (float)parts - 0.5f);
        add_sand(world, add2(centre, scale2(share, width)), mass / (parts * parts), thickness, lost);
    }
}

bool sandbed_lay(Context *ctx, World *world) {
    Granular *store = &world->granular;
    const Lake *lake = &world->waters.lake;
    double *thickness = NEW(ctx, double, lake_cells(lake)), lost = 0;
    if (!thickness)
        return false;
    for (const Granule *g = store->grains.items; g < store->grains.items + store->grains.count; g++)
        spread_sand(world, plan(g->position), 4 * g->radius, g->mass, thickness, &lost);
    for (const Stack *s = store->bed.stacks.items; s < store->bed.stacks.items + store->bed.stacks.count; s++)
        spread_sand(world, stack_centre(&store->bed, s), store->bed.cell, s->mass, thickness, &lost);
    store->grains.count = store->touches.count = store->grazes.count = store->points.count = 0;
    world->sand.is_continuum = true, world->sand.nozzle = (Nozzle){0};
    bool ok = sandbed_write(ctx, world, thickness, lost * lake->cell * lake->cell);
    free(thickness);
    return ok;
}

void sandbed_read(World *world, double *thickness) {
    const SandBed *bed = &world->granular.bed;
    Lake *lake = &world->waters.lake;
    double lost = 0;
    for (size_t c = 0; c < lake_cells(lake); c++)
        thickness[c] = 0;
    for (size_t s = 0; s < bed->stacks.count; s++)
        add_sand(world, stack_centre(bed, &bed->stacks.items[s]), bed->stacks.items[s].mass, thickness, &lost);
    for (size_t c = 0; c < lake_cells(lake); c++)
        lake->ground[c] = lake->bed[c] + (float)thickness[c];
}

bool sandbed_write(Context *ctx, World *world, const double *thickness, double lost) {
    SandBed *bed = &world->granular.bed;
    Lake *lake = &world->waters.lake;
    double lost_mass = lost * SAND_PACKING * world->sand.traits.density;
    world->sand.lost_mass += lost_mass;
    world->ledger.out = matter_sum(world->ledger.out, sand_matter(&world->sand, lost_mass));
    bed->cell = lake->cell, bed->stacks.count = 0;
    for (size_t c = 0; c < lake_cells(lake); c++) {
        Vec2 at = scale2(lake_centre(lake, c), 1 / lake->cell);
        float floor = lake->bed[c], top = lake->ground[c] = floor + (float)thickness[c];
        Stack stack = {(int32_t)floorf(at.x),
                       (int32_t)floorf(at.y),
                       floor - lake->cell,
                       floor,
                       INFINITY,
                       top,
                       top,
                       .mass = thickness[c] * kilograms_per_metre(world)};
        if (thickness[c] > 0 && !ARRAY_PUSH(ctx, &bed->stacks, stack))
            return false;
    }
    return true;
}
