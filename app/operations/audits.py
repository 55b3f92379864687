"""A corpus's audit, the clips behind its figures, and one clip to play."""

from functools import lru_cache

import numpy as np
from pydantic import BaseModel

from signlab.app.errors import NotFoundError
from signlab.app.store import Store, corpora
from signlab.models.audit import Audit, audit
from signlab.models.audit.corpus import grouping, select_clips
from signlab.models.audit.playback import Playback, playback
from signlab.models.planning.selection import Source


class ClipRecord(BaseModel):
    clip_id: str
    label: str
    signer: str
    frames: int
    left_tracked: float
    right_tracked: float
    dominance: str


class ClipPage(BaseModel):
    total: int
    clips: list[ClipRecord]


def get_audit(store: Store, name: str, version: str | None = None) -> Audit:
    return _audit(store, _version(store, name, version))


def list_clips(
    store: Store, name: str, version: str | None = None, limit: int = 100, offset: int = 0, **conditions: str
) -> ClipPage:
    """`conditions` are those of `select_clips`."""
    source = _open(store, _version(store, name, version))
    corpus, measures = source.corpus, source.measures
    chosen = select_clips(corpus, measures, **conditions)
    by, group = grouping(corpus)
    dominance = measures.dominance
    clips = [
        ClipRecord(
            clip_id=corpus.clip_id[clip],
            label=corpus.label[clip],
            signer="" if by == "clip" else group[clip],
            frames=corpus.offsets[clip + 1] - corpus.offsets[clip],
            left_tracked=measures.tracked[clip, 0],
            right_tracked=measures.tracked[clip, 1],
            dominance=dominance[clip],
        )
        for clip in chosen[offset : offset + limit]
    ]
    return ClipPage(total=len(chosen), clips=clips)


def play(store: Store, name: str, clip_id: str, version: str | None = None) -> Playback:
    corpus = _open(store, _version(store, name, version)).corpus
    if not len(found := np.flatnonzero(corpus.clip_id == clip_id)):
        raise NotFoundError(f"The corpus '{name}' has no clip '{clip_id}'.")
    return playback(corpus, int(found[0]))


def _version(store: Store, name: str, version: str | None) -> str:
    if version:
        return version
    with store.read() as db:
        return corpora.find(db, name).version


# Versions never change, so neither cache can go stale.


@lru_cache(maxsize=4)
def _open(store: Store, version: str) -> Source:
    return corpora.open_version(store, version)


@lru_cache(maxsize=16)
def _audit(store: Store, version: str) -> Audit:
    source = _open(store, version)
    return audit(source.corpus, source.measures)
