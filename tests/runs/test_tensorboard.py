"""Event files as PyTorch writes them, and with TensorFlow 2's tensors."""

import math
import shutil

import numpy as np
import pytest
import torch
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.histogram.summary_v2 import histogram_pb
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from torch.utils.tensorboard import SummaryWriter

import signlab
from signlab.app.operations import run_import
from signlab.app.operations.run_import import EventsRequest
from signlab.app.runs import limits
from signlab.app.store import uploads
from signlab.models.errors import InputError
from tests.runs.logged import curves, files, state, stored, table
from tests.service import command_json


def imported(store, paths, project):
    upload = uploads.begin(store)
    for name, path in paths.items():
        upload.add(name, path)
    upload.finish()
    return run_import.import_events(store, EventsRequest(upload=upload.id, project=project))


def below(folder):
    return {str(path.relative_to(folder.parent)): path for path in folder.rglob("*") if path.is_file()}


def write_losses(folder, steps):
    with SummaryWriter(folder) as writer:
        for step in steps:
            writer.add_scalar("loss", step / 4, step)


def test_each_kind_of_value_comes_along(either_store, tmp_path):
    with SummaryWriter(tmp_path / "logs" / "rate 0.1" / "seed0") as writer:
        writer.add_scalar("train/loss", math.inf, 3, walltime=1_600_000_000)
        writer.add_scalar("double", 0.1, 4, new_style=True, double_precision=True)
        writer.add_image("image", torch.ones(3, 4, 4), 5)
        writer.add_histogram("weights", torch.randn(5000, generator=torch.Generator().manual_seed(0)) ** 9, 6)
        writer.add_text("note", "hello", 7)
        writer.add_pr_curve("pr", np.array([0, 1]), np.array([0.2, 0.9]), 8)
        writer.add_hparams({"width": 8, "rate": 0.1, "arm": "a", "api_key": "secret"}, {"best": 0.5})
        for summary in (scalar_pb("keras", 2.0), histogram_pb("spread", [1.0, 2.0, 2.0], buckets=2)):
            writer.file_writer.add_event(Event(summary=Summary.FromString(summary.SerializeToString())), 9)
    (run,) = imported(either_store, below(tmp_path / "logs"), "kinds")
    assert (run.name, run.points, state(either_store, run.id)) == ("rate 0.1/seed0", 4, "finished")
    assert run.problems == ["TensorBoard's pr_curves are not read, such as 'pr'."]
    expected = {"train/loss": [(3, math.inf)], "double": [(4, 0.1)], "keras": [(9, 2)], "best": [(0, 0.5)]}
    assert curves(either_store, run.id) == expected and table(either_store, run.id, "note") == [[7, "hello"]]
    assert stored(either_store, run.id).config == {"width": 8, "rate": 0.1, "arm": "a", "api_key": "[hidden]"}
    kept = {name: record for name, (record, _) in files(either_store, run.id).items()}
    assert (kept["image"].step, kept["image"].details) == (5, {"format": "png"})
    assert sum(kept["weights"].details["counts"]) == 5000 and kept["spread"].details["counts"] == [1, 2]


def test_importing_again_adds_only_what_is_new_wherever_the_files_lie(either_store, tmp_path, monkeypatch):
    monkeypatch.setattr(run_import, "_PART_BYTES", 500)
    write_losses(tmp_path / "logs" / "a", range(50))
    write_losses(tmp_path / "logs" / "b", range(5))
    (file,) = (tmp_path / "logs" / "a").iterdir()
    file.write_bytes((whole := file.read_bytes())[:-3])  # as while it is being written
    first, other = imported(either_store, below(tmp_path / "logs"), "again")
    assert (first.points, other.points) == (49, 5) and "cut short" in first.problems[0]
    file.write_bytes(whole)
    write_losses(tmp_path / "logs" / "a", range(50, 60))
    zipped = tmp_path / shutil.make_archive(tmp_path / "moved", "zip", tmp_path / "logs")
    again = imported(either_store, {"moved.zip": zipped}, "again")
    assert [(run.id, run.points, run.problems) for run in again] == [(first.id, 11, []), (other.id, 0, [])]
    assert [run.points for run in imported(either_store, {"renamed.tfevents": file}, "again")] == [0]
    assert curves(either_store, first.id) == {"loss": [(step, step / 4) for step in range(60)]}
    assert imported(either_store, {file.name: file}, "elsewhere")[0].points == 50


def test_bad_input_is_refused_with_its_cause(store, tmp_path, monkeypatch):
    (junk := tmp_path / "junk").write_bytes(b"not events" * 9)
    for name, cause in {"a.txt": "no TensorBoard event file", "a.tfevents": "no event file", "a.zip": "zip"}.items():
        with pytest.raises(InputError, match=cause):
            imported(store, {name: junk}, "p")
    with pytest.raises(InputError, match="SIGNLAB_IMPORT_ROOTS"):
        run_import.import_events(store, EventsRequest(path=str(tmp_path)))
    monkeypatch.setattr(limits, "EVENTS_MB", 0)
    with pytest.raises(InputError, match="0 MB"):
        imported(store, {"a.tfevents": junk}, "p")


def test_the_command_imports_here_and_over_rest(service, tmp_path):
    write_losses(tmp_path / "logs", range(5))
    words = ("runs", "import", tmp_path / "logs", "--project", "from the command")
    (run,) = command_json(tmp_path / "home", *words, url=service.url)
    assert (run["name"], run["points"]) == ("logs", 5)
    assert command_json(service.home, *words) == [run | {"points": 0}]


def test_a_run_can_take_what_its_summary_writers_write(store, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNLAB_HOME", str(store.settings.home))
    with signlab.init(project="p", sync_tensorboard=True) as run:
        write_losses(tmp_path / "logs", [4, 8])
    write_losses(tmp_path / "logs", [12])
    assert curves(store, run.id) == {"loss": [(4, 1), (8, 2)]}
