"""The process that delivers a home's journals to one destination. Scripts start it, and it ends when none is left."""

import gc
import os
import sys
import time

if __name__ == "__main__" and os.fork():  # an orphan is spared when the script's children are killed with it
    os._exit(0)

from contextlib import suppress
from functools import cache, partial

from signlab.app.runs import spool
from signlab.app.runs.delivery import deliver, note_failure
from signlab.app.runs.receivers import receiver_at
from signlab.app.runs.spool import Destination, Journal, Lock

HEARTBEAT_SECONDS = 5
PATIENCE_SECONDS = 24 * 3600  # with a destination that is away, after the last script has ended
_LINGER_SECONDS = 3  # a script that makes run after run finds it warm


class Sender:
    def __init__(self, destination: Destination) -> None:
        self.destination, self.receiver = destination, cache(partial(receiver_at, destination))
        self.sent: dict[str, tuple[int, float]] = {}  # a journal's size when it was last tried, and the time
        self.failed: set[str] = set()
        self.refused: set[str] = set()
        self.last_writer = time.monotonic()

    def waiting(self) -> list[Journal]:
        return [journal for journal in spool.journals(self.destination.spool) if self._is_ours(journal)]

    def work(self, lock: Lock) -> None:
        busy = time.monotonic()
        while time.monotonic() < busy + _LINGER_SECONDS:
            waiting = self.waiting()
            if not lock.is_intact():  # these journals are a new home's, and our open database is the old one's
                sys.exit()
            for journal in waiting:
                with suppress(FileNotFoundError):  # `signlab runs sync` was first
                    self._attend(journal)
                busy = time.monotonic()
            time.sleep(min(0.5, 0.03 + 0.005 * len(waiting)))

    def _is_ours(self, journal: Journal) -> bool:
        """Also one for this server whose own token was refused. After a refusal of ours, only a live one."""
        header = journal.header
        if header.offline or header.place != self.destination.place:
            return False
        if journal.has_writer:
            return header.key == self.destination.key
        if journal.folder.name in self.refused or time.monotonic() > self.last_writer + PATIENCE_SECONDS:
            return False
        return header.key == self.destination.key or journal.progress().refused

    def _attend(self, journal: Journal) -> None:
        name, size, is_live = journal.folder.name, journal.lines.stat().st_size, journal.has_writer
        if is_live:
            self.last_writer = time.monotonic()
        size_before, tried = self.sent.get(name, (-1, 0))
        has_news = size != size_before or not is_live
        retry = 0.5 if time.monotonic() < self.last_writer + 300 else 15
        wait = retry if name in self.failed else 0 if has_news else HEARTBEAT_SECONDS
        if time.monotonic() < tried + wait:
            return
        try:
            if earlier := self._held_up_by(journal):
                raise ConnectionError(earlier)
            deliver(journal, self.receiver())
            self.failed.discard(name)
        except Exception as error:  # whatever it was, the journal is kept and tried again
            self.failed.add(name)
            if note_failure(journal, error).refused and not is_live:
                self.refused.add(name)
        self.sent[name] = size, time.monotonic()

    def _held_up_by(self, journal: Journal) -> str | None:
        """The error of an earlier part of the same run. That must arrive first, since this one's steps follow it."""
        for other in self.waiting() if self.failed - {journal.folder.name} else ():
            is_earlier = other.header.id == journal.header.id and other.folder.name < journal.folder.name
            if is_earlier and other.folder.name in self.failed and not (progress := other.progress()).refused:
                return progress.error
        return None


def main() -> None:
    gc.set_threshold(50_000)  # collecting while the store is imported would delay the first delivery
    sender = Sender(destination := Destination.from_environment())
    while sender.waiting():  # looks again after the lock is released, for a script that just saw it taken
        try:
            lock = _lock(destination)
        except BlockingIOError:
            return
        sender.work(lock)
        lock.release()


def _lock(destination: Destination) -> Lock:
    for _ in range(5):  # a script that looks whether it is taken holds it for a moment
        with suppress(BlockingIOError):
            return Lock(destination.sender_file(".lock"))
        time.sleep(0.02)
    raise BlockingIOError


if __name__ == "__main__":
    main()
