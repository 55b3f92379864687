"""The whole plan of a study, and the tasks that carry it out."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from signlab.models.arms import Arm, registry
from signlab.models.cache_keys import key_of
from signlab.models.corpus.splits import donor_split
from signlab.models.errors import InputError
from signlab.models.fewshot.episodes import Episode
from signlab.models.jobs import JobParams, NewJob
from signlab.models.measures import NamedCorpus
from signlab.models.recipes import ALGORITHM
from signlab.models.transfer.jobs.adaptation import (
    Embed,
    FillCells,
    Finetune,
    MatchLandmarks,
    MatchPrototypes,
    TrainFromScratch,
)
from signlab.models.transfer.jobs.donor import OccludeDonor, TrainDonor
from signlab.models.transfer.planning.plan import ArmPlan, DonorPlan, Floor, Plan, Series
from signlab.models.transfer.planning.selection import Selection, refuse_shared_clips, select, shared_view
from signlab.models.transfer.planning.targets import draw_target
from signlab.models.transfer.spec import StudySpec

MAX_CELLS = 200_000
MAX_TASKS = 30_000  # SQLite takes 32,766 values in one statement
_METHODS: dict[str, type[FillCells]] = {
    "prototype": MatchPrototypes,
    "finetune": Finetune,
    "scratch": TrainFromScratch,
    "landmarks": MatchLandmarks,
}


@dataclass
class Planned:
    plan: Plan
    episodes: dict[str, Episode] = field(default_factory=dict)
    tasks: dict[str, NewJob] = field(default_factory=dict)  # in the order in which they are best run
    files: dict[str, bytes] = field(default_factory=dict)  # that the tasks name


def plan_study(spec: StudySpec, sources: Mapping[str, NamedCorpus], memory: float) -> Planned:
    """Raises InputError, naming the field and the way out, if the spec cannot be run on these corpora."""
    return _Planner(spec, sources, memory).run()


class _Planner:
    def __init__(self, spec: StudySpec, sources: Mapping[str, NamedCorpus], memory: float) -> None:
        self.spec = spec
        self.selections = {name: select(spec, sources[name]) for name in spec.corpora}
        self.donor = self.selections[spec.donor] if spec.donor else None
        for target in spec.targets if self.donor else ():
            refuse_shared_clips(self.selections[str(spec.donor)], self.selections[target])
        self.view, notes = shared_view(spec, list(self.selections.values()))
        recipes = {name: spec.recipes(name, memory) for name in spec.arms}
        self.plan = Plan(
            arms=spec.arms,
            methods=list(spec.methods),
            targets=[self.selections[name].use for name in spec.targets],
            donor=self.donor.use if self.donor else None,
            view=self.view,
            settings={
                n: ArmPlan(arm=spec.resolved_arm(n), training=r.training, finetune=r.finetune)
                for n, r in recipes.items()
            },
            memory=memory,
            in_language=spec.in_language,
            mechanism=spec.mechanism,
            notes=notes + [note for selection in self.selections.values() for note in selection.notes],
        )
        self.planned = Planned(self.plan)
        self.sizes = sorted({1.0, *spec.donor_sizes}, reverse=True)
        self.splits = {size: self._donor_split(self.donor, size) for size in self.sizes} if self.donor else {}

    def run(self) -> Planned:
        spec, plan = self.spec, self.plan
        donors = sum(map(spec.seeds, spec.arms)) * len(self.sizes)
        if (cells := donors * len(spec.targets) * len(spec.shots) * spec.eval_seeds * len(spec.methods)) > MAX_CELLS:
            raise InputError(f"donor_seeds: this study has {cells:,} cells; the limit is {MAX_CELLS:,}. Split it up.")
        for name in spec.targets:
            drawn = draw_target(spec, self.selections[name])
            plan.episodes += drawn.plans
            plan.audits += [drawn.audit] if drawn.audit else []
            plan.notes += drawn.notes
            self.planned.episodes |= drawn.episodes
        if spec.eval_seeds == 1:
            plan.notes.append("With one evaluation seed, a target's interval cannot cover the draw of episodes.")
        for size in self.sizes:
            for seed in range(max(map(spec.seeds, spec.arms))):  # seed by seed, so that the comparison fills in early
                arms = [arm for arm in spec.arms if seed < spec.seeds(arm) and (size == 1 or not spec.checkpoints(arm))]
                for donor in [self._donor(arm, seed, size) for arm in arms]:
                    self._evaluate(donor)
        if spec.floors:
            self._floors()
        return self.planned

    def _add(self, params: JobParams, title: str) -> str:
        job = params.job(title)
        self.planned.tasks.setdefault(job.id, job)
        if len(self.planned.tasks) > MAX_TASKS:
            raise InputError(f"donor_seeds: this study has over {MAX_TASKS:,} jobs, which is the limit. Split it up.")
        return job.id

    def _file(self, clips: np.ndarray) -> str:
        np.save(file := io.BytesIO(), clips)
        self.planned.files[name := f"{hashlib.sha256(file.getvalue()).hexdigest()}.npy"] = file.getvalue()
        return name

    def _donor_split(self, donor: Selection, size: float) -> tuple[np.ndarray, np.ndarray]:
        train, held_out = donor_split(donor.pool, size)
        words = set(donor.source.corpus.label[train].tolist())
        if len(words) < 2 or not len(held_out):
            raise InputError(
                f"donor: {donor.use.name} needs two words to learn, and a clip of one of them from a held-out "
                f"{donor.use.split_by}. Choose a larger corpus, or change `split_by`."
            )
        if size == 1 and self.spec.phonology:
            if not (known := len(words & self.spec.phonology.keys())):
                raise InputError(
                    f"phonology: the table has none of the words of {donor.use.name}, such as '{min(words)}'."
                )
            if known < len(words):
                self.plan.notes.append(f"The phonology table has {known} of the donor corpus's {len(words)} words.")
        return train, held_out

    def _donor(self, arm: str, seed: int, size: float) -> DonorPlan:
        if checkpoints := self.spec.checkpoints(arm):
            donor = DonorPlan(id=checkpoints[seed], arm=arm, seed=seed)
        else:
            assert self.donor
            settings, (train, held_out) = self.plan.settings[arm], self.splits[size]
            params = TrainDonor(
                corpus=self.donor.source.version,
                train=self._file(train),
                held_out=self._file(held_out),
                arm=settings.arm.at("donor"),
                recipe=settings.training,
                view=self.view,
                seed=seed,
                phonology=self.spec.phonology if settings.arm.phonology else {},
                **_packages(settings.arm.at("donor")),
            )
            donor = DonorPlan(id="", arm=arm, seed=seed, size=size, clips=len(train))
            donor.id = self._add(params, f"Train {_title(donor)} on {self.donor.use.title}")
        self.plan.donors.append(donor)
        return donor

    def _at_adaptation(self, settings: ArmPlan) -> dict[str, Any]:
        arm = settings.arm.at("adaptation")
        return {"arm": arm, "view": self.view, **_packages(arm)}

    def _evaluate(self, donor: DonorPlan) -> None:
        spec, settings = self.spec, self.plan.settings[donor.arm]
        shared = {"donor": donor.id, **self._at_adaptation(settings)}
        if ("prototype" in spec.methods and not settings.arm.match) or (spec.mechanism and donor.size == 1):
            for target in self.plan.targets:
                drawn = spec.mechanism and donor.seed == 0 and donor.size == 1
                embed = Embed(**shared, corpus=str(target.version), map=drawn)
                donor.embedding_jobs[target.name] = self._add(embed, f"Embed {target.title} with {_title(donor)}")
        for method in sorted(spec.methods, reverse=True):  # prototypes first: they take no time
            params = shared | ({"recipe": settings.finetune} if method == "finetune" else {})
            key = key_of(ALGORITHM, method, params)
            series = Series(
                id=key, arm=donor.arm, donor_seed=donor.seed, method=method, donor=donor.id, size=donor.size
            )
            self._adapt(series, params, _title(donor), donor.embedding_jobs if method == "prototype" else {})
        if spec.occlusion and donor.size == 1 and donor.clips and self.donor:
            occlude = OccludeDonor(
                donor=donor.id, corpus=self.donor.source.version, held_out=self._file(self.splits[1.0][1])
            )
            donor.occlusion_job = self._add(occlude, f"Occlude {_title(donor)}")

    def _floors(self) -> None:
        settings = self.plan.settings[self.spec.arms[0]]
        shared = self._at_adaptation(settings)
        # From random weights, a fine-tuning rate would learn too little to be a fair floor.
        scratch = shared | {"recipe": replace(settings.finetune, rate=settings.training.rate)}
        floors: list[tuple[Floor, str, dict[str, Any]]] = [
            ("landmarks", "raw landmarks", shared | {"frames": settings.training.frames}),
            ("scratch", "an untrained network", scratch),
        ]
        for floor, title, params in floors:
            series = Series(id=key_of(ALGORITHM, floor, params), arm=floor, donor_seed=0, method=floor, floor=floor)
            self._adapt(series, params, title, {})

    def _adapt(self, series: Series, params: dict[str, Any], title: str, embeddings: dict[str, str]) -> None:
        """One task for each target."""
        self.plan.series.append(series)
        verb = "Fine-tune" if "recipe" in params else "Match"
        for target in self.plan.targets:
            episodes = sorted({e.id for e in self.plan.episodes if e.target == target.name and series.meets(e)})
            fill = _METHODS[series.method](
                **params,
                series=series.id,
                corpus=str(target.version),
                split_by=str(target.split_by),
                episodes=episodes,
                embedding=embeddings.get(target.name),
            )
            self._add(fill, f"{verb} {title} on {target.title}")


def _title(donor: DonorPlan) -> str:
    return f"{donor.arm} donor {donor.seed}" + (f" at {donor.size:.0%}" if donor.size < 1 else "")


def _packages(arm: Arm) -> dict[str, Any]:
    """The versions of the user's own packages that the arm draws on, which decide its results too."""
    found = [registry.find(kind, name).dist for _, kind, name in registry.named_by(arm)]
    versions = {package.name: package.version for package in found if package}
    return {"packages": versions} if versions else {}
