// The outputs of effects that change the scene's own surfaces, at the end of a run and at its milestones.
#include "base/system.h"
#include "base/text.h"
#include "run/job.h"

static bool note_map(Context *ctx, void *run, const char *path) {
    return paths_add(ctx, &((Run *)run)->written, path);
}

bool surfaces_check(Context *ctx, const Run *run) {
    const Options *o = &run->options;
    const char *name = run->job->task.name;
    bool adds = run->adds;
    if (adds && (o->mesh.as != AS_GEOMETRY || o->mesh.lods > 1))
        return bad_input(
            ctx, "--as and --lods: matter on aged surfaces can only be written as one level of meshes; drop them");
    if (!adds && o->mesh.as == AS_GEOMETRY)
        return bad_input(ctx, "--as geometry: %s adds no meshes; use --displace to move the scene's own", name);
    if (o->mesh.lods > 1)
        return bad_input(ctx, "--lods: %s adds no meshes to simplify; drop it", name);
    if (o->mesh.as == AS_VERTICES && o->maps.folder)
        return bad_input(ctx, "--maps: there are no maps with --as vertices; drop one of the two");
    if (!adds && !isnan(o->mesh.max_triangles) && !o->maps.displace && o->mesh.as != AS_VERTICES)
        context_warn(ctx, "--max-triangles has no effect without --displace or --as vertices");
    if (o->mesh.as == AS_VERTICES && o->maps.tiles > 1)
        context_warn(ctx, "--tiles has no effect with --as vertices");
    if (!o->maps.folder && (o->maps.format != MAPS_AS_PNG || o->maps.normals != NORMALS_GL))
        context_warn(ctx, "--map-format and --normals have no effect without --maps; models always hold GL normals");
    return !o->maps.folder || folder_create(ctx, o->maps.folder);
}

AgedOptions surfaces_options(Run *run) {
    const Options *o = &run->options;
    return (AgedOptions){o->maps,
                         o->stage.quality,
                         o->mesh.as == AS_VERTICES,
                         o->mesh.texture_size,
                         o->mesh.max_triangles,
                         run->label,
                         note_map,
                         run};
}

bool surfaces_show(Context *ctx, Run *run) {
    const Options *o = &run->options;
    const AgedOptions options = surfaces_options(run);
    if (o->maps.folder)
        outcome_add(&run->parts[0].outcome, "displacement_range_m", aged_displacement_range(&run->world.coat.skin));
    return aged_show(ctx, &run->world, &options);
}

// NAME.LABEL.EXTENSION
static bool add_labelled(Context *ctx, const char *path, const char *label, Paths *paths) {
    Bytes name = {0};
    const char *extension = text_extension(path);
    bool ok = bytes_print(ctx, &name, "%.*s%s.%s", (int)(extension - path), path, label, extension) &&
              paths_add(ctx, paths, (char *)name.items);
    ARRAY_FREE(&name);
    return ok;
}

bool surfaces_milestone(Context *ctx, void *user, const char *label) {
    Run *run = user;
    Job job = *run->job;
    Options options = run->options;
    Paths sites = {0};
    job.outputs = (Paths){0};
    bool ok = !options.mesh.sites || add_labelled(ctx, options.mesh.sites, label, &sites);
    for (size_t i = 0; ok && i < run->job->outputs.count; i++)
        ok = add_labelled(ctx, run->job->outputs.items[i], label, &job.outputs);
    options.mesh.sites = sites.count ? sites.items[0] : NULL;
    context_note(ctx, "writing the stage %s", label);
    run->label = label;
    ok = ok && outputs_write_aside(ctx, run, &job, &options);
    run->label = NULL;
    paths_free(&job.outputs);
    paths_free(&sites);
    return ok;
}
