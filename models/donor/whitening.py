"""The last step of a donor's training: its members' outputs are projected onto their principal axes, and evened out."""

from typing import Self

import torch
from torch import Tensor, nn

from signlab.models.donor.losses import unit

_AXES = 128  # for each side, of the whole clip and of a moment: 512 numbers a moment in all
_POWER = 0.4  # 0 keeps each axis's spread, and 1 makes all equal
_LEAST_VARIANCE = 0.05  # of the kept axes' mean, so that a small corpus does not blow up what it never showed


class Whitening(nn.Module):
    """Each side has axes of its own, so a mirror still only negates the second."""

    axes: Tensor  # (sides, members × size, axes)

    def __init__(self, members: int, sides: int, size: int) -> None:
        super().__init__()
        self.register_buffer("axes", torch.zeros(sides, members * size, min(_AXES, members * size)))

    @classmethod
    def fitted_to(cls, parts: Tensor) -> Self:
        """`parts` is (samples, members, sides, size)."""
        whitening, rows = cls(*parts.shape[1:]), _by_side(parts)
        variances, axes = torch.linalg.eigh((rows.mT @ rows).double().cpu())
        kept = whitening.axes.shape[2]
        variances = variances[:, None, -kept:] / variances[:, -kept:].mean().clamp(min=1e-12)
        whitening.axes.copy_(axes[..., -kept:] * variances.clamp(min=_LEAST_VARIANCE) ** (-_POWER / 2))
        return whitening

    def forward(self, parts: Tensor) -> Tensor:
        """(..., members, sides, size) -> (..., 1 member, sides, axes)."""
        projected = (_by_side(parts.flatten(0, -4)) @ self.axes).transpose(0, 1)
        return projected.reshape(*parts.shape[:-3], 1, *projected.shape[1:])


def _by_side(parts: Tensor) -> Tensor:
    """(sides, samples, members × size), with each member at length 1."""
    return unit(parts).permute(2, 0, 1, 3).flatten(2)
