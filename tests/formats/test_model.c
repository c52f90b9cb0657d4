// Frames and units, round trips through every format, and damaged files.
#include <string.h>

#include "base/random.h"
#include "base/system.h"
#include "support/models.h"

#define WEDGE "v 0 0 0\nv 100 0 0\nv 0 200 -300\nf 1 2 3\n"
#define ON_THE_MAP                                                                                                     \
    "v 650000.001 5412345.678 1500\nv 650020.002 5412345.678 1500\nv 650000.001 5412375.681 1504\nf 1 2 3\n"

static const char *const outputs[] = {"trip.glb", "trip.gltf", "trip.obj", "trip.PLY", "trip.stl"};

static void add_snow(Fixture *fixture, Affine transform, AlphaMode mode) {
    Material material = material_plain(vec3(1, 1, 1), 0.5f);
    material.substance = SUBSTANCE_SNOW;
    material.alpha_mode = mode;
    add_tetrahedron(&fixture->ctx, &fixture->model.scene, "sastrugi_snow", material, transform);
}

static void units_height_and_up(void **state) {
    Fixture *fixture = *state;
    Path path = scratch_file("wedge.obj", WEDGE);
    assert_vec3(scene_bounds(fixture_read(fixture, path)).high, 100, 300, 200);
    assert_true(fixture_warned(fixture, "implausibly large"));
    fixture->options.units = 0.01;
    assert_vec3(scene_bounds(fixture_read(fixture, path)).high, 1, 3, 2);
    assert_int_equal(fixture->ctx.warning_count, 0);
    assert_vec3(model_point_to_world(&fixture->model, (double[]){1, 2, 3}), 1, -3, 2);
    fixture->options = (ReadOptions){NAN, 6, UP_Z};
    assert_vec3(box_size(scene_bounds(fixture_read(fixture, path))), 2, 4, 6);
    assert_near(fixture->model.inputs.items[0].size[1], 4, 1e-9);
    assert_near(fixture->model.inputs.items[0].unit, 0.02, 1e-12);
    fixture_refuse(fixture, scratch_file("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"), "--height");
    fixture->options.units = 1;
    assert_false(fixture_try(fixture, (const char *[]){path.text}, 1));
    assert_contains(fixture->ctx.message, "--units and --height");
}

static void missing_and_unknown_files(void **state) {
    fixture_refuse(*state, scratch_path("absent.glb"), "check the path");
    fixture_refuse(*state, scratch_file("house.skp", "?"), "export it as .glb");
    fixture_refuse(*state, scratch_file("piste.shp", "?"), "--mask");
    fixture_refuse(*state, scratch_file("empty.glb", ""), "empty");
}

static void the_origin_moves_only_when_far(void **state) {
    Fixture *fixture = *state;
    fixture->options.up = UP_Z;
    assert_vec3(
        scene_bounds(fixture_read(fixture, scratch_file("near.obj", "v 150 0 0\nv 151 0 0\nv 150 1 0\nf 1 2 3\n"))).low,
        150, 0, 0);
    Box alone = scene_bounds(fixture_read(fixture, scratch_file("map.obj", ON_THE_MAP)));
    assert_vec3(box_size(alone), 20.001, 30.003, 4);
    assert_between(largest3(alone.low), 0, 100);
    Path more = scratch_file("more.obj", ON_THE_MAP "o crate\nv 650023 5412350 1500\nf 1 2 4\n");
    assert_vec3(scene_instance_bounds(fixture_read(fixture, more), 0).low, alone.low.x, alone.low.y, alone.low.z);
}

static void map_coordinates_keep_their_millimetres(void **state) {
    Fixture *fixture = *state;
    for (size_t i = 0; i < 4; i++) {
        fixture->options.up = UP_Z;
        Vec3 low = scene_bounds(fixture_read(fixture, scratch_file("map.obj", ON_THE_MAP))).low;
        Path path = fixture_write(fixture, outputs[i], false);
        fixture->options.up = i < 2 ? UP_Y : UP_Z;
        Box box = scene_bounds(fixture_read(fixture, path));
        assert_vec3(box.low, low.x, low.y, low.z);
        assert_vec3(box_size(box), 20.001, 30.003, 4);
        assert_near(box.low.y - fixture->model.inputs.items[0].to_world.m[1][3], 5412345.678, 1e-4);
    }
}

static bool generate(Context *ctx, const char *name, Scene *scene, Grid *grid) {
    (void)grid;
    Material material = material_plain(vec3(1, 0, 0), 1);
    Image image;
    assert_ok(ctx, image_create(ctx, &image, "paint", 2, 2));
    material.normal_map = texture_of(scene_add_image(ctx, scene, &image));
    add_tetrahedron(ctx, scene, name, material, (Affine){{{1, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 3, 0}}});
    return ARRAY_PUSH(ctx, &scene->lights, (Light){.position = {1, 2, 3}, .direction = {0, 0, -1}});
}

