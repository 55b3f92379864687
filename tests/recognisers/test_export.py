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

from signlab.models.arms import ARMS, Arm
from signlab.models.clips import Clips
from signlab.models.corpus.synthetic import generate
from signlab.models.errors import InputError
from signlab.models.fewshot.matching import Prototypes, similarities
from signlab.models.recipes import View
from signlab.models.recogniser import encoder
from signlab.models.recogniser.build import build
from signlab.models.recogniser.calibration import Calibration
from signlab.models.recogniser.preprocessing import prepared
from signlab.models.recogniser.runtime import Recogniser, inputs_of, open_session
from signlab.models.recogniser.trials import run_trials
from tests.recognisers.made_up import awkward, only, untrained

NO_ELBOWS = tuple(node for node in range(49) if node not in (3, 4))
FEATURES = ("joints", "bones", "velocity", "hand-relative")
DONORS = {
    "best": (ARMS["best"], View(), "both"),
    "ctrgcn": (ARMS["mirrored"], View(NO_ELBOWS, channels=3), "motion"),
    "stgcn": (Arm(encoder="stgcn", features=FEATURES), View(shoulders=False), "tracked-motion"),
}


@cache
def exported(name):
    arm, view, mirroring = DONORS[name]
    donor = untrained(arm, view)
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
        torch.testing.assert_close(prepared(*inputs, view, arm, 16)[0], expected, atol=1e-4, rtol=0, equal_nan=True)


@pytest.mark.parametrize("name", DONORS)
def test_onnx_gives_the_scores_of_pytorch_and_numpy(name):
    donor, arm, model = exported(name)
    known, asked, ridge = examples(), awkward(), "ridge" in arm.match
    described, questions = (encoder.describe(donor, arm, corpus).matched for corpus in (known, asked))
    prototypes = Prototypes.of(described, np.unique(known.label, return_inverse=True)[1], ridge)
    calibration, cosines = Calibration.fitted_to(run_trials(known, described, ridge)), prototypes.scores(questions)

    session = open_session(build(donor, arm, model, known)[0])
    for clip in range(len(asked)):
        scores, is_known, nearness = session.run(None, inputs_of(asked, clip, donor.view.channels))
        np.testing.assert_allclose(scores, calibration.scores(cosines)[clip], atol=5e-3)
        np.testing.assert_allclose(nearness, similarities(questions[clip], prototypes.examples).max(axis=0), atol=1e-4)
        assert is_known == (cosines[clip].max() >= calibration.threshold and clip not in (1, 2))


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


def test_a_planted_mirror_pair_is_listed_first_and_alone():
    corpus = generate(6, 8, left_handed=0)
    word = next(label for label in corpus.label if label.endswith("-one"))
    planted = (corpus.label == word) & (corpus.signer > "signer04")
    corpus = replace(corpus.mirrored(planted), label=np.where(planted, "its image", corpus.label))
    first, *others = build(*exported("best"), corpus)[1].confusions
    assert first.mirror_pair and set(first.words) == {word, "its image"} and "mirroring 'none'" in first.advice
    assert not any(pair.mirror_pair for pair in others)


def test_one_clip_a_word_answers_without_claiming_an_accuracy():
    known = only(examples(), examples().signer == "signer01")
    model, assessment = build(*exported("best"), known)
    answer = Recogniser(model).answer(known)
    assert assessment.estimate is None and "not calibrated" in assessment.verdict and not answer.calibrated
    assert [(p.words[0].word, p.none_of_these) for p in answer.predictions] == [(word, False) for word in known.label]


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
