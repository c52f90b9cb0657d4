// Preparing the scene and its cover for a stage that churns them.
#include "effects/churn/arena.h"

#include "materials/snow.h"
#include "world/snowfall/snowfall.h"

bool arena_open(Context *ctx, World *world, const StageOptions *stage, Arena *arena) {
    return (arena->obstacles = world_open_obstacles(ctx, world, stage)) &&
           world_open_scenery(ctx, world, arena->obstacles, &arena->scenery);
}

void arena_close(Arena *arena) {
    lying_close(&arena->lying);
    scenery_close(&arena->scenery);
    if (arena->obstacles)
        obstacles_close(arena->obstacles);
}

// Each moving object has an empty mesh meanwhile.
bool arena_lay_snow(Context *ctx, World *world, const StageOptions *stage, const Arena *arena, double depth,
                    double density, double temperature) {
    Scene *scene = &world->model.scene;
    SceneMark mark = scene_mark(scene);
    Box subject = world->subject;
    StageOptions falling = {stage->quality, NAN, .viewpoint = {NAN, NAN, NAN}};
    Weather weather = world->weather;
    weather.temperature = temperature;
    Mesh nothing;
    uint32_t *meshes = NEW(ctx, uint32_t, mark.instances);
    uint32_t empty =
        meshes && mesh_create(ctx, &nothing, "", 0, 0, 0) ? scene_add_mesh(ctx, scene, &nothing) : NO_INDEX;
    for (size_t i = 0; empty != NO_INDEX && i < mark.instances; i++) {
        meshes[i] = scene->instances.items[i].mesh;
        scene->instances.items[i].mesh = obstacles_move(arena->obstacles, i) ? empty : meshes[i];
    }
    rays_free(world->rays), world->rays = NULL;
    world->subject = obstacles_part_count(arena->obstacles) > 1 ? box_union(subject, arena->scenery.bounds) : subject;
    bool ok = empty != NO_INDEX && snowfall_lay_usual(ctx, world, &falling, weather, depth, density);
    rays_free(world->rays), world->rays = NULL;
    world->subject = subject;
    for (size_t i = 0; empty != NO_INDEX && i < mark.instances; i++)
        scene->instances.items[i].mesh = meshes[i];
    scene_truncate(scene, mark);
    free(meshes);
    if (ok && world_snow(world).volume == 0)
        context_warn(ctx,
                     "no snow lies anywhere: nothing that stands still faces the sky; check --up, or add --ground");
    return ok;
}

// Points are floats, and the unit is exactly what they will be.
void arena_start_churn(World *world, double density, double temperature) {
    if (churn_exists(&world->churn))
        return;
    Matter cover = world_snow(world);
    bool lies = cover.water > 0 && cover.volume > 0;
    float mass = (float)(lies ? cover.water / cover.volume : density),
          heat = (float)(lies ? cover.enthalpy / cover.water : ice_enthalpy(temperature));
    world->churn = (Churn){{mass, (double)mass * heat, .volume = 1}, GROUND_SNOW, .region = box_empty()};
}

static bool list_burdens(Context *ctx, const World *world, const Pose *pose, size_t index, float pitch,
                         Burdens *burdens) {
    const Sites *sites = &world->coat.sites;
    const Site *site = &sites->list.items[index];
    Affine back = affine_inverse(&world->model.scene.instances.items[site->anchor.instance].transform);
    Affine now = bodies_transform(&world->bodies, pose, site->anchor.instance), move = affine_product(&now, &back);
    Vec2 centre = scale2(cell_centre(sites, site->cell), 1 / pitch);
    float half = 0.5f * site_size(sites, site) / pitch, depth = coat_depth(&world->coat, index);
    for (int32_t y = cell_of(centre.y - half + 0.5f); y < cell_of(centre.y + half + 0.5f); y++)
        for (int32_t x = cell_of(centre.x - half + 0.5f); x < cell_of(centre.x + half + 0.5f); x++) {
            Vec2 at = scale2(vec2((float)x + 0.5f, (float)y + 0.5f), pitch);
            if (!ARRAY_PUSH(ctx, burdens,
                            (Burden){affine_point(&move, at_height(at, site_height_at(site, at))), depth, depth}))
                return false;
        }
    return true;
}

static bool note_movers(Context *ctx, World *world, const Arena *arena) {
    Indices *movers = &world->churn.movers;
    size_t known = movers->count;
    for (uint32_t i = 0; i < world->model.scene.instances.count; i++) {
        bool is_new = obstacles_move(arena->obstacles, i);
        for (size_t k = 0; is_new && k < known; k++)
            is_new = movers->items[k] != i;
        if (is_new && !ARRAY_PUSH(ctx, movers, i))
            return false;
    }
    return true;
}

