"""Corpora as immutable versions, each a set of memory-mapped `.npy` arrays."""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from signlab.app.errors import NotFoundError
from signlab.app.store import Store
from signlab.app.store.tables import CorpusName, CorpusVersion
from signlab.models.cache_keys import key_of
from signlab.models.corpus import Corpus
from signlab.models.errors import InputError, choices
from signlab.models.measures import Measures, NamedCorpus, fingerprints, measure
from signlab.models.npz import from_arrays, to_arrays

FORMAT = 2  # in format 1, a mirrored copy had another fingerprint


def write_version(store: Store, corpus: Corpus) -> CorpusVersion:
    """Measure the corpus and write its files. Pass the row to `name_version`."""
    measures = measure(corpus)
    arrays = {name: store.files.put_array(array) for name, array in to_arrays(corpus).items()}
    return CorpusVersion(
        id=key_of(arrays),
        format=FORMAT,
        arrays=arrays,
        measures={name: store.files.put_array(array) for name, array in asdict(measures).items()},
        summary=_summary(corpus, measures),
    )


def name_version(db: Session, name: str, version: CorpusVersion, details: dict[str, Any]) -> None:
    db.merge(version)
    db.flush()
    db.merge(CorpusName(name=name, version=version.id, details=details))


def find(db: Session, name: str) -> CorpusName:
    if (found := db.get(CorpusName, name)) is None:
        raise NotFoundError(f"There is no corpus '{name}'. {choices(name, db.scalars(select(CorpusName.name)))}")
    return found


def open_version(store: Store, version: str, name: str = "") -> NamedCorpus:
    with store.read() as db:
        row = db.get(CorpusVersion, version)
    if row is None:
        raise NotFoundError(f"There is no corpus version '{version}'.")
    if row.format > FORMAT:
        raise InputError(f"This corpus has format {row.format}; this signlab reads {FORMAT}. Upgrade signlab.")
    measures = {key: store.files.array(file) for key, file in row.measures.items()}
    if row.format == 1:
        measures["fingerprint"] = _fingerprints(store, *row.arrays.items())
    return NamedCorpus(name, version, _corpus(store, *row.arrays.items()), Measures(**measures))


def _corpus(store: Store, *arrays: tuple[str, str]) -> Corpus:
    return from_arrays({key: store.files.array(file) for key, file in arrays})


@lru_cache(maxsize=64)
def _fingerprints(store: Store, *arrays: tuple[str, str]) -> np.ndarray:
    return fingerprints(_corpus(store, *arrays))


def open_named(store: Store, name: str) -> NamedCorpus:
    with store.read() as db:
        version = find(db, name).version
    return open_version(store, version, name)


def _summary(corpus: Corpus, measures: Measures) -> dict[str, Any]:
    return {
        "clips": len(corpus),
        "words": len(np.unique(corpus.label)),
        "signers": len(np.unique(corpus.signer[corpus.signer != ""])),
        "frames": len(corpus.xy),
        "language": corpus.language,
        "synthetic": corpus.synthetic,
        "depth": corpus.z is not None,
        "columns": sorted(name for name, column in corpus.columns.items() if (column != "").any()),
        "unknown_aspect": int(np.isnan(corpus.aspect).sum()),
        "absent_nodes": np.flatnonzero(~measures.nodes.any(axis=0)).tolist(),
        "hand_missing": float(measures.hand_missing.mean()),
        "left_dominant": float((measures.dominance == "left").mean()),
    }
