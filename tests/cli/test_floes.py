"""Floes through the command: the load's table, models, routes, states and errors."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from readers import validator_errors

SMALL = ("floes", "builtin:ship", "--quality", "draft", "--extent", "70m", "--spacing", "1.5m", "--fps", "5")


def table(name):
    return np.genfromtxt(name, delimiter=",", names=True)


def test_a_row_of_the_loads_covers_all_the_steps_of_its_frame(sastrugi):
    for frames in (2, 10):
        sastrugi(*SMALL, "--duration", "2s", "--frames", str(frames), "-o", f"{frames}.csv")
    coarse, fine = table("2.csv")[1:], table("10.csv")[1:].reshape(2, 5)
    assert fine["ice_peak_load"].max() > 0
    assert coarse["ice_peak_load"] == pytest.approx(fine["ice_peak_load"].max(axis=1), rel=1e-4)
    assert coarse["ice_resistance"] == pytest.approx(fine["ice_resistance"].mean(axis=1), rel=1e-4, abs=1)


def test_the_table_of_loads_adds_up_to_the_report(sastrugi):
    outputs = ("-o", "load.csv", "-o", "pack.glb", "--particles", "floes.csv", "--report", "report.json")
    sastrugi(*SMALL, "--duration", "5s", "--wind", "0", *outputs)
    load, metrics = table("load.csv")[1:], json.loads(Path("report.json").read_text("utf-8"))["stages"][0]["metrics"]
    assert load["ice_resistance"].mean() == pytest.approx(metrics["mean_resistance_n"], rel=0.02)
    assert load["ice_force_east"] == pytest.approx(-load["ice_resistance"], rel=1e-3, abs=1)
    assert load["ice_force_up"].mean() > 0  # the raked bow rides on the ice
    assert load["ice_peak_load"].max() == pytest.approx(metrics["greatest_load_n"], rel=1e-4)
    assert table("floes.csv")["mass"].sum() == pytest.approx(load["ice_kg"][-1], rel=1e-4)
    assert validator_errors("pack.glb") == [set()]


def test_a_route_steers_the_ship_and_a_state_sails_on(sastrugi):
    Path("north.csv").write_text("time,x,y,z\n0,0,-3,0\n4,0,-3,-10\n", "utf-8")
    sastrugi(*SMALL, "--path", "north.csv", "--facing", "E", "--duration", "3s", "-o", "a.csv", "-o", "a.sastrugi")
    assert table("a.csv")["ice_force_north"].mean() < 0
    sastrugi("floes", "a.sastrugi", "--duration", "1s", "--speed", "0", "--quality", "draft", "-o", "b.csv")
    assert table("b.csv")["ice_kg"] == pytest.approx(table("a.csv")["ice_kg"][-1], rel=1e-6)
    assert "stay as they are" in sastrugi("floes", "a.sastrugi", "--size", "3m", "-o", "c.csv", code=2).stderr


def test_the_ship_turns_to_its_heading_and_is_in_the_picture(sastrugi):
    picture = ("--image-size", "96x64", "--samples", "1", "-o", "ship.png")
    sastrugi(*SMALL, "--heading", "N", "--duration", "1s", "-o", "ship.obj", *picture)
    parts = trimesh.load_scene("ship.obj", split_objects=True, group_material=False).geometry
    hull = trimesh.util.concatenate([mesh for name, mesh in parts.items() if "ship" in name])
    assert hull.extents[2] > 3 * hull.extents[0]
    red, green = np.asarray(Image.open("ship.png").convert("RGB")).astype(int).transpose(2, 0, 1)[:2]
    assert (red > green + 60).sum() > 20


def test_a_current_loads_what_stands_still(sastrugi):
    sastrugi(*SMALL, "--speed", "0", "--current", "1m/s", "--current-from", "N", "--duration", "5s", "-o", "load.csv")
    assert table("load.csv")["ice_force_north"].mean() < -1e4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--size", "1m", "--thickness", "2m"), "capsize"),
        (("--size", "2cm"), "do not fit"),
        (("--speed", "0", "--heading", "N"), "nothing sails"),
    ],
)
def test_bad_input_is_named(sastrugi, options, message):
    assert message in sastrugi(*SMALL, *options, "-o", "out.glb", code=2).stderr
