"""Liquids through the command: volume, walls, the surface, sources, continuing, and refusals."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from pxr import Usd, UsdGeom
from readers import load_mesh, validator_errors
from vessels import balanced, box, metrics, open_box, particles


def run(sastrugi, *arguments):
    return balanced(sastrugi, "water", "liquid", *arguments)


def test_a_dam_break_keeps_its_meshed_volume_for_five_seconds(sastrugi):
    tank, column = box("tank.obj", (1, 1, 0.4), (0.5, 0.5, 0)), box("column.obj", (0.4, 0.4, 0.4), (0.2, 0.2, 0))
    arguments = ("--spacing", "16mm", "--duration", "5s", "--fps", "1", "--added-only")
    report = run(sastrugi, tank, "--fill", column, *arguments, "-o", "water##.obj")
    assert metrics(report)["liquid_m3"] == pytest.approx(0.064)
    frames = [load_mesh(path) for path in sorted(Path().glob("water??.obj"))]
    assert len(frames) == 5
    assert all(frame.is_watertight for frame in frames)
    assert frames[-1].volume == pytest.approx(0.064, rel=0.02)
    assert frames[-1].bounds[:, 0] == pytest.approx((0, 1), abs=1e-3)


def test_a_long_fall_gets_fewer_particles(sastrugi):
    floor = box("floor.obj", (10, 0.1, 10), (0, -0.05, 0))
    stream = ("--amount", "1l", "--duration", "0.2s", "--quality", "draft")
    assert 1000 < metrics(run(sastrugi, floor, "--pour", "0,2000,0", *stream))["particles"] < 15000


def test_a_film_of_beads_keeps_its_meshed_volume(sastrugi):
    floor = box("floor.obj", (10, 0.1, 10), (0, -0.05, 0))
    arguments = ("--amount", "20l", "--pour", "0,1,0", "--spacing", "2cm", "--duration", "3s", "--quality", "draft")
    run(sastrugi, floor, *arguments, "--added-only", "-o", "film.obj")
    film = load_mesh("film.obj")
    assert film.euler_number > 200  # two for each bead
    assert film.volume == pytest.approx(0.02, rel=0.05)


@pytest.mark.parametrize("method", ["flip", "sph", "globules"])
def test_a_moving_cup_without_thickness_loses_nothing_in_a_draft(sastrugi, method):
    Path("route.csv").write_text("time,x,y,z\n0,0,0,0\n0.15,0.05,0,0\n0.3,0.15,-0.03,0.05\n0.45,0.2,0,0.05\n")
    cup = open_box("cup.obj", (0.1, 0.4, 0.1))
    arguments = (
        "--path",
        "route.csv",
        "--keep-heading",
        "--quality",
        "draft",
        "--spacing",
        "1cm",
        "--duration",
        "0.6s",
    )
    report = run(sastrugi, cup, "--level", "0.07", "--method", method, *arguments, "--particles", "motes.csv")
    motes = particles("motes.csv")
    assert report["ledger"]["water"]["out_kg"] == 0
    assert len(set(motes["id"])) == metrics(report)["particles"] > 500
    assert max(np.abs(motes["x"] - 0.2).max(), np.abs(motes["z"] - 0.05).max(), -motes["y"].min() + 0.05) < 0.05


def test_still_water_is_flat_and_steady_and_meets_its_walls(sastrugi):
    arguments = ("--level", "0.1", "--spacing", "1cm", "--duration", "1s", "--fps", "4", "--added-only")
    report = run(sastrugi, open_box("cup.obj", (0.3, 0.2, 0.3)), *arguments, "-o", "still##.obj", "-o", "still.glb")
    assert metrics(report)["liquid_m3"] == pytest.approx(0.009, rel=0.01)
    assert validator_errors("still.glb") == [set()]
    levels = []
    for path in sorted(Path().glob("still??.obj")):
        water = load_mesh(path)
        x, y, z = water.vertices.T
        top = y[(y > 0.08) & (np.maximum(abs(x), abs(z)) < 0.13)]
        assert np.ptp(top) < 0.003
        assert 0.1495 < max(abs(x).max(), abs(z).max()) < 0.15  # it neither leaves a gap nor shows outside
        levels.append(top.mean())
    assert levels[0] == pytest.approx(0.1, abs=0.002)
    assert max(abs(a - b) for a, b in itertools.pairwise(levels)) < 0.0005


@pytest.mark.parametrize("height", [0.005, 0.1, 100])
def test_still_water_rests_in_a_tapered_cup_of_any_size(sastrugi, height):
    trimesh.creation.revolve([(0, 0), (0.35, 0), (0.45, 1)], sections=32).export("cup.ply")
    arguments = f"--height {height} --level {0.7 * height} --spacing {0.04 * height} --duration {4 * height**0.5}"
    report = run(sastrugi, "cup.ply", *arguments.split(), "--particles", "motes.csv")
    motes = particles("motes.csv")
    speeds = np.linalg.norm([motes["vx"], motes["vy"], motes["vz"]], axis=0) * height
    assert report["ledger"]["water"]["out_kg"] == 0
    assert np.percentile(speeds, 90) < 0.1 * (9.81 * height) ** 0.5
    assert motes["z"].max() < 0.76


def test_a_solid_in_a_fill_stays_dry_and_vertices_have_velocities(sastrugi):
    tank, rock = open_box("tank.obj", (0.4, 0.4, 0.4)), box("rock.obj", (0.1, 0.1, 0.1), (0, 0.25, 0))
    fill = box("fill.obj", (0.2, 0.2, 0.2), (0, 0.25, 0))
    arguments = ("--spacing", "1cm", "--velocity", "0,0,1", "--duration", "0.005s", "--fps", "200", "--added-only")
    report = run(sastrugi, tank, rock, "--fill", fill, *arguments, "-o", "water.usda")
    assert metrics(report)["liquid_m3"] == pytest.approx(0.007, rel=0.03)
    stage = Usd.Stage.Open("water.usda")
    [mesh] = [UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)]
    assert np.median(np.linalg.norm(mesh.GetVelocitiesAttr().Get(0), axis=1)) == pytest.approx(1, abs=0.25)


def test_a_stream_is_poured_drained_and_handed_to_waves_and_back(sastrugi):
    cup, draft = open_box("cup.obj", (0.2, 0.3, 0.2)), ("--quality", "draft", "--duration", "0.9s")
    poured = run(sastrugi, cup, "--amount", "2l", "--spacing", "1cm", *draft, "-o", "poured.sastrugi")
    assert metrics(poured)["particles"] == 2000
    assert poured["stages"][0]["parameters"]["pour-time"] == pytest.approx(0.6)
    drained = run(sastrugi, "poured.sastrugi", "--drain", "0,0,0", "--drain-width", "8cm", *draft)
    assert 0.0005 < metrics(drained)["drained_m3"] <= drained["ledger"]["water"]["out_kg"] / 999
    calmed = balanced(sastrugi, "water", "waves", "poured.sastrugi", "--spacing", "1cm", *draft, "-o", "calm.sastrugi")
    assert metrics(calmed)["deepest_m"] == pytest.approx(0.05, abs=0.015)
    again = run(sastrugi, "calm.sastrugi", "--spacing", "8mm", "--duration", "0.1s")
    assert metrics(again)["liquid_m3"] == pytest.approx(0.002, rel=0.12)


def test_paint_is_opaque_in_pictures(sastrugi):
    view = ("--camera", "0,0.5,0.01", "--look-at", "0,0,0", "--fov", "10", "--image-size", "32x32", "--samples", "4")
    arguments = ("--preset", "paint", "--level", "0.05", "--spacing", "1cm", "--duration", "0.1s", "-o", "paint.png")
    run(sastrugi, open_box("cup.obj", (0.3, 0.06, 0.3)), *arguments, *view)
    red, _, blue = np.asarray(Image.open("paint.png").convert("RGB")).mean((0, 1))
    assert blue > 2 * red


def test_a_fountain_runs_off_the_statue(sastrugi, data):
    arguments = ("--units", "mm", "--ground", "--quality", "draft", "--spacing", "2cm", "--amount", "30l")
    report = run(sastrugi, data("models/venus_scan.glb"), *arguments, "--duration", "1.5s", "--particles", "motes.csv")
    statue, motes = load_mesh(data("models/venus_scan.glb")).apply_scale(1e-3), particles("motes.csv")
    assert report["ledger"]["water"]["out_kg"] == 0
    assert np.median(motes["y"]) / 1000 < statue.bounds[0, 1] + 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--level", "5"), "no hollow holds"),
        (("--flow", "1", "--amount", "1", "--pour-time", "1"), "any two"),
        (("--strength", "1kPa"), "--method globules"),
        (("--guide-speed", "1"), "--guide"),
        (("--spacing", "0.2mm"), "--memory-limit"),
        (("--spacing", "2m"), "one particle"),
        (("--pour", "0,1,0", "--flow", "1", "--stream-width", "1cm"), "m/s"),
    ],
)
def test_bad_input_is_refused(sastrugi, arguments, message):
    assert message in sastrugi("liquid", *arguments, "-o", "wet.glb", code=2).stderr
    assert sastrugi.files() == {}
