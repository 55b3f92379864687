from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from signlab.app.operations import dominance
from signlab.models.clips import Clips
from signlab.models.corpus import synthetic
from signlab.models.errors import InputError
from signlab.models.handedness.network import ARM, check_learning, start_learning
from signlab.models.handedness.pooling import Dominance, sides
from signlab.models.handedness.teacher import Lesson
from signlab.models.npz import read_npz
from signlab.models.recipes import View
from tests.service import add_corpus, command, command_json
from tests.shared import DATA, needs_shared

TEACHER, TARGET = synthetic.generate(30, 6, left_handed=0.5, seed=3), synthetic.generate(12, 8, seed=4)
LEFT = TARGET.columns["handedness"] == "left"


ONE_HANDED = np.char.endswith(TARGET.label, "-one")
TWO_HANDED = TARGET.take(np.flatnonzero(~ONE_HANDED))


def taught_by(corpus):
    network, training, lesson = start_learning(corpus, "smoke")
    assert not set(corpus.label[training.chosen.cpu()]) & set(corpus.label[lesson.held_out])
    deque(training.epochs())
    check_learning(network, corpus, lesson)
    return network


@pytest.fixture(scope="module")
def network():
    return taught_by(replace(TEACHER, columns={}))


def lesson_of(corpus):
    return Lesson.of(Clips.prepare(corpus, View(), ARM), corpus.label, corpus.signer)


def test_one_handed_signs_give_signers_away():
    np.testing.assert_array_equal(lesson_of(TARGET).side, np.where(LEFT, 1, -1))
    called_left = lesson_of(replace(TARGET, signer=np.full(len(TARGET), ""))).side > 0  # each clip stands alone
    assert called_left.any() and (LEFT & ONE_HANDED)[called_left].all()


def test_a_hand_lost_in_a_two_handed_word_shows_no_side():
    lost = np.repeat(TWO_HANDED.signer == TWO_HANDED.signer[0], TWO_HANDED.lengths)
    xy = TWO_HANDED.xy.copy()
    xy[lost, 28:] = np.nan
    assert not lesson_of(replace(TWO_HANDED, xy=xy)).side.any()


def test_a_teacher_whose_network_fails_on_held_out_clips_is_refused():
    """Its signers' names say nothing of their hands."""
    shuffled = TEACHER.mirrored(np.random.default_rng(0).random(len(TEACHER)) < 0.5)
    with pytest.raises(InputError, match="held-out one-handed clips"):
        taught_by(shuffled)


@needs_shared
@pytest.mark.parametrize(("name", "cause"), [("bsl15", "0 one-handed words"), ("libras11", "1 two-handed")])
def test_real_corpora_that_would_teach_the_opposite_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        start_learning(read_npz(DATA / f"corpora/{name}.npz"))


def test_it_finds_the_leading_hand_of_two_handed_signs_without_labels(network):
    two_handed = np.char.endswith(TARGET.label, "-base")
    assert two_handed.any() and np.mean((network.read(TARGET)[0] > 0)[two_handed] == LEFT[two_handed]) > 0.9


def test_a_mirror_negates_every_verdict(network):
    image = TARGET.mirrored(np.ones(len(TARGET), bool))
    found, opposite = (Dominance.of(*network.read(c), c.label, c.signer) for c in (TARGET, image))
    np.testing.assert_allclose(opposite.alone, -found.alone, atol=1e-2)
    np.testing.assert_allclose(opposite.pooled, -found.pooled, atol=1e-2)


def test_a_clip_without_hands_has_no_side(network):
    xy = TARGET.xy.copy()
    xy[: TARGET.offsets[1], 7:] = np.nan
    found = Dominance.of(*network.read(replace(TARGET, xy=xy)), TARGET.label, TARGET.signer)
    assert sides(found.alone)[0] == sides(found.pooled)[0] == "neither"


def test_pooling_corrects_a_word_that_the_network_reads_backwards():
    word, signer = np.divmod(np.arange(30), 6)
    truth = np.where(signer < 2, 1, -1)
    logits = truth * np.where(word == 0, -1.0, 3.0)
    found = Dominance.of(logits, 0.7 * truth[:, None] * np.eye(5)[word], word.astype(str), signer.astype(str))
    np.testing.assert_array_equal(np.sign(found.pooled), truth)
    assert list(found.by_signer(signer.astype(str)).values()) == ["left"] * 2 + ["right"] * 4
    assert found.by_signer(np.full(30, "")) == {}


def test_it_says_what_to_do_when_it_cannot_answer(store):
    add_corpus(store, "few", synthetic.generate(2, 2))
    with pytest.raises(InputError, match="at least 50"):
        dominance.start(store, "few", dominance.DominanceRequest())
    with pytest.raises(InputError, match="signlab dominance few"):
        dominance.get_dominance(store, "few")
    done = command(store.settings.home, "dominance", "few", "--learn-from", "absent")
    assert done.returncode and "no corpus 'absent'" in done.stderr


def test_by_command_rest_and_page(service, page):
    add_corpus(service.store, "dominance-teacher", TEACHER)
    add_corpus(service.store, "dominance-target", TARGET)
    add_corpus(service.store, "dominance-bad", TWO_HANDED)
    page.goto("/corpora/dominance-target?view=leading")
    page.get_by_role("link", name="dominance-bad (synthetic)").click()
    page.get_by_role("button", name="Learn from dominance-bad").click()
    expect(page.get_by_text("it has 0 one-handed words")).to_be_visible(timeout=60_000)
    refused = command(service.home, "dominance", "dominance-target", "--learn-from", "dominance-bad")
    assert refused.returncode and "cannot teach dominance" in refused.stderr
    page.get_by_role("link", name="dominance-teacher (synthetic)").click()

    options = "--learn-from", "dominance-teacher", "--preset", "smoke"
    found = command_json(service.home, "dominance", "dominance-target", *options)
    truth = dict(zip(TARGET.signer.tolist(), TARGET.columns["handedness"].tolist(), strict=True))
    assert {row["signer"]: row["side"] for row in found["signers"]} == truth
    assert {row["signer"]: row["handedness"] for row in found["signers"]} == truth
    assert found["check"]["right"] >= 0.8 * found["check"]["clips"] > 0 and not found["warnings"]
    assert [clip["clip_id"] for clip in found["clips"]] == TARGET.clip_id.tolist()
    assert found["overall"]["alone"] == pytest.approx(np.mean([clip["alone"] == "left" for clip in found["clips"]]))
    assert service.get("corpora/dominance-target/dominance", limit=2, offset=3)["clips"] == found["clips"][3:5]
    expect(page.get_by_text("Learned from dominance-teacher.")).to_contain_text("column for 8 of 8 signers")
    expect(page.get_by_role("columnheader", name="Corpus's handedness")).to_be_visible()
