"""Lift a 2D skeleton to 3D, after Zelinka and Kanis (2020): a bone that looks short points at the camera.

One view cannot tell a bone that points towards the camera from one that points away. Signers hold their arms in
front, so all are taken to point towards it, which is negative depth, as in MediaPipe.
"""

import numpy as np
import torch
from scipy.ndimage import convolve1d

from signlab.models.errors import InputError
from signlab.models.topics.geometry import BODY, JOINTS, PARENT, TWIN, bones_of

LEAST_BODY_CONFIDENCE = 0.3
FULL_LENGTH = 97  # the percentile of a bone's apparent length at which it is taken to lie in the image plane
SMOOTHNESS = 0.2  # the weight of squared acceleration beside squared error in the image
STEPS = 40


def lift(xy: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """(frames, 50, 3) from (frames, 50, 2) and (frames, 50). A joint that is never seen stays NaN."""
    weight = _trusted(np.where(np.isfinite(xy).all(axis=2), confidence, 0))
    seen = (weight > 0).any(axis=0)
    points = xy[weight > 0]
    xy = _filled((xy - points.mean(axis=0)) / max(np.sqrt(points.var(axis=0).mean()), 1e-8), weight)

    flat = bones_of(xy)
    apparent = np.linalg.norm(flat, axis=2)
    lengths = bone_lengths(np.where((weight[:, 1:] > 0) & (weight[:, PARENT] > 0), apparent, np.nan))
    lengths[~(seen[1:] & seen[PARENT])] = np.nan
    depth = -np.sqrt(np.maximum(np.nan_to_num(lengths) ** 2 - apparent**2, 0))
    joints = _refined(xy, weight, np.concatenate([flat, depth[..., None]], axis=2), lengths)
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


def _ancestry() -> torch.Tensor:
    """(49 bones, 50 joints): 1 where the bone lies between the nose and the joint."""
    paths = torch.zeros(JOINTS - 1, JOINTS)
    for bone, parent in enumerate(PARENT):
        paths[:, bone + 1] = paths[:, parent]
        paths[bone, bone + 1] = 1
    return paths


@torch.enable_grad()
def _refined(xy: np.ndarray, weight: np.ndarray, bones: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Move the nose and turn the bones to fit the image smoothly. A bone whose length is NaN may stretch."""

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.tensor(np.ascontiguousarray(array.T), dtype=torch.float32).transpose(-1, -2).contiguous()

    target, weights, ancestry = tensor(xy), tensor(weight), _ancestry()  # (2, frames, 50), (frames, 50)
    rigid = lengths > 1e-6
    scale, is_rigid = torch.tensor(np.where(rigid, lengths, 1), dtype=torch.float32), torch.from_numpy(rigid)
    directions = (tensor(bones) / scale).requires_grad_()  # (3, frames, 49)
    nose = target[..., :1].clone().requires_grad_()

    def joints() -> torch.Tensor:
        stretch = torch.where(is_rigid, scale * (directions.square().sum(0) + 1e-12).rsqrt(), 1)
        return torch.nn.functional.pad(nose, (0, 0, 0, 0, 0, 1)) + (directions * stretch) @ ancestry

    optimiser = torch.optim.Adam([directions, nose], eps=1e-3, fused=True)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / STEPS)
        optimiser.zero_grad()
        fitted = joints()
        loss = (weights * (fitted[:2] - target).square()).sum()
        if len(xy) > 2:
            loss = loss + SMOOTHNESS * fitted.diff(n=2, dim=1).square().sum()
        loss.backward()
        optimiser.step()
    return joints().detach().permute(1, 2, 0).numpy()
