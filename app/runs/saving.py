"""Keeping files with a run: saved ones, artifacts and code."""

import glob
import json
import operator
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from signlab.app.runs.artifact import Artifact
from signlab.app.runs.media import Attachment
from signlab.app.runs.recorder import Recorder
from signlab.app.runs.redaction import redacted
from signlab.app.runs.values import as_name, plain


class Saver(ABC):
    """What a `Run` does with files."""

    disabled: bool

    def __init__(self) -> None:
        self._watched: list[tuple[Path, Path]] = []  # globs to look at again at the end, and their bases
        self._saved: dict[str, tuple[int, int]] = {}  # each file's size and time

    def save(self, glob_str: Any = None, base_path: Any = None, policy: str = "live", glob: bool = True) -> list[str]:
        """Keep the files of a path or a glob. "now" copies them now, "end" when the run ends, and "live" at both."""
        if glob_str is None or self.disabled:
            return []
        pattern = Path(os.path.normpath(Path(glob_str).expanduser().absolute()))
        bases = [Path(os.path.normpath(Path(base_path).absolute()))] if base_path else [self._folder(), Path.cwd()]
        base = next((base for base in bases if pattern.is_relative_to(base)), pattern.parent)
        if policy != "now" and (pattern, base) not in self._watched:
            self._watched.append((pattern, base))
        return [] if policy == "end" else self._save(pattern, base, must_match=policy == "now")

    def log_artifact(self, artifact_or_path: Any, name: str | None = None, type: str | None = None, **more: Any) -> Any:
        """Keep an `Artifact`, a file or a folder under artifacts/NAME/TIME, so that no version replaces another."""
        if isinstance(artifact := artifact_or_path, Artifact):
            source = artifact.folder
        else:
            source = Path(artifact_or_path).absolute()
            artifact = Artifact(name or source.name, type)
        prefix = f"artifacts/{artifact.name}/{time.strftime('%Y%m%d-%H%M%S')}.{time.time_ns() // 1000 % 10**6:06}/"
        self._save(source, source if source.is_dir() else source.parent, prefix, must_match=not source.exists())
        about = {key: getattr(artifact, key) for key in ("type", "description", "metadata", "references")} | more
        document = json.dumps(redacted(plain(about))).encode()
        self._attach([*artifact.attachments, Attachment("file", as_name(f"{prefix}.artifact.json"), document, {})])
        return artifact

    def log_model(self, path: Any, name: str | None = None, aliases: Sequence[str] | None = None) -> None:
        """Keep a model's file or folder as an artifact."""
        self.log_artifact(path, name, "model", aliases=aliases)

    def log_code(
        self, root: Any = ".", name: str | None = None, include_fn: Any = None, exclude_fn: Any = None
    ) -> None:
        """Keep the Python files below `root` under code/. The functions take a path, or a path and the root."""

        def holds(test: Any, path: Path) -> bool:
            return bool(test(*[str(path), str(root)][: test.__code__.co_argcount]))

        for path in _code_files(root := Path(root or ".").absolute()):
            is_included = holds(include_fn, path) if include_fn else path.suffix == ".py"
            if is_included and not (exclude_fn and holds(exclude_fn, path)):
                self._save(path, root, "code/")

    @property
    def dir(self) -> str:
        """A folder for the script's own files, which are saved when the run ends."""
        (folder := self._folder()).mkdir(parents=True, exist_ok=True)
        return str(folder)

    def _save(self, pattern: Path, base: Path, prefix: str = "", must_match: bool = False) -> list[str]:
        recorder, found = self._recorder(), list(_matches(pattern, base))
        if must_match and not found:
            recorder.problem(f"There is no file {pattern} to save.")
        for name, path in found:
            try:
                version = operator.attrgetter("st_size", "st_mtime_ns")(path.stat())
                if self._saved.get(name := as_name(prefix + name)) != version:
                    self._attach([Attachment("file", name, recorder.keep(path), {})])
                    self._saved[name] = version
            except OSError as error:
                recorder.problem(f"'{name}' is not kept: {error.strerror}.")
        return [str(path) for _, path in found]

    def _save_at_end(self) -> None:
        if not self.disabled:
            for pattern, base in self._watched:
                self._save(pattern, base, must_match=True)
            self._save(self._folder(), self._folder())

    @abstractmethod
    def _recorder(self) -> Recorder: ...

    @abstractmethod
    def _attach(self, attachments: Iterable[Attachment]) -> None: ...

    @abstractmethod
    def _folder(self) -> Path: ...


def _matches(pattern: Path, base: Path) -> Iterator[tuple[str, Path]]:
    """The files that a path or a glob means, with their names relative to `base`. A folder means all below it."""
    found = [pattern] if pattern.exists() else map(Path, sorted(glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    for match in found:
        for path in sorted(match.rglob("*")) if match.is_dir() else [match]:
            if path.is_file():
                yield path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name, path


def _code_files(root: Path) -> Iterator[Path]:
    """All but those in hidden folders and virtual environments."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [s for s in subfolders if s[0] != "." and not Path(folder, s, "pyvenv.cfg").exists()]
        yield from (Path(folder, name) for name in sorted(names))
