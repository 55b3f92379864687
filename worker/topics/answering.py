"""The job in which a trained detector names the topic of a new video or transcript."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from signlab.app.store import uploads
from signlab.models.errors import InputError
from signlab.models.topics.detector import ranked
from signlab.worker.job import RunningJob
from signlab.worker.topics import storage
from signlab.worker.topics.features import features_of, track_to
from signlab.worker.topics.locations import Location, format_of
from signlab.worker.topics.preparing import sliding_of


def answer(job: RunningJob) -> dict[str, Any]:
    trained = job.result_of(job.params["detector"])
    detector = storage.load_detector(job, trained["architecture"], trained["detector"])
    try:
        sample = job.params.get("transcript") or _features(job, trained["recipe"])
        scores, attention = detector.scores(sample), detector.attention(sample)
    except InputError as error:
        raise InputError(f"{job.params['name']}: {error}") from error
    return {
        "topics": ranked(trained["topics"], scores),
        "attention": asdict(attention) if attention else None,
        "detector": job.params["detector"],
        "architecture": trained["architecture"],
    }


def _features(job: RunningJob, recipe: dict[str, Any]) -> np.ndarray:
    with _input(job) as path, job.store.files.scratch(".npz") as skeletons:
        location = Location((str(path),), format_of(path))
        if location.format == "video":
            track_to(skeletons, location)
            location = Location((str(skeletons),), "corpus")
        return features_of(location, recipe["kind"], sliding_of(job, recipe))


@contextmanager
def _input(job: RunningJob) -> Iterator[Path]:
    """An upload gets its extension back, and is removed once it has been read."""
    if "path" in job.params:
        yield Path(job.params["path"])
        return
    upload, name = uploads.find(job.store, job.params["upload"]), job.params["name"]
    try:
        with upload.local(name) as stored, job.store.files.scratch(Path(name).suffix[:20]) as path:
            shutil.copyfile(stored, path)
            yield path
    finally:
        uploads.remove(job.store, upload.id)
