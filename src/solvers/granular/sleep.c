// The rest levels, and the grains that cross them. Lengths in capitals are in diameters.
#include "solvers/granular/sleep.h"

#include "compute/parallel.h"

#define CELL 1.5f
#define WIDEST_GAP 2.f // between centres, in a layer that is unbroken
#define CLEARANCE 0.7f // between the level and the lowest grain that moves
#define STRUCK 1.3f    // under a grain that strikes, to which the level comes down
#define BAND 1.7f      // of fixed grains under a stack's own level,
#define SIDE_BAND 0.7f // and under its neighbours'
#define SLACK 0.4f     // by which a stack's top may lag, so that grains are not made and taken by turns
#define HEADROOM 1.5f  // under a ceiling, at which a stack counts as full
#define REACH 3.f      // from a moving obstacle, within which nothing is fixed

enum { SWEEPS = 3, MOST_SLIDES = 1000 };

// What a ray finds, cast up from a stack's level.
typedef struct Layer {
    float depth;   // R, of the free grains that lie on the level without a break
    float highest; // that the level may rise to
    bool rolls;
} Layer;

struct Sleep {
    SleepLaw law;
    Granular *store;
    BedIndex index;
    Residents residents;
    ARRAY(Layer) layers;
    ARRAY(float) levels;
    Indices active; // the stacks whose levels may change
    Barriers scratch;
};

void sleep_close(Sleep *sleep) {
    if (!sleep)
        return;
    bed_index_close(&sleep->index), residents_free(&sleep->residents);
    free(sleep->layers.items), free(sleep->levels.items), free(sleep->active.items), free(sleep->scratch.items);
    free(sleep);
}

Sleep *sleep_open(Context *ctx, const SleepLaw *law, Granular *store, Obstacles *obstacles) {
    Sleep *sleep = NEW(ctx, Sleep, 1);
    if (!sleep)
        return NULL;
    sleep->law = *law, sleep->store = store;
    BedKind kind = {CELL * law->diameter, true, law->kind.density, law->diameter};
    if (granular_take_bed(ctx, store, &sleep->index, obstacles, kind))
        return sleep;
    sleep_close(sleep);
    return NULL;
}

// A crushed grain has yet to move.
static bool is_slower(const Granule *grain, float speed) {
    return !grain->crushed && dot3(grain->velocity, grain->velocity) < speed * speed;
}

// Columns are made where grains come to rest, with those round them.
static bool find_hosts(Context *ctx, Sleep *sleep) {
    const Granules *grains = &sleep->store->grains;
    if (!ARRAY_RESERVE(ctx, &sleep->residents.host, grains->count + 1))
        return false;
    for (const Granule *grain = grains->items; grain < grains->items + grains->count; grain++)
        if (!grain->fixed && is_slower(grain, sleep->law.calm)) {
            uint32_t column = bed_make_column(ctx, &sleep->index, grain->position);
            if (column == NO_INDEX || !bed_surround(ctx, &sleep->index, column))
                return false;
        }
    PARALLEL_FOR(ctx, 512)
    for (size_t i = 0; i < grains->count; i++)
        sleep->residents.host.items[i] = bed_host(&sleep->index, grains->items[i].position);
    return true;
}

static void lower(Stack *stack, float level) {
    stack->rest = minf(stack->rest, maxf(level, stack->floor));
}

static Layer cast_ray(const Sleep *sleep, uint32_t s) {
    Stack *stack = sleep->store->bed.stacks.items + s;
    const Residents *residents = &sleep->residents;
    float d = sleep->law.diameter, last = stack->rest, stirred = INFINITY, struck = INFINITY;
    for (uint32_t k = residents->first.items[s]; k < residents->first.items[s + 1]; k++) {
        const Granule *grain = sleep->store->grains.items + residents->order.items[k];
        if (grain->position.z > last + WIDEST_GAP * d)
            break;
        if (!is_slower(grain, sleep->law.calm))
            stirred = minf(stirred, grain->position.z - CLEARANCE * d);
        if (!is_slower(grain, sleep->law.strike))
            struck = minf(struck, grain->position.z - STRUCK * d);
        last = maxf(last, grain->position.z);
    }
    float surface = last > stack->rest ? last + d / 2 : last;
    lower(stack, maxf(struck, stack->rest - d));
    return (Layer){surface - stack->rest, minf(minf(last + 0.1f * d, surface), minf(stirred, struck)),
                   isfinite(stirred)};
}

