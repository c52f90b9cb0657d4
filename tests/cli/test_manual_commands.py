"""The manual's commands work. All are checked and a few are run as drafts; with SASTRUGI_THOROUGH all are run."""

import json
import os
import re
import shlex
import subprocess
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT
from stand_ins import MAKERS, provide

CHEAP_PAGES = {"docs/formats.md", "docs/masks.md", "docs/terrain.md", "docs/viewer.md", "docs/photo-desnow.md"}
OUTPUT_OPTIONS = {"-o", "--sites", "--particles", "--maps", "--report", "--snow-mask"}
DRAFT = {"quality": "draft", "image-size": "64x36", "samples": "1", "texture-size": "256"}
SLOW_MOVERS = {"avalanche", "floes", "waves"}


def commands_of(page):
    """The arguments of each command in a fenced or indented block."""
    commands, fenced = [], False
    for line in page.read_text(encoding="utf-8").replace("\\\n", " ").splitlines():
        fenced ^= line.lstrip().startswith("```")
        if (fenced or line.startswith("    ")) and line.lstrip().startswith("sastrugi "):
            synopsis = page.name == "usage.md" and re.search(r"\[|\.\.\.|COMMAND", line)
            commands += [] if synopsis else [shlex.split(line.partition(" #")[0])[1:]]
    return commands


PAGES = {
    page.relative_to(ROOT).as_posix(): commands
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page.name != "reference.md" and (commands := commands_of(page))
}


@cache
def tasks():
    listed = json.loads(subprocess.check_output([PROGRAM, "list", "--json"]))
    return {task["name"]: task for task in listed["effects"] + listed["commands"]}


def inputs_of(command):
    return list(takewhile(lambda word: not word.startswith("-"), command[1:]))


def outputs_of(command):
    return [name for option, name in pairwise(command) if option in OUTPUT_OPTIONS]


def read_by(command):
    return [word for option, word in pairwise(command) if option not in OUTPUT_OPTIONS]


def files_of(folder, output):
    """Those of a file's name, a folder's or a sequence's."""
    pattern = re.sub(r"/(#+)$", r"/*.\1.*", output.rstrip("/"))  # maps for every frame
    found = folder.glob(pattern.replace("#", "[0-9]"))
    return [file for path in found for file in (path, *path.rglob("*")) if file.is_file()]


def as_draft(command):
    """Adds options that make a command cheap; a later value replaces an earlier one."""
    if command[0] == "run":
        return command + [f"--set={name}={value}" for name, value in DRAFT.items()]
    task, settings = tasks().get(command[0], {}), dict(DRAFT)
    if any(re.search(r"#|\.mp4$|\.gif$", name) for name in outputs_of(command)):
        settings["frames"] = "2"
    if command[0] == "convert":  # it refuses this for a scene that no effect has touched
        del settings["texture-size"]
    if task.get("kind") == "brief":
        settings["duration"] = "5s" if command[0] in SLOW_MOVERS else "0.25s"
    known = {parameter["name"] for parameter in task.get("parameters", [])}
    return command + [f"--{name}={value}" for name, value in settings.items() if name in known]


def check(sastrugi, command):
    """Options, values, outputs and recipes are checked before any input is opened, so a missing one ends the run."""
    task, inputs = command[0], inputs_of(command)
    options = command[1 + len(inputs) :]
    for option, word in pairwise(command):
        if option in ("run", "view", "--weather"):  # what these name is opened first
            provide(sastrugi.folder, word)
    if task in ("help", "list"):
        assert sastrugi(*command).stdout
    elif task == "view":
        view(sastrugi, command)
    else:
        absent = "absent" + (Path(inputs[0]).suffix if inputs and task != "run" else "")
        words = [*command, f"--set=inputs={absent}"] if task == "run" else [task, absent, *options]
        assert re.search(rf"{absent}: (cannot open|is no PNG)", sastrugi(*words, code=2).stderr), shlex.join(command)


def view(sastrugi, command):
    with sastrugi.start(*command, "--no-browser") as process:
        try:
            address = process.stdout.readline()
        finally:
            process.terminate()
        assert address.startswith("http://127.0.0.1:"), process.stderr.read()
    assert process.returncode == 130


def run(sastrugi, command):
    for word in read_by(command):
        provide(sastrugi.folder, word)
    if command[0] == "view":
        return view(sastrugi, command)
    for output in outputs_of(command):  # an earlier command's file must not pass for this one's
        for file in files_of(sastrugi.folder, output):
            file.unlink()
    before = set(sastrugi.folder.rglob("*"))
    printed = sastrugi(*as_draft(command)).stdout
    for output in outputs_of(command):
        sizes = [file.stat().st_size for file in files_of(sastrugi.folder, output)]
        assert min(sizes, default=0) > 0, f"{output} is missing or empty"
    assert printed or set(sastrugi.folder.rglob("*")) - before


def test_commands_are_found_in_both_kinds_of_block(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("sastrugi is prose\n\n    sastrugi snow \\\n        -o a#.png\n\n```sh\nsastrugi age # why\n```\n")
    assert commands_of(page) == [["snow", "-o", "a#.png"], ["age"]]
    assert set(PAGES) > CHEAP_PAGES


@pytest.mark.parametrize("page", PAGES)
def test_the_program_accepts_a_page_s_commands(sastrugi, page):
    written = set()
    for command in PAGES[page]:
        check(sastrugi, command)
        assert not set(outputs_of(command)) & set(read_by(command)), "an output would overwrite an input"
        files = {name for name in inputs_of(command) if "." in name and not (ROOT / name).exists()}
        assert files <= written | set(MAKERS), "add a stand-in to stand_ins.py"
        written.update(outputs_of(command))


@pytest.mark.parametrize("page", PAGES if "SASTRUGI_THOROUGH" in os.environ else sorted(CHEAP_PAGES))
def test_a_page_s_commands_run_as_drafts(sastrugi, page):
    failures = []
    for command in PAGES[page]:
        try:
            run(sastrugi, command)
        except AssertionError as error:
            failures.append(f"sastrugi {shlex.join(command)}\n{error}")
    assert not failures, "\n\n".join(failures)
