// Reads the inputs, and settles the world's frame from their units, axes and place.
#include <string.h>

#include "base/text.h"
#include "formats/gltf/document.h"
#include "formats/picture.h"
#include "formats/readers.h"
#include "formats/terrain/siting.h"

#define BUILTIN "builtin:"
#define ORIGIN_NEAR 200.0 // m; a scene this near its file's origin keeps it, as does one within four of its sizes
#define ORIGIN_GRID 128.0 // m; other origins lie on this grid, so that moving one object does not shift them

// How many a scene has of the things that only pictures show.
typedef struct Fixtures {
    size_t lights, viewpoints, volumes, swarms;
} Fixtures;

// What is known of an input before the world's frame is.
typedef struct Survey {
    Extent extent; // in its own coordinates
    Fixtures first, end;
    double offset[3]; // m, Z up: sets a model on a terrain, or where a recipe says
    double turn;      // radians clockwise
} Survey;

static Fixtures count_fixtures(const Scene *scene) {
    return (Fixtures){scene->lights.count, scene->viewpoints.count, scene->volumes.count, scene->swarms.count};
}

static bool is_builtin(const ModelInput *input) {
    return text_starts_with(input->path, BUILTIN);
}

// Moves the instances of `from`, with all that they use, to the end of `to`, for which there must be room.
static void move_scene(Scene *to, Scene *from) {
    SceneMark base = scene_mark(to);
    for (size_t i = 0; i < from->images.count; i++)
        to->images.items[to->images.count++] = from->images.items[i];
    for (size_t i = 0; i < from->materials.count; i++) {
        Material m = from->materials.items[i];
        Texture *maps[] = {&m.colour_map, &m.metal_rough_map, &m.normal_map, &m.occlusion_map, &m.emission_map};
        for (size_t k = 0; k < COUNT_OF(maps); k++)
            maps[k]->image += maps[k]->image == NO_INDEX ? 0 : (uint32_t)base.images;
        to->materials.items[to->materials.count++] = m;
    }
    for (size_t i = 0; i < from->meshes.count; i++) {
        from->meshes.items[i].material += (uint32_t)base.materials;
        to->meshes.items[to->meshes.count++] = from->meshes.items[i];
    }
    for (size_t i = 0; i < from->instances.count; i++) {
        from->instances.items[i].mesh += (uint32_t)base.meshes;
        to->instances.items[to->instances.count++] = from->instances.items[i];
    }
    for (size_t i = 0; i < from->volumes.count; i++)
        to->volumes.items[to->volumes.count++] = from->volumes.items[i];
    for (size_t i = 0; i < from->swarms.count; i++) {
        from->swarms.items[i].material += (uint32_t)base.materials;
        to->swarms.items[to->swarms.count++] = from->swarms.items[i];
    }
    from->volumes.count = from->swarms.count = 0;
    from->images.count = from->materials.count = from->meshes.count = from->instances.count = 0;
}

static void move_volume(Volume *volume, const Affine *transform, float scale) {
    volume->bounds = box_with(box_with(box_empty(), affine_point(transform, volume->bounds.low)),
                              affine_point(transform, volume->bounds.high));
    for (size_t i = 0; i < (size_t)volume->size[0] * (size_t)volume->size[1] * (size_t)volume->size[2]; i++)
        volume->extinction[i] /= scale;
}

static void move_swarm(Swarm *swarm, const Affine *transform, float scale) {
    for (size_t i = 0; i < swarm->count; i++) {
        Vec4 *sphere = &swarm->spheres[i];
        Vec3 centre = affine_point(transform, vec3(sphere->x, sphere->y, sphere->z));
        *sphere = (Vec4){centre.x, centre.y, centre.z, scale * sphere->w};
        if (swarm->velocities)
            swarm->velocities[i] = affine_direction(transform, swarm->velocities[i]);
    }
}

// Moves the fixtures that were added between two marks, so that they look the same. The transform may turn, scale
// evenly and shift. A volume's grid does not turn with it.
static void move_fixtures(Scene *scene, Fixtures first, Fixtures end, const Affine *transform) {
    float scale = length3(affine_direction(transform, vec3(1, 0, 0)));
    for (size_t i = first.volumes; i < end.volumes; i++)
        move_volume(&scene->volumes.items[i], transform, scale);
    for (size_t i = first.swarms; i < end.swarms; i++)
        move_swarm(&scene->swarms.items[i], transform, scale);
    for (size_t i = first.lights; i < end.lights; i++) {
        Light *light = &scene->lights.items[i];
        light->intensity = scale3(light->intensity, light->kind == LIGHT_DISTANT ? 1 : scale * scale);
        light->position = affine_point(transform, light->position);
        light->direction = unit3(affine_direction(transform, light->direction));
    }
    for (size_t i = first.viewpoints; i < end.viewpoints; i++) {
        Viewpoint *view = &scene->viewpoints.items[i];
        view->position = affine_point(transform, view->position);
        view->forward = unit3(affine_direction(transform, view->forward));
        view->up = unit3(affine_direction(transform, view->up));
    }
}

