"""The job in which a trained detector names the topic of a new video or transcript."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from signlab.app.store import kinds, uploads
from signlab.app.store.tables import Job
from signlab.models.errors import InputError
from signlab.models.topics.best import Best
from signlab.models.topics.detector import Detector, ranked
from signlab.models.topics.floors import Tfidf
from signlab.models.topics.jobs import FeatureRecipe, FindTopic, Location, TestedDetector, TopicAnswer, TrainingParams
from signlab.models.topics.words import shares_a_word
from signlab.worker.job import RunningJob
from signlab.worker.topics import storage
from signlab.worker.topics.features import features_of, track_to
from signlab.worker.topics.locations import format_of
from signlab.worker.topics.preparing import sliding_of


def answer(job: RunningJob[FindTopic]) -> TopicAnswer:
    params, trained = job.params, job.result(job.params.detector, TestedDetector)
    detector = storage.load_detector(job, trained.architecture, trained.detector)
    try:
        if params.transcript and not _knows_a_word(job, detector, params.transcript):
            raise InputError(
                "The detector knows none of its words, apart from such as 'the', so it names no topic. "
                "Give more text, in the language of the study's transcripts."
            )
        sample = params.transcript or _features(job, trained.recipe)
        scores, attention = ranked(trained.topics, detector.scores(sample)), detector.attention(sample)
    except InputError as error:
        raise InputError(f"{params.name}: {error}") from error
    return TopicAnswer(topics=scores, attention=attention, detector=params.detector, architecture=trained.architecture)


def _knows_a_word(job: RunningJob[FindTopic], detector: Detector, transcript: str) -> bool:
    """Pieces and sentence encoders can spell any text, so it is the training transcripts that tell."""
    if isinstance(detector, Tfidf):
        return bool(detector.words.transform([transcript]).nnz)
    with job.store.read() as db:
        training = kinds.params_of(db.get_one(Job, job.params.detector))
    assert isinstance(training, TrainingParams)
    dataset = storage.load_dataset(job, training.dataset)
    learnt = dataset.split("train", "val") if isinstance(detector, Best) else dataset.split("train")
    return shares_a_word(transcript, dataset.texts(learnt))


def _features(job: RunningJob[FindTopic], recipe: FeatureRecipe) -> np.ndarray:
    with _input(job) as path, job.store.files.scratch(".npz") as skeletons:
        location = Location((str(path),), format_of(path))
        if location.format == "video":
            track_to(skeletons, location)
            location = Location((str(skeletons),), "corpus")
        return features_of(location, recipe.kind, sliding_of(job, recipe))


@contextmanager
def _input(job: RunningJob[FindTopic]) -> Iterator[Path]:
    """An upload gets its extension back, and is removed once it has been read."""
    if job.params.path:
        yield Path(job.params.path)
        return
    upload, name = uploads.find(job.store, str(job.params.upload)), job.params.name
    try:
        with upload.local(name) as stored, job.store.files.scratch(Path(name).suffix[:20]) as path:
            shutil.copyfile(stored, path)
            yield path
    finally:
        uploads.remove(job.store, upload.id, despite=job.id)
