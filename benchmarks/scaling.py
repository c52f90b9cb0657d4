"""The workload `scaling`: every effect at ten times its size."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks import require, run

Report = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A short run of the built-in scene, and how to give it ten times the elements."""

    arguments: str
    elements: str  # the metric that counts them; without one, they follow from the option
    option: str = ""  # which grows by 10 to the power of
    power: float = 0
    steps: str = ""  # the metric that counts the solver's steps; without one, a finer run is made shorter
    seconds: float = 0  # simulated, if steps shorten with the spacing
    more: str = ""  # for the larger run
    output: str = "out.glb"


CASES = {
    "snow": Case("", "sites", "spacing", -0.19),
    "drift": Case("--quality draft --wind-cell 1m", "sites", "spacing", -0.45, more="--wind-cell 0.46m"),
    "wind": Case("", "air_cells", "spacing", -0.5, steps="air_work_steps"),
    "snowfall": Case(
        "--quality draft --count 1e6 --duration 2s --image-size 64x36",
        "particles",
        "count",
        1,
        more="--rate 30mm/h",
        output="out.png",
    ),
    "snowflake": Case("--count 10", "flakes", "count", 1),
    "tracks": Case("", "columns", "spacing", -1 / 2, steps="solver_steps"),
    "snow-sim": Case("", "particles", "spacing", -1 / 3, seconds=0.01),
    "season": Case("--quality draft --duration 6h", "places", "spacing", -0.45),
    "avalanche": Case("--duration 10s", "", "spacing", -1 / 2, steps="solver_steps", output="out.tif"),
    "glacier": Case("--duration 2y --frames 1", "", "spacing", -1 / 2, steps="solver_steps", output="out.tif"),
    "rain": Case("--duration 10min", "surfels", "spacing", -1 / 2),
    "icicles": Case("", "surfels", "spacing", -1 / 2),
    "glaze": Case("", "surfels", "spacing", -1 / 2),
    "age": Case("", "surfels", "spacing", -1 / 2),
    "frost": Case("--resolution 2048", "", "resolution", 1 / 2),
    "freeze": Case("--duration 1h", "voxels", "spacing", -1 / 3, steps="substeps"),
    "melt": Case("--duration 10min", "voxels", "spacing", -1 / 3, steps="substeps"),
    "floes": Case("--duration 2s", "floes", "size", -1 / 2),
    "waves": Case("builtin:basin --method shallow", "cells", "spacing", -1 / 2, seconds=0.5),
    "waterfall": Case("--quality draft --duration 3s", "spray_particles", more="--quality final"),
    "liquid": Case("", "particles", "spacing", -1 / 3, seconds=0.08),
    "droplets": Case("--duration 1s --drop-scale 3.2", "drops", "drop-scale", -1 / 2),
    "sand": Case("--fps 1 --duration 0.05s builtin:hourglass", "grains", "grain-size", -1 / 3, seconds=0.05),
}


@dataclass(frozen=True)
class Measured:
    wall: float
    processor: float  # seconds, of all threads
    peak: float  # bytes
    estimate: float
    stage: Report


def measure(command: Path, arguments: str, folder: Path) -> Measured:
    """Waiting threads sleep, so that the processor's time is work."""
    timed: list[str | Path] = [
        "env",
        "OMP_WAIT_POLICY=passive",
        "/usr/bin/time",
        "-o",
        "time.txt",
        "-f",
        "%e %U %S %M",
        command,
    ]
    run([*timed, *shlex.split(arguments), "--quiet", "--report", "report.json"], folder)
    wall, user, system, kilobytes = map(float, (folder / "time.txt").read_text(encoding="ascii").split())
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    books = report["ledger"]["water"]
    scale = max(abs(books["in_kg"]), 1e-9)
    require(
        "the water that is not accounted for",
        (books["in_kg"] - books["out_kg"] - books["stored_kg"]) / scale,
        -1e-6,
        1e-6,
    )
    return Measured(wall, user + system, 1024 * kilobytes, report["estimated_memory_bytes"], report["stages"][0])


def compare(usual: Measured, large: Measured, elements: float, steps: float) -> Report:
    return {
        "elements": round(elements, 1),
        "time": round(large.processor / usual.processor / steps, 1),
        "memory": round(large.peak / usual.peak, 1),
        "peak_mb": round(large.peak / 1e6),
        "estimate_usual": round(usual.estimate / usual.peak, 2),
        "estimate_large": round(large.estimate / large.peak, 2),
    }


def scale_up(command: Path, effect: str, folder: Path) -> Report:
    case = CASES[effect]
    arguments, factor = f"{effect} {case.arguments} -o {case.output}", 10**case.power
    usual = measure(command, arguments + (f" --duration {case.seconds}" if case.seconds else ""), folder)
    finer = f" {case.more}"
    if case.option:
        value = usual.stage["parameters"][case.option] * factor
        finer += f" --{case.option} {round(value) if case.power > 0 else value}"
    large = measure(
        command, arguments + finer + (f" --duration {case.seconds * factor}" if case.seconds else ""), folder
    )

    def growth(metric: str) -> float:
        return float(large.stage["metrics"][metric] / usual.stage["metrics"][metric]) if metric else 1

    if case.elements:
        counts = growth(case.elements)
    else:
        counts = (large.stage["parameters"][case.option] / usual.stage["parameters"][case.option]) ** (1 / case.power)
    return compare(usual, large, counts, growth(case.steps))


def scale_picture(command: Path, effect: str, folder: Path) -> Report:
    """Twelve frames of snow are laid on a picture, and taken off one of them."""
    runs = []
    for size in "1280x720", "4048x2277":
        run([command, "render", "builtin:fence", "--image-size", size, "--samples", "1", "-o", "clear.jpg"], folder)
        snowing = measure(command, "photo-snow clear.jpg --duration 0.5s -o snowy####.jpg", folder)
        clearing = "photo-desnow snowy0005.jpg --flake-size 12 -o out.jpg"
        runs.append(snowing if effect == "photo-snow" else measure(command, clearing, folder))
    return compare(runs[0], runs[1], 10, 1)


def measure_scaling(command: Path, only: str, runs: int, folder: Path) -> Report:
    rows = {}
    print("effect: growth in elements, in the processor's time a step and in memory; estimates over the peaks")
    for effect in filter(re.compile(only).fullmatch, [*CASES, "photo-snow", "photo-desnow"]):
        rows[effect] = (scale_up if effect in CASES else scale_picture)(command, effect, folder)
        print(effect, *(f"{name} {value}" for name, value in rows[effect].items()), sep=", ", flush=True)
    return {"name": "scaling", "effects": rows}
