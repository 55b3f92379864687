"""A donor epoch and fine-tuning cells on a GPU, at the `paper` preset, beside the official repository.

    python benchmarks/gpu.py OFFICIAL_REPOSITORY TARGET.npz...

With SIGNLAB_COMPILE=1, signlab's first epoch includes `torch.compile`. The donor corpus is synthetic.
Both sides fine-tune the same donor on the same episodes of the target.
"""

import argparse
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import official
import torch
from official import pool_of, with_depth

from signlab.models.arms import Arm
from signlab.models.clips import Clips
from signlab.models.corpus import Corpus
from signlab.models.corpus.splits import donor_split
from signlab.models.corpus.synthetic import generate
from signlab.models.donor import Donor, start_donor
from signlab.models.fewshot.adaptation import by_finetuning
from signlab.models.fewshot.episodes import draw_episodes
from signlab.models.networks.official import official_views
from signlab.models.npz import read_npz
from signlab.models.recipes import PRESETS, View

VIEW, PAPER = View(channels=3), PRESETS["paper"]  # the official network cannot take two channels


def seconds_each(epochs: Iterable) -> np.ndarray:
    return np.diff([time.perf_counter(), *(time.perf_counter() for _ in epochs)])  # an epoch ends by reading its loss


class DonorTask:
    def __init__(self, epochs: int, signers: int = 34) -> None:
        self.corpus = with_depth(generate(words=226, signers=signers))
        self.train, self.held_out = donor_split(pool_of(self.corpus))
        self.recipe = replace(PAPER.training, epochs=epochs)
        print(f"Donor: {len(self.train)} synthetic clips, {epochs} epochs. First epoch, later ones' median, accuracy")

    def ours(self) -> Donor:
        donor, training = start_donor(self.corpus, self.train, Arm(), self.recipe, VIEW, seed=0)
        seconds = seconds_each(training.epochs())
        show("signlab", seconds, donor.accuracy(training.clips, self.held_out, self.corpus.label))
        return donor

    def theirs(self, repository: Path) -> None:
        labels = np.unique(self.corpus.label, return_inverse=True)[1]
        train, held_out = (
            official.Feeder(self.corpus, c, labels[c], c is self.train) for c in (self.train, self.held_out)
        )
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):  # as the repository sets it
            model = official.network(repository, 226)
            seconds = seconds_each(official.epochs(model, train, self.recipe, workers=8))
            show("official", seconds, official.accuracy(model, held_out))


def show(name: str, seconds: np.ndarray, accuracy: float) -> None:
    print(f"  {name:20}{seconds[0]:7.1f} s{np.median(seconds[1:]):7.2f} s{accuracy:7.1f}%", flush=True)


def cells(repository: Path, donor: Donor, target: Corpus, seeds: int) -> None:
    clips = Clips.prepare(target, VIEW, donor.arm)
    weights = official_views(donor.network.encoder, donor.network.head)
    print("Fine-tuning cells, in the order run. Support clips; official's seconds and accuracy; signlab's")
    for episode in (e for seed in range(seeds) for e in draw_episodes(pool_of(target), [1, 5], seed)):
        start = time.perf_counter()
        ours = 100 * np.mean(by_finetuning(donor, clips, episode, PAPER.finetune) == episode.truth)
        middle = time.perf_counter()
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            theirs = official.tuned_accuracy(repository, weights, target, episode, PAPER.finetune)
        end = time.perf_counter()
        print(f"  {episode.support.size:4}{end - middle:7.1f} s{theirs:7.1f}%{middle - start:7.1f} s{ours:7.1f}%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("targets", type=Path, nargs="+")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    task = DonorTask(arguments.epochs)
    task.theirs(arguments.repository)
    trained = task.ours()
    for path in arguments.targets:
        cells(arguments.repository, trained, with_depth(read_npz(path)), arguments.seeds)
