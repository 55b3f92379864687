"""Put imported clips under a corpus's name: as a new corpus, added to it, or in its place.

A name's details hold `recorded`, the version as it was imported. The name stands for that version, or for its
mirror image if the corpus is marked as mirrored, so the mark can be taken back exactly.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from signlab.app.errors import ConflictError
from signlab.app.store import Store, corpora
from signlab.app.store.tables import CorpusName, CorpusVersion
from signlab.models.corpus import Corpus
from signlab.models.corpus.imports import Mode
from signlab.models.corpus.pooling import concatenate
from signlab.models.errors import listing
from signlab.models.measures import measure
from signlab.worker.job import RunningJob
from signlab.worker.readers.planning import free_ids

Details = dict[str, Any]


def publish(job: RunningJob, name: str, corpus: Corpus, details: Details, mode: Mode) -> str:
    """Returns the version that the name now stands for."""

    def change(old: CorpusName | None) -> tuple[CorpusVersion, Details]:
        if old is None or mode == "replace":
            return corpora.write_version(job.store, corpus), details | {"mirrored": False}
        before = corpora.open_version(job.store, old.details.get("recorded", old.version))
        had, has = _identities(before.corpus, before.measures.fingerprint), _identities(corpus)
        kept = details | {"mirrored": old.details.get("mirrored", False)}
        if mode == "add":
            return _added(job.store, before.corpus, old.details, corpus, kept, is_new=~np.isin(has, had))
        if len(lost := before.corpus.clip_id[~np.isin(had, has)]):
            raise would_lose(name, f"{len(lost):,} clips that this import lacks ({listing(lost, 3)})")
        return corpora.write_version(job.store, corpus), kept

    return _update(job, name, change)


def mark_mirrored(job: RunningJob, name: str, mirrored: bool) -> str:
    def change(old: CorpusName | None) -> tuple[CorpusVersion, Details]:
        with job.store.read() as db:
            old = old or corpora.find(db, name)
            version = db.get_one(CorpusVersion, old.details.get("recorded", old.version))
        return version, old.details | {"mirrored": mirrored}

    return _update(job, name, change)


def would_lose(name: str, what: str) -> ConflictError:
    return ConflictError(
        f"The corpus '{name}' has {what}. Pass --add to keep them, --replace to drop them, or another name."
    )


def _update(job: RunningJob, name: str, change: Callable[[CorpusName | None], tuple[CorpusVersion, Details]]) -> str:
    while True:
        with job.store.read() as db:
            old = db.get(CorpusName, name)
        recorded, details = change(old)
        shown = _mirror_image(job, recorded) if details["mirrored"] else recorded
        with job.write() as db:
            now = db.get(CorpusName, name)
            if (now and (now.version, now.details)) != (old and (old.version, old.details)):
                continue  # another import of this name ended meanwhile, and its clips must not be lost
            db.merge(recorded)
            corpora.name_version(db, name, shown, details | {"recorded": recorded.id})
            return shown.id


def _mirror_image(job: RunningJob, version: CorpusVersion) -> CorpusVersion:
    with job.write() as db:
        db.merge(version)
    chunks = (
        replace(c, xy=c.xy.astype(np.float32)) for c in corpora.open_version(job.store, version.id).corpus.chunks()
    )
    return _write_joined(job.store, (chunk.mirrored(np.ones(len(chunk), bool)) for chunk in chunks))


def _added(
    store: Store, old: Corpus, old_details: Details, new: Corpus, details: Details, is_new: np.ndarray
) -> tuple[CorpusVersion, Details]:
    """Clips that are there stay as they are. A new clip whose id is taken gets a number."""
    wanted = new.clip_id[is_new].tolist()
    ids = dict(zip(wanted, free_ids(wanted, old.clip_id.tolist()), strict=True))
    new = replace(new, clip_id=np.array([ids.get(clip_id, clip_id) for clip_id in new.clip_id.tolist()]))
    clips = np.flatnonzero(is_new)
    version = _write_joined(
        store, chain(old.chunks(), (new.take(clips[i : i + 500]) for i in range(0, len(clips), 500)))
    )
    note = f"The last import added {len(clips):,} clips; {len(new) - len(clips):,} were there already."
    warnings = [warning | {"clip": ids[warning["clip"]]} for warning in details["warnings"] if warning["clip"] in ids]
    return version, details | {
        "warnings": old_details.get("warnings", []) + warnings,
        "notes": [note, *details["notes"]],
    }


def _write_joined(store: Store, parts: Iterator[Corpus]) -> CorpusVersion:
    with store.files.scratch() as path:
        return corpora.write_version(store, concatenate(parts, path.parent))


def _identities(corpus: Corpus, fingerprint: np.ndarray | None = None) -> np.ndarray:
    """What makes two clips the same: the bytes that they were read from, else their landmarks, else their id."""
    fingerprint = measure(corpus).fingerprint if fingerprint is None else fingerprint
    by_landmarks = np.where(fingerprint != 0, fingerprint.astype(str), corpus.clip_id)
    content = corpus.columns.get("content", np.full(len(corpus), ""))
    return np.where(content != "", content, by_landmarks)
