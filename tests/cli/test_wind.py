"""Wind and drift through the command: volumes out and in, series, terrains, and the effects that use the field."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from test_vdb import grids

COARSE = ("--quality", "draft", "--wind-cell", "50cm")


@pytest.fixture
def hut(tmp_path):
    """It is 4 m square and 3 m high, in centimetres with Y up."""
    trimesh.creation.box(bounds=[(-200, 0, -200), (200, 300, 200)]).export(tmp_path / "hut.obj")
    return ("hut.obj", "--units", "cm", "--ground-size", "24m")


def report_of(sastrugi, *arguments):
    sastrugi(*arguments, "--report", "report.json")
    return json.loads(Path("report.json").read_text(encoding="utf-8"))


def deep_snow(path):
    """The centre of what lies well above 20 cm on the ground, east and north, in metres."""
    sites = np.genfromtxt(path, delimiter=",", names=True)
    weights = np.maximum(sites["snow_depth"] - 0.25, 0) * sites["area"] * (sites["y"] < 50)
    return np.array([np.average(sites["x"], weights=weights), -np.average(sites["z"], weights=weights)]) / 100


def test_streamlines_are_closed_tubes_that_stay_out_of_the_hut(sastrugi, hut):
    sastrugi("wind", *hut, *COARSE, "--streamlines", "30", "--added-only", "-o", "lines.ply")
    lines = trimesh.load("lines.ply")
    assert lines.is_watertight
    assert lines.volume > 0
    assert not np.any(np.all(np.abs(lines.vertices - (0, 150, 0)) < (195, 145, 195), axis=1))


def test_a_written_field_is_read_back_in_the_inputs_frame(sastrugi, hut):
    sastrugi("wind", *hut, *COARSE, "--wind", "12", "--wind-from", "N", "-o", "wind.vdb")
    written = grids("wind.vdb")
    assert 100 < written["gusts"].numbers("Max value")[0] < 600  # cm/s
    assert written["wind"].bounds()[1][2] > 1000  # the wake runs south, along +Z
    again = report_of(sastrugi, "wind", *hut, *COARSE, "--wind-field", "wind.vdb", "-o", "again.glb")["stages"][0]
    assert again["method"] == "given"
    assert again["metrics"]["wind_m_s"] == pytest.approx(12, rel=0.06)
    sastrugi("drift", *hut, *COARSE, "--wind-field", "wind.vdb", "--duration", "8h", "--sites", "sites.csv")
    sites = np.genfromtxt("sites.csv", delimiter=",", names=True)
    north, south, east, west = (
        sites["snow_depth"][np.hypot(sites["x"] - x, sites["z"] - z) < 100].mean()
        for x, z in ((0, -500), (0, 450), (600, 0), (-600, 0))
    )
    assert min(north, south) > 0.25 > max(east, west)  # a crest and a tail, and neither to the sides


def test_gusts_change_from_moment_to_moment(sastrugi, hut):
    sastrugi("wind", *hut, *COARSE, "--voxel-size", "1m", "-o", "mean.vdb")
    for name, moment in (("a", "0"), ("b", "0"), ("c", "2s")):
        sastrugi("wind", *hut, *COARSE, "--voxel-size", "1m", "--gusts-at", moment, "-o", f"{name}.vdb")
    mean, a, b, c = (Path(f"{name}.vdb").read_bytes() for name in ("mean", "a", "b", "c"))
    assert a == b
    assert len({mean, a, c}) == 3


def test_a_bad_field_is_refused_with_its_cause(sastrugi, hut):
    sastrugi("convert", "hut.obj", "-o", "solid.vdb")
    sastrugi("wind", *hut, *COARSE, "--voxel-size", "1m", "-o", "wind.vdb")
    Path("cut.vdb").write_bytes(Path("wind.vdb").read_bytes()[:-2000])
    Path("text.vdb").write_text("no volume at all", encoding="ascii")
    for name, cause in (("solid", "no grid of vectors"), ("cut", "cut short"), ("text", "not a VDB")):
        error = sastrugi.snow(*hut, "--wind-field", f"{name}.vdb", "-o", "out.glb", code=2).stderr
        assert f"{name}.vdb" in error
        assert cause in error
    error = sastrugi.snow(*hut, "--wind-field", "wind.vdb", "--wind-from", "E", "-o", "out.glb", code=2).stderr
    assert "own direction" in error
    assert not Path("out.glb").exists()


@pytest.mark.long
def test_the_wind_turns_with_the_series(sastrugi, hut):
    rows = [f"2024-01-10T{hour:02}:00,-8,{3 if hour < 4 else 12},{270 if hour < 12 else 180}" for hour in range(20)]
    Path("station.csv").write_text("\n".join(["time,temperature,wind speed,wind direction", *rows]), encoding="ascii")
    report = report_of(sastrugi, "drift", *hut, *COARSE, "--weather", "station.csv", "--sites", "sites.csv")
    assert report["stages"][0]["metrics"]["spells"] == 2
    assert min(deep_snow("sites.csv")) > 0.3  # there are tails to the east and to the north


def test_a_light_wind_moves_nothing_and_says_so(sastrugi, hut):
    report = report_of(sastrugi, "drift", *hut, *COARSE, "--wind", "4", "-o", "out.glb")
    assert report["stages"][0]["metrics"]["blown_in_kg"] == 0
    assert any("under 8.9 m/s" in warning for warning in report["warnings"])


def test_snow_leaves_a_ridge_for_its_lee(sastrugi):
    x = np.arange(60) * 2.0
    ridge = np.tile(12 * np.exp(-(((x - 50) / 14) ** 2)), (30, 1))
    np.savetxt("ridge.asc", ridge, header="ncols 60\nnrows 30\nxllcorner 0\nyllcorner 0\ncellsize 2", comments="")
    sastrugi("drift", "ridge.asc", "--quality", "draft", "--wind", "12", "-o", "depth.asc")
    depth = np.loadtxt("depth.asc", skiprows=6)[15]
    assert depth[22:26].min() < 0.1
    assert depth[28:40].max() > 0.35


@pytest.mark.parametrize(
    "effect",
    [
        ("snow", "--sites", "out.csv"),
        ("rain", "--duration", "5min", "--spacing", "25cm", "--sites", "out.csv"),
        ("glaze", "--duration", "1h", "--spacing", "25cm", "--sites", "out.csv"),
        ("icicles", "--duration", "3h", "--spacing", "10cm", "--added-only", "-o", "out.ply"),
        ("age", "--tons", "5000", "--spacing", "25cm", "--texture-size", "64", "--sites", "out.csv"),
    ],
    ids=lambda effect: effect[0],
)
def test_later_effects_go_by_the_field(sastrugi, hut, effect):
    if effect[0] == "icicles":
        hut = ("builtin:eave",)
    sastrugi("wind", *hut, *COARSE, "--wind", "9", "-o", "blown.sastrugi")
    sastrugi("convert", *hut, "-o", "still.sastrugi")
    results = []
    for source in (("blown.sastrugi",), ("blown.sastrugi", "--wind", "9"), ("still.sastrugi", "--wind", "9")):
        sastrugi(effect[0], *source, *effect[1:], "--quality", "draft")
        results.append([path.read_bytes() for path in sorted(Path().glob("out.*"))])
    assert results[0] == results[1]
    assert results[1] != results[2]


def test_snow_and_drifted_sand_do_not_mix(sastrugi, hut):
    sastrugi("drift", *hut, *COARSE, "--matter", "sand", "--wind", "9", "--duration", "1h", "-o", "sand.sastrugi")
    for effect in ("snow", "season"):
        assert "drifted sand" in sastrugi(effect, "sand.sastrugi", "-o", "out.glb", code=2).stderr


def test_no_snow_drifts_in_a_thaw(sastrugi, hut):
    rows = [f"2024-04-10T{hour:02}:00,12,18,270" for hour in range(6)]
    Path("station.csv").write_text("\n".join(["time,temperature,wind speed,wind direction", *rows]), encoding="ascii")
    report = report_of(sastrugi, "drift", *hut, *COARSE, "--weather", "station.csv", "-o", "out.glb")
    assert report["stages"][0]["metrics"]["spells"] == 0


def test_rough_land_shelters_the_snow(sastrugi, hut):
    blow = ("drift", *hut, *COARSE, "--wind", "13", "--duration", "2h", "--sites", "sites.csv", "--roughness")
    smooth, rough = (report_of(sastrugi, *blow, length)["stages"][0]["metrics"] for length in ("1mm", "10cm"))
    assert 0 < rough["blown_in_kg"] < 0.7 * smooth["blown_in_kg"]


def test_a_mast_does_not_coarsen_the_air_round_the_hut(sastrugi, hut):
    trimesh.creation.box(bounds=[(150, 0, 150), (160, 3000, 160)]).export("mast.obj")
    cells = [
        report_of(sastrugi, "wind", *more, *hut, "--quality", "draft", "-o", "out.glb")["stages"][0]["metrics"]
        for more in ((), ("mast.obj",))
    ]
    assert cells[1]["air_cell_m"] < 1.35 * cells[0]["air_cell_m"]


def test_drifts_get_ground_for_their_tails_or_a_warning(sastrugi, hut):
    stages = "[{effect: snow}, {effect: drift, wind: 12, duration: 1h, wind-cell: 50cm, outputs: out.glb}]"
    recipe = f"{{inputs: {hut[0]}, units: cm, ground: true, quality: draft, stages: {stages}}}"
    Path("recipe.yaml").write_text(recipe, encoding="ascii")
    assert not report_of(sastrugi, "run", "recipe.yaml")["warnings"]
    sastrugi.snow(hut[0], "--units", "cm", "--ground", "-o", "snow.sastrugi")
    error = sastrugi("drift", "snow.sastrugi", *COARSE, "--wind", "12", "--duration", "1h", "-o", "out.glb").stderr
    assert "--ground-size" in error
