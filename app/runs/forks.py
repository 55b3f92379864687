"""Starting programs from a thread of a script that may fork."""

import os
import threading
from contextlib import AbstractContextManager


def delaying_forks() -> AbstractContextManager:
    """A lock that a fork waits for. A fork would inherit the open pipes to a program, and hang whoever reads them."""
    lock = threading.RLock()
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
