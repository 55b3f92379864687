"""Journals: what scripts have logged, kept on their own machine until it is delivered.

A journal is a folder in the home's `spool`. Its writer appends a line of JSON for each batch, and holds a lock that
only its end or its death releases. Its sender keeps the `Progress` there, and removes it once all is delivered.
"""

import dataclasses
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from signlab.app.runs.forks import delaying_forks

_STARTING = delaying_forks()


class Lock:
    """A lock on a file, which ends with its process. A fork does not inherit it."""

    _held: "weakref.WeakSet[Lock]" = weakref.WeakSet()

    def __init__(self, path: Path) -> None:
        """Raises BlockingIOError if it is taken."""
        self._file = path.open("ab")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self._file.close()
            raise
        self._held.add(self)

    def is_intact(self) -> bool:
        """False once its file is removed, as with the whole home."""
        return os.fstat(self._file.fileno()).st_nlink > 0

    def release(self) -> None:
        self._file.close()

    @staticmethod
    def is_taken(path: Path) -> bool:
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False


def _drop_inherited_locks() -> None:
    for lock in list(Lock._held):
        lock.release()  # closing the child's copy leaves the parent's lock in place


os.register_at_fork(after_in_child=_drop_inherited_locks)


@dataclass(frozen=True)
class Destination:
    """Where runs go, by the variables that `Settings` reads. Loading that would double the time of `init`."""

    home: Path
    url: str | None
    variables: dict[str, str] = field(repr=False)

    @classmethod
    def from_environment(cls, **replaced: str) -> Self:
        given = {name: value for name, value in (os.environ.copy() | replaced).items() if value}
        home = Path(given.get("SIGNLAB_HOME", "~/.signlab")).expanduser().resolve()
        return cls(home, given.get("SIGNLAB_URL", "").strip().rstrip("/") or None, given | {"SIGNLAB_HOME": str(home)})

    @property
    def spool(self) -> Path:
        return self.home / "spool"

    @property
    def place(self) -> str:
        """Stands for the server or the database, without the password that its address may hold."""
        return fingerprint(self.url or self.variables.get("SIGNLAB_DATABASE_URL"))

    @property
    def key(self) -> str:
        """Stands for the place and the token. Each key has one sender at a time."""
        return fingerprint(self.place, self.url and self.variables.get("SIGNLAB_TOKEN"))

    def folder(self, *names: str) -> Path:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder := self.home.joinpath(*names)).mkdir(parents=True, exist_ok=True)
        return folder

    def sender_file(self, suffix: str) -> Path:
        return self.spool / f"sender-{self.key}{suffix}"

    def wake_sender(self) -> None:
        """Start the sender unless it runs. It outlives this process, and holds none of its pipes."""
        if Lock.is_taken(self.sender_file(".lock")):
            return
        paths = [self.variables.get("PYTHONPATH"), str(Path(__file__).absolute().parents[3])]  # this very signlab
        with _STARTING, self.sender_file(".log").open("ab") as log:
            subprocess.run(
                [sys.executable, "-P", "-m", "signlab.app.runs.sender"],  # it forks, and this parent ends at once
                env=self.variables | {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                check=False,
            )


@dataclass(frozen=True)
class Header:
    """Whose journal it is, and where it goes."""

    id: str
    project: str
    name: str
    place: str
    key: str
    offline: bool = False  # only `signlab runs sync` sends it
    fork: bool = False
    asks: bool = False  # what the run holds so far, before its first batch
    started: float = field(default_factory=time.time)


@dataclass
class Progress:
    """How far a journal's delivery is."""

    batches: int = 0
    offset: int = 0  # of the next batch, in bytes
    id: str | None = None  # as the server knows the run
    answer: dict[str, Any] | None = None  # the receipt, for a journal that asks
    problems: list[str] = field(default_factory=list)
    error: str | None = None  # why the last attempt failed
    refused: bool = False  # trying again will not help
    attempts: int = 0
    updated: float = 0


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self.lines = folder, folder / "batches.jsonl"
        self.header = Header(**json.loads((folder / "header.json").read_bytes()))

    @classmethod
    def create(cls, destination: Destination, header: Header) -> tuple[Self, Lock]:
        """Its name is its writer's, and sorts by age. Senders see it once it has its header."""
        folder = destination.folder("spool", f"{time.time_ns()}-{os.urandom(6).hex()}")
        lock = Lock(folder / "writer.lock")
        (folder / "batches.jsonl").touch()
        _replace(folder / "header.json", asdict(header))
        return cls(folder), lock

    @property
    def has_writer(self) -> bool:
        return Lock.is_taken(self.folder / "writer.lock")

    def attachment(self, name: str) -> Path:
        """A file that a batch names."""
        return self.folder / f"file-{Path(name).name}"

    def progress(self) -> Progress:
        with suppress(OSError, ValueError):  # without it, all is sent again, which does no harm
            return Progress(**json.loads((self.folder / "progress.json").read_bytes()))
        return Progress()

    def save(self, progress: Progress) -> None:
        _replace(self.folder / "progress.json", asdict(dataclasses.replace(progress, updated=time.time())))

    def read(self, offset: int, most_bytes: int) -> list[bytes]:
        """Whole lines, and one at least if there is one. A line that a kill cut short is none."""
        with self.lines.open("rb") as file:
            file.seek(offset)
            return [line for line in file.readlines(most_bytes) if line.endswith(b"\n")]

    def remove(self) -> None:
        (self.folder / "header.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


class Waker:
    """Starts a destination's sender when it is not running, but does not look more often than every two seconds."""

    def __init__(self, destination: Destination) -> None:
        self.destination, self._next = destination, 0.0

    def wake(self) -> None:
        if self._is_due():
            self._start()

    def wake_if_waiting(self) -> None:
        if self._is_due():
            ours = (
                journal for journal in journals(self.destination.spool) if journal.header.key == self.destination.key
            )
            if any(not journal.progress().refused for journal in ours):
                self._start()

    def _is_due(self) -> bool:
        if time.monotonic() < self._next:
            return False
        self._next = time.monotonic() + 2
        return True

    def _start(self) -> None:
        with suppress(OSError):  # out of memory or processes for now
            self.destination.wake_sender()


def journals(spool: Path) -> list[Journal]:
    """The oldest first, so that a resumed run's parts arrive in order."""
    found = []
    for folder in sorted(spool.glob("[0-9]*")):
        with suppress(OSError, ValueError):  # it is just being made or removed
            found.append(Journal(folder))
    return found


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _replace(path: Path, document: dict[str, Any]) -> None:
    (partial := path.with_suffix(f".{os.getpid()}")).write_text(json.dumps(document))
    partial.replace(path)
