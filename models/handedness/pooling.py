"""From a dominance network's outputs to verdicts: for a clip alone, for a clip among the others, and for a signer."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from signlab.models.audit.corpus import grouping
from signlab.models.corpus import Corpus

VERSION = 2  # part of the jobs' keys: raise it when the network, its training or the pooling changes
MARGIN = math.log(2)  # odds of 2 to 1. Like the paper's threshold, it leaves symmetric signs alone.
# One-handed and two-handed words that a teacher needs, by preset. With a handful of two-handed words a network is
# right on held-out clips of its own corpus, and wrong on other corpora.
FEWEST_WORDS = {"cpu": (5, 15), "smoke": (2, 2)}
_WORD_WEIGHT = 4.0  # logits, for a clip that is exactly like the word's other clips
_SYMMETRIC = 0.3  # asymmetries much smaller than this say nothing
_ROUNDS = 3


def people(corpus: Corpus) -> np.ndarray:
    """(clips,): the signer, or in a corpus that names none the session, or else nothing."""
    by, groups = grouping(corpus)
    return corpus.signer if by == "clip" else groups


def sides(logits: np.ndarray) -> np.ndarray:
    """For each logit: "left", "right" or "neither"."""
    return np.select([logits > MARGIN, logits < -MARGIN], ["left", "right"], "neither")


@dataclass(frozen=True, eq=False)
class Dominance:
    """Logits of "left-dominant". Mirroring the whole corpus negates them all."""

    alone: np.ndarray  # (clips,): from the clip and nothing else
    pooled: np.ndarray  # (clips,): also from the other clips of its word, and of their signers

    @classmethod
    def of(cls, logits: np.ndarray, asymmetry: np.ndarray, words: np.ndarray, signers: np.ndarray) -> Self:
        """Whether two clips of a word are mirror images is easier to see than which hand leads in either.

        So each word's left-handed form is estimated from its clips, each trusted as far as it and its signer look
        left- or right-handed, and every clip is compared with the form that the others give.
        """
        word = np.unique(words, return_inverse=True)[1]
        signer = np.unique(signers, return_inverse=True)[1]

        pooled = logits
        for _ in range(_ROUNDS):
            belief = np.tanh(pooled / 2)
            usual = (np.bincount(signer, belief) / np.bincount(signer))[signer]
            trust = np.where(signers == "", belief, (belief + 2 * usual) / 3)
            votes, forms = trust[:, None] * asymmetry, np.zeros((word.max() + 1, asymmetry.shape[1]))
            np.add.at(forms, word, votes)
            others = forms[word] - votes
            lengths = (np.linalg.norm(others, axis=1) + _SYMMETRIC) * (np.linalg.norm(asymmetry, axis=1) + _SYMMETRIC)
            pooled = logits / 2 + _WORD_WEIGHT * (others * asymmetry).sum(axis=1) / lengths
        return cls(logits, pooled)

    def by_signer(self, signers: np.ndarray) -> dict[str, str]:
        """Each named signer's side, "left" or "right", from the mean of `pooled`."""
        names, signer = np.unique(signers, return_inverse=True)
        lefts = np.bincount(signer, self.pooled) > 0
        return {name: "left" if left else "right" for name, left in zip(names.tolist(), lefts, strict=True) if name}
