from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signlab.models.clips.dominance import by_motion
from signlab.models.corpus import Clip, Corpus
from signlab.models.corpus.hand_motion import hand_motion
from signlab.models.corpus.normalise import normalised
from signlab.models.corpus.synthetic import generate
from signlab.models.errors import InputError
from signlab.models.measures import measure
from signlab.models.npz import read_npz, to_arrays, write_npz
from tests.shared import DATA, needs_shared

CORPUS = generate(words=4, signers=4)


def test_a_corpus_survives_export_and_import(tmp_path):
    write_npz(CORPUS, tmp_path / "c.npz")
    np.testing.assert_equal(to_arrays(read_npz(tmp_path / "c.npz")), to_arrays(CORPUS))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"xy": None}, "lacks the array xy"),
        ({"xy": np.zeros((5, 33, 2))}, r"shape \(frames, 49, 2\)"),
        ({"offsets": CORPUS.offsets[:-1]}, "must run from 0"),
        ({"label": CORPUS.label[:-1]}, "describes 16 clips"),
        ({"label": CORPUS.label.astype(object)}, "Python objects are never loaded"),
        ({"label": np.full(16, " ")}, "needs a word"),
        ({"clip_id": np.full(16, "x")}, "must be unique"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, change, message):
    np.savez(tmp_path / "c.npz", **{k: v for k, v in (to_arrays(CORPUS) | change).items() if v is not None})
    with pytest.raises(InputError, match=message):
        read_npz(tmp_path / "c.npz")


def test_points_written_as_zeros_are_missing(tmp_path):
    np.savez(tmp_path / "c.npz", **to_arrays(CORPUS) | {"xy": np.nan_to_num(CORPUS.xy)})
    np.testing.assert_equal(read_npz(tmp_path / "c.npz").xy, CORPUS.xy)


@given(st.floats(0.4, 2.5), st.floats(0.3, 3), st.floats(-0.5, 0.5), st.booleans())
def test_the_camera_drops_out(aspect, zoom, shift, shoulders):
    pixels = CORPUS.xy * (4 / 3, 1) * zoom + shift
    filmed = replace(CORPUS, xy=pixels / (aspect, 1), aspect=np.full(len(CORPUS), aspect))
    np.testing.assert_allclose(normalised(filmed, 2, shoulders), normalised(CORPUS, 2, shoulders), atol=1e-3)


def test_clips_are_in_shoulder_widths_and_an_unknown_aspect_is_four_to_three():
    points = normalised(replace(CORPUS, aspect=np.full(len(CORPUS), np.nan)))
    np.testing.assert_allclose(np.median(points[:, 1:3], axis=0), [[0.5, 0], [-0.5, 0]], atol=0.01)
    np.testing.assert_array_equal(np.isnan(points), np.isnan(CORPUS.xy))


@pytest.mark.parametrize(("left", "flipped"), [(1.19, False), (1.21, True)])
def test_the_rule_flips_above_its_threshold(left, flipped):
    points = np.zeros((2, 49, 2), np.float32)
    points[1, 7:28, 0], points[1, 28:, 1] = left, 1
    assert by_motion(points, np.array([0, 2]), 1.2).tolist() == [flipped]


def test_a_missing_point_counts_as_zero_and_clips_do_not_touch():
    points = np.full((3, 49, 2), np.nan, np.float32)
    points[0, 7], points[2, 28] = (1, 2), (5, 5)
    assert hand_motion(points, np.array([0, 2, 3])).tolist() == [[3, 0], [0, 0]]
    assert not hand_motion(points, np.array([0, 2, 3]), skip_gaps=True).any()


def test_chunks_cover_the_corpus():
    chunks = list(CORPUS.chunks(frames=70))
    assert len(chunks) > 3
    np.testing.assert_equal(np.concatenate([chunk.xy for chunk in chunks]), CORPUS.xy)


def test_the_generators_left_handers_lead_with_the_left():
    corpus = generate(words=20, signers=6)
    one_handed = np.char.endswith(corpus.label, "-one")
    assert np.mean(measure(corpus).dominance[one_handed] == corpus.columns["handedness"][one_handed]) > 0.7


def test_clips_without_landmarks_have_no_fingerprint():
    empty = Corpus.from_clips([Clip("a", "word", np.full((3, 49, 2), np.nan))])
    assert measure(empty).fingerprint.tolist() == [0]


@needs_shared
@pytest.mark.parametrize(
    ("name", "missing", "left"),
    [("bsl15", 48, 30), ("include50", 19, 14), ("libras11", 91, 5), ("hzj9-mirrored", 99, 92)],
)
def test_real_corpora_give_their_published_shares(name, missing, left):
    measures = measure(read_npz(DATA / "corpora" / f"{name}.npz"))
    assert (round(100 * measures.hand_missing.mean()), round(100 * (measures.dominance == "left").mean())) == (
        missing,
        left,
    )


@pytest.mark.parametrize("stored", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_a_mapped_file_reads_as_one_in_memory_does(stored, order, tmp_path, monkeypatch):
    corpus, path = generate(12, 14), tmp_path / "corpus.npz"
    xy = np.asarray(np.nan_to_num(corpus.xy), stored, order)  # zero for a lost point
    np.savez_compressed(path, xy=xy, z=xy[..., 0], offsets=corpus.offsets, label=corpus.label)
    monkeypatch.setattr("signlab.models.npz._MAPPED_FROM_BYTES", 0)
    read = read_npz(path)
    np.testing.assert_allclose(read.xy, corpus.xy, atol=1e-3)
    np.testing.assert_array_equal(read.z, read.xy[..., 0])
    assert read.label.tolist() == corpus.label.tolist()
