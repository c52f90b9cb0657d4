"""Freezing and melting through the command, read back by independent readers."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from conftest import Command
from readers import load_mesh, validator_errors

COARSE = ("--spacing", "8mm", "--quality", "draft")


def metrics() -> dict[str, float]:
    return dict(json.loads(Path("report.json").read_text(encoding="utf-8"))["stages"][0]["metrics"])


def test_frozen_ice_goes_on_to_melt_and_replaces_its_object(sastrugi: Command) -> None:
    sastrugi("freeze", *COARSE, "-o", "cube.sastrugi", "--report", "report.json")
    frozen = metrics()["ice_kg"]
    outputs = ("-o", "cube.glb", "-o", "cube.obj", "-o", "cube.csv", "--report", "report.json")
    sastrugi("melt", "cube.sastrugi", "--quality", "draft", *outputs)
    assert metrics()["ice_kg"] + metrics()["melted_kg"] == pytest.approx(frozen, rel=1e-3)
    assert validator_errors("cube.glb") == [set()]
    names = {line[2:] for line in Path("cube.obj").read_text(encoding="utf-8").splitlines() if line.startswith("o ")}
    assert names == {"table", "sastrugi_ice", "sastrugi_ice_air", "sastrugi_water"}
    header, *_, last = (line.split(",") for line in Path("cube.csv").read_text(encoding="utf-8").splitlines())
    assert float(last[header.index("ice_kg")]) == pytest.approx(metrics()["ice_kg"], rel=0.01)


def test_a_mould_is_filled_and_the_scene_is_kept(sastrugi: Command, slab: str) -> None:
    trimesh.creation.box((0.1, 0.1, 0.1)).apply_translation((0, 0.3, 0)).export("mould.obj")
    sastrugi("freeze", slab, "--fill", "mould.obj", *COARSE, "--dissolved-air", "0", "--added-only", "-o", "ice.ply")
    ice = load_mesh("ice.ply")
    assert ice.volume == pytest.approx(1.09e-3, rel=0.02)
    assert ice.bounds[0] == pytest.approx((-0.05, 0.25, -0.05), abs=0.004)


def test_a_ball_swells_all_round_and_keeps_ribs_that_are_finer_than_its_voxels(sastrugi: Command) -> None:
    ball = trimesh.creation.icosphere(5, 0.05)
    ball.vertices *= 1 + 0.02 * np.sin(ball.vertices[:, :1] * 2 * np.pi / 0.008)
    ball.export("ball.obj")

    def ribs(*run: str) -> float:
        sastrugi(run[0], "ball.obj", *run[1:], *COARSE, "--added-only", "-o", "ice.obj")
        ice = trimesh.load("ice.obj", split_objects=True, group_material=False).geometry["sastrugi_ice"]
        points = trimesh.sample.sample_surface(ice, 30000, seed=1)[0]
        x, radius = points[:, 0], np.linalg.norm(points, axis=1)
        assert run[0] == "melt" or ice.extents[1] == pytest.approx(ice.extents[2], rel=0.04)
        return 2 * np.mean(((radius - radius.mean()) * np.sin(x * 2 * np.pi / 0.008))[abs(x) < 0.02])

    assert 0.0005 < ribs("freeze") < 0.0012
    assert abs(ribs("melt", "--duration", "4h")) < 0.0002


def test_water_runs_down_a_tilted_table_and_pools_under_its_low_edge(sastrugi: Command) -> None:
    tilt = trimesh.transformations.rotation_matrix(np.radians(5), (0, 0, 1), (0, 0.2, 0))
    for name, size, height in (("table", (0.3, 0.01, 0.3), 0.195), ("cube", (0.1, 0.1, 0.1), 0.25)):
        trimesh.creation.box(size).apply_translation((0, height, 0)).apply_transform(tilt).export(f"{name}.obj")
    trimesh.creation.box((0.02, 0.19, 0.02)).apply_translation((0, 0.095, 0)).export("leg.obj")
    sastrugi(
        "melt",
        "leg.obj",
        "table.obj",
        "cube.obj",
        "--only",
        "cube",
        "--ground",
        *COARSE,
        "--duration",
        "2h",
        "-o",
        "wet.obj",
    )
    parts = trimesh.load("wet.obj", split_objects=True, group_material=False).geometry
    x, y, z = trimesh.sample.sample_surface(parts["sastrugi_water"], 5000, seed=1)[0].T
    assert x[y < 0.17].mean() < -0.1
    assert ((y < 0.17) & (abs(x) < 0.13) & (abs(z) < 0.13)).any()
    assert ((y > 0.18) & (x < -0.08)).any()


def test_melt_says_so_only_when_nothing_melted(sastrugi: Command) -> None:
    cube = ("melt", "builtin:ice-cube", *COARSE, "-o", "out.csv")
    assert "nothing melted" in sastrugi(*cube, "--temperature", "-5C", "--duration", "1h").stderr
    assert "nothing melted" not in sastrugi(*cube, "--duration", "3d").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("freeze", "--amount", "1l"), "--amount has no effect without --pour"),
        (("melt", "--method", "morphology", "--level", "0.1"), "knows no warm water"),
        (("freeze", "--spacing", "0.1mm", "--memory-limit", "1GB"), "more than --memory-limit holds"),
        (("freeze", "--icicles", "20"), "--icicles has no effect without --pour"),
        (("melt", "builtin:ice-cube", *COARSE, "--heater", "0,0.05,0"), "inside the ice"),
        (("melt", "builtin:ice-cube", "--spacing", "1m"), "too coarse"),
        (("melt", "--keep-clear", "*"), "nothing is there to melt"),
    ],
)
def test_bad_options_are_refused(sastrugi: Command, arguments: tuple[str, ...], message: str) -> None:
    assert message in sastrugi(*arguments, "-o", "out.glb", code=2).stderr
    assert not Path("out.glb").exists()


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        (("--method", "morphology", "--ground-temperature", "9C"), "conducts no heat"),
        (("--method", "morphology", "--ice-temperature", "-9C"), "conducts no heat"),
        (("--pour", "5,5,5"), "misses the ice"),
        (("--level", "0.06"), "the bath runs off"),
        (("--pour", "0,1,0", "--stream-width", "1cm"), None),
        (("--heater-power", "2kW"), None),
    ],
)
def test_melt_warns_of_what_cannot_act(sastrugi: Command, arguments: tuple[str, ...], warning: str | None) -> None:
    stderr = sastrugi("melt", "builtin:ice-cube", *COARSE, "--duration", "1min", *arguments, "-o", "out.csv").stderr
    assert warning in stderr if warning else "warning" not in stderr


def test_old_ice_keeps_its_stuff_and_its_temperature(sastrugi: Command) -> None:
    sastrugi("melt", "builtin:ice-cube", *COARSE, "--duration", "0", "-o", "cube.sastrugi")
    options = ("--made-of", "snow", "--ice-temperature", "-9C", "--duration", "0")
    stderr = sastrugi("melt", "cube.sastrugi", *options, "-o", "out.csv").stderr
    assert "--made-of has no effect" in stderr
    assert "--ice-temperature has no effect" in stderr


def test_a_puddle_stays_liquid_through_a_mild_night(sastrugi: Command) -> None:
    outputs = ("-o", "out.csv", "--report", "report.json")
    sastrugi("melt", "builtin:ice-cube", *COARSE, "--preset", "sun", "--duration", "18h", *outputs)
    assert metrics()["puddle_water_kg"] > 0.1
    assert metrics()["puddle_ice_kg"] == 0


def test_help_gives_the_default_preset_s_temperature(sastrugi: Command) -> None:
    lines = sastrugi("freeze", "--help").stdout.splitlines()
    assert next(line for line in lines if line.startswith("  --temperature ")).endswith("default -18C")
