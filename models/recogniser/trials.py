"""Cross-validation: recognising each example from those of other signers, with and without its own word."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.recogniser.matcher import Matcher
from signlab.models.recogniser.records import SplitBy

FOLDS = 5
MOST_TRIALS = 3000  # examples that are held out. Each is compared with all the others.
_MOST_ALONE = 300  # examples of words that cannot be tested, which only stand for unknown signs
_ENOUGH_UNKNOWN = 100  # trials; each further round costs as much as the accuracy estimate


@dataclass(frozen=True, eq=False)
class Trials:
    """The outcome of cross-validation. A trial is one held-out example, matched with the rest."""

    split_by: SplitBy
    groups: np.ndarray  # (trials,) the signer, session or clip that was held out
    truth: np.ndarray  # (trials,) word numbers
    cosines: np.ndarray  # (trials, words); -inf for a word that had no example left
    unknown: np.ndarray  # the best cosine of each clip whose word was left out
    motionless: np.ndarray | bool = False  # (trials,): it was refused for keeping still
    sampled: bool = False  # there were too many examples to test them all

    @property
    def hits(self) -> np.ndarray:
        """(trials,) bool: the best word is the true one."""
        return self.cosines.argmax(axis=1) == self.truth


def run_trials(corpus: Corpus, matcher: Matcher, advance: Callable[[float], None] = lambda share: None) -> Trials:
    """Hold out each fold in turn. Words are left out too, to stand for unknown signs."""
    words, described = matcher.words, matcher.described
    split_by, groups = _grouping(corpus, words)
    folds = _folds(groups, words)
    # A clip of nobody's may be the test signer's, so it supports only a word that is never tested.
    usable = (groups != "") | ~np.isin(words, words[groups != ""])
    alone = (groups_by_word(groups, words) < 2)[words]
    testable = (folds >= 0) & ~alone
    asked = np.union1d(_sample(testable, MOST_TRIALS), _sample(alone, _MOST_ALONE))
    near, flipped = matcher.near_examples(asked), described.flipped[asked]

    def as_unknown(support: np.ndarray, held_out: np.ndarray, part: int) -> np.ndarray:
        left_out = words % FOLDS == part % FOLDS
        if not (support & ~left_out).any() or not (test := (held_out & left_out)[asked]).any():
            return np.zeros(0)
        scorer = matcher.scorer(support & ~left_out, pairs=False)  # which change no best cosine
        return scorer.cosines(near[test], flipped[test]).max(axis=1)

    known = np.zeros((len(asked), words.max() + 1), np.float32)
    tested, motionless = np.zeros((2, len(asked)), bool)
    # A word that only one signer recorded meets all the other words. Without that signer there might be next to none.
    unknown = [as_unknown(np.ones(len(words), bool), alone, part) for part in range(FOLDS)]
    rounds = min(FOLDS, 1 + FOLDS * _ENOUGH_UNKNOWN // len(words))
    for fold in range(folds.max() + 1):
        support, held_out = usable & (folds != fold), testable & (folds == fold)
        if len(np.unique(words[support])) > 1 and (test := (held_out & np.isin(words, words[support]))[asked]).any():
            scorer = matcher.scorer(support)
            known[test], tested[test] = scorer.cosines(near[test], flipped[test]), True
            motionless[test] = scorer.motionless(known[test], described.motion[asked[test]])
        unknown += [as_unknown(support, held_out, fold + turn) for turn in range(rounds)]
        advance((fold + 1) / (folds.max() + 1))
    chosen, sampled = asked[tested], bool(testable.sum() > MOST_TRIALS)
    cosines, unknowns = known[tested].astype(float), np.concatenate(unknown)
    return Trials(split_by, groups[chosen], words[chosen], cosines, unknowns, motionless[tested], sampled)


def _sample(among: np.ndarray, most: int) -> np.ndarray:
    """The indices of a seeded draw from this mask."""
    return np.random.default_rng(0).permutation(np.flatnonzero(among))[:most]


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
    named = np.flatnonzero(groups != "")
    _, numbers, sizes = np.unique(groups[named], return_inverse=True, return_counts=True)
    members = np.split(named[np.argsort(numbers, kind="stable")], np.cumsum(sizes)[:-1])
    folds, held = np.full(len(groups), -1), np.zeros((min(FOLDS, len(sizes)), words.max() + 1), int)
    totals = np.zeros(len(held), int)
    for own in (members[group] for group in np.argsort(-sizes, kind="stable")):
        fold = np.lexsort((totals, held[:, words[own]].sum(axis=1)))[0]
        folds[own], totals[fold] = fold, totals[fold] + len(own)
        np.add.at(held[fold], words[own], 1)
    return folds
