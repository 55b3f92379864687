"""The jobs that build, change and ask recognisers."""

from signlab.models.corpus.imports import Remark
from signlab.models.corpus.jobs import Reading
from signlab.models.jobs import File, JobParams, JobResult, Key, Need
from signlab.models.recogniser.records import Answer, Mirroring


class ExportedEncoder(JobResult):
    encoder: File


class ExportEncoder(JobParams):
    kind, Result, revision = "recogniser.export", ExportedEncoder, 1

    donor: Need
    mirroring: Mirroring


class Published(JobResult):
    recogniser: str
    revision: str


class BuildRecogniser(JobParams):
    kind, Result = "recogniser.build", Published

    name: str
    donor: Need
    export: Need
    corpus: str
    version: Key  # of the corpus
    words: list[str]
    shots: int | None
    mirroring: Mirroring
    replace: bool


class Added(Published):
    clips: list[str]  # the new examples' ids
    skipped: list[Remark]


class AddClips(Reading):
    kind, Result = "recogniser.add", Added

    name: str


class RemoveClips(JobParams):
    kind, Result = "recogniser.remove", Published

    name: str
    words: list[str]
    clips: list[str]


class Predicted(Answer, JobResult):
    kept: str | None = None  # the upload that holds the clips' landmarks


class Predict(Reading):
    kind, Result = "recogniser.predict", Predicted

    name: str
    keep: bool
