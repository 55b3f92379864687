"""The report. Accuracies and gains are in percentage points. A null `target` or `shots` is the mean over all."""

from typing import Literal

from pydantic import BaseModel

from signlab.models.stats.comparison import Verdict
from signlab.models.transfer.planning.plan import AuditPlan, CorpusUse, Subset


class Interval(BaseModel):
    gain: float
    low: float | None
    high: float | None
    noise_floor: float | None
    p: float | None
    verdict: Verdict


class Gain(Interval):
    arm: str
    baseline: str
    method: str
    target: str | None
    shots: int | None
    baseline_accuracy: float
    accuracy: float
    donors: int
    baseline_donors: int
    episodes: int
    tests: int  # the interval and p are corrected for this many


class AuditGain(Gain):
    subset: Subset


class ScalingGain(Gain):
    size: float
    clips: int | None


class Accuracy(BaseModel):
    arm: str
    method: str
    target: str | None
    shots: int | None
    accuracy: float
    by_donor: dict[int, float]  # by seed


class FloorAccuracy(BaseModel):
    floor: Literal["chance", "scratch", "landmarks"]
    target: str | None
    shots: int | None
    accuracy: float


class SignerGain(BaseModel):
    arm: str
    method: str
    target: str
    signer: str
    gain: float
    predictions: int  # of each donor, over all episodes that test this signer


class DonorRecord(BaseModel):
    id: str
    arm: str
    seed: int
    size: float
    in_language: float | None


class InLanguage(BaseModel):
    arm: str
    accuracy: float
    sd: float | None
    by_donor: dict[int, float]
    difference: Interval | None  # from the baseline
    deviations: float | None  # the difference, in standard deviations between seeds


class Fall(BaseModel):
    fall: float | None  # of the true word's logit, the mean over clips and donors
    clips: int  # that had this part


class Occlusion(BaseModel):
    arm: str
    dominance: str  # as recorded
    clips: int
    status: Literal["resolved", "unresolved"]
    left: Fall
    right: Fall
    nodes: list[Fall]


class Readability(BaseModel):
    arm: str
    target: str
    balanced_accuracy: float | None


class Agreement(BaseModel):
    arm: str
    method: str
    agree: float | None
    differ: float | None
    agree_predictions: int  # of each donor
    differ_predictions: int


class Audit(AuditPlan):
    status: Literal["audited", "cannot be audited"]


class Advice(BaseModel):
    """How many donors an arm would find a true gain of this size four times in five."""

    arm: str
    method: str
    gain: float
    donors: int | None  # none: more donors cannot, but more evaluation seeds or targets may
    more: int | None


class CellRecord(BaseModel):
    id: str
    arm: str
    donor_seed: int
    target: str
    shots: int
    eval_seed: int
    method: str
    accuracy: float
    words: int | None
    test_clips: int | None
    support_signers: list[str]
    test_signers: list[str]
    signer_disjoint: bool | None
    subset: Subset
    size: float


class Target(CorpusUse):
    tested_signers: int  # or sessions, or whatever it is split by


class Failure(BaseModel):
    job: str
    title: str
    error: str


class Report(BaseModel):
    id: str
    name: str
    state: str
    answer: str
    synthetic: bool
    notes: list[str]
    warnings: list[str]
    failures: list[Failure]
    expected_cells: int
    missing_cells: int
    arms: list[str]
    methods: list[str]
    shots: list[int]
    donor: CorpusUse | None
    targets: list[Target]
    donors: list[DonorRecord]
    gains: list[Gain]
    accuracies: list[Accuracy]
    floors: list[FloorAccuracy]
    signers: list[SignerGain]
    advice: list[Advice]
    in_language: list[InLanguage]
    occlusion: list[Occlusion]
    readability: list[Readability]
    agreement: list[Agreement]
    audits: list[Audit]
    audit_gains: list[AuditGain]
    scaling: list[ScalingGain]
    cells: list[CellRecord]  # of the full-size donors on all clips

    def title(self, target: str | None) -> str:
        """A target's name with its marks, or the name of the mean over all."""
        if target is not None:
            return next(use.title for use in self.targets if use.name == target)
        leaky = any(use.signer_disjoint is False for use in self.targets)
        marks = ["synthetic"] * self.synthetic + ["not all signer-disjoint"] * leaky
        return f"All targets ({', '.join(marks)})" if marks else "All targets"
