"""From a donor and examples to a recogniser. Nothing is trained, so adding a word is building again with more."""

from collections.abc import Callable

import numpy as np

from signlab.models.arms import Arm
from signlab.models.corpus import Corpus
from signlab.models.donor import Donor
from signlab.models.errors import InputError
from signlab.models.fewshot.matching import Prototypes
from signlab.models.recogniser import graph
from signlab.models.recogniser.calibration import Calibration
from signlab.models.recogniser.confusions import confusions, mirror_pairs
from signlab.models.recogniser.encoder import describe
from signlab.models.recogniser.estimate import estimate, remarks, vocabulary
from signlab.models.recogniser.examples import check_size
from signlab.models.recogniser.records import Assessment, DonorCheck
from signlab.models.recogniser.runtime import check_depth, inputs_of, open_session
from signlab.models.recogniser.trials import Trials, run_trials
from signlab.models.recogniser.verdict import check_donor, judged, verdict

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
    """The ONNX model, and how good it is. `arm` is from `encoder.adapted_arm`, and `encoder` from `encoder.export`."""
    names, words = np.unique(examples.label, return_inverse=True)
    check_size(examples.label)
    check_depth(examples, donor.view.channels)
    described, ridge = describe(donor, arm, examples), "ridge" in arm.match
    _check_export(encoder, examples, described.matched, donor.view.channels)

    trials = run_trials(examples, described.matched, ridge, advance)
    calibration = Calibration.fitted_to(trials)
    check = check or check_donor(donor.corpora, examples)
    found, listed = judged(estimate(trials, calibration), check), vocabulary(examples, trials)
    merged = "mirror" in arm.match or arm.dominance not in ("none", "always")
    confused = confusions(trials, mirror_pairs(described.recorded, words), listed, merged)
    metadata = {"example_words": words.tolist(), "calibrated": found is not None, "synthetic": examples.synthetic}
    prototypes = Prototypes.of(described.matched, words, ridge)
    model = graph.assemble(encoder, prototypes, calibration, names.tolist(), metadata)
    return model, Assessment(
        donor_check=check,
        estimate=found,
        verdict=verdict(found, listed, check),
        remarks=remarks(found),
        vocabulary=listed,
        confusions=confused,
    )


def try_donor(donor: Donor, arm: Arm, examples: Corpus) -> Trials:
    """The trials that a recogniser of this donor and these examples would have."""
    check_depth(examples, donor.view.channels)
    return run_trials(examples, describe(donor, arm, examples).matched, "ridge" in arm.match)


def _check_export(encoder: bytes, examples: Corpus, expected: np.ndarray, channels: int) -> None:
    """Another package's encoder or features may export wrongly, and the estimate would then be of something else."""
    if not np.isfinite(expected).all():
        raise InputError("The donor gives no numbers for some of these clips: it has diverged, or they are damaged.")
    session = open_session(encoder)
    gaps = [
        np.linalg.norm(session.run(["description"], inputs_of(examples, clip, channels))[0] - expected[clip], axis=2)
        for clip in np.linspace(0, len(examples) - 1, _CHECKED_CLIPS).astype(int)
    ]
    if not np.median(gaps) < _TOLERANCE:
        raise InputError("This donor's network computes something else once it is exported to ONNX. Use another donor.")
