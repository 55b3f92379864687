"""The workers that have shown themselves in the last day."""

from pydantic import BaseModel
from sqlalchemy import select

from signlab.app.operations.jobs import JobRecord, list_jobs
from signlab.app.store import Store
from signlab.app.store.database import now
from signlab.app.store.tables import Worker


class WorkerRecord(BaseModel):
    name: str
    queue: str
    device: str
    slots: int
    memory: float  # bytes a slot
    heartbeat: float
    silent_seconds: float
    alive: bool
    jobs: list[JobRecord]


def list_workers(store: Store, limit: int = 100, offset: int = 0) -> list[WorkerRecord]:
    """The living first."""
    running, silence = list_jobs(store, state="running", limit=10_000), now() - Worker.heartbeat
    alive = silence < store.settings.lease_seconds
    with store.read() as db:
        rows = db.execute(
            select(Worker, silence, alive).order_by(alive.desc(), Worker.name).limit(limit).offset(offset)
        )
        return [
            WorkerRecord(
                **{name: getattr(row, name) for name in Worker.__table__.columns.keys()},  # noqa: SIM118 - not a dict
                silent_seconds=seconds,
                alive=lives,
                jobs=[job for job in running if job.worker == row.name],
            )
            for row, seconds, lives in rows
        ]
