"""A topic study's report, from its finished runs. Accuracies are in percent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from signlab.models.reports import Failure, StudyReport
from signlab.models.stats import comparison
from signlab.models.stats.intervals import wilson
from signlab.models.stats.sampling import Sampling
from signlab.models.sweeps.space import Sweep
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.topics.encoders import EncoderVersion
from signlab.models.topics.folds import LeftOut
from signlab.models.topics.published import PUBLISHED, PaperResult, is_how2sign
from signlab.models.topics.settings import NETWORKS

_UNFINISHED = "No detector has finished."
_HOW2SIGN_NOTE = "In How2Sign's official split, five of the six test signers also appear in train."
_PAPER_NOTE = (
    "The paper's figures are not like for like. Its majority class scores 25% against 22.1% on these test videos, so "
    "it may have scored other videos, and the networks of the presets 'cpu' and 'smoke' are smaller than its own."
)
_CONSTRUCTED_NOTE = "The videos are constructed. These figures say nothing about real continuous signing."


@dataclass(frozen=True)
class TopicData:
    """What the report needs to know of a study's videos."""

    topics: list[str]
    videos: dict[str, int]  # by split
    test_labels: list[int]
    commonest: int  # the topic with most training videos
    notes: list[str]
    paper_rows: dict[str, str]  # features -> their row in the paper's tables, where they have one
    constructed: bool


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How a detector was chosen, and its one pass over the test videos."""

    seed: int
    predictions: list[int]
    validation_accuracy: float
    parameters: int
    flops: int
    steps: int | None  # of the video on which the FLOPs were measured
    search: list[Trial]
    settings: dict[str, Any]
    sweep: Sweep | None = None  # of a network
    # Of `best`:
    left_out: LeftOut = "row"  # by its cross-validation
    encoders: list[EncoderVersion] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class DetectorRun(Outcome):
    """A trained detector's outcome, with its place in the study."""

    id: str
    architecture: str
    features: str


@dataclass(frozen=True)
class FloorGain:
    """A detector's gain over a floor on the same test videos. Its interval counts the spread of runs and videos."""

    floor: str
    gain: float
    low: float | None
    high: float | None
    p: float | None
    verdict: str


@dataclass(frozen=True)
class DetectorScore:
    """The test and validation accuracy of one run."""

    id: str
    seed: int
    accuracy: float
    validation_accuracy: float


@dataclass(frozen=True)
class TopicResult:
    """One architecture on one kind of features, over all its runs."""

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
    over_floor: FloorGain | None
    published: PaperResult | None
    detectors: list[DetectorScore]
    settings: dict[str, Any]
    search: list[Trial]
    chosen: int  # in `search`
    confusion: list[list[float]]  # [true][predicted] test videos, the mean over runs
    left_out: LeftOut | None = None  # by the cross-validation of `best`; the others have a validation split
    sweep: Sweep | None = None  # of a network's search
    encoders: list[EncoderVersion] = field(default_factory=list)


class TopicReport(StudyReport):
    """A topic study, as far as it has come."""

    preset: str
    constructed: bool
    kind: str = "topics"
    error: str | None = None
    answer: str = _UNFINISHED
    topics: list[str] = []
    videos: dict[str, int] = {}
    majority: float | None = None  # the test accuracy of always naming the commonest training topic
    notes: list[str] = []
    warnings: list[str] = []
    failures: list[Failure] = []
    results: list[TopicResult] = []
    published: list[PaperResult] = []  # empty unless the test videos are How2Sign's

    @property
    def test_videos(self) -> str:
        """Such as "149 test videos", with the mark that constructed ones must carry."""
        return _test_videos(self.videos, self.constructed)


def confusion(labels: np.ndarray, predictions: np.ndarray, topics: int) -> np.ndarray:
    """[true][predicted] numbers of videos."""
    return np.bincount(labels * topics + predictions, minlength=topics**2).reshape(topics, topics)


def macro_f1(counts: np.ndarray) -> float:
    """The mean F1 in percent of a confusion matrix, over the topics that are present or predicted."""
    totals = counts.sum(axis=0) + counts.sum(axis=1)
    return 100 * float(np.mean(2 * np.diag(counts)[totals > 0] / totals[totals > 0]))


