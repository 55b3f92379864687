"""The jobs that learn dominance from one corpus and read it in another."""

from signlab.models.handedness.pooling import VERSION
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, Record


class TeacherCheck(Record):
    """How a network did on one-handed words of its teacher that it was not trained on."""

    clips: int
    right: int  # in which it named the signing hand


class DominanceWeights(JobResult):
    """A trained dominance network."""

    weights: File
    check: TeacherCheck | None = None  # 0.1.0 made none


class LearnDominance(JobParams):
    """Train a dominance network on a teacher corpus, and fail if that cannot teach."""

    kind, Result, revision, gpu, lasting = "dominance.learn", DominanceWeights, VERSION, True, True

    corpus: Key
    preset: str


class DominanceLogits(JobResult):
    """The two arrays of a `Dominance`."""

    alone: File
    pooled: File


class ReadDominance(JobParams):
    """Judge every clip of a corpus with a trained network."""

    kind, Result, revision, lasting = "dominance.read", DominanceLogits, VERSION, True

    corpus: Key
    network: Need
    learned_from: str  # the corpus's name
