"""Follow each hand from where the body says it is, by Holistic's rules."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from signlab.worker.tracking.body import Posed
from signlab.worker.tracking.crops import Crop
from signlab.worker.tracking.networks import Networks

_WRIST, _LITTLE_KNUCKLE, _INDEX_KNUCKLE = 15, 17, 19  # of the pose's left hand; the right one's follow each
_PALM_AND_LOWER_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
_LEAST_VISIBILITY = 0.1
_BELOW_IMAGE = 1.02  # of its height
_LONGEST_RUN = 3  # frames

Hand = np.ndarray | None  # (21, 3) x, y and depth


def follow_hands(networks: Networks, body: Iterable[Posed], bridge: float) -> Iterator[tuple[Posed, Hand, Hand]]:
    """Each frame with its left and right hand.

    Frames go in runs of at most `bridge` seconds. A hand that was absent from one whole run is looked for in
    the last frame of the next, and in the others only if it is there.
    """
    hands: list[list[Hand]] = [[], []]
    for run in _runs(body, bridge):
        hands = [_follow(networks, run, side, before) for side, before in enumerate(hands)]
        yield from zip(run, hands[0], hands[1], strict=True)


def _runs(body: Iterable[Posed], seconds: float) -> Iterator[list[Posed]]:
    run: list[Posed] = []
    for posed in body:
        if run and (len(run) == _LONGEST_RUN or posed.frame.time - run[0].frame.time > seconds):
            yield run
            run = []
        run.append(posed)
    if run:
        yield run


def _follow(networks: Networks, run: list[Posed], side: int, before: list[Hand]) -> list[Hand]:
    absent = before and all(hand is None for hand in before)
    if absent and len(run) > 1 and _find(networks, run[-1], side, None) is None:
        return [None] * len(run)
    hands = [before[-1] if before else None]
    for posed in run:
        hands.append(_find(networks, posed, side, previous=hands[-1]))
    return hands[1:]


def _find(networks: Networks, posed: Posed, side: int, previous: Hand) -> Hand:
    """The left (0) or right (1) hand, given where it was in the frame before."""
    image, pose = posed.frame.image, posed.pose
    if pose is None:
        return None
    wrist = pose[_WRIST + side]
    knuckles = (2 * pose[_INDEX_KNUCKLE + side, :2] + pose[_LITTLE_KNUCKLE + side, :2]) / 3
    at_rest_out_of_view = previous is None and min(wrist[1], knuckles[1]) > _BELOW_IMAGE * len(image)
    if wrist[3] <= _LEAST_VISIBILITY or at_rest_out_of_view:
        return None
    rough = Crop.around(knuckles, 2 * knuckles - wrist[:2]).raised(0.1).scaled(2.7)
    crop = networks.hand_crop(image, rough).raised(0.1)
    if previous is not None and _agree(crop, followed := crop_of(previous), previous):
        crop = followed
    return networks.hand(image, crop)


def crop_of(hand: np.ndarray) -> Crop:
    """Where to look for this hand in a neighbouring frame."""
    xy = hand[:, :2]
    upright = Crop.around(xy[0], (xy[5] + 2 * xy[9] + xy[13]) / 4)
    along_axes = xy[_PALM_AND_LOWER_JOINTS] @ upright.axes.T
    low, high = along_axes.min(axis=0), along_axes.max(axis=0)
    width, height = high - low
    centre = ((low + high) / 2 - (0, 0.1 * height)) @ upright.axes
    return Crop(centre, 2 * max(width, height), upright.angle)


def _agree(fresh: Crop, followed: Crop, previous: np.ndarray) -> bool:
    return bool(
        abs(math.remainder(followed.angle - fresh.angle, math.tau)) <= math.radians(40)
        and abs(followed.side - fresh.side) < 0.4 * fresh.side
        and np.abs(fresh.from_centre(followed.centre)).max() <= 0.2
        and np.abs(fresh.from_centre(previous[:, :2])).max() < 0.45
    )
