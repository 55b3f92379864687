import copy
from collections import deque
from dataclasses import asdict, replace
from typing import get_args

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from signlab.models.arms import ARMS, Invention, registry
from signlab.models.cache_keys import key_of
from signlab.models.clips import Clips
from signlab.models.clips.augment import mirror
from signlab.models.clips.pseudo_classes import with_pseudo_classes
from signlab.models.corpus import synthetic
from signlab.models.corpus.splits import Pool
from signlab.models.donor import Donor, start_donor
from signlab.models.donor.training import Partners
from signlab.models.errors import InputError
from signlab.models.fewshot.adaptation import by_finetuning, by_matching, describer
from signlab.models.fewshot.episodes import draw_episodes
from signlab.models.networks.streams import STREAMS, Streams
from signlab.models.recipes import PRESETS, STREAMS_PRESETS, Recipe, View
from signlab.models.transfer.spec import StudySpec
from tests.service import add_corpus

BEST, SMOKE = ARMS["best"], STREAMS_PRESETS["smoke"]
SOURCE, TARGET = synthetic.generate(20, 6, seed=1), synthetic.generate(10, 9, left_handed=0.5, seed=2)
(EPISODE,) = draw_episodes(Pool.of(TARGET.clip_id, TARGET.label, TARGET.signer, np.ones(len(TARGET), bool)), [2], 0)


def start(arm=BEST, recipe=SMOKE.training):
    return start_donor(SOURCE, np.arange(len(SOURCE)), arm, recipe, View(), seed=0)


@pytest.fixture(scope="module")
def donor():
    donor, training = start(recipe=replace(SMOKE.training, epochs=30))
    epochs = list(training.epochs())
    assert epochs[-1].loss < 0.7 * epochs[0].loss
    return replace(donor, arm=BEST)


@pytest.fixture(scope="module")
def clips():
    return Clips.prepare(TARGET, View(), BEST)


def predictions(donor, corpus, match=BEST.match):
    return by_matching(describer(donor, Clips.prepare(corpus, View(), BEST), match), EPISODE, match)


def test_it_learns_new_words_from_signers_of_either_hand(donor):
    accuracy = [np.mean(predictions(donor, TARGET, match) == EPISODE.truth) for match in (BEST.match, ["align"])]
    assert accuracy[0] >= 0.9 and accuracy[0] > accuracy[1]


def test_mirroring_any_clips_changes_no_answer(donor):
    planted = np.random.default_rng(0).random(len(TARGET)) < 0.5
    np.testing.assert_array_equal(predictions(donor, TARGET.mirrored(planted)), predictions(donor, TARGET))


