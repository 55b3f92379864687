"""The jobs of a topic study, in the order in which they run."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from signlab.models.cache_keys import key_of
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, NewJob, Record, new_id
from signlab.models.sweeps.space import Sweep
from signlab.models.sweeps.trials import Trial
from signlab.models.topics.detector import Attention, TopicScore
from signlab.models.topics.encoders import EncoderVersion
from signlab.models.topics.report import Outcome, TopicData
from signlab.models.topics.settings import NetworkSettings
from signlab.models.topics.spec import Kind, Value

Format = Literal["video", "openpose", "corpus", "npy", "hdf5"]


@dataclass(frozen=True)
class Location:
    """One video on disk."""

    paths: tuple[str, ...]  # its parts in order, such as a file for each sentence
    format: Format
    stamp: str = ""  # changes with the files, so that work on their old content is not reused
    dataset: str = ""  # within an HDF5 file; empty = its only one
    start: int = 0
    end: int | None = None  # the first frame left out


class FeatureRecipe(Record):
    """How a video's features are made."""

    kind: Kind
    donor: Need | None = None
    window: float = 0  # seconds, like `stride`; only a donor has them
    stride: float = 0


class PlannedDetector(Record):
    """A job that yields a detector."""

    id: Key
    architecture: str
    features: str


class TopicPlan(JobResult):
    """What is known of a study's videos, and its detectors in the spec's order."""

    data: TopicData
    runs: list[PlannedDetector]


class PlanTopics(JobParams):
    """Read a study's table, and queue its other jobs."""

    kind, Result = "topics.plan", TopicPlan

    study: str
    spec: dict[str, Any]
    upload: File | None  # the table, unless the spec's `data` is a path
    roots: list[str]  # the folders that may be read
    donor: Key | None = None

    @model_validator(mode="after")
    def _name_the_donor(self) -> Self:
        self.donor = self.spec.get("donor")
        return self


class Skeletons(JobResult):
    """A corpus file with a clip for each part of a video."""

    file: File


class TrackVideo(JobParams):
    """Track the signer in a whole video."""

    kind, Result, revision = "topics.track", Skeletons, 1

    location: Location
    tracker: str

    def key(self) -> str:
        """In the form that stored tracks have, because tracking a corpus again takes days."""
        return key_of("topics", self.revision, "track", self.stored())


class FeatureFile(Record):
    """One video's features: a float16 array of (steps, width)."""

    file: File
    steps: int
    width: int


class FeatureFiles(JobResult):
    """The features of some videos, in order."""

    arrays: list[FeatureFile]


class ExtractFeatures(JobParams):
    """Make the features of some of a study's videos."""

    kind, Result, revision = "topics.extract", FeatureFiles, 1

    videos: File  # JSON: each video's id, location and tracking job
    recipe: FeatureRecipe
    tracks: list[Need] = []  # those jobs

    def job(self, title: str) -> NewJob:
        """Only a donor gains from a GPU."""
        return replace(super().job(title), gpu=self.recipe.donor is not None)


class Gathered(JobResult):
    """One kind of features for all of a study's videos."""

    index: File  # JSON: the fields of a `Dataset`
    recipe: FeatureRecipe


class GatherFeatures(JobParams):
    """Add the extracted features to the index of a study's videos."""

    kind, Result, revision = "topics.gather", Gathered, 1

    index: File
    recipe: FeatureRecipe
    parts: list[Need]


class _WithEncoder(Record):
    encoder: EncoderVersion

    @field_validator("encoder", mode="before")
    @classmethod
    def _stored_as_a_name(cls, encoder: Any) -> Any:
        return EncoderVersion.named(encoder) if isinstance(encoder, str) else encoder


class Embeddings(JobResult, _WithEncoder):
    """The vectors of some transcripts' passages."""

    file: File  # an .npz with an array for each video's number


class EmbedTranscripts(JobParams, _WithEncoder):
    """Embed the transcripts from `start` up to `end`."""

    kind, Result, revision, gpu = "topics.embed", Embeddings, 1, True

    dataset: Need
    start: int
    end: int

    def key(self) -> str:
        """An encoder of unknown revision may be any model, so its work is never reused."""
        return super().key() if self.encoder.revision else new_id()


class ValidationScores(Record):
    """A network's figures at its best epoch; None if its training diverged."""

    validation_accuracy: float | None = None
    validation_loss: float | None = None
    epochs: int | None = None


class TrainedNetwork(JobResult):
    """A network that has not met the test videos. One that diverged has no `detector`."""

    validation: ValidationScores
    detector: File | None = None
    settings: NetworkSettings | None = None


class TrainingParams(JobParams):
    """What all jobs that train have in common."""

    architecture: str
    dataset: Need


class TryNetwork(TrainingParams):
    """Train a network at one point of its search."""

    kind, Result, revision, gpu = "topics.trial", TrainedNetwork, 1, True

    settings: NetworkSettings


class SearchedNetwork(JobResult):
    """The trials of a network's search, and the job that trained the winner."""

    trials: list[Trial]
    winner: Key
    sweep: Sweep | None = None


class SearchNetwork(TrainingParams):
    """Run a network's search on the validation videos."""

    kind, Result, revision = "topics.search", SearchedNetwork, 1

    settings: NetworkSettings  # each point of the sweep changes some of them
    sweep: Sweep


class TestedDetector(JobResult):
    """A trained detector, after its one pass over the test videos."""

    architecture: str
    detector: File
    recipe: FeatureRecipe
    topics: list[str]
    videos: File  # JSON: its scores and attention for each test video
    run: Outcome


class PlannedTrial(Record):
    """A point of a search, and the job that tries it."""

    job: Need
    point: dict[str, Value]


class RunNetwork(TrainingParams):
    """Train a network with this seed at the winning point of its search, and test it."""

    kind, Result, revision, gpu = "topics.run", TestedDetector, 1, True

    seed: int
    search: Need | None = None
    trials: list[PlannedTrial] | None = None  # in place of `search`, in rows that 0.1.0 stored


class FitDetector(TrainingParams):
    """Search, fit and test a detector that has no randomness."""

    kind, Result, revision = "topics.fit", TestedDetector, 1

    embeddings: list[Need]


class TopicAnswer(JobResult):
    """What a detector makes of a new video or transcript."""

    topics: list[TopicScore]  # likeliest first
    attention: Attention | None
    detector: Key
    architecture: str


class FindTopic(JobParams):
    """Ask a detector about one of: a transcript, a path on the server, or an upload."""

    kind, Result = "topics.answer", TopicAnswer

    name: str
    detector: Key
    transcript: str | None = None
    path: str | None = None
    upload: str | None = None
