"""Dominance rules. Each maps (points, offsets, threshold) to one flag a clip: whether to mirror it."""

import numpy as np

from signlab.models.corpus.hand_motion import hand_motion, leads


def by_motion(points: np.ndarray, offsets: np.ndarray, threshold: float) -> np.ndarray:
    """The paper's rule."""
    return leads(hand_motion(points, offsets), threshold) == "left"


def by_tracked_motion(points: np.ndarray, offsets: np.ndarray, threshold: float) -> np.ndarray:
    """The paper's rule, without the steps into and out of tracking gaps."""
    return leads(hand_motion(points, offsets, skip_gaps=True), threshold) == "left"


def never(points: np.ndarray, offsets: np.ndarray, threshold: float) -> np.ndarray:
    """Mirror no clip."""
    return np.zeros(len(offsets) - 1, bool)


def always(points: np.ndarray, offsets: np.ndarray, threshold: float) -> np.ndarray:
    """Mirror every clip."""
    return np.ones(len(offsets) - 1, bool)
