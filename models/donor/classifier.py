"""An arm's input features and encoder, under a head with one output a word."""

import copy
import inspect
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signlab.models.arms import Arm, registry
from signlab.models.clips import Clips
from signlab.models.clips.augment import mirror
from signlab.models.clips.pseudo_classes import changes_among
from signlab.models.corpus.skeleton import LEFT_HAND, NODES
from signlab.models.donor.losses import CosineHead, CriterionHead, Head, PairLoss, lesson_loss, unit
from signlab.models.donor.whitening import Whitening
from signlab.models.errors import InputError, listing
from signlab.models.recipes import Recipe, traits_of

UNKNOWN = -100  # a phonological feature that the table does not give for this word
_WHOLE_SHARE = 1 / 3  # of an aligned cosine; the rest is the moments'
_LESSON_WEIGHT = 0.7


def _build_encoder(name: str, channels: int, recipe: Recipe) -> nn.Module:
    """A module is copied with its weights. A notebook's class is given those of the sizes that it names."""
    encoder = registry.load("encoders", name)
    if isinstance(encoder, nn.Module):
        return copy.deepcopy(encoder).cpu()
    members = {"members": recipe.members} if traits_of(name).ensemble else {}
    if not isinstance(name, registry.OwnStep):
        return encoder(channels, recipe.width, recipe.blocks, **members)
    sizes = {"channels": channels, "width": recipe.width, "blocks": recipe.blocks, **members}
    signature = inspect.signature(encoder)
    named = {key: size for key, size in sizes.items() if key in signature.parameters}
    try:
        signature.bind(**named)
    except TypeError as error:
        raise InputError(
            f"encoder: '{name}' cannot be built from {listing(sizes)} ({error}). Pass an nn.Module that is built."
        ) from None
    return encoder(**named)


