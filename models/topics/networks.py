"""The paper's three networks. Padding reaches no output, so a prediction never depends on its batch.

Each takes (batch, steps, width) frames or (batch, steps) pieces, and each video's length.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from signlab.models.topics import layers
from signlab.models.topics.settings import NetworkSettings


@dataclass(frozen=True)
class Shape:
    """What the data fixes about a network."""

    inputs: int  # the width of a frame, or the number of pieces
    topics: int
    text: bool = False


class Network(nn.Module):
    """What training and detectors need of each of the three networks."""

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, topics) logits."""
        raise NotImplementedError

    def attention(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, positions): where the network looks, evenly spaced over the input. Each row sums to 1."""
        raise NotImplementedError


def _input_layer(shape: Shape, embedding: int) -> tuple[nn.Module, int]:
    if shape.text:
        return layers.piece_embedding(shape.inputs, embedding), embedding
    return nn.Identity(), shape.inputs


class Lstm(Network):
    """A bidirectional LSTM with attention pooling.

    Each direction is its own module and sees its padding last: packed sequences miss the CPU's fused kernel.
    """

    def __init__(self, shape: Shape, s: NetworkSettings) -> None:
        super().__init__()
        self.embed, inputs = _input_layer(shape, s.embedding)
        widths = [inputs] + [2 * s.width] * (s.layers - 1)
        self.onward = nn.ModuleList(nn.LSTM(width, s.width, batch_first=True) for width in widths)
        self.backward = nn.ModuleList(nn.LSTM(width, s.width, batch_first=True) for width in widths)
        self.dropout = nn.Dropout(s.dropout)
        self.pool = layers.AttentionPooling(2 * s.width)
        self.head = layers.head(2 * s.width, shape.topics)

    def _pooled(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x = self.embed(x)
        mask = layers.length_mask(lengths, x.shape[1])
        places = torch.arange(mask.numel(), device=x.device).view_as(mask)
        order = torch.where(mask, 2 * places[:, :1] + lengths[:, None] - 1 - places, places).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, order).view(states.shape)

        for onward, backward in zip(self.onward, self.backward, strict=True):
            x = self.dropout(torch.cat([onward(x)[0], reverse(backward(reverse(x))[0])], dim=2))
        return self.pool(x, mask)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, topics) logits."""
        return self.head(self._pooled(x, lengths)[0])

    def attention(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, steps) weights of the pooling."""
        return self._pooled(x, lengths)[1]


class Subsampler(nn.Module):
    """Two gated convolutions of stride 3, which shorten a video ninefold."""

    def __init__(self, inputs: int, middle: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(before, 2 * after, kernel_size=5, stride=3, padding=2)
            for before, after in ((inputs, middle), (middle, width))
        )

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The shortened (batch, steps, width) frames, and their new lengths."""
        x = x.transpose(1, 2)  # (batch, channels, steps)
        for convolution in self.convolutions:
            # The kernel reaches past a video's end, and must find zeros there as it would alone.
            x = F.glu(convolution(x * layers.length_mask(lengths, x.shape[2])[:, None]), dim=1)
            lengths = (lengths + 2) // 3
        return x.transpose(1, 2), lengths


class Transformer(Network):
    """A Transformer encoder over pieces or subsampled frames, read by attention pooling or a class token."""

    def __init__(self, shape: Shape, s: NetworkSettings) -> None:
        super().__init__()
        self.positions = s.positions
        self.embed, _ = _input_layer(shape, s.width)
        self.subsample = None if shape.text else Subsampler(shape.inputs, s.convolution, s.width)
        self.token = nn.Parameter(0.02 * torch.randn(1, 1, s.width)) if s.class_token else None
        self.dropout = nn.Dropout(s.dropout)
        self.layers = nn.ModuleList(
            layers.SelfAttentionLayer(s.width, s.width, s.heads, s.feed_forward, s.dropout) for _ in range(s.layers)
        )
        self.norm = nn.LayerNorm(s.width)
        self.pool = None if s.class_token else layers.AttentionPooling(s.width)
        self.head = layers.head(s.width, shape.topics)

    def _before_last_layer(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x = self.embed(x)
        if self.subsample is not None:
            x, lengths = self.subsample(x, lengths)
        x = x * math.sqrt(x.shape[2])
        if self.positions:
            x = layers.with_positions(x)
        if self.token is not None:
            x, lengths = torch.cat([self.token.expand(len(x), -1, -1), x], dim=1), lengths + 1
        x, mask = self.dropout(x), layers.length_mask(lengths, x.shape[1])
        for layer in self.layers[:-1]:
            x = layer(x, mask)
        return x, mask

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, topics) logits."""
        x, mask = self._before_last_layer(x, lengths)
        x = self.norm(self.layers[-1](x, mask))
        return self.head(x[:, 0] if self.pool is None else self.pool(x, mask)[0])

    def attention(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, positions) weights of the pooling, or of the class token's attention in the last layer."""
        x, mask = self._before_last_layer(x, lengths)
        last = self.layers[-1]
        if self.pool is not None:
            return self.pool(self.norm(last(x, mask)), mask)[1]
        assert isinstance(last, layers.SelfAttentionLayer)
        x = last.norm(x)
        return last.attention.weights(x[:, :1], x[:, 1:], mask[:, 1:])[:, 0]


