"""The named steps that arms are made of: signlab's own, other packages' entry points, and a notebook's objects.

Names can be listed without importing PyTorch. Only a name ever travels in a spec, never code.
"""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal, Self

from signlab.models.arms import MATCH_OPTIONS, Arm
from signlab.models.errors import InputError, choices

Kind = Literal["dominance", "augment", "features", "encoders", "encoder_traits", "losses", "matchers"]

_AUGMENTATIONS = ("flip", "stretch", "shift", "jitter", "hands", "lose", "swap", "idle")
_BUILT_IN: dict[Kind, dict[str, str]] = {
    "dominance": {
        "none": "clips.dominance:never",
        "always": "clips.dominance:always",
        "motion": "clips.dominance:by_motion",
        "tracked-motion": "clips.dominance:by_tracked_motion",
    },
    "augment": {name: f"clips.augment:{name}" for name in _AUGMENTATIONS},
    "features": {
        "joints": "clips.features:joints",
        "bones": "clips.features:bones",
        "velocity": "clips.features:velocity",
        "hand-relative": "clips.features:hand_relative",
    },
    "encoders": {
        "ctrgcn": "networks.ctrgcn:CTRGCN",
        "stgcn": "networks.stgcn:STGCN",
        "hands": "networks.hands:Hands",
        "streams": "networks.streams:Streams",
    },
    "encoder_traits": {
        "ctrgcn": "recipes:GRAPH_TRAITS",
        "stgcn": "recipes:GRAPH_TRAITS",
        "hands": "recipes:HANDS_TRAITS",
        "streams": "recipes:STREAMS_TRAITS",
    },
    "losses": {"softmax": "donor.losses:SoftmaxHead", "cosine": "donor.losses:CosineHead"},
    "matchers": dict.fromkeys(MATCH_OPTIONS, "fewshot.matching:Prototypes"),
}


class OwnStep(str):
    """A step given as an object, in a notebook. It stands in an arm as a name does, and equals only itself."""

    step: Any

    def __new__(cls, name: str, step: Any) -> Self:
        """The name, carrying its step."""
        own = super().__new__(cls, name)
        own.step = step
        return own

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    __hash__ = str.__hash__

    def __deepcopy__(self, memo: Any) -> Self:
        return self


@cache
def available(kind: Kind) -> dict[str, EntryPoint]:
    """Every installed step of this kind, by name. Nothing is imported."""
    group = f"signlab.{kind}"
    own = {name: EntryPoint(name, f"signlab.models.{path}", group) for name, path in _BUILT_IN[kind].items()}
    return {point.name: point for point in entry_points(group=group)} | own


def find(kind: Kind, name: str) -> EntryPoint:
    """The entry point of this name, or an InputError that says what there is."""
    if name not in available(kind):
        raise InputError(
            f"'{name}' is not known here. {choices(name, available(kind))} "
            f"Your own package can add it, through the entry point group signlab.{kind}."
        )
    return available(kind)[name]


def named_by(arm: Arm) -> Iterator[tuple[str, Kind, str]]:
    """Each step of the arm: the field that names it, its kind and its name."""
    yield "dominance", "dominance", arm.dominance
    yield from (("augment", "augment", name) for name in arm.augment)
    yield from (("features", "features", name) for name in arm.features)
    yield "encoder", "encoders", arm.encoder
    yield "loss", "losses", arm.loss
    yield from (("match", "matchers", name) for name in arm.match)


def load(kind: Kind, name: str) -> Any:
    """The function or class that the name stands for."""
    return name.step if isinstance(name, OwnStep) else find(kind, name).load()


def packages(arm: Arm) -> dict[str, str]:
    """The versions of the other packages whose entry points the arm names."""
    found = [find(kind, name).dist for _, kind, name in named_by(arm) if not isinstance(name, OwnStep)]
    return {package.name: package.version for package in found if package}
