"""Which way round each example was signed, and the words that are each other's mirror image.

`recorded` is (clips, 2, size): each clip as it is, and mirrored. `words` numbers each clip's word.
"""

import numpy as np

from signlab.models.fewshot.matching import nearer_image

_MIRROR_GAIN = 2  # a mirror must bring two words this many times nearer
# How one-sided clips must be to show a leading hand: 1 if all lean to one side, and 0 if as many lean to the other.
_FIRM_PERSON, _FIRM_CROWD = 0.6, 0.8
_HABIT_CLIPS = 3  # a signer with fewer other clips is taken to sign like everyone
_BLOCK = 1024  # words compared with all the others at once


def usual_image(recorded: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(clips,): the image of each clip that is the way round in which most clips of its word were recorded."""
    image = nearer_image(recorded, words)
    return image ^ (2 * np.bincount(words, image) > np.bincount(words))[words]


def mirror_pairs(recorded: np.ndarray, words: np.ndarray, signers: np.ndarray) -> set[tuple[int, int]]:
    """Pairs of words that are each other's nearest in a mirror, and much nearer there than without one.

    Two similar words, of which one was recorded by left-handers, look the same. So signers who recorded both words
    decide, or else whether the two words' signers lead with the same hand in their other clips. If that is not known,
    the two must be nearer in the mirror than any word is without one.
    """
    names, numbers = np.unique(words, return_inverse=True)
    centred, image = recorded - recorded.mean(axis=(0, 1)), usual_image(recorded, numbers)
    sums = np.zeros((len(names), *recorded.shape[1:]), np.float32)
    np.add.at(sums, numbers, np.where(image[:, None, None], centred[:, ::-1], centred))
    plain, mirrored = (sums / np.maximum(np.linalg.norm(sums, axis=2, keepdims=True), 1e-12)).transpose(1, 0, 2).copy()
    starts = range(0, len(names), _BLOCK)
    nearest = np.concatenate([(mirrored[start : start + _BLOCK] @ plain.T).argmax(axis=1) for start in starts])

    turns = recorded[:, 0] - recorded[:, 1]  # what a mirror changes
    leans = _leans(turns)

    def is_pair(a: int, b: int) -> bool:
        straight, crossed = 1 - plain[[a, b]] @ plain.T, 1 - mirrored[a] @ plain[b]
        straight[[0, 1], [a, b]] = np.inf
        if not crossed < straight[0, b] / _MIRROR_GAIN:
            return False
        ours, theirs = np.flatnonzero(numbers == a), np.flatnonzero(numbers == b)
        if (own := (signers[ours, None] == signers[theirs]) & (signers[theirs] != "")).any():
            return bool(((turns[ours] @ centred[theirs, 0].T)[own] < 0).mean() > 0.5)
        others = (numbers != a) & (numbers != b)
        same = np.prod([_hand(signers[clips], signers[others], leans[others]) for clips in (ours, theirs)])
        return bool(same > 0 if same else crossed < straight.min())

    mutual = [(a, b) for a, b in enumerate(nearest.tolist()) if a < b and nearest[b] == a]
    return {(int(names[a]), int(names[b])) for a, b in mutual if is_pair(a, b)}


def _leans(turns: np.ndarray) -> np.ndarray:
    """(clips,): above 0 for clips that one hand leads, below 0 for the other hand, and near 0 for symmetric signs."""
    clearest = turns[np.linalg.norm(turns, axis=1).argmax()]
    return turns @ (np.sign(turns @ clearest) @ turns)


def _hand(asked: np.ndarray, signers: np.ndarray, leans: np.ndarray) -> float:
    """1 or -1, the side to which the signers `asked` lean in these clips, or 0 if that is unclear."""
    own = leans[np.isin(signers, asked) & (signers != "")]
    usual, firm = (own, _FIRM_PERSON) if len(own) >= _HABIT_CLIPS else (leans, _FIRM_CROWD)
    return float(np.sign(usual.sum())) if abs(usual.sum()) > firm * np.abs(usual).sum() else 0.0
