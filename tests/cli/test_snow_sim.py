"""Moving snow through the command: scoops, presets, covers, going on, and refusals."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from readers import load_mesh, validator_errors, volumes_of_pieces
from vessels import balanced, box, metrics, open_box, particles

METHODS = ["mpm", "sph", "dem", "flip"]


def run(sastrugi, arguments, *more):
    return balanced(sastrugi, "water", "snow-sim", *more, *arguments.split(), "--quality", "draft")


@pytest.mark.parametrize("method", METHODS)
def test_a_scoop_without_thickness_carries_its_load_uncrushed(sastrugi, method):
    Path("route.csv").write_text("time,x,y,z\n0,0,0,0\n0.1,0.03,0.03,0\n0.2,0.1,0.09,0.02\n0.3,0.15,0.11,0.02\n")
    scoop, load = open_box("scoop.obj", (0.12, 0.14, 0.12)), box("load.obj", (0.12, 0.08, 0.12), (0, 0.04, 0))
    arguments = f"--fill {load} --method {method} --path route.csv --keep-heading --spacing 1cm --duration 0.45s"
    report = run(sastrugi, f"{arguments} --particles p.csv", scoop)
    points = particles("p.csv")
    assert len(set(points["id"])) == 12 * 12 * 8
    assert max(np.abs(points["x"] - 0.15).max(), np.abs(points["z"] - 0.02).max()) < 0.06
    assert points["y"].min() > 0.11
    assert points["y"].mean() - 0.11 == pytest.approx(0.04, rel=0.1)
    assert metrics(report)["snow_volume_m3"] == pytest.approx(0.12 * 0.12 * 0.08, rel=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_dropped_powder_spreads_flat_and_ice_stays_in_big_pieces(sastrugi, method):
    block, heights = box("block.obj", (0.2, 0.2, 0.2), (0, 0.11, 0)), {}
    for preset in ("powder", "icy"):
        arguments = f"--fill {block} --velocity 0,-3,0 --preset {preset} --method {method} --spacing 16mm"
        run(sastrugi, f"{arguments} --duration 0.3s --particles p.csv --added-only -o snow.obj", "builtin:flat")
        heights[preset] = particles("p.csv")["y"].mean()
    pieces = volumes_of_pieces(load_mesh("snow.obj"))
    assert heights["powder"] < 0.04 < 0.07 < heights["icy"]
    assert sum(pieces[-4:]) > 0.75 * 0.2**3


def drag_a_box(sastrugi, arguments):
    Path("route.csv").write_text("time,x,y,z\n0,0,0.02,0\n0.3,0,0.02,0.4\n")
    sledge = box("sledge.obj", (0.2, 0.2, 0.2), (0, 0.1, 0))
    return run(sastrugi, f"--ground-size 6m --path route.csv --depth 10cm --spacing 2cm {arguments}", sledge)


@pytest.mark.long
def test_the_cover_and_its_particles_meet_without_a_step(sastrugi):
    report = drag_a_box(sastrugi, "--duration 0.6s --added-only -o snow.obj -o snow.glb")
    assert 0 < metrics(report)["snow_kg"] < 0.1 * report["ledger"]["water"]["stored_kg"]
    assert validator_errors("snow.glb") == [set()]
    parts = trimesh.load("snow.obj", split_objects=True, group_material=False, process=False).geometry
    cover, lumps = (parts[name] for name in ("sastrugi_snow", "sastrugi_snow_lumps"))
    for mesh in (cover, lumps):
        mesh.merge_vertices(merge_tex=True, merge_norm=True, digits_vertex=7)
        assert mesh.is_watertight
    across = np.arange(0.3, 1, 0.01)
    starts = np.stack([across, np.full_like(across, 1), np.full_like(across, 0.1)], axis=1)
    tops = np.zeros((2, len(across)))
    for top, mesh in zip(tops, (cover, lumps), strict=True):
        corners = mesh.triangles[:, :, ::2]
        for k, start in enumerate(starts):
            a, b = (np.roll(corners, shift, 1) - start[::2] for shift in (1, 2))
            weights = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
            under = np.all(weights > 0, axis=1) | np.all(weights < 0, axis=1)
            top[k] = ((weights * mesh.triangles[:, :, 1]).sum(1)[under] / weights.sum(1)[under]).max(initial=0)
    assert tops[0, 0] < 0.01 < tops[1, 0]
    assert tops[1, -1] == 0 < tops[0, -1]
    assert np.abs(np.diff(tops.max(axis=0))).max() < 0.001


def test_a_later_season_takes_the_moved_snow_back(sastrugi):
    before = drag_a_box(sastrugi, "--duration 0.3s -o moved.sastrugi")["ledger"]["water"]["stored_kg"]
    arguments = "season moved.sastrugi --duration 1h --quality draft"
    after = balanced(sastrugi, "water", *arguments.split(), "-o", "later.sastrugi")
    assert after["ledger"]["water"]["stored_kg"] == pytest.approx(before, rel=0.01)
    assert "no particles" in sastrugi("convert", "later.sastrugi", "--particles", "p.csv", code=2).stderr


@pytest.mark.parametrize(("hold", "slides"), [("--basal-strength 0", True), ("--basal-strength 300Pa", False)])
def test_a_roof_slides_when_its_hold_is_too_weak(sastrugi, hold, slides):
    report = run(sastrugi, f"builtin:roof {hold} --spacing 4cm --duration 0.5s --particles p.csv")
    assert (metrics(report)["particles"] > 0) == slides
    if slides:
        points, tilt = particles("p.csv"), np.arctan(0.62)
        speed = np.median(np.hypot(points["vy"], points["vz"]))
        assert speed == pytest.approx(0.5 * 9.81 * (np.sin(tilt) - 0.42 * np.cos(tilt)), rel=0.2)


@pytest.mark.long
def test_a_slab_slides_on_its_weak_layer_and_leaves_the_base(sastrugi):
    layer = "--model cam-clay --weak-layer 0.35 --friction 0.3 --wall-friction 1"
    slab = "--depth 30cm --compressive-strength 12kPa --tensile-strength 4kPa"
    run(sastrugi, f"builtin:roof {layer} {slab} --spacing 25mm --duration 0.5s --particles p.csv")
    points = particles("p.csv")
    points = points[points["y"] > 1]
    speeds, heights = np.hypot(points["vy"], points["vz"]), points["y"] + 0.62 * points["z"] - 1.54
    lower, upper = np.median(speeds[(heights > 0.14) & (heights < 0.2)]), np.median(speeds[heights > 0.2])
    assert lower > 0.1
    assert upper == pytest.approx(lower, rel=0.1)
    assert np.median(speeds[heights < 0.025]) < 0.03


def test_snow_on_a_hot_floor_goes_on_melting_at_rest(sastrugi):
    block = box("block.obj", (0.1, 0.1, 0.1), (0, 0.05, 0))
    hot = f"builtin:flat --fill {block} --method sph --wall-temperature 200 --heat-speed 1000 --spacing 14mm"
    early, late = (metrics(run(sastrugi, f"{hot} --duration {time}"))["melted_kg"] for time in ("0.3s", "0.9s"))
    assert late > 2 * early > 0


def test_a_pile_without_a_cover_becomes_one_for_tracks(sastrugi):
    pile = run(sastrugi, "builtin:flat --pour 0,0.3,0 --amount 4l --preset powder --spacing 2cm -o a.sastrugi")
    later = balanced(sastrugi, "water", "tracks", "a.sastrugi", "--duration", "0.1s", "--sites", "sites.csv")
    sites = particles("sites.csv")
    assert later["ledger"]["water"]["stored_kg"] == pytest.approx(metrics(pile)["snow_kg"])
    assert np.average(np.hypot(sites["x"], sites["z"]), weights=sites["snow_depth"] * sites["area"]) < 0.5


def test_a_ball_grows_as_it_rolls(sastrugi):
    run(sastrugi, "builtin:hill --spacing 16mm --duration 0.02s --fps 50 --particles start.csv")
    run(sastrugi, "builtin:hill --spacing 16mm --duration 0.6s --particles end.csv")
    moving = [p["mass"][np.hypot(p["vx"], p["vy"]) > 0.5].sum() for p in map(particles, ("start.csv", "end.csv"))]
    assert moving[1] > 1.1 * moving[0]


def test_a_stream_pours_its_amount_and_another_method_goes_on(sastrugi):
    poured = run(sastrugi, "builtin:flat --pour 0,0.5,0 --amount 4l --spacing 15mm --duration 0.5s -o a.sastrugi")
    assert metrics(poured)["snow_kg"] == pytest.approx(1.6, rel=0.01)
    later = run(sastrugi, "a.sastrugi --method dem --duration 0.3s --particles p.csv")
    assert metrics(later)["particles"] == metrics(poured)["particles"]
    assert 0 < particles("p.csv")["y"].min() < particles("p.csv")["y"].max() < 0.4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method flip --integrator implicit", "does not apply to --method flip"),
        ("--weak-layer 0.3", "needs --model cam-clay"),
        ("--spin 0,1,0", "nothing is filled"),
        ("--cover-density 100", "no cover is laid"),
        ("--fill builtin:wall-fill --collide 3", "only one object"),
        ("--amount 1m3 --spacing 0.1mm", "do not fit"),
    ],
)
def test_refusals(sastrugi, arguments, message):
    assert message in sastrugi("snow-sim", "builtin:flat", *arguments.split(), "-o", "out.glb", code=2).stderr
    assert not sastrugi.files()


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        ("--method flip --stiffness 1MPa", ["--stiffness"]),
        ("--preset powder --friction 0.3", ["--friction"]),
        ("--friction 0.3 --model cam-clay", []),
        ("--method flip --preset powder", []),
        ("--preset powder", []),
    ],
)
def test_a_trait_that_the_method_ignores_gets_a_warning(sastrugi, arguments, idle):
    report = run(sastrugi, f"{arguments} --spacing 3cm --duration 0.02s --particles p.csv", "builtin:wall")
    assert [warning.split()[0] for warning in report["warnings"] if "no effect" in warning] == idle
