"""Training steps that a GPU compiles and replays."""

import os
from collections import Counter
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

from signlab.models.networks.layers import run_block

_EAGER_STEPS = 2  # libraries pick their kernels, and the optimiser makes its buffers, before a step can be captured


def wants_compiling() -> bool:
    """Whether SIGNLAB_COMPILE asks for CTR-GCN's blocks to be compiled."""
    return os.environ.get("SIGNLAB_COMPILE") == "1"


@cache
def _compiled() -> Callable[[nn.Module, Tensor], Tensor]:
    torch._dynamo.config.recompile_limit = 64  # one for each shape of block, in each network that a worker meets
    return torch.compile(run_block, dynamic=False)


def compiled_block(block: nn.Module, rows: Tensor) -> Tensor:
    """Blocks of one shape share their kernels, at every batch size."""
    torch._dynamo.maybe_mark_dynamic(rows, 0)
    return _compiled()(block, rows)


class Replayed:
    """A training step as a CUDA graph, one for each batch size.

    A step launches thousands of small kernels, and launching them from Python takes longer than running them.
    """

    def __init__(self) -> None:
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.calls: Counter[int] = Counter()
        self.graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor, Tensor]] = {}

    def __call__(self, step: Callable[[Tensor, Tensor], Tensor], x: Tensor, labels: Tensor) -> Tensor:
        """The step's output for this batch, replayed from a graph once its size has been recorded."""
        size = len(x)
        self.calls[size] += 1
        if self.calls[size] <= _EAGER_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                totals = step(x, labels)
            torch.cuda.current_stream().wait_stream(self.stream)
            return totals
        if size not in self.graphs:
            graph, x, labels = torch.cuda.CUDAGraph(), x.clone(), labels.clone()
            with torch.cuda.graph(graph, self.pool, self.stream):
                self.graphs[size] = graph, x, labels, step(x, labels)
        graph, static_x, static_labels, totals = self.graphs[size]
        static_x.copy_(x)
        static_labels.copy_(labels)
        graph.replay()
        return totals
