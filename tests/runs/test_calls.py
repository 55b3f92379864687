"""wandb's call shapes, from this process into a home with no server."""

import argparse
import copy
import dataclasses
import io
import json
import math
import pickle
import time
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import plotly.graph_objects as go
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn import metrics

import signlab as wandb
from signlab.app.operations import backup, reclaim, run_editing
from signlab.app.runs import limits, media
from signlab.app.runs.redaction import redacted, redacted_command
from signlab.app.settings import Settings
from signlab.app.store import Store
from signlab.models.transfer.planning.imported import COLUMNS, read_cells
from tests.runs.logged import curves, files, stored, table


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    store = Store(Settings(home=tmp_path_factory.mktemp("home")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGNLAB_HOME", str(store.settings.home))
        yield store
    store.engine.dispose()


@pytest.fixture(autouse=True)
def no_run_is_left(home):
    yield
    wandb.finish()


def pixels(content):
    return np.asarray(PIL.Image.open(io.BytesIO(content)))


def test_steps_move_as_in_wandb_but_an_earlier_step_is_kept(home):
    with wandb.init(project="p") as run:
        wandb.log({"a": 1})
        wandb.log({"b": 2}, commit=False)
        wandb.log({"a": 3})
        wandb.log({"a": 4}, step=10)
        wandb.log({"b": 5}, step=np.int64(10))
        wandb.log({"c": 6})
        wandb.log({"a": 7}, step=5)
        wandb.log({"a": 8}, step=torch.tensor(20), commit=True)
        assert run.step == 21 and wandb.run is run
    assert wandb.run is None
    assert curves(home, run.id) == {
        "a": [(0, 1), (1, 3), (5, 7), (10, 4), (20, 8)],
        "b": [(1, 2), (10, 5)],
        "c": [(10, 6)],
    }


def test_numbers_of_any_kind_are_kept_as_they_were_at_the_call(home):
    loss = torch.tensor(2.0, requires_grad=True) * 1
    row = {"tensor": loss, "half": torch.ones(1, dtype=torch.bfloat16), "numpy": np.float32(0.5), "flag": np.True_}
    with wandb.init(project="p") as run:
        wandb.log(row | {"val": {"acc": {"top1": 3}}, "nan": math.nan, "inf": -math.inf})
        wandb.log(plain := {"x": 1.0})
        loss += 5
        plain["x"] = 2.0
        assert wandb.summary["tensor"] == 2 and run.summary["val"]["acc"]["top1"] == 3
    expected = {"tensor": 2, "half": 1, "numpy": 0.5, "flag": 1, "val.acc.top1": 3, "x": 1}
    assert stored(home, run.id).summary == expected | {"nan": "NaN", "inf": "-Infinity"}


def test_configs_come_in_every_shape_and_keep_their_types(home):
    @dataclasses.dataclass
    class Optimiser:
        betas: tuple = (0.9, 0.99)

    class CFG:
        folds = 5

    given = argparse.Namespace(rate=0.1, data=Path("/data"), device=torch.device("cpu"), out="x")
    run = wandb.init(project="p", entity="lab", config=given, config_exclude_keys=["out"], tags=["a"], group="g")
    wandb.config.update(Optimiser(), allow_val_change=True)
    wandb.config.update(CFG)
    wandb.config.epochs = 3
    wandb.config["net"] = {"width": 8}
    wandb.config.net["depth"] = 2
    run.config.setdefaults({"rate": 9, "clip": math.inf})
    run.tags += ("b",)
    run.name, run.notes = "renamed", "A note."
    assert wandb.config.data == Path("/data") and not hasattr(run.config, "out") and {**run.config}["betas"][0] == 0.9
    pickle.loads(pickle.dumps(run.config)).epochs = copy.deepcopy(run.config).epochs = 100
    wandb.config = {"assigned": True}
    wandb.finish()
    row = stored(home, run.id)
    assert (row.name, row.notes, row.tags, row.group) == ("renamed", "A note.", ["a", "b"], "g")
    assert row.config == {"rate": 0.1, "data": "/data", "device": "cpu", "betas": [0.9, 0.99], "folds": 5} | {
        "epochs": 3,
        "net": {"width": 8, "depth": 2},
        "clip": "Infinity",
        "assigned": True,
    }


def test_the_summary_is_what_was_said_last_with_the_defined_extremes(home):
    with wandb.init(project="p") as run:
        epoch = wandb.define_metric("epoch")
        wandb.define_metric("val/*", step_metric=epoch, summary="min,mean")
        run.summary["early"] = 9
        for number, value in enumerate([3, 1, 2]):
            wandb.log({"val/loss": value, "acc": value, "early": value, "epoch": number})
            run.summary.get("acc")  # which writes a batch
        wandb.summary["acc"] = 7
        run.summary.update({"best": {"epoch": 1}, "gone": 1})
        del run.summary["gone"]
    expected = {"val/loss": 2, "val/loss.min": 1, "val/loss.mean": 2, "acc": 7, "early": 2, "epoch": 2, "best.epoch": 1}
    assert (stored(home, run.id).summary, stored(home, run.id).step_metrics) == (expected, {"val/*": "epoch"})


def test_images_figures_tables_histograms_and_text_are_kept(home):
    (figure := Figure()).subplots().plot([1, 2])
    predictions = wandb.Table(columns=["clip", "score"])
    predictions.add_data(wandb.Image(np.zeros((2, 2))), torch.tensor(math.nan))
    with wandb.init(project="p") as run:
        wandb.log({"phase": "warm-up", "shares": [0.5, 0.25]})
        wandb.log({"phase": "warm-up"})
        wandb.log(
            {
                "phase": "main",
                "images": [wandb.Image(torch.ones(3, 8, 6), caption="white"), wandb.Image(torch.rand(10, 1, 5, 5))],
                "image": wandb.Image(torch.tensor([[[-1.0, 1.0]] * 5] * 3)),
                "matplotlib": figure,
                "plotly": go.Figure(go.Bar(y=[4])),
                "table": predictions,
                "frame": pd.DataFrame({"word": ["a", "a"], "n": [1, 2]}).groupby("word").sum(),
                "histogram": wandb.Histogram([1, 2, math.inf], num_bins=2),
                "weights": torch.zeros(100),
                "video": wandb.Video(np.random.default_rng(0).integers(0, 255, (3, 3, 8, 8))),
                "sound": wandb.Audio(np.zeros(80), sample_rate=8000),
                "page": wandb.Html("<b>hi</b>"),
            }
        )
        predictions.add_data("later", 1)
    kept = files(home, run.id)
    assert table(home, run.id, "phase") == [[0, "warm-up"], [2, "main"]]
    assert table(home, run.id, "shares") == [[0, [0.5, 0.25]]]
    assert table(home, run.id, "table") == [["table/0/clip", "NaN"]] and kept["table/0/clip"][0].kind == "image"
    assert table(home, run.id, "frame") == [["a", 3]]
    assert [f.details.get("caption") for f in run_editing.list_files(home, run.id) if f.name == "images"] == [
        "white",
        None,
    ]
    assert pixels(kept["images"][1]).shape == (10, 40) and pixels(kept["image"][1])[0, :, 0].tolist() == [0, 255]
    assert pixels(kept["matplotlib"][1]).shape[:2] == (480, 640) and json.loads(kept["plotly"][1])["data"][0]["y"] == [
        4
    ]
    assert kept["histogram"][0].details == {"counts": [1, 1], "edges": [1, 1.5, 2], "not_finite": 1}
    assert kept["weights"][0].details["counts"] == [100] and PIL.Image.open(io.BytesIO(kept["video"][1])).n_frames == 3
    assert {Path(name).suffix for name, (record, _) in kept.items() if record.kind == "file"} == {".wav", ".html"}
    assert stored(home, run.id).problems == []


def test_the_ready_made_charts_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 3, 60), random.integers(0, 9, (60, 3)) / 9
    traces = json.loads(wandb.plot.confusion_matrix(probs=scores, y_true=truth, class_names="abc").content)["data"]
    assert traces[0]["z"] == metrics.confusion_matrix(truth, scores.argmax(1)).tolist()
    roc, pr = (
        json.loads(chart(truth, scores).content)["data"][1] for chart in (wandb.plot.roc_curve, wandb.plot.pr_curve)
    )
    assert metrics.auc(roc["x"], roc["y"]) == pytest.approx(metrics.roc_auc_score(truth == 1, scores[:, 1]))
    assert np.diff([0, *pr["x"]]) @ pr["y"] == pytest.approx(metrics.average_precision_score(truth == 1, scores[:, 1]))


def test_cells_are_kept_as_a_cells_file_from_a_data_frame_or_rows(home):
    rows = [dict(zip(COLUMNS, ("=mine", 0, "t", 1, seed, "prototype", 50.5 + seed), strict=True)) for seed in range(3)]
    with wandb.init(project="p") as run:
        wandb.log({"rows": rows, "frame": pd.DataFrame(rows).assign(note=math.nan)[::-1]})
    assert set(COLUMNS) == media.CELL_COLUMNS
    for record, content in (kept := files(home, run.id)).values():
        plan, cells = read_cells(content)
        assert (record.kind, plan.arms, sorted(cells.values())) == ("cells", ["=mine"], [50.5, 51.5, 52.5])
    assert len(kept) == 2


def test_saved_files_and_artifacts_go_into_backups_and_out_with_their_run(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    with wandb.init(project="p") as run:
        wandb.log({"loss": math.inf})
        wandb.save("out/*.pt")
        for name in ("now.txt", "live.txt"):
            Path(name).write_text("first")
            wandb.save(name, policy=name[:-4])
            artifact = wandb.Artifact("model", type="model")
            artifact.add_file(name, "weights")
            Path(name).write_text("the second")
            wandb.log_artifact(artifact, aliases=["best"]).wait()
        Path("out/made later.pt").write_text("later")
        Path(run.dir, "own.txt").write_text("own")
    backup.back_up(home, tmp_path / "backup.zip")
    backup.restore(restored := Store(Settings(home=tmp_path / "restored")), tmp_path / "backup.zip")
    reclaim.reclaim(restored, grace=0)
    kept = {name: content for name, (_, content) in files(restored, run.id).items()}
    assert [content for name, content in kept.items() if name.endswith("/weights")] == [b"first", b"first"]
    expected = {"now.txt": b"first", "live.txt": b"the second", "out/made later.pt": b"later", "own.txt": b"own"}
    assert kept.items() >= expected.items() and curves(restored, run.id) == {"loss": [(0, math.inf)]}
    run_editing.delete(restored, run.id)
    assert reclaim.reclaim(restored, grace=0).files == len(set(kept.values())) and curves(restored, run.id) == {}


def test_a_watched_model_logs_its_gradients_and_can_still_be_saved(home):
    model = torch.nn.Linear(3, 1)
    with wandb.init(project="p") as run:
        wandb.watch(model, torch.nn.MSELoss(), log="all", log_freq=2)
        for _ in range(5):
            model(torch.ones(3)).backward()
            wandb.log({"loss": 1.0})
        torch.save(copy.deepcopy(model), io.BytesIO())
    logged = {(record.name, record.step) for record in run_editing.list_files(home, run.id, "histogram")}
    assert logged == {(f"{k}/{p}", s) for k in ("gradients", "parameters") for p in ("weight", "bias") for s in (1, 3)}


def test_a_resumed_run_goes_on_where_it_was(home):
    with wandb.init(project="p", id="again", name="first", tags=["a"], config={"rate": 1, "seed": 2}, resume="never"):
        wandb.log({"loss": 1.0, "best": math.nan}, step=4)
    with wandb.init(project="p", id="again", resume="must", config={"rate": 3}, tags=["b"]) as run:
        assert (run.resumed, run.step, run.name, run.config.seed) == (True, 5, "first", 2)
        assert math.isnan(run.summary["best"])
        wandb.log({"loss": 2.0})
    with wandb.init(project="p", id="again"):
        wandb.log({"loss": 3.0})
    with wandb.init(project="other", id="again", resume="allow") as other:
        wandb.log({"loss": 4.0})
    for id, resume in (("again", "never"), ("absent", "must")):
        with pytest.raises(wandb.InputError, match=id):
            wandb.init(project="p", id=id, resume=resume)
    row = stored(home, "again")
    assert curves(home, "again")["loss"] == [(4, 1), (5, 2), (6, 3)] and curves(home, other.id) == {"loss": [(0, 4)]}
    assert (row.name, row.tags, row.config, row.state) == ("first", ["a", "b"], {"rate": 3, "seed": 2}, "finished")
    assert len(row.environment["earlier"]) == 2 and stored(home, "absent") is None


def test_only_the_same_unfinished_run_is_resumed_by_itself(home):
    def attempt(seed, code):
        run = wandb.init(project="auto", config={"seed": seed}, resume="auto")
        run.finish(code)
        return run.id

    failed, other, resumed, new = attempt(0, 1), attempt(1, 0), attempt(0, 0), attempt(0, 0)
    assert failed == resumed and len({failed, other, new}) == 3


def test_a_disabled_run_takes_every_call_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNLAB_HOME", str(tmp_path / "unused"))
    monkeypatch.setenv("WANDB_MODE", "disabled")
    assert wandb.login(key="not kept")
    with wandb.init(project="p", config={"a": 1}, settings=wandb.Settings(start_method="fork")) as run:
        wandb.log({"loss": 1, "image": wandb.Image(np.ones((2, 2)))})
        wandb.save(__file__)
        assert (run.disabled, wandb.config.a, wandb.summary["loss"]) == (True, 1, 1)
    assert not (tmp_path / "unused").exists()


def test_what_cannot_be_kept_is_said_and_costs_nothing_else(home, capsys):
    class Broken:
        def __str__(self):
            raise RuntimeError("no text")

    with wandb.init(project="p", config={"big": "x" * 2**19, "small": 1}) as run:
        wandb.log({"broken": Broken(), "fine": 1, "n" * 300 + "a": 2, "n" * 300 + "b": 3}, step="soon")
        wandb.log({f"m{number}": 1.0 for number in range(limits.METRICS)})
        wandb.save("absent.txt")
    wandb.log({"fine": 2})
    row, said = stored(home, run.id), capsys.readouterr().err
    for cause in ("'broken' is not kept", "no whole number", "5,000 metrics", "Not kept: big", "absent.txt"):
        assert cause in said and cause in " ".join(row.problems)
    assert row.config == {"small": 1} and len(kept := curves(home, run.id)) == limits.METRICS
    assert sorted(points[0][1] for name, points in kept.items() if name.startswith("nnn")) == [2, 3]


TEXT = st.text(st.characters(), max_size=5) | st.sampled_from(["\0", "\ud800", " ", "\x85", "x" * 300, "\u2003a"])
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.just(10**400) | TEXT | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.integers(), inner, max_size=3),
    max_leaves=6,
)


