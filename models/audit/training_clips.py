"""What a donor remembers of its corpus: its name and version, and enough of each clip to notice a leak."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from signlab.models.audit.clip_ids import file_names, whole_ids
from signlab.models.corpus import Corpus
from signlab.models.measures import NamedCorpus

_CLIP_TYPES: dict[str, Any] = {"fingerprint": np.uint64, "clip_id": str, "label": str, "signer": str, "held_out": bool}


@dataclass(frozen=True, eq=False)
class Overlap:
    """Masks of another corpus's clips, by what they share with a donor's."""

    landmarks: np.ndarray  # a copy, mirrored or not
    ids: np.ndarray  # the same video by its id, perhaps tracked by another tool
    signers: np.ndarray  # its signer has the name of one of the donor's
    unchecked: list[str]  # why shared videos or signers might not have been found

    @property
    def clips(self) -> np.ndarray:
        """The clips that the donor had, by either evidence."""
        return self.landmarks | self.ids


@dataclass(frozen=True, eq=False)
class TrainingClips:
    """The clips of one corpus that a donor was trained on or held out. It holds no landmarks."""

    name: str
    version: str
    language: str
    synthetic: bool
    fingerprint: np.ndarray  # (clips,) uint64: see `Measures`
    clip_id: np.ndarray  # (clips,) text; empty where it only counted the clips
    label: np.ndarray  # (clips,) text
    signer: np.ndarray  # (clips,) text; empty = not known
    held_out: np.ndarray  # (clips,) bool: used only for the in-language accuracy

    @classmethod
    def of(cls, source: NamedCorpus, trained: np.ndarray, held_out: np.ndarray) -> Self:
        """From the indices of the clips on each side of the donor's split."""
        corpus, clips = source.corpus, np.concatenate([trained, held_out])
        # Only the whole corpus shows whether its ids count from 0.
        telling = file_names(corpus.clip_id, corpus.label, corpus.signer) != ""
        telling |= whole_ids(corpus.clip_id, corpus.label) != ""
        return cls(
            name=source.name,
            version=source.version,
            language=corpus.language,
            synthetic=corpus.synthetic,
            fingerprint=source.measures.fingerprint[clips],
            clip_id=np.where(telling, corpus.clip_id, "")[clips],
            label=corpus.label[clips],
            signer=corpus.signer[clips],
            held_out=np.arange(len(clips)) >= len(trained),
        )

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """As a donor's file has them."""
        clips = {name: np.array(saved[name], dtype) for name, dtype in _CLIP_TYPES.items()}
        if {column.shape for column in clips.values()} != {(len(saved["label"]),)}:
            raise ValueError("its lists of clips differ in length")
        return cls(str(saved["name"]), str(saved["version"]), str(saved["language"]), bool(saved["synthetic"]), **clips)

    def overlap(self, corpus: Corpus, fingerprint: np.ndarray, held_out: bool = False) -> Overlap:
        """What the donor's training clips, and with `held_out` the others too, have in common with another corpus."""
        ours = ~self.held_out | held_out

        def among_ours(theirs: np.ndarray, own: np.ndarray) -> np.ndarray:
            return np.isin(theirs, own[ours]) & theirs.astype(bool)

        landmarks = among_ours(fingerprint, self.fingerprint)
        same_language = self.language == corpus.language != ""
        may_be_related = (
            same_language or "" in (self.language, corpus.language)
        ) and self.synthetic == corpus.synthetic
        files = [file_names(clips.clip_id, clips.label, clips.signer) for clips in (corpus, self)]
        whole = [whole_ids(clips.clip_id, clips.label) for clips in (corpus, self)]
        by_whole_id = same_language or (self.synthetic and corpus.synthetic)  # a synthetic id names its language
        ids = (among_ours(*files) & may_be_related) | (among_ours(*whole) & by_whole_id)
        # Every synthetic language has a `signer01`, and they are different people.
        by_name = (landmarks | ids).any() or same_language or (may_be_related and not self.synthetic)
        signers = among_ours(np.char.lower(corpus.signer), np.char.lower(self.signer)) & by_name
        no_id = [(file == "") & ((one == "") | (not by_whole_id)) for file, one in zip(files, whole, strict=True)]
        gaps = {
            "some clips have no id that names their video": no_id[0].any() or no_id[1][ours].any(),
            "some clips name no signer": (corpus.signer == "").any() or (self.signer[ours] == "").any(),
        }
        return Overlap(landmarks, ids, signers, [reason for reason, gap in gaps.items() if gap and by_name])
