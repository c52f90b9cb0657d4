// A scene made ready for tracing: what does not change as the camera turns.
#pragma once

#include "geometry/rays.h"
#include "numerics/grain.h"
#include "render/bsdf.h"
#include "render/lamps.h"
#include "render/sky.h"

// The inside of ice or water. Coefficients are per metre.
typedef struct Body {
    float refractive_index;
    Vec3 absorption;
    float scattering;
    Vec3 beam_loss; // what dims a beam that crosses it
    float top;      // the height of its highest point
} Body;

// An instance, with what shading needs at hand.
typedef struct Prop {
    const Mesh *mesh;
    Material material; // a copy, which the options may have changed; its name is borrowed
    Basis axes;        // the transform's columns
    Basis normal_axes; // the same for normals
    Vec3 origin;
    bool mirrored;
    bool tinted;      // its vertex colours apply
    bool see_through; // light can cross it
    bool is_glaze;    // coats of ice, icicles and drops, too fine for photons: only what the eye sees is bent by it
    bool is_drops;    // glaze that is small lenses of water
    bool is_frost, is_ferns; // the second is frost that scatters light to both of its sides
    size_t first_lamp;       // among the glowing triangles, if it glows
    float bloom;             // the share of its outside that is frosted, if it refracts
    Body body;               // if it refracts
} Prop;

// Thins exponentially with height above `base`.
typedef struct Fog {
    float extinction; // per metre at the base; 0 for clear air
    float base, height;
} Fog;

// The ground's continuation to the horizon. All zero without one.
typedef struct Land {
    Mesh mesh;
    Vec2 centre, half; // of the opening in which the scene lies
    Scene scene;       // borrows the elements of the given scene, and ends with the land
} Land;

typedef struct Stage {
    const Scene *scene; // with the land, if there is one
    Box bounds;         // without it
    Rays *rays;
    // The scene without its glaze, for shadows and for light that is scattered already. Without glaze, `rays`.
    Rays *bare_rays;
    Scene bare_scene; // borrows all but its list of meshes
    bool bare_see_through;
    Prop *props; // one for each instance
    bool any_see_through, any_bodies;
    bool swarms_scatter; // light that is scattered already; in a time-lapse, those that are only detail do not
    bool swarms_shade, swarms_are_powder;
    Box focus; // the part of the scene that the camera is about
    int bounces;
    float shutter; // s, over which particles blur
    Sky sky;
    Land land;
    Lamps lamps;
    Fog fog;
    struct Caustics *caustics; // NULL without sunlit ice or water
    GlossTable gloss;
    Grain grain; // only if a landscape needs it
    float linear_of_srgb[257];
} Stage;

// `scene` is the model's or a part of it, with its pictures decoded. NULL on failure.
Stage *stage_build(Context *ctx, const Model *model, const Scene *scene, const RenderOptions *options, Box focus);
void stage_free(Stage *stage);

static inline bool stage_has_land(const Stage *stage) {
    return stage->land.mesh.triangle_count > 0;
}

// Whether the prop is a solid body that bends light.
static inline bool prop_refracts(const Prop *prop) {
    return prop->material.substance == SUBSTANCE_ICE || prop->material.substance == SUBSTANCE_WATER;
}

// Whether photons carry the sunlight that goes through it.
static inline bool prop_focuses(const Prop *prop) {
    return prop_refracts(prop) && !prop->is_glaze;
}

static inline bool prop_glows(const Prop *prop) {
    return largest3(prop->material.emission) > 0;
}

// Whether a ray in `direction` meets the prop's outer side.
static inline bool prop_entered(const Prop *prop, const Hit *hit, Vec3 direction) {
    return (dot3(hit->normal, direction) < 0) != prop->mirrored;
}
