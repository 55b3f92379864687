"""The sizes of each preset, and the settings that a search tries."""

from collections.abc import Mapping, Sequence
from typing import Any

Grid = Mapping[str, Sequence[Any]]

_CPU = {
    "width": 64,
    "embedding": 64,
    "heads": 4,
    "cross_heads": 4,
    "feed_forward": 64,
    "convolution": 64,
    "latents": 4,
    "attention_width": 64,
    "weight_decay": 0.1,
    "warmup": 30,
    "epochs": 50,
    "patience": 20,
    "step_dropout": 0.5,
}
_SMOKE = _CPU | dict.fromkeys(("width", "embedding", "feed_forward", "convolution", "attention_width"), 16)
_SMOKE |= {"heads": 2, "cross_heads": 2, "latents": 4, "vocabulary": 1000, "epochs": 3, "warmup": 5}

# Differences from `NetworkSettings`. Those of "paper" give the parameter counts of the paper's Table 2.
_SHARED: dict[str, Mapping[str, Any]] = {"paper": {}, "cpu": _CPU, "smoke": _SMOKE}
_BY_ARCHITECTURE: dict[tuple[str, str], Mapping[str, Any]] = {
    ("paper", "lstm"): {"layers": 2, "width": 512},
    ("paper", "transformer"): {"layers": 3},
    ("cpu", "lstm"): {"width": 48},
}
_SMALL_TEXT = {"crop": 160, "batch_steps": 5000}
_SMALL_FRAMES = {"crop": 512, "batch_steps": 8000, "step_dropout": 0.0, "epochs": 30, "patience": 12}

_RATES: dict[str, Mapping[str, Sequence[float]]] = {
    "paper": {"lstm": [1e-2, 1e-3, 1e-4], "transformer": [1e-3, 1e-4, 1e-5], "perceiver": [1e-3, 1e-4, 1e-5]},
    "cpu": {"lstm": [1e-2, 5e-3], "transformer": [6e-3, 3e-3], "perceiver": [6e-3, 3e-3]},
    "smoke": {"lstm": [2e-2, 5e-3], "transformer": [2e-2, 5e-3], "perceiver": [2e-2, 5e-3]},
}

PUBLISHED_GRIDS: dict[str, Grid] = {
    "lstm": {
        "layers": [1, 2],
        "width": [64, 128, 256],
        "learning_rate": [1e-1, 1e-2, 1e-3, 1e-4],
        "batch_steps": [20_000, 40_000],
    },
    "transformer": {
        "layers": [1, 2, 3],
        "heads": [4, 8],
        "width": [256, 512],
        "feed_forward": [256, 512],
        "learning_rate": [5e-4, 1e-3, 1e-2, 1e-1],
    },
    "perceiver": {
        "blocks": [1, 2],
        "layers": [1, 2, 4],
        "learning_rate": [1e-5, 1e-4, 1e-3, 1e-2],
        "batch_steps": [20_000, 40_000],
    },
}

_AUTHORS_COLUMNS = {
    "lstm": "layers width dropout",
    "transformer": "layers width feed_forward heads",
    "perceiver": "latents width blocks layers attention_width widening cross_widening heads cross_heads query_residual",
}
# The columns above, then learning rate, weight decay and most updates.
_AUTHORS: dict[str, dict[str, tuple[Any, ...]]] = {
    "lstm": {
        "cartesian-op": (2, 256, 0.1, 1e-4, 0.1, 4000),
        "cartesian-mp": (2, 256, 0.1, 1e-4, 0.001, 12000),
        "angular-op": (2, 256, 0.1, 5e-5, 0.1, 9000),
        "angular-mp": (1, 128, 0.1, 1e-4, 0.001, 12000),
        "i3d": (2, 256, 0.0, 1e-3, 0.1, 7000),
        "text": (1, 128, 0.0, 1e-2, 0.0, 3685),
    },
    "transformer": {
        "cartesian-op": (4, 512, 512, 4, 1e-5, 0.1, 5500),
        "cartesian-mp": (2, 256, 512, 8, 1e-4, 0.001, 11000),
        "angular-op": (2, 256, 256, 8, 1e-4, 0.1, 5200),
        "angular-mp": (2, 256, 512, 4, 1e-5, 0.001, 12000),
        "i3d": (2, 512, 512, 1, 1e-3, 0.1, 8500),
        "text": (2, 256, 256, 4, 1e-3, 0.001, 9000),
    },
    "perceiver": {
        "cartesian-op": (256, 512, 2, 4, 256, 4, 4, 4, 4, False, 1e-5, 0.1, 4500),
        "cartesian-mp": (512, 768, 1, 1, 256, 1, 1, 8, 8, True, 1e-4, 0.001, 9000),
        "angular-op": (768, 512, 1, 1, 512, 2, 4, 4, 8, True, 1e-4, 0.1, 2900),
        "angular-mp": (512, 768, 1, 1, 256, 1, 1, 8, 8, True, 1e-4, 0.001, 9000),
        "i3d": (512, 768, 2, 4, 768, 2, 4, 8, 4, False, 5e-5, 0.1, 8000),
        "text": (512, 256, 1, 1, 256, 1, 1, 8, 8, True, 1e-3, 0.001, 9000),
    },
}
_AUTHORS_EXCEPTIONS: dict[tuple[str, str], Mapping[str, Any]] = {
    ("transformer", "angular-op"): {"batch_steps": 10_000},
    ("transformer", "text"): {"plateau_factor": 0.7, "warmup": 5},
    ("perceiver", "text"): {"plateau_factor": 0.7, "warmup": 50},
}
_NEAREST_TO = {"cartesian": "cartesian-mp", "angular": "angular-mp"}


def preset_settings(preset: str, architecture: str, features: str) -> dict[str, Any]:
    """The preset's differences from `NetworkSettings`."""
    if preset == "authors":
        features = _NEAREST_TO.get(features, features if features in _AUTHORS[architecture] else "i3d")
        names = [*_AUTHORS_COLUMNS[architecture].split(), "learning_rate", "weight_decay", "updates"]
        chosen = dict(zip(names, _AUTHORS[architecture][features], strict=True))
        return {**chosen, **_AUTHORS_EXCEPTIONS.get((architecture, features), {})}
    settings = {**_SHARED[preset], **_BY_ARCHITECTURE.get((preset, architecture), {})}
    if preset != "paper":
        settings |= _SMALL_TEXT if features == "text" else _SMALL_FRAMES
    if (preset, architecture, features) == ("cpu", "perceiver", "text"):
        settings["crop"] = 96  # on longer stretches it soon learns the training transcripts by heart
    return settings | ({"epochs": _SMOKE["epochs"]} if preset == "smoke" else {})


def preset_grid(preset: str, architecture: str) -> Grid:
    """A preset searches the learning rate alone, which keeps its sizes. The authors' settings are already chosen."""
    return {} if preset == "authors" else {"learning_rate": _RATES[preset][architecture]}
