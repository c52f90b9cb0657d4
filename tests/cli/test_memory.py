"""The estimates of memory, against what a run takes and against --memory-limit."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

# A child starts with its parent's peak, so a small process stands between.
GAUGE = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss * 1024)"


def estimate_over_peak(sastrugi, arguments):
    command = [sastrugi.program, *arguments.split(), "--threads", "2", "--quiet", "--report", "report.json"]
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", GAUGE, *command]))
    return json.loads(Path("report.json").read_text("utf-8"))["estimated_memory_bytes"] / peak


@pytest.mark.parametrize(
    "arguments",
    [
        "snow --quality draft -o out.glb",
        "drift --quality draft -o out.glb",
        "rain --quality draft --duration 5min -o out.glb",
        "glacier --quality draft --duration 20y -o out.glb",
        "snow --quality draft --as texture -o out.glb",
        "snow --quality draft -o out.vdb",
        "sand builtin:sandbox --method bcre --duration 0.01s -o out.sastrugi",
        "snowflake --count 6 -o out.glb",
        "tracks builtin:plough -o out.glb",
        "snow-sim builtin:plough --quality draft -o out.glb",
        "liquid builtin:statue --quality draft -o out.glb",
        "sand --grain-size 4mm --duration 0.2s -o out.glb",
        "floes --duration 1s -o out.glb",
        "waterfall --quality draft --duration 5s --samples 1 -o out.png",
        "avalanche --duration 5s -o out.tif",
        "snow builtin:mountain -o out.glb",
        "droplets -o out.glb",
        "droplets -o out.sastrugi",
        "droplets --quality draft --duration 1s --maps maps",
        "droplets --max-triangles 5000 -o out.glb",
        "sand --method bcre --duration 0.5s -o out.sastrugi",
        "glacier --duration 2y --spacing 12m -o out.tif",
        "photo-snow picture.png -o out.jpg",
        "photo-desnow picture.png -o out.jpg",
    ],
)
def test_the_estimate_is_near_the_peak(sastrugi, arguments):
    Image.new("RGB", (1600, 900), "grey").save("picture.png")
    assert estimate_over_peak(sastrugi, arguments) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("effect", ["snow --quality draft", "droplets", "frost"])
def test_the_estimate_counts_what_a_state_holds(sastrugi, effect):
    sastrugi(*effect.split(), "-o", "in.sastrugi")
    assert estimate_over_peak(sastrugi, "convert in.sastrugi -o out.glb") == pytest.approx(1, abs=0.3)


def test_drops_are_meshed_as_far_as_they_fit(sastrugi):
    run = sastrugi("droplets", "--memory-limit", "10MB", "-o", "out.glb")
    assert "--memory-limit: the smallest drops are left out" in run.stderr


def test_a_photograph_that_cannot_fit_is_refused(sastrugi):
    Image.new("RGB", (800, 600), "grey").save("picture.png")
    run = sastrugi("photo-desnow", "picture.png", "--memory-limit", "50MB", "-o", "out.png", code=2)
    assert "800 x 600 pixels need about" in run.stderr
    assert list(sastrugi.files()) == ["picture.png"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("snowflake --count 6 --memory-limit 50MB", "these crystals need"),
        ("tracks builtin:plough --preset sand --memory-limit 20MB", "the disturbed ground outgrows it after"),
        ("snow-sim builtin:plough --memory-limit 48MB", "the disturbed ground outgrows it after"),
        ("liquid builtin:statue --quality draft --memory-limit 30MB", "until their grid outgrows it"),
    ],
)
def test_what_outgrows_the_limit_stops(sastrugi, arguments, message):
    assert message in sastrugi(*arguments.split(), "-o", "out.glb", code=2).stderr
    assert not sastrugi.files()


def test_parts_that_fit_only_singly_are_warned_of(sastrugi):
    command = ("liquid", "--spacing", "1cm", "--duration", "0.02s", "--particles", "out.ply", "--memory-limit")
    assert "with the scene they may take" in sastrugi(*command, "40MB").stderr
    assert "with the scene they may take" not in sastrugi(*command, "200MB").stderr


def test_a_splash_too_wide_to_mesh_can_still_be_written_as_particles(sastrugi):
    sastrugi("liquid", "builtin:statue", "--quality", "draft", "-o", "splash.sastrugi")
    command = ("convert", "splash.sastrugi", "--memory-limit", "20MB")
    assert "spread so widely" in sastrugi(*command, "-o", "out.glb", code=2).stderr
    sastrugi(*command, "--particles", "out.ply")
    assert "out.ply" in sastrugi.files()
    assert "out.glb" not in sastrugi.files()


def test_a_splash_that_will_pass_the_limit_in_all_is_warned_of_before_its_first_step(sastrugi):
    command = ("liquid", "builtin:statue", "--quality", "draft", "--duration", "0.3s", "--memory-limit", "60MB")
    events = [
        json.loads(line) for line in sastrugi(*command, "-o", "out.glb", "--progress", "json").stderr.splitlines()
    ]
    texts = [str(event) for event in events]
    (warned,) = (k for k, text in enumerate(texts) if "with the scene they may take" in text)
    assert warned < next(k for k, text in enumerate(texts) if "passing time" in text)
