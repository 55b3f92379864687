"""The report. Accuracies and gains are in percentage points. A null `target` or `shots` is the mean over all."""

from typing import Literal

from pydantic import BaseModel

from signlab.models.reports import StudyReport
from signlab.models.stats.comparison import Verdict
from signlab.models.sweeps.report import Search
from signlab.models.transfer.planning.plan import AuditPlan, CorpusUse, Subset


class Span(BaseModel):
    """The ends of an interval."""

    low: float
    high: float


class Interval(BaseModel):
    """A gain, with its interval for the targets and signers at hand. See docs/statistics.md."""

    gain: float
    low: float | None
    high: float | None
    noise_floor: float | None
    p: float | None
    verdict: Verdict
    paired: bool = False  # the arms share their donors, and are compared donor by donor
    look: int = 1  # the interval and p are corrected for the looks before this one


class Gain(Interval):
    """An arm against the baseline, by one method, on one target and k or their mean."""

    new_target: Span | None = None  # for the mean gain over languages like these; needs a mean over three targets
    new_signers: Span | None = None  # for other test signers of these targets; needs two of each, and the mean over k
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
    """A gain on episodes drawn from one subset of the clips."""

    subset: Subset


class ScalingGain(Gain):
    """A gain between donors trained on one share of the donor corpus."""

    size: float
    clips: int | None


class Accuracy(BaseModel):
    """An arm's mean accuracy by one method, and each of its donors'."""

    arm: str
    method: str
    target: str | None
    shots: int | None
    accuracy: float
    by_donor: dict[int, float]  # by seed


class FloorAccuracy(BaseModel):
    """The accuracy that can be had without a donor."""

    floor: Literal["chance", "untrained", "scratch", "landmarks"]
    arms: list[str]  # that it stands beside: each encoder has its own untrained floor
    target: str | None
    shots: int | None
    accuracy: float


class FloorGain(Interval):
    """An arm against one of its floors, over all targets and k."""

    arm: str
    method: str
    floor: str
    accuracy: float
    baseline_accuracy: float  # the floor's


class WordAccuracy(BaseModel):
    """An arm's accuracy on one word, over all its donors and evaluation seeds."""

    arm: str
    method: str
    target: str
    shots: int
    word: str
    accuracy: float
    predictions: int  # a test clip counts once for each donor and episode


class SignerGain(BaseModel):
    """An arm's gain on the test clips of one signer."""

    arm: str
    method: str
    target: str
    signer: str
    gain: float
    predictions: int  # of each donor, over all episodes that test this signer


class DonorRecord(BaseModel):
    """One donor of an arm, with its accuracy on held-out clips of its own corpus."""

    id: str
    arm: str
    seed: int
    size: float
    in_language: float | None


class InLanguage(BaseModel):
    """An arm's accuracy on held-out clips of the donor corpus."""

    arm: str
    accuracy: float
    sd: float | None
    by_donor: dict[int, float]
    difference: Interval | None  # from the baseline
    deviations: float | None  # the difference, in standard deviations between seeds


class Fall(BaseModel):
    """What removing one part of the skeleton costs."""

    fall: float | None  # of the true word's logit, the mean over clips and donors
    clips: int  # that had this part


class Occlusion(BaseModel):
    """What removing each hand and node costs an arm's donors, on clips of one dominance."""

    arm: str
    dominance: str  # as recorded
    clips: int
    status: Literal["resolved", "unresolved"]
    left: Fall
    right: Fall
    nodes: list[Fall]


class Readability(BaseModel):
    """How well a linear probe reads dominance from an arm's embeddings of a target."""

    arm: str
    target: str
    balanced_accuracy: float | None


class Agreement(BaseModel):
    """Accuracy on test clips whose dominance is, and is not, that of their word's support."""

    arm: str
    method: str
    agree: float | None
    differ: float | None
    agree_predictions: int  # of each donor
    differ_predictions: int


class Audit(AuditPlan):
    """Whether a target has enough well-tracked clips to repeat the gains on."""

    status: Literal["audited", "cannot be audited"]


class Advice(BaseModel):
    """How many donors an arm would find a true gain of this size four times in five."""

    arm: str
    method: str
    gain: float
    donors: int | None  # none: more donors cannot, but more evaluation seeds or targets may
    more: int | None
    next_look: int = 2  # that adding donors would be; `donors` allows for its wider interval


class CellRecord(BaseModel):
    """One donor's accuracy on one episode by one method."""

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
    """A target corpus, and how many of its signers were tested."""

    tested_signers: int  # or sessions, or whatever it is split by


class Report(StudyReport):
    """All that a transfer study has found so far."""

    synthetic: bool  # a donor corpus or a target is
    synthetic_mark: str  # "synthetic", "partly synthetic", "synthetic donor", or empty
    synthetic_remark: str  # the same in sentences
    expected_cells: int
    missing_cells: int
    arms: list[str]
    methods: list[str]
    shots: list[int]
    donor: CorpusUse | None  # of the arms that name none of their own
    donor_corpora: dict[str, CorpusUse] = {}  # by arm, where it is known
    targets: list[Target]
    donors: list[DonorRecord]
    gains: list[Gain]
    accuracies: list[Accuracy]
    floors: list[FloorAccuracy]
    floor_gains: list[FloorGain]
    searches: list[Search] = []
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

    @property
    def searching(self) -> list[str]:
        """The arms whose search has not ended. They have no donors yet, and the study has no floors."""
        return [search.name for search in self.searches if search.chosen is None]

    @property
    def donors_differ(self) -> bool:
        """Whether arms learnt from different corpora."""
        return len({use.name for use in self.donor_corpora.values()}) > 1

    def donor_title(self, arm: str | None = None) -> str:
        """What the arm's donors learnt from, or those of every arm."""
        if arm is None and self.donors_differ:
            return "each arm's own donor corpus"
        return next((use.title for name, use in self.donor_corpora.items() if arm in (None, name)), "the donor corpus")

    def title(self, target: str | None) -> str:
        """A target's name with its marks, or the name of the mean over all."""
        if target is not None:
            return next(use.title for use in self.targets if use.name == target)
        marks = [self.synthetic_mark] if self.synthetic else []
        if any(use.signer_disjoint is False for use in self.targets):
            marks.append("not all signer-disjoint")
        return f"All targets ({', '.join(marks)})" if marks else "All targets"
