"""Batches, the schedule, early stopping and resuming, on synthetic features."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from signlab.models.clips import best_device
from signlab.models.errors import DivergedError
from signlab.models.sweeps.trials import Trial, winner
from signlab.models.topics.networks import Shape
from signlab.models.topics.neural import NeuralDetector
from signlab.models.topics.settings import NETWORKS, NetworkSettings
from signlab.models.topics.training import best_epoch, learning_rate, logits, train
from signlab.models.topics.videos import Videos, batches

SHAPE = Shape(6, 3)
SIZES = {"width": 16, "heads": 2, "cross_heads": 2, "feed_forward": 16, "convolution": 16, "attention_width": 16}
QUICK = NetworkSettings(**SIZES, latents=4, learning_rate=0.01, warmup=5, batch_steps=300, epochs=12, crop=30)


def videos(count, seed):
    rng, labels = np.random.default_rng(seed), np.arange(count) % 3
    return Videos.in_memory([rng.normal(size=(rng.integers(10, 50), 6)) + 2 * np.eye(6)[y] for y in labels], labels)


TRAIN, VAL, TEST = videos(60, 0), videos(15, 1), videos(30, 2)


@pytest.mark.parametrize("seed", range(10))
def test_batches_hold_each_video_once_within_their_budget(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 1500, rng.integers(1, 200))
    groups = batches(lengths, 1000, rng if seed % 2 else None)
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    assert all(len(group) == 1 or len(group) * lengths[group].max() <= 1000 for group in groups)


def test_the_rate_warms_up_and_halves_after_eight_epochs_without_a_better_loss():
    s = NetworkSettings(learning_rate=1.0)
    assert learning_rate(s, 50, []) == 0.1
    assert [learning_rate(s, 900, [1.0] + [2.0] * stale) for stale in (7, 8, 15, 16)] == [1, 0.5, 0.5, 0.25]
    assert learning_rate(s, 900, [1.0, *[2.0] * 7, 0.9, *[2.0] * 7]) == 1


@pytest.mark.parametrize("architecture", NETWORKS)
def test_each_network_learns_and_survives_saving(architecture):
    network, _ = train(architecture, SHAPE, QUICK, TRAIN, VAL, seed=0, device=best_device().type)
    output = logits(network, TEST, 300)
    assert np.mean(output.argmax(1).numpy() == TEST.labels) > 0.85
    restored = NeuralDetector.from_arrays(NeuralDetector(architecture, SHAPE, QUICK, network).to_arrays())
    assert np.allclose(restored.scores(TEST.read(4)), output[4].softmax(0), atol=1e-5)


def test_training_stops_early_and_keeps_its_best_epoch():
    mislabelled = replace(VAL, labels=(VAL.labels + 1) % 3)  # so that learning only makes it worse
    network, history = train("lstm", SHAPE, replace(QUICK, patience=3), TRAIN, mislabelled, seed=0)
    assert best_epoch(history).number < len(history) < QUICK.epochs
    loss = torch.nn.functional.cross_entropy(logits(network, mislabelled, 300), torch.from_numpy(mislabelled.labels))
    assert loss.item() == pytest.approx(best_epoch(history).validation_loss)


def test_training_stops_at_the_last_update():
    assert train("lstm", SHAPE, replace(QUICK, updates=9), TRAIN, VAL, seed=0)[1][-1].updates == 9


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path):
    settings, checkpoint = replace(QUICK, epochs=4, step_dropout=0.2), tmp_path / "checkpoint"

    def interrupt(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    whole, history = train("transformer", SHAPE, settings, TRAIN, VAL, seed=1)
    with pytest.raises(KeyboardInterrupt):
        train("transformer", SHAPE, settings, TRAIN, VAL, 1, checkpoint=checkpoint, on_epoch=interrupt)
    later = []
    resumed, again = train("transformer", SHAPE, settings, TRAIN, VAL, 1, checkpoint=checkpoint, on_epoch=later.append)
    assert again == history and later == history[2:]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_divergence_names_the_rate():
    with pytest.raises(DivergedError, match="learning_rate"):
        train("transformer", SHAPE, replace(QUICK, learning_rate=1e30), TRAIN, VAL, seed=0)


def test_the_winner_is_the_most_accurate_then_the_surest():
    assert winner([Trial({}, None, None), Trial({}, 70, 0.9), Trial({}, 70, 0.8), Trial({}, 60, 0.1)]) == 2
