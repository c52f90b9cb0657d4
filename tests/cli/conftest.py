"""Fixtures that drive the built command as a user's script would."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import trimesh

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / os.environ.get("SASTRUGI_COMMAND", "build/bin/sastrugi")
os.environ["SASTRUGI_LIBRARY"] = str(PROGRAM.parents[1] / "lib/libsastrugi.so")
os.environ["OMP_WAIT_POLICY"] = "passive"


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and "SASTRUGI_THOROUGH" not in os.environ:
        pytest.skip("scripts/validate runs the long tests")


class Command:
    """Runs `sastrugi` in a test's own folder."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.environment = dict(os.environ)

    def start(self, *arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [self.program, *arguments]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, encoding="utf-8", **streams, **options)

    def __call__(self, *arguments, code=0, **options):
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == code, err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def snow(self, *arguments, **options):
        return self("snow", *arguments, "--quality", "draft", **options)

    def report(self, *arguments):
        self.snow(*arguments, "--report", "report.json")
        return json.loads((self.folder / "report.json").read_text(encoding="utf-8"))

    def files(self):
        """Everything in the folder, hidden files included."""
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}


@pytest.fixture
def sastrugi(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(tmp_path)


@pytest.fixture
def slab(tmp_path):
    """An OBJ of 4 x 0.5 x 3 m with Y up, whose top is at y = 0.25."""
    trimesh.creation.box((4, 0.5, 3)).export(tmp_path / "slab.obj")
    return "slab.obj"


@pytest.fixture
def data():
    """Finds a real model, or skips the test."""

    def find(name):
        path = ROOT / os.environ.get("SASTRUGI_TEST_DATA", "../shared/data") / name
        if not path.exists():
            pytest.skip("SASTRUGI_TEST_DATA does not hold the real models")
        return path

    return find
