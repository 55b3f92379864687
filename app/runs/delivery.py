"""Delivering a journal. Batches are numbered, so one whose receipt was lost is sent again and kept once."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from signlab.app.errors import TooLargeError
from signlab.app.runs import limits
from signlab.app.runs.receivers import Receiver
from signlab.app.runs.redaction import redacted
from signlab.app.runs.spool import Journal, Progress
from signlab.models.errors import InputError

_REQUEST_BYTES = 2**21


def deliver(journal: Journal, receiver: Receiver) -> Progress:
    """Send what the journal holds now, or else a heartbeat. Remove it if its writer is gone."""
    progress, is_over = journal.progress(), not journal.has_writer
    end, most = journal.lines.stat().st_size, _REQUEST_BYTES  # measured after the look at the writer
    if journal.header.asks and progress.answer is None and not is_over:
        progress.answer = _send(journal, receiver, progress, [], last=False)
    while True:
        lines = journal.read(progress.offset, most)
        after = progress.offset + sum(map(len, lines))
        is_all = after >= end or not journal.read(after, 1)
        try:
            received = _send(journal, receiver, progress, lines, last=is_over and is_all)["received"]
        except TooLargeError:  # a proxy's limit
            if len(lines) <= 1:
                raise
            most = max(1, most // 4)
            continue
        if received < progress.batches:  # the server lost some, as when it is restored from a backup
            progress.batches, progress.offset, is_all = 0, 0, False
        else:
            progress.batches, progress.offset = progress.batches + len(lines), after
        progress.error, progress.refused = None, False
        journal.save(progress)
        if is_all:
            if is_over:
                journal.remove()
            return progress


def note_failure(journal: Journal, error: Exception) -> Progress:
    progress = journal.progress()
    progress.error = redacted(str(error).partition("\n")[0] or type(error).__name__)
    progress.refused, progress.attempts = isinstance(error, InputError), progress.attempts + 1
    with suppress(OSError):
        journal.save(progress)
    return progress


def _send(journal: Journal, receiver: Receiver, progress: Progress, lines: list[bytes], last: bool) -> dict[str, Any]:
    header, batches, sent = journal.header, [_batch(journal, line) for line in lines], list[Path]()
    for batch in (batch for batch in batches if "files" in batch):
        batch["files"] = [f for f in batch["files"] if _upload(journal, receiver, progress, batch, f, sent)]
    delivery = {name: getattr(header, name) for name in ("project", "name", "started", "fork")}
    delivery |= {"writer": journal.folder.name, "first": progress.batches, "batches": batches, "last": last}
    receipt = receiver.send(header.id, json.dumps(delivery).encode())
    if receipt["received"] >= progress.batches + len(lines):
        for path in sent:  # so that a long run's checkpoints are not kept twice
            path.unlink(missing_ok=True)
    progress.id = receipt["id"]
    progress.problems = list(dict.fromkeys(progress.problems + receipt["problems"]))[: limits.PROBLEMS]
    return receipt


def _batch(journal: Journal, line: bytes) -> dict[str, Any]:
    try:
        return json.loads(line)
    except ValueError:
        return {"time": journal.header.started, "problems": ["Part of the run was damaged on its machine's disk."]}


def _upload(
    journal: Journal, receiver: Receiver, progress: Progress, batch: dict, logged: dict[str, Any], sent: list[Path]
) -> bool:
    """Replace the file's name in the journal by its name in the store. False if it cannot be kept."""
    if logged.get("file") is None:
        return True
    sent.append(path := journal.attachment(logged["file"]))

    def show_life() -> None:
        if time.time() > progress.updated + 1:
            progress.updated = time.time()
            journal.save(progress)

    try:
        show_life()
        logged["file"] = receiver.upload(path, show_life)
    except (TooLargeError, FileNotFoundError) as error:
        cause = error if isinstance(error, TooLargeError) else "It is gone from the journal."
        batch.setdefault("problems", []).append(problem := f"'{logged['name']}' is not kept. {cause}")
        progress.problems.append(problem)
        return False
    return True
