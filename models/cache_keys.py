"""Keys for work: equal inputs give equal keys, so equal work is done once."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    # Fields at their default are left out, so that adding a field keeps the keys of all stored work.
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if getattr(value, f.name) != f.default}
