"""A cell's hits, counted by signer and by whether the test clip's dominance is that of its word's support."""

from typing import Any

import numpy as np

from signlab.models.fewshot.episodes import Episode


def tallies(episode: Episode, predictions: np.ndarray, groups: np.ndarray, dominance: np.ndarray) -> dict[str, Any]:
    """Each tally is [hits, clips]. `groups` and `dominance` (as recorded) cover the whole corpus."""
    hits, tested = predictions == episode.truth, groups[episode.test]
    side = (dominance == "right").astype(int) - (dominance == "left")
    agreement = side[episode.test] * np.sign(side[episode.support].sum(axis=1))[episode.truth]  # 0: either is undecided

    def tally(mask: np.ndarray) -> list[int]:
        return [int(hits[mask].sum()), int(mask.sum())]

    return {
        "signers": {name: tally(tested == name) for name in np.unique(tested).tolist() if name},
        "agree": tally(agreement > 0),
        "differ": tally(agreement < 0),
    }
