"""Runs inside Blender, or in a Python that has `bpy`: installs the add-on's zip, and uses it.

blender -b -P blender_addon.py -- ZIP
"""

import sys
import tempfile
import unittest
from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree


def bounds(items):
    bpy.context.view_layer.update()
    points = np.array([item.matrix_world @ v.co for item in items if item.type == "MESH" for v in item.data.vertices])
    return points.min(axis=0), points.max(axis=0)


def results():
    return [item for group in bpy.data.collections if group.name.startswith("Sastrugi") for item in group.objects]


def cube(name, location, scale):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    bpy.context.object.name, bpy.context.object.scale = name, scale
    return bpy.context.object


def choose(effect, **values):
    settings = bpy.context.scene.sastrugi
    settings.effect = effect
    for name, value in {"quality": "draft", **values}.items():
        setattr(getattr(settings, f"p_{effect}"), f"p_{name}", value)
    bpy.ops.object.select_all(action="SELECT")


def key(item, path, *values):
    """From the first frame on, which becomes the range."""
    for frame, value in enumerate(values, 1):
        setattr(item, path, value)
        item.keyframe_insert(path, frame=frame)
    bpy.context.scene.frame_end = len(values)
    bpy.context.scene.frame_set(1)


def posed(items, frame):
    """The points and faces that they show then."""
    bpy.context.scene.frame_set(frame)
    points, faces = [], []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type == "MESH" and (instance.parent or instance.object).original in items:
            instance.object.data.calc_loop_triangles()
            faces += [[len(points) + k for k in face.vertices] for face in instance.object.data.loop_triangles]
            points += [instance.matrix_world @ vertex.co for vertex in instance.object.data.vertices]
    return points, faces


def gaps(items, originals, frame):
    """From each of their vertices to the originals, which are shown only after they have been evaluated."""
    points, hidden = posed(items, frame)[0], [item for item in originals if item.hide_get()]
    for item in hidden:
        item.hide_set(False)
    tree = BVHTree.FromPolygons(*posed(originals, frame))
    for item in hidden:
        item.hide_set(True)
    return np.array([tree.find_nearest(point)[3] for point in points])


def riders(name):
    return [item for item in results() if item.parent and item.parent.name.startswith(f"On {name}")]


def limb():
    """A bar that an armature bends, a shape key swells and a parent carries off. Its faces do not share vertices."""
    bar = cube("limb", (0, 0, 1), (1, 0.3, 0.2))
    bpy.ops.object.transform_apply()
    bar.modifiers.new("cuts", "SUBSURF").subdivision_type = "SIMPLE"
    bar.modifiers["cuts"].levels = 3
    bpy.ops.object.modifier_apply(modifier="cuts")
    bar.modifiers.new("split", "EDGE_SPLIT").split_angle = 0
    bpy.ops.object.armature_add(location=(0, 0, 1))
    rig, group = bpy.context.object, bar.vertex_groups.new(name="Bone")
    bar.modifiers.new("rig", "ARMATURE").object = bar.parent = rig
    bar.matrix_parent_inverse = rig.matrix_world.inverted()
    bar.shape_key_add()
    swell = bar.shape_key_add()
    for vertex, point in zip(bar.data.vertices, swell.data, strict=True):
        group.add([vertex.index], vertex.co.x + 0.5, "REPLACE")
        point.co.y *= 1.3
    key(swell, "value", 0, 0.5, 1)
    key(rig.pose.bones[0], "rotation_quaternion", (1, 0, 0, 0), (1, 0, 0, 0.15), (1, 0, 0, 0.3))
    key(rig, "location", (0, 0, 1), (1, 0, 1), (2, 1, 2))
    return bar


