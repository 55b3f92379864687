"""Which way round each example was signed, and the words that are each other's mirror image.

`recorded` is (clips, 2, size): each clip as it is, and mirrored. `words` numbers each clip's word.
"""

import numpy as np

from signlab.models.fewshot.matching import nearer_image

_MIRROR_GAIN = 2  # a mirror must bring two words this many times nearer
_BLOCK = 1024  # words compared with all the others at once


def usual_image(recorded: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(clips,): the image of each clip that is the way round in which most clips of its word were recorded."""
    image = nearer_image(recorded, words)
    return image ^ (2 * np.bincount(words, image) > np.bincount(words))[words]


def mirror_pairs(recorded: np.ndarray, words: np.ndarray, signers: np.ndarray) -> set[tuple[int, int]]:
    """Pairs of words that are each other's nearest in a mirror, and nearer there than any word is without one.

    Two similar words, of which one was mostly recorded by left-handers, look the same. So if any signers recorded both
    words, their own clips must agree.
    """
    names, numbers = np.unique(words, return_inverse=True)
    centred, image = recorded - recorded.mean(axis=(0, 1)), usual_image(recorded, numbers)
    sums = np.zeros((len(names), *recorded.shape[1:]), np.float32)
    np.add.at(sums, numbers, np.where(image[:, None, None], centred[:, ::-1], centred))
    plain, mirrored = (sums / np.maximum(np.linalg.norm(sums, axis=2, keepdims=True), 1e-12)).transpose(1, 0, 2).copy()
    starts = range(0, len(names), _BLOCK)
    nearest = np.concatenate([(mirrored[start : start + _BLOCK] @ plain.T).argmax(axis=1) for start in starts])

    def is_pair(a: int, b: int) -> bool:
        straight, crossed = 1 - plain[[a, b]] @ plain.T, 1 - mirrored[a] @ plain[b]
        straight[[0, 1], [a, b]] = np.inf
        if not crossed < min(straight[0, b] / _MIRROR_GAIN, straight.min()):
            return False
        ours, theirs = np.flatnonzero(numbers == a), np.flatnonzero(numbers == b)
        own = (signers[ours, None] == signers[theirs]) & (signers[theirs] != "")
        gains = (centred[ours, 1] - centred[ours, 0]) @ centred[theirs, 0].T
        return not own.any() or bool((gains[own] > 0).mean() > 0.5)

    mutual = [(a, b) for a, b in enumerate(nearest.tolist()) if a < b and nearest[b] == a]
    return {(int(names[a]), int(names[b])) for a, b in mutual if is_pair(a, b)}
