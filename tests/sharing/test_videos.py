"""Kept videos."""

import zipfile
from contextlib import nullcontext
from itertools import islice

import av
import numpy as np
import pytest

from signlab.app.dashboard import players
from signlab.app.operations.backup import back_up, restore
from signlab.app.store import expiry, videos
from signlab.worker.importing.playable import write_playable
from signlab.worker.tracking import Segment
from signlab.worker.tracking.video import Video
from tests.servers import postgres
from tests.topics.lab import Lab
from tests.tracking.videos import numbered, numbers, read, write


def film(lab, name, first, codec="libx264"):
    return write(lab.data / name, islice(numbered(first + 6), first, None), codec)


def imported(lab, path="signs", name="signs", **options):
    job = lab.job("corpora", json={"path": str(lab.data / path), "name": name, **options})
    assert job["state"] == "done", job["error"]
    return lab.api.get(f"corpora/{name}").json()


def stored_videos(lab):
    return [key for key in lab.store.files.keys() if key.startswith("videos/")]  # noqa: SIM118


def video_of(lab, word, name="signs", **options):
    (clip,) = lab.api.get(f"corpora/{name}/clips", params={"word": word}).json()["clips"]
    return lab.api.get(f"corpora/{name}/video", params={"clip": clip["clip_id"]}, **options)


def frames_shown(response, folder):
    assert response.headers["content-type"] == "video/mp4", response.text
    (path := folder / "shown.mp4").write_bytes(response.content)
    return numbers(read(path))


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mpeg4"), ("a.webm", "libvpx"), ("a.gif", "gif")])
def test_any_format_becomes_h264_cut_to_its_segment(tmp_path, name, codec):
    write_playable(write(tmp_path / name, numbered(30), codec, 10), Segment(1, 2), out := tmp_path / "out.mp4")
    with av.open(str(out)) as container:
        assert [(s.codec_context.name, s.codec_context.pix_fmt) for s in container.streams] == [("h264", "yuv420p")]
    assert numbers(track := read(out)) == list(range(10, 20))
    assert track.time == pytest.approx(np.arange(10) / 10, abs=0.002)
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")  # it plays before it has all come


def test_a_phones_video_is_upright_small_and_without_sound(tmp_path):
    image = np.full((700, 1280, 3), (200, 120, 40), np.uint8)
    phone = write(tmp_path / "a.mov", [image] * 3, rotation=90, sound_seconds=1)
    write_playable(phone, None, out := tmp_path / "out.mp4")
    shown = next(iter(Video(out))).image
    assert shown.shape == (960, 524, 3) and shown[9, 9] == pytest.approx([200, 120, 40], abs=6)
    with av.open(str(out)) as container:
        assert not container.streams.audio


@pytest.mark.parametrize("elsewhere", [False, True], ids=["sqlite-folder", "postgres-remote"])
def test_videos_are_kept_by_choice_and_go_with_their_corpus(tmp_path, synthetic_tracker, elsewhere):
    with postgres() if elsewhere else nullcontext() as url:
        lab = Lab(tmp_path, database_url=url, storage_url=f"memory://{tmp_path.name}" if elsewhere else None)
        film(lab, "signs/cat/1.mp4", 0), film(lab, "signs/dog/1.avi", 8, "mpeg4")
        plain = imported(lab)
        assert (plain["videos"], stored_videos(lab), video_of(lab, "dog").status_code) == (0, [], 404)

        kept = imported(lab, keep_videos=True)
        assert (kept["videos"], kept["version"]) == (2, plain["version"])
        assert frames_shown(whole := video_of(lab, "dog"), tmp_path) == list(range(8, 14))
        part = video_of(lab, "dog", headers={"Range": "bytes=10-99"})
        assert (part.status_code, part.content) == (206, whole.content[10:100])
        reader = lab.api.post("tokens", json={"name": "reader"}).json()["token"]
        assert video_of(lab, "dog", headers={"Authorization": f"Bearer {reader}"}).status_code == 403

        imported(lab, name="twin", keep_videos=True)
        assert lab.api.delete("corpora/signs").status_code == 204
        assert (len(stored_videos(lab)), video_of(lab, "dog", "twin").status_code) == (2, 200)
        assert lab.api.delete("corpora/twin/videos").status_code == 204
        assert (lab.api.get("corpora/twin").json()["videos"], stored_videos(lab)) == (0, [])
        assert not [p for p in lab.store.files.cache.rglob("*") if p.is_file() and b"ftyp" in p.read_bytes()[:8]]
        lab.store.engine.dispose()


