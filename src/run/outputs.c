// Writing a run's outputs.
#include <string.h>

#include "base/system.h"
#include "compute/cluster.h"
#include "export/avalanche.h"
#include "export/churn.h"
#include "export/droplets.h"
#include "export/floes.h"
#include "export/flurry.h"
#include "export/frost.h"
#include "export/glacier.h"
#include "export/ice.h"
#include "export/land.h"
#include "export/moved.h"
#include "export/ponds.h"
#include "export/sand.h"
#include "export/sites_file.h"
#include "export/snowflakes.h"
#include "export/stefan.h"
#include "export/streamlines.h"
#include "export/water.h"
#include "geometry/animation.h"
#include "render/passes.h"
#include "run/kinds.h"
#include "world/bodies.h"
#include "world/divided.h"
#include "world/state/state.h"

static bool note_picture(Context *ctx, void *run, const char *path) {
    return paths_add(ctx, &((Run *)run)->written, path);
}

// Rain on a part of the scene is too fine to see from farther off.
static void direct_camera(const World *world, const Box *carried, const Box *stirred, RenderOptions *render) {
    const Box *patch = &world->droplets.region;
    render->close_up = droplets_exist(&world->droplets) && !box_is_empty(*patch) &&
                       largest3(box_size(*patch)) < 0.6f * largest3(box_size(world->subject));
    render->interest = render->close_up                ? patch
                       : !box_is_empty(*stirred)       ? stirred
                       : sand_is_planned(&world->sand) ? &world->sand.region
                       : world->waters.plan.exists     ? &world->waters.plan.region
                                                       : icework_interest(world);
    render->followed = box_is_empty(*carried) ? NULL : carried;
}

// All stills come from one rendering, and each film or sequence from its own.
static bool write_pictures(Context *ctx, Run *run, double start) {
    const Paths *outputs = &run->job->outputs;
    const char **paths = NEW(ctx, const char *, outputs->count);
    size_t stills = 0, count = 0;
    for (int moving = 0; paths && moving < 2; moving++) {
        stills = count;
        for (size_t i = 0; i < outputs->count; i++)
            if (is_picture(outputs->items[i]) && render_is_moving(outputs->items[i]) == moving)
                paths[count++] = outputs->items[i];
    }
    bool ok = paths != NULL;
    double share = (1 - start) / (double)(count - stills + (stills > 0));
    for (size_t first = 0, together; ok && first < count; first += together, start += share) {
        together = first < stills ? stills : 1;
        context_begin_task(ctx, start, share);
        ok = render_to_files(ctx, &run->world.model, &run->options.render, paths + first, together, note_picture, run);
    }
    free(paths);
    return ok;
}

static void warn_of_lost_volume(Context *ctx, const Run *run, const Appearance *added, size_t most_triangles) {
    double stored = world_snow(&run->world).volume;
    if (most_triangles != SIZE_MAX && added->volume < 0.85 * stored && !land_is_painted(&run->world))
        context_warn(
            ctx, "%zu triangles hold only %.0f%% of the snow; raise --max-triangles, lower --lods, or use --as texture",
            most_triangles, 100 * added->volume / stored);
}

static size_t room_left(size_t most_triangles, const Appearance *added) {
    return most_triangles == SIZE_MAX          ? SIZE_MAX
           : most_triangles > added->triangles ? most_triangles - added->triangles
                                               : 0;
}

static bool show_matter(Context *ctx, Run *run, size_t most_triangles, Appearance *added) {
    const MeshOptions *mesh = &run->options.mesh;
    int side = isnan(mesh->texture_size) ? 2048 : (int)mesh->texture_size;
    *added = (Appearance){0};
    if (!world_index(ctx, &run->world))
        return false;
    if (!run->adds)
        return surfaces_show(ctx, run);
    size_t first = run->world.model.scene.instances.count;
    if (mesh->as != AS_GEOMETRY
            ? !appearance_paint(ctx, &run->world, mesh->as, side) || !land_paint(ctx, &run->world, mesh->as, side)
            : !appearance_add_meshes(ctx, &run->world, run->options.stage.quality, most_triangles, added) ||
                  !land_add_meshes(ctx, &run->world, &run->options.stage, most_triangles, mesh->texture_size, added))
        return false;
    warn_of_lost_volume(ctx, run, added, most_triangles);
    if (churn_exists(&run->world.churn) && !churn_carve(ctx, &run->world, first, most_triangles, added))
        return false;
    if (!glacier_add_meshes(ctx, &run->world, &run->options.stage, room_left(most_triangles, added), mesh->texture_size,
                            added) ||
        !ice_add_meshes(ctx, &run->world, run->options.stage.quality, room_left(most_triangles, added), added) ||
        !frost_add_meshes(ctx, &run->world, any_output(run->job, is_model), room_left(most_triangles, added), added) ||
        !ponds_add_meshes(ctx, &run->world, room_left(most_triangles, added), added) ||
        !snowflakes_add_meshes(ctx, &run->world.snowflakes, &run->world.model.scene, room_left(most_triangles, added),
                               added) ||
        !streamlines_add_meshes(ctx, &run->world, room_left(most_triangles, added), added))
        return false;
    return !run->retextures || surfaces_show(ctx, run);
}

