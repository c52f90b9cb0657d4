"""The workloads `waves`, `liquid`, `sph` and `surface`."""

import json
import math
import os
import re
import shlex
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

from checks import require, run, take_turns, time_blender

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / "build" / "peers"
Report = dict[str, Any]


def in_peers(folder: Path, script: str, *job: str, packages: str = "") -> list[float]:
    """Runs a script among the peers' packages, which it installs on first use. A peer that needs other versions of
    some has its own `packages`."""
    suffix = f"-{packages}" if packages else ""
    peers = PEERS.with_name(PEERS.name + suffix)
    wanted, installed = HERE / f"requirements{suffix}.txt", peers / "requirements.txt"
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        print(f"Installing the Python packages of benchmarks/{wanted.name} into build/{peers.name}", file=sys.stderr)
        run([sys.executable, "-m", "venv", "--clear", peers], folder)
        run([peers / "bin" / "pip", "install", "--quiet", "--requirement", wanted], folder)
        shutil.copy(wanted, installed)
    threads = f"OMP_NUM_THREADS={len(os.sched_getaffinity(0))}"
    graphics = "LD_PRELOAD=libGL.so.1"  # or SPlisHSPlasH mixes its own copy with the system's, and crashes
    printed = run(["env", threads, graphics, peers / "bin" / "python", HERE / script, *job], folder)
    return list(map(float, re.findall(r"FIGURES (.*)", printed)[-1].split()))


def peer_figures(folder: Path, *job: str) -> list[float]:
    return in_peers(folder, "water_peers.py", *job)


def stage_of(command: Path, arguments: str, folder: Path) -> Report:
    run([command, *shlex.split(arguments), "--quiet", "--report", "report.json"], folder)
    stage: Report = json.loads((folder / "report.json").read_text(encoding="utf-8"))["stages"][-1]
    return stage


def write_prism(path: Path, outline: list[tuple[float, float]], low: float, high: float) -> None:
    """A closed mesh with Y up. The outline is in X and Z."""
    count = len(outline)
    lines = [f"v {x} {y} {z}" for y in (low, high) for x, z in outline]
    for k in range(count):
        a, b = k + 1, (k + 1) % count + 1
        lines += [f"f {a} {a + count} {b + count}", f"f {a} {b + count} {b}"]
    for k in range(2, count):
        lines += [f"f 1 {k} {k + 1}", f"f {count + 1} {count + k + 1} {count + k}"]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def write_box(path: Path, length: float, height: float, width: float) -> None:
    write_prism(path, [(0, 0), (length, 0), (length, width), (0, width)], 0, height)


def verdict(name: str, peer_name: str, differences: str, times: tuple[float, float], runs: int) -> Report:
    ours, peer = times
    print(f"{peer_name}: {peer:.2f} s ({differences})\nours: {ours:.2f} s, {peer / ours:.1f} times as fast")
    figures = {"ours": round(ours, 4), "peer": round(peer, 4), "speedup": round(peer / ours, 3), "unit": "s"}
    return {"name": name, **figures, "peer_name": peer_name, "runs": runs}


# The outermost heights of a terrain are its rim, so 514 of them give 512 cells.
CELL = 100 / 512
PLACES = [CELL * (k - 256.5) for k in range(514)]


def prepare_waves(folder: Path) -> str:
    """This and those like it write our inputs, and give our arguments."""
    rows = (" ".join(f"{0.5 * math.sin(0.2 * x) * math.sin(-0.2 * y):.6f}" for x in PLACES) for y in PLACES)
    header = f"ncols 514\nnrows 514\nxllcenter {PLACES[0]}\nyllcenter {PLACES[0]}\ncellsize {CELL}\n"
    (folder / "bed.asc").write_text(header + "\n".join(rows) + "\n", encoding="ascii")
    circle = [(20 * math.cos(math.tau * k / 256), 20 * math.sin(math.tau * k / 256)) for k in range(256)]
    write_prism(folder / "upright.obj", circle, -1, 3)
    swapped = re.sub(r"v (\S+) (\S+) (\S+)", r"v \1 \3 \2", (folder / "upright.obj").read_text(encoding="ascii"))
    (folder / "column.obj").write_text(swapped, encoding="ascii")  # in the terrain's frame
    arguments = f"waves bed.asc --level 0.25 --edges walls --fill column.obj --roughness 0 --spacing {CELL}"
    return f"{arguments} --spray=false --duration 1s --fps 1 -o depth.asc"


