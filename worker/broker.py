"""Celery, which carries job ids to workers: through Redis, or through a SQLite file in the home."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any

from celery import Celery
from filelock import FileLock
from kombu.transport import TRANSPORT_ALIASES, sqlalchemy

from signlab.app.devices import Device
from signlab.app.settings import Settings

_POLL_SECONDS = 0.05
_TASK = "signlab.run"


class EmbeddedTransport(sqlalchemy.Transport):
    polling_interval = _POLL_SECONDS

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        # Celery acknowledges a finished task, which frees its slot, only between two of these calls.
        super().drain_events(connection, min(timeout or _POLL_SECONDS, _POLL_SECONDS))


class Broker:
    def __init__(self, settings: Settings, device: Device, run: Callable[[str], None]) -> None:
        self.device = device
        self.file = None if settings.broker_url else settings.folder() / "broker.db"
        self.celery = Celery("signlab", broker=settings.broker_url, set_as_current=True)
        self.celery.conf.update(
            task_acks_late=True,
            task_ignore_result=True,
            task_publish_retry=False,  # the dispatcher sends again
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
        )

        @self.celery.task(name=_TASK)
        def run_job(job: str) -> None:
            run(job)

        if self.file:
            TRANSPORT_ALIASES["sqla"] = f"{__name__}:EmbeddedTransport"
            self.celery.conf.update(broker_url=f"sqla+sqlite:///{self.file}")
            with FileLock(self.file.with_suffix(".lock")), self.celery.connection_for_write() as connection:
                self._execute("PRAGMA journal_mode=WAL")
                connection.default_channel.queue_declare(self._queue)  # kombu makes its tables without a lock

    @property
    def _queue(self) -> str:
        return f"signlab.{self.device.queue}"

    def send(self, job: str) -> None:
        self.celery.send_task(_TASK, [job], queue=self._queue)

    def consume(self) -> None:
        """Run each job that arrives, on one thread a slot. It does not return."""
        self.celery.WorkController(
            pool_cls="threads",
            concurrency=self.device.slots,
            queues=[self._queue],
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        ).start()

    def tidy(self) -> None:
        """kombu keeps delivered messages for ever."""
        if self.file:
            self._execute("DELETE FROM kombu_message WHERE NOT visible")

    def _execute(self, statement: str) -> None:
        with closing(sqlite3.connect(str(self.file), timeout=30)) as connection, connection:
            connection.execute(statement)