static void built_in_scenes_are_y_up_files_in_metres(void **state) {
    Fixture *fixture = *state;
    fixture->options.generate = generate;
    fixture->options.height = 6;
    const Scene *scene = fixture_read(fixture, (Path){"builtin:tent"});
    assert_vec3(scene_bounds(scene).high, 2, 4, 6);
    assert_vec3(scene->lights.items[0].position, 2, 4, 6);
    assert_near(fixture->model.inputs.items[0].size[1], 6, 1e-9);
    fixture->options = (ReadOptions){0.01, NAN, UP_Z, generate};
    Path wedge = scratch_file("wedge.obj", WEDGE);
    assert_ok(&fixture->ctx, fixture_try(fixture, (const char *[]){wedge.text, "builtin:tent", "builtin:hut"}, 3));
    assert_vec3(box_size(scene_instance_bounds(scene, 0)), 1, 2, 3);
    assert_vec3(scene_instance_bounds(scene, 2).high, 1, 2, 3);
    assert_string_equal(scene_material_of(scene, 2)->name, "hut");
    assert_int_equal(scene_material_of(scene, 2)->normal_map.image, 1);
    assert_int_equal(scene->instances.items[2].input, 2);
}

// glTF gets metres and Y up; the others get the input's centimetres.
static void added_meshes_overlay_the_input_and_stay_outward(void **state) {
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        fixture->options = (ReadOptions){0.01, NAN, UP_Z};
        fixture_read(fixture, scratch_file("wedge.obj", WEDGE));
        add_snow(fixture, (Affine){{{-1, 0, 0, 5}, {0, 2, 0, 6}, {0, 0, 3, 7}}}, ALPHA_OPAQUE);
        if (i < 2)
            fixture->options = (ReadOptions){NAN, NAN, -1};
        const Scene *scene = fixture_read(fixture, fixture_write(fixture, outputs[i], true));
        assert_int_equal(scene_triangle_count(scene), 4);
        assert_vec3(scene_bounds(scene).low, 4, 6, 7);
        assert_vec3(scene_bounds(scene).high, 5, 8, 10);
        assert_near(instance_volume(scene, 0), 1, 1e-5);
        assert_int_equal(scene_mesh_of(scene, 0)->vertex_count, i < 4 ? 4 : 12);
        assert_string_equal(scene->instances.items[0].name, i < 3 ? "sastrugi_snow" : "trip");
    }
}

static void gltf_input_keeps_its_own_frame(void **state) {
    Fixture *fixture = *state;
    fixture_read(fixture, scratch_file("wedge.obj", WEDGE));
    Path input = fixture_write(fixture, "wedge.glb", false);
    fixture->options.height = 2;
    fixture_read(fixture, input);
    add_snow(fixture, affine_identity(), ALPHA_MASK);
    fixture->options.height = NAN;
    const Scene *scene = fixture_read(fixture, fixture_write(fixture, "snowy.glb", false));
    assert_vec3(scene_instance_bounds(scene, 0).high, 100, 300, 200);
    assert_vec3(scene_instance_bounds(scene, 1).high, 100, 100, 100);
    const Mesh *snow = scene_mesh_of(scene, 1);
    assert_vec3(snow->normals[0], -0.57735, -0.57735, 0.57735);
    assert_vec3(vec3(snow->tangents[1].x, snow->uvs[0][1].x, snow->colours[1].w), 1, 0.25, 0.75);
    assert_int_equal(scene_material_of(scene, 1)->alpha_mode, ALPHA_MASK);
}

static void instances_stay_instances_unless_sheared(void **state) {
    Fixture *fixture = *state;
    Scene *scene = &fixture->model.scene;
    add_snow(fixture, affine_identity(), ALPHA_OPAQUE);
    scene_add_instance(&fixture->ctx, scene, "mirrored", 0, (Affine){{{0, 2, 0, 9}, {1, 0, 0, 0}, {0, 0, 1, 0}}});
    scene_add_instance(&fixture->ctx, scene, "sheared", 0, (Affine){{{1, 0, 4, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}});
    fixture_read(fixture, fixture_write(fixture, "copies.glb", false));
    assert_int_equal(scene->meshes.count, 2);
    assert_vec3(scene_instance_bounds(scene, 1).high, 11, 1, 1);
    assert_vec3(scene_instance_bounds(scene, 2).high, 4, 1, 1);
}

static void dusting_is_left_out_of_formats_without_alpha(void **state) {
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        fixture_read(fixture, scratch_file("wedge.obj", WEDGE));
        add_snow(fixture, affine_identity(), ALPHA_BLEND);
        assert_int_equal(scene_triangle_count(fixture_read(fixture, fixture_write(fixture, outputs[i], false))),
                         i < 2 ? 5 : 1);
    }
}

