"""What makes training fast on a GPU: fused kernels for long runs, and replayed steps for all."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from signlab.models.classifier import Classifier
from signlab.models.networks.layers import GraphEncoder
from signlab.models.recipes import Recipe

_EAGER_STEPS = 2  # libraries pick their kernels, and the optimiser makes its buffers, before a step can be captured
WORTH_COMPILING = 300_000 * 64 * 10 * 64  # clips seen × width × blocks × frames at which compiling pays for itself


def compile_blocks(network: Classifier, recipe: Recipe, clips: int) -> None:
    work = clips * recipe.epochs * recipe.width * recipe.blocks * recipe.frames
    if isinstance(network.encoder, GraphEncoder) and work >= WORTH_COMPILING:
        torch._dynamo.config.recompile_limit = 64  # one function serves every block and batch size
        for block in network.encoder.blocks:
            block.compile(dynamic=False)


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
