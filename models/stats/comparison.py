"""Is a difference between two arms real? Pure functions on tables of shape (donors, columns).

Cells are not independent: all of a donor's cells share its luck, and all donors meet the same columns. A column is an
episode, a signer or a target, and a `Sampling` says how they were drawn. See docs/statistics.md.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy  # its submodules load at first use, which most commands never reach

from signlab.models.stats.sampling import Sampling

Verdict = Literal["gain", "loss", "within noise", "too few donors", "no seed noise"]

ALPHA = 0.05
LATER_ALPHA = 0.01  # the false alarms that all looks after the first share
POWER = 0.8
MAX_DONORS = 50
_SMALLEST_P = 1e-30
_ROUNDING = 1e-12  # of the largest value: a smaller difference is rounding error


@dataclass(frozen=True)
class Variance:
    """The variance of an estimate, and the degrees of freedom with which that variance is known."""

    value: float = 0.0
    freedom: float = math.inf

    def __add__(self, other: "Variance") -> "Variance":
        """The variance of a sum of independent estimates, by Satterthwaite's approximation."""
        if not (total := self.value + other.value):
            return Variance()
        return Variance(total, 1 / sum((part.value / total) ** 2 / part.freedom for part in (self, other)))

    def margin(self, alpha: float) -> float:
        """The error, either way, that the estimate exceeds with probability `alpha`, by Student's distribution."""
        return -float(scipy.special.stdtrit(self.freedom, alpha / 2)) * math.sqrt(self.value)


@dataclass(frozen=True)
class Noise:
    """The two sources of error in a gain."""

    donors: Variance  # seen between the donors' means
    columns: Variance  # seen between the columns' gains
    overlap: float  # a donor's luck with single columns, which is part of both

    def margin(self, alpha: float) -> float:
        """Half the interval. Each source has its own quantile, so neither borrows the other's degrees of freedom."""
        rest = Variance(max(0.0, self.donors.value - self.overlap), self.donors.freedom)
        return max(self.donors.margin(alpha), math.hypot(self.columns.margin(alpha), rest.margin(alpha)))

    def p(self, gain: float) -> float:
        """The `alpha` at which the interval around this gain just reaches zero."""
        if self.margin(_SMALLEST_P) <= abs(gain):
            return _SMALLEST_P
        if self.margin(1) >= abs(gain):
            return 1.0
        return math.exp(scipy.optimize.brentq(lambda x: self.margin(math.exp(x)) - abs(gain), math.log(_SMALLEST_P), 0))


@dataclass(frozen=True)
class Comparison:
    """A gain and its verdict. The rest is None where the donors' noise cannot be measured."""

    gain: float
    verdict: Verdict
    low: float | None = None
    high: float | None = None
    noise_floor: float | None = None  # seeds alone exceed it, either way, one time in twenty
    p: float | None = None  # corrected like the interval, so it is under 0.05 exactly when that leaves out zero


def alpha_at(look: int) -> float:
    """The false alarms allowed at this look, counting from 1: 5%, 0.5%, 0.17%… Any number of them sum to under 6%."""
    return ALPHA if look == 1 else LATER_ALPHA / (look * (look - 1))


def compare(
    arm: np.ndarray,
    baseline: np.ndarray,
    sampling: Sampling | None = None,
    *,
    paired: bool = False,
    tests: int = 1,
    look: int = 1,
    deterministic: bool = False,
) -> Comparison:
    """The gain of `arm` in any unit, with its interval. Without a `sampling`, this is Welch's or the paired t-test.

    Both tables have the same columns. If `paired`, they have the same donors too, row for row. The interval and p hold
    for all of several `tests` at once (Bonferroni), and for a comparison that has been extended `look - 1` times.
    Seeds that show no noise give no verdict, unless the arms may be `deterministic`: then the columns' noise will do.
    """
    sampling = sampling or Sampling.fixed(arm.shape[1])
    gain = float((arm.mean(axis=0) - baseline.mean(axis=0)) @ sampling.weight)
    if min(len(arm), len(baseline)) < 2:
        return Comparison(gain, "too few donors")
    noise, alpha = _noise(arm, baseline, sampling, paired), alpha_at(look) / tests
    seen = noise.donors + noise.columns if deterministic else noise.donors
    if math.sqrt(seen.value) <= _ROUNDING * max(np.abs(arm).max(), np.abs(baseline).max()):
        return Comparison(gain, "no seed noise")
    half, p = noise.margin(alpha), min(1.0, noise.p(gain) * ALPHA / alpha)
    verdict: Verdict = "gain" if gain > half else "loss" if gain < -half else "within noise"
    return Comparison(gain, verdict, gain - half, gain + half, noise.donors.margin(ALPHA), p)


def donors_needed(
    arm: np.ndarray, baseline: np.ndarray, sampling: Sampling, gain: float, *, paired: bool = False, look: int = 1
) -> int | None:
    """How many donors an arm would find a true `gain` four times in five, if the noise is as seen so far.

    More donors than there are now would be the next look, with its wider interval. None if no number up to MAX_DONORS
    would do. Each arm needs two donors already.
    """
    for donors in range(2, MAX_DONORS + 1):
        noise = _noise(arm, baseline, sampling, paired, donors)
        alpha = alpha_at(look + 1 if donors > min(len(arm), len(baseline)) else look)
        if noise.margin(alpha) + noise.margin(2 * (1 - POWER)) <= abs(gain):
            return donors
    return None


def in_deviations(arm: np.ndarray, baseline: np.ndarray) -> float | None:
    """The difference of two samples' means in pooled standard deviations. None without any spread."""
    squares = float(arm.var() * len(arm) + baseline.var() * len(baseline))
    if squares < 1e-12:
        return None
    return float(arm.mean() - baseline.mean()) / math.sqrt(squares / (len(arm) + len(baseline) - 2))


def _noise(arm: np.ndarray, baseline: np.ndarray, sampling: Sampling, paired: bool, donors: int | None = None) -> Noise:
    """As it is, or as it would be with this many donors an arm."""
    gains = arm.mean(axis=0) - baseline.mean(axis=0)
    columns = _over_strata([Variance(part.variance(gains), part.freedom) for part in sampling.contrasts])
    between, seen, overlap = Variance(), 0.0, 0.0
    for table in [arm - baseline] if paired else [arm, baseline]:  # the rows of each are independent
        count = donors or len(table)
        between += Variance(float((table @ sampling.weight).var(ddof=1)) / count, count - 1)
        luck = sum(part.variance(table - table.mean(axis=0)) for part in sampling.contrasts) / (len(table) - 1)
        seen, overlap = seen + luck / len(table), overlap + luck / count
    return Noise(between, Variance(max(0.0, columns.value - seen + overlap), columns.freedom), overlap)


def _over_strata(parts: list[Variance]) -> Variance:
    """The sum, with Satterthwaite's degrees of freedom drawn towards a typical part's, the more if those are few.

    Satterthwaite's alone are too many when one stratum has most of the noise, and by chance does not show it.
    """
    if not (total := sum(parts, Variance())).value:
        return total
    typical = total.value / sum(part.value / part.freedom for part in parts)
    return Variance(total.value, typical * (total.freedom / typical) ** (1 - 1 / typical))
