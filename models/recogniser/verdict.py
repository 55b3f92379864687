"""What a recogniser's estimate may be called, given what its donor has seen."""

from collections.abc import Sequence

import numpy as np

from signlab.models.audit.training_clips import TrainingClips
from signlab.models.corpus import Corpus
from signlab.models.errors import listing
from signlab.models.measures import fingerprints
from signlab.models.recogniser.records import Comparison, DonorCheck, Estimate, Word


def check_donor(corpora: Sequence[TrainingClips], examples: Corpus) -> DonorCheck:
    """Look for the examples and their signers among a donor's training clips. No corpora means that none is known."""
    if not corpora:
        return DonorCheck(unchecked=["its training clips are not known"])
    fingerprint = fingerprints(examples)
    overlaps = [seen.overlap(examples, fingerprint) for seen in corpora]
    return DonorCheck(
        clips=int(np.any([overlap.clips for overlap in overlaps], axis=0).sum()),
        signers=np.unique(examples.signer[np.any([overlap.signers for overlap in overlaps], axis=0)]).tolist(),
        unchecked=list(dict.fromkeys(reason for overlap in overlaps for reason in overlap.unchecked)),
        synthetic=any(seen.synthetic for seen in corpora),
    )


def judged(found: Estimate | None, check: DonorCheck) -> Estimate | None:
    """The estimate, no longer signer-disjoint if the donor had any of the examples or their signers."""
    if found is None:
        return None
    disjoint = found.split_by == "signer" and not check.clips and not check.signers
    return found.model_copy(update={"signer_disjoint": disjoint, "seen_by_donor": check.clips})


def unflattered(found: Estimate | None, comparison: Comparison | None) -> Estimate | None:
    """The estimate less the winner's luck, if its donor came first in a comparison on the same clips."""
    if found is None or comparison is None or not (comparison.best and comparison.candidates[0].used):
        return found
    bias = max(0.0, comparison.candidates[0].accuracy - comparison.accuracy_of_best)
    lowered = {name: max(0.0, getattr(found, name) - bias) for name in ("accuracy", "low", "high")}
    return found.model_copy(update=lowered | {"selection_bias": bias})


def donor_warnings(check: DonorCheck, comparison: Comparison | None) -> list[str]:
    """Sentences that must be read: that the donor is synthetic, and that another choice does better."""
    warnings = []
    if check.synthetic:
        warnings.append("Its donor was trained on synthetic signs, and is no good for real ones. Build it without one.")
    used = next((one for one in comparison.candidates if one.used), None) if comparison else None
    if comparison and used and used is not comparison.candidates[0] and comparison.accuracy_of_best > used.accuracy:
        warnings.append(comparison.advice)
    return warnings


def basis(found: Estimate | None, check: DonorCheck) -> str:
    """The few words that must follow the accuracy wherever it shows."""
    if found is None:
        return ""
    if not found.signer_disjoint:
        return "not signer-disjoint"
    return "donor not checked" if check.unchecked else "on unseen signers"


def verdict(found: Estimate | None, words: list[Word], check: DonorCheck) -> str:
    """The accuracy in a sentence, with whom it holds for and what could not be checked."""
    if found is None:
        return "Its accuracy is unknown and its scores are not calibrated. Add each word from a second signer."
    text = f"{found.accuracy:.1f}% right (95% interval {found.low:.0f} to {found.high:.0f})"
    if found.signer_disjoint:
        whom = "held-out" if check.unchecked else "unseen"
        text += f" on {whom} signers: {found.clips:,} clips of {found.groups} signers."
    else:
        had = [f"{check.clips:,} of the examples"] if check.clips else []
        if check.signers:
            had.append(f"{len(check.signers):,} of the signers, going by their names ({listing(check.signers, 3)})")
        cause = f"the donor was trained on {' and '.join(had)}" if had else "too few words have two named signers"
        text += (
            f" on held-out {found.split_by}s. This is not signer-disjoint, since {cause}: "
            "expect less from a new person, and scores that are too sure."
        )
    if found.selection_bias >= 0.05:
        text += f" That is after {found.selection_bias:.1f} points were taken off, as its donor won on these clips."
    if check.unchecked and not check.clips:
        text += f" Whether the donor saw these videos or signers could not be checked: {'; '.join(check.unchecked)}."
    if found.sampled:
        text += " Those clips are a random part of its examples."
    elif untested := sum(not word.tested for word in words):
        text += f" {untested:,} of its {len(words):,} words had too few {found.split_by}s to be tested."
    return text
