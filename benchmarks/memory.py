"""The workload `memory`: the estimate of each effect's peak, on real models that its figures were not fitted to."""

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
    "peak": "terrain/hintereisferner_srtm.tif",
    "slope": "terrain/kot/avaKot.asc",
}
DRAFT = "--quality draft"
RUNS = [
    ("snow", "house", ""),
    ("snow", "arch", "--depth 1m"),
    ("snow", "car", "--quality final"),
    ("drift", "rocks", "--wind 12m/s"),
    ("drift", "house", f"--wind 14m/s {DRAFT}"),
    ("wind", "ship", ""),
    ("snowfall", "rocks", f"{DRAFT} --samples 1 -o out.png"),
    ("tracks", "car", "--path route.csv"),
    ("tracks", "man", "--path route.csv --preset sand --quality final --duration 2s"),
    ("snow-sim", "rocks", DRAFT),
    ("snow-sim", "car", f"--path route.csv --duration 1s {DRAFT}"),
    ("season", "house", f"--duration 1d {DRAFT}"),
    ("season", "peak", "--duration 5d"),
    ("avalanche", "slope", f"--release {shlex.quote(str(DATA / 'terrain/kot/relKot.shp'))} --preset powder"),
    ("glacier", "peak", "--duration 100y"),
    ("rain", "arch", ""),
    ("icicles", "house", ""),
    ("glaze", "car", ""),
    ("age", "arch", ""),
    ("age", "bicycle", DRAFT),
    ("frost", "rocks", ""),
    ("frost", "bicycle", ""),
    ("freeze", "rocks", ""),
    ("melt", "man", ""),
    ("floes", "ship", "--duration 3s"),
    ("waves", "peak", f"--preset flood {DRAFT}"),
    ("waves", "rocks", "--level 1m --duration 2s"),
    ("waterfall", "rocks", ""),
    ("liquid", "rocks", DRAFT),
    ("liquid", "man", "--duration 1s"),
    ("droplets", "man", ""),
    ("droplets", "bicycle", DRAFT),
    ("sand", "rocks", ""),
    ("sand", "car", f"--method dem {DRAFT}"),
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
