"""The synthetic signer: a pair of jointed hands that invents signs without end, for an encoder to learn from.

No constant here is fitted to real clips. The demo's simpler language is in `signlab.models.corpus.synthetic`.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from signlab.models.clips import augment
from signlab.models.signer.dice import Dice
from signlab.models.signer.performance import perform
from signlab.models.signer.signs import invent

_AT_ONCE = 512  # clips; fewer would spend their time in Python
_AUGMENTATIONS = (augment.idle, augment.stretch, augment.shift, augment.lose, augment.swap)


def lessons(signs: int, frames: int, seed: int) -> Iterator[Tensor]:
    """Endless batches (2 × signs, frames, 49, 2) on the CPU: new signs each time, each twice in a row."""
    dice, total = Dice(seed), signs * max(1, _AT_ONCE // (2 * signs))
    while True:
        clips = perform(invent(total, dice).take(torch.arange(2 * total) // 2), frames, dice)
        clips = augment.rotate(clips, dice.generator, 0.1)
        for step in _AUGMENTATIONS:
            clips = step(clips, dice.generator)
        yield from clips.split(2 * signs)
