// The general writer of grids. tests/cli/test_vdb.py has OpenVDB's own tool compare the values.
#include <string.h>

#include "base/system.h"
#include "formats/vdb/vdb.h"
#include "support/models.h"

static bool holds_text(const Bytes *file, const char *text) {
    for (size_t at = 0; at + strlen(text) <= file->count; at++)
        if (memcmp(file->items + at, text, strlen(text)) == 0)
            return true;
    return false;
}

static bool write_grids(Context *ctx, const char *path, const VoxelGrid *grids, size_t count) {
    OutputFile file;
    assert_true(output_open(ctx, &file, path));
    vdb_put_grids(ctx, path, file.stream, grids, count);
    return output_close(ctx, &file);
}

static void a_failure_leaves_the_earlier_file(void **state) {
    Context *ctx = &((Fixture *)*state)->ctx;
    const Voxel voxels[] = {{{-3, 0, 7}, {1, 2, 3}}};
    VoxelGrid grids[] = {{"temperature", GRID_SCALAR, 0, {{1}, {0, 1}, {0, 0, 1}}, voxels, 1},
                         {"wind", GRID_VECTOR, 0, {{1}, {0, 1}, {0, 0, 1}}, voxels, 1}};
    Path path = scratch_path("air.vdb");
    assert_ok(ctx, write_grids(ctx, path.text, grids, 2));
    grids[1].matrix[2][2] = 0;
    assert_false(write_grids(ctx, path.text, grids + 1, 1));
    assert_contains(ctx->message, "OpenVDB failed");
    Bytes file = {0};
    assert_true(file_read(ctx, path.text, &file));
    assert_true(holds_text(&file, "temperature") && holds_text(&file, "wind") && holds_text(&file, "Tree_vec3s"));
    ARRAY_FREE(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {model_test(a_failure_leaves_the_earlier_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
