import numpy as np
import torch

from signlab.models.clips.augment import mirror
from signlab.models.clips.cleanup import FRAMES_IN, FRAMES_OUT, cleaned_up
from signlab.models.corpus.skeleton import LEFT_HAND, RIGHT_HAND

ALL = ("rest", "bridge", "trim")


def sweep(depth=0.0):
    """One clip whose right hand is at x = the frame's number, with no left hand."""
    x = torch.zeros(1, FRAMES_IN, 49, 2)
    x[0, :, RIGHT_HAND, 0] = torch.arange(FRAMES_IN)[:, None]
    x[0, :, RIGHT_HAND, 1] = depth
    x[:, :, LEFT_HAND] = torch.nan
    return x


def frames_shown(x, steps):
    return cleaned_up(x, steps)[0, :, RIGHT_HAND.start, 0].numpy()


def test_trimming_stretches_the_sign_over_the_clip():
    x = sweep()
    x[:, :10, RIGHT_HAND] = x[:, 10 + FRAMES_OUT :, RIGHT_HAND] = torch.nan
    np.testing.assert_allclose(frames_shown(x, ["trim"]), 10 + np.arange(FRAMES_OUT))
    assert np.isnan(frames_shown(x, ["rest"])[0])


def test_short_gaps_are_bridged_and_long_ones_left():
    x = sweep()
    x[:, 4:10, RIGHT_HAND] = x[:, 30:50, RIGHT_HAND] = torch.nan
    expected = 2 * np.arange(FRAMES_OUT) + 0.5
    expected[15:25] = np.nan
    np.testing.assert_allclose(frames_shown(x, ["bridge"]), expected, atol=1e-5)


def test_a_hanging_hand_is_removed_but_a_low_sign_is_kept():
    x = sweep()
    x[:, :, LEFT_HAND] = 2.0
    assert cleaned_up(x, ALL)[:, :, LEFT_HAND].isnan().all()
    assert np.isfinite(frames_shown(sweep(depth=2.0), ALL)).all()


def test_a_clip_without_hands_keeps_its_body():
    x = sweep()
    x[:, :, RIGHT_HAND] = torch.nan
    result = cleaned_up(x, ALL)
    assert result[:, :, :7].isfinite().all() and result[:, :, 7:].isnan().all()


def test_tidying_commutes_with_mirroring():
    random = torch.Generator().manual_seed(0)
    x = torch.randn(6, FRAMES_IN, 49, 3, generator=random) + torch.randn(6, FRAMES_IN, 1, 1, generator=random)
    for hand in (LEFT_HAND, RIGHT_HAND):
        x[:, :, hand][torch.rand(6, FRAMES_IN, generator=random) < 0.7] = torch.nan
    torch.testing.assert_close(cleaned_up(mirror(x), ALL), mirror(cleaned_up(x, ALL)), equal_nan=True)
