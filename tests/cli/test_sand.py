"""Sand through the command: sources, outputs, continuing, and refusals."""

import csv
import math
import signal

import numpy as np
import pytest
import trimesh
from PIL import Image
from pxr import Usd, UsdGeom
from readers import load_mesh, validator_errors
from test_winter import interrupt
from vessels import balanced, box, metrics, open_box, particles

BULK_DENSITY = 0.6 * 2650
SMALL_HEAP = ("--pour", "0.1,0.15,-0.2", "--amount", "1l", "--grain-size", "8mm", "--duration", "1.2s")


def run(sastrugi, *arguments):
    return balanced(sastrugi, "mineral", "sand", *arguments)


def open_cup(name):
    return open_box(name, (0.12, 0.12, 0.12))


def test_a_poured_heap_in_every_kind_of_file(sastrugi):
    outputs = ("-o", "heap.obj", "-o", "heap.glb", "-o", "heap.usda", "-o", "series.csv", "--particles", "grains.csv")
    report = run(sastrugi, *SMALL_HEAP, "--method", "dem", "--added-only", *outputs)
    assert report["warnings"] == []
    assert report["ledger"]["mineral"]["stored_kg"] == pytest.approx(1e-3 * BULK_DENSITY, rel=2e-3)

    grains = particles("grains.csv")
    assert grains.dtype.names == ("id", "x", "y", "z", "vx", "vy", "vz", "radius", "mass")
    assert len(set(grains["id"])) == len(grains) == metrics(report)["grains"]
    assert 2 * grains["radius"].mean() == pytest.approx(0.008, rel=0.01)
    assert grains["mass"] == pytest.approx(2650 * 4 / 3 * math.pi * grains["radius"] ** 3, rel=1e-5)
    assert (grains["x"].mean(), grains["z"].mean()) == pytest.approx((0.1, -0.2), abs=0.015)
    assert metrics(report)["heap_height_m"] == pytest.approx((grains["y"] + grains["radius"]).max(), rel=0.1)

    heap = load_mesh("heap.obj")
    heap.merge_vertices(merge_tex=True, merge_norm=True)
    assert heap.is_watertight
    assert heap.is_winding_consistent
    assert heap.volume == pytest.approx(1e-3, rel=0.15)
    assert "o sastrugi_sand\n" in (sastrugi.folder / "heap.obj").read_text()
    assert validator_errors(sastrugi.folder / "heap.glb") == [set()]

    stage = Usd.Stage.Open("heap.usda")
    (points,) = [UsdGeom.Points(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Points)]
    assert list(points.GetIdsAttr().Get()) == list(grains["id"])
    assert len(points.GetVelocitiesAttr().Get()) == len(grains)

    with open("series.csv", encoding="utf-8") as file:
        poured = {float(row["time"]): float(row["sand_kg"]) / 1e-3 / BULK_DENSITY for row in csv.DictReader(file)}
    assert len(poured) == 30
    # The flow is steady for half of its 0.8 s, and then falls evenly to nothing.
    due = [time / 0.6 if time < 0.4 else 1 - max(0.8 - time, 0) ** 2 / 0.48 for time in poured]
    assert list(poured.values()) == pytest.approx(due, abs=0.01)


def test_a_fill_is_in_the_inputs_frame_and_units(sastrugi):
    floor = box("floor.stl", (400, 400, 10), (5000, 0, -5))
    block = box("block.obj", (100, 80, 60), (5050, 0, 30))
    arguments = ("--units", "mm", "--fill", block, "--grain-size", "8mm", "--velocity", "0,2,0", "--duration", "0")
    report = run(sastrugi, floor, *arguments, "--method", "dem", "--particles", "grains.csv")
    assert report["ledger"]["mineral"]["in_kg"] == pytest.approx(0.1 * 0.08 * 0.06 * BULK_DENSITY, rel=0.03)
    grains = particles("grains.csv")
    assert (grains["x"].mean(), grains["y"].mean(), grains["z"].mean()) == pytest.approx((5050, 0, 30), abs=3)
    assert (grains["z"] > 0.99 * grains["radius"]).all()
    assert (grains["vy"] == grains["vy"][0]).all()
    assert grains["vy"][0] > 0 == grains["vx"][0]


