"""What would let a test clip be recognised for the wrong reason: copies, and signers on both sides of a split."""

from dataclasses import dataclass

import numpy as np

from signlab.models.corpus import Corpus


@dataclass(frozen=True)
class Duplicate:
    """Clips with the same landmarks. More than one word is a labelling error; more than one signer or split, a leak."""

    clip_ids: list[str]
    words: list[str]
    signers: list[str]
    splits: list[str]


@dataclass(frozen=True)
class OfficialSplit:
    """One part of a corpus's official split, and the signers that it shares with the others."""

    name: str
    clips: int
    signers: int
    shared_signers: list[str]  # who also occur in another split
    seen_in_training: float | None  # the share of its clips whose signer is in `train`; None where that says nothing


def is_duplicate(fingerprint: np.ndarray) -> np.ndarray:
    """(clips,) bool: another clip has the same landmarks, mirrored or not."""
    _, index, counts = np.unique(fingerprint, return_inverse=True, return_counts=True)
    return (counts[index] > 1) & (fingerprint != 0)


def duplicates(corpus: Corpus, fingerprint: np.ndarray) -> list[Duplicate]:
    """Each group of clips with the same landmarks."""
    groups: dict[int, list[int]] = {}
    for clip in np.flatnonzero(is_duplicate(fingerprint)):
        groups.setdefault(int(fingerprint[clip]), []).append(int(clip))
    split = _split_column(corpus)
    return [
        Duplicate(*(_named(column[clips]) for column in (corpus.clip_id, corpus.label, corpus.signer, split)))
        for clips in groups.values()
    ]


def splits(corpus: Corpus) -> list[OfficialSplit]:
    """The parts named in the column `split`: train first and test last."""
    split, found = _split_column(corpus), []
    training = _named(corpus.signer[split == "train"])
    for name in sorted(_named(split), key=lambda name: (name != "train", name == "test")):
        signer = corpus.signer[split == name]
        elsewhere = set(_named(corpus.signer[(split != name) & (split != "")]))
        seen = float(np.isin(signer, training).mean()) if training and name != "train" else None
        found.append(
            OfficialSplit(name, len(signer), len(_named(signer)), sorted(elsewhere & set(_named(signer))), seen)
        )
    return found


def _split_column(corpus: Corpus) -> np.ndarray:
    return corpus.columns.get("split", np.full(len(corpus), ""))


def _named(column: np.ndarray) -> list[str]:
    return np.unique(column[column != ""]).tolist()
