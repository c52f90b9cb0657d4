// Animated glTF files and numbered sequences as moving colliders, against answers worked out by hand.
#include <stdio.h>
#include <string.h>

#include "support/colliders.h"
#include "support/models.h"

// In the world, the file's (x, y, z) is (x, -z, y).
static const struct {
    float square[4][3], times[2], lifts[2][3], turns[2][4], spline[6][3], bulge[4][3], weights[2], shrink[2][3];
    uint8_t joints[4][4], shares[4][4];
} buffer = {{{0, 0, 0}, {0, 0, -1}, {1, 0, 0}, {1, 0, -1}}, // level, from 0 to 1 east and north
            {1, 3},
            {{0, 0, 0}, {0, 4, 0}},
            {{0, 0, 0, 1}, {0, -0.70710678f, 0, -0.70710678f}}, // a quarter turn, written the long way round
            {{0, 9, 0}, {0, 0, 0}, {0, 0, 0}, {0, 12, 0}, {0, 8, 0}, {0, 9, 0}}, // the height is (t - 1) cubed
            {{0}, {0}, {0, 2, 0}, {0, 2, 0}},
            {0, 1},
            {{0, 0, 0}, {2, 2, 2}},
            {{0}, {0}, {0, 1}, {0, 1}},
            {{255}, {255}, {51, 204}, {51, 204}}};

#define FLOATS(offset, count, type)                                                                                    \
    "{'bufferView':0,'componentType':5126,'byteOffset':" #offset ",'count':" #count ",'type':'" #type "'},"
// Accessors: 0 the square, 1 times, 2 lifts, 3 turns, 4 the spline, 5 the bulge, 6 weights, 7 scales, 8 and 9 the skin.
#define COMMON                                                                                                         \
    "'asset':{'version':'2.0'},'buffers':[{'uri':'a.bin'}],'bufferViews':[{'buffer':0,'byteLength':296}],'accessors':" \
    "[" FLOATS(0, 4, VEC3) FLOATS(48, 2, SCALAR) FLOATS(56, 2, VEC3) FLOATS(80, 2, VEC4) FLOATS(112, 6, VEC3)          \
        FLOATS(184, 4, VEC3) FLOATS(232, 2, SCALAR) FLOATS(                                                            \
            240, 2,                                                                                                    \
            VEC3) "{'bufferView':0,'componentType':5121,'byteOffset':264,'count':4,'type':'VEC4'},"                    \
                  "{'bufferView':0,'componentType':5121,'byteOffset':280,'count':4,'type':'VEC4','normalized':true}]," \
                  "'meshes':[{'primitives':[{'mode':5,'attributes':{'POSITION':0,'JOINTS_0':8,'WEIGHTS_0':9},'"        \
                  "targets':[{'POSITION':5}]}]}]"
#define ANIMATION(node, path, output, kind)                                                                            \
    "{'samplers':[{'input':1,'output':" #output ",'interpolation':'" #kind                                             \
    "'}],'channels':[{'sampler':0,'target':{'node':" #node ",'path':'" #path "'}}]}"
#define ONE_NODE "'nodes':[{'mesh':0}]"

static Path gltf(const char *nodes, const char *animations) {
    char text[4096];
    snprintf(text, sizeof text, "{%s,%s,'animations':[%s]}", COMMON, nodes, animations);
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    scratch_bytes("a.bin", &buffer, sizeof buffer);
    return scratch_file("moving.gltf", text);
}

typedef struct Touch {
    double height; // NAN where nothing is
    Vec3 velocity;
} Touch;

// What a solver finds under a point during a step of a millisecond, after an earlier step.
static Touch touch(Fixture *fixture, double time, float east, float north) {
    Context *ctx = &fixture->ctx;
    Colliders colliders;
    Hit hit;
    assert_ok(ctx, colliders_open(ctx, &fixture->model.scene, &colliders) && colliders_step(ctx, &colliders, 0, 1) &&
                       colliders_step(ctx, &colliders, time, 1e-3));
    Touch found = {NAN};
    if (rays_hit(colliders.rays, vec3(east, north, 30), vec3(0, 0, -1), INFINITY, &hit))
        found = (Touch){30 - hit.distance, colliders_velocity(&colliders, hit.at)};
    colliders_close(&colliders);
    return found;
}

