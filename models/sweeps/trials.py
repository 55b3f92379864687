"""The trials of a sweep: which one wins, and which settings mattered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

EARLY_SHARE = 0.25  # of its epochs, for which a trial is trained before a pruner judges it
_BINS = 3  # of a setting that seldom has the same value twice


@dataclass(frozen=True)
class Trial:
    """One point of a search, and how it did on the validation data."""

    settings: dict[str, Any]
    validation_accuracy: float | None  # percent; None if it was pruned or could not be trained
    validation_loss: float | None = None
    epochs: int | None = None
    early_accuracy: float | None = None  # after the short training of a sweep with a pruner
    pruned: bool = False


def winner(trials: Sequence[Trial]) -> int:
    """The index of the most accurate on validation, then of the lowest loss, then of the first."""
    scored = {i: trial for i, trial in enumerate(trials) if trial.validation_accuracy is not None}
    return max(scored, key=lambda i: (scored[i].validation_accuracy, -(scored[i].validation_loss or 0)), default=0)


def comparable_scores(trials: Sequence[Trial]) -> list[float | None]:
    """Each trial's accuracy after equal training: the early one, where some trials got no further."""
    early = any(trial.pruned for trial in trials)
    return [trial.early_accuracy if early else trial.validation_accuracy for trial in trials]


def importance(trials: Sequence[Trial]) -> dict[str, float]:
    """For each setting that varied, the share of the scores' variance that it explains alone, the largest first.

    This is epsilon squared of a one-way analysis of variance, so a setting with no effect is expected to get 0
    however many values it has. Where each trial has another value, nothing can be said, and it is left out.
    """
    scored = [(t.settings, s) for t, s in zip(trials, comparable_scores(trials), strict=True) if s is not None]
    scores, shares = np.array([score for _, score in scored]), {}
    for name in scored[0][0] if len(scored) > 2 and np.ptp(scores) else ():
        group = _groups([settings.get(name) for settings, _ in scored])
        if 1 < (count := group.max() + 1) < len(scores):
            residuals = scores - (np.bincount(group, scores) / np.bincount(group))[group]
            shares[name] = max(0.0, float(1 - residuals @ residuals / (len(scores) - count) / scores.var(ddof=1)))
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _groups(values: list[Any]) -> np.ndarray:
    """Each value's group, numbered from 0: the value itself or, for numbers that mostly differ, its third."""
    group = np.unique([repr(value) for value in values], return_inverse=True)[1]
    if group.max() + 1 > max(_BINS, len(values) / 2) and all(isinstance(value, int | float) for value in values):
        thirds = np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values)
        return np.unique(thirds, return_inverse=True)[1]
    return group
