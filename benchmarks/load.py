"""Read a large store while workers write to it.

    python benchmarks/load.py [--seconds 30]

The store is a new home, or that of SIGNLAB_DATABASE_URL and SIGNLAB_BROKER_URL, which must be empty. Its 1,000 studies,
10,000 jobs and million cells are made up; the study that the workers run meanwhile is real, on synthetic data.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import httpx
import numpy as np
from lab import Lab
from sqlalchemy import insert

from signlab.app.store import Store
from signlab.app.store.tables import Cell, Job, Study, StudyJob
from signlab.models.transfer.jobs.donor import SavedDonor
from signlab.models.transfer.planning.imported import COLUMNS, read_cells

STUDIES, JOBS_A_STUDY, CLIENTS, PAUSE_SECONDS = 1000, 10, 20, 0.5


def fill(store: Store) -> None:
    """Each study has 10 donors × 100 episodes."""
    grid = product(("standard", "mirrored"), range(5), "abcde", (1, 5), range(10))
    rows = [",".join(map(str, (*cell, "prototype", random.uniform(40, 60)))) for cell in grid]
    plan, cells = read_cells("\n".join([",".join(COLUMNS), *rows]).encode())
    for number in range(STUDIES):
        study, own = f"study{number}", plan.model_dump(mode="json")
        for series in own["series"]:
            series["id"] += study
        jobs = [f"{study}job{i}" for i in range(JOBS_A_STUDY)]
        done = {"kind": "donor.train", "params": {}, "gpu": False, "priority": 1, "state": "done", "progress": 1}
        done["result"] = SavedDonor(weights="none.safetensors", channels=2, words=10).stored()
        with store.write() as db:
            db.execute(insert(Study), [{"id": study, "kind": "imported", "name": study, "spec": {}, "plan": own}])
            db.execute(insert(Job), [{"id": job, "title": job, "position": number, **done} for job in jobs])
            db.execute(insert(StudyJob), [{"study": study, "job": job} for job in jobs])
            db.connection().execute(
                insert(Cell), [{"series": s + study, "episode": e, "accuracy": a} for (s, e), a in cells.items()]
            )


def requests() -> dict[str, tuple[str, str, dict | None]]:
    def page(path: str, last: int) -> tuple[str, str, dict]:
        inputs = [
            ("address", "pathname", path),
            ("address", "search", f"?page={random.randint(1, last)}"),
            ("reload", "data", None),
        ]
        body = {
            "output": "..page.children...menu.children..",
            "outputs": [{"id": name, "property": "children"} for name in ("page", "menu")],
            "inputs": [{"id": i, "property": p, "value": v} for i, p, v in inputs],
        }
        return "POST", "/_dash-update-component", body

    return {
        "GET studies": ("GET", f"/api/v1/studies?offset={random.randrange(900)}", None),
        "GET jobs": ("GET", f"/api/v1/jobs?offset={random.randrange(9900)}", None),
        "Studies page": page("/studies", 20),
        "Jobs page": page("/jobs", 200),
        "GET studies/{id}": ("GET", f"/api/v1/studies/study{random.randrange(STUDIES)}", None),
    }


def read(lab: Lab, until: float) -> list[tuple[str, float, bool]]:
    timings = []
    with httpx.Client(base_url=lab.url, headers=lab.api.headers, timeout=60) as client:
        while time.monotonic() < until:
            time.sleep(random.uniform(0, 2 * PAUSE_SECONDS))
            name, (method, path, body) = random.choice(list(requests().items()))
            start = time.perf_counter()
            ok = client.request(method, path, json=body).is_success
            timings.append((name, 1000 * (time.perf_counter() - start), ok))
    return timings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as home, Lab(Path(home), slots=2) as lab:
        fill(lab.store)
        study = lab.submit(donor_seeds=50, training={"epochs": 20})
        while not lab.api.get(f"studies/{study}").json()["progress"]:
            time.sleep(0.5)
        with ThreadPoolExecutor(CLIENTS) as pool:
            results = [
                t for part in pool.map(read, [lab] * CLIENTS, [time.monotonic() + seconds] * CLIENTS) for t in part
            ]
        print(f"The workers finished {lab.api.get(f'studies/{study}').json()['jobs'].get('done', 0)} jobs meanwhile.")
        lab.api.post(f"studies/{study}/cancel")
        report = lab.api.get("studies/study7/report")
        print(f"A report of {len(report.json()['cells'])} cells took {1000 * report.elapsed.total_seconds():.0f} ms.")
    by_name = defaultdict(list)
    for name, milliseconds, _ in results:
        by_name[name].append(milliseconds)
    print(f"{len(results)} requests, {sum(not ok for *_, ok in results)} failed. Median, 95%, worst, in ms:")
    for name, values in sorted(by_name.items()):
        print(f"  {name:18}" + "".join(f"{value:7.0f}" for value in np.percentile(values, [50, 95, 100])))
