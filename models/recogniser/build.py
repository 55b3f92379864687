"""From a donor and examples to a recogniser. Nothing is trained, so adding a word is building again with more."""

from collections.abc import Callable

import numpy as np

from signlab.models.arms import Arm
from signlab.models.corpus import Corpus
from signlab.models.donor import Donor
from signlab.models.errors import InputError
from signlab.models.recogniser import graph
from signlab.models.recogniser.calibration import Calibration
from signlab.models.recogniser.confusions import confusions
from signlab.models.recogniser.descriptions import Descriptions
from signlab.models.recogniser.encoder import describe
from signlab.models.recogniser.estimate import estimate, remarks, vocabulary
from signlab.models.recogniser.examples import check_size
from signlab.models.recogniser.matcher import Matcher
from signlab.models.recogniser.records import Assessment, DonorCheck
from signlab.models.recogniser.runtime import check_depth, inputs_of, open_session
from signlab.models.recogniser.trials import run_trials
from signlab.models.recogniser.verdict import check_donor, judged, verdict

_DESCRIBING_SHARE = 0.8  # of a build's time
_CHECKED_CLIPS = 9
_TOLERANCE = 0.02  # of a description of length 1; a GPU's convolutions round to ten bits


def build(
    donor: Donor,
    arm: Arm,
    encoder: bytes,
    examples: Corpus,
    advance: Callable[[float], None] = lambda share: None,
    check: DonorCheck | None = None,
) -> tuple[bytes, Assessment]:
    """The ONNX model, and how good it is. `arm` is from `encoder.adapted_arm`, and `encoder` from `encoder.export`.

    `check` is what the donor has seen of the examples, by default going by its own `corpora`.
    """
    check_size(examples.label)
    matcher = matcher_of(donor, arm, examples, lambda share: advance(_DESCRIBING_SHARE * share))
    _check_export(encoder, examples, matcher.described, donor.view.channels)

    trials = run_trials(examples, matcher, lambda share: advance(_DESCRIBING_SHARE + (1 - _DESCRIBING_SHARE) * share))
    calibration, scorer = Calibration.fitted_to(trials), matcher.scorer()
    check = check or check_donor(donor.corpora, examples)
    found, listed = judged(estimate(trials, calibration), check), vocabulary(examples, trials)
    metadata = {
        "example_words": matcher.words.tolist(),
        "example_clips": examples.clip_id.tolist(),
        "calibrated": found is not None,
        "synthetic": examples.synthetic,
    }
    model = graph.assemble(encoder, matcher, scorer, calibration, [word.word for word in listed], metadata)
    return model, Assessment(
        donor_check=check,
        estimate=found,
        verdict=verdict(found, listed, check),
        remarks=remarks(found),
        vocabulary=listed,
        confusions=confusions(trials, scorer.partner, listed),
    )


def matcher_of(
    donor: Donor, arm: Arm, examples: Corpus, advance: Callable[[float], None] = lambda share: None
) -> Matcher:
    """The examples, described by the donor and ready to be matched."""
    check_depth(examples, donor.view.channels)
    words = np.unique(examples.label, return_inverse=True)[1]
    return Matcher(describe(donor, arm, examples, advance), words, examples.signer, "ridge" in arm.match)


def _check_export(encoder: bytes, examples: Corpus, expected: Descriptions, channels: int) -> None:
    """Another package's encoder or features may export wrongly, and the estimate would then be of something else."""
    session, gaps = open_session(encoder), []
    for clip in np.linspace(0, len(examples) - 1, _CHECKED_CLIPS).astype(int):
        (found,) = session.run(["description"], inputs_of(examples, clip, channels))
        projected = found if expected.basis is None else found @ expected.basis
        gaps.append(np.linalg.norm(projected - expected.matched[clip], axis=2))
    if not np.median(gaps) < _TOLERANCE:
        raise InputError("This donor's network computes something else once it is exported to ONNX. Use another donor.")
