// Ray queries on Embree 3 or 4. No other file includes Embree.
#include "geometry/rays.h"

#if SASTRUGI_EMBREE == 4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

// Copies of a mesh trace faster than instances of it, up to about this many triangles in all.
enum { MOST_COPIED_TRIANGLES = 1 << 20 };

struct Rays {
    const Scene *scene;
    RTCDevice device;
    RTCScene top; // geometry i is instance i
    bool for_light;
    RTCScene particles; // geometry i is swarm i; NULL without any
};

static uint32_t instance_of(unsigned instance_id, unsigned geometry_id) {
    return instance_id == RTC_INVALID_GEOMETRY_ID ? geometry_id : instance_id;
}

// A filter's hits have the fields of one hit, each repeated for all of its rays.
#define HIT_FIELD(query, type, field, i)                                                                               \
    ((const type *)(query)->hit)[offsetof(struct RTCHit, field) / sizeof(type) * (query)->N + (i)]

static Anchor candidate(const struct RTCFilterFunctionNArguments *query, unsigned i) {
    return (Anchor){instance_of(HIT_FIELD(query, unsigned, instID, i), HIT_FIELD(query, unsigned, geomID, i)),
                    HIT_FIELD(query, unsigned, primID, i), HIT_FIELD(query, float, u, i),
                    HIT_FIELD(query, float, v, i)};
}

static void skip_holes(const struct RTCFilterFunctionNArguments *query) {
    for (unsigned i = 0; i < query->N; i++)
        if (query->valid[i] && scene_is_hole(query->geometryUserPtr, candidate(query, i)))
            query->valid[i] = 0;
}

static void skip_clear(const struct RTCFilterFunctionNArguments *query) {
    const Scene *scene = query->geometryUserPtr;
    for (unsigned i = 0; i < query->N; i++) {
        if (!query->valid[i])
            continue;
        Anchor at = candidate(query, i);
        if (scene_sample(scene, at, &scene_material_of(scene, at.instance)->colour_map).w < 0.01f)
            query->valid[i] = 0;
    }
}

enum { LEAST_TERRAIN_TRIANGLES = 50000 }; // for which a quick tree pays

static RTCScene new_scene(const Rays *rays) {
    RTCScene scene = rtcNewScene(rays->device);
    // No ray may slip between two triangles, except in a picture, where it never shows and costs a sixth of the time.
    if (scene && !rays->for_light)
        rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    return scene;
}

static void attach(RTCScene scene, RTCGeometry geometry, unsigned id) {
    rtcSetGeometryMask(geometry, ~0u);
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, id);
    rtcReleaseGeometry(geometry);
}

// Attaches an instance's triangles, in the world's frame or else in the mesh's own.
static void attach_triangles(const Rays *rays, RTCScene to, unsigned id, size_t instance, bool in_world) {
    const Mesh *mesh = scene_mesh_of(rays->scene, instance);
    RTCGeometry geometry = rtcNewGeometry(rays->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    if (!geometry)
        return;
    if (in_world) {
        Vec3 *positions = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, sizeof(Vec3),
                                                  mesh->vertex_count);
        for (size_t v = 0; positions && v < mesh->vertex_count; v++)
            positions[v] = affine_point(&rays->scene->instances.items[instance].transform, mesh->positions[v]);
    } else {
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, mesh->positions, 0,
                                   sizeof(Vec3), mesh->vertex_count);
    }
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, mesh->triangles, 0,
                               sizeof *mesh->triangles, mesh->triangle_count);
    if (mesh->triangle_count >= LEAST_TERRAIN_TRIANGLES) // heeded only in a scene of that quality
        rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_LOW);
    if (scene_has_holes(rays->scene, instance)) {
        rtcSetGeometryUserData(geometry, (void *)rays->scene);
        bool blended = rays->for_light && scene_material_of(rays->scene, instance)->alpha_mode == ALPHA_BLEND;
        rtcSetGeometryIntersectFilterFunction(geometry, blended ? skip_clear : skip_holes);
        rtcSetGeometryOccludedFilterFunction(geometry, blended ? skip_clear : skip_holes);
    }
    attach(to, geometry, id);
}

