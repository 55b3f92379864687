"""Thinning, smoothing and bands."""

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from signlab.models.stats.curves import MIN_POINTS, Trace, against, band, smoothed, thinned, thinned_band


def trace(values, steps=None):
    return Trace(np.arange(len(values)) if steps is None else np.array(steps), np.array(values, float))


@given(st.integers(0, 999), st.integers(1, 3000), st.integers(MIN_POINTS, 200), st.sampled_from([0, 0.001, 0.5, 1]))
def test_a_thinned_curve_is_few_of_its_own_points_with_its_ends_extremes_and_first_gap(seed, size, points, broken):
    random = np.random.default_rng(seed)
    values = np.where(random.random(size) < broken, random.choice([np.nan, np.inf], size), random.normal(size=size))
    whole = trace(values, np.cumsum(random.geometric(0.2, size) ** 3))
    thin, finite = thinned(whole, points), np.isfinite(values)
    assert len(thin.steps) <= points
    assert (np.diff(thin.steps) > 0).all()
    np.testing.assert_array_equal(thin.values, values[np.searchsorted(whole.steps, thin.steps)])
    assert {whole.steps[0], whole.steps[-1], *whole.steps[~finite][:1]} <= set(thin.steps)
    assert {*np.sort(values[finite])[:1], *np.sort(values[finite])[-1:]} <= set(thin.values)


def test_every_spike_and_every_gap_of_a_long_curve_is_kept():
    values = np.random.default_rng(0).normal(size=100_000)
    up, down, gaps = np.arange(123, 100_000, 2000), np.arange(124, 100_000, 2000), np.arange(125, 100_000, 2000)
    values[up], values[down], values[gaps] = 20, -20, np.nan
    assert {*up, *down, *gaps} <= set(thinned(trace(values), 400).steps)


def test_smoothing_is_the_weighted_mean_of_the_past_and_passes_over_gaps():
    result = smoothed(trace([4, np.nan, 2, np.inf, 1]), 0.5).values
    np.testing.assert_allclose(result, [4, np.nan, (2 + 2) / 1.5, np.inf, (1 + 1 + 1) / 1.75])


def test_a_curve_goes_over_the_epoch_that_was_last_logged():
    drawn = against(trace([9, 8, 7, 6], [0, 10, 15, 20]), trace([1, 2], [10, 20]))
    assert (drawn.steps.tolist(), drawn.values.tolist()) == ([1, 1, 2], [8, 7, 6])


@pytest.mark.parametrize("spread", ["range", "deviation", "interval"])
def test_a_band_is_the_spread_of_the_seeds(spread):
    values = 1e9 + np.random.default_rng(0).normal(size=(4, 30))
    mean, deviation = values.mean(axis=0), values.std(axis=0, ddof=1)
    expected = {
        "range": (values.min(axis=0), values.max(axis=0)),
        "deviation": (mean - deviation, mean + deviation),
        "interval": scipy.stats.t.interval(0.95, 3, mean, deviation / 2),
    }
    made = band([trace(row) for row in values], spread)
    np.testing.assert_allclose([made.mean, made.low, made.high], [mean, *expected[spread]], rtol=0, atol=1e-5)


def test_a_band_counts_only_the_runs_that_have_a_value_at_a_step():
    made = band([trace([0, 4], [0, 4]), trace([2, 2, np.nan]), trace([np.nan], [5])])
    assert (made.steps.tolist(), made.runs.tolist()) == ([0, 1, 2, 4, 5], [2, 2, 1, 1, 0])
    np.testing.assert_array_equal(made.mean, [1, 1.5, 2, 4, np.nan])
    np.testing.assert_array_equal(made.high, [2, 2, np.nan, np.nan, np.nan])


def test_a_thinned_band_keeps_one_seeds_spike_and_the_step_where_one_ended():
    values = np.random.default_rng(0).normal(size=(3, 20_000))
    values[0, 777] = 50
    thin = thinned_band(band([trace(values[0]), trace(values[1]), trace(values[2, :12_345])]), 300)
    assert len(thin.steps) <= 300
    assert thin.high.max() == 50
    assert thin.steps[thin.runs == 3].max() == 12_344
