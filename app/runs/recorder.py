"""Writing one process's part of a run to its journal, from a thread of its own."""

import itertools
import json
import os
import shutil
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from signlab.app.runs import limits
from signlab.app.runs.changes import Changes
from signlab.app.runs.spool import Destination, Header, Journal, Progress, Waker
from signlab.app.runs.values import as_text

FLUSH_SECONDS = 0.4
_SILENCE_SECONDS = {"server": 10, "home": 60}  # that a script waits for a sender that shows no life

Row = tuple[int, float, dict[Any, Any]]


def say(message: str) -> None:
    with suppress(OSError, ValueError):  # the terminal is gone
        print(f"signlab: {message}", file=sys.stderr)


class Recorder:
    """Keeps nothing, as for a disabled run, but still knows the summary."""

    def __init__(self) -> None:
        self.changes = Changes(self.keep, self.problem)
        self._queue: deque[Row | dict[str, Any]] = deque()
        self._flushing = threading.RLock()  # a signal's handler may finish the run in the middle of a flush
        self._problems: set[str] = set()

    def put(self, item: Row | dict[str, Any]) -> None:
        """A row, or fields of a batch."""
        self._queue.append(item)
        self.flush()

    def flush(self) -> None:
        with self._flushing:
            for _ in range(len(self._queue)):
                item = self._queue.popleft() if self._queue else {}
                if isinstance(item, tuple):
                    self.changes.add_row(*item)
                else:
                    self.changes.add_fields(item)
            self._write()

    def problem(self, text: str) -> None:
        """Say once what was not kept, and note it on the run."""
        if (text := as_text(text)) not in self._problems and len(self._problems) < limits.PROBLEMS:
            self._problems.add(text)
            self._queue.append({"problems": [text]})
            say(text)

    def keep(self, content: bytes | Path) -> str:
        """Copy an attachment to the journal, and return its name there."""
        return ""

    def close(self) -> Progress | None:
        """How far the delivery got."""
        return None

    def abandon(self) -> None:
        """For a run that could not start."""

    def _write(self) -> None:
        self.changes.discard()


class JournalRecorder(Recorder):
    def __init__(self, destination: Destination, header: Header) -> None:
        super().__init__()
        self.destination, (self.journal, self._lock) = destination, Journal.create(destination, header)
        self._file = self.journal.lines.open("ab", buffering=0)
        self._unwritten, self._numbers = bytearray(), itertools.count()
        self._closed, self._waker = threading.Event(), Waker(destination)
        if header.fork:  # it may be ended at any moment without notice, so each call is written at once
            self._wake()
        else:
            self.put = self._queue.append  # type: ignore[assignment, method-assign]
            threading.Thread(target=self._keep_flushing, name="signlab", daemon=True).start()

    def keep(self, content: bytes | Path) -> str:
        path = self.journal.attachment(name := str(next(self._numbers)))
        try:
            path.write_bytes(content) if isinstance(content, bytes) else shutil.copyfile(content, path)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        return name

    def ask(self) -> dict[str, Any] | None:
        """The receipt that tells what the run holds so far, or None if the destination is away."""
        return None if self.journal.header.offline else self._wait("answer").answer

    def close(self) -> Progress | None:
        self._closed.set()
        with self._flushing:
            self.flush()
            self.flush()  # for the problems of the first
            size = self._file.tell()
            self._file.close()
        if self._unwritten:
            say(f"The end of the run is lost, since {self.journal.lines} cannot be written.")
        try:
            return None if self.journal.header.offline or not size else self._wait("offset", size)
        finally:
            self._lock.release()

    def abandon(self) -> None:
        self._closed.set()
        with self._flushing:
            self._file.close()
        self._lock.release()

    def _keep_flushing(self) -> None:
        self._wake()
        while not self._closed.wait(FLUSH_SECONDS):
            try:
                self.flush()
            except Exception as error:  # the rest of the run must still be written
                self.problem(f"Part of the run is not kept: {error!r}")
            self._wake()

    def _write(self) -> None:
        if self._file.closed:
            return
        self._unwritten += "".join(f"{json.dumps(batch)}\n" for batch in self.changes.batches()).encode()
        try:
            while self._unwritten:
                del self._unwritten[: os.write(self._file.fileno(), self._unwritten)]
        except OSError as error:
            self.problem(f"For a time the run was held in memory, since the home cannot be written: {error.strerror}.")

    def _wake(self) -> None:
        if not self.journal.header.offline:
            self._waker.wake()

    def _wait(self, field: str, least: int = 0) -> Progress:
        """Until the progress has this field, at `least` if it is a number, or attempts fail, or nothing moves."""
        first, silence = self.journal.progress(), _SILENCE_SECONDS["server" if self.destination.url else "home"]
        seen, deadline = first.updated, time.monotonic() + silence
        while True:
            progress = self.journal.progress()
            value = getattr(progress, field)
            if value is not None and (not least or value >= least):
                return progress
            if progress.error and progress.attempts >= first.attempts + (1 if progress.refused else 2):
                return progress
            if progress.updated != seen:
                seen, deadline = progress.updated, time.monotonic() + silence
            if time.monotonic() > deadline or not self.journal.folder.exists():
                progress.error = progress.error or "There is no answer."
                return progress
            self._wake()
            time.sleep(0.01)
