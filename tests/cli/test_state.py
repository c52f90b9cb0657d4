"""State files hold a whole world, say when they are damaged, and stay readable."""

import json
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
import trimesh
from conftest import PROGRAM, ROOT
from readers import validator_errors

COARSE = ["--quality", "draft", "--spacing", "10cm"]


def fields_of(content):
    """Walks a file as docs/state.md describes it, and gives each field's name and place."""
    at = 12
    while True:
        checksum, length, _, _, _, _, _, stored = struct.unpack_from("<I4B3Q", content, at)
        end = at + 32 + length + stored
        assert zlib.crc32(content[at + 4 : end]) == checksum
        if not length:
            return
        yield content[at + 32 : at + 32 + length].decode(), at, end
        at = end


def test_commands_through_a_state_equal_a_recipe(sastrugi, slab):
    trimesh.load(slab).export("slab.glb")
    stages = "[{effect: age, years: 20}, {effect: season, duration: 5h}, {effect: snow, depth: 6cm}]"
    shared = "inputs: slab.glb\nquality: draft\nspacing: 10cm\nlocation: -40,170\n"
    Path("r.yaml").write_text(f"{shared}stages: {stages}\noutputs: [whole.sastrugi, whole.glb]")
    sastrugi("run", "r.yaml")
    sastrugi("age", "slab.glb", "--years", "20", "--location", "-40,170", *COARSE, "-o", "1.sastrugi")
    Path("slab.glb").unlink()
    sastrugi("season", "1.sastrugi", "--duration", "5h", *COARSE, "-o", "2.sastrugi")
    sastrugi("snow", "2.sastrugi", "--depth", "6cm", *COARSE, "-o", "3.sastrugi")
    sastrugi("convert", "3.sastrugi", "-o", "3.glb")
    assert Path("3.sastrugi").read_bytes() == Path("whole.sastrugi").read_bytes()
    assert Path("3.glb").read_bytes() == Path("whole.glb").read_bytes()
    assert validator_errors("3.glb") == [set()]


def test_a_terrain_keeps_its_grid(sastrugi):
    rows = "\n".join(" ".join(str(abs(x - 4) + abs(y - 4)) for x in range(9)) for y in range(9))
    Path("pit.asc").write_text(f"ncols 9\nnrows 9\nxllcorner 500\nyllcorner 900\ncellsize 5\n{rows}\n")
    storm = ["--preset", "storm", "--duration", "3h", "--quality", "draft", "--spacing", "1m"]
    sastrugi("rain", "pit.asc", *storm, "-o", "wet.sastrugi", "-o", "first.asc")
    sastrugi("convert", "wet.sastrugi", "-o", "second.asc")
    assert Path("first.asc").read_text() == Path("second.asc").read_text()
    depths = [line.split() for line in Path("first.asc").read_text().splitlines()[-9:]]
    assert float(depths[4][4]) > 1
    assert float(depths[0][0]) < 0.01


def test_damage_is_named_and_nothing_is_written(sastrugi, slab):
    sastrugi("snow", slab, *COARSE, "-o", "good.sastrugi")
    good = Path("good.sastrugi").read_bytes()
    places = {name: (start, end) for name, start, end in fields_of(good)}
    start, end = places["coat.loose.water"]
    cases = [
        (good[: end - 1] + bytes([good[end - 1] ^ 1]) + good[end:], "checksum is wrong in the field coat.loose.water"),
        (good[:start] + good[end:], "fields are missing"),
        (good[:-40], "cut short"),
        (good[:8] + struct.pack("<I", 999) + good[12:], "version 999"),
        (b"v 0 0 0\n" * 9, "not a state file"),
    ]
    for content, expected in cases:
        Path("bad.sastrugi").write_bytes(content)
        assert expected in sastrugi("snow", "bad.sastrugi", "-o", "out.glb", code=2).stderr
    assert "give it alone" in sastrugi("snow", "good.sastrugi", slab, "-o", "out.glb", code=2).stderr
    assert "drop --units" in sastrugi("snow", "good.sastrugi", "--ground", "-o", "out.glb", code=2).stderr
    assert "never overwritten" in sastrugi("snow", "good.sastrugi", "-o", "good.sastrugi", code=2).stderr
    assert not Path("out.glb").exists()


def built_in_runs():
    """Each method and each preset of every effect that leaves a world."""
    for effect in json.loads(subprocess.check_output([PROGRAM, "list", "--json"]))["effects"]:
        options = [f"--method={method}" for method in effect["methods"][1:]]
        options += [f"--preset={preset['name']} --quality=draft" for preset in effect["presets"][1:]]
        for option in ["--seed=0", *options] if not effect["name"].startswith("photo") else []:
            run = f"{effect['name']} {option}"
            yield pytest.param(run, marks=[] if run == "waves --seed=0" else pytest.mark.long)


@pytest.mark.parametrize("run", list(built_in_runs()))
def test_a_whole_run_s_state_opens_with_all_its_matter(sastrugi, run):
    sastrugi(*run.split(), "-o", "made.sastrugi", "--report", "made.json")
    sastrugi("convert", "made.sastrugi", "-o", "copy.sastrugi", "--report", "copy.json")
    made, copy = (json.loads(Path(name).read_text("utf-8"))["ledger"] for name in ("made.json", "copy.json"))
    for name, account in made.items():
        assert copy[name] == pytest.approx(account, rel=1e-9)
    for matter in made["water"], made["mineral"]:
        assert matter["stored_kg"] == pytest.approx(matter["in_kg"] - matter["out_kg"], abs=1e-6 * matter["in_kg"])


@pytest.mark.parametrize("sample", sorted(ROOT.glob("tests/states/*.sastrugi")), ids=lambda path: path.stem)
def test_every_format_version_opens_whole_and_goes_on(sastrugi, sample):
    sastrugi("convert", sample, "-o", "out.glb", "--report", "report.json")
    ledger = json.loads(Path("report.json").read_text())["ledger"]
    for name, account in json.loads(sample.with_suffix(".json").read_text()).items():
        assert ledger[name] == pytest.approx(account, rel=1e-12)
    assert validator_errors("out.glb") == [set()]
    sastrugi("season", sample, "--duration", "2h", "--quality", "draft", "--report", "report.json")
    water = json.loads(Path("report.json").read_text())["ledger"]["water"]
    assert water["stored_kg"] == pytest.approx(water["in_kg"] - water["out_kg"], rel=1e-6)


def test_the_newest_version_has_a_sample(sastrugi, slab):
    sastrugi("convert", slab, "-o", "new.sastrugi")
    [version] = struct.unpack_from("<I", Path("new.sastrugi").read_bytes(), 8)
    assert list(ROOT.glob(f"tests/states/v{version}-*.sastrugi"))
