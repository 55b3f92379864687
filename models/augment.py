"""Augmentations. Each maps a batch (clips, frames, 49, channels) and its own random generator to a new batch."""

import torch
from torch import Generator, Tensor

from signlab.models.skeleton import MIRROR


def uniform(random: Generator, low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(shape, generator=random, device=random.device)


def mirror(x: Tensor) -> Tensor:
    """Swap the sides and negate x."""
    mirrored = x[..., MIRROR, :]
    mirrored[..., 0].neg_()
    return mirrored


def rotate(x: Tensor, random: Generator, limit: float) -> Tensor:
    """Turn each clip within the image plane and, where there is depth, about the other two axes too."""
    axes = list(x.unbind(dim=3))
    for a, b in [(0, 1)] if len(axes) == 2 else [(1, 2), (2, 0), (0, 1)]:
        angle = uniform(random, -limit, limit, len(x), 1, 1)
        cos, sin = angle.cos(), angle.sin()
        axes[a], axes[b] = cos * axes[a] - sin * axes[b], sin * axes[a] + cos * axes[b]
    return torch.stack(axes, dim=3)


def flip(x: Tensor, random: Generator) -> Tensor:
    """Mirror each clip on the toss of a coin."""
    return torch.where(uniform(random, 0, 1, len(x), 1, 1, 1) < 0.5, mirror(x), x)


def stretch(x: Tensor, random: Generator) -> Tensor:
    return x * uniform(random, 0.85, 1.15, len(x), 1, 1, x.shape[3])


def shift(x: Tensor, random: Generator) -> Tensor:
    return x + uniform(random, -0.1, 0.1, len(x), 1, 1, x.shape[3])


def jitter(x: Tensor, random: Generator) -> Tensor:
    return x + 0.01 * torch.randn(x.shape, generator=random, device=x.device)
