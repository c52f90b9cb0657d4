// The glaciers' meshes.
#include "export/glacier.h"

bool glacier_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles,
                        double texture_size, Appearance *added) {
    (void)ctx, (void)world, (void)stage, (void)most_triangles, (void)texture_size, (void)added;
    return true;
}
