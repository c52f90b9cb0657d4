// OpenVDB: writing named grids of numbers or vectors, and reading wind.
#pragma once

#include "base/context.h"
#include "formats/vdb/shim.h"
#include "geometry/wind_field.h"

// To an open file, whose write errors the caller notices.
bool vdb_put_grids(Context *ctx, const char *path, FILE *stream, const VoxelGrid *grids, size_t count);

VdbDecoder *vdb_decoder(Context *ctx, const char *path); // NULL on failure
// Resamples a file's velocities, in its units a second, round a subject. Free the field even when this fails.
bool vdb_read_wind(Context *ctx, const char *path, const Affine *to_world, Box subject, WindField *field);
