"""Studies of any kind: listing, annotating, cancelling, retrying and deleting them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session, defer

from signlab.app.errors import NotFoundError
from signlab.app.store import Store, looks, queue
from signlab.app.store.tables import Job, State, Study, StudyJob
from signlab.app.viewer import only_study
from signlab.models.fields import Name, Strict
from signlab.models.reports import Failure
from signlab.models.transfer.planning.plan import Plan, synthetic_mark


class StudyRecord(BaseModel):
    id: str
    kind: str
    name: str
    note: str
    about: str
    synthetic: bool
    synthetic_mark: str  # "synthetic", "partly synthetic", "synthetic donor", or empty
    created: float
    state: State
    progress: float
    jobs: dict[str, int]  # by state


class StudyDetail(StudyRecord):
    spec: dict[str, Any]
    notes: list[str]
    error: str | None  # of the first job that failed


class Changes(Strict):
    name: Name | None = None
    note: str | None = Field(None, max_length=20_000, pattern=r"^[^\x00]*$")


def find(db: Session, study: str) -> Study:
    if only_study() not in (None, study) or (row := db.get(Study, study)) is None:
        raise NotFoundError(f"There is no study '{study}'.")
    return row


def list_studies(store: Store, limit: int = 100, offset: int = 0) -> list[StudyRecord]:
    """Newest first."""
    light = select(Study).where(_visible()).options(defer(Study.plan), defer(Study.spec))
    with store.read() as db:
        return _records(
            db, db.scalars(light.order_by(Study.created.desc(), Study.id).limit(limit).offset(offset)).all()
        )


def count_studies(store: Store) -> int:
    with store.read() as db:
        return db.scalars(select(func.count()).select_from(Study).where(_visible())).one()


def get_study(store: Store, study: str) -> StudyDetail:
    with store.read() as db:
        row = find(db, study)
        (record,) = _records(db, [row])
        error = next((f"{failure.title}: {failure.error}" for failure in failures(db, study)), None)
        return StudyDetail(
            **record.model_dump(), spec=_without_nulls(row.spec), notes=row.plan.get("notes", []), error=error
        )


def failures(db: Session, study: str) -> list[Failure]:
    """Each job that failed by itself, not for want of another."""
    own = select(Job.id, Job.title, Job.error).join(StudyJob).where(StudyJob.study == study)
    rows = db.execute(own.where(Job.state == "failed", ~Job.blocked).order_by(Job.position))
    return [Failure(job=job, title=title, error=error or "") for job, title, error in rows]


def change(store: Store, study: str, changes: Changes) -> StudyDetail:
    with store.write() as db:
        row = find(db, study)
        if changes.name is not None:
            row.name, row.spec = changes.name, row.spec and row.spec | {"name": changes.name}
        if changes.note is not None:
            row.note = changes.note
    return get_study(store, study)


def cancel(store: Store, study: str) -> StudyDetail:
    with store.write() as db:
        queue.cancel_study(db, find(db, study))
    return get_study(store, study)


def retry(store: Store, study: str) -> StudyDetail:
    with store.write() as db:
        row = find(db, study)
        if row.cancelled and row.kind == "transfer":  # another size of it may have been looked at meanwhile
            row.plan = row.plan | {"looks": looks.count_looks(db, Plan.model_validate(row.plan), study)}
        row.cancelled = False
        queue.revive(db, db.scalars(select(StudyJob.job).where(StudyJob.study == study)).all())
    return get_study(store, study)


def delete(store: Store, study: str) -> None:
    """Its donors and cells stay, for the other studies that have them or will ask for them."""
    with store.write() as db:
        queue.cancel_study(db, row := find(db, study))
        db.delete(row)


def _visible() -> ColumnElement[bool]:
    return Study.id == study if (study := only_study()) else true()


def _records(db: Session, rows: Collection[Study]) -> list[StudyRecord]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    progress: dict[str, float] = defaultdict(float)
    sums = select(StudyJob.study, Job.state, func.count(), func.sum(Job.progress)).join(Job, Job.id == StudyJob.job)
    for study, state, count, done in db.execute(
        sums.where(StudyJob.study.in_([row.id for row in rows])).group_by(StudyJob.study, Job.state)
    ):
        counts[study][state] = count
        progress[study] += done
    marked = select(Study.id, Study.plan["targets"]).where(Study.id.in_([row.id for row in rows if row.synthetic]))
    marks = {id: synthetic_mark([use["synthetic"] for use in targets or ()]) for id, targets in db.execute(marked)}
    stored = StudyRecord.model_fields.keys() - {"synthetic_mark", "state", "progress", "jobs"}
    return [
        StudyRecord(
            **{name: getattr(row, name) for name in stored},
            synthetic_mark=marks.get(row.id, ""),
            state=_state(counts[row.id], row.cancelled),
            progress=progress[row.id] / total if (total := counts[row.id].total()) else 1.0,
            jobs=counts[row.id],
        )
        for row in rows
    ]


def _state(jobs: Mapping[str, int], cancelled: bool) -> State:
    if jobs.keys() <= {"done"}:
        return "done"
    if cancelled:
        return "cancelled"
    if jobs.keys() & {"queued", "running"}:
        return "queued" if jobs.keys() == {"queued"} else "running"
    return "failed" if "failed" in jobs else "cancelled"


def _without_nulls(spec: dict[str, Any]) -> dict[str, Any]:
    """A null means the default, and TOML cannot write one. `audit = false` is stored so."""
    return {k: _without_nulls(v) if isinstance(v, dict) else v for k, v in spec.items() if v is not None}
