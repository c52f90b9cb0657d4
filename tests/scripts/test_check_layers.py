"""The layer check passes what the architecture allows, and fails the rest."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_layers.py"


def check(root, file, include, header):
    for path, text in ((header, ""), (file, f"#include <stdio.h>\n#include {include}\n")):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("file", "include", "header"),
    [
        ("src/world/a.c", '"base/b.h"', "src/base/b.h"),
        ("src/formats/gltf/a.c", '"formats/b.h"', "src/formats/b.h"),
        ("src/effects/snow/a.c", '"effects/snow/b.h"', "src/effects/snow/b.h"),
        ("src/effects/snow/a.c", '"effects/b.h"', "src/effects/b.h"),
        ("src/run/a.c", '"effects/snow/b.h"', "src/effects/snow/b.h"),
        ("src/api/a.c", '"sastrugi/b.h"', "include/sastrugi/b.h"),
        ("apps/cli/a.c", "<sastrugi/b.h>", "include/sastrugi/b.h"),
        ("apps/cli/a.c", '"b.h"', "apps/cli/b.h"),
        ("apps/cli/a.c", '"../host/host.h"', "apps/host/host.h"),
        ("src/base/system.c", "<unistd.h>", "src/base/b.h"),
    ],
)
def test_allowed(tmp_path, file, include, header):
    result = check(tmp_path, file, include, header)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "include", "header"),
    [
        ("src/base/a.c", '"world/b.h"', "src/world/b.h"),
        ("src/base/a.h", '"../world/b.h"', "src/world/b.h"),
        ("src/formats/a.c", "<scenes/b.h>", "src/scenes/b.h"),
        ("src/effects/ice/a.c", '"effects/snow/b.h"', "src/effects/snow/b.h"),
        ("src/effects/a.h", '"effects/snow/b.h"', "src/effects/snow/b.h"),
        ("src/effects/snow/a.c", '"render/b.h"', "src/render/b.h"),
        ("src/run/a.c", '"sastrugi/b.h"', "include/sastrugi/b.h"),
        ("apps/cli/a.c", '"base/b.h"', "src/base/b.h"),
        ("include/sastrugi/a.h", '"base/b.h"', "src/base/b.h"),
    ],
)
def test_refused(tmp_path, file, include, header):
    result = check(tmp_path, file, include, header)
    assert result.returncode == 1
    assert f"{file}:2: includes {header}" in result.stderr


def test_a_new_folder_needs_a_layer(tmp_path):
    result = check(tmp_path, "src/extras/a.c", '"base/b.h"', "src/base/b.h")
    assert result.returncode == 1
    assert "src/extras is in no layer" in result.stderr


@pytest.mark.parametrize("file", ["src/formats/a.c", "apps/viewer/a.c"])
def test_system_calls_are_refused_elsewhere(tmp_path, file):
    assert "system calls belong in" in check(tmp_path, file, "<sys/stat.h>", "src/base/b.h").stderr
