"""The paper's 50 joints, and its two ways to describe them: coordinates and rotations between bones."""

import numpy as np

from signlab.models.corpus import skeleton as nodes

JOINTS = 50
NOSE, NECK = 0, 1
RIGHT_ARM, LEFT_ARM = (2, 3, 4), (5, 6, 7)  # shoulder, elbow, wrist
BODY, RIGHT_HAND, LEFT_HAND = slice(0, 8), slice(8, 29), slice(29, 50)

# Bone b runs from joint PARENT[b] to joint b + 1: the neck, right arm, left arm, right hand, left hand.
PARENT = np.array(
    [NOSE, NECK, 2, 3, NECK, 5, 6]
    + [
        wrist if k == 0 else hand.start if k % 4 == 1 else hand.start + k - 1
        for wrist, hand in ((RIGHT_ARM[2], RIGHT_HAND), (LEFT_ARM[2], LEFT_HAND))
        for k in range(21)
    ]
)
# The same bone on the other side of the body.
TWIN = np.array([0, 4, 5, 6, 1, 2, 3, *range(28, 49), *range(7, 28)])

_NODE_OF_JOINT = [
    *(nodes.NOSE, nodes.NOSE),  # the second stands in for the neck
    *(nodes.RIGHT_SHOULDER, nodes.RIGHT_ELBOW, nodes.RIGHT_WRIST),
    *(nodes.LEFT_SHOULDER, nodes.LEFT_ELBOW, nodes.LEFT_WRIST),
    *range(nodes.NODES)[nodes.RIGHT_HAND],
    *range(nodes.NODES)[nodes.LEFT_HAND],
]
_TINY = 1e-8


def joints_of(points: np.ndarray) -> np.ndarray:
    """(frames, 50, channels) from the 49 nodes. They hold no neck, so it is put between the shoulders."""
    joints = points[:, _NODE_OF_JOINT]
    joints[:, NECK] = (joints[:, RIGHT_ARM[0]] + joints[:, LEFT_ARM[0]]) / 2
    return joints


def nodes_of(joints: np.ndarray) -> np.ndarray:
    """(frames, 49, channels): the joints without the neck, in the order of the nodes."""
    return joints[:, [_NODE_OF_JOINT.index(node) for node in range(nodes.NODES)]]


def bones_of(joints: np.ndarray) -> np.ndarray:
    """(frames, 49, channels): the vector from each bone's first joint to its second."""
    return joints[:, 1:] - joints[:, PARENT]


def rotations(joints: np.ndarray) -> np.ndarray:
    """(frames, 48, 6): for each bone but the first, two columns of the rotation that turns its parent onto it.

    The rotation is the identity where either bone is missing or has no length.
    """
    bones = bones_of(joints.astype(np.float64))
    lengths = np.linalg.norm(bones, axis=2, keepdims=True)
    directions = bones / np.where(lengths > _TINY, lengths, np.nan)
    u, v = directions[:, PARENT[1:] - 1], directions[:, 1:]
    unknown = np.isnan(u + v).any(axis=2, keepdims=True)
    u, v = np.where(unknown, [1.0, 0, 0], u), np.where(unknown, [1.0, 0, 0], v)

    axis = np.cross(u, v)
    sine, cosine = np.linalg.norm(axis, axis=2, keepdims=True), (u * v).sum(axis=2, keepdims=True)
    # Bones in one line fix no axis. Any that is square to them turns one onto the other.
    axis = np.where(sine > _TINY, axis, np.cross(u, np.eye(3)[np.abs(u).argmin(axis=2)]))
    axis /= np.linalg.norm(axis, axis=2, keepdims=True)
    columns = [
        cosine * e + sine * np.cross(axis, e) + (1 - cosine) * (axis @ e)[..., None] * axis for e in np.eye(3)[:2]
    ]
    return np.concatenate(columns, axis=2).astype(np.float32)


def standardised(features: np.ndarray) -> np.ndarray:
    """(frames, width) float16 from one video's (frames, items, channels).

    Each channel gets mean 0 and deviation 1 over all frames and items. What is missing becomes 0.
    """
    result = np.empty(features.shape, np.float16)
    for channel in range(features.shape[2]):
        values = features[..., channel].astype(np.float32)
        missing = ~np.isfinite(values)
        count = max(1, values.size - np.count_nonzero(missing))
        values[missing] = 0
        values -= values.sum(dtype=np.float64) / count
        values[missing] = 0
        values /= max(float(np.sqrt(np.square(values).sum(dtype=np.float64) / count)), _TINY)
        result[..., channel] = values
    return result.reshape(len(features), -1)
