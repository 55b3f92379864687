"""Each clip's skeletons, kept under a key of all that decides them, so that no clip is ever tracked twice."""

import io
import zipfile
from dataclasses import asdict
from typing import Any

import numpy as np

from signlab.app.store import Store
from signlab.app.store.keyed_files import KeyedFiles
from signlab.models.cache_keys import key_of
from signlab.models.corpus.imports import ImportOptions
from signlab.worker.readers import Entry
from signlab.worker.tracking import Track, tracker_version

_READERS_VERSION = 1  # raise it when a change to a decoder moves landmarks


def track_key(content: str, entry: Entry, options: ImportOptions) -> str:
    if entry.item.kind == "video":
        return key_of(content, tracker_version(options.tracker))
    return key_of(content, _READERS_VERSION, options.hands, entry.right_first, entry.aspect, entry.fps)


def save(store: Store, key: str, track: Track) -> None:
    arrays: dict[str, Any] = asdict(track) | {"warnings": np.array(track.warnings, str)}
    with store.files.scratch(".npz") as path:
        np.savez(path, **arrays)
        _keyed_files(store, key).put(f"{key}.npz", path)


def load(store: Store, key: str) -> Track | None:
    """None if there is none, or if a power cut left it damaged."""
    if (data := _keyed_files(store, key).read(f"{key}.npz")) is None:
        return None
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            plain = {name: file[name].tolist() for name in ("aspect", "fps", "warnings")}
            return Track(**{name: file[name] for name in file.files if name not in plain}, **plain)
    except (zipfile.BadZipFile, EOFError, ValueError):
        return None


def _keyed_files(store: Store, key: str) -> KeyedFiles:
    return KeyedFiles(store.files, f"tracks/{key[:2]}")
