// Scenes: instances of meshes, with materials and pictures.
//
// In the world's frame, units are metres, Z is up, +X is east, +Y is north and the origin is near
// the scene. Meshes keep their own coordinates; an instance's transform leads to the world.
#pragma once

#include "geometry/image.h"
#include "geometry/mesh.h"
#include "geometry/wet_map.h"

typedef struct Texture {
    uint32_t image; // NO_INDEX for none
    int uv_set;
    Wrap wrap[2];
    float transform[2][3]; // applied to (u, v, 1)
} Texture;

typedef enum AlphaMode { ALPHA_OPAQUE, ALPHA_MASK, ALPHA_BLEND } AlphaMode;

// What a surface is made of, for renderers that know more than glTF's model.
typedef enum Substance { SUBSTANCE_OTHER, SUBSTANCE_SNOW, SUBSTANCE_ICE, SUBSTANCE_WATER, SUBSTANCE_SAND } Substance;

// Parts of a landscape whose pictures were painted from above. The renderer adds what is finer than their texels.
typedef enum Landform { LANDFORM_NONE, LANDFORM_GROUND, LANDFORM_GLACIER } Landform;

// glTF's metal-rough model. Colours are linear; colour and emission pictures are sRGB.
typedef struct Material {
    char *name;
    Vec4 colour;
    Vec3 emission;
    float metalness, roughness, normal_scale, transmission, refractive_index;
    Texture colour_map, metal_rough_map, normal_map, occlusion_map, emission_map;
    AlphaMode alpha_mode;
    float alpha_cutoff;
    bool double_sided;
    Substance substance;
    float wetness;    // 0 dry, 1 under a film of water
    float dust;       // optical depth of the dust on level faces
    float cloudiness; // of ice or water: scattering per metre
    float bubbles;    // of ice: 0 none, 1 crowded
    float grain_size; // of sand that is drawn grain by grain, m; else 0. It is not stored
    // Nor are these two, for water.
    float foam_size;    // of the cells of foam, where vertices' alpha is the share without any; else 0
    float colour_depth; // the thickness that lets its colour through, m; 0 for one metre
    bool is_overlapped; // nor this: snow whose meshes run into each other
    Landform landform;  // nor this
    bool is_afloat;     // nor this: floes, which may reach the horizon and do not count toward the scene's size
} Material;

typedef struct Instance {
    char *name;    // the object's; the instances of an object with several materials share it
    uint32_t mesh; // an empty one once the object has been replaced
    Affine transform;
    uint32_t input; // which input it came from, or NO_INDEX when it was added
    uint32_t node;  // its glTF node there, or NO_INDEX
    float *cover;   // for each vertex, the share that snow hides; from malloc, or NULL
} Instance;

typedef enum LightKind { LIGHT_POINT, LIGHT_SPOT, LIGHT_DISTANT } LightKind;

// As in glTF's KHR_lights_punctual, in the world's frame.
typedef struct Light {
    LightKind kind;
    Vec3 position, direction;     // the direction is unit, and the way the light travels
    Vec3 intensity;               // candela; lux when distant
    float inner_cone, outer_cone; // radians from a spot's axis
} Light;

// A perspective camera that came with the scene, in the world's frame.
typedef struct Viewpoint {
    Vec3 position, forward, up; // the last two are unit
    float fov;                  // vertical, radians
} Viewpoint;

// A cloud of powder or mist, as a grid of cells that fills a box.
typedef struct Volume {
    Box bounds;
    int size[3];
    float *extinction; // per metre, x fastest; from malloc
    Vec3 albedo;
    float anisotropy; // the mean cosine of scattering
    // These are not stored. Powder is an effect's result, and so the `density` of a VDB file; it is lit as an opaque
    // cloud.
    bool is_powder;
    const uint8_t
        *clearance; // for each block of cells: how many blocks away any cloud is; within `extinction`, or NULL
} Volume;

enum { VOLUME_BLOCK = 8 }; // cells along each side