@pytest.mark.parametrize("method", ["dem", "mpm"])
@pytest.mark.parametrize("carried", [False, True])
def test_a_fill_leaves_out_a_solid_where_it_stands(sastrugi, method, carried):
    (sastrugi.folder / "route.csv").write_text("0,0.025,0.01,0\n1,0.025,0.2,0")
    block = box("block.obj", (0.05, 0.06, 0.06), (-0.03 if carried else 0.025, 0.04, 0))
    route = ("--path", "route.csv", "--keep-heading") if carried else ()
    size = ("--grain-size", "6mm") if method == "dem" else ("--spacing", "1cm")
    sand = ("--fill", box("fill.obj", (0.12, 0.08, 0.12), (0, 0.04, 0)), "--method", method, *size, "--duration", "0")
    report = run(sastrugi, open_cup("cup.obj"), block, *route, *sand, "--particles", "grains.csv")
    grains = particles("grains.csv")
    beyond = np.abs(np.c_[grains["x"] - 0.025, grains["y"] - 0.04, grains["z"]]) - (0.025, 0.03, 0.03)
    assert (np.linalg.norm(np.maximum(beyond, 0), axis=1) > 0.95 * grains["radius"]).all()
    room = 0.12 * 0.08 * 0.12 - 0.05 * 0.06 * 0.06
    assert metrics(report)["sand_kg"] == pytest.approx(room * BULK_DENSITY, rel=0.04)


def test_the_mesh_fills_a_thin_cup_and_stays_in_it(sastrugi):
    fill = box("fill.obj", (0.12, 0.06, 0.12), (0, 0.03, 0))
    arguments = (open_cup("cup.obj"), "--fill", fill, "--grain-size", "7mm", "--duration", "0.1s", "--added-only")
    assert metrics(run(sastrugi, *arguments, "-o", "sand.ply", "-o", "sand.sastrugi"))["grains_lost"] == 0
    sand = load_mesh("sand.ply")
    assert sand.volume == pytest.approx(0.12 * 0.06 * 0.12, rel=0.1)
    assert 0.059 < np.abs(sand.vertices[:, [0, 2]]).max() < 0.0605
    assert -0.0005 < sand.vertices[:, 1].min() < 0.001

    run(sastrugi, "sand.sastrugi", "--duration", "0", "--max-triangles", "200", "--added-only", "-o", "few.ply")
    few = load_mesh("few.ply")
    assert len(few.faces) <= 200
    assert few.volume == pytest.approx(sand.volume, rel=0.05)


def large_shells(mesh):
    """The connected pieces that are more than a grain."""
    names, before = np.arange(len(mesh.vertices)), None
    while not np.array_equal(names, before):
        before = names.copy()
        np.minimum.at(names, mesh.faces, names[mesh.faces].min(axis=1, keepdims=True))
    owners = names[mesh.faces[:, 0]]
    large = np.flatnonzero(np.bincount(owners) > 8)
    return [trimesh.Trimesh(mesh.vertices, mesh.faces[owners == name]) for name in large]


def test_fine_sand_on_a_ledge_narrower_than_a_particle_is_in_the_mesh(sastrugi):
    # A sheet with a step of 6 mm in it, under particles of 10 mm.
    profile = ((0, 0.2), (0, 0.1), (0.006, 0.1), (0.006, 0))
    strips = [face for k in (0, 2, 4) for face in ((k, k + 1, k + 2), (k + 1, k + 3, k + 2))]
    trimesh.Trimesh([(x, y, z) for x, y in profile for z in (-0.4, 0.4)], strips).export("step.obj")
    pour = ("--pour", "0.03,0.17,0", "--velocity", "-0.3,0,0", "--stream-width", "5cm", "--amount", "0.4l")
    sizes = ("--grain-size", "1cm", "--drawn-size", "1mm", "--pour-time", "0.8s", "--duration", "1.4s")
    floor = box("floor.obj", (1, 0.01, 1), (0, -0.005, 0))
    run(sastrugi, floor, "step.obj", *pour, *sizes, "--added-only", "-o", "all.obj", "-o", "sand.sastrugi")
    run(sastrugi, "sand.sastrugi", "--duration", "0", "--max-triangles", "1500", "--added-only", "-o", "few.obj")
    assert len(load_mesh("few.obj").faces) <= 1500
    for name in ("all.obj", "few.obj"):
        sand = load_mesh(name)
        sand.merge_vertices(merge_tex=True, merge_norm=True)
        assert sand.is_watertight
        assert sand.is_winding_consistent
        shells = large_shells(sand)
        assert min(shell.volume for shell in shells) > 0
        bank = max((shell for shell in shells if shell.bounds[0, 1] > 0.09), key=lambda shell: shell.volume)
        (left, bottom, back), (right, top, front) = bank.bounds
        assert -1e-4 < left < right < 0.0065
        assert 0.0999 < bottom < top < 0.1 + 0.006 * math.tan(math.radians(40))
        assert 0.03 < front - back < 0.4  # where the stream passed, and not all along


