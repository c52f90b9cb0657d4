// What showing a world will take. The figures in bytes are fitted to measured peaks, and last until files are written.
#include "export/memory.h"

#include "export/avalanche.h"
#include "export/droplets.h"
#include "export/floes.h"
#include "export/glacier.h"
#include "export/land.h"
#include "formats/picture.h"
#include "solvers/stefan/stefan.h"
#include "world/scatter.h"

static bool writes(const Showcase *s, const char *channel) {
    return s->effect && effect_writes(s->effect, channel);
}

// An avalanche paints the ground only in pictures.
static bool gets_snow(const Showcase *s) {
    return writes(s, "peak_pressure") ? s->has_pictures : writes(s, "snow_depth");
}

static double decoded_bytes(const Scene *scene) {
    double bytes = 0;
    for (const Image *image = scene->images.items; image < scene->images.items + scene->images.count; image++)
        bytes += image->rgba ? 0 : 4.0 * picture_size(image).x * picture_size(image).y;
    return bytes;
}

static double mesh_bytes(Context *ctx, const World *world, const Showcase *s) {
    const Quality quality = s->stage->quality;
    const double ice[] = {2.5e5, 6e5, 2e6}; // triangles at most, by quality
    const Coat *coat = &world->coat;
    const FrostSheet *sheets = world->frost.sheets;
    const bool has_ice = writes(s, "icicles") || coat->icicles.list.count;
    const struct {
        double triangles, each;
    } meshes[] = {{droplets_usual_triangles(world, quality), DROP_TRIANGLE_BYTES},
                  {floes_usual_triangles(ctx, world, quality), 115},
                  {glacier_usual_triangles(world, quality), 100},
                  {has_ice ? fmin(7.0 * (double)coat->skin.surfels.list.count, ice[quality]) +
                                 2.0 * (double)scene_triangle_count(&world->model.scene)
                           : 0,
                   50},
                  {4.0 * (double)(sheets[FROST_FERNS].corners.count + sheets[FROST_HOAR].corners.count) / 3, 110}};
    double bytes = debris_usual_bytes(&world->slide, quality, s->has_pictures);
    for (size_t k = 0; k < COUNT_OF(meshes); k++)
        bytes += meshes[k].each * fmin(meshes[k].triangles, s->most_triangles);
    return bytes;
}

#define SCATTER(ctx, list, spacing)                                                                                    \
    ((list).count ? scatter_count(ctx, &(list).items->position, sizeof *(list).items, (list).count, spacing)           \
                  : (Scatter){0})

// Of the particles that are there now. An effect that will spread or add some has foreseen that.
static double particle_bytes(Context *ctx, const World *world) {
    const Liquid *liquid = &world->waters.liquid;
    const Granular *sand = &world->granular;
    const Clods *clods = &world->churn.clods;
    return scatter_surfacing_bytes(SCATTER(ctx, liquid->motes, liquid->spacing), true) +
           scatter_surfacing_bytes(SCATTER(ctx, sand->grains, world->sand.parcel), false) +
           scatter_surfacing_bytes(SCATTER(ctx, clods->points, clods->spacing), false) +
           BED_STACK_BYTES * (double)sand->bed.stacks.count;
}

// Streams are taken to wet a fifth of the lake. All of one that ranks divide counts.
static double wet_cells(const Lake *lake) {
    size_t wet = 0;
    for (size_t c = 0; c < lake_cells(lake); c++)
        wet += lake->share.is_divided || lake->depth[c] > 0;
    return fmax((double)wet, 0.2 * (double)lake_cells(lake));
}

// Of the objects that became ice, from a sample of their triangles.
static double moulds_area(const Scene *scene, const Icework *ice) {
    double area = 0;
    for (size_t k = 0; k < ice->moulds.count; k++) {
        const Mesh *mesh = &scene->meshes.items[ice->moulds.items[k]];
        const Affine *place = &scene->instances.items[ice->consumed.items[k]].transform;
        for (size_t t = 0, stride = mesh->triangle_count / 20000 + 1; t < mesh->triangle_count; t += stride) {
            const Vec3 *p = mesh->positions, first = p[mesh->triangles[t][0]];
            area += 0.5 * (double)stride *
                    length3(cross3(affine_direction(place, sub3(p[mesh->triangles[t][1]], first)),
                                   affine_direction(place, sub3(p[mesh->triangles[t][2]], first))));
        }
    }
    return area;
}

