import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from signlab.models.audit import audit
from signlab.models.audit.corpus import select_clips
from signlab.models.audit.hands import clip_flags
from signlab.models.audit.playback import playback
from signlab.models.corpus import Clip, Corpus
from signlab.models.corpus.hand_motion import hand_motion, leads
from signlab.models.corpus.skeleton import LEFT_HAND, NODES
from signlab.models.corpus.synthetic import generate
from signlab.models.measures import measure
from signlab.models.npz import read_npz
from tests.shared import DATA, needs_shared

# Per cent: hand missing; left-dominant on stored coordinates, without and with gaps skipped; and centred
PUBLISHED = {
    "wlasl-hands": (52, 25, 17, None),
    "wlasl-holistic": (66, 15, 14, None),
    "include50": (19, 23, 15, 14),
    "bsl15": (48, 45, 30, 30),
    "libras11": (91, 8, 4, 5),
    "lsm21": (90, 17, 13, 12),
    "dgs8": (87, 25, 18, None),
    "hzj9-mirrored": (99, 98, 93, 92),
}


def audited(corpus):
    return audit(corpus, measure(corpus))


@pytest.fixture(scope="module")
def corpus():
    return generate(words=6, signers=6, repeats=2, left_handed=0)


@needs_shared
@pytest.mark.parametrize("name", PUBLISHED)
def test_real_corpora_agree_with_their_published_figures(name):
    corpus = read_npz(DATA / "corpora" / f"{name}.npz")
    missing, stored, stored_tracked, centred = PUBLISHED[name]
    result = audited(corpus)
    assert round(100 * result.overall.hand_missing) == missing
    on_stored = [(leads(hand_motion(corpus.xy, corpus.offsets, skip)) == "left").mean() for skip in (False, True)]
    assert [round(100 * share) for share in on_stored] == [stored, stored_tracked]
    assert centred in (None, round(100 * result.overall.left_dominant))
    assert result.mirroring.looks_mirrored == (name == "hzj9-mirrored")


def test_a_mirrored_corpus_looks_it(corpus):
    straight, mirrored = audited(corpus), audited(corpus.mirrored(np.ones(len(corpus), bool)))
    assert (straight.mirroring.looks_mirrored, mirrored.mirroring.looks_mirrored) == (False, True)
    assert mirrored.overall.left_missing == straight.overall.right_missing
    assert mirrored.overall.left_dominant == straight.overall.right_dominant


def test_one_prolific_left_hander_is_not_a_mirror(corpus):
    first = np.flatnonzero(corpus.signer == corpus.signer[0])
    many = corpus.take(np.concatenate([np.arange(len(corpus)), np.tile(first, 20)]))
    assert not audited(many.mirrored(many.signer == corpus.signer[0])).mirroring.looks_mirrored


def test_the_leading_hand_belongs_to_the_signer_and_missing_hands_to_the_word():
    result = audited(generate(words=12, signers=10, left_handed=0.5))
    assert result.tracked_lead_icc.signer.low > result.tracked_lead_icc.word.high
    assert result.missing_icc.word.low > result.missing_icc.signer.high


def test_every_share_selects_the_clips_it_counts(corpus):
    measures, result = measure(corpus), audited(corpus)
    for field, rows in (("word", result.words), ("signer", result.signers)):
        for row in rows:
            for share in clip_flags(corpus, measures):
                chosen = select_clips(corpus, measures, only=share, **{field: row.name})
                assert len(chosen) == round(getattr(row, share) * row.clips)


def test_duplicates_and_shared_signers():
    xy = np.random.default_rng(0).random((4, 5, NODES, 2))
    blank = np.full((5, NODES, 2), np.nan)
    rows = [(xy[0], "a", "ann", "train"), (xy[1], "b", "bob", "train"), (xy[0], "b", "cy", "test")]
    rows += [(xy[2], "a", "ann", "test"), (blank, "a", "cy", "test"), (blank, "b", "cy", "test")]
    clips = [
        Clip(str(i), word, points, who, columns={"split": split}) for i, (points, word, who, split) in enumerate(rows)
    ]
    result = audited(Corpus.from_clips(clips))
    assert [asdict(group) for group in result.duplicates] == [
        {"clip_ids": ["0", "2"], "words": ["a", "b"], "signers": ["ann", "cy"], "splits": ["test", "train"]}
    ]
    assert [(s.name, s.shared_signers, s.seen_in_training) for s in result.splits] == [
        ("train", ["ann"], None),
        ("test", ["ann"], 0.25),
    ]
    assert result.handless_clips == 2


def test_supportable_shots(corpus):
    # Five support signers with two clips each is the most that leaves a signer to test on.
    assert {s.shots: s.words for s in audited(corpus).shots} == {1: 6, 2: 6, 3: 6, 5: 6, 10: 6, 20: 0}
    nameless = audited(replace(corpus, signer=np.full(len(corpus), "")))
    assert (nameless.group, nameless.signers, nameless.lead_icc) == ("clip", [], None)


def test_recovered_hands_still_count_as_missed():
    recovered = np.array([[True, False]] * 3 + [[False, False]])
    clip = Clip("a", "a", np.random.default_rng(0).random((4, NODES, 2)), recovered=recovered)
    corpus = Corpus.from_clips([clip])
    assert (audited(corpus).overall.hand_missing, audited(corpus).overall.missed_at_first) == (0, 1)
    assert playback(corpus, 0).hands["left"].state == ["recovered"] * 3 + ["tracked"]


def test_playback_shows_a_clip_and_its_mirror_image_in_one_canonical_form(corpus):
    measures = measure(corpus)
    index = int(np.flatnonzero(measures.dominance == "right")[0])
    straight, mirrored = playback(corpus, index), playback(corpus.mirrored(np.ones(len(corpus), bool)), index)
    assert (straight.dominance, mirrored.dominance) == ("right", "left")
    one, other = (np.array([p for frame in c.canonical for p in frame if p]) for c in (straight, mirrored))
    np.testing.assert_allclose(one, other, atol=0.01)
    assert sum(straight.hands["right"].motion) == pytest.approx(measures.motion[index, 1], abs=0.05)


@pytest.mark.parametrize("frames", [1, 3])
def test_degenerate_clips_give_valid_json(frames):
    still, handless = np.full((frames, NODES, 2), 0.5), np.full((frames, NODES, 2), 0.4)
    handless[:, LEFT_HAND.start :] = np.nan
    corpus = Corpus.from_clips([Clip(str(i), "w", xy) for i, xy in enumerate([still, handless, still * np.nan])])
    records = [audited(corpus), *(playback(corpus, index) for index in range(3))]
    assert len(json.loads(json.dumps([asdict(record) for record in records], allow_nan=False))) == 4
