"""A job's origin as a source for the readers."""

import posixpath
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from signlab.app.store import Store, uploads
from signlab.models.corpus.jobs import Origin, Reading
from signlab.worker.job import RunningJob
from signlab.worker.readers import Source
from signlab.worker.readers.source import is_clutter


def open_origin(store: Store, origin: Origin) -> Source:
    if origin.upload:
        return UploadedSource(uploads.find(store, origin.upload))
    return Source.at(Path(str(origin.path)))


def discard_upload(job: RunningJob[Reading], *more: Reading) -> None:
    """Once it has been read, since it shows people."""
    for upload in filter(None, (reading.origin.upload for reading in (job.params, *more))):
        uploads.remove(job.store, upload, despite=job.id)


class UploadedSource(Source):
    """An upload reads as the file or folder that was sent."""

    def __init__(self, upload: uploads.Upload) -> None:
        names = [name for name in upload.files if not any(map(is_clutter, name.split("/")))]
        top, *others = {name.partition("/")[0] if "/" in name else "" for name in names} or {""}
        folder = "" if others else top
        self._upload, self._names = upload, {posixpath.relpath(name, folder or "."): name for name in names}
        super().__init__(Path("/upload", folder), names[0] if len(names) == 1 and not folder else "")

    def _walk(self) -> Iterator[str]:
        return iter(self._names)

    def _is_file(self, name: str) -> bool:
        return name in self._names

    def _size(self, name: str) -> int:
        return self._upload.files[self._names[name]][1]

    def _on_disk(self, name: str) -> AbstractContextManager[Path]:
        return self._upload.local(self._names[name])
