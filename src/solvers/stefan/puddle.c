// Meltwater on the scene: a height field that levels itself, and that surface tension holds back from dry ground.
#include "base/random.h"
#include "solvers/runoff/exchange.h"
#include "solvers/stefan/parts.h"

bool puddle_create(Context *ctx, Icework *ice, double volume, Box scenery, float top, int cells) {
    Puddle *puddle = &ice->puddle;
    if (puddle->depth)
        return true;
    Vec3 size = box_size(ice->region);
    float own = maxf(size.x, size.y), spread = 2.4f * (float)sqrt(volume / CAPILLARY_DEPTH / PI);
    Vec3 centre = box_centre(ice->region), reach = max3(sub3(scenery.high, centre), sub3(centre, scenery.low));
    float widest = clampf(2.1f * maxf(reach.x, reach.y), 2 * own, own + 5 * largest3(size));
    float stand = clampf(2 * (ice->region.low.z - scenery.low.z), 0, spread); // room for what runs off a table
    float side = maxf(minf(own + maxf(spread, own), widest) + stand, ice->thickness), cell = side / (float)cells;
    Vec2 corner = sub2(plan(box_centre(ice->region)), vec2((side - cell) / 2, (side - cell) / 2));
    puddle->grid = (Voxels){at_height(corner, top), cell, {cells, cells, 2}};
    puddle->depth = NEW(ctx, float, voxels_count(&puddle->grid));
    puddle->frozen = NEW(ctx, float, voxels_count(&puddle->grid));
    return puddle->depth && puddle->frozen;
}

static Vec3 cell_top(const Puddle *puddle, size_t cell) {
    return voxels_to_world(&puddle->grid, at_height(plan(voxels_place(&puddle->grid, cell)), 0));
}

// The next face that is turned up, with room over it.
static float bed_under(const Rays *scenery, Vec3 point, float room) {
    enum { MOST_FACES = 6 };
    Hit hit;
    for (int k = 0; k < MOST_FACES; k++) {
        point.z -= 4 * rays_margin(point);
        if (!rays_hit(scenery, point, vec3(0, 0, -1), INFINITY, &hit))
            break;
        point.z -= hit.distance;
        if (hit.normal.z > 0 && hit.distance > room)
            return point.z;
    }
    return -INFINITY;
}

float puddle_bed(const Icework *ice, const Rays *scenery, size_t cell) {
    const Voxels *grid = &ice->puddle.grid;
    Voxel at = voxels_at(grid, cell);
    Vec3 top = cell_top(&ice->puddle, cell);
    Hit hit;
    if (at.x == 0 || at.y == 0 || at.x + 1 == grid->size[0] || at.y + 1 == grid->size[1] ||
        !rays_hit(scenery, top, vec3(0, 0, -1), INFINITY, &hit))
        return -INFINITY;
    top.z -= hit.distance;
    float lower = grid->size[2] > 1 ? bed_under(scenery, top, SHALLOWEST_BATH) : -INFINITY;
    return isinf(lower) ? (at.z ? lower : top.z) : (at.z ? top.z : lower);
}

// The highest cell of a column whose bed is no higher than a level; or else the lowest.
static size_t cell_below(const Stefan *s, size_t column, float level) {
    size_t upper = column + voxels_stride(&s->ice->puddle.grid, 2);
    return s->ice->puddle.grid.size[2] > 1 && isfinite(s->beds[upper].height) && s->beds[upper].height <= level
               ? upper
               : column;
}

// A wall that is thinner than a cell still holds water. A slope that rises to the next cell is no wall.
static void find_way(const Stefan *s, size_t cell, int side) {
    const Puddle *puddle = &s->ice->puddle;
    Bed *bed = &s->beds[cell];
    size_t column = voxels_beside(&puddle->grid, cell % voxels_stride(&puddle->grid, 2), side);
    Vec3 top = cell_top(puddle, cell),
         step = axis_vector(side >> 1, side & 1 ? puddle->grid.spacing : -puddle->grid.spacing);
    float gap = 0.1f * puddle->grid.spacing, low = bed->height + gap, high = low;
    for (float rise = gap; high < top.z && rays_blocked(s->setup.rays, at_height(plan(top), high), step, 1); rise *= 2)
        low = high, high = minf(high + rise, top.z);
    for (int round = 0; round < 10 && high - low > 0.1f * gap; round++) {
        float middle = (low + high) / 2;
        *(rays_blocked(s->setup.rays, at_height(plan(top), middle), step, 1) ? &low : &high) = middle;
    }
    bed->beside[side] = (uint32_t)cell_below(s, column, high + gap);
    bed->sills[side] = high > maxf(bed->height, s->beds[bed->beside[side]].height) + 1.2f * gap ? high : -INFINITY;
}

