"""The words that a recogniser takes for each other, and those that are each other's mirror image."""

from collections import Counter

import numpy as np

from signlab.models.recogniser.records import Confusion, Word
from signlab.models.recogniser.trials import Trials

MOST_LISTED = 30
_MIRROR_GAIN = 2  # a mirror must bring two words this many times nearer


def mirror_pairs(recorded: np.ndarray, words: np.ndarray) -> set[tuple[int, int]]:
    """Pairs of words that are each other's nearest in a mirror, and nearer there than any word is without one.

    `recorded` is (clips, 2, size): each clip as it is, and mirrored.
    """
    centred = recorded - recorded.mean(axis=(0, 1))
    means = np.stack([centred[words == word].mean(axis=0) for word in range(words.max() + 1)], axis=1)
    plain, mirrored = means / np.maximum(np.linalg.norm(means, axis=2, keepdims=True), 1e-12)
    straight, crossed = 1 - plain @ plain.T, 1 - (mirrored @ plain.T + plain @ mirrored.T) / 2
    np.fill_diagonal(straight, np.inf)
    nearest = crossed.argmin(axis=1).tolist()
    return {
        (a, b)
        for a, b in enumerate(nearest)
        if a < b and nearest[b] == a and crossed[a, b] < min(straight[a, b] / _MIRROR_GAIN, straight[[a, b]].min())
    }


def confusions(trials: Trials, mirrors: set[tuple[int, int]], words: list[Word], merged: bool) -> list[Confusion]:
    """Mirror pairs first, then the commonest mistakes. `merged`: the recogniser takes a sign and its image as one."""
    guesses = zip(trials.truth.tolist(), trials.cosines.argmax(axis=1).tolist(), strict=True)
    mistakes = Counter((min(pair), max(pair)) for pair in guesses if pair[0] != pair[1])
    pairs = sorted(mirrors | mistakes.keys(), key=lambda pair: (pair not in mirrors, -mistakes[pair], pair))
    return [
        Confusion(
            words=(words[a].word, words[b].word),
            mistakes=mistakes[a, b],
            tested=words[a].tested + words[b].tested,
            mirror_pair=(a, b) in mirrors,
            advice=_advice(words[a], words[b], (a, b) in mirrors, merged),
        )
        for a, b in pairs[: max(MOST_LISTED, len(mirrors))]
    ]


def _advice(first: Word, second: Word, mirror_pair: bool, merged: bool) -> str:
    if mirror_pair and merged:
        return "More clips will not help, since it ignores handedness. Build it with mirroring 'none'."
    if mirror_pair:
        return "A left-handed signer or a mirrored camera swaps them. Record both the same way round."
    weaker = min(first, second, key=lambda word: (word.accuracy or 0, word.signers, word.examples))
    return f"Record '{weaker.word}' with another signer."
