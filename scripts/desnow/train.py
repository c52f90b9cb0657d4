"""Trains the network of `photo-desnow`; scripts/train runs this. It goes on from any checkpoint in its folder."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import network
import numpy as np
import pairs
import torch
from numpy.random import Generator, default_rng
from pairs import Bytes
from scenery import SIDE, log_uniform
from torch import Tensor
from torch.nn import functional

BATCH, PATCH, RATE, SNOW_FREE = 16, 64, 0.0025, 1  # the last is a count of patches in each BATCH
LAMPS_FROM = 11 / 16  # of the steps; then some flakes take the colour and the brightness of lamps
# A last stage, an eighth as long, takes fewer and wider patches: the network sees past the edges of small ones.
WIDE_BATCH, WIDE_PATCH, WIDE_RATE = 8, 128, 0.0006


class Banks(NamedTuple):
    renders: Bytes
    drawings: Bytes
    simulated: Bytes
    drawn: Bytes


def cached(path: Path, make: Callable[[], Bytes]) -> Bytes:
    if not path.exists():
        np.save(path, make())
    return np.asarray(np.load(path), np.uint8)


def banks_in(folder: Path, command: Path, seed: int, share: int) -> Banks:
    """Pictures and masks, of which there are fewer by a factor of `share` than training needs."""
    folder.mkdir(parents=True, exist_ok=True)
    return Banks(
        cached(folder / "renders.npy", lambda: pairs.renders(default_rng(seed), command, folder, 16 // share)),
        cached(folder / "drawings.npy", lambda: pairs.drawings(default_rng([seed, 1]), 960 // share)),
        cached(
            folder / "simulated.npy",
            lambda: pairs.simulated_masks(default_rng(seed + 1), command, folder, 160 // share),
        ),
        cached(folder / "drawn.npy", lambda: pairs.drawn_masks(default_rng([seed, 2]), 960 // share)),
    )


def any_of(rng: Generator, bank: Bytes) -> Bytes:
    return np.asarray(bank[rng.integers(len(bank)), :: rng.choice([-1, 1]), :: rng.choice([-1, 1])])


def patch(rng: Generator, whole: Bytes, side: int) -> Tensor:
    y, x = rng.integers(0, SIDE - side + 1, 2)
    return torch.from_numpy(whole[y : y + side, x : x + side].astype(np.float32) / 255)


def lamplight(rng: Generator, picture: Tensor) -> Tensor:
    """The glow of a picture's brightest parts, which lights the flakes near them at night."""
    lamps = picture.square() * ((picture.amax(0) - 0.7) / 0.3).clamp(0, 1)
    broad = functional.avg_pool2d(functional.avg_pool2d(lamps[None], 8), 3, 1, 1, count_include_pad=False)
    glow = functional.interpolate(broad, scale_factor=8, mode="bilinear")[0] * log_uniform(rng, 5, 40)
    return glow / (1 + glow.amax(0) / 2.5)


def pair(rng: Generator, banks: Banks, side: int, is_snowy: bool, has_lamps: bool) -> tuple[Tensor, Tensor]:
    """A picture with snow and without, under some exposure, colour and noise."""
    picture = any_of(rng, banks.renders if rng.random() < 0.12 else banks.drawings)
    clean = patch(rng, picture, side).permute(2, 0, 1).contiguous()
    if rng.random() < 0.3:
        clean = clean[rng.permutation(3)]
    clean = torch.lerp(clean.mean(0, keepdim=True), clean, rng.uniform(0.4, 1.3)).clamp(1e-3, 1)
    clean = torch.lerp(clean, clean * clean, rng.uniform(-0.7, 0.6)) * rng.uniform(0.75, 1.25)
    clean = (clean + log_uniform(rng, 0.001, 0.015) * torch.randn(1, side, side)).clamp(1e-3, 1)
    if not is_snowy:
        return clean, clean
    is_simulated = rng.random() < 0.35
    storm = any_of(rng, banks.simulated if is_simulated else banks.drawn)
    mask = patch(rng, storm, side)
    while rng.random() < (0.7 if float(mask.square().mean()) < 0.002 else 0.1):  # a nearly empty patch teaches little
        mask = 1 - (1 - mask) * (1 - patch(rng, storm, side))
    is_crisp = rng.random() < (0.15 if is_simulated else 0.55)  # thin, dense and white, as under a flash
    if is_crisp:
        mask = ((mask / (mask.max() + 0.05)) ** rng.uniform(0.9, 1.8) * log_uniform(rng, 0.6, 1.8)).clamp(0, 1)
    mask = mask * min(rng.uniform(0.6, 1.8), 1)
    level = min(rng.uniform(max(0.85 if is_crisp else 0.35, float(clean.mean()) + 0.15), 1.3), 1)
    snow = (level * torch.exp(log_uniform(rng, 0.005, 0.08) * torch.randn(3, 1, 1))).clamp(0, 1)
    if has_lamps and is_simulated and not is_crisp and rng.random() < 0.4:
        light = log_uniform(rng, 0.1, 0.3) + lamplight(rng, clean)
        return torch.lerp(clean.square(), light, mask).clamp(0, 1).sqrt(), clean
    blends_values = rng.random() < (0.8 if is_crisp else 0.1 if is_simulated else 0.5)  # as drawing programs do
    if blends_values:
        return torch.lerp(clean, snow, mask), clean
    return torch.lerp(clean.square(), snow.square(), mask).sqrt(), clean


