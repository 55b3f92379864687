"""Listing, marking and exporting corpora."""

from pathlib import Path
from typing import Any, Literal

from sqlalchemy import select

from signlab.app.errors import ConflictError, NotFoundError
from signlab.app.operations import imports, jobs
from signlab.app.store import Store, corpora, videos
from signlab.app.store.tables import CorpusName, CorpusVersion
from signlab.models.corpus.jobs import MirrorCorpus
from signlab.models.corpus.pose_file import write_pose_zip
from signlab.models.errors import InputError
from signlab.models.npz import write_npz

ExportFormat = Literal["npz", "pose"]
_NO_DETAILS: dict[str, Any] = {"skipped": [], "warnings": [], "notes": [], "mirrored": False}


def list_corpora(store: Store) -> list[dict[str, Any]]:
    with store.read() as db:
        rows = db.execute(select(CorpusName, CorpusVersion.summary).join(CorpusVersion).order_by(CorpusName.name))
        kept = videos.counts(db)
        return [_record(named.name, named.version, summary, named.details, kept) for named, summary in rows]


def versions(store: Store) -> dict[str, str]:
    """The version that each name now stands for."""
    with store.read() as db:
        return dict(db.execute(select(CorpusName.name, CorpusName.version)).all())


def get_corpus(store: Store, name: str, version: str | None = None) -> dict[str, Any]:
    """Only the version that the name now stands for has the details of its import."""
    with store.read() as db:
        named = db.get(CorpusName, name) if version else corpora.find(db, name)  # a study outlives its corpus's name
        if (row := db.get(CorpusVersion, version or (named and named.version))) is None:
            raise NotFoundError(f"There is no corpus version '{version}'.")
        details = named.details if named and row.id == named.version else {}
        return _record(name, row.id, row.summary, details, videos.counts(db))


def delete(store: Store, name: str) -> None:
    """The name and the kept videos go. Studies keep the versions that they ran on, and recognisers their examples."""
    if name in imports.under_way(store):
        raise ConflictError(f"'{name}' is being imported. Cancel that first, or let it end.")
    with store.write() as db:
        db.delete(corpora.find(db, name))
    videos.remove_files(store, name)


def mark_mirrored(store: Store, name: str, mirrored: bool = True) -> jobs.JobDetail:
    """Have the name stand for the mirror image of what was imported, or no longer."""
    get_corpus(store, name)
    title = f"Mark {name} as {'mirrored' if mirrored else 'not mirrored'}"
    return jobs.start(store, MirrorCorpus(name=name, mirrored=mirrored).job(title))


def export(store: Store, name: str, path: Path, format: ExportFormat = "npz", version: str | None = None) -> None:
    corpus = corpora.open_version(store, get_corpus(store, name, version)["version"]).corpus
    with path.open("wb") as file:
        try:
            (write_npz if format == "npz" else write_pose_zip)(corpus, file)
        except ImportError as error:
            raise InputError("Export to .pose needs pose-format on the server: pip install pose-format.") from error


def _record(
    name: str, version: str, summary: dict[str, Any], details: dict[str, Any], kept: dict[str, int]
) -> dict[str, Any]:
    return {"name": name, "version": version, **summary, **_NO_DETAILS, **details, "videos": kept.get(name, 0)}
