"""A recogniser's matching: a study's prototypes, with mirror pairs kept apart and a way to hold thousands of words.

`graph` computes the same in ONNX.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from signlab.models.fewshot.matching import kernel, similarities, word_weights
from signlab.models.recogniser.descriptions import Descriptions
from signlab.models.recogniser.mirrors import mirror_pairs, usual_image

STILL = 0.02  # shoulder widths. A hand that is held up shakes and is tracked to within about 0.01.
_MOVING_SHARE = 0.75  # of a word's examples, for a motionless clip not to be that word
# Weighing all examples together takes time and room to the square of their number. With one example a word it ranks
# no better than weighing each word's by themselves, so a dictionary stops sooner.
_MOST_JOINT, _MOST_JOINT_IN_A_DICTIONARY = 3000, 600


@dataclass(frozen=True, eq=False)
class Scorer:
    """Each word as a weighted sum of examples, and what else decides between words."""

    weights: np.ndarray | csr_array  # (examples, words); if sparse, an example counts for its own word alone
    ridge: bool
    present: np.ndarray  # (words,) bool: it has an example
    partner: np.ndarray  # (words,): the word that is its mirror image, or itself
    lean: np.ndarray  # (words,): the share of its examples that the arm's rule mirrored
    moves: np.ndarray  # (words,) bool: a motionless clip is not this word

    def cosines(self, near: np.ndarray, flipped: np.ndarray) -> np.ndarray:
        """(clips, words), from the clips' similarities (clips, images, examples). -inf for a word with no example.

        A mirror pair competes with other words as one, in either image. The clip as it was recorded then decides
        between the two: by its first image, and by whether the arm's rule had to mirror it.
        """
        votes = (kernel(near) if self.ridge else near).reshape(-1, near.shape[2])
        by_image = (votes @ self.weights).reshape(*near.shape[:2], len(self.present))
        either = by_image.max(axis=1)
        as_recorded = by_image[:, 0] + np.where(flipped[:, None], self.lean, -self.lean)
        behind = np.maximum(as_recorded[:, self.partner] - as_recorded, 0)
        return np.where(self.present, np.maximum(either, either[:, self.partner]) - behind, -np.inf)

    def motionless(self, cosines: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """(clips,) bool: its hands keep still, though its best word is one that moves."""
        return (motion[:, 0] < STILL) & self.moves[cosines.argmax(axis=1)]


class Matcher:
    """Examples that are compared with each other once, so that a scorer can be made of any part of them."""

    def __init__(self, described: Descriptions, words: np.ndarray, signers: np.ndarray, ridge: bool) -> None:
        """`words` numbers each example's word from 0."""
        self.described, self.words, self.signers, self.ridge = described, words, signers, ridge
        self._each, self._count = np.arange(len(words)), words.max() + 1
        self._pairs = mirror_pairs(described.recorded, words, signers)
        sided = np.isin(words, list(self._pairs))  # the side is their meaning, so they stay as they were recorded
        self._image = np.where(sided, 0, usual_image(described.recorded, words)) % described.matched.shape[1]
        self.examples = described.matched[self._each, self._image]  # (examples, moments, size)
        self.joint = len(words) <= (_MOST_JOINT if len(words) >= 2 * self._count else _MOST_JOINT_IN_A_DICTIONARY)
        self._by_word = np.split(np.argsort(words, kind="stable"), np.cumsum(np.bincount(words))[:-1])

    def near(self, matched: np.ndarray) -> np.ndarray:
        """(clips, images, examples): the similarities of any clips' descriptions with the examples."""
        return similarities(matched.reshape(-1, *matched.shape[2:]), self.examples).reshape(*matched.shape[:2], -1)

    def near_examples(self, chosen: np.ndarray) -> np.ndarray:
        """`near` of the examples at these indices."""
        return self._all_near[chosen] if self.joint else self.near(self.described.matched[chosen])

    def scorer(self, support: np.ndarray | None = None, pairs: bool = True) -> Scorer:
        """Of the examples in the mask `support`, or of all. Without `pairs`, no mirror pair is looked for."""
        support = np.ones(len(self.words), bool) if support is None else support
        words, partner = self.words[support], np.arange(self._count)
        if pairs:
            recorded, signers = self.described.recorded[support], self.signers[support]
            for a, b in self._pairs if support.all() else mirror_pairs(recorded, words, signers):
                partner[[a, b]] = b, a
        counts = np.bincount(words, minlength=self._count)
        lean, moving = (
            np.bincount(words, flags[support], self._count) / np.maximum(counts, 1)
            for flags in (self.described.flipped, self.described.motion[:, 1] >= STILL)
        )
        weights = self._joint_weights(support) if self.joint else self._own_weights(support)
        return Scorer(weights, self.ridge, counts > 0, partner, lean.astype(np.float32), moving >= _MOVING_SHARE)

    @cached_property
    def _all_near(self) -> np.ndarray:
        return self.near(self.described.matched)

    @cached_property
    def _grams(self) -> list[np.ndarray]:
        return [similarities(self.examples[own], self.examples[own]) for own in self._by_word]

    def _joint_weights(self, support: np.ndarray) -> np.ndarray:
        chosen, weights = np.flatnonzero(support), np.zeros((len(support), self._count), np.float32)
        present, numbers = np.unique(self.words[chosen], return_inverse=True)
        gram = self._all_near[chosen, self._image[chosen]][:, chosen]
        weights[np.ix_(chosen, present)] = word_weights(gram, numbers, self.ridge)
        return weights

    def _own_weights(self, support: np.ndarray) -> csr_array:
        weights = support.astype(np.float32)  # which is right for a word's only example
        for own, gram in zip(self._by_word, self._grams, strict=True):
            if len(own) > 1 and (kept := support[own]).sum() > 1:
                weights[own[kept]] = word_weights(gram[kept][:, kept], np.zeros(kept.sum(), int), self.ridge)[:, 0]
        return csr_array((weights, self.words, np.arange(len(weights) + 1)), shape=(len(weights), self._count))
