"""The jobs that train, import and probe donors. A donor's id is that of the job which made it."""

from signlab.models.arms import Arm
from signlab.models.cache_keys import key_of
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, Record
from signlab.models.recipes import ALGORITHM, Precision, Recipe, View


class SavedDonor(JobResult):
    """A donor's file, and what is listed of it."""

    weights: File
    channels: int
    words: int
    trained_elsewhere: bool | None = None  # its job never ran here: see `RestoreDonor`
    # Where they are known:
    in_language: float | None = None  # percent of the held-out clips
    held_out_clips: int | None = None
    mirrored_clips: int | None = None

    @property
    def precision(self) -> Precision:
        """Of its training, if that took the device's own."""
        return "float32" if " CPU (" in self.environment["device"] else "bfloat16"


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


class ImportDonor(JobParams):
    """Make a new donor of a file: signlab's own, or a state dict of the official CTR-GCN."""

    kind, Result, lasting = "donor.official", SavedDonor, True

    file: File
    name: str = ""

    def key(self) -> str:
        """It never changes, since specs name imported donors by it."""
        return key_of("official", self.file)


class Restored(JobResult):
    """The id of the donor, which is the one that it had where it was trained."""

    donor: Key


class RestoreDonor(JobParams):
    """Take an exported donor for the result of the training that its file describes, so that none is needed."""

    kind, Result = "donor.restore", Restored

    file: File
    name: str


class ConvertDonors(JobParams):
    """Write donors of format 1 anew, in today's format and with their training clips."""

    kind, Result = "donor.convert", JobResult

    donors: list[Need]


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
