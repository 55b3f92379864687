"""What a donor remembers of its corpus: its name and version, and enough of each clip to notice a leak."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from signlab.models.measures import NamedCorpus


@dataclass(frozen=True, eq=False)
class TrainingClips:
    """The clips of one corpus that a donor was trained on or held out. It holds no landmarks."""

    name: str
    version: str
    language: str
    synthetic: bool
    fingerprint: np.ndarray  # (clips,) uint64: see `Measures`
    clip_id: np.ndarray  # (clips,) text
    label: np.ndarray  # (clips,) text
    signer: np.ndarray  # (clips,) text; empty = not known
    held_out: np.ndarray  # (clips,) bool: used only for the in-language accuracy

    @classmethod
    def of(cls, source: NamedCorpus, trained: np.ndarray, held_out: np.ndarray) -> Self:
        """From the indices of the clips on each side of the donor's split."""
        corpus, clips = source.corpus, np.concatenate([trained, held_out])
        return cls(
            name=source.name,
            version=source.version,
            language=corpus.language,
            synthetic=corpus.synthetic,
            fingerprint=source.measures.fingerprint[clips],
            clip_id=corpus.clip_id[clips],
            label=corpus.label[clips],
            signer=corpus.signer[clips],
            held_out=np.arange(len(clips)) >= len(trained),
        )
