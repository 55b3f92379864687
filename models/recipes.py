"""How large a network is and how it is trained, the presets, and what an encoder declares about itself."""

import math
from collections.abc import Callable, Mapping
from dataclasses import InitVar, asdict, dataclass, field, replace
from typing import Any, Literal

from signlab.models.arms import registry
from signlab.models.corpus.skeleton import NODES
from signlab.models.errors import InputError, choices

# Part of every donor's and cell's key. Raise it with any change that alters what an existing arm computes.
ALGORITHM = 1

LARGEST = {"width": 512, "blocks": 30, "frames": 512, "members": 32}  # of a network in a spec or a donor's file

Precision = Literal["float32", "bfloat16"]

DRIFT = 0.5  # in aligned losses and matching: the cosine that it costs to pair one clip's start with another's end


@dataclass(frozen=True)
class View:
    """What every network of a study sees of a skeleton."""

    nodes: tuple[int, ...] = tuple(range(NODES))  # the others are masked
    channels: int = 2
    shoulders: bool = True  # false: clips are placed and scaled by their hands


@dataclass(frozen=True)
class Recipe:
    """A network's size and training. The defaults are the paper's or, where it is silent, the official CTR-GCN's."""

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
    members: int = 1  # networks in an encoder that is an ensemble
    freeze_norm: bool = False  # batch norm keeps its statistics, and nothing is dropped out
    precision: Precision | None = None  # of training. A study settles it; None is bfloat16 on a GPU, else float32
    # Which of PRESETS this was made from. It outlives `replace`, but is no field: it is not compared, keyed or stored.
    made_from: InitVar[str] = ""

    def __post_init__(self, made_from: str) -> None:
        object.__setattr__(self, "made_from", made_from)

    def rate_at(self, progress: float) -> float:
        """The learning rate at this share of training. "step" is the official 65-epoch schedule, shortened."""
        warm_up = min(1.0, progress / (5 / 65))
        if self.schedule == "cosine":
            return self.rate * warm_up * (1 + math.cos(math.pi * progress)) / 2
        return self.rate * warm_up * 0.1 ** ((progress > 35 / 65) + (progress > 55 / 65))

    def fitted_to(self, memory: float, encoder: str = "ctrgcn") -> "Recipe":
        """The recipe with its micro-batch halved until training fits in half of `memory` bytes."""
        clip, size = traits_of(encoder).clip_bytes(self), min(self.micro_batch, self.batch)
        while size > 8 and size * clip > memory / 2:
            size //= 2
        return replace(self, micro_batch=size)

    def for_encoder(self, encoder: str) -> "Recipe":
        """A recipe from PRESETS becomes the encoder's own preset of that name, with whatever was changed in it."""
        if not (name := vars(self)["made_from"]):
            return self
        original = asdict(PRESETS[name].training)
        changes = {key: value for key, value in asdict(self).items() if value != original[key]}
        return replace(preset_for(name, encoder).training, **changes, made_from="")


@dataclass(frozen=True)
class Preset:
    """The recipes of an arm: for its donors, and for fine-tuning them."""

    training: Recipe
    finetune: Recipe
    inputs: Mapping[str, Any] = field(default_factory=dict)  # fields of `Arm`, for a trained arm that does not set them


def _preset(name: str, training: Recipe, epochs: int, batch: int, rate: float) -> Preset:
    finetune = replace(training, epochs=epochs, batch=batch, rate=rate, schedule="cosine")
    return Preset(replace(training, made_from=name), finetune)


_SMALL = Recipe(blocks=3, frames=8, batch=32, schedule="cosine", crop=0.7, crop_frames=1, rotate=0.2)
_CPU = replace(_SMALL, width=32, epochs=20, optimiser="adamw", rate=8e-3, weight_decay=0.05)
# From raw joints alone, a network this small learns too little in minutes to beat the floors.
_CPU_INPUTS = {"features": ("joints", "hand-relative"), "tidy": ("rest", "bridge", "trim")}

# Of the graph networks.
PRESETS = {
    "paper": _preset("paper", Recipe(), epochs=30, batch=32, rate=0.01),
    "cpu": replace(_preset("cpu", _CPU, epochs=30, batch=16, rate=4e-3), inputs=_CPU_INPUTS),
    "smoke": _preset("smoke", replace(_SMALL, width=8, epochs=2), epochs=10, batch=8, rate=0.05),
}