def batch(rng: Generator, banks: Banks, side: int, snowy: list[bool], has_lamps: bool) -> tuple[Tensor, Tensor]:
    both = [pair(rng, banks, side, is_snowy, has_lamps) for is_snowy in snowy]
    return torch.stack([first for first, _ in both]), torch.stack([second for _, second in both])


def errors(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().mean((1, 2, 3))


def loss(weights: network.Weights, snowy: Tensor, clean: Tensor) -> Tensor:
    """The errors of the picture and the mask, under a root so that faint snow counts too."""
    restored, mask = network.restore(weights, snowy)
    wanted = ((snowy - clean).mean(1, keepdim=True) / (1.02 - clean.mean(1, keepdim=True))).clamp(0, network.DENSEST)
    return ((errors(restored, clean) + 0.02 * errors(mask, wanted) + 1e-4) ** 0.5).mean()


def validate(weights: network.Weights, banks: Banks) -> str:
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        snowy, clean = batch(default_rng(0), banks, 128, [True] * 48, False)
        gain = 10 * torch.log10(errors(snowy, clean) / errors(network.restore(weights, snowy)[0], clean)).mean()
        kept = -10 * torch.log10(errors(network.restore(weights, clean)[0], clean).mean())
    return f"gains {gain:.2f} dB, and keeps clean pictures at {kept:.1f} dB"


def settings_at(step: int, steps: int) -> tuple[int, int, float]:
    """The number of patches, their side and the learning rate."""
    if step <= steps:
        return BATCH, PATCH, RATE * min(step / 50, 1, 0.01 + 1.3 * (1 - step / steps))
    return WIDE_BATCH, WIDE_PATCH, WIDE_RATE * min((step - steps) / 50, 1.01 - (step - steps) / (steps // 8))


def train(command: Path, folder: Path, steps: int, output: Path) -> None:
    banks, held = banks_in(folder, command, 1, 1), banks_in(folder / "held", command, 3, 8)
    checkpoint = folder / "checkpoint.pt"
    torch.manual_seed(0)
    weights = network.fresh_weights()
    momenta = [(torch.zeros_like(kernel), torch.zeros_like(bias)) for kernel, bias in weights]
    done = 0
    if checkpoint.exists():
        done, weights, momenta = torch.load(checkpoint)
    last = steps + steps // 8
    for step in range(done + 1, last + 1):
        rng = default_rng([5, step])
        torch.manual_seed(step)
        count, side, rate = settings_at(step, steps)
        snowy = [(step * count + k) % BATCH >= SNOW_FREE for k in range(count)]
        loss(weights, *batch(rng, banks, side, snowy, step > LAMPS_FROM * steps)).backward()
        network.descend(weights, momenta, rate)
        if step % 1000 == 0 or step == last:
            torch.save((step, weights, momenta), folder / "next.pt")
            (folder / "next.pt").replace(checkpoint)
            network.export(weights, output)
            print(f"step {step}, {time.process_time():.0f} s: {validate(weights, held)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=Path("build/bin/sastrugi"))
    parser.add_argument("--folder", type=Path, default=Path("build/desnow"), help="for the pairs and the checkpoint")
    parser.add_argument("--output", type=Path, default=Path("src/solvers/desnow/weights.f16"))
    parser.add_argument("--steps", type=int, default=16000)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    train(arguments.command.resolve(), arguments.folder, arguments.steps, arguments.output)


if __name__ == "__main__":
    main()
