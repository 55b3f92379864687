"""One video's skeletons, and the Cartesian and angular features made from them."""

from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Clip, Corpus
from signlab.models.corpus.normalise import normalised
from signlab.models.errors import InputError
from signlab.models.topics import geometry
from signlab.models.topics.lifting import lift


@dataclass(frozen=True, eq=False)
class Poses:
    """One video's 50 joints: from MediaPipe, with depth, or from a 2D tracker such as OpenPose, which is lifted."""

    xy: np.ndarray  # (frames, 50, 2) in any unit that is the same for x and y; NaN = not tracked
    z: np.ndarray | None = None  # (frames, 50) in that unit, as MediaPipe gives it: each hand's from its own base
    confidence: np.ndarray | None = None  # (frames, 50) from 0 to 1
    fps: float = np.nan

    @classmethod
    def from_nodes(cls, xy: np.ndarray, z: np.ndarray | None, aspect: float, fps: float) -> "Poses":
        """From a track or a clip of the 49 nodes, in shares of the image."""
        has_depth = z is not None and bool(np.isfinite(z).any())
        corpus = Corpus.from_clips([Clip("", "", xy, aspect=aspect, z=z if has_depth else None)])
        joints = geometry.joints_of(normalised(corpus, 3 if has_depth else 2))
        return cls(joints[..., :2], joints[..., 2] if has_depth else None, fps=fps)

    def in_three_dimensions(self) -> np.ndarray:
        """(frames, 50, 3) joints, lifted if they have no depth."""
        if np.isnan(self.xy).all():
            raise InputError("No signer was found in any frame.")
        if self.z is None:
            return lift(self.xy, np.ones(self.xy.shape[:2]) if self.confidence is None else self.confidence)
        z = self.z.copy()
        for hand, arm in ((geometry.RIGHT_HAND, geometry.RIGHT_ARM), (geometry.LEFT_HAND, geometry.LEFT_ARM)):
            z[:, hand] += np.nan_to_num(z[:, arm[2], None])
        return np.concatenate([self.xy, z[..., None]], axis=2)

    def as_clip(self, frames: slice) -> Clip:
        """These frames, as a donor takes them."""
        z = None if self.z is None else geometry.nodes_of(self.z[frames])
        xy = geometry.nodes_of(self.xy[frames])
        return Clip(str(frames.start), "", xy, aspect=1.0, fps=self.fps, z=z)


def cartesian(joints: np.ndarray) -> np.ndarray:
    """(frames, 150) standardised coordinates from (frames, 50, 3) joints."""
    return geometry.standardised(joints)


def angular(joints: np.ndarray) -> np.ndarray:
    """(frames, 288) standardised bone rotations from (frames, 50, 3) joints."""
    return geometry.standardised(geometry.rotations(joints))
