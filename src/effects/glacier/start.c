// The glacier that a stage starts with: its bed, laws and maps, any ice that the user gives, and the lying snow.
#include "effects/glacier/parts.h"
#include "solvers/glacier/balance.h"
#include "world/landscape.h"

// Peak use, measured: for each of a terrain's cells, from reading it to writing its maps; and for each of the
// glacier's, in its store and in the flow, which ranks divide.
static const double TERRAIN_BYTES = 90, STORE_BYTES = 24, FLOW_BYTES = 48;
static const double SLIPPERINESS = 5.7e-20; // m2/(Pa3 s), a usual value for valley glaciers

// A map of one massif has a third of its ground above the line. A wider one has more lowland, and gets less.
double glacier_usual_line(const Relief *bed) {
    enum { BINS = 4096 };
    const double massif = 130e6; // m2
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < relief_cells(bed); i++)
        low = fminf(low, bed->ground[i]), high = fmaxf(high, bed->ground[i]);
    if (!(high > low))
        return isfinite(low) ? low : 0;
    uint32_t counts[BINS + 1] = {0};
    double known = 0;
    for (size_t i = 0; i < relief_cells(bed); i++)
        if (!isnan(bed->ground[i]))
            counts[(int)((bed->ground[i] - low) / (high - low) * BINS)]++, known++;
    double above = known / 3 * fmin(pow(massif / (known * relief_cell_area(bed)), 0.4), 1);
    int bin = BINS;
    while (bin > 0 && (above -= counts[bin]) > 0)
        bin--;
    return low + (double)(high - low) * bin / BINS;
}

static bool survey(Context *ctx, World *world, const StageOptions *stage) {
    static const int sides[] = {128, 256, 512};
    const float smallest = 500; // m
    Icefield *ice = &world->glacier.ice;
    double fineness = world->fields.count && !isnan(stage->spacing)
                          ? fmax(round(sqrt(world->fields.items->area) / stage->spacing), 1)
                          : 1;
    double bytes = cluster_bytes(ctx, STORE_BYTES + TERRAIN_BYTES / (fineness * fineness), FLOW_BYTES);
    if (!landscape_survey(ctx, world, stage->spacing, sides[stage->quality], (CellCost){bytes, OR_MORE_RANKS},
                          &ice->bed))
        return false;
    const ModelInput *land = model_first_terrain(&world->model);
    world->glacier.datum = (land ? land : world->model.inputs.items)->to_world.m[2][3];
    if (largest3(box_size(world->subject)) < smallest)
        context_warn(
            ctx,
            "the scene is %.3g m across, and glaciers need kilometres; if it stands for a mountain, give its true "
            "size with %s",
            largest3(box_size(world->subject)), land ? "--cell and --height-range" : "--height 2000m");
    size_t cells = relief_cells(&ice->bed);
    ice->shift = NEW(ctx, float, cells), ice->thickness = NEW(ctx, double, cells),
    ice->greatest = NEW(ctx, float, cells);
    return context_running(ctx);
}

static bool lies_on(const Grid *map, const Grid *terrain) {
    bool same = true;
    for (int corner = 0; corner < 4; corner++) {
        double at[2], cell[2], right = corner & 1, low = corner >> 1;
        grid_to_map(map, (double[]){right * map->width, low * map->height}, at);
        grid_from_map(terrain, at, cell);
        same &= fabs(cell[0] - right * terrain->width) < 0.5 && fabs(cell[1] - low * terrain->height) < 0.5;
    }
    return same;
}

// A raster's first band on the bed's cells, for free(). One without a place, or over meshes, is stretched to fit.
static float *read_map(Context *ctx, const World *world, const char *option, const char *path, float least,
                       float most) {
    const Relief *bed = &world->glacier.ice.bed;
    const Grid *terrain = world->fields.count ? &world->fields.items[0].terrain->grid : NULL;
    Grid map;
    bool ok = grid_read(ctx, path, &map) &&
              (!map.fractional || bad_input(ctx, "%s: a picture has no metres; give a .tif, .asc or .exr", path)) &&
              (!terrain || !terrain->placed || !map.placed || lies_on(&map, terrain) ||
               bad_input(ctx, "%s: does not have the terrain's corners; bring it onto that grid with gdalwarp", path));
    for (size_t i = 0; ok && i < grid_cells(&map); i++) {
        map.values[i] = isnan(map.values[i]) ? 0 : map.values[i] * (float)(isnan(map.unit) ? 1 : map.unit);
        ok = (map.values[i] >= least && map.values[i] <= most) ||
             bad_input(ctx, "%s: holds %g, outside %g to %g; check its unit and its nodata", path, map.values[i], least,
                       most);
    }
    float *values = ok ? NEW(ctx, float, relief_cells(bed)) : NULL;
    Relief shape = {map.width, map.height};
    Vec2 scale = vec2((float)map.width / (float)bed->width, (float)map.height / (float)bed->height);
    for (size_t i = 0; values && i < relief_cells(bed); i++) {
        Vec2 at = relief_place(bed, i);
        at = vec2((at.x + 0.5f) * scale.x - 0.5f, (at.y + 0.5f) * scale.y - 0.5f);
        values[i] = isnan(bed->ground[i]) ? 0 : relief_sample(&shape, map.values, at);
    }
    if (!ok)
        context_locate(ctx, "--%s", option);
    grid_free(&map);
    return values;
}

