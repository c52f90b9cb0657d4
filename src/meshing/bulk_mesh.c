// Finishing a marched surface: lumps of a few particles are ironed out, and where the free surface meets vertices on a
// wall, those are drawn out along it, so that the line of contact is not a staircase.
#include "compute/parallel.h"
#include "meshing/bulk.h"

static const float FREE_TOLERANCE = 0.1f, MOST_SWOLLEN = 0.4f; // cells

typedef struct Finish {
    float foot_run;    // how far the foot of a slope runs out, in heights of the last free vertex
    float most_ironed; // cells
    int rounds, normal_rounds;
} Finish;
static const Finish LOOSE = {1.8f, 0.35f, 14, 2}, LIQUID = {0, 0.6f, 26, 5};

typedef struct Finisher {
    Context *ctx;
    const BulkField *field;
    const Rays *walls;
    const Finish *finish;
    BulkSurface *surface;
    Mesh *mesh;
    uint32_t *starts, *neighbours; // those of each vertex that are on no wall
    Vec3 *spare;
} Finisher;

#define FOR_VERTICES(f, v)                                                                                             \
    PARALLEL_FOR_MANY((f)->ctx, 1024, (f)->mesh->vertex_count)                                                         \
    for (size_t v = 0; (v) < (f)->mesh->vertex_count; (v)++) /* NOLINT(bugprone-macro-parentheses) */

static bool list_neighbours(Finisher *f) {
    const Mesh *mesh = f->mesh;
    if (!(f->starts = NEW(f->ctx, uint32_t, mesh->vertex_count + 2)) ||
        !(f->neighbours = NEW(f->ctx, uint32_t, 3 * mesh->triangle_count)))
        return false;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int k = 0; k < 3; k++)
            f->starts[mesh->triangles[t][k] + 2] += !bulk_on_wall(f->surface, mesh->triangles[t][(k + 1) % 3]);
    for (size_t v = 2; v < mesh->vertex_count + 2; v++)
        f->starts[v] += f->starts[v - 1];
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int k = 0; k < 3; k++)
            if (!bulk_on_wall(f->surface, mesh->triangles[t][(k + 1) % 3]))
                f->neighbours[f->starts[mesh->triangles[t][k] + 1]++] = mesh->triangles[t][(k + 1) % 3];
    return true;
}

static void finisher_free(Finisher *f) {
    free(f->spare);
    free(f->starts);
    free(f->neighbours);
}

static bool has_neighbours(const Finisher *f, size_t v) {
    return f->starts[v] < f->starts[v + 1];
}

// Both give a vertex's own value if it has no free neighbour.
static Vec3 mean_vector(const Finisher *f, size_t v, const Vec3 *values) {
    Vec3 sum = {0};
    for (uint32_t k = f->starts[v]; k < f->starts[v + 1]; k++)
        sum = add3(sum, values[f->neighbours[k]]);
    return has_neighbours(f, v) ? scale3(sum, 1 / (float)(f->starts[v + 1] - f->starts[v])) : values[v];
}

static float mean_value(const Finisher *f, size_t v, const float *values) {
    float sum = 0;
    for (uint32_t k = f->starts[v]; k < f->starts[v + 1]; k++)
        sum += values[f->neighbours[k]];
    return has_neighbours(f, v) ? sum / (float)(f->starts[v + 1] - f->starts[v]) : values[v];
}

// The free surface keeps its normals right up to a wall, as if it went on. `agreement` gets the length of each mean.
static bool smooth_normals(Finisher *f, float *agreement) {
    Mesh *mesh = f->mesh;
    if (!mesh_compute_normals(f->ctx, mesh))
        return false;
    for (int round = 0; round < f->finish->normal_rounds; round++) {
        Vec3 *old = mesh->normals;
        FOR_VERTICES(f, v)
        f->spare[v] = lerp3(mean_vector(f, v, old), old[v], bulk_on_wall(f->surface, v) ? 0 : 0.23f);
        mesh->normals = f->spare, f->spare = old;
    }
    FOR_VERTICES(f, v)
    agreement[v] = length3(mesh->normals[v]), mesh->normals[v] = unit3(mesh->normals[v]);
    return true;
}

static void move_short_of_walls(const Finisher *f, size_t v, Vec3 move, float margin) {
    Vec3 *position = &f->mesh->positions[v];
    Hit hit;
    *position = along3(*position, move, rays_hit(f->walls, *position, move, margin, &hit) ? hit.distance / margin : 1);
}

static void draw_out_feet(const Finisher *f) {
    FOR_VERTICES(f, v) {
        if (!bulk_on_wall(f->surface, v) || !has_neighbours(f, v))
            continue;
        Vec3 wall = f->surface->walls[v], gap = sub3(mean_vector(f, v, f->mesh->positions), f->mesh->positions[v]);
        Vec3 out = in_plane3(mean_vector(f, v, f->mesh->normals), wall);
        float run = f->finish->foot_run * maxf(dot3(gap, wall), 0) * smoothstep(0.4f, 0.8f, wall.z);
        move_short_of_walls(f, v, along3(scale3(in_plane3(gap, wall), 0.95f), out, run / maxf(length3(out), 0.1f)),
                            1.1f);
    }
}

