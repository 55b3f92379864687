"""Holistic's pipeline run directly: the body, then the hands, then a second look for lost hands."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from signlab.models.corpus.skeleton import BODY, LEFT_HAND, RIGHT_HAND
from signlab.worker.tracking.body import follow_body
from signlab.worker.tracking.engine import BODY_POINTS, Skeleton
from signlab.worker.tracking.hands import follow_hands
from signlab.worker.tracking.networks import Networks
from signlab.worker.tracking.recovery import recover_hands
from signlab.worker.tracking.video import Frame

# Seconds across which work may be skipped: two frames at 24 a second, so slower video is tracked in full.
BRIDGE = 0.085


class DirectEngine:
    def __init__(self, models_dir: Path, bridge: float = BRIDGE) -> None:
        cv2.setNumThreads(1)
        self.networks, self.bridge = Networks(models_dir), bridge

    def __call__(self, frames: Iterable[Frame]) -> Iterator[Skeleton]:
        return recover_hands(self.networks, self._first_look(frames))

    def _first_look(self, frames: Iterable[Frame]) -> Iterator[tuple[np.ndarray, Skeleton]]:
        """Recovered hands are never fed back here, so the unflagged hands are those that Holistic's rules find."""
        body = follow_body(self.networks, frames, self.bridge)
        for (frame, pose), left, right in follow_hands(self.networks, body, self.bridge):
            skeleton = Skeleton()
            if pose is not None:
                skeleton.points[BODY] = pose[BODY_POINTS, :3]
            for nodes, hand in ((LEFT_HAND, left), (RIGHT_HAND, right)):
                if hand is not None:
                    skeleton.points[nodes] = hand
            yield frame.image, skeleton
