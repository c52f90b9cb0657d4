"""The workload `glacier`. Run as a script, among the peers' packages, it is the peer."""

import json
import math
import os
import shlex
import time
from pathlib import Path
from typing import Any

SIDE, CELL, YEARS, SOFTNESS = 256, 100, 60, 2.4e-24
VOLUME = 4.17e9  # m3
Report = dict[str, Any]


def bed() -> list[list[float]]:
    places = [(k - (SIDE - 1) / 2) * CELL for k in range(SIDE)]
    return [
        [
            1000 + 2500 * math.exp(-(x * x + y * y) / 7000**2) + 150 * math.sin(x / 800) * math.sin(y / 800)
            for x in places
        ]
        for y in places
    ]


def be_the_peer() -> None:
    """Prints its seconds, its volume and its thickest ice. Its settings are filled in here, since `cfg.initialize`
    would fetch sample data."""
    os.environ["HOME"] = str(Path.cwd())  # where importing it makes folders
    import numpy as np
    from oggm import cfg
    from oggm.core.sia2d import Upstream2D

    class Balance:
        def get_annual_mb(self, heights: Any, *_: Any, **__: Any) -> Any:
            return np.minimum(0.005 * (heights - 2500), 1) / cfg.SEC_IN_YEAR

    cfg.IS_INITIALIZED = True
    cfg.PARAMS.do_log = False
    cfg.PARAMS.update(ice_density=917.0, glen_n=3.0)
    model = Upstream2D(np.array(bed()), dx=CELL, mb_model=Balance(), glen_a=SOFTNESS)
    start = time.perf_counter()
    model.run_until(YEARS)
    print("FIGURES", time.perf_counter() - start, model.volume_m3, model.ice_thick.max())


def prepare_glacier(folder: Path) -> str:
    header = f"ncols {SIDE}\nnrows {SIDE}\nxllcorner 0\nyllcorner 0\ncellsize {CELL}\n"
    rows = (" ".join(f"{height:.3f}" for height in row) for row in bed())
    (folder / "bed.asc").write_text(header + "\n".join(rows) + "\n", encoding="ascii")
    return (
        f"glacier bed.asc --duration {YEARS}y --ela 2500 --balance-gradient 0.005 --accumulation 1 --sunshine 0"
        f" --repose 90 --softness {SOFTNESS} --sliding 0 -o ice.asc --quiet --report report.json"
    )


def compare_glacier(command: Path, runs: int, folder: Path) -> Report:
    from checks import require, run, take_turns
    from water import in_peers

    arguments, thickest = shlex.split(f"{prepare_glacier(folder)} --threads 1"), {}

    def ours() -> float:
        start = time.perf_counter()
        run([command, *arguments], folder)
        seconds = time.perf_counter() - start
        metrics = json.loads((folder / "report.json").read_text(encoding="utf-8"))["stages"][0]["metrics"]
        written = [
            float(word)
            for line in (folder / "ice.asc").read_text(encoding="ascii").splitlines()
            if not line[0].isalpha()
            for word in line.split()
        ]
        require("the number of grids that we used", metrics["levels"], 1, 1)
        require("the volume that we wrote in m3", sum(written) * CELL**2, 0.995 * VOLUME, 1.005 * VOLUME)
        thickest["ours"] = max(written)
        return seconds

    def peer() -> float:
        seconds, volume, thickest["peer"] = in_peers(folder, "glacier.py")
        require("the peer's volume in m3", volume, 0.995 * VOLUME, 1.005 * VOLUME)
        return seconds

    our_seconds, peer_seconds = take_turns(runs, ours, peer)
    require("our thickest ice over the peer's", thickest["ours"] / thickest["peer"], 0.95, 1.05)
    print(f"OGGM Upstream2D: {peer_seconds:.2f} s (doubles, steps of at most 31 days, the time loop alone)")
    print(f"ours: {our_seconds:.3f} s (one thread, the whole command), {peer_seconds / our_seconds:.1f} times as fast")
    print(f"the thickest ice is {thickest['ours']:.1f} m against {thickest['peer']:.1f} m")
    return {
        "name": "glacier",
        "ours": round(our_seconds, 4),
        "peer": round(peer_seconds, 4),
        "unit": "s",
        "speedup": round(peer_seconds / our_seconds, 3),
        "peer_name": "OGGM Upstream2D",
        "runs": runs,
    }


if __name__ == "__main__":
    be_the_peer()
