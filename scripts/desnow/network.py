"""The network of `photo-desnow`, as src/solvers/desnow/network.c runs it, and its optimiser."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

# Channels in and out, the kernel's side, the change of scale, and the earlier layer that is added before the rectifier.
LAYERS = (
    (24, 32, 3, "", None),
    (32, 32, 3, "", 0),
    (32, 64, 3, "down", None),
    (64, 64, 3, "", 2),
    (64, 96, 3, "down", None),
    (96, 96, 3, "", 4),
    (96, 96, 3, "", 5),
    (96, 96, 3, "", 6),
    (96, 64, 1, "up", 3),
    (64, 64, 3, "", 8),
    (64, 32, 1, "up", 1),
    (32, 32, 3, "", 10),
    (32, 16, 3, "", None),
)
DENSEST = 0.75  # of the translucency mask; the residual paints in what lies behind denser snow
Weights = list[tuple[Tensor, Tensor]]


def fresh_weights() -> Weights:
    weights = []
    for index, (before, after, side, _, skip) in enumerate(LAYERS):
        gain = 0.02 if index == len(LAYERS) - 1 else 1.4 if skip is None else 0.5
        kernel = torch.randn(after, before, side, side) * gain / (before * side * side) ** 0.5
        kernel = kernel.contiguous(memory_format=torch.channels_last)
        weights.append((kernel.requires_grad_(), torch.zeros(after, requires_grad=True)))
    return weights


def peaks_of(picture: Tensor) -> Tensor:
    """What a morphological opening by a square of nine pixels takes from each channel."""
    value = picture
    for pick in (torch.minimum, torch.maximum):
        value = functional.pad(value, (4, 4, 4, 4), "replicate")
        for axis in (2, 3):
            for step in (1, 2, 4, 1):
                length = value.shape[axis] - step
                value = pick(value.narrow(axis, 0, length), value.narrow(axis, step, length))
    return picture - value


def restore(weights: Weights, snowy: Tensor) -> tuple[Tensor, Tensor]:
    """The picture without its snow, and the translucency mask. Values are sRGB from 0 to 1."""
    peaks = peaks_of(snowy)
    value = functional.pixel_unshuffle(torch.cat([3 * snowy - 1, 6 * peaks], 1), 2)
    value = value.contiguous(memory_format=torch.channels_last)
    kept: list[Tensor] = []
    for (kernel, bias), (_, _, side, scale, skip) in zip(weights, LAYERS, strict=True):
        value = functional.conv2d(value, kernel, bias, 2 if scale == "down" else 1, side // 2)
        if scale == "up":
            value = functional.interpolate(value, scale_factor=2)
        if skip is not None:
            value = value + kept[skip]
        if len(kept) < len(LAYERS) - 1:
            value = value.relu_()
        kept.append(value)
    value = functional.pixel_shuffle(value, 2).contiguous()
    mask = DENSEST * torch.sigmoid(value[:, :1] - 4)
    return (snowy - mask) / (1 - mask) + value[:, 1:] * (peaks + 0.04) / 2, mask


def orthogonalised(gradient: Tensor) -> Tensor:
    """Newton and Schulz's iteration, with the coefficients of the Muon optimiser."""
    rows = gradient.flatten(1)
    rows = rows / (rows.norm() + 1e-12)
    for _ in range(4):
        gram = rows @ rows.T
        rows = 3.4445 * rows + (2.0315 * gram @ gram - 4.775 * gram) @ rows
    return rows.view(gradient.shape)


def descend(weights: Weights, momenta: Weights, rate: float) -> None:
    with torch.no_grad():
        for (kernel, bias), (kernel_momentum, bias_momentum) in zip(weights, momenta, strict=True):
            kernel_momentum.lerp_(kernel.grad, 0.08)
            bias_momentum.lerp_(bias.grad, 0.08)
            kernel.mul_(1 - 0.02 * rate).sub_(orthogonalised(kernel.grad.lerp(kernel_momentum, 0.92)), alpha=rate)
            bias.sub_(bias_momentum / (bias_momentum.norm() + 1e-12), alpha=rate)
            kernel.grad = bias.grad = None


def export(weights: Weights, path: Path) -> None:
    """Little-endian halves: each layer's kernel by row, column, input and output, and then its biases."""
    parts = [part.detach().flatten() for kernel, bias in weights for part in (kernel.permute(2, 3, 1, 0), bias)]
    path.write_bytes(torch.cat(parts).numpy().astype("<f2").tobytes())
