"""Holistic's pipeline run directly: the body, then the hands, then a second look for lost hands."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from signlab.models.skeleton import BODY, LEFT_HAND, RIGHT_HAND
from signlab.worker.tracking.body import follow_body
from signlab.worker.tracking.engine import BODY_POINTS, Skeleton
from signlab.worker.tracking.hands import find_hand
from signlab.worker.tracking.networks import Networks
from signlab.worker.tracking.recovery import recover_hands
from signlab.worker.tracking.video import Frame


class DirectEngine:
    def __init__(self, models_dir: Path, every_frame: bool = False) -> None:
        cv2.setNumThreads(1)
        self.networks, self.every_frame = Networks(models_dir), every_frame

    def __call__(self, frames: Iterable[Frame]) -> Iterator[Skeleton]:
        return recover_hands(self.networks, self._first_look(frames))

    def _first_look(self, frames: Iterable[Frame]) -> Iterator[tuple[np.ndarray, Skeleton]]:
        """Recovered hands are never fed back here, so the unflagged hands are those that Holistic's rules find."""
        hands: list[np.ndarray | None] = [None, None]
        for image, pose in follow_body(self.networks, frames, self.every_frame):
            skeleton = Skeleton()
            if pose is None:
                hands = [None, None]
            else:
                skeleton.points[BODY] = pose[BODY_POINTS, :3]
                hands = [find_hand(self.networks, image, pose, side, previous) for side, previous in enumerate(hands)]
            for nodes, hand in zip((LEFT_HAND, RIGHT_HAND), hands, strict=True):
                if hand is not None:
                    skeleton.points[nodes] = hand
            yield image, skeleton
