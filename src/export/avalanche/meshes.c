// The dense flow as a closed mesh, and as particles.
#include "export/avalanche/parts.h"
#include "export/snow_look.h"
#include "meshing/sheet.h"

// The lattice has about so many nodes on all the ground that the flow covers.
static const double NODES[] = {[QUALITY_DRAFT] = 8e4, [QUALITY_NORMAL] = 3e5, [QUALITY_FINAL] = 1.5e6};
static const double FINEST[] = {
    [QUALITY_DRAFT] = 0.6, [QUALITY_NORMAL] = 0.25, [QUALITY_FINAL] = 0.15}; // of the slab's thickness

static bool add_corner(Context *ctx, const Debris *debris, size_t node, uint32_t *vertex_of, Sheet *sheet) {
    if (!vertex_of[node]) {
        // The sheet carries the node's number in place of an instance.
        SheetVertex vertex = {relief_point(&debris->lattice, node), .depth = debris->depth[node],
                              .instance = (uint32_t)node};
        if (!ARRAY_PUSH(ctx, &sheet->vertices, vertex))
            return false;
        vertex_of[node] = (uint32_t)sheet->vertices.count;
    }
    return ARRAY_PUSH(ctx, &sheet->corners, vertex_of[node] - 1);
}

static bool lay_sheet(Context *ctx, const Debris *debris, Sheet *sheet) {
    size_t width = (size_t)debris->lattice.width, count = relief_cells(&debris->lattice);
    const float *depth = debris->depth, *ground = debris->lattice.ground;
    uint32_t *vertex_of = NEW(ctx, uint32_t, count);
    bool ok = vertex_of != NULL;
    for (size_t i = 0; ok && i + width + 1 < count; i++) {
        const size_t quad[4] = {i, i + 1, i + width + 1, i + width};
        size_t first = fabsf(depth[quad[0]] - depth[quad[2]]) > fabsf(depth[quad[1]] - depth[quad[3]]);
        for (size_t t = 0; t < 2 && (i + 1) % width; t++) {
            size_t a = quad[(first + 2 * t) % 4], b = quad[(first + 2 * t + 1) % 4], c = quad[(first + 2 * t + 2) % 4];
            if (depth[a] + depth[b] + depth[c] > 0 && !isnan(ground[a] + ground[b] + ground[c]))
                ok = ok && add_corner(ctx, debris, a, vertex_of, sheet) &&
                     add_corner(ctx, debris, b, vertex_of, sheet) && add_corner(ctx, debris, c, vertex_of, sheet);
        }
    }
    free(vertex_of);
    return ok && (!sheet->corners.count || sheet_glue(ctx, sheet));
}

static bool thicken(Context *ctx, Debris *debris, const Sheet *sheet, float wetness, Mesh *mesh) {
    Vec3 *outer = NEW(ctx, Vec3, sheet->vertices.count);
    for (size_t v = 0; outer && v < sheet->vertices.count; v++)
        outer[v] = raised(sheet->vertices.items[v].position, sheet->vertices.items[v].depth);
    bool ok = outer && sheet_thicken(ctx, sheet, outer, mesh) && (mesh->colours = NEW(ctx, Vec4, mesh->vertex_count));
    Relief top = debris->lattice;
    top.ground = debris->smooth;
    for (size_t i = 0; ok && i < relief_cells(&top); i++)
        top.ground[i] += debris->depth[i];
    for (size_t v = 0; ok && v < sheet->vertices.count; v++)
        mesh->normals[v] = unit3(at_height(scale2(relief_gradient(&top, sheet->vertices.items[v].instance), -1), 1));
    for (size_t v = 0; ok && v < sheet->vertices.count; v++) {
        Vec3 colour = debris_colour(wetness, debris->shade[sheet->vertices.items[v].instance]);
        mesh->colours[sheet->vertices.count + v] = mesh->colours[v] = (Vec4){colour.x, colour.y, colour.z, 1};
    }
    free(outer);
    return ok;
}

static bool build(Context *ctx, const World *world, float step, bool has_track, size_t most_blocks, Mesh *mesh,
                  Mesh *blocks) {
    Debris debris;
    Sheet sheet = {0};
    bool ok = debris_shape(ctx, world, step, has_track, &debris) && lay_sheet(ctx, &debris, &sheet) &&
              (!sheet.corners.count || thicken(ctx, &debris, &sheet, world->slide.wetness, mesh)) &&
              (!sheet.corners.count || !most_blocks || blocks_build(ctx, &world->slide, &debris, most_blocks, blocks));
    sheet_free(&sheet);
    debris_free(&debris);
    return ok;
}