def compare_waves(command: Path, runs: int, folder: Path) -> Report:
    arguments, found = prepare_waves(folder), {}

    def ours() -> float:
        stage = stage_of(command, arguments, folder)
        require("the number of cells", stage["metrics"]["cells"], 512**2, 514**2)
        lines = [line.split() for line in (folder / "depth.asc").read_text(encoding="ascii").splitlines()[-514:]]
        pairs = (
            (x, y, float(h)) for y, line in zip(PLACES, lines, strict=True) for x, h in zip(PLACES, line, strict=True)
        )
        found["ours"] = CELL * CELL * sum(h for x, y, h in pairs if math.hypot(x, y) > 20 and max(abs(x), abs(y)) < 50)
        return float(stage["seconds"])

    def peer() -> float:
        seconds, volume = peer_figures(folder, "waves")
        require("our water outside the circle over the peer's", found["ours"] / volume, 0.99, 1.01)
        return seconds

    differences = "triangles, in double; ours has squares, works in float, and includes its set-up"
    return verdict("waves", "ANUGA", differences, take_turns(runs, ours, peer), runs)


def prepare_liquid(folder: Path) -> str:
    write_box(folder / "tank.obj", 2, 2, 2)
    write_box(folder / "water.obj", 0.8, 1.2, 2)
    return f"liquid tank.obj --fill water.obj --spacing {1 / 64} --white-water 0 --duration 1s --fps 25"


def compare_liquid(command: Path, runs: int, folder: Path) -> Report:
    arguments = prepare_liquid(folder)
    volume = stage_of(command, f"{arguments} -o water.ply", folder)["metrics"]["mesh_volume_m3"] / 1.92
    require("the mesh's volume over the water's", volume, 0.98, 1.02)
    times = take_turns(
        runs, lambda: float(stage_of(command, arguments, folder)["seconds"]), lambda: time_blender(folder, "liquid", "")
    )
    print(f"our mesh has {volume:.3f} of the first volume")
    differences = "it writes a cache of its frames; neither side makes a mesh"
    return {**verdict("liquid", "Blender Mantaflow", differences, times, runs), "volume": round(volume, 4)}


def prepare_sph(folder: Path) -> str:
    write_box(folder / "tank.obj", 3.2, 2, 1)
    write_box(folder / "water.obj", 0.8, 1, 1)
    return "liquid tank.obj --fill water.obj --method sph --spacing 2cm --particles motes.csv"


def compare_sph(command: Path, runs: int, folder: Path) -> Report:
    arguments, found = f"{prepare_sph(folder)} --duration 1s", {}

    def ours() -> float:
        stage = stage_of(command, arguments, folder)
        require("the number of particles", stage["metrics"]["particles"], 1e5, 1e5)
        rows = (folder / "motes.csv").read_text(encoding="ascii").splitlines()[1:]
        found["ours"] = statistics.mean(float(row.split(",")[1]) for row in rows)
        return float(stage["seconds"])

    def peer() -> float:
        seconds, count, middle = peer_figures(folder, "sph", "1")
        require("the peer's number of particles", count, 0.95e5, 1.05e5)
        require("how far our water has gone over the peer's", found["ours"] / middle, 0.85, 1.15)
        return seconds

    differences = "without the time for its map of the walls; both work in float, to 0.1% of the density"
    return verdict("sph", "SPlisHSPlasH DFSPH", differences, take_turns(runs, ours, peer), runs)


def prepare_surface(command: Path, folder: Path) -> None:
    """A dam break, as it runs up the far wall."""
    write_box(folder / "tank.obj", 3.2, 2, 1)
    write_box(folder / "water.obj", 1, 1, 1)
    arguments = "liquid tank.obj --fill water.obj --spacing 1cm --white-water 0 --duration 0.9s"
    stage = stage_of(command, f"{arguments} -o dam.sastrugi --particles motes.csv", folder)
    require("the number of particles", stage["metrics"]["particles"], 0.99e6, 1e6)


def compare_surface(command: Path, runs: int, folder: Path) -> Report:
    run(["cmake", "--build", command.parents[1], "--target", "surface_mesh"], folder)
    prepare_surface(command, folder)
    triangles = {}

    def ours() -> float:
        printed = run([command.with_name("surface_mesh"), "dam.sastrugi"], folder)
        seconds, triangles["ours"], volume = map(float, printed.split())
        require("the mesh's volume in m3", volume, 0.97, 1.03)
        return seconds

    def peer() -> float:
        seconds, triangles["peer"] = peer_figures(folder, "surface", "motes.csv", "0.01")
        return seconds

    times = take_turns(runs, ours, peer)
    print(f"{triangles['ours']:.0f} triangles against {triangles['peer']:.0f}")
    differences = "on the same lattice, with smoothing, normals and velocities; it knows no walls"
    return verdict("surface", "splashsurf", differences, times, runs)
