"""Points in the database."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from signlab.app.store import run_series
from signlab.app.store.queue import new_id
from signlab.app.store.run_series import Chunk, Points
from signlab.app.store.runs import StoredRun


def new_run(db):
    db.add(run := StoredRun(id=new_id(), project="p", name="n"))
    db.flush()
    return run.id


@given(st.lists(st.lists(st.tuples(st.integers(0, 9) | st.just(2**53), st.floats()), min_size=1), min_size=1))
def test_points_come_back_bit_for_bit_however_they_arrived(either_store, batches):
    with either_store.write() as db:
        run = new_run(db)
        for batch in batches:
            steps, values = map(np.array, zip(*batch, strict=True))
            run_series.append(db, run, {"a": Points(steps, values, values), "b": Points(steps, -values, values)})
        found = run_series.read(db, [run], ["a"], times=True)
    steps, values = map(np.array, zip(*sorted(sum(batches, []), key=lambda point: point[0]), strict=True))
    assert list(found) == [(run, "a")]
    assert [column.tobytes() for column in found[run, "a"]] == [steps.tobytes(), values.tobytes(), values.tobytes()]


def test_many_small_deliveries_leave_few_chunks(either_store):
    with either_store.write() as db:
        run = new_run(db)
        for steps in np.arange(900).reshape(300, 3):
            run_series.append(db, run, {"loss": Points(steps, steps / 2, steps)})
        assert db.scalar(select(func.count()).where(Chunk.run == run)) <= 9
        assert run_series.sizes(db, [run]) == {(run, "loss"): 900}
        assert np.array_equal(run_series.read(db, [run])[run, "loss"].values, np.arange(900) / 2)
