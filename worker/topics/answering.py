"""The job in which a trained detector names the topic of a new video or transcript."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from signlab.models.errors import InputError
from signlab.models.topics.detector import Sample
from signlab.worker.job import RunningJob
from signlab.worker.topics import storage
from signlab.worker.topics.features import features_of
from signlab.worker.topics.locations import Location, format_of
from signlab.worker.topics.preparing import as_tracked, sliding_of, track_into_store


def answer(job: RunningJob) -> dict[str, Any]:
    trained = job.result_of(job.params["detector"])
    detector = storage.load_detector(job, trained["architecture"], trained["detector"])
    try:
        sample = job.params["transcript"] or _features(job, trained["recipe"])
        scores, attention = detector.scores(sample), detector.attention(sample)
    except InputError as error:
        raise InputError(f"{job.params['name']}: {error}") from error
    return {"scores": scores.tolist(), "attention": asdict(attention) if attention else None}


def _features(job: RunningJob, recipe: dict[str, Any]) -> Sample:
    path = job.store.files.local(job.params["file"]) if job.params["file"] else Path(job.params["path"])
    location = Location((str(path),), format_of(path))
    if location.format == "video" and recipe["kind"] != "precomputed":
        location = as_tracked(job, location, track_into_store(job, location))
    return features_of(location, recipe["kind"], sliding_of(job, recipe))
