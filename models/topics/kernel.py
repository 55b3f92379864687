"""Kernel ridge classification, whose cross-validation comes exactly from a single fit."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from signlab.models.errors import InputError
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.topics.detector import Arrays
from signlab.models.topics.floors import scored
from signlab.models.topics.folds import Fold

KERNEL_GAMMAS = (1.0, 2.0)  # kernel = exp(gamma * (cosine - 1)); reports and stored detectors say `sharpness`
WORD_WEIGHTS = (0.15, 0.4)
RIDGES = (0.03, 0.1, 0.3)
MOST_VIDEOS = 12_000  # the kernel and its inverse then take about 6 GB


def cross_validated(kernel: np.ndarray, targets: np.ndarray, ridge: float, folds: Sequence[Fold]) -> np.ndarray:
    """(rows, topics): each row's output from the fit without its fold and without its video's other recordings.

    With G the inverse of the ridged kernel, the residuals of rows H in a fit without them are G[H, H]⁻¹ (G targets)[H].
    A video's other recordings then leave that fit by the same rule, on the Schur complement.
    """
    inverse = np.linalg.inv(kernel + ridge * np.eye(len(kernel)))
    weights, outputs = inverse @ targets, targets.copy()
    for fold in folds:
        held = fold.held_out
        block = np.linalg.inv(inverse[np.ix_(held, held)])
        residuals = block @ weights[held]
        for scored_rows, others in fold.videos:
            coupling = inverse[np.ix_(held, others)]
            pull = block @ coupling
            schur = inverse[np.ix_(others, others)] - coupling.T @ pull
            theirs = np.linalg.solve(schur, weights[others] - coupling.T @ residuals)
            places = np.searchsorted(held, scored_rows)
            outputs[scored_rows] -= residuals[places] - pull[places] @ theirs
    return outputs


def _temperature(outputs: np.ndarray, labels: np.ndarray) -> float:
    """The factor that makes held-out outputs the likeliest probabilities."""
    rows = np.arange(len(labels))
    fit = minimize_scalar(lambda t: -log_softmax(t * outputs, axis=1)[rows, labels].mean(), bounds=(0.1, 20))
    return float(fit.x)


def _joined(views: Sequence[np.ndarray], centre: np.ndarray) -> np.ndarray:
    """Rows whose dot product is the mean over the views of their cosine about the centre."""
    parts = np.split(np.hstack(views) - centre, np.cumsum([view.shape[1] for view in views])[:-1], axis=1)
    units = [part / np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-9) for part in parts]
    return (np.hstack(units) / np.sqrt(len(views))).astype(np.float32)


def _kernel(cosines: np.ndarray, shared_words: np.ndarray, gamma: float, word_weight: float) -> np.ndarray:
    return np.exp(gamma * (cosines.astype(float) - 1)) + word_weight * shared_words + 1  # the 1 is an intercept


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """A video is given by dense views, each (videos, width), and by a sparse row of words, which may be empty."""

    centre: np.ndarray
    support: np.ndarray  # (videos, all views' widths)
    support_words: sparse.csr_array  # (videos, words)
    weights: np.ndarray  # (videos, topics)
    gamma: float
    word_weight: float

    @classmethod
    def search(
        cls,
        views: Sequence[np.ndarray],
        words: sparse.csr_array,
        labels: np.ndarray,
        topics: int,
        folds: Sequence[Fold],
    ) -> tuple[Self, list[Trial]]:
        """The classifier at the constants that do best across the folds, fitted on all rows, and every trial."""
        if len(labels) > MOST_VIDEOS:
            raise InputError(f"`best` compares all pairs of videos, and takes {MOST_VIDEOS:,}, not {len(labels):,}.")
        centre = np.hstack(views).mean(axis=0)
        support, targets = _joined(views, centre), np.eye(topics)[labels]
        cosines, shared = support @ support.T, (words @ words.T).toarray()
        trials, temperatures = [], []
        for gamma, word_weight in itertools.product(KERNEL_GAMMAS, WORD_WEIGHTS if words.nnz else [0.0]):
            kernel = _kernel(cosines, shared, gamma, word_weight)
            for ridge in RIDGES:
                output = cross_validated(kernel, targets, ridge, folds)
                temperatures.append(_temperature(output, labels))
                settings = {"sharpness": gamma, "word_weight": word_weight, "ridge": ridge}
                trials.append(scored(settings, softmax(temperatures[-1] * output, axis=1), labels))

        chosen = winner(trials)
        gamma, word_weight, ridge = trials[chosen].settings.values()
        kernel = _kernel(cosines, shared, gamma, word_weight) + ridge * np.eye(len(labels))
        weights = temperatures[chosen] * np.linalg.solve(kernel, targets)
        return cls(centre, support, words, weights, gamma, word_weight), trials

    def scores(self, views: Sequence[np.ndarray], words: sparse.csr_array) -> np.ndarray:
        """(videos, topics) probabilities."""
        cosines, shared = _joined(views, self.centre) @ self.support.T, (self.support_words @ words.T).toarray().T
        return softmax(_kernel(cosines, shared, self.gamma, self.word_weight) @ self.weights, axis=1)

    def size(self) -> int:
        """The numbers that it holds. A prediction multiplies and adds each once."""
        return self.support.size + self.support_words.nnz + self.weights.size

    def to_arrays(self) -> Arrays:
        """All that `from_arrays` needs."""
        words = self.support_words
        return {
            "centre": self.centre,
            "support": self.support,
            "weights": self.weights,
            "sharpness": np.array(self.gamma),
            "word_weight": np.array(self.word_weight),
            "data": words.data,
            "indices": words.indices,
            "indptr": words.indptr,
            "shape": np.array(words.shape),
        }

    @classmethod
    def from_arrays(cls, a: Arrays) -> Self:
        """The classifier that `to_arrays` saved."""
        words = sparse.csr_array((a["data"], a["indices"], a["indptr"]), shape=tuple(a["shape"]))
        return cls(a["centre"], a["support"], words, a["weights"], float(a["sharpness"]), float(a["word_weight"]))
