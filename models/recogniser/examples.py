"""Which clips a recogniser keeps as its examples."""

from collections import Counter

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.measures import Measures

_USUAL_EXAMPLES = 600  # in all; an answer's time and the model's size grow with them
_FEWEST_SHOTS = 5


def usual_shots(words: int) -> int:
    return max(_FEWEST_SHOTS, _USUAL_EXAMPLES // max(words, 1))


def usable(measures: Measures) -> np.ndarray:
    """(clips,) bool: it shows a hand, and is no copy of an earlier clip, which would be found again in a trial."""
    first = np.zeros(len(measures.fingerprint), bool)
    first[np.unique(measures.fingerprint, return_index=True)[1]] = True
    return first & (measures.tracked > 0).any(axis=1)


def spread(corpus: Corpus, among: np.ndarray, shots: int) -> np.ndarray:
    """The indices of up to `shots` clips a word from the mask `among`, taking the signers or sessions in turn."""
    groups = np.char.add(corpus.signer, corpus.columns.get("session", np.full(len(corpus), "")))
    clips = np.flatnonzero(among)
    clips = np.random.default_rng(0).permutation(clips[np.argsort(corpus.clip_id[clips], kind="stable")])
    clips = clips[np.argsort(_occurrences(corpus.label[clips], groups[clips]), kind="stable")]
    return np.sort(clips[_occurrences(corpus.label[clips]) <= shots])


def _occurrences(*columns: np.ndarray) -> np.ndarray:
    """For each row, how many rows so far have had its values."""
    seen, counts = Counter[tuple[str, ...]](), []
    for row in zip(*columns, strict=True):
        seen[row] += 1
        counts.append(seen[row])
    return np.array(counts, int)
