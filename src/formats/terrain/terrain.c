// From a grid's own units and map to true metres.
#include "formats/terrain/terrain.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static const double TOLERATED_DISTORTION = 0.01;

static bool parse_range(Context *ctx, const char *text, double range[2]) {
    char low[64];
    const char *comma = strchr(text, ',');
    if (!comma || strchr(comma + 1, ',') || (size_t)(comma - text) >= sizeof low)
        return bad_input(ctx, "--height-range '%s': not two heights; write it like 450,4810", text);
    snprintf(low, sizeof low, "%.*s", (int)(comma - text), text);
    return quantity_parse(ctx, "height-range", low, QUANTITY_LENGTH, &range[0]) &&
           quantity_parse(ctx, "height-range", comma + 1, QUANTITY_LENGTH, &range[1]) &&
           (range[0] < range[1] || bad_input(ctx, "--height-range %s: give the lower height first", text));
}

static void survey_heights(Terrain *terrain) {
    const Grid *grid = &terrain->grid;
    float low = INFINITY, high = -INFINITY;
    terrain->voids = 0;
    for (size_t i = 0; i < grid_cells(grid); i++) {
        terrain->voids += isnan(grid->values[i]) != 0;
        low = minf(grid->values[i], low), high = maxf(grid->values[i], high);
    }
    double unit = isnan(grid->unit) ? 1 : grid->unit;
    terrain->low = low * unit, terrain->high = high * unit;
}

// Tools that convert elevation models often keep the marks of voids and lose their meaning.
static void mask_unstated_voids(Context *ctx, const char *path, Grid *grid) {
    size_t count = 0;
    for (size_t i = 0; isnan(grid->nodata) && i < grid_cells(grid); i++)
        if (grid->values[i] == -32768 || grid->values[i] == -32767 || grid->values[i] == -9999)
            grid->values[i] = NAN, count++;
    if (count)
        context_warn(ctx, "%s: states no nodata; %zu cells of -9999, -32767 or -32768 are taken as voids", path, count);
}

static bool apply_cell(Context *ctx, const char *path, double cell, Grid *grid) {
    if (cell > 0 && grid->crs)
        return bad_input(ctx, "--cell: %s has its own cells on a map; leave the option out", path);
    if (cell > 0 && grid->placed)
        context_warn(ctx, "--cell: replaces the cell size and the origin that %s states", path);
    if (cell > 0)
        grid_set_cell(grid, cell), grid->placed = false;
    else if (!grid->placed)
        context_warn(ctx, "%s: states no cell size, so 1 m is assumed; give the true one with --cell", path);
    return true;
}

static bool apply_range(Context *ctx, const char *path, const char *text, Terrain *terrain) {
    const double usual_relief = 0.15; // of the longer side
    Grid *grid = &terrain->grid;
    double range[2] = {0, usual_relief * grid->transform[1] * fmax(grid->width, grid->height)}, white = 1;
    if (!text && !grid->fractional)
        return true;
    if (text && !parse_range(ctx, text, range))
        return false;
    if (!text)
        context_warn(ctx,
                     "%s: states no heights, so black to white is taken as 0 to %.4g m; give --height-range LOW,HIGH",
                     path, range[1]);
    if (terrain->high > 2 && text_matches_glob("tif*", text_extension(path)) && !grid->crs && terrain->low >= 0)
        white = terrain->high > UINT8_MAX ? UINT16_MAX : UINT8_MAX; // a plain TIFF of integers
    if (terrain->low < -white || terrain->high > 2 * white)
        return bad_input(ctx, "--height-range: %s holds heights of %.6g to %.6g, not 0 to 1; leave the option out",
                         path, terrain->low, terrain->high);
    for (size_t i = 0; i < grid_cells(grid); i++)
        grid->values[i] = (float)(range[0] + (range[1] - range[0]) * grid->values[i] / white);
    grid->unit = 1;
    return true;
}

// A map without a CRS is in degrees if it fits on the globe and would otherwise be a needle.
static bool looks_like_degrees(const Terrain *terrain) {
    const Grid *grid = &terrain->grid;
    double width = fabs(grid->transform[1]) * grid->width;
    return grid->placed && fabs(terrain->centre[0]) <= 360 && fabs(terrain->centre[1]) < 90 &&
           fabs(grid->transform[1]) < 0.05 && terrain->high - terrain->low > 20 * width;
}

static bool settle_map(Context *ctx, const char *path, double units, Terrain *terrain) {
    const Grid *grid = &terrain->grid;
    CrsFacts *map = &terrain->map;
    double unit = grid->placed && !isnan(units) ? units : 1;
    *map = (CrsFacts){"", false, unit, {unit, unit}, NAN, NAN, NAN};
    grid_to_map(grid, (double[]){grid->width / 2.0, grid->height / 2.0}, terrain->centre);
    if (grid->crs && !crs_measure(ctx, path, grid->crs, terrain->centre, map))
        return false;
    if (!grid->crs && isnan(units) && looks_like_degrees(terrain)) {
        *map = crs_plain_degrees(terrain->centre);
        context_warn(ctx, "%s: has no CRS, and its cells are taken as degrees; if they are not, give --units", path);
    }
    if (fabs(map->latitude) >= 90 || !(map->scale[0] > 0 && map->scale[1] > 0))
        return bad_input(ctx, "%s: lies off the globe in its CRS (%s); assign the right one with gdal_edit", path,
                         map->name);
    double distortion = fmax(fabs(map->scale[0] / map->unit - 1), fabs(map->scale[1] / map->unit - 1));
    for (int k = 0; k < 2; k++) {
        map->scale[k] = distortion > TOLERATED_DISTORTION ? map->scale[k] : map->unit;
        terrain->anchor[k] = map->geographic ? 0 : terrain->centre[k];
    }
    return true;
}

