"""A topic study's report, from its finished runs. Accuracies are in percent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri

from signlab.models.stats import comparison
from signlab.models.topics.detector import Trial, winner
from signlab.models.topics.published import PUBLISHED, Published, is_how2sign
from signlab.models.topics.settings import NETWORKS

_UNFINISHED = "No detector has finished."
_HOW2SIGN_NOTE = "In How2Sign's official split, five of the six test signers also appear in train."
_CONSTRUCTED_NOTE = "The videos are constructed. These figures say nothing about real continuous signing."
_BEST_NOTE = (
    "The architecture 'best' is chosen by leave-one-out cross-validation on train and validation together, and "
    "fitted on both; its validation accuracy is that of the cross-validation. "
    "On transcripts it uses pretrained encoders."
)


@dataclass(frozen=True)
class Data:
    topics: list[str]
    videos: dict[str, int]  # by split
    test_labels: list[int]
    commonest: int  # the topic with most training videos
    notes: list[str]
    paper_rows: dict[str, str]  # features -> their row in the paper's tables, where they have one
    constructed: bool


@dataclass(frozen=True)
class Run:
    """One trained detector, and its one pass over the test videos."""

    id: str
    architecture: str
    features: str
    seed: int
    predictions: list[int]
    validation_accuracy: float
    parameters: int
    flops: int
    steps: int | None  # of the video on which the FLOPs were measured
    search: list[Trial]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Gain:
    """Over a floor, on the same test videos. Its interval counts the spread of both runs and videos."""

    floor: str
    gain: float
    low: float | None
    high: float | None
    p: float | None
    verdict: str


@dataclass(frozen=True)
class DetectorScore:
    id: str
    seed: int
    accuracy: float
    validation_accuracy: float


@dataclass(frozen=True)
class Result:
    architecture: str
    features: str
    accuracy: float  # the mean over runs
    sd: float | None  # over runs: 0 where nothing is random, None for a single run of a network
    low: float  # 95% interval for the draw of test videos
    high: float
    macro_f1: float
    validation_accuracy: float
    parameters: int
    flops: int
    flops_steps: int | None
    over_floor: Gain | None
    published: Published | None
    detectors: list[DetectorScore]
    settings: dict[str, Any]
    search: list[Trial]
    chosen: int  # in `search`
    confusion: list[list[float]]  # [true][predicted] test videos, the mean over runs


class TopicReport(BaseModel):
    id: str
    name: str
    state: str
    preset: str
    constructed: bool
    kind: str = "topics"
    error: str | None = None
    answer: str = _UNFINISHED
    topics: list[str] = []
    videos: dict[str, int] = {}
    majority: float | None = None  # the test accuracy of always naming the commonest training topic
    notes: list[str] = []
    results: list[Result] = []
    published: list[Published] = []  # empty unless the test videos are How2Sign's


def wilson(accuracy: float, videos: int) -> tuple[float, float]:
    """Wilson's 95% interval, in percent."""
    share, z = accuracy / 100, float(ndtri(1 - comparison.ALPHA / 2))
    centre = share + z**2 / (2 * videos)
    half = z * math.sqrt(share * (1 - share) / videos + z**2 / (4 * videos**2))
    scale = 100 / (1 + z**2 / videos)
    return max(0.0, (centre - half) * scale), min(100.0, (centre + half) * scale)


def confusion(labels: np.ndarray, predictions: np.ndarray, topics: int) -> np.ndarray:
    return np.bincount(labels * topics + predictions, minlength=topics**2).reshape(topics, topics)


def macro_f1(counts: np.ndarray) -> float:
    """Over the topics that are present or predicted."""
    totals = counts.sum(axis=0) + counts.sum(axis=1)
    return 100 * float(np.mean(2 * np.diag(counts)[totals > 0] / totals[totals > 0]))


