"""The Celery task: claim a job, hand it to a slot's child process, and hold its lease until the child answers."""

import logging
import queue
import time
from collections.abc import Callable
from typing import Any

from sqlalchemy.exc import OperationalError

from signlab.app.devices import Device
from signlab.app.store import Store, leases
from signlab.app.store.leases import Lease
from signlab.app.store.tables import LogLine
from signlab.worker.slot import Slot

_CHECK_SECONDS = 0.25  # how soon a cancelled job stops


class Runner:
    def __init__(self, store: Store, name: str, device: Device, on_idle: Callable[[], None]) -> None:
        self.store, self.name, self.on_idle = store, name, on_idle
        self.seconds = store.settings.lease_seconds
        self.slots = [Slot(store.settings, device) for _ in range(device.slots)]
        self.idle: queue.LifoQueue[Slot] = queue.LifoQueue()  # last in, so that the warmest slot is used first
        for slot in self.slots:
            self.idle.put(slot)
        self.slots[-1].start()
        self.held: set[Lease] = set()
        self.closed = False

    def run(self, job: str) -> None:
        slot, lease = self.idle.get(), None
        try:
            with self.store.write() as db:
                if self.closed or not (lease := leases.claim(db, job, self.name, self.seconds)):
                    return
                self.held.add(lease)
            slot.send(lease)
            if outcome := self._await(slot, lease):
                self._record(lease, outcome, slot.output())
        except OperationalError as error:  # the lease will run out, and the job be queued again
            logging.warning("lost the database during job %s: %s", job, error.orig)
            slot.kill()
        finally:
            self.held -= {lease}
            self.idle.put(slot)
            self.on_idle()

    def close(self) -> None:
        """Give every running job back, to resume from its checkpoint."""
        self.closed = True
        try:
            with self.store.write() as db:
                for lease in list(self.held):
                    lease.give_back(db)
        finally:
            for slot in self.slots:
                slot.kill()

    def _await(self, slot: Slot, lease: Lease) -> dict[str, Any] | None:
        """None if the job was cancelled, or is another worker's by now."""
        renewed = time.monotonic()
        while (outcome := slot.answer(_CHECK_SECONDS)) is None:
            if time.monotonic() - renewed > self.seconds / 4:
                with self.store.write() as db:
                    held, renewed = lease.renew(db, self.seconds), time.monotonic()
            else:
                with self.store.read() as db:
                    held = lease.is_held(db)
            if not held:
                slot.kill()
                return None
        return outcome

    def _record(self, lease: Lease, outcome: dict[str, Any], output: str) -> None:
        with self.store.write() as db:
            if output and lease.is_held(db):
                db.add(LogLine(job=lease.job, text=output))
            match outcome:
                case {"result": result}:
                    lease.finish(db, result)
                case {"error": error}:
                    lease.fail(db, error)
                case {"lost": cause}:
                    lease.lose(db, cause)
                case _:  # it waits for jobs that it queued
                    lease.give_back(db)