static void assert_rising(Touch found, double height, double speed) {
    assert_near(found.height, height, 1e-4);
    assert_near(found.velocity.z, speed, 5e-3);
    assert_near(length2(plan(found.velocity)), 0, 1e-4);
}

static void a_child_follows_its_parent_and_rests_at_both_ends(void **state) {
    const Scene *scene = fixture_read(*state, gltf("'nodes':[{'mesh':0,'translation':[0,1,0]},{'children':[0]}]",
                                                   ANIMATION(1, translation, 2, LINEAR)));
    assert_near(scene_duration(scene), 3, 0);
    assert_rising(touch(*state, 0.5, 0.3f, 0.3f), 1, 0);
    assert_rising(touch(*state, 1.5, 0.3f, 0.3f), 2, 2);
    assert_rising(touch(*state, 7, 0.3f, 0.3f), 5, 0);
    assert_vec3(scene_bounds(scene).high, 1, 1, 1); // the original has not moved
}

static void motion_is_in_metres(void **state) {
    ((Fixture *)*state)->options.units = 0.5;
    fixture_read(*state, gltf(ONE_NODE, ANIMATION(0, translation, 2, LINEAR)));
    assert_rising(touch(*state, 2, 0.3f, 0.3f), 1, 1);
}

static void steps_hold_and_splines_follow_a_cubic(void **state) {
    fixture_read(*state, gltf(ONE_NODE, ANIMATION(0, translation, 2, STEP)));
    assert_rising(touch(*state, 2.9, 0.3f, 0.3f), 0, 0);
    assert_rising(touch(*state, 3, 0.3f, 0.3f), 4, 0);
    fixture_read(*state, gltf(ONE_NODE, ANIMATION(0, translation, 4, CUBICSPLINE)));
    assert_rising(touch(*state, 1.5, 0.3f, 0.3f), 0.125, 0.75);
    assert_rising(touch(*state, 2, 0.3f, 0.3f), 1, 3);
}

static void a_turn_is_steady_and_takes_the_short_way(void **state) {
    fixture_read(*state, gltf(ONE_NODE, ANIMATION(0, rotation, 3, LINEAR)));
    for (int k = 1; k < 4; k++) {
        Vec3 velocity = touch(*state, 1 + 0.5 * k, 0, 0.9f).velocity;
        assert_near(velocity.x, -0.9 * PI / 4, 1e-3);
        assert_near(velocity.y, 0, 1e-3);
    }
    assert_true(isnan(touch(*state, 2, 0.9f, 0.1f).height));
}

static void morphs_and_skins_move_each_vertex(void **state) {
    fixture_read(*state,
                 gltf("'nodes':[{'mesh':0},{'mesh':0,'translation':[5,0,0]}]", ANIMATION(0, weights, 6, LINEAR)));
    assert_rising(touch(*state, 2, 0.75f, 0.3f), 0.75, 0.75);
    assert_rising(touch(*state, 2, 5.75f, 0.3f), 0, 0);
    // The east side has four fifths of its weight on the joint that rises. The mesh's own node does not count.
    fixture_read(*state, gltf("'nodes':[{'mesh':0,'skin':0,'translation':[9,9,9]},{},{}],'skins':[{'joints':[1,2]}]",
                              ANIMATION(2, translation, 2, LINEAR)));
    assert_rising(touch(*state, 2, 0.5f, 0.3f), 0.8, 0.8);
}

static void an_object_can_grow_from_nothing(void **state) {
    fixture_read(*state, gltf("'nodes':[{'mesh':0},{'mesh':0,'translation':[5,0,0]}]", ANIMATION(0, scale, 7, LINEAR)));
    assert_true(isnan(touch(*state, 0, 0.5f, 0.25f).height));
    assert_near(touch(*state, 2, 0.5f, 0.25f).velocity.x, 0.5, 1e-3);
}

