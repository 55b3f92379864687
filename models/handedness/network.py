"""Learning which hand leads, from a corpus with no handedness labels.

One-handed signs give each signer's side away. A network is then taught that side on all of the signer's clips, and so
learns what marks the leading hand in two-handed signs too. Its answer changes sign exactly when a clip is mirrored.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from signlab.models.arms import Arm
from signlab.models.clips import Clips
from signlab.models.clips.augment import lose
from signlab.models.corpus import Corpus
from signlab.models.donor.classifier import Classifier
from signlab.models.donor.losses import CosineHead, unit
from signlab.models.donor.training import Training, derived_seed
from signlab.models.donor.updater import Updater
from signlab.models.handedness.jobs import TeacherCheck
from signlab.models.handedness.pooling import people
from signlab.models.handedness.teacher import Lesson
from signlab.models.networks.hands import SIZE
from signlab.models.recipes import Recipe, View

# Written out, so that a change to `best` or a preset does not reach the stored networks, or escape their keys.
_AUGMENT = ("idle", "hands", "stretch", "shift", "lose", "swap")
ARM = Arm(encoder="hands", tidy=("rest", "bridge", "trim"), augment=_AUGMENT, loss="cosine")
_SIZES = Recipe(width=64, blocks=2, frames=16, members=8, crop=0.2, crop_frames=1, rotate=0.3)
_RECIPE = replace(_SIZES, epochs=15, batch=128, optimiser="adamw", rate=3e-3, weight_decay=0.2, schedule="cosine")
_FEWEST_STEPS = 400  # a small corpus gets more epochs
_WORD_WEIGHT = 0.3
_WRONG_LABELS = 0.05  # signers switch hands, and trackers mix them up


class DominanceNetwork(Classifier):
    """The first output of each member's second side is the logit of "left-dominant". The words help to train it."""

    def __init__(self, recipe: Recipe, words: int) -> None:
        super().__init__(ARM, recipe, channels=2, words=words)
        self.head: CosineHead = CosineHead(words, recipe.members, 2, SIZE - 1)

    def loss(self, x: Tensor, labels: Tensor, lesson: Tensor | None = None) -> tuple[Tensor, Tensor]:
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
    """The training settings for a teacher with this many clips."""
    if preset == "smoke":
        return replace(_RECIPE, width=16, blocks=1, members=1, frames=8, epochs=12, batch=32, rate=1e-2)
    return replace(_RECIPE, epochs=max(_RECIPE.epochs, math.ceil(_FEWEST_STEPS / math.ceil(clips / _RECIPE.batch))))


def start_learning(corpus: Corpus, preset: str = "cpu", seed: int = 0) -> tuple[DominanceNetwork, Training, Lesson]:
    """A new network, the training that fits it as you run through `training.epochs()`, and its lesson.

    Raises InputError if the corpus has too few words to teach. Afterwards, call `check_learning`.
    """
    clips, (words, word) = Clips.prepare(corpus, View(), ARM), np.unique(corpus.label, return_inverse=True)
    lesson, recipe = Lesson.of(clips, corpus.label, people(corpus)), recipe_for(len(corpus), preset)
    lesson.refuse_if_narrow(preset)
    torch.manual_seed(derived_seed(seed, "weights"))
    network, chosen = DominanceNetwork(recipe, len(words)).to(clips.points.device), np.flatnonzero(~lesson.held_out)
    labels = np.column_stack([word, np.where(lesson.side > 0, 1, -1)])  # most signers are right-handed
    training = Training(Updater(network, ARM, recipe), clips, chosen, labels[chosen], seed)
    # Trackers lose hands that touch, so which hand is tracked must not be the only cue that is learned.
    training.augment |= {"lose again": lose, "lose once more": lose}
    return network, training, lesson


def check_learning(network: DominanceNetwork, corpus: Corpus, lesson: Lesson) -> TeacherCheck:
    """Try the trained network on its teacher's held-out words. Raises InputError if it has not learned."""
    return lesson.check(network.read(corpus.take(np.flatnonzero(lesson.held_out)))[0])
