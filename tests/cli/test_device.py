"""Each solver that has kernels, on an OpenCL device against the processor. The device here is PoCL."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from vessels import box


def on_both(sastrugi, *arguments):
    """Runs a command on each; {} in an argument becomes cpu or opencl. Returns the two stages of the reports."""
    stages = []
    for device in ("cpu", "opencl"):
        words = [str(word).replace("{}", device) for word in arguments]
        sastrugi(*words, "--device", device, "--report", "report.json")
        report = json.loads(Path("report.json").read_text("utf-8"))
        water = report["ledger"]["water"]
        assert water["stored_kg"] == pytest.approx(water["in_kg"] - water["out_kg"], abs=1e-6 * water["in_kg"])
        stages.append(report["stages"][0])
    assert "device" not in stages[0]
    assert stages[1]["device"]["launches"] > 0
    return stages


def write_hill(name="hill.asc", cell=100):
    y, x = np.mgrid[:40, :50]
    heights = cell * (10 + 25 * np.exp(-((x - 20) ** 2 + (y - 22) ** 2) / 300) + np.sin(x / 2) * np.sin(y / 3))
    np.savetxt(
        name, heights, "%.3f", header=f"ncols 50\nnrows 40\nxllcorner 0\nyllcorner 0\ncellsize {cell}", comments=""
    )
    return name


def rasters(stem):
    return [np.loadtxt(f"{stem}-{device}.asc", skiprows=6) for device in ("cpu", "opencl")]


def test_devices_are_listed_and_missing_ones_named(sastrugi, slab):
    assert "opencl 0" in sastrugi("list", "--devices").stdout
    run = ("snow", slab, "-o", "a.glb", "--device-number", "63")
    assert "needs --device opencl" in sastrugi(*run, code=2).stderr
    assert "list --devices" in sastrugi(*run, "--device", "opencl", code=2).stderr
    sastrugi.environment["OCL_ICD_VENDORS"] = str(sastrugi.folder)
    assert "No OpenCL device" in sastrugi("list", "--devices").stdout
    assert "pocl-opencl-icd" in sastrugi("snow", slab, "-o", "a.glb", "--device", "opencl", code=2).stderr
    assert not Path("a.glb").exists()


def test_a_run_without_kernels_says_so(sastrugi, slab):
    assert "no kernels" in sastrugi("snow", slab, "--quality", "draft", "--device", "opencl", "-o", "a.glb").stderr


@pytest.mark.parametrize("edges", ["open", "walls"])
def test_a_glacier_is_the_same_to_a_millimetre(sastrugi, edges):
    on_both(sastrugi, "glacier", write_hill(), "--duration", "80y", "--edges", edges, "-o", "ice-{}.asc")
    cpu, device = rasters("ice")
    assert cpu.max() > 10
    assert np.abs(cpu - device).max() < 1e-3


def test_a_flood_is_the_same_to_a_tenth_of_a_millimetre(sastrugi):
    flood = ("--preset", "flood", "--pour", "22,20,40", "--flow", "3", "--duration", "5s")
    on_both(sastrugi, "waves", write_hill(cell=1), *flood, "-o", "water-{}.asc")
    cpu, device = rasters("water")
    assert (cpu > 0.002).sum() > 50
    assert np.abs(cpu - device).max() < 1e-4


def test_a_hull_in_the_sea_moves_the_same_water(sastrugi):
    trimesh.creation.box((2, 1, 1)).export("raft.obj")
    Path("route.csv").write_text("x,y,z\n0,0,0\n3,0,0\n")
    sea = ("--method", "shallow", "--preset", "breeze", "--level", "0", "--spacing", "25cm", "--duration", "1s")
    on_both(sastrugi, "waves", "raft.obj", "--path", "route.csv", *sea, "--added-only", "-o", "sea-{}.ply")
    cpu, device = (trimesh.load(f"sea-{name}.ply", process=False).vertices for name in ("cpu", "opencl"))
    assert cpu.shape == device.shape
    assert np.abs(cpu - device).max() < 1e-4


@pytest.mark.parametrize("method", ["phase-field", "hybrid"])
def test_frost_covers_the_same_area_within_two_percent(sastrugi, method):
    trimesh.creation.box((0.5, 0.5, 0.004)).export("pane.obj")
    on_both(sastrugi, "frost", "pane.obj", "--ferns-on", "*", "--method", method, "--resolution", "192", "--maps", "{}")
    cpu, device = (
        np.asarray(Image.open(next(Path(name).glob("*mask*"))).convert("L")) > 127 for name in ("cpu", "opencl")
    )
    assert 0.05 < cpu.mean() < 0.95
    assert device.mean() == pytest.approx(cpu.mean(), rel=0.02)


def test_snow_finds_the_same_shelter_within_a_percent(sastrugi):
    on_both(
        sastrugi,
        "snow",
        "builtin:fence",
        "--method",
        "fearing",
        "--quality",
        "draft",
        "--wind",
        "6",
        "--passes",
        "2",
        "--spacing",
        "6cm",
        "--sites",
        "{}.csv",
    )
    cpu, device = (np.genfromtxt(f"{name}.csv", delimiter=",", names=True) for name in ("cpu", "opencl"))
    bins = [np.linspace(cpu[axis].min(), cpu[axis].max(), 13) for axis in "xz"]
    first, second = (
        np.histogram2d(s["x"], s["z"], bins, weights=s["snow_depth"] * s["area"] * s["ny"])[0] for s in (cpu, device)
    )
    assert np.abs(first - second).sum() < 0.01 * first.sum()


def test_the_wind_is_the_same_within_a_thousandth_of_its_speed(sastrugi, slab):
    on_both(
        sastrugi, "wind", slab, "--ground", "--quality", "draft", "--wind-cell", "40cm", "--added-only", "-o", "{}.ply"
    )
    cpu, device = (trimesh.load(f"{name}.ply", process=False).vertices for name in ("cpu", "opencl"))
    assert cpu.shape == device.shape
    assert np.median(np.abs(cpu - device).max(axis=1)) < 1e-3 * np.ptp(cpu, axis=0).max()


def test_an_avalanche_that_erodes_covers_the_same_ground_within_three_percent(sastrugi):
    hill = write_hill(cell=10)
    sastrugi("snow", hill, "--depth", "50cm", "--repose", "70", "-o", "snowy.sastrugi")
    on_both(sastrugi, "avalanche", "snowy.sastrugi", "--quality", "draft", "--duration", "12s", "-o", "peak-{}.asc")
    cpu, device = rasters("peak")
    assert (cpu > 0.1).sum() > 50
    assert np.abs(cpu - device).sum() < 0.03 * cpu.sum()


def test_a_forest_holds_the_same_snow_within_three_percent(sastrugi):
    ring = [[0, 0], [500, 0], [500, 400], [0, 400], [0, 0]]
    Path("forest.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    slide = (write_hill(cell=10), "--forest", "forest.geojson", "--forest-braking", "5Pa", "--duration", "12s")
    cpu, device = (s["metrics"] for s in on_both(sastrugi, "avalanche", *slide, "--quality", "draft", "-o", "a.asc"))
    assert cpu["held_by_forest_kg"] > 0.02 * cpu["released_kg"]
    assert device["held_by_forest_kg"] == pytest.approx(cpu["held_by_forest_kg"], rel=0.03)


def test_tons_leave_the_same_rain_and_dirt_within_three_percent(sastrugi):
    small = ("--quality", "draft", "--spacing", "8cm", "--tons", "40000", "--iterations", "2")
    on_both(sastrugi, "age", "builtin:fountain", *small, "--sites", "{}.csv")
    cpu, device = (np.genfromtxt(f"{name}.csv", delimiter=",", names=True) for name in ("cpu", "opencl"))
    for channel in ("rain", "runoff", "dirt"):
        assert np.abs(cpu[channel] - device[channel]).sum() < 0.03 * cpu[channel].sum(), channel


@pytest.mark.parametrize("scene", ["shelf", "ball"])
def test_a_bcre_heap_is_the_same_to_ten_microns(sastrugi, scene):
    """Sand spills from the shelf as parcels, and the ball presses it aside."""
    shelf = (box("shelf.obj", (0.06, 0.01, 0.06), (0, 0.1, 0)), "--ground", "--amount", "0.3l", "--pour", "0,0.16,0")
    words = (*shelf, "--spacing", "6mm") if scene == "shelf" else ("builtin:sandbox", "--spacing", "15mm")
    _, stage = on_both(sastrugi, "sand", *words, "--method", "bcre", "--duration", "1s", "--added-only", "-o", "{}.ply")
    cpu, device = (trimesh.load(f"{name}.ply", process=False).vertices for name in ("cpu", "opencl"))
    assert cpu.shape == device.shape
    assert np.abs(cpu - device).max() < 1e-5
    assert stage["device"]["launches"] > 100
