"""What an arm's donors learn from: one corpus or a pool of several, each split on its own."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from signlab.models.arms import Arm, registry
from signlab.models.corpus.pooling import pooled_name
from signlab.models.corpus.splits import donor_split
from signlab.models.errors import InputError
from signlab.models.recipes import Recipe, View
from signlab.models.transfer.jobs.donor import TrainDonor
from signlab.models.transfer.planning.plan import CorpusUse
from signlab.models.transfer.planning.selection import Selection, refuse_shared_clips


class DonorData:
    """The chosen clips of the corpora that donors are trained on."""

    def __init__(self, selections: Sequence[Selection], phonology: Mapping[str, dict[str, str]]) -> None:
        for first, second in combinations(selections, 2):
            try:
                refuse_shared_clips(first, second)
            except InputError as error:
                names = f"{first.use.name} and {second.use.name}"
                raise InputError(f"donor: {names} share clips, so they cannot be pooled. Keep one.") from error
        self.use = CorpusUse.pool([selection.use for selection in selections])
        self.selections = sorted(selections, key=lambda one: one.source.version)  # in any order, the same donors
        self.files: dict[str, bytes] = {}  # that the jobs name
        self._phonology = phonology
        self._splits: dict[float, tuple[np.ndarray, np.ndarray]] = {}

    def split(self, size: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The training and the held-out clips, as indices into the `pooled` corpora of `selections`."""
        if size not in self._splits:
            starts = np.cumsum([0, *(len(one.source.corpus) for one in self.selections[:-1])])
            parts = [[clips + s for clips in _split(one, size)] for one, s in zip(self.selections, starts, strict=True)]
            train, held_out = map(np.concatenate, zip(*parts, strict=True))
            self._splits[size] = train, held_out
        return self._splits[size]

    def notes(self) -> list[str]:
        """On the words that the phonology table lacks."""
        if not self._phonology:
            return []
        words = np.concatenate([np.unique(one.source.corpus.label[_split(one, 1)[0]]) for one in self.selections])
        if not (known := np.isin(words, list(self._phonology)).sum()):
            raise InputError(f"phonology: the table has none of the words of {self.use.name}, such as '{words[0]}'.")
        note = f"The phonology table has {known} of the {len(words)} words of {self.use.name}."
        return [note] if known < len(words) else []

    def phonology(self, arm: Arm) -> dict[str, dict[str, str]]:
        """The table, by the names that the words have once pooled. It is empty for an arm that does not use it."""
        table = dict(self._phonology) if arm.phonology else {}
        if len(self.selections) == 1:
            return table
        return {pooled_name(n, word): row for n in range(len(self.selections)) for word, row in table.items()}

    def training(self, arm: Arm, recipe: Recipe, view: View, seed: int, size: float = 1.0) -> TrainDonor:
        """The parameters of the job that trains this donor. Store `files` before it is queued."""
        (train, held_out), (first, *others) = self.split(size), [one.source.version for one in self.selections]
        return TrainDonor(
            corpus=first,
            pooled_with=others,
            train=self._file(train),
            held_out=self._file(held_out),
            arm=arm.at("donor"),
            recipe=recipe,
            view=view,
            seed=seed,
            phonology=self.phonology(arm),
            packages=packages(arm.at("donor")),
        )

    def _file(self, clips: np.ndarray) -> str:
        np.save(file := io.BytesIO(), clips)
        name = f"{hashlib.sha256(file.getvalue()).hexdigest()}.npy"
        self.files[name] = file.getvalue()
        return name


def _split(donor: Selection, size: float) -> tuple[np.ndarray, np.ndarray]:
    train, held_out = donor_split(donor.pool, size)
    if len(np.unique(donor.source.corpus.label[train])) < 2 or not len(held_out):
        raise InputError(
            f"donor: {donor.use.name} needs two words to learn, and a clip of one of them from a held-out "
            f"{donor.use.split_by}. Choose a larger corpus, or change `split_by`."
        )
    return train, held_out


def packages(arm: Arm) -> dict[str, str]:
    """The versions of the user's own packages that the arm draws on, which decide its results too."""
    found = [registry.find(kind, name).dist for _, kind, name in registry.named_by(arm)]
    return {package.name: package.version for package in found if package}
