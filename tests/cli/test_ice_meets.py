"""Bodies of ice meet the other effects, through state files and recipes, and the ledger follows every hand-over."""

import json
import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import trimesh
from conftest import Command
from readers import validator_errors
from test_winter import interrupt

SIDE, TOP = 0.2, 0.5  # of a block that floats over its table, so that only the ice can catch what lands there
BLOCK = ("table.obj", "--fill", "block.obj", "--spacing", "2cm")
LAYERS = {
    "snow": ("--depth", "4cm", "--spacing", "2cm"),
    "glaze": ("--spacing", "2cm", "--duration", "2h", "--temperature", "-15C"),
    "frost": ("--resolution", "128", "--duration", "3h", "--crystals", "0"),
}


@pytest.fixture(autouse=True)
def models(sastrugi: Command) -> None:
    trimesh.creation.box((0.6, 0.02, 0.6)).apply_translation((0, -0.01, 0)).export(sastrugi.folder / "table.obj")
    block = trimesh.creation.box((SIDE, SIDE, SIDE))
    block.copy().apply_translation((0, TOP - SIDE / 2, 0)).export(sastrugi.folder / "block.obj")
    block.apply_translation((0, SIDE / 2, 0)).export(sastrugi.folder / "standing.obj")


def run(sastrugi: Command, *arguments: str) -> dict[str, Any]:
    """Returns the metrics by effect, with the ledger's water, once the ledger is seen to close."""
    sastrugi(*arguments, "--quality", "draft", "--report", "report.json")
    report = json.loads(Path("report.json").read_text(encoding="utf-8"))
    for account in (report["ledger"]["water"], report["ledger"]["energy"]):
        gained, lost, stored = (next(v for k, v in account.items() if k.startswith(s)) for s in ("in", "out", "stored"))
        assert gained - lost == pytest.approx(stored, abs=1e-6 * max(abs(gained), abs(lost)))
    return {stage["effect"]: stage["metrics"] for stage in report["stages"]} | report["ledger"]["water"]


def sites() -> Any:
    return np.genfromtxt("sites.csv", delimiter=",", names=True)


@pytest.mark.parametrize(("effect", "column"), [("glaze", "ice"), ("frost", "frost")])
def test_what_lands_on_ice_melts_with_it(sastrugi: Command, effect: str, column: str) -> None:
    bare = run(sastrugi, "melt", *BLOCK, "--duration", "0", "-o", "ice.sastrugi")["melt"]["ice_kg"]
    assert bare == pytest.approx(917 * SIDE**3, rel=0.02)
    run(sastrugi, effect, "ice.sastrugi", *LAYERS[effect], "-o", "laid.sastrugi", "--sites", "sites.csv")
    top = sites()[sites()["y"] > TOP - 0.01]
    assert top["area"][top[column] > 0].sum() == pytest.approx(SIDE**2, rel=0.35)
    result = run(sastrugi, "melt", "laid.sastrugi", "--duration", "0", "-o", "taken.sastrugi", "--sites", "sites.csv")
    assert result["melt"]["ice_kg"] > bare + 1e-3
    if effect != "frost":  # a world with surfels lists those instead
        assert not sites()[column][sites()["y"] > TOP - SIDE].any()


def part_of(model: str, name: str) -> trimesh.Trimesh:
    return trimesh.load(model, split_objects=True, group_material=False).geometry[name]


def cap_volume(model: str) -> float:
    snow = part_of(model, "sastrugi_snow")
    return trimesh.Trimesh(snow.vertices, snow.faces[snow.triangles_center[:, 1] > 0.6 * SIDE]).volume


def test_a_cap_of_snow_stays_shields_the_ice_and_falls_where_that_goes(sastrugi: Command) -> None:
    run(
        sastrugi,
        "melt",
        "table.obj",
        "--fill",
        "standing.obj",
        "--spacing",
        "2cm",
        "--duration",
        "0",
        "-o",
        "ice.sastrugi",
    )
    run(sastrugi, "snow", "ice.sastrugi", *LAYERS["snow"], "--density=450", "-o", "laid.sastrugi", "-o", "laid.obj")
    mild = ("--temperature", "2C", "--convection", "20", "--surroundings", "indoors")
    run(sastrugi, "melt", "laid.sastrugi", *mild, "--duration", "1min", "-o", "soon.obj")
    assert cap_volume("soon.obj") == pytest.approx(cap_volume("laid.obj"), rel=0.15)
    for state in ("ice", "laid"):
        run(sastrugi, "melt", f"{state}.sastrugi", *mild, "--duration", "5h", "-o", f"{state}-late.obj")
    bare, capped = (part_of(f"{state}-late.obj", "sastrugi_ice").bounds[1][1] for state in ("ice", "laid"))
    assert bare < SIDE - 0.003 < capped
    run(
        sastrugi,
        "melt",
        "laid.sastrugi",
        *mild,
        "--duration",
        "5h",
        "--heater=0.1,0.35,0",
        "--heater-power=40W",
        "-o",
        "cut.obj",
    )
    assert part_of("cut.obj", "sastrugi_snow").bounds[1][1] > SIDE
    assert cap_volume("cut.obj") < 0.9 * cap_volume("laid-late.obj")


