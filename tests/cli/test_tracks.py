"""Tracks through the command: prints, rims, maps, snow on what moves, and the walking man."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from readers import load_mesh, validator_errors
from vessels import balanced, box, metrics, particles


def run(sastrugi, arguments, account="water"):
    return balanced(sastrugi, account, *arguments.split(), "--quality", "draft")


def stamp(sastrugi, arguments, account="water"):
    """A block 20 cm wide comes down to 4 cm over the ground, a metre to the east and half a metre to the north."""
    Path("route.csv").write_text("time,x,y,z\n0,1,0.2,-0.5\n0.2,1,0.04,-0.5\n0.4,1,0.3,-0.5\n")
    block = box("block.obj", (0.2, 0.2, 0.2), (0, 0.1, 0))
    options = "--ground --path route.csv --depth 10cm --spacing 1cm --duration 0.8s --cling 0 --maps maps"
    report = run(sastrugi, f"tracks {block} {options} {arguments}", account)
    place = json.loads(Path("maps/tracks.json").read_text(encoding="utf-8"))
    grey = np.asarray(Image.open("maps/tracks.displacement.png"), dtype=float)
    return report, place, (grey - 32768) / 32767 * place["white_m"]


@pytest.mark.parametrize("compression", [0.2, 0.8])
def test_a_print_has_the_depth_of_its_stamp_and_the_rim_what_was_not_packed(sastrugi, compression):
    _, place, change = stamp(
        sastrugi, f"--preset mud --compression {compression} --wall-slope 89 --repose 85", "mineral"
    )
    rows, columns = np.nonzero(change < -0.03)
    assert change.min() == pytest.approx(-0.06, abs=0.001)
    assert len(rows) == pytest.approx(400, rel=0.12)
    assert change[change > 0].sum() / -change[change < 0].sum() == pytest.approx(1 - compression, rel=0.15)
    assert place["top_left"][0] + 0.01 * (columns.mean() + 0.5) == pytest.approx(1, abs=0.01)
    assert place["top_left"][2] + 0.01 * (rows.mean() + 0.5) == pytest.approx(-0.5, abs=0.01)
    normals = np.asarray(Image.open("maps/tracks.normal.png"))
    assert normals[rows.min(), int(columns.mean()), 1] < 60  # the north wall faces south
    assert normals[int(rows.mean()), columns.min(), 0] > 195


def test_sand_runs_down_to_its_slope(sastrugi):
    _, _, change = stamp(sastrugi, "--preset sand --roughness 0", "mineral")
    steepest = max(np.abs(np.diff(change, axis=axis)).max() for axis in (0, 1)) / 0.01
    assert 30 < np.degrees(np.arctan(steepest)) < 41


def test_the_mesh_is_closed_and_has_the_print(sastrugi):
    report, _, _ = stamp(sastrugi, "--added-only -o snow.obj -o snow.glb")
    assert validator_errors("snow.glb") == [set()]
    cover = load_mesh("snow.obj")
    assert cover.is_watertight
    x, y, z = cover.vertices.T
    assert np.median(y[(np.hypot(x - 1, z + 0.5) < 0.07) & (y > 0.01)]) == pytest.approx(0.04, abs=0.005)
    assert metrics(report)["columns"] < 5000


@pytest.mark.long
def test_snow_rides_on_an_object_and_more_gathers(sastrugi):
    Path("route.csv").write_text("time,x,y,z\n0,0,0,0\n1,1,0,0\n")
    box("crate.obj", (0.4, 0.3, 0.4), (0, 0.15, 0))
    Path("ride.yaml").write_text(
        "inputs: crate.obj\nground-size: 4m\nstages:\n  - {effect: snow, depth: 5cm, density: 200, quality: draft}\n"
        "  - {effect: tracks, path: route.csv, keep-heading: true, duration: 1s, gather: 2cm, quality: draft}\n"
    )
    report = balanced(
        sastrugi, "water", "run", "ride.yaml", "--set", "added-only=true", "-o", "ride.obj", "-o", "ride.sastrugi"
    )
    assert report["stages"][1]["metrics"]["carried_kg"] == pytest.approx(200 * 0.16 * 0.07, rel=0.15)
    high = [p for p in trimesh.load("ride.obj", force="mesh").vertices if p[1] > 0.32]
    assert np.mean(high, axis=0)[0] == pytest.approx(1, abs=0.03)
    assert np.min(high, axis=0)[0] > 0.7
    run(sastrugi, "snow ride.sastrugi --depth 2cm --sites sites.csv")
    sites = particles("sites.csv")
    top = sites[sites["y"] > 0.25]
    assert np.abs(top["x"] - 1).max() < 0.21
    assert (top["snow_depth"] * top["area"]).sum() == pytest.approx(0.16 * 0.09, rel=0.25)
    run(sastrugi, "snow-sim ride.sastrugi --method flip --duration 0.04s --particles p.csv")
    points = particles("p.csv")
    assert points["mass"][points["y"] > 0.3].sum() == pytest.approx(200 * 0.16 * 0.07, rel=0.2)


def test_what_is_pushed_along_lies_at_its_repose(sastrugi):
    Path("route.csv").write_text("time,x,y,z\n0,0,0,0\n0.5,0,0,1\n")
    sledge = box("sledge.obj", (0.4, 0.4, 0.4), (0, 0.2, 0))
    arguments = f"tracks {sledge} --ground --path route.csv --preset mud --depth 5cm --spacing 1cm --duration 0.5s"
    assert 0.05 < metrics(run(sastrugi, arguments, "mineral"))["highest_rim_m"] < 0.25


def test_the_walking_man_crosses_deep_snow(sastrugi, data):
    Path("route.csv").write_text("time,x,y,z\n0,0,0,0\n2,0,0,1.6\n")
    walk = f"{data('models/walking_man.glb')} --ground --path route.csv --loop --depth 20cm --duration 2s"
    tracked = metrics(run(sastrugi, f"tracks {walk} --spacing 1cm"))
    assert tracked["deepest_print_m"] > 0.16
    assert 0.15 < tracked["trodden_m2"] < 0.6
    simulated = metrics(run(sastrugi, f"snow-sim {walk} --spacing 4cm"))
    assert simulated["lost_kg"] == 0
    assert 0 < simulated["most_awake"] < simulated["particles"] / 2


def test_a_ground_keeps_its_kind_and_spacing(sastrugi):
    stamp(sastrugi, "--preset sand -o sand.sastrugi", "mineral")
    for arguments, message in [
        ("tracks", "give --preset sand again"),
        ("tracks --preset sand --spacing 2cm", "keeps it"),
        ("tracks --preset sand --depth 2cm", "keeps its depth"),
        ("snow-sim", "sand or mud"),
    ]:
        assert message in sastrugi(*arguments.split(), "sand.sastrugi", "-o", "out.glb", code=2).stderr
