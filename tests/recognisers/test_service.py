"""Recognisers through the command line and REST, on a running service."""

import json
import warnings

import numpy as np
import pytest

from signlab import InputError, connect
from signlab.app.errors import NotFoundError
from signlab.app.store import uploads
from signlab.models.corpus.pose_file import pose_bytes
from signlab.models.recogniser.runtime import inputs_of, open_session
from tests.recognisers.made_up import LANGUAGE, as_npz, only
from tests.service import TOKEN, command, command_json

NEW_WORD, NEW_SIGNER = str(LANGUAGE.label[-1]), LANGUAGE.signer[-1]
ASKED = only(LANGUAGE, LANGUAGE.signer == NEW_SIGNER)


def result(service, path, **options):
    job = service.wait(f"jobs/{service.post(path, **options)['id']}")
    assert job["state"] == "done", job["error"]
    return job["result"]


def upload(service, corpus):
    return service.post("uploads", files={"file": ("clips.npz", as_npz(corpus))})["id"]


def as_json(corpus):
    def clip(index):
        frames = corpus.take(np.array([index])).xy.tolist()
        points = [[None if np.isnan(x) else [x, y] for x, y in frame] for frame in frames]
        return {"clip": corpus.clip_id[index], "landmarks": points, "aspect": float(corpus.aspect[index])}

    return {"clips": [clip(index) for index in range(len(corpus))]}


def test_commands_rest_and_the_exported_file_give_the_same_answers(service, donor, tmp_path):
    def signlab(*arguments):
        return command_json(tmp_path, "recogniser", *arguments, url=service.url, token=TOKEN)

    record = signlab("build", "--donor", donor, "--corpus", "signs", "--name", "Zeichen <ü>")
    assert (record["words"], record["examples"], record["mirroring"], record["synthetic"]) == (6, 24, "both", True)
    assert record["estimate"]["signer_disjoint"] and record["estimate"]["accuracy"] > 50

    np.savez(tmp_path / "no-words.npz", xy=ASKED.xy, offsets=ASKED.offsets, clip_id=ASKED.clip_id, aspect=ASKED.aspect)
    predictions = signlab("predict", "Zeichen <ü>", tmp_path / "no-words.npz")["predictions"]
    assert [prediction["clip"] for prediction in predictions] == ASKED.clip_id.tolist()
    assert np.sum([prediction["words"][0]["word"] for prediction in predictions] == ASKED.label) >= 4
    assert service.post("recognisers/Zeichen <ü>/predict/landmarks", json=as_json(ASKED))["predictions"] == predictions

    signlab("export", "Zeichen <ü>", tmp_path / "signs.onnx")
    session = open_session((tmp_path / "signs.onnx").read_bytes())
    words = json.loads(session.get_modelmeta().custom_metadata_map["words"])
    for clip, prediction in enumerate(predictions):
        scores, known = session.run(["scores", "known"], inputs_of(ASKED, clip, 2))
        best = {words[word]: pytest.approx(scores[word], abs=1e-6) for word in np.argsort(-scores)[:5]}
        assert [(guess["word"], guess["score"]) for guess in prediction["words"]] == list(best.items())
        assert prediction["none_of_these"] == (not known)

    failed = command(tmp_path, "recogniser", "predict", "Zeichen", tmp_path, url=service.url, token=TOKEN)
    assert failed.returncode == 1 and "There is no recogniser 'Zeichen'" in failed.stderr


def test_a_folder_is_answered_in_order_and_its_upload_removed(service, built):
    files = [
        ("file", (f"f/{name}", pose_bytes(ASKED.take(np.array([i]))))) for i, name in enumerate(["b.pose", "a.pose"])
    ]
    sent = service.post("uploads", files=[*files, ("file", ("f/c.pose", b"damaged"))])["id"]
    answer = result(service, f"{built}/predict", json={"upload": sent})
    expected = service.post(f"{built}/predict/landmarks", json=as_json(ASKED.take(np.array([1, 0]))))["predictions"]
    assert [p["clip"] for p in answer["predictions"]] == ["a.pose", "b.pose"]
    assert [p["words"][0]["word"] for p in answer["predictions"]] == [p["words"][0]["word"] for p in expected]
    assert [remark["file"] for remark in answer["skipped"]] == ["c.pose"]
    with pytest.raises(NotFoundError):
        uploads.find(service.store, sent)


def test_words_are_added_at_once_without_loss_and_can_be_removed(service, donor, built):
    before, question = service.get(built), as_json(only(ASKED, ASKED.label == NEW_WORD))
    new = only(LANGUAGE, (LANGUAGE.label == NEW_WORD) & (LANGUAGE.signer != NEW_SIGNER))
    halves = [{"upload": upload(service, new.take(np.array(clips)))} for clips in ([0, 1], [2, 3])]
    jobs = [service.post(f"{built}/add", json=half) for half in halves]
    assert [service.wait(f"jobs/{job['id']}")["state"] for job in jobs] == ["done", "done"]
    after = service.get(built)
    assert (after["words"], after["examples"], after["donor"]) == (7, 28, donor)
    assert sorted(after["added"]) == new.clip_id.tolist()
    best = service.post(f"{built}/predict/landmarks", json=question)["predictions"][0]["words"][0]
    assert best["word"] == service.get(f"{built}/examples/{best['example']}")["label"] == NEW_WORD
    assert service.api.get(f"{built}/examples/0", params={"revision": before["revision"]}).status_code == 409

    again = service.post(f"{built}/add", json={"upload": upload(service, new)})
    assert "has it already" in service.wait(f"jobs/{again['id']}")["error"]
    rebuilt = service.api.post("recognisers", json={"name": after["name"], "donor": donor, "corpus": "signs"})
    assert rebuilt.status_code == 409 and service.get(built) == after

    result(service, f"{built}/remove", json={"words": [NEW_WORD]})
    restored = service.get(built)
    assert (restored["estimate"], restored["added"]) == (before["estimate"], [])
    assert service.api.delete(built).status_code == 204 and service.api.get(built).status_code == 404


