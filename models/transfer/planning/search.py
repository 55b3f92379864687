"""An arm's search: the jobs of each trial, and the winner's place in the study."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from signlab.models.errors import DivergedError, InputError
from signlab.models.jobs import PlannedJobs
from signlab.models.recipes import from_scratch
from signlab.models.sweeps.report import point_text
from signlab.models.sweeps.space import Point, Sweep
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.transfer.jobs.sweep import CorpusEpisodes, ScoreTrial, SearchArm, TrainTrial
from signlab.models.transfer.planning.donors import packages
from signlab.models.transfer.planning.plan import ArmPlan, Attempt, Plan, SearchPlan
from signlab.models.transfer.planning.tasks import Planned, training_of
from signlab.models.transfer.planning.validation import EVAL_SEEDS
from signlab.models.transfer.spec import StudySpec

TRIAL_SEED = 1000  # of every trial's donor. No donor that is tested has it, so none is chosen for its luck


def plan_search(spec: StudySpec, sweep: Sweep) -> SearchPlan:
    """Trials are judged by prototypes, which are quick, unless the search or the study is about fine-tuning."""
    tuned = "prototype" not in spec.methods or any(setting.startswith("finetune.") for setting in sweep.space)
    return SearchPlan(sweep=sweep, method="finetune" if tuned else "prototype")


def attempt(spec: StudySpec, plan: Plan, search: SearchArm, point: Point, share: float, jobs: PlannedJobs) -> Attempt:
    """Add to `jobs` those that train this point for a share of its epochs, and score it."""
    try:
        settings = _settings(spec, plan, search.arm, point)
    except InputError:  # a sampler has put values together that are each fine alone
        return Attempt(settings=point, job=None, early=share < 1)
    training, finetune = (
        replace(recipe, epochs=max(1, round(share * recipe.epochs)))
        for recipe in (settings.training, settings.finetune)
    )
    title = f"{search.arm} at {point_text(point)}{', briefly' if share < 1 else ''}"
    trial = TrainTrial(**dict(training_of(search.sizes[0].like, settings.arm, training, TRIAL_SEED)))
    method, arm = plan.searches[search.arm].method, settings.arm.at("adaptation")
    validation = [
        CorpusEpisodes(corpus=str(part.corpus.version), episodes=sum(part.episodes[: EVAL_SEEDS[method]], []))
        for part in plan.validation
    ]
    score = ScoreTrial(
        donor=jobs.add(trial, f"Try {title}"),
        arm=arm,
        view=trial.view,
        packages=packages(arm),
        validation=validation,
        recipe=finetune if method == "finetune" else None,
    )
    return Attempt(settings=point, job=jobs.add(score, f"Validate {title}"), early=share < 1)


def with_winner(spec: StudySpec, plan: Plan, search: SearchArm, trials: Sequence[Trial]) -> Planned:
    """The plan with the winner's donors, and only their tasks. The floors follow the last search to end."""
    arm, best = search.arm, trials[winner(trials)]
    if best.validation_accuracy is None:
        raise DivergedError(f"Every trial of {arm} diverged or could not be built. Search lower rates.")
    planned = Planned(plan.model_copy(deep=True))
    planned.plan.searches[arm].trials = list(trials)
    planned.plan.settings[arm] = _settings(spec, plan, arm, best.settings)
    for own, seed in product(search.sizes, range(spec.seeds(arm))):
        planned.add_donor(arm, seed, own.like, own.clips, own.size, occlusion=spec.occlusion and own.size == 1)
    add_floors_when_settled(spec, planned)
    return planned


def add_floors_when_settled(spec: StudySpec, planned: Planned) -> None:
    """Floors take their networks from the arms, so they wait for every search."""
    if spec.floors and not planned.plan.searching:
        first = planned.plan.settings[spec.arms[0]]
        planned.plan.scratch = from_scratch(first.training, first.finetune, spec.preset) if spec.scratch else None
        planned.add_floors()


def _settings(spec: StudySpec, plan: Plan, arm: str, point: Point) -> ArmPlan:
    settings = ArmPlan.of(spec.at(arm, point), arm, plan.memory, plan.settings[arm].training.precision)
    settings.donor = plan.settings[arm].donor
    return settings
