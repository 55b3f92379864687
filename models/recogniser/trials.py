"""Cross-validation: recognising each example from those of other signers, with and without its own word."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.fewshot.matching import Prototypes
from signlab.models.recogniser.records import SplitBy

FOLDS = 5
_ENOUGH_UNKNOWN = 100  # trials; each further round costs as much as the accuracy estimate


@dataclass(frozen=True, eq=False)
class Trials:
    """The outcome of cross-validation. A trial is one held-out example, matched with the rest."""

    split_by: SplitBy
    groups: np.ndarray  # (trials,) the signer, session or clip that was held out
    truth: np.ndarray  # (trials,) word numbers
    cosines: np.ndarray  # (trials, words); -inf for a word that had no example left
    unknown: np.ndarray  # the best cosine of each clip whose word was left out

    @property
    def hits(self) -> np.ndarray:
        """(trials,) bool: the best word is the true one."""
        return self.cosines.argmax(axis=1) == self.truth


def run_trials(
    corpus: Corpus, descriptions: np.ndarray, ridge: bool, advance: Callable[[float], None] = lambda share: None
) -> Trials:
    """Hold out each fold in turn. Words are left out too, to stand for unknown signs."""
    words = np.unique(corpus.label, return_inverse=True)[1]
    split_by, groups = _grouping(corpus, words)
    folds = _folds(groups, words)
    # A clip of nobody's may be the test signer's, so it supports only a word that is never tested.
    usable = (groups != "") | ~np.isin(words, words[groups != ""])

    def cosines(support: np.ndarray, test: np.ndarray) -> np.ndarray:
        present, numbers = np.unique(words[support], return_inverse=True)
        found = np.full((test.sum(), words.max() + 1), -np.inf)
        if test.any():
            found[:, present] = Prototypes.of(descriptions[support], numbers, ridge).scores(descriptions[test])
        return found

    known, tested = np.zeros((len(words), words.max() + 1)), np.zeros(len(words), bool)
    unknown, rounds = [np.zeros(0)], min(FOLDS, 1 + FOLDS * _ENOUGH_UNKNOWN // len(words))
    for fold in range(folds.max() + 1):
        support, held_out = usable & (folds != fold), folds == fold
        if len(np.unique(words[support])) > 1:
            test = held_out & np.isin(words, words[support])
            known[test], tested[test] = cosines(support, test), True
        for turn in range(rounds):
            left_out = words % FOLDS == (fold + turn) % FOLDS
            if (support & ~left_out).any():
                unknown.append(cosines(support & ~left_out, held_out & left_out).max(axis=1))
        advance((fold + 1) / (folds.max() + 1))
    return Trials(split_by, groups[tested], words[tested], known[tested], np.concatenate(unknown))


def _grouping(corpus: Corpus, words: np.ndarray) -> tuple[SplitBy, np.ndarray]:
    """By signer, or else by session, if two of them recorded at least half of the words that have two clips."""
    enough = max(1, np.sum(np.bincount(words) > 1) / 2)
    candidates: dict[SplitBy, np.ndarray | None] = {"signer": corpus.signer, "session": corpus.columns.get("session")}
    for split_by, groups in candidates.items():
        if groups is not None and np.sum(groups_by_word(groups, words) > 1) >= enough:
            return split_by, groups
    return "clip", corpus.clip_id


def groups_by_word(groups: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(words,): how many named signers or sessions each has."""
    pairs = {(word, group) for word, group in zip(words.tolist(), groups.tolist(), strict=True) if group}
    return np.bincount([word for word, _ in pairs], minlength=words.max() + 1)


def _folds(groups: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(clips,): whole groups, each dealt to the fold that has least of its words. -1 for a clip with no group."""
    names, sizes = np.unique(groups[groups != ""], return_counts=True)
    folds, held = np.full(len(groups), -1), np.zeros((min(FOLDS, len(names)), words.max() + 1), int)
    for name in names[np.argsort(-sizes, kind="stable")]:
        own = groups == name
        fold = np.lexsort((held.sum(axis=1), held[:, words[own]].sum(axis=1)))[0]
        folds[own] = fold
        np.add.at(held[fold], words[own], 1)
    return folds
