"""pose-format's `.pose` files, from MediaPipe or OpenPose. Points are chosen by name."""

import numpy as np

from signlab.models.corpus.pose_file import BODY_POINTS
from signlab.models.errors import InputError, listing
from signlab.worker.readers.formats.landmarks import Landmarks, assemble
from signlab.worker.readers.plan import Item
from signlab.worker.readers.source import Source

# The body's component with our seven points in it, then the left and the right hand's
_SCHEMES = [
    ("POSE_LANDMARKS", BODY_POINTS, "LEFT_HAND_LANDMARKS", "RIGHT_HAND_LANDMARKS"),
    (
        "pose_keypoints_2d",
        ["Nose", "LShoulder", "RShoulder", "LElbow", "RElbow", "LWrist", "RWrist"],
        "hand_left_keypoints_2d",
        "hand_right_keypoints_2d",
    ),
]


def decode(source: Source, item: Item) -> Landmarks:
    from pose_format import Pose

    pose = Pose.read(source.read(item.name))
    index, count = {}, 0
    for component in pose.header.components:
        index[component.name] = (count, list(component.points))
        count += len(component.points)
    scheme = next((s for s in _SCHEMES if all(len(index.get(hand, (0, []))[1]) == 21 for hand in s[2:])), None)
    if scheme is None:
        raise InputError(f"It lacks two hands of 21 points from MediaPipe or OpenPose. It holds {listing(index)}.")
    body_name, body_points, left, right = scheme

    confidence = np.asarray(pose.body.confidence, np.float32)  # (frames, people, points)
    person = confidence.sum(axis=(0, 2)).argmax()
    has_depth = pose.header.components[0].format.startswith("XYZ")
    data = np.array(np.ma.getdata(pose.body.data)[:, person, :, : 2 + has_depth], np.float32)
    data[~(confidence[:, person] > 0)] = np.nan

    start, names = index.get(body_name, (0, []))
    absent = np.full_like(data[:, 0], np.nan)
    body = np.stack([data[:, start + names.index(name)] if name in names else absent for name in body_points], axis=1)
    points = assemble(body, *(data[:, index[hand][0] :][:, :21] for hand in (left, right)))

    width, height = pose.header.dimensions.width or 1, pose.header.dimensions.height or 1
    points[..., :2] /= (width, height)
    if has_depth and np.nan_to_num(np.abs(points[..., 2])).max() > 10:  # some writers scale depth to pixels too
        points[..., 2] /= width
    return Landmarks(points, aspect=width / height, fps=float(pose.body.fps) or None)
