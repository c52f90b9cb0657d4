// From the user's options to a plan for the scene's objects, and from their motion back to the scene.
#include "world/bodies.h"

#include <string.h>

#include "formats/route_read.h"
#include "world/coverings.h"

#define AT(field) offsetof(BodyOptions, field)
static const Parameter items[] = {
    {"dynamic", AT(dynamic), PARAMETER_GLOBS, NULL,
     "Objects that fall, roll, push and are pushed, by their own names or their materials'"},
    {"material", AT(material), PARAMETER_GLOBS, NULL, "What such objects are made of, as in age", .form = "GLOB=NAME"},
    {"body-density", AT(density), PARAMETER_NUMBER, "auto", "Their density; by default that of what they are made of",
     QUANTITY_DENSITY, 20, 25000, 100, 8000},
    {"body-friction", AT(friction), PARAMETER_NUMBER, "0.5", "Their coefficient against the scene and each other",
     QUANTITY_NONE, 0, 2, 0.1, 1},
    {"body-bounce", AT(bounce), PARAMETER_NUMBER, "0.2", "The share of their speed with which they rebound",
     QUANTITY_NONE, 0, 1, 0, 0.9},
    {"rolling-resistance", AT(rolling), PARAMETER_NUMBER, "0.01", "The steepest gradient on which a round one stays",
     QUANTITY_NONE, 0, 0.5, 0, 0.1},
    {"path", AT(path), PARAMETER_FILE, NULL,
     "A route along which the last input is carried: CSV with time, x, y and z in the input's frame"},
    {"carry", AT(carry), PARAMETER_GLOBS, NULL, "Objects to carry along the route, in place of the last input"},
    {"path-speed", AT(speed), PARAMETER_NUMBER, "auto",
     "A steady speed along the route; by default its own times, or else the whole route in the run", QUANTITY_SPEED,
     0.001, 100, 0.1, 10},
    {"facing", AT(facing), PARAMETER_NUMBER, "S", "Where the carried model's front points in its file",
     QUANTITY_BEARING, -360, 360, 0, 360},
    {"keep-heading", AT(keeps_heading), PARAMETER_FLAG, "false", "Do not turn the carried model along the route"},
    {"loop", AT(loops), PARAMETER_FLAG, "false", "Repeat the inputs' animation, which must end as it starts"},
};
const ParameterTable body_parameters = {"Moving objects", items, COUNT_OF(items)};

enum { FIRST_OF_ROUTES = 6, END_OF_ROUTES = 11, MOST_TOLD = 5 };
#define FASTEST_ROUTE 300 // m/s

static bool check_options(Context *ctx, const World *world, const BodyOptions *o) {
    for (size_t i = 0; i < END_OF_ROUTES; i++) {
        bool of_routes = i >= FIRST_OF_ROUTES;
        bool steers = o->voyage && strcmp(items[i].name, "facing") == 0;
        if (!steers && climate_states(&world->climate, items[i].name) && (of_routes ? !o->path : !o->dynamic.count))
            return bad_input(ctx, "--%s: has no effect without --%s; add that, or leave it out", items[i].name,
                             of_routes ? "path" : "dynamic");
    }
    return !o->loops || scene_duration(&world->model.scene) > 0 ||
           bad_input(ctx, "--loop: no input is animated; leave it out");
}

// The instances of a glTF node are one object, and so are those of one name in other formats.
static bool same_object(const Instance *a, const Instance *b) {
    return a->input == b->input && a->node == b->node && a->mesh != b->mesh && strcmp(a->name, b->name) == 0 &&
           (a->node == NO_INDEX || affine_equal(&a->transform, &b->transform));
}

// A name that matches a part of an object frees all of it. Added ground stays.
static void cast_free(const Scene *scene, const bool *chosen, Casting *cast) {
    const Instance *instances = scene->instances.items;
    for (uint32_t i = 0; i < scene->instances.count; i++) {
        if (!chosen[i] || cast[i].role == ROLE_FREE || instances[i].input == NO_INDEX)
            continue;
        for (size_t other = 0; other < scene->instances.count; other++)
            if (other == i || (cast[other].role != ROLE_FREE && same_object(&instances[i], &instances[other])))
                cast[other] = (Casting){ROLE_FREE, i};
    }
}

