"""Editing and deleting runs, and reading their files."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.runs.records import RunEdit
from signlab.app.store import Store, runs
from signlab.app.store.files import DamagedFileError
from signlab.app.store.runs import STATE, FileKind, RunFile, StoredRun


class FileRecord(BaseModel):
    id: int
    kind: FileKind
    name: str
    step: int
    size: int  # bytes
    details: dict[str, Any]


def edit(store: Store, id: str, changes: RunEdit) -> None:
    """A `group` that is given as None takes the run out of its group."""
    with store.write() as db:
        run = runs.find(db, id)
        for field, value in changes.model_dump(exclude_unset=True).items():
            if value is not None or field == "group":
                setattr(run, field, value)
        run.revision += 1


def delete(store: Store, id: str) -> None:
    """Its files stay until `reclaim`."""
    with store.write() as db:
        run = runs.find(db, id)
        if db.scalar(select(STATE).where(StoredRun.id == id)) == "running":
            raise ConflictError(f"The run '{run.name}' is still running. Stop its script first.")
        db.delete(run)


def list_files(
    store: Store, id: str, kind: FileKind | None = None, limit: int | None = None, offset: int = 0
) -> list[FileRecord]:
    """In the order of logging."""
    query = select(RunFile).where(RunFile.run == id).order_by(RunFile.id).limit(limit).offset(offset)
    with store.read() as db:
        runs.find(db, id)
        rows = db.scalars(query.where(RunFile.kind == kind) if kind else query)
        return [FileRecord.model_validate(row, from_attributes=True) for row in rows]


def open_file(store: Store, id: str, number: int) -> tuple[FileRecord, Path]:
    with store.read() as db:
        runs.find(db, id)
        row = db.get(RunFile, number)
    if row is None or row.run != id or row.file is None:
        raise NotFoundError(f"This run has no file {number}.")
    if not (path := store.files.local(row.file)).exists():
        raise DamagedFileError(row.file)
    return FileRecord.model_validate(row, from_attributes=True), path