class Addon(unittest.TestCase):
    def setUp(self):
        bpy.ops.wm.read_homefile(use_empty=True)

    def near(self, found, expected, tolerance):
        np.testing.assert_allclose(found, expected, atol=tolerance)

    def test_snow_lands_on_modifiers_and_instances_in_centimetres(self):
        bpy.context.scene.unit_settings.scale_length = 0.01
        row = cube("row", (500, 300, 100), (100, 100, 20))
        row.modifiers.new("array", "ARRAY").count = 3
        parts = bpy.data.collections.new("parts")
        parts.objects.link(bpy.data.objects.new("part", row.data))
        bpy.ops.object.collection_instance_add(collection="parts", location=(-400, 300, 0))
        bpy.context.object.scale = (100, 100, 100)
        choose("snow", depth=0.1, spacing=0.05)
        cube("unselected", (0, 2000, 0), (100, 100, 100)).select_set(False)
        row.select_set(True), bpy.data.objects["parts"].select_set(True)
        self.assertEqual(bpy.ops.sastrugi.apply(), {"FINISHED"})
        low, high = bounds(results())
        self.near(low, (-450, 250, 50), 6)
        self.near(high, (750, 350, 120), 6)
        snow = next(item for item in results() if item.name == "sastrugi_snow")
        self.assertIn("TEX_IMAGE", [node.type for node in snow.active_material.node_tree.nodes])
        self.assertEqual({item.name for item in bpy.context.selected_objects}, {"row", "parts"})
        self.assertEqual(len(bpy.data.objects) - len(results()), 4)

    def test_names_select_and_text_is_an_object_too(self):
        cube("a; rm -rf", (0, 0, 0), (1, 1, 1))
        bpy.ops.object.text_add(location=(5, 0, 0))
        bpy.context.object.name = "Schild ä"
        choose("snow", only="Schild*", depth=0.03, spacing=0.02)
        bpy.ops.sastrugi.apply()
        self.assertGreater(bounds(results())[0][0], 4.9)

    def test_aged_objects_take_their_originals_place(self):
        crate = cube("crate", (2, 1, 0), (1, 2, 1))
        choose("age", texture_size=64, tons=500, material="*=iron")
        bpy.ops.sastrugi.apply()
        self.assertTrue(crate.hide_get() and crate.hide_render)
        self.near(bounds(results()), bounds([crate]), 1e-4)

    def test_an_instancer_stays_if_only_part_of_it_melts(self):
        parts = bpy.data.collections.new("parts")
        for item in (cube("plinth", (0, 0, 0.5), (1, 1, 1)), cube("statue", (0, 0, 1.25), (0.5, 0.5, 0.5))):
            item.users_collection[0].objects.unlink(item)
            parts.objects.link(item)
        bpy.ops.object.collection_instance_add(collection="parts", location=(0, 0, 0))
        choose("melt", only="statue", spacing=0.1, duration=60)
        bpy.ops.sastrugi.apply()
        self.assertTrue(results())
        self.assertFalse(bpy.data.objects["parts"].hide_render)

    def test_tracks_follow_an_animation_on_the_timeline(self):
        scene = bpy.context.scene
        scene.frame_start, scene.frame_end, scene.render.fps = 11, 15, 4
        cube("ground", (0, 0, -0.05), (3, 2, 0.1))
        sledge = cube("sledge", (-1, 0.3, 0.17), (0.3, 0.3, 0.3))
        for frame in range(11, 16):
            sledge.location.x = -1 + 0.5 * (frame - 11)
            sledge.keyframe_insert("location", frame=frame)
        choose("tracks", depth=0.1, spacing=0.05)
        scene.sastrugi.animate = True
        bpy.ops.sastrugi.apply()
        self.assertFalse(sledge.hide_get() or any(item.name.startswith("sledge") for item in results()))
        for frame in (12, 14):
            scene.frame_set(frame)
            shown = [item for item in results() if not item.hide_render and item.type == "MESH"]
            self.assertEqual(len({item.parent for item in shown}), 1)
            points = np.array([item.matrix_world @ v.co for item in shown for v in item.data.vertices])
            trodden = points[(abs(points[:, 1] - 0.3) < 0.1) & (abs(points[:, 2] - 0.03) < 0.025)]
            self.near(trodden[abs(trodden[:, 0]) < 1.3, 0].max(), sledge.location.x + 0.15, 0.12)
        self.assertLessEqual(len(bpy.data.images), 6)

    def test_an_aged_copy_bends_with_its_original_in_a_file_without_the_add_on(self):
        limb()
        bpy.context.scene.frame_set(2)
        choose("age", texture_size=64, tons=500)
        bpy.ops.sastrugi.apply()
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/aged.blend")
            bpy.ops.preferences.addon_disable(module="sastrugi_blender")
            self.addCleanup(bpy.ops.preferences.addon_enable, module="sastrugi_blender")
            bpy.ops.wm.open_mainfile(filepath=f"{folder}/aged.blend")
        bar = bpy.data.objects["limb"]
        self.assertTrue(bar.hide_get() and bar.hide_render)
        for frame in (3, 1, 2):
            self.assertLess(gaps(results(), [bar], frame).max(), 1e-5)

    def test_snow_rides_on_what_moves_and_stays_on_the_ground_beside_it(self):
        bpy.context.scene.unit_settings.scale_length = 0.5
        ground, crate = cube("ground", (0, 0, -0.05), (3, 3, 0.1)), cube("crate", (0, 0, 0.4), (-1, 1, 0.8))
        flush = cube("flush", (0.75, 0, 0.4), (0.5, 1, 0.8))  # one blanket lies on both
        key(crate, "location", (0, 0, 0.4), (0, 5, 2))
        key(crate, "rotation_euler", (0, 0, 0), (0.5, 0, 1))
        choose("snow", depth=0.08, spacing=0.04)
        bpy.ops.sastrugi.apply()
        self.near(gaps(riders("crate"), [crate], 2), gaps(riders("crate"), [crate], 1), 1e-4)
        carried, left = (np.array(posed(items, 1)[0]) for items in (riders("crate"), {*results()} - {*riders("crate")}))
        self.assertGreater(carried[:, 2].min(), 0.7)
        self.near((carried[:, 0].min(), carried[:, 0].max()), (-0.5, 0.5), 0.2)
        self.assertGreater(left[left[:, 2] > 0.7, 0].min(), 0.3)
        self.assertLess(gaps({*results()} - {*riders("crate")}, [ground, flush], 2).max(), 0.25)
        self.assertTrue(all(item.data.uv_layers and item.active_material for item in riders("crate")))

    def test_growing_ice_stays_on_a_limb_that_bends(self):
        bar = limb()
        bar.modifiers.new("finer", "SUBSURF").levels = 0
        choose("icicles", method="procedural", length=0.3, gap=0.2, spacing=0.05, max_triangles=4000)
        bpy.context.scene.sastrugi.animate = True
        bpy.ops.ed.undo_push(message="before")
        bpy.ops.sastrugi.apply("EXEC_DEFAULT", True)
        for frame in (2, 3):
            found = gaps(results(), [bar], frame)
            (shown,) = (item for item in riders("limb") if not item.hide_render)
            tree = BVHTree.FromPolygons(*posed([bar], 1))
            sent = [tree.find_nearest(vertex.co)[3] for vertex in shown.data.vertices]
            self.near(found, sent, 0.02)
        self.assertGreater(found.max(), 0.05)
        self.assertEqual(bpy.data.objects["limb as bound"].modifiers["finer"].render_levels, 0)
        bpy.ops.ed.undo()
        self.assertEqual((len(bpy.data.objects), len(bpy.data.node_groups)), (2, 0))

    def test_instances_carry_their_own_frost(self):
        parts, bar = bpy.data.collections.new("parts"), limb()
        for item in (bar, bar.parent):
            item.users_collection[0].objects.unlink(item)
            parts.objects.link(item)
        bpy.ops.object.collection_instance_add(collection="parts", location=(0, 3, 0), rotation=(0, 0, 1))
        owner = bpy.context.object
        choose("frost", resolution=64, max_triangles=4000)
        bpy.ops.sastrugi.apply()
        self.assertGreater(len(riders("limb")), 1)
        self.near(gaps(results(), [owner], 3), gaps(results(), [owner], 1), 0.005)

    def test_wet_copies_follow_instances_and_curves_in_a_sequence(self):
        swarm, crate = cube("swarm", (0, 0, 0), (1, 1, 1)), cube("crate", (0, 0, 0), (0.3, 0.3, 0.3))
        crate.parent, swarm.instance_type, swarm.show_instancer_for_viewport = swarm, "VERTS", False
        swarm.modifiers.new("wider", "DISPLACE")
        key(swarm.modifiers["wider"], "strength", 0, 1)
        bpy.ops.curve.primitive_bezier_curve_add(location=(0, 2, 0))
        rope = bpy.context.object
        rope.data.resolution_u, rope.data.bevel_resolution = 3, 1
        rope.data.bevel_depth = 0.1
        key(rope.data.splines[0].bezier_points[0], "co", (-1, 0, 0), (-1, 0, 0.5))
        choose("rain", texture_size=64, spacing=0.25, duration=60)
        bpy.context.scene.sastrugi.animate = True
        bpy.ops.sastrugi.apply()
        for name, original in (("crate", swarm), (rope.name, rope)):
            self.assertTrue(riders(name))
            self.assertLess(gaps(riders(name), [original], 2).max(), 1e-5)

    def test_melted_ice_goes_and_vanishes_with_its_original(self):
        cube("ground", (0, 0, -0.05), (1, 1, 0.1))
        block = cube("block", (0, 0, 0.1), (0.2, 0.2, 0.2))
        key(block, "location", (0, 0, 0.1), (2, 0, 1), (2, 0, 1))
        key(block, "hide_render", False, False, True)
        choose("melt", only="block", spacing=0.025, duration=600)
        bpy.ops.sastrugi.apply()
        self.assertLess(gaps(riders("block"), [block], 2).max(), 0.05)
        self.near(np.ptp(posed(riders("block"), 2)[0], axis=0), 0.22, 0.04)
        self.assertNotIn(0, [round(item.dimensions.z, 2) for item in riders("block")])  # the puddle stays
        for frame, hidden in ((2, False), (3, True)):
            bpy.context.scene.frame_set(frame)
            self.assertEqual({item.hide_render for item in riders("block")}, {hidden})
            self.assertTrue(block.hide_render)

    def test_a_stream_starts_where_it_is_put(self):
        cube("ground", (0, 0, -0.05), (4, 4, 0.1))
        choose("sand", pour=(1, 0.5, 0.2), amount=0.004, grain_size=0.02, duration=0.6)
        bpy.ops.sastrugi.apply()
        self.near(np.mean(bounds(results()), axis=0)[:2], (1, 0.5), 0.15)

    def test_errors_are_the_programs_and_leave_nothing(self):
        cube("crate", (0, 0, 0), (1, 1, 1))
        choose("snow", mask="//missing.png")
        with self.assertRaisesRegex(RuntimeError, "missing.png"):
            bpy.ops.sastrugi.apply()
        self.assertEqual((len(bpy.data.objects), len(bpy.data.meshes)), (1, 1))

    def test_cancelling_leaves_nothing(self):
        from sastrugi_blender import operators, work

        cube("crate", (0, 0, 0), (9, 9, 1))
        choose("snow", quality="final", spacing=0.01)
        with tempfile.TemporaryDirectory() as tempfile.tempdir:
            operators.status.steps = work.apply(bpy.context.scene)
            while next(operators.status.steps)[1] == 0:
                self.assertFalse(bpy.ops.sastrugi.apply.poll())
            bpy.ops.sastrugi.cancel()
            self.assertEqual(list(Path(tempfile.tempdir).iterdir()), [])
        tempfile.tempdir = None
        self.assertEqual(results(), [])
        self.assertTrue(bpy.ops.sastrugi.apply.poll())

    def test_one_undo_takes_it_back(self):
        cube("crate", (0, 0, 0), (1, 1, 1))
        choose("snow", spacing=0.1)
        bpy.ops.ed.undo_push(message="before")
        bpy.ops.sastrugi.apply("EXEC_DEFAULT", True)
        self.assertTrue(results())
        bpy.ops.ed.undo()
        self.assertEqual([item.name for item in bpy.data.objects], ["crate"])

    def test_every_control_at_its_default_is_an_option_that_the_program_takes(self):
        import subprocess

        from sastrugi_blender import controls

        scene = bpy.context.scene
        for effect in controls.catalogue.effects:
            scene.sastrugi.effect = effect
            self.assertEqual(list(controls.options(scene, effect)), [])
            for parameter in controls.parameters_of(effect):
                bpy.ops.sastrugi.override(parameter=controls.identifier(parameter["name"]))
            command = [controls.catalogue.program, effect, *controls.options(scene, effect), "--unknown"]
            self.assertGreater(len(command), 10)
            self.assertIn("--unknown: ", subprocess.run(command, capture_output=True, text=True).stderr)


if __name__ == "__main__":
    bpy.ops.preferences.addon_install(filepath=sys.argv[-1])
    bpy.ops.preferences.addon_enable(module="sastrugi_blender")
    if not unittest.main(argv=["addon"], exit=False).result.wasSuccessful():
        raise RuntimeError("the add-on's tests failed")
