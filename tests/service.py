"""The real product for tests: `signlab up` and commands as processes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx

from signlab.app.settings import Settings
from signlab.app.store import Store, corpora

SIGNLAB = str(Path(sys.executable).with_name("signlab"))
TOKEN = "test-token"


def environment(home, **settings):
    given = {"home": home, "token": TOKEN, "slots": 2, **settings}
    return {**os.environ, **{f"SIGNLAB_{name.upper()}": str(value) for name, value in given.items()}}


def command(home, *arguments, **settings):
    """Run `signlab ARGUMENTS` to its end."""
    words = [SIGNLAB, *map(str, arguments)]
    return subprocess.run(words, env=environment(home, **settings), capture_output=True, text=True, timeout=500)


def command_json(home, *arguments, **settings):
    done = command(home, *arguments, "--json", **settings)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def until(condition, seconds=180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


def add_corpus(store, name, corpus):
    version = corpora.write_version(store, corpus)
    with store.write() as db:
        corpora.name_version(db, name, version, {"skipped": []})


class Service:
    """`signlab up` on a free port. Keywords are settings, such as `database_url`."""

    def __init__(self, home, *arguments, **settings):
        self.home, self.arguments, self.settings = home, arguments, settings

    def __enter__(self):
        words = [SIGNLAB, "up", "--port", "0", *self.arguments]
        env = environment(self.home, **self.settings)
        self.process = subprocess.Popen(words, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True)
        self.link = next(line.strip() for line in self.process.stdout if "://" in line)
        self.url = "/".join(self.link.split("/")[:3])
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1/", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120
        )
        self.store = Store(Settings(home=self.home, **self.settings))
        return self

    def __exit__(self, *_):
        self.api.close()
        self.store.engine.dispose()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)  # as Ctrl-C does
        self.process.wait(60)
        self.process.stdout.close()

    def get(self, path, **params):
        return _json(self.api.get(path, params=params))

    def post(self, path, **options):
        return _json(self.api.post(path, **options))

    def wait(self, path, seconds=400):
        """The record at `jobs/ID` or `studies/ID`, once it has ended."""
        return until(lambda: (record := self.get(path))["state"] not in ("queued", "running") and record, seconds)


def _json(response):
    assert response.is_success, response.text
    return response.json()
