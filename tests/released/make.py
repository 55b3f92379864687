"""Make this folder's assets with signlab 0.1.0: a small synthetic home, its backup, and what that release answered.

It runs only in a checkout of commit 7de690e, whose test helpers it uses:

    PYTHONPATH=src:. python /path/to/tests/released/make.py

The assets stand for what users have stored, so do not make them again to mend a failing test.
"""

import io
import json
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from signlab.app.operations.backup import back_up
from signlab.models.arms import Arm
from signlab.models.donor import Donor
from signlab.models.networks.official import official_views
from signlab.models.recipes import Recipe, View
from signlab.models.synthetic import generate
from signlab.worker.job import RunningJob
from tests.recognisers.made_up import as_npz, only
from tests.studies.cells import cells_csv
from tests.topics.lab import Lab
from tests.topics.made_up import table

HERE = Path(__file__).parent
FOLDER = Path("/tmp/signlab-0.1.0")  # a topic study records where its table was
SPEC = {
    "name": "transfer",
    "donor": "donor",
    "targets": ["target"],
    "arms": ["standard", "mirrored", "best"],
    "donor_seeds": 2,
    "shots": [1, 2],
    "eval_seeds": 2,
    "preset": "smoke",
    "finetune": {"epochs": 2},
    "audit": {"tracked": 0.5},
}
BARE = {"methods": ["prototype"], "occlusion": False, "mechanism": False, "floors": False, "audit": False}
TRANSCRIPT = "Whisk the flour and the butter."


def half_precision(corpus, **changes):
    return type(corpus)(**vars(corpus) | {"xy": corpus.xy.astype(np.float16)} | changes)


def official_checkpoint():
    """Mostly zeros, so that it compresses."""
    network = Donor.untrained(Arm(), Recipe(), View(), ["a", "b"], 0).network
    state = {key: view.contiguous().clone() for key, view in official_views(network.encoder, network.head).items()}
    for tensor in state.values():
        if tensor.numel() > 1000:
            tensor.view(-1)[torch.arange(tensor.numel()) % 97 > 0] = 0
    torch.save(state, file := io.BytesIO())
    return file.getvalue()


def without_ids(corpus):
    np.savez(
        file := io.BytesIO(), xy=corpus.xy, offsets=corpus.offsets, label=corpus.label, signer=corpus.signer,
        language="xyz", synthetic=True,
    )  # fmt: skip
    return file.getvalue()


