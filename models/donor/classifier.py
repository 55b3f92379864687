"""An arm's input features and encoder, under a head with one output a word."""

import math
from collections.abc import Callable, Collection, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signlab.models.arms import Arm, registry
from signlab.models.clips import Clips
from signlab.models.clips.augment import mirror
from signlab.models.corpus.skeleton import NODES
from signlab.models.donor.losses import CosineHead, PairLoss, unit
from signlab.models.networks.hands import SIZE, Hands
from signlab.models.recipes import Recipe

UNKNOWN = -100  # a phonological feature that the table does not give for this word
_WHOLE_SHARE = 1 / 3  # of an aligned cosine; the rest is the moments'


class Classifier(nn.Module):
    head: nn.Linear | CosineHead

    def __init__(self, arm: Arm, recipe: Recipe, channels: int, words: int, phonology: Sequence[int] = ()) -> None:
        """`phonology` holds the number of values of each auxiliary feature."""
        super().__init__()
        self.frames, self.phonology_weight = recipe.frames, arm.phonology
        self.features = [registry.load("features", name) for name in arm.features]
        inputs = self.inputs(torch.zeros(1, recipe.frames, NODES, channels)).shape[3]
        ensemble = {"members": recipe.members} if arm.encoder == "hands" else {}
        self.encoder = registry.load("encoders", arm.encoder)(inputs, recipe.width, recipe.blocks, **ensemble)
        self.cosine, self.pairs_weight = arm.loss == "cosine", arm.pairs
        self.shape = (recipe.members, 2, SIZE) if ensemble else (1, 1, self.encoder.size)  # members, sides, size
        self.new_head(words, len(arm.invent))
        if arm.pairs:
            self.pairs = PairLoss(self.shape[0], recipe.width if ensemble else self.encoder.size)
        # Last, so that with the same seed the other weights start the same with or without them.
        self.auxiliary.extend(nn.Linear(self.encoder.size, values) for values in phonology)

    def new_head(self, words: int, inventions: int = 0) -> None:
        """Each way of inventing words doubles the outputs. The real words come first."""
        self.words, outputs = words, words << inventions
        if self.cosine:
            self.head = CosineHead(outputs, *self.shape)
        else:
            self.head = nn.Linear(self.encoder.size, outputs)
            nn.init.normal_(self.head.weight, 0, math.sqrt(2 / outputs))
        self.auxiliary = nn.ModuleList()

    def inputs(self, x: Tensor) -> Tensor:
        return torch.cat([feature(x) for feature in self.features], dim=3)

    def embed(self, x: Tensor) -> Tensor:
        """(clips, frames, 49, channels), NaN where not tracked -> (clips, size)."""
        return self.encoder(self.inputs(x))

    def parts(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding as (clips, members, sides, size), and its moments (clips, moments, members, sides, size).

        An encoder other than `hands` is one member with one side and one moment.
        """
        if isinstance(self.encoder, Hands):
            return self.encoder.parts(self.inputs(x))
        whole = self.embed(x)[:, None, None]
        return whole, whole[:, None]

    def describe(self, x: Tensor, match: Collection[str]) -> Tensor:
        """(clips, images, moments, size) for `signlab.models.fewshot.matching`, under an arm's `match`."""
        images = torch.stack([x, mirror(x)] if "mirror" in match else [x], dim=1)
        whole, moments = (
            unit(part).flatten(-3) / math.sqrt(self.shape[0]) for part in self.parts(images.flatten(0, 1))
        )
        described = whole[:, None]
        if "align" in match and moments.shape[1] > 1:
            described = described.expand(-1, moments.shape[1], -1)
            described = torch.cat([math.sqrt(_WHOLE_SHARE) * described, math.sqrt(1 - _WHOLE_SHARE) * moments], dim=2)
        return described.unflatten(0, (-1, images.shape[1]))

    def forward(self, x: Tensor) -> Tensor:
        """(clips, words): the logits of the real words."""
        whole = self.parts(x)[0]
        return self.head(whole if self.cosine else whole.flatten(1))[:, : self.words]

    def loss(self, x: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The mean loss and the word logits. `labels` is (clips, 1 + auxiliary features), the word first."""
        whole, moments = self.parts(x)
        embedding = whole.flatten(1)
        if isinstance(self.head, CosineHead):
            loss, logits = self.head.loss(whole, labels[:, 0])
        else:
            logits = self.head(embedding)
            loss = F.cross_entropy(logits, labels[:, 0])
        if self.pairs_weight and len(x) > 1:
            loss = loss + self.pairs_weight * self.pairs(moments, labels[:, 0])
        for column, head in enumerate(self.auxiliary, start=1):
            extra = F.cross_entropy(head(embedding), labels[:, column], ignore_index=UNKNOWN, reduction="none").mean()
            loss = loss + self.phonology_weight * extra / len(self.auxiliary)
        return loss, logits

    @torch.no_grad()
    def evaluate(self, function: Callable[[Tensor], Tensor], clips: Clips, chosen: np.ndarray) -> np.ndarray:
        """`function` (such as `self.embed`) of the chosen clips, whole and unaugmented, in evaluation mode."""
        self.eval()
        batches = clips.index(chosen).split(256 if clips.points.is_cuda else 32)
        return torch.cat([function(clips.whole(batch, self.frames)) for batch in batches]).cpu().numpy()
