import copy
import io
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from signlab.models.arms import ARMS, Arm
from signlab.models.clips import Clips
from signlab.models.clips.augment import flip, mirror
from signlab.models.corpus import Clip, Corpus
from signlab.models.corpus.splits import Pool
from signlab.models.corpus.synthetic import generate, phonology_table
from signlab.models.donor import Donor, start_donor
from signlab.models.donor.training import Training
from signlab.models.donor.updater import Updater, warm_updater
from signlab.models.errors import DivergedError, InputError
from signlab.models.fewshot.adaptation import by_finetuning, by_prototypes
from signlab.models.fewshot.episodes import Episode, draw_episodes
from signlab.models.fewshot.mechanism import dominance_readability
from signlab.models.fewshot.occlusion import by_dominance, logit_falls
from signlab.models.fewshot.scoring import tallies
from signlab.models.measures import measure
from signlab.models.networks.official import official_views
from signlab.models.recipes import PRESETS, Recipe, View

CORPUS = generate(words=5, signers=6)
SMOKE = PRESETS["smoke"]
RECIPE = replace(SMOKE.training, batch=10)
EVERY = np.arange(len(CORPUS))


def trained(arm=ARMS["standard"], corpus=CORPUS, recipe=RECIPE, view=None, seed=0, **more):
    donor, training = start_donor(corpus, np.arange(len(corpus)), arm, recipe, view or View(), seed, **more)
    return donor, list(training.epochs())


def same_weights(a, b):
    return all(torch.equal(x, y) for x, y in zip(a.network.parameters(), b.network.parameters(), strict=False))


def test_mirrored_makes_a_clip_and_its_mirror_image_one_input():
    sided = measure(CORPUS).dominance != "neither"
    a, b = (Clips.prepare(corpus, View(), ARMS["mirrored"]) for corpus in (CORPUS, CORPUS.mirrored(sided)))
    torch.testing.assert_close(a.points, b.points, equal_nan=True, atol=1e-4, rtol=0)
    assert a.mirrored.tolist() == (measure(CORPUS).dominance == "left").tolist()


def test_arms_differ_in_nothing_but_the_mirroring():
    left = measure(CORPUS).dominance == "left"
    right_only = CORPUS.take(np.flatnonzero(~left))
    assert same_weights(trained(corpus=right_only)[0], trained(ARMS["mirrored"], right_only)[0])
    assert not same_weights(trained()[0], trained(ARMS["mirrored"])[0])
    assert not same_weights(trained()[0], trained(seed=1)[0])


@pytest.mark.parametrize(
    ("arm", "donor", "target"),
    [
        ("always-flip", "all", "none"),
        ("random-flip", "none", "none"),
        ("mirrored-donor", "left", "none"),
        ("mirrored-adaptation", "none", "left"),
    ],
)
def test_each_control_mirrors_where_it_says(arm, donor, target):
    flags = {
        "all": [True] * len(CORPUS),
        "none": [False] * len(CORPUS),
        "left": (measure(CORPUS).dominance == "left").tolist(),
    }
    found = [Clips.prepare(CORPUS, View(), ARMS[arm].at(stage)).mirrored.tolist() for stage in ("donor", "adaptation")]
    assert found == [flags[donor], flags[target]]


def test_random_flip_mirrors_half_the_clips():
    x = torch.randn(400, 2, 49, 2)
    flipped = flip(x, torch.Generator().manual_seed(0))
    is_mirrored = (flipped == mirror(x)).flatten(1).all(dim=1)
    assert 160 < is_mirrored.sum() < 240
    assert torch.equal(flipped[~is_mirrored], x[~is_mirrored])


def test_resampling_is_linear_and_keeps_gaps_as_gaps():
    points = torch.randn(10, 49, 2)
    clips = Clips(points, torch.tensor([0]), torch.tensor([10]), np.zeros(1, bool))
    expected = F.interpolate(points.flatten(1).T[None], size=16, mode="linear")[0].T.view(16, 49, 2)
    torch.testing.assert_close(clips.whole(torch.tensor([0]), 16)[0], expected)
    points[:], points[4:6] = 7, torch.nan
    gapped = clips.whole(torch.tensor([0]), 20)[0, :, 0, 0]
    assert gapped.isnan().tolist() == [8 <= frame < 12 for frame in range(20)]
    assert set(gapped.nan_to_num(7).tolist()) == {7}


