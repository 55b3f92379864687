"""A study's plan. It is stored with the study, and a report is a plan filled in with results."""

from typing import Literal

from pydantic import BaseModel

from signlab.models.arms import Arm
from signlab.models.jobs import Key
from signlab.models.recipes import Recipe, View

Subset = Literal["all", "tracked", "random"]
Floor = Literal["scratch", "landmarks"]


class CorpusUse(BaseModel):
    name: str
    version: Key | None = None  # none for cells made elsewhere
    language: str = ""
    synthetic: bool = False
    split_by: str | None = None
    signer_disjoint: bool | None = None
    clips: int | None = None
    words: int | None = None

    @property
    def title(self) -> str:
        """The name with the marks that must follow it wherever it shows."""
        marks = ["synthetic"] * self.synthetic + ["not signer-disjoint"] * (self.signer_disjoint is False)
        return f"{self.name} ({', '.join(marks)})" if marks else self.name


class ArmPlan(BaseModel):
    arm: Arm
    training: Recipe
    finetune: Recipe


class DonorPlan(BaseModel):
    id: Key
    arm: str
    seed: int
    size: float = 1.0
    clips: int | None = None  # that it is trained on; none if it was not trained here
    occlusion_job: Key | None = None
    embedding_jobs: dict[str, Key] = {}  # by target


class EpisodePlan(BaseModel):
    id: Key
    target: str
    shots: int
    eval_seed: int
    subset: Subset = "all"
    words: int | None = None
    test_clips: int | None = None
    support_signers: list[str] = []  # or whatever else the corpus is split by
    test_signers: list[str] = []


class Series(BaseModel):
    """The cells of one donor, or of one floor, by one method."""

    id: Key
    arm: str
    donor_seed: int
    method: str
    donor: str | None = None
    size: float = 1.0
    floor: Floor | None = None

    def meets(self, episode: EpisodePlan) -> bool:
        """Whether there is a cell for this episode. Floors and smaller donors are not audited."""
        return episode.subset == "all" or (self.floor is None and self.size == 1)


class AuditPlan(BaseModel):
    target: str
    tracked: float
    clips: int
    tracked_clips: int
    words: int  # usable in the poorest evaluation seed
    auditable: bool


class Plan(BaseModel):
    arms: list[str]  # the first is the baseline
    methods: list[str]
    targets: list[CorpusUse]
    donor: CorpusUse | None = None
    view: View | None = None
    settings: dict[str, ArmPlan] = {}
    donors: list[DonorPlan] = []
    episodes: list[EpisodePlan] = []
    series: list[Series] = []
    audits: list[AuditPlan] = []
    memory: float = 0  # bytes, to which the micro-batches were fitted
    in_language: bool = False
    mechanism: bool = False
    looks: dict[str, int] = {}  # by arm: which look at its comparison with the baseline this is, if not the first
    notes: list[str] = []

    @property
    def synthetic(self) -> bool:
        return any(use.synthetic for use in (self.donor, *self.targets) if use)

    def count_cells(self) -> int:
        return sum(series.meets(episode) for series in self.series for episode in self.episodes)
