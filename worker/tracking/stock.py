"""MediaPipe's own Holistic at its defaults, for matching published landmarks."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version

import numpy as np

from signlab.models.corpus.skeleton import BODY, LEFT_HAND, RIGHT_HAND
from signlab.worker.tracking.engine import BODY_POINTS, Skeleton
from signlab.worker.tracking.video import Frame

RELEASE = "0.10.21"  # the last one with Holistic and its models inside


class StockEngine:
    def __init__(self) -> None:
        if (installed := version("mediapipe")) != RELEASE:
            raise ImportError(f"mediapipe {installed} is installed, not {RELEASE}")
        from mediapipe.python.solutions.holistic import Holistic

        self.holistic = Holistic()

    def __call__(self, frames: Iterable[Frame]) -> Iterator[Skeleton]:
        self.holistic.reset()
        for frame in frames:
            height, width = frame.image.shape[:2]
            result, skeleton = self.holistic.process(frame.image), Skeleton()
            for nodes, found, wanted in (
                (BODY, result.pose_landmarks, BODY_POINTS),
                (LEFT_HAND, result.left_hand_landmarks, slice(None)),
                (RIGHT_HAND, result.right_hand_landmarks, slice(None)),
            ):
                if found:
                    shares = np.array([(point.x, point.y, point.z) for point in found.landmark])
                    skeleton.points[nodes] = shares[wanted] * (width, height, width)
            yield skeleton
