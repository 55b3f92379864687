"""A recogniser's accuracy, from its trials, in figures and in words."""

import numpy as np
from scipy.special import stdtrit

from signlab.models.corpus import Corpus
from signlab.models.recogniser.calibration import Calibration, calibration_error
from signlab.models.recogniser.records import Estimate, Word
from signlab.models.recogniser.trials import Trials, groups_by_word
from signlab.models.stats.intervals import wilson


def estimate(trials: Trials, calibration: Calibration, seen_by_donor: int = 0) -> Estimate | None:
    if not len(trials.truth):
        return None
    low, high = interval(trials.hits, trials.groups)
    best_five = np.argsort(-trials.cosines, axis=1, kind="stable")[:, :5]
    return Estimate(
        split_by=trials.split_by,
        signer_disjoint=trials.split_by == "signer" and not seen_by_donor,
        seen_by_donor=seen_by_donor,
        groups=len(np.unique(trials.groups)),
        clips=len(trials.truth),
        accuracy=_percent(trials.hits),
        low=100 * low,
        high=100 * high,
        top_five=_percent((best_five == trials.truth[:, None]).any(axis=1)),
        calibration_error=100 * calibration_error(calibration.scores(trials.cosines).max(axis=1), trials.hits),
        known_refused=_percent(trials.cosines.max(axis=1) < calibration.threshold),
        unknown_refused=_percent(trials.unknown < calibration.threshold) if len(trials.unknown) else None,
    )


def interval(hits: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """95%, with a signer's clips as one cluster, and never narrower than Wilson's interval for independent clips."""
    share, count = float(hits.mean()), len(hits)
    residuals = np.bincount(np.unique(groups, return_inverse=True)[1], weights=hits - share)
    if (freedom := len(residuals) - 1) == 0:
        return 0.0, 1.0
    reach = stdtrit(freedom, 0.975) * np.sqrt(np.sum(residuals**2) * (freedom + 1) / freedom) / count
    low, high = wilson(share, count)
    return max(0.0, min(share - reach, low)), min(1.0, max(share + reach, high))


def vocabulary(corpus: Corpus, trials: Trials) -> list[Word]:
    names, first, words, counts = np.unique(corpus.label, return_index=True, return_inverse=True, return_counts=True)
    signers, hits = groups_by_word(corpus.signer, words), trials.hits
    return [
        Word(
            word=name,
            examples=counts[word],
            signers=signers[word],
            tested=len(own := hits[trials.truth == word]),
            accuracy=_percent(own) if len(own) else None,
            first_example=first[word],
        )
        for word, name in enumerate(names.tolist())
    ]


def verdict(found: Estimate | None, words: list[Word]) -> str:
    if found is None:
        return "Its accuracy is unknown and its scores are not calibrated. Add each word from a second signer."
    figure = f"{found.accuracy:.1f}% right (95% interval {found.low:.0f} to {found.high:.0f})"
    untested = sum(not word.tested for word in words)
    gap = f" {untested:,} of its {len(words):,} words had too few {found.split_by}s to be tested." * bool(untested)
    if found.signer_disjoint:
        return f"{figure} on unseen signers: {found.clips:,} clips of {found.groups} signers.{gap}"
    cause = "too few words have two named signers"
    if found.seen_by_donor:
        cause = f"the donor was trained on {found.seen_by_donor:,} of the examples"
    return (
        f"{figure} on held-out {found.split_by}s. This is not signer-disjoint, since {cause}: "
        f"expect less from a new person, and scores that are too sure.{gap}"
    )


def remarks(found: Estimate | None) -> list[str]:
    if found is None or found.unknown_refused is None:
        return []
    return [
        f"The word is among its five best for {found.top_five:.0f}% of those clips.",
        f"It answers 'none of these' to {found.unknown_refused:.0f}% of unknown signs, "
        f"and to {found.known_refused:.0f}% of known ones.",
    ]


def _percent(flags: np.ndarray) -> float:
    return 100 * float(flags.mean())
