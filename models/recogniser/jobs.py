"""The jobs that build, change and ask recognisers."""

from signlab.models.corpus.imports import Remark
from signlab.models.corpus.jobs import Reading
from signlab.models.jobs import File, JobParams, JobResult, Key, Need
from signlab.models.recogniser.records import BEST_WORDS, Answer, Doubt, Mirroring


class SavedStarter(JobResult):
    """The starter's file, under the fields by which a donor's is loaded."""

    weights: File
    channels: int
    words: int


class SaveStarter(JobParams):
    """Store the starter as a donor's file, so that a recogniser keeps its encoder when signlab's own changes."""

    kind, Result, revision = "recogniser.starter", SavedStarter, 1

    digest: str  # of the files that make it


class ExportedEncoder(JobResult):
    """A donor's encoder and its preprocessing, as an ONNX file."""

    encoder: File


class ExportEncoder(JobParams):
    """Export a donor to ONNX, once for all its recognisers with this mirroring."""

    kind, Result, revision = "recogniser.export", ExportedEncoder, 2

    donor: Need
    mirroring: Mirroring


class Published(JobResult):
    """The recogniser that a job made or changed, and its new revision."""

    recogniser: str
    revision: str


class BuildRecogniser(JobParams):
    """Build a recogniser from an exported donor and a corpus's clips."""

    kind, Result = "recogniser.build", Published

    name: str
    donor: Need  # a donor's job, or the starter's
    export: Need
    corpus: str
    version: Key | None = None  # of the corpus
    after: Need | None = None  # or else the import that will give the version
    starter: Need | None = None
    rivals: dict[str, str] = {}  # the donors to compare with the starter: their names by id
    words: list[str]
    shots: int | None
    mirroring: Mirroring
    replace: bool


class Added(Published):
    """A changed recogniser, with the clips that it took and those that it did not."""

    clips: list[str]  # the new examples' ids, which are never used again
    skipped: list[Remark]
    words: dict[str, str] = {}  # by id
    doubts: list[Doubt] = []
    notes: list[str] = []


class AddClips(Reading):
    """Read labelled clips and add them to a recogniser's examples."""

    kind, Result = "recogniser.add", Added

    name: str


class RemoveClips(JobParams):
    """Take words or single examples out of a recogniser."""

    kind, Result = "recogniser.remove", Published

    name: str
    words: list[str]
    clips: list[str]


class MoveClips(JobParams):
    """Give some of a recogniser's examples another word."""

    kind, Result = "recogniser.move", Published

    name: str
    clips: list[str]
    word: str


class Predicted(Answer, JobResult):
    """A recogniser's answer, as a job's result."""

    kept: str | None = None  # the upload that holds the clips' landmarks


class Predict(Reading):
    """Read clips and name their words."""

    kind, Result = "recogniser.predict", Predicted

    name: str
    keep: bool
    top: int = BEST_WORDS
