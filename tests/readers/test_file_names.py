"""Flat folders, whose files are named by their words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signlab.models.corpus.file_names import read_names
from signlab.models.corpus.synthetic import generate
from signlab.models.errors import InputError
from signlab.models.npz import write_npz
from tests.readers.files import plan, rows, write
from tests.readers.test_own_data import zipped

TAKES = ["", "_2", " (2)", "(3)", " 2", "-2", "2", " copy", " copy 2", " - Copy (2)", " take 3", "_v2", "~2", ".mp4"]
TAKES += ["_20240501_120000", " 2024-05-01 at 10.15.00", " (copy)", " (another copy)", " (Copy 2)", " (3rd copy)"]
TAKES += [" - Kopie (2)", " のコピー", " - 副本", " [2]", "_Trim", " - Trim", "\u200b"]
CAMERAS = ["IMG_0042", "IMG_E0042 (1)", "VID_20240501_120000", "VID-20240501-WA0003", "PXL_20240501_101500123.TS"]
CAMERAS += ["WhatsApp Video 2024-05-01 at 10.15.00", "20240501_120000", "trim.0A1B2C3D-1111-2222-3333-444455556666"]
CAMERAS += ["Screen Recording 2024-05-01 at 10.15.00", "GOPR0042", "video_2024-05-01_10-15-00", "Copy of MVI_0042"]


def words(*stems, names=None):
    found, doubt = read_names(stems, names)
    assert doubt is None
    return [named.word for named in found]


@given(st.permutations(["hello", "привет", "don't", "t-shirt", "movie", "copy", "take"]), st.sampled_from(TAKES))
def test_a_further_take_is_the_same_word(vocabulary, mark):
    assert words(*vocabulary, vocabulary[0] + mark) == [*vocabulary, vocabulary[0]]


@pytest.mark.parametrize(
    ("stems", "expected"),
    [
        (["Hello", "hello (2)", "thank_you", "Thank you 2", "I", "i"], ["hello"] * 2 + ["thank you"] * 2 + ["I", "i"]),
        (["01 cat", "02. dog", "03_guinea pig"], ["cat", "dog", "guinea pig"]),
        (
            ["cat", "dog_2", "covid 19", "2 weeks", "5", "5_2", "bird"],
            ["cat", "dog", "covid 19", "2 weeks", *"55", "bird"],
        ),
        (["thank you", "thank-you", "Kopie von thank_you", "don't", "don’t"], ["thank you"] * 3 + ["don't"] * 2),
        (["cat", "dog", "b12", "mp3"], ["cat", "dog", "b12", "mp3"]),
        (["01 cat", "02 cat", "3 dog"], ["cat", "cat", "dog"]),
        (["video", "video (1)"], [""] * 2),
        (["cat1", "cat2", "dog1"], ["cat", "cat", "dog"]),
        (["good_morning", "good_night", "thank_you"], ["good morning", "good night", "thank you"]),
        (["cat", *CAMERAS], ["cat"] + [""] * len(CAMERAS)),
        (["1", "2", "3"], [""] * 3),
        (["clip1", "clip2"], [""] * 2),
    ],
)
def test_names_as_people_write_them(stems, expected):
    assert words(*stems) == expected


def test_a_flat_folder_and_its_zips_read_alike(tmp_path):
    names = ["hello.mp4", "hello (2).MOV", "bye_2.mp4", "IMG_0042.MOV"]
    sources = [write(tmp_path / "signs", names), zipped(tmp_path / "a.zip", names)]
    for source in [*sources, zipped(tmp_path / "b.zip", [f"Class 3/{name}" for name in names])]:
        found = plan(source)
        assert [row[:2] for row in rows(found)] == [("bye_2", "bye"), ("hello", "hello"), ("hello (2)", "hello")]
        assert [(r.file[-12:], r.reason) for r in found.skipped] == [("IMG_0042.MOV", "Its name says no word.")]
        assert [file.label for file in found.preview().files] == ["bye", "hello", "hello", ""]


def test_a_zip_of_one_words_folder_keeps_that_word(tmp_path):
    for names in (["hi/1.mp4", "hi/2.mp4"], ["hi/hi ann.mp4", "hi/hi bob.mp4"]):
        assert {row[1] for row in rows(plan(zipped(tmp_path / "a.zip", names)))} == {"hi"}
    by_signer = plan(zipped(tmp_path / "a.zip", ["hi/ann.mp4", "hi/bob.mp4"]), pattern="{signer}")
    assert [row[1:3] for row in rows(by_signer)] == [("hi", "ann"), ("hi", "bob")]


def test_doubtful_names_are_asked_about(tmp_path):
    years = write(tmp_path / "years", ["year 7.mp4", "year 8.mp4", "cat.mp4"])
    assert "'year 7' ends in a number" in plan(years).problem
    assert [row[1] for row in rows(plan(years, names="word-number"))] == ["cat", "year 7", "year 8"]
    assert [row[1] for row in rows(plan(years, names="word"))] == ["cat", "year", "year"]
    signed = write(tmp_path / "signed", ["hi_ann_1.mp4", "hi_bob_1.mp4", "thank_you_ann_2.mp4", "bye_bob.mp4"])
    assert "--names 'word-signer'" in plan(signed).problem
    assert rows(plan(signed, names="word-signer"))[-1][1:3] == ("thank you", "ann")
    assert "IMG_0001.MOV" in plan(write(tmp_path / "phone", ["IMG_0001.MOV", "IMG_0002.MOV"])).problem


def test_quantities_are_not_silently_one_word():
    stems = ["1 month", "2 weeks", "3 weeks"]
    assert read_names(stems)[1].name == "2 weeks"
    assert (words(*stems, names="word-number"), words(*stems, names="word")) == (stems, ["month", "weeks", "weeks"])
    assert words("01 year 7", "02 year 8", names="word-number") == ["year 7", "year 8"]


def test_names_overrule_folders_of_topics(tmp_path):
    found = plan(write(tmp_path, ["food/orange.mp4", "colours/red.mp4"]), names="word")
    assert [row[:2] for row in rows(found)] == [("colours/red", "red"), ("food/orange", "orange")]


def test_single_clips_are_corrected(tmp_path):
    folder = write(tmp_path / "phone", ["IMG_0001.MOV", "IMG_0002.MOV", "IMG_0003.MOV", "cat.mp4", "dgo.mp4"])
    found = plan(folder, labels={"IMG_0001.MOV": "cat", "dgo.mp4": " dog", "cat.mp4": ""})
    assert [row[:2] for row in rows(found)] == [("IMG_0001", "cat"), ("dgo", "dog")]
    assert len(found.skipped) == 3
    with pytest.raises(InputError, match="no such clip"):
        plan(folder, labels={"dog.mp4": "dog"})

    write_npz(corpus := generate(2, 2), tmp_path / "a.npz")
    labels = {corpus.clip_id[0]: "a much longer word than any other", corpus.clip_id[1]: ""}
    assert plan(tmp_path / "a.npz", labels=labels).corpus.label.tolist() == [*labels.values()][:1] + [*corpus.label[2:]]
