"""A recogniser's accuracy, from its trials, in figures and in words."""

import numpy as np
from scipy.special import stdtrit

from signlab.models.corpus import Corpus
from signlab.models.recogniser.calibration import Calibration, calibration_error
from signlab.models.recogniser.records import Estimate, Word
from signlab.models.recogniser.trials import Trials, groups_by_word
from signlab.models.stats.intervals import wilson


def estimate(trials: Trials, calibration: Calibration) -> Estimate | None:
    """Accuracy and refusals over the trials, or None if there were none. It takes no account of the donor."""
    if not len(trials.truth):
        return None
    low, high = interval(trials.hits, trials.groups)
    ahead = (trials.cosines > np.take_along_axis(trials.cosines, trials.truth[:, None], axis=1)).sum(axis=1)
    return Estimate(
        split_by=trials.split_by,
        signer_disjoint=trials.split_by == "signer",
        groups=len(np.unique(trials.groups)),
        clips=len(trials.truth),
        accuracy=_percent(trials.hits),
        low=100 * low,
        high=100 * high,
        top_five=_percent(ahead < 5),
        calibration_error=100 * calibration_error(calibration.scores(trials.cosines).max(axis=1), trials.hits),
        known_refused=_percent((trials.cosines.max(axis=1) < calibration.threshold) | trials.motionless),
        sampled=trials.sampled,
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
    """Each word with its examples and its accuracy, in alphabetical order."""
    names, first, words, counts = np.unique(corpus.label, return_index=True, return_inverse=True, return_counts=True)
    signers = groups_by_word(corpus.signer, words)
    tested, right = (np.bincount(trials.truth, weights, len(names)) for weights in (None, trials.hits))
    return [
        Word(
            word=name,
            examples=counts[word],
            signers=signers[word],
            tested=tested[word],
            accuracy=100 * float(right[word] / tested[word]) if tested[word] else None,
            first_example=first[word],
        )
        for word, name in enumerate(names.tolist())
    ]


def remarks(found: Estimate | None) -> list[str]:
    """Sentences on the five best words, and on how often it answers "none of these"."""
    if found is None or found.unknown_refused is None:
        return []
    return [
        f"The word is among its five best for {found.top_five:.0f}% of those clips.",
        f"It answers 'none of these' to {found.unknown_refused:.0f}% of unknown signs, "
        f"and to {found.known_refused:.0f}% of known ones.",
    ]


def _percent(flags: np.ndarray) -> float:
    return 100 * float(flags.mean())
