// Terrain results as rasters, and the conversion of terrains and weather.
#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "compute/parallel.h"
#include "formats/hdr.h"
#include "formats/picture.h"
#include "run/land.h"
#include "run/models.h"

static bool has_extension(const char *path, const char *extension) {
    return text_equal_nocase(text_extension(path), extension);
}

static bool is_geotiff(const char *path) {
    return has_extension(path, "tif") || has_extension(path, "tiff");
}

bool rasters_can_write(const Task *task, const char *extension) {
    enum { FOR_EFFECTS = 4 };
    static const char *const known[] = {"tif", "tiff", "asc", "npy", "exr", "png", "csv"};
    for (size_t i = 0; i < (task->kind == TASK_CONVERT ? COUNT_OF(known) : FOR_EFFECTS); i++)
        if (text_equal_nocase(extension, known[i]))
            return true;
    return false;
}

static bool check_prj(Context *ctx, const Model *model, const char *path) {
    char *prj = asc_prj_path(ctx, path);
    for (size_t i = 0; prj && i < model->inputs.count; i++) {
        const ModelInput *input = &model->inputs.items[i];
        char *own = input->terrain && !is_geotiff(input->path) ? asc_prj_path(ctx, input->path) : NULL;
        if (own && file_exists(own) && file_is_same(own, prj))
            context_record(ctx, STATUS_BAD_INPUT,
                           "%s: belongs to an input, and inputs are never overwritten; choose another name for %s", prj,
                           path);
        free(own);
    }
    free(prj);
    return context_running(ctx);
}

static bool check_raster(Context *ctx, const World *world, const char *path) {
    if (world->fields.count == 0)
        return bad_input(
            ctx, "-o %s: a raster needs a terrain among the inputs; for models, write .glb, or render a picture", path);
    if (world->fields.count > 1)
        return bad_input(ctx, "-o %s: a raster has one grid, and there are %zu terrains; join them with gdalwarp", path,
                         world->fields.count);
    const double *t = world->fields.items[0].terrain->grid.transform;
    if (!is_geotiff(path) && (t[2] != 0 || t[4] != 0 || t[1] < 0))
        return bad_input(ctx, "-o %s: only GeoTIFF holds a turned grid; write .tif", path);
    return !has_extension(path, "asc") || check_prj(ctx, &world->model, path);
}

bool rasters_check(Context *ctx, const Run *run) {
    const World *world = &run->world;
    bool converts = run->job->task.kind == TASK_CONVERT, writes_weather = false;
    for (size_t i = 0; i < run->job->outputs.count; i++) {
        const char *path = run->job->outputs.items[i];
        if (models_is_particle_table(run, path))
            continue;
        bool table = converts && has_extension(path, "csv");
        writes_weather |= table;
        if (table && !world->climate.series.count)
            return bad_input(ctx, "-o %s: convert writes weather as CSV, and no input is weather; write .ply or .glb",
                             path);
        if (!table && !world->model.inputs.count)
            return bad_input(ctx, "-o %s: weather converts only to a table; end the name with .csv", path);
        if (!table && rasters_can_write(&run->job->task, text_extension(path)) && !check_raster(ctx, world, path))
            return false;
    }
    if (converts && world->climate.series.count && !writes_weather)
        return bad_input(ctx, "%s: no output would hold the weather; add -o NAME.csv", world->climate.series.path);
    return true;
}

static bool write_bands(Context *ctx, const char *path, const Grid *grid, const Band *bands, size_t count) {
    if (has_extension(path, "npy"))
        return npy_write(ctx, path, grid, bands, count);
    return is_geotiff(path) ? geotiff_write(ctx, path, grid, bands, count) : asc_write(ctx, path, grid, &bands[0]);
}

// Water and ice lie on surfels, which may be larger or smaller than cells. Both are depths over the ground plan.
static void sample_runoff(const Coat *coat, const Field *field, size_t cell, float *water, float *ice) {
    Blend blend;
    Spot spot = {field_point(field, cell), field_normal(field, cell), field->terrain->instance};
    surfels_blend(&coat->skin.surfels, &(SurfelCursor){0}, spot, &blend);
    for (int k = 0; k < blend.count; k++) {
        const Wetting *w = &coat->runoff.wettings[blend.surfels[k]];
        double weight = blend.weights[k] / bed_area(&coat->skin.surfels.list.items[blend.surfels[k]]);
        *water += (float)(weight * w->water / WATER_DENSITY);
        *ice += (float)(weight * w->ice_volume);
    }
}

