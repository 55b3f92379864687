"""Trials, calibration and the choice of examples, on descriptions whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from signlab.models.audit.usable import usable_clips
from signlab.models.corpus import Clip, Corpus
from signlab.models.corpus.synthetic import generate
from signlab.models.fewshot.matching import Prototypes
from signlab.models.measures import measure
from signlab.models.recogniser.calibration import MOST_REFUSED, Calibration, calibration_error
from signlab.models.recogniser.comparison import accuracy_of_best, compare
from signlab.models.recogniser.confusions import confusions
from signlab.models.recogniser.descriptions import Descriptions
from signlab.models.recogniser.estimate import estimate, interval, vocabulary
from signlab.models.recogniser.examples import spread
from signlab.models.recogniser.matcher import Matcher
from signlab.models.recogniser.mirrors import mirror_pairs
from signlab.models.recogniser.records import Candidate, DonorCheck
from signlab.models.recogniser.trials import Trials, run_trials
from signlab.models.recogniser.verdict import donor_warnings, unflattered, verdict


def labelled(words, signers, repeats=1):
    """A corpus with no landmarks to speak of, and each clip's word and signer as numbers."""
    word, signer, _ = np.indices((words, signers, repeats)).reshape(3, -1)
    frame = np.zeros((1, 49, 2))
    clips = [Clip(str(i), f"w{w:02}", frame, f"s{s}") for i, (w, s) in enumerate(zip(word, signer, strict=True))]
    return Corpus.from_clips(clips), word, signer


def descriptions(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)[:, None, None]


def matcher_of(corpus, vectors):
    matched, words = descriptions(vectors), np.unique(corpus.label, return_inverse=True)[1]
    described = Descriptions(
        matched, matched[:, 0].repeat(2, axis=1), np.zeros(len(words), bool), np.ones((len(words), 2))
    )
    return Matcher(described, words, corpus.signer, ridge=True)


def assessed(corpus, vectors):
    trials = run_trials(corpus, matcher_of(corpus, vectors))
    return estimate(trials, Calibration.fitted_to(trials)), trials


def test_a_signers_own_repeats_do_not_count_as_accuracy():
    corpus, word, signer = labelled(10, 4, repeats=4)
    private_signs = np.random.default_rng(0).normal(size=(10, 4, 64))[word, signer]
    found, _ = assessed(corpus, private_signs)
    assert found.signer_disjoint and found.groups == 4 and found.accuracy < 30

    unnamed = replace(corpus, signer=np.full(len(corpus), ""))
    found, trials = assessed(unnamed, private_signs)
    assert (found.split_by, found.signer_disjoint) == ("clip", False) and found.accuracy > 80
    assert "not signer-disjoint" in verdict(found, vocabulary(unnamed, trials), DonorCheck())

    found, _ = assessed(replace(unnamed, columns={"session": corpus.signer}), private_signs)
    assert (found.split_by, found.signer_disjoint) == ("session", False) and found.accuracy < 30

    found, _ = assessed(replace(corpus, signer=np.where(np.arange(160) % 2, corpus.signer, "")), private_signs)
    assert found.signer_disjoint and found.clips == 80 and found.accuracy < 30


def test_a_word_of_one_signer_is_reported_as_untested():
    corpus, word, _ = labelled(4, 3)
    corpus = replace(corpus, signer=np.where(word == 0, "s0", corpus.signer))
    found, trials = assessed(corpus, np.eye(4)[word])
    words = vocabulary(corpus, trials)
    assert [(w.tested, w.accuracy) for w in words] == [(0, None), *[(3, 100)] * 3]
    assert "1 of its 4 words" in verdict(found, words, DonorCheck())


