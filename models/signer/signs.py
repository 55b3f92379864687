"""Invented signs, each a draw of handshape, orientation, place, movement and the other hand's part.

Lengths are in shoulder widths from between the shoulders: x inwards from the signing hand's side, y up, z forwards.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from signlab.models.signer.dice import Dice
from signlab.models.signer.hand import ACTIVE, PASSIVE, handshapes

ONCE, REPEATED, CIRCLING = range(3)
ABSENT, MIRRORING, ALTERNATING, PARALLEL, BASE = range(5)  # what the other hand does
FACE = 0.25  # places above this height are on the face

# x, y, and how often
_PLACES = {
    "forehead": (-0.15, 0.88, 4),
    "temple": (-0.35, 0.75, 5),
    "nose": (-0.05, 0.6, 3),
    "cheek": (-0.27, 0.48, 4),
    "mouth": (-0.02, 0.4, 6),
    "chin": (0, 0.28, 6),
    "neck": (-0.1, 0.05, 2),
    "chest": (-0.1, -0.3, 5),
    "near chest": (-0.4, -0.2, 3),
    "far shoulder": (0.23, -0.1, 3),
    "belly": (-0.1, -0.7, 2),
    "in front": (-0.4, -0.25, 14),
    "before the shoulder": (-0.55, -0.05, 12),
    "to the side": (-0.75, 0.2, 8),
    "low in front": (-0.55, -0.55, 6),
}
# Joints of a hand, and how often
_TOUCHING = {8: 40, 12: 18, 4: 8, 9: 12, 17: 10, 6: 7, 20: 3, 0: 2}
_TOUCHED = {9: 28, 0: 10, 4: 7, 8: 14, 12: 10, 16: 5, 20: 5, 5: 8, 6: 7, 17: 6}
_FAMILY, _SHARED = 4, 0.65


@dataclass(frozen=True, eq=False)
class Signs:
    """The features of several signs. The first axis of each field is the sign."""

    shape: Tensor  # (2, 13): the first and last handshape
    turn: Tensor  # (3,): roll, tilt and pitch
    twist: Tensor  # (3,): their change during a stroke
    place: Tensor  # (2,)
    move: Tensor  # (3,): from a stroke's start to its end
    arc: Tensor  # (3,): how far its middle leaves the straight line
    repetition: Tensor  # ONCE, REPEATED or CIRCLING
    arrives: Tensor  # bool: the stroke ends at the place, else it starts there
    wiggles: Tensor  # bool: of the fingers
    other: Tensor  # ABSENT to BASE
    meets: Tensor  # bool: two moving hands touch each other
    touching: Tensor  # the joint that is brought to the place, or to the base hand
    touched: Tensor  # the joint of the base hand
    base_shape: Tensor  # (13,)
    base_turn: Tensor  # (3,)
    base_place: Tensor  # (2,)

    def take(self, signs: Tensor) -> Self:
        """The signs at these indices."""
        return replace(self, **{field.name: getattr(self, field.name)[signs] for field in fields(self)})


def invent(count: int, dice: Dice) -> Signs:
    """New signs in families of four, which share most of their features, as a language's minimal pairs do."""
    signs = _unrelated(count, dice)
    heads = signs.take(torch.arange(count) // _FAMILY * _FAMILY)
    signs = _mixed(signs, heads, {field.name: dice.chance(_SHARED, count) for field in fields(Signs)})

    second = _unrelated(count, dice)  # a compound moves on to another sign
    compounds = replace(
        signs,
        shape=torch.stack([signs.shape[:, 0], second.shape[:, 0]], dim=1),
        twist=second.turn - signs.turn,
        move=F.pad(second.place - signs.place, (0, 1)),
        repetition=torch.full((count,), ONCE),
        arrives=torch.zeros(count, dtype=torch.bool),
    )
    return _mixed(signs, compounds, dict.fromkeys(vars(signs), dice.chance(0.12, count)))


def _mixed(signs: Signs, others: Signs, taken: dict[str, Tensor]) -> Signs:
    """Each feature from `others` for the signs of its mask."""
    features = {name: getattr(signs, name).clone() for name in taken}
    for name, mask in taken.items():
        features[name][mask] = getattr(others, name)[mask]
    return Signs(**features)


def _unrelated(count: int, dice: Dice) -> Signs:
    places = [place[:2] for place in _PLACES.values()], [place[2] for place in _PLACES.values()]
    direction = torch.cat([torch.eye(3), -torch.eye(3)])[dice.index([2, 2, 3, 3, 4, 1], count)]
    reach = dice.choice([0, 0.12, 0.28, 0.55], [15, 30, 30, 25], count, 1)
    twist = dice.choice([[1.4, 0, 0], [0, 0.7, 0], [0, 0, 1]], [2, 1, 2], count) * dice.normal(count, 1).sign()
    return Signs(
        shape=handshapes(count, ACTIVE, dice),
        turn=_turns(count, [38, 36, 22, 4], [10, 45, 20, 21, 4], dice),
        twist=twist * dice.uniform(0.6, 1.5, count, 1) * dice.chance(0.4, count, 1),
        place=dice.choice(*places, count) + 0.06 * dice.normal(count, 2),
        move=(direction + 0.25 * dice.normal(count, 3)) * reach,
        arc=0.1 * dice.normal(count, 3) * dice.chance(0.25, count, 1),
        repetition=dice.index([50, 38, 12], count),
        arrives=dice.chance(0.5, count),
        wiggles=dice.chance(0.05, count),
        other=dice.index([38, 20, 6, 3, 33], count),
        meets=dice.chance(0.35, count),
        touching=dice.choice(list(_TOUCHING), list(_TOUCHING.values()), count),
        touched=dice.choice(list(_TOUCHED), list(_TOUCHED.values()), count),
        base_shape=handshapes(count, PASSIVE, dice)[:, 0],
        base_turn=_turns(count, [10, 40, 48, 2], [2, 25, 20, 50, 3], dice),
        base_place=torch.tensor([0, -0.35]) + torch.tensor([0.08, 0.15]) * dice.normal(count, 2),
    )


def _turns(count: int, tilts: list[float], pitches: list[float], dice: Dice) -> Tensor:
    roll = dice.choice([0.1, 0.8, 1.55, 2.3, 3.0], [30, 10, 25, 10, 25], count)  # the palm forwards … to the signer
    tilt = dice.choice([0, 0.6, 1.3, 2.2], tilts, count)  # the fingers up … inwards and down
    pitch = dice.choice([-0.35, 0.1, 0.7, 1.35, 2.1], pitches, count)  # the fingers back … forwards and down
    return torch.stack([roll, tilt, pitch], dim=1) + 0.15 * dice.normal(count, 3)
