"""A logged row, copied at the call, since the script may change its tensors and figures next."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from signlab.app.runs.media import as_media
from signlab.app.runs.values import as_name, plain


def snapshot(data: Any, on_problem: Callable[[str], None]) -> dict[Any, Any]:
    """The values as they are now, in the forms that `Changes.add_row` takes."""
    row = {}
    try:
        items = list(_flattened(data)) if isinstance(data, Mapping) else [("value", data)]
    except Exception as error:  # another thread changed it
        on_problem(f"A row is not kept: {error!r}")
        return {}
    for key, value in items:
        try:
            row[key] = _kept(key, value)
        except Exception as error:  # the user's objects may raise anything
            on_problem(f"'{as_name(key)}' is not kept: {error!r}")
    return row


def _kept(key: str, value: Any) -> Any:
    if isinstance(value, float | int):
        return float(value)
    if isinstance(value, str) or value is None:
        return plain(value)
    if hasattr(value, "item") and all(size == 1 for size in getattr(value, "shape", [2])):
        value = value.item()
    if hasattr(type(value), "__float__") and not hasattr(value, "shape"):
        return float(value)
    if media := as_media(value):
        return tuple(itertools.chain.from_iterable(item.attachments(as_name(key)) for item in media))
    return plain(value)


def _flattened(values: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[Any, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value and depth < 10:
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            yield f"{prefix}{key}", value
