"""The floors and `best`."""

import csv

import numpy as np
import pytest
import torch
from scipy import sparse

from signlab.models.errors import InputError
from signlab.models.topics.best import Best
from signlab.models.topics.floors import Tfidf
from signlab.models.topics.kernel import KernelRidge, leave_one_out
from signlab.models.topics.pieces import Pieces, fit_pieces
from signlab.models.topics.sentences import PASSAGE, SentenceEncoder
from tests.shared import DATA, needs_shared
from tests.topics.made_up import tiny_encoder, transcripts


@pytest.mark.parametrize("seed", range(3))
def test_leave_one_out_equals_fitting_without_each_video(seed):
    rng = np.random.default_rng(seed)
    x, targets = rng.normal(size=(12, 5)), np.eye(3)[rng.integers(3, size=12)]
    kernel = np.exp(x @ x.T / 5)
    for i, output in enumerate(leave_one_out(kernel, targets, [0.3])[0]):
        rest = np.arange(12) != i
        assert np.allclose(
            output, kernel[i, rest] @ np.linalg.solve(kernel[rest][:, rest] + 0.3 * np.eye(11), targets[rest])
        )


def test_cross_validation_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    _, trials = KernelRidge.search([rng.normal(size=(300, 50))], sparse.csr_array((300, 1)), np.arange(300) % 3, 3)
    assert max(trial.validation_accuracy for trial in trials) < 45


@pytest.mark.parametrize("topics", [2, 3])
def test_tfidf_learns_and_survives_saving(topics):
    (texts, labels), (new, truth) = transcripts(30, topics), transcripts(12, topics, seed=1)
    detector, _ = Tfidf.search(texts, labels, new, truth)
    restored = Tfidf.from_arrays(detector.to_arrays())
    assert [restored.scores(text).argmax() for text in new] == truth.tolist()
    assert np.allclose(restored.scores(new[0]), detector.scores(new[0]))


def test_best_learns_and_survives_saving(tmp_path):
    encoder = SentenceEncoder(tiny_encoder(tmp_path))
    (texts, labels), (new, truth) = transcripts(45), transcripts(12, seed=1)
    detector, _ = Best.search(texts, labels, 3, [encoder])
    restored = Best.from_arrays(detector.to_arrays(), SentenceEncoder)
    assert [restored.scores(text).argmax() for text in new] == truth.tolist()
    assert np.allclose(restored.scores(new[0]), detector.scores(new[0]))
    assert detector.flops(" ".join(new)) > detector.flops(new[0]) > 2 * detector.classifier.size()


def test_an_encoder_reads_all_of_a_long_transcript_and_caches_it(tmp_path):
    name, long = tiny_encoder(tmp_path / "model"), "flour " * (5 * PASSAGE)
    encoder = SentenceEncoder(name, tmp_path / "cache")
    vectors = encoder.embed(long + "goal")
    assert len(vectors) == 6 and not np.allclose(vectors[-1], encoder.embed(long + "oven")[-1])
    (tmp_path / "model" / "model.safetensors").unlink()
    assert np.array_equal(SentenceEncoder(name, tmp_path / "cache").embed(long + "goal"), vectors)


def test_an_encoder_with_only_pickled_weights_is_refused(tmp_path):
    name = tiny_encoder(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        SentenceEncoder(name).embed("flour")


def test_pieces_are_learnt_from_transcripts_of_any_length():
    pieces = Pieces(fit_pieces([" ".join(transcripts(400)[0])], 8000))
    assert "".join(pieces.spell("Flour oven")).strip() == "flour oven"
    assert len(pieces.encode("flour oven")) <= 4 and len(pieces.encode("")) == 1


@needs_shared
def test_tfidf_on_how2sign_gives_the_known_figure():
    with (DATA / "how2sign" / "topics.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    topics = sorted({row["topic"] for row in rows})

    def split(name):
        chosen = [row for row in rows if row["split"] == name]
        return [row["transcript"] for row in chosen], np.array([topics.index(row["topic"]) for row in chosen])

    detector, _ = Tfidf.search(*split("train"), *split("val"))
    right = sum(detector.scores(text).argmax() == label for text, label in zip(*split("test"), strict=True))
    assert abs(right - 117) <= 1
