"""From files to features."""

import json
import shutil

import h5py
import numpy as np
import pytest

from signlab.models.arms import ARMS
from signlab.models.corpus import Corpus
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor
from signlab.models.errors import InputError
from signlab.models.npz import write_npz
from signlab.models.recipes import PRESETS, View
from signlab.models.topics.constructed import Construction, construct
from signlab.models.topics.jobs import Location
from signlab.worker.topics.features import Sliding, features_of, read_openpose
from signlab.worker.topics.locations import format_of
from tests.shared import DATA, needs_shared

ARRAY = np.random.default_rng(0).normal(3, 2, (20, 150)).astype(np.float32)


def at(*paths, **more):
    return Location(tuple(map(str, paths)), format_of(paths[0]), **more)


def person(joints):
    triples = np.column_stack([joints, np.full(50, 0.8)])
    parts = {
        "pose": np.vstack([triples[:8], np.zeros((17, 3))]),
        "hand_right": triples[8:29],
        "hand_left": triples[29:],
    }
    return {f"{name}_keypoints_2d": part.ravel().tolist() for name, part in parts.items()}


def test_npy_parts_and_hdf5_give_the_same_features(tmp_path):
    np.save(tmp_path / "1.npy", ARRAY[:8])
    np.save(tmp_path / "2.npy", ARRAY[8:])
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file["-id"], file["other"] = ARRAY, ARRAY[:2]
    joined = features_of(at(tmp_path / "1.npy", tmp_path / "2.npy", start=2, end=12), "precomputed")
    assert np.allclose(joined, (ARRAY[2:12] - ARRAY[2:12].mean()) / ARRAY[2:12].std(), atol=2e-3)
    assert np.array_equal(joined, features_of(at(tmp_path / "all.h5", dataset="-id", start=2, end=12), "precomputed"))
    assert features_of(at(tmp_path / "1.npy"), "angular").shape == (8, 288)
    with pytest.raises(InputError, match="no array named 'absent'"):
        features_of(at(tmp_path / "all.h5", dataset="absent"), "precomputed")


@pytest.mark.parametrize(
    ("array", "kind", "message"),
    [
        (np.array([{"a": 1}]), "precomputed", "not a whole .npy file of numbers"),
        (np.zeros(5), "precomputed", "frames, width"),
        (np.zeros((0, 5)), "precomputed", "frames, width"),
        (np.full((3, 5), np.nan), "precomputed", "no finite number"),
        (np.zeros((3, 5)), "cartesian", "5 wide"),
        (np.zeros((3, 150)), "donor", "A donor reads"),
    ],
)
def test_unusable_arrays_are_refused(tmp_path, array, kind, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        features_of(at(tmp_path / "a.npy"), kind)


def test_an_hdf5_link_to_another_file_is_not_followed(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other, h5py.File(tmp_path / "a.h5", "w") as file:
        other["x"], file["id"] = ARRAY, h5py.ExternalLink(str(tmp_path / "other.h5"), "x")
    with pytest.raises(InputError, match="a group or a link"):
        features_of(at(tmp_path / "a.h5", dataset="id"), "precomputed")


def test_openpose_follows_the_signer_through_a_folder_or_a_zip(tmp_path):
    signer = np.random.default_rng(0).uniform(200, 600, (50, 2))
    frames = [[person(signer / 4), person(signer)], [], [person(signer + 2), person(signer * 2 + 900)]] * 4
    (folder := tmp_path / "video").mkdir()
    for number, people in enumerate(frames):
        (folder / f"video_{number}_keypoints.json").write_text(json.dumps({"people": people}))
    joints = read_openpose(folder)
    assert np.allclose(joints[0, :, :2], signer) and np.allclose(joints[11, :, :2], signer + 2)
    assert not joints[10, :, 2].any()
    shutil.make_archive(str(folder), "zip", folder)
    lifted = features_of(at(folder), "cartesian")
    assert lifted.shape == (12, 150) and lifted[:, 2::3].std() > 0.9
    assert np.array_equal(lifted, features_of(at(tmp_path / "video.zip"), "cartesian"))
    (folder / "video_5_keypoints.json").write_text('{"people": [{"pose_keypoints_2d": [1, 2]}]}')
    with pytest.raises(InputError, match="video_5_keypoints.json is not OpenPose's JSON"):
        read_openpose(folder)


@pytest.mark.parametrize("arm", ARMS)
def test_any_donor_slides_along_a_video(tmp_path, arm):
    corpus = generate(words=4, signers=1)
    corpus.xy[40:90] = np.nan  # the signer leaves for longer than a window
    write_npz(corpus, tmp_path / "video.npz")
    donor = Donor.untrained(ARMS[arm], PRESETS["smoke"].training, View(), ["a", "b"], seed=0)
    features = features_of(at(tmp_path / "video.npz"), "donor", Sliding(donor, window=1.0, stride=0.2))
    assert len(features) > 10 and features.astype(float).std() == pytest.approx(1, abs=0.01)


def test_constructed_videos_keep_signers_apart():
    videos = Corpus.from_clips(list(construct(generate(12, 5), Construction(topics=3, signs=4, videos=(6, 3, 3)))))
    signers = {split: set() for split in ("train", "val", "test")}
    for split, names in zip(videos.columns["split"], videos.columns["signers"], strict=True):
        signers[split] |= set(names.split(";"))
    assert all(signers.values()) and sum(map(len, signers.values())) == len(set().union(*signers.values()))


@needs_shared
def test_how2signs_own_files():
    samples = DATA / "formats" / "how2sign"
    (folder,) = (samples / "val" / "openpose_output" / "json").iterdir()
    joints = read_openpose(folder)[0]
    assert np.linalg.norm(joints[8, :2] - joints[4, :2]) < np.linalg.norm(joints[8, :2] - joints[7, :2])
    assert np.isfinite(features_of(at(folder), "angular")).all()
    with pytest.raises(InputError, match="not a whole .npy"):
        features_of(at(samples / "i3d_truncated.npy"), "precomputed")
