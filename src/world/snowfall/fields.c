// Snow on terrains: from a snowfall's options to the grid solver, and from its result to the fields.
#include "compute/parallel.h"
#include "formats/terrain/overlay.h"
#include "solvers/cover/slopes.h"
#include "world/snowfall/parts.h"

static const double BYTES_PER_CELL = 150; // peak use, measured, from reading to writing a raster

// Draws the first terrain's areas north up, for the models that stand on it.
static bool draw_areas(Context *ctx, const Field *field, const float *share, Inputs *inputs) {
    const Grid *grid = &field->terrain->grid;
    Box box = box_empty();
    for (int k = 0; k < 4; k++)
        box = box_with(box, affine_point(&field->to_world,
                                         vec3((float)(k & 1 ? grid->width : 0), (float)(k & 2 ? grid->height : 0), 0)));
    if (!image_create(ctx, &inputs->mask, "areas", grid->width, grid->height))
        return false;
    inputs->mask_bounds = box;
    Affine to_grid = affine_inverse(&field->to_world);
    uint8_t *pixel = inputs->mask.rgba;
    for (int y = 0; y < grid->height; y++)
        for (int x = 0; x < grid->width; x++, pixel += 4) {
            Vec3 at =
                affine_point(&to_grid, vec3(lerpf(box.low.x, box.high.x, ((float)x + 0.5f) / (float)grid->width),
                                            lerpf(box.high.y, box.low.y, ((float)y + 0.5f) / (float)grid->height), 0));
            bool inside = at.x >= 0 && at.y >= 0 && at.x < (float)grid->width && at.y < (float)grid->height;
            pixel[0] = pixel[1] = pixel[2] =
                inside ? (uint8_t)lrintf(255 * share[(size_t)at.y * grid->width + (size_t)at.x]) : 0;
            pixel[3] = 255;
        }
    return true;
}

static bool find_allowed(Context *ctx, const Field *field, const StageOptions *stage, Inputs *inputs, float *allowed) {
    const Grid *grid = &field->terrain->grid;
    if (inputs->mask_is_map && !inputs->mask.rgba)
        return area_read(ctx, stage->mask, grid, allowed) && draw_areas(ctx, field, allowed, inputs);
    if (inputs->mask_is_map)
        return area_read(ctx, stage->mask, grid, allowed);
    PlanPicture mask = {inputs->mask.rgba ? &inputs->mask : NULL, inputs->mask_bounds};
    PARALLEL_FOR(ctx, 8)
    for (int y = 0; y < grid->height; y++)
        for (int x = 0; x < grid->width; x++) {
            size_t i = (size_t)y * grid->width + x;
            Vec2 uv = vec2(((float)x + 0.5f) / (float)grid->width, ((float)y + 0.5f) / (float)grid->height);
            allowed[i] = mask.image && stage->mask_space == MASK_IN_UVS
                             ? picture_brightness(mask.image, uv)
                             : plan_picture_at(&mask, plan(field_point(field, i)));
        }
    return true;
}

// The share of a cell that has open sky, by a few rays.
static float open_share(const World *world, const Field *field, Vec3 centre) {
    enum { SIDE = 3 };
    float open = 0, top = world->subject.high.z + 1;
    for (int k = 0; k < SIDE * SIDE; k++) {
        int column = k % SIDE - 1, row = k / SIDE - 1;
        Vec3 at = add3(centre, affine_direction(&field->to_world, vec3((float)column / SIDE, (float)row / SIDE, 0)));
        Hit hit;
        bool met = rays_hit(world->rays, at_height(plan(at), top), vec3(0, 0, -1), INFINITY, &hit);
        uint32_t input = met ? world->model.scene.instances.items[hit.at.instance].input : NO_INDEX;
        open += input == NO_INDEX || world->model.inputs.items[input].terrain;
    }
    return open / (SIDE * SIDE);
}

// Models keep the snow that falls over them. That matters on cells no wider than a house.
static bool find_supply(Context *ctx, World *world, const Field *field, const Inputs *inputs, float *supply) {
    const Scene *scene = &world->model.scene;
    PlanPicture sky = {inputs->supply.rgba ? &inputs->supply : NULL, scene_bounds(scene)};
    Box models = world_models_bounds(world);
    if (!box_is_empty(models) && !world_index(ctx, world))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < grid_cells(&field->terrain->grid); i++) {
        Vec3 p = field_point(field, i);
        bool under = p.x >= models.low.x && p.x <= models.high.x && p.y >= models.low.y && p.y <= models.high.y;
        supply[i] = plan_picture_at(&sky, plan(p)) * (under ? open_share(world, field, p) : 1);
    }
    return true;
}

