"""Augmentations. Each maps a batch (clips, frames, 49, channels) and its own random generator to a new batch."""

import torch
from torch import Generator, Tensor

from signlab.models.clips.cleanup import hands_of, with_hands
from signlab.models.corpus.skeleton import MIRROR


def uniform(random: Generator, low: float, high: float, *shape: int) -> Tensor:
    """Random numbers between `low` and `high`, on the generator's device."""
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
    """Scale each axis of a clip by up to 15%."""
    return x * uniform(random, 0.85, 1.15, len(x), 1, 1, x.shape[3])


def shift(x: Tensor, random: Generator) -> Tensor:
    """Move a clip by up to a tenth of a shoulder width along each axis."""
    return x + uniform(random, -0.1, 0.1, len(x), 1, 1, x.shape[3])


def jitter(x: Tensor, random: Generator) -> Tensor:
    """Add Gaussian noise to every point, with a deviation of a hundredth of a shoulder width."""
    return x + 0.01 * torch.randn(x.shape, generator=random, device=x.device)


def hands(x: Tensor, random: Generator) -> Tensor:
    """Turn, skew and move each hand by itself, as another signer or another camera would."""
    u, v, *depth = hands_of(x).unbind(dim=4)
    each = (len(x), 1, 2, 1)
    centre_u, centre_v = u.mean(dim=3, keepdim=True), v.mean(dim=3, keepdim=True)
    u, v, angle = u - centre_u, v - centre_v, uniform(random, -0.2, 0.2, *each)
    a, b, c, d = uniform(random, -0.12, 0.12, 4, *each)
    move_u, move_v = uniform(random, -0.03, 0.03, 2, *each)
    turned_u = (angle.cos() + a) * u + (b - angle.sin()) * v + (centre_u + move_u)
    turned_v = (angle.sin() + c) * u + (angle.cos() + d) * v + (centre_v + move_v)
    return with_hands(x, torch.stack([turned_u, turned_v, *depth], dim=4))


def lose(x: Tensor, random: Generator) -> Tensor:
    """Lose track of four hands in ten, for up to 60% of the clip."""
    middle, reach, chance = uniform(random, 0, 1, 3, len(x), 1, 2)
    time = (torch.arange(x.shape[1], device=x.device)[:, None] + 0.5) / x.shape[1]
    lost = ((time - middle).abs() < 0.3 * reach) & (chance < 0.4)
    return with_hands(x, hands_of(x) + torch.where(lost, torch.nan, 0)[..., None, None])


def swap(x: Tensor, random: Generator) -> Tensor:
    """Take one hand for the other in a few frames, as trackers do."""
    both = hands_of(x)
    return with_hands(x, torch.where(uniform(random, 0, 1, *x.shape[:2], 1, 1, 1) < 0.02, both.flip(2), both))


def idle(x: Tensor, random: Generator) -> Tensor:
    """In one clip of five, an absent hand lies still in the lap. Its shape is borrowed from another clip."""
    both = hands_of(x)
    borrowed = both[:, x.shape[1] // 2, None].roll(2, dims=0)
    place = torch.zeros_like(borrowed[:, :, :, :1])
    place[..., 0] = uniform(random, 0.05, 0.65, len(x), 1, 2, 1)
    place[:, :, 1, :, 0].neg_()  # the right hand is on the left of the image
    place[..., 1] = uniform(random, 0.8, 1.3, len(x), 1, 2, 1)
    absent = both[:, :, :, :1, :1].isnan().all(dim=1, keepdim=True) & (uniform(random, 0, 1, len(x), 1, 1, 1, 1) < 0.2)
    return with_hands(x, torch.where(absent, borrowed - borrowed.mean(dim=3, keepdim=True) + place, both))
