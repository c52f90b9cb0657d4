"""The workload `threads`: every effect on two threads against one, and against two runs that share nothing."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import run
from scaling import CASES, Report

PICTURED = ("snowfall", "snowflake")
SHORT_SECONDS = 5


def time_run(command: Path, effect: str, cores: list[int], folder: Path) -> float:
    output = folder / f"{cores[0]}.{'png' if effect in PICTURED else 'glb'}"
    output.unlink(missing_ok=True)  # replacing it would take the disk's time
    pinned = ["taskset", "-c", ",".join(map(str, cores))]
    start = time.perf_counter()
    run([*pinned, command, effect, "--threads", str(len(cores)), "-o", output], folder)
    return time.perf_counter() - start


def compare(command: Path, effect: str, runs: int, folder: Path) -> Report:
    """A virtual machine's cores move nearer and farther apart every few seconds, so short runs are tried more often."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    alone: list[float] = []
    shared: list[float] = []
    for _ in range(runs):
        alone.append(time_run(command, effect, cores[:1], folder))
        shared += [time_run(command, effect, cores, folder) for _ in range(3 if alone[0] < 2 * SHORT_SECONDS else 1)]
    with ThreadPoolExecutor(2) as pool:
        apart = max(pool.map(lambda core: time_run(command, effect, [core], folder), cores))
    one = min(alone)
    return {"seconds": min(shared), "best": one / min(shared), "worst": one / max(shared), "apart": 2 * one / apart}


def measure_threads(command: Path, only: str, runs: int, folder: Path) -> Report:
    """Whole commands with every default, from making the scene to writing the output."""
    rows = {}
    print("effect: seconds on two threads; their gain at best and at worst; and that of two runs side by side")
    for effect in filter(re.compile(only).fullmatch, CASES):
        rows[effect] = {name: round(value, 2) for name, value in compare(command, effect, runs, folder).items()}
        print(effect, *(f"{name} {value}" for name, value in rows[effect].items()), sep=", ", flush=True)
    return {"name": "threads", "effects": rows}
