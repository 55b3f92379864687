"""Files that a run keeps: saved ones and artifacts."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from signlab.app.runs.media import Attachment, as_media
from signlab.app.runs.values import as_name
from signlab.models.errors import InputError


def matches(pattern: Path, base: Path) -> Iterator[tuple[str, Path]]:
    """The files that a path or a glob means, with their names relative to `base`. A folder means all below it."""
    found = [pattern] if pattern.exists() else map(Path, sorted(glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    for match in found:
        for path in sorted(match.rglob("*")) if match.is_dir() else [match]:
            if path.is_file():
                yield path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name, path


def code_files(root: Path) -> Iterator[Path]:
    """All but those in hidden folders and virtual environments."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [s for s in subfolders if s[0] != "." and not Path(folder, s, "pyvenv.cfg").exists()]
        yield from (Path(folder, name) for name in sorted(names))


class Artifact:
    """Files and tables that belong together. Each is copied when it is added, and kept with the run that logs it."""

    def __init__(
        self, name: str, type: str | None = None, description: str | None = None, metadata: Any = None, **_: Any
    ) -> None:
        self.name, self.type, self.description, self.metadata = name, type, description, dict(metadata or {})
        self.references: dict[str, str] = {}
        self.attachments: list[Attachment] = []
        self._staging = tempfile.TemporaryDirectory(prefix="signlab-")
        self.folder = Path(self._staging.name)

    def add_file(self, local_path: str | os.PathLike, name: str | None = None, **_: Any) -> None:
        shutil.copyfile(local_path, self._place(name or Path(local_path).name))

    def add_dir(self, local_path: str | os.PathLike, name: str | None = None, **_: Any) -> None:
        shutil.copytree(local_path, self._place(name or "."), dirs_exist_ok=True)

    def add_reference(self, uri: str, name: str | None = None, **_: Any) -> None:
        """Only the address is kept."""
        self.references[name or uri] = uri

    def add(self, obj: Any, name: str, **_: Any) -> None:
        if not (media := as_media(obj)):
            raise InputError("An artifact takes a table, an image or another such object. Add a file with add_file.")
        self.attachments += [part for item in media for part in item.attachments(as_name(f"{self.name}/{name}"))]

    def __setitem__(self, name: str, obj: Any) -> None:
        self.add(obj, name)

    @contextmanager
    def new_file(self, name: str, mode: str = "x", encoding: str | None = None) -> Iterator[IO[Any]]:
        with self._place(name).open(mode, encoding=encoding) as file:
            yield file

    def wait(self, timeout: float | None = None) -> Self:
        return self

    def _place(self, name: str) -> Path:
        if ".." in (parts := PurePosixPath(name.lstrip("/")).parts):
            raise InputError(f"'{name}' leads out of the artifact.")
        (path := self.folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
        return path
