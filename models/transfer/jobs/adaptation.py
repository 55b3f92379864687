"""The jobs that meet a target: embedding it, and filling in one series' cells on it."""

from signlab.models.arms import Arm
from signlab.models.jobs import File, JobParams, JobResult, Key, Need, Record
from signlab.models.recipes import ALGORITHM, Recipe, View


class OnTarget(JobParams):
    revision = ALGORITHM

    corpus: Key
    arm: Arm
    view: View
    packages: dict[str, str] = {}  # the versions of the user's own, where the arm draws on them


class EmbeddingMap(Record):
    clips: list[int]
    places: list[tuple[float, float]]


class Embedded(JobResult):
    embeddings: File
    readability: float | None
    map: EmbeddingMap | None = None


class Embed(OnTarget):
    kind, Result, gpu = "adaptation.embed", Embedded, True

    donor: Need
    map: bool


class Filled(JobResult):
    cells: int


class FillCells(OnTarget):
    Result = Filled

    series: Key
    episodes: list[Key]
    split_by: str
    embedding: Need | None = None  # of the target, where the method uses one


class MatchPrototypes(FillCells):
    kind = "adaptation.prototype"

    donor: Need


class Finetune(FillCells):
    kind, gpu = "adaptation.finetune", True

    donor: Need
    recipe: Recipe


class TrainFromScratch(FillCells):
    kind, gpu = "adaptation.scratch", True

    recipe: Recipe


class MatchUntrained(FillCells):
    kind, gpu = "adaptation.untrained", True

    seed: int  # of the weights
    recipe: Recipe | None = None  # for the network's sizes…
    like: Need | None = None  # …unless an imported donor has them


class MatchLandmarks(FillCells):
    kind = "adaptation.landmarks"

    frames: int
