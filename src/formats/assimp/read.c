// FBX and Collada: runs Assimp in a child process, and builds the scene from its records, trusting none of them.
#include <string.h>

#include "base/child.h"
#include "base/text.h"
#include "formats/assimp/records.h"
#include "formats/picture.h"
#include "formats/source.h"

typedef struct NamedPicture {
    char *name;
    uint32_t image; // NO_INDEX when it is missing or of no use
} NamedPicture;

typedef struct ImportedMesh {
    uint32_t mesh, triangles; // the first is NO_INDEX when no triangle is usable
    double origin[3];
} ImportedMesh;

typedef struct Importer {
    Source *source;
    Bytes records;
    size_t position;
    HeaderRecord header;
    ARRAY(NamedPicture) pictures; // the embedded ones first
    ARRAY(ImportedMesh) meshes;
    uint32_t first_material;
    size_t unused_maps;
} Importer;

static bool damaged(const Importer *importer, const char *cause) {
    return bad_input(importer->source->ctx, "%s: is cut short or damaged (%.400s); export it again, or as .glb",
                     importer->source->path, cause);
}

static bool holds(const Importer *importer, uint64_t size) {
    return size <= importer->records.count - importer->position || damaged(importer, "a count exceeds its data");
}

static bool take(Importer *importer, void *to, size_t size) {
    if (!holds(importer, size))
        return false;
    memcpy(to, importer->records.items + importer->position, size);
    importer->position += size;
    return true;
}

// For records that begin with their name.
static bool take_named(Importer *importer, void *record, size_t size) {
    bool ok = take(importer, record, size);
    ((char *)record)[RECORD_TEXT - 1] = '\0';
    return ok;
}

