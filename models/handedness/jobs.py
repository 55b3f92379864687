"""The jobs that learn dominance from one corpus and read it in another."""

from signlab.models.handedness.pooling import VERSION
from signlab.models.jobs import File, JobParams, JobResult, Key, Need


class DominanceWeights(JobResult):
    weights: File


class LearnDominance(JobParams):
    kind, Result, revision, gpu, lasting = "dominance.learn", DominanceWeights, VERSION, True, True

    corpus: Key
    preset: str


class DominanceLogits(JobResult):
    alone: File
    pooled: File


class ReadDominance(JobParams):
    kind, Result, revision, lasting = "dominance.read", DominanceLogits, VERSION, True

    corpus: Key
    network: Need
    learned_from: str  # the corpus's name
