"""Which donor suits some examples best, and what to expect of the winner.

The highest of several noisy accuracies is too high. So the winner's figure is cross-validated once more: each trial is
scored with the candidate that leads on the trials of other signers and other words.
"""

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.recogniser.records import Candidate, Comparison, Excluded
from signlab.models.recogniser.trials import FOLDS, Trials

MOST_CLIPS = 600  # that each candidate describes


def compared_clips(examples: Corpus) -> np.ndarray:
    """The indices of all the examples or, if they are many, of a seeded draw of the words that have two."""
    if len(examples) <= MOST_CLIPS:
        return np.arange(len(examples))
    names, counts = np.unique(examples.label, return_counts=True)
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(counts > 1))
    enough = max(2, np.searchsorted(np.cumsum(counts[drawn]), MOST_CLIPS, side="right").item())
    return np.flatnonzero(np.isin(examples.label, names[drawn[:enough]]))


def accuracy_of_best(hits: np.ndarray, groups: np.ndarray, words: np.ndarray) -> float:
    """Percent, from `hits` (candidates, trials). Ties go to the first candidate.

    Other signers alone would not do: if Ann's clip is found by Bo's, then Bo's tends to be found by Ann's.
    """
    folds, blocks = (np.unique(column, return_inverse=True)[1] % FOLDS for column in (groups, words))
    right = 0
    for fold, block in np.ndindex(FOLDS, FOLDS):
        leader = hits[:, (folds != fold) & (blocks != block)].sum(axis=1).argmax()
        right += int(hits[leader, (folds == fold) & (blocks == block)].sum())
    return 100 * right / hits.shape[1]


def compare(tried: list[tuple[Candidate, Trials]], excluded: list[Excluded]) -> Comparison:
    """From each candidate's trials of the same clips. The one without a donor comes first."""
    trials, hits = tried[0][1], np.stack([own.hits for _, own in tried])
    ranked = sorted((candidate for candidate, _ in tried), key=lambda candidate: -candidate.accuracy)
    best, plain = ranked[0], tried[0][0]
    expected = min(best.accuracy, accuracy_of_best(hits, trials.groups, trials.truth))
    if len(ranked) == 1:
        advice = "None of the donors could be compared on these clips."
    elif best is plain:
        advice = (
            f"It does best without a donor: {plain.accuracy:.0f}% on these clips, "
            f"against {ranked[1].accuracy:.0f}% with '{ranked[1].name}'."
        )
    else:
        advice = (
            f"The donor '{best.name}' does best on these clips. Allowing for the luck of a winner, expect about "
            f"{expected:.0f}% with it, against {plain.accuracy:.0f}% without a donor."
        )
        if not best.checked:
            advice += " Whether it was trained on these videos or signers could not be fully checked."
    return Comparison(
        clips=hits.shape[1],
        candidates=ranked,
        excluded=excluded,
        best=best.donor,
        accuracy_of_best=expected,
        advice=advice,
    )
