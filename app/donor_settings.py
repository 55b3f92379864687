"""A donor's settings as they are typed, on the command line or in the form."""

import json
from collections.abc import Iterable
from typing import Any

from signlab.models.errors import InputError

_NOT_OF_THE_ARM = ("words", "nodes", "channels", "precision", "split_by")


def read_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Fields of a `TrainRequest`, from KEY=VALUE. A value is JSON, a name, or names with commas between them."""
    settings: dict[str, Any] = {}
    for pair in filter(str.strip, pairs):
        key, equals, text = map(str.strip, pair.partition("="))
        if not equals:
            raise InputError(f"Write a setting as KEY=VALUE, such as epochs=20, not as '{pair}'.")
        try:
            value = json.loads(text, parse_constant=str)
        except ValueError:
            value = [name.strip() for name in text.split(",") if name.strip()] if "," in text or not text else text
        stage, dot, inner = key.lower().removeprefix("training.").partition(".")
        (settings.setdefault(stage, {}) if dot else settings)[inner or stage] = value
    return {key: settings.pop(key) for key in _NOT_OF_THE_ARM if key in settings} | {"settings": settings}
