"""Train one network: Adam with warm-up, a rate cut on plateaus, and early stopping on validation accuracy."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from signlab.models.errors import DivergedError
from signlab.models.topics.networks import Network, Shape, build
from signlab.models.topics.settings import NetworkSettings
from signlab.models.topics.videos import Videos, batches


@dataclass(frozen=True)
class Epoch:
    """The figures at the end of one pass over the training videos."""

    number: int  # from 1
    updates: int  # so far
    learning_rate: float
    loss: float
    validation_loss: float
    validation_accuracy: float  # percent


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The most accurate on validation. Accuracy on a hundred videos ties often; the loss decides then."""
    return max(history, key=lambda epoch: (epoch.validation_accuracy, -epoch.validation_loss))


def learning_rate(s: NetworkSettings, update: int, validation_losses: Sequence[float]) -> float:
    """The rate of this update, counted from 1, after epochs that ended with these losses."""
    lowest, waited, cuts = math.inf, 0, 0
    for loss in validation_losses:
        lowest, waited = (loss, 0) if loss < lowest else (lowest, waited + 1)
        if waited == s.plateau_epochs:
            waited, cuts = 0, cuts + 1
    return s.learning_rate * min(1, update / max(s.warmup, 1)) * s.plateau_factor**cuts


def finished(s: NetworkSettings, history: Sequence[Epoch]) -> bool:
    """Whether the epochs, the updates or the patience have run out."""
    if not history:
        return False
    last, improved = history[-1], max(history, key=lambda epoch: epoch.validation_accuracy)
    return last.number >= s.epochs or 0 < s.updates <= last.updates or last.number - improved.number >= s.patience


def padded(arrays: Sequence[np.ndarray], device: torch.device | str = "cpu") -> tuple[Tensor, Tensor]:
    """One batch and its lengths."""
    lengths = [len(array) for array in arrays]
    first = arrays[0]
    x = np.zeros((len(arrays), max(lengths), *first.shape[1:]), first.dtype)
    for row, array in zip(x, arrays, strict=True):
        row[: len(array)] = array
    batch = torch.from_numpy(x).to(device)
    return batch.long() if first.ndim == 1 else batch.float(), torch.tensor(lengths, device=device)


@torch.no_grad()
def logits(network: Network, videos: Videos, batch_steps: int) -> Tensor:
    """(videos, topics), in order. Every video is read whole, however long."""
    network.eval()
    device = next(network.parameters()).device
    groups = batches(videos.lengths, batch_steps)
    outputs = [network(*padded([videos.read(i) for i in group], device)).cpu() for group in groups]
    return torch.cat(outputs)[np.argsort(np.concatenate(groups))]


def _thinned(video: np.ndarray, s: NetworkSettings, rng: np.random.Generator) -> np.ndarray:
    if 0 < s.crop < len(video):
        start = rng.integers(len(video) - s.crop + 1)
        video = video[start : start + s.crop]
    if s.step_dropout:
        video = video[np.sort(rng.permutation(len(video))[: math.ceil(len(video) * (1 - s.step_dropout))])]
    return np.array(video)  # a copy, so that a batch of many videos keeps no files open


def train(
    architecture: str,
    shape: Shape,
    s: NetworkSettings,
    training: Videos,
    validation: Videos,
    seed: int,
    device: str = "cpu",
    checkpoint: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[Network, list[Epoch]]:
    """The network at its best epoch. With `checkpoint`, an interrupted training goes on to the same result."""
    torch.manual_seed(seed)
    network = build(architecture, shape, s).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.998), weight_decay=s.weight_decay, fused=True)
    history: list[Epoch] = []
    best = network.state_dict()
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        history, best = [Epoch(**epoch) for epoch in saved["history"]], saved["best"]

    lengths = np.minimum(training.lengths, s.crop) if s.crop else training.lengths
    while not finished(s, history):
        rng = np.random.default_rng([seed, len(history)])
        torch.manual_seed(int(rng.integers(2**31)))
        update = history[-1].updates if history else 0
        total, seen = 0.0, 0
        network.train()
        for group in batches(lengths, s.batch_steps, rng)[: s.updates - update if s.updates else None]:
            update += 1
            rate = learning_rate(s, update, [epoch.validation_loss for epoch in history])
            optimiser.param_groups[0]["lr"] = rate
            output = network(*padded([_thinned(training.read(i), s, rng) for i in group], device))
            loss = F.cross_entropy(output, torch.from_numpy(training.labels[group]).to(device))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimiser.step()
            total, seen = total + loss.item() * len(group), seen + len(group)

        output, labels = logits(network, validation, s.batch_steps), torch.from_numpy(validation.labels)
        validation_loss = F.cross_entropy(output, labels).item()
        if not math.isfinite(total + validation_loss):
            if history:
                break  # the best epoch so far still stands
            raise DivergedError(f"The loss is no longer a number. Lower `learning_rate` from {s.learning_rate:g}.")
        accuracy = 100 * (output.argmax(1) == labels).double().mean().item()
        history.append(Epoch(len(history) + 1, update, rate, total / seen, validation_loss, accuracy))
        if best_epoch(history) is history[-1]:
            best = copy.deepcopy(network.state_dict())
        if checkpoint:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "best": best}
            torch.save(state | {"history": [asdict(epoch) for epoch in history]}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
        on_epoch(history[-1])

    network.load_state_dict(best)
    return network.eval(), history
