// Taking a relief from a terrain or from meshes, and carrying values between it and the terrain's cells.
#include "world/landscape.h"

#include "base/text.h"
#include "compute/parallel.h"
#include "formats/picture.h"
#include "formats/terrain/overlay.h"
#include "solvers/cover/flakes.h"

static bool relief_of(Context *ctx, const Field *field, const float *heights, Relief *relief) {
    const Grid *grid = &field->terrain->grid;
    const Affine *to_world = &field->to_world;
    *relief = (Relief){grid->width,
                       grid->height,
                       plan(affine_point(to_world, vec3(0.5f, 0.5f, 0))),
                       plan(affine_direction(to_world, vec3(1, 0, 0))),
                       plan(affine_direction(to_world, vec3(0, 1, 0))),
                       NEW(ctx, float, grid_cells(grid)),
                       1};
    for (size_t i = 0; relief->ground && i < grid_cells(grid); i++)
        relief->ground[i] = (float)(to_world->m[2][2] * heights[i] + to_world->m[2][3]);
    return relief->ground != NULL;
}

bool field_relief(Context *ctx, const Field *field, Relief *relief) {
    return relief_of(ctx, field, field_heights(field), relief);
}

bool field_bed(Context *ctx, const Field *field, Relief *relief) {
    return relief_of(ctx, field, field->terrain->grid.values, relief);
}

bool landscape_raise(Context *ctx, World *world) {
    if (!glacier_exists(&world->glacier) || world->fields.count != 1)
        return true;
    Field *field = world->fields.items;
    const Grid *grid = &field->terrain->grid;
    Pool pool = {ctx};
    const float *ice = glacier_thickness(&pool, &world->glacier);
    if (ice && !field->raised)
        field->raised = NEW(ctx, float, grid_cells(grid));
    for (size_t i = 0; ice && field->raised && i < grid_cells(grid); i++)
        field->raised[i] = grid->values[i] + (float)(fmaxf(ice[i], 0) / field->to_world.m[2][2]);
    pool_free(&pool);
    return context_running(ctx);
}

static bool check_size(Context *ctx, double cells, CellCost cost, double spacing) {
    double most = fmin(ctx->memory_limit / cost.bytes, MOST_GRID_CELLS);
    context_expect(ctx, FOR_GRID, cells * (cost.bytes - cost.reached));
    if (cells <= most)
        return true;
    return isnan(spacing) ? bad_input(ctx, "--memory-limit: this landscape needs %.0f MB; allow that, or crop it%s",
                                      ceil(cells * cost.bytes / 1e6), cost.remedy)
                          : bad_input(ctx, "--spacing: makes %.3g cells, which do not fit; give %.2gm or more%s", cells,
                                      1.1 * spacing * sqrt(cells / most), most < MOST_GRID_CELLS ? cost.remedy : "");
}

static bool survey_terrain(Context *ctx, const Field *field, double spacing, CellCost cost, Relief *relief) {
    double own = sqrt(field->area), factor = isnan(spacing) ? 1 : fmax(round(own / spacing), 1);
    if (!check_size(ctx, (double)grid_cells(&field->terrain->grid) * factor * factor, cost, factor > 1 ? spacing : NAN))
        return false;
    if (factor == 1)
        return field_relief(ctx, field, relief);
    Relief coarse;
    bool ok = field_relief(ctx, field, &coarse) && relief_refine(ctx, &coarse, (int)factor, relief);
    relief_free(&coarse);
    return ok;
}

