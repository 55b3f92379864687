"""Lift a 2D skeleton to 3D, after Zelinka and Kanis (2020): a bone that looks short points at the camera.

One view cannot tell a bone that points towards the camera from one that points away. Signers hold their arms in
front, so all are taken to point towards it, which is negative depth, as in MediaPipe.
"""

import numpy as np
from scipy.ndimage import convolve1d

from signlab.models.errors import InputError
from signlab.models.topics.geometry import BODY, JOINTS, PARENT, TWIN, bones_of

LEAST_BODY_CONFIDENCE = 0.3
FULL_LENGTH = 97  # the percentile of a bone's apparent length at which it is taken to lie in the image plane
SMOOTHNESS = 0.2  # the weight of squared acceleration beside squared error in the image
STIFFNESS = 1.0  # and of a bone's squared stretch
STEPS = 60


def lift(xy: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """(frames, 50, 3) from (frames, 50, 2) and (frames, 50). A joint that is never seen stays NaN."""
    weight = _trusted(np.where(np.isfinite(xy).all(axis=2), confidence.clip(0, 1), 0))
    seen = weight.max(axis=0) > 0
    points = xy[weight > 0]
    xy = _filled((xy - points.mean(axis=0)) / max(np.sqrt(points.var(axis=0).mean()), 1e-8), weight)

    flat = bones_of(xy)
    apparent = np.linalg.norm(flat, axis=2)
    lengths = bone_lengths(np.where((weight[:, 1:] > 0) & (weight[:, PARENT] > 0), apparent, np.nan))
    lengths[~(seen[1:] & seen[PARENT])] = np.nan
    depth = -np.sqrt(np.maximum(np.nan_to_num(lengths) ** 2 - apparent**2, 0))
    start = _joined(np.dstack([flat, depth]), np.pad(xy[:, 0], ((0, 0), (0, 1))))
    joints = _refined(start, weight, lengths)
    joints[:, ~seen] = np.nan
    return joints


def bone_lengths(apparent: np.ndarray) -> np.ndarray:
    """(49,) from (frames, 49) lengths in the image, with both sides pooled. NaN for a bone that is never seen."""
    pooled = np.concatenate([apparent, apparent[:, TWIN]]).T
    known = [bone[np.isfinite(bone)] for bone in pooled]
    return np.array([np.percentile(bone, FULL_LENGTH) if len(bone) else np.nan for bone in known])


def _trusted(confidence: np.ndarray) -> np.ndarray:
    """Blank the frames in which the body was hardly found. Joints that no frame has do not count against it."""
    body = confidence[:, BODY][:, (confidence[:, BODY] > 0).any(axis=0)]
    weight = confidence * (body.mean(axis=1, keepdims=True) >= LEAST_BODY_CONFIDENCE) if body.size else confidence
    if not (weight > 0).any():
        raise InputError(f"No frame shows a body with a confidence of {LEAST_BODY_CONFIDENCE} or more.")
    return weight


def _filled(xy: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Bridge each gap by a line between its two ends, each end a confidence-weighted mean of the frames there."""
    xy = np.where(weight[..., None] > 0, xy, 0)
    nearby = np.array([1.0, 4, 1])
    ends = convolve1d(xy * weight[..., None], nearby, axis=0)
    ends /= np.maximum(convolve1d(weight.astype(float), nearby, axis=0), 1e-8)[..., None]
    for joint in range(JOINTS):
        known, gaps = np.flatnonzero(weight[:, joint] > 0), np.flatnonzero(weight[:, joint] <= 0)
        for axis in range(2 if len(known) else 0):
            xy[gaps, joint, axis] = np.interp(gaps, known, ends[known, joint, axis])
    return xy


def _joined(bones: np.ndarray, nose: np.ndarray) -> np.ndarray:
    """(frames, 50, 3) from (frames, 49, 3) bones and (frames, 3)."""
    joints = np.repeat(nose[:, None], JOINTS, axis=1)
    for bone, parent in enumerate(PARENT):
        joints[:, bone + 1] = joints[:, parent] + bones[:, bone]
    return joints


def _refined(start: np.ndarray, weight: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Descend on the weighted error in the image, acceleration, and the bones' stretch, all squared.

    Then give each bone exactly its length. One whose length is NaN is free.
    """
    x = np.ascontiguousarray(start.transpose(2, 0, 1), np.float32)  # (3, frames, 50)
    target, weight, lengths = x[:2].copy(), weight.astype(np.float32), lengths.astype(np.float32)
    to_bones = np.eye(JOINTS, dtype=np.float32)[:, 1:] - np.eye(JOINTS, dtype=np.float32)[:, PARENT]

    def bones_and_excess() -> tuple[np.ndarray, np.ndarray]:
        bones = x @ to_bones
        return bones, bones * np.nan_to_num(1 - lengths / np.sqrt(np.square(bones).sum(axis=0) + 1e-12))

    # One over the greatest curvature that the three terms can have, so that no step overshoots.
    rate = np.float32(1 / (1 + 16 * SMOOTHNESS + STIFFNESS * np.linalg.norm(to_bones, 2) ** 2))
    for _ in range(STEPS):
        gradient = STIFFNESS * bones_and_excess()[1] @ to_bones.T
        gradient[:2] += weight * (x[:2] - target)
        acceleration = SMOOTHNESS * np.diff(x, 2, axis=1)
        gradient[:, :-2] += acceleration
        gradient[:, 1:-1] -= 2 * acceleration
        gradient[:, 2:] += acceleration
        x -= rate * gradient
    bones, excess = bones_and_excess()
    return _joined((bones - excess).transpose(1, 2, 0), x[..., 0].T)
