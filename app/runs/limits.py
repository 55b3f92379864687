"""How much a run may hold. Scripts and the server keep to the same numbers."""

import json
from typing import Any

from signlab.models.errors import listing

RUN_ID = r"^[A-Za-z0-9_][A-Za-z0-9_.,=+@ -]{0,127}$"
NAME_LENGTH = 200
TEXT_LENGTH = 10_000
TAGS = 100
METRICS = 5_000
FILES = 100_000  # of each kind
BINS = 512
PROBLEMS = 20
LAST_STEP = 2**53 - 1  # steps travel as float64
JSON_BYTES = {"config": 2**18, "summary": 2**19, "step_metrics": 2**16, "environment": 2**18}
EVENT_FILES = 10_000  # of one import from TensorBoard
EVENTS_MB = 1024
REQUESTS_A_SECOND = 100  # of one log-only token

TOO_MANY_METRICS = f"A run may have {METRICS:,} metrics. Further ones are not kept."


def merged(field: str, old: dict[str, Any], new: dict[str, Any], problems: list[str]) -> dict[str, Any]:
    """`old` updated by as much of `new` as fits, the smallest first. What does not fit is named in `problems`."""
    if len(json.dumps(whole := old | new)) <= JSON_BYTES[field]:
        return whole
    kept, room, left_out = dict(old), JSON_BYTES[field] - len(json.dumps(old)), []
    for size, key in sorted((len(json.dumps({key: value})), key) for key, value in new.items()):
        if (growth := size - (len(json.dumps({key: old[key]})) if key in old else 0)) <= room:
            kept[key], room = new[key], room - growth
        else:
            left_out.append(key)
    if left_out:
        problems.append(f"A run's {field} may have {JSON_BYTES[field] // 1024} kB. Not kept: {listing(left_out)}.")
    return kept