def test_the_camera_looks_into_a_cup(sastrugi):
    picture = ("-o", "cup.png", "--image-size", "64x64", "--samples", "2", "--sky", "plain")
    report = run(
        sastrugi,
        open_cup("cup.obj"),
        "--pour",
        "0,0.15,0",
        "--amount",
        "0.5l",
        "--grain-size",
        "9mm",
        "--duration",
        "1s",
        *picture,
    )
    assert report["warnings"] == []
    pixels = np.asarray(Image.open("cup.png").convert("RGB"), float)
    assert (pixels[..., 0] > 1.2 * pixels[..., 2]).mean() > 0.02


def test_a_state_goes_on_with_its_own_sand(sastrugi):
    first = run(sastrugi, *SMALL_HEAP, "--preset", "desert", "-o", "first.sastrugi")
    rested = run(sastrugi, "first.sastrugi", "--duration", "0.1s", "--method", "dem")
    assert rested["ledger"]["mineral"]["in_kg"] == first["ledger"]["mineral"]["in_kg"]
    more = run(sastrugi, "first.sastrugi", "--amount", "0.2l", "--duration", "0.3s")
    assert more["ledger"]["mineral"]["stored_kg"] == pytest.approx(1.2e-3 * BULK_DENSITY, rel=3e-3)
    for name in ("grain-size", "repose", "colour", "pour"):
        assert more["stages"][0]["parameters"][name] == pytest.approx(first["stages"][0]["parameters"][name], abs=1e-6)


def test_sand_that_falls_off_is_counted(sastrugi):
    arguments = (
        box("post.obj", (0.03, 0.1, 0.03), (0, 0, 0)),
        "--amount",
        "0.1l",
        "--grain-size",
        "6mm",
        "--duration",
        "0.9s",
    )
    report = run(sastrugi, *arguments)
    assert report["ledger"]["mineral"]["out_kg"] > 0.5 * report["ledger"]["mineral"]["in_kg"]
    assert metrics(report)["grains_lost"] > 0
    assert any("--ground" in warning for warning in report["warnings"])
    assert metrics(run(sastrugi, *arguments, "--ground"))["grains_lost"] == 0


def test_a_trickle_into_a_bowl_stands_at_its_repose(sastrugi):
    bowl = trimesh.creation.icosphere(4, 0.5).apply_translation((0, 0.5, 0))
    bowl.update_faces(bowl.triangles_center[:, 1] < 0.12)
    bowl.export("bowl.obj")
    arguments = ("--pour", "0,0.3,0", "--amount", "5l", "--grain-size", "8mm", "--repose", "25", "--duration", "6s")
    assert metrics(run(sastrugi, "bowl.obj", *arguments))["heap_slope_deg"] == pytest.approx(25, abs=3)


@pytest.mark.long
def test_sand_gathers_on_the_statue_and_at_its_feet(sastrugi, data):
    path = data("models/venus_scan.glb")
    report = run(sastrugi, path, "--units", "mm", "--ground", "--quality", "draft", "--particles", "grains.csv")
    heights = (particles("grains.csv")["y"] - load_mesh(path).bounds[0, 1]) / 1000
    assert metrics(report)["grains_lost"] == 0
    assert metrics(report)["heap_height_m"] > 0.1
    assert min(np.histogram(heights, (1.6, 1.9, 2.3))[0]) >= 10  # on the shoulder and on the head