// The bands are those in use. An avalanche's come first, and a glacier's unless snow has fallen since.
static bool write_results(Context *ctx, const char *path, const World *world) {
    enum { SNOW, SWE, WATER, ICE, PEAK_DEPTH, PEAK_SPEED, BANDS };
    const Field *field = &world->fields.items[0];
    const Grid *grid = &field->terrain->grid;
    const Lake *lake = &world->waters.lake;
    size_t cells = grid_cells(grid), count = 0;
    bool wet = world->coat.runoff.wettings, flooded = lake->columns, icy = glacier_exists(&world->glacier),
         slid = snowslide_exists(&world->slide), snowy = field->loose || slid || !(wet || flooded || icy);
    const bool used[BANDS] = {snowy, snowy, wet || flooded, wet && !icy, flooded && !slid, flooded && !slid};
    Band bands[BANDS] = {{"snow_depth", "m"},    {"swe", "kg/m2"},        {"water_depth", "m"},
                         {"ice_thickness", "m"}, {"peak_thickness", "m"}, {"peak_speed", "m/s"}};
    Pool pool = {ctx};
    float *planes[BANDS] = {0};
    for (int b = 0; b < BANDS; b++)
        if (used[b])
            bands[count] = bands[b], bands[count++].values = planes[b] = POOL_NEW(&pool, float, cells);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < (pool.failed ? 0 : cells); i++) {
        bool known = !isnan(grid->values[i]);
        float values[BANDS] = {field_depth(field, i), field->loose ? (float)(field->loose[i].water / field->area) : 0};
        if (known && wet)
            sample_runoff(&world->coat, field, i, &values[WATER], &values[ICE]);
        uint32_t c = known ? lake_cell_at(lake, plan(field_point(field, i))) : NO_INDEX;
        if (c != NO_INDEX)
            values[WATER] += (float)lake->depth[c], values[PEAK_DEPTH] = lake->peak_depth[c],
                                                    values[PEAK_SPEED] = lake->peak_speed[c];
        for (int b = 0; b < BANDS; b++)
            if (planes[b])
                planes[b][i] = known ? values[b] : NAN;
    }
    Band all[BANDS + SNOWSLIDE_BANDS + MOST_GLACIER_BANDS + MOST_FIELD_BANDS];
    size_t before = slid ? snowslide_bands(&pool, &world->slide, all) : 0;
    for (size_t i = 0; slid && !pool.failed && i < cells; i++) { // its deposit is snow too
        float depth = all[SNOWSLIDE_BANDS - 1].values[i];
        planes[SNOW][i] += depth, planes[SWE][i] += depth * world->slide.flow.density;
    }
    bool snowed = icy && fields_total(&world->fields).water > 0;
    before += icy && !snowed ? glacier_bands(&pool, &world->glacier, all + before) : 0;
    memcpy(all + before, bands, count * sizeof *bands);
    count += before;
    count += field_bands(&pool, field, all + count);
    count += snowed ? glacier_bands(&pool, &world->glacier, all + count) : 0;
    bool ok = !pool.failed && write_bands(ctx, path, grid, all, count);
    pool_free(&pool);
    return ok;
}

static bool encode_png(Context *ctx, const Terrain *terrain, const float *metres, Bytes *file) {
    size_t count = grid_cells(&terrain->grid);
    uint16_t *grey = NEW(ctx, uint16_t, count);
    double span = fmax(terrain->high - terrain->low, 1e-3);
    for (size_t i = 0; grey && i < count; i++)
        grey[i] = (uint16_t)lrint(UINT16_MAX * fmin(fmax((metres[i] - terrain->low) / span, 0), 1));
    bool ok = grey && picture_encode_png16(ctx, grey, terrain->grid.width, terrain->grid.height, file);
    free(grey);
    return ok;
}

