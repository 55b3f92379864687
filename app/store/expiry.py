"""Removing on time what shows people and was promised to go. Every signlab process that stays up does it."""

import logging
import time

from signlab.app.store import Store, link_jobs, uploads, videos

SWEEP_SECONDS = 60


def sweep(store: Store) -> None:
    link_jobs.remove_expired(store)
    uploads.remove_expired(store)
    videos.remove_unowned(store)
    store.files.remove_scratch(before=time.time() - uploads.KEEP_SECONDS)


class Sweeper:
    def __init__(self, store: Store) -> None:
        self.store, self.next = store, 0.0

    def sweep_if_due(self) -> None:
        """Call it now and then."""
        if time.monotonic() < self.next:
            return
        self.next = time.monotonic() + SWEEP_SECONDS
        try:
            sweep(self.store)
        except Exception as error:  # the database or the storage is away, and will be back
            logging.warning("cannot remove expired uploads, will try again: %s", str(error).partition("\n")[0])