// The surface of ice goes as the voxels in a section of its grid. Objects that do not melt are carved, as far
// as they have detail that voxels lose, which shows in their area.
static double ice_bytes(const World *world, const Showcase *s) {
    const double per_section = 5000, per_voxel = 16, per_carved_face = 2400, most_carved = 1.1e8;
    const Icework *ice = world->icework;
    const double voxels = (double)voxels_count(&ice->grid), plain = per_section * pow(voxels, 2.0 / 3);
    if (!ice->moulds.count || writes(s, "meltwater"))
        return plain;
    const double area = icework_area(ice),
                 lost = fabs(log((moulds_area(&world->model.scene, ice) + 1e-30) / (area + 1e-30)));
    const double faces = fmin(lost / 0.2, 1) * area / square(ice->grid.spacing);
    return fmax(plain, per_voxel * voxels + fmin(per_carved_face * faces, most_carved));
}

// These take the place of what solvers have freed.
static double surfacing_bytes(Context *ctx, const World *world, const Showcase *s) {
    const double per_frost_texel = 23, per_wet_cell = 350;
    return particle_bytes(ctx, world) +
           per_frost_texel * (double)(sheet_texels(&world->frost.sheets[FROST_FERNS]) +
                                      sheet_texels(&world->frost.sheets[FROST_HOAR])) +
           per_wet_cell * wet_cells(&world->waters.lake) + (world->icework ? ice_bytes(world, s) : 0) +
           SHOWN_POST_BYTES * (double)world->churn.plots.posts.count;
}

// The sun sends three rays for each pixel through water and ice. Over a lake most leave photons, and shafts too.
static double staging_bytes(const World *world, const Showcase *s) {
    const double backdrop = 22e6, shafts = 30e6, rays = fmin(3 * s->pixels, 6e6);
    const Waters *waters = &world->waters;
    if (waters->lake.columns && !writes(s, "floes"))
        return backdrop + shafts + 55 * rays;
    return backdrop + (waters->plan.exists || world->icework || droplets_exist(&world->droplets) ? 35 * rays : 0);
}

bool showcase_expect_memory(Context *ctx, World *world, const Showcase *s) {
    const double per_drop_texel = 10, per_indexed_triangle = 50, kept = 15, baking = 6; // the last two for a texel
    const double per_painted_texel = 13, texels = pow(isnan(s->texture_size) ? 2048 : s->texture_size, 2);
    const double snow_voxels = 45e6; // of the usual size
    const bool has_snow = gets_snow(s) || world_snow(world).volume > 0, is_painted = has_snow && s->as == AS_TEXTURE;
    double all = 0, most = 0;
    if (s->aged && !aged_count_texels(ctx, world, s->aged, &all, &most))
        return false;
    if (s->has_maps && droplets_exist(&world->droplets))
        context_expect(ctx, FOR_PICTURE,
                       per_drop_texel * texels +
                           per_indexed_triangle * droplets_usual_triangles(world, s->stage->quality));
    context_expect(ctx, FOR_PICTURE, kept * all + baking * most + (is_painted ? per_painted_texel * texels : 0));
    context_expect(ctx, FOR_TEXTURES,
                   s->aged || s->has_pictures || is_painted ? decoded_bytes(&world->model.scene) : 0);
    context_expect(ctx, FOR_MESH, mesh_bytes(ctx, world, s));
    context_expect(ctx, FOR_SURFACING, surfacing_bytes(ctx, world, s));
    context_expect(ctx, FOR_STAGING, s->has_pictures ? staging_bytes(world, s) : 0);
    if (s->has_pictures || s->has_volumes)
        context_expect(ctx, FOR_CLOUD, avalanche_cloud_bytes(&world->slide, s->stage->quality));
    if (s->has_volumes && has_snow)
        context_expect(ctx, FOR_CLOUD, snow_voxels);
    if (s->as == AS_GEOMETRY)
        context_expect(ctx, FOR_TERRAIN, land_memory(ctx, world, s->stage, s->texture_size, gets_snow(s)));
    return context_running(ctx);
}