// Frees the grains that a moving obstacle may come near.
static void make_way(Context *ctx, Sleep *sleep, float seconds) {
    const SandBed *bed = &sleep->store->bed;
    const Obstacles *obstacles = sleep->index.obstacles;
    for (size_t p = 1; p < obstacles_part_count(obstacles); p++) {
        PartView part = obstacles_part(obstacles, p);
        float margin = REACH * sleep->law.diameter + 1.5f * (part.fastest + 10 * seconds) * seconds;
        for (size_t k = 0; k < sleep->active.count; k++) {
            Stack *stack = bed->stacks.items + sleep->active.items[k];
            Layer *layer = sleep->layers.items + sleep->active.items[k];
            Box box = stack_box(bed, stack, stack->floor - margin, maxf(stack->rest, layer->highest) + margin, margin);
            if (!boxes_meet(box, part.bounds))
                continue;
            float level =
                bed_lowest_intruder(ctx, &sleep->index, stack, box.low.z, box.high.z, margin, &sleep->scratch);
            layer->highest = minf(layer->highest, level - margin);
            lower(stack, level - margin);
        }
    }
}

// The lowest rest level in a neighbouring column that matter in a stack, up to `height`, could spill to. Else infinity.
static float level_beside(const Sleep *sleep, uint32_t s, int bearing, float height) {
    const SandBed *bed = &sleep->store->bed;
    const Stack *stack = bed->stacks.items + s;
    uint32_t column = sleep->index.around.items[s].columns[bearing];
    EACH_STACK (bed, other, column) {
        const Stack *beside = bed->stacks.items + other;
        if (beside->floor <= height && beside->ceiling > stack->floor &&
            beside->rest < beside->ceiling - HEADROOM * sleep->law.diameter)
            return beside->rest;
    }
    return column == NO_INDEX ? -INFINITY : INFINITY;
}

// At an edge, the surface comes down to the floor half a cell away.
static float slope_of(const Sleep *sleep, uint32_t s) {
    const SandBed *bed = &sleep->store->bed;
    const Stack *stack = bed->stacks.items + s;
    float drops[BEARINGS], lowest = stack->base - sleep->law.rest_slope * bed->cell / 2;
    for (int k = 0; k < BEARINGS; k++)
        drops[k] = stack->rest - maxf(level_beside(sleep, s, k, stack->rest + bed->cell), lowest);
    return maxf(steepest_descent(drops).slope / bed->cell, 0);
}

// ∂h/∂t = -γ R (θ - θ₀), without passing θ₀ in a step, and without fixing a grain that moves.
static void exchange(Context *ctx, Sleep *sleep, float seconds) {
    SandBed *bed = &sleep->store->bed;
    float *rises = sleep->levels.items;
    PARALLEL_FOR(ctx, 128)
    for (size_t k = 0; k < sleep->active.count; k++) {
        uint32_t s = sleep->active.items[k];
        float run = minf(sleep->law.rate * sleep->layers.items[s].depth * seconds, bed->cell);
        float slope = sleep->layers.items[s].rolls ? sleep->law.rest_slope : sleep->law.calm_slope;
        rises[k] = run > 0 ? run * (slope - slope_of(sleep, s)) : 0;
    }
    for (size_t k = 0; k < sleep->active.count; k++) {
        Stack *stack = bed->stacks.items + sleep->active.items[k];
        Layer *layer = sleep->layers.items + sleep->active.items[k];
        float room = maxf(minf(layer->highest, stack->ceiling) - stack->rest, 0);
        float rise = clampf(rises[k], stack->floor - stack->rest, room);
        stack->rest = maxf(stack->rest + rise, stack->floor), layer->depth -= rise;
    }
}

static void slide(Sleep *sleep) {
    SandBed *bed = &sleep->store->bed;
    for (int pass = 0, slid = 1; slid && pass < MOST_SLIDES; pass++) {
        slid = 0;
        for (size_t k = 0, count = sleep->active.count; k < count; k++) {
            uint32_t s = sleep->active.items[pass % 2 ? count - 1 - k : k];
            Stack *stack = bed->stacks.items + s;
            float slope = stack->rest > stack->floor ? slope_of(sleep, s) : 0;
            if (slope > sleep->law.start_slope) {
                float limit = lerpf(sleep->law.rest_slope, sleep->law.start_slope, 0.8f);
                lower(stack, stack->rest - (slope - limit) * bed->cell), slid = 1;
            }
        }
    }
}