bool arena_unload(Context *ctx, World *world, const Arena *arena, float pitch, Burdens *burdens) {
    Coat *coat = &world->coat;
    size_t count = world->model.scene.instances.count;
    if (!note_movers(ctx, world, arena))
        return false;
    if (!coat->loose || world->churn.kind != GROUND_SNOW || obstacles_part_count(arena->obstacles) == 1)
        return true;
    Pose pose;
    Matter taken = {0};
    bool ok = bodies_pose(ctx, &world->bodies, &world->model.scene, world->bodies.time, &pose),
         *moves = NEW(ctx, bool, count);
    for (size_t i = 0; moves && i < count; i++)
        moves[i] = obstacles_move(arena->obstacles, i);
    for (size_t s = 0; ok && moves && s < coat->sites.list.count; s++) {
        if (!moves[coat->sites.list.items[s].anchor.instance] || !(coat->loose[s].volume > 0))
            continue;
        ok = list_burdens(ctx, world, &pose, s, pitch, burdens);
        taken = matter_sum(taken, coat->loose[s]);
        coat->loose[s] = (Matter){0}, coat->cover[s] = 0;
    }
    double sum = 0, volume = taken.water / world->churn.unit.water;
    for (size_t b = 0; b < burdens->count; b++)
        sum += burdens->items[b].volume;
    for (size_t b = 0; b < burdens->count; b++)
        burdens->items[b].volume *= volume / sum;
    world->ledger.out =
        matter_sum(world->ledger.out, sum > 0 ? (Matter){.mineral = taken.mineral, taken.solute} : taken);
    ledger_add_heat(&world->ledger, sum > 0 ? volume * world->churn.unit.enthalpy - taken.enthalpy : 0);
    pose_close(&pose);
    free(moves);
    return ok && context_running(ctx);
}

bool arena_set_cell(Context *ctx, World *world, const StageOptions *stage, float usual) {
    Churn *churn = &world->churn;
    float cell = isnan(stage->spacing) ? maxf(usual, 1e-4f) : (float)stage->spacing;
    if (!churn->plots.list.count && !churn->clods.points.count)
        churn->plots.cell = cell;
    else if (isnan(stage->spacing) && churn->plots.cell < 0.8f * cell)
        context_note(ctx, "the spacing stays %.3g mm, as in the stage before, which takes longer than usual",
                     1e3 * churn->plots.cell);
    return isnan(stage->spacing) || fabsf(churn->plots.cell - cell) < 0.01f * cell ||
           bad_input(ctx, "--spacing: what was churned before has %.4gmm, and keeps it; give that, or leave it out",
                     1e3 * churn->plots.cell);
}

// Limbs and turns take them about a fifth farther than their places at some moments tell.
void arena_expect_columns(Context *ctx, const World *world, const StageOptions *stage, const Arena *arena,
                          float margin) {
    const Plots *plots = &world->churn.plots;
    Vec3 ground = box_size(arena->scenery.bounds);
    double area = obstacles_swept_area(ctx, arena->obstacles, &world->model.scene, stage->timing->duration,
                                       (float)world_cover_depth(world), margin + 0.5f * PLOT_SIDE * plots->cell);
    double posts =
        (double)plots->posts.count + fmin(1.2 * area, fmax((double)ground.x * ground.y, 0)) / square(plots->cell);
    context_expect(ctx, FOR_SITES, stage->is_shown ? 9e6 : 0); // ground without any has a sheet and a grain too
    context_expect(ctx, FOR_GRID, POST_BYTES * posts);
    context_expect(ctx, FOR_SURFACING, stage->is_shown ? SHOWN_POST_BYTES * posts : 0);
}

bool arena_check_memory(Context *ctx, const World *world, double bytes_per_point, double seconds) {
    const Churn *churn = &world->churn;
    if (!churn->plots.posts.count)
        return true;
    double columns = SHOWN_POST_BYTES * (double)churn->plots.posts.count,
           points = bytes_per_point * (double)churn->clods.points.count;
    return columns + points <= ctx->memory_limit ||
           bad_input(ctx,
                     "--memory-limit: the disturbed ground outgrows it after %.3g s; give a shorter --duration, a "
                     "higher limit, or --spacing %.2gmm, which needs a quarter as much or less",
                     seconds, 2e3 * churn->plots.cell);
}
