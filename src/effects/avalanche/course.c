// What an avalanche meets on its way: friction, forest and buildings.
#include "effects/avalanche/parts.h"
#include "world/landscape.h"

// Of the greatest kinetic energy. Crumbs of a slab trickle on for minutes after its blocks have stopped.
static const float STOPS_AT = 0.01f, SLAB_STOPS_AT = 0.05f;

static void mark_cells(const Relief *relief, Box box, bool *built) {
    Box cells = box_empty();
    for (int k = 0; k < 4; k++)
        cells = box_with(cells, at_height(relief_from_world(relief, plan(box_corner(box, k))), 0));
    cells = box_padded(cells, 3); // a parcel never goes so far in one step
    for (int y = (int)maxf(cells.low.y, 0); (float)y < minf(cells.high.y, (float)relief->height); y++)
        for (int x = (int)maxf(cells.low.x, 0); (float)x < minf(cells.high.x, (float)relief->width); x++)
            built[(size_t)y * (size_t)relief->width + (size_t)x] = true;
}

// Without a terrain, all that stands in the scene is part of the relief.
static bool find_buildings(Context *ctx, const World *world, const Obstacles *obstacles, Course *course) {
    const Scene *scene = &world->model.scene;
    const Relief *relief = &world->slide.flow.relief;
    if (!relief->fineness || scene->instances.count == 1)
        return true;
    Indices hidden = {0};
    bool *built = POOL_NEW(&course->pool, bool, relief_cells(relief)), ok = built != NULL;
    for (uint32_t i = 0; ok && i < scene->instances.count; i++)
        if (i == world->fields.items[0].terrain->instance || scene->instances.items[i].input == NO_INDEX ||
            (obstacles && obstacles_move(obstacles, i)))
            ok = ARRAY_PUSH(ctx, &hidden, i);
        else if (scene_mesh_of(scene, i)->triangle_count)
            mark_cells(relief, scene_instance_bounds(scene, i), built);
    ok =
        ok && (hidden.count == scene->instances.count || (scene_view_without(ctx, scene, &hidden, &course->buildings) &&
                                                          (course->rays = rays_build(ctx, &course->buildings))));
    course->setup.buildings = course->rays, course->setup.built = built;
    ARRAY_FREE(&hidden);
    return ok;
}

static float *read_area(Context *ctx, const World *world, const char *option, const char *path, Pool *pool) {
    const Relief *relief = &world->slide.flow.relief;
    float *share = POOL_NEW(pool, float, relief_cells(relief));
    return share && landscape_read_area(ctx, world, relief, option, path, share) ? share : NULL;
}

bool course_open(Context *ctx, World *world, const AvalancheOptions *o, const Obstacles *obstacles, Course *course) {
    const Snowslide *slide = &world->slide;
    *course = (Course){{&descent_depth_averaged, slide->friction, (float)o->curvature, (float)o->entrainment,
                        .viscosity = (float)o->viscosity, (float)o->strength, (float)o->stability, slide->trigger,
                        slide->method == SLIDE_MPM ? SLAB_STOPS_AT : STOPS_AT},
                       {ctx}};
    float *forest = o->forest ? read_area(ctx, world, "forest", o->forest, &course->pool) : NULL;
    for (size_t c = 0; forest && c < relief_cells(&slide->flow.relief); c++)
        forest[c] *= (float)o->forest_braking;
    course->setup.forest = forest;
    course->observed = o->fit && context_running(ctx) ? read_area(ctx, world, "fit", o->fit, &course->pool) : NULL;
    return context_running(ctx) && find_buildings(ctx, world, obstacles, course);
}

void course_close(Course *course) {
    rays_free(course->rays);
    scene_free_view(&course->buildings);
    pool_free(&course->pool);
}

double outline_overlap(const Avalanche *flow, const float *observed) {
    double both = 0, either = 0;
    for (size_t c = 0; c < relief_cells(&flow->relief); c++) {
        bool reached = flow->peak_thickness[c] > minf(OUTLINE_THICKNESS, 0.1f * flow->scale),
             seen = observed[c] >= 0.5f;
        both += reached && seen, either += reached || seen;
    }
    return either > 0 ? both / either : 0;
}
