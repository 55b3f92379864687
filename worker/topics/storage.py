"""Detectors and datasets on their way into and out of the store."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from signlab.models.clips import best_device
from signlab.models.topics.best import Best
from signlab.models.topics.detector import Arrays, Detector
from signlab.models.topics.floors import Majority, Tfidf
from signlab.models.topics.neural import NeuralDetector
from signlab.models.topics.sentences import SentenceEncoder
from signlab.worker.job import RunningJob
from signlab.worker.topics.dataset import Dataset


def save_json(job: RunningJob, document: Any) -> str:
    return job.store.files.put_bytes(json.dumps(document).encode(), ".json")


def load_json(job: RunningJob, name: str) -> Any:
    return json.loads(job.store.files.local(name).read_bytes())


def save_arrays(job: RunningJob, arrays: Arrays) -> str:
    with job.store.files.scratch(".npz") as path:
        np.savez(path, **arrays)  # type: ignore[arg-type]
        return job.store.files.put(path)


def load_arrays(job: RunningJob, name: str) -> Arrays:
    with np.load(job.store.files.local(name), allow_pickle=False) as file:
        return dict(file)


def load_dataset(job: RunningJob) -> Dataset:
    gathered = job.result_of(job.params["dataset"])
    return Dataset(job.store.files, gathered["recipe"], **load_json(job, gathered["index"]))


def encoder(job: RunningJob, name: str) -> SentenceEncoder:
    return _warm_encoder(name, job.store.settings.folder("cache/sentences"))


@lru_cache(maxsize=2)
def _warm_encoder(name: str, cache: Path) -> SentenceEncoder:
    return SentenceEncoder(name, cache, str(best_device()))


def load_detector(job: RunningJob, architecture: str, name: str) -> Detector:
    arrays = load_arrays(job, name)
    match architecture:
        case "majority":
            return Majority.from_arrays(arrays)
        case "tfidf":
            return Tfidf.from_arrays(arrays)
        case "best":
            return Best.from_arrays(arrays, lambda name: encoder(job, name))
    return NeuralDetector.from_arrays(arrays, str(best_device()))