def test_videos_follow_the_clips_through_imports_and_backups(lab, tmp_path):
    film(lab, "signs/cat/1.mp4", 0), film(lab, "more/dog/1.mp4", 8), film(lab, "last/cat/1.mp4", 16)
    imported(lab, keep_videos=True)
    assert imported(lab, "more", mode="add")["videos"] == 1
    assert (video_of(lab, "cat").status_code, video_of(lab, "dog").status_code) == (200, 404)
    exported = tmp_path / "export.zip"
    exported.write_bytes(lab.api.get("corpora/signs/export").content)
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(exported).namelist()} == {"npy"}

    assert back_up(lab.store, tmp_path / "lab.zip").missing == []
    (tmp_path / "copy").mkdir()
    restore((copy := Lab(tmp_path / "copy")).store, tmp_path / "lab.zip")
    expiry.sweep(copy.store)
    assert frames_shown(video_of(copy, "cat"), tmp_path)[0] == 0

    imported(lab, "last", mode="replace")  # the same clip id, from another video
    assert (video_of(lab, "cat").status_code, stored_videos(lab)) == (404, [])


def test_a_recognisers_answer_plays_the_entrys_own_video_until_the_corpus_goes(taught, tmp_path):
    for word, first in (("cat", 0), ("dog", 8)):
        film(taught, f"signs/{word}.mp4", first)
    imported(taught, keep_videos=True)
    donor = taught.api.get("recognisers/signs").json()["donor"]
    assert taught.job("recognisers", json={"name": "book", "corpus": "signs", "donor": donor})["state"] == "done"
    answer = taught.job("recognisers/book/predict", json={"path": str(taught.data / "signs/dog.mp4")})["result"]
    example = answer["predictions"][0]["words"][0]["clip"]

    def shown():
        return players.example(taught.store, "dog", "book", example).children[1].to_plotly_json()

    assert frames_shown(taught.api.get(f"http://signlab{shown()['props']['data-video']}"), tmp_path)[0] == 8
    taught.api.delete("corpora/signs")
    assert taught.api.get(shown()["props"]["data-playback"].lstrip("/")).json()["time"]
    assert taught.api.get("recognisers/book/example/video", params={"clip": example}).status_code == 404


def test_a_cut_clip_plays_its_own_part(lab, tmp_path):
    write(lab.data / "signs/long.mp4", numbered(30), rate=10)
    (lab.data / "signs/list.csv").write_text("path,label,start,end\nlong.mp4,cat,0,1\nlong.mp4,dog,2,2.5\n")
    imported(lab, "signs/list.csv", keep_videos=True)
    assert frames_shown(video_of(lab, "dog"), tmp_path) == list(range(20, 25))


def test_the_videos_of_a_cancelled_import_wait_a_day_for_a_retry(lab, monkeypatch):
    film(lab, "signs/cat/1.mp4", 0)
    job = lab.api.post("corpora", json={"path": str(lab.data / "signs"), "name": "a", "keep_videos": True}).json()
    lab.work(2)
    lab.api.post(f"jobs/{job['id']}/cancel")
    expiry.sweep(lab.store)
    assert len(stored_videos(lab)) == 1
    monkeypatch.setattr(videos, "_RETRY_SECONDS", -5)
    expiry.sweep(lab.store)
    assert stored_videos(lab) == []
