"""--sweep runs a job once for each combination of values."""

import json
from pathlib import Path

import pytest

COARSE = ("--spacing", "50cm")


def test_each_run_of_a_sweep_is_the_run_that_its_values_give(sastrugi, slab):
    sweep = ("--sweep", "depth=5cm,20cm", "--sweep", "seed=2..3")
    runs = sastrugi.report(slab, *COARSE, *sweep, "-o", "{depth}-{seed}.ply")["runs"]
    assert [run["outputs"] for run in runs] == [["5cm-2.ply"], ["5cm-3.ply"], ["20cm-2.ply"], ["20cm-3.ply"]]
    assert runs[2]["sweep"] == {"depth": "20cm", "seed": "2"}
    sastrugi.snow(slab, *COARSE, "--depth", "20cm", "--seed", "2", "-o", "lone.ply")
    files = sastrugi.files()
    assert files["lone.ply"] == files["20cm-2.ply"] != files["5cm-2.ply"]


def test_one_report_holds_the_warnings_of_all_runs(sastrugi, slab):
    report = sastrugi.report(slab, *COARSE, "--wind-from", "N", "--sweep", "wind=0,5")
    assert [len(run["warnings"]) for run in report["runs"]] == [1, 0]
    assert report["warnings"] == report["runs"][0]["warnings"]


def test_a_recipe_is_swept_with_a_report_for_each_run(sastrugi, slab):
    stage = "{effect: snow, spacing: 50cm, quality: draft}"
    Path("r.yaml").write_text(f"inputs: {slab}\nstages: [{stage}]\noutputs: 'a{{snow.wind}}.ply'\n")
    sastrugi("run", "r.yaml", "--sweep", "snow.wind=0,18km/h", "--report", "r{snow.wind}.json")
    report = json.loads(Path("r18km_h.json").read_text())
    assert report["stages"][0]["parameters"]["wind"] == pytest.approx(5)
    assert report["outputs"] == ["a18km_h.ply"]
    Path("r.yaml").write_text(f"inputs: {slab}\nstages: [{stage}]\nsweep: seed=1..2\noutputs: a.ply\n")
    assert "cannot hold a sweep" in sastrugi("run", "r.yaml", code=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sweep seed", "write it as NAME=VALUE"),
        ("--sweep seed=3..1", "not a range"),
        ("--sweep seed=1,,2", "a value is empty"),
        ("--sweep seed=1..3,2", "has 2 twice"),
        ("--sweep seed=1,x", "--sweep seed=1,x: "),
        ("--sweep sead=1", "did you mean --seed"),
        ("--sweep seed=1 --sweep seed=2", "swept already"),
        ("--sweep seed=1..200 --sweep depth=0..99", "more than 10000 runs"),
        ("--sweep seed=1,2 --sites s.csv", "s.csv: every run of the sweep would write it; put {seed} in its name"),
        ("--sweep seed=1,2 --report slab.obj", "inputs are never overwritten"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(sastrugi, slab, options, message):
    before = sastrugi.files()
    assert message in sastrugi.snow(slab, *options.split(), "-o", "a{seed}.ply", code=2).stderr
    assert sastrugi.files() == before
