// What passes between the dense flow and its cloud.
#include "solvers/avalanche/powder.h"

#include "base/random.h"
#include "materials/water.h"

static const float SETTLING = 0.35f;     // m/s
static const float DRAG = 0.5f;          // of the flow's rough top on the air
static const float THROW = 1;            // of its speed, with which shed snow rises
static const float FASTEST_LOSS = 0.05f; // it bounds the share of its mass that a thin flow sheds, 1/s
static const float THRESHOLD = 3.5f;     // the speed at which it starts to shed, over that of a wave on the slab
static const float GUST_WIDTH = 3.5f;    // cells
enum { SOURCE_LAYERS = 3, MOST_ALONG = 1024, FEWEST_LAYERS = 8 };

// The dense flow under one column: first its sums, and then what becomes of its parcels.
typedef struct Source {
    double mass, kept; // kg, and the share of that which stays
    Vec3 velocity;
    Vec2 drag; // the change of its velocity
} Source;

struct Powder {
    PowderCloud *cloud;
    CloudSolver *solver;
    float lift;
    Source *sources;
    double *settled;
    Indices columns; // by parcel
};

// The way from the highest ground that it has covered to the lowest.
static Vec2 main_way(const Avalanche *a) {
    Vec3 top = vec3(0, 0, -INFINITY), foot = vec3(0, 0, INFINITY);
    for (size_t c = 0; c < relief_cells(&a->relief); c++)
        if (a->peak_speed[c] > 0) {
            Vec3 point = relief_point(&a->relief, c);
            top = point.z > top.z ? point : top, foot = point.z < foot.z ? point : foot;
        }
    Vec2 way = unit2(plan(sub3(foot, top)));
    return length2(way) > 0 ? way : vec2(1, 0);
}

// Where the relief has no ground, that beside it goes on level.
static void fill_voids(PowderCloud *cloud, float otherwise) {
    size_t count = cloud_layer(cloud), row = cloud_index(cloud, 0, 1, 0);
    float *ground = cloud->ground;
    for (size_t y = 0; y < count / row; y++)
        for (int pass = 0; pass < 2; pass++)
            for (size_t k = 1; k < row; k++) {
                float *here = ground + y * row + (pass ? row - 1 - k : k);
                *here = isnan(*here) ? here[pass ? 1 : -1] : *here;
            }
    for (size_t i = row; i < count; i++)
        ground[i] = isnan(ground[i]) ? ground[i - row] : ground[i];
    for (size_t i = count; i-- > 0;)
        ground[i] = !isnan(ground[i]) ? ground[i] : i + row < count ? ground[i + row] : otherwise;
}

static const double CLOUD_BYTES = 30; // for each cell, without its pressure

bool powder_lay_out(Context *ctx, const Avalanche *a, double cells, PowderCloud *cloud) {
    const Relief *relief = &a->relief;
    *cloud = (PowderCloud){.along = main_way(a)};
    Box box = box_empty();
    for (size_t c = 0; c < relief_cells(relief); c++)
        if (a->peak_thickness[c] > 0.05f * a->scale)
            box = box_with(box, at_height(cloud_turn_in(cloud, plan(relief_point(relief, c))), 0));
    if (box_is_empty(box))
        box = box_with(box, at_height(cloud_turn_in(cloud, relief->origin), 0));
    float length = maxf(box_size(box).x, 8 * length2(relief->across)), height = minf(0.11f * length, 250);
    Vec3 size = add3(box_size(box), vec3(3 * height, 1.6f * height, height));
    cloud->cell =
        maxf(minf((float)cbrt(size.x * size.y * size.z / cells), height / FEWEST_LAYERS), largest3(size) / MOST_ALONG);
    for (int k = 0; k < 3; k++)
        cloud->size[k] = (int)maxf(ceilf(component(size, k) / cloud->cell), FEWEST_LAYERS);
    cloud->origin =
        cloud_to_world(cloud, scale2(sub2(plan(box.low), vec2(0.5f * height, 0.8f * height)), 1 / cloud->cell));
    context_expect(ctx, FOR_AIR, CLOUD_BYTES * cloud->size[0] * cloud->size[1] * cloud->size[2]);
    if (!cloud_create(ctx, cloud))
        return false;
    for (int y = 0; y <= cloud->size[1]; y++)
        for (int x = 0; x <= cloud->size[0]; x++)
            cloud->ground[cloud_index(cloud, x, y, 0)] =
                relief_sample(relief, relief->ground,
                              relief_from_world(relief, cloud_to_world(cloud, vec2((float)x + 0.5f, (float)y + 0.5f))));
    fill_voids(cloud, 0);
    return true;
}

