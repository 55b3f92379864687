"""The jobs that meet a target: embedding it, and filling in one series' cells on it."""

from signlab.models.arms import Arm
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, Record
from signlab.models.recipes import ALGORITHM, Recipe, View


class OnTarget(JobParams):
    """Of a job that reads a target's clips as an arm prepares them."""

    revision = ALGORITHM

    corpus: Key
    arm: Arm
    view: View
    packages: dict[str, str] = {}  # the versions of the user's own, where the arm draws on them


class EmbeddingMap(Record):
    """Some of a target's clips, and their places in two dimensions."""

    clips: list[int]
    places: list[tuple[float, float]]


class Embedded(JobResult):
    """A target's embeddings, and how well dominance can be read from them."""

    embeddings: File
    readability: float | None
    map: EmbeddingMap | None = None


class Embed(OnTarget):
    """Embed every clip of a target with one donor."""

    kind, Result, gpu = "adaptation.embed", Embedded, True

    donor: Need
    map: bool


class Filled(JobResult):
    """How many cells a job stored."""

    cells: int


class FillCells(OnTarget):
    """Of a job that scores one series on a target's episodes."""

    Result = Filled

    series: Key
    episodes: list[Key]
    split_by: str
    embedding: Need | None = None  # of the target, where the method uses one


class MatchPrototypes(FillCells):
    """Score a donor by prototypes, or by the arm's own matching."""

    kind = "adaptation.prototype"

    donor: Need


class Finetune(FillCells):
    """Score a donor after fine-tuning it on each episode's support clips."""

    kind, gpu = "adaptation.finetune", True

    donor: Need
    recipe: Recipe


class TrainFromScratch(FillCells):
    """The floor of a new network, trained on each episode's support clips alone."""

    kind, gpu = "adaptation.scratch", True

    recipe: Recipe


class MatchUntrained(FillCells):
    """The floor of the arm's encoder with random weights, scored as `MatchPrototypes` scores a donor."""

    kind, gpu = "adaptation.untrained", True

    seed: int  # of the weights
    recipe: Recipe | None = None  # for the network's sizes…
    like: Need | None = None  # …unless an imported donor has them


class MatchLandmarks(FillCells):
    """The floor of prototypes of the raw coordinates."""

    kind = "adaptation.landmarks"

    frames: int