bool puddle_survey(Context *ctx, Stefan *s) {
    const Voxels *grid = &s->ice->puddle.grid;
    size_t count = s->ice->puddle.depth ? voxels_count(grid) : 0;
    if (!(s->beds = NEW(ctx, Bed, count)))
        return false;
    PARALLEL_FOR(ctx, 1024)
    for (size_t c = 0; c < count; c++) {
        Vec3 p = scale3(voxels_place(grid, c), 9 / (float)grid->size[0]);
        s->beds[c] =
            (Bed){puddle_bed(s->ice, s->setup.rays, c),
                  noise3(ctx->seed, raised(p, 0.3f)) + 0.3f * noise3(ctx->seed + 1, raised(scale3(p, 2.3f), 0.6f))};
    }
    PARALLEL_FOR(ctx, 1024)
    for (size_t c = 0; c < count; c++)
        for (int side = 0; side < SURFEL_LINKS && isfinite(s->beds[c].height); side++)
            find_way(s, c, side);
    return true;
}

static size_t column_at(const Puddle *puddle, Vec3 point) {
    if (!puddle->depth)
        return SIZE_MAX;
    Vec3 place = at_height(plan(voxels_from_world(&puddle->grid, point)), 0);
    return voxels_hold(&puddle->grid, place, 0) ? voxels_nearest(&puddle->grid, place) : SIZE_MAX;
}

size_t puddle_cell(const Stefan *s, Vec3 point) {
    size_t column = column_at(&s->ice->puddle, point);
    return column == SIZE_MAX ? column : cell_below(s, column, point.z + 2 * s->ice->grid.spacing);
}

static float head_of(const Stefan *s, size_t c) {
    return s->beds[c].height + s->ice->puddle.frozen[c] + s->ice->puddle.depth[c];
}

float puddle_surface(const Icework *ice, const Rays *scenery, Vec3 point) {
    const Puddle *puddle = &ice->puddle;
    float surface = -INFINITY;
    for (size_t c = column_at(puddle, point); c < voxels_count(&puddle->grid); c += voxels_stride(&puddle->grid, 2))
        if (puddle->depth[c] > SHALLOWEST_BATH)
            surface = puddle_bed(ice, scenery, c) + puddle->frozen[c] + puddle->depth[c];
    return surface;
}

// The thin water round the foot of the ice is at its temperature, whatever the rest is.
bool puddle_covers(const Stefan *s, Vec3 point) {
    size_t c = puddle_cell(s, point);
    return c != SIZE_MAX && s->ice->puddle.depth[c] > SHALLOWEST_BATH && point.z < head_of(s, c) &&
           point.z > s->beds[c].height - s->ice->grid.spacing;
}

double puddle_temperature(const Puddle *puddle) {
    return puddle->held.water > 0 ? fmin(fmax(puddle->held.heat / (WATER_HEAT_CAPACITY * puddle->held.water), 0), 100)
                                  : 0;
}

static void drain(Stefan *s, Vec3 point, Matter water) {
    if (!s->setup.drain || !s->setup.drain(s->setup.user, point, water))
        s->ledger->out = matter_sum(s->ledger->out, water);
}

static double cell_area(const Puddle *puddle) {
    return square(puddle->grid.spacing);
}

void puddle_pour(Stefan *s, Vec3 point, Matter water) {
    Puddle *puddle = &s->ice->puddle;
    size_t c = puddle_cell(s, point);
    if (c == SIZE_MAX || isinf(s->beds[c].height)) {
        drain(s, point, water);
        return;
    }
    puddle->depth[c] += (float)(water.water / WATER_DENSITY / cell_area(puddle));
    puddle->held.water += water.water, puddle->held.heat += water.enthalpy;
}