Powder *powder_open(Context *ctx, PowderCloud *cloud, float lift, float vorticity) {
    Powder *powder = NEW(ctx, Powder, 1);
    if (!powder)
        return NULL;
    *powder = (Powder){cloud, cloud_solver_open(ctx, &(CloudLaw){SETTLING, vorticity, 0.01f, 0.02f}, cloud), lift,
                       NEW(ctx, Source, cloud_layer(cloud)), NEW(ctx, double, cloud_layer(cloud))};
    if (context_running(ctx))
        return powder;
    powder_close(powder);
    return NULL;
}

void powder_close(Powder *powder) {
    if (!powder)
        return;
    cloud_solver_close(powder->solver);
    free(powder->sources);
    free(powder->settled);
    ARRAY_FREE(&powder->columns);
    free(powder);
}

float powder_slice(Context *ctx, const Powder *powder, const Avalanche *a) {
    float cell = powder->cloud->cell, fastest = cloud_fastest(ctx, powder->cloud);
    return minf(0.85f * cell / (fastest + 1e-6f), (a->stopped ? 1 : 0.3f) * sqrtf(cell / (float)GRAVITY));
}

static void sum_flow(Powder *powder, const Avalanche *a) {
    const PowderCloud *cloud = powder->cloud;
    for (size_t i = 0; i < a->parcels.count; i++) {
        const Parcel *p = &a->parcels.items[i];
        Vec2 at = scale2(cloud_turn_in(cloud, sub2(plan(p->position), cloud->origin)), 1 / cloud->cell);
        bool inside = at.x > 1 && at.y > 1 && at.x < (float)cloud->size[0] - 1 && at.y < (float)cloud->size[1] - 1;
        powder->columns.items[i] = inside ? (uint32_t)cloud_index(cloud, (int)at.x, (int)at.y, 0) : NO_INDEX;
        Source *source = inside ? &powder->sources[powder->columns.items[i]] : NULL;
        if (source)
            source->mass += p->mass, source->velocity = along3(source->velocity, p->velocity, (float)p->mass);
    }
}

// The flow breaks into the air in gusts that are a few cells wide and travel with it.
static float gust(const Context *ctx, const PowderCloud *cloud, const Avalanche *a, int x, int y) {
    float time = (float)fmod(a->time * sqrt(GRAVITY / cloud->cell), 4096);
    Vec3 at = vec3(((float)x - 2 * time) / GUST_WIDTH, (float)y / GUST_WIDTH, 0.4f * time);
    return maxf(1 + 2.5f * noise3(random_key(ctx->seed, 71), at), 0);
}

