"""Every kind of output, read back by other programs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from readers import Gltf, load_blanket, load_mesh, validator_errors


def test_the_default_scene_gives_a_valid_model_and_a_picture(sastrugi):
    outputs = ["-o", "cabin.GLB", "-o", "cabin.gltf", "-o", "cabin.png", "-o", "cabin.jpg"]
    result = sastrugi.snow(*outputs, "--image-size", "96x54", "--samples", "2")
    assert result.stdout == ""
    assert validator_errors("cabin.GLB", "cabin.gltf") == [set(), set()]
    assert Gltf("cabin.GLB").roots()[-1]["name"] == "sastrugi"
    for name, kind in (("cabin.png", "PNG"), ("cabin.jpg", "JPEG")):
        with Image.open(name) as picture:
            assert (picture.format, picture.size) == (kind, (96, 54))
            assert np.asarray(picture.convert("L")).std() > 10
    assert sorted(sastrugi.files()) == ["cabin.GLB", "cabin.bin", "cabin.gltf", "cabin.jpg", "cabin.png"]


def test_mesh_formats_hold_the_same_closed_blanket(sastrugi, slab):
    names = ["out.glb", "out.obj", "out.ply", "out.stl"]
    sastrugi.snow(slab, "--depth", "10cm", "--added-only", *(f"-o={name}" for name in names))
    blanket = load_blanket("out.glb")
    assert blanket.is_watertight
    assert blanket.is_winding_consistent
    assert blanket.volume == pytest.approx(4 * 3 * 0.1, rel=0.12)
    assert blanket.bounds[1][1] == pytest.approx(0.35, abs=0.02)
    for name in names[1:]:
        mesh = load_mesh(name)
        assert len(mesh.faces) == len(blanket.faces)
        assert mesh.volume == pytest.approx(blanket.volume, rel=1e-4)
        assert mesh.bounds == pytest.approx(blanket.bounds, abs=1e-5)
    objects = [line for line in Path("out.obj").read_text().splitlines() if line.startswith("o ")]
    assert objects == ["o sastrugi_snow"]


def test_outputs_overlay_an_input_in_centimetres_on_the_map(sastrugi):
    centre = np.array([65_000_000.1, 541_234_567.8, 150_000])
    trimesh.creation.box((400, 300, 50)).apply_translation(centre).export("far.obj")
    options = ["--units", "cm", "--up=z", "--depth", "10cm"]
    sastrugi.snow("far.obj", *options, "-o", "all.obj", "-o", "all.ply", "-o", "all.glb")
    for name in ("all.obj", "all.ply"):
        low, high = load_mesh(name).bounds - centre
        assert low[2] == pytest.approx(-25, abs=0.01)
        assert high == pytest.approx([200, 150, 35], abs=10)
        assert high[2] == pytest.approx(35, abs=2)
    middle = load_blanket("all.glb").bounds.mean(axis=0)
    assert middle == pytest.approx([centre[0] / 100, centre[2] / 100 + 0.3, -centre[1] / 100], abs=0.05)
    assert validator_errors("all.glb") == [set()]


def test_report(sastrugi, slab):
    report = sastrugi.report(slab, "--depth=15cm", "--temperature", "-5C", "-o", "out.glb")
    assert report["version"] in sastrugi("--version").stdout
    [described] = report["inputs"]
    assert (described["path"], described["triangles"]) == (slab, 12)
    assert described["size_m"] == pytest.approx([4, 0.5, 3])
    [stage] = report["stages"]
    assert stage.keys() >= {"effect", "method", "seconds", "parameters", "metrics"}
    assert stage["effect"] == "snow"
    assert stage["parameters"]["depth"] == pytest.approx(0.15)
    for name, unit in (("water", "kg"), ("mineral", "kg"), ("solute", "kg"), ("energy", "j")):
        entry = report["ledger"][name]
        assert entry[f"in_{unit}"] == pytest.approx(entry[f"out_{unit}"] + entry[f"stored_{unit}"], rel=1e-6)
    assert report["ledger"]["water"]["stored_kg"] > 0
    assert "out.glb" in report["outputs"]
    assert report["warnings"] == []


def test_sites_lie_on_the_input_in_its_frame(sastrugi, slab):
    sastrugi.snow(slab, "--depth", "10cm", "--sites", "sites.csv")
    sastrugi.snow(slab, "--depth", "10cm", "--sites", "sites.ply")
    with open("sites.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:7] == ["x", "y", "z", "nx", "ny", "nz", "area"]
    sites = {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}
    top = (sites["ny"] > 0.99) & (sites["y"] > 0)  # the slab's floor faces up too, on its inside
    assert sites["y"][top] == pytest.approx(0.25, abs=1e-4)
    assert sites["area"][top].sum() == pytest.approx(12, rel=0.05)
    assert np.average(sites["snow_depth"][top], weights=sites["area"][top]) == pytest.approx(0.1, rel=0.05)
    assert trimesh.load("sites.ply").vertices[:, 2] == pytest.approx(sites["z"], abs=1e-4)


def test_bytes_follow_the_seed_and_not_the_threads(sastrugi):
    trimesh.creation.torus(1, 0.3).export("ring.obj")
    for name, seed, threads in (("a", "1", "1"), ("b", "1", "3"), ("c", "2", "3")):
        sastrugi("snow", "ring.obj", "--spacing", "5cm", "--seed", seed, "--threads", threads, "-o", f"{name}.glb")
    files = sastrugi.files()
    assert files["a.glb"] == files["b.glb"] != files["c.glb"]


def test_messages_go_to_standard_error_in_the_form_asked_for(sastrugi, slab):
    plain = sastrugi.snow(slab, "-o", "out.glb").stderr
    assert "4 x 0.5 x 3 m, Y up" in plain
    assert "\r" not in plain
    assert sastrugi.snow(slab, "-o", "out.glb", "--quiet").stderr == ""
    lines = sastrugi.snow(slab, "-o", "out.glb", "--progress", "json").stderr.splitlines()
    fractions = [event["fraction"] for event in map(json.loads, lines) if "fraction" in event]
    assert fractions
    assert fractions == sorted(fractions)


def test_each_level_of_detail_is_closed_and_has_about_a_quarter_of_the_triangles(sastrugi, slab):
    sastrugi("snow", slab, "--added-only", "--max-triangles", "1600", "--lods", "3", "-o", "out.glb")
    levels = [load_blanket(name) for name in ("out.glb", "out.lod1.glb", "out.lod2.glb")]
    assert [len(level.faces) for level in levels] == pytest.approx([1600, 400, 100], rel=0.25)
    assert all(level.is_watertight for level in levels)
    assert [level.volume for level in levels] == pytest.approx([4 * 3 * 0.2] * 3, rel=0.1)


def test_a_dusting_that_a_format_cannot_show_gets_a_warning(sastrugi, slab):
    assert "dusting" in sastrugi.snow(slab, "--preset", "dusting", "--quiet", "-o", "out.ply").stderr
    assert sastrugi.snow(slab, "--preset", "dusting", "--quiet", "-o", "out.glb").stderr == ""


def test_a_mask_can_follow_the_uvs(sastrugi):
    # The quad's u runs from east to west, against the plan.
    Path("quad.obj").write_text(
        "v 0 0 0\nv 4 0 0\nv 4 4 0\nv 0 4 0\nvt 1 0\nvt 0 0\nvt 0 1\nvt 1 1\nf 1/1 2/2 3/3 4/4\n"
    )
    Image.fromarray(np.repeat([[255] * 32 + [0] * 32], 64, axis=0).astype("u1")).save("left.png")
    for space, middle in (("plan", 1), ("uv", 3)):
        sastrugi.snow("quad.obj", "--up", "z", "--mask", "left.png", "--mask-space", space, "-o", "out.glb")
        assert load_blanket("out.glb").center_mass[0] == pytest.approx(middle, abs=0.1)


def test_particles_go_between_ply_and_csv(sastrugi, tmp_path):
    table = "id,x,y,z,vx,vy,vz,radius,mass\n7,1.5,2,3,0,0,-4,0.25,0.002\n"
    (tmp_path / "a.csv").write_text(table)
    sastrugi("convert", "a.csv", "-o", "b.ply")
    sastrugi("convert", "b.ply", "-o", "c.csv")
    assert (tmp_path / "c.csv").read_text() == table
    assert "cannot hold particles" in sastrugi("convert", "b.ply", "-o", "d.stl", code=2).stderr


def test_frame_numbers_have_as_many_digits_as_the_name_has_marks(sastrugi, tmp_path):
    for frame in (1, 2):
        (tmp_path / f"a{frame}.csv").write_text(f"x,y,z\n0,0,0\n{frame},1,1\n")
    sastrugi("convert", "a#.csv", "-o", "b##.ply")
    assert sorted(path.name for path in tmp_path.glob("b*")) == ["b01.ply", "b02.ply"]
    assert trimesh.load("b02.ply").vertices[:, 0].max() == 2


@pytest.mark.parametrize(("reach", "options"), [(1, ""), (2, "-clamp on ")])
def test_mtl_states_clamping_where_it_shows(sastrugi, tmp_path, reach, options):
    Image.new("RGB", (2, 2)).save("tile.png")
    (tmp_path / "a.mtl").write_text("newmtl tile\nmap_Kd -clamp on tile.png\n")
    corners = f"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt {reach} 0\nvt 0 1\n"
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\nusemtl tile\n{corners}f 1/1 2/2 3/3\n")
    sastrugi("convert", "a.obj", "-o", "b.obj")
    assert f"map_Kd {options}b_texture0.png" in (tmp_path / "b.mtl").read_text()


def test_shelter_lies_downwind_of_a_wall(sastrugi):
    trimesh.creation.box((0.2, 2, 4)).apply_translation((0, 1, 0)).export("wall.obj")
    sastrugi("snow", "wall.obj", "--ground", "--quality", "draft", "--sites", "sites.csv", "--shelter")
    sites = np.genfromtxt("sites.csv", delimiter=",", names=True)
    assert len([name for name in sites.dtype.names if name.startswith("sky_")]) == 37
    beside = sites[(sites["y"] < 0.1) & (abs(sites["z"]) < 1) & (abs(abs(sites["x"]) - 0.6) < 0.2)]
    east, west = beside[beside["x"] > 0], beside[beside["x"] < 0]
    assert beside["sky_0_0"].mean() == pytest.approx(1, abs=0.02)
    assert east["sky_10_270"].mean() < 0.6 < 0.95 < west["sky_10_270"].mean()
    assert west["sky_10_90"].mean() < 0.6 < 0.95 < east["sky_10_90"].mean()
    assert "without --sites" in sastrugi("snow", "wall.obj", "--quality", "draft", "--shelter", "-o", "a.glb").stderr


def test_a_single_hash_numbers_nothing_and_says_so(sastrugi):
    assert "write #### for a file for each frame" in sastrugi("convert", "builtin:wheel", "-o", "a#.obj").stderr
    assert "a#.obj" in sastrugi.files()
