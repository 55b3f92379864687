"""Donors that learn from a pool of corpora, and arms that name their own."""

from dataclasses import replace

import numpy as np
import pytest

from signlab.app.dashboard.pages.new_study import _apart
from signlab.app.operations import cells, reports
from signlab.app.store import kinds
from signlab.app.store.tables import Job
from signlab.app.validation import parse
from signlab.models.corpus.pooling import pooled, unpooled
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor
from signlab.models.errors import InputError
from signlab.models.measures import NamedCorpus, measure
from signlab.models.transfer.planning.study import plan_study
from signlab.models.transfer.report import tables
from signlab.models.transfer.spec import StudySpec
from tests.service import add_corpus
from tests.topics.lab import Lab

CORPORA = {"a": generate(6, 6, seed=1), "b": generate(4, 7, seed=2), "t": generate(6, 9, seed=3)}
SPEC = {"targets": ["t"], "preset": "smoke", "donor_seeds": 2, "shots": [1], "eval_seeds": 2, "methods": ["prototype"]}
ARMS = {
    "donor": "a",
    "arms": ["standard", "mirrored", "other", "both"],
    "arm": {"other": {"donor": "b"}, "both": {"donor": ["b", "a"]}},
}


def planned(**spec):
    corpora = CORPORA | {"part-of-t": CORPORA["t"].take(np.arange(40)), "part-of-a": CORPORA["a"].take(np.arange(30))}
    sources = {name: NamedCorpus(name, name, corpus, measure(corpus)) for name, corpus in corpora.items()}
    return plan_study(parse(StudySpec, SPEC | spec), sources, 8e9)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"donor": ["a", "part-of-t"]}, "t shares 40 clips with the donor corpus part-of-t"),
        ({"donor": "a", "arms": ["standard", "x"], "arm": {"x": {"donor": "part-of-t"}}}, "donor corpus part-of-t"),
        ({"donor": ["a", "part-of-a"]}, "a and part-of-a share clips, so they cannot be pooled"),
        ({"donor": ["a", "a"]}, "names a twice"),
        ({"arms": ["standard", "x"], "arm": {"x": {"donor": "a"}}}, "donor: name the corpus"),
        ({"donor": "a", "arms": ["x"], "arm": {"x": {"donor": "b"}}}, "none learns from a"),
    ],
)
def test_what_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        planned(**spec)


def test_the_same_corpora_give_the_same_donors_however_they_are_named():
    def donors(**spec):
        return [donor.id for donor in planned(**{"arms": ["standard"]} | spec).plan.donors]

    assert donors(donor="a") == donors(donor=["a"]) == donors(arms=["x"], arm={"x": {"donor": "a"}})
    assert donors(donor=["a", "b"]) == donors(donor=["b", "a"]) != donors(donor="a")


def test_a_pool_keeps_words_and_signers_of_one_name_apart():
    first = CORPORA["a"]
    second = replace(first, xy=first.xy + 1)
    pool = pooled([first, second])
    for column in ("label", "signer", "clip_id"):
        assert len(set(getattr(pool, column))) == 2 * len(set(getattr(first, column)))
    np.testing.assert_array_equal(pool.take(np.array([len(first) + 3])).xy, second.take(np.array([3])).xy)
    assert [list(part) for part in unpooled([first, second], np.array([1, len(first) + 3]))] == [[1], [3]]


def test_the_form_turns_a_pool_into_an_arm_for_each_corpus():
    given = {"donor": ["a", "b"], "arms": ["best", "x", "y"], "arm": {"x": {"pairs": 0}, "y": {"donor": "b"}}}
    spec = _apart(StudySpec(**SPEC | given | {"donor_seeds": {"best": 2, "x": 3, "y": 4}}))
    assert [(arm, spec.arm[arm].base, spec.donors(arm), spec.seeds(arm)) for arm in spec.arms] == [
        ("best from a", "best", ["a"], 2),
        ("best from b", "best", ["b"], 2),
        ("x from a", "standard", ["a"], 3),
        ("x from b", "standard", ["b"], 3),
        ("y", "standard", ["b"], 4),
    ]


def test_a_study_compares_donor_corpora(tmp_path):
    lab = Lab(tmp_path)
    for name, corpus in CORPORA.items():
        add_corpus(lab.store, name, corpus)
    spec = SPEC | ARMS | {"donor_seeds": 1, "floors": False, "mechanism": False}
    study = lab.api.post("studies", json=spec).json()["id"]
    assert lab.api.post(f"studies/{study}/donors", json={"more": 1}).is_success
    lab.work()
    report = reports.report(lab.store, study)
    assert (report.state, report.missing_cells, len(report.donors)) == ("done", 0, 8)
    assert [row[1] for row in tables.donor_corpora(report).rows] == [
        *["a (synthetic)"] * 2,
        "b (synthetic)",
        "b (synthetic) + a (synthetic)",
    ]
    assert [row.arm for row in report.in_language if row.difference] == ["mirrored"]  # others had other test clips
    assert any("not to its language alone" in note for note in report.notes)
    hashes = {cell.arm: cell.donor_version for cell in cells.list_cells(lab.store, study)}
    assert hashes["both"] == " + ".join(sorted([hashes["standard"], hashes["other"]]))

    def loaded(arm):
        with lab.store.read() as db:
            job = db.get_one(Job, next(donor.id for donor in reversed(report.donors) if donor.arm == arm))
        return Donor.load(lab.store.files.local(kinds.result_of(job).weights))

    assert [len(loaded(arm).words) for arm in ("standard", "other", "both")] == [6, 4, 10]
    lab.store.engine.dispose()