static bool choose_free(Context *ctx, World *world, const BodyOptions *o, bool *chosen, Casting *cast) {
    const Scene *scene = &world->model.scene;
    if (!world_select(ctx, world, "dynamic", &o->dynamic, chosen))
        return false;
    cast_free(scene, chosen, cast);
    bool any = false, guessed = isnan(o->density);
    for (size_t i = 0; i < scene->instances.count; i++) {
        any |= chosen[i] = cast[i].role == ROLE_FREE;
        if (chosen[i] && world->model.inputs.items[scene->instances.items[i].input].terrain)
            return bad_input(ctx, "--dynamic: '%s' is a terrain, which cannot move; choose other objects",
                             scene->instances.items[i].name);
    }
    if (!any)
        return bad_input(ctx, "--dynamic: matches only the added ground, which cannot move; choose other objects");
    if (!guessed && o->material.count)
        return bad_input(ctx, "--material: only sets densities here, and --body-density does so too; give one of them");
    Covering *coverings = guessed ? coverings_choose(ctx, world, &o->material, chosen, true) : NULL;
    for (size_t i = 0; i < scene->instances.count; i++)
        if (chosen[i])
            cast[i].density = coverings ? fabric_density(coverings[i].fabric) : (float)o->density;
    free(coverings);
    return context_running(ctx);
}

// What is free is not carried, though it may ride on what is.
static bool choose_carried(Context *ctx, const World *world, const BodyOptions *o, bool *chosen, Casting *cast) {
    const Scene *scene = &world->model.scene;
    memset(chosen, 0, scene->instances.count * sizeof *chosen);
    if (!world_select(ctx, world, "carry", &o->carry, chosen))
        return false;
    bool any = false;
    for (size_t i = 0; i < scene->instances.count; i++) {
        uint32_t input = scene->instances.items[i].input;
        if (input == NO_INDEX || cast[i].role == ROLE_FREE ||
            !(o->carry.count ? chosen[i] : input + 1 == world->model.inputs.count))
            continue;
        if (world->model.inputs.items[input].terrain)
            return bad_input(ctx, "--path: %s is a terrain, which cannot be carried; give a model last, or --carry",
                             world->model.inputs.items[input].path);
        cast[i].role = ROLE_CARRIED;
        any |= scene_mesh_of(scene, i)->triangle_count > 0;
    }
    return any || bad_input(ctx, "%s",
                            o->path ? "--path: no object is left to carry; name one with --carry that is not --dynamic"
                                    : "--dynamic: leaves nothing to sail; match fewer objects, or give --speed 0");
}

static bool read_route(Context *ctx, const World *world, const StageOptions *stage, Route *route) {
    const BodyOptions *o = &stage->bodies;
    if (!route_read(ctx, o->path, &world->model, route))
        return false;
    if (!isnan(o->speed) || isnan(route->items[0].time))
        route_pace(route, o->speed,
                   !isnan(o->speed)              ? NAN
                   : stage->timing->duration > 0 ? stage->timing->duration
                                                 : 1e6);
    route_measure(route);
    for (size_t i = 1; i < route->count; i++) {
        const Waypoint *to = &route->items[i];
        double speed = length3(sub3(to->position, to[-1].position)) / (to->time - to[-1].time);
        if (speed > FASTEST_ROUTE)
            return bad_input(ctx, "%s: point %zu is reached at %.0f m/s; give metres and seconds, or a --path-speed",
                             o->path, i + 1, speed);
    }
    if (route->items[0].time >= stage->timing->duration && stage->timing->duration > 0)
        context_warn(ctx, "%s: starts at %g s, when the run is over; count its times from 0", o->path,
                     route->items[0].time);
    return true;
}

static void tell_masses(Context *ctx, const World *world, const Obstacles *obstacles) {
    size_t count = 0;
    for (size_t p = 0; p < world->bodies.list.count; p++) {
        uint32_t instance = world->bodies.list.items[p].instance;
        if (instance != NO_INDEX && count++ < MOST_TOLD)
            context_note(ctx, "'%s' is free, and weighs %.3g kg", world->model.scene.instances.items[instance].name,
                         obstacles_part(obstacles, p).mass);
    }
    if (count > MOST_TOLD)
        context_note(ctx, "%zu more objects are free", count - MOST_TOLD);
}

