import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from signlab.models.arms import ARMS, Arm
from signlab.models.clips import Clips, best_device
from signlab.models.corpus import synthetic
from signlab.models.corpus.splits import Pool
from signlab.models.donor import cuda, start_donor
from signlab.models.fewshot.adaptation import by_finetuning, by_matching, describer
from signlab.models.fewshot.episodes import draw_episodes
from signlab.models.handedness.network import recipe_for, start_learning
from signlab.models.networks.ctrgcn import CTRGCN
from signlab.models.recipes import View, preset_for

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")

SOURCE, TARGET = synthetic.generate(20, 6, left_handed=0, seed=1), synthetic.generate(5, 9, left_handed=0, seed=2)
POOL = Pool.of(TARGET.clip_id, TARGET.label, TARGET.signer, np.ones(len(TARGET), bool))


@pytest.mark.parametrize("compiled", [False, True])
def test_the_gpu_computes_what_the_cpu_does(compiled):
    torch.manual_seed(0)
    on_cpu, x = CTRGCN(3, width=16, blocks=1).double(), torch.randn(5, 8, 49, 3, dtype=torch.float64)
    for weight in on_cpu.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    on_gpu = copy.deepcopy(on_cpu).to(best_device())
    if compiled:
        on_gpu.train_block = cuda.compiled_block

    def outputs(network, x):
        embedding = network(x)
        return embedding, *torch.autograd.grad(embedding.square().sum(), list(network.parameters()))

    torch.testing.assert_close(outputs(on_gpu, x.to(best_device())), outputs(on_cpu, x), check_device=False)


@pytest.mark.parametrize("arm", [Arm(), Arm(encoder="stgcn"), ARMS["best"]])
def test_donors_learn_and_adapt(arm):
    preset = preset_for("smoke", arm.encoder)
    recipe = replace(preset.training, epochs=15)
    donor, training = start_donor(SOURCE, np.arange(len(SOURCE)), arm, recipe, View(), seed=0)
    epochs = list(training.epochs())
    assert epochs[-1].loss < 0.8 * epochs[0].loss
    donor, clips = replace(donor, arm=arm), Clips.prepare(TARGET, View(), arm)
    for (episode,) in (draw_episodes(POOL, [5], seed) for seed in range(2)):
        tuned = by_finetuning(donor, clips, episode, replace(preset.finetune, epochs=30))
        matched = by_matching(describer(donor, clips, arm.match), episode, arm.match)
        assert np.mean(tuned == episode.truth) > 0.5 and np.mean(matched == episode.truth) > 0.35


def test_dominance_is_learned():
    teacher, target = synthetic.generate(30, 6, left_handed=0.5, seed=3), synthetic.generate(12, 8, seed=4)
    network, training = start_learning(teacher, recipe_for(len(teacher), "smoke"))
    list(training.epochs())
    sided = ~np.char.endswith(target.label, "-both")
    assert np.mean(((network.read(target)[0] > 0) == (target.columns["handedness"] == "left"))[sided]) > 0.85
