import numpy as np
import pytest

from signlab.models.stats.icc import crossed_icc

# Shrout and Fleiss (1979), table 2: six targets rated by four judges
RATINGS = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])


def simulate(random, variances, signers=10, words=15, present=0.6, most_repeats=1):
    signer, word = np.nonzero(random.random((signers, words)) < present)
    cell = np.repeat(np.arange(len(signer)), random.integers(1, most_repeats + 1, len(signer)))
    indices = (signer[cell], word[cell], cell, np.arange(len(cell)))
    values = sum(random.normal(0, v**0.5, i.max() + 1)[i] for v, i in zip(variances, indices, strict=True))
    return values, signer[cell], word[cell]


def test_shrout_and_fleiss():
    target, judge = np.indices(RATINGS.shape).reshape(2, -1)
    icc = crossed_icc(RATINGS.ravel(), target, judge)
    assert icc.signer.value == pytest.approx(0.2898, abs=1e-4)  # ICC(2,1)
    assert icc.signer.value / (1 - icc.word.value) == pytest.approx(0.7148, abs=1e-4)  # ICC(3,1)
    # Their Satterthwaite approximation gives 0.02 to 0.76.
    assert (icc.signer.low, icc.signer.high) == pytest.approx((0.019, 0.761), abs=0.025)


@pytest.mark.parametrize(("variances", "repeats"), [((0.6, 0.1, 0, 0.3), 1), ((0.3, 0.2, 0.3, 0.2), 6)])
def test_intervals_cover_on_unbalanced_tables(variances, repeats):
    random = np.random.default_rng(0)
    fits = [crossed_icc(*simulate(random, variances, most_repeats=repeats), draws=1000) for _ in range(60)]
    for name, truth in zip(("signer", "word"), variances, strict=False):
        shares = [getattr(fit, name) for fit in fits]
        assert np.mean([share.low <= truth <= share.high for share in shares]) >= 0.88
        assert np.mean([share.value for share in shares]) == pytest.approx(truth, abs=0.06)


def test_order_scale_and_the_factors_places_change_nothing():
    random = np.random.default_rng(1)
    values, signer, word = simulate(random, (0.5, 0.2, 0.1, 0.2), most_repeats=3)
    order = random.permutation(len(values))
    one, other = crossed_icc(values, signer, word), crossed_icc(5 - 3 * values[order], word[order], signer[order])
    assert (one.signer.value, one.word.value) == pytest.approx((other.word.value, other.signer.value), abs=1e-6)


def test_signers_who_never_change_hands_explain_everything():
    signer, word = np.indices((6, 5)).reshape(2, -1)
    icc = crossed_icc(np.where(signer < 2, 1.0, -1.0), signer, word)
    assert icc.signer.value > 0.999


def test_no_estimate_where_the_effects_cannot_be_told_apart():
    values, index = np.arange(12.0), np.arange(12)
    assert crossed_icc(values, index * 0, index % 3) is None
    assert crossed_icc(values, index // 4, index // 2) is None  # no word is shared
    assert crossed_icc(values * 0, index // 4, index % 4) is None
    assert crossed_icc(values * np.nan, index // 4, index % 4) is None
