"""Real processes are killed mid-study, which must still end with the cells of an undisturbed run."""

from contextlib import ExitStack

import psutil
import pytest

from tests.servers import Redis, postgres
from tests.service import Service, until
from tests.system.small import BARE, add_corpora, finished

SLOW = BARE | {"arms": ["standard"], "donor_seeds": 1, "training": {"epochs": 60}}


@pytest.mark.parametrize("backend", ["embedded", "postgres and redis"])
def test_a_study_survives_the_death_of_its_worker_and_broker(service, tmp_path, backend):
    with ExitStack() as stack:
        settings, redis = {"lease_seconds": 4, "slots": 1}, None
        if backend != "embedded":
            redis = stack.enter_context(Redis())
            settings |= {"database_url": stack.enter_context(postgres()), "broker_url": redis.url}
        lab = stack.enter_context(Service(tmp_path, **settings))
        add_corpora(lab.store)
        study = lab.post("studies", json=SLOW)["id"]
        (job,) = (f"jobs/{job['id']}" for job in lab.get("jobs", kind="donor.train"))
        until(lambda: lab.get(job)["progress"])
        (worker,) = psutil.Process(lab.process.pid).children()
        (child,) = worker.children()
        worker.kill()
        if redis:
            redis.restart()
        until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
        assert lab.wait(f"studies/{study}")["state"] == "done"
        assert any("Resumed after epoch" in line["text"] for line in lab.get(f"{job}/logs"))
        undisturbed = finished(service, SLOW)
        assert lab.get(f"studies/{study}/report")["cells"] == undisturbed["cells"]
        assert lab.get(f"{job}/metrics") == service.get(f"{job}/metrics")
