"""Files in the storage that are found by a key and can be removed, unlike those named by their content."""

from contextlib import AbstractContextManager, suppress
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

    def local(self, key: str) -> AbstractContextManager[Path]:
        """A path to read. A remote file's copy is removed afterwards."""
        return self._files.at(f"{self._folder}/{key}")

    def exists(self, key: str) -> bool:
        return self._system.exists(f"{self._root}/{key}")

    def names(self, folder: str = "") -> list[str]:
        """Of the files and folders at the top, or in this folder."""
        try:
            found = self._system.ls(f"{self._root}/{folder}", detail=False)
        except FileNotFoundError:
            return []
        return [name.rstrip("/").rpartition("/")[2] for name in found]

    def remove(self, key: str) -> None:
        """A file, or a folder with all in it."""
        with suppress(FileNotFoundError):  # another process was first
            self._system.rm(f"{self._root}/{key}", recursive=True)
