"""A corpus made ready for a network: normalised, masked, canonicalised, and sampled a batch at a time."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Generator, Tensor

from signlab.models.arms import Arm, registry
from signlab.models.clips.augment import mirror, uniform
from signlab.models.clips.cleanup import FRAMES_IN, FRAMES_OUT, blend, cleaned_up
from signlab.models.corpus import Corpus, mapped
from signlab.models.corpus.normalise import normalised
from signlab.models.corpus.skeleton import NODES
from signlab.models.recipes import Recipe, View

_TEST_TRIM = 0.025  # of a clip, from each end


def best_device() -> torch.device:
    """The GPU if there is one, else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _mapped(frames: int, channels: int) -> Tensor:
    return torch.from_numpy(mapped((frames, NODES, channels), np.float32))


@dataclass(frozen=True, eq=False)
class Clips:
    """All of a corpus's frames end to end on one device, in shoulder widths."""

    points: Tensor  # (frames, 49, channels), NaN where not tracked or masked
    starts: Tensor  # (clips,)
    lengths: Tensor  # (clips,)
    mirrored: np.ndarray  # (clips,) bool: the arm's rule flipped this clip

    @classmethod
    def prepare(cls, corpus: Corpus, view: View, arm: Arm, device: torch.device | None = None) -> Self:
        """Mirror the clips that `arm`'s rule picks. Pass `arm.at(stage)` to honour `mirror_at`."""
        rule, masked = registry.load("dominance", arm.dominance), np.setdiff1d(np.arange(NODES), view.nodes)
        points = _mapped(len(corpus.xy), view.channels)
        flags, done = [], 0
        for chunk in corpus.chunks():
            part = normalised(chunk, view.channels, view.shoulders)
            part[:, masked] = np.nan
            flags.append(np.asarray(rule(part, chunk.offsets, arm.threshold), bool))
            frames = np.repeat(flags[-1], chunk.lengths)
            part[frames] = mirror(torch.from_numpy(part[frames])).numpy()
            points[done : done + len(part)] = torch.from_numpy(part)
            done += len(part)
        device = device or best_device()
        starts, lengths = (torch.tensor(a, device=device) for a in (corpus.offsets[:-1], corpus.lengths))
        clips = cls(points.to(device), starts, lengths, np.concatenate(flags))
        return clips.cleaned_up(arm.tidy) if arm.tidy else clips

    def cleaned_up(self, steps: Collection[str]) -> Self:
        """Every clip cleaned up, which leaves it FRAMES_OUT frames long."""
        device, points = self.points.device, _mapped(len(self) * FRAMES_OUT, self.points.shape[2])
        for part, starts, lengths in zip(
            points.split(128 * FRAMES_OUT), self.starts.split(128), self.lengths.split(128), strict=True
        ):
            part.copy_(cleaned_up(self.resample(starts, lengths, FRAMES_IN), steps).flatten(0, 1))
        starts = FRAMES_OUT * torch.arange(len(self), device=device)
        return replace(self, points=points.to(device), starts=starts, lengths=torch.full_like(starts, FRAMES_OUT))

    def __len__(self) -> int:
        return len(self.starts)

    def index(self, clips: np.ndarray) -> Tensor:
        """Indices as a tensor on the clips' device."""
        return torch.tensor(clips, dtype=torch.int64, device=self.starts.device)

    def whole(self, clips: Tensor, frames: int) -> Tensor:
        """(clips, frames, 49, channels) for testing."""
        trim = (self.lengths[clips] * _TEST_TRIM).long()
        return self.resample(self.starts[clips] + trim, self.lengths[clips] - 2 * trim, frames)

    def windows(self, clips: Tensor, recipe: Recipe, random: Generator) -> Tensor:
        """(clips, frames, 49, channels) for training: a random window of each clip."""
        lengths = self.lengths[clips]
        kept = (
            (lengths * uniform(random, recipe.crop, 1, len(clips)))
            .long()
            .clamp(min=recipe.crop_frames)
            .minimum(lengths)
        )
        skipped = ((lengths - kept + 1) * uniform(random, 0, 1, len(clips))).long().minimum(lengths - kept)
        return self.resample(self.starts[clips] + skipped, kept, recipe.frames)

    def resample(self, starts: Tensor, lengths: Tensor, frames: int) -> Tensor:
        """Linear in time. Beside a gap the nearer frame is taken, so no point is ever blended with a missing one."""
        last = lengths[:, None] - 1
        centres = (torch.arange(frames, device=starts.device) + 0.5) / frames
        position = (centres * lengths[:, None] - 0.5).clamp(min=0).minimum(last)
        before = position.long()
        share = (position - before)[..., None, None]
        a, b = self.points[starts[:, None] + before], self.points[starts[:, None] + (before + 1).minimum(last)]
        return blend(a, b, share)
