"""Training steps that a GPU replays."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

_EAGER_STEPS = 2  # libraries pick their kernels, and the optimiser makes its buffers, before a step can be captured


class Replayed:
    """A training step as a CUDA graph, one for each batch size.

    A step launches thousands of small kernels, and launching them from Python takes longer than running them.
    """

    def __init__(self, step: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.step, self.stream, self.pool = step, torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.calls: Counter[int] = Counter()
        self.graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor, Tensor]] = {}

    def __call__(self, x: Tensor, labels: Tensor) -> Tensor:
        size = len(x)
        self.calls[size] += 1
        if self.calls[size] <= _EAGER_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                totals = self.step(x, labels)
            torch.cuda.current_stream().wait_stream(self.stream)
            return totals
        if size not in self.graphs:
            graph, x, labels = torch.cuda.CUDAGraph(), x.clone(), labels.clone()
            with torch.cuda.graph(graph, self.pool, self.stream):
                self.graphs[size] = graph, x, labels, self.step(x, labels)
        graph, static_x, static_labels, totals = self.graphs[size]
        static_x.copy_(x)
        static_labels.copy_(labels)
        graph.replay()
        return totals
