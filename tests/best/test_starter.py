import numpy as np
import torch

from signlab.models.arms import ARMS
from signlab.models.clips import Clips
from signlab.models.corpus import synthetic
from signlab.models.corpus.splits import Pool
from signlab.models.donor import Donor
from signlab.models.donor.losses import lesson_loss
from signlab.models.donor.starter import starter_donor, teach_starter
from signlab.models.fewshot.adaptation import matching
from signlab.models.fewshot.episodes import draw_episodes
from signlab.models.npz import read_npz
from signlab.models.signer import lessons
from tests.shared import DATA, needs_shared


def accuracy(donor, corpus, groups, shots):
    pool = Pool.of(corpus.clip_id, corpus.label, groups, groups != "")
    predict = matching(donor, Clips.prepare(corpus, donor.view, donor.arm), ARMS["best"].match)
    return np.mean([e.accuracy(predict(e)) for seed in range(3) for e in draw_episodes(pool, [shots], seed)])


@torch.no_grad()
def loss_on_new_signs(donor):
    torch.manual_seed(0)  # in training mode, since batch norm's statistics take longer to settle
    return lesson_loss(donor.network.cpu().train().parts(next(lessons(64, 16, seed=99)))[0])


def test_it_has_seen_no_corpus_and_tells_apart_the_signs_of_another_generator():
    starter, corpus = starter_donor(), synthetic.generate(20, 6, left_handed=0.5, seed=4)
    assert (starter.corpora, starter.arm.invent) == ((), ("synthetic",))
    assert accuracy(starter, corpus, corpus.signer, 3) > 90


def test_teaching_learns_and_makes_a_network_like_the_one_that_ships():
    shipped, brief = starter_donor(), teach_starter(steps=12)
    untrained = Donor.untrained(brief.arm, brief.recipe, brief.view, brief.words, brief.seed)
    assert 2 * loss_on_new_signs(shipped) < loss_on_new_signs(brief) < 0.9 * loss_on_new_signs(untrained)
    assert (shipped.arm, shipped.recipe, shipped.view) == (brief.arm, brief.recipe, brief.view)


@needs_shared
def test_it_knows_real_signs_from_three_clips():
    corpus = read_npz(DATA / "corpora/include50.npz")
    assert accuracy(starter_donor(), corpus, corpus.columns["session"], 3) > 88  # untrained weights get about 82
