"""The jobs that train, import and probe donors. A donor's id is that of the job which made it."""

from signlab.models.arms import Arm
from signlab.models.cache_keys import key_of
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, Record
from signlab.models.recipes import ALGORITHM, Recipe, View


class SavedDonor(JobResult):
    weights: File
    channels: int
    words: int
    # Of a donor that was trained here:
    in_language: float | None = None  # percent of the held-out clips
    held_out_clips: int | None = None
    mirrored_clips: int | None = None


class OnDonorCorpora(JobParams):
    revision, gpu = ALGORITHM, True

    corpus: Key
    pooled_with: list[Key] = []
    held_out: File  # indices into the `pooled` corpora

    @property
    def corpora(self) -> list[str]:
        return [self.corpus, *self.pooled_with]


class TrainDonor(OnDonorCorpora):
    kind, Result = "donor.train", SavedDonor

    train: File
    arm: Arm
    recipe: Recipe
    view: View
    seed: int
    phonology: dict[str, dict[str, str]]
    packages: dict[str, str] = {}  # the versions of the user's own, where the arm draws on them


class ImportOfficial(JobParams):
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
    groups: dict[str, OccludedGroup]


class OccludeDonor(OnDonorCorpora):
    kind, Result = "donor.occlude", Occluded

    donor: Need
