"""How large a network is and how it is trained, and the presets."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from signlab.models.corpus.skeleton import NODES

# Part of every donor's and cell's key. Raise it with any change that alters what an existing arm computes.
ALGORITHM = 1

DRIFT = 0.5  # in aligned losses and matching: the cosine that it costs to pair one clip's start with another's end


@dataclass(frozen=True)
class View:
    """What every network of a study sees of a skeleton."""

    nodes: tuple[int, ...] = tuple(range(NODES))  # the others are masked
    channels: int = 2
    shoulders: bool = True  # false: clips are placed and scaled by their hands


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, and the official CTR-GCN's where the paper is silent."""

    width: int = 64
    blocks: int = 10
    frames: int = 64
    epochs: int = 35
    batch: int = 256
    micro_batch: int = 256  # batch norm sees this many clips at most, so it shapes the result
    rate: float = 0.1
    weight_decay: float = 4e-4
    schedule: Literal["step", "cosine"] = "step"
    crop: float = 0.5  # a training window keeps at least this share of a clip…
    crop_frames: int = 64  # …and at least this many of its frames
    rotate: float = 0.3  # radians either way, about each axis
    optimiser: Literal["sgd", "adamw"] = "sgd"
    members: int = 1  # networks in the ensemble of the `hands` encoder
    freeze_norm: bool = False  # batch norm keeps its statistics, and nothing is dropped out

    def rate_at(self, progress: float) -> float:
        """The learning rate at this share of training. "step" is the official 65-epoch schedule, shortened."""
        warm_up = min(1.0, progress / (5 / 65))
        if self.schedule == "cosine":
            return self.rate * warm_up * (1 + math.cos(math.pi * progress)) / 2
        return self.rate * warm_up * 0.1 ** ((progress > 35 / 65) + (progress > 55 / 65))

    def fitted_to(self, memory: float, encoder: str = "ctrgcn") -> "Recipe":
        """The recipe with its micro-batch halved until training fits in half of `memory` bytes."""
        clip = 90e6 * (self.width / 64) * (self.blocks / 10) * (self.frames / 64)  # activations and their gradients
        if encoder == "hands":
            clip *= self.members / 500  # two hands in place of 49 nodes, and no graph
        size = min(self.micro_batch, self.batch)
        while size > 8 and size * clip > memory / 2:
            size //= 2
        return replace(self, micro_batch=size)


@dataclass(frozen=True)
class Preset:
    training: Recipe
    finetune: Recipe


def _preset(training: Recipe, epochs: int, batch: int, rate: float) -> Preset:
    return Preset(training, replace(training, epochs=epochs, batch=batch, rate=rate, schedule="cosine"))


_CPU = Recipe(
    width=16, blocks=4, frames=16, epochs=60, batch=32, schedule="cosine", crop=0.7, crop_frames=1, rotate=0.2
)

PRESETS = {
    "paper": _preset(Recipe(), epochs=30, batch=32, rate=0.01),
    "cpu": _preset(_CPU, epochs=30, batch=16, rate=0.05),
    "smoke": _preset(replace(_CPU, width=8, blocks=3, frames=8, epochs=2), epochs=10, batch=8, rate=0.05),
}


def _hands_preset(training: Recipe, epochs: int) -> Preset:
    return Preset(training, replace(training, epochs=epochs, batch=32, rate=1e-4, freeze_norm=True))


_HANDS = replace(
    _CPU, width=96, blocks=2, members=8, epochs=60, batch=128, optimiser="adamw", rate=5e-3, weight_decay=0.2, crop=0.65
)

# The same presets for the `hands` encoder, whose sizes and rates have nothing in common with a graph network's.
HANDS_PRESETS = {
    "paper": _hands_preset(replace(_HANDS, width=192, blocks=3, epochs=100), epochs=5),
    "cpu": _hands_preset(_HANDS, epochs=5),
    "smoke": _hands_preset(replace(_HANDS, width=16, blocks=1, members=2, frames=8, epochs=2, batch=32), epochs=2),
}


def preset_for(name: str, encoder: str) -> Preset:
    return (HANDS_PRESETS if encoder == "hands" else PRESETS)[name]
