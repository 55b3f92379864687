"""A model's size and cost, measured by running it. A multiplication and an addition are two operations."""

import warnings
from collections.abc import Callable

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from signlab.models.topics.networks import Network, Shape


def parameters(network: nn.Module) -> int:
    """The number of the network's parameters."""
    return sum(parameter.numel() for parameter in network.parameters())


def counted(run: Callable[[], object]) -> int:
    """The operations in the matrix products and convolutions of `run`, on the CPU.

    The counter cannot see into the fused kernels for LSTMs and attention, so they are switched off.
    """
    with warnings.catch_warnings(action="ignore"), torch.backends.mkldnn.flags(enabled=False):
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            run()
        return counter.get_total_flops()


def flops(network: Network, shape: Shape, steps: int) -> int:
    """The operations of one prediction for a video of this many steps."""
    x = torch.zeros(1, steps, dtype=torch.long) if shape.text else torch.zeros(1, steps, shape.inputs)
    return counted(lambda: network.eval()(x, torch.tensor([steps])))
