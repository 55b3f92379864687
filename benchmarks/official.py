"""The peer: the official CTR-GCN repository, given by path, trained as its own scripts train it."""

import importlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, Dataset

from signlab.models.clips import best_device
from signlab.models.corpus import Corpus
from signlab.models.corpus.normalise import normalised
from signlab.models.corpus.skeleton import NODES, adjacency
from signlab.models.corpus.splits import Pool
from signlab.models.fewshot.episodes import Episode
from signlab.models.recipes import Recipe

DEVICE = best_device()


class Graph:
    A = adjacency()


def network(repository: Path, words: int) -> torch.nn.Module:
    sys.path.insert(0, str(repository))
    # It calls int() on an array of one number, which NumPy no longer allows.
    importlib.import_module("feeders.tools").int = lambda number: int(np.asarray(number).item())
    model = importlib.import_module("model.ctrgcn").Model(words, NODES, 1, "official.Graph")
    return model.to(DEVICE)


class Feeder(Dataset):
    """One clip at a time, through the repository's own crop, resize and rotation."""

    def __init__(self, corpus: Corpus, chosen: np.ndarray, labels: np.ndarray, training: bool) -> None:
        part = corpus.take(chosen)
        self.clips = np.split(np.nan_to_num(normalised(part, channels=3)), part.offsets[1:-1])
        self.labels, self.training = labels, training

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        tools = importlib.import_module("feeders.tools")
        clip = self.clips[index].transpose(2, 0, 1)[..., None]
        clip = tools.valid_crop_resize(clip, clip.shape[1], [0.5, 1] if self.training else [0.95], 64)
        return tools.random_rot(clip) if self.training else torch.from_numpy(clip), self.labels[index]


def epochs(model: torch.nn.Module, feeder: Feeder, recipe: Recipe, workers: int):
    loader = DataLoader(feeder, recipe.batch, shuffle=True, num_workers=workers)
    optimiser = torch.optim.SGD(model.parameters(), recipe.rate, 0.9, weight_decay=recipe.weight_decay, nesterov=True)
    for epoch in range(recipe.epochs):
        model.train()
        for number, (x, labels) in enumerate(loader):
            optimiser.param_groups[0]["lr"] = recipe.rate_at((epoch + (number + 0.5) / len(loader)) / recipe.epochs)
            loss = F.cross_entropy(model(x.to(DEVICE)), labels.to(DEVICE))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        yield loss.item()


@torch.no_grad()
def accuracy(model: torch.nn.Module, feeder: Feeder) -> float:
    model.eval()
    hits = [model(x.to(DEVICE)).argmax(dim=1).cpu() == labels for x, labels in DataLoader(feeder, 256)]
    return 100 * torch.cat(hits).float().mean().item()


def with_depth(corpus: Corpus) -> Corpus:
    return corpus if corpus.z is not None else replace(corpus, z=np.zeros(corpus.xy.shape[:2], np.float32))


def pool_of(corpus: Corpus) -> Pool:
    groups = corpus.columns.get("session", corpus.signer)
    return Pool.of(corpus.clip_id, corpus.label, groups, np.ones(len(corpus), bool))


def tuned_accuracy(repository: Path, weights: dict, target: Corpus, episode: Episode, recipe: Recipe) -> float:
    """One fine-tuning cell. Loading so few clips in worker processes would only slow it."""
    model = network(repository, len(episode.words))
    model.load_state_dict({key: weight for key, weight in weights.items() if not key.startswith("fc.")}, strict=False)
    labels = np.repeat(np.arange(len(episode.words)), episode.shots)
    list(epochs(model, Feeder(target, episode.support.ravel(), labels, True), recipe, workers=0))
    return accuracy(model, Feeder(target, episode.test, episode.truth, False))
