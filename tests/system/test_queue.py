"""The queue's rules, on both databases, without workers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from signlab.app.discovery import modules_of
from signlab.app.operations import jobs, studies
from signlab.app.settings import Settings
from signlab.app.store import Store, leases, queue
from signlab.app.store.database import Database
from signlab.app.store.tables import Base, Job, Study, Worker
from signlab.models.errors import InputError
from signlab.models.jobs import JobResult
from signlab.worker.job import LeaseLost, RunningJob, Waiting
from tests.servers import postgres


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    with postgres() if request.param == "postgres" else nullcontext() as url:
        store = Store(Settings(home=tmp_path, database_url=url))
        yield store
        store.engine.dispose()


def job(name, *needs, gpu=False):
    return queue.NewJob("test.none", name, {}, name, needs, gpu)


def add(store, *new, study=None, priority=5):
    with store.write() as db:
        if study:
            db.add(Study(id=study, kind="transfer", name=study, spec={}, plan={}))
            db.flush()
        queue.enqueue(db, new, priority, [study] if study else [])


def claim(store, name, seconds=60):
    with store.write() as db:
        return leases.claim(db, name, "worker", seconds)


def states(store):
    return {record.id: record.state for record in jobs.list_jobs(store)}


def test_migrations_give_the_tables_of_the_models(store):
    modules_of("signlab.app.store")
    with store.read() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), Base.metadata) == []


def test_a_newer_store_is_refused(store):
    with store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="schema 9999, from a newer signlab"):
        Database(store.settings.database)


def test_of_many_claims_one_wins_and_only_when_ready(store):
    add(store, job("a"), job("b", "a"))
    assert claim(store, "b") is None
    with ThreadPoolExecutor(5) as pool:
        (lease,) = filter(None, pool.map(lambda _: claim(store, "a"), range(5)))
    with store.write() as db:
        assert lease.finish(db, {})
    assert claim(store, "b")


def test_a_worker_that_wakes_after_its_lease_can_write_nothing(store):
    add(store, job("a"))
    stale = claim(store, "a", seconds=-1)
    running = RunningJob(store, stale)
    with store.write() as db:
        (expired,) = leases.expired(db)
        expired.lose(db, "Gone.")
    assert claim(store, "a").attempt == 2
    with pytest.raises(LeaseLost):
        running.advance(0.5, 1, {"loss": 1.0})
    with store.write() as db:
        assert not stale.finish(db, {})
        stale.fail(db, "late")
    assert (states(store), jobs.metrics(store, "a")) == ({"a": "running"}, [])


def test_retries_are_bounded_unless_there_is_progress(store):
    add(store, job("a"))
    for progress in (0, 0, 0.5, 0.5, 0.5):
        lease = claim(store, "a")
        RunningJob(store, lease).advance(progress, 1, {"loss": float("nan")})
        with store.write() as db:
            lease.lose(db, "It crashed.")
    assert jobs.get_job(store, "a").error == "It crashed. It was tried 3 times without progress."
    assert jobs.metrics(store, "a")[0].values == [None]


def test_a_failure_stops_what_waits_for_it_and_a_retry_revives_it(store):
    add(store, job("a"), job("b", "a"), job("c", "b"), job("d"), study="s")
    lease = claim(store, "a")
    with store.write() as db:
        lease.fail(db, "No luck.")
    assert states(store) == {"a": "failed", "b": "failed", "c": "failed", "d": "queued"}
    assert jobs.get_job(store, "c").error.endswith("has failed: No luck.")
    assert studies.get_study(store, "s").error == "a: No luck."
    jobs.retry(store, "b")
    assert set(states(store).values()) == {"queued"}


@pytest.mark.parametrize("end", [studies.cancel, studies.delete])
def test_ending_a_study_spares_what_another_needs(store, end):
    add(store, job("shared"), job("own", "shared"), study="first")
    add(store, job("shared"), job("other", "shared"), study="second")
    end(store, "first")
    assert states(store) == {"shared": "queued", "own": "cancelled", "other": "queued"}
    assert studies.get_study(store, "second").state == "queued"


def test_ending_a_study_spares_what_any_other_job_waits_for(store):
    add(store, job("donor"), job("embed", "donor"), job("match", "embed"), job("own", "donor"), study="first")
    add(store, job("match", "embed"), study="second")
    studies.cancel(store, "first")
    assert states(store) == {"donor": "queued", "embed": "queued", "match": "queued", "own": "cancelled"}


def test_a_few_jobs_are_sent_at_a_time_by_priority_and_device(store):
    add(store, job("large1", gpu=True), job("large2", gpu=True), job("light"), priority=9)
    add(store, job("small", gpu=True), priority=2)
    with store.write() as db:
        db.add(Worker(name="c", queue="cpu", device="CPU", slots=2, memory=1))
        assert leases.to_send(db, "cpu", 20) == ["small", "large1"]
        db.add(Worker(name="g", queue="gpu", device="GPU", slots=1, memory=1))
        assert (leases.to_send(db, "cpu", 20), leases.to_send(db, "gpu", 20)) == (["light"], ["small"])
        leases.mark_sent(db, ["small"], "gpu")
        assert leases.to_send(db, "gpu", 20) == []


def test_a_job_waits_for_its_own_jobs_and_takes_them_along_when_cancelled(store):
    add(store, job("parent"))
    lease = claim(store, "parent")
    with pytest.raises(Waiting):
        RunningJob(store, lease).wait_for([job("x"), job("y")], JobResult)
    with store.write() as db:
        lease.give_back(db)
        leases.claim(db, "x", "worker", 60).finish(db, {})
    assert (claim(store, "parent"), jobs.get_job(store, "parent").progress) == (None, 0.5)
    jobs.cancel(store, "parent")
    assert states(store) == {"parent": "cancelled", "x": "done", "y": "cancelled"}
    jobs.retry(store, "parent")
    with store.read() as db:
        assert set(db.scalars(select(Job.id).where(Job.state == "queued"))) == {"parent", "y"}
