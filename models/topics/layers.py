"""The parts that the three networks share. A mask is (batch, steps), and true where a step is not padding."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

EMBEDDING_START = 0.02  # standard deviation


def length_mask(lengths: Tensor, steps: int) -> Tensor:
    """The mask of a batch that is padded to `steps`."""
    return torch.arange(steps, device=lengths.device) < lengths[:, None]


def with_positions(x: Tensor) -> Tensor:
    """Add sinusoidal positions to (batch, steps, width). They have no parameters and no longest input."""
    _, steps, width = x.shape
    rates = torch.exp(torch.arange(0, width, 2, device=x.device) * (-math.log(10_000) / width))
    angles = torch.arange(steps, device=x.device)[:, None] * rates
    return x + torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]


def piece_embedding(pieces: int, width: int) -> nn.Embedding:
    """Starts small: most pieces are seen a few times only, and would otherwise keep their random start."""
    embedding = nn.Embedding(pieces, width)
    nn.init.normal_(embedding.weight, std=EMBEDDING_START)
    return embedding


def head(width: int, topics: int) -> nn.Module:
    """Two linear layers from a pooled state to the topics' logits."""
    half = max(1, width // 2)
    return nn.Sequential(nn.Linear(width, half), nn.ReLU(), nn.Linear(half, topics))


def feed_forward(width: int, hidden: int) -> nn.Module:
    """A pre-norm feed-forward block, without its residual."""
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))


class AttentionPooling(nn.Module):
    """The mean of a video's states, weighted by a learnt score for each step."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The (batch, width) means, and the (batch, steps) weights."""
        weights = self.score(states.tanh()).squeeze(2).masked_fill(~mask, -math.inf).softmax(1)  # (batch, steps)
        return (weights[:, None] @ states).squeeze(1), weights


class MultiHeadAttention(nn.Module):
    """Multi-head attention of queries over inputs, which may differ in width."""

    def __init__(self, query_width: int, input_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(query_width, width)
        self.key = nn.Linear(input_width, width)
        self.value = nn.Linear(input_width, width)
        self.out = nn.Linear(width, query_width)

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)  # (batch, heads, steps, width / heads)

    def forward(self, queries: Tensor, inputs: Tensor, mask: Tensor | None) -> Tensor:
        """The same shape as `queries`. The mask is that of `inputs`."""
        q, k, v = self._split(self.query(queries)), self._split(self.key(inputs)), self._split(self.value(inputs))
        mixed = F.scaled_dot_product_attention(q, k, v, None if mask is None else mask[:, None, None])
        return self.out(mixed.transpose(1, 2).flatten(2))

    def weights(self, queries: Tensor, inputs: Tensor, mask: Tensor | None) -> Tensor:
        """(batch, queries, inputs), the mean over heads. `forward` never holds this matrix."""
        q, k = self._split(self.query(queries)), self._split(self.key(inputs))
        scores = q @ k.transpose(2, 3) / math.sqrt(q.shape[3])
        if mask is not None:
            scores = scores.masked_fill(~mask[:, None, None], -math.inf)
        return scores.softmax(3).mean(1)


class SelfAttentionLayer(nn.Module):
    """Pre-norm: attention, then a feed-forward, each added to its input."""

    def __init__(self, width: int, attention_width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = MultiHeadAttention(width, width, attention_width, heads)
        self.feed_forward = feed_forward(width, hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch, steps, width), like `x`."""
        normed = self.norm(x)
        x = x + self.dropout(self.attention(normed, normed, mask))
        return x + self.dropout(self.feed_forward(x))
