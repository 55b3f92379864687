"""OpenPose's JSON: a file for each frame, in pixels, with any number of people."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from signlab.models.errors import InputError
from signlab.worker.readers.formats.landmarks import OPENPOSE_BODY, Landmarks, assemble, check_length, pixels_to_shares
from signlab.worker.readers.plan import Item
from signlab.worker.readers.source import Source

_JOINTS = 50
_BODY, _RIGHT_HAND, _LEFT_HAND = slice(0, 8), slice(8, 29), slice(29, _JOINTS)
_PARTS = {"pose_keypoints_2d": _BODY, "hand_right_keypoints_2d": _RIGHT_HAND, "hand_left_keypoints_2d": _LEFT_HAND}


def decode(source: Source, item: Item) -> Landmarks:
    check_length(len(item.parts))
    xy = read_signer(source, item.parts)[..., :2]
    return Landmarks(
        pixels_to_shares(assemble(xy[:, OPENPOSE_BODY], xy[:, _LEFT_HAND], xy[:, _RIGHT_HAND])), aspect=1.0
    )


def read_signer(source: Source, names: Sequence[str]) -> np.ndarray:
    """(frames, 50, 3): x and y, NaN where not found, and confidence.

    The joints are the first eight of OpenPose's body, then the right hand and the left.
    """
    frames, last, hands = np.tile(_joints({}), (len(names), 1, 1)), None, False
    for frame, name in zip(frames, names, strict=True):
        document = source.read_json(name)
        try:
            people = [joints for joints in map(_joints, document["people"]) if joints[:, 2].any()]
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{name} is not OpenPose's JSON: `people`, each with x, y, confidence.") from error
        hands = hands or any(person.get(key) for person in document["people"] for key in _PARTS if "hand" in key)
        if people:
            last = frame[:] = _signer(people, last)
    if last is not None and not hands:
        raise InputError("It has no hand points. Run OpenPose with --hand, or use the videos.")
    return frames


def _joints(person: dict[str, Any]) -> np.ndarray:
    joints = np.zeros((_JOINTS, 3), np.float32)
    for key, part in _PARTS.items():
        if person.get(key):
            joints[part] = np.array(person[key], np.float32).reshape(-1, 3)[: part.stop - part.start]
    joints[~((joints[:, 2] > 0) & np.isfinite(joints).all(axis=1))] = np.nan, np.nan, 0
    return joints


def _signer(people: list[np.ndarray], last: np.ndarray | None) -> np.ndarray:
    """The order of people changes between frames. Start with the largest, then follow that body."""
    if last is None:
        return max(people, key=lambda joints: np.ptp(joints[joints[:, 2] > 0, :2], axis=0).sum())

    def distance(joints: np.ndarray) -> float:
        steps = np.linalg.norm(joints[:, :2] - last[:, :2], axis=1)
        return np.inf if np.isnan(steps).all() else float(np.nanmedian(steps))

    return people[0] if len(people) == 1 else min(people, key=distance)
