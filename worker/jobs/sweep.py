"""An arm's search. Its trials meet only validation episodes, and its winner then joins the study."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from signlab.app.store import cells, plans
from signlab.app.store.tables import Study, StudyJob
from signlab.models.donor import Donor
from signlab.models.errors import DivergedError, InputError
from signlab.models.fewshot import adaptation
from signlab.models.jobs import JobResult, PlannedJobs
from signlab.models.sweeps.search import run_sweep
from signlab.models.sweeps.space import Point
from signlab.models.sweeps.trials import Trial
from signlab.models.transfer.jobs.sweep import ScoreTrial, SearchArm, TrainTrial, TrialDonor, TrialScore
from signlab.models.transfer.planning.plan import Attempt, Plan
from signlab.models.transfer.planning.search import attempt, with_winner
from signlab.models.transfer.spec import StudySpec
from signlab.worker.job import RunningJob
from signlab.worker.jobs import donor as donors
from signlab.worker.jobs.adaptation import prepared_clips


def search(job: RunningJob[SearchArm]) -> JobResult:
    """It runs again from the top after each round of trials, and the sampler then proposes the same points."""
    arm, attempts = job.params.arm, list[Attempt]()
    with job.store.read() as db:
        study = _study(db, job)
    spec, plan = StudySpec.model_validate(study.spec), Plan.model_validate(study.plan)
    if arm not in plan.searching:  # an earlier attempt ended just after it had stored the winner
        return JobResult()

    def judge(points: Sequence[Point], share: float) -> list[Trial]:
        jobs = PlannedJobs("trials")
        asked = [attempt(spec, plan, job.params, point, share, jobs) for point in points]
        attempts.extend(asked)
        if len(attempts) > len(plan.searches[arm].attempts):
            with job.write() as db:
                latest = Plan.model_validate((row := _study(db, job)).plan)  # other arms' searches write to it too
                latest.searches[arm].attempts = attempts
                row.plan = latest.model_dump(mode="json")
        job.need(list(jobs.values()))
        return [Trial(one.settings, job.result(one.job, TrialScore).accuracy if one.job else None) for one in asked]

    trials = run_sweep(plan.searches[arm].sweep, judge)
    with job.write() as db:
        study = _study(db, job)
        plans.save(db, study, with_winner(spec, Plan.model_validate(study.plan), job.params, trials))
    return JobResult()


def train(job: RunningJob[TrainTrial]) -> TrialDonor:
    """A rate that diverges is an outcome of the search, not a failure."""
    try:
        return TrialDonor(donor=donors.train(job))
    except DivergedError as error:
        job.log(str(error))
        return TrialDonor()


def score(job: RunningJob[ScoreTrial]) -> TrialScore:
    params, accuracies = job.params, list[float]()
    if not (saved := job.result(params.donor, TrialDonor).donor):
        return TrialScore()
    donor = Donor.load(job.store.files.local(saved.weights))
    try:
        for part in params.validation:
            clips = prepared_clips(job.store, part.corpus, params.view, params.arm)
            if params.recipe:
                predict = adaptation.finetuning(donor, clips, params.arm, params.recipe)
            else:
                predict = adaptation.matching(donor, clips, params.arm.match)
            with job.store.read() as db:
                episodes = cells.load_episodes(db, part.episodes)
            accuracies.append(float(np.mean([episodes[key].accuracy(predict(episodes[key])) for key in part.episodes])))
            job.advance(len(accuracies) / len(params.validation))
    except DivergedError as error:
        job.log(str(error))
        return TrialScore()
    return TrialScore(accuracy=float(np.mean(accuracies)))


def _study(db: Session, job: RunningJob[SearchArm]) -> Study:
    if (study := db.scalar(select(Study).join(StudyJob).where(StudyJob.job == job.id))) is None:
        raise InputError("The study of this search was deleted. Submit it again: the trials that are done are kept.")
    return study
