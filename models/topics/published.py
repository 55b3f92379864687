"""The two tables of Budria et al., "Topic Detection in Continuous Sign Language Videos" (2022), as printed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from signlab.models.topics.settings import NETWORKS

# For the LSTM, Transformer and PerceiverIO: mean and deviation of test accuracy.
_ACCURACY = {
    "cartesian-op": ((32.85, 5.21), (31.49, 4.89), (30.78, 2.95)),
    "cartesian-mp": ((33.79, 1.82), (32.64, 2.41), (30.91, 2.04)),
    "angular-op": ((32.64, 3.80), (30.36, 1.36), (30.22, 1.10)),
    "angular-mp": ((31.76, 5.14), (32.41, 3.83), (33.10, 1.69)),
    "i3d": ((45.98, 1.99), (49.66, 2.48), (44.60, 2.87)),
    "text": ((70.31, 2.97), (73.33, 4.43), (71.13, 2.83)),
}
# Millions of parameters, billions of FLOPs, and parameters per 10,000 FLOPs.
_COST = {
    "cartesian": ((9.6, 16.25, 5.91), (4.5, 11.84, 3.80), (1.0, 2.10, 4.76)),
    "angular": ((10, 19.64, 5.19), (5.2, 12.35, 4.21), (1.1, 2.77, 3.97)),
    "i3d": ((13, 31.41, 4.18), (8.9, 15.21, 5.85), (3.1, 4.76, 6.51)),
    "text": ((12, 18.86, 6.38), (4.4, 12.24, 3.09), (1.5, 2.79, 5.38)),
}
_TEST_VIDEOS_BY_TOPIC = [5, 6, 7, 8, 13, 15, 17, 21, 24, 33]


@dataclass(frozen=True)
class PaperResult:
    """The paper's figures for one architecture and kind of features."""

    architecture: str
    features: str
    accuracy: float
    sd: float
    parameters: int
    flops: int
    ratio: float  # as printed, which is not always the quotient of the two


PUBLISHED = [
    PaperResult(architecture, features, *accuracy, round(millions * 1e6), round(billions * 1e9), ratio)
    for features, row in _ACCURACY.items()
    for architecture, accuracy, (millions, billions, ratio) in zip(
        NETWORKS, row, _COST[features.split("-")[0]], strict=True
    )
]


def is_how2sign(test_topics: Iterable[object]) -> bool:
    """Whether these are the topics of How2Sign's 149 test videos, under any names."""
    return sorted(Counter(test_topics).values()) == _TEST_VIDEOS_BY_TOPIC
