"""Watching, cancelling and retrying jobs."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session, aliased

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.store import Store, queue
from signlab.app.store.database import now
from signlab.app.store.tables import ACTIVE, Job, LogLine, Metric, Need, State, StudyJob


class JobRecord(BaseModel):
    id: str
    kind: str
    title: str
    state: State
    progress: float
    seconds_left: float | None
    attempt: int
    worker: str | None
    error: str | None
    created: float
    started: float | None
    finished: float | None


class JobDetail(JobRecord):
    needs: list[str]
    studies: list[str]
    result: dict[str, Any] | None


class Curve(BaseModel):
    name: str
    steps: list[int]
    values: list[float | None]


class LogEntry(BaseModel):
    time: float
    text: str


_COLUMNS = [getattr(Job, name) for name in JobRecord.model_fields]
_RECORDS = TypeAdapter(list[JobRecord])


def start(store: Store, job: queue.NewJob) -> JobDetail:
    """Queue a job that someone is waiting for."""
    with store.write() as db:
        queue.enqueue(db, [job])
    return get_job(store, job.id)


def list_jobs(
    store: Store,
    study: str | None = None,
    state: State | None = None,
    kind: str | None = None,
    limit: int = 100,
    offset: int = 0,
) -> list[JobRecord]:
    """Running jobs first, then those that failed by themselves, those next in line, and the latest of the rest."""
    rank = case(
        (Job.state == "running", 0), ((Job.state == "failed") & ~Job.blocked, 1), (Job.state == "queued", 2), else_=3
    )
    queued = Job.state == "queued"
    order = rank, case((queued, Job.priority)), case((queued, Job.position), else_=-Job.position)
    with store.read() as db:
        # Only ids go through the sort of all jobs.
        page = _filtered(select(Job.id), study, state, kind).order_by(*order).limit(limit).offset(offset)
        rows = db.connection().execute(select(*_COLUMNS).where(Job.id.in_(page.correlate(None))).order_by(*order))
        fields = list(rows.keys())
        return _with_children(db, _RECORDS.validate_python([dict(zip(fields, row, strict=True)) for row in rows.all()]))


def count_jobs(store: Store, study: str | None = None) -> dict[str, int]:
    with store.read() as db:
        return dict(db.execute(_filtered(select(Job.state, func.count()), study).group_by(Job.state)).all())


def pulse(store: Store) -> list[Any]:
    """Cheap, and different whenever any job has been added or has moved."""
    with store.read() as db:
        active = (
            select(Job.state, func.count(), func.sum(Job.progress)).where(Job.state.in_(ACTIVE)).group_by(Job.state)
        )
        return [*db.execute(active), db.scalar(select(func.max(Job.position)))]


def get_job(store: Store, job: str) -> JobDetail:
    with store.read() as db:
        row = _find(db, job)
        (record,) = _with_children(db, [JobRecord.model_validate(row, from_attributes=True)])
        return JobDetail(
            **record.model_dump(),
            needs=list(db.scalars(select(Need.needs).where(Need.job == job))),
            studies=list(db.scalars(select(StudyJob.study).where(StudyJob.job == job))),
            result=row.result,
        )


def curves(store: Store, jobs: Collection[str]) -> dict[str, list[Curve]]:
    found: dict[str, dict[str, Curve]] = {job: {} for job in jobs}
    points = select(Metric.job, Metric.name, Metric.step, Metric.value).where(Metric.job.in_(jobs))
    with store.read() as db:
        for job, name, step, value in db.connection().execute(points.order_by(Metric.job, Metric.name, Metric.step)):
            if (curve := found[job].get(name)) is None:
                curve = found[job][name] = Curve(name=name, steps=[], values=[])
            curve.steps.append(step)
            curve.values.append(value)
    return {job: list(named.values()) for job, named in found.items()}


def metrics(store: Store, job: str) -> list[Curve]:
    with store.read() as db:
        _find(db, job)
    return curves(store, [job])[job]


def logs(store: Store, job: str, limit: int = 500) -> list[LogEntry]:
    """The latest lines, oldest first."""
    with store.read() as db:
        _find(db, job)
        rows = db.scalars(select(LogLine).where(LogLine.job == job).order_by(LogLine.id.desc()).limit(limit)).all()
    return [LogEntry(time=row.time, text=row.text) for row in reversed(rows)]


def cancel(store: Store, job: str) -> JobDetail:
    with store.write() as db:
        if (state := _find(db, job).state) in ("done", "failed"):
            raise ConflictError(f"This job cannot be cancelled: it has ended ({state}).")
        queue.stop(db, [job], "cancelled")
    return get_job(store, job)


def retry(store: Store, job: str) -> JobDetail:
    with store.write() as db:
        if (state := _find(db, job).state) not in ("failed", "cancelled"):
            raise ConflictError(f"Only a failed or cancelled job can be retried; this one is {state}.")
        queue.revive(db, [job])
    return get_job(store, job)


def _find(db: Session, job: str) -> Job:
    if (row := db.get(Job, job)) is None:
        raise NotFoundError(f"There is no job '{job}'.")
    return row


def _filtered(query: Any, study: str | None, state: State | None = None, kind: str | None = None) -> Any:
    if study:
        query = query.join(StudyJob, StudyJob.job == Job.id).where(StudyJob.study == study)
    if state:
        query = query.where(Job.state == state)
    return query.where(Job.kind == kind) if kind else query


def _with_children(db: Session, records: list[JobRecord]) -> list[JobRecord]:
    """A job that waits for jobs of its own making shows their progress, and the time left at their pace."""
    waiting = {record.id: record for record in records if record.state in ACTIVE and record.attempt}
    if not waiting:
        return records
    child = aliased(Job)
    sums = select(Need.job, func.avg(child.progress), now() - func.min(child.started)).join(
        child, child.id == Need.needs
    )
    for job, progress, elapsed in db.execute(
        sums.where(Need.job.in_(waiting), child.parent == Need.job).group_by(Need.job)
    ):
        record = waiting[job]
        record.state, record.progress = "running", min(progress, 0.99)
        record.seconds_left = elapsed * (1 - progress) / progress if elapsed and progress else None
    return records
