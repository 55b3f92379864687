"""One colour an arm, everywhere. The palettes are Okabe and Ito's and Paul Tol's, made for colour-blind readers."""

import zlib
from collections.abc import Sequence

INK, MUTED, GRID, BAND = "#1d2733", "#5d6b7a", "#e6eaee", "#dde3e9"
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
SERIES = [BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, "#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733"]
SIDES = {"left": "#882255", "right": "#44aa99", "neither": "#b5bec8"}

_BUILT_IN = (
    "standard",
    "mirrored",
    "random-flip",
    "always-flip",
    "mirrored-donor",
    "mirrored-adaptation",
    "best",
    "phonology",
)
_ARMS = dict(zip(_BUILT_IN, SERIES, strict=False))


def arm_colours(arms: Sequence[str]) -> dict[str, str]:
    """A user's own arm takes its colour from its name, or the next that is free in this study."""
    colours = {arm: _ARMS[arm] for arm in arms if arm in _ARMS}
    spare = SERIES[len(_ARMS) :]
    for arm in sorted(set(arms) - colours.keys()):
        start = zlib.crc32(arm.encode()) % len(spare)
        choices = [*spare[start:], *spare[:start], *reversed(SERIES)]
        colours[arm] = next((colour for colour in choices if colour not in colours.values()), spare[start])
    return colours
