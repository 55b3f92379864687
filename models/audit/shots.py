"""Which k a corpus can support, found by drawing the episodes that a study would draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.episodes import Pool, draw_episodes

SHOTS = (1, 2, 3, 5, 10, 20)
_SEEDS = 3


@dataclass(frozen=True)
class Support:
    shots: int
    words: int  # with this many support clips and a test clip from another group; the fewest over three seeds
    test_clips: int


def supportable(corpus: Corpus, group: np.ndarray, usable: np.ndarray, shots: Sequence[int] = SHOTS) -> list[Support]:
    usable = usable & (group != "")
    if not usable.any():
        return [Support(k, 0, 0) for k in shots]
    # Numbers in the texts' order give the same episodes, and sort many times faster.
    label, groups = (np.unique(column, return_inverse=True)[1] for column in (corpus.label, group))
    pool = Pool.of(corpus.clip_id, label, groups, usable)
    found = []
    for k in shots:
        episodes = [draw_episodes(pool, [k], seed)[0] for seed in range(_SEEDS)]
        smallest = min(episodes, key=lambda episode: len(episode.words))
        found.append(Support(k, len(smallest.words), len(smallest.test)))
    return found