// Particles to be drawn. The arrays are from malloc.
typedef struct Swarm {
    size_t count;
    Vec4 *spheres;    // centre and radius
    Vec3 *velocities; // may be NULL
    uint32_t material;
    bool discs;     // flat and always facing the ray, for flakes
    int64_t *ids;   // may be NULL
    double *masses; // kg; may be NULL
    bool is_added;  // by an effect, whose meshes show the same matter
    bool is_detail; // fine grains round a mesh, which can stand for them in bounced light
    bool is_powder; // of snow: it is lit from within, casts pale shadows and lets bounced light through
    bool is_sparse; // falling snow or rain, which rays do not meet: it is drawn over the picture
    bool is_rain;   // and most of it is drops
} Swarm;

typedef struct Scene {
    ARRAY(Mesh) meshes;
    ARRAY(Material) materials;
    ARRAY(Image) images;
    ARRAY(Instance) instances;
    ARRAY(Light) lights;
    ARRAY(Viewpoint) viewpoints;
    ARRAY(Volume) volumes;
    ARRAY(Swarm) swarms;
    ARRAY(struct Animation) animations; // the elements above show their start; see pose.h for other times
    const WetMap *wet;                  // borrowed while a picture is drawn; else NULL
    const struct WindField *wind;       // borrowed from the world for files; may be NULL
} Scene;

// A point on a scene's surface. `u` and `v` weigh the triangle's second and third corners.
typedef struct Anchor {
    uint32_t instance, triangle;
    float u, v;
} Anchor;

Texture texture_of(uint32_t image);
Material material_plain(Vec3 colour, float roughness); // not metal, opaque, without maps or a name

// Each appends one element and returns its index, or NO_INDEX on failure. Meshes and images are
// taken over, even on failure; names are copied.
uint32_t scene_add_mesh(Context *ctx, Scene *scene, Mesh *mesh);
uint32_t scene_add_image(Context *ctx, Scene *scene, Image *image);
uint32_t scene_add_material(Context *ctx, Scene *scene, const char *name, Material material);
uint32_t scene_add_instance(Context *ctx, Scene *scene, const char *name, uint32_t mesh, Affine transform);
// Adds a mesh with one instance of the same name, in place.
bool scene_add_object(Context *ctx, Scene *scene, Mesh *mesh);
void scene_free(Scene *scene);

// Replaces all four arrays with zeroed ones.
bool swarm_resize(Context *ctx, Swarm *swarm, size_t count);
void swarm_free(Swarm *swarm); // keeps its look
size_t scene_particle_count(const Scene *scene);

// How many of each element a scene has. Truncating to it takes back what was added since.
typedef struct SceneMark {
    size_t meshes, materials, images, instances, swarms, volumes;
} SceneMark;

SceneMark scene_mark(const Scene *scene);
void scene_truncate(Scene *scene, SceneMark mark);

// A scene that borrows all that another has, but in which the listed instances are empty. Free it with
// scene_free_view, even when this fails.
bool scene_view_without(Context *ctx, const Scene *whole, const Indices *hidden, Scene *view);
void scene_free_view(Scene *view);

static inline const Mesh *scene_mesh_of(const Scene *scene, size_t instance) {
    return &scene->meshes.items[scene->instances.items[instance].mesh];
}

static inline const Material *scene_material_of(const Scene *scene, size_t instance) {
    return &scene->materials.items[scene_mesh_of(scene, instance)->material];
}

Box scene_instance_bounds(const Scene *scene, size_t instance);
Box scene_bounds(const Scene *scene);
size_t scene_triangle_count(const Scene *scene); // of every instance
// What the program needs with a scene and its rays before any effect starts, in bytes.
double scene_memory(const Scene *scene);
void scene_triangle(const Scene *scene, size_t instance, size_t triangle, Vec3 corners[3]);

Vec2 scene_uv(const Scene *scene, Anchor at, int uv_set);                 // (0, 0) when the mesh lacks the set
Vec4 scene_sample(const Scene *scene, Anchor at, const Texture *texture); // as stored; white without one
Vec4 scene_vertex_colour(const Scene *scene, Anchor at);
Vec4 scene_colour(const Scene *scene, Anchor at); // linear: the material's, times its picture's and the vertices'
// Whether a picture's or the vertices' alpha can cut holes in an instance. Its pictures must be decoded.
bool scene_has_holes(const Scene *scene, size_t instance);
// Whether the point is cut out. A blended material counts as cut where its picture or vertices are
// less than half opaque; its own alpha is ignored, since glass is as solid as stone.
bool scene_is_hole(const Scene *scene, Anchor at);