Obstacles *world_open_obstacles(Context *ctx, World *world, const StageOptions *stage) {
    const BodyOptions *o = &stage->bodies;
    const Scene *scene = &world->model.scene;
    Pool pool = {ctx};
    Casting *cast = POOL_NEW(&pool, Casting, scene->instances.count);
    bool *chosen = POOL_NEW(&pool, bool, scene->instances.count);
    Route route = {0};
    bool ok = !pool.failed && check_options(ctx, world, o) &&
              (!o->dynamic.count || choose_free(ctx, world, o, chosen, cast)) &&
              (!(o->path || o->voyage) || choose_carried(ctx, world, o, chosen, cast)) &&
              (!o->path || read_route(ctx, world, stage, &route));
    BodyPlan plan = {.cast = cast,
                     .route = o->path ? &route : o->voyage,
                     .facing = o->keeps_heading ? NAN : (90 - o->facing) * DEGREE,
                     .friction = (float)o->friction,
                     .bounce = (float)o->bounce,
                     .rolling = (float)o->rolling,
                     .loops = o->loops,
                     .resumed = stage->resumed};
    Obstacles *obstacles = ok ? obstacles_open(ctx, scene, &plan, &world->bodies) : NULL;
    if (obstacles)
        tell_masses(ctx, world, obstacles);
    ARRAY_FREE(&route);
    pool_free(&pool);
    return obstacles;
}

bool world_open_scenery(Context *ctx, World *world, const Obstacles *obstacles, Scenery *scenery) {
    const Scene *whole = &world->model.scene;
    *scenery = (Scenery){.scene = *whole};
    Scene *scene = &scenery->scene;
    scene->instances.count = scene->swarms.count = 0;
    if (!(scene->instances.items = NEW(ctx, Instance, whole->instances.count)))
        return false;
    for (size_t i = 0; i < whole->instances.count; i++)
        if (!obstacles_move(obstacles, i))
            scene->instances.items[scene->instances.count++] = whole->instances.items[i];
    // Outputs add to the scene's lists, which may move them.
    scene->meshes.items = memory_copy(ctx, whole->meshes.items, whole->meshes.count, sizeof(Mesh));
    scene->materials.items = memory_copy(ctx, whole->materials.items, whole->materials.count, sizeof(Material));
    scene->images.items = memory_copy(ctx, whole->images.items, whole->images.count, sizeof(Image));
    if (!context_running(ctx))
        return false;
    scenery->bounds = scene_bounds(scene);
    bool is_whole = scene->instances.count == whole->instances.count;
    for (size_t i = 0; is_whole && i < scene->instances.count; i++)
        is_whole = !scene_has_holes(scene, i);
    if (is_whole)
        return world_index(ctx, world) && (scenery->rays = rays_share(ctx, world->rays, scene)) != NULL;
    return (scenery->rays = (world->fields.count ? rays_build_for_terrain : rays_build)(ctx, scene)) != NULL;
}

void scenery_close(Scenery *scenery) {
    Scene *scene = &scenery->scene;
    rays_free(scenery->rays);
    if (scene->instances.items)
        free(scene->instances.items), free(scene->meshes.items), free(scene->materials.items),
            free(scene->images.items);
    *scenery = (Scenery){0};
}

Box world_carried_bounds(const World *world) {
    Box bounds = box_empty();
    for (size_t p = 0; p < world->bodies.placements.count; p++) {
        const BodyPlace *place = &world->bodies.placements.items[p];
        Box shown = scene_instance_bounds(&world->model.scene, place->instance);
        Affine back = affine_inverse(&place->settled), onward = affine_product(&place->motion, &back);
        Vec3 shift = sub3(affine_point(&onward, box_centre(shown)), box_centre(shown));
        if (!place->frozen && !box_is_empty(shown))
            bounds = box_union(bounds, (Box){add3(shown.low, shift), add3(shown.high, shift)});
    }
    return bounds;
}

static void warn_of_fallen(Context *ctx, const World *world) {
    const Bodies *bodies = &world->bodies;
    for (size_t p = 0; p < bodies->list.count; p++) {
        const RigidBody *body = &bodies->list.items[p];
        if (body->instance != NO_INDEX && body->velocity[2] < -1 &&
            body->centre[2] < world->subject.low.z - box_size(world->subject).z) {
            context_warn(ctx, "'%s' fell off the scene; catch it with --ground, or a wider --ground-size",
                         world->model.scene.instances.items[body->instance].name);
            return;
        }
    }
}

void world_settle_bodies(Context *ctx, World *world) {
    bool moved = false;
    for (size_t p = 0; p < world->bodies.placements.count; p++) {
        BodyPlace *placement = &world->bodies.placements.items[p];
        moved |= !affine_equal(&placement->settled, &placement->motion);
        placement->settled = placement->motion;
    }
    if (!moved)
        return;
    world_place_bodies(world);
    warn_of_fallen(ctx, world);
    if ((world->coat.loose && !churn_exists(&world->churn)) || world->coat.skin.coverings)
        context_warn(ctx, "snow, ice and stains do not move with objects; let the weather act after they have moved");
}