// A built-in rig leaves its first node for the frame.
static void move_animations(Scene *to, Scene *from, uint32_t input, const Affine *frame) {
    for (Animation *a = from->animations.items; a < from->animations.items + from->animations.count; a++) {
        a->input = input, a->rig.nodes.items[0].matrix = *frame;
        for (size_t m = 0; m < a->movers.count; m++)
            a->movers.items[m].instance += (uint32_t)to->instances.count;
        to->animations.items[to->animations.count++] = *a;
    }
    from->animations.count = 0;
}

// Built-in models are as files with Y up.
static bool adopt_scene(Context *ctx, Scene *made, Model *model, ModelInput *input) {
    Scene *scene = &model->scene;
    if (!ARRAY_RESERVE(ctx, &scene->images, scene->images.count + made->images.count) ||
        !ARRAY_RESERVE(ctx, &scene->materials, scene->materials.count + made->materials.count) ||
        !ARRAY_RESERVE(ctx, &scene->meshes, scene->meshes.count + made->meshes.count) ||
        !ARRAY_RESERVE(ctx, &scene->instances, scene->instances.count + made->instances.count) ||
        !ARRAY_RESERVE(ctx, &scene->animations, scene->animations.count + made->animations.count) ||
        !ARRAY_RESERVE(ctx, &scene->volumes, scene->volumes.count + made->volumes.count) ||
        !ARRAY_RESERVE(ctx, &scene->swarms, scene->swarms.count + made->swarms.count))
        return false;
    Affine to_z_up = frame_to_z_up(1, UP_Y), to_y_up = affine_inverse(&to_z_up);
    for (size_t i = 0; i < made->instances.count; i++)
        made->instances.items[i].transform = affine_product(&to_y_up, &made->instances.items[i].transform);
    input->triangles = scene_triangle_count(made);
    move_fixtures(made, (Fixtures){0}, count_fixtures(made), &to_y_up);
    move_animations(scene, made, (uint32_t)model->inputs.count - 1, &to_y_up);
    move_scene(scene, made);
    return true;
}

static bool is_terrain_file(const char *path) {
    return !text_starts_with(path, BUILTIN) && grid_can_read(text_extension(path));
}

const ModelInput *model_first_terrain(const Model *model) {
    for (size_t i = 0; i < model->inputs.count; i++)
        if (model->inputs.items[i].terrain)
            return &model->inputs.items[i];
    return NULL;
}

// Takes the grid's memory, and leaves it empty.
static bool adopt_grid(Context *ctx, const ReadOptions *options, double units, Grid *grid, Model *model,
                       ModelInput *input) {
    const ModelInput *first = model_first_terrain(model);
    Terrain *terrain = input->terrain = NEW(ctx, Terrain, 1);
    if (!terrain)
        return false;
    terrain->grid = *grid, *grid = (Grid){0};
    if (!terrain_settle(ctx, input->path, &options->terrain, units, first ? first->terrain : NULL, terrain))
        return false;
    input->unit = terrain->map.unit;
    input->up = UP_Z;
    return terrain_add_to_scene(ctx, input->path, options->terrain.drape, terrain, &model->scene, &input->triangles);
}

static bool read_builtin(Context *ctx, const ReadOptions *options, double terrain_units, Model *model,
                         ModelInput *input) {
    if (!options->generate)
        return bad_input(ctx, "%s: built-in scenes are not available here; name a file", input->path);
    Scene made = {0};
    Grid grid = {0};
    bool ok = options->generate(ctx, input->path + strlen(BUILTIN), &made, &grid) &&
              (grid.values ? adopt_grid(ctx, options, terrain_units, &grid, model, input)
                           : adopt_scene(ctx, &made, model, input));
    for (size_t i = 0; i < made.lights.count && ok; i++)
        ok = ARRAY_PUSH(ctx, &model->scene.lights, made.lights.items[i]);
    for (size_t i = 0; i < made.viewpoints.count && ok; i++)
        ok = ARRAY_PUSH(ctx, &model->scene.viewpoints, made.viewpoints.items[i]);
    scene_free(&made);
    grid_free(&grid);
    return ok;
}

