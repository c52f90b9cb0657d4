// Where points come from: a shape, a chute or the cover.
#include "solvers/clods/parts.h"

static const float WEAK_STRENGTH = 0.06f; // of a weak layer
static const float THINNEST = 0.2f;       // spacings; less cover than this makes no point

// Lumps are the cells of a Voronoi pattern. They are strong, and the seams between them weak.
static float strength_at(const SnowSolver *s, uint64_t seed, Vec3 point) {
    const SnowTraits *traits = &s->setup.traits;
    if (traits->lumpiness == 0)
        return 1;
    Vec3 at = scale3(point, 1 / traits->lump_size);
    at = along3(at, vec3(1, -0.8f, 0.7f), 0.25f * noise3(seed, scale3(at, 1.3f)));
    int32_t x = cell_of(at.x - 0.5f), y = cell_of(at.y - 0.5f), z = cell_of(at.z - 0.5f);
    float first = 4, second = 4, own = 0;
    for (int k = 0; k < 8; k++) {
        Vec3 corner = vec3((float)(x + (k & 1)), (float)(y + (k >> 1 & 1)), (float)(z + (k >> 2)));
        uint64_t key =
            random_key(seed, (uint64_t)(int64_t)corner.x * 73856093u + (uint64_t)(int64_t)corner.y * 19349663u +
                                 (uint64_t)(int64_t)corner.z * 83492791u);
        float away = length3(sub3(
            along3(corner, vec3(random_unit(key, 0) + 0.1f, random_unit(key, 1) + 0.1f, random_unit(key, 2) + 0.1f),
                   0.83f),
            at));
        own = away < first ? random_unit(key, 3) : own;
        second = minf(second, maxf(first, away)), first = minf(first, away);
    }
    float inside = smoothstep(0.8f, 2.2f, (second - first) * traits->lump_size / s->clods->spacing);
    return expf(traits->lumpiness * lerpf(-1.8f, 0.5f + 1.7f * own, inside));
}

static MpmPoint new_point(const SnowSolver *s, uint64_t seed, Vec3 position, Vec3 velocity, float mass) {
    return (MpmPoint){position,
                      mass,
                      velocity,
                      .strength = strength_at(s, seed, position),
                      .flags = CLOD_FRESH,
                      .heat = s->setup.traits.heat};
}

// Every rank makes every point, and keeps its own.
static bool push_point(Context *ctx, SnowSolver *s, MpmPoint point) {
    Clods *clods = s->clods;
    point.id = clods->next_id++;
    shares_divide(ctx, s);
    return (clods->next_id < TIE_BONDED ||
            run_failed(ctx, "snow-sim: over two billion particles; give a wider --spacing")) &&
           (!shares_keep(ctx, s, &point) || ARRAY_PUSH(ctx, &clods->points, point));
}

static bool give_point(Context *ctx, SnowSolver *s, MpmPoint point) {
    point.flags |= CLOD_GIVEN;
    s->account->added += point.mass, s->account->added_heat += (double)point.mass * point.heat;
    return push_point(ctx, s, point);
}

static float usual_mass(const Clods *clods) {
    return clods->density * clods->spacing * square(clods->spacing);
}

static Vec3 jittered(const SnowSolver *s, uint64_t key, Vec3 point) {
    return along3(point, vec3(random_unit(key, 0) - 0.5f, random_unit(key, 1) - 0.5f, random_unit(key, 2) - 0.5f),
                  2 * s->setup.method->jitter * s->clods->spacing);
}

// `height` is above the foot of snow of that depth. The layer is as thick as the grid's kernel is wide, or the slab
// would share nodes with the base and be held by it.
static bool is_weak(const SnowSolver *s, float height, float depth) {
    return fabsf(height - s->setup.traits.weak_layer * depth) < 3 * s->clods->spacing;
}