// The highest that a stack's top may be, with a band of fixed grains between it and all free ones.
static float highest_top(const Sleep *sleep, uint32_t s) {
    const Stack *stack = sleep->store->bed.stacks.items + s;
    float d = sleep->law.diameter, level = stack->rest - BAND * d;
    for (int k = 0; k < BEARINGS && level > stack->floor; k++)
        level = minf(level, level_beside(sleep, s, k, stack->rest) - SIDE_BAND * d);
    return maxf(level, stack->floor);
}

// Lowers the tops that are too high, and leaves in `levels` those up to which stacks take grains in.
static bool move_tops(Context *ctx, Sleep *sleep) {
    Granular *store = sleep->store;
    float *levels = sleep->levels.items, slack = SLACK * sleep->law.diameter;
    PARALLEL_FOR(ctx, 128)
    for (uint32_t s = 0; s < store->bed.stacks.count; s++) {
        const Stack *stack = store->bed.stacks.items + s;
        float level = highest_top(sleep, s);
        levels[s] = level + slack < stack->top || level <= stack->floor ? level - slack : maxf(level, stack->top);
    }
    size_t before = store->grains.count;
    if (!bed_unpack(ctx, store, &sleep->index, &sleep->residents, levels, sleep->law.kind) ||
        !ARRAY_RESERVE(ctx, &sleep->residents.host, store->grains.count + 1))
        return false;
    for (size_t i = before; i < store->grains.count; i++)
        sleep->residents.host.items[i] = bed_host(&sleep->index, store->grains.items[i].position);
    for (Stack *stack = store->bed.stacks.items; stack < store->bed.stacks.items + store->bed.stacks.count; stack++)
        stack->top = maxf(stack->top, *levels++);
    return true;
}

// Grains beside a stack's box, against a wall, are fixed by it but never taken in.
static void sort_grains(Sleep *sleep) {
    Granules *grains = &sleep->store->grains;
    const SandBed *bed = &sleep->store->bed;
    size_t kept = 0;
    for (size_t i = 0; i < grains->count; i++) {
        Granule grain = grains->items[i];
        Stack *stack =
            sleep->residents.host.items[i] == NO_INDEX ? NULL : bed->stacks.items + sleep->residents.host.items[i];
        Vec3 at = grain.position;
        if (stack && at.z < stack->top && at.z > stack->floor && floorf(at.x / bed->cell) == (float)stack->x &&
            floorf(at.y / bed->cell) == (float)stack->y) {
            stack->mass += grain.mass, stack->count++;
            continue;
        }
        grain.fixed = stack && stack->rest > stack->floor && at.z < stack->rest && is_slower(&grain, sleep->law.calm);
        if (grain.fixed)
            grain.velocity = grain.spin = vec3(0, 0, 0);
        grains->items[kept++] = grain;
    }
    grains->count = kept;
}

bool sleep_exchange(Context *ctx, Sleep *sleep, double seconds) {
    const SandBed *bed = &sleep->store->bed;
    if (!find_hosts(ctx, sleep) || !residents_sort(ctx, &sleep->residents, sleep->store) ||
        !ARRAY_RESERVE(ctx, &sleep->layers, bed->stacks.count + 1) ||
        !ARRAY_RESERVE(ctx, &sleep->levels, bed->stacks.count + 1))
        return false;
    PARALLEL_FOR(ctx, 128)
    for (uint32_t s = 0; s < bed->stacks.count; s++)
        sleep->layers.items[s] = isinf(bed->stacks.items[s].floor) ? (Layer){0} : cast_ray(sleep, s);
    sleep->active.count = 0;
    for (uint32_t s = 0; s < bed->stacks.count; s++)
        if ((sleep->layers.items[s].depth > 0 || bed->stacks.items[s].rest > bed->stacks.items[s].floor) &&
            !ARRAY_PUSH(ctx, &sleep->active, s))
            return false;
    make_way(ctx, sleep, (float)seconds);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        exchange(ctx, sleep, (float)seconds / SWEEPS);
    slide(sleep);
    if (!move_tops(ctx, sleep))
        return false;
    sort_grains(sleep);
    return context_running(ctx);
}
