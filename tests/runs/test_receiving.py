"""The server's side of logging: repeats, gaps, silence, and limits."""

import time

from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from signlab.app.api import access, rates
from signlab.app.operations import backup, run_logging, tokens
from signlab.app.runs import limits, spool
from signlab.app.runs.delivery import deliver
from signlab.app.runs.receivers import receiver_at
from signlab.app.runs.recorder import JournalRecorder
from signlab.app.runs.records import Delivery
from signlab.app.settings import Settings
from signlab.app.store import Store
from signlab.app.store.runs import SILENT_SECONDS, StoredRun
from tests.runs.logged import curves, files, state, stored
from tests.servers import postgres


def delivery(batches=(), **fields):
    return {"project": "p", "name": "n", "writer": "w", "started": 1, "batches": list(batches)} | fields


def receive(store, id, batches=(), **fields):
    return run_logging.receive(store, id, Delivery(**delivery(batches, **fields)))


def test_batches_are_kept_once_and_in_order_however_they_are_repeated(either_store):
    batches = [{"time": 1, "points": {"a": [(number, 1, number)]}} for number in range(6)]

    @given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=4))
    def check(attempts):
        id = f"run{time.time_ns()}"
        for first, stop in [*attempts, (0, 6)]:
            receipt = receive(either_store, id, batches[first:stop], first=first)
        assert receipt.received == 6 and curves(either_store, id) == {"a": [(n, n) for n in range(6)]}

    check()


def test_a_silent_run_shows_as_crashed_until_it_is_heard_from(either_store):
    receive(either_store, "silent", [{"time": 1}])
    with either_store.write() as db:
        db.execute(update(StoredRun).values(heartbeat=StoredRun.heartbeat - SILENT_SECONDS - 1))
    assert state(either_store, "silent") == "crashed"
    receive(either_store, "silent", first=1)
    assert state(either_store, "silent") == "running"


def test_a_late_journal_does_not_undo_the_resumed_run(either_store):
    def batch(moment, **fields):
        return {"time": moment, "points": {"a": [(moment, moment, moment)]}, "config": {"rate": moment}, **fields}

    receive(either_store, "late", [batch(20, name="new", state="finished")], writer="second", started=10)
    receive(either_store, "late", [batch(2, name="old", group="g")], last=True)
    row = stored(either_store, "late")
    assert (row.name, row.group, row.state, row.config, row.summary) == (
        "new",
        "g",
        "finished",
        {"rate": 20},
        {"a": 20},
    )
    assert curves(either_store, "late") == {"a": [(2, 2), (20, 20)]}


def test_a_backup_brings_runs_to_postgres_where_they_go_on(store, tmp_path):
    def batch(step):
        logged = {"kind": "histogram", "name": f"h{step}"}
        return {"time": 1, "points": {"a": [(step, 1, float("inf"))]}, "files": [logged]}

    receive(store, "moved", [batch(0)])
    backup.back_up(store, tmp_path / "backup.zip")
    with postgres() as url:
        backup.restore(moved := Store(Settings(home=tmp_path / "new", database_url=url)), tmp_path / "backup.zip")
        receive(moved, "moved", [batch(0), batch(1)])
        assert (
            curves(moved, "moved") == {"a": [(0, float("inf")), (1, float("inf"))]} and len(files(moved, "moved")) == 2
        )
        moved.engine.dispose()


def test_a_full_disk_and_a_damaged_line_cost_no_other_point(store, monkeypatch):
    destination = spool.Destination.from_environment(SIGNLAB_HOME=str(store.settings.home))
    header = spool.Header("full", "p", "n", destination.place, destination.key, offline=True, fork=True)
    recorder = JournalRecorder(destination, header)
    recorder.put((0, 1.0, {"a": 0.0}))
    recorder._file.write(b"\0\0\0\n")
    with open("/dev/full", "wb") as full, monkeypatch.context() as patch:  # noqa: PTH123
        patch.setattr(recorder, "_file", full)
        recorder.put((1, 1.0, {"a": 1.0}))
    recorder.close()
    deliver(recorder.journal, receiver_at(destination))
    assert curves(store, "full") == {"a": [(0, 0), (1, 1)]} and not spool.journals(destination.spool)
    assert "damaged" in (problems := stored(store, "full").problems)[0] and "No space" in problems[1]


def test_histograms_past_their_limit_leave_room_for_a_checkpoint(either_store, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 2)
    histograms = [{"kind": "histogram", "name": name} for name in "abc"]
    checkpoint = {"kind": "file", "name": "model.pt", "file": either_store.files.put_bytes(b"weights", "")}
    receive(either_store, "watched", [{"time": 1, "files": histograms[:1]}])
    receipt = receive(either_store, "watched", [{"time": 1, "files": [*histograms[1:], checkpoint]}], first=1)
    assert list(files(either_store, "watched")) == ["a", "b", "model.pt"] and "'histogram'" in receipt.problems[0]


def test_rest_keeps_to_the_limits(service):
    def post(batch, id="limits", **fields):
        return service.api.post(f"runs/{id}/batches", json=delivery([{"time": 1, **batch}], **fields))

    refused = [
        {"name": "n" * 201},
        {"notes": "n" * 10_001},
        {"tags": [str(number) for number in range(101)]},
        {"points": {"a": [[2**53, 1, 1]]}},
        {"points": {"a": "not base64"}},
        {"files": [{"kind": "image", "name": "no file"}]},
    ]
    assert [post(batch).status_code for batch in refused] == [422] * len(refused)
    assert post({}, "i" * 129).status_code == 422 and post({"config": {"a": "x" * 2**24}}).status_code == 413
    assert stored(service.store, "limits") is None
    assert "Not kept: big" in post({"config": {"big": "x" * 2**18, "small": 1}}).json()["problems"][0]
    for number, names in enumerate((range(limits.METRICS), ["one more"]), 1):
        receipt = post({"points": {str(name): [[0, 1, 1]] for name in names}}, first=number).json()
    assert receipt["problems"] == [limits.TOO_MANY_METRICS]
    assert service.api.delete("runs/limits").status_code == 409
    post({"state": "finished"}, first=3)
    assert service.api.delete("runs/limits").status_code == 204


def test_a_log_only_token_has_a_rate(store, monkeypatch):
    guard, one, other = access.Access(None, store), tokens.Logger("one"), tokens.Logger("other")
    monkeypatch.setattr(rates.time, "monotonic", lambda: 5)
    assert not any(guard._too_fast(one, "POST") for _ in range(limits.REQUESTS_A_SECOND))
    assert guard._too_fast(one, "POST").status_code == 429 and not guard._too_fast(other, "POST")
    monkeypatch.setattr(rates.time, "monotonic", lambda: 6)
    assert not guard._too_fast(one, "POST")
