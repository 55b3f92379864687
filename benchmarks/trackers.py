"""Log 100,000 points, list 1,000 runs and draw 50 curves of 100,000 points, beside trackio and MLflow.

    python -m venv PEERS && PEERS/bin/pip install trackio mlflow
    python benchmarks/trackers.py PEERS/bin/python

Each keeps the same made-up runs in SQLite. A script logs straight to it, and a server of its own answers from it on
loopback. One client asks the servers in turn, and parses the JSON. Times are medians, in milliseconds.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from lab import Lab
from tracker_scripts import SPIKE, curve, short_runs

from signlab.app.operations import run_logging
from signlab.app.runs.records import Batch, Delivery

SCRIPTS = str(Path(__file__).with_name("tracker_scripts.py"))
DRAWN = 1000  # the most points of a thinned curve
SECONDS_A_SIDE = 10  # after which a side gets no further round


@dataclass(frozen=True)
class Peer:
    python: str
    name: str
    folder: str

    def words(self, task: str, *arguments: object) -> list[str]:
        return [self.python, SCRIPTS, f"{task}_{self.name}", self.folder, *map(str, arguments)]

    def call(self, task: str, *arguments: object) -> Any:
        done = subprocess.run(self.words(task, *arguments), capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return json.loads(done.stdout.splitlines()[-1])

    @contextmanager
    def serving(self) -> Iterator[httpx.Client]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with (log := Path(self.folder, "server.log")).open("w") as file:
            process = subprocess.Popen(self.words("serve", port), stdout=file, stderr=file, start_new_session=True)
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=900) as api:
                while process.poll() is None:
                    with suppress(httpx.TransportError):
                        api.get("/version")
                        break
                    time.sleep(1)
                else:
                    sys.exit(log.read_text())
                yield api
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def fill(lab: Lab, runs: int, curves: int, points: int) -> None:
    def add(project: str, name: str, config: dict, series: dict[str, list[float]]) -> None:
        rows = {key: [(step, now, value) for step, value in enumerate(own)] for key, own in series.items()}
        batch = Batch(time=now, points=rows, config=config, state="finished")
        run_logging.receive(
            lab.store, name, Delivery(project=project, name=name, writer="w", started=now, batches=[batch])
        )

    now = time.time()
    for name, config, series in short_runs(runs):
        add("short", name, config, series)
    for number in range(curves):
        add("long", f"long{number}", {}, {"loss": curve(points)})


def compare(title: str, rounds: int, **sides: Callable[[], float]) -> None:
    """Each side gives the seconds of one round."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            if sum(seconds[name]) < SECONDS_A_SIDE:
                seconds[name].append(side())
    ours, *theirs = medians = [1000 * statistics.median(times) for times in seconds.values()]
    shown = ", ".join(f"{name} {ms:,.1f} (n={len(seconds[name])})" for name, ms in zip(sides, medians, strict=True))
    print(f"{title}: {shown}; {min(theirs) / ours:.1f}× the faster", flush=True)


def timed(ask: Callable[[], list], expected: int) -> Callable[[], float]:
    def once() -> float:
        start = time.perf_counter()
        answer = ask()
        seconds = time.perf_counter() - start
        assert len(answer) == expected, len(answer)
        return seconds

    return once


def listing(lab: Lab, trackio: httpx.Client, mlflow: httpx.Client, runs: int) -> None:
    def ours(fields: str) -> Callable[[], list]:
        return lambda: lab.api.get("runs", params={"project": "short", "fields": fields, "limit": runs}).json()

    def trackios(route: str) -> Any:
        return trackio.post(f"/api/{route}", json={"project": "short"}).json()["data"]

    def with_configs() -> list:
        configs = trackios("get_run_configs")
        return [run | {"config": configs[run["id"]]} for run in trackios("get_runs_for_project")]

    def mlflows() -> list:  # it cannot be asked for fewer fields
        return mlflow.post("/api/2.0/mlflow/runs/search", json={"experiment_ids": ["0"], "max_results": runs}).json()[
            "runs"
        ]

    for title, fields, theirs in (
        ("id, name and time", "id,name,created", lambda: trackios("get_runs_for_project")),
        ("and their configs", "id,name,created,config", with_configs),
    ):
        asks = {"signlab": ours(fields), "trackio": theirs, "MLflow": mlflows}
        compare(f"List {runs:,} runs: {title}", 31, **{name: timed(ask, runs) for name, ask in asks.items()})


def drawing(lab: Lab, trackio: httpx.Client, mlflow: httpx.Client, mlflow_ids: list[str], points: int) -> None:
    """By the route that each one's own page uses. signlab and trackio remember a thinned curve."""
    names, spikes = [f"long{number}" for number in range(len(mlflow_ids))], {}

    def ours() -> list[list[float]]:
        view = {"project": "long", "metric": "loss", "lines": len(names), "points": DRAWN}
        return [own["y"] for own in lab.api.get("run-views/curves", params=view).json()["panels"][0]["curves"]]

    def trackios() -> list[list[float]]:
        runs = [{"run": name, "run_id": name} for name in names]
        request = {"project": "long", "runs": runs, "max_points": DRAWN, "scalar_only": True}
        return [
            [row["loss"] for row in run["logs"]]
            for run in trackio.post("/api/get_logs_batch", json=request).json()["data"]
        ]

    def mlflows() -> list[list[float]]:
        request = {"run_ids": mlflow_ids, "metric_key": "loss", "max_results": DRAWN}
        found: dict[str, list[float]] = {}
        for row in mlflow.get("/ajax-api/2.0/mlflow/metrics/get-history-bulk-interval", params=request).json()[
            "metrics"
        ]:
            found.setdefault(row["run_id"], []).append(row["value"])
        return list(found.values())

    def side(name: str, ask: Callable[[], list[list[float]]]) -> Callable[[], float]:
        def counting() -> list[list[float]]:
            drawn = ask()
            spikes[name] = sum(SPIKE in own for own in drawn)
            return drawn

        return timed(counting, len(names))

    sides = {name: side(name, ask) for name, ask in (("signlab", ours), ("trackio", trackios), ("MLflow", mlflows))}
    compare(f"Draw {len(names)} curves of {points:,} points: the first time", 1, **sides)
    compare("And again", 9, **sides)
    print("Curves that kept their spike:", ", ".join(f"{name} {count}" for name, count in spikes.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="of an environment with trackio and mlflow")
    for name, default in (("points", 100_000), ("runs", 1000), ("curves", 50)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours = Peer(sys.executable, "signlab", f"{folder}/signlab")
        peers = {name: Peer(given.python, name.lower(), tempfile.mkdtemp(dir=folder)) for name in ("trackio", "MLflow")}
        logging = {
            name: lambda side=side: side.call("log", given.points) for name, side in {"signlab": ours, **peers}.items()
        }
        compare(f"Log {given.points:,} points", 3, **logging)
        _, mlflow_ids = (peer.call("fill", given.runs, given.curves) for peer in peers.values())
        with (
            Lab(Path(ours.folder), slots=0) as lab,
            peers["trackio"].serving() as trackio,
            peers["MLflow"].serving() as mlflow,
        ):
            fill(lab, given.runs, given.curves, given.points)
            listing(lab, trackio, mlflow, given.runs)
            drawing(lab, trackio, mlflow, mlflow_ids, given.points)


if __name__ == "__main__":
    main()