float debris_step(const Snowslide *slide, Quality quality, bool steady) {
    const Avalanche *flow = &slide->flow;
    double area = steady ? slide->reach : 0, cell_area = relief_cell_area(&flow->relief);
    Box box = steady ? slide->region : box_empty();
    for (size_t c = 0; !steady && c < relief_cells(&flow->relief); c++)
        if (flow->peak_thickness[c] > 0.1f * flow->scale)
            area += cell_area, box = box_with(box, relief_point(&flow->relief, c));
    area = fmax(area, 0.04 * box_size(box).x * box_size(box).y); // the lattice fills that box
    double finest = FINEST[quality] * (flow->points.count ? flow->spacing : flow->scale);
    return (float)fmax(sqrt(area / NODES[quality]), fmax(finest, 0.03 * sqrt(cell_area)));
}

// A picture has triangles all along the track, and their index.
double debris_usual_bytes(const Snowslide *slide, Quality quality, bool is_drawn) {
    const double per_node = 20, per_reached_node = is_drawn ? 1000 : 110;
    if (!snowslide_exists(slide))
        return 0;
    Vec3 box = box_size(slide->region);
    return (per_node * box.x * box.y + per_reached_node * slide->reach) / square(debris_step(slide, quality, true));
}

static bool add_grained(Context *ctx, World *world, Mesh *mesh, float tile, Appearance *added) {
    return snow_add_uvs(ctx, mesh, tile, 0) && snow_add_tangents(ctx, mesh, vec2(1, 0)) &&
           appearance_add_object(ctx, world, mesh, added);
}

// Under a budget it is built again on a coarser lattice.
bool debris_add_mesh(Context *ctx, World *world, float step, bool has_track, size_t most_blocks, size_t most_triangles,
                     Appearance *added) {
    Mesh mesh = {0}, blocks = {0};
    bool ok = build(ctx, world, step, has_track, most_blocks, &mesh, &blocks);
    for (int tries = 0; ok && mesh.triangle_count > most_triangles; tries++) {
        step *= 1.1f * sqrtf((float)mesh.triangle_count / (float)(most_triangles + 1));
        mesh_free(&mesh);
        ok = tries == 8 || build(ctx, world, step, has_track, 0, &mesh, NULL);
    }
    if (ok && mesh.triangle_count) {
        // Its grain stands for clods that are too small for the lattice.
        mesh.material = blocks.material =
            snow_add_blanket_material(ctx, &world->model.scene, world->slide.method == SLIDE_MPM ? 0.5f : 1.2f);
        ok = add_grained(ctx, world, &mesh, 45 * step, added) &&
             (!blocks.triangle_count || add_grained(ctx, world, &blocks, 45 * step, added));
    }
    mesh_free(&mesh);
    mesh_free(&blocks);
    return ok;
}

bool avalanche_add_meshes(Context *ctx, World *world, Quality quality, bool steady, size_t most_triangles,
                          Appearance *added) {
    return !snowslide_exists(&world->slide) ||
           debris_add_mesh(ctx, world, debris_step(&world->slide, quality, steady), false, 0, most_triangles, added);
}

bool avalanche_add_particles(Context *ctx, World *world) {
    const Avalanche *flow = &world->slide.flow;
    Scene *scene = &world->model.scene;
    if (!flow->parcels.count)
        return true;
    Swarm swarm = {.material =
                       scene_add_material(ctx, scene, "sastrugi_snow_particles", material_plain(snow_colour(), 0.7f)),
                   .is_added = true};
    bool ok = swarm.material != NO_INDEX && swarm_resize(ctx, &swarm, flow->parcels.count);
    for (size_t i = 0; ok && i < swarm.count; i++) {
        const Parcel *p = &flow->parcels.items[i];
        swarm.spheres[i] =
            (Vec4){p->position.x, p->position.y, p->position.z, (float)cbrt(0.75 / PI * p->mass / flow->density)};
        swarm.velocities[i] = p->velocity, swarm.ids[i] = p->id, swarm.masses[i] = p->mass;
    }
    if (ok && ARRAY_PUSH(ctx, &scene->swarms, swarm))
        return true;
    swarm_free(&swarm);
    return false;
}