static void obj_keeps_pictures_and_tames_names(void **state) {
    Fixture *fixture = *state;
    Material material = material_plain(vec3(1, 1, 1), 0.25f);
    Image image;
    assert_ok(&fixture->ctx, image_create(&fixture->ctx, &image, "../../escape", 2, 2));
    image.has_alpha = true;
    material.colour_map = texture_of(scene_add_image(&fixture->ctx, &fixture->model.scene, &image));
    material.normal_map = material.colour_map;
    material.alpha_mode = ALPHA_MASK;
    add_tetrahedron(&fixture->ctx, &fixture->model.scene, "a\nv 9 9 9\\", material, affine_identity());
    add_tetrahedron(&fixture->ctx, &fixture->model.scene, "a\nv 9 9 9\\", material_plain(vec3(0, 0.5f, 0), 1),
                    affine_identity());
    const Scene *scene = fixture_read(fixture, fixture_write(fixture, "my names.obj", false));
    assert_string_equal(scene->instances.items[0].name, "a?v 9 9 9_");
    assert_string_equal(scene->images.items[0].name, "my names_texture0.png");
    assert_true(scene_is_hole(scene, (Anchor){0}));
    assert_near(scene_uv(scene, (Anchor){0}, 0).y, 0.125, 1e-6);
    assert_near(scene_material_of(scene, 0)->roughness, 0.25, 1e-4);
    assert_int_not_equal(scene_material_of(scene, 0)->normal_map.image, NO_INDEX);
    assert_near(scene_material_of(scene, 1)->colour.y, 0.5, 1e-6);
}

static void inputs_and_their_side_files_are_never_overwritten(void **state) {
    Fixture *fixture = *state;
    scratch_file("paint.mtl", "newmtl red\nKd 1 0 0\n");
    Path input = scratch_file("shed.obj", "mtllib paint.mtl\nusemtl red\n" WEDGE);
    static const char *const names[] = {"./shed.obj", "paint.obj"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_near(scene_material_of(fixture_read(fixture, input), 0)->colour.y, 0, 0);
        assert_false(model_write(&fixture->ctx, &fixture->model, scratch_path(names[i]).text, &(WriteOptions){0}));
        assert_int_equal(fixture->ctx.status, STATUS_BAD_INPUT);
        assert_contains(fixture->ctx.message, "would overwrite the input");
    }
    assert_false(file_exists(scratch_path("paint.obj").text));
}

static Bytes sample_file(Fixture *fixture, const char *name) {
    fixture->options.generate = generate;
    fixture_read(fixture, (Path){"builtin:tent"});
    Bytes file = {0};
    assert_ok(&fixture->ctx, file_read(&fixture->ctx, fixture_write(fixture, name, false).text, &file));
    return file;
}

// OBJ alone has no count or end mark, so there a cut may pass as a smaller model.
static void every_cut_is_noticed(void **state) {
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        Bytes file = sample_file(fixture, outputs[i]);
        for (uint64_t trial = 0; trial < 150; trial++) {
            Path path = scratch_bytes(outputs[i], file.items, random_key(i, trial) % (file.count - 1));
            if (strstr(path.text, ".obj") && fixture_try(fixture, (const char *[]){path.text}, 1))
                assert_between(scene_triangle_count(&fixture->model.scene), 1, 3);
            else
                fixture_refuse(fixture, path, "; ");
        }
        ARRAY_FREE(&file);
    }
}

static void assert_sound(const Scene *scene) {
    for (size_t i = 0; i < scene->meshes.count; i++) {
        const Mesh *mesh = &scene->meshes.items[i];
        assert_true(mesh->material < scene->materials.count);
        for (size_t c = 0; c < 3 * mesh->triangle_count; c++)
            assert_true(mesh->triangles[c / 3][c % 3] < mesh->vertex_count);
    }
    assert_true(isfinite(largest3(box_size(scene_bounds(scene)))));
}

static void damage_gives_bad_input_or_a_sound_scene(void **state) {
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        Bytes file = sample_file(fixture, outputs[i]);
        for (uint64_t trial = 0; trial < 400; trial++) {
            uint64_t key = random_key(i, trial);
            uint8_t *byte = &file.items[key % file.count], old = *byte;
            *byte = (uint8_t)(old >= '0' && old <= '9' ? '0' + (key >> 40) % 10 : key >> 40);
            Path path = scratch_bytes(outputs[i], file.items, file.count);
            *byte = old;
            if (fixture_try(fixture, (const char *[]){path.text}, 1)) {
                assert_sound(&fixture->model.scene);
                fixture_write(fixture,
                              fixture->model.scene.swarms.count ? "again.ply"
                              : trial % 2                       ? "again.glb"
                                                                : "again.obj",
                              false);
            } else {
                assert_int_equal(fixture->ctx.status, STATUS_BAD_INPUT);
            }
        }
        ARRAY_FREE(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(units_height_and_up),
        model_test(missing_and_unknown_files),
        model_test(the_origin_moves_only_when_far),
        model_test(map_coordinates_keep_their_millimetres),
        model_test(built_in_scenes_are_y_up_files_in_metres),
        model_test(added_meshes_overlay_the_input_and_stay_outward),
        model_test(gltf_input_keeps_its_own_frame),
        model_test(instances_stay_instances_unless_sheared),
        model_test(dusting_is_left_out_of_formats_without_alpha),
        model_test(obj_keeps_pictures_and_tames_names),
        model_test(inputs_and_their_side_files_are_never_overwritten),
        model_test(every_cut_is_noticed),
        model_test(damage_gives_bad_input_or_a_sound_scene),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