static bool lay_given_ice(Context *ctx, World *world, const char *path) {
    Icefield *ice = &world->glacier.ice;
    float *given = read_map(ctx, world, "ice", path, 0, THICKEST_ICE);
    if (!given)
        return false;
    world->ledger.out = matter_sum(world->ledger.out, glacier_total(&world->glacier));
    double volume = 0;
    for (size_t i = 0; i < relief_cells(&ice->bed); i++)
        ice->thickness[i] = ice->greatest[i] = given[i], volume += (double)given[i] * relief_cell_area(&ice->bed);
    world->ledger.in = matter_sum(world->ledger.in, glacier_matter(volume));
    free(given);
    return true;
}

// The snow's water becomes ice at the melting point, spread over so many cells a side. Its dirt is washed out.
static void bury(World *world, Matter *snow, size_t cell, size_t side) {
    Icefield *ice = &world->glacier.ice;
    Matter made = glacier_matter(snow->water / ICE_DENSITY);
    for (size_t k = 0; k < side * side; k++)
        ice->thickness[cell + k / side * (size_t)ice->bed.width + k % side] +=
            made.volume / (relief_cell_area(&ice->bed) * (double)(side * side));
    ledger_add_heat(&world->ledger, made.enthalpy - snow->enthalpy);
    world->ledger.out.mineral += snow->mineral, world->ledger.out.solute += snow->solute;
    *snow = (Matter){0};
}

// With the snow go its layers, and the heat of the ground under it.
static void take_terrain_snow(World *world, Field *field) {
    size_t side = (size_t)world->glacier.ice.bed.fineness, width = (size_t)field->terrain->grid.width;
    for (size_t i = 0; field->loose && i < grid_cells(&field->terrain->grid); i++) {
        if (field->liquid)
            world->ledger.out = matter_sum(world->ledger.out, field->liquid[i]);
        bury(world, &field->loose[i], (i / width * width * side + i % width) * side, side);
    }
    world->ledger.out = matter_sum(world->ledger.out, snowpack_total(&field->pack));
    snowpack_free(&field->pack);
    strata_free(&field->strata);
    free(field->loose), free(field->cover), free(field->liquid);
    field->loose = field->liquid = NULL, field->cover = NULL;
}

static void take_mesh_snow(World *world, Coat *coat) {
    for (size_t i = 0; coat->loose && i < coat->sites.list.count; i++) {
        uint32_t cell = relief_cell_at(&world->glacier.ice.bed, plan(coat->sites.list.items[i].position));
        if (cell != NO_INDEX)
            bury(world, &coat->loose[i], cell, 1);
        world->ledger.out = matter_sum(world->ledger.out, coat->loose[i]);
        coat->loose[i] = (Matter){0}, coat->cover[i] = 0;
    }
    world->ledger.out = matter_sum(world->ledger.out, snowpack_total(&coat->pack));
    free(coat->pack.blocks);
    coat->pack.blocks = NULL;
}

// A state that was written while a coarser level was at work is brought to the bed's own cells.
static bool take_up(Context *ctx, Icefield *ice) {
    Levels levels;
    bool ok = levels_open(ctx, &ice->bed, ice->level + 1, &levels) && icefield_change_level(ctx, ice, &levels, 0);
    levels_free(&levels);
    return ok;
}

bool glacier_begin(Context *ctx, World *world, const StageOptions *stage, const GlacierOptions *o) {
    Icefield *ice = &world->glacier.ice;
    if (!(glacier_exists(&world->glacier) ? take_up(ctx, ice) : survey(ctx, world, stage)))
        return false;
    float cell = sqrtf(relief_cell_area(&ice->bed));
    if (fabs(stage->spacing / cell - 1) > 0.5)
        context_warn(ctx,
                     "--spacing: the glacier keeps cells of %.3g m, which the terrain or an earlier glacier has; for "
                     "speed, use --quality draft",
                     cell);
    // On a small model, a speed for mountains would take steps without end.
    double fastest = fmin(o->speed_limit, 0.2 * maxf(largest3(box_size(world->subject)), length2(ice->bed.across)));
    ice->law = flow_law(o->softness, o->sliding * SLIPPERINESS, (float)fastest);
    ice->balance = (BalanceLaw){(float)o->gradient, (float)o->accumulation};
    ice->walled = o->edges == GLACIER_WALLS;
    ice->crevassing = (float)o->crevasses, ice->debris = (float)o->debris, ice->seed = ctx->seed;
    free(ice->extra);
    ice->extra = o->balance ? read_map(ctx, world, "balance", o->balance, -100, 100) : NULL;
    if (!context_running(ctx) || (o->ice && !lay_given_ice(ctx, world, o->ice)) ||
        (o->sunshine > 0 && !balance_find_sunshine(ctx, &ice->bed, climate_latitude(&world->climate), ice->shift)))
        return false;
    for (size_t i = 0; i < relief_cells(&ice->bed); i++)
        ice->shift[i] *= (float)o->sunshine;
    if (world->fields.count)
        take_terrain_snow(world, &world->fields.items[0]);
    else
        take_mesh_snow(world, &world->coat);
    return true;
}
