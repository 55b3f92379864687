"""Look again for a lost hand, where a neighbouring frame had it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from signlab.models.corpus.skeleton import LEFT_HAND, LEFT_SHOULDER, LEFT_WRIST, RIGHT_HAND, RIGHT_SHOULDER
from signlab.worker.tracking.engine import Skeleton
from signlab.worker.tracking.hands import crop_of
from signlab.worker.tracking.networks import Networks

# Images are held for looking back: a second's worth, or fewer of a large video, so that memory stays flat.
HELD_FRAMES, HELD_BYTES = 30, 200_000_000
_HANDS = (LEFT_HAND, RIGHT_HAND)
_WIDER = 1.15
_FARTHEST_FROM_WRIST, _NEAREST_TO_OTHER_HAND = 0.35, 0.12  # shoulder widths


def recover_hands(networks: Networks, tracked: Iterable[tuple[np.ndarray, Skeleton]]) -> Iterator[Skeleton]:
    """The same skeletons, with gaps in a hand's track filled from both ends for as long as the hand is seen."""
    held: deque[tuple[np.ndarray, Skeleton]] = deque()
    for image, skeleton in tracked:
        for side in (0, 1):
            if held:
                _look_again(networks, image, skeleton, side, neighbour=held[-1][1])
        held.append((image, skeleton))
        for side in (0, 1):
            for (_, later), (earlier_image, earlier) in pairwise(reversed(held)):
                if not _look_again(networks, earlier_image, earlier, side, neighbour=later):
                    break
        if len(held) > max(min(HELD_FRAMES, HELD_BYTES // image.nbytes), 1):
            yield held.popleft()[1]
    yield from (skeleton for _, skeleton in held)


def _look_again(networks: Networks, image: np.ndarray, skeleton: Skeleton, side: int, neighbour: Skeleton) -> bool:
    """Fill in this hand if it is missing and can be found. Says whether it did."""
    points, nodes, wrist = skeleton.points, _HANDS[side], LEFT_WRIST + side
    known, travel = neighbour.points[nodes], points[wrist, :2] - neighbour.points[wrist, :2]
    if not np.isnan(points[nodes.start, 0]) or np.isnan(known[0, 0] + travel[0]):
        return False
    hand = networks.hand(image, crop_of(known).moved(travel).scaled(_WIDER))
    if hand is None:
        return False
    shoulders = np.linalg.norm(points[LEFT_SHOULDER, :2] - points[RIGHT_SHOULDER, :2])
    to_wrist = np.linalg.norm(hand[0, :2] - points[wrist, :2])
    to_other_hand = np.linalg.norm(hand[:, :2] - points[_HANDS[1 - side], :2], axis=1).mean()  # NaN if it is missing
    if to_wrist > _FARTHEST_FROM_WRIST * shoulders or to_other_hand < _NEAREST_TO_OTHER_HAND * shoulders:
        return False
    points[nodes], skeleton.recovered[side] = hand, True
    return True
