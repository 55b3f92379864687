"""A video's OpenPose JSON as the 50 joints, with the neck and the confidences that lifting needs."""

from pathlib import Path
from typing import Any

import numpy as np

from signlab.models.errors import InputError
from signlab.models.topics.geometry import BODY, JOINTS, LEFT_HAND, RIGHT_HAND
from signlab.worker.readers.inventory import numerically
from signlab.worker.readers.source import Source, suffix

# OpenPose's body starts with our eight joints in our order.
_PARTS = {"pose_keypoints_2d": BODY, "hand_right_keypoints_2d": RIGHT_HAND, "hand_left_keypoints_2d": LEFT_HAND}


def read_openpose(path: Path) -> np.ndarray:
    """(frames, 50, 3): x and y in pixels, NaN where not found, and confidence. From a folder or a zip."""
    with Source.at(path) as source:
        names = sorted((name for name in source.files if suffix(name) == ".json"), key=numerically)
        if not names:
            raise InputError("It holds no OpenPose JSON files.")
        frames, last = np.tile(_joints({}), (len(names), 1, 1)), None
        for frame, name in zip(frames, names, strict=True):
            document = source.read_json(name)
            try:
                people = [_joints(person) for person in document["people"]]
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise InputError(f"{name} is not OpenPose's JSON: `people`, each with x, y, confidence.") from error
            if people := [person for person in people if person[:, 2].any()]:
                last = frame[:] = _signer(people, last)
    if not frames[:, BODY.stop :, 2].any():
        raise InputError("It has no hand points. Run OpenPose with --hand.")
    return frames


def _joints(person: dict[str, Any]) -> np.ndarray:
    joints = np.zeros((JOINTS, 3), np.float32)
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
