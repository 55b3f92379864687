"""Drafts: from dropped files to the import that a build follows."""

import pytest

from signlab.app.dashboard.recogniser.text import plain
from tests.topics.lab import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def add(lab, names, **fields):
    files = [("file", (name, name.encode())) for name in names]
    response = lab.api.post("recogniser-drafts", files=files, data=fields)
    assert response.status_code == 201, response.text
    lab.work()
    return response.json()["id"], f"recogniser-drafts/{response.json()['id']}", response.json()["sources"][-1]["upload"]


def words(lab, path):
    return {clip["file"]: clip["label"] for source in lab.api.get(path).json() for clip in source["clips"]}


def test_each_drop_is_read_on_its_own(lab):
    draft, path, upload = add(lab, ["signs/animals/cat.mp4", "signs/colours/red.mp4"])
    add(lab, ["IMG_0042.MOV"], draft=draft)
    add(lab, ["Recording 10.15.00.webm"], draft=draft, word="this/it")
    lab.api.post(f"{path}/sources/{upload}/reread", json={"names": "word"})
    assert "still being looked at" in lab.api.post(f"{path}/make", json={"name": "mine"}).json()["detail"]
    lab.work()
    lab.api.post(f"{path}/rename", json={"old": "red", "word": " blue "})
    assert words(lab, path) == {
        "Recording 10.15.00.webm": "this/it",
        "IMG_0042.MOV": "",
        "animals/cat.mp4": "cat",
        "colours/red.mp4": "blue",
    }
    video = lab.api.get(f"{path}/sources/{upload}/video", params={"file": "animals/cat.mp4"})
    assert video.content == b"signs/animals/cat.mp4"


def test_a_doubt_is_settled_first_and_making_twice_makes_one(lab):
    _, path, upload = add(lab, ["year 7.mp4", "year 8.mp4"])
    assert "answer the question" in lab.api.post(f"{path}/make", json={"name": "mine"}).json()["detail"]
    lab.api.post(f"{path}/sources/{upload}/reread", json={"names": "word-number"})
    lab.work()
    first, second = (lab.api.post(f"{path}/make", json={"name": "mine"}).json() for _ in range(2))
    assert first["id"] == second["id"]
    assert lab.api.delete(f"{path}/sources/{upload}").status_code == 422

    importing = next(job for job in lab.api.get("jobs").json() if job["kind"] == "corpus.import_clips")
    lab.api.post(f"jobs/{importing['id']}/cancel")
    lab.api.post(f"{path}/sources/{upload}/correct", json={"file": "year 7.mp4", "word": ""})
    assert "two words" in lab.api.post(f"{path}/make", json={"name": "mine"}).json()["detail"]


def test_a_read_only_token_sees_no_draft(lab):
    _, path, upload = add(lab, ["cat.mp4"])
    reader = {"Authorization": f"Bearer {lab.api.post('tokens', json={'name': 'reader'}).json()['token']}"}
    for address in (path, f"{path}/sources/{upload}/video?file=cat.mp4"):
        assert lab.api.get(address, headers=reader).status_code == 403


def test_messages_lose_their_flags():
    assert plain("Its frame rate is unknown. Pass --fps.") == "Its frame rate is unknown."
    assert plain("--fps is wrong.") == "--fps is wrong."
