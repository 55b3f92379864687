"""What every trained detector offers. A detector is saved as named arrays, so loading one runs no code."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

Sample = str | np.ndarray  # a transcript, or (steps, width) features
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Attention:
    """How much weight a network gave each stretch of a video or transcript."""

    weights: list[float]  # over stretches of equal length, in order; they sum to 1
    text: list[str] = field(default_factory=list)  # of each stretch, for a transcript


@dataclass(frozen=True)
class TopicScore:
    """How likely a detector finds one topic, from 0 to 1."""

    topic: str
    score: float


def ranked(topics: list[str], scores: np.ndarray) -> list[TopicScore]:
    """Each topic with its score, likeliest first."""
    return [TopicScore(topics[i], float(scores[i])) for i in np.argsort(-scores, kind="stable")]


class Detector(Protocol):
    """A trained model that gives a video or transcript a score for each topic."""

    def scores(self, sample: Sample) -> np.ndarray:
        """(topics,) probabilities."""

    def attention(self, sample: Sample) -> Attention | None:
        """Where in the sample it looked. Only networks can tell."""
        return None

    def parameters(self) -> int:
        """How many numbers it has learnt."""

    def flops(self, sample: Sample) -> int:
        """The operations of one prediction for this sample."""

    def to_arrays(self) -> Arrays:
        """All that is needed to load it again."""
