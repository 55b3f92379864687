"""The statistics, proved on simulated studies. Most have the paper's shape: 6 targets × 5 evaluation seeds × 3 k."""

import numpy as np
import pytest
from scipy.stats import ttest_ind, ttest_rel

from signlab.models.stats.comparison import alpha_at, compare, donors_needed, in_deviations
from signlab.models.stats.sampling import Sampling

CLUSTERS = np.repeat(np.arange(30), 3)
PAPER = Sampling(np.full(90, 1 / 90), CLUSTERS, CLUSTERS // 5)


def alarms(results):
    return np.mean([result.verdict in ("gain", "loss") for result in results])


def simulated(random, gain, donor, interaction, cell, donors=(3, 4)):
    """Two arms. The deviations are of donors, of the arm's effect from cluster to cluster, and of single cells."""
    episodes = 50 + random.normal(0, 10, 30)[CLUSTERS] + random.normal(0, 3, 90)

    def arm(count, mean):
        own = random.normal(0, interaction / 2**0.5, 30)[CLUSTERS]
        return mean + episodes + own + random.normal(0, donor, (count, 1)) + random.normal(0, cell, (count, 90))

    return arm(donors[0], gain), arm(donors[1], 0)


@pytest.mark.parametrize(
    ("noise", "donors"),
    [((1.5, 0.3, 1), (3, 4)), ((0.3, 3, 1), (6, 3)), ((1.5, 2, 2), (6, 3)), ((0.5, 1.5, 4), (3, 4))],
    ids=["donors", "episodes", "both", "cells"],
)
def test_false_alarms_are_rare_but_not_needlessly(noise, donors):
    random = np.random.default_rng(0)
    assert 0.025 <= alarms(compare(*simulated(random, 0, *noise, donors), PAPER) for _ in range(1500)) <= 0.06


def test_the_papers_gain_is_found():
    random = np.random.default_rng(1)
    results = [compare(*simulated(random, 5.88, 1.5, 2, 2), PAPER) for _ in range(500)]
    assert np.mean([result.verdict == "gain" for result in results]) >= 0.8


def test_correction_holds_the_false_alarms_of_six_targets_together():
    random, found = np.random.default_rng(2), []
    one = Sampling(np.full(15, 1 / 15), CLUSTERS[:15], np.zeros(15))
    for _ in range(600):
        arm, baseline = simulated(random, 0, 0.5, 3, 2)
        targets = np.split(np.arange(90), 6)
        found.append(any(compare(arm[:, t], baseline[:, t], one, tests=6).p < 0.05 for t in targets))
    assert 0.01 < np.mean(found) <= 0.06


def test_one_noisy_target_among_quiet_ones_raises_no_false_alarms():
    random, target = np.random.default_rng(5), np.repeat(np.arange(4), 3)
    sampling, deviation = Sampling(np.full(12, 1 / 12), np.arange(12), target), np.where(target, 1.8, 9)
    studies = (random.normal(0, 2, (2, 7, 12)) for _ in range(2000))
    assert alarms(compare(a + random.normal(0, deviation), b, sampling) for a, b in studies) <= 0.06


@pytest.mark.parametrize("scale", [1e-12, 1, 1e6])
def test_without_episode_noise_it_is_welchs_test_or_the_paired_one_in_any_unit(scale):
    arm, baseline = scale * np.array([61.0, 64, 66, 60]), scale * np.array([55.0, 57, 56, 59])
    episodes = scale * np.linspace(-20, 20, 90)
    for paired, known in ((False, ttest_ind(arm, baseline, equal_var=False)), (True, ttest_rel(arm, baseline))):
        for result in (
            compare(arm[:, None] + episodes, baseline[:, None] + episodes, PAPER, paired=paired),
            compare(arm[:, None], baseline[:, None], paired=paired),
        ):
            expected = (known.pvalue, *known.confidence_interval(), result.high - result.gain)
            assert (result.p, result.low, result.high, result.noise_floor) == pytest.approx(expected, rel=1e-6, abs=0)


def test_arms_that_share_donors_keep_false_alarms_rare_with_a_far_lower_noise_floor():
    random, paired, unpaired = np.random.default_rng(6), [], []
    for _ in range(1500):
        arm, baseline = np.array(simulated(random, 0, 0.7, 1, 1, (4, 4))) + random.normal(0, 5, (4, 1))
        paired.append(compare(arm, baseline, PAPER, paired=True))
        unpaired += [compare(arm, baseline, PAPER)] if len(unpaired) < 100 else []
    assert 0.025 <= alarms(paired) <= 0.06
    assert np.mean([r.noise_floor for r in paired]) < np.mean([r.noise_floor for r in unpaired]) / 3


def test_adding_donors_until_a_gain_appears_keeps_false_alarms_rare():
    random, corrected, plain = np.random.default_rng(7), [], []
    for _ in range(1500):
        arm, baseline = random.normal(50, 2, (2, 30, 1))
        looks = [compare(arm[:n], baseline[:n], look=look) for look, n in enumerate((5, 6, 8, 12, 20, 30), 1)]
        corrected.append(alarms(looks) > 0)
        plain.append(any(abs(result.gain) > result.noise_floor for result in looks))
    assert np.mean(corrected) <= 0.06 < 0.12 < np.mean(plain)
    assert alpha_at(1) == 0.05 < sum(map(alpha_at, range(1, 10_000))) < 0.06


def test_verdict_interval_p_and_noise_floor_agree():
    random = np.random.default_rng(3)
    for _ in range(300):
        tests, look = random.integers(1, 4, 2)
        result = compare(*simulated(random, random.normal(0, 6), 1, 3, 2), PAPER, tests=tests, look=look)
        assert (result.verdict != "within noise") == (result.p < 0.05) == (not result.low <= 0 <= result.high)
        assert result.verdict == "within noise" or abs(result.gain) > result.noise_floor


def test_there_is_no_verdict_from_one_donor_or_from_seeds_without_noise():
    cells, luck = np.tile(np.linspace(10, 90, 90), (3, 1)), np.array([[0.1], [0.7], [2.3]])
    for result, verdict in (
        (compare(cells[:1] + 9, cells, PAPER), "too few donors"),
        (compare(cells[:2], cells, PAPER), "no seed noise"),
        (compare(cells * 1.1, cells, PAPER), "no seed noise"),
        (compare(cells + luck + 0.1, cells + luck, PAPER, paired=True), "no seed noise"),
        (compare(np.zeros((3, 1)), np.zeros((3, 1))), "no seed noise"),
    ):
        assert (result.verdict, result.low, result.p, result.noise_floor) == (verdict, None, None, None)


def test_the_advised_number_of_donors_finds_the_gain_four_times_in_five():
    random = np.random.default_rng(4)
    donors = donors_needed(*simulated(random, 0, 1.5, 1, 2, (400, 400)), PAPER, 2.0)
    found = [compare(*simulated(random, 2.0, 1.5, 1, 2, (donors, donors)), PAPER).verdict == "gain" for _ in range(500)]
    assert 0.75 <= np.mean(found) <= 0.88
    assert donors_needed(*simulated(random, 0, 0.5, 8, 1), PAPER, 1.0) is None


def test_the_advice_allows_for_the_look_that_adding_donors_is():
    random, three = np.random.default_rng(8), np.array([[-2.0], [0], [2]])
    donors = donors_needed(three, three, Sampling.fixed(1), 2.5)
    studies = (random.normal(0, 2, (2, donors, 1)) for _ in range(500))
    assert 0.75 <= np.mean([compare(a + 2.5, b, look=2).verdict == "gain" for a, b in studies]) <= 0.88


def test_a_difference_in_standard_deviations():
    assert in_deviations(np.array([3.0, 4, 5]), np.array([1.0, 2, 3])) == pytest.approx(2)
