"""Runs a benchmark's programs and checks their results, or stops."""

import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMMAND = HERE.parent / "build" / "bin" / "sastrugi"
Program = list[str | Path]


def run(command: Sequence[str | Path], folder: Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"`{shlex.join(map(str, command))}` failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def require(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        sys.exit(f"The result is wrong, so its time does not count: {what} is {value:g}, outside {low:g} to {high:g}")


def take_turns(runs: int, ours: Callable[[], float], peer: Callable[[], float]) -> tuple[float, float]:
    """Gives the median seconds of each."""
    samples = []
    for number in range(1, runs + 1):
        samples.append((ours(), peer()))
        print(f"run {number} of {runs}: ours {samples[-1][0]:.2f} s, peer {samples[-1][1]:.2f} s", file=sys.stderr)
    return statistics.median(s[0] for s in samples), statistics.median(s[1] for s in samples)


def on_cores(count: int) -> Program:
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))]


def least_seconds(program: Program, runs: int, folder: Path) -> tuple[float, float]:
    """On one core and on two, in turn."""
    samples: tuple[list[float], list[float]] = [], []
    for number in range(2 * runs):
        start = time.perf_counter()
        run([*on_cores(1 + number % 2), "env", f"OMP_THREAD_LIMIT={1 + number % 2}", *program], folder)
        samples[number % 2].append(time.perf_counter() - start)
    return min(samples[0]), min(samples[1])


def blender(folder: Path, job: str, file: str, *more: str | Path) -> str:
    options = ["-b", "--factory-startup", "--python-exit-code", "1", "-P", str(HERE / "in_blender.py")]
    # Debian's Blender takes the first Python on the PATH for its own, so the system's must come first.
    program = shutil.which("blender") or "blender"
    return run(["env", f"PATH={os.defpath}", program, *options, "--", job, folder / file, *more], folder)


def time_blender(folder: Path, job: str, file: str) -> float:
    return float(re.findall(r"^SECONDS (\S+)", blender(folder, job, file), re.MULTILINE)[-1])