static bool read_terrain(Context *ctx, const ReadOptions *options, double units, Model *model, ModelInput *input) {
    if (!ARRAY_RESERVE(ctx, &model->files, model->files.count + 1))
        return false;
    model->files.items[model->files.count++] = text_copy(ctx, input->path);
    Grid grid = {0};
    bool ok = context_running(ctx) && grid_read(ctx, input->path, &grid) &&
              adopt_grid(ctx, options, units, &grid, model, input);
    grid_free(&grid);
    return ok;
}

// Beside a model's file, a terrain keeps its own unit and axes: the options describe the model.
static bool names_model_file(const char *const *paths, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= !is_terrain_file(paths[i]) && !text_starts_with(paths[i], BUILTIN);
    return any;
}

static bool check_terrain_options(Context *ctx, const ReadOptions *options, const Model *model, bool has_model_file) {
    const TerrainOptions *own = &options->terrain;
    size_t terrains = 0;
    for (size_t i = 0; i < model->inputs.count; i++)
        terrains += model->inputs.items[i].terrain != NULL;
    const char *idle = own->cell > 0 ? "cell" : own->height_range ? "height-range" : own->drape ? "drape" : NULL;
    if (idle && !terrains)
        return bad_input(ctx, "--%s: applies to terrains, and no input is a .tif, .asc, .png or .exr; leave it out",
                         idle);
    if (terrains && !has_model_file && options->up == UP_Y)
        return bad_input(ctx, "--up y: a terrain's heights always point up; leave the option out");
    if (terrains && terrains < model->inputs.count && !isnan(options->height))
        return bad_input(ctx, "--height: would scale the terrain with the models; give the models' scale with --units");
    return true;
}

// Leaves the input's instances in its own coordinates, and surveys it.
static bool read_input(Context *ctx, const char *path, const ReadOptions *options, double terrain_units, Model *model,
                       Survey *survey) {
    if (!ARRAY_PUSH(ctx, &model->inputs, (ModelInput){text_copy(ctx, path), .unit = 1, .up = UP_Y}))
        return false;
    ModelInput *input = &model->inputs.items[model->inputs.count - 1];
    Scene *scene = &model->scene;
    size_t first = scene->instances.count;
    survey->first = count_fixtures(scene);
    if (!input->path || !(is_builtin(input)       ? read_builtin(ctx, options, terrain_units, model, input)
                          : is_terrain_file(path) ? read_terrain(ctx, options, terrain_units, model, input)
                                                  : readers_read(ctx, model, input)))
        return false;
    survey->end = count_fixtures(scene);
    survey->extent = readers_extent(model, first);
    for (size_t i = first; i < scene->instances.count; i++)
        scene->instances.items[i].input = (uint32_t)model->inputs.count - 1;
    return true;
}

// The bounds of all inputs in metres with Z up, about the files' origin.
static Extent whole_extent(const Model *model, const Survey *surveys) {
    Extent whole = extent_empty();
    for (size_t i = 0; i < model->inputs.count; i++) {
        Affine turn = frame_to_z_up(model->inputs.items[i].unit, model->inputs.items[i].up);
        double low[3], high[3];
        affine_apply(&turn, surveys[i].extent.low, low);
        affine_apply(&turn, surveys[i].extent.high, high);
        for (int k = 0; k < 3; k++)
            low[k] += surveys[i].offset[k], high[k] += surveys[i].offset[k];
        extent_add(&whole, low);
        extent_add(&whole, high);
    }
    return whole;
}

static bool scale_alone(Context *ctx, const InputPlace *place, const Extent *extent, ModelInput *input) {
    if (input->terrain)
        return (isnan(place->units) && isnan(place->height) && place->up < 0 && isnan(place->at[0]) &&
                place->turn == 0) ||
               bad_input(ctx, "%s: a terrain stays as and where it is; place the models on it", input->path);
    input->up = place->up >= 0 ? (UpAxis)place->up : input->up;
    int axis = input->up == UP_Y ? 1 : 2;
    double height = extent->high[axis] - extent->low[axis];
    if (!isnan(place->height) && !(height > 1e-6 * extent_longest_side(extent)))
        return bad_input(ctx, "%s: is flat, so it has no height to scale; give its units, or check up", input->path);
    input->unit = !isnan(place->height) ? place->height / height : !isnan(place->units) ? place->units : input->unit;
    return true;
}

