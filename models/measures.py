"""What is known of each clip from its frames, measured once so that planning and reports never read frames."""

import hashlib
from dataclasses import dataclass, fields

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.corpus.hand_motion import hand_motion, leads
from signlab.models.corpus.normalise import normalised
from signlab.models.corpus.skeleton import HANDS


@dataclass(frozen=True, eq=False)
class Measures:
    motion: np.ndarray  # (clips, 2): left and right hand, by the paper's rule, in shoulder widths
    tracked_motion: np.ndarray  # (clips, 2): the same with gaps skipped
    tracked: np.ndarray  # (clips, 2): the share of frames that have the left, the right hand
    both_tracked: np.ndarray  # (clips,): the share of frames that have both
    nodes: np.ndarray  # (clips, 49) bool: the node is tracked in some frame
    fingerprint: np.ndarray  # (clips,) uint64: equal for equal landmarks; 0 for a clip with none

    @property
    def dominance(self) -> np.ndarray:
        """(clips,) "left", "right" or "neither", as recorded."""
        return leads(self.motion)

    @property
    def hand_missing(self) -> np.ndarray:
        """(clips,) bool: a hand is untracked in over half of the frames."""
        return self.tracked.min(axis=1) < 0.5


@dataclass(frozen=True, eq=False)
class NamedCorpus:
    """One version of a named corpus, with its measures."""

    name: str
    version: str
    corpus: Corpus
    measures: Measures


def measure(corpus: Corpus) -> Measures:
    parts = [_measure(chunk) for chunk in corpus.chunks()]
    return Measures(**{f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Measures)})


def _measure(corpus: Corpus) -> Measures:
    points, starts = normalised(corpus), corpus.offsets[:-1]
    seen = ~np.isnan(corpus.xy[..., 0])
    hands = np.stack([seen[:, hand].any(axis=1) for hand in HANDS.values()], axis=1)
    nodes = np.logical_or.reduceat(seen, starts)
    # Half precision, so that a copy saved at another precision is still recognised.
    rounded = np.where(seen[..., None], corpus.xy, 0).astype(np.float16)
    digests = b"".join(hashlib.sha256(clip.tobytes()).digest()[:8] for clip in np.split(rounded, starts[1:]))
    return Measures(
        motion=hand_motion(points, corpus.offsets),
        tracked_motion=hand_motion(points, corpus.offsets, skip_gaps=True),
        tracked=np.add.reduceat(hands, starts, dtype=int) / corpus.lengths[:, None],
        both_tracked=np.add.reduceat(hands.all(axis=1), starts, dtype=int) / corpus.lengths,
        nodes=nodes,
        fingerprint=np.frombuffer(digests, "<u8") * nodes.any(axis=1),
    )
