"""Immutable files, named by their content and written whole or not at all."""

import hashlib
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem


class Files:
    def __init__(self, url: str, cache: Path) -> None:
        self.system, self.root = url_to_fs(url)
        self.cache = cache

    @contextmanager
    def scratch(self, suffix: str = "") -> Iterator[Path]:
        """A local path to write to before `put`. It is removed afterwards."""
        with tempfile.TemporaryDirectory(dir=self.cache, prefix="scratch-") as folder:
            yield Path(folder) / f"file{suffix}"

    def put(self, path: Path) -> str:
        """Store a copy of the file, and return its name: its SHA-256 and its suffix."""
        with path.open("rb") as file:
            name = hashlib.file_digest(file, "sha256").hexdigest() + path.suffix.lower()
        address = self._address(name)
        partial = f"{address}.{uuid.uuid4().hex}.partial"
        self.system.makedirs(address.rpartition("/")[0], exist_ok=True)
        try:
            self.system.put_file(str(path), partial)
            self.system.mv(partial, address)  # also when it exists: that mends a damaged copy
        finally:
            if self.system.exists(partial):
                self.system.rm_file(partial)
        return name

    def local(self, name: str) -> Path:
        """A path to read, through the cache if the storage is remote."""
        if isinstance(self.system, LocalFileSystem):
            return Path(self._address(name))
        if not (cached := self.cache / name).exists():
            with self.scratch() as path:
                self.system.get_file(self._address(name), str(path))
                path.replace(cached)
        return cached

    def remove(self, name: str) -> None:
        """Only for a file that nothing else can name, such as a job's superseded checkpoint."""
        if self.system.exists(self._address(name)):
            self.system.rm_file(self._address(name))
        (self.cache / name).unlink(missing_ok=True)

    def put_array(self, array: np.ndarray) -> str:
        with self.scratch(".npy") as path:
            np.save(path, array, allow_pickle=False)
            return self.put(path)

    def array(self, name: str) -> np.ndarray:
        """Memory-mapped and read-only."""
        return np.asarray(np.load(self.local(name), mmap_mode="r", allow_pickle=False))

    def _address(self, name: str) -> str:
        return f"{self.root}/{name[:2]}/{name}"