def test_whatever_is_logged_the_run_is_delivered(home):
    run = wandb.init(project="p")

    @given(st.dictionaries(TEXT, VALUES, max_size=4), st.none() | st.integers() | st.floats(), TEXT)
    def log(row, step, text):
        wandb.log(row, step=step)
        run.config.update(row)
        run.summary.update(row)
        run.name = run.notes = run.group = run.tags = text
        wandb.define_metric(text, step_metric=text, summary="max")
        run.summary.get("")

    log()
    wandb.finish()
    assert stored(home, run.id).state == "finished"


def test_a_call_takes_under_50_microseconds_with_all_its_later_work(home):
    row = {"loss": torch.tensor(0.5), "rate": np.float32(0.1), "epoch": 3, "val": {"acc": 0.2}, "phase": "train"}
    row |= {f"layer{number}": torch.tensor(0.5) for number in range(6)}
    with wandb.init(project="p") as run:
        start = time.process_time()
        for _ in range(20_000):
            wandb.log(row)
        run.summary.get("loss")
        seconds = time.process_time() - start
    assert seconds / 20_000 < 50e-6 and len(curves(home, run.id)["val.acc"]) == 20_000


def test_text_that_changes_at_every_call_is_as_quick_and_loses_its_secrets(home):
    with wandb.init(project="p") as run:
        start = time.process_time()
        for number in range(5000):
            wandb.log({"clip": f"clip {number}"})
        run.summary.get("clip")
        seconds = time.process_time() - start
        wandb.log({"api_key": "abc"})
    assert seconds / 5000 < 50e-6 and len(table(home, run.id, "clip")) == 5000
    assert stored(home, run.id).summary["api_key"] == table(home, run.id, "api_key")[0][1] == "[hidden]"


def test_secrets_are_hidden_and_settings_are_not():
    command = "train --token a --hf_token=b --api-key c db.password=d --url https://u:e@host/x?access_token=f&n=1"
    assert " ".join(redacted_command(command.split())) == (
        "train --token [hidden] --hf_token=[hidden] --api-key [hidden] db.password=[hidden] "
        "--url https://[hidden]@host/x?access_token=[hidden]&n=1"
    )
    settings = {"tokenizer": "bert", "max_tokens": 5, "pad_token": "<pad>", "keypoints": "hands", "label_key": "gloss"}
    assert redacted(settings) == settings