static void attach_instance(const Rays *rays, size_t instance, RTCScene *shared) {
    if (!*shared) {
        if (!(*shared = new_scene(rays)))
            return;
        attach_triangles(rays, *shared, 0, instance, false);
        rtcCommitScene(*shared);
    }
    RTCGeometry geometry = rtcNewGeometry(rays->device, RTC_GEOMETRY_TYPE_INSTANCE);
    if (!geometry)
        return;
    float matrix[3][4];
    for (int k = 0; k < 12; k++)
        matrix[k / 4][k % 4] = (float)rays->scene->instances.items[instance].transform.m[k / 4][k % 4];
    rtcSetGeometryInstancedScene(geometry, *shared);
    rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, matrix);
    attach(rays->top, geometry, (unsigned)instance);
}

static bool keep_building(void *ctx, double fraction) {
    (void)fraction;
    return context_running(ctx);
}

static bool fill(Context *ctx, Rays *rays) {
    const Scene *scene = rays->scene;
    struct Use {
        size_t count;
        RTCScene shared;
    } *uses = NEW(ctx, struct Use, scene->meshes.count);
    if (!uses)
        return false;
    size_t copied = 0;
    for (size_t i = 0; i < scene->instances.count; i++)
        if (uses[scene->instances.items[i].mesh].count++)
            copied += scene_mesh_of(scene, i)->triangle_count;
    for (size_t i = 0; i < scene->instances.count; i++) {
        struct Use *use = &uses[scene->instances.items[i].mesh];
        if (scene_mesh_of(scene, i)->triangle_count == 0)
            continue;
        if (use->count == 1 || copied <= MOST_COPIED_TRIANGLES ||
            affine_determinant(&scene->instances.items[i].transform) == 0)
            attach_triangles(rays, rays->top, (unsigned)i, i, true);
        else
            attach_instance(rays, i, &use->shared);
    }
    rtcSetSceneProgressMonitorFunction(rays->top, keep_building, ctx);
    rtcCommitScene(rays->top);
    for (size_t m = 0; m < scene->meshes.count; m++)
        if (uses[m].shared)
            rtcReleaseScene(uses[m].shared);
    free(uses);
    return context_running(ctx);
}

static void attach_swarm(const Rays *rays, size_t index, float shutter) {
    const Swarm *swarm = &rays->scene->swarms.items[index];
    RTCGeometry geometry =
        rtcNewGeometry(rays->device, swarm->discs ? RTC_GEOMETRY_TYPE_DISC_POINT : RTC_GEOMETRY_TYPE_SPHERE_POINT);
    if (!geometry)
        return;
    unsigned steps = swarm->velocities && shutter > 0 ? 2 : 1;
    rtcSetGeometryTimeStepCount(geometry, steps);
    for (unsigned step = 0; step < steps; step++) {
        Vec4 *spheres = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, step, RTC_FORMAT_FLOAT4, sizeof(Vec4),
                                                swarm->count);
        for (size_t i = 0; spheres && i < swarm->count; i++) {
            Vec4 at = swarm->spheres[i];
            Vec3 way = steps == 2 ? scale3(swarm->velocities[i], ((float)step - 0.5f) * shutter) : vec3(0, 0, 0);
            spheres[i] = (Vec4){at.x + way.x, at.y + way.y, at.z + way.z, at.w};
        }
    }
    attach(rays->particles, geometry, (unsigned)index);
}

static bool fill_particles(Context *ctx, Rays *rays, float shutter) {
    for (size_t i = 0; rays->for_light && i < rays->scene->swarms.count; i++) {
        if (!rays->scene->swarms.items[i].count || rays->scene->swarms.items[i].is_sparse)
            continue;
        if (!rays->particles && !(rays->particles = rtcNewScene(rays->device)))
            return false;
        attach_swarm(rays, i, shutter);
    }
    if (!rays->particles)
        return true;
    rtcSetSceneProgressMonitorFunction(rays->particles, keep_building, ctx);
    rtcCommitScene(rays->particles);
    return context_running(ctx);
}

