"""The ONNX model computes what the studies' PyTorch and NumPy code does."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy.special import softmax

from signlab.models.arms import ARMS, Arm
from signlab.models.clips import Clips
from signlab.models.corpus.synthetic import generate
from signlab.models.donor.starter import starter_donor
from signlab.models.errors import InputError
from signlab.models.fewshot.matching import Prototypes
from signlab.models.measures import measure
from signlab.models.npz import read_npz
from signlab.models.recipes import View
from signlab.models.recogniser import encoder, graph, matcher
from signlab.models.recogniser.build import build, matcher_of
from signlab.models.recogniser.calibration import Calibration
from signlab.models.recogniser.preprocessing import prepared, shows_a_hand
from signlab.models.recogniser.records import NO_SIGN_SCALE
from signlab.models.recogniser.runtime import Recogniser, inputs_of, open_session
from signlab.models.recogniser.trials import run_trials
from tests.recognisers.made_up import awkward, only, untrained
from tests.shared import DATA, needs_shared

NO_ELBOWS = tuple(node for node in range(49) if node not in (3, 4))
FEATURES = ("joints", "bones", "velocity", "hand-relative")
DONORS = {
    "best": (ARMS["best"], View(), "both"),
    "ctrgcn": (ARMS["mirrored"], View(NO_ELBOWS, channels=3), "motion"),
    "stgcn": (Arm(encoder="stgcn", features=FEATURES), View(shoulders=False), "tracked-motion"),
}

FURTHER = {"starter": (None, None, "both"), "rule": (ARMS["best"], View(), "tracked-motion")}


@cache
def exported(name):
    arm, view, mirroring = (DONORS | FURTHER)[name]
    donor = starter_donor() if name == "starter" else untrained(arm, view)
    arm = encoder.adapted_arm(donor, mirroring)
    return donor, arm, encoder.export(donor, arm)


def examples(**options):
    corpus = generate(6, 4, **options)
    return replace(corpus, z=corpus.xy[..., 1] / 10)


@pytest.mark.parametrize("name", ARMS)
@pytest.mark.parametrize("view", [View(), View(NO_ELBOWS, channels=3, shoulders=False)])
def test_one_clip_is_prepared_as_a_corpus_is(name, view):
    corpus, arm = awkward(), ARMS[name]
    clips = Clips.prepare(corpus, view, arm, torch.device("cpu"))
    for clip, expected in enumerate(clips.whole(torch.arange(len(corpus)), 16)):
        inputs = map(torch.from_numpy, inputs_of(corpus, clip, view.channels).values())
        torch.testing.assert_close(prepared(*inputs, view, arm, 16)[0][0], expected, atol=1e-4, rtol=0, equal_nan=True)


def with_mirror_pair(corpus):
    """Every second clip of a one-handed word is mirrored, as the word "its image"."""
    word = next(label for label in corpus.label if label.endswith("-one"))
    planted = (corpus.label == word) & (np.arange(len(corpus)) % 2 == 1)
    return replace(corpus.mirrored(planted), label=np.where(planted, "its image", corpus.label)), word


def held_still(corpus, jitter=0.001):
    """Each clip's middle frame, for as long as the clip lasts."""
    xy = corpus.xy[np.repeat(corpus.offsets[:-1] + corpus.lengths // 2, corpus.lengths)]
    return replace(corpus, xy=xy + np.random.default_rng(0).normal(0, jitter, xy.shape).astype(np.float32))


def assert_onnx_agrees(donor, arm, model):
    known = with_mirror_pair(examples(left_handed=0))[0]
    ours, session = matcher_of(donor, arm, known), open_session(build(donor, arm, model, known)[0])
    calibration, scorer, basis = Calibration.fitted_to(run_trials(known, ours)), ours.scorer(), ours.described.basis
    for asked, handless in ((awkward(), (1, 2)), (known, ()), (held_still(known), ())):
        questions = encoder.describe(donor, arm, asked.take(np.arange(12)))
        near = ours.near(questions.matched if basis is None else questions.matched @ basis)
        cosines = scorer.cosines(near, questions.flipped)
        for clip, motionless in enumerate(scorer.motionless(cosines, questions.motion)):
            scores, is_known, nearness = session.run(None, inputs_of(asked, clip, donor.view.channels))
            is_sign = not motionless and clip not in handless
            scale = calibration.scale if is_sign else NO_SIGN_SCALE
            np.testing.assert_allclose(scores, softmax(scale * cosines[clip]), atol=5e-3)
            np.testing.assert_allclose(nearness, near[clip].max(axis=0), atol=3e-4)
            assert is_known == (cosines[clip].max() >= calibration.threshold and is_sign)
    return ours


@pytest.mark.parametrize("name", [*DONORS, "starter"])
def test_onnx_gives_the_scores_of_pytorch_and_numpy(name):
    assert_onnx_agrees(*exported(name))


def test_a_large_dictionarys_smaller_model_agrees_too(monkeypatch):
    monkeypatch.setattr(encoder, "PROJECTED_SIZE", 32)
    monkeypatch.setattr("signlab.models.recogniser.descriptions.PROJECTED_SIZE", 32)
    monkeypatch.setattr(matcher, "_MOST_JOINT", 10)
    monkeypatch.setattr(graph, "MOST_NUMBERS", 0)
    monkeypatch.setattr(encoder, "MOST_NUMBERS", 24 * exported_size() - 1)
    ours = assert_onnx_agrees(*exported("best"))
    assert not ours.joint and ours.examples.shape[2] == 32


def exported_size():
    return encoder.describe(*exported("best")[:2], examples()).matched[0, 0].size


def test_words_that_are_no_mirror_pair_are_matched_as_in_a_study():
    known, (donor, arm, _) = examples(left_handed=0), exported("best")
    ours, asked = matcher_of(donor, arm, known), encoder.describe(donor, arm, awkward())
    study = Prototypes.of(ours.described.matched, ours.words, True).scores(asked.matched)
    np.testing.assert_allclose(ours.scorer().cosines(ours.near(asked.matched), asked.flipped), study, atol=1e-5)


@pytest.mark.parametrize("name", ["best", "starter"])
def test_a_motionless_or_jumbled_hand_is_no_sign_but_a_still_one_may_be_a_letter(name):
    known = examples()
    letter = known.label == (word := next(label for label in known.label if label.endswith("-one")))
    moving = Recogniser(build(*exported(name), known)[0])
    for prediction in moving.answer(held_still(known)).predictions:
        assert prediction.none_of_these and prediction.words[0].score < 0.18 and "hardly move" in prediction.warnings[0]
    assert not any(p.none_of_these or p.warnings for p in moving.answer(known).predictions)

    jumbled = replace(
        known,
        xy=known.xy[
            :, np.r_[:7, 7 + np.random.default_rng(0).permutation(21), 28 + np.random.default_rng(1).permutation(21)]
        ],
    )
    assert all(p.none_of_these and p.words[0].score < 0.18 for p in moving.answer(jumbled).predictions)

    spelt = replace(known, xy=np.where(np.repeat(letter, known.lengths)[:, None, None], held_still(known).xy, known.xy))
    answer = Recogniser(build(*exported(name), spelt)[0]).answer(held_still(only(known, letter), 0))
    assert {(p.words[0].word, p.none_of_these) for p in answer.predictions} == {(word, False)}


@pytest.mark.parametrize("name", ["best", "stgcn"])
def test_a_mirroring_recogniser_answers_a_left_hander_alike(name):
    known = examples(left_handed=0)
    asked = generate(6, 6, left_handed=0)
    asked = only(asked, np.char.endswith(asked.label, "-one") & (asked.signer == "signer06"))
    recogniser = Recogniser(build(*exported(name), known)[0])
    right, left = (recogniser.answer(clips).predictions for clips in (asked, asked.mirrored(np.ones(len(asked), bool))))
    assert len(right) > 1
    for one, other in zip(right, left, strict=True):
        assert [guess.score for guess in one.words] == pytest.approx([guess.score for guess in other.words], abs=5e-3)
        assert one.words[0].word == other.words[0].word


def test_each_word_comes_with_its_nearest_example():
    known = examples()
    for clip, prediction in enumerate(Recogniser(build(*exported("best"), known)[0]).answer(known).predictions):
        assert [known.label[guess.example] for guess in prediction.words] == [guess.word for guess in prediction.words]
        assert len(prediction.words) == 5 and clip in [guess.example for guess in prediction.words]


@pytest.mark.parametrize("name", FURTHER)
def test_a_mirror_pair_is_decided_rightly_and_left_handers_get_the_other_words(name):
    corpus, word = with_mirror_pair(generate(6, 10, repeats=2, left_handed=0))
    taught = corpus.signer <= "signer06"
    model, assessment = build(*exported(name), only(corpus, taught))
    assert [set(pair.words) for pair in assessment.confusions if pair.mirror_pair] == [{word, "its image"}]

    recogniser = Recogniser(model)

    def said(clips):
        return [prediction.words[0].word for prediction in recogniser.answer(clips).predictions]

    pair = only(corpus, ~taught & np.isin(corpus.label, [word, "its image"]))
    assert np.mean(said(pair) == pair.label) >= 0.85
    others = only(corpus, ~taught & ~np.isin(corpus.label, pair.label))
    if name == "starter":
        assert np.mean(said(others.mirrored(np.ones(len(others), bool))) == others.label) == pytest.approx(
            np.mean(said(others) == others.label)
        )


@needs_shared
def test_every_real_hand_is_taken_for_one():
    for name in ("bsl15", "libras11", "wlasl-holistic"):
        corpus = read_npz(DATA / f"corpora/{name}.npz")
        shown = [
            bool(shows_a_hand(torch.from_numpy(inputs_of(corpus, clip, 2)["landmarks"]))) for clip in range(len(corpus))
        ]
        assert shown == (measure(corpus).tracked > 0).any(axis=1).tolist()


def test_similar_words_are_no_mirror_pair_because_left_handers_recorded_one():
    corpus = generate(6, 6, repeats=2, left_handed=0)
    word = next(label for label in corpus.label if label.endswith("-one"))
    second, lefts = (corpus.label == word) & np.char.endswith(corpus.clip_id, "1"), corpus.signer > "signer03"
    corpus = replace(corpus.mirrored(lefts), label=np.where(second, "its twin", corpus.label))
    both = np.isin(corpus.signer, ["signer01", "signer06"])
    corpus = only(corpus, (corpus.label != word) & ~second | both | (second == lefts))
    assert (matcher_of(*exported("best")[:2], corpus).scorer().partner == np.arange(7)).all()


def test_one_clip_a_word_answers_without_claiming_an_accuracy():
    known = only(examples(), examples().signer == "signer01")
    model, assessment = build(*exported("best"), known)
    answer = Recogniser(model).answer(known)
    assert assessment.estimate is None and "not calibrated" in assessment.verdict and not answer.calibrated
    assert [(p.words[0].word, p.none_of_these) for p in answer.predictions] == [(word, False) for word in known.label]


def test_the_starters_scores_are_about_its_accuracy_with_one_clip_a_word():
    corpus = generate(30, 3, left_handed=0)
    recogniser = Recogniser(build(*exported("starter"), only(corpus, corpus.signer == "signer01"))[0])
    asked = only(corpus, corpus.signer != "signer01")
    best = [prediction.words[0] for prediction in recogniser.answer(asked).predictions]
    accuracy = np.mean([guess.word for guess in best] == asked.label)
    assert np.mean([guess.score for guess in best]) == pytest.approx(accuracy, abs=0.15)


def test_what_cannot_be_built_or_answered_is_refused():
    known = examples()
    with pytest.raises(InputError, match="two words"):
        build(*exported("best"), only(known, known.label == known.label[0]))
    with pytest.raises(InputError, match="reads depth"):
        Recogniser(build(*exported("ctrgcn"), known)[0]).answer(replace(known, z=None))
    donor, arm, model = exported("best")
    with pytest.raises(InputError, match="computes something else"):
        build(donor, replace(arm, dominance="always"), model, known)


def test_the_file_holds_its_words_and_no_path_of_this_machine():
    model = build(*exported("best"), examples())[0]
    assert json.loads(open_session(model).get_modelmeta().custom_metadata_map["words"]) == sorted(set(examples().label))
    assert b".py" not in exported("best")[2] and sys.prefix.encode() not in model


@pytest.mark.parametrize("name", DONORS)
def test_the_file_loads_in_silence_with_default_options(name, capfd):
    from onnxruntime import InferenceSession  # after signlab, which switches its telemetry off

    model = build(*exported(name), examples())[0]
    capfd.readouterr()
    InferenceSession(model)
    assert capfd.readouterr().err == ""


def test_answering_needs_no_pytorch_and_switches_telemetry_off_first():
    script = """
import os, sys
seen = []
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
        print(seen, "torch" in sys.modules)
        if seen[0] != "1":
            os._exit(1)
sys.addaudithook(watch)
import signlab.models.recogniser.runtime
print("torch" in sys.modules)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["['1'] False", "False"]
