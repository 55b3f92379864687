"""Join corpora end to end on disk, so that memory stays flat however many clips there are."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from signlab.models.corpus import CLIP_ARRAYS, Corpus
from signlab.models.corpus.skeleton import NODES

# One frame's shape and type, and what stands in where a part lacks the array
_FRAME_ARRAYS: dict[str, tuple[tuple[int, ...], type, float]] = {
    "xy": ((NODES, 2), np.float32, np.nan),
    "z": ((NODES,), np.float32, np.nan),
    "time": ((), np.float32, np.nan),
    "recovered": ((2,), bool, False),
}


def concatenate(parts: Iterable[Corpus], folder: Path) -> Corpus:
    """One corpus, whose frames are mapped from files in `folder`. There must be at least one clip."""
    present, lengths, columns, languages, synthetic = set(), [], [], [], False
    per_clip: dict[str, list[np.ndarray]] = {name: [] for name in CLIP_ARRAYS}
    for part in parts:
        for name, (shape, dtype, blank) in _FRAME_ARRAYS.items():
            if (array := getattr(part, name)) is None:
                array = np.full((len(part.xy), *shape), blank)
            else:
                present.add(name)
            with (folder / name).open("ab") as file:
                np.asarray(array, dtype).tofile(file)
        for name, arrays in per_clip.items():
            arrays.append(getattr(part, name))
        lengths.append(part.lengths)
        columns.append(part.columns)
        languages.append(part.language)
        synthetic |= part.synthetic
    offsets = np.concatenate([[0], *lengths]).cumsum().astype(np.int64)
    arrays_by_name = {name: np.concatenate(arrays) for name, arrays in per_clip.items()} | {
        name: np.memmap(folder / name, dtype, "r", shape=(int(offsets[-1]), *shape))
        for name, (shape, dtype, _) in _FRAME_ARRAYS.items()
        if name in present
    }
    return Corpus(
        offsets=offsets,
        columns={
            name: np.concatenate([c.get(name, np.full(len(n), "")) for c, n in zip(columns, lengths, strict=True)])
            for name in sorted(set().union(*columns))
        },
        language=next(filter(None, languages), ""),
        synthetic=synthetic,
        **arrays_by_name,
    ).one_spelling()
