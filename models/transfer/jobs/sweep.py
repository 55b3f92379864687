"""The jobs of an arm's search."""

from signlab.models.arms import Arm
from signlab.models.jobs import JobParams, JobResult, Key, Need, Record
from signlab.models.recipes import ALGORITHM, Recipe, View
from signlab.models.transfer.jobs.donor import SavedDonor, TrainDonor


class DonorSize(Record):
    """How the arm's donors of one size are trained, but for their settings and seed."""

    size: float
    clips: int
    like: TrainDonor


class SearchArm(JobParams):
    """Run the arm's trials, then give the study the winner's donors. Studies share the trials, but not this job."""

    kind, Result = "sweep.search", JobResult

    arm: str
    sizes: list[DonorSize]  # the largest first


class TrialDonor(JobResult):
    """A donor that only ever meets validation clips; None if its training diverged."""

    donor: SavedDonor | None = None


class TrainTrial(TrainDonor):
    """Train a donor at one point of a search."""

    kind, Result = "sweep.train", TrialDonor  # type: ignore[assignment]


class TrialScore(JobResult):
    """Percent correct, with each validation corpus weighing the same; None if a training diverged."""

    accuracy: float | None = None


class CorpusEpisodes(Record):
    """Validation episodes of one corpus."""

    corpus: Key
    episodes: list[Key]


class ScoreTrial(JobParams):
    """Adapt a trial's donor to the validation episodes: by fine-tuning if there is a recipe, or else by prototypes."""

    kind, Result, revision, gpu = "sweep.score", TrialScore, ALGORITHM, True

    donor: Need
    arm: Arm
    view: View
    packages: dict[str, str]
    validation: list[CorpusEpisodes]
    recipe: Recipe | None = None
