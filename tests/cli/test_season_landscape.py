"""`season` on terrains through the command."""

import csv
import json
import signal
from collections.abc import Callable
from math import sqrt
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import trimesh
from conftest import Command
from PIL import Image
from readers import validator_errors
from test_terrain import gdal_band, gdal_info, tool
from test_winter import interrupt

HEADER = "ncols 48\nnrows 40\nxllcorner 640000\nyllcorner 5187000\ncellsize 20\nNODATA_value -9999"
WINTER = ("season", "peak.tif", "--preset", "winter", "--temperature", "-4C", "--time-step", "1d")
LAYERS = ["powder_depth", "unstable_depth", "stable_depth", "compacted_depth"]


@pytest.fixture
def peak(sastrugi: Command) -> np.ndarray:
    """Writes peak.tif, a ribbed mountain with a void, and area.png, which covers its west third."""
    y, x = np.mgrid[-20:20, -24:24] * 20.0
    heights = 2000 + 260 * np.exp(-(x**2 + y**2) / 260**2) * (1 + 0.12 * np.sin(x / 30))
    heights[3:6, 4:9] = -9999
    np.savetxt(sastrugi.folder / "peak.asc", heights, fmt="%.2f", header=HEADER, comments="")
    tool("gdal_translate", "-q", "-a_srs", "EPSG:32632", "peak.asc", "peak.tif")
    Image.fromarray(np.where(x < -160, 255, 0).astype(np.uint8)).save("area.png")
    return heights


def test_a_winter_gives_layers_on_the_input_grid_and_a_sound_model(sastrugi: Command, peak: np.ndarray) -> None:
    view = ("--camera", "640200,5187100,2150", "--texture-size", "256")
    sastrugi(*WINTER, "--duration", "40d", *view, "-o", "out.tif", "-o", "out.glb", "--report", "report.json")
    info, report, solid = gdal_info("out.tif"), json.loads(Path("report.json").read_text()), peak > 0
    assert [band["description"] for band in info["bands"]] == ["snow_depth", "swe", *LAYERS, "weak_slab", "snow_cover"]
    assert all(info[key] == gdal_info("peak.tif")[key] for key in ("geoTransform", "coordinateSystem", "size"))
    tool("gdal_translate", "-q", "-of", "ENVI", "-co", "INTERLEAVE=BSQ", "out.tif", "bands.raw")
    bands = np.fromfile("bands.raw", np.float32).reshape(8, *peak.shape)
    assert (bands[:, ~solid] == -9999).all()
    assert bands[2:6, solid].sum(axis=0) == pytest.approx(bands[0, solid], abs=1e-3)
    assert (bands[2:6, solid].max(axis=1) > 0.01).all()
    assert bands[1, solid].sum() * 400 == pytest.approx(report["ledger"]["water"]["stored_kg"], rel=1e-5)
    assert report["warnings"] == []
    assert validator_errors("out.glb") == [set()]
    snow = trimesh.load("out.glb").geometry["sastrugi_snow"]
    assert trimesh.Trimesh(snow.vertices, snow.faces, process=False).is_volume


@pytest.mark.usefixtures("peak")
def test_threads_and_resuming_change_nothing(sastrugi: Command) -> None:
    events = ("--avalanches", "40", "--weak-layer", "100Pa", "--skiers", "5", "--edit", "25d,release=20cm,area.png")
    names = ["out.sastrugi", "out.glb"]
    arguments = (*WINTER, "--duration", "30d", *events, "--texture-size", "128", "-o", names[0], "-o", names[1])
    sastrugi(*arguments, "--threads", "2", "--report", "report.json")
    metrics = json.loads(Path("report.json").read_text())["stages"][0]["metrics"]
    assert min(metrics[name] for name in ("avalanches", "ski_descents", "blown_kg", "sloughed_kg")) > 1
    unbroken = [Path(name).read_bytes() for name in names]
    interrupt(sastrugi, arguments, 0.45, signal.SIGINT)
    assert "resuming" in sastrugi(*arguments, "--resume", "--threads", "1").stderr
    assert [Path(name).read_bytes() for name in names] == unbroken


@pytest.mark.usefixtures("peak")
def test_an_edit_happens_on_its_day(sastrugi: Command) -> None:
    frost = ("--preset", "cold", "--depth", "0", "--date", "2021-01-10", "--duration", "6d", "--time-step", "1d")
    sastrugi("season", "peak.tif", *frost, "--edit", "2021-01-13,add=90cm,area.png", "-o", "out.csv", "-o", "out.tif")
    swe = {row["time"][:10]: float(row["swe"]) for row in csv.DictReader(Path("out.csv").read_text().splitlines())}
    assert (swe["2021-01-12"], swe["2021-01-13"]) == pytest.approx((0, 30), abs=1)
    assert gdal_band("out.tif", 2)[30, [2, 40]] == pytest.approx((90, 0), abs=1)


@pytest.mark.parametrize(
    ("edit", "remedy"),
    [
        ("3d,add=1m", "write it like"),
        ("3d,add,area.png", "say how much"),
        ("3d,relase,area.png", "did you mean release"),
        ("3d,remove=-1m,area.png", "above 0"),
        ("200d,remove,area.png", "choose a time within it"),
        ("2001-01-15,remove,area.png", "give --date"),
        ("3d,remove,missing.png", "missing.png"),
        ("3d,remove,out.png", "never overwritten"),
    ],
)
@pytest.mark.usefixtures("peak")
def test_bad_edits_name_the_remedy(sastrugi: Command, edit: str, remedy: str) -> None:
    Path("out.png").write_bytes(Path("area.png").read_bytes())
    assert remedy in sastrugi(*WINTER, "--edit", edit, "-o", "out.png", code=2).stderr


def test_daily_steps_follow_a_real_winter(sastrugi: Command, data: Callable[[str], Path]) -> None:
    Path("site.asc").write_text("ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\n" + "1325 " * 4)
    weather = ("--weather", data("weather/col_de_porte_2005-06_met.txt"), "--ground-temperature", "10C")
    sastrugi("season", "site.asc", *weather, "--location", "45.3,5.77", "--time-step", "1d", "-o", "depth.csv")
    rows = list(csv.DictReader(Path("depth.csv").read_text().splitlines()))
    depths = {row["time"][:10]: float(row["snow_depth"]) for row in rows}
    days = [line.split() for line in data("weather/col_de_porte_2005-06_obs.txt").read_text().splitlines()]
    errors = [depths[f"{y}-{m:0>2}-{d:0>2}"] - float(z) for y, m, d, _, _, z, *_ in days if float(z) >= 0]
    assert (len(rows), len(errors)) == (274, 253)
    assert sqrt(fmean(error**2 for error in errors)) <= 0.12
