"""The jobs that train, import and probe donors. A donor's id is that of the job which made it."""

from signlab.models.arms import Arm
from signlab.models.cache_keys import key_of
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, Record
from signlab.models.recipes import ALGORITHM, Recipe, View


class SavedDonor(JobResult):
    """A donor's file, and what is listed of it."""

    weights: File
    channels: int
    words: int
    # Of a donor that was trained here:
    in_language: float | None = None  # percent of the held-out clips
    held_out_clips: int | None = None
    mirrored_clips: int | None = None


class OnDonorCorpora(JobParams):
    """Of a job that reads a donor's corpus, or its pool of several."""

    revision, gpu = ALGORITHM, True

    corpus: Key
    pooled_with: list[Key] = []
    held_out: File  # indices into the `pooled` corpora

    @property
    def corpora(self) -> list[str]:
        """Their versions, in the order in which they are pooled."""
        return [self.corpus, *self.pooled_with]


class TrainDonor(OnDonorCorpora):
    """Train one donor."""

    kind, Result = "donor.train", SavedDonor

    train: File
    arm: Arm
    recipe: Recipe
    view: View
    seed: int
    phonology: dict[str, dict[str, str]]
    packages: dict[str, str] = {}  # the versions of the user's own, where the arm draws on them


class ImportOfficial(JobParams):
    """Make a donor of a checkpoint of the official CTR-GCN."""

    kind, Result, lasting = "donor.official", SavedDonor, True

    file: File

    def key(self) -> str:
        """It never changes, since specs name imported donors by it."""
        return key_of("official", self.file)


class OccludedGroup(Record):
    """The clips of one dominance. The lists run over the left hand, the right hand, then each node."""

    fall: list[float]  # the mean, of the true word's logit
    clips: list[int]  # that had the part
    total: int


class Occluded(JobResult):
    """What a donor loses without each part of the skeleton, by the clips' dominance."""

    groups: dict[str, OccludedGroup]


class OccludeDonor(OnDonorCorpora):
    """Remove each hand and node in turn from a donor's held-out clips."""

    kind, Result = "donor.occlude", Occluded

    donor: Need
