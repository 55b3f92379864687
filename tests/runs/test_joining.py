import io
import zipfile

import numpy as np
import pytest

from signlab import connect, evaluate, synthetic_corpus
from signlab.app.operations import cells, reclaim, reports, run_arms, run_editing, studies, transfer
from signlab.app.operations.run_arms import JoinRequest
from signlab.models.errors import InputError
from tests.runs.made_up import add_run
from tests.service import TOKEN
from tests.studies.cells import cells_csv

pytestmark = pytest.mark.filterwarnings("ignore::signlab.library.progress.SignlabWarning")


def logged(store, id, table, **more):
    return add_run(store, id, "joining", files=[("cells", "cells", table.encode())], **more)


@pytest.fixture
def study(store):
    return transfer.import_cells(store, cells_csv().encode(), "Two arms")


def as_new(store, study, seed, **changes):
    """The cells of one donor of the arm "new", under the name "mine"."""
    rows = cells.list_cells(store, study, arm="new", donor_seed=seed)
    columns = ["arm", "donor_seed", "target", "shots", "eval_seed", "method", "accuracy", "episode"]
    lines = (",".join(str((dict(row) | {"arm": "mine"} | changes)[name]) for name in columns) for row in rows)
    return "\n".join([",".join(columns), *lines])


def overall(store, study):
    return {row.arm: row for row in reports.report(store, study).gains if not (row.target or row.shots)}


def test_a_joined_arm_is_judged_like_any_other_and_can_be_taken_out(store, study):
    before = reports.report(store, study), studies.get_study(store, study)
    runs = [logged(store, f"r{seed}", as_new(store, study, seed)) for seed in range(3)]
    run_arms.join(store, study, JoinRequest(runs=runs))
    run_editing.delete(store, "r0")
    reclaim.reclaim(store, grace=0)
    gains = overall(store, study)
    assert gains["mine"].gain == 6 and gains["mine"].model_dump(exclude={"arm"}) == gains["new"].model_dump(
        exclude={"arm"}
    )
    assert run_arms.remove(store, study, "mine") == []
    assert (reports.report(store, study), studies.get_study(store, study)) == before


def test_adding_runs_after_a_verdict_is_another_look_even_by_way_of_taking_out(store, study):
    runs = [logged(store, f"r{seed}", as_new(store, study, seed)) for seed in range(3)]
    assert [run_arms.join(store, study, JoinRequest(runs=run))[0].look for run in runs[:2]] == [1, 1]
    run_arms.remove(store, study, "mine")
    run_arms.join(store, study, JoinRequest(runs=runs))
    assert overall(store, study)["mine"].look == 2
    with pytest.raises(InputError, match="seed 0 already"):
        run_arms.join(store, study, JoinRequest(runs="r0"))


@pytest.mark.parametrize(
    ("change", "more", "cause"),
    [
        (
            lambda table: table.rsplit("\n", 1)[0],
            {},
            "no cell for the study's episode 'south, k = 5, evaluation seed 2'",
        ),
        (lambda table: table.replace("episode", "other"), {}, "cannot be checked"),
        (lambda table: table.replace("mine", "Plain"), {}, "of its own"),
        (lambda table: table.replace("prototype", "knn"), {}, "no cells of the study's methods"),
        (lambda table: table, {"state": "crashed"}, "shows as crashed"),
    ],
)
def test_cells_that_do_not_fit_change_nothing(store, study, change, more, cause):
    run = logged(store, "r", change(as_new(store, study, 0)), **more)
    with pytest.raises(InputError, match=cause):
        run_arms.join(store, study, JoinRequest(runs=run))
    assert reports.report(store, study).arms == ["plain", "new"]


def test_unchecked_episodes_are_said_to_be(store, study):
    run = logged(store, "r", as_new(store, study, 0, episode=""))
    (arm,) = run_arms.join(store, study, JoinRequest(runs=run, unchecked=True, arm="theirs"))
    assert (arm.arm, arm.checked) == ("theirs", False) and "unchecked" in reports.report(store, study).notes[-1]


def test_evaluated_cells_join_a_study_that_ran_here(service):
    lab, target = connect(service.url, TOKEN), synthetic_corpus(6, 6, seed=42)
    episodes = {"shots": [1], "eval_seeds": 2, "methods": ["prototype"]}
    spec = {"donor": lab.import_corpus(synthetic_corpus(6, 6, seed=41)), "targets": [lab.import_corpus(target)]}
    study = lab.run(spec | episodes | {"arms": ["standard"], "donor_seeds": 2, "preset": "smoke", "occlusion": False})

    def run(id, corpus, seed):
        def embed(clips):
            return np.nan_to_num(clips.xy[clips.offsets[:-1] + seed].reshape(len(clips), -1))

        table = evaluate(embed, {target.name: corpus}, arm="mine", donor_seed=seed, **episodes)
        return logged(service.store, id, table.to_csv(index=False))

    with pytest.raises(InputError, match="met another episode"):
        study.join(run("elsewhere", synthetic_corpus(6, 6, seed=43), 0), unchecked=True)
    joined = study.join([run(f"joins{seed}", target, seed) for seed in range(2)])
    means = joined.cells.groupby("arm").accuracy.mean()
    (gain,) = [row for row in joined.record.gains if not (row.target or row.shots)]
    assert gain.gain == pytest.approx(means["mine"] - means["standard"])
    assert (joined.record.missing_cells, joined.record.signers) == (0, [])
    beside = service.get("run-views/curves", project="joining", group="state", donor=study.id, metric="loss")
    (donors,) = beside["panels"][0]["curves"]
    assert (donors["label"], set(donors["runs"])) == ("standard donors (synthetic)", {2})
    bundle = zipfile.ZipFile(io.BytesIO(service.api.get(f"studies/{study.id}/export").raise_for_status().content))
    assert b"cells of mine" in bundle.read("rerun/README.md")
    service.post(f"studies/{study.id}/donors", json={"more": 1})
    assert service.get(f"studies/{study.id}/joined")[0]["look"] == 2
    service.wait(f"studies/{study.id}")
    assert joined.unjoin("mine").record.arms == ["standard"]
