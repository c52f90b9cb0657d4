"""The workload `device`: each solver that has kernels, on the default OpenCL device against the processor."""

import json
import re
import shlex
import statistics
from dataclasses import dataclass
from pathlib import Path

from checks import require, run
from scaling import Report
from water import write_box


@dataclass(frozen=True)
class Case:
    arguments: str
    elements: str  # the metric that counts them
    result: str  # the metric that both must agree on
    tolerance: float = 0.02


CASES = {
    "mpm": Case("snow-sim --spacing 1.5mm --duration 0.04s", "particles", "snow_volume_m3"),
    "dem": Case("sand builtin:hourglass --method dem --grain-size 1.1mm --duration 0.1s", "grains", "heap_height_m"),
    "bcre": Case("sand builtin:sandbox --method bcre --spacing 2mm --duration 1s", "grains", "heap_height_m"),
    "sph": Case(
        "liquid tank.obj --fill water.obj --method sph --spacing 1cm --duration 0.3s", "particles", "liquid_m3"
    ),
    "glacier": Case("glacier --spacing 15m --duration 100y", "cell_steps", "ice_volume_m3"),
    "waves": Case(
        "waves builtin:basin --method shallow --spacing 4mm --spray=false --duration 0.5s", "cells", "deepest_m"
    ),
    "avalanche": Case("avalanche --spacing 1m --powder=false --duration 20s", "parcels", "runout_m"),
    "wind": Case("wind --spacing 0.2m", "air_cells", "greatest_speed_m_s"),
    "frost": Case("frost --method phase-field --resolution 2048", "fern_texel_m", "fern_area_m2"),
    "flakes": Case("snow --method fearing --quality final", "flakes", "snow_volume_m3"),
    "tons": Case("age --tons 20e6", "ton_segments", "steel_first_year_um"),
}


def stage_of(program: list[str | Path], folder: Path) -> tuple[Report, str]:
    """Also what was printed."""
    printed = run([*program, "--quiet", "--report", "report.json"], folder)
    return json.loads((folder / "report.json").read_text(encoding="utf-8"))["stages"][0], printed


def profile(printed: str, kind: str) -> dict[str, float]:
    """Seconds by name, longest first."""
    rows = [line.split() for line in printed.splitlines() if line.startswith(kind + " ")]
    return {row[1]: round(float(row[2]), 3) for row in sorted(rows, key=lambda row: -float(row[2]))}


def compare(command: Path, case: Case, runs: int, folder: Path) -> Report:
    """The first run on the device is profiled, and fills the driver's cache of compiled kernels."""
    program: list[str | Path] = [command, *shlex.split(case.arguments)]
    layer = command.parents[1] / "lib" / "device_clock.so"
    first, printed = stage_of(["env", f"OPENCL_LAYERS={layer}", *program, "--device", "opencl"], folder)
    seconds: dict[str, list[float]] = {"cpu": [], "opencl": []}
    for _ in range(runs):
        for device, samples in seconds.items():
            stage, _ = stage_of([*program, "--device", device], folder)
            ratio = first["metrics"][case.result] / stage["metrics"][case.result]
            require(f"the device's {case.result} over that on {device}", ratio, 1 - case.tolerance, 1 + case.tolerance)
            samples.append(stage["seconds"])
    processor, opencl = (statistics.median(samples) for samples in seconds.values())
    kernels = profile(printed, "kernel")
    return {
        case.elements: first["metrics"][case.elements],
        "processor": round(processor, 2),
        "device": round(opencl, 2),
        "speedup": round(processor / opencl, 1),
        "in_kernels": round(sum(kernels.values()), 2),
        "kernels": kernels,
        "calls": profile(printed, "call"),
        "tally": first["device"],
    }


def measure_devices(command: Path, only: str, runs: int, folder: Path) -> Report:
    if (command.parents[1] / "CMakeCache.txt").exists():
        run(["cmake", "--build", command.parents[1], "--target", "device_clock"], folder)
    print(run([command, "list", "--devices"], folder), end="")
    write_box(folder / "tank.obj", 3.2, 2, 1)
    write_box(folder / "water.obj", 1, 1, 1)
    rows = {}
    for name in filter(re.compile(only).fullmatch, CASES):
        rows[name] = compare(command, CASES[name], runs, folder)
        print(name, *(f"{key} {value}" for key, value in rows[name].items()), sep=", ", flush=True)
    return {"name": "device", "solvers": rows}
