"""The jobs of ask-only links. Their rows last only until the answer is fetched."""

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session, aliased

from signlab.app.store import Store, uploads
from signlab.app.store.database import now
from signlab.app.store.kinds import param
from signlab.app.store.tables import ACTIVE, Job
from signlab.models.recogniser.sharing import ANSWER_SECONDS, AskByLink

PRIORITY = 1  # after whatever the owner waits for, and before studies
OF_LINKS = Job.kind == AskByLink.kind


def waiting(db: Session, *conditions: ColumnElement[bool]) -> int:
    return db.scalars(
        select(func.count()).where(Job.state.in_(ACTIVE), Job.priority == PRIORITY, OF_LINKS, *conditions)
    ).one()


def out_of_turn() -> ColumnElement[bool]:
    """Whether a job is a link's, and came after the last of the owner's jobs ended.

    It then yields to the owner's next one. So the two take turns, however many videos come.
    """
    own = aliased(Job)
    last_ended = select(func.coalesce(func.max(own.finished), 0)).where(own.kind != AskByLink.kind)
    return OF_LINKS & (Job.created > last_ended.scalar_subquery())


def remove(store: Store, *conditions: ColumnElement[bool]) -> None:
    """With their videos. A worker that is on one stops, as it does for a cancelled job."""
    with store.read() as db:
        found = dict(
            db.execute(select(Job.id, param(AskByLink, "origin", "upload")).where(OF_LINKS, *conditions)).all()
        )
    for job, upload in found.items():  # first, since only the row knows that the video may not stay for a day
        uploads.remove(store, upload, despite=job)
    if found:
        with store.write() as db:
            db.execute(delete(Job).where(Job.id.in_(found)))


def remove_expired(store: Store) -> None:
    remove(store, Job.created < now() - ANSWER_SECONDS)
