"""An arm's input features and encoder, under a head with one output a word."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signlab.models import steps
from signlab.models.arms import Arm
from signlab.models.clips import Clips
from signlab.models.recipes import Recipe
from signlab.models.skeleton import NODES

UNKNOWN = -100  # a phonological feature that the table does not give for this word


class Classifier(nn.Module):
    def __init__(self, arm: Arm, recipe: Recipe, channels: int, words: int, phonology: Sequence[int] = ()) -> None:
        """`phonology` holds the number of values of each auxiliary feature."""
        super().__init__()
        self.frames, self.phonology_weight = recipe.frames, arm.phonology
        self.features = [steps.load("features", name) for name in arm.features]
        inputs = self.inputs(torch.zeros(1, recipe.frames, NODES, channels)).shape[3]
        self.encoder = steps.load("encoders", arm.encoder)(inputs, recipe.width, recipe.blocks)
        self.new_head(words)
        # Last, so that with the same seed the other weights start the same with or without them.
        self.auxiliary.extend(nn.Linear(self.encoder.size, values) for values in phonology)

    def new_head(self, words: int) -> None:
        self.head = nn.Linear(self.encoder.size, words)
        nn.init.normal_(self.head.weight, 0, math.sqrt(2 / words))
        self.auxiliary = nn.ModuleList()

    def inputs(self, x: Tensor) -> Tensor:
        return torch.cat([feature(x) for feature in self.features], dim=3)

    def embed(self, x: Tensor) -> Tensor:
        """(clips, frames, 49, channels), NaN where not tracked -> (clips, size)."""
        return self.encoder(self.inputs(x))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.embed(x))

    def loss(self, x: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The mean loss and the word logits. `labels` is (clips, 1 + auxiliary features), the word first."""
        embedding = self.embed(x)
        logits = self.head(embedding)
        loss = F.cross_entropy(logits, labels[:, 0])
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
