"""The named parts that arms are made of: signlab's own, and those of other packages' entry points.

Names can be listed without importing PyTorch. Only a name ever travels in a spec, never code.
"""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from signlab.models.arms import Arm
from signlab.models.errors import InputError, choices

Kind = Literal["dominance", "augment", "features", "encoders"]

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
    "encoders": {"ctrgcn": "networks.ctrgcn:CTRGCN", "stgcn": "networks.stgcn:STGCN", "hands": "networks.hands:Hands"},
}


@cache
def available(kind: Kind) -> dict[str, EntryPoint]:
    group = f"signlab.{kind}"
    own = {name: EntryPoint(name, f"signlab.models.{path}", group) for name, path in _BUILT_IN[kind].items()}
    return {point.name: point for point in entry_points(group=group)} | own


def find(kind: Kind, name: str) -> EntryPoint:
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


def load(kind: Kind, name: str) -> Any:
    return find(kind, name).load()
