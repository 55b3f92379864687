"""Is a difference between two arms real? Pure functions on accuracies of shape (donors, episodes).

Cells are not independent: all of a donor's cells share its luck, and all donors meet the same episodes. Episodes of
one target and evaluation seed share their test clips too, and form a cluster. See docs/statistics.md.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy  # its submodules load at first use, which most commands never reach

Verdict = Literal["gain", "loss", "within noise", "too few donors"]

ALPHA = 0.05
POWER = 0.8
MAX_DONORS = 50


@dataclass(frozen=True)
class Variance:
    """The variance of an estimate, and the degrees of freedom with which that variance is known."""

    value: float
    freedom: float

    def __add__(self, other: "Variance") -> "Variance":
        """By Satterthwaite's approximation."""
        total = self.value + other.value
        spread = sum(part.value**2 / part.freedom for part in (self, other) if part.value > 0)
        return Variance(total, total**2 / spread if spread else math.inf)

    def quantile(self, level: float) -> float:
        return float(scipy.special.stdtrit(self.freedom, level)) * math.sqrt(self.value)

    def p(self, estimate: float) -> float:
        """Two-sided."""
        if self.value == 0:
            return float(estimate == 0)
        return 2 * float(scipy.special.stdtr(self.freedom, -abs(estimate) / math.sqrt(self.value)))


@dataclass(frozen=True)
class Comparison:
    gain: float
    verdict: Verdict
    low: float | None = None
    high: float | None = None
    noise_floor: float | None = None  # seeds alone exceed it, either way, one time in twenty
    p: float | None = None


def compare(arm: np.ndarray, baseline: np.ndarray, clusters: np.ndarray, tests: int = 1) -> Comparison:
    """The gain of `arm`, with a 95% interval. Columns are paired; the numbers of rows may differ.

    `clusters` labels each column. With several `tests`, the interval and p hold for all at once (Bonferroni).
    """
    gain = round(float(arm.mean() - baseline.mean()), 10)  # so that rounding error is never called an effect
    if min(len(arm), len(baseline)) < 2:
        return Comparison(gain, "too few donors")
    seeds = _over_donors(arm, len(arm)) + _over_donors(baseline, len(baseline))
    total = seeds + (episodes := _over_episodes(arm, baseline, clusters))
    if tests > 1 and episodes.value:  # a correction reads the far tail, where Satterthwaite flatters a few clusters
        total = Variance(total.value, min(total.freedom, episodes.freedom))
    # More variance can bring more degrees of freedom, and must not buy a narrower interval with them.
    half = max(variance.quantile(1 - ALPHA / 2 / tests) for variance in (seeds, total))
    p = min(1.0, tests * max(seeds.p(gain), total.p(gain)))
    low, high = max(gain - half, -100), min(gain + half, 100)  # no two percentages differ by more
    verdict: Verdict = "gain" if low > 0 else "loss" if high < 0 else "within noise"
    return Comparison(gain, verdict, low, high, seeds.quantile(1 - ALPHA / 2), p)


def donors_needed(arm: np.ndarray, baseline: np.ndarray, clusters: np.ndarray, gain: float) -> int | None:
    """How many donors an arm would find a true `gain` four times in five, if the noise is as seen so far.

    None if no number up to MAX_DONORS would. Each arm needs two donors already.
    """
    episodes = _over_episodes(arm, baseline, clusters)
    for donors in range(2, MAX_DONORS + 1):
        total = _over_donors(arm, donors) + _over_donors(baseline, donors) + episodes
        if total.quantile(1 - ALPHA / 2) + total.quantile(POWER) <= abs(gain):
            return donors
    return None


def in_deviations(arm: np.ndarray, baseline: np.ndarray) -> float | None:
    """The difference of two samples' means in pooled standard deviations. None without any spread."""
    squares = float(arm.var() * len(arm) + baseline.var() * len(baseline))
    if squares < 1e-12:
        return None
    return float(arm.mean() - baseline.mean()) / math.sqrt(squares / (len(arm) + len(baseline) - 2))


def _over_donors(cells: np.ndarray, donors: int) -> Variance:
    """Of the mean of this many donors."""
    return Variance(round(float(cells.mean(axis=1).var(ddof=1)), 18) / donors, donors - 1)


def _over_episodes(arm: np.ndarray, baseline: np.ndarray, clusters: np.ndarray) -> Variance:
    """What the draw of episodes adds to the variance of the gain. One cluster cannot show it."""
    members = (clusters[:, None] == np.unique(clusters)).astype(float)  # (episodes, clusters)
    episodes, count = members.shape
    if count < 2:
        return Variance(0, math.inf)

    def of_means(rows: np.ndarray) -> float:
        sums = (rows - rows.mean(axis=-1, keepdims=True)) @ members
        return float((sums**2).sum()) * count / (count - 1) / episodes**2

    paired = of_means(arm.mean(axis=0) - baseline.mean(axis=0))
    # A donor's luck with single episodes is in both the paired differences and the donors' variance: count it once.
    luck = sum(of_means(cells - cells.mean(axis=0)) / (len(cells) * (len(cells) - 1)) for cells in (arm, baseline))
    return Variance(max(0.0, round(paired - luck, 18)), count - 1)
