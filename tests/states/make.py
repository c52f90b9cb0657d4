"""Writes sample state files of the current format version, each with its ledger, unless they exist.

build/venv/bin/python tests/states/make.py
"""

import json
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import trimesh
from PIL import Image

HERE = Path(__file__).resolve().parent
COMMAND = HERE.parents[1] / "build/bin/sastrugi"

# Between them, these fill every store.
RECIPES = {
    "table": """
        inputs: table.glb
        spacing: 12cm
        mask: mask.png
        stages:
          - {effect: age, years: 60, material: "*=limestone", tons: 2000, iterations: 2}
          - {effect: glaze, duration: 2h}
          - {effect: snow, depth: 8cm}
          - {effects: [{effect: season, warm: "*=20C,0.2"}, rain, icicles], duration: 8h, temperature: -6C}
    """,
    "heap": """
        inputs: table.glb
        stages:
          - {effect: sand, pour: "0,0.2,0", amount: 4l, grain-size: 16mm, duration: 0.8s, pour-time: 0.9s}
    """,
    "flood": """
        inputs: table.glb
        stages:
          - {effect: waves, pour: "0,2,0", flow: 0.02, spacing: 5cm, duration: 0.8s}
    """,
    "spill": """
        inputs: table.glb
        stages:
          - {effect: droplets, drop-scale: 12, duration: 0.3s}
          - {effect: liquid, pour: "0,1.6,0", amount: 8l, spacing: 3cm, duration: 0.6s}
    """,
    "fall": """
        inputs: table.glb
        stages:
          - {effect: waterfall, method: strings, spacing: 5cm, duration: 0.8s}
    """,
    "tread": """
        inputs: table.glb
        stages:
          - {effect: tracks, preset: mud, dynamic: geometry_0, depth: 10cm, spacing: 8cm, duration: 0.6s}
    """,
    "blown": """
        inputs: table.glb
        stages:
          - {effect: drift, wind: 12m/s, duration: 1h, spacing: 12cm, wind-cell: 60cm}
    """,
    "clods": """
        inputs: table.glb
        stages:
          - {effect: snow-sim, method: dem, pour: "0,1.3,0", amount: 4l, spacing: 3cm, duration: 0.5s}
    """,
    "frost": """
        inputs: table.glb
        stages:
          - {effect: frost, ferns-on: geometry_0, resolution: 64, crystals: 40}
    """,
    "glacier": """
        inputs: table.glb
        units: 1000
        stages:
          - {effect: glacier, spacing: 100m, duration: 40y}
    """,
    "star": """
        inputs: table.glb
        stages:
          - {effect: snowflake, count: 1, history: ["-6C,99%", "-14C,97%"]}
    """,
    "flurry": """
        inputs: table.glb
        stages:
          - {effect: snowfall, kind: rain, count: 256, duration: 0.2s}
    """,
    "pack": """
        inputs: table.glb
        stages:
          - {effect: floes, level: 0.3, extent: 3m, size: 50cm, spacing: 20cm, speed: 0.5, duration: 0.8s}
    """,
    "slide": """
        inputs: ramp.asc
        stages:
          - {effect: season, depth: 60cm, temperature: -8C, duration: 2d, skiers: 5}
          - {effect: avalanche, method: particles, thickness: 40cm, spacing: 40cm, powder: true, duration: 1.9s}
    """,
    "ice": """
        inputs: table.glb
        stages:
          - {effect: freeze, only: geometry_1, spacing: 8cm, duration: 1d, dissolved-air: 2}
          - {effect: melt, duration: 3h}
    """,
    "cast": """
        inputs: table.glb
        stages:
          - {effect: melt, only: geometry_1, spacing: 8cm, duration: 1h, impact: "0,0,0"}
          - {effect: snow, depth: 5cm, spacing: 12cm}
    """,
    "pit": """
        inputs: pit.asc
        spacing: 5m
        location: 46,8
        stages:
          - {effect: snow, depth: 20cm}
          - {effects: [season, rain], date: 2024-03-01, duration: 6h, precipitation: 20mm/h}
    """,
}


def write_inputs(folder):
    table = trimesh.creation.box((0.8, 0.05, 0.6)).apply_translation((0, 1, 0))
    picture = Image.linear_gradient("L").resize((8, 8)).convert("RGB")
    table.visual = trimesh.visual.TextureVisuals(table.vertices[:, ::2] + 0.5, image=picture)
    trimesh.Scene([table, trimesh.creation.box((1, 0.05, 0.8))]).export(folder / "table.glb")
    Image.new("L", (4, 4), 250).save(folder / "mask.png")
    rows = "\n".join(" ".join(str(abs(x - 3) + abs(y - 3)) for x in range(7)) for y in range(7))
    (folder / "pit.asc").write_text(f"ncols 7\nnrows 7\nxllcorner 500\nyllcorner 900\ncellsize 5\n{rows}\n")
    rows = "\n".join(" ".join([str(60 - 5 * y)] * 6) for y in range(12))
    (folder / "ramp.asc").write_text(f"ncols 6\nnrows 12\nxllcorner 0\nyllcorner 0\ncellsize 5\n{rows}\n")


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_inputs(folder)
    for scene, recipe in RECIPES.items():
        (folder / "recipe.yaml").write_text(recipe)
        arguments = ["run", "recipe.yaml", "--set", "quality=draft", "-o", "out.sastrugi", "--report", "report.json"]
        subprocess.run([COMMAND, *arguments, "--quiet"], cwd=folder, check=True)
        [version] = struct.unpack_from("<I", (folder / "out.sastrugi").read_bytes(), 8)
        sample = HERE / f"v{version}-{scene}.sastrugi"
        if not sample.exists():
            shutil.copy(folder / "out.sastrugi", sample)
            ledger = json.loads((folder / "report.json").read_text())["ledger"]
            sample.with_suffix(".json").write_text(json.dumps(ledger, indent=2) + "\n")
