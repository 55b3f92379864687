"""Files sent for an import. They show people, so they are kept only until it is done, or for a day."""

import json
import posixpath
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Text, cast, select

from signlab.app.errors import NotFoundError
from signlab.app.store import Store
from signlab.app.store.keyed_files import KeyedFiles
from signlab.app.store.tables import ACTIVE, Job
from signlab.models.errors import InputError

FOLDER = "uploads"
KEEP_SECONDS = 24 * 3600
MAX_FILES = 100_000
_ID = re.compile(r"([0-9]{1,12})-[0-9a-f]{16}")  # when it began, and a random part
_INDEX = "index.json"


class Upload:
    """Each file is stored under its number, so the name that a client gives never becomes a path."""

    def __init__(self, store: Store, id: str, files: dict[str, tuple[int, int]]) -> None:
        self.id, self.files = id, files  # name: number and size
        self._store, self._keyed_files = store, _keyed_files(store)

    def add(self, name: str, path: Path) -> None:
        name = posixpath.normpath(name.replace("\\", "/")).lstrip("/")
        if name in ("", ".") or ".." in name.split("/") or "\0" in name:
            raise InputError(f"'{name}' cannot be a file's name in an upload.")
        if name in self.files:
            raise InputError(f"The upload holds {name} twice. Send each file under its path, or send a zip.")
        if len(self.files) >= MAX_FILES:
            raise InputError(f"An upload may hold {MAX_FILES:,} files. Send a zip instead.")
        self._keyed_files.put(f"{self.id}/{len(self.files)}", path)
        self.files[name] = (len(self.files), path.stat().st_size)

    def finish(self) -> None:
        with self._store.files.scratch() as path:
            path.write_text(json.dumps(self.files))
            self._keyed_files.put(f"{self.id}/{_INDEX}", path)

    def only_name(self) -> str:
        if len(self.files) != 1:
            raise InputError(f"Send one file, not {len(self.files)}.")
        return next(iter(self.files))

    @contextmanager
    def local(self, name: str) -> Iterator[Path]:
        with self._keyed_files.local(f"{self.id}/{self.files[name][0]}") as path:
            yield path


def begin(store: Store) -> Upload:
    return Upload(store, f"{int(time.time())}-{secrets.token_hex(8)}", {})


def find(store: Store, upload: str) -> Upload:
    if _is_expired(upload):
        remove(store, upload)
    if not _ID.fullmatch(upload) or (index := _keyed_files(store).read(f"{upload}/{_INDEX}")) is None:
        raise NotFoundError("The upload is gone: it is kept until it is imported, or for a day. Upload it again.")
    return Upload(store, upload, json.loads(index))


def remove(store: Store, upload: str, despite: str = "") -> None:
    """Unless a job other than `despite` is still to read it, as any of its sources."""
    reading = Job.state.in_(ACTIVE), Job.id != despite, cast(Job.params, Text).contains(upload)
    with store.read() as db:
        if db.scalar(select(Job.id).where(*reading).limit(1)) is None:
            _keyed_files(store).remove(upload)


def remove_expired(store: Store) -> None:
    for upload in _keyed_files(store).names():
        if _is_expired(upload):
            remove(store, upload)


def _is_expired(upload: str) -> bool:
    return (match := _ID.fullmatch(upload)) is not None and int(match[1]) < time.time() - KEEP_SECONDS


def _keyed_files(store: Store) -> KeyedFiles:
    return KeyedFiles(store.files, FOLDER)
