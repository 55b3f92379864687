"""The jobs that train. A trial never reads the test videos; a finished detector reads them once."""

import shutil
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from signlab.models.clips import best_device
from signlab.models.errors import DivergedError
from signlab.models.sweeps.space import Sweep
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.topics.best import Best
from signlab.models.topics.detector import Detector, ranked
from signlab.models.topics.floors import Majority, Tfidf, scored
from signlab.models.topics.folds import LeftOut
from signlab.models.topics.jobs import (
    Embeddings,
    FitDetector,
    RunNetwork,
    TestedDetector,
    TrainedNetwork,
    TrainingParams,
    TryNetwork,
    ValidationScores,
)
from signlab.models.topics.neural import NeuralDetector
from signlab.models.topics.pieces import Pieces, fit_pieces
from signlab.models.topics.report import Outcome
from signlab.models.topics.sentences import SentenceEncoder
from signlab.models.topics.settings import NetworkSettings
from signlab.models.topics.training import Epoch, best_epoch, train
from signlab.worker.job import RunningJob
from signlab.worker.topics import storage
from signlab.worker.topics.dataset import Dataset
from signlab.worker.topics.searching import searched

_SEARCH_SEED = 0


def trial(job: RunningJob[TryNetwork]) -> TrainedNetwork:
    """A rate that diverges is an outcome of the search, not a failure."""
    try:
        return _trained(job, storage.load_dataset(job, job.params.dataset), job.params.settings, _SEARCH_SEED)
    except DivergedError as error:
        job.log(str(error))
        return TrainedNetwork(validation=ValidationScores())


def run(job: RunningJob[RunNetwork]) -> TestedDetector:
    """The run with the search's seed is the winning trial itself."""
    params, dataset = job.params, storage.load_dataset(job, job.params.dataset)
    search = searched(job)
    chosen = job.result(search.winner, TrainedNetwork)
    if chosen.settings and params.seed != _SEARCH_SEED:
        chosen = _trained(job, dataset, chosen.settings, params.seed)
    if not (chosen.detector and chosen.settings):
        raise DivergedError("Training diverged at every point of the search. Try a lower `learning_rate`.")
    detector = storage.load_detector(job, params.architecture, chosen.detector)
    point = Trial(asdict(chosen.settings), **dict(chosen.validation))
    return _tested(job, dataset, detector, chosen.detector, search.trials, point, params.seed, sweep=search.sweep)


def fit(job: RunningJob[FitDetector]) -> TestedDetector:
    dataset = storage.load_dataset(job, job.params.dataset)
    training, validation, topics = dataset.split("train"), dataset.split("val"), len(dataset.topics)
    labels, validation_labels = dataset.labels_of(training), dataset.labels_of(validation)
    detector: Detector
    left_out: LeftOut = "row"
    match job.params.architecture:
        case "majority":
            detector = Majority.fit(labels, topics)
            trials = [scored({}, np.tile(detector.shares, (len(validation), 1)), validation_labels)]
        case "tfidf":
            detector, trials = Tfidf.search(
                dataset.texts(training), labels, dataset.texts(validation), validation_labels
            )
        case _:
            both, encoders = dataset.split("train", "val"), _encoders(job, dataset)
            folds, left_out = dataset.folds(both)
            detector, trials = Best.search(map(dataset.sample, both), dataset.labels_of(both), topics, folds, encoders)
    file = storage.save_arrays(job, detector.to_arrays())
    return _tested(job, dataset, detector, file, trials, trials[winner(trials)], left_out=left_out)


def _encoders(job: RunningJob[FitDetector], dataset: Dataset) -> list[SentenceEncoder]:
    """With the embeddings that other jobs made, perhaps on other machines."""
    encoders: dict[str, SentenceEncoder] = {}
    for part in (job.result(key, Embeddings) for key in job.params.embeddings):
        encoder = encoders.setdefault(part.encoder.name, storage.encoder(job, part.encoder))
        vectors = storage.load_arrays(job, part.file)
        encoder.known.update(zip(dataset.texts(np.array(list(vectors), int)), vectors.values(), strict=True))
    return list(encoders.values())


def _trained(job: RunningJob[TrainingParams], dataset: Dataset, settings: NetworkSettings, seed: int) -> TrainedNetwork:
    architecture, files, pieces = job.params.architecture, job.store.files, None
    if dataset.transcripts:
        pieces = Pieces(fit_pieces(dataset.texts(dataset.split("train")), settings.vocabulary))
    shape, videos = dataset.shape(pieces), (dataset.videos("train", pieces), dataset.videos("val", pieces))

    with files.scratch(".checkpoint") as checkpoint:

        def record(epoch: Epoch) -> None:
            metrics = {name: value for name, value in asdict(epoch).items() if name not in ("number", "updates")}
            share = max(epoch.number / settings.epochs, epoch.updates / settings.updates if settings.updates else 0)
            job.advance(share, epoch.number, metrics, files.put(checkpoint))

        if job.checkpoint:
            shutil.copyfile(files.local(job.checkpoint), checkpoint)
            job.log("Resumed from the last finished epoch.")
        torch.set_flush_denormal(True)  # an LSTM's fading gradients otherwise slow the CPU severalfold
        try:
            network, history = train(
                architecture, shape, settings, *videos, seed, str(best_device()), checkpoint, record
            )
        finally:
            torch.set_flush_denormal(False)
    if job.checkpoint:
        files.remove(job.checkpoint)

    best, detector = best_epoch(history), NeuralDetector(architecture, shape, settings, network, pieces)
    return TrainedNetwork(
        validation=ValidationScores(
            validation_accuracy=best.validation_accuracy, validation_loss=best.validation_loss, epochs=best.number
        ),
        detector=storage.save_arrays(job, detector.to_arrays()),
        settings=settings,
    )


def _tested(
    job: RunningJob[TrainingParams],
    dataset: Dataset,
    detector: Detector,
    file: str,
    trials: list[Trial],
    chosen: Trial,
    seed: int = 0,
    left_out: LeftOut = "row",
    sweep: Sweep | None = None,
) -> TestedDetector:
    """Score each test video alone and whole, exactly as a new one would be."""
    videos: list[dict[str, Any]] = []
    for video in dataset.split("test"):
        sample = dataset.sample(video)
        attention = detector.attention(sample)
        videos.append(
            {
                "id": dataset.ids[video],
                "label": dataset.labels[video],
                "topics": list(map(asdict, ranked(dataset.topics, detector.scores(sample)))),
                "attention": asdict(attention) if attention else None,
            }
        )
    typical = dataset.typical()
    steps = None if isinstance(typical, str) else len(typical)
    if isinstance(detector, NeuralDetector) and detector.pieces is not None:
        steps = len(detector.pieces.encode(str(typical)))
    return TestedDetector(
        architecture=job.params.architecture,
        detector=file,
        recipe=dataset.recipe,
        topics=dataset.topics,
        videos=storage.save_json(job, videos),
        run=Outcome(
            seed=seed,
            predictions=[dataset.topics.index(video["topics"][0]["topic"]) for video in videos],
            validation_accuracy=chosen.validation_accuracy or 0,
            parameters=detector.parameters(),
            flops=detector.flops(typical),
            steps=steps,
            search=trials,
            sweep=sweep,
            settings=chosen.settings,
            left_out=left_out,
            encoders=[encoder.version for encoder in detector.encoders] if isinstance(detector, Best) else [],
        ),
    )
