"""Curves of a metric over steps: thinning, smoothing, and the mean across seeds. Pure functions on arrays."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import scipy

from signlab.models.stats.comparison import ALPHA

Spread = Literal["range", "deviation", "interval"]
MIN_POINTS = 10  # that a curve can be thinned to


class Trace(NamedTuple):
    """One metric's values over the steps of a run."""

    steps: np.ndarray  # never falling
    values: np.ndarray  # NaN and infinity included

    def at(self, places: np.ndarray | slice) -> "Trace":
        """The points at these indices."""
        return Trace(self.steps[places], self.values[places])


class Band(NamedTuple):
    """A group's curves as one. Where no curve has a finite value, `runs` is 0 and the rest NaN."""

    steps: np.ndarray
    mean: np.ndarray
    low: np.ndarray  # NaN with fewer than two curves
    high: np.ndarray
    runs: np.ndarray  # how many curves the mean is of


def between(trace: Trace, start: float | None, end: float | None) -> Trace:
    """The points from step `start` to step `end`, both included. None is no limit."""
    first = 0 if start is None else np.searchsorted(trace.steps, start)
    last = None if end is None else np.searchsorted(trace.steps, end, "right")
    return trace.at(slice(first, last))


def thinned(trace: Trace, points: int) -> Trace:
    """At most this many of the curve's own points: its ends, and of each equal stretch of steps the lowest, the
    highest and the first that is not finite. So no spike and no gap is lost."""
    steps, values = trace
    if len(steps) <= points:
        return trace
    finite = np.isfinite(values)
    if finite.all():
        starts, gaps = _stretches(steps, (points - 2) // 2), []
    else:
        starts = _stretches(steps, (points - 2) // 3)
        values, gaps = np.where(finite, values, np.nan), [_firsts(~finite, starts)]
    extremes = [_extremes(values, starts, pick) for pick in (np.fmin, np.fmax)]
    return trace.at(np.unique(np.concatenate([[0, len(steps) - 1], *extremes, *gaps])))


def smoothed(trace: Trace, weight: float) -> Trace:
    """The exponential moving average over the points, without its bias towards zero at the start, as in TensorBoard.

    `weight` is the share that the past keeps at each point. A value that is not finite stays, and is passed over.
    """
    if not weight:
        return trace
    values, finite = trace.values.copy(), np.isfinite(trace.values)
    average = scipy.signal.lfilter([1 - weight], [1, -weight], values[finite])
    values[finite] = average / -np.expm1(np.log(weight) * np.arange(1, len(average) + 1))
    return Trace(trace.steps, values)


def against(trace: Trace, other: Trace) -> Trace:
    """The curve over another metric, such as the epoch: each point at the value that the other last had by its step."""
    other = other.at(np.isfinite(other.values))
    latest = np.searchsorted(other.steps, trace.steps, "right") - 1
    placed = Trace(other.values[latest[latest >= 0]], trace.values[latest >= 0])
    return placed.at(np.argsort(placed.steps, kind="stable"))


def band(traces: Sequence[Trace], spread: Spread = "range") -> Band:
    """The mean at every step that any curve has. A curve is interpolated between its own points, never beyond them.

    The band is the lowest to the highest curve, the mean ± one standard deviation, or the mean's 95% interval.
    """
    traces = [_one_value_a_step(trace) for trace in traces]
    steps = traces[0].steps
    if not all(np.array_equal(trace.steps, steps) for trace in traces):
        steps = np.unique(np.concatenate([trace.steps for trace in traces]))
    runs, mean, squares = np.zeros((3, len(steps)))
    low, high = np.full((2, len(steps)), np.nan)
    with np.errstate(all="ignore"):  # a diverging run overflows, and a single one has no spread
        for trace in traces:  # one at a time, by Welford's method, so that memory does not grow with the group
            values = np.interp(steps, trace.steps, trace.values, left=np.nan, right=np.nan)
            values[~(present := np.isfinite(values))] = np.nan
            runs += present
            change = np.where(present, values - mean, 0)
            mean += change / np.maximum(runs, 1)
            squares += np.where(present, change * (values - mean), 0)
            low, high = np.fmin(low, values), np.fmax(high, values)
        if spread != "range":
            half = np.sqrt(squares / (runs - 1))
            if spread == "interval":
                quantiles = scipy.special.stdtrit(np.arange(len(traces) + 1) - 1, 1 - ALPHA / 2)
                half *= quantiles[runs.astype(int)] / np.sqrt(runs)
            low, high = mean - half, mean + half
    mean[runs < 1] = low[runs < 2] = high[runs < 2] = np.nan
    return Band(steps, mean, low, high, runs.astype(int))


def thinned_band(whole: Band, points: int) -> Band:
    """At most this many steps: those of the mean's and the band's extremes, and those where a curve ends or begins."""
    if len(whole.steps) <= points:
        return whole
    starts = _stretches(whole.steps, (points - 2) // 6)
    changes = _firsts(np.diff(whole.runs, append=whole.runs[-1]) != 0, starts)
    picks = ((whole.mean, np.fmin), (whole.mean, np.fmax), (whole.low, np.fmin), (whole.high, np.fmax))
    extremes = [_extremes(values, starts, pick) for values, pick in picks]
    kept = np.unique(np.concatenate([[0, len(whole.steps) - 1], changes, changes + 1, *extremes]))
    return Band(*(column[kept] for column in whole))


def _one_value_a_step(trace: Trace) -> Trace:
    starts = np.flatnonzero(np.diff(trace.steps, prepend=-np.inf))
    if len(starts) == len(trace.steps):
        return trace
    with np.errstate(all="ignore"):
        means = np.add.reduceat(trace.values, starts) / np.diff(starts, append=len(trace.steps))
    return Trace(trace.steps[starts], means)


def _stretches(steps: np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` equal stretches of steps starts, without the empty ones."""
    edges = np.linspace(steps[0], steps[-1], count, endpoint=False).astype(steps.dtype)
    starts = np.unique(np.searchsorted(steps, edges[1:]))
    return np.concatenate([[0], starts[(starts > 0) & (starts < len(steps))]])


def _extremes(values: np.ndarray, starts: np.ndarray, pick: np.ufunc) -> np.ndarray:
    best = np.repeat(pick.reduceat(values, starts), np.diff(starts, append=len(values)))
    return _firsts(values == best, starts)


def _firsts(marked: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The first marked place at or after each start."""
    places = np.flatnonzero(marked)
    following = np.searchsorted(places, starts)
    return places[following[following < len(places)]]
