"""The workload `memory`: each effect's estimate, in runs on real models that it was not fitted to."""

import os
import random
import re
import shlex
import sys
from pathlib import Path

from checks import HERE
from scaling import Report, measure

DATA = HERE.parent / os.environ.get("SASTRUGI_TEST_DATA", "../shared/data")
SCENES = {
    "house": "models/house_with_garden.glb --height 9m",
    "rocks": "models/rocks/mountain_C.fbx --height 3m --ground",
    "arch": "models/arc_de_triomphe.ply --ground",
    "bicycle": "models/bicycle_decoded.ply --height 1m --ground",
    "ship": "models/ship/dutch_ship_medium_1k.gltf",
    "car": "models/suv/suv.obj --up z --height 1.8m --ground",
    "man": "models/walking_man.glb --ground",
    "tree": "models/tree/scene.gltf --height 8m --ground",
    "bar": "models/corner_bar.stl --height 9m --ground",
    "hydrant": "models/hydrant/firehydrant.fbx --height 0.8m --ground",
    "inn": "models/inn.glb --height 8m --ground",
    "peak": "terrain/hintereisferner_srtm.tif",
    "slope": "terrain/kot/avaKot.asc",
}
TERRAINS = ["peak", "slope"]
MODELS = [scene for scene in SCENES if scene not in TERRAINS]
DRAFT, FINAL = "--quality draft", "--quality final"
PICTURE = "--samples 1 -o out.png"
# Each effect's scenes, and its ways of being run.
CHOICES = {
    "snow": (MODELS + TERRAINS, ["", "--depth 5cm", FINAL, DRAFT]),
    "drift": (MODELS, ["--wind 12m/s", f"--wind 14m/s {DRAFT}"]),
    "wind": (MODELS, ["", DRAFT]),
    "snowfall": (MODELS, ["", DRAFT]),
    "tracks": (["bicycle", "car", "man", "hydrant"], [f"--path route.csv --preset {p}" for p in ("mud", "powder")]),
    "snow-sim": (["bar", "rocks", "hydrant", "car"], [f"--duration 0.5s {DRAFT}", "--duration 0.2s"]),
    "season": (MODELS + TERRAINS, ["--duration 1d", f"--duration 5d {DRAFT}"]),
    "avalanche": (TERRAINS, ["", DRAFT, FINAL, f"--preset powder {DRAFT}"]),
    "glacier": (TERRAINS, ["--duration 100y", f"--duration 300y {DRAFT}"]),
    "rain": (MODELS, ["", DRAFT]),
    "icicles": (MODELS, ["", DRAFT]),
    "glaze": (MODELS, ["", DRAFT]),
    "age": (MODELS, ["", DRAFT]),
    "frost": (MODELS, ["", DRAFT]),
    "freeze": (MODELS, ["", DRAFT]),
    "melt": (MODELS, ["", DRAFT]),
    "floes": (["ship", "bar", "arch"], ["--duration 2s", f"--duration 1s {FINAL}"]),
    "waves": (["bar", "arch", "rocks", "inn"], ["--level 2m --duration 2s", f"--level 1m {DRAFT}"]),
    "waterfall": (MODELS, ["", DRAFT, "--method strings"]),
    "liquid": (MODELS, [DRAFT, "--duration 0.5s", f"--method sph {DRAFT}"]),
    "droplets": (MODELS, ["", DRAFT]),
    "sand": (MODELS, ["", DRAFT, f"--method dem {DRAFT}"]),
}
SEED = 6  # change it after fitting the estimate to these runs


def draw_runs(seed: int) -> list[tuple[str, str, str]]:
    """Two scenes for each effect, each run in one of its ways. A third of the runs make pictures."""
    chance = random.Random(seed)
    return [
        (effect, scene, f"{chance.choice(ways)} {PICTURE if effect == 'snowfall' or chance.random() < 1 / 3 else ''}")
        for effect, (scenes, ways) in CHOICES.items()
        for scene in chance.sample(scenes, 2)
    ]


def measure_memory(command: Path, only: str, runs: int, folder: Path) -> Report:
    if not DATA.exists():
        sys.exit(f"{DATA}: not found; set SASTRUGI_TEST_DATA to the folder of real models")
    (folder / "route.csv").write_text("x,y,z\n0,0,0\n5,0,0\n", encoding="ascii")
    rows = {}
    for effect, scene, more in draw_runs(SEED):
        if re.fullmatch(only, effect):
            output = "" if " -o " in more else "-o out.glb"
            found = measure(command, f"{effect} {shlex.quote(str(DATA))}/{SCENES[scene]} {more} {output}", folder)
            rows[f"{effect} on the {scene}"] = round(found.estimate / found.peak, 2)
            print(f"{effect} {scene} {more}: {found.estimate / 1e6:.0f} MB for {found.peak / 1e6:.0f} MB", flush=True)
    print(f"{sum(0.7 <= ratio <= 1.3 for ratio in rows.values())} of {len(rows)} are within 30%")
    return {"name": "memory", "estimates_over_peaks": rows}