class CrossAttentionLayer(nn.Module):
    """Pre-norm attention of queries over inputs, then a feed-forward."""

    def __init__(self, query_width: int, input_width: int, s: NetworkSettings) -> None:
        super().__init__()
        self.query_residual = s.query_residual
        self.query_norm = nn.LayerNorm(query_width)
        self.input_norm = nn.LayerNorm(input_width)
        self.attention = layers.MultiHeadAttention(query_width, input_width, s.attention_width, s.cross_heads)
        self.feed_forward = layers.feed_forward(query_width, s.cross_widening * query_width)
        self.dropout = nn.Dropout(s.dropout)

    def forward(self, queries: Tensor, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """The same shape as `queries`. The mask is that of `inputs`."""
        x = self.dropout(self.attention(self.query_norm(queries), self.input_norm(inputs), mask))
        if self.query_residual:
            x = x + queries
        return x + self.dropout(self.feed_forward(x))

    def weights(self, queries: Tensor, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch, queries, inputs) attention, the mean over heads."""
        return self.attention.weights(self.query_norm(queries), self.input_norm(inputs), mask)


class Perceiver(Network):
    """PerceiverIO: learnt latents attend to the input and to each other, and one learnt query reads them."""

    def __init__(self, shape: Shape, s: NetworkSettings) -> None:
        super().__init__()
        self.positions, self.blocks = s.positions, s.blocks
        self.embed, inputs = _input_layer(shape, s.embedding)
        self.scale = 2 / layers.EMBEDDING_START if shape.text else 1.0  # or the positions drown the pieces
        self.latents = nn.Parameter(0.02 * torch.randn(1, s.latents, s.width))
        self.encoder = CrossAttentionLayer(s.width, inputs, s)
        self.layers = nn.ModuleList(
            layers.SelfAttentionLayer(s.width, s.attention_width, s.heads, s.widening * s.width, s.dropout)
            for _ in range(s.layers)
        )
        self.query = nn.Parameter(0.02 * torch.randn(1, 1, shape.topics))
        self.decoder = CrossAttentionLayer(shape.topics, s.width, s)
        self.out = nn.Linear(shape.topics, shape.topics)

    def _inputs(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x = self.embed(x) * self.scale
        return layers.with_positions(x) if self.positions else x, layers.length_mask(lengths, x.shape[1])

    def _encoded(self, x: Tensor, mask: Tensor) -> Tensor:
        latents = self.encoder(self.latents.expand(len(x), -1, -1), x, mask)  # (batch, latents, width)
        for _ in range(self.blocks):
            for layer in self.layers:
                latents = layer(latents)
        return latents

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(batch, topics) logits."""
        latents = self._encoded(*self._inputs(x, lengths))
        return self.out(self.decoder(self.query.expand(len(x), -1, -1), latents)[:, 0])

    def attention(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Each latent's attention over the input, weighted by the output query's attention to that latent."""
        x, mask = self._inputs(x, lengths)
        over_input = self.encoder.weights(self.latents.expand(len(x), -1, -1), x, mask)
        over_latents = self.decoder.weights(self.query.expand(len(x), -1, -1), self._encoded(x, mask))
        return (over_latents @ over_input)[:, 0]


def build(architecture: str, shape: Shape, settings: NetworkSettings) -> Network:
    """An untrained network of this architecture."""
    settings.check(architecture)
    return {"lstm": Lstm, "transformer": Transformer, "perceiver": Perceiver}[architecture](shape, settings)
