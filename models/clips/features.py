"""Input features. Each maps (clips, frames, 49, channels), NaN where not tracked, to any number of channels."""

import torch
from torch import Tensor

from signlab.models.corpus.skeleton import BODY, HANDS, PARENT


def joints(x: Tensor) -> Tensor:
    """The coordinates as they are."""
    return x


def bones(x: Tensor) -> Tensor:
    """Each node less its parent."""
    return x - torch.stack([x[:, :, parent] for parent in PARENT], dim=2)


def velocity(x: Tensor) -> Tensor:
    """Each node's step since the frame before."""
    return x.diff(dim=1, prepend=x[:, :1])


def hand_relative(x: Tensor) -> Tensor:
    """Each hand about its own centre, at unit size, so that a handshape looks the same anywhere. The body is as is."""
    parts = [x[:, :, BODY]]
    for hand in HANDS.values():
        shape = x[:, :, hand] - x[:, :, hand].nanmean(dim=2, keepdim=True)
        parts.append(shape / shape.square().nanmean(dim=(2, 3), keepdim=True).sqrt().clamp(min=1e-4))
    return torch.cat(parts, dim=2)
