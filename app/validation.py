"""Pydantic's complaints as sentences that name the field."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from signlab.models.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

_UNION_BRANCH = re.compile(r"(constrained-|function-|literal\[|dict\[|list\[|\[key\]|int$|str$)")


def parse(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    problems: dict[str, list[str]] = {}
    for error in errors[:20]:
        place = [str(part) for part in error["loc"] if not _UNION_BRANCH.match(str(part))]
        field = ".".join(place[1:] if place[:1] in (["body"], ["query"], ["path"]) and place[1:] else place)
        text = {"extra_forbidden": "there is no such key", "missing": "this is required"}.get(
            error["type"], error["msg"]
        )
        text = text.removeprefix("Value error, ").replace("Input should", "should").rstrip(".")
        problems.setdefault("" if error["type"] == "value_error" and field == "body" else field, []).append(text)
    said = {field: ", or ".join(dict.fromkeys(texts)) for field, texts in problems.items()}
    sentences = (f"{field}: {text}." if field else f"{text}." for field, text in said.items())
    return " ".join(sentences).encode(errors="replace").decode()