def test_masked_nodes_never_reach_the_network():
    moved = replace(CORPUS, xy=CORPUS.xy + np.isin(np.arange(49), [5, 6])[:, None].astype(np.float32))
    view = View(nodes=tuple(node for node in range(49) if node not in (5, 6)))
    assert same_weights(trained(view=view)[0], trained(corpus=moved, view=view)[0])


def test_training_resumes_exactly():
    def start():
        return start_donor(CORPUS, EVERY, ARMS["random-flip"], replace(RECIPE, epochs=3), View(), 0)

    (whole, first), (resumed, second) = start(), start()
    next(epochs := first.epochs())
    torch.save(first.state(), file := io.BytesIO())
    list(epochs)
    second.resume(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert [epoch.number for epoch in second.epochs()] == [2, 3]
    assert same_weights(whole, resumed)


@pytest.mark.parametrize(
    "arm",
    [
        Arm(),
        Arm(encoder="stgcn"),
        Arm(features=("hand-relative", "bones", "velocity"), augment=("stretch", "shift", "jitter")),
        ARMS["phonology"],
    ],
)
def test_donors_learn_and_survive_saving(arm, tmp_path):
    donor, epochs = trained(arm, recipe=replace(RECIPE, epochs=12, micro_batch=5), phonology=phonology_table(5, 0))
    assert epochs[-1].loss < 0.8 * epochs[0].loss
    assert len(donor.network.auxiliary) == (4 if arm.phonology else 0)
    donor.save(tmp_path / "donor.pt")
    clips = Clips.prepare(CORPUS, View(), arm)
    np.testing.assert_array_equal(Donor.load(tmp_path / "donor.pt").embed(clips), donor.embed(clips))


@pytest.mark.parametrize("channels", [2, 3])
def test_degenerate_clips_never_make_a_nan(channels):
    good = CORPUS.xy[: CORPUS.offsets[1]]
    coincident, unseen, handless = good.copy(), good.copy(), good.copy()
    coincident[:, 1], unseen[:, :7], handless[:, 7:] = coincident[:, 2], np.nan, np.nan
    frames = [good, coincident, unseen, handless, good[:1], good * np.nan, good * 0 + 0.5]
    corpus = Corpus.from_clips(
        [Clip(str(i), "ab"[i % 2], xy, z=xy[..., 0] * (np.nan if i else 1)) for i, xy in enumerate(frames)]
    )
    donor, epochs = trained(ARMS["mirrored"], corpus, view=View(channels=channels))
    assert np.isfinite(epochs[-1].loss)
    assert np.isfinite(donor.embed(Clips.prepare(corpus, donor.view, donor.arm))).all()


def test_divergence_names_the_way_out():
    with pytest.raises(DivergedError, match="Lower `rate`"):
        trained(recipe=replace(RECIPE, rate=1e30))


def test_the_paper_preset_is_split_only_where_memory_is_short():
    paper = PRESETS["paper"].training
    assert (paper.width, paper.blocks, paper.frames, paper.epochs, paper.batch) == (64, 10, 64, 35, 256)
    assert [paper.fitted_to(gigabytes * 1e9).micro_batch for gigabytes in (80, 24, 8)] == [256, 128, 32]


def test_fine_tuning_learns_and_leaves_the_donor_alone():
    donor, target = trained()[0], generate(words=4, signers=9, left_handed=0, seed=5)
    before = replace(donor, network=copy.deepcopy(donor.network))
    (episode,) = draw_episodes(Pool.of(target.clip_id, target.label, target.signer, np.ones(36, bool)), [5], 0)
    predictions = by_finetuning(
        donor, Clips.prepare(target, View(), donor.arm), episode, replace(SMOKE.finetune, epochs=30)
    )
    assert np.mean(predictions == episode.truth) > 0.6
    assert same_weights(donor, before)


def test_prototypes_go_by_angle_and_tallies_by_signer_and_dominance():
    embeddings = np.array([[100.0, 0], [0, 1], [1, 0.9], [9, 10], [5, 0]])
    episode = Episode(0, ["a", "b"], np.array([[0], [1]]), np.array([2, 3, 4]), np.array([0, 1, 1]))
    assert (predictions := by_prototypes(embeddings, episode)).tolist() == [0, 1, 0]
    sides = np.array(["left", "right", "left", "neither", "left"])
    expected = {"signers": {"x": [2, 2], "y": [0, 1]}, "agree": [1, 1], "differ": [0, 1]}
    assert tallies(episode, predictions, np.array(list("ssxxy")), sides) == expected


def test_occlusion_follows_the_canonical_block_and_skips_absent_hands():
    corpus = generate(words=5, signers=2, left_handed=1)
    corpus.xy[:, 28:] = np.nan  # only the left hand is ever recorded
    for arm, occupied in (("standard", 0), ("mirrored", 1)):
        donor = trained(ARMS[arm], corpus)[0]
        clips, chosen = Clips.prepare(corpus, View(), donor.arm), np.arange(10)
        falls = logit_falls(donor, clips, chosen, corpus.label)
        counts = by_dominance(falls, measure(corpus).dominance)["left"]["clips"]
        assert (counts[occupied], counts[1 - occupied], counts[2]) == (10, 0, 10)
        intact = donor.network.evaluate(donor.network, clips, chosen)
        clips.points[:, 7:] = torch.nan
        fall = intact - donor.network.evaluate(donor.network, clips, chosen)
        np.testing.assert_allclose(
            falls[:, occupied], fall[chosen, np.searchsorted(donor.words, corpus.label)], atol=1e-5
        )


def test_dominance_is_read_only_where_it_is_written():
    random = np.random.default_rng(0)
    left, words, noise = random.random(300) < 0.3, random.integers(10, size=300), random.normal(size=(300, 8))
    sides = np.where(left, "left", "right")
    assert dominance_readability(noise + 3 * left[:, None], sides, words) > 90
    assert 38 < dominance_readability(noise, sides, words) < 62
    assert dominance_readability(noise, np.full(300, "right"), words) is None


def test_an_official_checkpoint_becomes_a_donor(tmp_path):
    original = Donor.untrained(Arm(), Recipe(), View(channels=3), list("abc"), seed=7)
    state = {
        f"module.{key}": view.clone()
        for key, view in official_views(original.network.encoder, original.network.head).items()
    }
    torch.save(state, tmp_path / "official.pt")
    assert same_weights(Donor.from_official(tmp_path / "official.pt"), original)
    torch.save(state | {"module.data_bn.weight": torch.ones(150)}, tmp_path / "ntu.pt")
    with pytest.raises(InputError, match="49 nodes"):
        Donor.from_official(tmp_path / "ntu.pt")


def test_a_checkpoint_is_never_unpickled(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"weights": Payload()}, tmp_path / "bad.pt")
    with pytest.raises(InputError, match="more than weights"):
        Donor.from_official(tmp_path / "bad.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("optimiser", ["sgd", "adamw"])
def test_a_cell_does_not_depend_on_the_cells_before_it(optimiser):
    clips, recipe = Clips.prepare(CORPUS, View(), Arm()), replace(SMOKE.finetune, epochs=4, optimiser=optimiser)
    donors = [Donor.untrained(Arm(), recipe, View(), list("abcde"), seed).network for seed in (0, 1)]
    labels = np.unique(CORPUS.label, return_inverse=True)[1][:, None]

    def tuned(make, donor):
        training = Training(make(copy.deepcopy(donor), Arm(), recipe), clips, EVERY, labels, seed=0)
        list(training.epochs())
        return training.updater, copy.deepcopy(training.network.state_dict())

    (first, _), (second, warm), (_, fresh) = (
        tuned(warm_updater, donors[0]),
        tuned(warm_updater, donors[1]),
        tuned(Updater, donors[1]),
    )
    assert first is second
    torch.testing.assert_close(warm, fresh, atol=0, rtol=0)