def findings(data: TopicData, runs: Sequence[DetectorRun]) -> dict[str, Any]:
    """The fields of a `TopicReport` that come from the data and the runs so far."""
    labels = np.array(data.test_labels)
    how2sign = is_how2sign(data.test_labels) and not data.constructed
    groups: dict[tuple[str, str], list[DetectorRun]] = {}
    for run in runs:
        groups.setdefault((run.architecture, run.features), []).append(run)
    floors = {"majority": np.full(len(labels), data.commonest)}
    if tfidf := groups.get(("tfidf", "text")):
        floors["tfidf"] = np.array(tfidf[0].predictions)
    published = PUBLISHED if how2sign else []
    results = [_result(group, data, floors, published) for group in groups.values()]
    majority = float(np.mean(100.0 * (labels == data.commonest)))
    return {
        "answer": _answer(results, data, majority) if results else _UNFINISHED,
        "topics": data.topics,
        "videos": data.videos,
        "majority": majority,
        "notes": _notes(data, results, how2sign),
        "results": results,
        "published": published,
    }


def leader(results: Sequence[TopicResult]) -> TopicResult:
    """The result that is best on validation. The best of several test figures would flatter."""
    return max(results, key=lambda result: result.validation_accuracy)


def _test_videos(videos: dict[str, int], constructed: bool) -> str:
    return f"{videos['test']} constructed test videos" if constructed else f"{videos['test']} test videos"


def _notes(data: TopicData, results: list[TopicResult], how2sign: bool) -> list[str]:
    notes = [_CONSTRUCTED_NOTE] if data.constructed else [_HOW2SIGN_NOTE, _PAPER_NOTE] if how2sign else []
    notes += data.notes
    if left_out := next((result.left_out for result in results if result.left_out), None):
        notes.append(
            "The architecture 'best' is fitted on train and validation together. Its settings and its validation "
            f"accuracy come from cross-validation that leaves out one {left_out} at a time."
        )
    if left_out == "row":
        notes.append("That overrates it where a video has several recordings. A new study leaves out whole videos.")
    if any((result.architecture, result.features) == ("best", "text") for result in results):
        notes.append("On transcripts, 'best' uses pretrained sentence encoders. The others learn from the table alone.")
    return notes


def _answer(results: list[TopicResult], data: TopicData, majority: float) -> str:
    top, videos = leader(results), _test_videos(data.videos, data.constructed)
    tfidf = next((result for result in results if result.architecture == "tfidf" and result is not top), None)
    beside = f"TF-IDF on the transcripts gives {tfidf.accuracy:.1f}%. " if tfidf else ""
    return (
        f"The strongest detector on validation, '{top.architecture}' on {top.features}, names the topic of "
        f"{top.accuracy:.1f}% of {videos} (95% interval {top.low:.1f} to {top.high:.1f}). "
        f"{beside}Always naming the commonest topic gives {majority:.1f}%."
    )


def _result(
    runs: list[DetectorRun], data: TopicData, floors: dict[str, np.ndarray], published: list[PaperResult]
) -> TopicResult:
    first, labels = runs[0], np.array(data.test_labels)
    correct = 100.0 * (np.array([run.predictions for run in runs]) == labels)  # (runs, videos)
    accuracies = correct.mean(axis=1)
    counts = np.stack([confusion(labels, np.array(run.predictions), len(data.topics)) for run in runs])
    random = first.architecture in NETWORKS
    floor = "tfidf" if first.features == "text" and "tfidf" in floors and first.architecture != "tfidf" else "majority"
    row = (first.architecture, data.paper_rows.get(first.features))
    low, high = wilson(float(accuracies.mean()) / 100, len(labels))
    return TopicResult(
        first.architecture,
        first.features,
        accuracy=float(accuracies.mean()),
        sd=float(accuracies.std(ddof=1)) if len(runs) > 1 else None if random else 0.0,
        low=100 * low,
        high=100 * high,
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
        sweep=first.sweep,
        chosen=winner(first.search),
        confusion=counts.mean(axis=0).tolist(),
        left_out=first.left_out if first.architecture == "best" else None,
        encoders=first.encoders,
    )


def _gain(correct: np.ndarray, random: bool, floor: str, floor_correct: np.ndarray) -> FloorGain:
    """What has no randomness would repeat itself exactly, so its one run stands for two."""
    arm, baseline = correct if random else np.tile(correct, (2, 1)), np.tile(100.0 * floor_correct, (2, 1))
    found = comparison.compare(arm, baseline, Sampling.simple(correct.shape[1]), deterministic=True)
    low, high = (None if end is None else min(max(end, -100.0), 100.0) for end in (found.low, found.high))
    return FloorGain(
        floor, found.gain, low, high, found.p, found.verdict.replace("donors", "runs").replace("seed ", "")
    )
