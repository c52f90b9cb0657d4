"""Prints the tables of docs/photo-desnow.md: what each method gains on some photographs, in decibels of PSNR.

python tests/cli/desnow_scores.py COMMAND stills|videos PHOTOGRAPH...
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import third_snow
from foreign_snow import flakes, psnr, screened, streaks
from PIL import Image

FRAMES = 6
METHODS = {
    "stills": ("learned", "guided", "chroma", "cues", "dictionary"),
    "videos": ("background", "streaks", "frequency"),
}


def read_all(folder):
    return np.stack([np.asarray(Image.open(path).convert("RGB")) for path in sorted(Path(folder).glob("*.png"))])


def write_all(folder, frames):
    Path(folder).mkdir(exist_ok=True)
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(Path(folder) / f"{number:02}.png", compress_level=1)


def filmed(rng, picture, count):
    """Frames from a fixed camera, with its noise."""
    return [(picture + rng.normal(0, 1.5, picture.shape)).round().clip(0, 255).astype(np.uint8) for _ in range(count)]


def scores(command, folder, kind, path):
    """For each method: its gains on six kinds of snow, and the PSNR of the clean input by default and by force."""
    rng, picture = np.random.default_rng(7), np.asarray(Image.open(path).convert("RGB"))
    clean, flags = (filmed(rng, picture, FRAMES), ["--sequence"]) if kind == "videos" else ([picture], [])

    def run(effect, source, target, *options):
        words = [command, effect, folder / source, *flags, *options, "-o", f"{folder / target}/"]
        subprocess.run([*words, "--report", folder / "report.json"], check=True, capture_output=True)
        metrics = json.loads((folder / "report.json").read_text("utf-8"))["stages"][0]["metrics"]
        print(effect, source, *options, metrics, file=sys.stderr)
        return read_all(folder / target)

    write_all(folder / "clean", clean)
    run("photo-snow", "clean", "ours")
    run("photo-snow", "clean", "driven", "--preset", "blizzard", "--visibility", "1000km")
    for draw in (flakes, streaks):
        write_all(folder / draw.__name__, [screened(frame, draw(rng, frame.shape[:2])) for frame in clean])
    for draw in (third_snow.flakes, third_snow.streaks):
        write_all(folder / f"third-{draw.__name__}", [draw(rng, frame) for frame in clean])
    for method in METHODS[kind]:
        gains = [
            psnr(run("photo-desnow", snow, "out", "--method", method), clean) - psnr(read_all(folder / snow), clean)
            for snow in ("ours", "driven", "flakes", "streaks", "third-flakes", "third-streaks")
        ]
        kept = [psnr(run("photo-desnow", "clean", "out", "--method", method, *o), clean) for o in ([], ["--always"])]
        yield method, gains + kept


def main(command, kind, *paths):
    rows = {}
    for path in paths:
        with tempfile.TemporaryDirectory() as folder:
            for method, values in scores(command, Path(folder), kind, path):
                rows.setdefault(method, []).append(values)
    for method, row in rows.items():
        cells = [", ".join("same" if v > 100 else f"{v:.1f}" for v in cell) for cell in zip(*row, strict=True)]
        print(f"| `{method}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
