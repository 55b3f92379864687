"""Which k a corpus can support, found by making the splits that a study would make."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.corpus.splits import TARGET_FOLDS, Pool, choose_split, usable_words

SHOTS = (1, 2, 3, 5, 10, 20)
_SEEDS = 3


@dataclass(frozen=True)
class Support:
    """How many words and test clips a study would have at one k."""

    shots: int
    words: int  # with this many support clips and a test clip from another group; the fewest over three seeds
    test_clips: int


def supportable(corpus: Corpus, group: np.ndarray, usable: np.ndarray, shots: Sequence[int] = SHOTS) -> list[Support]:
    """For each k, what is left when the `usable` clips are split by `group`."""
    usable = usable & (group != "")
    if not usable.any():
        return [Support(k, 0, 0) for k in shots]
    # Numbers in the texts' order give the same episodes, and sort many times faster.
    label, groups = (np.unique(column, return_inverse=True)[1] for column in (corpus.label, group))
    pool = Pool.of(corpus.clip_id, label, groups, usable)
    word = np.unique(pool.label, return_inverse=True)[1]

    def support(k: int, seed: int) -> Support:
        is_test = choose_split(pool, k, TARGET_FOLDS, seed)
        kept = usable_words(word, is_test, k)
        return Support(k, int(kept.sum()), int((kept[word] & is_test).sum()))

    return [min((support(k, seed) for seed in range(_SEEDS)), key=lambda found: found.words) for k in shots]