static const char *last_part(const char *path) {
    const char *name = text_file_name(path), *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

// Takes the image over.
static bool list_picture(Importer *importer, const char *name, Image *image) {
    Context *ctx = importer->source->ctx;
    NamedPicture picture = {text_copy(ctx, name), NO_INDEX};
    if (image->encoded.count && (image->name = name_from_file(ctx, last_part(name))))
        picture.image = scene_add_image(ctx, importer->source->scene, image);
    image_free(image);
    if (picture.name && ARRAY_PUSH(ctx, &importer->pictures, picture))
        return context_running(ctx);
    free(picture.name);
    return false;
}

static bool read_picture(Importer *importer) {
    Source *source = importer->source;
    PictureRecord record;
    Image image = {0};
    if (!take_named(importer, &record, sizeof record) || !holds(importer, record.size) ||
        !bytes_append(source->ctx, &image.encoded, importer->records.items + importer->position, record.size))
        return false;
    importer->position += record.size;
    if (!picture_extension(&image.encoded)[0]) {
        context_warn(source->ctx, "%s: its texture \"%.200s\" is not PNG, JPEG or WebP, so its surfaces are plain",
                     source->path, record.name);
        ARRAY_FREE(&image.encoded);
    }
    return list_picture(importer, record.name, &image);
}

static uint32_t find_picture(Importer *importer, const char *name) {
    size_t embedded = importer->header.pictures, number = name[0] == '*' ? strtoul(name + 1, NULL, 10) : SIZE_MAX;
    for (size_t i = 0; i < importer->pictures.count; i++) {
        const NamedPicture *known = &importer->pictures.items[i];
        if (i < embedded ? i == number || strcmp(last_part(known->name), last_part(name)) == 0
                         : strcmp(known->name, name) == 0)
            return known->image;
    }
    Image image = {0};
    source_load_picture(importer->source, importer->source->path, name, &image);
    return list_picture(importer, name, &image) ? importer->pictures.items[importer->pictures.count - 1].image
                                                : NO_INDEX;
}

static Texture read_map(Importer *importer, MapRecord *map) {
    map->name[RECORD_TEXT - 1] = '\0';
    Texture texture = texture_of(map->name[0] ? find_picture(importer, map->name) : NO_INDEX);
    if (texture.image == NO_INDEX)
        return texture;
    texture.uv_set = map->uv_set < UV_SETS ? (int)map->uv_set : 0;
    for (int k = 0; k < 2; k++) {
        float scale = clampf(map->scale[k], -1e9f, 1e9f), offset = clampf(map->offset[k], -1e9f, 1e9f);
        texture.wrap[k] = map->wrap[k] <= WRAP_MIRROR ? (Wrap)map->wrap[k] : WRAP_REPEAT;
        texture.transform[k][k] = scale;
        texture.transform[k][2] = k ? 1 - scale - offset : offset; // in the file v runs up the picture
    }
    return texture;
}

static bool read_material(Importer *importer) {
    Source *source = importer->source;
    MaterialRecord record;
    if (!take_named(importer, &record, sizeof record))
        return false;
    Material material = material_matt(1);
    Vec4 c = record.colour;
    material.colour = (Vec4){saturate(c.x), saturate(c.y), saturate(c.z), c.w > 0 ? saturate(c.w) : 1};
    material.emission = min3(max3(record.emission, vec3(0, 0, 0)), vec3(1e6f, 1e6f, 1e6f));
    material.metalness = saturate(record.metalness);
    material.roughness = saturate(record.roughness);
    material.colour_map = read_map(importer, &record.maps[MAP_COLOUR]);
    material.normal_map = read_map(importer, &record.maps[MAP_NORMAL]);
    material.emission_map = read_map(importer, &record.maps[MAP_EMISSION]);
    Texture opacity = read_map(importer, &record.maps[MAP_OPACITY]);
    importer->unused_maps += record.unused_maps;
    char *name = name_from_file(source->ctx, record.name);
    bool ok = name && source_finish_material(source, &material, &opacity) &&
              scene_add_material(source->ctx, source->scene, name, material) != NO_INDEX;
    free(name);
    return ok && context_running(source->ctx);
}

static bool take_arrays(Importer *importer, Mesh *mesh) {
    size_t count = mesh->vertex_count;
    bool ok = take(importer, mesh->positions, count * sizeof(Vec3)) &&
              (!mesh->normals || take(importer, mesh->normals, count * sizeof(Vec3))) &&
              (!mesh->colours || take(importer, mesh->colours, count * sizeof(Vec4)));
    for (int set = 0; set < UV_SETS && ok; set++)
        ok = !mesh->uvs[set] || take(importer, mesh->uvs[set], count * sizeof(Vec2));
    ok = ok && take(importer, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
    for (size_t i = 0; i < 3 * mesh->triangle_count && ok; i++)
        ok = mesh->triangles[i / 3][i % 3] < count || damaged(importer, "a face uses a vertex that is not there");
    return ok;
}

static bool read_mesh(Importer *importer) {
    Source *source = importer->source;
    MeshRecord record;
    Mesh mesh;
    if (!take_named(importer, &record, sizeof record) ||
        !holds(importer, sizeof(Vec3) * ((uint64_t)record.vertices + record.triangles)) ||
        !mesh_create(source->ctx, &mesh, record.name, record.vertices, record.triangles, record.attributes))
        return false;
    if (!take_arrays(importer, &mesh)) {
        mesh_free(&mesh);
        return false;
    }
    text_make_printable(mesh.name);
    source->not_surfaces += record.points_and_lines;
    mesh.material = record.material < importer->header.materials ? importer->first_material + record.material
                                                                 : source_fallback_material(source, mesh.colours);
    ImportedMesh imported = {.triangles = record.triangles};
    mesh_recentre(&mesh, imported.origin);
    return source_add_mesh(source, &mesh, &imported.mesh) && ARRAY_PUSH(source->ctx, &importer->meshes, imported);
}

// A transform that flattens has no inverse for rays, so it goes into a copy of the vertices.
static bool flatten(Source *source, uint32_t *index, Affine *transform) {
    Mesh mesh;
    if (!mesh_copy(source->ctx, &mesh, &source->scene->meshes.items[*index]))
        return false;
    mesh_transform(source->ctx, &mesh, transform);
    *transform = affine_identity();
    return source_add_mesh(source, &mesh, index);
}

static bool read_instance(Importer *importer) {
    Source *source = importer->source;
    InstanceRecord record;
    char text[RECORD_TEXT] = "";
    if (!take(importer, &record, sizeof record))
        return false;
    if (record.mesh >= importer->meshes.count || record.name_length >= RECORD_TEXT)
        return damaged(importer, "a node uses a mesh that is not there");
    const ImportedMesh *imported = &importer->meshes.items[record.mesh];
    Affine origin = translation_by(imported->origin), transform = affine_product(&record.transform, &origin);
    uint32_t mesh = imported->mesh;
    source->input->triangles += imported->triangles;
    if (!take(importer, text, record.name_length) || !source_has_room_for(source, 1) ||
        (mesh != NO_INDEX && !suits_instance(&transform) && !flatten(source, &mesh, &transform)))
        return false;
    char *name = text[0] ? name_from_file(source->ctx, text) : source_stem(source);
    bool ok =
        name && (mesh == NO_INDEX || scene_add_instance(source->ctx, source->scene, name, mesh, transform) != NO_INDEX);
    free(name);
    return ok;
}

static bool run_assimp(Importer *importer) {
    Source *source = importer->source;
    size_t size = stream_left(&source->stream);
    if (size > INT32_MAX)
        return bad_input(source->ctx, "%s: is over 2 GB, the most for this format; export it as .gltf", source->path);
    ImportRequest request = {stream_take(&source->stream, size), size,
                             text_equal_nocase(text_extension(source->path), "dae")};
    ChildLimits limits = {20 + 2e-6 * (double)size, fmin(source->ctx->memory_limit, 1e9 + 200 * (double)size)};
    ChildEnd end = CHILD_CRASHED;
    if (!request.data || !child_run(source->ctx, assimp_import, &request, limits, &importer->records, &end))
        return false;
    if (end != CHILD_FINISHED)
        return damaged(importer, end == CHILD_TOO_SLOW    ? "reading it took too long"
                                 : end == CHILD_TOO_LARGE ? "it unfolds to more than memory holds"
                                                          : "Assimp crashed on it, or ran out of memory");
    return take_named(importer, &importer->header, sizeof importer->header) &&
           (!importer->header.error[0] || damaged(importer, importer->header.error));
}

static bool read_records(Importer *importer) {
    Source *source = importer->source;
    const HeaderRecord *header = &importer->header;
    bool ok = (header->unit >= 1e-9 && header->unit <= 1e6) || damaged(importer, "its unit is not a length");
    source->input->unit = header->unit;
    source->input->up = header->z_up ? UP_Z : UP_Y;
    importer->first_material = (uint32_t)source->scene->materials.count;
    for (uint32_t i = 0; i < header->pictures && ok; i++)
        ok = read_picture(importer);
    for (uint32_t i = 0; i < header->materials && ok; i++)
        ok = read_material(importer);
    for (uint32_t i = 0; i < header->meshes && ok; i++)
        ok = read_mesh(importer);
    while (ok && importer->position < importer->records.count)
        ok = read_instance(importer);
    if (ok && header->animations)
        context_warn(source->ctx, "%s: its animation is not read; export it as .glb to keep it", source->path);
    if (ok && importer->unused_maps)
        context_warn(source->ctx, "%s: %zu gloss, metal or height maps are not used; export it as .glb to keep them",
                     source->path, importer->unused_maps);
    return ok;
}

bool assimp_read(Source *source) {
    Importer importer = {source};
    bool ok = run_assimp(&importer) && read_records(&importer);
    for (size_t i = 0; i < importer.pictures.count; i++)
        free(importer.pictures.items[i].name);
    ARRAY_FREE(&importer.pictures);
    ARRAY_FREE(&importer.meshes);
    ARRAY_FREE(&importer.records);
    return ok;
}
