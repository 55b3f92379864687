"""What is known of a recogniser, and what it answers. Accuracies and rates are in percent, scores from 0 to 1."""

from typing import Literal

from pydantic import BaseModel

from signlab.models.corpus.imports import Remark

# A dominance rule that picks the clips to mirror, or "both": each clip is matched as it is and in a mirror.
Mirroring = Literal["none", "always", "motion", "tracked-motion", "both"]
Split = Literal["signer", "session", "clip"]


class Estimate(BaseModel):
    """Each example was recognised from the examples of other signers, sessions or clips."""

    split_by: Split
    signer_disjoint: bool  # split by signer, and the donor saw none of the examples
    seen_by_donor: int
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
    word: str
    examples: int
    signers: int
    tested: int
    accuracy: float | None
    first_example: int


class Confusion(BaseModel):
    words: tuple[str, str]
    mistakes: int  # either taken for the other
    tested: int
    mirror_pair: bool
    advice: str


class Assessment(BaseModel):
    estimate: Estimate | None  # none if no word has two examples, and the scores are then not calibrated
    verdict: str
    remarks: list[str]
    vocabulary: list[Word]
    confusions: list[Confusion]


class Guess(BaseModel):
    word: str
    score: float  # the chance that it is this word, if it is one of the recogniser's
    example: int  # this word's nearest


class Prediction(BaseModel):
    clip: str
    words: list[Guess]
    none_of_these: bool
    warnings: list[str]


class Answer(BaseModel):
    predictions: list[Prediction]
    skipped: list[Remark] = []
    calibrated: bool
    synthetic: bool  # its examples are
    revision: str = ""  # of the recogniser that answered
