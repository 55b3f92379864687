"""A running `signlab up`, with two small synthetic corpora, for the benchmarks of the service."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

import httpx

from signlab.app.settings import Settings
from signlab.app.store import Store, corpora
from signlab.models.corpus import Corpus
from signlab.models.corpus.synthetic import generate

SIGNLAB = str(Path(sys.executable).with_name("signlab"))
SPEC = {
    "donor": "donor",
    "targets": ["target"],
    "preset": "smoke",
    "shots": [1, 2],
    "eval_seeds": 2,
    "mechanism": False,
}


class Lab:
    def __init__(self, home: Path, **settings: Any) -> None:
        self.store = Store(Settings(home=home, **settings))

    def __enter__(self) -> Self:
        for name, seed in (("donor", 1), ("target", 2)):
            self.add_corpus(name, generate(6, 6, seed=seed))
        began = time.perf_counter()
        self.process = self.start("up", "--port", "0")
        self.url = "/".join(next(line for line in self.process.stdout if "http://" in line).strip().split("/")[:3])
        headers = {"Authorization": f"Bearer {self.store.settings.access_token}"}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60)
        self.api.get("health").raise_for_status()
        self.seconds_to_answer = time.perf_counter() - began
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def add_corpus(self, name: str, corpus: Corpus) -> None:
        version = corpora.write_version(self.store, corpus)
        with self.store.write() as db:
            corpora.name_version(db, name, version, {"skipped": []})

    def start(self, *arguments: str) -> subprocess.Popen:
        environment = self.store.settings.environment()
        return subprocess.Popen([SIGNLAB, *arguments], env=environment, stdout=subprocess.PIPE, text=True)

    def submit(self, **spec: Any) -> str:
        return self.api.post("studies", json=SPEC | spec).raise_for_status().json()["id"]
