"""What trackers.py runs in each tracker's own environment: FUNCTION FOLDER NUMBER…. The last line is its result.

Logging is timed from the first point until all are in the database, which is then counted. Importing and starting a
run are left out. The peers' long curves are copies of a logged one, made in SQL, since logging them would take minutes.
"""

import json
import os
import random
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing

SPIKE = 9.0
os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def curve(points: int) -> list[float]:
    noise = random.Random(0)
    values = [noise.random() for _ in range(points)]
    values[int(points * 0.54321)] = SPIKE
    return values


def short_runs(count: int) -> Iterator[tuple[str, dict, dict[str, list[float]]]]:
    """Each has ten config keys, and three curves of 35 points."""
    noise = random.Random(0)
    for number in range(count):
        config = {"seed": number, "model": "gru", **{f"setting{i}": noise.random() for i in range(8)}}
        yield f"run{number}", config, {key: [noise.random() for _ in range(35)] for key in ("loss", "accuracy", "held")}


def log_signlab(folder: str, points: int) -> float:
    os.environ["SIGNLAB_HOME"] = folder
    import signlab

    run, values = signlab.init(project="logged"), curve(points)
    start = time.perf_counter()
    for step, value in enumerate(values):
        signlab.log({"loss": value}, step=step)
    signlab.finish()
    seconds = time.perf_counter() - start
    assert _count(f"{folder}/signlab.db", "SELECT sum(size) FROM run_chunks WHERE run = ?", run.id) == points
    return seconds


def log_trackio(folder: str, points: int) -> float:
    os.environ["TRACKIO_DIR"] = folder
    import trackio

    run, values = (
        trackio.init(project="long", embed=False, auto_log_gpu=False, auto_log_cpu=False, capture_console=False),
        curve(points),
    )
    start = time.perf_counter()
    for step, value in enumerate(values):
        trackio.log({"loss": value}, step=step)
    trackio.finish()
    seconds = time.perf_counter() - start
    assert _count(f"{folder}/long.db", "SELECT count(*) FROM metrics WHERE run_id = ?", run.id) == points
    return seconds


def log_mlflow(folder: str, points: int) -> float:
    """In batches of 1,000, the most that `log_batch` is documented to take. A call a point is far slower."""
    from mlflow.entities import Metric

    client, values = _mlflow(folder), curve(points)
    run = client.create_run(client.create_experiment(str(time.time()))).info.run_id
    start = time.perf_counter()
    for first in range(0, points, 1000):
        now = int(1000 * time.time())
        client.log_batch(run, [Metric("loss", v, now, i) for i, v in enumerate(values[first : first + 1000], first)])
    client.set_terminated(run)
    seconds = time.perf_counter() - start
    assert _count(f"{folder}/mlflow.db", "SELECT count(*) FROM metrics WHERE run_uuid = ?", run) == points
    return seconds


def fill_trackio(folder: str, runs: int, curves: int) -> None:
    os.environ["TRACKIO_DIR"] = folder
    from trackio.sqlite_storage import SQLiteStorage

    for name, config, series in short_runs(runs):
        rows = [dict(zip(series, row, strict=True)) for row in zip(*series.values(), strict=True)]
        SQLiteStorage.bulk_log("short", name, rows, config=config, run_id=name)
    copy = "INSERT INTO metrics (run_id, run_name, timestamp, step, metrics) SELECT ?1, ?1, timestamp, step, metrics"
    _copy(f"{folder}/long.db", "run_id", copy, [f"long{number}" for number in range(curves)])


def fill_mlflow(folder: str, runs: int, curves: int) -> list[str]:
    from mlflow.entities import Metric, Param

    client = _mlflow(folder)
    long = client.create_experiment("long")
    ids = sorted(client.create_run(long).info.run_id for _ in range(curves))
    copy = (
        "INSERT INTO metrics (run_uuid, key, value, timestamp, step, is_nan) SELECT ?, key, value, timestamp, step, 0"
    )
    _copy(f"{folder}/mlflow.db", "run_uuid", copy, ids)
    for name, config, series in short_runs(runs):  # a list shows only last values, so the others are spared
        last = [Metric(key, values[-1], 0, len(values) - 1) for key, values in series.items()]
        client.log_batch(
            client.create_run("0", run_name=name).info.run_id, last, [Param(k, str(v)) for k, v in config.items()]
        )
    return ids


def serve_trackio(folder: str, port: int) -> None:
    os.environ["TRACKIO_DIR"] = folder
    import trackio

    trackio.show("short", open_browser=False, share=False, host="127.0.0.1", server_port=port)


def serve_mlflow(folder: str, port: int) -> None:
    os.chdir(folder)
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # its idle job runners would take the others' cores
    options = [
        "--backend-store-uri",
        "sqlite:///mlflow.db",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])


def _mlflow(folder: str):
    import mlflow

    os.chdir(folder)
    return mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")


def _count(database: str, query: str, run: str) -> int:
    with closing(sqlite3.connect(database)) as db:
        return db.execute(query, [run]).fetchone()[0]


def _copy(database: str, run_column: str, insert: str, ids: list[str]) -> None:
    """The first logged run's points, once for each id."""
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("PRAGMA cache_size = -500000")
        first = f"SELECT {run_column} FROM metrics ORDER BY rowid LIMIT 1"
        db.execute(f"CREATE TEMP TABLE logged AS SELECT * FROM metrics WHERE {run_column} = ({first}) ORDER BY step")
        db.executemany(f"{insert} FROM logged", [[id] for id in ids])


if __name__ == "__main__":
    function, folder, *numbers = sys.argv[1:]
    print("\n" + json.dumps(globals()[function](folder, *map(int, numbers))))