static Slopes plan_slopes(const Context *ctx, const World *world, const Field *field, const SnowOptions *options) {
    const Grid *grid = &field->terrain->grid;
    SnowLaw law = snow_plan_law(&world->weather, options);
    Vec2 across = plan(affine_direction(&field->to_world, vec3(1, 0, 0))),
         down = plan(affine_direction(&field->to_world, vec3(0, 1, 0)));
    return (Slopes){.width = grid->width,
                    .height = grid->height,
                    .ground = field_heights(field),
                    .height_unit = (float)field->to_world.m[2][2],
                    .cell = vec2(length2(across), length2(down)),
                    .downwind = vec2(dot2(law.downwind, unit2(across)), dot2(law.downwind, unit2(down))),
                    .blown = law.blown,
                    .depth = law.depth,
                    .dusting = (float)options->dusting,
                    .repose = law.repose,
                    .repose_spread = law.repose_spread,
                    .unevenness = law.unevenness,
                    .seed = ctx->seed};
}

static bool fall_on(Context *ctx, World *world, Field *field, const StageOptions *stage, const SnowOptions *options,
                    Inputs *inputs) {
    size_t count = grid_cells(&field->terrain->grid);
    Pool pool = {ctx};
    float *supply = POOL_NEW(&pool, float, count), *allowed = POOL_NEW(&pool, float, count);
    double *depth = POOL_NEW(&pool, double, count), fallen = 0, lost = 0;
    float *cover = POOL_NEW(&pool, float, count);
    if (!field->loose)
        field->loose = NEW(ctx, Matter, count), field->cover = NEW(ctx, float, count);
    Slopes slopes = plan_slopes(ctx, world, field, options);
    slopes.supply = supply, slopes.allowed = allowed;
    bool ok = context_running(ctx) && find_allowed(ctx, field, stage, inputs, allowed) &&
              find_supply(ctx, world, field, inputs, supply);
    for (size_t i = 0; ok && i < count; i++)
        depth[i] = field->loose[i].volume / field->area;
    ok = ok && (options->rehearsal || slopes_receive_snow(ctx, &slopes, depth, cover, &fallen, &lost)) &&
         snowpack_expect(ctx, &field->pack, count, (float)options->depth);
    Matter fresh = snow_fresh(world, options);
    for (size_t i = 0; ok && i < count; i++) {
        double added = depth[i] * field->area - field->loose[i].volume;
        field->pack.landings[i] = (Landing){supply[i] * allowed[i], INFINITY, allowed[i]};
        if (!options->rehearsal)
            field->loose[i] = matter_sum(field->loose[i], matter_scaled(fresh, added)), field->cover[i] = cover[i];
    }
    if (!options->rehearsal) {
        world->ledger.in = matter_sum(world->ledger.in, matter_scaled(fresh, fallen * field->area));
        world->ledger.out = matter_sum(world->ledger.out, matter_scaled(fresh, lost * field->area));
        field->typical_depth += (float)options->depth;
    }
    pool_free(&pool);
    return ok;
}

bool snow_check_fields(Context *ctx, const World *world) {
    double bytes = 0;
    for (size_t f = 0; f < world->fields.count; f++)
        bytes += BYTES_PER_CELL * (double)grid_cells(&world->fields.items[f].terrain->grid);
    context_expect(ctx, FOR_GRID, bytes);
    return bytes <= ctx->memory_limit ||
           bad_input(ctx, "--memory-limit: snow on this terrain needs %.0f MB; allow that, or crop or coarsen it",
                     ceil(bytes / 1e6));
}

bool snow_on_fields(Context *ctx, World *world, const StageOptions *stage, const SnowOptions *options, Inputs *inputs) {
    for (size_t f = 0; f < world->fields.count; f++) {
        Field *field = &world->fields.items[f];
        float *share = NULL;
        bool ok = context_progress(ctx, "snowing on terrain", 0);
        if (ok && inputs->selected[field->terrain->instance])
            ok = fall_on(ctx, world, field, stage, options, inputs);
        else if (ok && inputs->mask_is_map && !inputs->mask.rgba) // the models still need the areas
            ok = (share = NEW(ctx, float, grid_cells(&field->terrain->grid))) &&
                 find_allowed(ctx, field, stage, inputs, share);
        free(share);
        if (!ok)
            return false;
    }
    return true;
}

void snow_warn_of_site_options(Context *ctx, const World *world) {
    static const char *const names[] = {"method",   "flutter", "rebound", "passes",    "detail", "rounding",
                                        "overhang", "cornice", "bridge",  "smoothing", "grain",  "spacing"};
    const Climate *climate = &world->climate;
    for (size_t i = 0; i < COUNT_OF(names) && !climate_states(climate, "preset"); i++)
        if (climate_states(climate, names[i]))
            context_warn(ctx, "--%s has no effect on a terrain, whose snow lies on its own cells", names[i]);
}
