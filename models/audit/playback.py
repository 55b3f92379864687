"""One clip, frame by frame: as recorded, in canonical form, and each hand's gaps and motion."""

from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.corpus.hand_motion import hand_motion, leads
from signlab.models.corpus.normalise import DEFAULT_ASPECT, normalised
from signlab.models.corpus.skeleton import BONES, HANDS, MIRROR

_DEFAULT_FPS = 25.0

Frames = list[list[list[float] | None]]  # frames × 49 nodes × [x, y], or None where not tracked


@dataclass(frozen=True)
class HandTimeline:
    """One hand's tracking and motion, frame by frame."""

    state: list[str]  # for each frame: "tracked", "recovered" or "missing"
    motion: list[float]  # since the frame before, by the paper's rule, in shoulder widths summed over the nodes
    tracked_motion: list[float]  # 0 where either frame lacks the hand


@dataclass(frozen=True)
class Playback:
    """All that the skeleton player draws of one clip."""

    clip_id: str
    label: str
    signer: str
    aspect: float
    time: list[float]  # seconds
    timed: bool  # false where the frame rate is unknown, and 25 a second is assumed
    recorded: Frames  # in image heights
    canonical: Frames  # in shoulder widths from between the shoulders, and mirrored if the left hand leads
    dominance: str
    tracked_dominance: str
    hands: dict[str, HandTimeline]
    bones: list[tuple[int, int]]


def playback(corpus: Corpus, index: int) -> Playback:
    """The clip at this index, ready for the player."""
    clip = corpus.take(np.array([index]))
    points, frames = normalised(clip), len(clip.xy)
    dominance, tracked = (str(leads(hand_motion(points, clip.offsets, skip))[0]) for skip in (False, True))
    # Each step as a clip of its own, so that the timeline adds up to what the rule compares.
    pairs = np.stack([points[np.maximum(np.arange(frames) - 1, 0)], points], axis=1).reshape(-1, *points.shape[1:])
    steps, tracked_steps = (hand_motion(pairs, 2 * np.arange(frames + 1), skip).round(3) for skip in (False, True))
    hands = {}
    for side, (name, nodes) in enumerate(HANDS.items()):
        recovered = np.zeros(frames, bool) if clip.recovered is None else clip.recovered[:, side]
        state = np.select([np.isnan(clip.xy[:, nodes, 0]).all(axis=1), recovered], ["missing", "recovered"], "tracked")
        hands[name] = HandTimeline(state.tolist(), steps[:, side].tolist(), tracked_steps[:, side].tolist())
    aspect = float(np.nan_to_num(clip.aspect[0], nan=DEFAULT_ASPECT))
    stamped = clip.time is not None and bool(np.isfinite(clip.time).all())
    time = clip.time if stamped else np.arange(frames) / np.nan_to_num(clip.fps[0], nan=_DEFAULT_FPS)
    return Playback(
        clip_id=str(clip.clip_id[0]),
        label=str(clip.label[0]),
        signer=str(clip.signer[0]),
        aspect=aspect,
        time=np.asarray(time, float).round(3).tolist(),
        timed=stamped or bool(np.isfinite(clip.fps[0])),
        recorded=_frames(clip.xy * np.array([aspect, 1])),
        canonical=_frames(points[:, MIRROR] * [-1, 1] if dominance == "left" else points),
        dominance=dominance,
        tracked_dominance=tracked,
        hands=hands,
        bones=BONES,
    )


def _frames(points: np.ndarray) -> Frames:
    known = np.isfinite(points).all(axis=2)
    return [
        [point if seen else None for point, seen in zip(frame, flags, strict=True)]
        for frame, flags in zip(points.astype(float).round(4).tolist(), known.tolist(), strict=True)
    ]
