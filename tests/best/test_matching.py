import numpy as np
import pytest

from signlab.models.fewshot import matching
from signlab.models.fewshot.matching import Prototypes, similarities


def descriptions(*shape, seed=0):
    values = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    return values / np.linalg.norm(values, axis=-1, keepdims=True)


def test_similarity_is_the_mean_of_each_moments_best_match(monkeypatch):
    monkeypatch.setattr(matching, "_BLOCK", 20)  # more blocks than clips
    a, b = descriptions(3, 4, 6), descriptions(5, 4, 6, seed=1)
    for (i, j), value in np.ndenumerate(similarities(a, b)):
        cosines = np.array([[a[i, s] @ b[j, t] - 0.5 * ((s - t) / 4) ** 2 for t in range(4)] for s in range(4)])
        assert value == pytest.approx((cosines.max(axis=0).mean() + cosines.max(axis=1).mean()) / 2, abs=1e-6)


def test_a_late_sign_still_matches_but_a_reversed_one_less():
    moments = np.eye(4, dtype=np.float32)
    sign, late = moments[[0, 0, 1, 1, 2, 2, 3, 3]], moments[[0, 0, 0, 0, 1, 2, 3, 3]]
    near = similarities(sign[None], np.stack([late, sign[::-1]]))[0]
    assert near[0] > 0.98 and near[1] < 0.9


def test_with_no_options_it_is_the_cosine_with_the_mean():
    support, test = descriptions(6, 1, 1, 8), descriptions(4, 1, 1, 8, seed=1)
    means = support.reshape(3, 2, 8).mean(axis=1)
    expected = test[:, 0, 0] @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T
    scores = Prototypes.of(support, np.repeat(np.arange(3), 2), ridge=False).scores(test)
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("ridge", [False, True])
def test_mirroring_a_test_clip_or_a_later_example_changes_nothing(ridge):
    support, test, words = descriptions(5, 2, 3, 8), descriptions(4, 2, 3, 8, seed=1), np.array([0, 0, 0, 1, 1])
    scores = Prototypes.of(support, words, ridge).scores(test)
    support[[1, 4]] = support[[1, 4], ::-1]
    np.testing.assert_allclose(Prototypes.of(support, words, ridge).scores(test[:, ::-1]), scores, atol=1e-6)


def test_ridge_keeps_a_words_rare_variant():
    usual, rare, other = np.eye(3, dtype=np.float32)
    rival = 0.5 * rare + np.sqrt(np.float32(0.75)) * other
    support, words = np.stack([usual] * 4 + [rare, rival])[:, None, None], np.array([0] * 5 + [1])
    guess = [Prototypes.of(support, words, ridge).scores(rare[None, None, None]).argmax() for ridge in (False, True)]
    assert guess == [1, 0]