bool snow_fill(Context *ctx, SnowSolver *s, Box box, SnowShape *wants, const void *shape, float firmness) {
    float spacing = s->clods->spacing;
    Vec3 size = scale3(box_size(box), 1 / spacing),
         counts = max3(vec3(roundf(size.x), roundf(size.y), roundf(size.z)), vec3(1, 1, 1));
    if ((double)counts.x * counts.y * counts.z > 4e9)
        return bad_input(ctx, "the snow is spread too widely for its spacing; give a wider --spacing");
    Vec3 first = along3(box.low, vec3(0.5f * (size.x - counts.x + 1), 0.5f * (size.y - counts.y + 1), 0.5f), spacing);
    size_t columns = (size_t)counts.x, places = columns * (size_t)counts.y;
    MpmPoint *layer = NEW(ctx, MpmPoint, places);
    for (size_t z = 0; layer && z < (size_t)counts.z && context_running(ctx); z++) {
        PARALLEL_FOR(ctx, 256)
        for (size_t k = 0; k < places; k++) {
            size_t x = k % columns, y = k / columns;
            Vec3 at = along3(first, vec3((float)x, (float)y, (float)z), spacing), velocity;
            layer[k].mass = 0;
            if (!wants(shape, at, &velocity))
                continue;
            layer[k] = new_point(s, ctx->seed, jittered(s, random_key(ctx->seed, z * places + k), at), velocity,
                                 usual_mass(s->clods));
            layer[k].strength =
                is_weak(s, at.z - box.low.z, box_size(box).z) ? -WEAK_STRENGTH : firmness * layer[k].strength;
        }
        for (size_t k = 0; k < places; k++)
            if (layer[k].mass > 0 && !give_point(ctx, s, layer[k]))
                break;
    }
    free(layer);
    return context_running(ctx);
}

bool snow_add(Context *ctx, SnowSolver *s, Vec3 position, Vec3 velocity, float mass) {
    return push_point(ctx, s, new_point(s, ctx->seed, position, velocity, mass));
}

typedef struct Seat {
    float rank;
    Vec2 at;
} Seat;

static int by_rank(const void *a, const void *b) {
    const Seat *first = a, *second = b;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

// The stream is a row of discs of lattice. Each has as many points as are due, where a noise is lowest.
bool chute_pour(Context *ctx, SnowSolver *s, Chute *chute, double from, double to) {
    if (chute->poured >= chute->points)
        return true;
    float spacing = s->clods->spacing, radius = 0.5f * chute->width / spacing,
          lump = 0.6f * s->setup.traits.lump_size / spacing;
    double interval = spacing / length3(chute->velocity);
    float fanning = 0.25f * length3(chute->velocity) / (radius + 1); // m/s for each spacing from its axis
    int reach = (int)radius;
    Vec3 way = unit3(chute->velocity), across = perpendicular3(way), other = cross3(way, across);
    Seat *seats = NEW(ctx, Seat, (size_t)(2 * reach + 1) * (size_t)(2 * reach + 1));
    for (int64_t disc = (int64_t)ceil(from / interval); seats && (double)disc < ceil(to / interval); disc++) {
        size_t count = 0;
        for (int y = -reach; y <= reach; y++)
            for (int x = -reach; x <= reach; x++) {
                Vec2 at = vec2((float)x, (float)y);
                if (length2(at) <= radius)
                    seats[count++] = (Seat){noise3(ctx->seed, scale3(at_height(at, (float)disc), 1 / lump)) +
                                                0.3f * dot2(at, at) / square(radius + 1),
                                            at};
            }
        qsort(seats, count, sizeof *seats, by_rank);
        int64_t due = llround((double)chute->points * fmin((double)(disc + 1) * interval / chute->seconds, 1));
        float age = (float)(to - (double)disc * interval);
        Vec3 velocity = along3(chute->velocity, s->setup.gravity, age),
             middle = along3(chute->position, add3(chute->velocity, velocity), 0.5f * age);
        for (const Seat *seat = seats; seat < seats + count && chute->poured < due; seat++) {
            Vec3 at = along3(along3(middle, across, spacing * seat->at.x), other, spacing * seat->at.y);
            at = jittered(s, random_key(ctx->seed, s->clods->next_id), at);
            if (blocks_filled(&s->blocks, at) || obstacles_between(s->obstacles, chute->position, at, GATHER_ALL))
                continue;
            MpmPoint point =
                new_point(s, ctx->seed, along3(at, way, spacing * (float)disc), velocity, usual_mass(s->clods));
            point.position = at, chute->poured++;
            point.velocity = along3(along3(velocity, across, fanning * seat->at.x), other, fanning * seat->at.y);
            if (!give_point(ctx, s, point))
                break;
        }
    }
    free(seats);
    return context_running(ctx);
}

Failure snow_failure(const SnowTraits *traits, float depth, float gradient) {
    float load = (float)GRAVITY * depth / (1 + gradient * gradient); // normal to the slope
    if (load * (gradient - traits->wall_friction) > traits->basal_strength)
        return FAILS_AT_BASE;
    return gradient > traits->friction &&
                   (1 - traits->weak_layer) * load * (1 + gradient) > WEAK_STRENGTH * traits->crush
               ? FAILS_IN_LAYER
               : FAILS_NOT;
}

// A foot may stand in the cover from the start.
static bool is_shut_in(const Obstacles *obstacles, Vec3 point) {
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(obstacles); p++) {
        Box bounds = obstacles_part(obstacles, p).bounds;
        bool shut = boxes_meet(bounds, (Box){point, point});
        for (int side = 0; side < 5 && shut; side++) {
            float way = component(side % 2 ? bounds.low : bounds.high, side / 2) - component(point, side / 2);
            shut = obstacles_between(obstacles, point, add3(point, axis_vector(side / 2, 1.01f * way)), GATHER_MOVING);
        }
        if (shut)
            return true;
    }
    return false;
}

