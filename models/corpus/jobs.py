"""The jobs that preview, import and mirror a corpus."""

from typing import Any

from signlab.models.corpus.imports import ImportOptions, Mode, Preview
from signlab.models.jobs import JobParams, JobResult, Key, Record


class Origin(Record):
    """Where a user's files are: one of the two."""

    path: str | None = None
    upload: str | None = None


class Reading(JobParams):
    """Of a job that reads a user's files. An upload is kept while an active job has it as its origin."""

    origin: Origin
    options: ImportOptions


class Previewed(JobResult):
    preview: Preview


class PreviewImport(Reading):
    kind, Result = "corpus.preview", Previewed


class NamedVersion(JobResult):
    corpus: str
    version: Key
    extracted: int | None = None  # clips that had not been read before


class ImportClips(Reading):
    kind, Result = "corpus.import_clips", NamedVersion

    name: str
    mode: Mode


class ReadClip(Record):
    track: str  # its key among the stored skeletons
    columns: dict[str, str]
    warnings: list[str]
    extracted: bool  # it had not been read before


class UnreadClip(Record):
    reason: str


class Extracted(JobResult):
    clips: list[ReadClip | UnreadClip]


class ExtractClips(Reading):
    kind, Result = "corpus.extract", Extracted

    entries: list[dict[str, Any]]  # the readers' own `Entry` records, which name nothing in the store


class MirrorCorpus(JobParams):
    kind, Result = "corpus.mirror", NamedVersion

    name: str
    mirrored: bool
