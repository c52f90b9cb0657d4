"""Times a workload of Sastrugi beside a peer: in turn, on the same cores, as medians of several runs."""

import argparse
import json
import tempfile
from pathlib import Path

import avalanche
import devices
import falling
import frost
import glacier
import granular
import limits
import loading
import memory
import moving_snow
import scaling
import threads
import water
import wind
from beside_blender import WORKLOADS, compare
from checks import COMMAND

OTHERS = {
    "load": loading.compare,
    "dem": granular.compare_dem,
    "sand": granular.compare_sand,
    "mpm": moving_snow.compare_mpm,
    "wake": moving_snow.compare_wake,
    "clods": moving_snow.measure_clods,
    "waves": water.compare_waves,
    "liquid": water.compare_liquid,
    "sph": water.compare_sph,
    "surface": water.compare_surface,
    "wind": wind.compare_wind,
    "avalanche": avalanche.compare_avalanche,
    "snowfall": falling.measure_snowfall,
    "frost": frost.compare_frost,
    "glacier": glacier.compare_glacier,
}
SURVEYS = {
    "scaling": scaling.measure_scaling,
    "threads": threads.measure_threads,
    "limits": limits.measure_limits,
    "memory": memory.measure_memory,
    "device": devices.measure_devices,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("name", choices=[*WORKLOADS, *OTHERS, *SURVEYS])
    parser.add_argument("--json", action="store_true", help="end with one line of JSON")
    parser.add_argument("--runs", type=int, default=5, help="of each side (default: 5)")
    parser.add_argument("--only", default=".*", help=f"for {', '.join(SURVEYS)}: a pattern of the names to run")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    with tempfile.TemporaryDirectory(prefix="sastrugi-bench-") as folder:
        if options.name in SURVEYS:
            figures = SURVEYS[options.name](COMMAND, options.only, options.runs, Path(folder))
        elif options.name in OTHERS:
            figures = OTHERS[options.name](COMMAND, options.runs, Path(folder))
        else:
            figures = compare(options.name, options.runs, Path(folder))
    if options.json:
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
