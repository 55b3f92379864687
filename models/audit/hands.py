"""Which hands the tracker missed and which hand leads, for any group of clips."""

from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.corpus.hand_motion import leads
from signlab.models.measures import Measures

_MIRRORED_SHARE = 0.6  # about one signer in ten is left-handed, and a one-handed sign shows it in most clips
_MIRRORED_CLIPS = 10


@dataclass(frozen=True)
class Hands:
    """Shares of a group's clips, from 0 to 1. A hand is missing if it is untracked in over half of the frames."""

    name: str
    clips: int
    hand_missing: float  # either hand
    left_missing: float
    right_missing: float
    missed_at_first: float  # `hand_missing`, had the tracker not looked again
    left_dominant: float  # by the paper's rule, for which a hand that vanishes has moved
    right_dominant: float
    left_dominant_tracked: float  # with gaps skipped
    right_dominant_tracked: float


@dataclass(frozen=True)
class MirrorCheck:
    """Whether a corpus looks as if it was filmed in a mirror, and why."""

    looks_mirrored: bool
    left_share: float | None  # of the clips that a hand leads, with gaps skipped; each signer counts once
    evidence: str


def clip_flags(corpus: Corpus, measures: Measures) -> dict[str, np.ndarray]:
    """For each share of `Hands`, the (clips,) mask of the clips that it counts."""
    recovered = np.zeros((len(corpus), 2))
    if corpus.recovered is not None:
        recovered = np.add.reduceat(corpus.recovered, corpus.offsets[:-1], dtype=int)
    first_look = np.round(measures.tracked * corpus.lengths[:, None]) - recovered  # frames
    dominance, tracked = measures.dominance, leads(measures.tracked_motion)
    return {
        "hand_missing": measures.hand_missing,
        "left_missing": measures.tracked[:, 0] < 0.5,
        "right_missing": measures.tracked[:, 1] < 0.5,
        "missed_at_first": (2 * first_look < corpus.lengths[:, None]).any(axis=1),
        "left_dominant": dominance == "left",
        "right_dominant": dominance == "right",
        "left_dominant_tracked": tracked == "left",
        "right_dominant_tracked": tracked == "right",
    }


def hands_by(group: np.ndarray, flags: dict[str, np.ndarray]) -> list[Hands]:
    """The shares of `clip_flags` for each value of the (clips,) array `group`."""
    names, index, counts = np.unique(group, return_inverse=True, return_counts=True)
    shares = {share: (np.bincount(index, mask) / counts).tolist() for share, mask in flags.items()}
    return [
        Hands(str(name), int(counts[row]), **{share: values[row] for share, values in shares.items()})
        for row, name in enumerate(names)
    ]


def laterality(motion: np.ndarray) -> np.ndarray:
    """(clips,) (L − R) / (L + R): 1 if only the left hand moves, −1 if only the right, NaN if neither."""
    left, right = motion.T
    return np.divide(left - right, left + right, out=np.full(len(left), np.nan), where=left + right > 0)


def mirroring(measures: Measures, signer: np.ndarray) -> MirrorCheck:
    """Most signers are right-handed, so a corpus that the left hand leads was probably filmed in a mirror."""
    side = leads(measures.tracked_motion)
    decided = side != "neither"
    if decided.sum() < _MIRRORED_CLIPS:
        return MirrorCheck(False, None, f"A hand leads in only {decided.sum()} clips, too few to tell.")
    _, index, counts = np.unique(signer[decided], return_inverse=True, return_counts=True)
    share = float((np.bincount(index, side[decided] == "left") / counts).mean())
    evidence = f"Where one hand leads, it is the left in {share:.0%} of clips"
    evidence += f", averaged over {len(counts)} signers." if len(counts) > 1 else "."
    if share > _MIRRORED_SHARE and len(counts) < 3:
        evidence += " A left-handed signer would look the same, so check for print that reads backwards in a video."
    return MirrorCheck(share > _MIRRORED_SHARE, share, evidence)
