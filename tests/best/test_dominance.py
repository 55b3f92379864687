from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from signlab.app.operations import dominance
from signlab.models.clips import Clips
from signlab.models.corpus import synthetic
from signlab.models.errors import InputError
from signlab.models.handedness.network import ARM, apparent_sides, recipe_for, start_learning
from signlab.models.handedness.pooling import Dominance, sides
from signlab.models.recipes import View
from tests.service import add_corpus, command, command_json

TEACHER, TARGET = synthetic.generate(30, 6, left_handed=0.5, seed=3), synthetic.generate(12, 8, seed=4)
LEFT = TARGET.columns["handedness"] == "left"


@pytest.fixture(scope="module")
def network():
    network, training = start_learning(replace(TEACHER, columns={}), recipe_for(len(TEACHER), "smoke"))
    deque(training.epochs())
    return network


def test_one_handed_signs_give_signers_away():
    clips, left = Clips.prepare(TARGET, View(), ARM), np.where(LEFT, 1, -1)
    np.testing.assert_array_equal(apparent_sides(clips, TARGET.signer), left)
    called_left = apparent_sides(clips, np.full(len(TARGET), "")) > 0  # with no signers, each clip stands alone
    assert called_left.any() and (LEFT & np.char.endswith(TARGET.label, "-one"))[called_left].all()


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
    page.goto("/corpora/dominance-target?view=leading")
    expect(page.get_by_role("button", name="Learn from")).to_be_visible()

    options = "--learn-from", "dominance-teacher", "--preset", "smoke"
    found = command_json(service.home, "dominance", "dominance-target", *options)
    truth = dict(zip(TARGET.signer.tolist(), TARGET.columns["handedness"].tolist(), strict=True))
    assert {row["signer"]: row["side"] for row in found["signers"]} == truth
    assert [clip["clip_id"] for clip in found["clips"]] == TARGET.clip_id.tolist()
    assert found["overall"]["alone"] == pytest.approx(np.mean([clip["alone"] == "left" for clip in found["clips"]]))
    assert service.get("corpora/dominance-target/dominance", limit=2, offset=3)["clips"] == found["clips"][3:5]
    expect(page.get_by_text("Learned from dominance-teacher.")).to_be_visible()
