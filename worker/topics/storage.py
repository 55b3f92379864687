"""Detectors and datasets on their way into and out of the store."""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from signlab.models.clips import best_device
from signlab.models.topics.best import Best
from signlab.models.topics.detector import Arrays, Detector
from signlab.models.topics.encoders import EncoderVersion
from signlab.models.topics.floors import Majority, Tfidf
from signlab.models.topics.jobs import Gathered
from signlab.models.topics.neural import NeuralDetector
from signlab.models.topics.sentences import SentenceEncoder
from signlab.worker.job import RunningJob
from signlab.worker.topics.dataset import Dataset

_warm_encoder = lru_cache(maxsize=2)(SentenceEncoder)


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


def load_dataset(job: RunningJob, dataset: str) -> Dataset:
    gathered = job.result(dataset, Gathered)
    return Dataset(job.store.files, gathered.recipe, **load_json(job, gathered.index))


def encoder(job: RunningJob, version: EncoderVersion) -> SentenceEncoder:
    cache = job.store.settings.folder("cache/sentences")
    return _warm_encoder(version, cache, str(best_device()))


def load_detector(job: RunningJob, architecture: str, name: str) -> Detector:
    arrays = load_arrays(job, name)
    match architecture:
        case "majority":
            return Majority.from_arrays(arrays)
        case "tfidf":
            return Tfidf.from_arrays(arrays)
        case "best":
            return Best.from_arrays(arrays, lambda version: encoder(job, version))
    return NeuralDetector.from_arrays(arrays, str(best_device()))
