"""The commands that tell users what there is: info, list and help."""

import json
import os
import shlex
from pathlib import Path

import pytest
import trimesh


def test_info_counts_every_instance(sastrugi, slab):
    scene, box = trimesh.Scene(), trimesh.creation.box((100, 200, 300))
    scene.add_geometry(box, geom_name="box")
    scene.graph.update("copy", geometry="box", translation=[400, 0, 0])
    scene.export('two "bøxes".glb')
    inputs = json.loads(sastrugi("info", 'two "bøxes".glb', slab, "--units", "cm", "--json").stdout)["inputs"]
    assert [(i["path"], i["triangles"]) for i in inputs] == [('two "bøxes".glb', 24), (slab, 12)]
    assert inputs[0]["size_m"] == pytest.approx([5, 2, 3])


def test_info_stays_utf8_when_a_name_is_not(sastrugi, slab):
    path = Path(slab).rename("h\udcfctte.obj")
    [described] = json.loads(sastrugi("info", path, "--json").stdout)["inputs"]
    assert described["path"].endswith("tte.obj")


def test_an_implausible_size_warns(sastrugi):
    trimesh.creation.box((700, 2100, 600)).export("statue.obj")
    assert "--units" in sastrugi("info", "statue.obj").stderr
    assert "--units" not in sastrugi("info", "statue.obj", "--height", "2m").stderr


def test_list_and_help_agree(sastrugi):
    effects = json.loads(sastrugi("list", "--json").stdout)["effects"]
    assert "snow" in [effect["name"] for effect in effects]
    for effect in effects:
        assert effect["name"] in sastrugi("list").stdout
        manual = sastrugi("help", effect["name"]).stdout
        assert sastrugi(effect["name"], "--help").stdout == manual
        assert effect["methods"]
        for parameter in effect["parameters"]:
            assert f"--{parameter['name']}" in manual
        for preset in effect["presets"]:
            assert preset["name"] in manual


@pytest.mark.parametrize("share", range(4))
def test_help_begins_with_an_example_that_runs(sastrugi, share):
    """All examples have their options checked. One is run, or all with SASTRUGI_THOROUGH."""
    for k, effect in enumerate(json.loads(sastrugi("list", "--json").stdout)["effects"][share::4]):
        text = sastrugi("help", effect["name"]).stdout
        first_lines = [line.strip() for line in text.splitlines()[:4]]
        example = shlex.split(next(line for line in first_lines if line.startswith("sastrugi ")))
        for option, value in (("--image-size", "160x90"), ("--quality", "draft")):
            example += [option, value] if option in text and option not in example else []
        if (k or share != 3) and "SASTRUGI_THOROUGH" not in os.environ:
            assert "--unknown: " in sastrugi(*example[1:], "--unknown", code=2).stderr
            continue
        sastrugi(*example[1:])
        outputs = [example[i + 1] for i, word in enumerate(example) if word == "-o"]
        assert outputs
        assert all(Path(name).stat().st_size > 0 for name in outputs)
