"""The particle solvers on an OpenCL device against the processor. Runs are short, since such flows are chaotic."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from test_device import on_both
from vessels import box, open_box, particles

DRAFT = ("--quality", "draft")


def differences(sastrugi, *arguments):
    """How far each particle is from the processor's, m. A second run on the device must give the same bytes."""
    on_both(sastrugi, *arguments, *DRAFT, "--particles", "{}.csv", "-o", "{}.sastrugi")
    first = Path("opencl.sastrugi").read_bytes()
    again = ("--particles", "opencl.csv", "-o", "opencl.sastrugi", "--device", "opencl", "--report", "report.json")
    assert "warning" not in sastrugi(*arguments, *DRAFT, *again).stderr
    assert Path("opencl.sastrugi").read_bytes() == first
    cpu, device = (np.sort(particles(f"{name}.csv"), order="id") for name in ("cpu", "opencl"))
    assert len(cpu) > 300
    assert np.array_equal(cpu["id"], device["id"])
    return np.sqrt(sum((cpu[axis] - device[axis]) ** 2 for axis in "xyz"))


@pytest.fixture
def cup(sastrugi):
    """A cup without thickness, and a free weight that is about to land on a load 4 cm deep."""
    box("load.obj", (0.1, 0.04, 0.1), (0, 0.02, 0))
    weight = box("weight.obj", (0.04, 0.02, 0.04), (0.01, 0.052, 0))
    return open_box("cup.obj", (0.1, 0.2, 0.1)), weight, "--dynamic", "weight", "--fill", "load.obj"


def test_mpm_snow_under_a_weight_repeats_and_is_the_same_to_ten_microns(sastrugi, cup):
    throw = ("--velocity", "0.5,-0.2,0", "--spacing", "1cm", "--duration", "0.06s")
    assert differences(sastrugi, "snow-sim", *cup, *throw).max() < 1e-5


def test_mpm_sand_in_a_carried_cup_repeats_and_is_the_same_to_ten_microns(sastrugi, cup):
    Path("route.csv").write_text("time,x,y,z\n0,0,0,0\n0.1,0.03,0.01,0\n")
    carried = (cup[0], "--path", "route.csv", "--keep-heading", "--fill", "load.obj")
    sand = ("--method", "mpm", "--spacing", "2cm", "--duration", "0.08s")
    assert differences(sastrugi, "sand", *carried, *sand).max() < 1e-5


def test_dem_sand_under_a_weight_repeats_and_is_the_same_to_a_fifth_of_a_millimetre(sastrugi, cup):
    found = differences(sastrugi, "sand", *cup, "--method", "dem", "--grain-size", "1cm", "--duration", "0.06s")
    assert found.max() < 2e-4
    assert np.median(found) < 2e-6


def test_sph_with_a_float_and_a_stream_repeats_and_is_the_same_to_a_fifth_of_a_millimetre(sastrugi, cup):
    stream = ("--pour", "-0.03,0.08,0", "--flow", "0.3l/s", "--drain", "0.05,0,0.05", "--body-density", "500")
    found = differences(sastrugi, "liquid", *cup, *stream, "--method", "sph", "--spacing", "1cm", "--duration", "0.08s")
    assert found.max() < 2e-4
    assert np.median(found) < 2e-6


def test_what_has_no_kernels_runs_on_the_processor_and_says_so(sastrugi, cup):
    snow = (*cup, *DRAFT, "--spacing", "1cm", "--duration", "0.02s", "--integrator", "implicit")
    assert "--integrator implicit has no" in sastrugi("snow-sim", *snow, "--device", "opencl", "-o", "a.glb").stderr
    Path("route.csv").write_text("0,0,0.042,0\n0.05,0,0.02,0\n")
    piston = (cup[0], box("piston.obj", (0.12, 0.02, 0.12), (0, 0, 0)), "--path", "route.csv", "--keep-heading")
    sand = ("--fill", "load.obj", "--method", "dem", "--grain-size", "1cm", "--duration", "0.05s", *DRAFT)
    assert "crushes" in sastrugi("sand", *piston, *sand, "--device", "opencl", "--particles", "crushed.csv").stderr
    heights = particles("crushed.csv")["y"]
    assert heights.min() > 0
    assert heights.max() < 0.02


def test_a_device_that_is_too_small_refuses_a_pour_at_once_and_names_grains_that_fit(sastrugi, cup):
    sand = ("sand", cup[0], "--method", "dem", "--device", "opencl", "--memory-limit", "200MB", "--particles", "a.csv")
    pour = ("--pour", "0,0.1,0", "--amount", "0.4l", "--grain-size", "1.4mm")
    refusal = sastrugi(*sand, *pour, code=2).stderr
    needed, size = re.search(r"needs (\d+) MB, .* may take 2\d\d MB; give --grain-size ([\d.]+)m", refusal).groups()
    assert int(needed) * (0.0014 / float(size)) ** 3 < 200
    sastrugi(*sand, "--fill", "load.obj", "--grain-size", "5.6mm", "--duration", "0.06s", "--report", "report.json")
    peak = json.loads(Path("report.json").read_text("utf-8"))["stages"][0]["device"]["peak_bytes"]
    assert 1e6 * int(needed) == pytest.approx(4**3 * peak, rel=0.3)