// Returns the kilograms that rise.
static double shed(const Context *ctx, const Powder *powder, const Avalanche *a, int x, int y, float dt) {
    PowderCloud *cloud = powder->cloud;
    size_t column = cloud_index(cloud, x, y, 0);
    Source *source = &powder->sources[column];
    Vec3 velocity = scale3(source->velocity, 1 / (float)source->mass);
    float speed = length3(velocity), area = square(cloud->cell), strength = gust(ctx, cloud, a, x, y);
    float swept = POWDER_AIR_DENSITY * dt * minf(area, (float)source->mass / (0.2f * a->scale * a->density));
    float threshold = THRESHOLD * sqrtf((float)GRAVITY * a->scale), eager = maxf(speed - threshold, 0);
    // It tears most where it runs into still air: at its head.
    size_t above = column + (SOURCE_LAYERS - 1) * cloud_layer(cloud);
    Vec2 wind = vec2(cloud->velocity[0][above], cloud->velocity[1][above]);
    float tearing = eager * length2(sub2(cloud_turn_in(cloud, plan(velocity)), wind)) / square(threshold);
    double rises = strength * powder->lift * tearing * fmin(swept * threshold, FASTEST_LOSS * dt * source->mass),
           risen = 0;
    rises = fmin(rises, 0.5 * source->mass);
    Vec3 flow = at_height(cloud_turn_in(cloud, plan(velocity)), THROW * strength * eager);
    Vec2 pull = {0};
    if (rises > 0)
        cloud_include(cloud, x, y);
    bool solved = x > cloud->low[0] && x < cloud->high[0] - 1 && y > cloud->low[1] && y < cloud->high[1] - 1;
    for (int z = 0; solved && z < SOURCE_LAYERS; z++) {
        size_t i = column + (size_t)z * cloud_layer(cloud);
        float *u = cloud->velocity[0] + i, *v = cloud->velocity[1] + i,
              *w = cloud->velocity[2] + i + cloud_layer(cloud);
        float volume = area * cloud->cell, before = cloud->snow[i], shed = (float)rises / SOURCE_LAYERS;
        cloud->snow[i] += shed / volume;
        risen += ((double)cloud->snow[i] - before) * cloud->cell * cloud->cell * cloud->cell;
        Vec2 slip = vec2(flow.x - *u, flow.y - *v);
        float air = (POWDER_AIR_DENSITY + cloud->snow[i]) * volume,
              dragged = DRAG * swept * length2(slip) / SOURCE_LAYERS;
        dragged = dragged / (1 + dragged / air + SOURCE_LAYERS * dragged / (float)source->mass);
        *u += slip.x * (shed + dragged) / air, *v += slip.y * (shed + dragged) / air;
        *w += (flow.z - *w) * (shed + dragged) / air;
        pull = add2(pull, scale2(slip, -dragged / (float)source->mass));
    }
    source->kept = 1 - risen / source->mass;
    source->drag = cloud_turn_out(cloud, pull);
    return risen;
}

// A column is wider than a cell may be, so its snow lands at a place in it that changes with each step.
static void land(const Context *ctx, Powder *powder, Avalanche *a, double *lost) {
    const PowderCloud *cloud = powder->cloud;
    for (int y = cloud->low[1]; y < cloud->high[1]; y++)
        for (int x = cloud->low[0]; x < cloud->high[0]; x++) {
            double *mass = &powder->settled[cloud_index(cloud, x, y, 0)];
            if (*mass == 0)
                continue;
            uint64_t key = random_key(ctx->seed, cloud_index(cloud, x, y, (int)cloud->steps));
            uint32_t cell = relief_cell_at(&a->relief, cloud_to_world(cloud, vec2((float)x + random_unit(key, 0),
                                                                                  (float)y + random_unit(key, 1))));
            *(cell == NO_INDEX ? lost : &a->stranded[cell]) += *mass;
            *mass = 0;
        }
}

bool powder_advance(Context *ctx, Powder *powder, Avalanche *a, float dt, double *lifted, double *lost) {
    size_t count = a->stopped ? 0 : a->parcels.count, row = cloud_index(powder->cloud, 0, 1, 0);
    if (!ARRAY_RESERVE(ctx, &powder->columns, count + 1))
        return false;
    if (count)
        sum_flow(powder, a);
    for (size_t c = 0; count && c < cloud_layer(powder->cloud); c++)
        if (powder->sources[c].mass > 0)
            *lifted += shed(ctx, powder, a, (int)(c % row), (int)(c / row), dt);
    for (size_t i = 0; i < count; i++) {
        Parcel *p = &a->parcels.items[i];
        if (powder->columns.items[i] == NO_INDEX)
            continue;
        const Source *source = &powder->sources[powder->columns.items[i]];
        p->mass *= source->kept, p->velocity = add3(p->velocity, at_height(source->drag, 0));
    }
    for (size_t i = 0; i < count; i++)
        if (powder->columns.items[i] != NO_INDEX)
            powder->sources[powder->columns.items[i]] = (Source){0};
    if (!cloud_step(ctx, powder->solver, dt, powder->settled, lost))
        return false;
    land(ctx, powder, a, lost);
    return cloud_move_billows(ctx, powder->cloud, dt);
}