enum { LIMITS, BENDS, RISES, SINKS, NEXT, PLANES };

// Rounds of diffusion over the free surface. With `bends`, heights along the normals flatten it within their limits.
static void diffuse(const Finisher *f, float **planes, int which, const float *bends) {
    for (int round = 0; round < f->finish->rounds; round++) {
        float *old = planes[which], *next = planes[NEXT];
        FOR_VERTICES(f, v) {
            float value = lerpf(old[v], mean_value(f, v, old) + (bends ? bends[v] : 0), 0.8f);
            next[v] = clampf(value, -planes[LIMITS][v], planes[LIMITS][v]);
        }
        planes[which] = next, planes[NEXT] = old;
    }
}

// Smoothing shrinks what is round, so its own blurred result is taken off again (Vollmer and others). Drops, rims and
// threads, on which normals disagree, are left alone. No vertex goes through a wall.
static void iron(const Finisher *f, float **planes) {
    const Mesh *mesh = f->mesh;
    FOR_VERTICES(f, v) {
        float calm = bulk_on_wall(f->surface, v) ? 0 : smoothstep(0.72f, 0.92f, planes[LIMITS][v]);
        planes[LIMITS][v] = calm * f->finish->most_ironed * f->field->spacing;
        planes[BENDS][v] = dot3(sub3(mean_vector(f, v, mesh->positions), mesh->positions[v]), mesh->normals[v]);
    }
    diffuse(f, planes, RISES, planes[BENDS]);
    FOR_VERTICES(f, v)
    planes[SINKS][v] = planes[RISES][v];
    diffuse(f, planes, SINKS, NULL);
    FOR_VERTICES(f, v)
    if (planes[LIMITS][v] > 0)
        move_short_of_walls(f, v, scale3(mesh->normals[v], planes[RISES][v] - planes[SINKS][v]), 1.5f);
}

// Blurring shrinks what is convex, and loses what is thin. The gap along the walls counts as full.
static void swell(const Finisher *f, double volume) {
    const Mesh *mesh = f->mesh;
    double areas[2] = {1e-30, 0}, cell = f->field->spacing;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        const Vec3 *p = mesh->positions;
        double third = length3(cross3(sub3(p[v[1]], p[v[0]]), sub3(p[v[2]], p[v[0]]))) / 6;
        for (int k = 0; k < 3; k++)
            areas[bulk_on_wall(f->surface, v[k])] += third;
    }
    double missing = volume - mesh_volume(mesh) - areas[1] * BULK_WALL_GAP * cell;
    float rise = (float)fmin(fmax(missing / areas[0], -MOST_SWOLLEN * cell / 2), MOST_SWOLLEN * cell);
    FOR_VERTICES(f, v)
    if (!bulk_on_wall(f->surface, v))
        move_short_of_walls(f, v, scale3(mesh->normals[v], rise), 1.5f);
}

bool bulk_finish(Context *ctx, const BulkField *field, const Rays *walls, double volume, BulkSurface *surface) {
    size_t count = surface->mesh.vertex_count;
    Finisher f = {ctx,
                  field,
                  walls,
                  field->is_liquid ? &LIQUID : &LOOSE,
                  surface,
                  &surface->mesh,
                  .spare = NEW(ctx, Vec3, count)};
    float *work = NEW(ctx, float, PLANES *count), *planes[PLANES];
    for (size_t p = 0; work && p < PLANES; p++)
        planes[p] = work + p * count;
    bool ok = work && f.spare && list_neighbours(&f) && smooth_normals(&f, planes[LIMITS]);
    if (ok) {
        iron(&f, planes);
        if (!isnan(volume))
            swell(&f, volume);
        draw_out_feet(&f);
        ok = smooth_normals(&f, planes[LIMITS]);
    }
    free(work);
    finisher_free(&f);
    return ok;
}

bool bulk_shade(Context *ctx, const BulkField *field, BulkSurface *surface) {
    size_t count = surface->mesh.vertex_count;
    Finisher f = {
        ctx, field, NULL, &(Finish){.normal_rounds = 1}, surface, &surface->mesh, .spare = NEW(ctx, Vec3, count)};
    float *agreement = NEW(ctx, float, count);
    bool ok = agreement && f.spare && list_neighbours(&f) && smooth_normals(&f, agreement);
    free(agreement);
    finisher_free(&f);
    return ok;
}

bool bulk_mesh(Context *ctx, const BulkField *field, const Rays *walls, Mesh *mesh, float **tolerance) {
    BulkSurface surface;
    *tolerance = NULL;
    bool ok = bulk_march(ctx, field, walls, &surface) && bulk_finish(ctx, field, walls, NAN, &surface) &&
              (*tolerance = NEW(ctx, float, surface.mesh.vertex_count));
    for (size_t v = 0; ok && v < surface.mesh.vertex_count; v++)
        (*tolerance)[v] = field->spacing * (bulk_on_wall(&surface, v) ? 0.5f * BULK_WALL_GAP : FREE_TOLERANCE);
    *mesh = surface.mesh;
    free(surface.walls);
    return ok;
}
