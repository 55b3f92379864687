"""The statistics, proved on simulated studies of the paper's shape: 6 targets × 5 evaluation seeds × 3 k."""

import numpy as np
import pytest
from scipy.stats import ttest_ind

from signlab.models.stats.comparison import compare, donors_needed, in_deviations

CLUSTERS = np.repeat(np.arange(30), 3)


def simulated(random, gain, donor, interaction, cell, donors=(3, 4)):
    """Two arms. The deviations are of donors, of the arm's effect from cluster to cluster, and of single cells."""
    episodes = 50 + random.normal(0, 10, 30)[CLUSTERS] + random.normal(0, 3, 90)

    def arm(count, mean):
        own = random.normal(0, interaction / 2**0.5, 30)[CLUSTERS]
        return mean + episodes + own + random.normal(0, donor, (count, 1)) + random.normal(0, cell, (count, 90))

    return arm(donors[0], gain), arm(donors[1], 0)


@pytest.mark.parametrize(
    "noise", [(1.5, 0.3, 1), (0.3, 3, 1), (1.5, 2, 2), (0.5, 1.5, 4)], ids=["donors", "episodes", "both", "cells"]
)
@pytest.mark.parametrize("donors", [(3, 4), (6, 3)])
def test_false_alarms_are_rare_and_intervals_cover(noise, donors):
    random = np.random.default_rng(0)
    results = [compare(*simulated(random, 0, *noise, donors), CLUSTERS) for _ in range(3000)]
    assert np.mean([result.verdict in ("gain", "loss") for result in results]) <= 0.06
    assert 0.93 <= np.mean([result.low <= 0 <= result.high for result in results]) <= 0.97


def test_the_papers_gain_is_found():
    random = np.random.default_rng(1)
    results = [compare(*simulated(random, 5.88, 1.5, 2, 2), CLUSTERS) for _ in range(2000)]
    assert np.mean([result.verdict == "gain" for result in results]) >= 0.8
    assert 0.93 <= np.mean([result.low <= 5.88 <= result.high for result in results]) <= 0.97


def test_correction_holds_the_false_alarms_of_six_targets_together():
    random, alarms = np.random.default_rng(2), []
    for _ in range(3000):
        arm, baseline = simulated(random, 0, 0.5, 3, 2)
        targets = np.split(np.arange(90), 6)
        alarms.append(any(compare(arm[:, t], baseline[:, t], CLUSTERS[t], tests=6).p < 0.05 for t in targets))
    assert 0.01 < np.mean(alarms) <= 0.06


def test_without_episode_noise_it_is_welchs_test():
    arm, baseline, episodes = np.array([61.0, 64, 66]), np.array([55.0, 57, 56, 59]), np.linspace(-20, 20, 90)
    result, welch = (
        compare(arm[:, None] + episodes, baseline[:, None] + episodes, CLUSTERS),
        ttest_ind(arm, baseline, equal_var=False),
    )
    assert (result.p, result.low, result.high) == pytest.approx((welch.pvalue, *welch.confidence_interval()))
    assert result.noise_floor == pytest.approx(result.high - result.gain)


def test_verdict_interval_p_and_noise_floor_agree():
    random = np.random.default_rng(3)
    for _ in range(300):
        result = compare(*simulated(random, random.normal(0, 4), 1, 3, 2), CLUSTERS, tests=int(random.integers(1, 4)))
        assert (result.verdict != "within noise") == (result.p < 0.05) == (not result.low <= 0 <= result.high)
        assert result.verdict == "within noise" or abs(result.gain) > result.noise_floor


def test_one_donor_is_too_few_and_equal_arms_show_nothing():
    cells = np.tile(np.linspace(10, 90, 90), (3, 1))
    assert (compare(cells[:1] + 9, cells, CLUSTERS).verdict, compare(cells[:1] + 9, cells, CLUSTERS).low) == (
        "too few donors",
        None,
    )
    assert compare(cells[:2], cells, CLUSTERS).verdict == "within noise"


def test_the_advised_number_of_donors_finds_the_gain_four_times_in_five():
    random = np.random.default_rng(4)
    donors = donors_needed(*simulated(random, 0, 1.5, 1, 2, (400, 400)), CLUSTERS, 2.0)
    found = [
        compare(*simulated(random, 2.0, 1.5, 1, 2, (donors, donors)), CLUSTERS).verdict == "gain" for _ in range(1000)
    ]
    assert 0.75 <= np.mean(found) <= 0.88
    assert donors_needed(*simulated(random, 0, 0.5, 8, 1), CLUSTERS, 1.0) is None


def test_a_difference_in_standard_deviations():
    assert in_deviations(np.array([3.0, 4, 5]), np.array([1.0, 2, 3])) == pytest.approx(2)
