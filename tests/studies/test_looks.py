"""Each look at a comparison is counted, whichever way it is taken. No worker runs: the cells are made up."""

import numpy as np
import pytest

from signlab.app.operations import cells, reports, studies, transfer
from signlab.app.store.tables import Cell
from signlab.app.validation import parse
from signlab.models.transfer.spec import StudySpec
from tests.system.small import BARE, add_corpora


@pytest.fixture(autouse=True)
def corpora(store):
    add_corpora(store)


def finish(store, study):
    results, random = reports.results(store, study), np.random.default_rng(0)
    wanted = {(series.id, episode.id) for series in results.plan.series for episode in results.plan.episodes}
    with store.write() as db:
        for series, episode in sorted(wanted - results.accuracy.keys()):
            db.add(Cell(series=series, episode=episode, accuracy=random.normal(50, 3)))
    return study


def submit(store, **changes):
    return transfer.submit(store, parse(StudySpec, BARE | changes)).id


def looks(store, study):
    return reports.plan_of(store, study).looks


def test_each_addition_of_donors_is_a_look_that_widens_the_interval(store):
    study = finish(store, submit(store))
    assert (reports.report(store, study).gains[0].look, reports.advice(store, study, 5)[0].next_look) == (1, 2)
    for look, level in ((2, "99.5%"), (3, "99.83%")):
        report = reports.report(store, finish(store, transfer.add_donors(store, study, 2).id))
        assert {row.look for row in report.gains} == {look}
        assert f"{level} interval" in report.answer
        assert f"This is look {look}" in report.answer
    again = transfer.import_cells(store, cells.cells_csv(store, study).encode(), "again")
    assert reports.report(store, again).gains[0].high == pytest.approx(report.gains[0].high)


def test_nothing_seen_is_no_look(store):
    study = finish(store, submit(store, donor_seeds=1))  # too few for a verdict
    assert looks(store, transfer.add_donors(store, study, 1).id) == {}
    assert looks(store, transfer.add_donors(store, study, 1).id) == {}  # the second donors had not finished
    studies.cancel(store, study)
    assert looks(store, submit(store, donor_seeds=6)) == {}


def test_submitting_a_comparison_at_another_size_is_a_look(store):
    first = finish(store, submit(store))
    assert looks(store, submit(store, name="twin", methods=["prototype", "finetune"])) == {}
    assert "this is look 2" in transfer.check(store, parse(StudySpec, BARE | {"donor_seeds": 4})).notes[0]
    assert looks(store, finish(store, submit(store, donor_seeds=4))) == {"mirrored": 2}
    assert looks(store, submit(store, donor_seeds=4)) == {"mirrored": 2}
    assert looks(store, submit(store, eval_seeds=5, arms=["mirrored", "standard", "random-flip"])) == {"standard": 3}
    assert looks(store, submit(store, donor_seeds=5, shots=[3])) == {}  # another question
    assert looks(store, first) == {}


def test_deleting_a_study_does_not_unsee_it(store):
    studies.delete(store, finish(store, submit(store)))
    assert looks(store, twin := submit(store, methods=["prototype", "finetune"])) == {}
    studies.delete(store, twin)
    assert looks(store, submit(store, donor_seeds=3)) == {"mirrored": 2}


def test_stopping_part_way_is_a_look(store):
    study = finish(store, submit(store))
    transfer.add_donors(store, study, 2)
    studies.cancel(store, study)
    assert reports.report(store, study).gains[0].look == 3
    studies.retry(store, study)
    assert reports.report(store, study).gains[0].look == 2


@pytest.mark.parametrize("again", ["retry", "submit"])
def test_a_cancelled_study_is_a_further_look_once_a_smaller_one_was_seen(store, again):
    studies.cancel(store, large := submit(store, donor_seeds=6))
    assert looks(store, finish(store, submit(store))) == {}
    large = studies.retry(store, large).id if again == "retry" else submit(store, donor_seeds=6)
    assert looks(store, large) == {"mirrored": 2}


def test_arms_that_share_donors_are_paired_in_every_row(store):
    changes = {"arms": ["standard", "mirrored-adaptation", "mirrored"], "donor_sizes": [0.5, 1]}
    report = reports.report(store, finish(store, submit(store, **changes, audit={"tracked": 0.5})))
    for rows in (report.gains, report.audit_gains, report.scaling):
        assert {(row.arm, row.paired) for row in rows} == {("mirrored-adaptation", True), ("mirrored", False)}