static Rays *build(Context *ctx, const Scene *scene, bool for_light, float shutter, bool for_terrain) {
    Rays *rays = NEW(ctx, Rays, 1);
    if (!rays)
        return NULL;
    rays->scene = scene;
    rays->for_light = for_light;
    // A threaded build orders triangles by chance, and that order decides between coincident faces.
    rays->device = rtcNewDevice("threads=1");
    rays->top = rays->device ? new_scene(rays) : NULL;
    if (rays->top && for_terrain)
        rtcSetSceneBuildQuality(rays->top, RTC_BUILD_QUALITY_LOW);
    bool filled = rays->top && fill(ctx, rays) && fill_particles(ctx, rays, shutter);
    enum RTCError error = rtcGetDeviceError(rays->device);
    if (filled && error == RTC_ERROR_NONE)
        return rays;
    context_record(ctx, STATUS_FAILED, "cannot index the scene for rays (Embree error %d); free some memory",
                   (int)error);
    rays_free(rays);
    return NULL;
}

Rays *rays_build(Context *ctx, const Scene *scene) {
    return build(ctx, scene, false, 0, false);
}

Rays *rays_build_for_terrain(Context *ctx, const Scene *scene) {
    return build(ctx, scene, false, 0, true);
}

Rays *rays_build_for_light(Context *ctx, const Scene *scene, float shutter) {
    return build(ctx, scene, true, shutter, false);
}

Rays *rays_share(Context *ctx, const Rays *other, const Scene *scene) {
    Rays *rays = NEW(ctx, Rays, 1);
    if (rays) {
        *rays = (Rays){scene, other->device, other->top};
        rtcRetainDevice(rays->device), rtcRetainScene(rays->top);
    }
    return rays;
}

void rays_free(Rays *rays) {
    if (!rays)
        return;
    if (rays->particles)
        rtcReleaseScene(rays->particles);
    if (rays->top)
        rtcReleaseScene(rays->top);
    if (rays->device)
        rtcReleaseDevice(rays->device);
    free(rays);
}

const Scene *rays_scene(const Rays *rays) {
    return rays->scene;
}

static struct RTCRay make_ray(Vec3 origin, Vec3 direction, float reach) {
    return (struct RTCRay){.org_x = origin.x,
                           .org_y = origin.y,
                           .org_z = origin.z,
                           .dir_x = direction.x,
                           .dir_y = direction.y,
                           .dir_z = direction.z,
                           .tfar = reach,
                           .mask = ~0u};
}

// Embree's behaviour is undefined for anything else.
static bool is_valid(Vec3 origin, Vec3 direction, float reach) {
    return reach > 0 && dot3(origin, origin) + dot3(direction, direction) < 1e30f;
}

static bool intersect(RTCScene scene, struct RTCRayHit *query) {
    query->hit.geomID = query->hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
#if SASTRUGI_EMBREE == 4
    rtcIntersect1(scene, query, NULL);
#else
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    rtcIntersect1(scene, &context, query);
#endif
    return query->hit.geomID != RTC_INVALID_GEOMETRY_ID;
}

static bool occluded(RTCScene scene, struct RTCRay *ray) {
#if SASTRUGI_EMBREE == 4
    rtcOccluded1(scene, ray, NULL);
#else
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    rtcOccluded1(scene, &context, ray);
#endif
    return ray->tfar < 0;
}

static inline Hit hit_of(const Rays *rays, const struct RTCHit *found, float distance) {
    Hit hit = {{instance_of(found->instID[0], found->geomID), found->primID, found->u, found->v},
               distance,
               vec3(found->Ng_x, found->Ng_y, found->Ng_z)};
    if (found->instID[0] != RTC_INVALID_GEOMETRY_ID) {
        const Affine *transform = &rays->scene->instances.items[hit.at.instance].transform;
        hit.normal = scale3(affine_normal(transform, hit.normal), affine_determinant(transform) < 0 ? -1 : 1);
    }
    hit.normal = unit3(hit.normal);
    return hit;
}

bool rays_hit(const Rays *rays, Vec3 origin, Vec3 direction, float reach, Hit *hit) {
    struct RTCRayHit query = {.ray = make_ray(origin, direction, reach)};
    if (!is_valid(origin, direction, reach) || !intersect(rays->top, &query))
        return false;
    *hit = hit_of(rays, &query.hit, query.ray.tfar);
    return true;
}

