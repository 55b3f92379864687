"""List 1,000 runs and read a curve of 100,000 points, beside trackio and MLflow.

    python -m venv PEERS && PEERS/bin/pip install trackio mlflow
    python benchmarks/trackers.py PEERS/bin/python

Each keeps the same made-up runs in SQLite, and answers from its own server on loopback. One client asks them in turn,
and parses the JSON. A run has three curves of 35 points. Times are medians, in milliseconds.
"""

import argparse
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

RUNS, EPOCHS, POINTS, ROUNDS = 1000, 35, 100_000, 9


def runs() -> Iterator[tuple[str, dict[str, list[float]]]]:
    values = random.Random(0)
    yield "long", {"loss": [values.random() for _ in range(POINTS)]}
    for number in range(RUNS - 1):
        yield f"run{number}", {name: [values.random() for _ in range(EPOCHS)] for name in ("loss", "accuracy", "held")}


def serve_trackio(folder: str, port: int) -> None:
    os.environ["TRACKIO_DIR"] = folder
    import trackio
    from trackio.sqlite_storage import SQLiteStorage

    for name, curves in runs():
        rows = [dict(zip(curves, row, strict=True)) for row in zip(*curves.values(), strict=True)]
        SQLiteStorage.bulk_log("lab", name, rows, list(range(len(rows))), run_id=name)
    trackio.show("lab", open_browser=False, share=False, host="127.0.0.1", server_port=port)


def serve_mlflow(folder: str, port: int) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow
    from mlflow.entities import Metric

    os.chdir(folder)
    client = mlflow.MlflowClient(database := f"sqlite:///{folder}/mlflow.db")
    for name, curves in runs():
        points = [Metric(key, value, 0, step) for key, curve in curves.items() for step, value in enumerate(curve)]
        client.log_batch(client.create_run("0", run_name=name).info.run_id, points)
    options = ["--backend-store-uri", database, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])


@contextmanager
def peer(python: str, name: str) -> Iterator:
    import httpx

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as api:
        words, quiet = [python, __file__, "--serve", name, folder, str(port)], subprocess.DEVNULL
        process = subprocess.Popen(words, stdout=quiet, stderr=quiet, start_new_session=True)
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    api.get("/version")
                    break
                time.sleep(1)
            yield api
        finally:
            os.killpg(process.pid, 9)


def fill(store) -> None:
    from sqlalchemy import insert

    from signlab.app.store.tables import Job, Metric

    done = {"kind": "donor.train", "params": {}, "gpu": False, "priority": 1, "state": "done", "progress": 1}
    with store.write() as db:
        for number, (name, curves) in enumerate(runs()):
            db.execute(insert(Job), [{"id": name, "title": name, "position": number, **done}])
            points = [(key, step, value) for key, curve in curves.items() for step, value in enumerate(curve)]
            db.execute(insert(Metric), [{"job": name, "name": k, "step": s, "value": v} for k, s, v in points])


def compare(title: str, expected: int, **asks: Callable[[], list]) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in asks}
    for _ in range(ROUNDS):
        for name, ask in asks.items():
            start = time.perf_counter()
            assert len(ask()) == expected, name
            seconds[name].append(time.perf_counter() - start)
    ours, *theirs = medians = [1000 * sorted(times)[ROUNDS // 2] for times in seconds.values()]
    shown = ", ".join(f"{name} {median:.1f}" for name, median in zip(asks, medians, strict=True))
    print(f"{title}: {shown}; {min(theirs) / ours:.1f}× the faster")


def main() -> None:
    from lab import Lab

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with trackio and mlflow")
    python = parser.parse_args().python
    with (
        tempfile.TemporaryDirectory() as home,
        Lab(Path(home), slots=0) as lab,
        peer(python, "trackio") as trackio,
        peer(python, "mlflow") as mlflow,
    ):
        fill(lab.store)

        def mlflow_runs() -> list:
            search = {"experiment_ids": ["0"], "max_results": RUNS}
            return mlflow.post("/api/2.0/mlflow/runs/search", json=search).json()["runs"]

        compare(
            f"List {RUNS:,} runs",
            RUNS,
            signlab=lambda: lab.api.get("jobs", params={"limit": RUNS}).json(),
            trackio=lambda: trackio.post("/api/get_runs_for_project", json={"project": "lab"}).json()["data"],
            MLflow=mlflow_runs,
        )
        long = next(run["info"]["run_id"] for run in mlflow_runs() if run["info"]["run_name"] == "long")
        curve = {"project": "lab", "run": "long", "run_id": "long", "metric_name": "loss"}
        history = f"/api/2.0/mlflow/metrics/get-history?run_id={long}&metric_key=loss&max_results={POINTS}"
        compare(
            f"Read {POINTS:,} points",
            POINTS,
            signlab=lambda: lab.api.get("jobs/long/metrics").json()[0]["values"],
            trackio=lambda: trackio.post("/api/get_metric_values", json=curve).json()["data"],
            MLflow=lambda: mlflow.get(history).json()["metrics"],
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:  # in the peers' environment, which has no signlab
        {"trackio": serve_trackio, "mlflow": serve_mlflow}[sys.argv[2]](sys.argv[3], int(sys.argv[4]))
    else:
        main()
