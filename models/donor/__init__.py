"""Donors: encoders trained on a large corpus, under one arm with one seed."""

import pickle
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import torch

from signlab.models.arms import MATCH_OPTIONS, Arm
from signlab.models.clips import Clips, best_device
from signlab.models.corpus import Corpus
from signlab.models.donor.classifier import UNKNOWN, Classifier
from signlab.models.donor.training import Training, derived_seed
from signlab.models.donor.updater import Updater
from signlab.models.errors import InputError
from signlab.models.networks.official import load_official
from signlab.models.recipes import Recipe, View

FORMAT = 1

Phonology = Mapping[str, Mapping[str, str]]  # word -> feature -> value


@dataclass(frozen=True, eq=False)
class Donor:
    network: Classifier
    arm: Arm
    recipe: Recipe
    view: View
    words: list[str]  # of the head's outputs, in order
    seed: int

    @classmethod
    def untrained(
        cls, arm: Arm, recipe: Recipe, view: View, words: list[str], seed: int, phonology: tuple[int, ...] = ()
    ) -> Self:
        torch.manual_seed(derived_seed(seed, "weights"))
        network = Classifier(arm, recipe, view.channels, len(words), phonology).to(best_device())
        return cls(network, arm, recipe, view, words, seed)

    def embed(self, clips: Clips) -> np.ndarray:
        """(clips, size). Prepare the clips with this donor's `view`."""
        return self.network.evaluate(self.network.embed, clips, np.arange(len(clips)))

    def describe(self, clips: Clips, chosen: np.ndarray, match: Collection[str]) -> np.ndarray:
        """(chosen, images, moments, size) for `fewshot.matching`. With only a user's matcher, these are embeddings."""
        if match and set(match).isdisjoint(MATCH_OPTIONS):
            return self.network.evaluate(self.network.embed, clips, chosen)[:, None, None]
        return self.network.evaluate(lambda x: self.network.describe(x, match), clips, chosen)

    def accuracy(self, clips: Clips, chosen: np.ndarray, labels: np.ndarray) -> float:
        """Percent of the chosen clips of its own corpus that the donor's head gets right."""
        guesses = self.network.evaluate(self.network, clips, chosen).argmax(axis=1)
        return 100 * float(np.mean(np.array(self.words)[guesses] == labels[chosen]))

    def save(self, file: Path | IO[bytes]) -> None:
        weights = {key: value for key, value in self.network.state_dict().items() if not key.startswith("auxiliary.")}
        settings = {name: asdict(getattr(self, name)) for name in ("arm", "recipe", "view")}
        torch.save({"format": FORMAT, "weights": weights, "words": self.words, "seed": self.seed, **settings}, file)

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_tensors(path)
        if saved["format"] > FORMAT:
            raise InputError(f"This donor has format {saved['format']}; this signlab reads {FORMAT}. Upgrade signlab.")
        arm, recipe, view = Arm(**saved["arm"]), Recipe(**saved["recipe"]), View(**saved["view"])
        donor = cls.untrained(arm, recipe, view, saved["words"], saved["seed"])
        donor.network.load_state_dict(saved["weights"])
        return donor

    @classmethod
    def from_official(cls, path: Path) -> Self:
        """From a state dict of the official CTR-GCN, trained on our 49 nodes. Its words are not known."""
        saved = read_tensors(path)
        state = {str(key).removeprefix("module."): value for key, value in saved.items() if torch.is_tensor(value)}
        first, head = state.get("l1.gcn1.convs.0.conv1.weight"), state.get("fc.weight")
        if first is None or head is None or first.ndim != 4 or head.ndim != 2 or first.shape[1] not in (2, 3):
            raise InputError("This is not a state dict of the official CTR-GCN with 2 or 3 input channels.")
        donor = cls.untrained(Arm(), Recipe(), View(channels=first.shape[1]), list(map(str, range(len(head)))), 0)
        assert isinstance(donor.network.head, torch.nn.Linear)
        load_official(donor.network.encoder, donor.network.head, state)
        return donor


def read_tensors(path: Path) -> dict[str, Any]:
    """A checkpoint's tensors and plain values. Nothing in the file is run."""
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError, ValueError) as error:
        raise InputError(
            "The checkpoint is damaged, or holds more than weights. Save it with torch.save(model.state_dict(), path)."
        ) from error
    if not isinstance(saved, dict):
        raise InputError("The checkpoint is not a state dict. Save it with torch.save(model.state_dict(), path).")
    return saved


def start_donor(
    corpus: Corpus,
    chosen: np.ndarray,
    arm: Arm,
    recipe: Recipe,
    view: View,
    seed: int,
    phonology: Phonology | None = None,
) -> tuple[Donor, Training]:
    """A new donor, and the training that fits it to the chosen clips as you run through `training.epochs()`.

    A recipe from `PRESETS` stands for the preset of that name that the arm's encoder declares.
    """
    arm, recipe = arm.at("donor"), recipe.for_encoder(arm.encoder)
    words, labels = np.unique(corpus.label[chosen], return_inverse=True)
    table = _phonology_codes(words.tolist(), phonology if phonology and arm.phonology else {})
    donor = Donor.untrained(arm, recipe, view, words.tolist(), seed, tuple(int(n) + 1 for n in table.max(axis=0)))
    clips = Clips.prepare(corpus, view, arm)
    updater = Updater(donor.network, arm, recipe)
    return donor, Training(updater, clips, chosen, np.column_stack([labels, table[labels]]), seed)


def _phonology_codes(words: list[str], phonology: Phonology) -> np.ndarray:
    """(words, features): each value as a number from 0."""
    rows = [{feature: value for feature, value in phonology.get(word, {}).items() if value} for word in words]
    features = sorted({feature for row in rows for feature in row})
    codes = np.full((len(words), len(features)), UNKNOWN)
    for column, feature in enumerate(features):
        known = [i for i, row in enumerate(rows) if feature in row]
        codes[known, column] = np.unique([rows[i][feature] for i in known], return_inverse=True)[1]
    return codes