bool rays_blocked(const Rays *rays, Vec3 origin, Vec3 direction, float reach) {
    struct RTCRay ray = make_ray(origin, direction, reach);
    return is_valid(origin, direction, reach) && occluded(rays->top, &ray);
}

static void pack(const Bundle *bundle, struct RTCRay16 *packet, int valid[BUNDLE_SIZE]) {
    for (int i = 0; i < bundle->count; i++) {
        Vec3 origin = bundle->origins[i], direction = bundle->directions[i];
        valid[i] = is_valid(origin, direction, 1) ? -1 : 0;
        packet->org_x[i] = origin.x;
        packet->org_y[i] = origin.y;
        packet->org_z[i] = origin.z;
        packet->dir_x[i] = direction.x;
        packet->dir_y[i] = direction.y;
        packet->dir_z[i] = direction.z;
        packet->tfar[i] = INFINITY;
        packet->mask[i] = ~0u;
    }
}

// Tells Embree that a bundle's rays run together.
#if SASTRUGI_EMBREE == 4
#define TRACE_BUNDLE(Kind, valid, scene, packet)                                                                       \
    do {                                                                                                               \
        struct RTC##Kind##Arguments arguments;                                                                         \
        rtcInit##Kind##Arguments(&arguments);                                                                          \
        arguments.flags = RTC_RAY_QUERY_FLAG_COHERENT;                                                                 \
        rtc##Kind##16(valid, scene, packet, &arguments);                                                               \
    } while (0)
#else
#define TRACE_BUNDLE(Kind, valid, scene, packet)                                                                       \
    do {                                                                                                               \
        struct RTCIntersectContext context;                                                                            \
        rtcInitIntersectContext(&context);                                                                             \
        context.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;                                                           \
        rtc##Kind##16(valid, scene, &context, packet);                                                                 \
    } while (0)
#endif

unsigned rays_hit_bundle(const Rays *rays, const Bundle *bundle, Hit hits[BUNDLE_SIZE]) {
    _Alignas(64) int valid[BUNDLE_SIZE] = {0};
    struct RTCRayHit16 query = {0};
    struct RTCHit16 *h = &query.hit;
    pack(bundle, &query.ray, valid);
    for (int i = 0; i < BUNDLE_SIZE; i++)
        h->geomID[i] = h->instID[0][i] = RTC_INVALID_GEOMETRY_ID;
    TRACE_BUNDLE(Intersect, valid, rays->top, &query);
    unsigned met = 0;
    for (int i = 0; i < bundle->count; i++)
        if (h->geomID[i] != RTC_INVALID_GEOMETRY_ID) {
            struct RTCHit found = {h->Ng_x[i], h->Ng_y[i],   h->Ng_z[i],   h->u[i],
                                   h->v[i],    h->primID[i], h->geomID[i], {h->instID[0][i]}};
            hits[i] = hit_of(rays, &found, query.ray.tfar[i]);
            met |= 1u << i;
        }
    return met;
}

unsigned rays_blocked_bundle(const Rays *rays, const Bundle *bundle) {
    _Alignas(64) int valid[BUNDLE_SIZE] = {0};
    struct RTCRay16 query = {0};
    pack(bundle, &query, valid);
    TRACE_BUNDLE(Occluded, valid, rays->top, &query);
    unsigned met = 0;
    for (int i = 0; i < bundle->count; i++)
        met |= (unsigned)(query.tfar[i] < 0) << i;
    return met;
}

bool rays_hit_particle(const Rays *rays, Vec3 origin, Vec3 direction, float reach, float time, Hit *hit) {
    if (!rays->particles || !is_valid(origin, direction, reach))
        return false;
    struct RTCRayHit query = {.ray = make_ray(origin, direction, reach)};
    query.ray.time = time;
    if (!hit)
        return occluded(rays->particles, &query.ray);
    if (!intersect(rays->particles, &query))
        return false;
    *hit = (Hit){{query.hit.geomID, query.hit.primID},
                 query.ray.tfar,
                 unit3(vec3(query.hit.Ng_x, query.hit.Ng_y, query.hit.Ng_z))};
    return true;
}
