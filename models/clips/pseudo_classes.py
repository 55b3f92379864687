"""Invented words: changes that make a sign into another one. A donor then has more words to tell apart."""

from collections.abc import Callable, Sequence

import torch
from torch import Generator, Tensor

from signlab.models.clips.augment import uniform
from signlab.models.clips.cleanup import hands_of, with_hands

_SHARE = 0.3  # of clips, for each change


def _backwards(x: Tensor) -> Tensor:
    return x.flip(1)


def _other_fingers(x: Tensor) -> Tensor:
    """The index and little fingers change places, as do the middle and ring fingers."""
    hands = hands_of(x)
    fingers = hands[:, :, :, 5:].unflatten(3, (4, 4)).flip(3).flatten(3, 4)
    return with_hands(x, torch.cat([hands[:, :, :, :5], fingers], dim=3))


_CHANGES: dict[str, Callable[[Tensor], Tensor]] = {"backwards": _backwards, "fingers": _other_fingers}


def changes_among(inventions: Sequence[str]) -> list[str]:
    """Those of an arm's ways of inventing words that change its real clips."""
    return [name for name in inventions if name in _CHANGES]


def with_pseudo_classes(
    x: Tensor, labels: Tensor, inventions: Sequence[str], words: int, random: Generator
) -> tuple[Tensor, Tensor]:
    """Change some clips, partners alike. Each combination of changes has `words` labels after the real ones."""
    labels = labels.clone()
    for bit, name in enumerate(changes_among(inventions)):
        changed = (uniform(random, 0, 1, (len(x) + 1) // 2) < _SHARE).repeat_interleave(2)[: len(x)]
        x = torch.where(changed[:, None, None, None], _CHANGES[name](x), x)
        labels[:, 0] += changed * (words << bit)
    return x, labels
