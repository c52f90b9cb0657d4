"""Effects that share time: one ledger, time series, time-lapses, and resuming."""

import csv
import json
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh
from conftest import ROOT
from PIL import Image

THAW = """inputs: shed.obj
up: z
ground-size: 4m
quality: draft
spacing: 8cm
stages:
  - {effect: snow, depth: 12cm, density: 200}
  - effects: [{effect: season, warm: shed}, rain, icicles]
    duration: 30h
    temperature: 0C
    temperature-swing: 10
  - effects: [season, rain, icicles]
    duration: 12h
    temperature: -6C
texture-size: 64
"""
PICTURE = ["--set", "image-size=48x32", "--set", "samples=1"]


@pytest.fixture
def thaw(sastrugi):
    """A recipe for a shed with a roof that slopes to the south."""
    walls = trimesh.creation.box((1.4, 1.4, 1.4)).apply_translation((0, 0, 0.7))
    tilt = trimesh.transformations.rotation_matrix(0.3, (1, 0, 0))
    roof = trimesh.creation.box((2, 2, 0.06), tilt).apply_translation((0, 0, 1.65))
    Path("shed.obj").write_text("o shed\n" + trimesh.exchange.obj.export_obj(walls + roof))
    Path("thaw.yaml").write_text(THAW)
    return "thaw.yaml"


