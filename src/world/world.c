// Opening a world, and selecting in it.
#include "world/world.h"

#include "base/text.h"
#include "formats/route_read.h"
#include "materials/water.h"
#include "scenes/scenes.h"
#include "solvers/stefan/icework.h"
#include "world/state/state.h"

#define SCENE(field) offsetof(SceneOptions, field)
static const Parameter scene_items[] = {
    {"units", SCENE(units), PARAMETER_NUMBER, "auto", "What one file unit is: m, cm, mm, in, ft or a number of metres",
     QUANTITY_FILE_UNIT, 1e-9, 1e6, 0.001, 1},
    {"height", SCENE(height), PARAMETER_NUMBER, "auto", "Scale the scene to this height", QUANTITY_LENGTH, 1e-3, 1e5,
     0.5, 50},
    {"up", SCENE(up), PARAMETER_CHOICE, "auto", "The file's vertical axis; by default Y, but Z for PLY and STL",
     .choices = (const char *const[]){"y", "z", NULL}},
    {"ground", SCENE(ground), PARAMETER_FLAG, "false", "Add a ground plane under the scene"},
    {"ground-size", SCENE(ground_size), PARAMETER_NUMBER, "auto", "Add a square ground plane of this side",
     QUANTITY_LENGTH, 0.01, 1e4, 1, 200},
    {"cell", SCENE(terrain.cell), PARAMETER_NUMBER, "auto",
     "The side of a height map's cell; by default what the file says", QUANTITY_LENGTH, 1e-4, 1e5, 0.5, 100,
     .group = "Terrain"},
    {"height-range", SCENE(terrain.height_range), PARAMETER_TEXT, NULL,
     "The heights that black and white stand for in a height map, such as 450,4810", .group = "Terrain",
     .form = "LOW,HIGH"},
    {"drape", SCENE(terrain.drape), PARAMETER_FILE, NULL,
     "A photograph to lay on the terrain: a GeoTIFF in its place, any other picture over the whole grid",
     .group = "Terrain"},
};
const ParameterTable scene_parameters = {"Scene", scene_items, COUNT_OF(scene_items)};

// A slab, since added meshes are closed, so thin that it adds nothing to their volume.
static bool add_ground(Context *ctx, Scene *scene, Box subject, const SceneOptions *options) {
    static const uint32_t faces[6][4] = {{4, 5, 7, 6}, {0, 2, 3, 1}, {0, 1, 5, 4},
                                         {1, 3, 7, 5}, {3, 2, 6, 7}, {2, 0, 4, 6}};
    Vec3 size = box_size(subject), centre = box_centre(subject);
    float margin = largest3(size) > 0 ? maxf(0.45f * size.z, 0.3f * maxf(size.x, size.y)) : 5;
    double side = options->ground_size;
    bool has_wake = length2(options->wake) > 0;
    float reach = has_wake ? 9 * margin : options->scatters ? maxf(5 * margin, 1.5f) : margin;
    centre = along3(centre, at_height(options->wake, 0), isnan(side) ? 3 * margin : 0);
    Vec2 half = isnan(side) ? vec2(size.x / 2 + reach, size.y / 2 + reach) : vec2((float)side / 2, (float)side / 2);
    float level = centre.z - size.z / 2, thickness = 1e-4f * minf(margin, 5) + 2e-6f * fabsf(level);
    Mesh mesh;
    if (!mesh_create(ctx, &mesh, "sastrugi_ground", 8, 12, 0))
        return false;
    for (int v = 0; v < 8; v++) // just below the scene, whose own floor may be at that level
        mesh.positions[v] = vec3(centre.x + (v & 1 ? half.x : -half.x), centre.y + (v & 2 ? half.y : -half.y),
                                 level - (v & 4 ? 1.0f : 2.0f) * thickness);
    for (size_t t = 0; t < 12; t++)
        for (size_t k = 0; k < 3; k++)
            mesh.triangles[t][k] = faces[t / 2][k ? k + t % 2 : 0];
    mesh.material = scene_add_material(ctx, scene, "sastrugi_ground", material_plain(vec3(0.13f, 0.105f, 0.075f), 1));
    return scene_add_object(ctx, scene, &mesh) && context_running(ctx);
}

// Widens a box to hold a route, seen from above.
static bool add_route(Context *ctx, const Model *model, const char *path, Box *box) {
    Route route = {0};
    bool ok = route_read(ctx, path, model, &route);
    for (size_t i = 0; ok && !box_is_empty(*box) && i < route.count; i++)
        *box = box_with(*box, at_height(plan(route.items[i].position), box->low.z));
    ARRAY_FREE(&route);
    return ok;
}

// A state's matter lies on its own scene, which therefore cannot change.
static bool open_state(Context *ctx, World *world, const char *path, size_t inputs, const SceneOptions *options) {
    const InputPlace *place = options->places;
    if (inputs > 1)
        return bad_input(
            ctx, "%s: a state file holds a whole scene, so give it alone; to combine models, write it as .glb first",
            path);
    if (!isnan(options->units) || !isnan(options->height) || options->up >= 0 || options->ground ||
        !isnan(options->ground_size) || !isnan(options->terrain.cell) || options->terrain.height_range ||
        options->terrain.drape || (place && (!isnan(place->units) || !isnan(place->height) || place->up >= 0)))
        return bad_input(ctx,
                         "%s: a state file keeps the scale, axes and ground that it was made with; drop --units, "
                         "--height, --up, --ground and the options of terrain",
                         path);
    if (!state_read(ctx, path, world))
        return false;
    Vec3 size = box_size(world->subject);
    bool brief = world->clock.elapsed < HOUR;
    context_note(ctx, "%s: the state of %s after %.4g %s, %.4g x %.4g m and %.4g m high", path,
                 world->model.inputs.items[0].path, world->clock.elapsed / (brief ? 1 : DAY), brief ? "s" : "d", size.x,
                 size.y, size.z);
    return true;
}

