"""The floors and `best`."""

import csv
import hashlib
import shutil

import numpy as np
import pytest
import torch
from scipy import sparse

from signlab.models.errors import InputError
from signlab.models.topics import encoders
from signlab.models.topics.best import Best
from signlab.models.topics.encoders import resolve
from signlab.models.topics.floors import Tfidf
from signlab.models.topics.folds import folds
from signlab.models.topics.kernel import KernelRidge, cross_validated
from signlab.models.topics.pieces import Pieces, fit_pieces
from signlab.models.topics.sentences import PASSAGE, SentenceEncoder
from signlab.models.topics.words import shares_a_word
from tests.shared import DATA, needs_shared
from tests.topics.made_up import tiny_encoder, transcripts


def by_row(count):
    return folds(np.arange(count), [[]] * count)[0]


def local(name, cache=None, precision="float32"):
    return SentenceEncoder(resolve(name, precision), cache)


@pytest.mark.parametrize("seed", range(12))
def test_cross_validation_equals_fitting_without_each_rows_video_and_signers(seed):
    rng = np.random.default_rng(seed)
    x, targets, videos = rng.normal(size=(24, 5)), np.eye(3)[rng.integers(3, size=24)], rng.integers(14, size=24)
    signers = [set(rng.choice(list("abcdef"), rng.integers(seed % 2, 1 + seed % 3 + seed % 2))) for _ in videos]
    kernel = np.exp(x @ x.T / 5)
    for i, output in enumerate(cross_validated(kernel, targets, 0.3, folds(videos, signers)[0])):
        rest = (videos != videos[i]) & np.array([signers[i].isdisjoint(other) for other in signers])
        ridged = kernel[rest][:, rest] + 0.3 * np.eye(rest.sum())
        assert np.allclose(output, kernel[i, rest] @ np.linalg.solve(ridged, targets[rest]))


@pytest.mark.parametrize(
    ("signers", "left_out"),
    [("....", "video"), ("aaaa", "video"), ("abab", "signer"), ("aab.", "signer or video")],
)
def test_folds_say_what_they_leave_out(signers, left_out):
    found, said = folds(np.array([0, 0, 1, 2]), [set(name) - {"."} for name in signers])
    assert said == left_out
    assert sorted(row for fold in found for scored, _ in fold.videos for row in scored) == [0, 1, 2, 3]


def test_cross_validation_finds_nothing_in_noise():
    noise, labels = np.random.default_rng(0).normal(size=(300, 50)), np.arange(300) % 3
    _, trials = KernelRidge.search([noise], sparse.csr_array((300, 1)), labels, 3, by_row(300))
    assert max(trial.validation_accuracy for trial in trials) < 45


@pytest.mark.parametrize("topics", [2, 3])
def test_tfidf_learns_and_survives_saving(topics):
    (texts, labels), (new, truth) = transcripts(30, topics), transcripts(12, topics, seed=1)
    detector, _ = Tfidf.search(texts, labels, new, truth)
    restored = Tfidf.from_arrays(detector.to_arrays())
    assert [restored.scores(text).argmax() for text in new] == truth.tolist()
    assert np.allclose(restored.scores(new[0]), detector.scores(new[0]))


def test_best_learns_and_survives_saving(tmp_path):
    encoder = local(tiny_encoder(tmp_path))
    (texts, labels), (new, truth) = transcripts(45), transcripts(12, seed=1)
    detector, _ = Best.search(texts, labels, 3, by_row(45), [encoder])
    restored = Best.from_arrays(detector.to_arrays(), SentenceEncoder)
    assert [restored.scores(text).argmax() for text in new] == truth.tolist()
    assert np.allclose(restored.scores(new[0]), detector.scores(new[0]))
    assert detector.flops(" ".join(new)) > detector.flops(new[0]) > 2 * detector.classifier.size()


def test_an_encoder_reads_all_of_a_long_transcript_and_caches_it(tmp_path):
    name, long = tiny_encoder(tmp_path / "model"), "flour " * (5 * PASSAGE)
    encoder = local(name, tmp_path / "cache")
    vectors = encoder.embed(long + "goal")
    assert len(vectors) == 6 and not np.allclose(vectors[-1], encoder.embed(long + "oven")[-1])
    (tmp_path / "model" / "model.safetensors").unlink()
    assert np.array_equal(SentenceEncoder(encoder.version, tmp_path / "cache").embed(long + "goal"), vectors)


def test_an_encoder_is_known_by_its_files_and_precision_and_not_by_its_name(tmp_path):
    name, cache = tiny_encoder(tmp_path / "model"), tmp_path / "cache"
    first = local(name, cache)
    vectors = first.embed("flour")
    local(str(shutil.copytree(name, tmp_path / "copy")), cache).embed("flour")
    assert len(list(cache.rglob("*.npy"))) == 1
    assert 0 < np.abs(local(name, cache, "bfloat16").embed("flour") - vectors).max() < 0.05
    tiny_encoder(tmp_path / "model", seed=1)
    assert not np.allclose(local(name, cache).embed("flour"), vectors, atol=0.05)
    with pytest.raises(InputError, match="have changed"):
        SentenceEncoder(first.version, cache).embed("oven")


def test_e5_keeps_its_prefix_in_a_folder_of_any_name(tmp_path, monkeypatch):
    name = tiny_encoder(tmp_path / "model")
    assert resolve(name, "float32").prefix == ""
    assert resolve(tiny_encoder(tmp_path / "e5-mine"), "float32").prefix == "query: "
    (tmp_path / "model" / "README.md").write_text("---\nlicense: mit\n---\n\n# Multilingual-E5-large\n")
    assert resolve(name, "float32").prefix == "query: "
    (tmp_path / "model" / "README.md").unlink()
    probe = hashlib.sha256(np.ones(32, np.float32).tobytes()).hexdigest()[:16]  # of an untrained layer norm
    monkeypatch.setattr(encoders, "_E5_PROBE_HASHES", [probe])
    assert resolve(name, "float32").prefix == "query: "


@pytest.mark.parametrize(
    ("text", "known"),
    [("WHISK!", True), ("我想做面包", True), ("रोटी", True), ("the and a", False), ("qzx whis 足球 रात", False)],
)
def test_a_known_word_is_found_in_any_script(text, known):
    assert shares_a_word(text, ["Whisk the eggs, and a bit of flour.", "面包很好吃", "गरम रोटी।"]) == known


def test_an_encoder_with_only_pickled_weights_is_refused(tmp_path):
    name = tiny_encoder(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        local(name).embed("flour")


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