Matter stefan_bathe(Context *ctx, Stefan *s, float level, double temperature) {
    Puddle *puddle = &s->ice->puddle;
    size_t start = puddle_cell(s, box_centre(s->ice->region));
    double volume = 0;
    Indices reached = {0};
    if (start != SIZE_MAX)
        (void)ARRAY_PUSH(ctx, &reached, (uint32_t)start);
    while (reached.count) {
        uint32_t c = reached.items[--reached.count];
        float room = level - head_of(s, c);
        if (isinf(room) || room <= 1e-6f + 1e-6f * fabsf(level))
            continue;
        puddle->depth[c] += room, volume += room * cell_area(puddle);
        for (int side = 0; side < SURFEL_LINKS; side++)
            if (s->beds[c].sills[side] < level)
                (void)ARRAY_PUSH(ctx, &reached, s->beds[c].beside[side]);
    }
    ARRAY_FREE(&reached);
    Matter added = {WATER_DENSITY * volume, WATER_DENSITY * volume * WATER_HEAT_CAPACITY * temperature,
                    .volume = volume};
    puddle->held.water += added.water, puddle->held.heat += added.enthalpy;
    return added;
}

bool stefan_bath_leaks(const Stefan *s, float level) {
    const Puddle *puddle = &s->ice->puddle;
    for (size_t c = 0, count = voxels_count(&puddle->grid); c < count; c++)
        for (int side = 0; puddle->depth[c] > SHALLOWEST_BATH && side < 4; side++) {
            if (isinf(s->beds[s->beds[c].beside[side]].height) && s->beds[c].sills[side] < level)
                return true;
        }
    return false;
}

static double sum_of(const float *values, size_t count) {
    double sum = 0;
    for (size_t c = 0; c < count; c++)
        sum += values[c];
    return sum;
}

static void spill(Stefan *s) {
    Puddle *puddle = &s->ice->puddle;
    size_t count = voxels_count(&puddle->grid);
    double left = sum_of(puddle->depth, count);
    for (size_t c = 0; c < count; c++) {
        if (!isinf(s->beds[c].height) || !(puddle->depth[c] > 0))
            continue;
        double share = puddle->depth[c] < left ? puddle->depth[c] / left : 1;
        Matter water = {share * puddle->held.water, share * puddle->held.heat};
        water.volume = water.water / WATER_DENSITY;
        left -= puddle->depth[c], puddle->depth[c] = 0;
        puddle->held.water -= water.water, puddle->held.heat -= water.enthalpy;
        drain(s, cell_top(puddle, c), water);
    }
}

// The cells follow what freezes or thaws, each in proportion.
static void exchange(Stefan *s, double seconds) {
    Puddle *puddle = &s->ice->puddle;
    Wetting *held = &puddle->held, was = *held;
    size_t count = voxels_count(&puddle->grid), wet = 0;
    for (size_t c = 0; c < count; c++)
        wet += puddle->depth[c] + puddle->frozen[c] > 0;
    if (!wet || !(held->water + held->ice > 0))
        return;
    Ambient ambient = ambient_of(s->forcing);
    bool outdoors = s->setup.law.is_outdoors;
    float sunshine = outdoors ? (float)s->forcing->direct * maxf(s->forcing->sun.z, 0) : 0;
    double heat = 0;
    wetting_exchange(
        held, balance_at(&ambient, (Situation){1, outdoors, sunshine, outdoors ? 0.75f : 0, .on_soil = outdoors}),
        (double)wet * cell_area(puddle), seconds, &heat);
    ledger_add_heat(s->ledger, heat);
    bool freezes = held->ice > was.ice;
    float *from = freezes ? puddle->depth : puddle->frozen, *to = freezes ? puddle->frozen : puddle->depth;
    float share = saturate((float)(fabs(held->ice - was.ice) / fmax(freezes ? was.water : was.ice, 1e-30)));
    float swelling = (float)(freezes ? WATER_DENSITY / ICE_DENSITY : ICE_DENSITY / WATER_DENSITY);
    for (size_t c = 0; c < count; c++)
        to[c] += share * from[c] * swelling, from[c] -= share * from[c];
}

bool puddle_advance(Context *ctx, Stefan *s, double seconds) {
    if (!icework_has_puddle(s->ice))
        return true;
    if (!puddle_level_out(ctx, s))
        return false;
    spill(s);
    exchange(s, seconds);
    return true;
}