bool world_open(Context *ctx, World *world, const char *const *paths, size_t count, const SceneOptions *options) {
    for (size_t i = 0; i < count; i++)
        if (state_is_file(paths[i]))
            return open_state(ctx, world, paths[i], count, options);
    world->quality = 1;
    ReadOptions reading = {.units = options->units,
                           .height = options->height,
                           .up = options->up,
                           .generate = scenes_generate,
                           .terrain = options->terrain,
                           .places = options->places,
                           .may_be_small = options->scatters};
    if (!model_read(ctx, paths, count, &reading, &world->model) || !fields_open(ctx, &world->model, &world->fields))
        return false;
    world->subject = scene_bounds(&world->model.scene);
    bool grounded = options->ground || !isnan(options->ground_size);
    Box stage = world->subject;
    return !grounded || ((!options->route || add_route(ctx, &world->model, options->route, &stage)) &&
                         add_ground(ctx, &world->model.scene, stage, options));
}

bool world_index(Context *ctx, World *world) {
    if (!world->rays)
        world->rays = (world->fields.count ? rays_build_for_terrain : rays_build)(ctx, &world->model.scene);
    return world->rays != NULL;
}

void world_place_bodies(World *world) {
    for (size_t p = 0; p < world->bodies.placements.count; p++) {
        const BodyPlace *placement = &world->bodies.placements.items[p];
        world->model.scene.instances.items[placement->instance].transform =
            affine_product(&placement->settled, &placement->rest);
        rays_free(world->rays);
        world->rays = NULL;
    }
}

void world_free_stores(World *world) {
    coat_free(&world->coat);
    bodies_free(&world->bodies);
    granular_free(&world->granular);
    waters_free(&world->waters);
    droplets_free(&world->droplets);
    frost_free(&world->frost);
    churn_free(&world->churn);
    glacier_free(&world->glacier);
    snowslide_free(&world->slide);
    snowflakes_free(&world->snowflakes);
    icework_free(world->icework), world->icework = NULL;
    flurry_free(&world->flurry);
    fields_free(&world->fields);
    wind_field_free(&world->wind);
    world->sand = (SandPlan){0};
}

void world_free(World *world) {
    world_free_stores(world);
    rays_free(world->rays);
    series_free(&world->climate.series);
    model_free(&world->model);
    *world = (World){0};
}

const WindField *world_wind(const World *world) {
    return wind_field_toward(&world->wind, weather_downwind(&world->weather));
}

void world_shed_plaster(World *world) {
    world->ledger.out = matter_sum(world->ledger.out, world->coat.plaster.matter);
    mesh_free(&world->coat.plaster.mesh);
    world->coat.plaster = (Plaster){0};
}

bool world_adds(const World *world) {
    bool adds = world->coat.loose || world->coat.runoff.wettings || sand_is_planned(&world->sand) ||
                world->waters.plan.exists || droplets_exist(&world->droplets) || churn_exists(&world->churn) ||
                world->streamlines || frost_exists(&world->frost) || glacier_exists(&world->glacier) ||
                snowslide_exists(&world->slide);
    adds |= world->icework != NULL;
    for (size_t f = 0; f < world->fields.count; f++)
        adds |= world->fields.items[f].loose != NULL;
    return adds || world->snowflakes.flakes.count || flurry_exists(&world->flurry);
}

Matter world_total(const World *world) {
    Matter total = matter_sum(coat_total_of_all(&world->coat), fields_total(&world->fields));
    for (size_t f = 0; f < world->fields.count; f++) {
        const Field *field = &world->fields.items[f];
        total = matter_sum(total, snowpack_total(&field->pack));
        for (size_t i = 0; field->liquid && i < grid_cells(&field->terrain->grid); i++)
            total = matter_sum(total, field->liquid[i]);
    }
    total = matter_sum(matter_sum(total, waters_total(&world->waters)), churn_total(&world->churn));
    total = matter_sum(matter_sum(total, glacier_total(&world->glacier)), snowslide_total(&world->slide));
    total = matter_sum(total, icework_total(world->icework));
    total = matter_sum(total, water_matter(droplets_mass(&world->droplets) / WATER_DENSITY));
    total = matter_sum(matter_sum(total, snowflakes_total(&world->snowflakes)), flurry_total(&world->flurry));
    total = matter_sum(total, frost_total(&world->frost));
    return sand_is_planned(&world->sand) ? matter_sum(total, sand_matter(&world->sand, granular_mass(&world->granular)))
                                         : total;
}

Matter world_snow(const World *world) {
    return matter_sum(coat_total(&world->coat), fields_total(&world->fields));
}

bool world_select(Context *ctx, const World *world, const char *option, const Globs *globs, bool *selected) {
    const Scene *scene = &world->model.scene;
    for (size_t g = 0; g < globs->count; g++) {
        Suggestion suggestion = {.wrong = globs->items[g]};
        bool any = false;
        for (size_t i = 0; i < scene->instances.count; i++) {
            const char *names[] = {scene->instances.items[i].name, scene_material_of(scene, i)->name};
            for (size_t n = 0; n < COUNT_OF(names); n++)
                if (text_matches_glob(globs->items[g], names[n]))
                    any = selected[i] = true;
                else if (!any && names[n][0])
                    suggestion_offer(&suggestion, names[n]);
        }
        if (!any)
            return bad_input(
                ctx, "--%s '%s': no object or material has such a name; did you mean '%s'? `sastrugi info` lists them",
                option, globs->items[g], suggestion.nearest ? suggestion.nearest : "*");
    }
    return true;
}
