"""Height-field water and waterfalls through the command."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from readers import load_mesh, validator_errors
from vessels import balanced, box, metrics, open_box, particles


def run(sastrugi, effect, *arguments):
    return balanced(sastrugi, "water", effect, *arguments, "--quality", "draft")


@pytest.mark.parametrize("method", ["shallow", "ripples", "columns", "ocean"])
def test_a_thin_tank_holds_its_level_in_a_closed_mesh(sastrugi, method):
    tank, drop = open_box("tank.obj", (1, 0.5, 0.6)), box("drop.obj", (0.2, 0.26, 0.2), (0.1, 0.13, 0))
    arguments = ("--level", "0.2", "--fill", drop, "--spacing", "2cm", "--duration", "1s", "--added-only")
    report = run(sastrugi, "waves", tank, "--method", method, *arguments, "-o", "water.obj", "-o", "water.glb")
    assert report["ledger"]["water"]["out_kg"] == 0
    assert metrics(report)["peak_speed_m_s"] > 0.02
    water = load_mesh("water.obj")
    assert water.is_watertight
    assert water.volume == pytest.approx(0.1224, rel=0.03)
    assert validator_errors("water.glb") == [set()]


def valley(name, base):
    rows = (" ".join(f"{base + 0.125 * (40 - y) + 0.25 * abs(x - 15):.3f}" for x in range(31)) for y in range(41))
    Path(name).write_text("ncols 31\nnrows 41\nxllcorner 0\nyllcorner 0\ncellsize 2\n" + "\n".join(rows) + "\n")
    return name


def test_a_flood_keeps_to_its_valley_at_any_altitude(sastrugi):
    depths = []
    for base in (0, 4000):
        arguments = ("--pour", f"31,70,{base + 9}", "--flow", "8", "--duration", "20s", "--fps", "1", "--spacing", "2m")
        run(sastrugi, "waves", valley("valley.asc", base), *arguments, "-o", "depth.asc")
        depths.append(np.loadtxt("depth.asc", skiprows=6))
    assert depths[0][30, 15] > 0.3
    assert depths[0][:, :8].max() == 0
    assert depths[1] == pytest.approx(depths[0], abs=1e-4)


@pytest.mark.long
def test_running_water_wets_and_moves_sand(sastrugi):
    floor = box("floor.obj", (1, 0.02, 0.6), (0, -0.01, 0))
    heap = ("--method", "bcre", "--amount", "3l", "--pour", "0,0.2,0", "--drawn-size", "0.5mm", "--quality", "draft")
    before = balanced(sastrugi, "mineral", "sand", floor, *heap, "-o", "heap.sastrugi", "-o", "dry.obj", "--added-only")
    flow = ("--pour", "-0.35,0.1,0", "--flow", "6l/s", "--velocity", "0.8,0,0", "--spacing", "1cm", "--duration", "4s")
    after = run(sastrugi, "waves", "heap.sastrugi", *flow, "-o", "wet.obj", "--added-only")
    mineral = after["ledger"]["mineral"]
    assert mineral["stored_kg"] + mineral["out_kg"] == pytest.approx(before["ledger"]["mineral"]["in_kg"])
    dry, wet = (load_sand(name) for name in ("dry.obj", "wet.obj"))
    assert wet.center_mass[0] > dry.center_mass[0] + 0.005


def load_sand(name):
    parts = trimesh.load_scene(name, process=False).geometry
    return max((mesh for key, mesh in parts.items() if "sand" in key), key=lambda mesh: len(mesh.faces))


FALL = ("--pour", "0,4.1,0.5", "--velocity", "0,0,1.5", "--flow", "0.1", "--duration", "2s", "--spacing", "10cm")


@pytest.mark.parametrize("way", [(), ("--velocity", "2,0,0"), ("--velocity", "0,0,-2")])
def test_a_fall_from_a_flat_top_starts_at_its_brink(sastrugi, way):
    cube = box("cube.obj", (6, 6, 6), (0, 3, 0))
    report = run(sastrugi, "waterfall", cube, "--ground", *way, "--duration", "0.1s", "--quality", "draft")
    x, y, z = report["stages"][0]["parameters"]["pour"]
    assert (max(abs(x), abs(z)), y) == pytest.approx((3, 6), abs=0.07)


def test_a_fall_from_a_roofless_tower_starts_on_its_rim(sastrugi):
    report = run(sastrugi, "waterfall", open_box("tower.obj", (2, 5, 2)), "--duration", "0.1s", "--quality", "draft")
    assert report["stages"][0]["parameters"]["pour"][1] == pytest.approx(5)


@pytest.mark.parametrize("method", ["particles", "strings"])
def test_a_fall_follows_its_parabola_into_a_pool(sastrugi, method):
    scene = box("cliff.obj", (3, 4, 1), (0, 2, 0)), open_box("pool.obj", (6, 0.5, 8))
    report = run(sastrugi, "waterfall", *scene, "--method", method, *FALL, "--particles", "spray.csv")
    spray = particles("spray.csv")
    assert report["ledger"]["water"]["in_kg"] == pytest.approx(200, rel=0.01)
    assert metrics(report)["falling_m3"] == pytest.approx(0.1 * (2 * 4.1 / 9.81) ** 0.5, rel=0.2)
    assert spray["mass"].sum() == pytest.approx(1000 * metrics(report)["falling_m3"], rel=1e-4)
    assert metrics(report)["pool_m3"] > 0.08
    assert metrics(report)["mist_puffs"] > 100
    assert len(set(spray["id"])) == len(spray)
    midway = spray[abs(spray["y"] - 2.1) < 0.2]
    assert np.median(midway["z"]) == pytest.approx(0.5 + 1.5 * (4 / 9.81) ** 0.5, abs=0.25)


def fall_parts(name):
    parts = trimesh.load_scene(name, process=False).geometry
    return (next(mesh for key, mesh in parts.items() if word in key) for word in ("sheet", "fall"))


@pytest.mark.parametrize("method", ["particles", "strings"])
def test_a_fall_starts_as_a_closed_sheet_that_thins(sastrugi, method):
    scene = box("cliff.obj", (3, 4, 1), (0, 2, 0)), open_box("pool.obj", (6, 0.5, 8))
    outputs = ("--added-only", "-o", "fall.glb", "-o", "fall.sastrugi")
    report = run(sastrugi, "waterfall", *scene, "--method", method, *FALL, *outputs)
    sheet, strands = fall_parts("fall.glb")
    assert sheet.is_watertight
    assert sheet.volume + strands.volume == pytest.approx(metrics(report)["falling_m3"], rel=0.01)
    assert strands.bounds[1, 1] < 3.95
    thicknesses = []
    for height in (3.9, 3.5):
        seconds = (2 * (4.1 - height) / 9.81) ** 0.5
        cut = trimesh.intersections.mesh_plane(sheet, (0, 1, 0), (0, height, 0))
        assert cut[..., 2].mean() == pytest.approx(0.5 + 1.5 * seconds, abs=0.1)
        thicknesses.append(np.ptp(cut[abs(cut[..., 0]) < 0.2][:, 2]))
    assert thicknesses[1] < thicknesses[0]
    sastrugi("convert", "fall.sastrugi", "-o", "again.glb")
    assert np.array_equal(next(fall_parts("again.glb")).vertices, sheet.vertices)
    assert validator_errors("fall.glb") == [set()]


def fall_on_a_tray(sastrugi, start, end, *more):
    """Water drops for 1.5 s from 4 m over the origin. A sheet 6 m square goes between two places in that time."""
    tray = trimesh.Trimesh([(-3, 0, -3), (-3, 0, 3), (3, 0, 3), (3, 0, -3)], [(0, 1, 2), (0, 2, 3)])
    tray.export("tray.obj")
    Path("route.csv").write_text(f"time,x,y,z\n0,{start}\n1.5,{end}\n")
    scene = box("floor.obj", (12, 0.1, 12), (0, -0.05, 0)), "tray.obj", "--path", "route.csv", "--keep-heading"
    fall = ("--pour", "0,4,0", "--velocity", "0,-1,0", "--flow", "0.02", "--duration", "1.5s", "--spacing", "20cm")
    report = run(sastrugi, "waterfall", *scene, *fall, "--particles", "spray.csv", *more)
    return report, particles("spray.csv")


def test_a_rising_sheet_lifts_all_of_a_fall(sastrugi):
    report, spray = fall_on_a_tray(sastrugi, "0,0.5,0", "0,3,0", "--bounce", "0", "--scatter", "0")
    assert metrics(report)["pool_m3"] == 0
    assert spray["y"].min() > 3 - 1e-3
    lying = spray[spray["y"] < 3.03]
    assert len(lying) > len(spray) / 2
    assert np.median(lying["vy"]) == pytest.approx(2.5 / 1.5, rel=0.1)


def test_a_sliding_sheet_drags_a_fall_along(sastrugi):
    _, spray = fall_on_a_tray(sastrugi, "-1.5,2,0", "1.5,2,0", "--friction", "1")
    assert spray["y"].min() > 2 - 1e-3
    assert np.median(spray["vx"][spray["y"] < 2.05]) == pytest.approx(2, rel=0.1)


def test_a_falling_body_shelters_what_is_under_it(sastrugi):
    scene = box("floor.obj", (12, 0.1, 12), (0, -0.05, 0)), box("lid.obj", (4, 0.1, 4), (0, 3.5, 0)), "--dynamic", "lid"
    fall = ("--pour", "0,4,0", "--velocity", "0,-8,0", "--flow", "0.02", "--duration", "0.5s", "--spacing", "20cm")
    run(sastrugi, "waterfall", *scene, *fall, "--particles", "spray.csv")
    assert particles("spray.csv")["y"].min() == pytest.approx(3.55 - 9.81 / 2 * 0.5**2, abs=0.05)


def test_strings_warn_that_they_pass_through_what_moves(sastrugi):
    report, _ = fall_on_a_tray(sastrugi, "0,0.5,0", "0,3,0", "--method", "strings")
    assert any("moving objects" in warning for warning in report["warnings"])


def test_strings_store_no_more_for_a_larger_fall(sastrugi):
    sizes = []
    for height in (20, 500):
        arguments = f"--method strings --height {height} --spacing {height / 80} --duration 15s --mist 0".split()
        report = run(sastrugi, "waterfall", box("cliff.obj", (1, 4, 1), (0, 2, 0)), *arguments, "-o", "fall.sastrugi")
        sizes.append((Path("fall.sastrugi").stat().st_size, metrics(report)["falling_m3"]))
    assert sizes[1][1] > 1e3 * sizes[0][1]
    assert sizes[1][0] < 1.5 * sizes[0][0]
