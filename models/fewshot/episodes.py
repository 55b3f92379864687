"""Episodes: k support clips a word from some groups of clips (signers, as a rule), test clips from the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from signlab.models.corpus.splits import TARGET_FOLDS, Pool, choose_split, shuffled_ranks, usable_words


@dataclass(frozen=True, eq=False)
class Episode:
    """One few-shot task: the words, their support clips, and the clips to test on."""

    eval_seed: int
    words: list[str]
    support: np.ndarray  # (words, k) indices into the corpus
    test: np.ndarray  # (test clips,) indices into the corpus
    truth: np.ndarray  # (test clips,) indices into `words`

    @property
    def shots(self) -> int:
        """k: the support clips of each word."""
        return int(self.support.shape[1])

    def accuracy(self, predictions: np.ndarray) -> float:
        """Percent correct, from an index into `words` for each test clip."""
        return 100 * float(np.mean(predictions == self.truth))


def draw_episodes(pool: Pool, shots: Sequence[int], eval_seed: int) -> list[Episode]:
    """One episode for each k, with one split, vocabulary and test set, and nested supports.

    A word is kept if it has a test clip and enough support clips for the largest k. There may be none.
    """
    random = np.random.default_rng([eval_seed, 1])
    words, word = np.unique(pool.label, return_inverse=True)
    is_test = choose_split(pool, max(shots), TARGET_FOLDS, eval_seed)
    kept = usable_words(word, is_test, max(shots))
    rank = shuffled_ranks(word, ~is_test, random)
    chosen = np.flatnonzero(kept[word] & ~is_test & (rank < max(shots)))
    support = pool.clips[chosen[np.lexsort((rank[chosen], word[chosen]))]].reshape(-1, max(shots))
    test = kept[word] & is_test
    truth = (np.cumsum(kept) - 1)[word[test]]
    return [Episode(eval_seed, words[kept].tolist(), support[:, :k], pool.clips[test], truth) for k in shots]
