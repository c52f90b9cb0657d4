"""Drawn pictures without snow, full of the small bright things that a remover of snow must leave alone."""

import io
import string

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIDE = 256
FINE = 2 * SIDE  # they are drawn at this size and then reduced
Floats = NDArray[np.float32]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def clouds(rng: Generator, side: int, slope: float, stretch: float = 1) -> Floats:
    """Noise of unit variance, whose amplitude falls as a power of the frequency."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], stretch * np.fft.rfftfreq(side)) + 1 / side
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((side, side), np.float32)) / frequency**slope)
    return np.asarray((noise - noise.mean()) / noise.std(), np.float32)


def tint(rng: Generator, level: float, spread: float) -> Floats:
    warmth = rng.normal(0, spread) * np.array([1, 0.1, -1.2])
    return np.asarray(level * np.exp(warmth + rng.normal(0, spread / 2, 3)), np.float32)


def ink(colour: Floats) -> tuple[int, ...]:
    return tuple(min(int(255 * value), 255) for value in colour.tolist())


def canvas(rng: Generator, low: float, high: float) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    picture = Image.new("RGB", (FINE, FINE), ink(tint(rng, rng.uniform(low, high), 0.15)))
    return picture, ImageDraw.Draw(picture)


def dead_leaves(rng: Generator) -> Image.Image:
    picture, draw = canvas(rng, 0.05, 0.7)
    palette = [tint(rng, rng.uniform(0.05, 0.85), rng.uniform(0.03, 0.4)) for _ in range(rng.integers(2, 9))]
    smallest, boxes, aspect = log_uniform(rng, 2, 20), rng.random(), log_uniform(rng, 0.4, 3)
    for _ in range(min(int(40000 / smallest**1.6), 3500)):
        x, y, radius = rng.uniform(0, FINE), rng.uniform(0, FINE), min(smallest / (rng.random() + 1e-4) ** 0.6, 130)
        width = radius * aspect * log_uniform(rng, 0.5, 2)
        shape = draw.rectangle if rng.random() < boxes else draw.ellipse
        colour = palette[rng.integers(len(palette))] * rng.uniform(0.6, 1.25)
        shape((x - width, y - radius, x + width, y + radius), ink(colour))
    return picture


def sky(rng: Generator) -> Image.Image:
    level = log_uniform(rng, 0.03, 0.95)
    cover = clouds(rng, SIDE, rng.uniform(1.3, 2.2), rng.uniform(1, 4))[..., None] * rng.uniform(0, 1)
    mix = 1 / (1 + np.exp(-2 * cover))
    pixels = tint(rng, level * rng.uniform(0.5, 1), 0.15) * (1 - mix) + tint(rng, level * 1.2, 0.05) * mix
    return Image.fromarray(np.uint8(255 * pixels.clip(0, 1))).resize((FINE, FINE))


def strands(rng: Generator) -> Image.Image:
    """Grass, twigs, wires and leaves."""
    picture, draw = canvas(rng, 0.02, 0.3 if rng.random() < 0.8 else 0.9)
    colour, lean = tint(rng, rng.uniform(0.15, 0.7), 0.3), rng.normal(0, 0.3)
    scatter, length = log_uniform(rng, 0.05, 2), log_uniform(rng, 4, 120)
    for _ in range(min(int(log_uniform(rng, 15000, 150000) / length), 3500)):
        x, y, angle = rng.uniform(0, FINE), rng.uniform(0, FINE), rng.normal(lean, scatter)
        step, bend = length * rng.uniform(0.3, 1), rng.normal(0, 0.2)
        dx, dy = step * np.sin(angle), step * np.cos(angle)
        points = [(x, y), (x + dx, y + dy), (x + 2 * dx + bend * dy, y + 2 * dy - bend * dx)]
        draw.line(points, ink(colour * log_uniform(rng, 0.3, 1.6)), int(log_uniform(rng, 1, 5)))
    return picture


def walls(rng: Generator) -> Image.Image:
    """Rows of windows, tiles or slats, lit and unlit, seen at a slant."""
    picture, draw = canvas(rng, 0.02, 0.6)
    for _ in range(rng.integers(2, 9)):
        left, top, width, height = *rng.uniform(-100, FINE - 50, 2), *rng.uniform(90, 380, 2)
        draw.rectangle((left, top, left + width, top + height), ink(tint(rng, log_uniform(rng, 0.04, 0.8), 0.15)))
        across, down = log_uniform(rng, 5, 36), log_uniform(rng, 7, 36)
        wide, tall, lit = across * rng.uniform(0.25, 1), down * rng.uniform(0.15, 0.7), rng.random() ** 1.5
        band = ink(tint(rng, log_uniform(rng, 0.1, 1), 0.1))
        for y in np.arange(top, top + height - down, down).tolist() if rng.random() < 0.5 else []:
            draw.line((left, y + 0.85 * down, left + width, y + 0.85 * down), band, int(rng.integers(1, 4)))
        for x in np.arange(left, left + width, across * rng.integers(1, 4)).tolist() if rng.random() < 0.3 else []:
            draw.line((x - 2, top, x - 2, top + height), band, int(rng.integers(1, 4)))
        light, dark = tint(rng, rng.uniform(0.6, 1.2), 0.12), tint(rng, rng.uniform(0.02, 0.25), 0.15)
        for y in np.arange(top, top + height - down, down).tolist():
            share = lit * rng.uniform(0.2, 2)
            for x in np.arange(left, left + width - across, across).tolist():
                is_lit = rng.random() < share
                draw.rectangle((x, y, x + wide, y + tall), ink((light if is_lit else dark) * rng.uniform(0.4, 1.1)))
                if is_lit and rng.random() < 0.3:
                    draw.line((x + wide * rng.random(), y + 1, x + wide, y + 1), ink(1.3 * light), 2)
    slant = (1, rng.normal(0, 0.1), 0, rng.normal(0, 0.3), 1, 0, *rng.uniform(0, 8e-4, 2))
    return picture.transform((FINE, FINE), Image.Transform.PERSPECTIVE, slant, Image.Resampling.BILINEAR)


def add_marks(rng: Generator, picture: Image.Image) -> None:
    """Lettering, poles and painted lines."""
    draw = ImageDraw.Draw(picture)
    for _ in range(rng.integers(1, 5) if rng.random() < 0.4 else 0):
        text = "".join(rng.choice(list(string.ascii_letters + string.digits + " .,:-"), rng.integers(2, 18)))
        font = ImageFont.load_default(int(log_uniform(rng, 10, 60)))
        draw.text(tuple(rng.uniform(0, FINE, 2)), text, ink(tint(rng, rng.uniform(0.1, 1.4), 0.2)), font)
    for _ in range(rng.integers(1, 6) if rng.random() < 0.35 else 0):
        middle, angle = rng.uniform(0, FINE, 2), rng.choice([0, np.pi / 2]) + rng.normal(0, rng.choice([0.02, 0.3]))
        half = rng.uniform(60, FINE) * np.array([np.cos(angle), np.sin(angle)])
        colour = ink(tint(rng, rng.uniform(0, 1.1), 0.1))
        draw.line([*(middle - half).tolist(), *(middle + half).tolist()], colour, int(rng.integers(1, 6)))


def lamps(rng: Generator) -> Floats:
    """Lamps and highlights, in rows and clusters, with their glow."""
    cores = Image.new("RGB", (SIDE, SIDE))
    draw = ImageDraw.Draw(cores)
    for _ in range(rng.integers(1, 7)):
        place, step, colour = rng.uniform(0, SIDE, 2), rng.normal(0, 7, 2), tint(rng, 1, 0.35)
        radius, jitter = log_uniform(rng, 0.4, 3), rng.choice([0, 0, 4])
        for k in range(int(log_uniform(rng, 1, 14))):
            x, y = place + k * step + rng.normal(0, jitter, 2)
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), ink(colour))
    core, glow = (np.asarray(cores.filter(ImageFilter.GaussianBlur(r)), np.float32) for r in (0.6, rng.uniform(2, 6)))
    return np.asarray((rng.uniform(0.8, 2.5) * core + rng.uniform(0.5, 3) * glow) / 255, np.float32)


def scene(rng: Generator) -> NDArray[np.uint8]:
    kinds = (dead_leaves, dead_leaves, sky, sky, strands, strands, walls, walls, walls)
    picture = kinds[rng.integers(len(kinds))](rng)
    for _ in range(rng.integers(0, 3)):
        edge = clouds(rng, SIDE, rng.uniform(1.4, 3)) > rng.uniform(0, 0.8)
        stencil = Image.fromarray(edge).convert("L").resize((FINE, FINE))
        picture.paste(kinds[rng.integers(len(kinds))](rng), mask=stencil)
    add_marks(rng, picture)
    picture = picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    pixels = np.asarray(picture, np.float32) / 255
    detail = np.abs(pixels - np.asarray(picture.filter(ImageFilter.BoxBlur(4))) / 255).mean(2, keepdims=True)
    texture = (
        clouds(rng, SIDE, rng.uniform(0.2, 1.1))[..., None] * rng.uniform(0, 0.22) * np.minimum(0.1 + 20 * detail, 1)
    )
    pixels = pixels * np.exp(texture + rng.uniform(0, 0.3) * clouds(rng, SIDE, 2)[..., None])
    if rng.random() < 0.6:  # lamps hang among things, and not in an empty sky
        clutter = Image.fromarray(np.uint8(255 * (12 * detail[..., 0]).clip(0, 1))).filter(ImageFilter.BoxBlur(8))
        pixels += lamps(rng) * (np.asarray(clutter, np.float32)[..., None] / 90).clip(0, 1)
    return developed(rng, Image.fromarray(np.uint8(255 * pixels.clip(0, 1))))


def distant(rng: Generator, pictures: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Four pictures at half their size, whose detail reaches down to single pixels."""
    four = pictures[rng.integers(len(pictures), size=4)]
    whole = Image.fromarray(np.vstack([np.hstack(list(four[:2])), np.hstack(list(four[2:]))]))
    small = whole.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    return np.asarray(small.filter(ImageFilter.UnsharpMask(rng.uniform(0.6, 3), int(rng.integers(0, 130)), 0)))


def developed(rng: Generator, picture: Image.Image) -> NDArray[np.uint8]:
    """As some camera would give it: soft, sharpened or compressed."""
    luck = rng.random()
    if luck < 0.25:
        picture = picture.filter(ImageFilter.GaussianBlur(log_uniform(rng, 0.4, 1.5)))
    elif luck < 0.55:
        picture = picture.filter(ImageFilter.UnsharpMask(rng.uniform(0.6, 2), int(rng.integers(30, 120)), 0))
    if rng.random() < 0.25:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=int(rng.integers(65, 95)))
        picture = Image.open(file)
    return np.asarray(picture.convert("RGB"))
