"""Real Postgres, Redis and S3 for tests. Without them a test skips, except in CI."""

import os
import secrets
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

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
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(lambda: listens(self.port))

    def restart(self):
        """It comes back empty."""
        self.__exit__()
        self.start()


class Link:
    """A way to a server on this machine that can be cut, as if the server were away."""

    def __init__(self, url):
        self.server, self.listener = make_url(url), socket.create_server(("127.0.0.1", 0))
        self.url = self.server.set(port=self.listener.getsockname()[1]).render_as_string(hide_password=False)
        self.is_cut, self.ends = False, []
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def cut(self):
        self.is_cut = True
        while self.ends:
            with suppress(OSError):
                self.ends.pop().shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.is_cut = False

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                if self.is_cut:
                    near.close()
                    continue
                far = socket.create_connection((self.server.host, self.server.port or 5432))
                self.ends += [near, far]
                for pair in ((near, far), (far, near)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    @staticmethod
    def _carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def seaweed(folder):
    """An S3 server, as the environment variables that reach it."""
    if not shutil.which("weed"):
        lacking("SeaweedFS's weed on PATH")
    ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
    options = [
        f"-{name}.port{kind}={free_port() if kind else port}" for name, port in ports.items() for kind in ("", ".grpc")
    ]
    command = [
        "weed",
        "server",
        "-s3",
        f"-dir={folder}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=0",
        *options,
    ]
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret"}
    server = subprocess.Popen(
        command, env=os.environ | keys, cwd=folder, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    try:
        until(lambda: listens(ports["s3"]))
        yield keys | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3']}", "AWS_EC2_METADATA_DISABLED": "true"}
    finally:
        server.kill()
        server.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
