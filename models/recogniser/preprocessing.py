"""One clip of any length, from image coordinates to a network's input, in operations that export to ONNX.

This computes what `Clips.prepare` and `Clips.whole` do for a corpus. Their NumPy steps cannot be exported.
"""

import numpy as np
import torch
from torch import Tensor

from signlab.models.arms import Arm
from signlab.models.clips import Clips
from signlab.models.clips.augment import mirror
from signlab.models.clips.cleanup import FRAMES_IN, cleaned_up, hands_of
from signlab.models.corpus.normalise import DEFAULT_ASPECT, MIDDLE_KNUCKLE, PALMS_PER_SHOULDER_WIDTH, TINY
from signlab.models.corpus.skeleton import BODY, HANDS, LEFT_SHOULDER, NODES, RIGHT_SHOULDER
from signlab.models.recipes import View

# A finger's mean bone, over the mean distance of a hand's points from their centre. Tracked hands give about 0.6
# and at most 1.06, and points in no order 1.35.
_LONGEST_BONES = 1.15


def prepared(landmarks: Tensor, aspect: Tensor, view: View, arm: Arm, frames: int) -> tuple[Tensor, Tensor]:
    """(any number of frames, 49, channels) -> (1, frames, 49, channels), and whether the arm's rule mirrored it."""
    points = _normalised(_with_gaps(landmarks), aspect, view.shoulders)
    used = torch.tensor([node in view.nodes for node in range(NODES)])
    points = torch.where(used[:, None], points, torch.nan)
    flipped = _to_mirror(points, arm)
    clip = _as_clip(points if arm.dominance == "none" else torch.where(flipped, mirror(points), points))
    if arm.tidy:
        clip = _as_clip(cleaned_up(clip.resample(clip.starts, clip.lengths, FRAMES_IN), arm.tidy)[0])
    return clip.whole(torch.zeros(1, dtype=torch.int64), frames), flipped


def motion(clips: Tensor) -> Tensor:
    """(clips, frames, 49, channels) -> (clips, 2): how far the livelier hand's points stray from their mean places.

    In shoulder widths, over the middle three quarters of the frames and over the middle half. The ends are left out,
    since raising and lowering a hand makes no sign.
    """
    hands, frames, spreads = hands_of(clips[..., :2]), clips.shape[1], []
    for cut in (frames // 8, frames // 4):
        part = hands[:, cut : frames - cut]
        seen, points = (~part.isnan()).float(), torch.where(part.isnan(), 0.0, part)
        count = seen.sum(dim=1, keepdim=True).clamp(min=1)
        gaps = (points - points.sum(dim=1, keepdim=True) / count) * seen
        spreads.append((gaps * gaps / count).sum(dim=(1, 4)).sqrt().mean(dim=2).amax(dim=1))
    return torch.stack(spreads, dim=1)


def shows_a_hand(landmarks: Tensor) -> Tensor:
    """Whether (frames, 49, channels) landmarks have a hand in any frame, and not only a jumble of points."""
    hands = hands_of(_with_gaps(landmarks)[None, ..., :2])[0]
    seen, points = (~hands.isnan()).float(), hands.nan_to_num()
    centres = points.sum(dim=2, keepdim=True) / seen.sum(dim=2, keepdim=True).clamp(min=1)
    fingers = hands[:, :, 1:].unflatten(2, (5, 4))
    bones = (fingers[:, :, :, 1:] - fingers[:, :, :, :-1]).abs().nan_to_num().mean()
    return (seen.sum() > 0) & (bones <= _LONGEST_BONES * ((points - centres) * seen).abs().mean())


def _with_gaps(landmarks: Tensor) -> Tensor:
    """As in a corpus file, a point at (0, 0) is one that was not tracked."""
    distance = landmarks[..., :2].abs().sum(dim=2, keepdim=True)
    return torch.where((distance > 0) & (distance < torch.inf), landmarks, torch.nan)


def _normalised(landmarks: Tensor, aspect: Tensor, shoulders: bool) -> Tensor:
    aspect = torch.where(aspect > 0, aspect, DEFAULT_ASPECT)
    xy = torch.stack([landmarks[..., 0] * aspect, landmarks[..., 1]], dim=2)
    base, knuckle = (torch.cat([xy[:, hand.start + n] for hand in HANDS.values()]) for n in (0, MIDDLE_KNUCKLE))
    origin, width = _place(base, PALMS_PER_SHOULDER_WIDTH * (knuckle - base))
    if shoulders:
        left, right = xy[:, LEFT_SHOULDER], xy[:, RIGHT_SHOULDER]
        middle, span = _place((left + right) / 2, left - right)
        origin, width = torch.where(span > TINY, middle, origin), torch.where(span > TINY, span, width)
    points = xy - origin
    if landmarks.shape[2] == 3:
        z = landmarks[..., 2:] * aspect
        depth = _medians((z[:, LEFT_SHOULDER] + z[:, RIGHT_SHOULDER]) / 2).nan_to_num()
        z = torch.cat([z[:, BODY] - depth, z[:, BODY.stop :]], dim=1)
        points = torch.cat([points, torch.where(points[..., :1].isnan(), torch.nan, z.nan_to_num())], dim=2)
    return points / torch.where(width > TINY, width, torch.nan)


def _place(centres: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
    """The median of the centres, and the median length of the spans."""
    medians = _medians(torch.cat([centres, spans.square().sum(dim=1, keepdim=True).sqrt()], dim=1))
    return medians[:2], medians[2]


def _medians(values: Tensor) -> Tensor:
    """Of each column, ignoring NaN. NaN where it has no value."""
    count = (~values.isnan()).long().sum(dim=0, keepdim=True)
    ordered = torch.where(values.isnan(), torch.inf, values).sort(dim=0).values
    middle = ordered.gather(0, torch.cat([(count - 1).clamp(min=0), count]) // 2).sum(dim=0) / 2
    return torch.where(count[0] > 0, middle, torch.nan)


def _to_mirror(points: Tensor, arm: Arm) -> Tensor:
    if arm.dominance in ("none", "always"):
        return torch.tensor(arm.dominance == "always")
    hands = hands_of(points[None, :, :, :2])[0]
    hands = {"motion": hands.nan_to_num(), "tracked-motion": hands}[arm.dominance]
    before = (torch.arange(hands.shape[0]) - 1).clamp(min=0)
    left, right = (hands - hands[before]).abs().nan_to_num().sum(dim=(0, 2, 3))
    return left > arm.threshold * right


def _as_clip(points: Tensor) -> Clips:
    lengths = torch.full((1,), points.shape[0], dtype=torch.int64)
    return Clips(points, torch.zeros_like(lengths), lengths, np.zeros(1, bool))
