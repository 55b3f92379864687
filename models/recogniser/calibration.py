"""From cosines to chances, and the cosine below which the answer is "none of these"."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from signlab.models.recogniser.trials import Trials

MOST_REFUSED = 0.1  # of the clips of known words
_UNCALIBRATED_SCALE = 32.0  # with the starter and one example a word, 16 is far too unsure and 64 too sure
_ENOUGH_KNOWN = 20  # trials, to set the cut for words that are mostly untested
# Without such trials the cut is a quantile of the unknown signs' cosines. Among thousands of words a sign's own entry
# is hardly nearer than the nearest wrong one, so the quantile falls with their number.
_UNKNOWN_SHARES, _WORDS_AT_SHARES = (0.4, 0.02), (50, 1000)


@dataclass(frozen=True)
class Calibration:
    """The scale that turns cosines into probabilities, and the cosine below which the answer is "none of these"."""

    scale: float
    threshold: float

    @classmethod
    def fitted_to(cls, trials: Trials) -> Self:
        """With no trial of a known word the scale is a guess, and with too few the cut rests on unknown signs alone."""
        known, words = trials.cosines.shape
        scale = _scale(trials.cosines, trials.truth) if known else _UNCALIBRATED_SCALE
        if known >= min(_ENOUGH_KNOWN, words):
            return cls(scale, _threshold(trials.cosines.max(axis=1), trials.unknown))
        share = np.exp(np.interp(np.log(words), np.log(_WORDS_AT_SHARES), np.log(_UNKNOWN_SHARES)))
        return cls(scale, float(np.quantile(trials.unknown, share)) if len(trials.unknown) else -1.0)

    def scores(self, cosines: np.ndarray) -> np.ndarray:
        """(clips, words): the probability of each word, from cosines of that shape."""
        return softmax(self.scale * cosines, axis=1)


def _scale(cosines: np.ndarray, truth: np.ndarray) -> float:
    """Temperature scaling. As in Platt's method, n right answers in n earn a chance of (n + 1) / (n + 2), not 1."""
    rivals = np.isfinite(cosines)
    rivals[np.arange(len(truth)), truth] = False
    doubt = 1 / (len(truth) + 2)
    targets = doubt * rivals / rivals.sum(axis=1, keepdims=True)
    targets[np.arange(len(truth)), truth] = 1 - doubt

    def loss(log_scale: float) -> float:
        return -float(log_softmax(np.exp(log_scale) * cosines, axis=1)[targets > 0] @ targets[targets > 0])

    # An undertrained graph network's cosines can all lie within 0.0001 of each other.
    return float(np.exp(minimize_scalar(loss, bounds=(0, np.log(1e5)), method="bounded").x))


def _threshold(known: np.ndarray, unknown: np.ndarray) -> float:
    """The cut that best parts the known from the unknown, among those that refuse at most MOST_REFUSED."""
    seen = np.unique(np.concatenate([known, unknown]))
    cuts = np.concatenate([seen[:1] - 1e-6, (seen[1:] + seen[:-1]) / 2])
    refused = np.searchsorted(np.sort(known), cuts) / len(known)
    caught = np.searchsorted(np.sort(unknown), cuts) / max(len(unknown), 1)
    return float(cuts[np.where(refused <= MOST_REFUSED, refused - caught, np.inf).argmin()])


def calibration_error(chances: np.ndarray, hits: np.ndarray) -> float:
    """The gap between the best word's score and how often it is right, averaged over ten bands of scores."""
    bands = np.minimum(10 * chances, 9).astype(int)
    return float(np.abs(np.bincount(bands, weights=chances - hits)).sum() / len(hits))
