"""Kill workers at random while four of them run a study, then compare its cells with an undisturbed run's.

    python benchmarks/soak.py [--kills 100]

The store is a new home, or that of SIGNLAB_DATABASE_URL and SIGNLAB_BROKER_URL, which must be empty. A kill is a
SIGKILL of a busy worker, or of the process that runs its job. The study grows until the kills are used up.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from lab import Lab

SPEC = {"training": {"epochs": 20}, "finetune": {"epochs": 4}}
WORKERS = 4


def report_at_end(lab: Lab, study: str) -> dict:
    while lab.api.get(f"studies/{study}").json()["state"] in ("queued", "running"):
        time.sleep(0.5)
    return lab.api.get(f"studies/{study}/report").json()


def kill_at_random(lab: Lab, study: str, kills: int, chance: random.Random) -> Counter:
    killed: Counter[str] = Counter()
    while killed.total() < kills:
        time.sleep(chance.uniform(0.3, 1.2))
        if lab.api.get(f"studies/{study}").json()["jobs"].get("queued", 0) < WORKERS:
            lab.api.post(f"studies/{study}/donors", json={"more": 1})
        busy = [w for w in lab.api.get("workers").json() if w["alive"] and any(job["progress"] for job in w["jobs"])]
        if busy:
            with suppress(psutil.NoSuchProcess, IndexError):  # killed already, and not yet missed
                worker = psutil.Process(int(chance.choice(busy)["name"].rpartition(":")[2]))
                if psutil.Process() in worker.parents() and worker.children():
                    what = chance.choice(["worker", "job's process"])
                    (worker if what == "worker" else worker.children()[0]).kill()
                    killed[what] += 1
    return killed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills, began = parser.parse_args().kills, time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        with Lab(Path(folder, "soaked"), slots=0, lease_seconds=5) as lab:
            workers = [lab.start("worker") for _ in range(WORKERS)]
            try:
                study = lab.submit(donor_seeds=2, **SPEC)
                killed = kill_at_random(lab, study, kills, random.Random(0))
                soaked = report_at_end(lab, study)
                for failure in soaked["failures"]:
                    print(f"Retrying {failure['title']}: {failure['error']}")
                lab.api.post(f"studies/{study}/retry")
                soaked = report_at_end(lab, study)
                seeds = lab.api.get(f"studies/{study}").json()["spec"]["donor_seeds"]
            finally:
                for worker in workers:
                    worker.terminate()
                    worker.wait()
        print(f"{dict(killed)} killed in {time.monotonic() - began:.0f} s; the study ended {soaked['state']}.")
        with Lab(Path(folder, "calm"), database_url=None, broker_url=None, storage_url=None) as lab:
            calm = report_at_end(lab, lab.submit(donor_seeds=seeds, **SPEC))
    same = all(soaked[part] == calm[part] for part in ("cells", "floors", "donors", "occlusion"))
    print(f"{len(soaked['cells'])} cells, {soaked['missing_cells']} missing; as undisturbed: {same}.")
    sys.exit(not same)