def main(lab):
    def post(path, **request):
        response = lab.api.post(path, **request)
        assert response.is_success, response.text
        return response.json()

    def done(path, **request):
        job = lab.job(path, **request)
        assert job["state"] == "done", job["error"]
        return job

    def get(path):
        return lab.api.get(path).raise_for_status().json()

    def upload(corpus):
        return {"upload": post("uploads", files={"file": ("clips.npz", as_npz(corpus))})["id"]}

    language = half_precision(generate(7, 6, seed=12))
    last_word, last_signer = language.label == language.label[-1], language.signer == language.signer[-1]
    corpora = {
        "donor": as_npz(half_precision(generate(10, 5, seed=11))),
        "target": as_npz(only(language, ~last_word & ~last_signer)),
        "no-ids-1": without_ids(half_precision(generate(2, 3, seed=13))),
        "no-ids-2": without_ids(half_precision(generate(2, 3, seed=14))),
    }
    for name, data in corpora.items():
        done("corpora", data={"name": name}, files={"file": (f"{name}.npz", data)})
    done("corpora/target/dominance", json={"learn_from": "donor", "preset": "smoke"})

    official = done("donors", data={"name": "theirs.pt"}, files={"file": official_checkpoint()})["id"]
    theirs = {"name": "official", "donor": None, "targets": ["no-ids-1"], "arms": ["theirs"], "eval_seeds": 1}
    theirs |= {"shots": [1], "arm": {"theirs": {"checkpoints": [official]}}}
    studies = {
        "transfer": post("studies", json=SPEC)["id"],
        "official": post("studies", json=SPEC | BARE | theirs)["id"],
        "imported": post("studies/import?name=imported", content=cells_csv())["id"],
    }
    lab.api.patch(f"studies/{studies['transfer']}", json={"note": "A note."}).raise_for_status()

    def topic_study(**spec):
        given = {"spec": json.dumps({"preset": "smoke", "runs": 1} | spec)}
        return post("topics/upload", files={"table": ("topics.tsv", table())}, data=given)["id"]

    random, rows = np.random.default_rng(0), ["video_id,split,topic,features"]
    for i, split in enumerate(["train"] * 12 + ["val"] * 4 + ["test"] * 4):
        features = (random.normal(size=(20, 5)) + 2 * np.eye(5)[i % 2]).astype(np.float32)
        np.save(lab.data / f"v{i}.npy", features)
        rows.append(f"v{i},{split},topic{i % 2},v{i}.npy")
    (lab.data / "topics.tsv").write_text("\n".join(rows))
    topics = {
        "text": topic_study(name="text"),
        "features": lab.submit(name="features", features=["features"], architectures=["best"], constructed=True),
    }
    lab.work()

    best = next(d["id"] for d in get(f"studies/{studies['transfer']}/report")["donors"] if d["arm"] == "best")
    done("recognisers", json={"name": "signs", "donor": best, "corpus": "target"})
    taught = np.flatnonzero(last_word & ~last_signer)
    done("recognisers/signs/add", json=upload(language.take(taught[:3])))
    (HERE / "asked.npz").write_bytes(as_npz(only(language, last_signer)))

    answers = {
        "corpora": {name: get(f"corpora/{name}") for name in corpora},
        "dominance": get("corpora/target/dominance"),
        "donors": get("donors"),
        "studies": {name: get(f"studies/{study}/report") for name, study in studies.items()},
        "predictions.csv": lab.api.get(f"studies/{studies['official']}/predictions.csv").text,
        "topics": {name: get(f"topics/{study}/report") for name, study in topics.items()},
        "topic_questions": {"text": TRANSCRIPT, "features": features.tolist()},
        "topic_answers": {},
        "recogniser": get("recognisers/signs"),
        "token": post("tokens", json={"name": "reviewer", "study": studies["transfer"]})["token"],
    }
    for name, question in {"text": {"transcript": TRANSCRIPT}, "features": {"path": f"v{i}.npy"}}.items():
        detectors = [result["detectors"][0]["id"] for result in answers["topics"][name]["results"]]
        found = {d: done(f"topics/{d}/predict", json=question)["result"]["topics"] for d in detectors}
        answers["topic_answers"][name] = found
    asked = {"file": ("asked.npz", (HERE / "asked.npz").read_bytes())}
    answers["predictions"] = done("recognisers/signs/predict/upload", files=asked)["result"]["predictions"]
    weights = get(f"jobs/{best}")["result"]["weights"]
    shutil.copyfile(lab.store.files.local(weights), HERE / "donor.pt")

    for superseded in lab.store.settings.home.rglob("*.checkpoint"):  # as a worker would
        superseded.unlink()

    # What is left to do: first a study whose donor is interrupted after one epoch.
    queued = {"name": "queued", "arms": ["random-flip"], "donor_seeds": 1, "shots": [1], "eval_seeds": 1}
    answers["queued_studies"] = [post("studies", json=SPEC | queued | {"audit": False})["id"]]
    advance = RunningJob.advance

    def interrupted(*arguments):
        advance(*arguments)
        raise KeyboardInterrupt

    with mock.patch.object(RunningJob, "advance", interrupted), suppress(KeyboardInterrupt):
        lab.work()
    with lab.store.write() as db:
        db.connection().exec_driver_sql("UPDATE jobs SET state = 'queued', lease = NULL WHERE state = 'running'")
    answers["queued_studies"].append(topic_study(name="queued topics", architectures=["tfidf"], runs=2))
    later = {"file": ("later.npz", as_npz(half_precision(generate(2, 2, seed=15))))}
    jobs = [
        post("corpora", data={"name": "later"}, files=later),
        post("corpora/no-ids-2/mirror"),
        post("corpora/donor/dominance", json={"learn_from": "donor", "preset": "smoke"}),
        post("recognisers", json={"name": "later", "donor": best, "corpus": "target", "shots": 2}),
        post("recognisers/signs/add", json=upload(language.take(taught[3:4]))),
        post(f"topics/{topics['text']}/predict", json={"transcript": TRANSCRIPT}),
    ]
    answers["queued_jobs"] = [job["id"] for job in jobs]

    (HERE / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")
    back_up(lab.store, lab.data.parent / "backup.zip")
    lab.store.engine.dispose()
    with tarfile.open(HERE / "stored.tar.xz", "w:xz", preset=9) as archive:  # in one, each file takes its room once
        for name in ("home/signlab.db", "home/files", "backup.zip"):
            archive.add(lab.data.parent / name, name)


if __name__ == "__main__":
    FOLDER.mkdir()
    try:
        main(Lab(FOLDER))
    finally:
        shutil.rmtree(FOLDER)
