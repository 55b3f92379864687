"""A study whose search has not ended, so that an arm has no donors yet, by every way of reading it."""

import io
import json
import re
import tomllib
import zipfile

import pytest
from click.testing import CliRunner
from sqlalchemy import select, update

import signlab
from signlab.app.cli.commands.study import study as study_command
from signlab.app.dashboard.pages.compare import compare
from signlab.app.dashboard.pages.study import study_page
from signlab.app.dashboard.study import checks
from signlab.app.operations import reclaim, reports, run_arms
from signlab.app.store.tables import Job
from signlab.models.corpus.synthetic import generate
from tests.runs.test_joining import logged
from tests.service import add_corpus
from tests.sweeps.test_studies import lab, report, submit  # noqa: F401 (a fixture)

pytestmark = pytest.mark.filterwarnings("ignore::signlab.SignlabWarning")

RATES = {"training.rate": [0.02, 0.05]}
TABS = ("results", "search", "checks", "mechanism", "cells", "settings")


def hold_the_search(lab):  # noqa: F811
    """Do all other work."""
    with lab.store.read() as db:
        search = db.scalars(select(Job.id).where(Job.kind == "sweep.search")).one()
    lab.api.post(f"jobs/{search}/cancel")
    lab.work()
    lab.api.post(f"jobs/{search}/retry")


def read_everything(lab, study):  # noqa: F811
    """Returns the export."""
    for tab in TABS:
        assert report(lab, study)["answer"] in repr(study_page(lab.store, {"view": tab}, study))
    assert compare(lab.store, {}, study, study)
    asked = {"arm": "mine", "target": "small-target", "method": "prototype"}
    for path, methods in lab.api.get("openapi.json").json()["paths"].items():
        if "get" in methods and path.startswith("/api/v1/studies/{id}/") and "{cell}" not in path:
            response = lab.api.get(re.sub("{.*?}", study, path.removeprefix("/api/v1/")), params=asked)
            assert response.is_success, (path, response.text)
    found = signlab.connect(home=lab.store.settings.home).study(study)
    assert found.answer in repr(found)
    for table in (found.gains, found.accuracies, found.words, found.floors):
        assert "target" in table
    assert set(found.settings.index) == set(found.cells.arm)
    reclaim.reclaim(lab.store, grace=0)
    return zipfile.ZipFile(io.BytesIO(lab.api.get(f"studies/{study}/export").content))


def test_a_baseline_that_is_still_searched_with_a_joined_arm(lab, tmp_path):  # noqa: F811
    study = submit(lab, RATES, arms=["mine", "standard"], donor_sizes=[0.5, 1], mechanism=True)
    assert "No donor has a result yet" in read_everything(lab, study).read("methods.txt").decode()

    hold_the_search(lab)
    (note,) = (note for note in report(lab, study)["notes"] if "test_signers" in note)
    keys = {"shots": [1, 2], "eval_seeds": 2, "test_signers": json.loads(re.search(r"\[.*\]", note)[0])}
    for seed in range(2):
        cells = signlab.evaluate(
            lambda corpus, seed=seed: corpus.xy[corpus.offsets[:-1] + seed, :7].reshape(len(corpus), -1),
            {"small-target": generate(10, 7, seed=12)},
            arm="theirs",
            donor_seed=seed,
            **keys,
        )
        logged(lab.store, f"run{seed}", cells.to_csv())
    run_arms.join(lab.store, study, run_arms.JoinRequest(runs=["run0", "run1"]))
    archive = read_everything(lab, study)
    assert list(lab.api.get(f"studies/{study}/arms").json()) == ["standard"]
    assert list(json.loads(archive.read("rerun/needs.json"))["arms"]) == ["standard"]
    assert "the arm mine is still being searched" in archive.read("tables/accuracy.tex").decode()

    lab.work()
    done = report(lab, study)
    assert (done["state"], {row["look"] for row in done["gains"]}) == ("done", {1})
    assert {row["arm"] for row in done["gains"]} == {"standard", "theirs"}
    assert {row["arm"] for row in done["scaling"]} == {"standard"}
    home = {"SIGNLAB_HOME": str(lab.store.settings.home)}
    ran = CliRunner().invoke(study_command, ["report", study, "--out", tmp_path / "out", "--with-donors"], env=home)
    assert ran.exit_code == 0, ran.exception
    assert len(list((tmp_path / "out" / "rerun" / "donors").iterdir())) == 8


def test_the_page_offers_no_more_donors_until_the_search_has_ended(lab, monkeypatch):  # noqa: F811
    monkeypatch.setattr(checks, "current_store", lambda: lab.store)
    shown = repr(checks._advise(None, None, [submit(lab, RATES), True]))
    assert "once the search of mine has a winner" in shown and "Button" not in shown


def test_a_search_on_a_validation_corpus_can_be_run_again_and_adds_no_look(lab):  # noqa: F811
    add_corpus(lab.store, "judge", generate(5, 5, seed=13))
    arms = {"mine": {"search": RATES}, "fixed": {"base": "mirrored"}}
    study = submit(lab, {}, arms=["standard", "fixed", "mine"], arm=arms, validation=["judge"])
    spec = tomllib.loads(read_everything(lab, study).read("rerun/spec.toml").decode())
    assert spec["versions"].keys() == {"small-donor", "small-target", "judge"}
    assert (spec["arm"]["mine"]["training"], spec["arm"]["fixed"]["training"]["rate"]) == ({}, 0.1)
    assert lab.api.post("studies/check", json=spec).json()["donors"] == 4

    larger = submit(lab, {}, arms=["standard", "mirrored"], arm={}, donor_seeds=3)
    assert lab.work(most=1) == ["sweep.search"]
    with lab.store.write() as db:  # so that the search ends before any donor has a result
        db.execute(update(Job).where(Job.kind == "donor.train").values(position=10**6))
    assert lab.work(most=5)[-1] == "sweep.search"
    plans = [reports.plan_of(lab.store, one) for one in (study, larger)]
    assert (plans[0].searching, [plan.looks for plan in plans]) == ([], [{}, {"mirrored": 2}])
