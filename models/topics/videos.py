"""Labelled videos whose features stay on disk until a batch needs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Videos:
    """The videos of one split, and their topics."""

    read: Callable[[int], np.ndarray]  # a video's (steps, width) frames or (steps,) pieces; may be memory-mapped
    lengths: np.ndarray  # (videos,) steps
    labels: np.ndarray  # (videos,) topic numbers

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def in_memory(cls, arrays: Sequence[np.ndarray], labels: np.ndarray) -> Self:
        """From features that are already loaded."""
        return cls(arrays.__getitem__, np.array([len(array) for array in arrays]), labels)


def batches(lengths: np.ndarray, steps: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
    """Videos of like length together, up to `steps` with padding. A longer video is a batch of its own.

    With `rng`, the lengths are jittered and the batches shuffled, so that each epoch meets other company.
    """
    order = np.argsort(lengths if rng is None else lengths * rng.uniform(0.85, 1.15, len(lengths)), kind="stable")
    groups: list[list[int]] = []
    longest = 0
    for video in order:
        longest = max(longest, lengths[video])
        if not groups or longest * (len(groups[-1]) + 1) > steps:
            groups.append([])
            longest = lengths[video]
        groups[-1].append(video)
    if rng is not None:
        rng.shuffle(groups)
    return [np.array(group) for group in groups]
