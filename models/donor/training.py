"""The training loop, for donors and for fine-tuning."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor

from signlab.models.arms import registry
from signlab.models.clips import Clips
from signlab.models.clips.augment import rotate, uniform
from signlab.models.clips.pseudo_classes import with_pseudo_classes
from signlab.models.corpus.skeleton import NODES
from signlab.models.donor.updater import Updater
from signlab.models.errors import DivergedError
from signlab.models.recipes import View, traits_of
from signlab.models.signer import lessons

_PURPOSES = ("order", "pairs", "window", "invent", "rotate")
_CLIPS_A_SIGN = 4  # in a batch, for each synthetic sign beside it
_WHITENING_CLIPS = 2048  # at most


@dataclass(frozen=True)
class Epoch:
    """The means of one pass over the training clips."""

    number: int  # from 1
    loss: float
    accuracy: float  # percent, on the augmented training clips


def derived_seed(*parts: object) -> int:
    """A seed for one purpose. Purposes share no stream, so that adding a step to an arm leaves the others alone."""
    return zlib.crc32(repr(parts).encode())


class Partners:
    """Pairs each clip with another of its word, or with itself if there is none."""

    def __init__(self, words: Tensor) -> None:
        counts, self.by_word = words.bincount(), words.argsort(stable=True)
        self.count, self.first = counts[words], (counts.cumsum(dim=0) - counts)[words]
        self.rank = self.by_word.argsort() - self.first

    def paired(self, batch: Tensor, random: Generator) -> Tensor:
        """A batch of the same size: the first half of this one, each clip followed by its partner."""
        clips = batch[: (len(batch) + 1) // 2]
        ahead = 1 + (uniform(random, 0, 1, len(clips)) * (self.count[clips] - 1)).long()
        partners = self.by_word[self.first[clips] + (self.rank[clips] + ahead) % self.count[clips]]
        return torch.stack([clips, partners], dim=1).flatten()[: len(batch)]


class Training:
    """Fits an updater's network to the chosen clips. `labels` is (chosen, 1 + auxiliary features)."""

    def __init__(self, updater: Updater, clips: Clips, chosen: np.ndarray, labels: np.ndarray, seed: int) -> None:
        self.updater, self.network, self.recipe, arm = updater, updater.network, updater.recipe, updater.arm
        self.clips, self.device, self.seed = clips, clips.points.device, seed
        self.chosen, self.labels = clips.index(chosen), clips.index(labels)
        self.augment = {name: registry.load("augment", name) for name in arm.augment}
        self.invent, self.partners = arm.invent, Partners(self.labels[:, 0]) if arm.pairs else None
        self.done = 0

    def state(self) -> dict[str, Any]:
        """With the same arguments, all that `resume` needs to carry on as if never stopped."""
        return {"done": self.done, **self.updater.state()}

    def resume(self, state: dict[str, Any]) -> None:
        """Carry on from a `state`."""
        self.done = state["done"]
        self.updater.resume(state)

    def epochs(self) -> Iterator[Epoch]:
        """Train the remaining epochs, yielding after each. Raises DivergedError if the loss stops being a number."""
        recipe, count = self.recipe, len(self.chosen)
        batches = math.ceil(count / recipe.batch)  # of near-equal size: a last small one would upset batch norm
        while self.done < recipe.epochs:
            for layer in self.network.train(not recipe.freeze_norm).modules():
                if isinstance(layer, torch.nn.RNNBase):
                    layer.train()  # cuDNN has no backward pass for these in evaluation mode
            torch.manual_seed(derived_seed(self.seed, self.done))
            random = {name: self._generator(name) for name in (*_PURPOSES, *self.augment)}
            taught = self._lessons()
            totals = torch.zeros(2, device=self.device)
            order = torch.randperm(count, generator=random["order"], device=self.device)
            for number, batch in enumerate(order.tensor_split(batches)):
                progress = (self.done + (number + 0.5) / batches) / recipe.epochs
                totals += self.updater.step(*self._examples(batch, random), progress, next(taught))
            self.done += 1
            loss, hits = totals.tolist()
            if not math.isfinite(loss):
                raise DivergedError(
                    f"Training diverged in epoch {self.done}: the loss is {loss}. Lower `rate` (now {recipe.rate:g})."
                )
            yield Epoch(self.done, loss / count, 100 * hits / count)

    def _examples(self, batch: Tensor, random: dict[str, Generator]) -> tuple[Tensor, Tensor]:
        if self.partners:
            batch = self.partners.paired(batch, random["pairs"])
        x = self.clips.windows(self.chosen[batch], self.recipe, random["window"])
        x, labels = with_pseudo_classes(x, self.labels[batch], self.invent, self.network.words, random["invent"])
        x = rotate(x, random["rotate"], self.recipe.rotate)
        for name, augment in self.augment.items():
            x = augment(x, random[name])
        return x, labels

    def _lessons(self) -> Iterator[Tensor | None]:
        """What the synthetic signer adds to each batch of this epoch."""
        return repeat(None)

    def _generator(self, purpose: str) -> Generator:
        return Generator(self.device).manual_seed(derived_seed(self.seed, self.done, purpose))


class DonorTraining(Training):
    """Training with what only a donor gets: the synthetic signer's lessons, and whitening at the end."""

    def __init__(
        self, updater: Updater, clips: Clips, chosen: np.ndarray, labels: np.ndarray, seed: int, view: View
    ) -> None:
        super().__init__(updater, clips, chosen, labels, seed)
        self.view = view

    def epochs(self) -> Iterator[Epoch]:
        """The whitening follows the last epoch, so it is in no checkpoint."""
        yield from super().epochs()
        if traits_of(self.updater.arm.encoder).whitened:
            order = torch.randperm(len(self.chosen), generator=self._generator("whitening"), device=self.device)
            batches = self.chosen[order[:_WHITENING_CLIPS]].split(self.recipe.micro_batch)
            self.network.whiten(self.clips.whole(batch, self.recipe.frames) for batch in batches)

    def _lessons(self) -> Iterator[Tensor | None]:
        if "synthetic" not in self.invent:
            return super()._lessons()
        signs = math.ceil(self.recipe.batch / _CLIPS_A_SIGN)
        masked = torch.tensor([0 if node in self.view.nodes else torch.nan for node in range(NODES)])[:, None]
        clips = lessons(signs, self.recipe.frames, derived_seed(self.seed, self.done, "lessons"))
        with_depth = (torch.cat([x, 0 * x[..., : self.view.channels - 2]], dim=3) for x in clips)  # all at 0
        return ((x + masked).to(self.device) for x in with_depth)
