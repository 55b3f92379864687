"""The words that a recogniser takes for each other, and those that are each other's mirror image."""

from collections import Counter

import numpy as np

from signlab.models.recogniser.records import Confusion, Word
from signlab.models.recogniser.trials import Trials

MOST_LISTED = 30


def confusions(trials: Trials, partner: np.ndarray, words: list[Word]) -> list[Confusion]:
    """Mirror pairs first, then the commonest mistakes. `partner` is each word's mirror image, or itself."""
    mirrors = {(a, b) for a, b in enumerate(partner.tolist()) if a < b}
    guesses = zip(trials.truth.tolist(), trials.cosines.argmax(axis=1).tolist(), strict=True)
    mistakes = Counter((min(pair), max(pair)) for pair in guesses if pair[0] != pair[1])
    pairs = sorted(mirrors | mistakes.keys(), key=lambda pair: (pair not in mirrors, -mistakes[pair], pair))
    return [
        Confusion(
            words=(words[a].word, words[b].word),
            mistakes=mistakes[a, b],
            tested=words[a].tested + words[b].tested,
            mirror_pair=(a, b) in mirrors,
            advice=_advice(words[a], words[b], (a, b) in mirrors),
        )
        for a, b in pairs[: max(MOST_LISTED, len(mirrors))]
    ]


def _advice(first: Word, second: Word, mirror_pair: bool) -> str:
    if mirror_pair:
        return "It tells them apart by their side, so a mirrored camera swaps them. Record both the same way round."
    weaker = min(first, second, key=lambda word: (word.accuracy or 0, word.signers, word.examples))
    return f"Record '{weaker.word}' with another signer."