static bool is_model_without_alpha(const char *path) {
    return is_model(path) && !text_equal_nocase(text_extension(path), "glb") &&
           !text_equal_nocase(text_extension(path), "gltf");
}

static void report_meshes(Context *ctx, Run *run, const Appearance *added) {
    outcome_add(&run->parts[0].outcome, "added_triangles", (double)added->triangles);
    outcome_add(&run->parts[0].outcome, "mesh_volume_m3", added->volume);
    if (added->dusting_volume > 0.1 * added->volume && any_output(run->job, is_model_without_alpha))
        context_warn(ctx,
                     "%.0f%% of the snow is a dusting, which only glTF can show; write .glb, lower "
                     "--dusting, or use --as texture",
                     100 * added->dusting_volume / added->volume);
    if (added->triangles == 0 && world_snow(&run->world).volume > 0 && !land_is_painted(&run->world) &&
        !flurry_exists(&run->world.flurry) && !run->world.icework)
        context_warn(ctx, "there is too little snow to show; raise --depth or --max-triangles");
}

static bool write_state(Context *ctx, const Run *run, const Portions *divided, const char *path) {
    if (run->frozen)
        return bad_input(ctx, "-o %s: a state cannot hold a pose from --time; write that as .glb first", path);
    if (scene_duration(&run->world.model.scene) > 0)
        context_warn(ctx, "%s: holds only the first pose of the animation", path);
    return context_progress(ctx, "writing", 0) && state_write(ctx, &run->world, divided, path);
}

// What is written straight from the world's stores.
static bool write_stores(Context *ctx, Run *run, const Portions *divided) {
    const char *sites = run->options.mesh.sites;
    if (sites &&
        !(sites_file_write(ctx, &run->world, sites, run->options.mesh.shelter) && paths_add(ctx, &run->written, sites)))
        return false;
    for (size_t i = 0; i < run->job->outputs.count; i++) {
        const char *path = run->job->outputs.items[i];
        if (state_is_file(path) && !(write_state(ctx, run, divided, path) && paths_add(ctx, &run->written, path)))
            return false;
        if (run->job->task.effect && is_table(path) &&
            !(history_write(ctx, &run->history, &run->world, path) && paths_add(ctx, &run->written, path)))
            return false;
    }
    return rasters_write(ctx, run) && brief_maps_write(ctx, run, &run->options, 0);
}

static bool add_particles(Context *ctx, World *world) {
    return sand_add_particles(ctx, world) && water_add_particles(ctx, world) && droplets_add_particles(ctx, world) &&
           churn_add_particles(ctx, world) && avalanche_add_particles(ctx, world) && floes_add_particles(ctx, world) &&
           flurry_add_particles(ctx, world);
}