static void animations_play_together_unless_they_are_alternatives(void **state) {
    fixture_read(*state, gltf("'nodes':[{'mesh':0},{'mesh':0,'translation':[5,0,0]}]",
                              ANIMATION(0, translation, 2, LINEAR) "," ANIMATION(0, translation, 2, STEP) "," ANIMATION(
                                  1, weights, 6, LINEAR)));
    assert_rising(touch(*state, 2, 0.3f, 0.3f), 2, 2);
    assert_rising(touch(*state, 2, 5.5f, 0.3f), 0.5, 0.5);
}

static void bad_animations_name_the_place(void **state) {
    fixture_refuse(*state, gltf(ONE_NODE, ANIMATION(4, scale, 2, LINEAR)), "animation 0: refers to nodes[4]");
    fixture_refuse(*state, gltf(ONE_NODE, ANIMATION(0, scale, 2, CUBICSPLINE)), "channel 0: its sampler has 2 values");
    fixture_refuse(*state, gltf("'nodes':[{'mesh':0,'skin':0}],'skins':[{'joints':[0]}]", ""), "follows joint 1");
}

static void level_frame(const char *name, double height, bool whole) {
    char text[256];
    snprintf(text, sizeof text, "v 0 %g 0\nv 1 %g 0\nv 1 %g -1\nv 0 %g -1\nf 1 2 3 %s\n", height, height, height,
             height, whole ? "4" : "");
    scratch_file(name, text);
}

static void a_sequence_of_one_topology_is_blended(void **state) {
    level_frame("a08.obj", 0, true);
    level_frame("a09.obj", 0.125, true);
    level_frame("a10.obj", 0.5, true);
    level_frame("a011.obj", 9, true); // of another width
    const Scene *scene = fixture_read(*state, scratch_path("a##.obj"));
    assert_int_equal(scene_frame_count(scene, 24), 3);
    assert_int_equal(scene->materials.count, 1);
    assert_rising(touch(*state, 0.5 / 24, 0.2f, 0.7f), 0.0625, 3);
    Path written = fixture_write(*state, "blended.glb", false);
    fixture_read(*state, written);
    assert_rising(touch(*state, 1.5 / 24, 0.2f, 0.7f), 0.3125, 9);
}

static void a_sequence_that_changes_topology_steps(void **state) {
    scratch_file("b1.obj", "# nothing yet\n");
    level_frame("b2.obj", 1, false);
    level_frame("b4.obj", 2, true);
    fixture_read(*state, scratch_path("b#.obj"));
    assert_true(fixture_warned(*state, "step unevenly near 2"));
    assert_true(isnan(touch(*state, 0, 0.7f, 0.2f).height));
    assert_rising(touch(*state, 1.5 / 24, 0.7f, 0.2f), 1, 0);
    assert_true(isnan(touch(*state, 1.5 / 24, 0.2f, 0.7f).height));
    assert_rising(touch(*state, 2.0 / 24, 0.2f, 0.7f), 2, 0);
    fixture_write(*state, "stepped.glb", false);
    assert_true(fixture_warned(*state, "its topology changes"));
    fixture_refuse(*state, scratch_path("c####.obj"), "no file has a number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(a_child_follows_its_parent_and_rests_at_both_ends),
        model_test(motion_is_in_metres),
        model_test(steps_hold_and_splines_follow_a_cubic),
        model_test(a_turn_is_steady_and_takes_the_short_way),
        model_test(morphs_and_skins_move_each_vertex),
        model_test(an_object_can_grow_from_nothing),
        model_test(animations_play_together_unless_they_are_alternatives),
        model_test(bad_animations_name_the_place),
        model_test(a_sequence_of_one_topology_is_blended),
        model_test(a_sequence_that_changes_topology_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