static bool share_frame(Context *ctx, const char *path, const Terrain *first, Terrain *terrain) {
    bool same;
    if (!crs_compare(ctx, path, first->grid.crs, terrain->grid.crs, &same))
        return false;
    if (!same || first->map.geographic != terrain->map.geographic)
        return bad_input(ctx, "%s: its CRS is not the first terrain's; reproject it with gdalwarp", path);
    memcpy(terrain->centre, first->centre, sizeof first->centre);
    memcpy(terrain->anchor, first->anchor, sizeof first->anchor);
    memcpy(terrain->map.scale, first->map.scale, sizeof first->map.scale);
    terrain->map.unit = first->map.unit;
    return true;
}

bool terrain_settle(Context *ctx, const char *path, const TerrainOptions *options, double units, const Terrain *first,
                    Terrain *terrain) {
    const double farthest = 1e9; // m
    Grid *grid = &terrain->grid;
    mask_unstated_voids(ctx, path, grid);
    survey_heights(terrain);
    if (!apply_cell(ctx, path, options->cell, grid) || !apply_range(ctx, path, options->height_range, terrain) ||
        !settle_map(ctx, path, units, terrain) || (first && !share_frame(ctx, path, first, terrain)))
        return false;
    if (!isnan(units) && options->height_range)
        return bad_input(ctx, "--units and --height-range both set the heights of %s; give only one of them", path);
    if (!isnan(units))
        grid->unit = units;
    if (isnan(grid->unit))
        grid->unit = isnan(terrain->map.height_unit) ? terrain->map.unit : terrain->map.height_unit;
    const double *t = grid->transform, *scale = terrain->map.scale;
    for (int k = 0; k < 2; k++)
        terrain->cell[k] = hypot(scale[0] * t[1 + k], scale[1] * t[4 + k]);
    survey_heights(terrain);
    return (terrain->low > -farthest && terrain->high < farthest) ||
           bad_input(ctx, "%s: heights of %g to %g m are out of range; state the nodata value in the file", path,
                     terrain->low, terrain->high);
}

void terrain_free(Terrain *terrain) {
    if (terrain)
        grid_free(&terrain->grid);
    free(terrain);
}

void terrain_map_to_frame(const Terrain *terrain, const double map[2], double frame[2]) {
    for (int k = 0; k < 2; k++)
        frame[k] = terrain->anchor[k] + (map[k] - terrain->centre[k]) * terrain->map.scale[k] / terrain->map.unit;
}

Affine terrain_grid_to_frame(const Terrain *terrain) {
    const double *t = terrain->grid.transform, unit = terrain->map.unit;
    double corner[2], east = terrain->map.scale[0] / unit, north = terrain->map.scale[1] / unit;
    terrain_map_to_frame(terrain, (double[]){t[0], t[3]}, corner);
    return (Affine){{{east * t[1], east * t[2], 0, corner[0]},
                     {north * t[4], north * t[5], 0, corner[1]},
                     {0, 0, terrain->grid.unit / unit, 0}}};
}

double terrain_height_at(const Terrain *terrain, const double frame[2]) {
    const Grid *grid = &terrain->grid;
    Affine to_frame = terrain_grid_to_frame(terrain), to_grid = affine_inverse(&to_frame);
    double at[3];
    affine_apply(&to_grid, (double[]){frame[0], frame[1], 0}, at);
    double x = at[0] - 0.5, y = at[1] - 0.5;
    if (!(x >= 0 && y >= 0 && x <= grid->width - 1 && y <= grid->height - 1))
        return NAN;
    double column = fmin(floor(x), grid->width - 2), row = fmin(floor(y), grid->height - 2);
    const float *above = grid->values + (size_t)row * grid->width + (size_t)column, *below = above + grid->width;
    float across = (float)(x - column);
    return to_frame.m[2][2] *
           lerpf(lerpf(above[0], above[1], across), lerpf(below[0], below[1], across), (float)(y - row));
}

void terrain_choose_view(const Terrain *terrain, double *bearing, double *elevation) {
    const double hillside = 0.1; // the least mean slope
    const Grid *grid = &terrain->grid;
    double rise[2] = {0, 0}, count = 0; // per column and per row
    for (size_t i = 0; i + grid->width < grid_cells(grid); i++) {
        double across = grid->values[i + 1] - grid->values[i], down = grid->values[i + grid->width] - grid->values[i];
        if ((i + 1) % grid->width && !isnan(across + down))
            rise[0] += across, rise[1] += down, count++;
    }
    Affine to_frame = terrain_grid_to_frame(terrain);
    Vec3 normal = affine_normal(&to_frame, vec3((float)-rise[0], (float)-rise[1], (float)count));
    *elevation = 28;
    if (length2(plan(normal)) > hillside * normal.z)
        *bearing = atan2f(normal.x, normal.y) / DEGREE + 20;
}
