"""The workload `memory`: each effect's estimate, in runs on real models that it was not fitted to."""

import os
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
    "peak": "terrain/hintereisferner_srtm.tif",
    "slope": "terrain/kot/avaKot.asc",
}
DRAFT = "--quality draft"
RUNS = [
    ("snow", "bar", "--depth 40cm"),
    ("snow", "rocks", "--quality final"),
    ("snow", "hydrant", "--depth 5cm"),
    ("drift", "bar", "--wind 12m/s"),
    ("drift", "tree", f"--wind 14m/s {DRAFT}"),
    ("wind", "car", ""),
    ("snowfall", "house", f"{DRAFT} --samples 1 -o out.png"),
    ("tracks", "bicycle", "--path route.csv --preset mud"),
    ("tracks", "man", "--path route.csv --preset powder --duration 3s"),
    ("snow-sim", "bar", DRAFT),
    ("snow-sim", "rocks", f"--path route.csv --duration 1s {DRAFT}"),
    ("season", "arch", "--duration 1d"),
    ("season", "slope", "--duration 5d"),
    ("avalanche", "peak", DRAFT),
    ("glacier", "slope", "--duration 100y"),
    ("rain", "bar", ""),
    ("icicles", "arch", ""),
    ("icicles", "car", ""),
    ("glaze", "ship", ""),
    ("age", "house", ""),
    ("age", "car", DRAFT),
    ("frost", "hydrant", ""),
    ("frost", "ship", ""),
    ("freeze", "man", ""),
    ("melt", "car", ""),
    ("floes", "ship", "--duration 2s --quality final"),
    ("waves", "slope", f"--preset flood {DRAFT}"),
    ("waves", "bar", "--level 2m --duration 2s"),
    ("waterfall", "arch", ""),
    ("liquid", "arch", DRAFT),
    ("liquid", "car", "--duration 1s"),
    ("droplets", "rocks", ""),
    ("droplets", "bar", DRAFT),
    ("sand", "man", ""),
    ("sand", "house", f"--method dem {DRAFT}"),
]


def measure_memory(command: Path, only: str, runs: int, folder: Path) -> Report:
    if not DATA.exists():
        sys.exit(f"{DATA}: not found; set SASTRUGI_TEST_DATA to the folder of real models")
    (folder / "route.csv").write_text("x,y,z\n0,0,0\n5,0,0\n", encoding="ascii")
    rows = {}
    for effect, scene, more in RUNS:
        if re.fullmatch(only, effect):
            output = "" if " -o " in more else "-o out.glb"
            found = measure(command, f"{effect} {shlex.quote(str(DATA))}/{SCENES[scene]} {more} {output}", folder)
            rows[f"{effect} on the {scene}"] = round(found.estimate / found.peak, 2)
            print(f"{effect} on the {scene}: {found.estimate / 1e6:.0f} MB for {found.peak / 1e6:.0f} MB", flush=True)
    print(f"{sum(0.7 <= ratio <= 1.3 for ratio in rows.values())} of {len(rows)} are within 30%")
    return {"name": "memory", "estimates_over_peaks": rows}
