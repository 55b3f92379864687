"""Whatever a script hands in, as JSON that both databases take."""

import dataclasses
import enum
import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from signlab.app.runs import limits

_DEEPEST = 20
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROL = re.compile("[\0-\x1f]")


def plain(value: Any, within: tuple[int, ...] = ()) -> Any:
    """A number that is not finite becomes "NaN", "Infinity" or "-Infinity", and an unknown object its text."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, int):
        return value if value is None or value.bit_length() <= 1000 else hex(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"inf": "Infinity", "-inf": "-Infinity"}.get(str(value), "NaN")
    if isinstance(value, str | bytes):
        return _UNSTORABLE.sub("\ufffd", str(value))
    if id(value) in within or len(within) > _DEEPEST:
        return "…"
    within = (*within, id(value))
    if isinstance(value, type) or (callable(value) and hasattr(value, "__qualname__")):
        return f"{value.__module__}.{value.__qualname__}"
    if (fields := _fields(value)) is not None:
        return {plain(str(key)): plain(item, within) for key, item in list(fields.items())}
    if hasattr(value, "tolist"):
        return plain(value.tolist(), within)
    if isinstance(value, Sequence | set | frozenset):
        return [plain(item, within) for item in (value if isinstance(value, Sequence) else sorted(value, key=str))]
    return plain(str(value))


def settings_of(source: Any) -> dict[str, Any]:
    """The keys and values of a mapping, a list of pairs, a dataclass, or any object's or class's public attributes."""
    if (fields := _fields(source)) is not None:
        return {str(key): value for key, value in fields.items()}
    if not hasattr(source, "__dict__"):
        return dict(source or ())
    attributes = {name: getattr(source, name) for name in dir(source) if not name.startswith("_")}
    return {name: value for name, value in attributes.items() if not callable(value)}


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if type(value).__name__.endswith("Namespace"):
        return vars(value)
    for method in ("model_dump", "to_dict", "_asdict"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    return None


def as_name(given: object) -> str:
    """A name within the limit. A longer one is cut, and ends in a hash that keeps it apart from others."""
    name = _CONTROL.sub(" ", plain(str(given))).strip() or "unnamed"
    if len(name) <= limits.NAME_LENGTH:
        return name
    return f"{name[: limits.NAME_LENGTH - 9]}…{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def as_text(given: object) -> str:
    text = plain(str(given))
    return text if len(text) <= limits.TEXT_LENGTH else text[: limits.TEXT_LENGTH - 1] + "…"
