// Terrains: grids of heights in true metres, as objects of a scene.
#pragma once

#include "formats/terrain/crs.h"
#include "geometry/scene.h"

typedef struct TerrainOptions {
    double cell;              // m; 0 or NAN: what the file says
    const char *height_range; // "LOW,HIGH" that values of 0 and 1 stand for, or NULL
    const char *drape;        // a photograph, or NULL
} TerrainOptions;

// Its frame has Z up and one unit on all axes. It is the map's, unless the map is in degrees or distorts lengths by
// over 1%: then distances from `centre` are made true, and that point lies at `anchor`.
typedef struct Terrain {
    Grid grid;    // heights, whose `unit` is known
    CrsFacts map; // its `scale` is the one applied, and its `unit` the frame's
    double centre[2], anchor[2];
    double cell[2];   // true metres from one column, and one row, to the next
    double low, high; // m
    size_t voids;
    uint32_t instance; // its mesh has a vertex for each cell's centre that is not void, in the grid's order
} Terrain;

// Completes a terrain whose grid is filled. `units` (m, or NAN) is what the user says of the heights, and of a map
// without a CRS. A further terrain of a scene takes the frame of the `first`. Free the terrain even when this fails.
bool terrain_settle(Context *ctx, const char *path, const TerrainOptions *options, double units, const Terrain *first,
                    Terrain *terrain);
void terrain_free(Terrain *terrain); // from malloc; may be NULL

// Whether any three neighbouring cells have heights.
bool terrain_has_surface(const Terrain *terrain);
// Adds the surface, in the terrain's frame, and counts its triangles.
bool terrain_add_to_scene(Context *ctx, const char *path, const char *drape, Terrain *terrain, Scene *scene,
                          size_t *triangles);

void terrain_map_to_frame(const Terrain *terrain, const double map[2], double frame[2]);
// From column and row, counted from the grid's corner, and height in the grid's unit.
Affine terrain_grid_to_frame(const Terrain *terrain);
// The height in the frame's unit above a point of it; NAN off the grid and among voids.
double terrain_height_at(const Terrain *terrain, const double frame[2]);

// Where to look from, in degrees: from the air, and from below a hillside. Other land leaves the bearing as it is.
void terrain_choose_view(const Terrain *terrain, double *bearing, double *elevation);

// A photograph that fills the grid's rectangle. One with a place on a map is reprojected; any other is stretched.
bool terrain_read_drape(Context *ctx, const char *path, const Grid *grid, Image *image);