// Pictures have no place for the scale, so the user is told it.
static void describe_picture(Context *ctx, const char *path, const Terrain *terrain) {
    if (has_extension(path, "png"))
        context_note(ctx, "%s: read it with --cell %.9g --height-range %.9g,%.9g", path, terrain->cell[0], terrain->low,
                     fmax(terrain->high, terrain->low + 1e-3));
    else
        context_note(ctx, "%s: heights are metres; read it with --cell %.9g", path, terrain->cell[0]);
    if (has_extension(path, "png") && terrain->voids)
        context_warn(ctx, "%s: its %zu voids are black, like the lowest ground; .tif, .asc and .exr keep them", path,
                     terrain->voids);
    if (fabs(terrain->cell[1] / terrain->cell[0] - 1) > 1e-3)
        context_warn(
            ctx, "%s: its cells are %.4g x %.4g m, and programs take them for squares; reproject with gdalwarp first",
            path, terrain->cell[0], terrain->cell[1]);
}

static bool write_picture(Context *ctx, const char *path, const Terrain *terrain) {
    const Grid *grid = &terrain->grid;
    float *metres = NEW(ctx, float, grid_cells(grid));
    for (int y = 0; metres && y < grid->height; y++) {
        const float *row = grid->values + (size_t)(grid->transform[5] < 0 ? y : grid->height - 1 - y) * grid->width;
        for (int x = 0; x < grid->width; x++)
            metres[(size_t)y * grid->width + x] = (float)(row[x] * grid->unit);
    }
    Bytes file = {0};
    bool ok = metres &&
              (has_extension(path, "png") ? encode_png(ctx, terrain, metres, &file)
                                          : hdr_encode_exr(ctx, grid->width, grid->height, "Y", metres, &file)) &&
              file_write(ctx, path, file.items, file.count);
    if (ok)
        describe_picture(ctx, path, terrain);
    free(metres);
    ARRAY_FREE(&file);
    return ok;
}

// Heights are written in the map's own unit, which is what a reader without other word assumes.
static bool write_heights(Context *ctx, const char *path, const Terrain *terrain) {
    const Grid *grid = &terrain->grid;
    double unit = grid->crs ? terrain->map.unit : 1;
    bool feet = fabs(unit / 0.3048 - 1) < 1e-5;
    unit = feet ? unit : 1;
    float *heights = NEW(ctx, float, grid_cells(grid));
    for (size_t i = 0; heights && i < grid_cells(grid); i++)
        heights[i] = (float)(grid->values[i] * (grid->unit / unit));
    const char *name = !feet ? "m" : unit > 0.3048003 ? "US survey foot" : "ft";
    bool ok = heights && write_bands(ctx, path, grid, &(Band){"elevation", name, heights}, 1);
    free(heights);
    return ok;
}

// A map without a CRS is written in metres, whatever unit its file had.
static Terrain as_written(const Terrain *terrain) {
    Terrain written = *terrain;
    for (int k = 0; k < 6 && !terrain->grid.crs; k++)
        written.grid.transform[k] *= terrain->map.unit;
    return written;
}

static bool write_one(Context *ctx, const Run *run, const char *path) {
    if (has_extension(path, "csv"))
        return series_write_csv(ctx, path, &run->world.climate.series);
    const Field *field = &run->world.fields.items[0];
    if (run->job->task.effect || (run->adds && !has_extension(path, "exr") && !has_extension(path, "png")))
        return write_results(ctx, path, &run->world);
    Terrain terrain = as_written(field->terrain);
    return (has_extension(path, "exr") || has_extension(path, "png") ? write_picture : write_heights)(ctx, path,
                                                                                                      &terrain);
}

bool rasters_write(Context *ctx, Run *run) {
    for (size_t i = 0; i < run->job->outputs.count; i++) {
        const char *path = run->job->outputs.items[i];
        if (!models_is_particle_table(run, path) && rasters_can_write(&run->job->task, text_extension(path)) &&
            !(write_one(ctx, run, path) && paths_add(ctx, &run->written, path)))
            return false;
    }
    return true;
}