// North is up, as in a picture.
static bool survey_meshes(Context *ctx, World *world, double spacing, int side, CellCost cost, Relief *relief) {
    Box box = scene_bounds(&world->model.scene);
    Vec3 size = box_size(box);
    float cell = isnan(spacing) ? maxf(maxf(size.x, size.y), 1e-3f) / (float)side : (float)spacing;
    double width = fmax(round((double)size.x / cell), 2), height = fmax(round((double)size.y / cell), 2);
    if (!check_size(ctx, width * height, cost, spacing) || !world_index(ctx, world))
        return false;
    Vec2 corner = scale2(vec2(1 - (float)width, (float)height - 1), 0.5f * cell);
    *relief = (Relief){(int)width,    (int)height,    add2(plan(box_centre(box)), corner),
                       vec2(cell, 0), vec2(0, -cell), NEW(ctx, float, (size_t)(width * height))};
    PARALLEL_FOR(ctx, 1024)
    for (size_t i = 0; i < (relief->ground ? relief_cells(relief) : 0); i++) {
        Vec3 top = at_height(relief_to_world(relief, relief_place(relief, i)), box.high.z + cell);
        Hit hit;
        relief->ground[i] = rays_hit(world->rays, top, vec3(0, 0, -1), INFINITY, &hit) ? top.z - hit.distance : NAN;
    }
    return relief->ground != NULL;
}

bool landscape_survey(Context *ctx, World *world, double spacing, int side, CellCost cost, Relief *relief) {
    *relief = (Relief){0};
    if (world->fields.count > 1)
        return bad_input(ctx, "%s: nothing flows from one terrain to another; join them with gdalwarp",
                         model_first_terrain(&world->model)->path);
    return world->fields.count ? survey_terrain(ctx, &world->fields.items[0], spacing, cost, relief)
                               : survey_meshes(ctx, world, spacing, side, cost, relief);
}

// On meshes, a map's coordinates are the input's east and north.
static Grid map_of(const World *world, const Relief *relief) {
    Grid grid = {relief->width, relief->height, relief->ground, .placed = true};
    if (relief->fineness) {
        const Grid *own = &world->fields.items[0].terrain->grid;
        for (int k = 0; k < 6; k++)
            grid.transform[k] = own->transform[k] / (k % 3 ? relief->fineness : 1);
        grid.crs = own->crs, grid.placed = own->placed;
        return grid;
    }
    const ModelInput *input = &world->model.inputs.items[0];
    double corner[3], cell = relief->across.x / input->unit;
    model_point_from_world(&world->model, at_height(relief_to_world(relief, vec2(-0.5f, -0.5f)), 0), corner);
    grid.transform[0] = corner[0] / input->unit, grid.transform[1] = cell, grid.transform[5] = -cell;
    grid.transform[3] = (input->up == UP_Z ? corner[1] : -corner[2]) / input->unit;
    return grid;
}

static bool stretch_picture(Context *ctx, const Relief *relief, const char *path, float *share) {
    Image image = {0};
    bool ok = picture_read(ctx, path, &image);
    for (size_t i = 0; ok && i < relief_cells(relief); i++) {
        Vec2 at = relief_place(relief, i);
        float v = (at.y + 0.5f) / (float)relief->height;
        share[i] =
            picture_brightness(&image, vec2((at.x + 0.5f) / (float)relief->width, relief->down.y > 0 ? 1 - v : v));
    }
    image_free(&image);
    return ok;
}

bool landscape_read_area(Context *ctx, const World *world, const Relief *relief, const char *option, const char *path,
                         float *share) {
    Grid grid = map_of(world, relief);
    if (!(area_can_read(text_extension(path)) ? area_read(ctx, path, &grid, share)
                                              : stretch_picture(ctx, relief, path, share)))
        return false;
    bool any = false;
    for (size_t i = 0; i < relief_cells(relief); i++)
        any |= (share[i] = isnan(relief->ground[i]) ? 0 : share[i]) > 0;
    return any || bad_input(ctx, "--%s %s: covers none of the ground; check its coordinates, or paint the area white",
                            option, path);
}

const float *landscape_band(Pool *pool, const Relief *relief, const float *values, bool greatest) {
    size_t side = (size_t)relief->fineness, width = (size_t)relief->width / side;
    float *band = values ? POOL_NEW(pool, float, relief_cells(relief) / (side * side)) : NULL;
    for (size_t y = 0, i = 0; band && y < (size_t)relief->height; y++)
        for (size_t x = 0; x < (size_t)relief->width; x++, i++) {
            float *value = &band[y / side * width + x / side];
            *value = isnan(relief->ground[i]) ? NAN
                     : greatest               ? maxf(*value, values[i])
                                              : *value + values[i] / (float)(side * side);
        }
    return band;
}
