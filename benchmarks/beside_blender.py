"""The workloads `snow`, `render` and `age`, whose peers run in Blender."""

import json
import re
import shlex
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks import COMMAND, blender, require, run, time_blender

Report = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    """Each function works in a scratch folder."""

    peer_name: str
    differences: str  # between our work and the peer's
    prepare: Callable[[Path], object]
    time_peer: Callable[[Path], float]
    arguments: Sequence[str]
    variants: dict[str, Sequence[str]]  # further figures, and the arguments that they add
    check: Callable[[Report], None]
    more_figures: Callable[[Report, Path], Report] = lambda report, folder: {}  # from the last report


def check_snow(report: Report) -> None:
    """The yard covers 36 m2, so 10 cm is 3.6 m3, less what slides off its edges."""
    books, metrics = report["ledger"]["water"], report["stages"][0]["metrics"]
    require("the input's triangle count", report["inputs"][0]["triangles"], 96080, 96080)
    require(
        "the water that is accounted for", (books["out_kg"] + books["stored_kg"]) / books["in_kg"], 1 - 1e-6, 1 + 1e-6
    )
    require("the snow's volume in m3", metrics["snow_volume_m3"], 3.3, 3.8)
    require("the mesh's volume over the snow's", metrics["mesh_volume_m3"] / metrics["snow_volume_m3"], 0.9, 1.1)
    require("the number of files written", len(report["outputs"]), 1, 1)


RINGS = shlex.split(
    "render rings.obj --up z --camera 0,-10,9 --look-at 0,-2.5,0 --fov 32.27 --image-size 960x540 --samples 16"
    " --bounces 4 --denoise=false --sky-colour 0.4,0.55,0.8 --sun-from 116.565 --sun-elevation 41.81"
)


def prepare_render(folder: Path) -> None:
    """Writes the scene, and checks that both sides see the same light and that ours is no noisier."""
    blender(folder, "rings", "bare.obj")
    (folder / "rings.mtl").write_text("newmtl grey\nKd 0.6 0.6 0.6\nNi 1\n", encoding="ascii")
    (folder / "rings.obj").write_bytes(b"mtllib rings.mtl\nusemtl grey\n" + (folder / "bare.obj").read_bytes())
    for seed in "01":
        run([COMMAND, *RINGS, "--seed", seed, "-o", f"ours{seed}.exr"], folder)
        blender(folder, "render", "bare.obj", f"peer{seed}.exr", seed)
    printed = blender(folder, "compare", "ours0.exr", *(folder / f"{name}.exr" for name in ("ours1", "peer0", "peer1")))
    mean, noise, peer_mean, peer_noise = map(float, re.findall(r"^FIGURES (.*)", printed, re.MULTILINE)[-1].split())
    print(f"mean radiance {mean:.4f} against {peer_mean:.4f}, noise {noise:.4f} against {peer_noise:.4f}")
    require("our mean radiance over the peer's", mean / peer_mean, 0.98, 1.02)
    require("our noise over the peer's", noise / peer_noise, 0, 1)


def check_render(report: Report) -> None:
    require("the input's triangle count", report["inputs"][0]["triangles"], 251072, 251072)
    require("the number of files written", len(report["outputs"]), 1, 1)


def check_age(report: Report) -> None:
    """The ground's 400 m2 get 0.8 m of rain for 40 years."""
    metrics, mineral = report["stages"][0]["metrics"], report["ledger"]["mineral"]
    require("the input's triangle count", report["inputs"][0]["triangles"], 251072, 251072)
    require("the number of tons that met the scene's box", metrics["tons"], 8e5, 1e6)
    require("the rain in kg", report["ledger"]["water"]["in_kg"], 400 * 800 * 40, 1.3 * 400 * 800 * 40)
    accounted = (mineral["out_kg"] + mineral["stored_kg"]) / mineral["in_kg"]
    require("the dirt that is accounted for", accounted, 1 - 1e-6, 1 + 1e-6)


