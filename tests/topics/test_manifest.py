"""Reading a study's table."""

import pytest

from signlab.models.errors import InputError
from signlab.models.topics.spec import TopicSpec
from signlab.worker.topics.locations import Locator
from signlab.worker.topics.manifest import read_manifest
from tests.topics.made_up import table

HEADER = "video_id,split,topic,"
FOUR = ["a,train,x,", "b,train,y,", "c,val,x,", "d,test,y,"]


def read(folder, text, features="text", roots=None):
    (folder / "table.csv").write_text(text, newline="")
    return read_manifest(folder / "table.csv", TopicSpec(data="-", features=[features]), Locator(folder, roots))


def four(column, cells, *more):
    return "\n".join([HEADER + column, *(row + cell for row, cell in zip(FOUR, cells, strict=True)), *more])


def test_a_table_means_the_same_however_it_was_saved(tmp_path):
    plain = table()
    saved = "\ufeffMy videos\r\n" + plain.replace("\t", ";").replace("\n", "\r\n").replace(";val;", ";Validation;")
    saved = saved.replace("video_id", "Video ID").replace("transcript", "Text").replace("Cooking", "COOKING", 2)
    assert read(tmp_path, saved) == read(tmp_path, plain)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,test,x,other", "line 6: the video 'a' is in test, and in train on line 2"),
        ("a,train,x,1", "line 6: the video 'a' is listed again"),
        ("a,train,y,other", "another topic"),
        ("e,later,x,words", "line 6: 'split' is 'later'"),
        ("e,test,z,words", "No training video has the topic z"),
        ("e,test,x,", "line 6: 'transcript' is empty"),
        ("-fZc293MpJk-1-rgb_front,train,x,5\n-fZc293MpJk-2-rgb_front,test,x,6", "all recordings of a video in one"),
    ],
)
def test_a_flawed_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, four("transcript", "1234", row))


def test_every_recording_of_a_video_is_kept(tmp_path):
    assert [video.id for video in read(tmp_path, four("transcript", "1234", "a,train,x,again")).videos] == list("abcda")


def test_shared_signers_and_copies_are_noted(tmp_path):
    notes = read(tmp_path, four("signer,transcript", ["s1,one", "s2,two", "s2,three", "s1;s3,one"])).notes
    assert notes[0].startswith("1 of the 2 test signers") and notes[1].endswith("train or validation: d.")


def test_validation_is_taken_from_train_where_there_is_none(tmp_path):
    manifest = read(tmp_path, table(train=60, val=0))
    assert [sum(video.split == split for video in manifest.videos) for split in ("train", "val", "test")] == [51, 9, 12]
    assert "no validation split" in manifest.notes[0]


def test_validation_takes_whole_signers_where_it_can_and_whole_videos_always(tmp_path):
    def held_out(signer_of):
        rows = [f"v{i // 2},train,{i // 2 % 2},{signer_of(i)},text {i}" for i in range(80)]
        manifest = read(tmp_path, "\n".join([HEADER + "signer,transcript", *rows, "t,test,0,z,new"]))
        train, val = ([v for v in manifest.videos if v.split == split] for split in ("train", "val"))
        assert 12 <= len(val) <= 16 and not {v.id for v in train} & {v.id for v in val}
        return manifest.notes

    notes = held_out(lambda i: f"s{i // 8}")
    assert "whole signers" in notes[0] and notes[2] == "None of the 2 validation signers also appear in train."
    notes = held_out(lambda i: f"s{i % 2}")  # both signers recorded every video
    assert "whole videos" in notes[0] and notes[2] == "2 of the 2 validation signers also appear in train."


def test_a_pattern_joins_sentences_in_their_order(tmp_path):
    for name in ("-a[_10.npy", "-a[_2.npy", "b.npy"):
        (tmp_path / name).touch()
    manifest = read(tmp_path, four("features", ["-a[_*.npy", *["b.npy"] * 3]), "i3d")
    assert manifest.videos[0].inputs["i3d"].paths == (str(tmp_path / "-a[_2.npy"), str(tmp_path / "-a[_10.npy"))


def test_a_changed_file_gets_a_new_stamp(tmp_path):
    stamps = set()
    for content in (b"one", b"longer"):
        (tmp_path / "b.npy").write_bytes(content)
        stamps.add(read(tmp_path, four("features", ["b.npy"] * 4), "i3d").videos[0].inputs["i3d"].stamp)
    assert len(stamps) == 2


def test_missing_files_are_counted(tmp_path):
    (tmp_path / "b.npy").touch()
    with pytest.raises(InputError, match=r"2 of the table's paths lead to nothing: gone.npy \(line 2\), z\*"):
        read(tmp_path, four("features", ["gone.npy", "b.npy", "b.npy", "z*"]), "i3d")


@pytest.mark.parametrize("cell", ["../outside.npy", "link.npy", "l*.npy", "../*.npy"])
def test_paths_stay_below_the_import_roots(tmp_path, cell):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "outside.npy").touch()
    (root / "link.npy").symlink_to(tmp_path / "outside.npy")
    with pytest.raises(InputError, match="outside the folders"):
        read(root, four("features", [cell] * 4), "i3d", [root])


def test_the_authors_folder_is_read(tmp_path):
    for split, rows in {"train": ["a\t10", "b\t2"], "val": ["c\t2"], "test": ["-d\t10"]}.items():
        lines = ["VIDEO_ID\tCATEGORY_ID\tSTART_FRAME\tEND_FRAME", *(f"{row}\t3\t40" for row in rows)]
        (tmp_path / f"{split}.csv").write_text("\n".join(lines))
        (tmp_path / f"{split}.h5").touch()
    manifest = read_manifest(tmp_path, TopicSpec(data="-", features=["i3d"]), Locator(tmp_path))
    last = manifest.videos[-1].inputs["i3d"]
    assert manifest.topics == ["2", "10"]
    assert (last.paths, last.dataset, last.start, last.end) == ((str(tmp_path / "test.h5"),), "-d", 3, 40)
