"""Importing, listing and exporting corpora."""

import shutil
from pathlib import Path
from typing import IO, Any

from sqlalchemy import select

from signlab.app.operations import jobs
from signlab.app.store import Store, corpora
from signlab.app.store.queue import NewJob
from signlab.app.store.tables import CorpusName, CorpusVersion
from signlab.models.npz import write_npz


def list_corpora(store: Store) -> list[dict[str, Any]]:
    with store.read() as db:
        rows = db.execute(select(CorpusName, CorpusVersion.summary).join(CorpusVersion).order_by(CorpusName.name))
        return [_record(*row) for row in rows]


def get_corpus(store: Store, name: str) -> dict[str, Any]:
    with store.read() as db:
        named = corpora.find(db, name)
        return _record(named, db.get_one(CorpusVersion, named.version).summary)


def import_upload(store: Store, name: str, file: IO[bytes]) -> jobs.JobRecord:
    with store.files.scratch(".npz") as path:
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        stored = store.files.put(path)
    return jobs.start(store, NewJob("corpus.import_file", f"Import {name}", {"name": name, "file": stored}))


def export(store: Store, name: str, file: Path | IO[bytes]) -> None:
    write_npz(corpora.open_named(store, name).corpus, file)


def _record(named: CorpusName, summary: dict[str, Any]) -> dict[str, Any]:
    return {"name": named.name, "version": named.version, **summary, **named.details}
