"""The workload `threads`: every effect on two threads against one, and against two runs that share nothing."""

import json
import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import run
from scaling import CASES, Report

PICTURED = ("snowfall", "snowflake")


def time_run(command: Path, effect: str, cores: list[int], folder: Path) -> tuple[float, float]:
    """The seconds of the whole command, and of its stage. Replacing an old output would take the disk's time."""
    output, report = folder / f"{cores[0]}.{'png' if effect in PICTURED else 'glb'}", folder / f"{cores[0]}.json"
    output.unlink(missing_ok=True)
    pinned = ["taskset", "-c", ",".join(map(str, cores))]
    start = time.perf_counter()
    run([*pinned, command, effect, "--threads", str(len(cores)), "-o", output, "--report", report], folder)
    return time.perf_counter() - start, json.loads(report.read_text(encoding="utf-8"))["stages"][0]["seconds"]


def compare(command: Path, effect: str, folder: Path) -> Report:
    cores = sorted(os.sched_getaffinity(0))[:2]
    one, two = time_run(command, effect, cores[:1], folder), time_run(command, effect, cores, folder)
    with ThreadPoolExecutor(2) as pool:
        apart = max(pool.map(lambda core: time_run(command, effect, [core], folder)[0], cores))
    return {"seconds": two[0], "two_over_one": one[0] / two[0], "stage": one[1] / two[1], "apart": 2 * one[0] / apart}


def measure_threads(command: Path, only: str, runs: int, folder: Path) -> Report:
    """Whole commands with every default, from making the scene to writing the output."""
    rows = {}
    print("effect: seconds on two threads; their gain in all and in the stage; and that of two runs side by side")
    for effect in filter(re.compile(only).fullmatch, CASES):
        samples = [compare(command, effect, folder) for _ in range(runs)]
        rows[effect] = {name: round(statistics.median(s[name] for s in samples), 2) for name in samples[0]}
        print(effect, *(f"{name} {value}" for name, value in rows[effect].items()), sep=", ", flush=True)
    return {"name": "threads", "effects": rows}