@pytest.mark.parametrize(
    ("first", "effect", "metric"),
    [
        (("snow", *LAYERS["snow"]), "season", "snow_kg"),
        (("icicles", "--spacing", "2cm", "--duration", "3h"), "icicles", "icicles_kg"),
        (("frost", *LAYERS["frost"]), "frost", "frost_kg"),
    ],
)
def test_melt_thaws_what_lies_and_keeps_the_objects(
    sastrugi: Command, first: tuple[str, ...], effect: str, metric: str
) -> None:
    run(sastrugi, first[0], "table.obj", "block.obj", *first[1:], "-o", "laid.sastrugi")
    before = run(sastrugi, "melt", "laid.sastrugi", "--duration", "0", "-o", "none.csv")[effect][metric]
    result = run(sastrugi, "melt", "laid.sastrugi", "--duration", "2h", "-o", "out.csv")
    assert result[effect][metric] < 0.5 * before
    assert "ice_kg" not in result["melt"]
    assert np.genfromtxt("out.csv", delimiter=",", names=True)["water_kg"].max() > 0
    told = sastrugi("melt", "laid.sastrugi", "--heater", "1,1,1", "-o", "no.csv", code=2).stderr
    assert "--heater acts on bodies of ice" in told


def test_meltwater_runs_off_the_edge_and_the_rest_freezes_in_a_later_stage(sastrugi: Command) -> None:
    block = ("table.obj", "--fill", "standing.obj", "--spacing", "2cm")
    melted = run(sastrugi, "melt", *block, "--duration", "8h", "-o", "wet.sastrugi")
    puddle = melted["melt"]["puddle_water_kg"]
    assert 0.1 < puddle < 0.6**2 * 4
    assert melted["out_kg"] == pytest.approx(melted["melt"]["melted_kg"] - puddle, rel=0.05)
    cold = ("--supply", "0", "--temperature", "-30C", "--duration", "1h")
    assert run(sastrugi, "icicles", "wet.sastrugi", *cold, "-o", "cold.csv")["icicles"]["bonded_ice_kg"] > 0.05 * puddle


def test_a_recipe_resumes_on_changed_ice_and_shows_it_once(sastrugi: Command) -> None:
    stages = [
        {"effect": "melt", "only": "standing*", "spacing": "2.5cm", "duration": "0"},
        {"effect": "snow", "depth": "2cm", "spacing": "2cm"},
        {"effect": "melt", "duration": "10min"},
    ]
    Path("r.yaml").write_text(json.dumps({"inputs": ["table.obj", "standing.obj"], "stages": stages}), encoding="utf-8")
    arguments = ["run", "r.yaml", "--set", "quality=draft", "-o", "out.sastrugi"]
    sastrugi(*arguments)
    unbroken = Path("out.sastrugi").read_bytes()
    Path("out.sastrugi").unlink()
    interrupt(sastrugi, arguments, 0.8, signal.SIGINT)
    assert "resuming" in sastrugi(*arguments, "--resume", "--threads", "1").stderr
    assert Path("out.sastrugi").read_bytes() == unbroken
    run(sastrugi, "snow", "out.sastrugi", "--depth", "1cm", "-o", "out.obj", "-o", "out.glb")  # on new sites
    names = [line[2:] for line in Path("out.obj").read_text(encoding="utf-8").splitlines() if line.startswith("o ")]
    assert names.count("sastrugi_ice") == 1
    assert not any(name.startswith("standing") for name in names)
    assert validator_errors("out.glb") == [set()]


def test_a_wet_object_that_becomes_ice_leaves_no_copy(sastrugi, slab):
    draft = ("--quality", "draft", "--spacing", "20cm", "--duration", "10min")
    sastrugi("rain", slab, "--ground", *draft, "-o", "wet.sastrugi")
    assert "--only" in sastrugi("freeze", "wet.sastrugi", *draft, "-o", "ice.obj", code=2).stderr
    sastrugi("melt", "wet.sastrugi", *draft, "--only", "slab", "--texture-size", "64", "-o", "ice.obj")
    objects = [line for line in (sastrugi.folder / "ice.obj").read_text().splitlines() if line.startswith("o ")]
    assert "o sastrugi_ice" in objects
    assert [line for line in objects if "slab" in line] == []
