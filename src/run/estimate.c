// The estimate of a run's peak memory.
#include "run/estimate.h"

#include "export/memory.h"
#include "formats/terrain/grid.h"
#include "run/kinds.h"

static bool is_geotiff(const char *path) {
    return is_map(path) && !text_equal_nocase(text_extension(path), "asc") && !is_picture(path);
}

static bool expect_outputs(Context *ctx, Run *run) {
    const Options *o = &run->options;
    const AgedOptions aged = surfaces_options(run);
    Showcase showcase = {&o->stage,
                         run->job->task.effect,
                         outputs_have_picture(run->job),
                         any_output(run->job, is_volume),
                         o->maps.folder != NULL,
                         o->mesh.as,
                         o->mesh.texture_size,
                         o->mesh.max_triangles,
                         run->retextures && !aged.at_vertices ? &aged : NULL,
                         (double)o->render.image_size[0] * o->render.image_size[1]};
    const double openvdb = 32e6; // bytes
    context_expect(ctx, FOR_LIBRARIES,
                   (any_output(run->job, is_geotiff) ? GDAL_RESIDENT_BYTES : 0) + (showcase.has_volumes ? openvdb : 0));
    return !(any_output(run->job, is_model) || showcase.has_pictures || showcase.has_maps) ||
           showcase_expect_memory(ctx, &run->world, &showcase);
}

static double input_bytes(const Context *ctx, const Run *run) {
    const World *world = &run->world;
    // Bytes for each triangle that only rays need, and for each of a terrain's that count with its cells.
    const double unindexed = run->job->task.effect || outputs_have_picture(run->job) ? 0 : 115;
    const double spared = !world->rays ? 135 - unindexed : ctx->expected[FOR_TERRAIN] > 0 ? 85 : 30;
    Scene given = world->model.scene; // without what has been added
    while (given.instances.count && given.instances.items[given.instances.count - 1].input == NO_INDEX)
        given.instances.count--;
    double bytes = scene_memory(&given) - unindexed * (double)scene_triangle_count(&given);
    for (const Field *field = world->fields.items; field < world->fields.items + world->fields.count; field++)
        if (field->terrain->instance < given.instances.count)
            bytes -= spared * (double)scene_mesh_of(&given, field->terrain->instance)->triangle_count;
    return bytes;
}

bool run_estimate_memory(Context *ctx, void *user) {
    Run *run = user;
    if (run->estimated_stages > run->stage)
        return true;
    run->estimated_stages = run->stage + 1;
    ctx->expected[FOR_TEXTURES] = 0; // those of an earlier stage are in the scene now
    if (!expect_outputs(ctx, run))
        return false;
    const double *parts = ctx->expected, limit = 1.15 * ctx->memory_limit; // a part may be sized to fill it
    double bytes = input_bytes(ctx, run);
    for (int use = 0; use < MEMORY_USES; use++)
        bytes += parts[use];
    const double frame = outputs_have_picture(run->job) ? parts[FOR_PICTURE] : 0; // it too follows the solver
    bytes -= fmin(parts[FOR_GRID] + parts[FOR_PARTICLES] + parts[FOR_SCRATCH],
                  parts[FOR_LOADED] + parts[FOR_SURFACING] + frame);
    if (bytes > limit && run->estimate <= limit)
        context_warn(ctx,
                     "each part of this run fits --memory-limit, but with the scene they may take %.0f MB; lower "
                     "--quality, or give a coarser resolution, if that is too much",
                     bytes / 1e6);
    else if (bytes > fmax(run->estimate, 1e9))
        context_note(ctx, "this will take about %.1f GB of memory", bytes / 1e9);
    run->estimate = fmax(run->estimate, round(bytes));
    return true;
}