def _hands_preset(training: Recipe, epochs: int) -> Preset:
    return Preset(training, replace(training, epochs=epochs, batch=32, rate=1e-4, freeze_norm=True))


_HANDS = replace(
    _CPU, width=96, blocks=2, frames=16, members=8, epochs=60, batch=128, rate=5e-3, weight_decay=0.2, crop=0.65
)

# The same presets for the `hands` encoder, whose sizes and rates have nothing in common with a graph network's.
HANDS_PRESETS = {
    "paper": _hands_preset(replace(_HANDS, width=192, blocks=3, epochs=100), epochs=5),
    "cpu": _hands_preset(_HANDS, epochs=5),
    "smoke": _hands_preset(replace(_HANDS, width=16, blocks=1, members=2, frames=8, epochs=2, batch=32), epochs=2),
}

_STREAMS = replace(_HANDS, members=4, epochs=40, rate=6e-3, weight_decay=0.1)
STREAMS_PRESETS = {
    "paper": _hands_preset(replace(_STREAMS, width=192, blocks=3, members=8, epochs=100), epochs=5),
    "cpu": _hands_preset(_STREAMS, epochs=5),
    "smoke": HANDS_PRESETS["smoke"],
}


SCRATCH_EPOCHS = {"paper": 100, "cpu": 60, "smoke": 10}


def from_scratch(training: Recipe, finetune: Recipe, preset: str) -> Recipe:
    """How a network learns support clips from random weights: as a donor learns, in fine-tuning's batches.

    A fine-tuning recipe is made to keep what a donor knows, and would learn too little to be a fair floor.
    """
    epochs = max(SCRATCH_EPOCHS[preset], finetune.epochs)
    return replace(
        training,
        epochs=epochs,
        batch=finetune.batch,
        micro_batch=finetune.micro_batch,
        schedule="cosine",
        freeze_norm=False,
    )


def _graph_bytes(recipe: Recipe) -> float:
    return 90e6 * (recipe.width / 64) * (recipe.blocks / 10) * (recipe.frames / 64)


@dataclass(frozen=True)
class EncoderTraits:
    """What a study must know of an encoder before it is built. Declare it in a module that does not import PyTorch."""

    presets: Mapping[str, Preset] | None = None  # none: those of the encoder whose place it takes in an arm
    clip_bytes: Callable[[Recipe], float] = _graph_bytes  # of one clip's activations and their gradients, in training
    ensemble: bool = False  # it is built with `members` too
    parts: bool = False  # it has the method `parts`: see `Classifier.parts`
    own_features: bool = False  # it reads joints, so an arm may name no other `features`
    whitened: bool = False  # its parts are whitened for matching, once it is trained as a donor
    cosine_scale: float = 16  # from its cosines to logits, under the loss `cosine`


GRAPH_TRAITS = EncoderTraits(presets=PRESETS)
HANDS_TRAITS = EncoderTraits(
    presets=HANDS_PRESETS,
    clip_bytes=lambda recipe: _graph_bytes(recipe) * recipe.members / 500,  # two hands for 49 nodes, and no graph
    ensemble=True,
    parts=True,
    own_features=True,
)
STREAMS_TRAITS = replace(HANDS_TRAITS, presets=STREAMS_PRESETS, whitened=True, cosine_scale=12)


def traits_of(encoder: str) -> EncoderTraits:
    """What the entry point of its name in `signlab.encoder_traits` declares or, for an object, its `traits`."""
    if isinstance(encoder, registry.OwnStep):
        return getattr(encoder.step, "traits", EncoderTraits())
    declared = registry.available("encoder_traits").get(encoder)
    return declared.load() if declared else EncoderTraits()


def preset_for(name: str, encoder: str, in_place_of: str = "ctrgcn") -> Preset:
    """The encoder's preset of this name. If it declares none, it trains as the encoder whose place it takes."""
    if (presets := traits_of(encoder).presets) is None:
        lent = preset_for(name, in_place_of)
        members = lent.training.members if traits_of(encoder).ensemble else 1
        inputs = {key: value for key, value in lent.inputs.items() if key != "features"}  # they would add channels
        return Preset(replace(lent.training, members=members), replace(lent.finetune, members=members), inputs)
    if name not in presets:
        raise InputError(f"preset: the encoder '{encoder}' has no preset '{name}'. {choices(name, presets)}")
    return presets[name]
