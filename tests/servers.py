"""Real Postgres and Redis for tests. Without them a test skips, except in CI."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from tests.service import until

POSTGRES = os.environ.get("TEST_POSTGRES_URL", "postgresql://postgres@127.0.0.1/postgres")


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@contextmanager
def postgres():
    """The URL of a new, empty database."""
    try:
        admin = psycopg.connect(POSTGRES, autocommit=True, connect_timeout=5)
    except psycopg.OperationalError:
        lacking(f"Postgres at {POSTGRES}, or TEST_POSTGRES_URL")
    with admin:
        name = f"signlab_test_{secrets.token_hex(6)}"
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Redis:
    """A server of the test's own, so that it may be stopped."""

    def __enter__(self):
        if not shutil.which("redis-server"):
            lacking("redis-server on PATH")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(self._listens)

    def restart(self):
        """It comes back empty."""
        self.__exit__()
        self.start()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
