"""Clean-up of a clip before a network sees it. Shapes are fixed and operations plain, so that it exports to ONNX."""

from collections.abc import Collection

import torch
from torch import Tensor

from signlab.models.corpus.skeleton import BODY, NODES

FRAMES_IN, FRAMES_OUT = 64, 32
_REST = 1.3  # shoulder widths below the shoulders: about the waist
_REST_BELOW_PEAK = 0.5  # a sign that is made low down is not a rest
_LONGEST_GAP = 12  # of FRAMES_IN


def cleaned_up(x: Tensor, steps: Collection[str]) -> Tensor:
    """(clips, FRAMES_IN, 49, channels) -> (clips, FRAMES_OUT, 49, channels), NaN where not tracked.

    "rest" removes hands that hang down, "bridge" fills a hand's short gaps, "trim" drops the frames without a hand.
    """
    hands = hands_of(x)
    if "rest" in steps:
        hands = _without_resting(hands)
    if "bridge" in steps:
        hands = _bridged(hands)
    busy = _seen(hands).any(dim=2) if "trim" in steps else torch.ones_like(x[:, :, 0, 0], dtype=torch.bool)
    return _stretched(with_hands(x, hands), busy | ~busy.any(dim=1, keepdim=True))


def hands_of(x: Tensor) -> Tensor:
    """(clips, frames, 2, 21, channels): the left hand, then the right."""
    return x[:, :, BODY.stop :].unflatten(2, (2, (NODES - BODY.stop) // 2))


def with_hands(x: Tensor, hands: Tensor) -> Tensor:
    """The clips with their hands replaced. The inverse of `hands_of`."""
    return torch.cat([x[:, :, BODY], hands.flatten(2, 3)], dim=2)


def blend(a: Tensor, b: Tensor, share: Tensor) -> Tensor:
    """Linear, but beside a gap the nearer frame is taken, so no point is ever blended with a missing one."""
    blended = torch.lerp(a, b, share)
    return torch.where(blended.isnan(), torch.where(share < 0.5, a, b), blended)


def _seen(hands: Tensor) -> Tensor:
    return ~hands[..., 0].sum(dim=3).isnan()


def _without_resting(hands: Tensor) -> Tensor:
    """Whether a resting hand is tracked depends on how the picture was framed, not on the sign."""
    depth = torch.where(_seen(hands), hands[..., 1].mean(dim=3), torch.inf)
    limit = (depth.amin(dim=(1, 2), keepdim=True) + _REST_BELOW_PEAK).clamp(min=_REST)
    return torch.where((depth < limit)[..., None, None], hands, torch.nan)


def _bridged(hands: Tensor) -> Tensor:
    frames = hands.shape[1]
    time = torch.arange(frames, device=hands.device, dtype=torch.float32)
    now, seen = time[:, None, None], _seen(hands).transpose(1, 2)[:, None]  # against (clips, now, hand, other frame)
    before = torch.where(seen & (time <= now), time, -frames).amax(dim=3)
    after = torch.where(seen & (time >= now), time, 2 * frames).amin(dim=3)
    a, b = (hands.gather(1, i.clamp(0, frames - 1).long()[..., None, None].expand_as(hands)) for i in (before, after))
    share = (time[:, None] - before) / (after - before).clamp(min=1)
    short = after - before <= _LONGEST_GAP + 1
    return torch.where(short[..., None, None], torch.lerp(a, b, share[..., None, None]), torch.nan)


def _stretched(x: Tensor, kept: Tensor) -> Tensor:
    """The kept frames, end to end, resampled to FRAMES_OUT."""
    passed = kept.float().cumsum(dim=1)
    last = passed[:, -1:] - 1
    centres = (torch.arange(FRAMES_OUT, device=x.device) + 0.5) / FRAMES_OUT
    position = (centres * (last + 1) - 0.5).clamp(min=0).minimum(last)

    def frame(rank: Tensor) -> Tensor:
        index = (passed[:, None] <= rank[..., None]).sum(dim=2)
        return x.gather(1, index[..., None, None].expand(-1, -1, *x.shape[2:]))

    before = position.floor()
    return blend(frame(before), frame((before + 1).minimum(last)), (position - before)[..., None, None])
