"""A donor epoch and fine-tuning cells on a GPU, at the `paper` preset, beside the official repository.

    python benchmarks/gpu.py OFFICIAL_REPOSITORY TARGET.npz

The donor corpus is synthetic. Both sides fine-tune the same donor on the same episodes of the target.
"""

import argparse
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import official
import torch

from signlab.models.adaptation import by_finetuning
from signlab.models.arms import Arm
from signlab.models.clips import Clips
from signlab.models.corpus import Corpus
from signlab.models.donor import Donor, start_donor
from signlab.models.episodes import Pool, donor_split, draw_episodes
from signlab.models.networks.official import official_views
from signlab.models.npz import read_npz
from signlab.models.recipes import PRESETS, View
from signlab.models.synthetic import generate

VIEW, PAPER = View(channels=3), PRESETS["paper"]  # the official network cannot take two channels


def with_depth(corpus: Corpus) -> Corpus:
    return corpus if corpus.z is not None else replace(corpus, z=np.zeros(corpus.xy.shape[:2], np.float32))


def pool_of(corpus: Corpus) -> Pool:
    groups = corpus.columns.get("session", corpus.signer)
    return Pool.of(corpus.clip_id, corpus.label, groups, np.ones(len(corpus), bool))


def seconds_each(epochs: Iterable) -> np.ndarray:
    return np.diff([time.perf_counter(), *(time.perf_counter() for _ in epochs)])  # an epoch ends by reading its loss


def donors(repository: Path, epochs: int) -> Donor:
    corpus = with_depth(generate(words=226, signers=34))
    train, held_out = donor_split(pool_of(corpus))
    train = train[: len(train) // 256 * 256]
    recipe, labels = replace(PAPER.training, epochs=epochs), np.unique(corpus.label, return_inverse=True)[1]
    print(f"Donor: {len(train)} synthetic clips, {epochs} epochs. First epoch, later epochs' median, held-out accuracy")

    def show(name: str, seconds: np.ndarray, accuracy: float) -> None:
        print(f"  {name:20}{seconds[0]:7.1f} s{np.median(seconds[1:]):7.2f} s{accuracy:7.1f}%", flush=True)

    donor, training = start_donor(corpus, train, Arm(), recipe, VIEW, seed=0)
    show("signlab", seconds_each(training.epochs()), donor.accuracy(training.clips, held_out, corpus.label))
    torch.backends.cudnn.deterministic = True  # as the repository sets it
    model = official.network(repository, 226).cuda()
    seconds = seconds_each(
        official.epochs(model, official.Feeder(corpus, train, labels[train], True), recipe, workers=8)
    )
    show("official", seconds, official.accuracy(model, official.Feeder(corpus, held_out, labels[held_out], False)))
    torch.backends.cudnn.deterministic = False
    return donor


def cells(repository: Path, donor: Donor, target: Corpus, seeds: int) -> None:
    clips = Clips.prepare(target, VIEW, donor.arm)
    weights = {k: v for k, v in official_views(donor.network.encoder, donor.network.head).items() if k[:3] != "fc."}
    print("Fine-tuning cells. Support clips; official's seconds and accuracy; signlab's")
    for episode in (e for seed in range(seeds) for e in draw_episodes(pool_of(target), [1, 5], seed)):
        start = time.perf_counter()
        ours = 100 * np.mean(by_finetuning(donor, clips, episode, PAPER.finetune) == episode.truth)
        middle = time.perf_counter()
        torch.backends.cudnn.deterministic = True
        model = official.network(repository, len(episode.words)).cuda()
        model.load_state_dict(weights, strict=False)
        labels = np.repeat(np.arange(len(episode.words)), episode.shots)
        list(official.epochs(model, official.Feeder(target, episode.support.ravel(), labels, True), PAPER.finetune, 0))
        theirs = official.accuracy(model, official.Feeder(target, episode.test, episode.truth, False))
        torch.backends.cudnn.deterministic = False
        print(
            f"  {len(labels):4}{time.perf_counter() - middle:7.1f} s{theirs:7.1f}%{middle - start:7.1f} s{ours:7.1f}%"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    trained = donors(arguments.repository, arguments.epochs)
    cells(arguments.repository, trained, with_depth(read_npz(arguments.target)), arguments.seeds)