def test_a_mirror_only_negates_the_second_side(donor, clips):
    x = clips.whole(clips.index(np.arange(8)), donor.recipe.frames)
    for part, image in zip(donor.network.eval().parts(x), donor.network.parts(mirror(x)), strict=True):
        torch.testing.assert_close(image, part * torch.tensor([[1], [-1]], device=x.device), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("match", [BEST.match, ()])
def test_fine_tuning_starts_from_the_prototypes_and_spares_the_donor(donor, clips, match):
    before = donor.embed(clips)
    tuned = by_finetuning(replace(donor, arm=replace(BEST, match=match)), clips, EPISODE, SMOKE.finetune)
    assert np.mean(tuned == EPISODE.truth) >= 0.7  # after two steps
    np.testing.assert_array_equal(donor.embed(clips), before)


def test_a_clip_without_hands_or_with_collapsed_ones_is_still_described(donor):
    x = torch.zeros(2, 8, 49, 2, device=next(donor.network.parameters()).device)
    x[0] = torch.nan
    lengths = donor.network.eval().describe(x, BEST.match).norm(dim=3)
    torch.testing.assert_close(lengths, torch.ones_like(lengths))


def test_a_saved_donor_is_the_same(donor, clips, tmp_path):
    donor.save(tmp_path / "donor.pt")
    loaded, some = Donor.load(tmp_path / "donor.pt"), np.arange(9)
    np.testing.assert_array_equal(loaded.describe(clips, some, BEST.match), donor.describe(clips, some, BEST.match))


def test_descriptions_stay_small_however_large_the_network():
    donor, training = start(recipe=replace(SMOKE.training, width=64, members=5, epochs=1, frames=16))
    deque(training.epochs())
    assert donor.describe(training.clips, np.arange(3), BEST.match).shape == (3, 2, 8, 512)


@pytest.mark.parametrize(
    ("stream", "blind"), [("whole", False), ("handshape", True), ("movement", False), ("form", True)]
)
def test_two_streams_do_not_see_where_a_sign_is_made(clips, stream, blind):
    x = clips.whole(clips.index(np.arange(8)), 8).cpu()
    encoder, member = Streams(2, 16, 1, members=4).eval(), list(STREAMS).index(stream)
    here, higher = (encoder.parts(points)[0][:, member] for points in (x, x - torch.tensor([0, 0.5])))
    assert torch.allclose(here, higher, atol=1e-4) == blind


def test_lessons_show_only_what_the_view_does():
    view = View(nodes=tuple(range(28, 49)), channels=3)
    source = replace(SOURCE, z=np.zeros(SOURCE.xy.shape[:2]))
    training = start_donor(source, np.arange(8), BEST, replace(SMOKE.training, epochs=1), view, seed=0)[1]
    shown = []
    training.network.encoder.inputs.register_forward_pre_hook(lambda module, given: shown.append(given[0]))
    next(training.epochs())
    lesson = shown[0][8:]
    assert lesson.shape == (16, 8, 49, 3) and lesson[:, :, :28].isnan().all() and lesson[:, :, 28:].isfinite().any()


def test_training_resumes_exactly(clips):
    (whole, first), (resumed, second) = start(), start()
    epochs = first.epochs()
    next(epochs)
    second.resume(copy.deepcopy(first.state()))
    deque(epochs)
    deque(second.epochs())
    described = (donor.describe(clips, np.arange(9), BEST.match) for donor in (resumed, whole))
    np.testing.assert_allclose(*described, atol=1e-4)


@pytest.mark.parametrize(
    ("arm", "recipe"),
    [
        (replace(BEST, encoder="ctrgcn"), PRESETS["smoke"].training),
        (replace(BEST, loss="softmax"), SMOKE.training),
        (replace(BEST, encoder="hands", pairs=1.0), SMOKE.training),
        (BEST, replace(SMOKE.training, frames=37, batch=31, micro_batch=7)),
    ],
)
def test_its_parts_combine_with_others(arm, recipe):
    donor, training = start(arm, replace(recipe, epochs=1))
    deque(training.epochs())
    assert donor.network.evaluate(donor.network, training.clips, np.arange(3)).shape == (3, 20)
    assert np.mean(predictions(donor, TARGET) == EPISODE.truth) > 0.2


def test_partners_are_other_clips_of_the_same_word():
    words = torch.tensor([2, 0, 2, 1, 0, 2])
    batch = Partners(words).paired(torch.arange(6).repeat(40), torch.Generator().manual_seed(0))
    pairs = set(map(tuple, batch.view(-1, 2).tolist()))
    assert pairs == {(0, 2), (0, 5), (2, 0), (2, 5), (5, 0), (5, 2), (1, 4), (4, 1), (3, 3)}


def test_invented_words_get_labels_of_their_own():
    x, labels = torch.randn(1, 4, 49, 2).expand(60, -1, -1, -1), torch.full((60, 1), 3)
    changed, renamed = with_pseudo_classes(x, labels, get_args(Invention), 10, torch.Generator().manual_seed(0))
    assert set(renamed.flatten().tolist()) == {3, 13, 23, 33} and torch.equal(renamed[0::2], renamed[1::2])
    assert torch.equal((changed[:, None] == changed).flatten(2).all(dim=2), renamed == renamed.T)


@pytest.mark.parametrize("name", ["hands", "lose", "swap", "idle"])
@pytest.mark.parametrize("channels", [2, 3])
def test_hand_augmentations_change_only_hands(name, channels):
    x = torch.randn(40, 8, 49, channels)
    x[::3, :, 7:28] = torch.nan
    changed = registry.load("augment", name)(x, torch.Generator().manual_seed(0))
    assert torch.equal(changed[:, :, :7], x[:, :, :7]) and not torch.equal(changed.nan_to_num(), x.nan_to_num())


def spec(**arm):
    return StudySpec(donor="a", targets=["b"], arms=["mirrored", "mine"], arm={"mine": arm}, training={"members": 3})


def test_arms_that_differ_only_in_matching_share_their_donors():
    assert key_of(spec(base="best", match=[]).resolved_arm("mine").at("donor")) == key_of(BEST.at("donor"))


def test_each_encoder_has_its_own_preset():
    study = spec(base="best")
    assert study.recipes("mirrored", 16e9).training == PRESETS["cpu"].training.fitted_to(16e9)
    assert study.recipes("mine", 4e9).training == replace(STREAMS_PRESETS["cpu"].training, members=3, micro_batch=128)


def test_a_presets_inputs_go_to_trained_arms_that_set_none(monkeypatch):
    monkeypatch.setitem(PRESETS, "cpu", replace(PRESETS["cpu"], inputs={"tidy": ("trim",)}))
    arms = [{}, {"tidy": []}, {"checkpoints": "a"}, {"base": "best", "encoder": "stgcn"}]
    assert [spec(**arm).resolved_arm("mine").tidy for arm in arms] == [("trim",), (), (), BEST.tidy]


def test_a_preset_follows_its_encoder():
    given = PRESETS["smoke"].training
    assert start(BEST, given)[0].recipe == SMOKE.training
    assert start(BEST, replace(given, width=24))[0].recipe == replace(SMOKE.training, width=24)
    assert start(ARMS["mirrored"], given)[0].recipe == given
    written_out = Recipe(**asdict(given))
    assert start(BEST, written_out)[0].recipe == written_out and key_of(written_out) == key_of(given)


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ({"base": "best", "features": "bones"}, "its own features"),
        ({"training": {"members": 2}}, "ensemble"),
        ({"loss": "hinge"}, "signlab.losses"),
        ({"match": "warp"}, "align, mirror, ridge"),
    ],
)
def test_senseless_arms_are_refused(arm, message):
    with pytest.raises((InputError, ValidationError), match=message):
        spec(**arm)


def test_a_study_runs_it_by_both_methods(service):
    add_corpus(service.store, "best-source", SOURCE)
    add_corpus(service.store, "best-target", TARGET)
    study = {"donor": "best-source", "targets": ["best-target"], "arms": ["best"], "preset": "smoke", "shots": [2]}
    study |= {"donor_seeds": 1, "eval_seeds": 1, "mechanism": False}
    path = f"studies/{service.post('studies', json=study)['id']}"
    assert service.wait(path)["state"] == "done"
    cells = [cell for cell in service.get(f"{path}/report")["cells"] if cell["arm"] == "best"]
    assert {cell["method"] for cell in cells} == {"prototype", "finetune"}
    assert all(cell["accuracy"] > 50 for cell in cells)
