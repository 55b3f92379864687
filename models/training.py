"""The training loop, for donors and for fine-tuning."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor

from signlab.models import steps
from signlab.models.arms import Arm
from signlab.models.augment import rotate, uniform
from signlab.models.classifier import Classifier
from signlab.models.clips import Clips
from signlab.models.cuda import Replayed
from signlab.models.errors import DivergedError
from signlab.models.invent import invented
from signlab.models.recipes import Recipe

_PURPOSES = ("order", "pairs", "window", "invent", "rotate")


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    loss: float
    accuracy: float  # percent, on the augmented training clips


def derived_seed(*parts: object) -> int:
    """A seed for one purpose. Purposes share no stream, so that adding a step to an arm leaves the others alone."""
    return zlib.crc32(repr(parts).encode())


def _optimiser(network: Classifier, recipe: Recipe, rate: Tensor) -> torch.optim.Optimizer:
    weights, decay = network.parameters(), recipe.weight_decay
    if recipe.optimiser == "adamw":
        return torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True, capturable=rate.is_cuda)
    return torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=decay, nesterov=True, fused=True)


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
    """Fits a network to the chosen clips. `labels` is (chosen, 1 + auxiliary features)."""

    def __init__(
        self,
        network: Classifier,
        clips: Clips,
        chosen: np.ndarray,
        labels: np.ndarray,
        arm: Arm,
        recipe: Recipe,
        seed: int,
    ) -> None:
        self.device = clips.points.device
        self.network, self.clips, self.recipe, self.seed = network.to(self.device), clips, recipe, seed
        self.chosen, self.labels = clips.index(chosen), clips.index(labels)
        self.augment = {name: steps.load("augment", name) for name in arm.augment}
        self.invent, self.partners = arm.invent, Partners(self.labels[:, 0]) if arm.pairs else None
        self.done = 0
        # Only the published network is known not to read values back or branch on them, which a replay would miss.
        published = all(getattr(arm, key) == getattr(Arm, key) for key in ("encoder", "features", "loss", "pairs"))
        self._replays = self.device.type == "cuda" and published
        self.rate = torch.tensor(recipe.rate, device=self.device)  # a tensor, so that a replayed step sees it change
        self.optimiser = _optimiser(network, recipe, self.rate)

    def state(self) -> dict[str, Any]:
        """With the same arguments, all that `resume` needs to carry on as if never stopped."""
        return {"done": self.done, "network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}

    def resume(self, state: dict[str, Any]) -> None:
        self.done = state["done"]
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.optimiser.param_groups[0]["lr"] = self.rate

    def epochs(self) -> Iterator[Epoch]:
        recipe, count = self.recipe, len(self.chosen)
        batches = math.ceil(count / recipe.batch)  # of near-equal size: a last small one would upset batch norm
        step = Replayed(self._step) if self._replays else self._step
        while self.done < recipe.epochs:
            self.network.train(not recipe.freeze_norm)
            torch.manual_seed(derived_seed(self.seed, self.done))
            random = {name: self._generator(name) for name in (*_PURPOSES, *self.augment)}
            totals = torch.zeros(2, device=self.device)
            order = torch.randperm(count, generator=random["order"], device=self.device)
            for number, batch in enumerate(order.tensor_split(batches)):
                self.rate.fill_(recipe.rate_at((self.done + (number + 0.5) / batches) / recipe.epochs))
                totals += step(*self._examples(batch, random))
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
        x, labels = invented(x, self.labels[batch], self.invent, self.network.words, random["invent"])
        x = rotate(x, random["rotate"], self.recipe.rotate)
        for name, augment in self.augment.items():
            x = augment(x, random[name])
        return x, labels

    def _generator(self, purpose: str) -> Generator:
        return Generator(self.device).manual_seed(derived_seed(self.seed, self.done, purpose))

    def _step(self, x: Tensor, labels: Tensor) -> Tensor:
        """One update. Returns the batch's summed loss and its number of hits."""
        self.optimiser.zero_grad()
        totals = torch.zeros(2, device=self.device)
        parts = math.ceil(len(x) / self.recipe.micro_batch)
        for part, truth in zip(x.tensor_split(parts), labels.tensor_split(parts), strict=True):
            with torch.autocast(self.device.type, torch.bfloat16, enabled=x.is_cuda, cache_enabled=False):
                loss, logits = self.network.loss(part, truth)
            (loss * len(part) / len(x)).backward()
            totals += torch.stack([loss.detach() * len(part), (logits.argmax(dim=1) == truth[:, 0]).sum()])
        self.optimiser.step()
        return totals
