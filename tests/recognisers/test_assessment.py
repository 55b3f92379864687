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
from signlab.models.recogniser.confusions import confusions
from signlab.models.recogniser.estimate import estimate, interval, vocabulary
from signlab.models.recogniser.examples import spread
from signlab.models.recogniser.records import DonorCheck
from signlab.models.recogniser.trials import Trials, run_trials
from signlab.models.recogniser.verdict import verdict


def labelled(words, signers, repeats=1):
    """A corpus with no landmarks to speak of, and each clip's word and signer as numbers."""
    word, signer, _ = np.indices((words, signers, repeats)).reshape(3, -1)
    frame = np.zeros((1, 49, 2))
    clips = [Clip(str(i), f"w{w:02}", frame, f"s{s}") for i, (w, s) in enumerate(zip(word, signer, strict=True))]
    return Corpus.from_clips(clips), word, signer


def descriptions(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)[:, None, None]


def assessed(corpus, vectors):
    trials = run_trials(corpus, descriptions(vectors), ridge=True)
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


def test_alike_words_are_listed_as_confused():
    corpus, word, _ = labelled(5, 10)
    _, trials = assessed(corpus, np.eye(5)[np.minimum(word, 3)] + np.random.default_rng(0).normal(0, 0.05, (50, 5)))
    (pair,) = confusions(trials, set(), vocabulary(corpus, trials), merged=False)
    assert pair.words == ("w03", "w04") and pair.mistakes == np.sum(~trials.hits) and pair.tested == 20


def test_examples_are_spread_over_signers_and_exclude_copies_and_handless_clips():
    corpus = generate(2, 3, repeats=4)
    corpus = corpus.take(np.array([*range(24), 5]))
    corpus.xy[: corpus.offsets[1], 7:] = np.nan
    fit = usable_clips(corpus, measure(corpus)).clips
    assert np.flatnonzero(~fit).tolist() == [0, 24]
    chosen = spread(corpus, fit, 3)
    assert len(chosen) == len(set(zip(corpus.label[chosen], corpus.signer[chosen], strict=True))) == 6