// The models of one level of detail, and with the first the pictures. Sand and moving water are added here, since they
// lie against objects where those have moved to, and pictures draw them in their own way.
static bool write_scene(Context *ctx, Run *run, int level, size_t most_triangles, Appearance *added, double start) {
    World *world = &run->world;
    Quality quality = run->options.stage.quality;
    MovedScene shown;
    Box carried = world_carried_bounds(world),
        stirred = churn_exists(&world->churn) ? churn_bounds(&world->churn) : wind_interest(world);
    direct_camera(world, &carried, &stirred, &run->options.render);
    Vec3 outline[SLIDE_OUTLINE];
    if (snowslide_exists(&world->slide) && outputs_have_picture(run->job)) {
        Stance stance = avalanche_stance(&world->slide, run->options.render.hold, outline);
        run->options.render.shot = (Shot){outline, SLIDE_OUTLINE, stance.camera, stance.sun};
    }
    Vec3 quarter[FLOE_VIEW_POINTS], grid[4];
    Shot astern = {quarter, FLOE_VIEW_POINTS};
    if (floes_view(&world->waters.floes, quarter, &astern.way, &astern.sun))
        run->options.render.shot = astern;
    if (snowflakes_view(&world->snowflakes, grid))
        run->options.render.shot = (Shot){grid, 4, unit3(vec3(0, -0.004f, 1)), unit3(vec3(-0.7f, 0.6f, 0.1f))};
    if (flurry_exists(&world->flurry))
        land_cloud_over(run);
    bool ok = moved_show(ctx, world, &shown),
         moves = sand_is_planned(&world->sand) || world->waters.plan.exists || droplets_exist(&world->droplets);
    bool replaced = shown.meshes || run->retextures || run->options.mesh.as != AS_GEOMETRY;
    Rays *walls = ok && replaced && moves ? rays_build(ctx, &world->model.scene) : world->rays;
    SceneMark bare = scene_mark(&world->model.scene);
    ok = context_running(ctx) && add_particles(ctx, world) &&
         (!any_output(run->job, is_model) ||
          (avalanche_add_meshes(ctx, world, quality, run->options.render.hold, room_left(most_triangles, added),
                                added) &&
           sand_add_meshes(ctx, world, walls, quality, room_left(most_triangles, added), added) &&
           icework_add_meshes(ctx, world, room_left(most_triangles, added), added) &&
           churn_add_meshes(ctx, world, quality, room_left(most_triangles, added), added) &&
           floes_add_meshes(ctx, world, quality,
                            most_triangles == SIZE_MAX ? SIZE_MAX : room_left(most_triangles, added) / 4 * 3, added) &&
           water_add_meshes(ctx, world, walls, quality, room_left(most_triangles, added), added) &&
           droplets_add_meshes(ctx, world, walls, quality, room_left(most_triangles, added), added))) &&
         (!any_output(run->job, is_volume) ||
          (water_add_mist(ctx, world) && avalanche_add_cloud(ctx, world, quality))) &&
         models_write(ctx, run, level);
    scene_truncate(&world->model.scene, bare);
    uint32_t terrain = world->fields.count ? world->fields.items[0].terrain->instance : NO_INDEX;
    uint32_t ground = terrain == NO_INDEX ? NO_INDEX : world->model.scene.instances.items[terrain].mesh;
    if (ok && level == 0 && outputs_have_picture(run->job))
        ok = avalanche_add_drawing(ctx, world, &run->options.stage, run->options.render.hold) &&
             sand_add_drawing(ctx, world, walls, quality) && water_add_drawing(ctx, world, walls, quality) &&
             droplets_add_drawing(ctx, world, walls, quality) && churn_add_drawing(ctx, world, quality) &&
             floes_add_drawing(ctx, world, quality) && flurry_add_drawing(ctx, world) &&
             icework_add_drawing(ctx, world) && frost_open_films(ctx, world) && write_pictures(ctx, run, start);
    if (terrain != NO_INDEX) // pictures may have painted it
        world->model.scene.instances.items[terrain].mesh = ground;
    world->model.scene.wet = NULL, run->options.render.followed = run->options.render.interest = NULL;
    run->options.render.shot = (Shot){0};
    if (walls != world->rays)
        rays_free(walls);
    moved_take_back(world, &shown);
    return ok;
}

