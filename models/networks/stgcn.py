"""ST-GCN (Yan et al., 2018) on the same graph and stages as CTR-GCN."""

import torch
from torch import Tensor, nn

from signlab.models.corpus.skeleton import NODES, adjacency
from signlab.models.networks.layers import GraphEncoder, as_rows, convolution, from_rows, shortcut


class Block(nn.Module):
    """A convolution over the fixed graph, with learnt edge weights, then one over nine frames."""

    graph: Tensor

    def __init__(self, inputs: int, outputs: int, stride: int, first: bool) -> None:
        super().__init__()
        self.register_buffer("graph", torch.tensor(adjacency(), dtype=torch.float32), persistent=False)
        self.importance = nn.Parameter(torch.ones(3, NODES, NODES))
        self.project = convolution(inputs, 3 * outputs, fused=3)
        self.temporal = nn.Sequential(
            nn.BatchNorm2d(outputs), nn.ReLU(), convolution(outputs, outputs, 9, stride), nn.BatchNorm2d(outputs)
        )
        self.shortcut = None if first else shortcut(inputs, outputs, stride)

    def forward(self, x: Tensor) -> Tensor:
        """Both convolutions' output, plus the shortcut."""
        values = as_rows(self.project(x)).unflatten(3, (3, -1))  # (clips, senders, frames, subsets, channels)
        y = self.temporal(from_rows(torch.einsum("suv,nvtsc->nutc", self.graph * self.importance, values).contiguous()))
        return (y if self.shortcut is None else y + self.shortcut(x)).relu()


class STGCN(GraphEncoder):
    """The encoder `stgcn`."""

    block = Block
