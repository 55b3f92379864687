"""Matching clips against a few examples a word, with no training and no PyTorch.

Clips come as descriptions (clips, images, moments, size), from `Classifier.describe`: each moment has length 1, and the
images are the clip as it is and, if there are two, in a mirror.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from signlab.models.arms import MATCH_OPTIONS, registry
from signlab.models.errors import InputError
from signlab.models.recipes import DRIFT

KERNEL_GAMMA = 4.0  # an example's weight is exp(gamma * (cosine - 1))
RIDGE = 0.3
_BLOCK = 2**22  # cosines held at once


def drift(moments: int) -> np.ndarray:
    """(moments, moments): the cost of matching one moment with another."""
    time = np.arange(moments, dtype=np.float32) / moments
    return DRIFT * (time[:, None] - time) ** 2


def similarities(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(a, moments, size), (b, moments, size) -> (a, b): the mean cosine of each moment with its best counterpart."""
    moments, size = a.shape[1:]
    others, cost, rows = b.transpose(1, 0, 2).reshape(-1, size), drift(moments)[..., None], []
    for part in np.array_split(a, 1 + len(a) * len(b) * moments**2 // _BLOCK):
        cosines = (part.reshape(-1, size) @ others.T).reshape(len(part), moments, moments, len(b)) - cost
        rows.append((cosines.max(axis=1).mean(axis=1) + cosines.max(axis=2).mean(axis=1)) / 2)
    return np.concatenate(rows)


def kernel(similarity: np.ndarray) -> np.ndarray:
    """The weight of an example at this similarity, for ridge regression."""
    return np.exp(KERNEL_GAMMA * (similarity - 1))


def nearer_image(means: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(clips, images, size) -> (clips,): which image of each clip is nearer to the first clip of its word."""
    _, first, word = np.unique(words, return_index=True, return_inverse=True)
    return np.einsum("cis,cs->ci", means, means[first, 0][word]).argmax(axis=1)


def same_handed(descriptions: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(clips, moments, size): of each clip, the image that is nearer to the first clip of its word."""
    return descriptions[np.arange(len(words)), nearer_image(descriptions.mean(axis=2), words)]


def word_weights(gram: np.ndarray, words: np.ndarray, ridge: bool) -> np.ndarray:
    """(examples, words), from the examples' similarities with each other. See `Prototypes.of`."""
    gram, weights = gram.astype(float), np.eye(words.max() + 1)[words]
    if ridge:
        gram = kernel(gram)
        weights = np.linalg.solve(gram + RIDGE * np.eye(len(gram)), weights)
    lengths = np.sqrt(np.maximum((weights * (gram @ weights)).sum(axis=0), 1e-12))
    return (weights / lengths).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Each word as a weighted sum of examples, at length 1."""

    examples: np.ndarray  # (examples, moments, size)
    weights: np.ndarray  # (examples, words)
    ridge: bool

    @classmethod
    def of(cls, descriptions: np.ndarray, words: np.ndarray, ridge: bool) -> Self:
        """`words` numbers each example's word from 0. A word is the mean of its examples.

        With `ridge`, the weights come from kernel ridge regression: near-copies count less, a clip need be near only
        some of a word's examples, and what similar words share is discounted.
        """
        examples = same_handed(descriptions, words)
        return cls(examples, word_weights(similarities(examples, examples), words, ridge), ridge)

    def scores(self, descriptions: np.ndarray) -> np.ndarray:
        """(clips, words): each clip's cosine with each word, in whichever of its images is nearer."""
        near = similarities(descriptions.reshape(-1, *descriptions.shape[2:]), self.examples)
        scores = (kernel(near) if self.ridge else near) @ self.weights
        return scores.reshape(*descriptions.shape[:2], -1).max(axis=1)


def scorer(support: np.ndarray, words: np.ndarray, match: Collection[str]) -> Callable[[np.ndarray], np.ndarray]:
    """A function from descriptions to scores (clips, words): by prototypes, unless `match` names a user's matcher.

    That is called as `matcher(support, words, queries)`, on arrays (clips, size) or, with "align", (clips, moments,
    size). With "mirror", each image of a clip is a query, and the better one counts.
    """
    name = next((name for name in match if name not in MATCH_OPTIONS), None)
    if name is None:
        return Prototypes.of(support, words, "ridge" in match).scores
    matcher, examples = registry.load("matchers", name), same_handed(support, words)
    shape = support.shape[2:] if "align" in match else support.shape[3:]

    def scores(descriptions: np.ndarray) -> np.ndarray:
        queries = descriptions.reshape(-1, *shape)
        found = np.asarray(matcher(examples.reshape(-1, *shape).copy(), words.copy(), queries))
        if found.shape != (expected := (len(queries), int(words.max()) + 1)):
            raise InputError(f"match: '{name}' must give scores (queries, words) = {expected}, not {found.shape}.")
        if np.isnan(found).any():
            raise InputError(f"match: '{name}' gives scores that are NaN.")
        return found.reshape(*descriptions.shape[:2], -1).max(axis=1)

    return scores
