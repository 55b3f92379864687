"""Features from a donor: its embedding of a window that slides along the video."""

import numpy as np

from signlab.models.clips import Clips
from signlab.models.corpus import Corpus
from signlab.models.donor import Donor
from signlab.models.errors import InputError
from signlab.models.topics.geometry import standardised
from signlab.models.topics.poses import Poses

ASSUMED_FPS = 25.0
_WINDOWS_AT_ONCE = 256


def windows(frames: int, fps: float, window: float, stride: float) -> list[slice]:
    """Evenly spaced from the first frame to the last, at most `stride` seconds apart and `window` seconds long."""
    fps = fps if np.isfinite(fps) else ASSUMED_FPS
    size = min(frames, max(1, round(window * fps)))
    count = 1 + int(np.ceil((frames - size) / max(1, stride * fps)))
    return [slice(start, start + size) for start in np.linspace(0, frames - size, count).round().astype(int).tolist()]


def donor_features(donor: Donor, poses: Poses, window: float, stride: float) -> np.ndarray:
    """(windows, embedding size). Each window is placed, masked and mirrored as the donor's own clips were."""
    if donor.view.channels == 3 and poses.z is None:
        raise InputError("The donor was trained with depth, and these poses have none. Use a donor with 2 channels.")
    if np.isnan(poses.xy).all():
        raise InputError("No signer was found in any frame.")
    spans = windows(len(poses.xy), poses.fps, window, stride)
    embeddings = []
    for start in range(0, len(spans), _WINDOWS_AT_ONCE):
        corpus = Corpus.from_clips([poses.as_clip(span) for span in spans[start : start + _WINDOWS_AT_ONCE]])
        embeddings.append(donor.embed(Clips.prepare(corpus, donor.view, donor.arm)))
    return standardised(np.concatenate(embeddings)[..., None])
