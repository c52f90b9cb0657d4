// The sites where a field passes a threshold, as a sheet with an outline. Shells are built on it.
#pragma once

#include "geometry/sites/sites.h"

// A point of the outline: one of the sites' rims, or the place on a link where the field crosses the threshold.
typedef struct Border {
    Opening at;
    uint32_t after; // the next border with the sheet on the left
    Vec3 position;
    Vec2 outward;
    float overhang;
    RimKind kind;
    bool curls; // as for a rim
    bool fades; // the surface goes on, but the field ends
} Border;

typedef struct Patch {
    const Sites *sites;
    uint32_t *vertex_of; // for each site, its number within the patch, or NO_INDEX
    Indices members;
    Link *links; // the sites', cut along the outline; there `twin` is the border's index
    ARRAY(Border) borders;
    uint32_t *first_triangle; // of each member's faces, and one more
} Patch;

// Takes the sites with `field` at or above 0.
bool patch_create(Context *ctx, Patch *patch, const Sites *sites, const float *field);
void patch_free(Patch *patch);

// The vertices of one side of a shell: members from `first_site` on, and each border's at
// `first_border` plus its index times `border_stride`.
typedef struct Sheet {
    uint32_t first_site, first_border, border_stride;
    bool faces_down;
} Sheet;

// The triangles of one sheet.
size_t patch_triangle_count(const Patch *patch);
// Appends a sheet's triangles to a mesh whose positions are set.
void patch_triangulate(Context *ctx, const Patch *patch, Sheet sheet, Mesh *mesh);
// How far each member must rise for a sheet `height` above the sites to clear the scene between them.
void patch_find_lift(Context *ctx, const Patch *patch, const Rays *rays, const float *height, float *lift);

static inline void mesh_push_triangle(Mesh *mesh, uint32_t a, uint32_t b, uint32_t c, bool flipped) {
    uint32_t *corners = mesh->triangles[mesh->triangle_count++];
    corners[0] = a, corners[1] = flipped ? c : b, corners[2] = flipped ? b : c;
}
