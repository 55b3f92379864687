"""An ensemble of small networks, each of which reads both hands with the same weights.

Mirroring a clip only swaps the two hands' outputs. These are given as their sum and their difference, so the mirror
image of an output is the same output with its second side negated.

Activations are (clips, channels, 2 hands, frames) in channels-last memory, where convolutions are fastest.
"""

from itertools import cycle, islice

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signlab.models.networks.hand_inputs import COMMON, EXTRAS, HandInputs
from signlab.models.recipes import HANDS_TRAITS

SIZE = 64  # of a member's output, for each side
MOMENTS = 8  # at most
_DROPOUT = 0.1


class Block(nn.Module):
    """Each hand looks at its own nearby frames, and at the other hand."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.norm = nn.BatchNorm2d(width)
        self.own = nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation))
        self.other = nn.Conv2d(width, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """The input, plus what each hand has seen."""
        y = self.norm(x)
        y = F.gelu(self.own(y) + self.other(y).flip(2))
        if self.training:  # channels are dropped for a whole clip, which needs few random numbers
            y = y * F.dropout(torch.ones_like(y[:, :, :, :1]), self.dropout)
        return x + y


class Member(nn.Module):
    """One network of the ensemble. It reads this many `features` of each hand in each frame."""

    def __init__(self, features: int, width: int, blocks: int, dropout: float = _DROPOUT) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Conv2d(2 * features, width, 1), nn.GELU(), nn.Conv2d(width, width, 1), nn.GELU())
        self.blocks = nn.Sequential(*(Block(width, 2 ** (i % 3), dropout) for i in range(blocks)))
        self.norm = nn.BatchNorm2d(width)
        self.pool = nn.Sequential(nn.BatchNorm1d(2 * width), nn.Linear(2 * width, SIZE))

    def forward(self, inputs: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """The whole clip (clips, 2 hands, SIZE), and its moments (clips, moments, 2 hands, width)."""
        x = self.blocks(self.read(inputs) * seen)
        rows = x.permute(0, 2, 3, 1)
        whole = self.pool(torch.cat([rows.mean(dim=2), rows.max(dim=2).values], dim=2).flatten(0, 1))
        x = self.norm(x)
        if x.shape[3] > MOMENTS:
            x = F.adaptive_avg_pool2d(x, (2, MOMENTS))
        return whole.unflatten(0, (-1, 2)), x.permute(0, 3, 2, 1)


class Hands(nn.Module):
    """The encoder `hands`. Each member reads the common features and one of the EXTRAS."""

    traits = HANDS_TRAITS

    def __init__(self, channels: int, width: int, blocks: int, members: int = 1) -> None:
        """`channels` is taken as every encoder takes it; only x and y are read."""
        super().__init__()
        self.inputs, self.extras = HandInputs(), list(islice(cycle(EXTRAS), members))
        self.members = nn.ModuleList(Member(COMMON + EXTRAS[extra], width, blocks) for extra in self.extras)

    def forward(self, x: Tensor) -> Tensor:
        """(clips, frames, 49, channels), NaN where not tracked -> (clips, size)."""
        return self.parts(x)[0].flatten(1)

    def parts(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The whole clip (members, 2 sides, SIZE) and its moments (moments, members, 2 sides, width), for each clip."""
        with torch.autocast(x.device.type, enabled=False):  # half precision would blur the fingers
            common, extras, seen = self.inputs(x)
        inputs = {name: in_twos(torch.cat([common, extra], dim=3)) for name, extra in extras.items()}
        seen = in_twos(seen).amax(dim=1, keepdim=True)
        return joined([member(inputs[extra], seen) for member, extra in zip(self.members, self.extras, strict=True)])


def joined(outputs: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """The members' outputs as an encoder's parts."""
    whole, moments = zip(*outputs, strict=True)
    return _sides(torch.stack(whole, dim=1)), _sides(torch.stack(moments, dim=2))


def in_twos(features: Tensor) -> Tensor:
    """(clips, 2, frames, features) as an activation with two frames a step, which halves the work."""
    clips, _, frames, size = features.shape
    return features[:, :, : frames // 2 * 2].reshape(clips, 2, frames // 2, 2 * size).permute(0, 3, 1, 2)


def _sides(hands: Tensor) -> Tensor:
    left, right = hands.unbind(dim=-2)
    return torch.stack([right + left, right - left], dim=-2)
