// Loads the module that wraps OpenVDB, and calls it.
#include "formats/vdb/vdb.h"

#include "base/system.h"

static AnyFunction *load(Context *ctx, const char *path, const char *name) {
    char error[400] = "";
    AnyFunction *function = system_load_function(SASTRUGI_VDB_MODULE, name, error, sizeof error);
    if (!function)
        context_record(ctx, STATUS_FAILED,
                       "%s: cannot load the OpenVDB module (%s); install the packages libopenvdb-dev and libimath-dev, "
                       "and build or install Sastrugi whole",
                       path, error);
    return function;
}

bool vdb_put_grids(Context *ctx, const char *path, FILE *stream, const VoxelGrid *grids, size_t count) {
    char error[400] = "";
    VdbEncoder *encode = (VdbEncoder *)load(ctx, path, VDB_ENCODER);
    if (!encode)
        return false;
    return encode(grids, count, stream, error, sizeof error) ||
           run_failed(ctx, "%s: OpenVDB failed (%s); try another --voxel-size", path, error);
}

VdbDecoder *vdb_decoder(Context *ctx, const char *path) {
    return (VdbDecoder *)load(ctx, path, VDB_DECODER);
}