static void move_alone(const InputPlace *places, const Model *model, Survey *surveys) {
    for (size_t i = 1; places && i < model->inputs.count; i++) {
        surveys[i].turn = places[i].turn * DEGREE;
        if (isnan(places[i].at[0]))
            continue;
        Affine first = frame_to_z_up(1, model->inputs.items[0].up);
        affine_apply(&first, places[i].at, surveys[i].offset);
        for (int k = 0; k < 3; k++)
            surveys[i].offset[k] += surveys[0].offset[k];
    }
}

static bool settle_units(Context *ctx, const ReadOptions *options, Model *model, const Survey *surveys) {
    for (size_t i = 0; i < model->inputs.count; i++) {
        // Beside a file, a built-in scene keeps its own unit and axes: the options describe the file.
        ModelInput *input = &model->inputs.items[i];
        if (input->terrain || (is_builtin(input) && model->files.count))
            continue;
        if (!isnan(options->units))
            input->unit = options->units;
        if (options->up == UP_Z && surveys[i].end.volumes > surveys[i].first.volumes)
            return bad_input(ctx, "--up z: %s has a cloud, which cannot be turned; leave the option out", input->path);
        if (options->up >= 0)
            input->up = (UpAxis)options->up;
    }
    for (size_t i = 0; options->places && i < model->inputs.count; i++)
        if (!scale_alone(ctx, &options->places[i], &surveys[i].extent, &model->inputs.items[i]))
            return false;
    if (isnan(options->height) || !model->inputs.count)
        return true;
    Extent whole = whole_extent(model, surveys);
    double height = whole.high[2] - whole.low[2];
    if (!(height > 1e-6 * extent_longest_side(&whole)))
        return bad_input(ctx, "--height: %s is flat, so it has no height to scale; use --units, or check --up",
                         model->inputs.items[0].path);
    for (size_t i = 0; i < model->inputs.count; i++)
        model->inputs.items[i].unit *= options->height / height;
    return true;
}

static bool set_on_terrain(Context *ctx, const ReadOptions *options, Model *model, Survey *surveys) {
    size_t count = model->inputs.count;
    Extent *extents = NEW(ctx, Extent, count);
    double(*offsets)[3] = memory_new(ctx, count, sizeof *offsets);
    bool ok = extents && offsets;
    for (size_t i = 0; ok && i < count; i++)
        extents[i] = surveys[i].extent;
    ok = ok && site_models(ctx, model, extents, options->up < 0, offsets);
    for (size_t i = 0; ok && i < count; i++)
        memcpy(surveys[i].offset, offsets[i], sizeof *offsets);
    free(extents);
    free(offsets);
    return ok;
}

static void place_in_world(Model *model, const Survey *surveys) {
    Extent whole = whole_extent(model, surveys);
    double shift[3], distance = 0;
    for (int k = 0; k < 3; k++) {
        double centre = (whole.low[k] + whole.high[k]) / 2;
        shift[k] = -ORIGIN_GRID * round(centre / ORIGIN_GRID);
        distance = hypot(distance, centre);
    }
    bool far = isfinite(distance) && distance > ORIGIN_NEAR &&
               (distance > 4 * extent_longest_side(&whole) || model_first_terrain(model));
    for (size_t i = 0; i < model->inputs.count; i++) {
        ModelInput *input = &model->inputs.items[i];
        input->to_world = frame_to_z_up(input->unit, input->up);
        double cosine = cos(surveys[i].turn), sine = sin(surveys[i].turn);
        if (surveys[i].turn != 0)
            input->to_world = affine_product(&(Affine){{{cosine, sine, 0, 0}, {-sine, cosine, 0, 0}, {0, 0, 1, 0}}},
                                             &input->to_world);
        for (int k = 0; k < 3; k++) {
            input->to_world.m[k][3] = (far ? shift[k] : 0) + surveys[i].offset[k];
            input->size[k] = fmax(0, surveys[i].extent.high[k] - surveys[i].extent.low[k]) * input->unit;
        }
        move_fixtures(&model->scene, surveys[i].first, surveys[i].end, &input->to_world);
    }
    for (size_t i = 0; i < model->scene.instances.count; i++) {
        Instance *instance = &model->scene.instances.items[i];
        instance->transform = affine_product(&model->inputs.items[instance->input].to_world, &instance->transform);
    }
}

