from dataclasses import replace

import pytest
import torch

from signlab.models.clips.cleanup import hands_of
from signlab.models.donor.losses import lesson_loss
from signlab.models.signer import lessons
from signlab.models.signer.dice import Dice
from signlab.models.signer.hand import joints
from signlab.models.signer.performance import perform
from signlab.models.signer.signs import ABSENT, BASE, invent


def test_lessons_follow_their_seed_alone():
    state = torch.get_rng_state()
    first, again, other = (next(lessons(8, 16, seed)).nan_to_num() for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other) and torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(("signs", "frames"), [(1, 8), (7, 37), (300, 8)])
def test_lessons_are_whole_hands_of_a_human_size_within_reach(signs, frames):
    clips = next(lessons(signs, frames, 0))
    assert clips.shape == (2 * signs, frames, 49, 2)
    hands = hands_of(clips)
    assert torch.equal(hands.isnan().any(dim=3), hands.isnan().all(dim=3)) and hands.nan_to_num().abs().max() < 3
    assert 0.1 < (hands[..., 9, :] - hands[..., 0, :]).norm(dim=-1).nanmedian() < 0.4


def test_neighbours_are_the_same_sign():
    places = hands_of(next(lessons(200, 16, 0)))[:, 8, 1].flatten(1)
    same, other = ((places[0::2] - places[1::2].roll(shift, 0)).norm(dim=1).nanmedian() for shift in (0, 9))
    assert same < 0.6 * other


def test_an_open_right_hand_faces_the_camera_with_its_thumb_inwards():
    shape = torch.tensor([0.0] * 9 + [1, 0.8, 0, 0])[:, None, None, None]
    x, y, _ = joints(shape, torch.zeros(3, 1, 1, 1), torch.ones(2, 1, 1, 1)).flatten(1)
    assert x[4] > x[8] > x[12] > x[16] > x[20] and y.argmax() == 12


def test_a_fingertip_meets_its_joint_of_the_base_hand():
    signs = invent(200, Dice(0))
    every = torch.ones(200, dtype=torch.int64)
    signs = replace(signs, other=BASE * every, move=0 * signs.move, touching=8 * every, touched=20 * every)
    left, right = hands_of(perform(signs, 16, Dice(1)))[:, 8].unbind(dim=1)
    gaps = (right[:, 8, None] - left).norm(dim=2).nanmedian(dim=0).values
    assert gaps.argmin() == 20 and gaps[20] < 0.1
    assert hands_of(perform(replace(signs, other=ABSENT * every), 16, Dice(1)))[:, :, 0].isnan().all()


def test_the_lesson_loss_wants_neighbours_alike_in_either_image():
    signs = torch.randn(10, 3, 2, 32, generator=torch.Generator().manual_seed(0))
    pairs = torch.stack([signs, signs * torch.tensor([[1], [-1]])], dim=1).flatten(0, 1)
    assert lesson_loss(pairs) < 0.01 and lesson_loss(pairs.roll(1, 0)) > 5
