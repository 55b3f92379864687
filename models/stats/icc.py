"""Intraclass correlations for two crossed random effects, on unbalanced data, with intervals.

The model is value = mean + signer + word + rest. Each ICC is one effect's share of the total variance.

Repeats of a word by a signer are not independent, so the effects are fitted on their means, and the variance
within repeats is added back to the rest. Each effect's variance solves Wald's pivot, which is exactly chi-squared
however unbalanced the table is. On a full table that gives the ANOVA estimate, Shrout and Fleiss's ICC(2,1).
Drawing the pivots gives generalised confidence intervals (Weerahandi, 1993).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy  # its submodules load at first use, which most commands never reach

_RATIOS = np.concatenate([[0], np.logspace(-4, 7, 111)])  # of an effect's variance to the rest's
_MAX_LEVELS = 500  # of the factor that has fewer; the cost is cubic in it


@dataclass(frozen=True)
class Share:
    """A share from 0 to 1, with its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Icc:
    """The shares of a measure's variance that go with the signer, with the word, and with neither."""

    signer: Share
    word: Share
    rest: Share
    clips: int


def crossed_icc(
    values: np.ndarray, signer: np.ndarray, word: np.ndarray, coverage: float = 0.95, draws: int = 20_000, seed: int = 0
) -> Icc | None:
    """All three arrays are (clips,). None if nothing varies, or too few words are shared to tell the effects apart."""
    random = np.random.default_rng(seed)
    kept = np.isfinite(values)
    if min(len(levels := np.unique(signer[kept])), len(np.unique(word[kept]))) > _MAX_LEVELS:
        kept &= np.isin(signer, random.choice(levels, _MAX_LEVELS, replace=False))
    if not kept.any() or np.ptp(values := values[kept].astype(float)) == 0:
        return None
    signer, word = (np.unique(factor[kept], return_inverse=True)[1] for factor in (signer, word))
    _, first, cell, repeats = np.unique(
        signer * (word.max() + 1) + word, return_index=True, return_inverse=True, return_counts=True
    )
    values = (values - values.mean()) / values.std()
    table = _Table(np.bincount(cell, values) / repeats, signer[first], word[first])
    if min(*table.effect_df, table.rest_df) < 1:
        return None

    def with_draws(df: int) -> np.ndarray:
        """The pivot's mean, which gives the estimate, and then its draws."""
        return np.concatenate([[df], random.chisquare(df, draws)])

    squares = max(table.squares((np.inf, np.inf)), 1e-6)
    rest = squares / with_draws(table.rest_df)
    effects = [
        rest * _ratios(partial(table.squares_with, factor), squares + rest * with_draws(df))
        for factor, df in enumerate(table.effect_df)
    ]
    if within_df := len(values) - len(repeats):
        within = ((values - table.values[cell]) ** 2).sum() / with_draws(within_df)
        rest = rest + within * (1 - (1 / repeats).mean())  # the means already hold the other part
    variances = np.stack([*effects, rest])
    shares = variances / variances.sum(axis=0)
    lows, highs = np.quantile(shares[:, 1:], [(1 - coverage) / 2, (1 + coverage) / 2], axis=1)
    by_signer, by_word, left = (
        Share(float(value), float(min(low, value)), float(max(high, value)))
        for value, low, high in zip(shares[:, 0], lows, highs, strict=True)
    )
    return Icc(by_signer, by_word, left, len(values))


class _Table:
    """One value for each pair of levels that occurs."""

    def __init__(self, values: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
        self.values, self._levels = values, (first, second)
        self._counts = [np.bincount(levels) for levels in self._levels]
        self._sums = [np.bincount(levels, values) for levels in self._levels]
        self._few = int(len(self._counts[1]) < len(self._counts[0]))
        self._pairs = scipy.sparse.csr_array(
            (np.ones(len(values)), (self._levels[self._few], self._levels[1 - self._few]))
        )
        islands = scipy.sparse.csgraph.connected_components(
            scipy.sparse.block_array([[None, self._pairs], [self._pairs.T, None]])
        )[0]
        self.effect_df = [len(counts) - islands for counts in self._counts]
        self.rest_df = len(values) - sum(self.effect_df) - islands

    def squares_with(self, factor: int, ratio: float) -> float:
        return self.squares((np.inf, ratio) if factor else (ratio, np.inf))

    def squares(self, ratios: tuple[float, float]) -> float:
        """The least sum of squared residuals plus squared effects over their ratio. Infinity frees a factor."""
        few, many = self._few, 1 - self._few
        # A free factor's tiny penalty only settles the constant that the two factors share.
        penalties = [1 / np.clip(ratio, 1e-12, 1e10) for ratio in ratios]
        weights = 1 / (self._counts[many] + penalties[many])
        weighted = self._pairs * weights
        matrix = np.diag(self._counts[few] + penalties[few]) - (weighted @ self._pairs.T).toarray()
        small = scipy.linalg.lu_solve(scipy.linalg.lu_factor(matrix), self._sums[few] - weighted @ self._sums[many])
        large = weights * (self._sums[many] - self._pairs.T @ small)
        residuals = self.values - small[self._levels[few]] - large[self._levels[many]]
        return float(residuals @ residuals + penalties[few] * small @ small + penalties[many] * large @ large)


def _ratios(squares: Callable[[float], float], targets: np.ndarray) -> np.ndarray:
    """The ratios at which `squares`, which falls as they rise, meets each target. The first is solved exactly."""
    curve = np.minimum.accumulate([squares(ratio) for ratio in _RATIOS])
    ratios = np.interp(-targets, -curve, _RATIOS)
    if 0 < (above := int(np.searchsorted(-curve, -targets[0]))) < len(curve):
        ratios[0] = scipy.optimize.brentq(lambda ratio: squares(ratio) - targets[0], *_RATIOS[above - 1 : above + 1])
    return ratios
