"""How much each hand moves in a clip, and so which of them leads."""

from typing import Any

import numpy as np

from signlab.models.corpus.skeleton import HANDS

# Above 1, so that symmetric two-handed signs are left alone and not flipped on a coin toss.
THRESHOLD = 1.2


def hand_motion(points: np.ndarray, offsets: np.ndarray, skip_gaps: bool = False) -> np.ndarray:
    """(clips, 2): the sum of |dx| + |dy| over the left and the right hand's nodes.

    `points` is (frames, 49, channels). A missing point counts as zero, as in the paper, so a hand that appears or
    vanishes makes a large step. With `skip_gaps`, only steps between two tracked frames count.
    """
    motion = []
    for hand in HANDS.values():
        xy = points[:, hand, :2].astype(np.float32)
        if not skip_gaps:
            xy[np.isnan(xy)] = 0
        steps: Any = np.nansum(np.abs(np.diff(xy, axis=0, prepend=xy[:1])), axis=(1, 2), dtype=np.float64)
        steps[offsets[:-1]] = 0  # the jump from the previous clip
        motion.append(np.add.reduceat(steps, offsets[:-1]))
    return np.stack(motion, axis=1)


def leads(motion: np.ndarray, threshold: float = THRESHOLD) -> np.ndarray:
    """(clips,) "left", "right" or "neither", from `hand_motion`."""
    left, right = motion.T
    return np.select([left > threshold * right, right > threshold * left], ["left", "right"], "neither")
