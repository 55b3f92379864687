"""The network of `hands`, with members that each see only part of a sign.

One network that sees everything tells its few training words apart by whatever is easiest. A member that sees only
handshapes, or only movement, has to learn those well, and their matches together are better than its own.
"""

from itertools import cycle, islice

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signlab.models.networks.hands import Member, in_twos, joined
from signlab.models.networks.stream_inputs import GROUPS, StreamInputs
from signlab.models.recipes import STREAMS_TRAITS

# The groups of features that each member reads, in turn.
STREAMS = {
    "whole": ("joints", "place", "contact", "facing", "distances", "tips", "bones", "velocity", "repetition"),
    "movement": ("place", "contact", "tips", "velocity", "repetition"),
    "handshape": ("joints", "seen", "facing", "distances", "bones", "upright"),
    "form": ("seen", "distances", "upright", "contact", "repetition"),  # neither where a hand is nor where it points
}
_DROPOUT = 0.2  # of features and of channels, each for a whole clip


class Streams(nn.Module):
    """The encoder `streams`."""

    traits = STREAMS_TRAITS

    def __init__(self, channels: int, width: int, blocks: int, members: int = 1) -> None:
        """`channels` is taken as every encoder takes it; only x and y are read."""
        super().__init__()
        self.inputs, self.reads = StreamInputs(), list(islice(cycle(STREAMS.values()), members))
        sizes = (sum(GROUPS[name] for name in read) for read in self.reads)
        self.members = nn.ModuleList(Member(size, width, blocks, _DROPOUT) for size in sizes)

    def forward(self, x: Tensor) -> Tensor:
        """(clips, frames, 49, channels), NaN where not tracked -> (clips, size)."""
        return self.parts(x)[0].flatten(1)

    def parts(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """As `Hands.parts`."""
        with torch.autocast(x.device.type, enabled=False):  # half precision would blur the fingers
            groups = self.inputs(x)
        seen = in_twos(groups["seen"]).amax(dim=1, keepdim=True)
        outputs = []
        for member, read in zip(self.members, self.reads, strict=True):
            features = torch.cat([groups[name] for name in read], dim=3)
            if self.training:
                features = features * F.dropout(torch.ones_like(features[:, :, :1]), _DROPOUT)
            outputs.append(member(in_twos(features), seen))
        return joined(outputs)