def rows_of(name):
    with open(name, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def totals(sastrugi, recipe, step):
    sastrugi("run", recipe, "--set", f"time-step={step}", "-o", "t.csv", "--report", "report.json")
    ledger = json.loads(Path("report.json").read_text())["ledger"]
    for account in ledger.values():
        entered, left, stored = account.values()
        assert stored == pytest.approx(entered - left, abs=1e-6 * (abs(entered) + abs(left)))
    rows = rows_of("t.csv")
    means = {
        name: np.mean([float(row[name]) for row in rows])
        for name in ("snow_depth", "swe", "water_kg", "ice_kg", "icicles_kg")
    }
    assert means["icicles_kg"] > 0
    return {**ledger["water"], "stored_j": ledger["energy"]["stored_j"], **means}


def check_halving(sastrugi, recipe):
    """Water and ice off the snow are a few percent of all, and wait a step at each drip, so they move more."""
    usual, halved = totals(sastrugi, recipe, "30min"), totals(sastrugi, recipe, "15min")
    print({name: f"{100 * (halved[name] / usual[name] - 1):+.2f}%" for name in usual})
    assert usual != halved
    for name, value in usual.items():
        assert halved[name] == pytest.approx(value, rel=0.1 if name in ("water_kg", "ice_kg", "icicles_kg") else 0.02)


def test_a_thaw_feeds_icicles_and_its_totals_hold_at_half_the_step(sastrugi, thaw):
    check_halving(sastrugi, thaw)


@pytest.mark.long
def test_the_example_holds_at_half_the_step(sastrugi):
    Path("winter.yaml").write_text(re.sub(r"outputs:.*", "", (ROOT / "examples/winter.yaml").read_text()))
    check_halving(sastrugi, "winter.yaml")


def test_a_time_series_has_a_row_for_each_of_the_weathers(sastrugi):
    lines = [f"2024-01-10T{hour:02}:00,-5,{2 * (hour > 3)}" for hour in range(0, 12, 2)]
    Path("w.csv").write_text("\n".join(["time,temperature (C),precipitation (mm)", *lines]))
    sastrugi("season", "builtin:flat", "--weather", "w.csv", "--quality", "draft", "-o", "depth.csv")
    rows = rows_of("depth.csv")
    assert [row["time"] for row in rows] == [line.split(",")[0] + ":00" for line in lines]
    assert [float(row["swe"]) for row in rows] == pytest.approx([0, 0, 2, 4, 6, 8], abs=0.3)
    sastrugi("season", "builtin:flat", "--duration", "6h", "--frames", "3", "--quality", "draft", "-o", "depth.csv")
    assert [row["time"] for row in rows_of("depth.csv")] == ["0", "7200", "14400", "21600"]


def test_a_time_lapse_spans_the_stages_and_leaves_the_result_alone(sastrugi, thaw):
    sastrugi("run", thaw, "-o", "plain.sastrugi")
    films = ["-o", "f####.png", "-o", "film.gif", "-o", "m####.ply", "--set", "frames=2"]
    sastrugi("run", thaw, "-o", "filmed.sastrugi", *films, *PICTURE)
    assert Path("plain.sastrugi").read_bytes() == Path("filmed.sastrugi").read_bytes()
    frames = [np.asarray(Image.open(path), float) for path in sorted(Path().glob("f0*.png"))]
    assert len(frames) == Image.open("film.gif").n_frames == len(list(Path().glob("m0*.ply"))) == 5
    assert 0.05 < np.abs(frames[0] - frames[-1]).mean() < 40
    assert not [path for path in Path().iterdir() if path.is_dir()]


def interrupt(sastrugi, arguments, fraction, how):
    """Stops a run once it has come that far."""
    with sastrugi.start(*arguments, "--checkpoint-every", "0", "--progress", "json") as process:
        for line in process.stderr:
            if json.loads(line).get("fraction", 0) > fraction:
                process.send_signal(how)
                break
        process.communicate()
    assert process.returncode == (130 if how == signal.SIGINT else -how)


@pytest.mark.parametrize(("fraction", "how"), [(0.45, signal.SIGKILL), (0.72, signal.SIGINT)])
def test_a_resumed_recipe_gives_the_bytes_of_an_unbroken_one(sastrugi, thaw, fraction, how):
    names = ["out.glb", "out.sastrugi", "out.csv", "out.gif"]
    arguments = ["run", thaw, *PICTURE, "--set", "frames=2", *(word for name in names for word in ("-o", name))]
    sastrugi(*arguments)
    unbroken = [Path(name).read_bytes() for name in names]
    subprocess.run(["rm", *names], check=True)
    interrupt(sastrugi, arguments, fraction, how)
    assert not Path("out.glb").exists()
    assert "resuming stage" in sastrugi(*arguments, "--resume", "--threads", "1").stderr
    assert [Path(name).read_bytes() for name in names] == unbroken
    assert not Path("out.glb.checkpoint").exists()


def test_resuming_notices_what_has_changed_and_keeps_the_checkpoint(sastrugi, thaw):
    arguments = ["run", thaw, "-o", "out.csv"]
    interrupt(sastrugi, arguments, 0.45, signal.SIGINT)
    kept = Path("out.csv.checkpoint/progress").read_bytes()
    assert "--wind has changed" in sastrugi(*arguments, "--resume", "--set", "wind=3", code=2).stderr
    with open("shed.obj", "a", encoding="utf-8") as file:
        file.write("# edited\n")
    assert "shed.obj has changed" in sastrugi(*arguments, "--resume", code=2).stderr
    assert Path("out.csv.checkpoint/progress").read_bytes() == kept
    assert "starting afresh" in sastrugi(*arguments).stderr
    assert not Path("out.csv.checkpoint").exists()


def test_sites_have_a_column_for_each_channel_in_use(sastrugi, thaw):
    sastrugi("run", thaw, "--set", "sites=s.csv", "-o", "t.csv")
    sites, last = rows_of("s.csv"), rows_of("t.csv")[-1]
    assert {"snow_depth", "water", "ice", "dirt", "wetness"} < sites[0].keys()
    assert "rust" not in sites[0]
    ice = sum(float(site["ice"]) * float(site["area"]) for site in sites)
    assert ice == pytest.approx(float(last["ice_kg"]) + float(last["icicles_kg"]), rel=1e-3)


@pytest.fixture
def sheds(sastrugi):
    """Two roofs, `west` and `east`, and a mask that is white over the first."""
    tilt = trimesh.transformations.rotation_matrix(0.3, (1, 0, 0))
    roofs = {
        name: trimesh.creation.box((1.5, 0.06, 1.5), tilt).apply_translation((x, 2, 0))
        for name, x in (("west", -1.5), ("east", 1.5))
    }
    trimesh.Scene(roofs).export("sheds.glb")
    Image.fromarray(np.repeat([[255, 0]], 8, axis=1).astype(np.uint8)).save("west.png")
    return "sheds.glb"


def held_by_side(sastrugi, *arguments):
    sastrugi(*arguments, "--quality", "draft", "--spacing", "5cm", "--sites", "s.csv")
    held = [
        (float(site["x"]), (float(site["water"]) + float(site["ice"])) * float(site["area"]))
        for site in rows_of("s.csv")
    ]
    return [sum(mass for x, mass in held if side * x > 0) for side in (-1, 1)]


@pytest.mark.parametrize("effect", ["rain", "icicles", "glaze"])
def test_masks_and_selections_hold_in_a_later_stage_too(sastrugi, sheds, effect):
    west, east = held_by_side(sastrugi, effect, sheds, "--mask", "west.png", "-o", "first.sastrugi")
    assert west > 0.1
    assert east == 0
    later = held_by_side(sastrugi, effect, "first.sastrugi", "--only", "east*")
    assert later[0] == pytest.approx(west, rel=0.1)
    assert later[1] > 0.5 * west


def test_icicles_supply_themselves_whatever_came_before(sastrugi, sheds):
    coarse = ["--quality", "draft", "--spacing", "5cm"]
    sastrugi("season", sheds, "--temperature", "15", "--duration", "4d", *coarse, "-o", "melted.sastrugi")
    assert held_by_side(sastrugi, "icicles", "melted.sastrugi") == pytest.approx(
        held_by_side(sastrugi, "icicles", sheds, "-o", "icy.sastrugi"), rel=0.2
    )
    assert "icicles melt only" in sastrugi("rain", "icy.sastrugi", *coarse, "-o", "t.csv").stderr