def test_scores_and_refusals_hold_for_new_signers_and_new_words():
    random = np.random.default_rng(0)
    corpus, word, _ = labelled(20, 15)
    signs = random.normal(size=(40, 32))
    found, trials = assessed(corpus, signs[word] + 1.5 * random.normal(size=(len(word), 32)))
    calibration = Calibration.fitted_to(trials)

    examples = descriptions(signs[word] + 1.5 * random.normal(size=(len(word), 32)))
    truth = np.arange(4000) % 40
    cosines = Prototypes.of(examples, word, True).scores(
        descriptions(signs[truth] + 1.5 * random.normal(size=(4000, 32)))
    )
    known, refused = truth < 20, cosines.max(axis=1) < calibration.threshold
    hits = cosines[known].argmax(axis=1) == truth[known]
    assert 100 * hits.mean() == pytest.approx(found.accuracy, abs=6) and found.accuracy < 95
    assert calibration_error(calibration.scores(cosines[known]).max(axis=1), hits) < 0.05
    assert refused[known].mean() < MOST_REFUSED + 0.03 and refused[~known].mean() > 0.3


def test_the_scale_that_drew_the_answers_is_recovered():
    random = np.random.default_rng(0)
    cosines = random.uniform(0, 1, (3000, 6))
    truth = np.array([random.choice(6, p=chances) for chances in softmax(9 * cosines, axis=1)])
    assert Calibration.fitted_to(Trials("clip", truth, truth, cosines, np.zeros(0))).scale == pytest.approx(9, rel=0.1)


def test_a_few_right_answers_do_not_earn_certainty():
    truth = np.arange(4) % 2
    calibration = Calibration.fitted_to(Trials("clip", truth, truth, np.eye(2)[truth], np.array([0.2])))
    assert calibration.scores(np.eye(2)).max() == pytest.approx(5 / 6, abs=1e-3)
    assert calibration.threshold == pytest.approx(0.6)


