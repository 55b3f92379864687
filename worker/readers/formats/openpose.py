"""OpenPose's JSON: a file for each frame, in pixels, with any number of people."""

from typing import Any

import numpy as np

from signlab.models.errors import InputError
from signlab.worker.readers.formats.landmarks import OPENPOSE_BODY, Landmarks, assemble, check_length, pixels_to_shares
from signlab.worker.readers.plan import Item
from signlab.worker.readers.source import Source

_HANDS = ("hand_left_keypoints_2d", "hand_right_keypoints_2d")


def decode(source: Source, item: Item) -> Landmarks:
    check_length(len(item.parts))
    frames = [source.read_json(name)["people"] for name in item.parts]
    if any(frames) and not any(person.get(hand) for people in frames for person in people for hand in _HANDS):
        raise InputError("It has no hand points. Run OpenPose with --hand, or import the videos.")
    nobody = np.full_like(_nodes({}), np.nan)
    points, last = [], None
    for people in frames:
        # OpenPose's order of people changes between frames. Start with the largest, then follow that body.
        found = [_nodes(person) for person in people]
        if found:
            last = max(found, key=_size) if last is None else _nearest(found, last)
        points.append(last if found and last is not None else nobody)
    return Landmarks(pixels_to_shares(np.stack(points)), aspect=1.0)


def _nodes(person: dict[str, Any]) -> np.ndarray:
    def part(name: str) -> np.ndarray:
        triples = np.array(person.get(name) or [0] * 63, np.float32).reshape(1, -1, 3)
        return np.where(triples[..., 2:] > 0, triples[..., :2], np.nan)

    return assemble(part("pose_keypoints_2d")[:, OPENPOSE_BODY], *map(part, _HANDS))[0]


def _size(nodes: np.ndarray) -> float:
    seen = nodes[~np.isnan(nodes[:, 0])]
    return float(np.ptp(seen, axis=0).sum()) if len(seen) else 0.0


def _nearest(people: list[np.ndarray], last: np.ndarray) -> np.ndarray:
    def distance(nodes: np.ndarray) -> float:
        steps = np.linalg.norm(nodes - last, axis=1)
        return np.inf if np.isnan(steps).all() else float(np.nanmedian(steps))

    return min(people, key=distance)
