"""Ranks of `sastrugi-mpi` on one machine give the bytes of `sastrugi`, and fail and resume together."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM
from vessels import box, open_box

MPI_PROGRAM = PROGRAM.with_name("sastrugi-mpi")
pytestmark = pytest.mark.skipif(not MPI_PROGRAM.exists(), reason="this build has no MPI")

SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
# Each rank notes its process and its exit code, and works in the folder that is named for it, if there is one.
WRAPPER = """own=$PWD/../rank$OMPI_COMM_WORLD_RANK; [ -d "$own" ] && cd "$own"
"$@" & echo $! > "$own.pid"; wait $!; echo $? > "$own.code"
"""
# Runs a command, and notes the most bytes that it held.
GAUGE = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], close_fds=False).pid, 0)
open(f"../rank{os.environ.get('OMPI_COMM_WORLD_RANK', 0)}.peak", "w").write(str(usage.ru_maxrss * 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""
PICTURE = "--image-size 48x28 --samples 1 --sky plain"
GLACIER = "glacier ../valley.asc --ice ../ice.asc --quality draft --ela 2900 --frames 3"
BASIN = "waves ../pool.obj ../ball.obj --method shallow --level 0.2 --spacing 2.8cm --quality draft --fps 100"
SAND = "sand ../pool.obj --quality draft"
# For each: a command, and what its ranks must have shared.
CASES = {
    "turntable": (f"render ../pool.obj {PICTURE} -o a.exr -o t##.png -o t.gif --frames 4", {"tiles", "frames"}),
    "time-lapse": (
        f"{SAND} --pour 0,0.1,0 --grain-size 4cm --amount 1l --duration 0.2s --frames 6 {PICTURE} "
        "-o f##.png -o m##.ply -o a.gif",
        {"tiles", "frames"},
    ),
    "sweep": ("snow ../block.obj --spacing 20cm --sweep seed=1..3 --sweep wind=0,9km/h -o {wind}-{seed}.ply", {"runs"}),
    "flakes": ("snow ../pool.obj ../ball.obj --spacing 12cm --wind 5 -o a.sastrugi", {"flakes"}),
    "tons": ("age ../pool.obj --spacing 20cm --tons 6000 --iterations 1 --quality draft -o a.sastrugi", {"tons"}),
    "glacier": (f"{GLACIER} --duration 1y --repose 10 -o a.sastrugi", {"halos", "joins"}),
    "walled glacier": (f"{GLACIER} --duration 1y --edges walls -o a.sastrugi", {"halos", "joins"}),
    "water": (
        f"{BASIN} --dynamic ball* --edges sea --pour 1,0.6,0 --flow 0.05 --duration 0.05s -o a.sastrugi",
        {"halos", "joins"},
    ),
    "mpm": (
        "snow-sim ../pool.obj ../ball.obj --dynamic ball* --fill ../block.obj --spacing 3.4cm --velocity -9,-9,0 "
        "--stiffness 5e3 --quality draft --duration 0.01s -o a.sastrugi",
        {"halos", "migrants", "joins"},
    ),
    "dem": (
        f"{SAND} --fill ../block.obj --method dem --grain-size 3.4cm --duration 0.004s -o a.sastrugi",
        {"halos", "migrants", "joins"},
    ),
}
# A flood over a step, with brinks, spray and foam; and a ball and a stream that wake a cover.
FLOOD = "waves ../pool.obj ../step.obj --method shallow --fill ../dam.obj --spacing 4cm --quality draft"
COVER = "snow-sim ../pool.obj --depth 15cm --spacing 4cm --fill ../ball.obj --velocity 5,-3,1 --stiffness 5e3"
# Stores that stay divided between frames.
DIVIDED = {
    "water": f"{FLOOD} --duration 0.2s --fps 20",
    "mpm": f"{COVER} --preset powder --pour 1,0.6,0 --amount 20l --quality draft --duration 0.08s --fps 50",
    "dem": f"{SAND} --fill ../block.obj --method dem --grain-size 4cm --velocity 3,0,0 --duration 0.02s --fps 200",
}
LONGER = {
    "spray": f"{FLOOD} ../ball.obj --dynamic ball* --spacing 2.8cm --duration 0.4s -o a.sastrugi -o a.csv",
    "shown water": f"{FLOOD} --spacing 2.8cm --duration 0.1s {PICTURE} -o a##.png -o a.ply --particles b.ply",
    "mapped water": "waves ../valley.asc --method shallow --rain 2000mm/h --duration 2s -o a.asc -o a.sastrugi",
    "shown snow": f"{DIVIDED['mpm']} {PICTURE} -o a##.ply -o a.png -o a.sastrugi",
    "lost snow": "snow-sim ../ball.obj --fill ../block.obj --spacing 3.4cm --velocity 0,-6,0 --stiffness 5e3 "
    "--duration 0.4s -o a.sastrugi",
    "sand by mpm": f"{SAND} --fill ../block.obj --method mpm --spacing 6cm --velocity 3,0,0 --duration 0.1s "
    "-o a.sastrugi",
    "sleeping sand": f"{SAND} --fill ../block.obj --method hybrid --grain-size 3.4cm --duration 1s -o a.sastrugi",
}
# For each: a command, and a limit in MB that one rank would pass.
LARGE = [
    pytest.param(
        "glacier ../valley.asc --ice ../ice.asc --spacing 10 --ela 2900 --duration 0.0002y", 104, id="glacier"
    ),
    pytest.param(
        "snow-sim ../pool.obj --depth 20cm --wake all --spacing 1.9cm --stiffness 5e3 --duration 0.001s", 85, id="mpm"
    ),
    pytest.param(
        "waves ../pool.obj --method shallow --level 0.2 --spacing 3mm --duration 0.002s",
        170,
        id="water",
        marks=pytest.mark.long,
    ),
    pytest.param(
        f"{SAND} --fill ../block.obj --method dem --grain-size 11mm --duration 0.0004s",
        215,
        id="dem",
        marks=pytest.mark.long,
    ),
]


class Ranks:
    """Runs a command in a folder of its own, beside the inputs."""

    def __init__(self, parent, count, command):
        self.gauge = []
        self.parent, self.count, self.folder = parent, count, parent / f"on{count}"
        self.words = [*command.split(), "--report", "report.json", "--progress", "json"]
        self.folder.mkdir(exist_ok=True)

    def start(self, *more):
        launch = ["mpirun", "-np", str(self.count), "sh", "-c", WRAPPER, "sh", *self.gauge, MPI_PROGRAM]
        words = [*(launch if self.count > 1 else [*self.gauge, PROGRAM]), *self.words, *more]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(words, cwd=self.folder, env=os.environ | SETTINGS, encoding="utf-8", **streams)

    def finish(self, process, code):
        """The events that were printed."""
        try:
            _, errors = process.communicate(timeout=120)
        finally:
            process.terminate()
        codes = [self.note(rank, "code") for rank in range(self.count)] if self.count > 1 else [process.returncode]
        assert codes == [code] * self.count, errors
        return [json.loads(line) for line in errors.splitlines()]

    def run(self, *more, code=0):
        return self.finish(self.start(*more), code)

    def peak(self, *more, code=0):
        """The most MB that a rank held in a run."""
        self.gauge = [sys.executable, "-S", "-c", GAUGE]
        self.run(*more, code=code)
        return max(self.note(rank, "peak") for rank in range(self.count)) / 1e6

    def note(self, rank, kind):
        return int((self.parent / f"rank{rank}.{kind}").read_text())

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.name != "report.json"}

    def report(self):
        def timeless(pairs):
            return {
                key: value
                for key, value in pairs
                if "second" not in key and key not in ("device", "estimated_memory_bytes")
            }

        return json.loads((self.folder / "report.json").read_text(encoding="utf-8"), object_pairs_hook=timeless)


def messages(events, kind):
    return [event["message"] for event in events if event["event"] == kind]


@pytest.fixture
def ranks(sastrugi):
    y, x = np.mgrid[:130, :128]
    header = "ncols 128\nnrows 130\nxllcorner 0\nyllcorner 0\ncellsize 100"
    np.savetxt("valley.asc", 3200.0 - 6 * y + 0.1 * (x - 50) ** 2, fmt="%.1f", header=header, comments="")
    np.savetxt("ice.asc", np.maximum(150 - 8 * abs(x - 8 - y // 3), 0), fmt="%d", header=header, comments="")
    open_box("pool.obj", (4, 0.5, 4))
    box("block.obj", (2, 0.3, 0.7), (0, 0.15, 0))
    box("ball.obj", (0.3, 0.3, 0.5), (-1.2, 0.3, 0))
    box("step.obj", (2.4, 0.4, 4), (-0.8, 0.2, 0))
    box("dam.obj", (1, 1.4, 3), (-0.3, 0.7, 0))
    return lambda count, command: Ranks(sastrugi.folder, count, command)


def compare(ranks, command, counts):
    """Gives the kinds of work that each count of ranks has shared."""
    alone = ranks(1, command)
    warnings = messages(alone.run(), "warning")
    assert alone.files()
    for count in counts:
        together = ranks(count, command)
        assert messages(together.run(), "warning") == warnings
        assert together.files() == alone.files()
        report = together.report()
        cluster = report.pop("cluster")
        assert report == alone.report()
        assert cluster["ranks"] == count
        yield {kind for kind, traffic in cluster["shared"].items() if traffic["bytes"] > 0}


@pytest.mark.parametrize("case", CASES)
def test_two_and_four_ranks_give_the_bytes_of_one(ranks, case):
    command, shared = CASES[case]
    assert list(compare(ranks, command, (2, 4))) == [shared, shared]


@pytest.mark.parametrize(
    "case", ["glacier", pytest.param("walled glacier", marks=pytest.mark.long), "water", "mpm", "dem"]
)
def test_two_ranks_with_devices_give_the_bytes_of_one(ranks, case):
    command, shared = CASES[case]
    assert list(compare(ranks, f"{command} --device opencl", [2])) == [shared]
    [stage] = json.loads(Path("on2/report.json").read_text(encoding="utf-8"))["stages"]
    [alone] = json.loads(Path("on1/report.json").read_text(encoding="utf-8"))["stages"]
    assert stage["device"]["peak_bytes"] < 0.8 * alone["device"]["peak_bytes"]


@pytest.mark.long
@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize("case", LONGER)
def test_longer_runs_give_the_bytes_of_one(ranks, case, device):
    [shared] = compare(ranks, f"{LONGER[case]} --device {device}", [3])
    assert "halos" in shared


@pytest.mark.parametrize(("command", "limit"), LARGE)
def test_a_job_too_large_for_one_rank_fits_on_four(ranks, command, limit):
    command += " --frames 1 -o a.sastrugi"
    alone, together = ranks(1, command), ranks(4, command)
    [error] = messages(alone.run("--memory-limit", f"{limit}MB", code=2), "error")
    assert "more ranks" in error
    assert together.peak("--memory-limit", f"{limit}MB", "--checkpoint-every", "0") < limit
    if os.environ.get("SASTRUGI_THOROUGH"):
        assert alone.peak() > limit
        assert together.files() == alone.files()


def stop_at_third_frame(run, *more):
    """Leaves a checkpoint of two frames."""
    (run.folder / "a03.sastrugi").mkdir()
    run.run("--checkpoint-every", "0", *more, code=1)
    (run.folder / "a03.sastrugi").rmdir()


@pytest.mark.parametrize("counts", [(2, 3), *(pytest.param(pair, marks=pytest.mark.long) for pair in [(1, 2), (2, 1)])])
@pytest.mark.parametrize("case", ["water", "mpm", pytest.param("dem", marks=pytest.mark.long)])
def test_a_divided_store_resumes_on_another_number_of_ranks(ranks, case, counts):
    command = f"{DIVIDED[case]} -o a##.sastrugi"
    unbroken = ranks(1, command)
    unbroken.run()
    files = unbroken.files()
    unbroken.folder.rename("unbroken")
    stopped = ranks(counts[0], command)
    stop_at_third_frame(stopped)
    stopped.folder.rename(f"on{counts[1]}")
    resumed = ranks(counts[1], command)
    assert any(note.startswith("resuming") for note in messages(resumed.run("--resume"), "note"))
    assert resumed.files() == files
    assert len(files) == 4


@pytest.mark.long
@pytest.mark.parametrize(("command", "limit"), LARGE)
def test_a_job_too_large_for_one_rank_resumes_on_four(ranks, command, limit):
    run = ranks(4, f"{command} --frames 3 -o a##.sastrugi --memory-limit {limit}MB")
    stop_at_third_frame(run)
    assert run.peak("--resume") < limit


@pytest.mark.long
def test_a_later_stage_gets_the_whole_store(ranks):
    Path("two.yaml").write_text(
        "inputs: [pool.obj]\nstages:\n"
        "  - {effect: snow-sim, fill: block.obj, spacing: 3.4cm, stiffness: 5e3, duration: 0.01s}\n"
        "  - {effect: snow-sim, method: sph, stiffness: 5e3, duration: 0.002s}\n",
        encoding="utf-8",
    )
    [shared] = compare(ranks, "run ../two.yaml -o a.sastrugi", [2])
    assert "joins" in shared


def test_a_run_that_shares_nothing_warns_once(ranks):
    [warning] = messages(ranks(2, "convert ../pool.obj -o a.glb").run(), "warning")
    assert "nothing in this run can be shared" in warning


def test_ranks_agree_on_a_time_limit(ranks):
    run = ranks(2, f"snow ../pool.obj ../ball.obj --spacing 2cm --time-limit 0.05s -o a.png {PICTURE}")
    assert any("time limit" in warning for warning in messages(run.run(), "warning"))
    assert set(run.files()) == {"a.png"}


def test_an_input_that_one_rank_lacks_ends_all(ranks):
    run = ranks(3, "convert own.obj -o a.ply")
    box(run.folder / "own.obj", (1, 1, 1), (0, 0, 0))
    Path("rank1").mkdir()
    [error] = messages(run.run(code=2), "error")
    assert error.startswith("own.obj: cannot open")
    assert set(run.files()) == {"own.obj"}


def test_a_frame_that_one_rank_cannot_write_ends_all(ranks):
    run = ranks(2, f"render ../pool.obj {PICTURE} -o t##.png --frames 9")
    (run.folder / "t03.png").mkdir()
    [error] = messages(run.run(code=1), "error")
    assert error.startswith("t03.png: cannot write")
    assert not (run.folder / "t09.png").exists()


def test_an_interrupt_of_one_rank_stops_the_runs_of_the_others(ranks):
    run = ranks(2, f"{GLACIER} --frames 2000 --duration 2000y --sweep seed=1,2 -o a{{seed}}.asc")
    process = run.start()
    next(line for line in process.stderr if "passing time" in line)
    os.kill(run.note(1, "pid"), signal.SIGINT)
    assert messages(run.finish(process, 130), "error") == ["interrupted"]
    assert not run.files()


def test_a_killed_job_resumes_on_another_number_of_ranks(ranks):
    command = f"{GLACIER} --duration 6y --frames 12 -o a.sastrugi -o a##.asc"
    alone, killed = ranks(1, command), ranks(2, command)
    alone.run()
    with killed.start("--checkpoint-every", "0") as process:
        next(line for line in process.stderr if "passing time" in line)
        while not (killed.folder / "a.sastrugi.checkpoint/progress").exists():
            assert process.poll() is None
            time.sleep(0.001)
        os.kill(killed.note(1, "pid"), signal.SIGKILL)
        process.communicate(timeout=120)
    assert not (killed.folder / "a.sastrugi").exists()
    killed.folder.rename("on3")
    resumed = ranks(3, command)
    assert any(note.startswith("resuming") for note in messages(resumed.run("--resume"), "note"))
    # A rank that is killed as it writes leaves its temporary file.
    assert {name: data for name, data in resumed.files().items() if name[0] != "."} == alone.files()
