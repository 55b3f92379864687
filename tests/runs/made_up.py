"""Runs for tests of what reads them."""

import time

from signlab.app.operations import run_logging
from signlab.app.runs.records import Batch, Delivery


def add_run(store, id, project="p", config=None, state="finished", curves=None, files=(), **more):
    """`curves` are lists of values, or of steps and values. `files` are kinds, names and bytes."""
    now = time.time()
    points = {
        name: [
            (*point[:1], now + i, point[1]) if isinstance(point, tuple) else (i, now + i, point)
            for i, point in enumerate(own)
        ]
        for name, own in (curves or {}).items()
    }
    logged = [
        {"kind": kind, "name": name, "file": store.files.put_bytes(data, ""), "details": {"format": "png"}}
        for kind, name, data in files
    ]
    batch = Batch(time=now, points=points, config=config or {}, state=state, files=logged, **more)
    run_logging.receive(store, id, Delivery(project=project, name=id, writer=str(now), started=now, batches=[batch]))
    return id
