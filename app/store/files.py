"""Immutable files, named by their content and written whole or not at all."""

import hashlib
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from signlab.app.viewer import require_owner
from signlab.models.errors import InputError

_STORED = re.compile(r"[0-9a-f]{2}/[0-9a-f]{64}")
_CHECKED = (".pt", ".safetensors", ".checkpoint")  # PyTorch loads a flipped bit without complaint


class DamagedFileError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The stored file {name} is damaged or gone. Put it back from a backup, or import it again.")
        self.name = name


class Files:
    def __init__(self, url: str, cache: Path) -> None:
        self.system, self.root = url_to_fs(url, use_listings_cache=False)  # other machines write there too
        self.cache, self.is_local = cache, isinstance(self.system, LocalFileSystem)

    @contextmanager
    def scratch(self, suffix: str = "") -> Iterator[Path]:
        """A local path to write to before `put`. It is removed afterwards."""
        with tempfile.TemporaryDirectory(dir=self.cache, prefix="scratch-") as folder:
            yield Path(folder) / f"file{suffix}"

    def remove_scratch(self, before: float) -> None:
        """What killed processes left on this machine, which may be the copy of an upload."""
        for folder in self.cache.glob("scratch-*"):
            with suppress(FileNotFoundError):
                if max(path.stat().st_mtime for path in (folder, *folder.iterdir())) < before:
                    shutil.rmtree(folder)

    @contextmanager
    def received(self, stream: IO[bytes], suffix: str = "") -> Iterator[Path]:
        """A scratch file with the rest of the stream in it."""
        with self.scratch(suffix) as path:
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield path

    def put(self, path: Path, move: bool = False) -> str:
        """Store the file, and return its name: its SHA-256 and its suffix."""
        name = _digest(path) + path.suffix.lower()
        self.write(file_key(name), path, move)  # also when it exists: that mends a damaged copy
        return name

    def write(self, key: str, path: Path, move: bool = False) -> None:
        """Copy or move the file to this place under the root, whole or not at all."""
        require_owner()
        address = f"{self.root}/{key}"
        if not self.is_local:  # an object store shows nothing until it has it all
            self.system.put_file(str(path), address)
            return
        (partial := Path(f"{address}.{uuid.uuid4().hex}.partial")).parent.mkdir(parents=True, exist_ok=True)
        try:
            (shutil.move if move else shutil.copyfile)(path, partial)
            partial.replace(address)
        finally:
            partial.unlink(missing_ok=True)

    def local(self, name: str) -> Path:
        """A path to read, through the cache if the storage is remote. Weights are checked against their name."""
        path = Path(self._address(name)) if self.is_local else self.cache / name
        try:
            if not self.is_local and not path.exists():
                with self.scratch() as fetched:
                    self.system.get_file(self._address(name), str(fetched))
                    fetched.replace(path)
            if path.suffix not in _CHECKED or _digest(path) == path.stem:
                return path
        except FileNotFoundError:
            pass
        (self.cache / name).unlink(missing_ok=True)
        raise DamagedFileError(name)

    @contextmanager
    def at(self, key: str) -> Iterator[Path]:
        """A path to read what lies at this place under the root. A remote file's copy is removed afterwards."""
        if self.is_local:
            yield Path(self.root, key)
        else:
            with self.scratch() as path:
                self.system.get_file(f"{self.root}/{key}", str(path))
                yield path

    def size(self, name: str) -> int | None:
        """In bytes, or None if there is no such file."""
        try:
            return self.system.size(self._address(name))
        except FileNotFoundError:
            return None

    def keys(self) -> list[str]:
        """Of every whole file under the root."""
        return [key for key, _ in self._found() if not key.endswith(".partial")]

    def listing(self) -> Iterator[tuple[str, int, float]]:
        """The name, size and time of writing of each file that is named by its content, or was left half written."""
        for key, about in self._found():
            if _STORED.match(key):
                written = about.get("mtime") or self.system.modified(about["name"]).timestamp()
                yield key.partition("/")[2], about["size"], written

    def _found(self) -> list[tuple[str, dict[str, Any]]]:
        found = self.system.find(self.root, detail=True)
        return [(address.removeprefix(self.root).lstrip("/"), about) for address, about in found.items()]

    def remove(self, name: str) -> None:
        """Only for a file that nothing else can name, such as a job's superseded checkpoint."""
        if self.system.exists(self._address(name)):
            self.system.rm_file(self._address(name))
        (self.cache / name).unlink(missing_ok=True)

    def put_bytes(self, data: bytes, suffix: str) -> str:
        with self.scratch(suffix) as path:
            path.write_bytes(data)
            return self.put(path, move=True)

    def put_array(self, array: np.ndarray) -> str:
        with self.scratch(".npy") as path:
            np.save(path, array, allow_pickle=False)
            return self.put(path, move=True)

    def array(self, name: str) -> np.ndarray:
        """Memory-mapped and read-only."""
        return np.asarray(np.load(self.local(name), mmap_mode="r", allow_pickle=False))

    def _address(self, name: str) -> str:
        return f"{self.root}/{file_key(name)}"


def file_key(name: str) -> str:
    """Where a file that is named by its content lies under the root."""
    return f"{name[:2]}/{name}"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
