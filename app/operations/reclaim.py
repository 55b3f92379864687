"""Freeing what nothing needs any more: the work of deleted studies, and old versions of corpora.

Rows name each other, and files, by keys inside their JSON. So whatever a kept row's text names is kept too, and a new
kind of job needs no rule of its own.
"""

import re
import time
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from signlab.app.store import Store
from signlab.app.store.database import now
from signlab.app.store.recognisers import StoredRecogniser
from signlab.app.store.tables import ACTIVE, Cell, CorpusName, CorpusVersion, Job, Need, StoredEpisode, Study, StudyJob

GRACE_SECONDS = 3600  # a job writes its file before the row that names it
_KEY = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{16})\b")
_WANTED_FOR_THEMSELVES = ("donor.official", "dominance.")


class Reclaimed(BaseModel):
    jobs: int
    corpus_versions: int
    files: int
    bytes: int


def reclaim(store: Store, dry_run: bool = False, grace: float = GRACE_SECONDS) -> Reclaimed:
    with store.write() as db:
        kept = _needed(db, grace)
        jobs, versions, episodes = (set(db.scalars(select(t.id))) - kept for t in (Job, CorpusVersion, StoredEpisode))
        series = set(db.scalars(select(Cell.series).distinct())) - kept
        unused = [(Cell.series, series), (Cell.episode, episodes), (StoredEpisode.id, episodes), (Need.job, jobs)]
        for column, keys in [] if dry_run else [*unused, (Job.id, jobs), (CorpusVersion.id, versions)]:
            for part in _parts(keys):
                db.execute(delete(column.class_).where(column.in_(part)))
    files = {
        name: size
        for name, size, written in store.files.listing()
        if written < time.time() - grace and (name[:64] not in kept or name.endswith(".partial"))
    }
    for name in () if dry_run else files:
        store.files.remove(name)
    return Reclaimed(jobs=len(jobs), corpus_versions=len(versions), files=len(files), bytes=sum(files.values()))


def _needed(db: Session, grace: float) -> set[str]:
    def keys(*query: Any) -> set[str]:
        return {key for one in query for row in db.execute(one) for key in _KEY.findall(repr(tuple(row)))}

    own = (Job.kind.startswith(kind) & (Job.state == "done") for kind in _WANTED_FOR_THEMSELVES)
    new = keys(
        select(Study.plan, Study.spec),
        select(StudyJob.job),
        select(CorpusName.version, CorpusName.details),
        select(StoredRecogniser.__table__),
        select(Job.id).where(or_(Job.state.in_(ACTIVE), Job.finished > now() - grace, *own)),
    )
    kept: set[str] = set()
    while new:
        kept |= new
        named: set[str] = set()
        for part in _parts({key for key in new if len(key) == 16}):
            named |= keys(
                select(Job.params, Job.result, Job.checkpoint).where(Job.id.in_(part)),
                select(Need.needs).where(Need.job.in_(part)),
                select(CorpusVersion.arrays, CorpusVersion.measures).where(CorpusVersion.id.in_(part)),
                select(StoredEpisode.corpus).where(StoredEpisode.id.in_(part)),
                select(Cell.job).where(Cell.series.in_(part)).distinct(),
            )
        new = named - kept
    return kept


def _parts(keys: set[str], size: int = 5000) -> Iterator[list[str]]:
    """A statement can hold only so many values."""
    ordered = sorted(keys)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