@pytest.mark.parametrize("method", ["dem", "hybrid"])
@pytest.mark.parametrize(
    "route", ["0,0,0.1,0\n0.3,0,-0.03,0", "0,-0.2,-0.01,0\n0.3,0.05,-0.01,0"], ids=["down", "along"]
)
@pytest.mark.parametrize("shape", ["block", "ball"])
def test_no_grain_passes_into_what_pinches_it_against_the_floor(sastrugi, shape, route, method):
    solid = trimesh.creation.box((0.1, 0.1, 0.1)) if shape == "block" else trimesh.creation.icosphere(2, 0.05)
    solid.export("solid.obj")
    (sastrugi.folder / "route.csv").write_text(route)
    scene = (box("floor.obj", (2, 0.002, 2), (0, -0.001, 0)), "solid.obj", "--path", "route.csv", "--keep-heading")
    sand = ("--fill", box("layer.obj", (0.16, 0.02, 0.16), (0, 0.01, 0)), "--grain-size", "8mm", "--method", method)
    report = run(sastrugi, *scene, *sand, "--duration", "0.32s", "--particles", "grains.csv")
    grains = particles("grains.csv")
    end = np.array(route.split()[-1].split(",")[1:], float) + np.array([0, 0.05, 0])
    places = np.c_[grains["x"], grains["y"], grains["z"]] - end
    outside = places @ solid.face_normals.T - np.sum(solid.face_normals * solid.triangles_center, axis=1)
    assert len(grains) > 900
    assert metrics(report)["grains_lost"] == 0
    assert outside.max(axis=1).min() > 0
    assert grains["y"].min() > 0


def drive_piston(sastrugi, method, piston, lowest):
    """Crushes 4 cm of sand in a closed box, waits, and draws back at 3 m/s. Gives the grains' places in each frame."""
    sheet = trimesh.Trimesh([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)], [(0, 1, 2), (0, 2, 3)])
    (sheet if piston == "sheet" else trimesh.creation.box((2, 0.5, 2))).apply_scale(0.04).export("piston.obj")
    times, levels = (0, 0.2, 0.3, 0.35), (0.05, lowest, lowest, 0.18)
    (sastrugi.folder / "route.csv").write_text("".join(f"{t},0,{y},0\n" for t, y in zip(times, levels, strict=True)))
    scene = (box("case.obj", (0.06, 0.25, 0.06), (0, 0.125, 0)), "piston.obj", "--path", "route.csv", "--keep-heading")
    sand = ("--fill", box("fill.obj", (0.06, 0.04, 0.06), (0, 0.02, 0)), "--grain-size", "6mm", "--method", method)
    report = run(sastrugi, *scene, *sand, "--duration", "1s", "--fps", "20", "--particles", "grains##.csv")
    frames = [particles(path) for path in sorted(sastrugi.folder.glob("grains*.csv"))]
    assert metrics(report)["grains_lost"] == 0
    for grains in frames:
        assert grains["y"].min() > 0
        assert max(np.abs(grains["x"]).max(), np.abs(grains["z"]).max()) < 0.03
    tops = np.array([grains["y"].max() for grains in frames])
    assert tops.max() < 0.08  # nothing is thrown
    assert np.percentile(frames[-1]["y"], 97) == pytest.approx(0.036, rel=0.15)  # and the sand has its volume again
    return report, tops - np.interp(np.arange(1, 21) / 20, times, levels)


@pytest.mark.parametrize("method", ["dem", "hybrid"])
@pytest.mark.parametrize(("piston", "lowest"), [("sheet", 0.0002), ("sheet", 0.015), ("block", 0.002)])
def test_grains_with_no_way_out_stay_under_a_piston(sastrugi, method, piston, lowest):
    report, over_piston = drive_piston(sastrugi, method, piston, lowest)
    assert over_piston.max() < 0
    assert report["warnings"] == []


@pytest.mark.parametrize("method", ["dem", "hybrid"])
@pytest.mark.parametrize("piston", ["sheet", "block"])
def test_a_piston_through_the_floor_leaves_the_grains_in_their_box(sastrugi, method, piston):
    report, over_piston = drive_piston(sastrugi, method, piston, -0.03)
    assert over_piston[6:].max() < 0  # once it is back
    assert any("went through another wall" in warning for warning in report["warnings"])


@pytest.mark.long
def test_a_run_that_resumes_while_grains_are_crushed_gives_the_same_bytes(sastrugi):
    (sastrugi.folder / "route.csv").write_text("0,0,0.05,0\n0.1,0,-0.01,0\n0.6,0,-0.01,0\n0.7,0,0.1,0")
    scene = (box("case.obj", (0.06, 0.2, 0.06), (0, 0.1, 0)), box("piston.obj", (0.08, 0.02, 0.08), (0, 0, 0)))
    sand = ("--fill", box("fill.obj", (0.06, 0.04, 0.06), (0, 0.02, 0)), "--grain-size", "5mm", "--duration", "1s")
    arguments = ("sand", *scene, "--path", "route.csv", "--keep-heading", *sand, "-o", "out.sastrugi")
    state = sastrugi.folder / "out.sastrugi"
    sastrugi(*arguments, "--threads", "2")
    unbroken = state.read_bytes()
    state.unlink()
    interrupt(sastrugi, arguments, 0.35, signal.SIGINT)
    assert "resuming" in sastrugi(*arguments, "--resume", "--threads", "1").stderr
    assert state.read_bytes() == unbroken


