"""What a recogniser knows of each clip, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

MOST_NUMBERS = 12_500_000  # in the examples' descriptions, which is 50 MB. Beyond it they are made smaller.
PROJECTED_SIZE = 256


@dataclass(frozen=True, eq=False)
class Descriptions:
    """A donor's embeddings of some clips, and how much their hands move."""

    matched: np.ndarray  # (clips, images, moments, size), for `signlab.models.fewshot.matching`
    recorded: np.ndarray  # (clips, 2, size): as recorded and in a mirror, whatever the arm's rule did
    flipped: np.ndarray  # (clips,) bool: the arm's rule mirrored it
    motion: np.ndarray  # (clips, 2): see `preprocessing.motion`
    basis: np.ndarray | None = None  # (the donor's size, size), if its embeddings were projected


def principal_axes(described: np.ndarray) -> np.ndarray:
    """(size, PROJECTED_SIZE): the directions that best keep the dot products of these descriptions' moments."""
    moments = described.reshape(-1, size := described.shape[-1])
    return np.ascontiguousarray(eigh(moments.T @ moments, subset_by_index=(size - PROJECTED_SIZE, size - 1))[1])
