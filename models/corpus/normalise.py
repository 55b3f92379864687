"""From image coordinates to shoulder widths, centred between the shoulders.

Each clip gets one origin and one scale, the medians over its frames, so the body's sway is kept and a frame that
lost its shoulders still counts.
"""

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.corpus.skeleton import BODY, HANDS, LEFT_SHOULDER, NODES, RIGHT_SHOULDER

DEFAULT_ASPECT = 4 / 3
# Without shoulders, the palm (hand base to middle knuckle) gives the scale, and the hands' usual place the origin.
PALMS_PER_SHOULDER_WIDTH = 3.3  # the median of eight corpora
MIDDLE_KNUCKLE = 9
TINY = 1e-4


def normalised(corpus: Corpus, channels: int = 2, shoulders: bool = True) -> np.ndarray:
    """(frames, 49, channels) float32, NaN where not tracked. Use `Corpus.chunks` for a large corpus.

    A clip whose shoulders are unseen or coincide is placed by its hands, as is every clip if `shoulders` is false.
    """
    clip = np.repeat(np.arange(len(corpus)), corpus.lengths)
    aspect = np.where(np.isfinite(corpus.aspect), corpus.aspect, DEFAULT_ASPECT).astype(np.float32)[clip, None]
    points = np.empty((len(clip), NODES, channels), np.float32)
    points[..., :2] = corpus.xy
    points[..., 0] *= aspect

    left, right = points[:, LEFT_SHOULDER, :2], points[:, RIGHT_SHOULDER, :2]
    origin = _medians((left + right) / 2, clip)
    width = _medians(np.linalg.norm(left - right, axis=1, keepdims=True), clip)
    by_hands = ~(width[:, 0] > TINY) | (not shoulders)
    if by_hands.any():
        base = np.concatenate([points[:, hand.start, :2] for hand in HANDS.values()])
        knuckle = np.concatenate([points[:, hand.start + MIDDLE_KNUCKLE, :2] for hand in HANDS.values()])
        palm = _medians(np.linalg.norm(knuckle - base, axis=1, keepdims=True), np.tile(clip, 2))
        origin[by_hands] = _medians(base, np.tile(clip, 2))[by_hands]
        width[by_hands] = PALMS_PER_SHOULDER_WIDTH * palm[by_hands]
    for axis in (0, 1):  # several times faster than both at once
        points[..., axis] -= origin[clip, axis, None]

    if channels == 3:
        assert corpus.z is not None, "three channels need depth"
        points[..., 2] = corpus.z * aspect
        # MediaPipe gives the body's depth from the hips, and each hand's from its own base, which stays so.
        depth = _medians(points[:, [LEFT_SHOULDER, RIGHT_SHOULDER], 2].mean(axis=1, keepdims=True), clip)
        points[:, BODY, 2] -= np.nan_to_num(depth)[clip]
        points[..., 2] = np.where(np.isnan(points[..., 0]), np.nan, np.nan_to_num(points[..., 2]))
    points /= np.where(width > TINY, width, np.nan)[clip, None]
    return points


def _medians(values: np.ndarray, clip: np.ndarray) -> np.ndarray:
    """(clips, columns): each column's median within each clip, ignoring NaN. NaN where a clip has no value."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(clip))[:-1]])
    medians = []
    for column in values.T:
        ordered = column[np.lexsort((column, clip))]  # NaN sorts last within its clip
        count = np.bincount(clip, weights=~np.isnan(column)).astype(int)
        medians.append((ordered[starts + np.maximum(count - 1, 0) // 2] + ordered[starts + count // 2]) / 2)
    return np.stack(medians, axis=1)
