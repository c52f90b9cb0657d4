"""The workload `threads`: every effect on two threads against one, as a whole and within its parallel loops."""

import os
import re
import time
from pathlib import Path

from checks import run
from scaling import CASES, Report

PICTURED = ("snowfall", "snowflake")
SHORT_SECONDS = 10


def time_run(command: Path, effect: str, threads: int, folder: Path) -> tuple[float, float]:
    """The seconds of the whole command, and of its parallel loops."""
    output = folder / ("out.png" if effect in PICTURED else "out.glb")
    output.unlink(missing_ok=True)  # replacing it would take the disk's time
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))]
    clocked = ["env", f"LD_PRELOAD={command.parents[1] / 'lib' / 'loop_clock.so'}"]
    start = time.perf_counter()
    printed = run([*pinned, *clocked, command, effect, "--threads", str(threads), "-o", output], folder)
    return time.perf_counter() - start, float(printed.split()[-1])


def compare(command: Path, effect: str, runs: int, folder: Path) -> Report:
    """A virtual machine's cores move nearer and farther apart every few seconds, so short runs are tried more often."""
    alone, shared = [], []
    for _ in range(runs):
        alone.append(time_run(command, effect, 1, folder))
        shared += [time_run(command, effect, 2, folder) for _ in range(5 if alone[0][0] < SHORT_SECONDS else 1)]
    (one, one_in_loops), (two, two_in_loops) = min(alone), min(shared)
    return {
        "seconds": two,
        "best": one / two,
        "worst": one / max(shared)[0],
        "loops": one_in_loops / two_in_loops,
        "outside_loops": 1 - one_in_loops / one,
    }


def measure_threads(command: Path, only: str, runs: int, folder: Path) -> Report:
    """Whole commands with every default, from making the scene to writing the output."""
    run(["cmake", "--build", command.parents[1], "--target", "loop_clock"], folder)
    rows = {}
    print("effect: seconds on two threads; their gain at best, at worst and in loops; one thread's share outside those")
    for effect in filter(re.compile(only).fullmatch, CASES):
        rows[effect] = {name: round(value, 2) for name, value in compare(command, effect, runs, folder).items()}
        print(effect, *(f"{name} {value}" for name, value in rows[effect].items()), sep=", ", flush=True)
    return {"name": "threads", "effects": rows}
