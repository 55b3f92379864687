"""The random draws of the synthetic signer, all from one seeded generator."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


class Dice:
    """Each method draws a tensor of the given shape, on the CPU."""

    def __init__(self, seed: int) -> None:
        self.generator = torch.Generator().manual_seed(seed)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        """Between `low` and `high`."""
        return low + (high - low) * torch.rand(shape, generator=self.generator)

    def normal(self, *shape: int) -> Tensor:
        """With mean 0 and deviation 1."""
        return torch.randn(shape, generator=self.generator)

    def chance(self, share: float, *shape: int) -> Tensor:
        """True this often."""
        return self.uniform(0, 1, *shape) < share

    def index(self, weights: Sequence[float], *shape: int) -> Tensor:
        """Indices into `weights`, each as often as its weight."""
        drawn = torch.multinomial(torch.tensor(weights).float(), math.prod(shape), True, generator=self.generator)
        return drawn.view(shape)

    def choice(self, values: Sequence[float | Sequence[float]], weights: Sequence[float], *shape: int) -> Tensor:
        """Values, each as often as its weight."""
        return torch.tensor(values)[self.index(weights, *shape)]

    def wander(self, *shape: int, knots: int = 5) -> Tensor:
        """Normal noise that changes slowly along the last axis."""
        between = F.interpolate(torch.eye(knots)[None], shape[-1], mode="linear", align_corners=True)[0]
        return self.normal(*shape[:-1], knots) @ between
