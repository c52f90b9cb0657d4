"""Ranks of `sastrugi-mpi` on one machine give the bytes of `sastrugi`, and fail and resume together."""

import json
import os
import signal
import subprocess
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
    "glacier": (f"{GLACIER} --duration 1y -o a.sastrugi", {"halos", "joins"}),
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
        {"halos", "joins"},
    ),
}


class Ranks:
    """Runs a command in a folder of its own, beside the inputs."""

    def __init__(self, parent, count, command):
        self.parent, self.count, self.folder = parent, count, parent / f"on{count}"
        self.words = [*command.split(), "--report", "report.json", "--progress", "json"]
        self.folder.mkdir(exist_ok=True)

    def start(self, *more):
        launch = ["mpirun", "-np", str(self.count), "sh", "-c", WRAPPER, "sh", MPI_PROGRAM]
        words = [*(launch if self.count > 1 else [PROGRAM]), *self.words, *more]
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

    def note(self, rank, kind):
        return int((self.parent / f"rank{rank}.{kind}").read_text())

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.name != "report.json"}

    def report(self):
        def timeless(pairs):
            return {key: value for key, value in pairs if "second" not in key}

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
    return lambda count, command: Ranks(sastrugi.folder, count, command)


@pytest.mark.parametrize("case", CASES)
def test_two_and_four_ranks_give_the_bytes_of_one(ranks, case):
    command, shared = CASES[case]
    alone = ranks(1, command)
    warnings = messages(alone.run(), "warning")
    assert alone.files()
    for count in (2, 4):
        together = ranks(count, command)
        assert messages(together.run(), "warning") == warnings
        assert together.files() == alone.files()
        report = together.report()
        cluster = report.pop("cluster")
        assert report == alone.report()
        assert cluster["ranks"] == count
        assert {kind for kind, traffic in cluster["shared"].items() if traffic["bytes"] > 0} == shared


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
