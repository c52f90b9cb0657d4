"""The workload `avalanche`: Kot, beside AvaFrame's com1DFA. Run as a script, among its packages, it is that peer."""

import json
import os
import shlex
import shutil
import sys
import time
from pathlib import Path
from typing import Any

KOT = Path(__file__).resolve().parents[1] / os.environ.get("SASTRUGI_TEST_DATA", "../shared/data") / "terrain/kot"
Report = dict[str, Any]


def overlap(ours: Path, theirs: Path) -> float:
    """Of the areas with over 0.1 m, on the second grid."""
    import numpy as np
    import rasterio

    with rasterio.open(ours) as first, rasterio.open(theirs) as second:
        rows, columns = np.indices(second.shape)
        x, y = ~first.transform * (second.transform * (columns + 0.5, rows + 0.5))
        here = first.read(1)[y.astype(int).clip(0, first.height - 1), x.astype(int).clip(0, first.width - 1)] > 0.1
        there = second.read(1) > 0.1
    return float((here & there).sum() / (here | there).sum())


def be_the_peer() -> None:
    """Prints the seconds of its solver and of its whole run, its top speed, and the overlap with our `peak.tif`."""
    import rasterio
    from avaframe.com1DFA import com1DFA
    from avaframe.in3Utils import cfgUtils, initializeProject

    shutil.rmtree("kot", ignore_errors=True)
    initializeProject.initializeFolderStruct("kot")
    shutil.copy(KOT / "avaKot.asc", "kot/Inputs")
    for part in KOT.glob("relKot.*"):
        shutil.copy(part, "kot/Inputs/REL")
    general, settings = cfgUtils.getGeneralConfig(), cfgUtils.getDefaultModuleConfig(com1DFA, toPrint=False)
    general["MAIN"]["avalancheDir"] = "kot"
    general["FLAGS"].update(savePlot="False", createReport="False")
    settings["GENERAL"].update(simTypeList="null", frictModel="samosATSmall", relThFromFile="False", relTh="1")
    start = time.perf_counter()
    reports = com1DFA.com1DFAMain(general, settings)[2]
    whole = time.perf_counter() - start
    peaks = Path("kot/Outputs/com1DFA/peakFiles")
    with rasterio.open(next(peaks.glob("*_pfv.asc"))) as speeds:
        fastest = speeds.read(1, masked=True).max()
    solver = reports[0]["Simulation Parameters"]["Computation time [s]"]
    print("FIGURES", solver, whole, fastest, overlap(Path("peak.tif"), next(peaks.glob("*_pft.asc"))))


def prepare_avalanche(folder: Path) -> str:
    if not KOT.exists():
        sys.exit(f"{KOT}: not found; set SASTRUGI_TEST_DATA to a folder that holds terrain/kot")
    slab = shlex.join([str(KOT / "avaKot.asc"), "--release", str(KOT / "relKot.shp")])
    return f"avalanche {slab} --thickness 1m --density 200 --friction samos --mu 0.22 -o peak.tif --report report.json"


def compare_avalanche(command: Path, runs: int, folder: Path) -> Report:
    from checks import require, run, take_turns
    from water import in_peers

    arguments, found = shlex.split(prepare_avalanche(folder)), {}

    def ours() -> float:
        start = time.perf_counter()
        run([command, *arguments], folder)
        seconds = time.perf_counter() - start
        found.update(json.loads((folder / "report.json").read_text(encoding="utf-8"))["stages"][0]["metrics"])
        return seconds

    def peer() -> float:
        seconds, found["whole"], fastest, found["overlap"] = in_peers(folder, "avalanche.py", packages="avaframe")
        require("our top speed over the peer's", found["peak_speed_m_s"] / fastest, 0.85, 1.15)
        require("the overlap of the two outlines", found["overlap"], 0.75, 1)
        found["fastest"] = fastest
        return seconds

    our_seconds, peer_seconds = take_turns(runs, ours, peer)
    print(f"com1DFA: {peer_seconds:.2f} s (its solver alone, on one core; {found['whole']:.1f} s with its files)")
    print(f"ours: {our_seconds:.3f} s (the whole command), {peer_seconds / our_seconds:.1f} times as fast")
    print(f"top speeds {found['peak_speed_m_s']:.1f} and {found['fastest']:.1f} m/s; overlap {found['overlap']:.3f}")
    figures = {"ours": round(our_seconds, 4), "peer": peer_seconds, "speedup": round(peer_seconds / our_seconds, 3)}
    return {"name": "avalanche", **figures, "unit": "s", "peer_name": "AvaFrame com1DFA", "runs": runs}


if __name__ == "__main__":
    be_the_peer()
