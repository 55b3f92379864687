"""Keys for work: equal inputs give equal keys, so equal work is done once."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np


def key_of(*parts: Any) -> str:
    """A hash of these JSON values, arrays and dataclasses. Every field counts, also one left at its default."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    return dataclasses.asdict(value)
