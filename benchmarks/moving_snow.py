"""The workloads `mpm`, beside Taichi; `wake`, beside a cover that is all awake; and `clods`, of five million points."""

import re
import shlex
from pathlib import Path

from checks import require, run, take_turns
from water import Report, in_peers, stage_of, verdict, write_box

POINT_STEPS = 64**3 * 100 / 1e6


def compare_mpm(command: Path, runs: int, folder: Path) -> Report:
    run(["cmake", "--build", command.parents[1], "--target", "mpm_block"], folder)

    def checked(name: str, plastic: float, energy: float, seconds: float) -> float:
        print(f"{name}: mean plastic volume {plastic:.4f}, kinetic energy {energy:.2f} J")
        require(f"the mean plastic volume of {name}", plastic, 0.916, 0.926)
        require(f"the kinetic energy of {name}", energy, 0.9 * 13.6, 1.1 * 13.6)
        return seconds

    def ours() -> float:
        steps, *figures = map(float, run([command.with_name("mpm_block")], folder).split())
        require("the number of steps", steps, 100, 100)
        return checked("ours", *figures)

    times = take_turns(runs, ours, lambda: checked("Taichi", *in_peers(folder, "in_taichi.py")))
    our_rate, peer_rate = (POINT_STEPS / seconds for seconds in times)
    print(f"Taichi: {peer_rate:.1f} million particle-steps a second (its floor is a row of nodes, and ours triangles)")
    print(f"ours: {our_rate:.1f}, {our_rate / peer_rate:.1f} times as fast")
    rates = {"ours": round(our_rate, 2), "peer": round(peer_rate, 2), "speedup": round(our_rate / peer_rate, 3)}
    return {"name": "mpm", **rates, "unit": "M particle-steps/s", "peer_name": "Taichi", "runs": runs}


def compare_wake(command: Path, runs: int, folder: Path) -> Report:
    """A box is dragged through a cover of 4 by 4 m."""
    write_box(folder / "sledge.obj", 0.3, 0.3, 0.3)
    (folder / "route.csv").write_text("time,x,y,z\n0,0,0.03,0\n0.4,0,0.03,0.6\n", encoding="ascii")
    scene = "snow-sim sledge.obj --ground-size 4m --path route.csv --depth 12cm --spacing 15mm --duration 0.4s"
    loose = {}

    def simulate(wake: str) -> float:
        stage = stage_of(command, f"{scene} --wake {wake}", folder)
        loose[wake] = stage["metrics"]["loose_share"] * stage["metrics"]["snow_kg"]
        return float(stage["seconds"])

    times = take_turns(runs, lambda: simulate("near"), lambda: simulate("all"))
    print(f"snow that came loose: {loose['near']:.3g} kg against {loose['all']:.3g} kg")
    require("that share", loose["near"] / loose["all"], 0.7, 1.4)
    return verdict("wake", "--wake all", "it simulates the whole cover", times, runs)


def measure_clods(command: Path, runs: int, folder: Path) -> Report:
    """A cube of snow strikes the ground. The peer's figure is the limit on memory."""
    write_box(folder / "cube.obj", 1, 1, 1)
    arguments = "snow-sim builtin:flat --fill cube.obj --velocity 0,-3,0 --spacing 5.84mm --duration 0.02s --quiet"
    arguments += " --fps 100 --checkpoint-every 0"
    run(["time", "-o", "time.txt", "-f", "%M", command, *shlex.split(arguments), "--report", "report.json"], folder)
    report = (folder / "report.json").read_text(encoding="utf-8")
    points, work, seconds = (
        float(re.findall(rf'"{name}": ([\d.e+]+)', report)[0]) for name in ("particles", "particle_steps", "seconds")
    )
    require("the number of particles", points, 5e6, 5.1e6)
    each = 1024 * float((folder / "time.txt").read_text(encoding="ascii")) / points
    print(f"{points:.0f} particles: {each:.0f} bytes each, {work / seconds / 1e6:.1f} million particle-steps a second")
    return {"name": "clods", "ours": round(each), "peer": 200, "speedup": round(200 / each, 3), "unit": "B", "runs": 1}
