"""Adapting a donor to an episode. Each method returns, for every test clip, an index into the episode's words."""

import copy
from collections import deque

import numpy as np
import torch

from signlab.models.clips import Clips
from signlab.models.donor import Donor
from signlab.models.episodes import Episode
from signlab.models.errors import DivergedError
from signlab.models.recipes import Recipe
from signlab.models.training import Training, derived_seed


def by_prototypes(embeddings: np.ndarray, episode: Episode) -> np.ndarray:
    """The word whose mean support embedding is nearest by cosine. `embeddings` covers the whole corpus."""
    prototypes = embeddings[episode.support].mean(axis=1)
    prototypes /= np.maximum(np.linalg.norm(prototypes, axis=1, keepdims=True), 1e-12)
    return (embeddings[episode.test] @ prototypes.T).argmax(axis=1)


def by_finetuning(donor: Donor, clips: Clips, episode: Episode, recipe: Recipe) -> np.ndarray:
    """Train every weight of a copy of the donor, under a new head, on the support clips."""
    seed = derived_seed(donor.seed, episode.eval_seed, "finetune")
    network = copy.deepcopy(donor.network)
    torch.manual_seed(seed)
    network.new_head(len(episode.words))
    labels = np.repeat(np.arange(len(episode.words)), episode.shots)[:, None]
    deque(Training(network, clips, episode.support.ravel(), labels, donor.arm, recipe, seed).epochs(), maxlen=0)
    logits = network.evaluate(network, clips, episode.test)
    if not np.isfinite(logits).all():
        raise DivergedError(f"Fine-tuning diverged. Lower `rate` under [finetune] (now {recipe.rate:g}).")
    return logits.argmax(axis=1)


def raw_landmarks(clips: Clips, frames: int) -> np.ndarray:
    """The clips' own coordinates in place of an embedding: what prototypes can do with no donor."""
    batches = clips.index(np.arange(len(clips))).split(1024)
    return torch.cat([clips.whole(batch, frames).nan_to_num().flatten(1).cpu() for batch in batches]).numpy()
