"""Falling snow drawn on a photograph, written without sight of the remover or of its training snow."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

FINE = 3  # Shapes are drawn this many times larger, then averaged down.


def _cover(canvas, blur):
    """Return a fine canvas as coverage from 0 to 1 at the picture's size, blurred by so many pixels."""
    soft = canvas.filter(ImageFilter.GaussianBlur(blur * FINE))
    return np.asarray(soft.reduce(FINE), dtype=np.float64) / 255


def _compose(rng, picture, covers):
    """Lay the covers on the picture in linear light, as snow lit by the scene's brighter parts."""
    light = (picture / 255) ** 2.2
    level = np.clip(1.15 * np.percentile(light.mean(axis=2), 97), 0.35, 0.9)
    cast = light.mean(axis=(0, 1)) + 1e-3
    snow = level * (0.85 + 0.15 * cast / cast.mean())
    clear = np.prod([1 - cover for cover in covers], axis=0)[..., None]
    shown = 255 * (light * clear + snow * (1 - clear)) ** (1 / 2.2)
    grain = rng.normal(0, 1.5, clear.shape) * np.sqrt(1 - clear)
    return np.clip(np.rint(shown + grain), 0, 255).astype(np.uint8)


def flakes(rng, picture):
    """Return the picture under a fast shutter: many far specks, some ragged clumps, a few defocused discs."""
    height, width = picture.shape[:2]
    covers = []
    # Flakes a megapixel, radius, blur, opacity, lumps a flake.
    for density, radius, blur, opacity, lumps in (
        (5000, 0.6, 0.5, 0.5, 1),
        (1300, 1.0, 0.6, 0.7, 3),
        (260, 1.9, 1.1, 0.65, 5),
        (50, 5.0, 1.6, 0.25, 1),
        (9, 11.0, 2.4, 0.1, 1),
    ):
        canvas = Image.new("L", (width * FINE, height * FINE))
        draw = ImageDraw.Draw(canvas)
        for _ in range(rng.poisson(density * width * height / 1e6)):
            centre = rng.random(2) * canvas.size
            size = FINE * radius * rng.lognormal(0, 0.25)
            shade = int(255 * opacity * rng.uniform(0.45, 1))
            for _ in range(lumps):
                x, y = centre + rng.normal(0, 0.55 * size, 2)
                r = size * (rng.uniform(0.5, 0.9) if lumps > 1 else 1)
                draw.ellipse((x - r, y - r, x + r, y + r), fill=shade)
        covers.append(_cover(canvas, blur))
    return _compose(rng, picture, covers)


def streaks(rng, picture):
    """Return the picture under a slow shutter: slanted, slightly bent trails that flicker as the flakes tumble."""
    height, width = picture.shape[:2]
    wind, stretch = rng.uniform(-0.7, 0.7), rng.uniform(0.8, 1.3)
    covers = []
    # Trails a megapixel, length, radius, blur, opacity.
    for density, length, radius, blur, opacity in (
        (2800, 6, 0.45, 0.5, 0.35),
        (750, 14, 0.75, 0.7, 0.42),
        (150, 28, 1.4, 1.2, 0.35),
        (18, 55, 3.2, 2.6, 0.18),
    ):
        canvas = Image.new("L", (width * FINE, height * FINE))
        draw = ImageDraw.Draw(canvas)
        for _ in range(rng.poisson(density * width * height / 1e6)):
            steps = max(3, int(FINE * length * stretch * rng.lognormal(0, 0.25)))
            along = np.linspace(0, 1, steps)
            heading = wind + rng.normal(0, 0.16) + rng.normal(0, 0.25) * (along - 0.5)
            path = np.cumsum(np.stack([np.sin(heading), np.cos(heading)], axis=1), axis=0)
            path += rng.random(2) * canvas.size - path[steps // 2]
            flicker = 0.8 + 0.2 * np.sin(rng.uniform(3, 12) * along + rng.uniform(0, 2 * np.pi))
            shades = 255 * opacity * rng.uniform(0.45, 1) * flicker
            r = FINE * radius * rng.lognormal(0, 0.2)
            for (x, y), shade in zip(path, shades, strict=True):
                draw.ellipse((x - r, y - r, x + r, y + r), fill=int(shade))
        covers.append(_cover(canvas, blur))
    return _compose(rng, picture, covers)
