"""Importing a corpus."""

from typing import Any

from signlab.app.store import corpora
from signlab.models.npz import read_npz
from signlab.worker.job import RunningJob


def import_file(job: RunningJob) -> dict[str, Any]:
    version = corpora.write_version(job.store, read_npz(job.store.files.local(job.params["file"])))
    with job.write() as db:
        corpora.name_version(db, job.params["name"], version, {"skipped": []})
    return {"corpus": job.params["name"], "version": version.id}
