"""A jointed right hand in three dimensions, and the handshapes that it can make.

Lengths are in palms (base to middle knuckle). Before it is turned, x is towards the thumb, y along the fingers, and z
out of the palm. A handshape is 13 numbers: see the slices below.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from signlab.models.signer.dice import Dice

# Radians at each finger's knuckle and middle joint; the fingers' spread; the thumb's tip; 1 if it meets a fingertip.
KNUCKLES, MIDDLES, SPREAD, THUMB, PINCH = slice(0, 4), slice(4, 8), 8, slice(9, 12), 12
RELAXED = torch.tensor([0.4] * 4 + [0.5] * 4 + [0.4, 0.6, 0.9, 0.35, 0])

_KNUCKLE_PLACES = torch.tensor([[0.27, 0.04, -0.17, -0.36], [0.97, 1.0, 0.94, 0.83], [0.02, 0, 0.02, 0.06]])
_BONES = torch.tensor([[0.42, 0.25, 0.21], [0.46, 0.29, 0.23], [0.42, 0.27, 0.22], [0.33, 0.21, 0.19]])
_FAN = torch.tensor([0.22, 0.02, -0.16, -0.4])  # radians from the y axis, when spread

_STRAIGHT, _FLAT, _CURVED, _HOOKED, _CLOSED, _ROUND = range(6)
_BENDS = torch.tensor([[0.08, 0.08], [1.15, 0.2], [0.45, 0.7], [0.15, 1.45], [1.25, 1.75], [0.8, 1.0]])
_OUT, _ALONGSIDE, _ACROSS, _OPPOSED, _PINCHING = range(5)
_THUMBS = torch.tensor(
    [[1.0, 0.78, 0.15], [0.45, 1.15, 0.2], [0.03, 0.92, 0.45], [0.45, 0.92, 0.72], [0.45, 0.9, 0.72]]
)
# The selected fingers, from the index to the little one. The others are closed or, beside a ring, open.
_SELECTED = [list(map(int, fingers)) for fingers in ("1111", "1000", "1100", "0000", "0001", "1001", "1110", "0100")]
ACTIVE, PASSIVE = (40, 22, 13, 14, 4, 2, 2, 3), (60, 12, 5, 20, 1, 1, 1, 0)  # how often a hand selects each


def handshapes(count: int, selection: Sequence[float], dice: Dice) -> Tensor:
    """(count, 2, 13): a sign's first and last handshape. A quarter of signs open or close the selected fingers."""
    selected = dice.choice(_SELECTED, selection, count).bool()
    ring = dice.chance(0.2, count) & (selected.sum(dim=1) == 1) & ~selected[:, 3]
    first = torch.where(ring, dice.choice([_FLAT, _ROUND], [1, 2], count), dice.index([55, 12, 13, 9, 2, 9], count))
    bend = torch.stack([first, dice.index([25, 15, 8, 14, 26, 12], count)], dim=1)
    others = torch.where(ring[:, None], _BENDS[_STRAIGHT] + 0.1, _BENDS[_CLOSED])
    fingers = torch.where(selected[:, None, None], _BENDS[bend][..., None], others[:, None, :, None])
    together = (bend == _FLAT) | (bend == _CLOSED)
    spread = (dice.chance(0.4, count) | ring)[:, None] * torch.where(together, 0.3, 1.0)

    usual = torch.where(selected.all(dim=1), dice.index([4, 4, 1, 1], count), dice.index([22, 22, 48, 8], count))
    thumb = torch.where(bend == _CLOSED, _ACROSS, usual[:, None])
    thumb = torch.where((bend == _CURVED) & dice.chance(0.6, count, 2), _OPPOSED, thumb)
    can_pinch = ((bend == _FLAT) | (bend == _ROUND)) & selected.any(dim=1, keepdim=True)
    thumb = torch.where(can_pinch & dice.chance(0.65, count, 2), _PINCHING, thumb)

    both = torch.cat([fingers.flatten(2), spread[..., None], _THUMBS[thumb], (thumb == _PINCHING)[..., None]], dim=2)
    changing = torch.where(dice.chance(0.5, count, 1, 1), both, both.flip(1))
    return torch.where(dice.chance(0.27, count, 1, 1), changing, both[:, :1])


def joints(shape: Tensor, turn: Tensor, build: Tensor) -> Tensor:
    """(3, 21, hands, clips, frames) about the hand's base, with x inwards, y up and z towards the camera.

    `shape` is (13, hands, clips, frames), and `turn` likewise holds roll, tilt and pitch: with all three at 0, the
    fingers point up and the palm faces the camera. `build` (2, 1, clips, 1) scales the fingers and the hand's width.
    """
    knuckles, middles, places = shape[KNUCKLES], shape[MIDDLES], _over_time(_KNUCKLE_PLACES)[:, :, None]
    angles = torch.stack([knuckles, knuckles + middles, knuckles + 1.6 * middles], dim=1)
    bones = _over_time(_BONES) * build[0] * (1 - 0.07 * angles.clamp(min=0))  # trackers shorten curled fingers
    along, out = (bones * angles.cos()).cumsum(dim=1), (bones * angles.sin()).cumsum(dim=1)
    fan = (_over_time(_FAN) * shape[SPREAD])[:, None]
    fingers = torch.stack([along * fan.sin() - 0.3 * out * places[0], along * fan.cos(), out])  # they close inwards
    fingers = F.pad(fingers, (0, 0, 0, 0, 0, 0, 1, 0)) + places

    curl = knuckles + middles
    met = torch.where(curl[0] > curl[1] - 0.6, fingers[:, 0, 3], fingers[:, 1, 3]) + _over_time([0.03, -0.06, 0])
    thumb = _thumb(torch.lerp(shape[THUMB], met, shape[PINCH].clamp(0, 1)))
    points = torch.cat([torch.zeros_like(thumb[:, :1]), thumb, fingers.flatten(1, 2)], dim=1)
    points[0] *= build[1]
    for angle, axes in zip(turn, ((0, 2), (0, 1), (2, 1)), strict=True):
        points = turned(points, angle, *axes)
    return points


def turned(points: Tensor, angle: Tensor, towards: int, away: int) -> Tensor:
    """Points (3, ...) turned so that the axis `away` moves towards the axis `towards`."""
    axes, cos, sin = list(points), angle.cos(), angle.sin()
    axes[towards], axes[away] = cos * points[towards] + sin * points[away], cos * points[away] - sin * points[towards]
    return torch.stack(axes)


def _thumb(tip: Tensor) -> Tensor:
    """(3, 4, ...): a bow from the thumb's root to its tip, which bulges more the nearer they are."""
    root = _over_time([0.24, 0.2, 0.1])
    slack = (1.05 - (tip - root).square().sum(dim=0).sqrt()).clamp(min=0.08)
    bulge = _over_time([0.75, 0, 0.3])[:, None] * _over_time([0, 0.9, 0.75, 0]) * slack
    return root[:, None] + (tip - root)[:, None] * _over_time([0, 0.4, 0.73, 1]) + bulge


def _over_time(values: Tensor | list[float]) -> Tensor:
    return torch.as_tensor(values)[..., None, None, None]
