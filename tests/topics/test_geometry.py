"""Rotations, lifting and standardising, on known answers."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from signlab.models.corpus import skeleton
from signlab.models.errors import InputError
from signlab.models.topics import geometry
from signlab.models.topics.geometry import PARENT, TWIN, bones_of, rotations, standardised
from signlab.models.topics.lifting import lift
from signlab.models.topics.poses import Poses
from signlab.models.topics.sliding import windows

IDENTITY = [1, 0, 0, 0, 1, 0]


def joined(bones):
    joints = np.zeros((len(bones), 50, 3))
    for bone, parent in enumerate(PARENT):
        joints[:, bone + 1] = joints[:, parent] + bones[:, bone]
    return joints


def moving_skeleton(rng, frames=300):
    """Rigid bones, alike on both sides, that swing between the image plane and 63° towards the camera."""
    lengths, time = rng.uniform(0.3, 1, 49), np.arange(frames)[:, None]
    rise = 1.1 * np.sin(time * rng.uniform(0.02, 0.04, 49) + rng.uniform(0, 6, 49)) ** 2
    turn = rng.uniform(0, 6, 49) + 0.5 * np.sin(0.03 * time)
    directions = np.stack([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), -np.sin(rise)], axis=2)
    return joined(directions * (lengths + lengths[TWIN])[:, None])


def degrees_between(a, b):
    a, b = (bones / np.linalg.norm(bones, axis=2, keepdims=True) for bones in (bones_of(a), bones_of(b)))
    return np.degrees(np.arccos(np.clip((a * b).sum(axis=2), -1, 1)))


def test_the_joints_form_the_papers_tree():
    assert PARENT[:7].tolist() == [0, 1, 2, 3, 1, 5, 6]
    assert PARENT[7:13].tolist() == [4, 8, 9, 10, 11, 8]
    assert PARENT[28:34].tolist() == [7, 29, 30, 31, 32, 29]
    nodes = np.random.default_rng(0).normal(size=(2, 49, 3))
    joints = geometry.joints_of(nodes)
    assert np.array_equal(joints[:, 4], nodes[:, skeleton.RIGHT_WRIST])
    assert np.array_equal(joints[:, 8:29], nodes[:, skeleton.RIGHT_HAND])
    assert np.allclose(joints[:, 1], nodes[:, 1:3].mean(axis=1))
    assert np.array_equal(geometry.nodes_of(joints), nodes)


def test_a_right_angle_at_the_elbow_is_a_quarter_turn():
    bones = np.tile([1.0, 0, 0], (1, 49, 1))
    bones[0, 3] = 0, 2, 0  # the right forearm
    turned = rotations(joined(bones))[0]
    assert np.allclose(turned[2], [0, 1, 0, -1, 0, 0])
    assert np.allclose(turned[[0, 1, 3, 4, 5]], IDENTITY)


@pytest.mark.parametrize("seed", range(5))
def test_rotations_agree_with_scipy_and_ignore_length_and_position(seed):
    rng = np.random.default_rng(seed)
    bones = rng.normal(size=(3, 49, 3))
    ours = rotations(joined(bones))
    assert np.allclose(ours, rotations(joined(bones * rng.uniform(0.1, 9, (49, 1))) + rng.normal(0, 50, 3)), atol=1e-5)
    for bone in range(1, 49):
        matrix = Rotation.align_vectors(bones[0, bone], bones[0, PARENT[bone] - 1])[0].as_matrix()
        assert np.allclose(ours[0, bone - 1], matrix[:, :2].T.ravel(), atol=1e-5)


def test_missing_empty_and_folded_bones_give_rotations():
    bones = np.tile([1.0, 0, 0], (1, 49, 1))
    bones[0, 7], bones[0, 5] = 0, (-1, 0, 0)
    joints = joined(bones)
    joints[0, 40] = np.nan
    turned = rotations(joints)[0]
    assert np.allclose(turned[6:], IDENTITY)
    assert np.allclose(turned[4, :3], [-1, 0, 0])


@pytest.mark.parametrize("seed", range(3))
def test_lifting_recovers_a_projected_skeleton(seed):
    truth = moving_skeleton(np.random.default_rng(seed))
    lifted = lift(100 * truth[..., :2] + [640, 360], np.ones(truth.shape[:2]))
    assert degrees_between(lifted, truth).max() < 3
    ratios = np.linalg.norm(bones_of(lifted), axis=2) / np.linalg.norm(bones_of(truth), axis=2)
    assert np.ptp(ratios) < 0.01 * ratios.mean()


def test_lifting_smooths_noise_and_bridges_gaps_and_doubtful_frames():
    rng = np.random.default_rng(0)
    truth = moving_skeleton(rng)
    xy, confidence = truth[..., :2] + rng.normal(0, 0.01, (300, 50, 2)), np.full((300, 50), 0.9)
    xy[100:103], confidence[100:103] = rng.normal(0, 50, (3, 50, 2)), 0.2
    xy[200:204, 8:29], confidence[200:204, 8:29] = np.nan, 0
    lifted = lift(xy, confidence)
    errors = degrees_between(lifted, truth)
    assert errors.mean() < 4 and errors[100:103].mean() < 4 and errors[200:204, 8:28].mean() < 4

    def jitter(points):
        return np.abs(np.diff(points[:90, :, :2], 2, axis=0)).mean() / points[:90, :, :2].std()

    assert jitter(lifted) < 0.7 * jitter(xy)


def test_joints_that_are_never_seen_stay_missing():
    xy = moving_skeleton(np.random.default_rng(0), 40)[..., :2]
    xy[:, [3, 4, 6, 7]] = np.nan
    lifted = lift(xy, np.ones((40, 50)))
    assert np.array_equal(np.isnan(lifted[..., 2]), np.isnan(xy[..., 0]))
    with pytest.raises(InputError, match="confidence"):
        lift(xy, np.full((40, 50), 0.1))


def test_a_hands_depth_is_counted_from_its_wrist():
    z = np.zeros((1, 50))
    z[0, 4], z[0, 9] = -1.0, -0.25
    assert Poses(np.zeros((1, 50, 2)), z).in_three_dimensions()[0, [8, 9, 29], 2].tolist() == [-1, -1.25, 0]


def test_each_channel_is_standardised_over_frames_and_joints():
    points = np.random.default_rng(0).normal([5, -300, 0], [1, 40, 0], (60, 50, 3))
    points[:10, 7] = np.nan
    result = standardised(points).reshape(60, 50, 3).astype(float)
    known = result[~np.isnan(points[..., 0])]
    assert np.allclose(known.mean(axis=0), 0, atol=1e-3) and np.allclose(known.std(axis=0), [1, 1, 0], atol=1e-3)
    assert not result[:10, 7].any()


@pytest.mark.parametrize("seed", range(20))
def test_windows_cover_every_frame(seed):
    rng = np.random.default_rng(seed)
    frames = int(rng.integers(1, 400))
    spans = windows(frames, rng.choice([np.nan, 8, 30]), window=1.5, stride=0.4)
    assert {frame for span in spans for frame in range(span.start, span.stop)} == set(range(frames))
    assert len({span.stop - span.start for span in spans}) == 1