static void describe(Context *ctx, const ModelInput *input, bool scale_given, bool may_be_small) {
    const double *size = input->size;
    context_note(ctx, "%s: %zu triangles, %.4g x %.4g x %.4g m, %s up, 1 unit = %.4g m", input->path, input->triangles,
                 size[0], size[1], size[2], input->up == UP_Y ? "Y" : "Z", input->unit);
    if (input->terrain) {
        const Terrain *terrain = input->terrain;
        context_note(ctx, "%s: %d x %d cells of %.4g x %.4g m, heights %.6g to %.6g m", input->path,
                     terrain->grid.width, terrain->grid.height, terrain->cell[0], terrain->cell[1], terrain->low,
                     terrain->high);
        if (size[2] > 3 * fmax(size[0], size[1]))
            context_warn(ctx, "%s: is implausibly steep; check its nodata, or give --cell or --units", input->path);
        return;
    }
    // Land may be kilometres wide, but then it is much lower than wide. A stated scale is believed for longer.
    double longest = fmax(size[0], fmax(size[1], size[2])), height = size[input->up == UP_Y ? 1 : 2];
    bool small = longest < (scale_given || may_be_small ? 0.01 : 0.75);
    bool large = longest > 200e3 || (!scale_given && height > 150 && height > 0.3 * longest);
    if ((small || large) && !is_builtin(input))
        context_warn(
            ctx,
            "%s: %.4g m across and %.4g m high is implausibly %s; set its scale with --units (such as %s) or --height",
            input->path, fmax(size[0], size[input->up == UP_Y ? 2 : 1]), height, small ? "small" : "large",
            small ? "ft or 10" : "cm or mm");
}

bool model_read(Context *ctx, const char *const *paths, size_t count, const ReadOptions *options, Model *model) {
    *model = (Model){0};
    if (!isnan(options->units) && !isnan(options->height))
        return bad_input(ctx, "--units and --height both set the scale; give only one of them");
    bool has_model_file = names_model_file(paths, count);
    Survey *surveys = NEW(ctx, Survey, count);
    bool ok = surveys != NULL;
    for (size_t i = 0; i < count && ok; i++)
        ok = read_input(ctx, paths[i], options, has_model_file ? NAN : options->units, model, &surveys[i]);
    ok = ok && check_terrain_options(ctx, options, model, has_model_file) &&
         settle_units(ctx, options, model, surveys) && set_on_terrain(ctx, options, model, surveys) &&
         picture_decode_holes(ctx, &model->scene);
    if (ok) {
        move_alone(options->places, model, surveys);
        place_in_world(model, surveys);
        ok = readers_settle(ctx, model);
    }
    if (ok) {
        for (size_t i = 0; i < model->inputs.count; i++)
            describe(ctx, &model->inputs.items[i],
                     !isnan(options->units) || !isnan(options->height) ||
                         (options->places && (!isnan(options->places[i].units) || !isnan(options->places[i].height))),
                     options->may_be_small);
    } else {
        model_free(model);
    }
    free(surveys);
    return ok;
}

void model_free(Model *model) {
    scene_free(&model->scene);
    for (size_t i = 0; i < model->inputs.count; i++) {
        free(model->inputs.items[i].path);
        gltf_document_free(model->inputs.items[i].gltf);
        terrain_free(model->inputs.items[i].terrain);
    }
    for (size_t i = 0; i < model->files.count; i++)
        free(model->files.items[i]);
    ARRAY_FREE(&model->inputs);
    ARRAY_FREE(&model->files);
}

Vec3 model_point_to_world(const Model *model, const double point[3]) {
    double p[3] = {point[0], point[1], point[2]};
    if (model->inputs.count) {
        const ModelInput *input = &model->inputs.items[0];
        for (int k = 0; k < 3; k++)
            p[k] /= input->unit;
        affine_apply(&input->to_world, p, p);
    }
    return vec3((float)p[0], (float)p[1], (float)p[2]);
}

Vec3 model_vector_to_world(const Model *model, const double vector[3]) {
    Vec3 v = vec3((float)vector[0], (float)vector[1], (float)vector[2]);
    const ModelInput *input = model->inputs.items;
    return model->inputs.count ? scale3(affine_direction(&input->to_world, v), (float)(1 / input->unit)) : v;
}

static void from_world(const ModelInput *input, Vec3 vector, bool is_point, double out[3]) {
    Affine inverse = affine_inverse(&input->to_world);
    for (int k = 0; !is_point && k < 3; k++)
        inverse.m[k][3] = 0;
    affine_apply(&inverse, (double[]){vector.x, vector.y, vector.z}, out);
    for (int k = 0; k < 3; k++)
        out[k] *= input->unit;
}

void model_point_from_world(const Model *model, Vec3 point, double out[3]) {
    from_world(model->inputs.items, point, true, out);
}

void model_vector_from_world(const Model *model, Vec3 vector, double out[3]) {
    from_world(model->inputs.items, vector, false, out);
}