static bool write_all(Context *ctx, Run *run, const Portions *divided, double start) {
    const MeshOptions *mesh = &run->options.mesh;
    Scene *scene = &run->world.model.scene;
    context_begin_task(ctx, start, 0);
    bool is_fetched = portions_are_divided(divided) && any_output(run->job, state_is_file);
    if (cluster_leads(ctx) ? !write_stores(ctx, run, divided) || (is_fetched && !portions_dismiss(divided))
                           : is_fetched && !portions_serve(divided))
        return false;
    if (run->job->task.effect && !effect_is_brief(run->job->task.effect)) {
        if (scene_duration(scene) > 0)
            context_warn(ctx,
                         "%s acts on the first pose of the animation, and does not follow it; choose another with "
                         "`sastrugi convert --time`",
                         run->job->task.name);
        scene_stop(scene);
    }
    if (!any_output(run->job, is_model) && !outputs_have_picture(run->job) && !run->options.maps.folder)
        return (!run->options.motion.particles || add_particles(ctx, &run->world)) && models_write(ctx, run, 0);
    double share = (outputs_have_picture(run->job) ? 0.6 * start : 1 - start) / (mesh->lods > 1 ? 2 : 1);
    context_begin_task(ctx, start, share);
    SceneMark bare = scene_mark(scene);
    Appearance added = {0};
    size_t most_triangles = isnan(mesh->max_triangles) ? SIZE_MAX : (size_t)mesh->max_triangles;
    bool shows = run->adds || run->retextures;
    if ((shows && !(context_progress(ctx, "meshing", 0) && show_matter(ctx, run, most_triangles, &added))) ||
        !write_scene(ctx, run, 0, most_triangles, &added, start + share))
        return false;
    if (shows && mesh->as == AS_GEOMETRY)
        report_meshes(ctx, run, &added);
    else if (added.triangles)
        context_warn(ctx, "--as: only snow can be painted, so ice, water and sand are meshes");
    context_begin_task(ctx, 0.99, 0);
    for (int level = 1; level < mesh->lods && any_output(run->job, is_model); level++) {
        scene_truncate(scene, bare);
        most_triangles = added.triangles / 4 + 16;
        if (!show_matter(ctx, run, most_triangles, &added) || !write_scene(ctx, run, level, most_triangles, &added, 0))
            return false;
    }
    return true;
}

static bool write_divided(Context *ctx, Run *run, const Portions *divided, double start) {
    const Lake *lake = &run->world.waters.lake;
    bool lends = lake->share.is_divided && any_output(run->job, is_map);
    bool ok = (!lends || world_lend_mapped(divided, &run->world)) && write_all(ctx, run, divided, start);
    if (lends)
        portions_divide_planes(divided, lake_cells(lake));
    return ok;
}

// A store that ranks divide is joined for outputs that show it: on all, if they share the tiles of a picture.
bool outputs_write(Context *ctx, Run *run, double start) {
    const Effect *effect = run->jobs[run->stage].task.effect;
    Portions divided = world_portions(ctx, &run->world, effect);
    if (!portions_are_divided(&divided) || !outputs_show_matter(run) || effect->process->divides == DIVIDES_TOUCHES)
        return write_divided(ctx, run, &divided, start);
    Share was[MOST_PORTIONS];
    Audience audience = outputs_have_picture(run->job) ? TO_ALL : TO_LEADER;
    if (!portions_join(&divided, audience, was))
        return false;
    bool writes = audience == TO_ALL || cluster_leads(ctx);
    const Cluster *cluster = audience == TO_ALL ? ctx->cluster : cluster_leave(ctx);
    bool ok = !writes || write_all(ctx, run, &divided, start);
    ctx->cluster = cluster;
    portions_part(&divided, was);
    return ok;
}

// Writing adds objects and replaces others.
bool outputs_write_interim(Context *ctx, Run *run, double start) {
    Scene *scene = &run->world.model.scene;
    SceneMark mark = scene_mark(scene);
    uint32_t *meshes = NEW(ctx, uint32_t, mark.instances);
    if (!meshes)
        return false;
    for (size_t i = 0; i < mark.instances; i++)
        meshes[i] = scene->instances.items[i].mesh;
    bool ok = outputs_write(ctx, run, start);
    scene_truncate(scene, mark);
    for (size_t i = 0; i < mark.instances; i++)
        scene->instances.items[i].mesh = meshes[i];
    free(meshes);
    return ok;
}

bool outputs_write_aside(Context *ctx, Run *run, const Job *job, const Options *options) {
    const Context was = {.progress_start = ctx->progress_start,
                         .progress_share = ctx->progress_share,
                         .stage_start = ctx->stage_start,
                         .stage_share = ctx->stage_share};
    const Job *own_job = run->job;
    Options own_options = run->options;
    Outcome outcome = run->parts[0].outcome;
    ctx->stage_start = ctx->progress, ctx->stage_share = 0;
    run->job = job, run->options = *options;
    bool ok = outputs_protect_sources(ctx, run) && outputs_write_interim(ctx, run, 0);
    run->job = own_job, run->options = own_options, run->parts[0].outcome = outcome;
    ctx->stage_start = was.stage_start, ctx->stage_share = was.stage_share;
    context_begin_task(ctx, was.progress_start, was.progress_share);
    return ok;
}
