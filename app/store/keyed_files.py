"""Files in the storage that are found by a key and can be removed, unlike those named by their content."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from signlab.app.store.files import Files


class KeyedFiles:
    def __init__(self, files: Files, folder: str) -> None:
        self._files, self._folder = files, folder
        self._system, self._root = files.system, f"{files.root}/{folder}"

    def put(self, key: str, path: Path) -> None:
        """Whole or not at all."""
        self._files.write(f"{self._folder}/{key}", path)

    def read(self, key: str) -> bytes | None:
        try:
            return bytes(self._system.cat_file(f"{self._root}/{key}"))
        except FileNotFoundError:
            return None

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        """A path to read. A remote file's copy is removed afterwards."""
        if self._files.is_local:
            yield Path(self._root, key)
        else:
            with self._files.scratch() as path:
                self._system.get_file(f"{self._root}/{key}", str(path))
                yield path

    def folders(self) -> list[str]:
        try:
            return [name.rstrip("/").rpartition("/")[2] for name in self._system.ls(self._root, detail=False)]
        except FileNotFoundError:
            return []

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):  # another process was first
            self._system.rm(f"{self._root}/{folder}", recursive=True)