def test_crushed_grains_ride_on_a_free_plate(sastrugi):
    case, plate = (
        box("case.obj", (0.06, 0.2, 0.06), (0, 0.1, 0)),
        box("plate.obj", (0.0598, 0.008, 0.0598), (0, 0.006, 0)),
    )
    (sastrugi.folder / "route.csv").write_text("0,0,0.05,0\n0.2,0,0.009,0")
    scene = (
        case,
        plate,
        box("piston.obj", (0.08, 0.02, 0.08), (0, 0, 0)),
        "--dynamic",
        "plate*",
        "--path",
        "route.csv",
    )
    sand = ("--fill", box("fill.obj", (0.06, 0.03, 0.06), (0, 0.023, 0)), "--grain-size", "6mm", "--method", "dem")
    run(sastrugi, *scene, *sand, "--keep-heading", "--duration", "0.24s", "--particles", "grains.csv")
    assert particles("grains.csv")["y"] == pytest.approx(0.0085, abs=0.0005)


def test_a_nozzle_in_the_heap_chokes(sastrugi):
    arguments = (
        "--pour",
        "0,0.02,0",
        "--amount",
        "3l",
        "--stream-width",
        "5cm",
        "--velocity",
        "0,-0.2,0",
        "--grain-size",
        "8mm",
    )
    report = run(sastrugi, *arguments, "--duration", "0.8s", "--particles", "grains.csv")
    assert any("choked" in warning for warning in report["warnings"])
    grains = particles("grains.csv")
    assert np.sqrt(grains["vx"] ** 2 + grains["vy"] ** 2 + grains["vz"] ** 2).max() < 1


def test_frames_follow_the_frame_rate_and_pictures_show_sand(sastrugi):
    frames = (
        "--fps",
        "5",
        "--particles",
        "grains##.csv",
        "-o",
        "frame##.png",
        "--image-size",
        "96x54",
        "--samples",
        "2",
    )
    run(sastrugi, "--amount", "2l", "--grain-size", "12mm", "--drawn-size", "2mm", "--duration", "0.8s", *frames)
    counts = [len(particles(path)) for path in sorted(sastrugi.folder.glob("grains*.csv"))]
    assert len(counts) == len(list(sastrugi.folder.glob("frame*.png"))) == 4
    assert 0 < counts[0] < counts[1] < counts[2]
    pixels = np.asarray(Image.open("frame04.png").convert("RGB"), float)
    assert 0.05 < (pixels[..., 0] > 1.2 * pixels[..., 2]).mean() < 0.6


@pytest.mark.parametrize("scene", ["heap", "terrain", "bowl", "statue", "hourglass", "sandbox"])
def test_built_in_scenes_bring_their_own_sand(sastrugi, scene):
    report = run(sastrugi, f"builtin:{scene}", "--grain-size", "2cm", "--duration", "0.6s")
    assert report["warnings"] == []
    assert metrics(report)["sand_kg"] > 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--amount", "1m3", "--grain-size", "1mm", "--memory-limit", "1GB", "--method", "dem"), "give --grain-size"),
        (("--amount", "2kg"), "unknown unit"),
        (("--fill", "cup.obj"), "is not closed"),
        (("--fill", "missing.obj"), "missing.obj"),
        (("--fill", "builtin:sandbox-fill", "--grain-size", "5m"), "no room"),
        (("--fill", "builtin:sandbox-fill", "--stream-width", "1cm"), "nothing is poured"),
        (("--method", "dem", "--spacing", "1cm"), "does not apply"),
        (("--amount", "1m3", "--stream-width", "1cm"), "wider --stream-width"),
        (("--wind", "3m/s"), "no such option"),
    ],
)
def test_refusals(sastrugi, arguments, words):
    open_cup("cup.obj")
    assert words in sastrugi("sand", *arguments, "-o", "out.glb", code=2).stderr
    assert set(sastrugi.files()) == {"cup.obj"}