def test_examples_that_the_donor_saw_are_not_called_unseen(service, donor):
    result(service, "recognisers", json={"name": "own", "donor": donor, "corpus": "signs-donor", "shots": 3})
    record = service.get("recognisers/own")
    assert record["examples"] == 60 and record["estimate"]["seen_by_donor"] > 30
    assert not record["estimate"]["signer_disjoint"] and "the donor was trained on" in record["verdict"]


def test_bad_requests_are_refused_with_their_cause(service, donor, built):
    sound, words = {"name": "n", "donor": donor, "corpus": "signs"}, np.unique(LANGUAGE.label[:30]).tolist()
    for path, body, status, cause in [
        ("recognisers", sound | {"donor": "nobody"}, 404, "no donor"),
        ("recognisers", sound | {"after": "nothing"}, 404, "no job 'nothing' that imports"),
        ("recognisers", sound | {"corpus": "sings"}, 404, "Did you mean 'signs'"),
        ("recognisers", sound | {"name": "a/b"}, 422, "name: should start"),
        ("recognisers", sound | {"words": ["nothing"]}, 422, "no word 'nothing'"),
        (f"{built}/remove", {"words": words[1:]}, 422, "needs two words"),
        (f"{built}/remove", {"clips": ["nothing"]}, 422, "no clip 'nothing'"),
        (f"{built}/predict", {"path": str(service.home)}, 403, "SIGNLAB_IMPORT_ROOTS"),
        (f"{built}/predict/landmarks", {"clips": [{"landmarks": [[[0.5, 0.5]] * 48]}]}, 422, "49"),
        (f"{built}/predict/landmarks", {"clips": [{"landmarks": [[[1, 1]] * 48 + [[1, 1, 1]]]}]}, 422, "depth"),
    ]:
        response = service.api.post(path, json=body)
        assert response.status_code == status and cause in response.json()["detail"], response.text

    job = service.post(f"{built}/predict/upload", files={"file": ("cut.npz", as_npz(ASKED)[:500])})
    assert "cut.npz is not a whole" in service.wait(f"jobs/{job['id']}")["error"]
    (nobody,) = service.post(f"{built}/predict/landmarks", json={"clips": [{"landmarks": [[None] * 49]}]})[
        "predictions"
    ]
    assert nobody["none_of_these"] and nobody["warnings"] == ["No hand was found."]


def test_the_commands_build_without_a_donor_ask_before_replacing_and_teach(service, donor, tmp_path):
    def signlab(*arguments):
        return command(tmp_path, "recogniser", *arguments, url=service.url, token=TOKEN)

    build = ("build", "--corpus", "signs", "--name", "plain")
    first = json.loads(signlab(*build, "--json").stdout)
    assert first["donor"] is None and first["synthetic_parts"] == ["examples"]
    refused = signlab(*build)
    assert refused.returncode == 1 and "Replace 'plain'" in refused.stderr and "--replace" in refused.stderr
    assert "Warning: Its donor was trained on synthetic" in signlab(*build, "--donor", donor, "--replace").stdout
    assert json.loads(signlab("restore", "plain", "--json").stdout)["revision"] == first["revision"]

    (file := tmp_path / "take.pose").write_bytes(pose_bytes(ASKED.take(np.array([0]))))
    taught = signlab("add", "plain", file, "--as", "take.pose", "typo")
    assert f"take was taught as 'typo', but looks like '{ASKED.label[0]}'" in taught.stderr
    assert signlab("move", "plain", "--clip", "take", "--word", "mine").returncode == 0
    assert [
        (one["word"], one["clip"]) for one in json.loads(signlab("examples", "plain", "--json").stdout) if one["added"]
    ] == [("mine", "take")]
    assert (
        len(json.loads(signlab("predict", "plain", file, "--top", "7", "--json").stdout)["predictions"][0]["words"])
        == 7
    )


def test_python_builds_asks_and_teaches(service, donor):
    lab = connect(service.url, TOKEN)
    with pytest.warns(UserWarning, match="synthetic signs"):
        recogniser = lab.build_recogniser("notebook", "signs", donor)
    with pytest.raises(InputError, match="already"):
        lab.build_recogniser("notebook", "signs")
    answers = recogniser.predict(ASKED, top=6)
    assert len(answers) == 6 * len(ASKED) and set(answers.example) <= set(recogniser.examples()["clip"])

    new = only(ASKED, ASKED.label == NEW_WORD)
    with warnings.catch_warnings(action="ignore"):
        ((clip, word),) = recogniser.add(new, {str(new.clip_id[0]): "new"}).items()
    assert word == "new" and recogniser.move(clip, "newer").examples("newer")["clip"].tolist() == [clip]
    assert recogniser.remove(clip).record["words"] == 6 and recogniser.restore().record["words"] == 7