def tracing_rates(report: Report, folder: Path) -> Report:
    """A segment is one ray, with its share of the look-ups and records that a ton makes."""
    run(["cmake", "--build", COMMAND.parents[1], "--target", "raw_rays"], folder)
    metrics = report["stages"][0]["metrics"]
    segments = metrics["ton_segments"] / metrics["tracing_seconds"]
    rays = float(run([COMMAND.with_name("raw_rays"), "rings.obj"], folder))
    print(f"{segments / 1e6:.1f} million ton segments a second, beside {rays / 1e6:.1f} million scattered Embree rays")
    return {"segments_per_s": round(segments), "embree_rays_per_s": round(rays)}


WORKLOADS = {
    "age": Workload(
        peer_name="Blender Cycles occlusion bake",
        differences="ours reads, runs every process and writes three maps and a model; the peer bakes one map",
        prepare=lambda folder: blender(folder, "rings", "rings.obj", "mapped"),
        time_peer=lambda folder: time_blender(folder, "bake", "rings.obj"),
        arguments=shlex.split("age rings.obj --up z --material *=concrete --tons 1e6 --texture-size 2048 -o aged.glb"),
        variants={},
        check=check_age,
        more_figures=tracing_rates,
    ),
    "snow": Workload(
        peer_name="Blender Real Snow",
        differences="ours includes starting, reading and writing, the peer's does not; the peer ignores shelter",
        prepare=lambda folder: blender(folder, "yard", "yard.obj"),
        time_peer=lambda folder: time_blender(folder, "snow", "yard.obj"),
        arguments=["snow", "yard.obj", "--up", "z", "--depth", "10cm", "-o", "snow.glb"],
        variants={"draft": ["--quality", "draft"]},
        check=check_snow,
    ),
    "render": Workload(
        peer_name="Blender Cycles",
        differences="ours includes starting and reading, the peer's does not; neither denoises",
        prepare=prepare_render,
        time_peer=lambda folder: time_blender(folder, "render", "bare.obj"),
        arguments=[*RINGS, "-o", "ours.exr"],
        variants={},
        check=check_render,
    ),
}


def time_ours(workload: Workload, more: Sequence[str], folder: Path) -> float:
    start = time.perf_counter()
    run([COMMAND, *workload.arguments, *more, "--quiet", "--report", "report.json"], folder)
    seconds = time.perf_counter() - start
    workload.check(json.loads((folder / "report.json").read_text(encoding="utf-8")))
    return seconds


def measure(workload: Workload, runs: int, folder: Path) -> dict[str, list[float]]:
    """Takes turns, so that a busy spell of the machine slows both sides."""
    workload.prepare(folder)
    ours: dict[str, Sequence[str]] = {"ours": [], **workload.variants}
    samples: dict[str, list[float]] = {name: [] for name in (*ours, "peer")}
    for number in range(1, runs + 1):
        for name, more in ours.items():
            samples[name].append(time_ours(workload, more, folder))
        samples["peer"].append(workload.time_peer(folder))
        times = ", ".join(f"{name} {values[-1]:.2f} s" for name, values in samples.items())
        print(f"run {number} of {runs}: {times}", file=sys.stderr)
    return samples


def compare(workload_name: str, runs: int, folder: Path) -> Report:
    """Prints the figures, and returns them."""
    workload = WORKLOADS[workload_name]
    samples = measure(workload, runs, folder)
    peer = statistics.median(samples["peer"])
    print(f"{workload.peer_name}: {peer:.2f} s ({workload.differences})")
    figures = {}
    for name in ("ours", *workload.variants):
        ours = statistics.median(samples[name])
        figures[name] = {"ours": round(ours, 4), "speedup": round(peer / ours, 3)}
        print(f"{name}: {ours:.2f} s, {peer / ours:.1f} times as fast")
    more = workload.more_figures(json.loads((folder / "report.json").read_text(encoding="utf-8")), folder)
    headline = {"name": workload_name, "peer": round(peer, 4), "unit": "s", **figures.pop("ours")}
    return {**headline, **figures, **more, "peer_name": workload.peer_name, "runs": runs}
