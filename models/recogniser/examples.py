"""Which clips a recogniser keeps as its examples."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.errors import InputError, choices

MAX_EXAMPLES = 10_000  # every example is compared with every other, and an ONNX file holds 2 GB
_USUAL_EXAMPLES = 600  # in all; an answer's time and the model's size grow with them
_FEWEST_SHOTS = 5


def usual_shots(words: int) -> int:
    """The default limit of examples a word, for a vocabulary of this size."""
    return max(_FEWEST_SHOTS, _USUAL_EXAMPLES // max(words, 1))


def spread(corpus: Corpus, among: np.ndarray, shots: int) -> np.ndarray:
    """The indices of up to `shots` clips a word from the mask `among`, taking the signers or sessions in turn."""
    groups = np.char.add(corpus.signer, corpus.columns.get("session", np.full(len(corpus), "")))
    clips = np.flatnonzero(among)
    clips = np.random.default_rng(0).permutation(clips[np.argsort(corpus.clip_id[clips], kind="stable")])
    clips = clips[np.argsort(_occurrences(corpus.label[clips], groups[clips]), kind="stable")]
    return np.sort(clips[_occurrences(corpus.label[clips]) <= shots])


def without(examples: Corpus, words: Sequence[str], clips: Sequence[str]) -> np.ndarray:
    """The indices of the examples that stay when these words and clips are removed."""
    for kind, names, column in (("word", words, examples.label), ("clip", clips, examples.clip_id)):
        if wrong := [name for name in names if name not in column]:
            raise InputError(f"It has no {kind} '{wrong[0]}'. {choices(wrong[0], set(column.tolist()))}")
    kept = np.flatnonzero(~np.isin(examples.label, words) & ~np.isin(examples.clip_id, clips))
    check_size(examples.label[kept])
    return kept


def check_size(labels: np.ndarray) -> None:
    """Raise InputError if these examples have fewer than two words, or are too many."""
    if (words := len(np.unique(labels))) < 2:
        raise InputError(f"A recogniser needs two words with a clip that shows a hand, and this would have {words}.")
    if len(labels) > MAX_EXAMPLES:
        raise InputError(f"A recogniser holds {MAX_EXAMPLES:,} examples, not {len(labels):,}. Use fewer clips a word.")


def _occurrences(*columns: np.ndarray) -> np.ndarray:
    """For each row, how many rows so far have had its values."""
    seen, counts = Counter[tuple[str, ...]](), []
    for row in zip(*columns, strict=True):
        seen[row] += 1
        counts.append(seen[row])
    return np.array(counts, int)
