"""A study's plan. It is stored with the study, and a report is a plan filled in with results."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from signlab.models.arms import Arm
from signlab.models.jobs import Key
from signlab.models.recipes import Precision, Recipe, View
from signlab.models.sweeps.space import Point, Sweep
from signlab.models.sweeps.trials import Trial
from signlab.models.transfer.spec import StudySpec

Subset = Literal["all", "tracked", "random"]
Floor = Literal["untrained", "scratch", "landmarks"]


class CorpusUse(BaseModel):
    """A corpus as one study uses it: its version, its split, and how much of it is kept."""

    name: str
    version: Key | None = None  # none for cells made elsewhere
    language: str = ""
    synthetic: bool = False
    split_by: str | None = None
    signer_disjoint: bool | None = None
    clips: int | None = None
    words: int | None = None
    left_out: dict[str, int] = {}  # further clips, by the reason
    parts: list["CorpusUse"] = []  # of a pool of donor corpora, which has no version of its own

    @classmethod
    def pool(cls, parts: list["CorpusUse"]) -> "CorpusUse":
        """These donor corpora as one."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            name=" + ".join(part.name for part in parts),
            language=parts[0].language if len({part.language for part in parts}) == 1 else "",
            synthetic=any(part.synthetic for part in parts),
            split_by=" or ".join(dict.fromkeys(str(part.split_by) for part in parts)),
            signer_disjoint=all(part.signer_disjoint for part in parts),
            clips=sum(part.clips or 0 for part in parts),
            words=sum(part.words or 0 for part in parts),
            parts=parts,
        )

    @property
    def versions(self) -> list[str]:
        """Its own, or its parts' in a fixed order."""
        return sorted(part.version for part in self.parts or [self] if part.version)

    @property
    def marks(self) -> list[str]:
        """What must follow its name wherever it shows."""
        marks = {"synthetic": self.synthetic, "not signer-disjoint": self.signer_disjoint is False}
        return [mark for mark, holds in marks.items() if holds]

    @property
    def title(self) -> str:
        """The name with its marks."""
        if self.parts:
            return " + ".join(part.title for part in self.parts)
        return f"{self.name} ({', '.join(self.marks)})" if self.marks else self.name


def synthetic_mark(targets: list[bool]) -> str:
    """The mark of a study that has synthetic data, from whether each of its targets is synthetic."""
    return "synthetic" if all(targets) else "partly synthetic" if any(targets) else "synthetic donor"


class ArmPlan(BaseModel):
    """An arm's resolved settings."""

    arm: Arm
    training: Recipe
    finetune: Recipe
    donor: CorpusUse | None = None  # in place of the study's

    @classmethod
    def of(cls, spec: StudySpec, arm: str, memory: float, precision: Precision | None) -> "ArmPlan":
        """On a device with this many bytes and, unless the spec has its own, this precision."""
        recipes = spec.recipes(arm, memory)
        settings = cls(arm=spec.resolved_arm(arm), training=recipes.training, finetune=recipes.finetune)
        return settings.in_precision(spec.precision or precision)

    def in_precision(self, precision: Precision | None) -> "ArmPlan":
        """These settings, with all training in this precision."""
        recipes = {stage: replace(getattr(self, stage), precision=precision) for stage in ("training", "finetune")}
        return self.model_copy(update=recipes)


class DonorPlan(BaseModel):
    """One donor of an arm, with the jobs that probe it."""

    id: Key
    arm: str
    seed: int
    size: float = 1.0
    clips: int | None = None  # that it is trained on; none if it was not trained here
    synthetic: bool = False  # it was trained elsewhere, on synthetic data
    occlusion_job: Key | None = None
    embedding_jobs: dict[str, Key] = {}  # by target


class EpisodePlan(BaseModel):
    """An episode without its clips, which are stored under its id."""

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
    joined: bool = False  # a user's run made its cells

    def meets(self, episode: EpisodePlan) -> bool:
        """Whether there is a cell for this episode. Floors, smaller donors and joined arms are not audited."""
        return episode.subset == "all" or (self.floor is None and self.size == 1 and not self.joined)


class JoinedArm(BaseModel):
    """An arm whose cells a user's runs logged."""

    runs: dict[str, str] = {}  # names by id
    donors: list[DonorPlan] = []
    series: list[Series] = []
    checked: bool = True  # its cells name the study's own episodes
    left_out: int = 0  # cells of other episodes or methods
    look: int = 1


