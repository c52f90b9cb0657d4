// Showing a world's skin: as new maps on the scene's own objects, or at their vertices.
#pragma once

#include "world/effect.h"

typedef enum MapFormat { MAPS_AS_PNG, MAPS_AS_EXR } MapFormat;
typedef enum NormalStyle { NORMALS_GL, NORMALS_DX } NormalStyle;

typedef struct MapOptions {
    const char *folder; // NULL for none
    int format, normals;
    double tiles;
    bool displace;
} MapOptions;

extern const ParameterTable map_parameters;

typedef struct AgedOptions {
    MapOptions maps;
    Quality quality;
    bool at_vertices;
    double texture_size, max_triangles; // NAN: from the quality
    const char *label;                  // goes into the maps' names; NULL for none
    bool (*wrote)(Context *ctx, void *user, const char *path);
    void *user;
} AgedOptions;

// Replaces the aged objects by added ones, and writes the maps.
bool aged_show(Context *ctx, World *world, const AgedOptions *options);

// The finish at a surfel, for a surface without a colour of its own.
Aged aged_finish_at(const Skin *skin, size_t surfel);
// The height that is white in a displacement PNG, m. Middle grey is the surface as it was.
float aged_displacement_range(const Skin *skin);
// Of all the pictures that would be baked, and of the largest.
bool aged_count_texels(Context *ctx, const World *world, const AgedOptions *options, double *all, double *most);