class Classifier(nn.Module):
    """The whole network of a donor: features, encoder, head, and the heads of the auxiliary losses."""

    encoder: Any
    head: Head

    def __init__(self, arm: Arm, recipe: Recipe, channels: int, words: int, phonology: Sequence[int] = ()) -> None:
        """`phonology` holds the number of values of each auxiliary feature."""
        super().__init__()
        self.frames, self.phonology_weight, self.pairs_weight = recipe.frames, arm.phonology, arm.pairs
        self.features = [registry.load("features", name) for name in arm.features]
        sample = torch.linspace(-1, 1, 2 * recipe.frames * NODES * channels).view(2, recipe.frames, NODES, channels)
        self.encoder = _build_encoder(arm.encoder, self.inputs(sample).shape[3], recipe)
        self.has_parts, self.cosine_scale = traits_of(arm.encoder).parts, traits_of(arm.encoder).cosine_scale
        self.shape, self.moment_size = self._measure(arm.encoder, sample)
        self.whitening = nn.ModuleList()  # of the whole clip and of its moments, or empty
        loss = registry.load("losses", arm.loss)
        self.make_head = loss if inspect.isclass(loss) and issubclass(loss, Head) else partial(CriterionHead, loss)
        self.new_head(words, len(changes_among(arm.invent)))
        if arm.pairs:
            self.pairs = PairLoss(self.shape[0], self.moment_size)
        # Last, so that with the same seed the other weights start the same with or without them.
        self.auxiliary.extend(nn.Linear(math.prod(self.shape), values) for values in phonology)

    @torch.no_grad()
    def _measure(self, encoder: str, sample: Tensor) -> tuple[tuple[int, ...], int]:
        """The embedding's (members, sides, size) and a moment's size, from a trial that also checks the encoder."""
        sample[0, 1::2, LEFT_HAND] = torch.nan
        try:
            whole, moments = self.eval().parts(sample)
        except InputError:
            raise
        except (RuntimeError, ValueError) as error:
            shape = tuple(self.inputs(sample).shape)
            raise InputError(
                f"encoder: '{encoder}' fails on (clips, frames, 49, channels) = {shape}: {error}"
            ) from error
        self.train()
        if whole.ndim != 4 or len(whole) != len(sample):
            raise InputError(
                f"encoder: '{encoder}' must map (clips, frames, 49, channels) to (clips, size), but for "
                f"{len(sample)} clips it gives {tuple(self.embed(sample).shape)}."
            )
        if isinstance(encoder, registry.OwnStep) and whole[0].isnan().any():
            raise InputError(f"encoder: '{encoder}' gives NaN where a point is not tracked. Begin with x.nan_to_num().")
        return tuple(whole.shape[1:]), moments.shape[-1]

    def new_head(self, words: int, inventions: int = 0) -> None:
        """Replace the head. Each way of inventing words doubles its outputs, and the real words come first."""
        self.words = words
        self.head = self.make_head(words << inventions, *self.shape)
        if isinstance(self.head, CosineHead):
            self.head.scale = self.cosine_scale
        self.auxiliary = nn.ModuleList()

    @torch.no_grad()
    def whiten(self, batches: Iterable[Tensor]) -> None:
        """From now on, describe clips along the principal axes of these."""
        whole, moments = map(torch.cat, zip(*map(self.eval().parts, batches), strict=True))
        self.whitening = nn.ModuleList(map(Whitening.fitted_to, (whole, moments.flatten(0, 1)))).to(whole.device)

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Those of a donor's file, which holds a whitening if its training ended with one."""
        if "whitening.0.axes" in weights:
            members, sides, whole_size = self.shape
            blank = (Whitening(members, sides, size) for size in (whole_size, self.moment_size))
            self.whitening = nn.ModuleList(blank).to(next(self.parameters()).device)
        self.load_state_dict(weights)

    def inputs(self, x: Tensor) -> Tensor:
        """The arm's features of a batch, side by side in the channels."""
        return torch.cat([feature(x) for feature in self.features], dim=3)

    def embed(self, x: Tensor) -> Tensor:
        """(clips, frames, 49, channels), NaN where not tracked -> (clips, size)."""
        return self.encoder(self.inputs(x))

    def parts(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding as (clips, members, sides, size), and its moments (clips, moments, members, sides, size).

        There is one side, or two of which a mirror negates the second. An encoder whose traits declare no `parts` is
        one member with one side and one moment.
        """
        if self.has_parts:
            return self.encoder.parts(self.inputs(x))
        if not torch.is_tensor(embedding := self.embed(x)):
            raise InputError(f"encoder: it must give one tensor (clips, size), not a {type(embedding).__name__}.")
        whole = embedding[:, None, None]
        return whole, whole[:, None]

    def describe(self, x: Tensor, match: Collection[str]) -> Tensor:
        """(clips, images, moments, size) for `signlab.models.fewshot.matching`, under an arm's `match`."""
        images = torch.stack([x, mirror(x)] if "mirror" in match else [x], dim=1)
        parts = list(self.parts(images.flatten(0, 1)))
        if self.whitening:
            parts = [whiten(part) for whiten, part in zip(self.whitening, parts, strict=True)]
        whole, moments = (unit(part).flatten(-3) / math.sqrt(part.shape[-3]) for part in parts)
        described = whole[:, None]
        if "align" in match and moments.shape[1] > 1:
            described = described.expand(-1, moments.shape[1], -1)
            described = torch.cat([math.sqrt(_WHOLE_SHARE) * described, math.sqrt(1 - _WHOLE_SHARE) * moments], dim=2)
        return described.unflatten(0, (-1, images.shape[1]))

    def forward(self, x: Tensor) -> Tensor:
        """(clips, words): the logits of the real words."""
        return self.head(self.parts(x)[0])[:, : self.words]

    def loss(self, x: Tensor, labels: Tensor, lesson: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The mean loss and the word logits. `labels` is (clips, 1 + auxiliary features), the word first.

        `lesson` holds clips of the synthetic signer, in pairs.
        """
        if lesson is None:
            whole, moments = self.parts(x)
        else:  # in one pass, so that batch norm treats both alike
            both, moments = self.parts(torch.cat([x, lesson]))
            whole, moments = both[: len(x)], moments[: len(x)]
        embedding = whole.flatten(1)
        loss, logits = self.head.loss(whole, labels[:, 0])
        if lesson is not None:
            loss = loss + _LESSON_WEIGHT * lesson_loss(both[len(x) :])
        if self.pairs_weight and len(x) > 1:
            loss = loss + self.pairs_weight * self.pairs(moments, labels[:, 0])
        for column, head in enumerate(self.auxiliary, start=1):
            extra = F.cross_entropy(head(embedding), labels[:, column], ignore_index=UNKNOWN, reduction="none").mean()
            loss = loss + self.phonology_weight * extra / len(self.auxiliary)
        return loss, logits

    @torch.no_grad()
    def evaluate(self, function: Callable[[Tensor], Tensor], clips: Clips, chosen: np.ndarray) -> np.ndarray:
        """`function` (such as `self.embed`) of the chosen clips, whole and unaugmented, in evaluation mode."""
        self.eval()
        batches = clips.index(chosen).split(256 if clips.points.is_cuda else 32)
        return torch.cat([function(clips.whole(batch, self.frames)) for batch in batches]).cpu().numpy()