class AuditPlan(BaseModel):
    """How many of a target's clips have both hands tracked, and whether they are enough for episodes."""

    target: str
    tracked: float
    clips: int
    tracked_clips: int
    words: int  # usable in the poorest evaluation seed
    auditable: bool


class Validation(BaseModel):
    """The clips of one corpus on which searches judge their trials."""

    corpus: CorpusUse
    signers: list[str]  # or whatever else the corpus is split by
    episodes: list[list[Key]]  # by evaluation seed, then by k


class Attempt(BaseModel):
    """A point of a search, and the job that scores it."""

    settings: Point
    job: Key | None  # None if the settings do not go together
    early: bool  # it is trained only as far as a pruner needs


class SearchPlan(BaseModel):
    """An arm's search. The arm has no donors until it has ended."""

    sweep: Sweep
    method: str  # by which trials are judged
    attempts: list[Attempt] = []  # so far
    trials: list[Trial] = []  # once it has ended


class Plan(BaseModel):
    """All that a study consists of. It has a cell wherever a series meets an episode."""

    arms: list[str]  # the first is the baseline
    methods: list[str]
    targets: list[CorpusUse]
    donor: CorpusUse | None = None
    view: View | None = None
    settings: dict[str, ArmPlan] = {}
    donors: list[DonorPlan] = []
    episodes: list[EpisodePlan] = []
    series: list[Series] = []
    floors_of: dict[str, list[str]] = {}  # by arm: the series of its floors
    scratch: Recipe | None = None  # by which the first arm's network is trained from scratch, as a floor
    audits: list[AuditPlan] = []
    searches: dict[str, SearchPlan] = {}  # by arm
    validation: list[Validation] = []
    algorithm: int = 1  # `recipes.ALGORITHM` when it was planned
    memory: float = 0  # bytes, to which the micro-batches were fitted
    in_language: bool = False
    mechanism: bool = False
    looks: dict[str, int] = {}  # by arm: which look at its comparison with the baseline this is, if not the first
    joined: dict[str, JoinedArm] = {}  # by name
    joined_looks: dict[str, list[str]] = {}  # by joined arm, present or past: a hash of each set of donors judged
    notes: list[str] = []

    @property
    def synthetic(self) -> bool:
        """Whether any of the study's data is synthetic."""
        return bool(self.synthetic_arms) or any(use.synthetic for use in self.targets)

    @property
    def synthetic_arms(self) -> list[str]:
        """The arms whose donors learnt from synthetic data."""
        imported = {donor.arm for donor in self.donors if donor.synthetic}
        return [arm for arm in self.arms if arm in imported or ((use := self.donor_of(arm)) and use.synthetic)]

    @property
    def corpora(self) -> list[CorpusUse]:
        """The donor corpora, the targets and the validation corpora, each once, with pools taken apart."""
        uses = [self.donor, *(settings.donor for settings in self.settings.values()), *self.targets]
        uses += [part.corpus for part in self.validation]
        return list({part.name: part for use in uses if use for part in use.parts or [use]}.values())

    @property
    def donor_titles(self) -> str:
        """What the arms' donors learnt from, each once."""
        return " or ".join(dict.fromkeys(use.title if use else "imported" for use in map(self.donor_of, self.arms)))

    @property
    def searching(self) -> list[str]:
        """The arms whose search has not ended."""
        return [arm for arm, search in self.searches.items() if not search.trials]

    @property
    def settled(self) -> dict[str, ArmPlan]:
        """`settings` without the arms whose search has not ended, for which its first point only stands in."""
        return {arm: own for arm, own in self.settings.items() if arm not in self.searching}

    def donor_of(self, arm: str) -> CorpusUse | None:
        """What the arm's donors learnt from, where that is known."""
        own = self.settings[arm].donor if arm in self.settings else None
        return own if own or any(donor.arm == arm and not donor.clips for donor in self.donors) else self.donor

    def seeds(self) -> dict[str, int]:
        """How many donors each arm has that is trained here."""
        return Counter(donor.arm for donor in self.donors if donor.clips and donor.size == 1)

    def floors(self, arm: str) -> list[Series]:
        """The series of the floors that stand beside this arm."""
        own = self.floors_of.get(arm)
        return [series for series in self.series if series.floor and (own is None or series.id in own)]

    def count_cells(self) -> int:
        """How many cells the finished study has, floors and audit included."""
        return sum(series.meets(episode) for series in self.series for episode in self.episodes)
