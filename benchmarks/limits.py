"""The workload `limits`: how near each of the others comes to the machine's rate of arithmetic and its bandwidth.

Valgrind counts what a program does, on one thread and with the AVX2 kernels. The program is timed without it.
Counting is about a hundred times slower, so the longest workloads are cut short.
"""

import functools
import re
import shlex
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import avalanche
import beside_blender
import glacier
import granular
import water
import wind
from checks import Program, least_seconds, on_cores, require, run

Report = dict[str, Any]
LINE = 64  # bytes
ARITHMETIC = re.compile(
    r"^\s*([0-9a-f]+):\s+v?(add|sub|addsub|mul|div|sqrt|rsqrt|rcp|min|max|fn?m(?:add|sub)\d+)([sp])([sd])\s+(.*)",
    re.MULTILINE,
)


def beside(name: str, *more: str) -> Callable[[Path, Path], Program]:
    def program(command: Path, folder: Path) -> Program:
        beside_blender.WORKLOADS[name].prepare(folder)
        return [command, *beside_blender.WORKLOADS[name].arguments, *more]

    return program


def effect(prepare: Callable[[Path], str], more: str = "") -> Callable[[Path, Path], Program]:
    return lambda command, folder: [command, *shlex.split(f"{prepare(folder)} {more}")]


def helper(name: str, *arguments: str, prepare: Callable[[Path, Path], object]) -> Callable[[Path, Path], Program]:
    def program(command: Path, folder: Path) -> Program:
        run(["cmake", "--build", command.parents[1], "--target", name], folder)
        prepare(command, folder)
        return [command.with_name(name), *arguments]

    return program


PROGRAMS = {
    "snow": beside("snow"),
    "render": beside("render", "--samples", "4"),
    "age": beside("age"),
    "dem": helper("dem_flow", "flow.data", prepare=lambda command, folder: granular.prepare_flow(folder)),
    "mpm": helper("mpm_block", prepare=lambda command, folder: None),
    "liquid": effect(water.prepare_liquid, "--duration 0.4s --report report.json"),
    "surface": helper("surface_mesh", "dam.sastrugi", prepare=water.prepare_surface),
    "waves": effect(water.prepare_waves),
    "sph": effect(water.prepare_sph, "--duration 0.1s"),
    "wind": helper("wind_cube", str(wind.CELLS), "2", "30", prepare=lambda command, folder: None),
    "avalanche": effect(avalanche.prepare_avalanche),
    "glacier": effect(glacier.prepare_glacier),
}


@dataclass(frozen=True)
class Work:
    instructions: int
    operations: int  # on floats or doubles
    in_vectors: int  # of those
    traffic: int  # bytes to and from memory


@functools.cache
def arithmetic_of(library: str) -> dict[int, tuple[int, bool]]:
    """By address: the operations of an instruction, and whether it works on a vector."""
    found = {}
    listing = run(["objdump", "--disassemble", "--no-show-raw-insn", library], Path.cwd())
    for address, name, packing, size, operands in ARITHMETIC.findall(listing):
        lanes = (32 if "ymm" in operands else 16) // (4 if size == "s" else 8) if packing == "p" else 1
        found[int(address, 16)] = lanes * (2 if name[0] == "f" else 1), lanes > 1
    return found


def last_cache() -> int:
    """Valgrind wants a power of two."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return 1 << (1024 * max(int(path.read_text(encoding="ascii").strip("K\n")) for path in sizes)).bit_length() - 1


def count_work(program: Program, folder: Path) -> Work:
    """A line that is written comes from memory and goes back."""
    options = "--tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no --cache-sim=yes"
    options += f" --LL={last_cache()},16,{LINE} --callgrind-out-file=counts.txt"
    run(["env", "OMP_THREAD_LIMIT=1", "valgrind", *options.split(), *program], folder)
    sums: Counter[str] = Counter()
    events: list[str] = []
    library, is_call = "", False
    for line in (folder / "counts.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("events:"):
            events = line.split()[1:]
        elif line.startswith("ob="):
            library = line[3:]
        elif line.startswith("0x") and not is_call:  # which repeats the counts of what it calls
            address, *counts = line.split()
            sums.update(dict(zip(events, map(int, counts), strict=False)))
            arithmetic = arithmetic_of(library) if Path(library).is_file() else {}
            each, is_vector = arithmetic.get(int(address, 16), (0, False))
            sums.update(operations=each * int(counts[0]), in_vectors=each * int(counts[0]) * is_vector)
        is_call = line.startswith("calls=")
    require("the share of instructions that are arithmetic", sums["operations"] / sums["Ir"], 0.01, 16)
    return Work(sums["Ir"], sums["operations"], sums["in_vectors"], LINE * (sums["DLmr"] + 2 * sums["DLmw"]))


def measure_limits(command: Path, only: str, runs: int, folder: Path) -> Report:
    run(["cmake", "--build", command.parents[1], "--target", "machine"], folder)
    peak, bandwidth, passing = map(float, run([*on_cores(2), command.with_name("machine")], folder).split())
    print(
        f"two cores: {peak / 1e9:.0f} GFLOP/s, {bandwidth / 1e9:.0f} GB/s, {passing * 1e9:.0f} ns from one to another"
    )
    names = list(filter(re.compile(only).fullmatch, PROGRAMS))
    programs, times, rows = {}, {}, {}
    for name in names:
        (folder / name).mkdir()
        programs[name] = PROGRAMS[name](command, folder / name)
        times[name] = least_seconds(programs[name], runs, folder / name)
    print("timed; the counts that follow do not need an idle machine", flush=True)
    counts = ThreadPoolExecutor(2).map(lambda name: count_work(programs[name], folder / name), names)
    for name, work in zip(names, counts, strict=True):
        alone, seconds = times[name]
        rows[name] = {
            "seconds": round(seconds, 3),
            "two_over_one": round(alone / seconds, 2),
            "instructions_a_ns_a_core": round(work.instructions / seconds / 2e9, 1),
            "gflop_s": round(work.operations / seconds / 1e9, 1),
            "of_peak": round(work.operations / seconds / peak, 3),
            "in_vectors": round(work.in_vectors / work.operations, 2),
            "gb_s": round(work.traffic / seconds / 1e9, 1),
            "of_bandwidth": round(work.traffic / seconds / bandwidth, 3),
        }
        print(name, *(f"{key} {value}" for key, value in rows[name].items()), sep=", ", flush=True)
    return {"name": "limits", "flop_s": peak, "bytes_s": bandwidth, "passing_s": passing, "workloads": rows}