def test_the_interval_widens_when_signers_differ():
    hits, signer = np.arange(200) % 2 == 0, np.arange(200)
    assert interval(hits, signer // 20) == pytest.approx((0.4314, 0.5686), abs=1e-3)  # Wilson's
    assert interval(hits, signer % 10) == pytest.approx((0.123, 0.877), abs=1e-3)  # Student's, on ten signers


@pytest.mark.parametrize(("words", "repeated", "refused"), [(30, 0, 0.4), (1200, 0, 0.02), (30, 1, 0.4)])
def test_one_example_a_word_refuses_some_unknown_signs_and_few_known(words, repeated, refused):
    random = np.random.default_rng(0)
    corpus, word, signer = labelled(words, 2)
    kept = np.flatnonzero((signer == 0) | (word < repeated))
    corpus, signs = corpus.take(kept), random.normal(size=(words + 1000, 64))
    matcher = matcher_of(corpus, signs[word[kept]] + 0.7 * random.normal(size=(len(kept), 64)))
    threshold = Calibration.fitted_to(run_trials(corpus, matcher)).threshold
    near = matcher.near(descriptions(signs + 0.7 * random.normal(size=signs.shape)))
    best = matcher.scorer().cosines(near, np.zeros(len(signs), bool)).max(axis=1)
    assert np.mean(best[:words] < threshold) < 0.02
    assert refused / 4 < np.mean(best[words:] < threshold) < 2 * refused


def test_many_examples_are_weighed_word_by_word_and_a_part_of_them_tested():
    random = np.random.default_rng(0)
    corpus, word, _ = labelled(400, 8)
    vectors = random.normal(size=(400, 32))[word] + 1.2 * random.normal(size=(len(word), 32))
    found, trials = assessed(corpus, vectors)
    assert (
        found.sampled
        and found.clips == 3000
        and "a random part" in verdict(found, vocabulary(corpus, trials), DonorCheck())
    )
    matcher = matcher_of(corpus, vectors)
    asked, own = descriptions(vectors[:5]), matcher.words == 7
    cosines = matcher.scorer().cosines(matcher.near(asked), np.zeros(5, bool))
    alone = Prototypes.of(descriptions(vectors[own]), np.zeros(8, int), True).scores(asked)
    np.testing.assert_allclose(cosines[:, 7], alone[:, 0], atol=1e-5)


def test_the_winner_among_equal_donors_is_not_flattered():
    """Each of two signers' clips is right exactly when the other's is, as near neighbours make it."""
    random, (word, signer) = np.random.default_rng(0), np.indices((30, 2)).reshape(2, -1)
    rounds = [(random.random((6, 30)) < 0.7)[:, word] for _ in range(200)]
    assert np.mean([100 * hits.mean(axis=1).max() for hits in rounds]) > 79
    assert np.mean([accuracy_of_best(hits, signer, word) for hits in rounds]) == pytest.approx(70, abs=2)


def test_a_donor_that_won_a_comparison_shows_the_lower_figure_and_a_loser_is_warned_of():
    corpus, word, _ = labelled(20, 4)
    random = np.random.default_rng(1)
    results = [assessed(corpus, np.eye(20)[word] + random.normal(0, noise, (80, 20))) for noise in (0.6, *[0.3] * 4)]

    def comparison(used):
        about = [{"donor": str(n) if n else None, "name": str(n), "used": n == used} for n in range(5)]
        return compare(
            [(Candidate(**a, accuracy=r[0].accuracy), r[1]) for a, r in zip(about, results, strict=True)], []
        )

    winner = int(comparison(0).best)
    shown = unflattered(results[winner][0], comparison(winner))
    assert shown.accuracy == pytest.approx(comparison(0).accuracy_of_best) and shown.selection_bias > 0
    assert unflattered(results[0][0], comparison(0)) == results[0][0]
    assert f"'{winner}' does best" in donor_warnings(DonorCheck(), comparison(0))[0]
    assert not donor_warnings(DonorCheck(), comparison(winner))


def test_alike_words_are_listed_as_confused():
    corpus, word, _ = labelled(5, 10)
    _, trials = assessed(corpus, np.eye(5)[np.minimum(word, 3)] + np.random.default_rng(0).normal(0, 0.05, (50, 5)))
    (pair,) = confusions(trials, np.arange(5), vocabulary(corpus, trials))
    assert pair.words == ("w03", "w04") and pair.mistakes == np.sum(~trials.hits) and pair.tested == 20


def test_examples_are_spread_over_signers_and_exclude_copies_and_handless_clips():
    corpus = generate(2, 3, repeats=4)
    corpus = corpus.take(np.array([*range(24), 5]))
    corpus.xy[: corpus.offsets[1], 7:] = np.nan
    fit = usable_clips(corpus, measure(corpus)).clips
    assert np.flatnonzero(~fit).tolist() == [0, 24]
    chosen = spread(corpus, fit, 3)
    assert len(chosen) == len(set(zip(corpus.label[chosen], corpus.signer[chosen], strict=True))) == 6


@pytest.mark.parametrize(
    ("signers", "left_led", "expected"),
    [
        ("aaaaa aaaaa", [1], {(0, 1)}),  # one signer recorded both
        ("abaaa bbbba", [1], {(0, 1)}),  # a right-hander changed sides for this word alone
        ("..... .....", [1], {(0, 1)}),  # unnamed signers, who all lead with one hand
        ("abaaa bbbba", [1, 5, 6, 7, 8], set()),  # a left-hander's similar word
    ],
)
def test_signers_leading_hands_say_whether_two_single_examples_are_a_mirror_pair(signers, left_led, expected):
    """Word 1 is like word 0, and is signed on the other side."""
    shapes = np.eye(11)[:10]
    shapes[1] = shapes[0] + 0.4 * shapes[1]
    if expected:  # and that although a third word is still more like word 0
        shapes[2] = shapes[0] + 0.2 * shapes[2]
    shapes[:, -1] = 1  # a hand is there
    right = np.c_[shapes, 0 * shapes]
    recorded = np.stack([right, np.roll(right, 11, axis=1)], axis=1).astype(np.float32)
    recorded[left_led] = recorded[left_led, ::-1]
    names = np.array([name.strip(".") for name in signers.replace(" ", "")])
    assert mirror_pairs(recorded, np.arange(10), names) == expected
