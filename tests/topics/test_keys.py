"""What decides whether a topic job is done again."""

from dataclasses import replace

from signlab.models.topics.encoders import EncoderVersion
from signlab.models.topics.jobs import EmbedTranscripts, Location, TrackVideo
from tests.topics.made_up import table, tiny_encoder

E5 = EncoderVersion("intfloat/e5-base-v2", "query: ", "f52bf8ec8c7124536f0efb74aca902b2995e5bcd", "float32")


def embedding(encoder):
    return EmbedTranscripts(dataset="d", encoder=encoder, start=0, end=320).key()


def test_keys_are_pinned(lab):
    """A key covers every setting, defaults included. One that changes here makes users' stored work run again."""
    (lab.data / "topics.tsv").write_text(table())
    report = lab.report(architectures=["lstm", "tfidf"], training={"learning_rate": 0.01, "epochs": 1})
    assert [result["detectors"][0]["id"] for result in report["results"]] == ["8e4b9eda7e98a2fc", "cd65f3e5f6679407"]
    assert embedding(E5) == "70520add1f2100ae"
    assert TrackVideo(location=Location(("/a.mp4",), "video", "s"), tracker="t").key() == "31f91bb953e6d99c"


def test_each_part_of_an_encoder_is_in_the_key():
    changes = [{}, {"prefix": ""}, {"revision": "other"}, {"precision": "bfloat16"}, *[{"revision": None}] * 2]
    assert len({embedding(replace(E5, **change)) for change in changes}) == len(changes)


def test_other_weights_in_the_same_folder_are_other_work(lab):
    (lab.data / "topics.tsv").write_text(table())
    done = []
    for seed in (0, 0, 1):
        lab.submit(architectures=["best"], encoders=[tiny_encoder(lab.data / "encoder", seed)])
        done.append(lab.work()[-2:])
    assert done == [["topics.embed", "topics.fit"], ["topics.plan"], ["topics.embed", "topics.fit"]]
