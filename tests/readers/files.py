"""Build sources on disk and read them. Planning decodes no video, so any bytes stand in for one."""

import io
import json
from pathlib import Path

import numpy as np

from signlab.models.corpus import Corpus
from signlab.models.corpus.imports import ImportOptions
from signlab.worker.readers import ImportPlan, Source, as_clip, plan_import, read_track


def write(root: Path, files: dict[str, object] | list[str]) -> Path:
    for name, content in files.items() if isinstance(files, dict) else ((name, name) for name in files):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(as_bytes(content))
    return root


def as_bytes(content: object) -> bytes:
    if isinstance(content, np.ndarray):
        np.save(buffer := io.BytesIO(), content)
        return buffer.getvalue()
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def plan(path: Path, **options: object) -> ImportPlan:
    with Source.at(path) as source:
        return plan_import(source, ImportOptions(**options))


def rows(found: ImportPlan) -> list[tuple[str, str, str, str]]:
    assert found.problem is None
    return sorted((e.clip_id, e.label, e.signer, e.columns.get("split", "")) for e in found.entries)


def read(path: Path, **options: object) -> Corpus:
    """The corpus in a source of landmarks."""
    chosen = ImportOptions(**options)
    with Source.at(path) as source:
        found = plan_import(source, chosen)
        assert found.problem is None
        if found.corpus is not None:
            return found.corpus
        return Corpus.from_clips([as_clip(e, read_track(source, e, chosen, None)) for e in found.entries])