static float gradient_under(const Plots *plots, uint32_t post) {
    Vec2 gradient = {0};
    for (int axis = 0; axis < 2; axis++) {
        uint32_t before = plots_beside(plots, post, -!axis, -axis), after = plots_beside(plots, post, !axis, axis);
        if (before != NO_INDEX && after != NO_INDEX)
            *(axis ? &gradient.y : &gradient.x) =
                (plots->posts.items[after].floor - plots->posts.items[before].floor) / (2 * plots->cell);
    }
    return length2(gradient);
}

static bool sow_post(Context *ctx, SnowSolver *s, uint32_t index) {
    const Plots *plots = s->setup.ground.plots;
    Post *post = &plots->posts.items[index];
    float depth = post->top - post->floor, layers = maxf(roundf(depth / s->clods->spacing), 1);
    if (depth < THINNEST * s->clods->spacing || !(post->load > 0))
        return true;
    double unit = (double)s->clods->density * plots->cell * plots->cell;
    float mass = (float)(unit * post->load / layers),
          memory = clampf(logf(depth / (float)post->load), s->solid.densest, 0);
    Failure failure = snow_failure(&s->setup.traits, depth, gradient_under(plots, index));
    for (int k = 0; k < (int)layers; k++) {
        float height = depth * ((float)k + 0.5f) / layers;
        Vec3 at = at_height(post_centre(plots, index), post->floor + height);
        if (is_shut_in(s->obstacles, at))
            continue;
        MpmPoint point = new_point(s, ctx->seed, at, vec3(0, 0, 0), mass);
        point.memory = memory, point.strength = is_weak(s, height, depth) ? -WEAK_STRENGTH : point.strength;
        if (failure == FAILS_NOT || (failure == FAILS_IN_LAYER && k == 0))
            point.flags |= POINT_POISED | CLOD_INTACT | (k == 0 ? POINT_ROOTED : 0), point.calm = CALM;
        post->load -= mass / unit;
        if (!push_point(ctx, s, point))
            return false;
    }
    return true;
}

// The plots round those that are sown are surveyed, so that a seam can be told from the cover's edge.
bool snow_sow(Context *ctx, SnowSolver *s, Box box) {
    const Ground *ground = &s->setup.ground;
    Plots *plots = ground->plots;
    if (!ground->sound || !boxes_meet(box, ground->bounds))
        return true;
    if (!ground_survey(ctx, ground, box_padded(box, (PLOT_SIDE + 1) * plots->cell)))
        return false;
    PlotRange range = plots_under(plots, box);
    FOR_RANGE(range, x, y)
    FOR_LEVELS(plots, x, y, p) {
        Plot *plot = &plots->list.items[p];
        if (plot->is_sown || plot->low > box.high.z || plot->high < box.low.z)
            continue;
        plot->is_sown = plot->is_changed = true;
        for (uint32_t post = p * PLOT_POSTS; post < (p + 1) * PLOT_POSTS; post++)
            if (!sow_post(ctx, s, post))
                return false;
    }
    return true;
}
