"""Accuracy by word, from the predictions of a study's cells or a notebook's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from signlab.models.fewshot.episodes import Episode
from signlab.models.transfer.report.records import WordAccuracy

WordHits = Mapping[str, Sequence[int]]  # by word: hits and predictions


def word_hits(episode: Episode, predictions: np.ndarray) -> WordHits:
    """How often each word of one cell was got right, and how often it was asked."""
    hits = np.bincount(episode.truth, predictions == episode.truth).astype(int).tolist()
    return dict(zip(episode.words, zip(hits, np.bincount(episode.truth).tolist(), strict=True), strict=True))


def word_accuracies(cells: Iterable[tuple[tuple[str, str, str, int], WordHits]]) -> list[WordAccuracy]:
    """Each word's accuracy over all donors and evaluation seeds, from each cell's (arm, method, target, k) and hits."""
    sums: dict[tuple[str, str, str, int, str], list[int]] = defaultdict(lambda: [0, 0])
    for scope, words in cells:
        for word, (hits, asked) in words.items():
            total = sums[(*scope, word)]
            total[:] = total[0] + hits, total[1] + asked
    return [
        WordAccuracy(arm=arm, method=method, target=target, shots=k, word=word, accuracy=100 * hits / n, predictions=n)
        for (arm, method, target, k, word), (hits, n) in sorted(sums.items())
    ]
