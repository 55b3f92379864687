"""What is known of a recogniser, and what it answers. Accuracies and rates are in percent, scores from 0 to 1."""

from typing import Literal

from pydantic import BaseModel

from signlab.models.corpus.imports import Remark

# A dominance rule that picks the clips to mirror, or "both": each clip is matched as it is and in a mirror.
Mirroring = Literal["none", "always", "motion", "tracked-motion", "both"]
SplitBy = Literal["signer", "session", "clip"]


class DonorCheck(BaseModel):
    """What the donor's training clips have in common with the examples."""

    clips: int = 0  # examples that it was trained on, by their landmarks or their ids
    signers: list[str] = []  # of the examples, whose names are in its corpus
    unchecked: list[str] = []  # why more might not have been found
    synthetic: bool = False  # it was trained on synthetic clips


class Estimate(BaseModel):
    """Each example was recognised from the examples of other signers, sessions or clips."""

    split_by: SplitBy
    signer_disjoint: bool  # split by signer, and the donor is not known to have seen an example or a signer
    seen_by_donor: int = 0
    groups: int
    clips: int
    accuracy: float
    low: float  # 95% interval
    high: float
    top_five: float
    calibration_error: float  # the mean gap between the best word's score and how often it is right
    known_refused: float
    unknown_refused: float | None


class Word(BaseModel):
    """One word of the vocabulary: its examples, and how many of those that were tested it got right."""

    word: str
    examples: int
    signers: int
    tested: int
    accuracy: float | None
    first_example: int


class Confusion(BaseModel):
    """Two words that were taken for each other, and what to record to part them."""

    words: tuple[str, str]
    mistakes: int  # either taken for the other
    tested: int
    mirror_pair: bool
    advice: str


class Assessment(BaseModel):
    """All that cross-validating the examples found."""

    donor_check: DonorCheck
    estimate: Estimate | None  # none if no word has two examples, and the scores are then not calibrated
    verdict: str
    remarks: list[str]
    vocabulary: list[Word]
    confusions: list[Confusion]


class Guess(BaseModel):
    """One word that a clip may be."""

    word: str
    score: float  # the chance that it is this word, if it is one of the recogniser's
    example: int  # this word's nearest


class Prediction(BaseModel):
    """The likeliest words for one clip, the best first."""

    clip: str
    words: list[Guess]
    none_of_these: bool
    warnings: list[str]


class Answer(BaseModel):
    """The predictions for the clips of one request."""

    predictions: list[Prediction]
    skipped: list[Remark] = []
    calibrated: bool
    synthetic: bool  # its examples are, or its donor
    synthetic_parts: list[str] = []  # which: "examples", "donor"
    revision: str = ""  # of the recogniser that answered
