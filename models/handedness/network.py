"""Learning which hand leads, from a corpus with no handedness labels.

One-handed signs give each signer's side away. A network is then taught that side on all of the signer's clips, and so
learns what marks the leading hand in two-handed signs too. Its answer changes sign exactly when a clip is mirrored.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from signlab.models.arms import ARMS
from signlab.models.clips import Clips
from signlab.models.clips.augment import lose
from signlab.models.clips.cleanup import FRAMES_OUT
from signlab.models.corpus import Corpus
from signlab.models.corpus.skeleton import HANDS
from signlab.models.donor.classifier import Classifier
from signlab.models.donor.losses import CosineHead, unit
from signlab.models.donor.training import Training, derived_seed
from signlab.models.donor.updater import Updater
from signlab.models.handedness.pooling import people
from signlab.models.networks.hands import SIZE
from signlab.models.recipes import HANDS_PRESETS, Recipe, View

ARM = replace(ARMS["best"], pairs=0.0, invent=(), match=())
_RECIPE = replace(HANDS_PRESETS["cpu"].training, width=64, members=8, epochs=15, rate=3e-3, crop=0.2, rotate=0.3)
_FEWEST_STEPS = 400  # a small corpus gets more epochs
_WORD_WEIGHT = 0.3
_WRONG_LABELS = 0.05  # signers switch hands, and trackers mix them up
_ONE_HANDED = 0.5  # one hand is up for this much more of a clip than the other


class DominanceNetwork(Classifier):
    """The first output of each member's second side is the logit of "left-dominant". The words help to train it."""

    def __init__(self, recipe: Recipe, words: int) -> None:
        super().__init__(ARM, recipe, channels=2, words=words)
        self.head: CosineHead = CosineHead(words, recipe.members, 2, SIZE - 1)

    def loss(self, x: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """`labels` is (clips, 2): the word, and 1 for left or -1 for right."""
        whole = self.parts(x)[0].float()
        word_loss, logits = self.head.loss(whole[..., 1:], labels[:, 0])
        correct = torch.sigmoid(whole[:, :, 1, 0] * labels[:, 1:])
        side_loss = -torch.log(_WRONG_LABELS + (1 - 2 * _WRONG_LABELS) * correct).mean()
        return side_loss + _WORD_WEIGHT * word_loss, logits

    def read(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """Each clip's logit, and its asymmetry (clips, size): the part of its embedding that a mirror negates.

        Both are zero for a clip without a hand.
        """

        def outputs(x: Tensor) -> Tensor:
            whole = self.parts(x)[0]
            asymmetry = unit(whole[..., 1:])[:, :, 1].flatten(1) / whole.shape[1] ** 0.5
            return torch.cat([whole[:, :, 1, :1].mean(dim=1), asymmetry], dim=1)

        table = self.evaluate(outputs, Clips.prepare(corpus, View(), ARM), np.arange(len(corpus)))
        return table[:, 0], table[:, 1:]


def recipe_for(clips: int, preset: str = "cpu") -> Recipe:
    if preset == "smoke":
        return replace(_RECIPE, width=16, blocks=1, members=1, frames=8, epochs=12, batch=32, rate=1e-2)
    return replace(_RECIPE, epochs=max(_RECIPE.epochs, math.ceil(_FEWEST_STEPS / math.ceil(clips / _RECIPE.batch))))


def apparent_sides(clips: Clips, signers: np.ndarray) -> np.ndarray:
    """(clips,) 1 for left, -1 for right: the hand that the signer's one-handed clips mostly use, or else the right.

    A clip with no signer stands alone. `clips` are tidied.
    """
    bases = clips.points[:, [hand.start for hand in HANDS.values()], 0]
    left, right = (~bases.isnan()).view(len(clips), FRAMES_OUT, 2).float().mean(dim=1).T.cpu().numpy()
    votes = np.sign(left - right) * (np.abs(left - right) > _ONE_HANDED)
    signer = np.unique(signers, return_inverse=True)[1]
    return np.where(np.where(signers == "", votes, np.bincount(signer, votes)[signer]) > 0, 1, -1)


def start_learning(corpus: Corpus, recipe: Recipe, seed: int = 0) -> tuple[DominanceNetwork, Training]:
    """A new network, and the training that fits it to the corpus as you run through `training.epochs()`."""
    clips, (words, word) = Clips.prepare(corpus, View(), ARM), np.unique(corpus.label, return_inverse=True)
    torch.manual_seed(derived_seed(seed, "weights"))
    network, labels = (
        DominanceNetwork(recipe, len(words)),
        np.column_stack([word, apparent_sides(clips, people(corpus))]),
    )
    training = Training(
        Updater(network.to(clips.points.device), ARM, recipe), clips, np.arange(len(corpus)), labels, seed
    )
    # Trackers lose hands that touch, so which hand is tracked must not be the only cue that is learned.
    training.augment |= {"lose again": lose, "lose once more": lose}
    return network, training
