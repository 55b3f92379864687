"""Which stored hand is the left one. No format's word for it is taken unchecked."""

import numpy as np

from signlab.models.corpus.skeleton import HANDS, LEFT_HAND, LEFT_WRIST, RIGHT_HAND, RIGHT_WRIST

SWAPPED = [*range(LEFT_HAND.start), *range(RIGHT_HAND.start, RIGHT_HAND.stop), *range(LEFT_HAND.start, LEFT_HAND.stop)]
_BASES = [LEFT_HAND.start, RIGHT_HAND.start]
_INDEX_KNUCKLE, _LITTLE_KNUCKLE, _THUMB_AND_TIPS = 5, 17, [2, 3, 4, 8, 12, 16, 20]


def wrist_votes(points: np.ndarray) -> np.ndarray:
    """(frames,) 1 where the hands lie clearly at their own side's wrists, -1 at the other's, and otherwise 0."""
    own, other = _distances(points)
    return (2 * own < other).astype(int) - (2 * other < own)


def shape_votes(points: np.ndarray) -> np.ndarray:
    """Like `wrist_votes`, for hands without a body: thumb and fingertips lie on the palm's side of a hand.

    It needs depth, and is right for about four clips in five, so it can judge a corpus but not a clip.
    """
    votes = np.zeros(len(points))
    if points.shape[2] == 3:
        for sign, nodes in zip((-1, 1), HANDS.values(), strict=True):
            hand = points[:, nodes] - points[:, nodes.start, None]
            normal = np.cross(hand[:, _INDEX_KNUCKLE], hand[:, _LITTLE_KNUCKLE])
            votes += sign * np.nan_to_num(np.sign((normal * hand[:, _THUMB_AND_TIPS].mean(axis=1)).sum(axis=1)))
    return np.sign(votes).astype(int)


def verdict(votes: np.ndarray, share: float = 0.8, at_least: int = 1) -> bool | None:
    """Whether the hands are swapped, if this share of the votes cast agree."""
    cast = votes[votes != 0]
    if len(cast) < at_least or max((cast < 0).mean(), (cast > 0).mean()) < share:
        return None
    return bool(cast.sum() < 0)


def at_nearer_wrists(points: np.ndarray) -> np.ndarray:
    """Hands in order of detection, given frame by frame to the nearer wrist."""
    filled = points.copy()
    for track in (filled[:, wrist, axis] for wrist in (LEFT_WRIST, RIGHT_WRIST) for axis in (0, 1)):
        if len(seen := np.flatnonzero(~np.isnan(track))):  # a frame that lost the body goes by its neighbours
            track[:] = np.interp(np.arange(len(track)), seen, track[seen])
    own, other = _distances(filled)
    return np.where((other < own)[:, None, None], points[:, SWAPPED], points)


def _distances(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per frame, from the hands to their own side's wrists, and to the other's. Both 0 where they cannot be had."""
    bases, wrists = points[:, _BASES, :2].astype(np.float32), points[:, [LEFT_WRIST, RIGHT_WRIST], :2]
    own, other = (np.linalg.norm(bases - ends, axis=2) for ends in (wrists, wrists[:, ::-1]))
    known = ~np.isnan(own + other)
    return np.where(known, own, 0).sum(axis=1), np.where(known, other, 0).sum(axis=1)
