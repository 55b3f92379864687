"""Adapting a donor to an episode. Each method returns, for every test clip, an index into the episode's words."""

import copy
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from signlab.models.arms import MATCH_OPTIONS, Arm
from signlab.models.clips import Clips
from signlab.models.donor import Donor
from signlab.models.donor.training import Training, derived_seed
from signlab.models.donor.updater import warm_updater
from signlab.models.errors import DivergedError
from signlab.models.fewshot.episodes import Episode
from signlab.models.fewshot.matching import scorer
from signlab.models.recipes import Recipe, View

Predictor = Callable[[Episode], np.ndarray]

# Clips. A description takes 160 kB at the cpu preset.
_DESCRIBED_AT_ONCE, _DESCRIPTIONS_KEPT = 512, 2500


def matching(donor: Donor, clips: Clips, match: Collection[str]) -> Predictor:
    """The method `prototype`: nothing is trained."""
    if not match:
        return partial(by_prototypes, donor.embed(clips))
    return partial(by_matching, describer(donor, clips, match), match=match)


def matching_embeddings(embeddings: np.ndarray, match: Collection[str]) -> Predictor:
    """The method `prototype`, on embeddings (clips, images, size) from anywhere. A second image is the mirror's."""
    if not match:
        return partial(by_prototypes, embeddings[:, 0])
    if not set(match).isdisjoint(MATCH_OPTIONS):
        embeddings = embeddings / np.maximum(np.linalg.norm(embeddings, axis=2, keepdims=True), 1e-12)
    return partial(by_matching, embeddings[:, :, None].__getitem__, match=match)


def finetuning(donor: Donor, clips: Clips, arm: Arm, recipe: Recipe) -> Predictor:
    """The method `finetune`, under the arm at adaptation. An imported donor brings its own number of frames."""
    return partial(by_finetuning, replace(donor, arm=arm), clips, recipe=replace(recipe, frames=donor.recipe.frames))


def training_from_scratch(clips: Clips, arm: Arm, recipe: Recipe, view: View) -> Predictor:
    """The floor `scratch`: a network with random weights learns from the support clips alone."""
    return lambda e: by_finetuning(Donor.untrained(arm, recipe, view, e.words, e.eval_seed), clips, e, recipe)


def by_prototypes(embeddings: np.ndarray, episode: Episode) -> np.ndarray:
    """The word whose mean support embedding is nearest by cosine. `embeddings` covers the whole corpus."""
    prototypes = embeddings[episode.support].mean(axis=1)
    prototypes /= np.maximum(np.linalg.norm(prototypes, axis=1, keepdims=True), 1e-12)
    return (embeddings[episode.test] @ prototypes.T).argmax(axis=1)


def describer(donor: Donor, clips: Clips, match: Collection[str]) -> Callable[[np.ndarray], np.ndarray]:
    """From indices into the corpus to descriptions. A small corpus is described once, for all its episodes."""
    if len(clips) <= _DESCRIPTIONS_KEPT:
        return donor.describe(clips, np.arange(len(clips)), match).__getitem__
    return lambda chosen: donor.describe(clips, chosen, match)


def by_matching(describe: Callable[[np.ndarray], np.ndarray], episode: Episode, match: Collection[str]) -> np.ndarray:
    """The word that scores highest under an arm's `match`."""
    words = np.repeat(np.arange(len(episode.words)), episode.shots)
    support = describe(episode.support.ravel())
    if not np.isfinite(support).all():
        raise DivergedError("The network has diverged. Lower `rate`, under [finetune] if it was fine-tuned.")
    scores = scorer(support, words, match)
    batches = np.array_split(episode.test, 1 + len(episode.test) // _DESCRIBED_AT_ONCE)
    return np.concatenate([scores(describe(batch)).argmax(axis=1) for batch in batches])


def by_finetuning(donor: Donor, clips: Clips, episode: Episode, recipe: Recipe) -> np.ndarray:
    """Train every weight of a copy of the donor, under a new head, on the support clips.

    A cosine head starts at the prototypes. An arm with `match` then matches with the tuned encoder, not by the head.
    """
    seed = derived_seed(donor.seed, episode.eval_seed, "finetune")
    network, arm, support = copy.deepcopy(donor.network), replace(donor.arm, invent=()), episode.support.ravel()
    torch.manual_seed(seed)
    network.new_head(len(episode.words))
    network.to(clips.points.device)
    if start_from := getattr(network.head, "start_from", None):
        examples = torch.from_numpy(network.evaluate(lambda x: network.parts(x)[0], clips, support))
        start_from(examples.unflatten(0, episode.support.shape))
    labels = np.repeat(np.arange(len(episode.words)), episode.shots)[:, None]
    training = Training(warm_updater(network, arm, recipe), clips, support, labels, seed)
    deque(training.epochs(), maxlen=0)
    network = training.network
    if arm.match:
        tuned = replace(donor, network=network)
        return by_matching(lambda chosen: tuned.describe(clips, chosen, arm.match), episode, arm.match)
    logits = network.evaluate(network, clips, episode.test)
    if not np.isfinite(logits).all():
        raise DivergedError(f"Fine-tuning diverged. Lower `rate` under [finetune] (now {recipe.rate:g}).")
    return logits.argmax(axis=1)


def raw_landmarks(clips: Clips, frames: int) -> np.ndarray:
    """The clips' own coordinates in place of an embedding: what prototypes can do with no donor."""
    batches = clips.index(np.arange(len(clips))).split(1024)
    return torch.cat([clips.whole(batch, frames).nan_to_num().flatten(1).cpu() for batch in batches]).numpy()