def findings(data: Data, runs: Sequence[Run]) -> dict[str, Any]:
    """The fields of a `TopicReport` that come from the data and the runs so far."""
    labels = np.array(data.test_labels)
    how2sign = is_how2sign(data.test_labels) and not data.constructed
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.architecture, run.features), []).append(run)
    floors = {"majority": np.full(len(labels), data.commonest)}
    if tfidf := groups.get(("tfidf", "text")):
        floors["tfidf"] = np.array(tfidf[0].predictions)
    notes = [
        *[_CONSTRUCTED_NOTE] * data.constructed,
        *[_HOW2SIGN_NOTE] * how2sign,
        *data.notes,
        *[_BEST_NOTE] * any(run.architecture == "best" for run in runs),
    ]
    published = PUBLISHED if how2sign else []
    results = [_result(group, data, floors, published) for group in groups.values()]
    majority = float(np.mean(100.0 * (labels == data.commonest)))
    return {
        "answer": _answer(results, data, majority) if results else _UNFINISHED,
        "topics": data.topics,
        "videos": data.videos,
        "majority": majority,
        "notes": notes,
        "results": results,
        "published": published,
    }


def leader(results: Sequence[Result]) -> Result:
    """Picked on validation, because the best of several test figures flatters."""
    return max(results, key=lambda result: result.validation_accuracy)


def _answer(results: list[Result], data: Data, majority: float) -> str:
    top, videos = leader(results), f"{data.videos['test']} {'constructed ' * data.constructed}test videos"
    return (
        f"The strongest detector on validation, '{top.architecture}' on {top.features}, names the topic of "
        f"{top.accuracy:.1f}% of {videos} (95% interval {top.low:.1f} to {top.high:.1f}). "
        f"Always naming the commonest topic gives {majority:.1f}%."
    )


def _result(runs: list[Run], data: Data, floors: dict[str, np.ndarray], published: list[Published]) -> Result:
    first, labels = runs[0], np.array(data.test_labels)
    correct = 100.0 * (np.array([run.predictions for run in runs]) == labels)  # (runs, videos)
    accuracies = correct.mean(axis=1)
    counts = np.stack([confusion(labels, np.array(run.predictions), len(data.topics)) for run in runs])
    random = first.architecture in NETWORKS
    floor = "tfidf" if first.features == "text" and "tfidf" in floors and first.architecture != "tfidf" else "majority"
    row = (first.architecture, data.paper_rows.get(first.features))
    low, high = wilson(float(accuracies.mean()), len(labels))
    return Result(
        first.architecture,
        first.features,
        accuracy=float(accuracies.mean()),
        sd=float(accuracies.std(ddof=1)) if len(runs) > 1 else None if random else 0.0,
        low=low,
        high=high,
        macro_f1=float(np.mean([macro_f1(matrix) for matrix in counts])),
        validation_accuracy=float(np.mean([run.validation_accuracy for run in runs])),
        parameters=first.parameters,
        flops=first.flops,
        flops_steps=first.steps,
        over_floor=None if first.architecture == "majority" else _gain(correct, random, floor, floors[floor] == labels),
        published=next((p for p in published if (p.architecture, p.features) == row), None),
        detectors=[
            DetectorScore(run.id, run.seed, float(accuracy), run.validation_accuracy)
            for run, accuracy in zip(runs, accuracies, strict=True)
        ],
        settings=first.settings,
        search=first.search,
        chosen=winner(first.search),
        confusion=counts.mean(axis=0).tolist(),
    )


def _gain(correct: np.ndarray, random: bool, floor: str, floor_correct: np.ndarray) -> Gain:
    """What has no randomness would repeat itself exactly, so its one run stands for two."""
    arm, baseline = correct if random else np.tile(correct, (2, 1)), np.tile(100.0 * floor_correct, (2, 1))
    found = comparison.compare(arm, baseline, np.arange(correct.shape[1]))
    low, high = (None if end is None else min(max(end, -100.0), 100.0) for end in (found.low, found.high))
    return Gain(floor, found.gain, low, high, found.p, found.verdict.replace("donors", "runs"))
