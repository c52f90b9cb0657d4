"""The two halves of the training pairs: pictures without snow, and masks of falling snow."""

import subprocess
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from scenery import SIDE, clouds, developed, distant, log_uniform, scene

Bytes = NDArray[np.uint8]
SCENES = ("cabin", "village", "fountain", "fence", "statue", "eave", "ship", "roof")


def run(command: Path, *arguments: object) -> None:
    subprocess.run([str(word) for word in (command, *arguments, "--threads", 1)], check=True, capture_output=True)


def rendered(rng: Generator, command: Path, file: Path, name: str) -> list[Bytes]:
    """Four squares from one view of a built-in scene."""
    sky = rng.choice(["clear", "clear", "overcast", "night"])
    sun = () if sky == "overcast" else ("--sun-from", rng.integers(360), "--sun-elevation", rng.integers(5, 60))
    run(command, "render", f"builtin:{name}", "--sky", sky, *sun, "--image-size", "448x320", "--samples", 4, "-o", file)
    picture = Image.open(file).convert("RGB")
    return [developed(rng, picture.crop((x, y, x + SIDE, y + SIDE))) for x in (0, 192) for y in (0, 64)]


def renders(rng: Generator, command: Path, folder: Path, views: int) -> Bytes:
    names = [SCENES[k % len(SCENES)] for k in range(views)]
    return np.stack([square for name in names for square in rendered(rng, command, folder / "view.png", name)])


def drawings(rng: Generator, count: int) -> Bytes:
    """That many near ones, and a third as many distant ones."""
    near = np.stack([scene(rng) for _ in range(count)])
    return np.stack([*near, *(distant(rng, near) for _ in range(count // 3))])


def simulated_mask(rng: Generator, command: Path, folder: Path) -> Bytes:
    """What `photo-snow` hides, in some weather and through some lens."""
    Image.new("RGB", (SIDE, SIDE)).save(folder / "blank.png")
    options = {
        "rate": f"{log_uniform(rng, 0.8, 9)}mm/h",
        "temperature": -log_uniform(rng, 1.2, 20),
        "wind": rng.normal(0, 1.5),
        "fov": log_uniform(rng, 9, 40),
        "shutter": log_uniform(rng, 0.001, 0.02),
        "aperture": log_uniform(rng, 0.002, 0.02),
        "method": rng.choice(["hybrid", "hybrid", "particles"]),
        "seed": rng.integers(1 << 30),
        "snow-mask": folder / "mask.png",
    }
    run(command, "photo-snow", folder / "blank.png", *(f"--{name}={value}" for name, value in options.items()))
    return np.asarray(Image.open(folder / "mask.png").convert("L"))


def outline(rng: Generator, raggedness: float, is_crystal: bool) -> NDArray[np.float64]:
    """Twelve corners of a flake of radius about 1. Every second corner of a crystal lies between two arms."""
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False) + rng.uniform(0, 7)
    reach = rng.uniform(1 - raggedness, 1.1, 12)
    if is_crystal:
        reach = rng.uniform(1.1, 1.5, 12) * np.tile([1, rng.uniform(0.25, 0.85)], 6)
    return np.asarray(np.stack([np.cos(turns), np.sin(turns)], 1) * reach[:, None])


def flake_layer(rng: Generator, radius: float) -> Image.Image:
    """Discs, ragged polygons and crystals of about one size."""
    fine = 3 * SIDE
    layer = Image.new("L", (fine, fine))
    draw = ImageDraw.Draw(layer)
    raggedness, opacity, faintest = rng.choice([0, 0.4, 0.7]), min(rng.uniform(0.35, 1.5), 1), rng.uniform(0.2, 0.9)
    crystals = rng.choice([0, 0, 0.7]) if radius > 2 else 0
    for _ in range(min(int(log_uniform(rng, 0.004, 0.05) * SIDE**2 / (np.pi * radius**2)) + 1, 900)):
        rim = outline(rng, raggedness, rng.random() < crystals) * 3 * radius * log_uniform(rng, 0.6, 1.5)
        draw.polygon((rng.uniform(0, fine, 2) + rim).ravel().tolist(), int(255 * opacity * rng.uniform(faintest, 1)))
    return layer.reduce(3).filter(ImageFilter.GaussianBlur(radius * log_uniform(rng, 0.05, 0.7)))


def streak_layer(rng: Generator, radius: float, lean: float, length: float) -> Image.Image:
    """Flakes that move while the shutter is open: blunt or tapering, even or flickering as they tumble."""
    fine = 3 * SIDE
    layer = Image.new("L", (fine, fine))
    draw = ImageDraw.Draw(layer)
    opacity, scatter, taper = min(rng.uniform(0.3, 1.3), 1), log_uniform(rng, 0.02, 0.25), rng.uniform(0, 1)
    flicker, along = rng.choice([0, 0, 0.3]), np.linspace(-1, 1, 9)
    for _ in range(min(int(log_uniform(rng, 0.006, 0.07) * SIDE**2 / (2 * radius * length)) + 1, 400)):
        angle = rng.normal(lean, scatter) + rng.normal(0, scatter) * along
        path = np.cumsum(np.stack([np.sin(angle), np.cos(angle)], 1), 0) * 3 * length * rng.uniform(0.6, 1.3) / 8
        path += rng.uniform(0, fine, 2) - path[4]
        strength, width = opacity * rng.uniform(0.35, 1), max(round(6 * radius * rng.uniform(0.7, 1.3)), 2)
        for k in range(8):
            shade = strength * (1 - taper * (along[k] + 0.125) ** 2) * (1 - flicker * rng.random())
            draw.line(path[k : k + 2].ravel().tolist(), int(255 * shade), width)
    return layer.reduce(3).filter(ImageFilter.GaussianBlur(radius * log_uniform(rng, 0.2, 1)))


def drawn_mask(rng: Generator) -> Bytes:
    """Shapes that `photo-snow` does not make, from a few distances."""
    lean, slenderness, is_streaked = rng.normal(0, 0.55), log_uniform(rng, 4, 35), rng.random() < 0.5
    through = np.ones((SIDE, SIDE))
    for radius in [log_uniform(rng, 0.5, 2)] + [log_uniform(rng, 0.7, 8) for _ in range(rng.integers(0, 4))]:
        if is_streaked:
            drawn = streak_layer(rng, 0.7 * radius**0.6, lean, min(slenderness * radius**0.6, 60))
        else:
            drawn = flake_layer(rng, radius)
        through *= 1 - (np.asarray(drawn) / 255 * (1 + rng.uniform(0, 0.25) * clouds(rng, SIDE, 1))).clip(0, 1)
    return np.asarray(255.5 - 255 * through, np.uint8)


def simulated_masks(rng: Generator, command: Path, folder: Path, count: int) -> Bytes:
    return np.stack([simulated_mask(rng, command, folder) for _ in range(count)])


def drawn_masks(rng: Generator, count: int) -> Bytes:
    return np.stack([drawn_mask(rng) for _ in range(count)])
