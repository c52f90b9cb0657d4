// Rasters of one band with their place on a map, and their codecs.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

enum { LONGEST_GRID_SIDE = 65536, MOST_GRID_CELLS = 16384 * 16384 };

typedef struct Grid {
    int width, height;
    float *values; // row after row, in the file's order; NAN where there is no data
    // The corner of column c and row r is at x = t[0] + c t[1] + r t[2], y = t[3] + c t[4] + r t[5].
    double transform[6];
    bool placed;     // the file gave the transform; otherwise cells are one unit wide, from (0, 0) to the north-east
    char *crs;       // as WKT, or NULL
    double nodata;   // what stood for no data in the file; NAN for nothing, or for NaN itself
    double unit;     // metres per unit of the values; NAN when the file does not say
    bool fractional; // values run from 0 to 1 and have no unit, as in a PNG
} Grid;

// One band of an output, on some grid's cells.
typedef struct Band {
    const char *name, *unit;
    const float *values;
} Band;

static inline size_t grid_cells(const Grid *grid) {
    return (size_t)grid->width * (size_t)grid->height;
}

// Columns and rows count from the corner, so the first cell's centre is (0.5, 0.5).
void grid_to_map(const Grid *grid, const double cell[2], double map[2]);
void grid_from_map(const Grid *grid, const double map[2], double cell[2]);
// Makes the cells squares of this side, with the south-west corner at (0, 0).
void grid_set_cell(Grid *grid, double side);
// What stands for no data in an output: the grid's own mark, unless a band holds that value.
double grid_free_nodata(const Grid *grid, const Band *bands, size_t count);

// For readers: checks a size against the limits, and then allocates an unplaced grid.
bool grid_create(Context *ctx, const char *path, double width, double height, Grid *grid);
void grid_free(Grid *grid);

bool grid_can_read(const char *extension);
// Picks the reader by the extension. Free the grid even when reading fails.
bool grid_read(Context *ctx, const char *path, Grid *grid);
bool asc_read(Context *ctx, const char *path, Grid *grid);
bool geotiff_read(Context *ctx, const char *path, Grid *grid);
bool exr_read(Context *ctx, const char *path, Grid *grid);

// These take the size, place and CRS from `grid`. ASC has its CRS in a .prj beside it.
bool asc_write(Context *ctx, const char *path, const Grid *grid, const Band *band);
bool geotiff_write(Context *ctx, const char *path, const Grid *grid, const Band *bands, size_t count);
// Rows run from the north, and the place on the map is lost.
bool npy_write(Context *ctx, const char *path, const Grid *grid, const Band *bands, size_t count);
// The name of the .prj that belongs to a file, for free().
char *asc_prj_path(Context *ctx, const char *path);

#define GDAL_RESIDENT_BYTES 25e6 // of GDAL and the libraries that it loads
